//! The main halves of a loop: where each access starts, and how far pointers move in a pass.

use super::graph::{Graph, Op};
use crate::decode::Main;
use crate::engine::ordinary::{Machine, Place};
use crate::main_pipe::{Data, stride_field};
use crate::packed::{pack, unpack};
use crate::state::{Core, Slot};
use crate::vector::{Group, Lanes, Wide};
use ipu_isa::MainOp;

/// A number that registers hold when the loop begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Register(Slot),
    /// One of the three addresses in a pair.
    Packed(Slot, u8),
    /// One of the three strides in a register, from 1.
    Field(Slot, u8),
}

impl Term {
    fn slots(self) -> [Slot; 2] {
        match self {
            Self::Register(slot) | Self::Field(slot, _) => [slot; 2],
            Self::Packed(slot, _) => [slot, slot.plus(1)],
        }
    }

    fn overlaps(self, other: Self) -> bool {
        self.slots().iter().any(|it| other.slots().contains(it))
    }

    #[inline(always)]
    fn read<W: Wide>(self, core: &Core) -> W {
        let get = |slot| &core.registers[slot];
        match self {
            Self::Register(slot) => W::from_row(get(slot)),
            Self::Packed(slot, index) => {
                let [first, second, third] =
                    unpack([W::from_row(get(slot)), W::from_row(get(slot.plus(1)))]);
                match index {
                    0 => first,
                    1 => second,
                    _ => third,
                }
            }
            Self::Field(slot, field) => stride_field(W::from_row(get(slot)), field.into()),
        }
    }
}

/// A constant, plus terms that are each shifted left.
#[derive(Clone, Default)]
pub(super) struct Linear {
    constant: u32,
    terms: Vec<(Term, u32)>,
}

impl Linear {
    fn of(term: Term, shift: u32) -> Self {
        let is_zero = matches!(term, Term::Register(slot) if slot.is_zero());
        Self {
            constant: 0,
            terms: if is_zero { vec![] } else { vec![(term, shift)] },
        }
    }

    fn offset(mut self, amount: u32) -> Self {
        self.constant = self.constant.wrapping_add(amount);
        self
    }

    fn add(&mut self, other: &Self, shift: u32) {
        self.constant = self.constant.wrapping_add(other.constant << shift);
        let terms = other.terms.iter();
        self.terms
            .extend(terms.map(|&(term, own)| (term, own + shift)));
    }

    #[inline(always)]
    pub(super) fn constant(&self) -> Option<u32> {
        self.terms.is_empty().then_some(self.constant)
    }

    #[inline(always)]
    pub(super) fn read<W: Wide>(&self, core: &Core) -> W {
        let mut sum = W::splat(self.constant);
        for &(term, shift) in &self.terms {
            sum = sum.plus(term.read::<W>(core).left(shift));
        }
        sum
    }
}

/// A load or store of the body.
pub(super) struct Access {
    pub(super) bundle: u8,
    pub(super) data: Data,
    pub(super) stores: bool,
    /// Its address in the first pass.
    pub(super) start: Linear,
    /// What each pass adds to that.
    pub(super) stride: Linear,
}

#[derive(Default)]
pub(super) struct Pointers {
    accesses: Vec<Access>,
    /// How far each pointer has moved in the pass so far.
    moves: Vec<(Term, Linear)>,
}

/// A main half on its way into the graph.
struct Follower<'a> {
    pointers: &'a mut Pointers,
    graph: &'a mut Graph,
    bundle: u8,
    main: &'a Main,
}

