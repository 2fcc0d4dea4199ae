//! The loops on one tile, against QEMU and simavr.

use crate::Failure;
use crate::emulated::{Emulated, Loop};
use crate::expected;
use crate::measure::medians;
use crate::peer::{QEMU, SIMAVR};
use crate::table::{Goal, figure, publish};
use ipu_emulator::Engine;

struct Workload {
    name: &'static str,
    ours: Loop,
    /// For the fast engine. The others run an eighth as many.
    rows: u32,
    /// QEMU's program, and the instructions of its row.
    theirs: (&'static str, f64),
    over_qemu: Goal,
    over_simavr: Option<Goal>,
}

fn axpy(name: &'static str, trips: u32, rows: u32, goal: f64) -> Workload {
    let per_row = f64::from(6 + 16 * trips);
    Workload {
        name,
        ours: Loop {
            source: include_str!("tile/axpy.S"),
            trips,
            is_right: expected::axpy,
        },
        rows,
        theirs: (include_str!("other/axpy.riscv.s"), per_row),
        over_qemu: Goal::AtLeast(goal),
        over_simavr: None,
    }
}

fn workloads() -> [Workload; 5] {
    let their_dot = (include_str!("other/dot.riscv.s"), 7.0 + 14.0 * 32.0);
    [
        axpy("f32 axpy, 3 trips", 3, 400_000, 3.0),
        axpy("f32 axpy, 32 trips", 32, 80_000, 8.0),
        Workload {
            name: "f32 dot product, 32 trips",
            ours: Loop {
                source: include_str!("tile/dot.S"),
                trips: 32,
                is_right: expected::dot,
            },
            rows: 160_000,
            theirs: their_dot,
            over_qemu: Goal::AtLeast(5.0),
            over_simavr: None,
        },
        Workload {
            name: "f16 AMP",
            ours: Loop {
                source: include_str!("tile/amp.S"),
                trips: 32,
                is_right: expected::amp,
            },
            rows: 8_000,
            theirs: their_dot,
            over_qemu: Goal::AtLeast(1.0),
            over_simavr: None,
        },
        Workload {
            name: "diverging integers",
            ours: Loop {
                source: include_str!("tile/branchy.S"),
                trips: 0,
                is_right: expected::branchy,
            },
            rows: 400_000,
            // Half of the shift register's states are odd.
            theirs: (include_str!("other/branchy.riscv.s"), 8.5),
            over_qemu: Goal::None,
            over_simavr: Some(Goal::AtLeast(3.0)),
        },
    ]
}

pub fn compare(wanted: &dyn Fn(&str) -> bool) -> Result<(), Failure> {
    let (mut fast_rows, mut strict_rows) = (Vec::new(), Vec::new());
    for workload in workloads().iter().filter(|workload| wanted(workload.name)) {
        let Workload { name, ours, .. } = *workload;
        // After an even number of rows, axpy is nearly back where it began.
        let long = Emulated::new(ours, workload.rows | 1)?;
        let short = Emulated::new(ours, (workload.rows / 8) | 1)?;
        let qemu = QEMU.load(workload.theirs.0, ours.trips, workload.theirs.1)?;
        let simavr = SIMAVR.load(include_str!("other/branchy.avr.s"), 0, 13.0)?;
        let [qemu, fast, simavr, strict, checked] = medians([
            &|| qemu.rate(),
            &|| long.rate(Engine::Fast),
            &|| simavr.rate(),
            &|| short.rate(Engine::Strict),
            &|| short.checked_rate(),
        ])
        .map_err(|error| format!("{name}: {error}"))?;

        let mut against = |peer, rate, goal: Goal| {
            let (ratio, [fast, rate]) = (goal.judge(fast / rate, ""), [fast, rate].map(figure));
            fast_rows.push(format!(
                "{name}, against {peer} | {fast} | {rate} | {ratio}"
            ));
        };
        against("QEMU", qemu, workload.over_qemu);
        if let Some(goal) = workload.over_simavr {
            against("simavr", simavr, goal);
        }
        strict_rows.push(format!(
            "{name} | {} | {} | {} | {}",
            figure(strict),
            figure(simavr),
            Goal::AtLeast(1.0).judge(strict / simavr, ""),
            Goal::AtMost(5.0).judge(strict / checked, ""),
        ));
    }
    publish("Workload | Fast | Peer | Ratio | Target", &fast_rows)?;
    let heading = "Workload | Strict | simavr | Ratio | Target | Checked time / strict | Target";
    publish(heading, &strict_rows)
}
