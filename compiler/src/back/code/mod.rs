//! The form of a function between legalisation and allocation: SSA, in which every value is one
//! 32-bit word. An operand of 64 bits is two words, which the allocator puts side by side.

mod arithmetic;
mod dump;
mod float;
mod flow;
mod fold;
mod machine;

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use ipu_isa::{Mode, Register, RegisterFile, Target};

pub(super) use float::{float_form, register_count};
pub(super) use flow::{Flow, Loop, reverse_postorder};
pub(super) use fold::Int;
pub(super) use machine::{Home, Machine, Memory, Piece, Registers, Unit};

/// A value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Word(u32);

impl Word {
    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a constant counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    Zero,
    /// `$sp` or `$mvertex_base`, which the body of a function never changes.
    Register(Register),
    /// The start of the local variables.
    Locals,
    /// An entry of [`Function::symbols`].
    Symbol(usize),
}

/// A value that needs no instruction until it is put in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Constant {
    pub(super) base: Base,
    pub(super) offset: u32,
}

/// What is known of a word.
#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub(super) constant: Option<Constant>,
    /// The operation that makes it.
    pub(super) made_by: Option<(Int, Word, Word)>,
    /// The bits that are certainly clear.
    pub(super) zeros: u32,
    pub(super) file: RegisterFile,
    pub(super) register: Option<Register>,
}

/// A load or a store. Its first operand is the address, and a store's data follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Access {
    /// 1, 2, 4 or 8. The address is a multiple of it.
    pub(super) bytes: u32,
    /// A load of 2 bytes gives them in both halves of the word.
    pub(super) repeats: bool,
    pub(super) is_volatile: bool,
    /// The last operand is a number of elements, and the last result the address moved by that.
    pub(super) steps: bool,
}

impl Access {
    pub(super) const fn new(bytes: u32) -> Self {
        Self {
            bytes,
            repeats: false,
            is_volatile: false,
            steps: false,
        }
    }

    pub(super) const fn words(self) -> usize {
        self.bytes.div_ceil(4) as usize
    }
}

/// When a branch goes to its first successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    NonZero,
    Negative,
    /// With the decrement of its operand before it, this is `brnzdec`.
    NotMinusOne,
}

/// The start of an `rpt` loop, whose body is the one successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Repeat {
    /// The count, if the instruction can hold it. Otherwise it is the operand.
    pub(super) count: Option<u32>,
    /// Whether the count can be 0. Nothing after the loop then uses a value of its body.
    pub(super) may_skip: bool,
    /// Whether no load reads what the pass before it stores.
    pub(super) is_independent: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    /// Has an operand for each of these predecessors.
    Phi(Vec<usize>),
    Copy,
    Int(Int),
    /// The second operand if the first is 1, and the third if it is 0.
    Select,
    /// An aux instruction with no state, and its immediate if it takes one.
    Float(&'static str, u8),
    Load(Access),
    Store(Access),
    Machine(Box<Machine>),

    // Selection makes these.
    Constant(Constant),
    /// A copy that must not share a register with its source while both are live.
    Duplicate,
    /// A store to this offset in the frame's area for spills.
    Spill(u32),
    Reload(u32),

    // These end a block.
    Jump,
    Branch(Test),
    Repeat(Repeat),
    /// Ends the body of an `rpt` loop. Its successors are that body and the exit.
    EndRepeat,
    Return,
    Exit,
    Trap,
}

#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub(super) op: Op,
    pub(super) defs: Vec<Word>,
    pub(super) uses: Vec<Word>,
    /// An index into the program's table of source places.
    pub(super) place: usize,
}

impl Instruction {
    /// Whether it matters even if its results do not.
    pub(super) fn has_effects(&self) -> bool {
        match &self.op {
            Op::Load(access) => access.is_volatile,
            Op::Machine(machine) => machine.has_effects,
            Op::Store(_) | Op::Spill(_) => true,
            _ => false,
        }
    }

    /// The operand of a phi that comes from `block`.
    pub(super) fn coming_from(&self, block: usize) -> Option<Word> {
        let Op::Phi(blocks) = &self.op else {
            return None;
        };
        Some(self.uses[blocks.iter().position(|&from| from == block)?])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    /// Its phis come first.
    pub(super) body: Vec<Instruction>,
    pub(super) end: Instruction,
    /// No block is listed twice.
    pub(super) successors: Vec<usize>,
}

impl Block {
    pub(super) fn all(&self) -> impl Iterator<Item = &Instruction> {
        self.body.iter().chain([&self.end])
    }

