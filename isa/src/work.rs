//! What one instruction achieves: the bytes that it moves, and its floating-point operations.

use crate::{AmpFlags, AuxOp, Instruction, MainOp, Op};
use std::ops::{Add, Mul};

/// The work of some instructions. A multiply-add is two operations. A comparison and a function
/// such as `exp` are one, and conversions and random numbers are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The bytes that are read from memory.
    pub loaded: u64,
    /// The bytes that are written to it.
    pub stored: u64,
    /// The operations on f32, on f16 and on FP8.
    pub flops: [u64; 3],
}

impl Work {
    /// The bytes of an element for each entry of [`Self::flops`].
    pub const ELEMENT_BYTES: [u32; 3] = [4, 2, 1];
    /// The most bytes that a tile loads, and stores, in a cycle.
    pub const PEAK_BYTES: [u64; 2] = [16, 8];

    /// The operations on all types.
    pub fn all_flops(self) -> u64 {
        self.flops.iter().sum()
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            loaded: self.loaded + other.loaded,
            stored: self.stored + other.stored,
            flops: [0, 1, 2].map(|kind| self.flops[kind] + other.flops[kind]),
        }
    }
}

impl Mul<u64> for Work {
    type Output = Self;

    fn mul(self, times: u64) -> Self {
        Self {
            loaded: self.loaded * times,
            stored: self.stored * times,
            flops: self.flops.map(|flops| flops * times),
        }
    }
}

/// Loaded and stored.
const fn bytes(op: MainOp) -> [u64; 2] {
    use MainOp::*;
    match op {
        Ldb8 | Ldb8Step | Lds8 | Lds8Step | Ldz8 | Ldz8Step => [1, 0],
        Ldb16 | Ldb16Step | Lds16 | Lds16Step | Ldz16 | Ldz16Step => [2, 0],
        Ld32 | Ld32Step | Ldb16b16 | Ldd16b16 => [4, 0],
        Ldd16a32 => [6, 0],
        Ld64 | Ld64Step | Ld64Putcs | Ldd16v2a32 => [8, 0],
        Ld64b16Pace | Ldd16a64 => [10, 0],
        Ld64a32 | Ld64a32Pace => [12, 0],
        Ld128 | Ld128Step | Ld128Putcs | Ld2x64Pace => [16, 0],
        St32 | St32Step | Stm32 | Stm32Step => [0, 4],
        St64 | St64Step | St64Pace => [0, 8],
        Ldst64Pace => [8, 8],
        Ld2xst64Pace => [16, 8],
        _ => [0, 0],
    }
}

/// Of an instruction whose input has so many lanes. `units` are those that are on in one set of AMP units.
#[rustfmt::skip]
const fn flops(op: AuxOp, lanes: u64, units: u64) -> u64 {
    use AuxOp::*;
    match op {
        F32AbsAdd | F32AbsMax | F32Add | F32CmpEq | F32CmpGe | F32CmpGt | F32CmpLe | F32CmpLt | F32CmpNe
        | F32Div | F32Exp | F32Exp2 | F32Ln | F32Log2 | F32Max | F32Min | F32Mul | F32Oorx | F32Oox
        | F32Sigm | F32Sqrt | F32Sub | F32Tanh | F16AbsAdd | F16AbsMax | F16Add | F16CmpEq | F16CmpGe
        | F16CmpGt | F16CmpLe | F16CmpLt | F16CmpNe | F16Exp | F16Exp2 | F16Ln | F16Log2 | F16Max | F16Min
        | F16Mul | F16Sigm | F16Sub | F16Tanh | F16AbsAcc | F16Acc | F32AbsAcc | F32Acc => lanes,
        F16Maxc | F16Sum => lanes / 2,
        F32Clamp | F16Clamp | F16Cmac | F16SqAcc | F32Mac | F32Axpy | F32SqAcc => 2 * lanes,
        F16Mix => 3 * lanes,
        F32Aop => 4 * lanes,
        F16HihoAmp | F16HihoSlic | F16SihoAmp | F16SihoSlic | F16SisoAmp | F16SisoSlic | F32SisoAmp
        | F32SisoSlic => 2 * lanes * units,
        F16HihoV4Amp | F16HihoV4Slic | F32SisoV2Amp | F32SisoV2Slic | F8HihoV4Amp | F8HihoV4Slic => 4 * lanes * units,
        _ => 0,
    }
}

impl Instruction {
    /// What one issue of it does.
    pub fn work(self) -> Work {
        let mut work = Work::default();
        match self.form().op() {
            Op::Main(op) => [work.loaded, work.stored] = bytes(op),
            Op::Aux(op) => {
                // A mnemonic starts with its type and its lanes, as in `f16v4`.
                for (total, prefix) in work.flops.iter_mut().zip(["f32", "f16", "f8"]) {
                    let Some(rest) = self.form().mnemonic().strip_prefix(prefix) else {
                        continue;
                    };
                    let lanes = match rest.as_bytes() {
                        &[b'v', digit, ..] => u64::from(digit - b'0'),
                        _ => 1,
                    };
                    let engines = AmpFlags(self.values().last().unwrap_or(0) as u8).engines();
                    *total = flops(op, lanes, 2 * engines as u64);
                }
            }
        }
        work
    }
}

#[cfg(test)]
mod tests {
    use crate::{AmpFlags, Instruction, Target, forms};

    /// Graphcore gives 62.5 TFLOPS in f32 and 250 in f16 for 1472 tiles at 1.33 GHz, and twice that in FP8.
    #[test]
    fn the_amp_instructions_reach_the_published_peaks() {
        for (name, bytes, peak) in [
            ("f32sisov2amp", 4, 32),
            ("f16v4hihov4amp", 2, 128),
            ("f8v8hihov4amp", 1, 256),
        ] {
            let form = forms().find(|form| form.mnemonic() == name).unwrap();
            let instruction = Instruction::new(form, &[0, 0, 0, AmpFlags::amp(4, 0).0.into()]);
            assert_eq!(instruction.unwrap().work().all_flops(), peak);
            assert_eq!(u64::from(Target::Ipu21.peak_flops(bytes)), peak);
        }
    }
}
