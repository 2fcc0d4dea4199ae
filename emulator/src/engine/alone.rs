//! The fast engine's way with workers that have parted. Each runs alone up to one cycle, which the
//! host predicts far better than six streams in turn. If no word was shared, the order made no
//! difference. Otherwise all is undone, and the strict engine takes over.

use super::supervisor::LOCAL_ZONE;
use super::worker::Plain;
use crate::decode::Cache;
use crate::memory::{self, Ram};
use crate::state::{ALL_WORKERS, Core, Row, SUPERVISOR, lanes_of};
use crate::vector::{Lanes, One};
use ipu_isa::{MainOp, WORKERS};
use std::cell::{Cell, RefCell};

const WORDS: usize = size_of::<Ram>() / 4;
/// In a mark, above the bits of the workers that used the word.
const STORED: u16 = 1 << WORKERS;
/// The rest of a mark numbers the attempt that it belongs to.
const ATTEMPT: u16 = STORED << 1;

/// Who has used which words in the present attempt, and how to undo its stores.
struct Ledger {
    marks: Box<[Cell<u16>; WORDS]>,
    attempt: Cell<u16>,
    raced: Cell<bool>,
    undo: RefCell<Vec<(u32, [u8; 4])>>,
}

thread_local! {
    static LEDGER: Ledger = Ledger {
        marks: vec![Cell::new(0); WORDS].into_boxed_slice().try_into().expect("the vector has this length"),
        attempt: Cell::new(0),
        raced: Cell::new(false),
        undo: RefCell::default(),
    };
}

impl Ledger {
    fn begin(&self) {
        self.attempt.set(self.attempt.get().wrapping_add(ATTEMPT));
        if self.attempt.get() == 0 {
            self.marks.iter().for_each(|mark| mark.set(0));
        }
        self.raced.set(false);
        self.undo.borrow_mut().clear();
    }
}

/// One worker, whose accesses go into the ledger.
#[derive(Clone, Copy)]
struct Tracked<'a> {
    one: One,
    ledger: &'a Ledger,
}

impl Tracked<'_> {
    #[inline(always)]
    fn mark(self, address: u32, stored: u16) {
        let (mark, attempt) = (
            &self.ledger.marks[address as usize / 4 % WORDS],
            self.ledger.attempt.get(),
        );
        let earlier = if mark.get() ^ attempt < ATTEMPT {
            mark.get()
        } else {
            attempt
        };
        let (own, used) = (1 << self.one.0, earlier | stored);
        mark.set(used | own);
        if used & STORED != 0 && used & u16::from(ALL_WORKERS) & !own != 0 {
            self.ledger.raced.set(true);
        }
    }
}

impl Lanes for Tracked<'_> {
    type V = u32;
    #[inline(always)]
    fn get(self, row: &Row) -> u32 {
        self.one.get(row)
    }
    #[inline(always)]
    fn set(self, row: &mut Row, value: u32) {
        self.one.set(row, value);
    }
    #[inline(always)]
    fn any(self, value: u32) -> bool {
        self.one.any(value)
    }
    #[inline(always)]
    fn first(self, value: u32) -> u32 {
        value
    }
    fn members(self) -> u8 {
        self.one.members()
    }
    fn lane(value: u32, _: usize) -> u32 {
        value
    }
    #[inline(always)]
    fn load32(self, ram: &Ram, address: u32) -> u32 {
        self.mark(address, 0);
        self.one.load32(ram, address)
    }
    #[inline(always)]
    fn load64(self, ram: &Ram, address: u32) -> [u32; 2] {
        [self.load32(ram, address), self.load32(ram, address + 4)]
    }
    #[inline(never)]
    fn store32(self, ram: &mut Ram, address: u32, value: u32) {
        self.mark(address, STORED);
        self.ledger
            .undo
            .borrow_mut()
            .push((address, memory::load(ram, address)));
        self.one.store32(ram, address, value);
    }
    #[inline(always)]
    fn store64(self, ram: &mut Ram, address: u32, [low, high]: [u32; 2]) {
        self.store32(ram, address, low);
        self.store32(ram, address + 4, high);
    }
    #[inline(always)]
    fn crosses(self, _: u32, _: u32) -> bool {
        false
    }
}