    pub(super) fn phis(&self) -> &[Instruction] {
        let count = self
            .body
            .iter()
            .take_while(|it| matches!(it.op, Op::Phi(_)));
        &self.body[..count.count()]
    }
}

/// The bytes of each part of a stack frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    /// Arguments and results of calls, at the bottom.
    pub(super) outgoing: u32,
    pub(super) locals: u32,
    pub(super) spills: u32,
}

impl Frame {
    /// Spills must be within reach of an immediate, so they get this much room below large locals.
    const SPILL_ROOM: u32 = 8192;

    pub(super) const fn spills_at(self) -> u32 {
        match self.locals > Self::SPILL_ROOM {
            true => self.outgoing.next_multiple_of(8),
            false => self.locals_at() + self.locals.next_multiple_of(8),
        }
    }

    pub(super) const fn locals_at(self) -> u32 {
        let room = (self.locals > Self::SPILL_ROOM) as u32 * Self::SPILL_ROOM;
        self.outgoing.next_multiple_of(8) + room
    }

    /// The whole size, unless the spills outgrow their room or the reach of an immediate.
    pub(super) fn size(self) -> Option<u32> {
        let (spills, locals) = (self.spills_at() + self.spills, self.locals_at());
        let fits = spills <= 4 * 4096 && (self.spills_at() >= locals || spills <= locals);
        fits.then(|| spills.max(locals + self.locals).next_multiple_of(8))
    }
}

/// A function, and the point at which instructions are added to it.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) target: Target,
    pub(super) mode: Mode,
    /// Whether a worker is launched at it.
    pub(super) is_entry: bool,
    /// The entry is first, and has no predecessor.
    pub(super) blocks: Vec<Block>,
    pub(super) frame: Frame,
    pub(super) symbols: Vec<String>,
    /// The block that new instructions are appended to.
    pub(super) cursor: usize,
    /// The source place that they get.
    pub(super) place: usize,
    /// Pairs of words with one value. They serve only the debug information, as does the next.
    pub(super) equals: Vec<(Word, Word)>,
    /// The block, the result and the slot of each phi that has been spilled.
    pub(super) spilled_phis: Vec<(usize, Word, u32)>,
    facts: Vec<Facts>,
    constants: HashMap<Constant, Word>,
    /// The operations that have been appended to each block.
    appended: HashMap<(usize, Int, Word, Word), Word>,
}

impl Index<Word> for Function {
    type Output = Facts;
    fn index(&self, word: Word) -> &Facts {
        &self.facts[word.index()]
    }
}

impl IndexMut<Word> for Function {
    fn index_mut(&mut self, word: Word) -> &mut Facts {
        &mut self.facts[word.index()]
    }
}

impl Function {
    pub(super) fn new(target: Target, mode: Mode, is_entry: bool) -> Self {
        Self {
            target,
            mode,
            is_entry,
            blocks: Vec::new(),
            frame: Frame::default(),
            symbols: Vec::new(),
            cursor: 0,
            place: 0,
            equals: Vec::new(),
            spilled_phis: Vec::new(),
            facts: Vec::new(),
            constants: HashMap::default(),
            appended: HashMap::default(),
        }
    }

    pub(super) fn word_count(&self) -> usize {
        self.facts.len()
    }

    /// A word of which nothing is known.
    pub(super) fn word(&mut self) -> Word {
        self.word_in(RegisterFile::Main)
    }

    pub(super) fn word_in(&mut self, file: RegisterFile) -> Word {
        self.facts.push(Facts {
            constant: None,
            made_by: None,
            zeros: 0,
            file,
            register: None,
        });
        Word(self.facts.len() as u32 - 1)
    }

    /// A new word with the file and the clear bits of `model`.
    pub(super) fn word_like(&mut self, model: Word) -> Word {
        let word = self.word_in(self[model].file);
        self[word].zeros = self[model].zeros;
        word
    }

