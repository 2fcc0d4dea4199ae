//! `cargo bench`: our workloads and their peers, in turn. An argument picks workloads by name.
//! `docs/performance.md` has the method.

mod emulated;
mod peer;

use emulated::Emulated;
use ipu_emulator::Engine;
use peer::{Peer, QEMU, SIMAVR};

type Failure = Box<dyn std::error::Error>;

const REPEATS: usize = 7;

/// The median of each measurement. They take turns, so that a busy host slows all alike.
fn medians(measurements: &[&dyn Fn() -> Result<f64, Failure>]) -> Result<Vec<f64>, Failure> {
    let mut samples = vec![Vec::new(); measurements.len()];
    for _ in 0..REPEATS {
        for (samples, measure) in samples.iter_mut().zip(measurements) {
            samples.push(measure()?);
        }
    }
    samples
        .iter_mut()
        .for_each(|samples| samples.sort_by(f64::total_cmp));
    Ok(samples.iter().map(|samples| samples[REPEATS / 2]).collect())
}

fn compare(name: &str, ours: &Emulated, peer: &Peer) -> Result<(), Failure> {
    let rates = medians(&[
        &|| ours.rate(Engine::Fast),
        &|| ours.rate(Engine::Strict),
        &|| peer.rate(),
    ])?;
    let [fast, strict, theirs] = [0, 1, 2].map(|index| rates[index] / 1e6);
    println!(
        "{name:<10}{fast:>7.0}{strict:>8.0}  {:<7}{theirs:>5.0}{:>13.2}{:>11.2}{:>13.2}",
        peer.machine.name,
        fast / strict,
        fast / theirs,
        strict / theirs,
    );
    Ok(())
}

fn main() -> Result<(), Failure> {
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let wanted = |name: &str| filter.as_ref().is_none_or(|filter| name.contains(filter));
    let (axpy, dot) = (include_str!("tile/axpy.S"), include_str!("tile/dot.S"));
    let (amp, branchy) = (include_str!("tile/amp.S"), include_str!("tile/branchy.S"));
    let (their_axpy, their_dot) = (
        include_str!("other/axpy.riscv.s"),
        include_str!("other/dot.riscv.s"),
    );
    let avr = include_str!("other/branchy.avr.s");
    // Half of the shift register's states are odd.
    let workloads = [
        ("axpy 32", axpy, 32, 40_000, &SIMAVR, avr, 13.0),
        (
            "axpy 3",
            axpy,
            3,
            200_000,
            &QEMU,
            their_axpy,
            6.0 + 16.0 * 3.0,
        ),
        (
            "axpy 32",
            axpy,
            32,
            40_000,
            &QEMU,
            their_axpy,
            6.0 + 16.0 * 32.0,
        ),
        (
            "dot 32",
            dot,
            32,
            80_000,
            &QEMU,
            their_dot,
            7.0 + 14.0 * 32.0,
        ),
        (
            "f16 AMP",
            amp,
            32,
            2_000,
            &QEMU,
            their_dot,
            7.0 + 14.0 * 32.0,
        ),
        ("diverging", branchy, 0, 400_000, &SIMAVR, avr, 13.0),
        (
            "diverging",
            branchy,
            0,
            400_000,
            &QEMU,
            include_str!("other/branchy.riscv.s"),
            8.5,
        ),
    ];
    println!("Millions a second: our tile cycles, QEMU's instructions, simavr's cycles.\n");
    println!("workload     fast  strict  peer          fast/strict  fast/peer  strict/peer");
    for (name, source, trips, rows, machine, their_source, per_row) in workloads {
        if wanted(name) {
            compare(
                name,
                &Emulated::new(source, trips, rows)?,
                &machine.load(their_source, trips, per_row)?,
            )?;
        }
    }
    Ok(())
}
