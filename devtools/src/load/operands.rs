//! Matching the operands of an inline statement with those of a case.

use ipu_asm::{InlineOperand, InlineStatement, OperandLocation};
use ipu_isa::abi::{Scalar, Shape, VectorLayout};
use ipu_isa::{Register, RegisterFile, RegisterGroup};

use super::state;
use crate::case::{Case, Content, Field, Origin};
use crate::error::{Result, choices};
use crate::place::Placement;

/// An operand that is in registers.
pub(crate) struct Bound {
    /// Its position among the case's fields.
    pub(crate) index: usize,
    pub(crate) registers: RegisterGroup,
    pub(crate) is_written: bool,
    /// Whether it is a half that the register holds as a float, as the compiler does for a statement.
    pub(crate) is_widened: bool,
}

/// Checks that the case gives each operand that the statement reads, and nothing that is unused.
pub(super) fn bind(case: &Case, statement: &InlineStatement) -> Result<Vec<Bound>> {
    let mut bound = Vec::new();
    for (index, field) in case.fields.iter().enumerate() {
        let name = &field.name.value;
        check_shape(field)?;
        match statement
            .operands
            .iter()
            .find(|operand| operand.name == *name)
        {
            Some(operand) => bound.extend(bind_one(index, field, operand)?),
            None if field.address.is_some()
                || is_packed(case, index)
                || is_in_state(case, index) => {}
            None => {
                let names: Vec<_> = statement
                    .operands
                    .iter()
                    .map(|operand| &*operand.name)
                    .collect();
                let error = field
                    .name
                    .error(format!("the statement has no operand `{name}`"));
                return Err(error.help(choices(name, "operands", &names)).into());
            }
        }
    }
    let is_missing = |operand: &&InlineOperand| {
        operand.is_read()
            && matches!(operand.location, OperandLocation::Register(_))
            && case
                .fields
                .iter()
                .all(|field| field.name.value != operand.name)
    };
    if let Some(InlineOperand {
        name, expression, ..
    }) = statement.operands.iter().find(is_missing)
    {
        let error = case.entry.error(format!(
            "the statement reads the operand `{name}`, which has no value"
        ));
        let help = format!(
            "the C++ is not run, so give `{expression}` under `[operands]`: {name} = {{ type = \"...\", data = ... }}"
        );
        return Err(error.help(help).into());
    }
    Ok(bound)
}

/// Refuses a type that no register can hold.
pub(super) fn check_shape(field: &Field) -> Result<()> {
    match field.ty.shape {
        Shape::Value(1) => Ok(()),
        Shape::Vector(vector) if vector.layout == VectorLayout::OnePtr => Ok(()),
        _ => field.name.fail(format!(
            "`{}` must be a value or a pointer, such as `float*`",
            field.name.value
        )),
    }
}

fn is_packed(case: &Case, index: usize) -> bool {
    let packs =
        |field: &Field| matches!(&field.origin, Origin::Packed(all) if all.contains(&index));
    case.fields.iter().any(packs)
}

fn is_in_state(case: &Case, index: usize) -> bool {
    let mut words = case.state.iter().flat_map(|setting| &setting.words);
    words.any(|it| matches!(it.1, Content::Address { field, .. } if field == index))
}

fn bind_one(index: usize, field: &Field, operand: &InlineOperand) -> Result<Option<Bound>> {
    let name = &field.name.value;
    let is_value = field.ty.shape == Shape::Value(1);
    let bytes = if is_value { field.ty.element.size() } else { 4 };
    match operand.location {
        _ if is_value && operand.is_read() && field.origin == Origin::Blank => field
            .name
            .fail(format!("the statement reads `{name}`, so it needs `data`")),
        OperandLocation::Constant(value) if field.constant() == Some(value) => Ok(None),
        OperandLocation::Constant(value) => field.name.fail(format!(
            "`{name}` is the integer constant {value} in the code"
        )),
        OperandLocation::Register(registers)
            if bytes.div_ceil(4) != u32::from(registers.count()) =>
        {
            field.name.fail(format!(
                "`{name}` is in {registers}, and its type has {bytes} bytes"
            ))
        }
        OperandLocation::Register(registers) => Ok(Some(Bound {
            index,
            registers,
            is_written: operand.is_written(),
            is_widened: is_value
                && (field.ty.element.scalar, bytes) == (Scalar::F16, 2)
                && registers.first().file() == RegisterFile::Aux,
        })),
    }
}

/// The value of the field at `index`, or its address if it has data in memory. A blank has no bytes.
pub(super) fn bytes_of(case: &Case, placement: &Placement, index: usize, worker: usize) -> Vec<u8> {
    let field = &case.fields[index];
    match (
        state::pointer(index, case, placement, worker),
        field.constant_on(worker),
    ) {
        (Some(address), _) => address.0.to_le_bytes().to_vec(),
        // A narrow integer is extended, as the compiler would.
        (None, Some(integer)) => integer.to_le_bytes().to_vec(),
        (None, None) if matches!(field.origin, Origin::Blank | Origin::Returned) => Vec::new(),
        (None, None) => state::value(field, case, placement, worker),
    }
}

impl Bound {
    /// What each of its registers starts with.
    pub(super) fn contents(
        &self,
        case: &Case,
        placement: &Placement,
        worker: usize,
    ) -> Vec<(Register, u32)> {
        let mut bytes = bytes_of(case, placement, self.index, worker);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word));
        self.registers.registers().zip(words).collect()
    }
}
