//! What the names in an expression stand for.

use std::ops::Range;

use ipu_asm::RegisterName;
use ipu_isa::abi::{Scalar, Shape};
use ipu_isa::{Address, Csr, Mode, RegisterFile, RegisterGroup, weight_index};

use super::error::{ExprError, Result, unknown, unsuitable};
use super::item::{Home, Item, Stored, Type};
use super::member::csr_type;
use super::{FrameScope, View};
use crate::data::Value;
use crate::debug::FieldInfo;

/// The bytes of one word of `$CWEI`, of which an AMP unit has four.
const WEIGHT_BYTES: u32 = 8;

impl<'a> View<'a> {
    /// Every name that an expression can use here, for completion. Registers have their `$`.
    pub fn names(self) -> Vec<String> {
        let mut dollars: Vec<String> = ["pc", "worker", "tile", "cycle"].map(str::to_owned).into();
        dollars.extend(RegisterGroup::special_names().map(str::to_owned));
        dollars.extend((0..16).map(|number| format!("m{number}")));
        if self.context.mode() == Mode::Worker {
            dollars.extend((0..8).map(|number| format!("a{number}")));
        }
        dollars.extend(["AACC", "CWEI"].map(str::to_owned));
        dollars.extend(self.csrs().map(|csr| csr.name().to_owned()));
        dollars.extend(
            self.info
                .operands
                .iter()
                .map(|operand| operand.name.clone()),
        );
        let defined = self
            .info
            .image
            .section_around(self.pc())
            .map_or(&[][..], |(_, all)| all);
        dollars.extend(defined.iter().map(|known| known.name.clone()));
        let mut names: Vec<_> = dollars.iter().map(|name| format!("${name}")).collect();
        names.extend(self.fields().iter().map(|field| field.name.clone()));
        names.extend(
            self.info
                .operands
                .iter()
                .map(|operand| operand.name.clone()),
        );
        names.extend(
            self.info
                .image
                .symbols()
                .iter()
                .map(|symbol| symbol.name.clone()),
        );
        names.extend(self.source_names());
        names.sort();
        names.dedup();
        names
    }

