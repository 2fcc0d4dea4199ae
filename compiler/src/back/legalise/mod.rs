//! Turns a function of LLVM's into operations on words. `values.rs` says how each type is held.

mod asm;
mod call;
mod float;
mod guard;
mod integer;
mod intrinsic;
mod memory;
mod values;

pub(crate) use call::parts;
use std::cell::OnceCell;

use foldhash::HashMap;

use super::Refusal;
use super::code::{Function, Int, Op, Test, Word, reverse_postorder};
use super::debug::Story;
use super::program::{Job, Program};
use crate::ir::{self, Binary, Local, Type, Value};

/// Why something is refused. The caller adds the place.
type Result<T> = std::result::Result<T, String>;
type Words = Vec<Word>;

/// The most words that one value may have.
const MOST_WORDS: usize = 4096;

struct Legaliser<'a, 'b> {
    f: Function,
    program: &'a mut Program<'b>,
    job: &'a Job,
    source: &'a ir::Function,
    values: Vec<Option<Words>>,
    /// The results of float comparisons as the aux pipe gives them, and the bits of each lane.
    masks: HashMap<Local, (u32, Words)>,
    /// The bytes of stack that the named arguments take.
    named_bytes: u32,
    story: Story,
    guarded: guard::Guarded<'a>,
    /// The signatures that a call through a pointer can have, once they are needed.
    pointed_to: OnceCell<Vec<Vec<bool>>>,
}

