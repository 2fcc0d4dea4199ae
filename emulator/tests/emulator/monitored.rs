//! A monitor is told of every issue and access exactly once, and changes nothing.

use crate::generate::Generator;
use ipu_emulator::{
    AccessKind, Context, Effects, Engine, Issue, Monitor, Observer, Passes, Round, Stop, Stream,
    Tile,
};
use ipu_isa::{AuxOp, Csr, Cycles, Form, FpControl, Op, forms};
use std::collections::HashSet;
use std::ops::ControlFlow;

/// An issue's address, and its accesses in order of address: whether each stores, where, and its size.
type Entry = (u32, Vec<(u32, bool, u32)>);

/// Records each context's issues, and declines one in `odds`.
#[derive(Default)]
struct Diary {
    entries: [Vec<Entry>; 7],
    /// The cycle of each entry, unless it is from a fused loop.
    cycles: [Vec<Option<Cycles>>; 7],
    marked: [usize; 7],
    last_crew: Vec<Context>,
    offers: u32,
    odds: u32,
    is_stochastic: bool,
    reached: Reached,
}

#[derive(Default)]
struct Reached {
    /// With whether the workers rounded stochastically.
    fused: HashSet<(Op, bool)>,
    skewed_rounds: u32,
    lone_rounds: u32,
    retractions: u32,
    rewinds: u32,
}

impl Diary {
    fn add(
        &mut self,
        context: Context,
        issue: &Issue,
        cycle: Option<Cycles>,
        accesses: impl Iterator<Item = (u32, AccessKind, u32)>,
    ) {
        let mut accesses =
            Vec::from_iter(accesses.map(|(at, kind, size)| (at, kind == AccessKind::Store, size)));
        accesses.sort_unstable();
        self.entries[context.index()].push((issue.pc.0, accesses));
        self.cycles[context.index()].push(cycle);
    }

    fn truncate(&mut self, index: usize, len: usize) {
        self.entries[index].truncate(len);
        self.cycles[index].truncate(len);
    }

    fn declines(&mut self) -> bool {
        self.offers = self
            .offers
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        (self.offers >> 8).is_multiple_of(self.odds)
    }
}

fn access(stream: &Stream, worker: Context, pass: u32) -> (u32, AccessKind, u32) {
    (
        stream
            .address(worker)
            .0
            .wrapping_add_signed(stream.stride * pass as i32),
        stream.kind,
        stream.size,
    )
}

impl Observer for Diary {
    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let accesses = effects
            .accesses()
            .iter()
            .map(|it| (it.address.0, it.kind, it.size));
        self.add(issue.context, issue, Some(issue.cycle), accesses);
        ControlFlow::Continue(())
    }
}

impl Monitor for Diary {
    fn follow(&mut self, round: &Round) -> bool {
        if self.declines() {
            return false;
        }
        self.last_crew = round.crew.workers().collect();
        for worker in round.crew.workers() {
            let accesses = round.streams.iter().map(|it| access(it, worker, 0));
            self.add(worker, &round.issue, Some(round.cycle(worker)), accesses);
        }
        let cycles = || round.crew.workers().map(|it| round.cycle(it).0);
        self.reached.skewed_rounds +=
            u32::from(cycles().max() > cycles().min().map(|first| first + 6));
        self.reached.lone_rounds += u32::from(self.last_crew.len() == 1);
        true
    }

    fn retract(&mut self) {
        self.reached.retractions += 1;
        for worker in std::mem::take(&mut self.last_crew) {
            self.truncate(worker.index(), self.entries[worker.index()].len() - 1);
        }
    }

    fn admit(&mut self, passes: &Passes) -> u32 {
        passes.count
            - if self.declines() {
                self.offers % passes.count
            } else {
                0
            }
    }

