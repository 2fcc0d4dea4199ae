//! Hardware exceptions: the chip's name for each, and the precise reason that the chip cannot give.

use crate::Context;
use ipu_isa::{Address, Cycles, FpControl, Mode, Register, Target};
use std::fmt;

/// An exception, which stops the tile with the context still at the failing instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} in {context} at cycle {cycle}, address {pc}: {cause}", .cause.kind())]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub cause: Cause,
    /// Who issued the instruction.
    pub context: Context,
    /// When.
    pub cycle: Cycles,
    /// Where the instruction or bundle is.
    pub pc: Address,
}

/// The hardware's exception types (manual 4.1.4.5), and one for what is not emulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// `trap` with an even operand.
    Pbrk0 = 2,
    /// `trap` with an odd operand.
    Pbrk1 = 3,
    /// An enabled floating-point flag.
    Fp = 5,
    /// Two uses of one memory bank at once.
    Conflict = 6,
    /// A bad data address.
    InvalidAddr = 8,
    /// A bad operand.
    InvalidOp = 9,
    /// A bad code address.
    InvalidPc = 10,
    /// An instruction that cannot be executed here.
    InvalidInstr = 12,
    /// An instruction that needs other tiles, or whose effect is not known.
    NotEmulated = 0,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pbrk0 => "PBRK0",
            Self::Pbrk1 => "PBRK1",
            Self::Fp => "FP",
            Self::Conflict => "CONFLICT",
            Self::InvalidAddr => "INVALID_ADDR",
            Self::InvalidOp => "INVALID_OP",
            Self::InvalidPc => "INVALID_PC",
            Self::InvalidInstr => "INVALID_INSTR",
            Self::NotEmulated => "NOT_EMULATED",
        })
    }
}

/// Why an instruction faulted. Its text is the explanation for a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Cause {
    #[error("{0} is not aligned to the {1} bytes of the access")]
    Misaligned(Address, u8),
    #[error("{0} is outside tile memory")]
    Unmapped(Address),
    #[error("{0} is not in interleaved memory, which this access needs")]
    NotInterleaved(Address),
    #[error("{0} and {1} are in one memory bank, and one instruction accesses both")]
    BankConflict(Address, Address),
    #[error("{0} is in the memory bank that this context is fetching code from")]
    FetchConflict(Address),
    #[error("{0} is not an aligned address in executable memory")]
    BadPc(Address),
    #[error("{0:#010x} is not an instruction")]
    Undefined(u32),
    #[error("the instruction needs target {0} or later")]
    NeedsTarget(Target),
    #[error("a {0} cannot execute this instruction")]
    WrongMode(Mode),
    #[error("a bundle is a main instruction and then an aux one, both with the co-issue bit set")]
    BadBundle,
    #[error("both halves of the bundle write {0}")]
    BundleClash(Register),
    #[error("an rpt body can hold only bundles, without control or system instructions")]
    InRepeat,
    #[error("the instruction writes {0} twice")]
    WritesTwice(Register),
    #[error("both loads have their destination in the pair that starts at {0}")]
    OnePair(Register),
    #[error("this context has no CSR {0:#x}")]
    UnknownCsr(u16),
    #[error("weight index {0} is out of range, or odd for a 128-bit load")]
    BadWeight(u8),
    #[error("the entry point {0} is not an aligned address in executable memory")]
    BadEntry(Address),
    #[error("the vertex base {0} is not aligned to 4 bytes")]
    BadVertexBase(Address),
    #[error("the rpt body at {0} must start on 8 bytes and end inside executable memory")]
    BadRepeat(Address),
    #[error("{0} is still running; sync first")]
    WorkerBusy(Context),
    #[error("{} raised, and its trap is enabled in $FP_CTL", FlagNames(*.0))]
    FloatTrap(FpControl),
    #[error("trap {0}")]
    Trap(u8),
    /// [`Tile::failed_assertion`](crate::Tile::failed_assertion) reads the details at this address.
    #[error("an assertion has failed")]
    Assertion(Address),
    #[error("abort() was called")]
    Abort,
    #[error("exit({0}) was called; a vertex ends by returning")]
    Exit(i32),
    #[error(
        "the instruction involves other tiles, and this one runs alone; a case lists them in `tiles`"
    )]
    Exchange,
    #[error("sync zone {0} is not emulated; zones 0 to 3, 7 and 15 are")]
    SyncZone(u8),
    #[error(
        "a `sendoff` with a delta other than 0 is not emulated, since its meaning is not known"
    )]
    SendDelta,
    #[error("a tile that has signed with `sans` may exchange only after a `sync`")]
    SignedAhead,
    #[error(
        "more than {} items and controls between two barriers are not emulated",
        crate::port::MOST_ITEMS
    )]
    LongExchange,
    #[error(
        "more than {} `sans` without a `sync 1` are not emulated",
        crate::port::MOST_AHEAD
    )]
    FarAhead,
    #[error("`sendpicp` and its data word must be aligned to 8 bytes")]
    MisalignedSend,
}

struct FlagNames(FpControl);

impl fmt::Display for FlagNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bitflags::parser::to_writer(&self.0, f)
    }
}

impl Cause {
    /// The exception that the hardware raises.
    pub const fn kind(self) -> FaultKind {
        use Cause::*;
        match self {
            Misaligned(..) | Unmapped(_) | NotInterleaved(_) => FaultKind::InvalidAddr,
            BankConflict(..) | FetchConflict(_) => FaultKind::Conflict,
            BadPc(_) => FaultKind::InvalidPc,
            Undefined(_) | NeedsTarget(_) | WrongMode(_) | BadBundle | BundleClash(_)
            | InRepeat | WorkerBusy(_) | MisalignedSend => FaultKind::InvalidInstr,
            WritesTwice(_) | OnePair(_) | UnknownCsr(_) | BadWeight(_) | BadEntry(_)
            | BadVertexBase(_) | BadRepeat(_) => FaultKind::InvalidOp,
            FloatTrap(_) => FaultKind::Fp,
            Trap(code) if code & 1 == 0 => FaultKind::Pbrk0,
            Trap(_) | Assertion(_) | Abort | Exit(_) => FaultKind::Pbrk1,
            Exchange | SyncZone(_) | SendDelta | SignedAhead | LongExchange | FarAhead => {
                FaultKind::NotEmulated
            }
        }
    }

    /// The offending address, if there is one. Of two in conflict, it is the first.
    pub const fn address(self) -> Option<Address> {
        use Cause::*;
        match self {
            Misaligned(address, _)
            | Unmapped(address)
            | NotInterleaved(address)
            | BankConflict(address, _)
            | FetchConflict(address)
            | BadPc(address)
            | BadEntry(address)
            | BadVertexBase(address)
            | BadRepeat(address) => Some(address),
            _ => None,
        }
    }
}
