//! Instructions with their registers, as text and as what the scheduler must know.

use std::ops::Range;

use ipu_isa::abi::is_preserved;
use ipu_isa::{Register, RegisterFile, RegisterGroup};

use super::code::{
    Base, Constant, Flow, Function, Instruction, Memory, Op, Piece, Registers, Unit, Word,
};

use super::debug::{Effect, Holder};

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    pub(super) text: String,
    pub(super) unit: Unit,
    pub(super) reads: Registers,
    pub(super) writes: Registers,
    pub(super) memory: Memory,
    /// The spills that it loads or stores. Nothing else touches those.
    pub(super) slots: Option<Range<u32>>,
    pub(super) has_state: bool,
    pub(super) place: usize,
    /// What it does to the values that a debugger shows, beyond overwriting `writes`.
    pub(super) effects: Vec<Effect>,
}

impl Line {
    pub(super) fn new(
        text: String,
        file: RegisterFile,
        writes: &[Register],
        reads: &[Register],
        place: usize,
    ) -> Self {
        Self {
            text,
            unit: if file == RegisterFile::Main {
                Unit::Main
            } else {
                Unit::Aux
            },
            reads: reads.iter().copied().collect(),
            writes: writes.iter().copied().collect(),
            place,
            ..Self::default()
        }
    }
}

/// One register, or several side by side, by the name that people use.
pub(super) fn name(registers: &[Register]) -> String {
    let group = RegisterGroup::new(registers[0], registers.len() as u8);
    let mut special = ["mzero", "azero", "azeros", "sp", "mvertex_base"].into_iter();
    match (
        special.find(|name| RegisterGroup::from_name(name) == group),
        group,
    ) {
        (Some(name), _) => format!("${name}"),
        (None, group) => group.map(|group| group.to_string()).unwrap_or_default(),
    }
}

/// The frame of a function whose registers are known.
pub(super) struct Lines<'a> {
    f: &'a Function,
    /// The preserved registers that it changes, and their slots.
    saved: Vec<(Vec<Register>, u32)>,
    pub(super) frame_size: u32,
    has_opaque_code: bool,
}

impl<'a> Lines<'a> {
    /// Fails if the frame is too large.
    pub(super) fn new(f: &'a Function, flow: &Flow) -> Option<Self> {
        let (mut changed, mut has_opaque_code) = (Registers::default(), false);
        for instruction in flow.order.iter().flat_map(|&block| f.blocks[block].all()) {
            changed.extend(instruction.defs.iter().filter_map(|&word| f[word].register));
            if let Op::Machine(machine) = &instruction.op {
                changed.extend(machine.clobbers.iter());
                has_opaque_code |= machine.unit == Unit::Barrier;
            }
        }
        // A `naked` function leaves through its `asm`, and so gets no frame.
        let returns = flow
            .order
            .iter()
            .any(|&block| matches!(f.blocks[block].end.op, Op::Return));
        let (mut frame, mut saved) = (f.frame, Vec::new());
        let registers: Vec<_> = changed
            .iter()
            .filter(|&it| returns && is_preserved(it))
            .collect();
        for group in registers
            .chunk_by(|a, b| a.file() == RegisterFile::Aux && b.file() == RegisterFile::Aux)
        {
            let slot = frame.spills.next_multiple_of(4 * group.len() as u32);
            frame.spills = slot + 4 * group.len() as u32;
            saved.push((group.to_vec(), slot));
        }
        Some(Self {
            f,
            saved,
            frame_size: frame.size()?,
            has_opaque_code,
        })
    }

    pub(super) fn registers(&self, words: &[Word]) -> Vec<Register> {
        words
            .iter()
            .map(|&word| self.f[word].register.expect("every word is allocated"))
            .collect()
    }

    fn move_stack(&self, sign: i32, place: usize) -> impl Iterator<Item = Line> {
        (0..self.frame_size).step_by(1 << 15).map(move |done| Line {
            text: format!(
                "add $sp, $sp, {}",
                sign * (self.frame_size - done).min(1 << 15) as i32
            ),
            place,
            effects: Vec::from_iter(
                (sign > 0).then_some(Effect::Pop((self.frame_size - done).min(1 << 15))),
            ),
            ..Line::default()
        })
    }

