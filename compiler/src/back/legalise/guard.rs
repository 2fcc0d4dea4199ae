//! Puts back the branches that protect an operation from trapping.
//!
//! LLVM takes floating point to be free of traps, and turns `x != 0 ? 1 / x : 0` into a division
//! and a select. On a tile the division could then fault.

use foldhash::{HashMap, HashSet};

use super::super::code::{Op, Test};
use super::{Legaliser, Result, Words};
use crate::ir::{self, Binary, Callee, Cast, Instruction, Local, Type, Value, ValueKind};

/// The most instructions that go behind one branch.
const LONGEST_ARM: usize = 32;

/// The intrinsics that are undefined or overflow for some operands, and then those that cannot.
const RISKY: &[&str] = &[
    "sqrt", "log", "log2", "log10", "exp", "exp2", "pow", "asin", "acos",
];
const HARMLESS: &[&str] = &[
    "fabs", "copysign", "minnum", "maxnum", "floor", "ceil", "trunc",
];

fn operands(op: &ir::Op) -> Vec<&Value> {
    use ir::Op::*;
    match op {
        Negate(x) | Cast(_, x) | Freeze(x) | Load(x, _) | ExtractValue(x, _) => vec![x],
        Branch(x, ..) | Switch(x, ..) => vec![x],
        Binary(_, _, x, y) | IntTest(_, x, y) | FloatTest(_, x, y) | Store(x, y, _) => vec![x, y],
        ExtractElement(x, y) | Shuffle(x, y, _) | InsertValue(x, y, _) => vec![x, y],
        Select(x, y, z) | InsertElement(x, y, z) => vec![x, y, z],
        Alloca(_, x, _) | Return(x) => x.iter().collect(),
        Phi(incoming) => incoming.iter().map(|it| &it.0).collect(),
        Address(_, pointer, indices) => indices.iter().chain([pointer]).collect(),
        Call(call) => {
            let callee = match &call.callee {
                Callee::Value(value) => Some(value),
                Callee::Asm(_) => None,
            };
            call.arguments
                .iter()
                .map(|it| &it.item)
                .chain(callee)
                .collect()
        }
        Jump(_) | Unreachable | Other(_) => Vec::new(),
    }
}

fn local(value: &Value) -> Option<Local> {
    match value.kind {
        ValueKind::Local(local) => Some(local),
        _ => None,
    }
}

/// Whether an instruction is likely to trap on operands that the source keeps from it, if it can
/// be moved at all. Sums and products of floats overflow too seldom to be worth a branch.
fn risk(Instruction { op, ty, .. }: &Instruction) -> Option<bool> {
    let shrinks =
        |it: &Value| matches!(&it.kind, ValueKind::Bits(bits) if bits[0] & 0x7fff <= 0x3c00);
    Some(match op {
        ir::Op::Binary(Binary::FDiv | Binary::FRem, ..) => true,
        ir::Op::Binary(Binary::FMul, _, x, y) => *ty == Type::Half && !shrinks(x) && !shrinks(y),
        ir::Op::Cast(Cast::FloatToSigned | Cast::FloatToUnsigned, _) => true,
        ir::Op::Cast(cast, _) => *ty == Type::Half && *cast != Cast::Bits,
        ir::Op::Binary(..) | ir::Op::Negate(_) => false,
        ir::Op::Call(call) => {
            let Callee::Value(Value {
                kind: ValueKind::Global(name),
                ..
            }) = &call.callee
            else {
                return None;
            };
            let name = name.strip_prefix("llvm.")?.split('.').next()?;
            (RISKY.contains(&name) || HARMLESS.contains(&name)).then(|| RISKY.contains(&name))?
        }
        _ => return None,
    })
}

/// The instructions that wait for their selects.
#[derive(Default)]
pub(super) struct Guarded<'a> {
    /// By the operand of a select, the instructions that make it, in order.
    arms: HashMap<Local, Vec<&'a Instruction>>,
    waiting: HashSet<Local>,
}

impl<'a> Guarded<'a> {
    pub(super) fn find(function: &'a ir::Function) -> Self {
        let (mut guarded, mut uses) = (Self::default(), vec![0_u32; function.locals]);
        for value in function
            .blocks
            .iter()
            .flatten()
            .flat_map(|it| operands(&it.op))
        {
            local(value)
                .into_iter()
                .for_each(|it| uses[it.0 as usize] += 1);
        }
        for block in &function.blocks {
            let is_movable = |it: &&Instruction| {
                it.result.is_some_and(|it| uses[it.0 as usize] == 1) && risk(it).is_some()
            };
            let movable: HashMap<_, _> = block
                .iter()
                .filter(is_movable)
                .map(|it| (it.result, it))
                .collect();
            let arms = block.iter().flat_map(|it| match &it.op {
                ir::Op::Select(test, yes, no) if test.ty.lanes() == 1 => [local(yes), local(no)],
                _ => [None; 2],
            });
            for root in arms.flatten() {
                let (mut arm, mut pending) = (Vec::new(), vec![Some(root)]);
                while let Some(next) = pending.pop().filter(|_| arm.len() < LONGEST_ARM) {
                    if let Some(&instruction) = movable.get(&next) {
                        arm.insert(0, instruction);
                        pending.extend(operands(&instruction.op).into_iter().map(local));
                    }
                }
                if arm.iter().any(|it| risk(it) == Some(true)) {
                    guarded
                        .waiting
                        .extend(arm.iter().filter_map(|it| it.result));
                    guarded.arms.insert(root, arm);
                }
            }
        }
        guarded
    }

    pub(super) fn waits(&self, instruction: &Instruction) -> bool {
        instruction
            .result
            .is_some_and(|it| self.waiting.contains(&it))
    }
}

impl Legaliser<'_, '_> {
    /// A select as a branch, if one of its operands has waited for it.
    pub(super) fn branch_to_choose(
        &mut self,
        test: &Value,
        values: [&Value; 2],
    ) -> Result<Option<Words>> {
        let arms = values.map(|value| self.guarded.arms.remove(&local(value)?));
        if arms.iter().all(Option::is_none) {
            return Ok(None);
        }
        let (test, place) = (self.word(test)?, self.f.place);
        let [yes, no, join] = [(); 3].map(|()| self.f.block());
        self.f.end(Op::Branch(Test::NonZero), &[test], &[yes, no]);
        let mut results = Vec::new();
        for ((block, arm), value) in [yes, no].into_iter().zip(arms).zip(values) {
            self.f.cursor = block;
            arm.into_iter()
                .flatten()
                .try_for_each(|it| self.translate(it))?;
            results.push(self.value(value)?);
            self.f.place = place;
            self.f.end(Op::Jump, &[], &[join]);
        }
        self.f.cursor = join;
        let words = self.fresh(&values[0].ty)?;
        for (index, &word) in words.iter().enumerate() {
            self.f.push(
                Op::Phi(vec![yes, no]),
                &[word],
                &[results[0][index], results[1][index]],
            );
        }
        Ok(Some(words))
    }
}
