//! Calls, parameters and results, by Graphcore's calling convention.

use ipu_isa::abi::{Location, Locations, Part, is_preserved};
use ipu_isa::{Mode, Register, RegisterFile};

use super::super::code::{Access, Base, Home, Int, Machine, Op, Piece, Registers, Word};
use super::values::{checked_count, is_aggregate, members, word_count};
use super::{Legaliser, Result, Words};
use crate::ir::{self, Callee, Passed, Type, ValueKind};

const VERTEX_BASE: Register = Register::m(13);
/// Holds the address of an indirect call. It carries no argument, and need not be preserved.
const CALLEE: Register = Register::m(6);

/// The places of values of these types, each with whether it is a vector of halves written as integers.
fn locate<'a>(
    mode: Mode,
    is_variadic: bool,
    types: impl IntoIterator<Item = (&'a Type, bool)>,
) -> Locations {
    let types = types.into_iter();
    Locations::new(mode, is_variadic, types.flat_map(|it| parts(it.0, it.1)))
}

/// The numbers and vectors that a value of this type is passed as.
pub(crate) fn parts(ty: &Type, is_halves: bool) -> Vec<Part> {
    if is_aggregate(ty) {
        let within = |(member, start)| {
            parts(member, false).into_iter().map(move |part| Part {
                offset: part.offset + start,
                ..part
            })
        };
        return members(ty).flat_map(within).collect();
    }
    let words = word_count(ty) as u32;
    vec![Part {
        offset: 0,
        // Lanes of an odd width are held in more words than they take in memory.
        bytes: match ty.size().div_ceil(4) == words {
            true => ty.size(),
            false => 4 * words,
        },
        is_float: is_halves || matches!(ty.lane(), Type::Half | Type::Float),
        is_vector: ty.lanes() > 1,
    }]
}

/// For the result and each parameter, whether it is a vector of halves written as integers.
#[derive(Default)]
struct Halves(Vec<bool>);

impl Halves {
    /// `declared` is from the source, and `types` are those of the IR, if the two can be matched.
    fn new(declared: &[bool], types: &[&Type]) -> Option<Self> {
        // A large result is returned through a hidden first parameter.
        let hidden = types.len().checked_sub(declared.len())?;
        (hidden == 0 || (hidden == 1 && *types[0] == Type::Void)).then_some(())?;
        let declared = std::iter::repeat_n(&false, hidden).chain(declared);
        let is_integer = types.iter().map(|it| matches!(it.lane(), Type::Int(32)));
        Some(Self(
            is_integer.zip(declared).map(|(a, &b)| a && b).collect(),
        ))
    }

    fn at(&self, index: usize) -> bool {
        self.0.get(index) == Some(&true)
    }
}

impl Legaliser<'_, '_> {
    fn declared_halves(&self, function: &ir::Function) -> Vec<bool> {
        let metadata = &self.program.module(self.job).metadata;
        function
            .debug
            .and_then(|it| metadata.half_vectors(it))
            .unwrap_or_default()
    }

    fn halves(&self, function: &ir::Function) -> Halves {
        let types = [&function.result].into_iter().chain(&function.parameters);
        let types: Vec<_> = types.map(|it| &it.item).collect();
        Halves::new(&self.declared_halves(function), &types).unwrap_or_default()
    }

    fn pointed_to(&self) -> &[Vec<bool>] {
        self.pointed_to.get_or_init(|| {
            self.program
                .module(self.job)
                .metadata
                .indirect_half_vectors()
        })
    }

    /// A call through a pointer has no declaration, so all the types that it could have must agree.
    fn indirect_halves(&self, call: &ir::Call, result: &Type) -> Result<Halves> {
        let types: Vec<_> = [result]
            .into_iter()
            .chain(call.arguments.iter().map(|it| &it.item.ty))
            .collect();
        let mut possible = self
            .pointed_to()
            .iter()
            .filter_map(|it| Halves::new(it, &types));
        let first = possible.next().unwrap_or_default();
        let doubt = "cannot tell whether this call passes vectors of halves or integers, since the file has \
            indirect calls of both kinds with as many arguments; pass the vectors by reference";
        possible
            .all(|other| other.0 == first.0)
            .then_some(first)
            .ok_or_else(|| doubt.into())
    }

