//! What each control and status register holds, in words.

use crate::Csr::{self, *};

impl Csr {
    /// What it holds. Backquotes mark code.
    #[rustfmt::skip]
    pub const fn description(self) -> &'static str {
        match self {
            Pc => "The address of the instruction that reads it. Read-only.",
            DbgData => "A word for debuggers, which all contexts share.",
            DbgBrkId => "The channel of the last breakpoint. A write is ignored, and it reads 0 here.",
            Wsr => "Bits 2:0 are the worker's number, 0 to 5. Bits 7:4 are the type of its exception, and bit 9 says that it arose in an `rpt` body. Read-only.",
            VertexBase => "The address of the vertex state, also read as `$mvertex_base`. Read-only.",
            WorkerBase => "The address of the worker's scratch memory, also read as `$mworker_base`. Read-only.",
            RepeatCount => "The passes that `rpt` has left. Read-only.",
            RepeatFirst => "The address of the `rpt` body. Read-only.",
            RepeatEnd => "The address after the `rpt` body. Read-only.",
            CountL | ScountL => "The low word of the tile's cycle counter. Read-only.",
            CountU | ScountU => "The high word of the tile's cycle counter. Read-only.",
            FpSts => "Sticky flags: INV (bit 0), DIV0 (1) and OFLO (2). A launch and `$FP_CLR` clear them. Read-only.",
            FpClr => "A one in bits 2:0 clears that flag of `$FP_STS`, and one in bit 3 clears the accumulators. It reads as 0.",
            FpCtl => "Bits 2:0 make the flags of `$FP_STS` trap. Bit 19 (ESR) turns on stochastic rounding, and bit 20 (NANOO) makes an f16 or FP8 overflow give NaN.",
            Prng0Low | Prng0High | Prng1Low | Prng1High => "A quarter of the 128-bit state of the worker's random number generator.",
            PrngSeed => "A write sets the whole state of the random number generator from 32 bits. It reads as 0.",
            Tas => "The scale of `f32v2axpy`, or the two of `f16v4mix`. `f32sisov2amp` and `f32sisov2slic` overwrite it.",
            FpNfmt => "The FP8 formats of the weights (bit 0, read-only) and of registers (bit 1): 0 is F152 and 1 is F143.",
            FpScl => "Bits 5:0 are a signed power of two, by which FP8 conversions and products are multiplied.",
            Ssr => "Bit 0 (LC) is the AND of the workers' exit statuses. Bit 3 marks a refused `runall`, and bits 7:4 are the type of the supervisor's exception. Read-only.",
            Cr => "A one in bit 2 clears the AMP weights. One in bit 0 clears `$SSR.LC`, and one in bit 1 sets it (both assumed).",
            TileId => "The number of the tile. Read-only.",
            FpIctl => "What a launch copies to the worker's `$FP_CTL`.",
            FpInfmt => "What a launch copies to the worker's `$FP_NFMT`.",
            FpIscl => "What a launch copies to the worker's `$FP_SCL`.",
            Worker0Base | Worker1Base | Worker2Base | Worker3Base | Worker4Base | Worker5Base => "That worker's `$WORKER_BASE`. A write while it runs raises INVALID_INSTR.",
            Cccsload => "The address that `ld64putcs` and `ld128putcs` read next.",
            CtxtSts => "Two bits for each context, the supervisor's lowest: 0 idle, 1 running, 2 at a breakpoint, 3 faulted. Read-only.",
            DbgCtl | DbgEcsr | DbgEclr | DbgIbrk0Ctl | DbgIbrk0Pc | DbgIbrk0Vert | DbgDbrk0Ctl | DbgDbrk0Base | DbgDbrk0Sida => "Hardware debugging. It is stored, and does nothing here.",
            IncomingMux => "The physical id of the tile to receive from, 0x600 to 0x63f for the host, or 0x640 for nobody.",
            IncomingMuxpair => "The tile from which both tiles of a pair receive items of 8 bytes.",
            IncomingBase | IncomingDelta => "A received word is written at the sum of `$INCOMING_BASE` and `$INCOMING_DELTA`, and the delta advances.",
            IncomingFormat => "0 to receive words, and 1 or 2 to receive items of 8 bytes that travel in that direction.",
            IncomingDcount => "The words that are still due from the host.",
            OutgoingBase | OutgoingDelta => "A sent word is read at the sum of `$OUTGOING_BASE` and `$OUTGOING_DELTA`, and the delta advances.",
            IncomingSinit | ExchangeCtl | AnsDcount | ExchangeAdj => "Exchange. It is stored, and does nothing here.",
        }
    }
}
