//! Control and status registers: their names, indices and flag bits.

use crate::Mode;
use crate::Target::{self, Ipu1, Ipu21};

const BOTH: Option<Mode> = None;
const WORKER: Option<Mode> = Some(Mode::Worker);
const SUPERVISOR: Option<Mode> = Some(Mode::Supervisor);

macro_rules! csrs {
    ($($variant:ident = ($name:literal, $index:literal, $mode:ident, $target:ident),)*) => {
        /// A control and status register.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Csr {
            $(#[doc = concat!("`$", $name, "`")] $variant,)*
        }

        impl Csr {
            /// Every CSR of every target.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const ROWS: &[(&str, u16, Option<Mode>, Target)] = &[$(($name, $index, $mode, $target)),*];
    };
}

csrs! {
    Pc = ("PC", 0x00, BOTH, Ipu1),
    DbgData = ("DBG_DATA", 0x70, BOTH, Ipu1),
    DbgBrkId = ("DBG_BRK_ID", 0x71, BOTH, Ipu1),
    Wsr = ("WSR", 0x01, WORKER, Ipu1),
    VertexBase = ("VERTEX_BASE", 0x02, WORKER, Ipu1),
    WorkerBase = ("WORKER_BASE", 0x03, WORKER, Ipu1),
    RepeatCount = ("REPEAT_COUNT", 0x04, WORKER, Ipu1),
    RepeatFirst = ("REPEAT_FIRST", 0x05, WORKER, Ipu1),
    RepeatEnd = ("REPEAT_END", 0x06, WORKER, Ipu1),
    CountL = ("COUNT_L", 0x60, WORKER, Ipu1),
    CountU = ("COUNT_U", 0x61, WORKER, Ipu1),
    FpSts = ("FP_STS", 0x100, WORKER, Ipu1),
    FpClr = ("FP_CLR", 0x101, WORKER, Ipu1),
    FpCtl = ("FP_CTL", 0x102, WORKER, Ipu1),
    Prng0Low = ("PRNG_0_0", 0x103, WORKER, Ipu1),
    Prng0High = ("PRNG_0_1", 0x104, WORKER, Ipu1),
    Prng1Low = ("PRNG_1_0", 0x105, WORKER, Ipu1),
    Prng1High = ("PRNG_1_1", 0x106, WORKER, Ipu1),
    PrngSeed = ("PRNG_SEED", 0x107, WORKER, Ipu1),
    Tas = ("TAS", 0x108, WORKER, Ipu1),
    FpNfmt = ("FP_NFMT", 0x109, WORKER, Ipu21),
    FpScl = ("FP_SCL", 0x10a, WORKER, Ipu21),
    Ssr = ("SSR", 0x01, SUPERVISOR, Ipu1),
    Cr = ("CR", 0x02, SUPERVISOR, Ipu1),
    TileId = ("TILE_ID", 0x03, SUPERVISOR, Ipu1),
    FpIctl = ("FP_ICTL", 0x20, SUPERVISOR, Ipu1),
    Worker0Base = ("WORKER0_BASE", 0x21, SUPERVISOR, Ipu1),
    Worker1Base = ("WORKER1_BASE", 0x22, SUPERVISOR, Ipu1),
    Worker2Base = ("WORKER2_BASE", 0x23, SUPERVISOR, Ipu1),
    Worker3Base = ("WORKER3_BASE", 0x24, SUPERVISOR, Ipu1),
    Worker4Base = ("WORKER4_BASE", 0x25, SUPERVISOR, Ipu1),
    Worker5Base = ("WORKER5_BASE", 0x26, SUPERVISOR, Ipu1),
    FpInfmt = ("FP_INFMT", 0x31, SUPERVISOR, Ipu21),
    FpIscl = ("FP_ISCL", 0x33, SUPERVISOR, Ipu21),
    Cccsload = ("CCCSLOAD", 0x50, SUPERVISOR, Ipu1),
    ScountL = ("SCOUNT_L", 0x60, SUPERVISOR, Ipu1),
    ScountU = ("SCOUNT_U", 0x61, SUPERVISOR, Ipu1),
    CtxtSts = ("CTXT_STS", 0x72, SUPERVISOR, Ipu1),
    DbgCtl = ("DBG_CTL", 0x73, SUPERVISOR, Ipu1),
    DbgEcsr = ("DBG_ECSR", 0x74, SUPERVISOR, Ipu1),
    DbgEclr = ("DBG_ECLR", 0x75, SUPERVISOR, Ipu1),
    DbgIbrk0Ctl = ("DBG_IBRK0_CTL", 0x80, SUPERVISOR, Ipu1),
    DbgIbrk0Pc = ("DBG_IBRK0_PC", 0x81, SUPERVISOR, Ipu1),
    DbgIbrk0Vert = ("DBG_IBRK0_VERT", 0x82, SUPERVISOR, Ipu1),
    DbgDbrk0Ctl = ("DBG_DBRK0_CTL", 0x90, SUPERVISOR, Ipu1),
    DbgDbrk0Base = ("DBG_DBRK0_BASE", 0x91, SUPERVISOR, Ipu1),
    DbgDbrk0Sida = ("DBG_DBRK0_SIDA", 0x92, SUPERVISOR, Ipu1),
    IncomingMux = ("INCOMING_MUX", 0xa0, SUPERVISOR, Ipu1),
    IncomingMuxpair = ("INCOMING_MUXPAIR", 0xa1, SUPERVISOR, Ipu1),
    IncomingDelta = ("INCOMING_DELTA", 0xa2, SUPERVISOR, Ipu1),
    IncomingFormat = ("INCOMING_FORMAT", 0xa3, SUPERVISOR, Ipu1),
    IncomingBase = ("INCOMING_BASE", 0xa4, SUPERVISOR, Ipu1),
    IncomingSinit = ("INCOMING_SINIT", 0xa5, SUPERVISOR, Ipu1),
    IncomingDcount = ("INCOMING_DCOUNT", 0xa6, SUPERVISOR, Ipu1),
    OutgoingBase = ("OUTGOING_BASE", 0xa7, SUPERVISOR, Ipu1),
    OutgoingDelta = ("OUTGOING_DELTA", 0xa8, SUPERVISOR, Ipu1),
    ExchangeCtl = ("EXCHANGE_CTL", 0xa9, SUPERVISOR, Ipu1),
    AnsDcount = ("ANS_DCOUNT", 0xaa, SUPERVISOR, Ipu1),
    ExchangeAdj = ("EXCHANGE_ADJ", 0xab, SUPERVISOR, Ipu1),
}

impl Csr {
    /// The CSR with this name, given without its `$`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|csr| csr.name() == name)
    }

    /// The CSR that a context reaches at this index.
    pub fn from_index(index: u16, mode: Mode, target: Target) -> Option<Self> {
        let reached = |csr: &Self| {
            csr.index() == index && csr.exists_in(mode) && csr.first_target() <= target
        };
        Self::ALL.iter().copied().find(reached)
    }

    /// Its name, without the `$`.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].0
    }

    /// Its index. `get` and `put` reach those below 0x100, `uget` and `uput` the others.
    pub const fn index(self) -> u16 {
        ROWS[self as usize].1
    }

    /// The value of its name in assembly: the low byte of the index.
    pub const fn operand(self) -> u8 {
        self.index() as u8
    }

    /// Whether a context of this kind has it.
    pub fn exists_in(self, mode: Mode) -> bool {
        ROWS[self as usize].2.is_none_or(|only| only == mode)
    }

    /// The oldest target that has it.
    pub const fn first_target(self) -> Target {
        ROWS[self as usize].3
    }
}

/// The value of a weight name such as `CWEI_3_1` (given without its `$`), which `ld64putcs` takes.
pub fn weight_index(name: &str, target: Target) -> Option<u8> {
    let (unit, word) = name.strip_prefix("CWEI_")?.split_once('_')?;
    let (unit, word) = (unit.parse::<u8>().ok()?, word.parse::<u8>().ok()?);
    (u32::from(unit) < target.amp_units() && word < 4).then(|| 4 * unit + word)
}

bitflags::bitflags! {
    /// The bits of `$FP_CTL` and `$FP_ICTL`. `$FP_STS` has the first three, as sticky flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FpControl: u32 {
        /// Invalid operation.
        const INV = 1;
        /// Division by zero.
        const DIV0 = 1 << 1;
        /// Overflow.
        const OFLO = 1 << 2;
        /// Stochastic rounding.
        const ESR = 1 << 19;
        /// An f16 overflow gives NaN instead of saturating.
        const NANOO = 1 << 20;
    }
}