    fn follow_passes(&mut self, passes: &Passes) {
        for (bundle, pass) in
            (0..passes.count).flat_map(|pass| (0..passes.body.len()).map(move |it| (it, pass)))
        {
            for worker in passes.crew.workers() {
                let own = passes
                    .streams
                    .iter()
                    .filter(|it| usize::from(it.bundle) == bundle);
                self.add(
                    worker,
                    &passes.body[bundle],
                    None,
                    own.map(|it| access(it, worker, pass)),
                );
            }
        }
        let ops = passes
            .body
            .iter()
            .flat_map(Issue::instructions)
            .map(|it| it.form().op());
        self.reached
            .fused
            .extend(ops.map(|op| (op, self.is_stochastic)));
    }

    fn mark(&mut self) {
        self.marked = self.entries.each_ref().map(Vec::len);
    }

    fn rewind(&mut self) {
        self.reached.rewinds += 1;
        for (index, len) in self.marked.into_iter().enumerate() {
            self.truncate(index, len);
        }
    }
}

fn compare(seed: u64, form: Option<&'static Form>, reached: Reached) -> Reached {
    let mut generator = Generator::new(seed);
    let mut tile = match form {
        Some(form) => generator.tile_that_loops_on(form),
        None if seed.is_multiple_of(4) => generator.tile(),
        None => generator.looping_tile(),
    };
    let modes = tile.csr(Context::SUPERVISOR, Csr::FpIctl).unwrap();
    let mut diary = Diary {
        odds: [u32::MAX, u32::MAX, 200, 7][generator.below(4) as usize],
        is_stochastic: modes & FpControl::ESR.bits() != 0,
        reached,
        ..Diary::default()
    };
    let (mut oracle, mut expected) = (tile.clone(), Diary::default());
    let engine = [Engine::Fast, Engine::Avx2, Engine::Portable][generator.below(3) as usize];
    for _ in 0..3 {
        let deadline = tile.now() + Cycles(generator.below(4000).into());
        let stop = oracle.run_observed(&mut expected, deadline);
        assert_eq!(
            tile.run_monitored(engine, &mut diary, deadline),
            stop,
            "seed {seed}"
        );
        assert!(
            tile == oracle && diary.entries == expected.entries,
            "seed {seed}"
        );
        let mut cycles = diary
            .cycles
            .iter()
            .flatten()
            .zip(expected.cycles.iter().flatten());
        assert!(
            cycles.all(|(ours, theirs)| ours.is_none() || ours == theirs),
            "seed {seed}"
        );
        if stop != Stop::Deadline {
            break;
        }
    }
    diary.reached
}

#[test]
fn a_monitor_learns_what_an_observer_does_on_every_path() {
    let cases = std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let reached = (0..cases).fold(Reached::default(), |reached, seed| {
        compare(seed, None, reached)
    });
    let counts = [
        reached.skewed_rounds,
        reached.lone_rounds,
        reached.retractions,
        reached.rewinds,
    ];
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn every_instruction_that_can_be_fused_is_right_in_both_rounding_modes() {
    use AuxOp::*;
    // These have no recipe, or else in such a loop each pass needs the one before.
    let is_left = |op| {
        matches!(
            op,
            Uget | Uput | F32Class | F16Class | F8Class | F8ToF16 | F16ToF8 | F16AbsAcc | F32AbsAcc
        )
    };
    let (mut missed, mut seeds) = (Vec::new(), 0..);
    for form in forms().filter(|form| matches!(form.op(), Op::Aux(op) if !is_left(op))) {
        let is_fused = |reached: &Reached| {
            [false, true]
                .iter()
                .all(|&it| reached.fused.contains(&(form.op(), it)))
        };
        let mut reached = Reached::default();
        for (tries, seed) in (0..400).zip(&mut seeds) {
            reached = compare(seed, Some(form), reached);
            if tries >= 8 && is_fused(&reached) {
                break;
            }
        }
        missed.extend((!is_fused(&reached)).then(|| form.mnemonic()));
    }
    assert_eq!(missed, [""; 0]);
}
