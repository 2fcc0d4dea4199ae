//! Every timing number of a tile and of the fabric. Each is graded: *measured* (fitted to counts published from real
//! chips), *documented* (stated by Graphcore) or *assumed*.

use crate::Site;
use ipu_isa::{AuxOp, Cycles, MainOp, Op, Slots};

/// The version of the timing model. It rises whenever a change can alter a cycle count.
pub const TIMING_VERSION: u32 = 3;

/// A worker's instruction or bundle, unless listed below. Documented and measured.
pub(crate) const WORKER_PLAIN: Slots = Slots(1);
/// A worker's `get`. Measured.
pub(crate) const WORKER_GET: Slots = Slots(2);
/// A worker's taken branch to a bundle at 4 modulo 8, which needs two fetches. Assumed.
pub(crate) const WORKER_SPLIT_FETCH: Slots = Slots(2);
/// A slow float operation whose operands are NaN, infinite, zero or outside its domain, or an f16
/// exponential that underflows to zero. Measured for the exponentials of 0 and of -65504, and
/// otherwise assumed.
pub(crate) const FLOAT_SPECIAL: Slots = Slots(1);

/// The supervisor's instruction, unless listed below. Measured.
pub(crate) const SUPERVISOR_PLAIN: Cycles = Cycles(1);
/// From a supervisor's instruction until its result can be read. Measured.
pub const SUPERVISOR_RESULT: Cycles = Cycles(6);
/// From an attempt to read a result too early until the next attempt. Measured.
pub const SUPERVISOR_RETRY: Cycles = Cycles(6);
/// The supervisor's taken branch. Measured.
pub(crate) const SUPERVISOR_BRANCH: Cycles = Cycles(6);
/// The supervisor's `put` (measured) and `get` (documented).
pub(crate) const SUPERVISOR_CSR: Cycles = Cycles(7);
/// From `runall` until a worker or the supervisor can issue. Measured; for `run`, assumed.
pub(crate) const LAUNCH: Cycles = Cycles(6);
/// From `sync`, or the cycle after the last exit if that is later, until the next issue. Measured.
pub(crate) const SYNC: Cycles = Cycles(7);

/// What the first ordinary instruction after a timed one of an exchange waits. Measured within a row,
/// and assumed at its end.
pub(crate) const EXCHANGE_DRAIN: Cycles = Cycles(6);
/// An item of 8 bytes is written this much later than a word. Documented by the SDK's programs.
pub(crate) const PAIRED_DELAY: i32 = 1;
/// From a change of `$INCOMING_FORMAT` until it holds for what is written. Documented in the same way.
pub(crate) const FORMAT_DELAY: i32 = 2;
/// From hearing the last tile until one that is at no distance issues again. Measured.
const RELEASE: u64 = 22;

/// The cycles from sending a word until its receiver must select the sender, if each tile counts from
/// its own release. It can be negative. Documented by the SDK's programs.
#[inline]
pub const fn select_delay(from: Site, to: Site) -> i32 {
    let skew = if to.half() == 1 { 3 } else { 5 } * (from.x() - to.x());
    let crossing = if from.half() == 1 && to.half() == 0 {
        16
    } else {
        0
    };
    -30 + from.travel(to).abs() + 2 * (from.row() - to.row()) + skew + crossing
}

/// The same by the one clock of a chip.
#[inline]
pub(crate) const fn select_lag(from: Site, to: Site) -> i64 {
    select_delay(from, to) as i64 + sync_distance(to) as i64 - sync_distance(from) as i64
}

/// The cycles from selecting a sender until its word is written. Documented in the same way.
#[inline]
pub const fn write_delay(site: Site) -> i32 {
    52 + 2 * site.row()
}

/// The cycles between a tile and the place where barriers are decided, either way. Their sum is
/// measured over whole programs, and their form is assumed.
#[inline]
pub(crate) const fn sync_distance(site: Site) -> u64 {
    let along = if site.half() == 0 {
        5 * site.x()
    } else {
        3 * site.x() + 16
    };
    (site.row() + along) as u64
}

/// From hearing the last tile until this one issues again.
#[inline]
pub(crate) const fn release_delay(site: Site) -> u64 {
    RELEASE + sync_distance(site)
}

/// A float operation on ordinary operands. Documented as the worst case (manual, table 4.3).
pub(crate) const fn float(op: AuxOp) -> Slots {
    use AuxOp::*;
    match op {
        F16Exp | F16Exp2 | F16Ln | F16Log2 | F16Sigm => Slots(2),
        F32Div | F32Oox | F32Exp | F32Exp2 => Slots(3),
        F32Oorx => Slots(4),
        F32Sqrt | F32Sigm | F32Tanh => Slots(5),
        F32Ln | F32Log2 => Slots(6),
        _ => WORKER_PLAIN,
    }
}

/// The most slots that an operation takes in a worker.
pub const fn worst_slots(op: Op) -> Slots {
    use MainOp::*;
    match op {
        Op::Aux(op) => float(op),
        Op::Main(Get) => WORKER_GET,
        Op::Main(Br | Bri | Brneg | Brnz | Brnzdec | Brpos | Brz | Call) => WORKER_SPLIT_FETCH,
        Op::Main(_) => WORKER_PLAIN,
    }
}

/// The fewest slots that an operation takes in a worker.
pub const fn best_slots(op: Op) -> Slots {
    match op {
        Op::Aux(op) if float(op).0 > WORKER_PLAIN.0 => FLOAT_SPECIAL,
        Op::Main(MainOp::Get) => WORKER_GET,
        _ => WORKER_PLAIN,
    }
}

/// The cycles from an issue of the supervisor to its next, if no operand keeps it waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SupervisorCost {
    /// Always this many.
    Fixed(Cycles),
    /// A conditional branch.
    Branch {
        /// If it jumps.
        taken: Cycles,
        /// If it falls through.
        untaken: Cycles,
    },
    /// This many more than its operand.
    Delay(Cycles),
    /// This many once the workers have exited.
    Sync(Cycles),
}

/// What an operation costs the supervisor.
pub const fn supervisor_cost(op: MainOp) -> SupervisorCost {
    use MainOp::*;
    match op {
        Br | Bri | Call => SupervisorCost::Fixed(SUPERVISOR_BRANCH),
        Brneg | Brnz | Brnzdec | Brpos | Brz => SupervisorCost::Branch {
            taken: SUPERVISOR_BRANCH,
            untaken: SUPERVISOR_PLAIN,
        },
        Get | Put => SupervisorCost::Fixed(SUPERVISOR_CSR),
        Run | Runall => SupervisorCost::Fixed(LAUNCH),
        Delay | Exchange => SupervisorCost::Delay(SUPERVISOR_PLAIN),
        Sync => SupervisorCost::Sync(SYNC),
        _ => SupervisorCost::Fixed(SUPERVISOR_PLAIN),
    }
}