/// Runs one worker's everyday issues before cycle `end`. Returns the highest pc that it fetched.
#[inline(never)]
fn run_worker(worker: Tracked, core: &mut Core, ram: &mut Ram, cache: &mut Cache, end: u64) -> u32 {
    let lane = worker.one.0 & 7;
    let (mut pc, mut next, mut highest, mut issues) = (core.pc[lane], core.next[lane], 0, 0);
    while next < end {
        highest = highest.max(pc);
        let plain = Plain::fetch(core, ram, cache, lane, pc);
        let Some((following, latency)) = plain.and_then(
            #[inline(always)]
            |plain| plain.execute(plain.has_aux(), worker, lane, core, ram),
        ) else {
            break;
        };
        pc = following;
        next += latency.0;
        issues += 1;
    }
    (core.pc[lane], core.next[lane]) = (pc, next);
    core.issues[lane] += issues;
    highest
}

/// The operation that a context is about to issue alone, if it is a legal one of the main pipe.
fn pending(core: &Core, ram: &Ram, cache: &mut Cache, lane: usize) -> Option<(MainOp, u32)> {
    let pc = core.pc[lane];
    let decoded = cache
        .fetch(ram, pc)
        .filter(|_| pc != core.return_address && core.repeat.count[lane] == 0)?;
    Some((decoded.main.op, decoded.main.imm))
}

/// Tries to run the workers up to cycle `end`, and says how it went.
pub(super) fn attempt(core: &mut Core, ram: &mut Ram, cache: &mut Cache, end: u64) -> Attempt {
    // A supervisor that can only wait does not care when it gets a position.
    let passive = core.next[SUPERVISOR] == u64::MAX
        || pending(core, ram, cache, SUPERVISOR) == Some((MainOp::Sync, LOCAL_ZONE));
    let workers = core.active & ALL_WORKERS;
    if workers == 0 || !passive && workers != ALL_WORKERS {
        return Attempt::Undone;
    }
    LEDGER.with(|ledger| {
        ledger.begin();
        let before = core.clone();
        let mut code_end =
            core.pc[SUPERVISOR].saturating_add(8) * u32::from(core.is_active(SUPERVISOR));
        let mut event = end;
        for lane in lanes_of(workers) {
            code_end = code_end.max(
                run_worker(
                    Tracked {
                        one: One(lane),
                        ledger,
                    },
                    core,
                    ram,
                    cache,
                    event,
                )
                .saturating_add(8),
            );
            let exits = matches!(
                pending(core, ram, cache, lane),
                Some((
                    MainOp::Exitz | MainOp::Exitnz | MainOp::Exitneg | MainOp::Exitpos,
                    _
                ))
            );
            if !(exits && passive) {
                event = event.min(core.next[lane]);
            }
        }
        let undo = ledger.undo.borrow();
        let unsafe_order =
            ledger.raced.get() || undo.iter().any(|&(address, _)| address < code_end);
        if !unsafe_order && event == end {
            let issuers = if workers == ALL_WORKERS {
                WORKERS
            } else {
                SUPERVISOR + 1
            };
            core.now = core.next[..issuers]
                .iter()
                .fold(end, |now, &next| now.min(next))
                .max(core.now);
            return Attempt::Done;
        }
        undo.iter()
            .rev()
            .for_each(|&(address, bytes)| memory::store(ram, address, bytes));
        *core = before;
        if unsafe_order {
            Attempt::Undone
        } else {
            Attempt::Blocked(event)
        }
    })
}

/// The outcome of [`attempt`].
pub(super) enum Attempt {
    /// Every worker has reached the end, or is about to exit.
    Done,
    /// Nothing has changed, because the issue in this cycle needs the strict engine.
    Blocked(u64),
    /// Nothing has changed, because the order of issues may matter.
    Undone,
}
