//! Which bits of a word are undefined, and where they came from.

use crate::finding::Site;
use ipu_emulator::{Context, Issue};
use ipu_isa::{Address, Csr, Cycles, Register, RegisterFile};
use std::ops::BitOr;

/// Where an undefined value was before any instruction read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// A register, as earlier code left it.
    Register(Register),
    /// An entry of `$AACC`.
    Accumulator(u8),
    /// A word of `$CWEI`.
    Weight(u8),
    /// `$TAS` or `$CCCSLOAD`.
    Csr(Csr),
    /// A byte that the vertex may use, and that nothing has written.
    Unwritten(Address),
    /// A byte that is not the vertex's.
    Outside(Address),
    /// A local variable of compiled code, by the address of its description.
    Local(u32),
    /// A word that was not defined where it was sent, by its place in the list of senders.
    Sent(u32),
}

/// A [`Source`] and the first instruction to read it, packed so that it is cheap to carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    /// The kind of source above bit 24, and its number or address below.
    source: u32,
    pub(super) reader: Stamp,
}

const PAYLOAD: u32 = 0xff_ffff;

impl Origin {
    pub(super) fn new(source: Source) -> Self {
        let (kind, payload) = match source {
            Source::Register(register) => match register.file() {
                RegisterFile::Main => (0, register.number().into()),
                RegisterFile::Aux => (1, register.number().into()),
            },
            Source::Accumulator(index) => (2, index.into()),
            Source::Weight(index) => (3, index.into()),
            Source::Csr(csr) => (4, csr as u32),
            Source::Unwritten(address) => (5, address.0),
            Source::Outside(address) => (6, address.0),
            Source::Local(description) => (7, description),
            Source::Sent(index) => (8, index),
        };
        Self {
            source: kind << 24 | payload & PAYLOAD,
            reader: Stamp::NONE,
        }
    }

    pub(super) fn source(self) -> Source {
        let payload = self.source & PAYLOAD;
        match self.source >> 24 {
            0 => Source::Register(Register::m(payload as u8)),
            1 => Source::Register(Register::a(payload as u8)),
            2 => Source::Accumulator(payload as u8),
            3 => Source::Weight(payload as u8),
            4 => Source::Csr(Csr::ALL[payload as usize]),
            5 => Source::Unwritten(Address(payload)),
            6 => Source::Outside(Address(payload)),
            7 => Source::Local(payload),
            _ => Source::Sent(payload),
        }
    }
}

/// A [`Site`] in two words, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    /// The pc and, above bit 24, the context. Bit 0 marks the aux half of a bundle.
    place: u32,
    /// The low bits of the cycle.
    cycle: u32,
}

impl Stamp {
    pub(super) const NONE: Self = Self { place: 0, cycle: 0 };

    #[inline(always)]
    pub(super) fn new(issue: &Issue) -> Self {
        Self::of(issue.into())
    }

    #[inline(always)]
    pub(super) fn of(site: Site) -> Self {
        Self {
            place: (site.context.index() as u32) << 24 | site.pc.0 & PAYLOAD,
            cycle: site.cycle.0 as u32,
        }
    }

    /// The same issue, for the aux half of its bundle.
    pub(super) fn aux_half(self) -> Self {
        Self {
            place: self.place | 1,
            ..self
        }
    }

    /// Its issue, taken to be within 2^32 cycles before `now`.
    pub(super) fn site(self, now: Cycles) -> Option<Site> {
        let age = (now.0 as u32).wrapping_sub(self.cycle);
        (self != Self::NONE).then(|| Site {
            context: Context::ALL[(self.place >> 24) as usize],
            pc: Address(self.place & PAYLOAD & !1),
            is_aux_half: self.place & 1 != 0,
            cycle: Cycles(now.0.saturating_sub(age.into())),
        })
    }
}

pub(super) const LOW: u32 = 0xffff;
pub(super) const HIGH: u32 = !LOW;

/// The undefined bits of a word, with an origin for each half that has any.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shadow {
    pub(super) mask: u32,
    origins: [Origin; 2],
}

impl Shadow {
    pub(super) const DEFINED: Self = Self {
        mask: 0,
        origins: [Origin {
            source: 0,
            reader: Stamp::NONE,
        }; 2],
    };

    /// These bits, from one origin.
    #[inline(always)]
    pub(super) const fn new(mask: u32, origin: Origin) -> Self {
        Self {
            mask,
            origins: [origin; 2],
        }
    }

    pub(super) fn of(source: Source) -> Self {
        Self::new(u32::MAX, Origin::new(source))
    }

    #[inline(always)]
    pub(super) const fn is_defined(self) -> bool {
        self.mask == 0
    }

    /// The origin of its lowest undefined bit.
    #[inline(always)]
    pub(super) const fn origin(self) -> Origin {
        self.origins[(self.mask & LOW == 0) as usize]
    }

    #[inline(always)]
    pub(super) fn read_by(mut self, reader: Stamp) -> Self {
        for origin in &mut self.origins {
            if origin.reader.place == 0 {
                origin.reader = reader;
            }
        }
        self
    }

    /// Only these bits of it.
    #[inline(always)]
    pub(super) const fn only(self, bits: u32) -> Self {
        Self {
            mask: self.mask & bits,
            ..self
        }
    }

    /// A result in which each of `bits` depends on all of this word.
    #[inline(always)]
    pub(super) const fn spread(self, bits: u32) -> Self {
        Self::new(if self.mask == 0 { 0 } else { bits }, self.origin())
    }

    /// The same word with its bits moved by `shift`, which may drop or repeat some.
    #[inline(always)]
    pub(super) fn moved(self, shift: impl Fn(u32) -> u32) -> Self {
        if self.is_defined() {
            return Self::DEFINED;
        }
        let half = |index: usize, bits| Self::new(shift(self.mask & bits), self.origins[index]);
        half(0, LOW) | half(1, HIGH)
    }
}

/// The bits that are undefined in either. The left one's origin is preferred.
impl BitOr for Shadow {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        let mut either = if self.mask == 0 { other } else { self };
        either.mask = self.mask | other.mask;
        if self.mask != 0 && other.mask != 0 {
            if self.mask & LOW == 0 {
                either.origins[0] = other.origins[0];
            } else if self.mask & HIGH == 0 {
                either.origins[1] = other.origins[1];
            }
        }
        either
    }
}

/// A word that is wholly undefined if any of these is in part.
#[inline(always)]
pub(super) fn any<const N: usize>(parts: [Shadow; N]) -> Shadow {
    let undefined = parts.into_iter().find(|part| !part.is_defined());
    undefined.map_or(Shadow::DEFINED, |part| part.spread(u32::MAX))
}

/// The bits of lane `index`, in its word, where lanes have `bits` bits.
#[inline(always)]
const fn lane_mask(bits: usize, index: usize) -> u32 {
    u32::MAX >> (32 - bits) << (index * bits % 32)
}

/// Lane `index` of these words, as a word that is wholly undefined if any of the lane is.
#[inline(always)]
pub(super) fn lane(words: &[Shadow], bits: usize, index: usize) -> Shadow {
    any([words[index * bits / 32].only(lane_mask(bits, index))])
}

/// Two words that hold `count` lanes, each undefined if any of what `lane` gives for it is.
#[inline(always)]
pub(super) fn collect(bits: usize, count: usize, lane: impl Fn(usize) -> Shadow) -> [Shadow; 2] {
    let mut words = [Shadow::DEFINED; 2];
    for index in 0..count.min(64 / bits) {
        let word = &mut words[index * bits / 32];
        *word = *word | lane(index).spread(lane_mask(bits, index));
    }
    words
}
