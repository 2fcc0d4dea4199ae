//! Puts assembled programs on a chip, runs it in every way, and demands that they agree.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex};

use ipu_emulator::{
    Chip, ChipStop, Delivery, Driver, Effects, Engine, Issue, Observer, Site, Spot, Stop, Tile,
};
use ipu_isa::{Address, Cycles};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::dice::Dice;
use super::model::initial;
use crate::harness::{Program, TARGET};

/// Two buffers of two memory elements each. All their words differ at first.
pub const SOURCE: u32 = 0x50000;
pub const INBOX: u32 = 0x58000;
pub const END: u32 = 0x60000;

const LIMIT: Cycles = Cycles(1 << 40);

static POOLS: LazyLock<[ThreadPool; 2]> = LazyLock::new(|| {
    [1, 3].map(|threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    })
});

/// A chip before its run.
pub struct Bench {
    pub chip: Chip,
    programs: BTreeMap<u32, Program>,
}

impl Bench {
    /// From the code of each tile's supervisor, to which a return is added.
    pub fn new<T: AsRef<str>>(codes: impl IntoIterator<Item = (u32, T)>) -> Self {
        Self::with_work(codes, "")
    }

    /// The same, with code for workers at `work`.
    pub fn with_work<T: AsRef<str>>(codes: impl IntoIterator<Item = (u32, T)>, work: &str) -> Self {
        let (mut chip, mut programs) = (Chip::new(TARGET), BTreeMap::new());
        for (tile, code) in codes {
            let program = Program::supervisor(code.as_ref(), work);
            let mut machine = program.machine().supervisor(program.start());
            let mut bytes = vec![[0; 4]; (END - SOURCE) as usize / 4];
            for (word, address) in bytes.iter_mut().zip((SOURCE..END).step_by(4)) {
                *word = initial(tile, address).to_le_bytes();
            }
            machine
                .tile
                .write(Address(SOURCE), bytes.as_flattened())
                .unwrap();
            chip.insert(Site(tile), machine.tile).unwrap();
            programs.insert(tile, program);
        }
        Self { chip, programs }
    }

    pub fn set_words(&mut self, tile: u32, address: u32, words: &[u32]) {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        self.chip
            .tile_mut(Site(tile))
            .unwrap()
            .write(Address(address), &bytes)
            .unwrap();
    }

    /// Runs to the end. Every way must also stop for the same reason.
    #[track_caller]
    pub fn run(self) -> Outcome {
        self.run_with(|stop, other| stop == other)
    }

    /// The same for a program with many fatal mistakes. A run that is cut may meet another one first.
    #[track_caller]
    pub fn run_to_any_end(self) -> Outcome {
        self.run_with(|stop, other| (stop == ChipStop::Idle) == (other == ChipStop::Idle))
    }

    #[track_caller]
    fn run_with(self, is_alike: fn(ChipStop, ChipStop) -> bool) -> Outcome {
        let (watcher, mut chip) = (Watcher::default(), self.chip.clone());
        let (stop, host_turns) = finish(&mut chip, |chip| chip.run(&watcher, LIMIT));
        let check = |name: &str, is_cut: bool, go_on: &mut dyn FnMut(&mut Chip) -> ChipStop| {
            let mut other = self.chip.clone();
            let (other_stop, _) = finish(&mut other, go_on);
            assert!(
                is_alike(stop, other_stop),
                "{name}: {stop:?} against {other_stop:?}"
            );
            if stop == ChipStop::Idle || !is_cut {
                assert_eq!(other_stop, stop, "{name}");
                assert_eq!(other.mishaps(), chip.mishaps(), "{name}");
                assert_eq!(other.tally(), chip.tally(), "{name}");
                assert_eq!(other.host_memory(), chip.host_memory(), "{name}");
                for ((site, tile), (_, expected)) in other.tiles().zip(chip.tiles()) {
                    assert!(tile == expected, "{name}: {site} differs");
                }
            }
        };
        check("strict", false, &mut |chip| {
            POOLS[0].install(|| chip.run(&Engine::Strict, LIMIT))
        });
        check("fast", false, &mut |chip| {
            POOLS[1].install(|| chip.run(&Engine::Fast, LIMIT))
        });
        check(
            "barrier by barrier",
            false,
            &mut |chip| match chip.advance(&Engine::Portable, LIMIT) {
                ChipStop::Barrier => chip
                    .release()
                    .map_or(ChipStop::Barrier, |_| ChipStop::Deadline),
                stop => stop,
            },
        );
        let (mut dice, mut deadline) = (Dice::new(chip.tally().issues), 0);
        check("cut and cloned", true, &mut |chip| {
            deadline += 1 + deadline / 64 + u64::from(dice.below(40));
            if dice.below(16) == 0 {
                *chip = chip.clone();
            }
            let engine = dice.pick(&[Engine::Fast, Engine::Strict]);
            POOLS[0].install(|| chip.run(&engine, Cycles(deadline)))
        });
        Outcome {
            chip,
            stop,
            host_turns,
            programs: self.programs,
            issues: watcher.issues.into_inner().unwrap(),
            deliveries: watcher.deliveries.into_inner().unwrap(),
        }
    }
}

