//! Runs two floats or four halves of a loop at once. Each lane does what one pass did, so no sum is
//! reordered. It applies only where every stream turns out to be aligned to 8 bytes.

use foldhash::HashMap;

use super::super::code::Int::{Add, And, Andc, Lows, Ne, Or, Shl, Shr};
use super::super::code::{Access, Function, Instruction, Op, Word};
use super::Simple;
use super::affine::Affine;
use super::overlap::Streams;

/// More would not fit the eight aux registers.
const MOST_OPERATIONS: usize = 24;

/// The bytes of each lane of a value.
type Size = u32;

/// The sizes of an instruction's operands and result, and its name without its type.
fn lanewise(name: &str) -> Option<(Size, Size, &str)> {
    match name {
        "f16tof32" => Some((2, 4, "")),
        "f32tof16" => Some((4, 2, "")),
        "f16v2tof32" => None,
        _ if name.starts_with("f32v") => None,
        _ => (name.strip_prefix("f32").map(|name| (4, 4, name)))
            .or_else(|| Some((2, 2, name.strip_prefix("f16v2")?))),
    }
}

/// What the stores of a loop need.
struct Plan<'a> {
    instructions: Vec<(&'a Instruction, Size)>,
    /// The address of each load and store, in order.
    addresses: Vec<Affine>,
}

impl<'a> Plan<'a> {
    fn new(f: &mut Function, simple: &'a Simple) -> Option<Self> {
        let mut plan = Self {
            instructions: Vec::new(),
            addresses: Vec::new(),
        };
        // The size at which each word is used.
        let mut sizes: HashMap<Word, Size> = HashMap::default();
        for instruction in simple.block.body.iter().rev() {
            let wanted = instruction
                .defs
                .iter()
                .find_map(|word| sizes.get(word))
                .copied();
            let is_hoisted = instruction
                .defs
                .iter()
                .any(|word| simple.hoisted.contains_key(word));
            let (size, data) = match (&instruction.op, wanted) {
                (Op::Store(access), _) => (access.bytes, &instruction.uses[1..]),
                (_, None) if !instruction.has_effects() => continue,
                _ if is_hoisted => continue,
                (Op::Load(access), Some(size)) if access.bytes == size => (size, &[][..]),
                (Op::Int(And | Andc | Or), Some(size)) => (size, &instruction.uses[..]),
                (Op::Int(Lows), Some(2)) => (2, &instruction.uses[..1]),
                (Op::Float(name, _), Some(size)) => (
                    lanewise(name).filter(|it| it.1 == size)?.0,
                    &instruction.uses[..],
                ),
                _ => return None,
            };
            for &word in data.iter().filter(|&&word| !simple.is_fixed(word)) {
                (*sizes.entry(word).or_insert(size) == size).then_some(())?;
            }
            if let Op::Load(_) | Op::Store(_) = instruction.op {
                let address = simple.affines.get(f, instruction.uses[0])?;
                (matches!(size, 2 | 4) && address.stride(f) == Some(size as i32)).then_some(())?;
                plan.addresses.insert(0, address);
            }
            plan.instructions.insert(0, (instruction, size));
        }
        // The rest of the passes must be able to start anywhere.
        let counts = simple
            .block
            .phis()
            .iter()
            .all(|phi| simple.affines.get(f, phi.defs[0]).is_some());
        (counts && (1..=MOST_OPERATIONS).contains(&plan.instructions.len())).then_some(plan)
    }

    /// A word that is 1 if some stream is not aligned to 8, unless one never is.
    fn is_misaligned(&self, f: &mut Function) -> Option<Word> {
        let clash =
            |a: &Affine, b: &Affine| a.start == b.start && !(a.offset ^ b.offset).is_multiple_of(8);
        if self
            .addresses
            .iter()
            .any(|a| self.addresses.iter().any(|b| clash(a, b)))
        {
            return None;
        }
        let mut firsts: Vec<_> = self
            .addresses
            .iter()
            .map(|it| f.with(Add, it.start, it.offset % 8))
            .collect();
        firsts.sort();
        firsts.dedup();
        let all = firsts
            .into_iter()
            .reduce(|all, first| f.int(Or, all, first))?;
        let low = f.with(And, all, 7);
        Some(f.with(Ne, low, 0))
    }
}

impl Simple {
    fn is_fixed(&self, word: Word) -> bool {
        self.affines.is_invariant(word) || self.hoisted.contains_key(&word)
    }
}