impl Follower<'_> {
    fn register(&self, operand: usize, shift: u32) -> Linear {
        Linear::of(Term::Register(self.main.read[operand]), shift)
    }

    /// An operand that is a register in some forms and a constant in others.
    fn value(&self, operand: usize, shift: u32) -> Linear {
        self.register(operand, shift).offset(self.main.imm << shift)
    }

    fn access(&mut self, address: &Linear, data: Data, stores: bool) -> u8 {
        let mut start = self.pointers.moved(address);
        start.add(address, 0);
        self.pointers.accesses.push(Access {
            bundle: self.bundle,
            data,
            stores,
            start,
            // Until the pass is closed, this names the pointers that the address comes from.
            stride: address.clone(),
        });
        self.pointers.accesses.len() as u8 - 1
    }

    fn load(&mut self, slot: Slot, address: &Linear, data: Data) {
        let (access, words) = (
            self.access(address, data, false),
            data.size().div_ceil(4) as u8,
        );
        let values: [_; 4] = self.graph.outputs(Op::Load { access, words }, &[]);
        for (word, value) in (0..words).zip(values) {
            self.graph.write(Place::Register(slot.plus(word)), value);
        }
    }

    fn store(&mut self, operand: usize, address: &Linear, data: Data) {
        let slots = (0..data.size() as u8 / 4).map(|word| self.main.read[operand].plus(word));
        let words = slots
            .map(|it| self.graph.read(Place::Register(it)))
            .collect();
        let access = self.access(address, data, true);
        self.graph.stored.push((access, words));
    }

    /// Moves a pointer that is in an operand's registers.
    fn step(&mut self, operand: usize, pointer: Term, amount: &Linear) -> Option<()> {
        (self.main.read[operand] == self.main.write[operand]).then_some(())?;
        let moves = &mut self.pointers.moves;
        match moves.iter_mut().find(|(term, _)| *term == pointer) {
            Some((_, moved)) => moved.add(amount, 0),
            None => moves.push((pointer, amount.clone())),
        }
        Some(())
    }

    fn single(&mut self, data: Data, stores: bool, steps: bool) -> Option<()> {
        let (mut address, amount) = (self.register(1, 0), self.value(3, data.shift()));
        address.add(&self.register(2, 0), 0);
        if !steps {
            address.add(&amount, 0);
        }
        match stores {
            true => self.store(0, &address, data),
            false => self.load(self.main.write[0], &address, data),
        }
        if steps {
            self.step(2, Term::Register(self.main.read[2]), &amount)?;
        }
        Some(())
    }

    /// A `pace` form, with its pair of addresses in `operand`. `loads` are the destinations for
    /// the first two addresses. A store uses the third, and the operand before the pair.
    fn paced(&mut self, operand: usize, loads: &[(Slot, Data)], stores: bool) -> Option<()> {
        let pointer = |index| Term::Packed(self.main.read[operand], index);
        let mut used: Vec<_> =
            ((0..).zip(loads).map(|(index, it)| (pointer(index), it.1))).collect();
        if stores {
            used.push((pointer(2), Data::Pair));
            self.store(operand - 1, &Linear::of(used[loads.len()].0, 0), Data::Pair);
        }
        for (&(slot, data), &(pointer, _)) in loads.iter().zip(&used) {
            self.load(slot, &Linear::of(pointer, 0), data);
        }
        for (access, (pointer, data)) in used.into_iter().enumerate() {
            let amount = match self.main.imm >> (2 * access) & 3 {
                0 => Linear::default().offset(data.size()),
                field => Linear::of(
                    Term::Field(self.main.read[operand + 1], field as u8),
                    data.shift(),
                ),
            };
            self.step(operand, pointer, &amount)?;
        }
        Some(())
    }

    fn follow(&mut self) -> Option<()> {
        use Data::{B16, InterleavedPair, Pair, Quad, Word, Z8, Z16};
        use MainOp::*;
        let (op, [first, second, ..]) = (self.main.op, self.main.write);
        let steps = matches!(
            op,
            Ldz8Step
                | Ldz16Step
                | Ldb16Step
                | Ld32Step
                | Ld64Step
                | Ld128Step
                | St32Step
                | St64Step
        );
        match op {
            Add if self.main.read[1] == first => {
                self.step(0, Term::Register(first), &self.value(2, 0))
            }
            Ldz8 | Ldz8Step => self.single(Z8, false, steps),
            Ldz16 | Ldz16Step => self.single(Z16, false, steps),
            Ldb16 | Ldb16Step => self.single(B16, false, steps),
            Ld32 | Ld32Step => self.single(Word, false, steps),
            Ld64 | Ld64Step => self.single(Pair, false, steps),
            Ld128 | Ld128Step => self.single(Quad, false, steps),
            St32 | St32Step => self.single(Word, true, steps),
            St64 | St64Step => self.single(Pair, true, steps),
            Ld2x64Pace => self.paced(2, &[(first, Pair), (second, Pair)], false),
            Ld64a32Pace => self.paced(2, &[(first, Pair), (second, Word)], false),
            Ld64b16Pace => self.paced(2, &[(first, Pair), (second, B16)], false),
            St64Pace => self.paced(1, &[], true),
            Ldst64Pace => self.paced(2, &[(first, Pair)], true),
            Ld2xst64Pace => self.paced(2, &[(first, Pair), (first.plus(2), InterleavedPair)], true),
            _ => None,
        }
    }
}

