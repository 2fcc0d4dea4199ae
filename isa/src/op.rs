//! What a form does. Register, immediate, vector and broadcast forms share one operation.
//!
//! These enums are exhaustive on purpose: they list the hardware, and an executor that matches on
//! them without a wildcard cannot miss an instruction.

/// The operation of a form, which also gives its lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An operation of the main lane.
    Main(MainOp),
    /// An operation of the aux lane.
    Aux(AuxOp),
}

/// An operation of the main lane (integers, control and memory), named after its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum MainOp {
    // Integer arithmetic, logic and permutes in the main lane.
    Abs, Add, And, Andc, Atom, Bitrev8, Clz, Cmpeq, Cmpne, Cmpslt, Cmpult, Cms, Max, Min, Movz, Mul,
    Or, Popc, Roll16, Roll8l, Roll8r, Setzi, Shl, Shr, Shrs, Shuf8x8hi, Shuf8x8lo, Sort4x16hi,
    Sort4x16lo, Sort8, Sort8x8hi, Sort8x8lo, Sub, Swap8, Xnor, Xor,
    // Branches, loops, launches, CSR access and exchange.
    Br, Bri, Brneg, Brnz, Brnzdec, Brpos, Brz, Call, Delay, Exchange, Exitneg, Exitnz, Exitpos,
    Exitz, Get, Put, Rpt, Run, Runall, Sans, Sync, Trap,
    // Loads and stores.
    Ld128, Ld128Putcs, Ld128Step, Ld2x64Pace, Ld2xst64Pace, Ld32, Ld32Step, Ld64, Ld64a32,
    Ld64a32Pace, Ld64b16Pace, Ld64Putcs, Ld64Step, Ldb16, Ldb16b16, Ldb16Step, Ldb8, Ldb8Step,
    Ldd16a32, Ldd16a64, Ldd16b16, Ldd16v2a32, Lds16, Lds16Step, Lds8, Lds8Step, Ldst64Pace, Ldz16,
    Ldz16Step, Ldz8, Ldz8Step, St32, St32Step, St64, St64Pace, St64Step, Stm32, Stm32Step, Tapack,
}

/// An operation of the aux lane (floating point), named after its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum AuxOp {
    // Logic, permutes and CSR access in the aux lane.
    And, Andc, Not, Or, Roll16, Roll32, Roll8l, Roll8r, Setzi, Shuf8x8hi, Shuf8x8lo, Sort4x16hi,
    Sort4x16lo, Sort4x32hi, Sort4x32lo, Sort8, Sort8x8hi, Sort8x8lo, Swap8, Uget, Uput,
    // Element-wise f32 arithmetic.
    F32AbsAdd, F32AbsMax, F32Add, F32Clamp, F32Class, F32CmpEq, F32CmpGe, F32CmpGt, F32CmpLe,
    F32CmpLt, F32CmpNe, F32Div, F32Exp, F32Exp2, F32Ln, F32Log2, F32Max, F32Min, F32Mul, F32Oorx,
    F32Oox, F32Sigm, F32Sqrt, F32Sub, F32Tanh,
    // Element-wise f16 arithmetic, and FP8 classes.
    F16AbsAdd, F16AbsMax, F16Add, F16Clamp, F16Class, F16CmpEq, F16CmpGe, F16CmpGt, F16CmpLe,
    F16CmpLt, F16CmpNe, F16Exp, F16Exp2, F16Ln, F16Log2, F16Max, F16Maxc, F16Min, F16Mul, F16Sigm,
    F16Sub, F16Sum, F16Tanh, F8Class,
    // Conversions and random numbers.
    F16ToF32, F16Grand, F16SuFromU, F16ToF8, F16Rmask, F32FromI32, F32FromU32, F32Int, F32SuFromU,
    F32ToF16, F32ToI32, F32ToU32, F32Grand, F32Rmask, F8ToF16, Urand,
    // Instructions that use the accumulators, AMP and SLIC among them.
    F16Cmac, F16Gina, F16AbsAcc, F16Acc, F16Gacc, F16HihoAmp, F16HihoSlic, F16HihoV4Amp,
    F16HihoV4Slic, F16Istacc, F16Mix, F16SihoAmp, F16SihoSlic, F16SisoAmp, F16SisoSlic, F16Stacc,
    F16SqAcc, F32Mac, F32SisoAmp, F32SisoSlic, F32SisoV2Amp, F32SisoV2Slic, F32Aop, F32Axpy,
    F32Gina, F32AbsAcc, F32Acc, F32SqAcc, F8HihoV4Amp, F8HihoV4Slic,
}