/// Appends a loop that makes as many of `count` passes as it can, and returns that number.
pub(super) fn vectorise(
    f: &mut Function,
    simple: &Simple,
    streams: &Streams,
    count: Word,
) -> Option<Word> {
    let plan = Plan::new(f, simple)?;
    let lanes = 8 / plan.instructions.iter().map(|it| it.1).min()?;
    // The scheduler may overlap two passes of the vector loop.
    let depends = streams.passes_depend(f, count, 2 * lanes as i32, true)?;
    let is_misaligned = plan.is_misaligned(f)?;
    let is_barred = f.int(Or, depends, is_misaligned);
    let (whole, none) = (f.with(Shr, count, lanes.ilog2()), f.number(0));
    let passes = Some(f.select(is_barred, none, whole)).filter(|&it| it != none)?;
    let firsts: Vec<_> = plan.addresses.iter().map(|it| it.first(f)).collect();

    let before = simple.open(f, passes, true, true);
    let mut widener = Widener {
        simple,
        lanes,
        vectors: HashMap::default(),
    };
    let body = f.cursor;
    let pointer = |first| f.produce(Op::Phi(vec![before]), 1, &[first])[0];
    let pointers: Vec<_> = firsts.into_iter().map(pointer).collect();
    let mut streams = pointers.into_iter().enumerate();
    for run in plan.instructions.chunk_by(|a, b| a.1 == b.1) {
        let size = run[0].1;
        let is_access = |it: &Instruction| matches!(it.op, Op::Load(_) | Op::Store(_));
        let run: Vec<_> = run
            .iter()
            .map(|it| (it.0, is_access(it.0).then(|| streams.next()).flatten()))
            .collect();
        // Four floats go two at a time, so that they need no more registers than the halves.
        for part in 0..lanes * size / 8 {
            for &(instruction, stream) in &run {
                f.place = instruction.place;
                let address = stream.map(|(_, pointer)| f.with(Add, pointer, 8 * part));
                widener.append(f, instruction, size, part as usize, address);
            }
        }
        for (position, pointer) in run.iter().filter_map(|it| it.1) {
            let next = f.with(Add, pointer, lanes * size);
            f.blocks[body].body[position].add_incoming(body, next);
        }
    }
    simple.close(f);
    Some(f.with(Shl, passes, lanes.ilog2()))
}

struct Widener<'a> {
    simple: &'a Simple,
    lanes: u32,
    /// The words that stand for each word of the original loop.
    vectors: HashMap<Word, Vec<Word>>,
}

impl Widener<'_> {
    /// Appends an instruction for one 64-bit part of its operands.
    fn append(
        &mut self,
        f: &mut Function,
        instruction: &Instruction,
        size: Size,
        part: usize,
        address: Option<Word>,
    ) {
        let operand = |&word: &Word| match self.vectors.get(&word) {
            Some(words) => [words[2 * part], words[2 * part + 1]],
            None => {
                let word = self.simple.hoisted.get(&word).copied().unwrap_or(word);
                [if size == 2 {
                    f.int(Lows, word, word)
                } else {
                    word
                }; 2]
            }
        };
        let data = match instruction.op {
            Op::Int(Lows) => &instruction.uses[..1],
            _ => &instruction.uses[usize::from(address.is_some())..],
        };
        let operands: Vec<_> = data.iter().map(operand).collect();
        let operands: Vec<_> = operands.iter().map(|words| &words[..]).collect();
        let result = match (&instruction.op, address) {
            (Op::Load(_), Some(address)) => f.load(Access::new(8), address),
            (_, Some(address)) => return f.store(Access::new(8), address, operands[0]),
            (&Op::Int(op), _) if op != Lows => (0..2)
                .map(|at| f.int(op, operands[0][at], operands[1][at]))
                .collect(),
            (Op::Float("f16tof32", _), _) => f.widen(operands[0], self.lanes as usize),
            (Op::Float("f32tof16", _), _) => f.narrow(operands[0]),
            (&Op::Float(name, immediate), _) => f.lanewise(
                lanewise(name).map_or(name, |it| it.2),
                immediate,
                size == 2,
                &operands,
            ),
            _ => operands[0].to_vec(),
        };
        self.vectors
            .entry(instruction.defs[0])
            .or_default()
            .extend(result);
    }
}