impl Pointers {
    /// Adds a main half, if it can be fused.
    pub(super) fn follow(&mut self, graph: &mut Graph, bundle: usize, main: &Main) -> Option<()> {
        Follower {
            pointers: self,
            graph,
            bundle: bundle as u8,
            main,
        }
        .follow()
    }

    /// How far an address has moved with its pointers.
    fn moved(&self, address: &Linear) -> Linear {
        let mut moved = Linear::default();
        for &(term, shift) in &address.terms {
            if let Some((_, amount)) = self.moves.iter().find(|it| it.0 == term) {
                moved.add(amount, shift);
            }
        }
        moved
    }

    /// Ends the pass. Fails unless every pointer moves alike in all passes, apart from the data.
    pub(super) fn close(&mut self, graph: &Graph) -> Option<()> {
        let is_loaded = |term: Term| {
            let written = |slot| graph.last_written(Place::Register(slot)).is_some();
            term.slots().into_iter().any(written)
        };
        for (pointer, amount) in &self.moves {
            let is_data = |slot| graph.has(|op| op == Op::Carried(Place::Register(slot)));
            let varies =
                |term: Term| is_loaded(term) || self.moves.iter().any(|it| it.0.overlaps(term));
            if is_loaded(*pointer)
                || pointer.slots().into_iter().any(is_data)
                || amount.terms.iter().any(|it| varies(it.0))
            {
                return None;
            }
        }
        let addresses = self.accesses.iter().flat_map(|access| &access.stride.terms);
        for term in addresses
            .map(|it| it.0)
            .chain(self.moves.iter().map(|it| it.0))
        {
            let clashes = |(pointer, _): &(Term, _)| {
                pointer.overlaps(term) && pointer.slots() != term.slots()
            };
            if is_loaded(term) || self.moves.iter().any(clashes) {
                return None;
            }
        }
        for index in 0..self.accesses.len() {
            self.accesses[index].stride = self.moved(&self.accesses[index].stride);
        }
        Some(())
    }

    pub(super) fn accesses(&self) -> &[Access] {
        &self.accesses
    }

    /// Moves the pointers on by so many passes.
    #[inline(always)]
    pub(super) fn advance<W: Wide>(&self, group: &Group<W>, core: &mut Core, passes: u32) {
        for (pointer, amount) in &self.moves {
            let moved = amount.read::<W>(core).map(
                #[inline(always)]
                |amount| amount.wrapping_mul(passes),
            );
            let [low, high] = pointer.slots();
            let mut words = [
                group.get(&core.registers[low]),
                group.get(&core.registers[high]),
            ];
            words = match *pointer {
                Term::Packed(_, index) => {
                    let mut addresses = unpack(words);
                    addresses[usize::from(index)] = addresses[usize::from(index)].plus(moved);
                    pack(addresses)
                }
                _ => [words[0].plus(moved); 2],
            };
            group.set(&mut core.registers[low], words[0]);
            group.set(&mut core.registers[high], words[1]);
        }
    }
}