/// Returns the last stop, and how often the host had its turn.
fn finish(chip: &mut Chip, mut go_on: impl FnMut(&mut Chip) -> ChipStop) -> (ChipStop, usize) {
    let mut host_turns = 0;
    for _ in 0..10_000 {
        match go_on(chip) {
            ChipStop::Host => host_turns += 1,
            ChipStop::Deadline => {}
            stop => return (stop, host_turns),
        }
    }
    panic!("the program does not end")
}

#[derive(Default)]
struct Watcher {
    issues: Mutex<Vec<Spot>>,
    deliveries: Mutex<Vec<Delivery>>,
}

struct Trace<'a>(Site, &'a Mutex<Vec<Spot>>);

impl Observer for Trace<'_> {
    fn after(&mut self, _: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        let spot = Spot {
            cycle: issue.cycle,
            site: self.0,
            pc: issue.pc,
        };
        self.1.lock().unwrap().push(spot);
        ControlFlow::Continue(())
    }
}

impl Driver for Watcher {
    fn run(&self, site: Site, tile: &mut Tile, deadline: Cycles) -> Stop {
        tile.run_observed(&mut Trace(site, &self.issues), deadline)
    }

    fn watches(&self) -> bool {
        true
    }

    fn delivered(&self, deliveries: &[Delivery]) {
        self.deliveries.lock().unwrap().extend(deliveries);
    }
}

/// What all ways agreed on.
pub struct Outcome {
    pub chip: Chip,
    pub stop: ChipStop,
    pub host_turns: usize,
    pub deliveries: Vec<Delivery>,
    programs: BTreeMap<u32, Program>,
    issues: Vec<Spot>,
}

impl Outcome {
    /// Demands that all tiles ended, without even a warning.
    #[track_caller]
    pub fn clean(self) -> Self {
        assert_eq!((self.stop, self.chip.mishaps()), (ChipStop::Idle, &[][..]));
        self
    }

    pub fn words(&self, tile: u32, address: u32, count: usize) -> Vec<u32> {
        let bytes = self
            .chip
            .tile(Site(tile))
            .unwrap()
            .read(Address(address), 4 * count);
        let (words, _) = bytes.unwrap().as_chunks();
        words.iter().map(|word| u32::from_le_bytes(*word)).collect()
    }

    pub fn address(&self, tile: u32, label: &str) -> Address {
        self.programs[&tile].address(label)
    }

    /// When a tile last issued the instruction at a label.
    pub fn cycle(&self, tile: u32, label: &str) -> i64 {
        let place = (Site(tile), self.address(tile, label));
        let last = self.issues.iter().rfind(|it| (it.site, it.pc) == place);
        last.expect(label).cycle.0 as i64
    }
}

/// What so many words of a tile hold before the run.
pub fn initial_words(tile: u32, address: u32, count: usize) -> Vec<u32> {
    (address..)
        .step_by(4)
        .take(count)
        .map(|at| initial(tile, at))
        .collect()
}