    pub(super) fn constant(&mut self, base: Base, offset: u32) -> Word {
        let constant = Constant { base, offset };
        if let Some(&word) = self.constants.get(&constant) {
            return word;
        }
        let word = self.word();
        self[word].constant = Some(constant);
        self[word].zeros = !offset & base.known_bits();
        self.constants.insert(constant, word);
        word
    }

    pub(super) fn number(&mut self, value: u32) -> Word {
        self.constant(Base::Zero, value)
    }

    pub(super) fn symbol(&mut self, name: String, offset: u32) -> Word {
        let known = self.symbols.iter().position(|known| *known == name);
        let index = known.unwrap_or_else(|| {
            self.symbols.push(name);
            self.symbols.len() - 1
        });
        self.constant(Base::Symbol(index), offset)
    }

    pub(super) fn as_number(&self, word: Word) -> Option<u32> {
        let constant = self[word].constant?;
        (constant.base == Base::Zero).then_some(constant.offset)
    }

    /// The operand and the number of the operation that makes `word`, if it is `op` with a number.
    pub(super) fn made_with(&self, word: Word, op: Int) -> Option<(Word, u32)> {
        let (_, x, y) = self[word].made_by.filter(|made| made.0 == op)?;
        Some((x, self.as_number(y)?))
    }

    pub(super) fn instruction(&self, op: Op, defs: &[Word], uses: &[Word]) -> Instruction {
        Instruction {
            op,
            defs: defs.to_vec(),
            uses: uses.to_vec(),
            place: self.place,
        }
    }

    pub(super) fn push(&mut self, op: Op, defs: &[Word], uses: &[Word]) {
        let instruction = self.instruction(op, defs, uses);
        self.blocks[self.cursor].body.push(instruction);
    }

    /// Appends an instruction with so many new results.
    pub(super) fn produce(&mut self, op: Op, results: usize, uses: &[Word]) -> Vec<Word> {
        let defs: Vec<_> = (0..results).map(|_| self.word()).collect();
        self.push(op, &defs, uses);
        defs
    }

    pub(super) fn load(&mut self, access: Access, address: Word) -> Vec<Word> {
        let words = self.produce(Op::Load(access), access.words(), &[address]);
        if access.bytes < 4 && !access.repeats {
            self[words[0]].zeros = u32::MAX << (8 * access.bytes);
        }
        words
    }

    pub(super) fn store(&mut self, access: Access, address: Word, words: &[Word]) {
        self.push(Op::Store(access), &[], &[&[address], words].concat());
    }

    /// A new block, which traps until it is given an end.
    pub(super) fn block(&mut self) -> usize {
        self.blocks.push(Block {
            body: Vec::new(),
            end: self.instruction(Op::Trap, &[], &[]),
            successors: Vec::new(),
        });
        self.blocks.len() - 1
    }

    pub(super) fn end(&mut self, op: Op, uses: &[Word], successors: &[usize]) {
        self.blocks[self.cursor].end = self.instruction(op, &[], uses);
        self.blocks[self.cursor].successors = successors.to_vec();
    }

    /// Has new instructions appended to a block, on the line that it ends at.
    pub(super) fn go_to_end(&mut self, block: usize) {
        (self.cursor, self.place) = (block, self.blocks[block].end.place);
    }

    /// Empties a block, so that it can be built again, and returns its body.
    pub(super) fn reopen(&mut self, block: usize) -> Vec<Instruction> {
        self.forget_appended();
        self.cursor = block;
        std::mem::take(&mut self.blocks[block].body)
    }

    /// Must be called when instructions are moved or removed.
    pub(super) fn forget_appended(&mut self) {
        if !self.appended.is_empty() {
            self.appended = HashMap::default();
        }
    }

    /// The block that defines each word. Constants have none.
    pub(super) fn homes(&self) -> Vec<Option<usize>> {
        let mut homes = vec![None; self.word_count()];
        for (index, block) in self.blocks.iter().enumerate() {
            for word in block.all().flat_map(|it| &it.defs) {
                homes[word.index()] = Some(index);
            }
        }
        homes
    }
}

impl Base {
    /// The low bits that are known to be clear in it.
    const fn known_bits(self) -> u32 {
        match self {
            Self::Zero => u32::MAX,
            Self::Locals | Self::Register(Register::SP) => 7,
            Self::Register(_) => 3,
            Self::Symbol(_) => 0,
        }
    }
}
