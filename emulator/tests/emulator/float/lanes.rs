//! Spreads cases over the lanes of an instruction's forms, and checks every lane and the flags.

use super::rig::{Modes, Operands, Output, Program, RESULT, SETUPS, X, Y};
use ipu_isa::{FpControl, OperandKind, Spelling, Suffix, spellings};
use std::ops::RangeInclusive;

/// Fills the lanes that must not be read. It holds a signalling NaN of every format.
const POISON: u64 = 0x7f80_7c80_7f80_7c80;

/// The bit patterns that one lane may give, and the flags that it must raise.
#[derive(Clone, Debug)]
pub struct Expected {
    pub bits: RangeInclusive<u32>,
    pub flags: FpControl,
}

impl Expected {
    pub fn exactly(bits: u32) -> Self {
        Self::within(bits..=bits)
    }

    pub fn within(bits: RangeInclusive<u32>) -> Self {
        let flags = FpControl::empty();
        Self { bits, flags }
    }

    pub fn raising(mut self, flags: FpControl) -> Self {
        self.flags |= flags;
        self
    }

    pub fn invalid_if(mut self, invalid: bool) -> Self {
        self.flags |= if invalid {
            FpControl::INV
        } else {
            FpControl::empty()
        };
        self
    }
}

/// The operands x, y and z of one lane, with their outcome.
#[derive(Debug)]
pub struct Case {
    operands: [u32; 3],
    expected: Expected,
}

pub fn cases<const N: usize>(
    inputs: impl IntoIterator<Item = [u32; N]>,
    reference: impl Fn([u32; N]) -> Expected,
) -> Vec<Case> {
    let case = |given: [u32; N]| Case {
        operands: std::array::from_fn(|i| given.get(i).copied().unwrap_or(0)),
        expected: reference(given),
    };
    inputs.into_iter().map(case).collect()
}

/// What an instruction does with y and z.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// There is no y.
    Unary,
    /// The same, and a narrow result is repeated to fill its register.
    Repeating,
    /// There is no y, and this constant is the last operand.
    Constant(i64),
    /// y is the second operand.
    Binary,
    /// y and z are the bounds of all lanes.
    Clamping,
    /// y is the second operand, and z the accumulator.
    Accumulating,
}

/// How an instruction's lanes lie in its registers.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub mnemonic: &'a str,
    pub lanes: usize,
    pub input_bits: usize,
    pub output_bits: usize,
    pub role: Role,
}

impl<'a> Shape<'a> {
    pub fn new(mnemonic: &'a str, lanes: usize, bits: [usize; 2], role: Role) -> Self {
        let [input_bits, output_bits] = bits;
        Self {
            mnemonic,
            lanes,
            input_bits,
            output_bits,
            role,
        }
    }

    /// Checks every form of the mnemonic on every engine. Each case runs alone in all lanes, so that
    /// the flags are its own, and then among its neighbours, so that lanes cannot be mixed up.
    pub fn check(self, modes: Modes, cases: &[Case]) {
        assert!(!cases.is_empty() && !spellings(self.mnemonic).is_empty());
        for spelling in spellings(self.mnemonic) {
            let broadcast = broadcast_lane(spelling);
            let can_share = |a: &Case, b: &Case| match self.role {
                Role::Clamping => a.operands[1..] == b.operands[1..],
                _ => broadcast.is_none() || a.operands[0] == b.operands[0],
            };
            let neighbours = cases
                .chunk_by(can_share)
                .flat_map(|run| run.chunks(self.lanes));
            let neighbours = neighbours.filter(|group| group.len() > 1);
            let groups: Vec<_> = cases.chunks(1).chain(neighbours).collect();
            let inputs: Vec<_> = groups
                .iter()
                .map(|group| self.pack(group, broadcast))
                .collect();
            let program = self.program(spelling);
            for setup in SETUPS {
                for (group, output) in groups.iter().zip(program.run(setup, modes, &inputs)) {
                    assert!(
                        self.accepts(group, output),
                        "{} on {setup:?} with {modes:?}\ngave {output:x?}\nfor {group:x?}",
                        program.instruction,
                    );
                }
            }
        }
    }

    pub fn program(self, spelling: &Spelling) -> Program {
        let operands: &[i64] = match self.role {
            Role::Unary | Role::Repeating => &[RESULT, X],
            Role::Constant(constant) => &[RESULT, X, constant],
            Role::Binary | Role::Clamping => &[RESULT, X, Y],
            Role::Accumulating => &[X, Y],
        };
        Program {
            instruction: spelling.instruction(operands).unwrap(),
            accumulates: self.role == Role::Accumulating,
        }
    }

    /// The cases of a group are repeated to fill the lanes.
    fn pack(self, group: &[Case], broadcast: Option<usize>) -> Operands {
        let mut pairs = [POISON, POISON, 0];
        let mut place = |pair: usize, lane: usize, value: u32| {
            let (bit, mask) = (lane * self.input_bits, (1 << self.input_bits) - 1);
            let pair = &mut pairs[pair + bit / 64];
            *pair = *pair & !(mask << (bit % 64)) | u64::from(value) << (bit % 64);
        };
        for (lane, case) in group.iter().cycle().take(self.lanes).enumerate() {
            let [x, y, z] = case.operands;
            place(0, broadcast.unwrap_or(lane), x);
            match self.role {
                Role::Unary | Role::Repeating | Role::Constant(_) => {}
                Role::Binary => place(1, lane, y),
                Role::Clamping => {
                    place(1, 0, y);
                    place(1, 1, z);
                }
                Role::Accumulating => {
                    place(1, lane, y);
                    place(2, lane, z);
                }
            }
        }
        pairs
    }

    /// One lane of a result.
    pub fn lane(self, output: Output, lane: usize) -> u32 {
        (output.bits >> (lane * self.output_bits) & ((1 << self.output_bits) - 1)) as u32
    }

    fn accepts(self, group: &[Case], output: Output) -> bool {
        let used = self.lanes * self.output_bits;
        let rest = output.bits.unbounded_shr(used as u32);
        let rest_is_right = match self.role {
            Role::Repeating => rest == output.bits & 0xffff,
            _ => rest == 0,
        };
        let mut lanes = group.iter().cycle().take(self.lanes).enumerate();
        rest_is_right
            && output.flags == group.iter().map(|case| case.expected.flags).collect()
            && lanes.all(|(lane, case)| case.expected.bits.contains(&self.lane(output, lane)))
    }
}

/// The lane of x that a form repeats, if it has a broadcast.
fn broadcast_lane(spelling: &Spelling) -> Option<usize> {
    spelling
        .operands()
        .iter()
        .find_map(|operand| match operand {
            OperandKind::Register {
                suffix: Suffix::Broadcast | Suffix::BroadcastLow,
                ..
            } => Some(0),
            OperandKind::Register {
                suffix: Suffix::BroadcastHigh,
                ..
            } => Some(1),
            _ => None,
        })
}

/// Checks both widths of an element-wise operation, such as `f32add` and `f32v2add`.
pub fn check_widths(bits: usize, name: &str, role: Role, modes: Modes, cases: &[Case]) {
    for lanes in [32 / bits, 64 / bits] {
        let mnemonic = match lanes {
            1 => format!("f{bits}{name}"),
            _ => format!("f{bits}v{lanes}{name}"),
        };
        Shape::new(&mnemonic, lanes, [bits, bits], role).check(modes, cases);
    }
}