    /// Refuses the address of a function that [`Self::indirect_halves`] would not know of.
    pub(super) fn check_address_of(&self, name: &str) -> Result<()> {
        let function = self
            .program
            .declaration(self.job, name)
            .filter(|it| self.halves(it).0.contains(&true));
        match function {
            Some(function) if !self.pointed_to().contains(&self.declared_halves(function)) => {
                Err(format!(
                    "`{name}` passes vectors of halves, so a variable or a parameter must declare the type of its address"
                ))
            }
            _ => Ok(()),
        }
    }

    /// Where the caller's `$sp` points.
    pub(super) fn incoming(&mut self) -> Word {
        let machine = Machine {
            pieces: vec![
                Piece::Text("setzi ".into()),
                Piece::Defs(0..1),
                Piece::Text(", ".into()),
                Piece::FrameSize,
            ],
            def_homes: vec![Home::File(RegisterFile::Main)],
            ..Machine::default()
        };
        let size = self.f.produce(Op::Machine(machine.into()), 1, &[])[0];
        let stack = self.f.constant(Base::Register(Register::SP), 0);
        self.f.int(Int::Add, size, stack)
    }

    /// Stores the words that go on the stack, and makes the others operands of `machine`.
    fn give(
        &mut self,
        words: &[Word],
        to: &Locations,
        stack: Word,
        machine: &mut Machine,
    ) -> Words {
        let mut uses = Vec::new();
        for (&word, &location) in words.iter().zip(&to.list) {
            match location {
                Location::Register(register) => {
                    uses.push(word);
                    machine.use_homes.push(Home::Register(register));
                }
                Location::Stack(offset) => {
                    let address = self.f.with(Int::Add, stack, offset);
                    self.f.store(Access::new(4), address, &[word]);
                }
            }
        }
        uses
    }

    /// Appends `machine`, and takes words from where it leaves them.
    fn take(
        &mut self,
        mut machine: Machine,
        uses: &[Word],
        from: &Locations,
        stack: Option<Word>,
    ) -> Words {
        machine.has_effects = true;
        machine
            .def_homes
            .extend(from.list.iter().filter_map(|it| match *it {
                Location::Register(register) => Some(Home::Register(register)),
                Location::Stack(_) => None,
            }));
        let count = machine.def_homes.len();
        let mut defs = self
            .f
            .produce(Op::Machine(machine.into()), count, uses)
            .into_iter();
        let stack = stack.unwrap_or_else(|| self.incoming());
        let word = |location: &Location| match *location {
            Location::Register(_) => defs.next(),
            Location::Stack(offset) => {
                let address = self.f.with(Int::Add, stack, offset);
                self.f.load(Access::new(4), address).pop()
            }
        };
        from.list.iter().filter_map(word).collect()
    }

    /// Other code may leave anything in the bits that a narrow value does not use.
    fn tidy(&mut self, ty: &Type, words: &[Word]) -> Words {
        match ty {
            Type::Int(_) | Type::Half => self.decode(ty, words),
            _ => words.to_vec(),
        }
    }

    fn promote(&mut self, ty: &Type, words: Words, is_signed: bool) -> Words {
        match ty {
            &Type::Int(bits) if is_signed => self.fill_sign(&words, bits),
            _ => words,
        }
    }

    pub(super) fn parameters(&mut self) -> Result<()> {
        let source = self.source;
        if self.f.is_entry {
            let state = self.f.constant(Base::Register(VERTEX_BASE), 0);
            match &source.parameters[..] {
                [] => {}
                [only] if only.item == Type::Pointer => self.values[0] = Some(vec![state]),
                _ => {
                    return Err(
                        "a function that a worker starts at can take only a pointer to its state"
                            .into(),
                    );
                }
            }
            return Ok(());
        }
        source
            .parameters
            .iter()
            .try_for_each(|it| checked_count(&it.item).map(drop))?;
        let halves = self.halves(source);
        let types =
            (source.parameters.iter().zip(1..)).map(|(it, index)| (&it.item, halves.at(index)));
        let locations = locate(self.f.mode, source.is_variadic, types);
        self.named_bytes = locations.bytes;
        let mut words = self
            .take(Machine::default(), &[], &locations, None)
            .into_iter();
        for (index, Passed { item, .. }) in source.parameters.iter().enumerate() {
            let own: Words = words.by_ref().take(word_count(item)).collect();
            self.values[index] = Some(self.tidy(item, &own));
        }
        Ok(())
    }