pub(super) fn successors(block: &ir::Block) -> Vec<usize> {
    match block.last().map(|it| &it.op) {
        Some(&ir::Op::Jump(next)) => vec![next],
        Some(&ir::Op::Branch(_, yes, no)) => vec![yes, no],
        Some(ir::Op::Switch(_, other, cases)) => {
            cases.iter().map(|it| it.1).chain([*other]).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn legalise(
    program: &mut Program,
    job: &Job,
    source: &ir::Function,
) -> std::result::Result<(Function, Story), Refusal> {
    let story = match job.module {
        0 => Story::of(source, &program.module(job).metadata, program.request),
        _ => Story::default(),
    };
    let mut legaliser = Legaliser {
        f: Function::new(program.request.target, job.mode, job.is_entry),
        values: vec![None; source.locals],
        masks: HashMap::default(),
        named_bytes: 0,
        story,
        guarded: guard::Guarded::find(source),
        pointed_to: OnceCell::new(),
        program,
        job,
        source,
    };
    match legaliser.function() {
        Ok(()) => {
            legaliser.story.words = legaliser.values;
            Ok((legaliser.f, legaliser.story))
        }
        Err(message) => Err(legaliser.program.refusal(message, legaliser.f.place, job)),
    }
}

impl Legaliser<'_, '_> {
    fn function(&mut self) -> Result<()> {
        let blocks = &self.source.blocks;
        self.f.place = self.program.place(self.job, self.source.debug).unwrap_or(0);
        // Block 0 receives the arguments, and block n + 1 starts the source's block n.
        for _ in 0..=blocks.len() {
            self.f.block();
        }
        self.parameters()?;
        self.f.end(Op::Jump, &[], &[1]);
        let order = reverse_postorder(&blocks.iter().map(successors).collect::<Vec<_>>());
        let mut parts = Vec::new();
        for &label in &order {
            self.f.cursor = label + 1;
            let first_new = self.f.blocks.len();
            for instruction in &blocks[label] {
                if !self.guarded.waits(instruction) {
                    self.translate(instruction)?;
                }
            }
            let new = first_new..self.f.blocks.len();
            parts.extend(new.chain([label + 1]).map(|block| (label, block)));
        }
        parts
            .into_iter()
            .try_for_each(|(label, block)| self.feed_phis(label, block))
    }

    /// Gives the phis after `block`, which is a part of the source's `label`, their operands from it.
    fn feed_phis(&mut self, label: usize, block: usize) -> Result<()> {
        self.f.cursor = block;
        self.f.place = self.f.blocks[block].end.place;
        for next in self.f.blocks[block].successors.clone() {
            let mut index = 0;
            for instruction in self.source.blocks.get(next - 1).into_iter().flatten() {
                let ir::Op::Phi(incoming) = &instruction.op else {
                    break;
                };
                let value = incoming.iter().find(|it| it.1 == label);
                for word in self.value(&value.ok_or("a phi lacks an operand")?.0)? {
                    self.f.blocks[next].body[index].add_incoming(block, word);
                    index += 1;
                }
            }
        }
        Ok(())
    }

    fn translate(&mut self, instruction: &ir::Instruction) -> Result<()> {
        let place = self.program.place(self.job, instruction.debug);
        let moment = self
            .story
            .moment_of(instruction, place.is_some(), self.f.place);
        self.f.place = place.unwrap_or(self.f.place);
        if let Some(moment) = moment {
            self.f.place = self.program.copy_place(self.f.place);
            self.story.moments.insert(self.f.place, moment);
        }
        let words = self.instruction(instruction)?;
        if let Some(local) = instruction.result {
            self.values[local.0 as usize] = Some(words);
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &ir::Instruction) -> Result<Words> {
        let ty = &instruction.ty;
        match &instruction.op {
            ir::Op::Phi(_) => {
                let words = self.fresh(ty)?;
                for &word in &words {
                    self.f.push(Op::Phi(Vec::new()), &[word], &[]);
                }
                return Ok(words);
            }
            ir::Op::Return(value) => self.finish(value.as_ref())?,
            ir::Op::Jump(next) => self.f.end(Op::Jump, &[], &[next + 1]),
            ir::Op::Branch(_, yes, no) if yes == no => self.f.end(Op::Jump, &[], &[yes + 1]),
            ir::Op::Branch(test, yes, no) => {
                let test = self.word(test)?;
                self.f
                    .end(Op::Branch(Test::NonZero), &[test], &[yes + 1, no + 1]);
            }
            ir::Op::Switch(value, other, cases) => {
                let words = self.value(value)?;
                for (case, target) in cases {
                    let case = self.value(case)?;
                    let (test, next) = (self.equal(&words, &case), self.f.block());
                    self.f
                        .end(Op::Branch(Test::NonZero), &[test], &[target + 1, next]);
                    self.f.cursor = next;
                }
                self.f.end(Op::Jump, &[], &[other + 1]);
            }
            ir::Op::Unreachable => self.f.end(Op::Trap, &[], &[]),
            op => return self.operation(op, ty, instruction.result),
        }
        Ok(Vec::new())
    }

    /// An instruction that goes on to the next, or a constant expression.
    fn operation(&mut self, op: &ir::Op, ty: &Type, result: Option<Local>) -> Result<Words> {
        match op {
            ir::Op::Binary(op, flags, x, y) => {
                self.combine_masks(*op, x, y, result);
                let op = if flags.disjoint && ty.bits() <= 32 {
                    Binary::Add
                } else {
                    *op
                };
                let (x, y) = (self.value(x)?, self.value(y)?);
                self.binary(op, ty, &x, &y)
            }
            ir::Op::Negate(x) => {
                let x = self.value(x)?;
                self.negate(ty, &x)
            }
            ir::Op::Cast(cast, x) => self.cast(*cast, x, ty),
            ir::Op::IntTest(test, x, y) => {
                let (a, b, bits) = (self.value(x)?, self.value(y)?, x.ty.lane().bits());
                self.each_lane(ty, &[(&x.ty, &a), (&x.ty, &b)], |this, lanes| {
                    Ok(vec![this.int_test(*test, bits, &lanes[0], &lanes[1])])
                })
            }
            ir::Op::FloatTest(test, x, y) => self.float_test(*test, x, y, result),
            ir::Op::Select(test, yes, no) => self.choose(test, yes, no),
            ir::Op::Freeze(x) => self.value(x),
            ir::Op::Alloca(element, count, align) => self.alloca(element, count.as_ref(), *align),
            ir::Op::Load(address, access) => {
                let address = self.word(address)?;
                self.load(ty, address, *access)
            }
            ir::Op::Store(value, address, access) => {
                let (words, address) = (self.value(value)?, self.word(address)?);
                self.store(&value.ty, &words, address, *access)?;
                Ok(Vec::new())
            }
            ir::Op::Address(element, pointer, indices) => self.address(element, pointer, indices),
            ir::Op::ExtractElement(vector, index) => self.extract_element(vector, index),
            ir::Op::InsertElement(vector, lane, index) => self.insert_element(vector, lane, index),
            ir::Op::Shuffle(x, y, mask) => self.shuffle(ty, x, y, mask),
            ir::Op::ExtractValue(whole, path) => {
                let range = values::member_words(&whole.ty, path)?;
                Ok(self.value(whole)?[range].to_vec())
            }
            ir::Op::InsertValue(whole, member, path) => {
                let mut words = self.value(whole)?;
                words.splice(values::member_words(&whole.ty, path)?, self.value(member)?);
                Ok(words)
            }
            ir::Op::Call(call) => self.call(call, ty),
            ir::Op::Other(name) => Err(match name.as_str() {
                "invoke" | "landingpad" | "resume" => "a tile has no exceptions".into(),
                "atomicrmw" | "cmpxchg" | "fence" => "a tile has no atomic operations".into(),
                "callbr" => "`asm goto` is not supported".into(),
                "indirectbr" | "blockaddress" => "a computed `goto` is not supported".into(),
                _ => format!("LLVM's `{name}` is not supported"),
            }),
            _ => Err("a constant cannot branch".into()),
        }
    }

    fn binary(&mut self, op: Binary, ty: &Type, x: &[Word], y: &[Word]) -> Result<Words> {
        let bitwise = match op {
            Binary::And => Int::And,
            Binary::Or => Int::Or,
            Binary::Xor => Int::Xor,
            Binary::FAdd => return self.float_function("add", ty, &[x, y]),
            Binary::FSub => return self.float_function("sub", ty, &[x, y]),
            Binary::FMul => return self.float_function("mul", ty, &[x, y]),
            Binary::FDiv => return self.float_function("div", ty, &[x, y]),
            Binary::FRem => return self.float_function("fmod", ty, &[x, y]),
            _ => {
                return self.each_lane(ty, &[(ty, x), (ty, y)], |this, lanes| {
                    this.arithmetic(op, ty.lane().bits(), &lanes[0], &lanes[1])
                });
            }
        };
        Ok(self.bitwise(bitwise, x, y))
    }

    fn mask_of(&self, test: &Value) -> Option<(u32, Words)> {
        match test.kind {
            ir::ValueKind::Local(local) => self.masks.get(&local).cloned(),
            _ => None,
        }
    }

    fn combine_masks(&mut self, op: Binary, x: &Value, y: &Value, result: Option<Local>) {
        if let (Some(x), Some(y), Some(result)) = (self.mask_of(x), self.mask_of(y), result)
            && x.0 == y.0
            && matches!(op, Binary::And | Binary::Or)
        {
            let words = self.bitwise(
                if op == Binary::And { Int::And } else { Int::Or },
                &x.1,
                &y.1,
            );
            self.masks.insert(result, (x.0, words));
        }
    }

    fn choose(&mut self, test: &Value, yes: &Value, no: &Value) -> Result<Words> {
        if let Some(words) = self.branch_to_choose(test, [yes, no])? {
            return Ok(words);
        }
        let (ty, tests) = (&yes.ty, self.value(test)?);
        let (yes, no) = (self.value(yes)?, self.value(no)?);
        if let Some((bits, mask)) = self.mask_of(test)
            && (bits, test.ty.lanes()) == (ty.lane().bits(), ty.lanes())
            && matches!(ty, Type::Half | Type::Float | Type::Vector(..))
        {
            let (yes, no) = (
                self.bitwise(Int::And, &yes, &mask),
                self.bitwise(Int::Andc, &no, &mask),
            );
            return Ok(self.bitwise(Int::Or, &yes, &no));
        }
        if let [test] = tests[..] {
            return Ok(self.select(test, &yes, &no));
        }
        self.each_lane(
            ty,
            &[(&test.ty, &tests), (ty, &yes), (ty, &no)],
            |this, lanes| Ok(this.select(lanes[0][0], &lanes[1], &lanes[2])),
        )
    }
}