/// A pattern for the loads and stores. The variants of [`MainOp`] must be in scope.
#[macro_export]
#[rustfmt::skip]
macro_rules! transfer_ops {
    () => {
        Ld128 | Ld128Step | Ld2x64Pace | Ld2xst64Pace | Ld32 | Ld32Step | Ld64 | Ld64a32
        | Ld64a32Pace | Ld64b16Pace | Ld64Step | Ldb16 | Ldb16b16 | Ldb16Step | Ldb8 | Ldb8Step
        | Ldd16a32 | Ldd16a64 | Ldd16b16 | Ldd16v2a32 | Lds16 | Lds16Step | Lds8 | Lds8Step
        | Ldst64Pace | Ldz16 | Ldz16Step | Ldz8 | Ldz8Step | St32 | St32Step | St64 | St64Pace
        | St64Step | Stm32 | Stm32Step | Tapack
    };
}

/// A pattern for the operations that act on the barrel or on shared state, which the engines execute
/// themselves. The variants of [`MainOp`] must be in scope.
#[macro_export]
#[rustfmt::skip]
macro_rules! system_ops {
    () => {
        Delay | Exchange | Exitneg | Exitnz | Exitpos | Exitz | Get | Put | Run | Runall | Sans | Sync
        | Trap | Ld64Putcs | Ld128Putcs
    };
}

/// A pattern for the users of the accumulators. The variants of [`AuxOp`] must be in scope.
#[macro_export]
#[rustfmt::skip]
macro_rules! accumulator_ops {
    () => {
        F16Cmac | F16Gina | F16AbsAcc | F16Acc | F16Gacc | F16HihoAmp | F16HihoSlic | F16HihoV4Amp
        | F16HihoV4Slic | F16Istacc | F16Mix | F16SihoAmp | F16SihoSlic | F16SisoAmp | F16SisoSlic
        | F16Stacc | F16SqAcc | F32Mac | F32SisoAmp | F32SisoSlic | F32SisoV2Amp | F32SisoV2Slic
        | F32Aop | F32Axpy | F32Gina | F32AbsAcc | F32Acc | F32SqAcc | F8HihoV4Amp | F8HihoV4Slic
    };
}

/// A pattern for the byte and half-word permutations, which have the same names in both lanes.
#[macro_export]
#[rustfmt::skip]
macro_rules! permutation_ops {
    () => {
        Roll16 | Roll8l | Roll8r | Shuf8x8hi | Shuf8x8lo | Sort4x16hi | Sort4x16lo | Sort8 |
        Sort8x8hi | Sort8x8lo | Swap8
    };
}

impl Op {
    /// Calls `pick` with the bytes that a permutation picks, lowest first: 0 to 3 are those of its
    /// first source, and 4 to 7 those of its second (manual, table 3.15).
    ///
    /// # Panics
    ///
    /// If it is not one of [`permutation_ops`].
    #[inline(always)]
    pub fn permute<T>(self, pick: impl FnOnce([u32; 4]) -> T) -> T {
        match self {
            Self::Main(MainOp::Sort4x16lo) | Self::Aux(AuxOp::Sort4x16lo) => pick([0, 1, 4, 5]),
            Self::Main(MainOp::Sort4x16hi) | Self::Aux(AuxOp::Sort4x16hi) => pick([2, 3, 6, 7]),
            Self::Main(MainOp::Roll16) | Self::Aux(AuxOp::Roll16) => pick([2, 3, 4, 5]),
            Self::Main(MainOp::Roll8r) | Self::Aux(AuxOp::Roll8r) => pick([1, 2, 3, 4]),
            Self::Main(MainOp::Roll8l) | Self::Aux(AuxOp::Roll8l) => pick([3, 4, 5, 6]),
            Self::Main(MainOp::Sort8x8lo) | Self::Aux(AuxOp::Sort8x8lo) => pick([0, 2, 4, 6]),
            Self::Main(MainOp::Sort8x8hi) | Self::Aux(AuxOp::Sort8x8hi) => pick([1, 3, 5, 7]),
            Self::Main(MainOp::Shuf8x8lo) | Self::Aux(AuxOp::Shuf8x8lo) => pick([0, 4, 1, 5]),
            Self::Main(MainOp::Shuf8x8hi) | Self::Aux(AuxOp::Shuf8x8hi) => pick([2, 6, 3, 7]),
            Self::Main(MainOp::Swap8) | Self::Aux(AuxOp::Swap8) => pick([1, 0, 3, 2]),
            Self::Main(MainOp::Sort8) | Self::Aux(AuxOp::Sort8) => pick([0, 2, 1, 3]),
            _ => unreachable!("no permutation"),
        }
    }
}
