//! The states in a row of a table: lists of `place=value`.
//!
//! | Place | Example |
//! | --- | --- |
//! | Register, accumulator | `m0`, `a7`, `acc2` |
//! | Word of memory | `[0x80000]` |
//! | Worker's CSR | `$TAS` |
//! | Low half of `$CWEI_3_1` | `w3_1` |
//!
//! Further values after commas go to the places that follow. A value is an integer, an f32, `nan`
//! (any quiet NaN) or `snan`, and `~2` after it allows two units in the last place. `1.5:-2` is two
//! f16 lanes, the low one first. Such a lane is an exact number, bits, `nan` (0x7ece) or `snan`.
//!
//! `target=NAME` picks the chip. `fault=NAME` expects that fault, and `draws=N` expects the random
//! number generator to have served N instructions.

use std::collections::BTreeMap;

use half::f16;
use ipu_emulator::Context;
use ipu_isa::{Address, Csr, Register, Target};

use crate::harness::{Machine, SUPERVISOR};

const QUIET_NAN: u32 = 0x7fc0_0000;
const CSRS: [Csr; 9] = [
    Csr::Prng0Low,
    Csr::Prng0High,
    Csr::Prng1Low,
    Csr::Prng1High,
    Csr::FpSts,
    Csr::FpCtl,
    Csr::Tas,
    Csr::FpNfmt,
    Csr::FpScl,
];
/// The state of the random number generator.
pub const GENERATOR: [Place; 4] = [Place::Csr(0), Place::Csr(1), Place::Csr(2), Place::Csr(3)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    M(u8),
    A(u8),
    Accumulator(u8),
    /// An index into [`CSRS`].
    Csr(usize),
    Word(Address),
    /// `$CWEI` as an array of 32-bit words.
    Weight(usize),
}

impl Place {
    /// The place `step` after the one that `name` spells.
    fn parse(name: &str, step: u8) -> Self {
        let number = |digits: &str| digits.parse::<u8>().expect(name) + step;
        if let Some(address) = name.strip_prefix('[') {
            Self::Word(Address(bits(address.trim_end_matches(']'))) + 4 * u32::from(step))
        } else if let Some(csr) = name.strip_prefix('$') {
            Self::Csr(
                CSRS.iter()
                    .position(|known| known.name() == csr)
                    .expect(name)
                    + usize::from(step),
            )
        } else if let Some((unit, word)) = name.strip_prefix('w').and_then(|n| n.split_once('_')) {
            let index = |digits: &str| digits.parse::<usize>().expect(name);
            Self::Weight(8 * index(unit) + 2 * index(word) + usize::from(step))
        } else if let Some(digits) = name.strip_prefix("acc") {
            Self::Accumulator(number(digits))
        } else if let Some(digits) = name.strip_prefix('a') {
            Self::A(number(digits))
        } else {
            Self::M(number(name.strip_prefix('m').expect(name)))
        }
    }

    /// Every place of a context, apart from memory.
    pub fn all(target: Target, context: Context) -> Vec<Self> {
        let mut places: Vec<_> = (0..12).map(Self::M).collect();
        places.extend((0..8 * target.amp_units() as usize).map(Self::Weight));
        if context != SUPERVISOR {
            places.extend((0..8).map(Self::A));
            places.extend((0..32).map(Self::Accumulator));
            places.extend(
                (0..CSRS.len())
                    .filter(|&index| {
                        target == Target::Ipu21 || !matches!(CSRS[index], Csr::FpNfmt | Csr::FpScl)
                    })
                    .map(Self::Csr),
            );
        }
        places
    }

    pub fn read(self, machine: &Machine, context: Context) -> u32 {
        match self {
            Self::M(n) => machine.tile.register(context, Register::m(n)),
            Self::A(n) => machine.tile.register(context, Register::a(n)),
            Self::Accumulator(n) => machine.tile.accumulators(context)[usize::from(n)],
            Self::Csr(index) => machine.tile.csr(context, CSRS[index]).unwrap(),
            Self::Word(address) => machine.words(address, 1)[0],
            Self::Weight(n) => (machine.tile.weights()[n / 2] >> (n % 2 * 32)) as u32,
        }
    }

    pub fn write(self, machine: &mut Machine, context: Context, value: u32) {
        match self {
            Self::M(n) => machine.tile.set_register(context, Register::m(n), value),
            Self::A(n) => machine.tile.set_register(context, Register::a(n), value),
            Self::Accumulator(n) => {
                let mut all = machine.tile.accumulators(context);
                all[usize::from(n)] = value;
                machine.tile.set_accumulators(context, all);
            }
            Self::Csr(index) => machine.tile.set_csr(context, CSRS[index], value),
            Self::Word(address) => machine.set_words(address, &[value]),
            Self::Weight(n) => {
                let change = self.read(machine, context) ^ value;
                machine.tile.weights_mut()[n / 2] ^= u64::from(change) << (n % 2 * 32);
            }
        }
    }
}

fn half_bits(text: &str) -> u32 {
    match text {
        "nan" => 0x7ece,
        "snan" => 0x7c01,
        _ if text.starts_with("0x") => bits(text),
        _ => {
            let value: f64 = text.parse().expect(text);
            assert_eq!(f16::from_f64(value).to_f64(), value, "not an f16");
            f16::from_f64(value).to_bits().into()
        }
    }
}

pub fn bits(text: &str) -> u32 {
    if let Some((low, high)) = text.split_once(':') {
        return half_bits(low) | half_bits(high) << 16;
    }
    match (text, text.strip_prefix("0x"), text.parse::<i64>()) {
        ("nan", ..) => QUIET_NAN,
        ("snan", ..) => 0x7f80_0001,
        (_, Some(hex), _) => u32::from_str_radix(hex, 16).expect(text),
        (_, _, Ok(integer)) => integer as u32,
        _ => text.parse::<f32>().expect(text).to_bits(),
    }
}

pub fn accepts(expected: &str, found: u32) -> bool {
    match expected.split_once('~') {
        Some((value, ulps)) => bits(value).abs_diff(found) <= bits(ulps),
        None if expected == "nan" => found & QUIET_NAN == QUIET_NAN,
        None => bits(expected) == found,
    }
}

#[derive(Default)]
pub struct State<'a> {
    pub values: BTreeMap<Place, &'a str>,
    pub fault: Option<&'a str>,
    pub target: Option<Target>,
    pub draws: usize,
}

impl<'a> State<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut state = Self::default();
        for item in text.split_whitespace() {
            match item.split_once('=').expect(item) {
                ("fault", name) => state.fault = Some(name),
                ("target", name) => state.target = Some(name.parse().expect(name)),
                ("draws", count) => state.draws = count.parse().expect(count),
                (name, values) => {
                    let placed = (0..).map(|step| Place::parse(name, step));
                    state.values.extend(placed.zip(values.split(',')));
                }
            }
        }
        state
    }
}