    pub(super) fn prologue(&self, place: usize) -> Vec<Line> {
        let mut lines: Vec<_> = self.move_stack(-1, place).collect();
        if self.f.is_entry {
            if lines.is_empty() && self.has_opaque_code {
                lines.push(Line {
                    text: "add $sp, $sp, 0".into(),
                    place,
                    ..Line::default()
                });
            }
            if let Some(first) = lines.first_mut() {
                first.text = first.text.replace("$sp, $sp", "$sp, $mworker_base");
            }
        }
        lines.extend(
            self.saved
                .iter()
                .flat_map(|(group, slot)| self.transfer(true, group, *slot, place)),
        );
        lines
    }

    pub(super) fn epilogue(&self, place: usize) -> Vec<Line> {
        let restores = self
            .saved
            .iter()
            .flat_map(|(group, slot)| self.transfer(false, group, *slot, place));
        restores.chain(self.move_stack(1, place)).collect()
    }

    fn transfer(
        &self,
        is_store: bool,
        registers: &[Register],
        slot: u32,
        place: usize,
    ) -> Vec<Line> {
        let width = if registers[0].file() == RegisterFile::Aux {
            registers.len().min(2)
        } else {
            1
        };
        let bytes = 4 * width as u32;
        let line = |(group, slot): (&[Register], u32)| {
            let (verb, offset) = (
                if is_store { "st" } else { "ld" },
                (self.f.frame.spills_at() + slot) / bytes,
            );
            let text = format!("{verb}{} {}, $sp, {offset}", 8 * bytes, name(group));
            let (writes, reads) = if is_store {
                (&[][..], group)
            } else {
                (group, &[][..])
            };
            let effect = |(&register, slot)| match (Holder::Register(register), Holder::Slot(slot))
            {
                (from, to) if is_store => Effect::Move { to, from },
                (to, from) => Effect::Move { to, from },
            };
            Line {
                effects: group.iter().zip((slot..).step_by(4)).map(effect).collect(),
                memory: if is_store {
                    Memory::Store
                } else {
                    Memory::Load
                },
                slots: Some(slot..slot + bytes),
                ..Line::new(text, RegisterFile::Main, writes, reads, place)
            }
        };
        registers
            .chunks(width)
            .zip((slot..).step_by(4 * width))
            .map(line)
            .collect()
    }

    fn constant(&self, to: Register, constant: Constant, place: usize) -> Vec<Line> {
        let line = |text, reads: &[Register]| Line::new(text, to.file(), &[to], reads, place);
        let (low, high) = (constant.offset & 0xf_ffff, constant.offset & 0xfff0_0000);
        let zero = name(&[Register::new(to.file(), 15)]);
        match constant.base {
            Base::Register(base) => vec![line(
                format!("add {to}, {}, {}", name(&[base]), constant.offset),
                &[],
            )],
            Base::Zero if high != 0 => match constant.offset as i32 {
                small @ -0x8000..0 if to.file() == RegisterFile::Main => {
                    vec![line(format!("add {to}, {zero}, {small}"), &[])]
                }
                _ if low == 0 => vec![line(format!("or {to}, {zero}, {high:#x}"), &[])],
                _ => vec![
                    line(format!("setzi {to}, {low:#x}"), &[]),
                    line(format!("or {to}, {to}, {high:#x}"), &[to]),
                ],
            },
            _ => vec![line(format!("setzi {to}, {}", self.f.spell(constant)), &[])],
        }
    }

    /// A bitwise operation of the aux pipe on registers, as its mnemonic and its three operands.
    fn bitwise(&self, instruction: &Instruction) -> Option<(&'static str, [Register; 3])> {
        let (defs, uses) = (
            self.registers(&instruction.defs),
            self.registers(&instruction.uses),
        );
        let (name, to, x, y) = match (&instruction.op, &defs[..], &uses[..]) {
            (Op::Copy | Op::Duplicate, &[to], &[x]) if to != x => ("or", to, x, x),
            (Op::Machine(it), &[to], &[x, y]) if matches!(it.mnemonic, "and" | "andc" | "or") => {
                (it.mnemonic, to, x, y)
            }
            _ => return None,
        };
        (to.file() == RegisterFile::Aux).then_some((name, [to, x, y]))
    }

