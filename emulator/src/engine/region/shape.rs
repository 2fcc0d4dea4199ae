//! Common arrangements of operands. A step that is compiled for one reads less of its issue.

use crate::decode::Decoded;
use crate::state::Slot;
use ipu_isa::AmpFlags;

/// An arrangement of operands.
pub(in crate::engine) trait Shape: 'static {
    /// As [`crate::main_pipe::MainPipe::zeros`].
    const ZEROS: u8 = 0;
    /// As [`super::step::Work::IS_BULKY`].
    const IS_BULKY: bool = false;

    /// Overwrites what the shape settles with constants, or with other operands.
    fn impose(decoded: &mut Decoded);

    #[inline(always)]
    fn of(decoded: &Decoded) -> Decoded {
        let mut shaped = *decoded;
        Self::impose(&mut shaped);
        shaped
    }

    fn fits(decoded: &Decoded) -> bool {
        let shaped = Self::of(decoded);
        (shaped.main, shaped.aux) == (decoded.main, decoded.aux)
    }
}

/// Any operands.
pub(in crate::engine) struct Free;

impl Shape for Free {
    #[inline(always)]
    fn impose(_: &mut Decoded) {}
}

/// A main half whose third operand is a constant.
pub(super) struct Constant;

impl Shape for Constant {
    const ZEROS: u8 = 0b100;

    #[inline(always)]
    fn impose(Decoded { main, .. }: &mut Decoded) {
        main.read[2] = Slot::ZERO;
    }
}

/// A `step` form with a constant stride and `$mzero` as its base.
pub(super) struct Walk<const PAIR: bool>;

impl<const PAIR: bool> Shape for Walk<PAIR> {
    const ZEROS: u8 = 0b1010;

    #[inline(always)]
    fn impose(Decoded { main, .. }: &mut Decoded) {
        (main.read[1], main.read[3]) = (Slot::MZERO, Slot::ZERO);
        main.write[2] = main.read[2];
        if PAIR {
            (main.read[0], main.write[0]) =
                (main.read[0].first_of_pair(), main.write[0].first_of_pair());
        }
    }
}

/// An aux half with two sources and a result, each one word.
pub(in crate::engine) struct Scalars;

impl Shape for Scalars {
    #[inline(always)]
    fn impose(Decoded { aux, .. }: &mut Decoded) {
        (aux.read[1], aux.read[3], aux.write[1]) = (Slot::ZERO, Slot::ZERO, Slot::SINK);
        (aux.words, aux.results) = (1, 1);
    }
}

/// The same with pairs. The first source may be a broadcast word.
pub(in crate::engine) struct Pairs<const BROADCAST: bool>;

impl<const BROADCAST: bool> Shape for Pairs<BROADCAST> {
    #[inline(always)]
    fn impose(Decoded { aux, .. }: &mut Decoded) {
        let pair = |slot: Slot| [slot.first_of_pair(), slot.first_of_pair().plus(1)];
        let [x0, x1] = if BROADCAST {
            [aux.read[0]; 2]
        } else {
            pair(aux.read[0])
        };
        let [y0, y1] = pair(aux.read[2]);
        (aux.read, aux.write) = ([x0, x1, y0, y1], pair(aux.write[0]));
        (aux.words, aux.results) = (2, 2);
    }
}

/// An aux half whose first source has so many words, and whose result has so many.
pub(in crate::engine) struct Widths<const WORDS: u8, const RESULTS: u8>;

impl<const WORDS: u8, const RESULTS: u8> Shape for Widths<WORDS, RESULTS> {
    #[inline(always)]
    fn impose(Decoded { aux, .. }: &mut Decoded) {
        (aux.words, aux.results) = (WORDS, RESULTS);
    }
}

/// AMP or SLIC on all four engines of a set, with a pair as its result.
pub(in crate::engine) struct AllEngines;

impl Shape for AllEngines {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn impose(Decoded { aux, .. }: &mut Decoded) {
        (aux.imm, aux.results) = (aux.imm | u32::from(AmpFlags::amp(4, 0).0), 2);
    }
}
