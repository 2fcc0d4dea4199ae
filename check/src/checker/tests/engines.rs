//! The fast engine changes no finding: random programs run monitored, and observed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use ipu_emulator::{Context, Effects, Engine, Issue, Monitor, Observer, Passes, Round, Stop, Tile};
use ipu_isa::Cycles;
use ipu_isa::abi::{Access, VertexKind};

use super::{AREA_BYTES, AREAS, STATES, TARGET, bytes, load, loops};
use crate::checker::run::run_fast;
use crate::{CallStacks, Checker, Checks, Field, Finding, Vertex, Workspace};

const LIMIT: Cycles = Cycles(1_000_000);

/// How often each thing has happened.
#[derive(Debug, Default)]
struct Tally(RefCell<BTreeMap<String, u64>>);

impl Tally {
    fn add(&self, what: &str, count: u64) {
        let mut counts = self.0.borrow_mut();
        match counts.get_mut(what) {
            Some(sum) => *sum += count,
            None => drop(counts.insert(what.to_owned(), count)),
        }
    }

    fn get(&self, what: &str) -> u64 {
        self.0.borrow().get(what).copied().unwrap_or(0)
    }

    fn require(&self, all: &[&str]) {
        for &what in all {
            assert!(self.get(what) >= 5, "few of {what}: {self:?}");
        }
    }
}

/// A checker that counts the paths which the engine leads it along.
#[derive(Clone)]
struct Counted<'a>(Checker, &'a Tally);

impl Counted<'_> {
    fn count(&self, what: &str, count: u64) {
        self.1.add(what, count);
        if (self.0.follower.as_ref()).is_some_and(|it| !it.barred.is_empty()) {
            self.1.add(&format!("{what} in a second run"), count);
        }
    }
}

impl Observer for Counted<'_> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.0.before(tile, issue)
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        self.0.after(tile, issue, effects)
    }
}

impl Monitor for Counted<'_> {
    fn follow(&mut self, round: &Round) -> bool {
        let is_followed = self.0.follow(round);
        let has_parked = (self.0.follower.as_ref()).is_some_and(|it| it.has_parked());
        self.1.add("parked", (is_followed && has_parked).into());
        self.count(if is_followed { "follow" } else { "decline" }, 1);
        is_followed
    }

    fn retract(&mut self) {
        self.count("retract", 1);
        self.0.retract();
    }

    fn admit(&mut self, passes: &Passes) -> u32 {
        let count = self.0.admit(passes);
        self.count("admit some", (1..passes.count).contains(&count).into());
        count
    }

    fn follow_passes(&mut self, passes: &Passes) {
        self.count("follow_passes", 1);
        self.0.follow_passes(passes);
    }

    fn mark(&mut self) {
        self.0.mark();
    }

    fn rewind(&mut self) {
        self.count("rewind", 1);
        self.0.rewind();
    }
}

impl Checks for Counted<'_> {
    fn checker(&mut self) -> &mut Checker {
        &mut self.0
    }
}

/// All that a run leaves behind.
#[derive(Debug, PartialEq)]
struct Left {
    stop: Stop,
    findings: Vec<Finding>,
    undefined: Vec<Vec<Range<u32>>>,
    undefined_slots: [u64; 7],
    stacks: CallStacks,
}

fn left(mut checker: Checker, tile: &Tile, stop: Stop, areas: &[(u32, u32)]) -> Left {
    let undefined = areas
        .iter()
        .map(|&(start, len)| Vec::from_iter(checker.definedness(bytes(start, len)).undefined()));
    let undefined = undefined.collect();
    match stop {
        Stop::Idle => checker.end(tile),
        Stop::Fault(fault) => checker.fault(tile, &fault),
        _ => {}
    }
    Left {
        stop,
        findings: checker.findings().to_vec(),
        undefined,
        undefined_slots: Context::ALL.map(|it| checker.defined.undefined_slots(it)),
        stacks: checker.stacks().clone(),
    }
}

