//! The undefined bits of integer and bitwise results. A defined operand often settles some of them.

use super::shadow::{Shadow, any};
use ipu_isa::Op;

const SIGN: u32 = 1 << 31;

/// An operand: its present bits, and which of them could have been otherwise.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub(super) value: u32,
    pub(super) shadow: Shadow,
}

impl Word {
    /// The bits that are certainly set, which is also the least that it could be.
    pub(super) const fn least(self) -> u32 {
        self.value & !self.shadow.mask
    }

    /// The bits that may be set, which is also the most that it could be.
    const fn most(self) -> u32 {
        self.value | self.shadow.mask
    }

    pub(super) const fn inverted(self) -> Self {
        Self {
            value: !self.value,
            ..self
        }
    }

    /// A word whose unsigned order is this one's signed order.
    pub(super) const fn biased(self) -> Self {
        Self {
            value: self.value ^ SIGN,
            ..self
        }
    }

    /// The undefined bits that decide whether it is zero.
    pub(super) const fn zeroness(self) -> Shadow {
        self.shadow.only(if self.least() == 0 { !0 } else { 0 })
    }

    pub(super) const fn sign(self) -> Shadow {
        self.shadow.only(SIGN)
    }
}

pub(super) fn and(x: Word, y: Word) -> Shadow {
    x.shadow.only(y.most()) | y.shadow.only(x.most())
}

pub(super) fn or(x: Word, y: Word) -> Shadow {
    and(x.inverted(), y.inverted())
}

/// A carry is undefined where it differs between the least sum and the greatest.
fn carried(x: Word, y: Word, least: u32, most: u32) -> Shadow {
    let direct = x.shadow | y.shadow;
    direct | direct.spread(least ^ most)
}

pub(super) fn add(x: Word, y: Word) -> Shadow {
    let least = x.least().wrapping_add(y.least());
    carried(x, y, least, x.most().wrapping_add(y.most()))
}

pub(super) fn sub(x: Word, y: Word) -> Shadow {
    let least = x.least().wrapping_sub(y.most());
    carried(x, y, least, x.most().wrapping_sub(y.least()))
}

/// Each undefined bit reaches upwards, from its place times the other factor's lowest bit.
pub(super) fn mul(x: Word, y: Word) -> Shadow {
    let reach = |x: Word, y: Word| {
        let lowest = x.shadow.mask.trailing_zeros() + y.most().trailing_zeros();
        x.shadow.spread(u32::MAX.unbounded_shl(lowest))
    };
    let ceiling = x.most().checked_mul(y.most());
    let possible = ceiling.map_or(!0, |most| u32::MAX.unbounded_shr(most.leading_zeros()));
    (reach(x, y) | reach(y, x)).only(possible)
}

pub(super) fn shift(x: Word, amount: Word, shift: impl Fn(u32, u32) -> u32) -> Shadow {
    x.shadow.moved(|mask| shift(mask, amount.value)) | any([amount.shadow.only(31)])
}

pub(super) fn equal(x: Word, y: Word) -> Shadow {
    let undefined = x.shadow | y.shadow;
    let differ = (x.value ^ y.value) & !undefined.mask != 0;
    undefined.spread(u32::from(!differ))
}

/// Whether `x` is below `y`, unsigned.
pub(super) fn less(x: Word, y: Word) -> Shadow {
    let settled = x.most() < y.least() || x.least() >= y.most();
    (x.shadow | y.shadow).spread(u32::from(!settled))
}

/// The greater or the lesser, signed. It may be settled even though the two could be equal.
pub(super) fn extreme(x: Word, y: Word, greatest: bool) -> Shadow {
    let never_above = |x: Word, y: Word| x.biased().most() <= y.biased().least();
    let is_settled = never_above(x, y) || never_above(y, x);
    let order = (x.shadow | y.shadow).spread(u32::from(!is_settled));
    select(order, never_above(x, y) != greatest, x, y)
}

/// `first` or `second`, as a condition that may be undefined says.
pub(super) fn select(condition: Shadow, is_first: bool, first: Word, second: Word) -> Shadow {
    if !condition.is_defined() {
        first.shadow | second.shadow | condition.spread(first.value ^ second.value)
    } else if is_first {
        first.shadow
    } else {
        second.shadow
    }
}

pub(super) fn permute(op: Op, x: Shadow, y: Shadow) -> Shadow {
    let bytes = op.permute(|bytes| bytes);
    (0..4).zip(bytes).fold(Shadow::DEFINED, |word, (to, from)| {
        let (source, from) = (if from < 4 { x } else { y }, from % 4 * 8);
        let byte = source.only(0xff << from);
        word | byte.spread(byte.mask >> from << (8 * to))
    })
}