    /// One instruction of 64 bits that does the work of two.
    fn paired(&self, first: &Instruction, second: &Instruction) -> Option<Line> {
        let ((verb, low), (other, high)) = (self.bitwise(first)?, self.bitwise(second)?);
        let [to, x, y] = [0, 1, 2].map(|index| [low[index], high[index]]);
        let is_pair =
            |[a, b]: [Register; 2]| a.number().is_multiple_of(2) && b.number() == a.number() + 1;
        let text = format!("{verb}64 {}, {}, {}", name(&to), name(&x), name(&y));
        let line = Line::new(text, RegisterFile::Aux, &to, &[x, y].concat(), first.place);
        (verb == other && [to, x, y].into_iter().all(is_pair)).then_some(line)
    }

    fn effects(&self, instruction: &Instruction) -> Vec<Effect> {
        let defs = self.registers(&instruction.defs);
        let made = defs.iter().zip(&instruction.defs);
        let mut effects = Vec::from_iter(made.map(|(&to, &word)| Effect::Make(to, word)));
        match &instruction.op {
            Op::Copy | Op::Duplicate => effects.push(Effect::Move {
                to: Holder::Register(defs[0]),
                from: Holder::Register(self.registers(&instruction.uses)[0]),
            }),
            Op::Machine(machine) if machine.unit == Unit::Barrier => {
                let spoiled = machine.clobbers.iter().chain(defs);
                effects.push(Effect::Spoil(spoiled.collect()));
            }
            _ => {}
        }
        effects
    }

    pub(super) fn of(&self, body: &[Instruction]) -> Vec<Line> {
        let is_idle = |it: &&Instruction| match it.op {
            Op::Copy | Op::Duplicate => self.registers(&it.defs) == self.registers(&it.uses),
            _ => matches!(it.op, Op::Phi(_)),
        };
        let (mut lines, mut rest) = (Vec::new(), body.iter().filter(|it| !is_idle(it)).peekable());
        let mut previous: Option<&Instruction> = None;
        while let Some(instruction) = rest.next() {
            // A spilled result that is used at once is often still in its register.
            if let Some(stored) = previous.replace(instruction)
                && matches!((&stored.op, &instruction.op), (Op::Spill(a), Op::Reload(b)) if a == b)
                && self.registers(&stored.uses) == self.registers(&instruction.defs)
            {
                continue;
            }
            if let Some(mut line) = rest.peek().and_then(|next| self.paired(instruction, next)) {
                let both = [instruction].into_iter().chain(rest.next());
                line.effects = both.flat_map(|it| self.effects(it)).collect();
                lines.push(line);
                continue;
            }
            let (defs, uses, place) = (
                self.registers(&instruction.defs),
                self.registers(&instruction.uses),
                instruction.place,
            );
            let before = lines.len();
            match &instruction.op {
                Op::Constant(constant) => lines.extend(self.constant(defs[0], *constant, place)),
                Op::Spill(slot) => lines.extend(self.transfer(true, &uses, *slot, place)),
                Op::Reload(slot) => lines.extend(self.transfer(false, &defs, *slot, place)),
                Op::Machine(machine) if machine.pieces.is_empty() => {}
                Op::Machine(machine) => {
                    let text = machine.pieces.iter().map(|piece| match piece {
                        Piece::Text(text) => text.clone(),
                        Piece::Defs(range) => name(&defs[range.clone()]),
                        Piece::Uses(range) => name(&uses[range.clone()]),
                        Piece::FrameSize => self.frame_size.to_string(),
                    });
                    let (unit, memory, has_state) =
                        (machine.unit, machine.memory, machine.has_state);
                    let line = Line::new(
                        text.collect::<String>().trim().into(),
                        RegisterFile::Main,
                        &defs,
                        &uses,
                        place,
                    );
                    lines.push(Line {
                        unit,
                        memory,
                        has_state,
                        ..line
                    });
                }
                _ => lines.push(Line::new(
                    format!("mov {}, {}", defs[0], uses[0]),
                    defs[0].file(),
                    &defs,
                    &uses,
                    place,
                )),
            }
            if let Some(last) = lines[before..].last_mut() {
                last.effects.extend(self.effects(instruction));
            }
        }
        lines
    }
}
