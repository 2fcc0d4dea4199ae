//! An observer hears the same from one run as from runs of a cycle each, which take no short way.

use crate::generate::Generator;
use ipu_emulator::{Effects, Issue, Observer, Stop, Tile};
use ipu_isa::{CO_ISSUE, Csr, Cycles};
use std::ops::ControlFlow;

/// Each announcement, and each completed issue with its effects.
#[derive(Default)]
struct Log(Vec<(Issue, Option<Effects>)>);

impl Observer for Log {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.0.push((*issue, None));
        ControlFlow::Continue(())
    }

    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        self.0.push((*issue, Some(*effects)));
        ControlFlow::Continue(())
    }
}

/// Runs in stretches of `cycles`, and steps over each issue that faults.
fn run(tile: &mut Tile, cycles: Cycles) -> (Log, Vec<Stop>) {
    let (mut log, mut stops, end) = (Log::default(), Vec::new(), tile.now() + Cycles(3000));
    while tile.now() < end && stops.len() < 40 && stops.last() != Some(&Stop::Idle) {
        let stop = tile.run_observed(&mut log, end.min(tile.now() + cycles));
        if let Stop::Fault(fault) = stop {
            let word = tile.read(fault.pc, 4);
            let is_bundle = word.is_ok_and(|word| word[3] & (CO_ISSUE >> 24) as u8 != 0);
            let next = fault.pc.0.wrapping_add(4 << u32::from(is_bundle));
            tile.set_csr(fault.context, Csr::Pc, next);
        }
        stops.extend((stop != Stop::Deadline).then_some(stop));
    }
    (log, stops)
}

#[test]
fn the_short_way_tells_an_observer_the_same() {
    let mut heard = 0;
    for seed in 0..1000 {
        let mut generator = Generator::new(seed);
        let mut whole = match seed % 4 {
            0 => generator.looping_tile(),
            _ => generator.tile(),
        };
        let mut stepped = whole.clone();
        let (log, stops) = run(&mut whole, Cycles(3000));
        let (expected_log, expected_stops) = run(&mut stepped, Cycles(1));
        assert_eq!(stops, expected_stops, "seed {seed}");
        assert!(log.0 == expected_log.0, "seed {seed}");
        assert_eq!(whole, stepped, "seed {seed}");
        heard += log.0.len();
    }
    assert!(heard > 500_000, "{heard}");
}