    pub(super) fn finish(&mut self, value: Option<&ir::Value>) -> Result<()> {
        let words = value.map_or(Ok(Vec::new()), |it| self.value(it))?;
        if self.f.is_entry {
            let status = words.first().copied().unwrap_or_else(|| self.f.number(1));
            self.f.end(Op::Exit, &[status], &[]);
            return Ok(());
        }
        let Passed {
            item, is_signed, ..
        } = &self.source.result;
        let words = self.promote(item, words, *is_signed);
        let locations = locate(self.f.mode, false, [(item, self.halves(self.source).at(0))]);
        let mut machine = Machine {
            has_effects: true,
            ..Machine::default()
        };
        let stack = self.incoming();
        let uses = self.give(&words, &locations, stack, &mut machine);
        self.f.push(Op::Machine(machine.into()), &[], &uses);
        self.f.end(Op::Return, &[], &[]);
        Ok(())
    }

    pub(super) fn call(&mut self, call: &ir::Call, ty: &Type) -> Result<Words> {
        checked_count(ty)?;
        let callee = match &call.callee {
            Callee::Asm(asm) => return self.asm(asm, &call.arguments, ty),
            Callee::Value(value) => value,
        };
        let (target, halves) = match &callee.kind {
            ValueKind::Global(name) => {
                let function = self.program.declaration(self.job, name);
                if function.is_none_or(|it| it.blocks.is_empty())
                    && let Some(words) = self.intrinsic(name, &call.arguments, ty)?
                {
                    return Ok(words);
                }
                let function = self.program.declaration(self.job, name);
                let halves = function.map(|it| self.halves(it)).unwrap_or_default();
                let symbol = self.program.symbol(self.job, name, self.f.place)?;
                (self.f.symbol(symbol, 0), halves)
            }
            _ => (self.word(callee)?, self.indirect_halves(call, ty)?),
        };
        let mut words = Vec::new();
        for argument in &call.arguments {
            let mut own = self.value(&argument.item)?;
            if let (Some(ty), [original]) = (&argument.by_value, &mut own[..]) {
                if call.is_variadic {
                    return Err(
                        "a large struct cannot be an argument of a variadic function".into(),
                    );
                }
                let (copy, bytes) = (
                    self.reserve(ty.size(), ty.align())?,
                    self.f.number(ty.size()),
                );
                self.move_bytes("memcpy", [copy, *original, bytes], 1)?;
                *original = copy;
            }
            words.extend(self.promote(&argument.item.ty, own, argument.is_signed));
        }
        let types =
            (call.arguments.iter().zip(1..)).map(|(it, index)| (&it.item.ty, halves.at(index)));
        let locations = locate(self.f.mode, call.is_variadic, types);
        Ok(self.invoke(target, &words, &locations, ty, halves.at(0)))
    }

    pub(super) fn call_runtime(
        &mut self,
        name: &str,
        ty: &Type,
        arguments: &[(&Type, &[Word])],
    ) -> Result<Words> {
        let symbol = self.program.symbol(self.job, name, self.f.place)?;
        let target = self.f.symbol(symbol, 0);
        let words: Words = arguments.iter().flat_map(|it| it.1).copied().collect();
        let locations = locate(self.f.mode, false, arguments.iter().map(|it| (it.0, false)));
        Ok(self.invoke(target, &words, &locations, ty, false))
    }

    fn invoke(
        &mut self,
        target: Word,
        words: &[Word],
        to: &Locations,
        ty: &Type,
        is_halves: bool,
    ) -> Words {
        let from = locate(self.f.mode, false, [(ty, is_halves)]);
        self.f.frame.outgoing = self.f.frame.outgoing.max(to.bytes).max(from.bytes);
        let is_lost = |&register: &Register| !is_preserved(register) || register == Register::LR;
        let mut machine = Machine {
            clobbers: Registers::allocatable().filter(is_lost).collect(),
            is_call: true,
            ..Machine::default()
        };
        let stack = self.f.constant(Base::Register(Register::SP), 0);
        let mut uses = self.give(words, to, stack, &mut machine);
        machine.pieces = vec![Piece::Text(match self.f[target].constant {
            Some(constant) if matches!(constant.base, Base::Symbol(_)) => {
                format!("call $lr, {}", self.f.spell(constant))
            }
            _ => {
                uses.push(target);
                machine.use_homes.push(Home::Register(CALLEE));
                let back = format!(".Lback{}", self.program.unique());
                format!("setzi $lr, {back}\n  br {CALLEE}\n{back}:")
            }
        })];
        let result = self.take(machine, &uses, &from, Some(stack));
        self.tidy(ty, &result)
    }
}
