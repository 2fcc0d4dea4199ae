//! The SLIC convolution.

use ipu_isa::Target;

use super::{Array, Format, Launch, at_the_end, cells, element, small, supervisor_cycles};

const TAPS: usize = 4;
const CHANNELS: usize = 4;
/// The bytes that the kernel's header says it reads past its input.
const OVER_READ: usize = 8;

/// Checks the result, and gives the cycles. Memory ends where the declared over-read does.
fn convolve(target: Target, positions: usize) -> usize {
    let vertex = ipu_kernels::vertex("Conv1x4F16").unwrap();
    let length = positions + TAPS - 1;
    let [input, weights, out] = [
        at_the_end(target, 2 * CHANNELS * length + OVER_READ),
        target.memory().start + 0x8008,
        element(target, 0) + 8,
    ]
    .map(|address| Array(address, Format::F16));
    let fields = [
        ("in", input.0.0 as usize),
        ("weights", weights.0.0 as usize),
        ("out", out.0.0 as usize),
        ("positions", positions),
    ];
    let mut launch = Launch::new(target, vertex, &fields);
    for (p, i) in cells(length, CHANNELS) {
        input.set(&mut launch.machine, p * CHANNELS + i, small(1, p, i));
    }
    for (row, i) in cells(TAPS * CHANNELS, CHANNELS) {
        weights.set(&mut launch.machine, row * CHANNELS + i, small(2, row, i));
    }
    let run = launch.check(&format!("{positions} positions"), 0, |machine| {
        for (p, o) in cells(positions, CHANNELS) {
            let term = |(t, i)| small(1, p + t, i) * small(2, t * CHANNELS + o, i);
            out.set(
                machine,
                p * CHANNELS + o,
                cells(TAPS, CHANNELS).map(term).sum(),
            );
        }
    });
    supervisor_cycles(&run)
}

#[test]
fn whole_numbers_convolve_exactly() {
    for target in [Target::Ipu2, Target::Ipu21] {
        for positions in [0, 1, 5, 6, 7, 12, 17, 101] {
            convolve(target, positions);
        }
    }
}

#[test]
fn more_positions_are_convolved_at_the_peak_rate_and_the_stated_cost() {
    let [few, many] = [12, 612].map(|positions| convolve(Target::Ipu2, positions));
    assert_eq!((many - few) * 64, 600 * TAPS * CHANNELS * CHANNELS);
    assert_eq!(few, 242 + 12);
    for positions in [1usize, 6, 7, 17] {
        assert!(convolve(Target::Ipu2, positions) <= 242 + 6 * positions.div_ceil(6));
    }
}