    /// The fields of the context's vertex.
    pub(super) fn fields(self) -> &'a [FieldInfo] {
        let vertex = self.info.vertex_of(self.tile, self.context);
        vertex.map_or(&[], |vertex| &vertex.fields)
    }

    pub(super) fn csrs(self) -> impl Iterator<Item = Csr> {
        (Csr::ALL.iter().copied()).filter(move |&csr| self.tile.csr(self.context, csr).is_some())
    }

    /// A variable, a field, an operand or a symbol.
    pub(super) fn named(self, name: &str) -> Result<Item<'a>> {
        // Compiled code means a global by its name, and assembly a field.
        let is_in_cpp = self.is_in_cpp();
        if is_in_cpp && let Some(item) = self.local(name).or_else(|| self.global(name)) {
            return item;
        }
        if let Some(field) = self.fields().iter().find(|field| field.name == name) {
            return self.field(field);
        }
        if let Some(group) = self.operand(name) {
            return self.registers(group).map(Item::Stored);
        }
        if let Some(item) = self.global(name).or_else(|| self.enumerator(name)) {
            return item;
        }
        match self.info.image.symbol(name) {
            Some(symbol) if symbol.is_absolute => Ok(Item::integer(symbol.address.0)),
            Some(label) => Ok(Stored::pointer(label.address, None).into()),
            None if is_in_cpp => Err(unknown("variable", name, &self.names())),
            None => Err(unknown("field or symbol", name, &self.names())),
        }
    }

    /// `$vertex.name`: a field as the vertex was launched with it, whatever hides its name.
    pub(super) fn launched_field(self, name: &str) -> Result<Item<'a>> {
        let names: Vec<_> = self.fields().iter().map(|field| &field.name).collect();
        let field = self.fields().iter().find(|field| field.name == name);
        self.field(field.ok_or_else(|| unknown("field", name, &names))?)
    }

    fn operand(self, name: &str) -> Option<RegisterGroup> {
        let operand = self
            .info
            .operands
            .iter()
            .find(|operand| operand.name == name);
        operand.map(|operand| operand.registers)
    }

    pub(super) fn field(self, field: &'a FieldInfo) -> Result<Item<'a>> {
        let element = field.ty.element;
        let stored = match (field.ty.shape, field.slot, field.ranges.first()) {
            (Shape::Nested { .. } | Shape::List { .. }, ..) => {
                return Ok(Item::Rows(element, &field.ranges));
            }
            (Shape::Value(1), Some(slot), _) => Stored::at(slot, element.into()),
            (Shape::Value(count), Some(slot), _) => Stored::at(slot, Type::Array(element, count)),
            (Shape::Scalar, _, Some(data)) => Stored::at(data.start, element.into()),
            (_, _, Some(data)) => Stored::array(element, data),
            (Shape::Value(_), None, None) => match self.operand(&field.name) {
                Some(group) => self.registers(group)?.with_type(element.into()),
                None => {
                    return unsuitable(format!(
                        "`{}` is a constant in the code, or is passed in several parts",
                        field.name
                    ));
                }
            },
            _ => Stored::at(Address(0), Type::Array(element, 0)),
        };
        Ok(stored.into())
    }

    pub(super) fn registers(self, group: RegisterGroup) -> Result<Stored> {
        let file = group.first().file();
        if file == RegisterFile::Aux {
            self.require(Mode::Worker, &group.to_string()[1..])?;
        }
        let home = match self.caller() {
            Some(caller) => Home::Result(self.bits_in(&caller, group)?),
            None => Home::Registers(self.context, group),
        };
        Ok(Stored::new(home, Type::Words(file, group.count().into())))
    }

    /// The frame in scope, if it is waiting for a call to return.
    fn caller(self) -> Option<FrameScope> {
        self.scope.filter(|scope| scope.registers.is_some())
    }

    /// What one or two registers held when a caller made its call.
    fn bits_in(self, caller: &FrameScope, group: RegisterGroup) -> Result<u64> {
        let words = group.registers().map(|it| self.register_in(caller, it));
        match words.collect::<Option<Vec<u32>>>().as_deref() {
            Some(&[word]) => Ok(word.into()),
            Some(&[low, high]) => Ok(u64::from(high) << 32 | u64::from(low)),
            _ => unsuitable(format!(
                "{group} is not known in a caller, since calls need not preserve it; `frame 0` has its present value"
            )),
        }
    }

    /// The instruction that the frame in scope is at.
    fn frame_pc(self) -> Address {
        self.caller().map_or_else(|| self.pc(), |caller| caller.pc)
    }

    fn require(self, mode: Mode, name: &str) -> Result<()> {
        if self.context.mode() == mode {
            return Ok(());
        }
        Err(ExprError::WrongContext {
            context: self.context,
            name: name.to_owned(),
            other: if mode == Mode::Worker {
                "w0"
            } else {
                "supervisor"
            },
        })
    }

    /// A name that follows a `$`. Those that the source gives come first.
    pub(super) fn dollar(self, name: &str) -> Result<Item<'a>> {
        if let Some(group) = self.defined(name).or_else(|| self.operand(name)) {
            return self.registers(group).map(Item::Stored);
        }
        Ok(match name.strip_prefix('_').unwrap_or(name) {
            "worker" if self.context.mode() == Mode::Supervisor => Item::integer(-1),
            "worker" => Item::integer(self.context.index() as u32),
            "tile" => Item::integer(self.info.tile),
            "cycle" => {
                let cycle = self.tile.now() - self.info.origin;
                Stored::of_value(Value::from_bits(Scalar::U64, cycle.0)).into()
            }
            _ => match self.hardware(&name.to_ascii_uppercase()) {
                Some(stored) => stored?.into(),
                None => return Err(unknown("register", &format!("${name}"), &self.names())),
            },
        })
    }

    /// A CSR, the accumulators or some of the weights.
    fn hardware(self, name: &str) -> Option<Result<Stored>> {
        let target = self.tile.target();
        if let Some(csr) = Csr::from_name(name) {
            let mode = match self.context.mode() {
                own if csr.exists_in(own) => own,
                Mode::Worker => Mode::Supervisor,
                Mode::Supervisor => Mode::Worker,
            };
            if csr.first_target() > target {
                return Some(unsuitable(format!("{target} has no `${name}`")));
            }
            let home = match self.caller() {
                Some(caller) if csr == Csr::Pc => Home::Result(caller.pc.0.into()),
                _ => Home::Csr(self.context, csr),
            };
            let stored = Stored::new(home, csr_type(csr));
            return Some(self.require(mode, name).map(|()| stored));
        }
        if name == "AACC" {
            let ty = Type::Array(Scalar::F32.into(), 2 * target.amp_units());
            let stored = Stored::new(Home::Accumulators(self.context), ty);
            return Some(self.require(Mode::Worker, name).map(|()| stored));
        }
        let (first, count) = match name {
            "CWEI" => (0, 4 * target.amp_units()),
            _ => (weight_index(name, target).map(|word| (word, 1)))
                .or_else(|| Some((weight_index(&format!("{name}_0"), target)?, 4)))?,
        };
        Some(Ok(Stored {
            home: Home::Weights,
            offset: u32::from(first) * WEIGHT_BYTES,
            ty: Type::Words(RegisterFile::Aux, count * WEIGHT_BYTES / 4),
        }))
    }

    /// The registers that a `#define` stands for in the use of it that is nearest to the pc.
    fn defined(self, name: &str) -> Option<RegisterGroup> {
        let pc = self.frame_pc();
        let (section, all) = self.info.image.section_around(pc)?;
        let uses = all.iter().filter(|known| known.name == name);
        let first = uses.clone().next()?;
        if uses.clone().all(|known| known.registers == first.registers) {
            return Some(first.registers);
        }
        let (offset, function) = (pc.0 - section.start.0, self.function_offsets(&section));
        let rank = |known: &&RegisterName| (!is_in(known, &function), remoteness(known, offset));
        uses.min_by_key(rank).map(|known| known.registers)
    }

    /// The registers that have a name at the pc, and that name: of its latest use in the function,
    /// or else of its next.
    pub(super) fn register_names(self) -> Vec<(RegisterGroup, &'a str)> {
        let operands = self.info.operands.iter();
        let mut names: Vec<_> = operands
            .map(|it| (it.registers, it.name.as_str()))
            .collect();
        let pc = self.frame_pc();
        let Some((section, all)) = self.info.image.section_around(pc) else {
            return names;
        };
        let function = self.function_offsets(&section);
        let mut near: Vec<_> = all.iter().filter(|known| is_in(known, &function)).collect();
        near.sort_by_key(|known| remoteness(known, pc.0 - section.start.0));
        for known in near {
            // A name that is redefined belongs to one group at a time.
            if names
                .iter()
                .all(|&(group, name)| group != known.registers && name != known.name)
            {
                names.push((known.registers, &known.name));
            }
        }
        names
    }

    fn function_offsets(self, section: &Range<Address>) -> Range<u32> {
        let function = self.function_around(self.pc()).unwrap_or(section.clone());
        function.start.0 - section.start.0..function.end.0 - section.start.0
    }
}

fn is_in(known: &RegisterName, offsets: &Range<u32>) -> bool {
    known.first < offsets.end && known.last >= offsets.start
}

/// Orders stretches: those that have begun at `offset`, latest first, and then the others.
fn remoteness(known: &RegisterName, offset: u32) -> (bool, u32) {
    (known.first > offset, known.first.abs_diff(offset))
}