/// Runs a launched tile both ways. The seed decides the engine, how much is observed first, and the
/// length of the spans.
fn compare(seed: u64, start: (Tile, Checker), areas: &[(u32, u32)], tally: &Tally) {
    let deadline = match seed % 8 {
        0 => Cycles(300 + seed % 3000),
        _ => LIMIT,
    };
    let (mut strict, mut checker) = start.clone();
    let stop = checker.run(&mut strict, Engine::Strict, deadline);
    let expected = left(checker, &strict, stop, areas);

    let (mut tile, mut counted) = (start.0, Counted(start.1, tally));
    let engine = [Engine::Fast, Engine::Avx2, Engine::Portable][seed as usize % 3];
    let span = Cycles([1, 20, 50, 130, 400, 4096, LIMIT.0][seed as usize % 7]);
    let stop = match tile.run_observed(&mut counted, Cycles(seed % 5 * 70)) {
        Stop::Deadline => run_fast(&mut counted, &mut tile, engine, span, deadline),
        stop => stop,
    };
    assert_eq!(left(counted.0, &tile, stop, areas), expected, "seed {seed}");
    assert_eq!(tile, strict, "seed {seed}");
    for finding in &expected.findings {
        tally.add(&finding.kind.to_string(), 1);
    }
    tally.add("clean", expected.findings.is_empty().into());
    tally.add("fault", matches!(stop, Stop::Fault(_)).into());
}

/// `IPU_CHECK_PROGRAMS` asks for another number.
fn seeds() -> Range<u64> {
    let count = std::env::var("IPU_CHECK_PROGRAMS").ok();
    0..count.map_or(1000, |count| count.parse().expect("a number"))
}

#[test]
fn random_programs_have_the_same_findings_on_the_fast_engine() {
    let tally = Tally::default();
    for seed in seeds() {
        let (mut tile, checker, entry) = super::start(seed);
        super::launch(&mut tile, entry, 0);
        let areas = AREAS.map(|area| (area, AREA_BYTES));
        compare(seed, (tile, checker), &areas, &tally);
    }
    tally.require(&["follow", "decline", "follow in a second run", "race"]);
}

#[test]
fn long_loops_have_the_same_findings_on_the_fast_engine() {
    let tally = Tally::default();
    for seed in seeds() {
        compare(seed, loops::start(seed), &loops::MEMORY, &tally);
    }
    tally.require(&[
        "follow",
        "follow_passes",
        "admit some",
        "retract",
        "rewind",
        "parked",
    ]);
    tally.require(&["follow in a second run", "follow_passes in a second run"]);
    tally.require(&["clean", "fault", "race", "uninitialized", "over-read"]);
    tally.require(&["out-of-bounds", "unwritten-output", "truncated", "clobber"]);
}

/// A launched tile. Each worker stores a word of its own, and then uses another's between two
/// loops of so many passes.
fn racing(before: u32, after: u32) -> (Tile, Checker) {
    let area = AREAS[0];
    let (mut tile, entry) = load(format!(
        "get $m0, $WSR\nand $m0, $m0, 7\nsetzi $m1, {area}\n\
         setzi $m2, 100\n1: brnzdec $m2, 1b\nstm32 $m0, $m1, $m0\n\
         setzi $m2, {before}\n1: brnzdec $m2, 1b\n\
         sub $m0, 5, $m0\nld32 $m3, $m1, $mzero, $m0\nbrz $m3, 1f\n\
         1: setzi $m2, {after}\n1: brnzdec $m2, 1b\nexitz $mzero\n"
    ));
    let mut vertex = Vertex::new("V", VertexKind::Multi, entry, bytes(STATES, 8));
    (vertex.fields).push(Field::new("x", Access::Output, bytes(area, 24)));
    let mut checker = Checker::new(TARGET, Workspace::default());
    checker.begin(&tile, vec![vertex]);
    for worker in Context::WORKERS {
        tile.start(worker, entry);
    }
    (tile, checker)
}

#[test]
fn a_race_is_found_however_many_spans_lie_between_its_accesses() {
    let tally = Tally::default();
    for seed in 0..100 {
        compare(seed, racing(50 * seed as u32, 300), &[], &tally);
    }
    tally.require(&["race", "follow in a second run"]);
}

#[test]
fn early_contention_repeats_a_small_part_of_the_run() {
    let (tally, (mut tile, checker)) = (Tally::default(), racing(0, 100_000));
    let stop = Counted(checker, &tally).run(&mut tile, Engine::Fast, LIMIT);
    assert_eq!(stop, Stop::Idle);
    let second = tally.get("follow in a second run");
    assert!(tally.get("follow") - second < second / 10, "{tally:?}");
}
