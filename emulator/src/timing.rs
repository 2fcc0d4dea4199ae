//! Every timing number of a tile. Each is graded: *measured* (fitted to counts published from real
//! chips), *documented* (stated by Graphcore) or *assumed*.

use ipu_isa::{AuxOp, Cycles, MainOp, Op, Slots};

/// The version of the timing model. It rises whenever a change can alter a cycle count.
pub const TIMING_VERSION: u32 = 1;

/// A worker's instruction or bundle, unless listed below. Documented and measured.
pub(crate) const WORKER_PLAIN: Slots = Slots(1);
/// A worker's `get`. Measured.
pub(crate) const WORKER_GET: Slots = Slots(2);
/// A worker's taken branch to a bundle at 4 modulo 8, which needs two fetches. Assumed.
pub(crate) const WORKER_SPLIT_FETCH: Slots = Slots(2);
/// A slow float operation whose operands are NaN, infinite, zero or outside its domain. Measured
/// for the exponential of zero, and otherwise assumed.
pub(crate) const FLOAT_SPECIAL: Slots = Slots(1);

/// The supervisor's instruction, unless listed below. Measured.
pub(crate) const SUPERVISOR_PLAIN: Cycles = Cycles(1);
/// From a supervisor's instruction until its result can be read. Measured.
pub(crate) const SUPERVISOR_RESULT: Cycles = Cycles(6);
/// From an attempt to read a result too early until the next attempt. Measured.
pub(crate) const SUPERVISOR_RETRY: Cycles = Cycles(6);
/// The supervisor's taken branch. Measured.
pub(crate) const SUPERVISOR_BRANCH: Cycles = Cycles(6);
/// The supervisor's `put` (measured) and `get` (documented).
pub(crate) const SUPERVISOR_CSR: Cycles = Cycles(7);
/// From `runall` until a worker or the supervisor can issue. Measured; for `run`, assumed.
pub(crate) const LAUNCH: Cycles = Cycles(6);
/// From `sync`, or the cycle after the last exit if that is later, until the next issue. Measured.
pub(crate) const SYNC: Cycles = Cycles(7);

/// `delay n`. Documented by the programs that Graphcore's SDK generates.
pub(crate) const fn delay(count: u32) -> Cycles {
    Cycles(count as u64 + 1)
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
