//! The registers that hold the arguments and the result of a plain function.

use ipu_isa::abi::{Shape, VertexKind};
use ipu_isa::{Register, RegisterFile, RegisterGroup};

use super::operands::{Bound, check_shape};
use crate::case::{Case, Field, Origin};
use crate::error::Result;

/// Each argument takes the lowest free register or aligned pair of its file, as under the compiler.
pub(super) fn bind(case: &Case, kind: VertexKind) -> Result<Vec<Bound>> {
    let mut bound: Vec<Bound> = Vec::new();
    for (index, field) in case.fields.iter().enumerate() {
        check_shape(field)?;
        let is_written = field.origin == Origin::Returned;
        let is_free = |group: &RegisterGroup| {
            is_written || bound.iter().all(|other| !other.registers.overlaps(*group))
        };
        let Some(registers) = candidates(field, kind)?.find(is_free) else {
            let error = field
                .name
                .error(format!("no register is left for `{}`", field.name.value));
            return Err(error
                .help("arguments go in $m0 to $m3 and $a0 to $a5; a case puts none on the stack")
                .into());
        };
        bound.push(Bound {
            index,
            registers,
            is_written,
            is_widened: false,
        });
    }
    Ok(bound)
}

fn candidates(
    field: &Field,
    kind: VertexKind,
) -> Result<impl Iterator<Item = RegisterGroup> + use<>> {
    let (name, element) = (&field.name.value, field.ty.element);
    let is_value = field.ty.shape == Shape::Value(1);
    let count = match (element.scalar.size(), element.lanes) {
        _ if !is_value => 1,
        (1, lanes) if lanes > 1 || element.scalar.is_float() => {
            let error = field
                .name
                .error(format!("`{name}` cannot be passed in a register"));
            let help = "the calling convention has no rule for vectors of bytes or for `quarter`; pass a pointer, or the bits as an `unsigned`";
            return Err(error.help(help).into());
        }
        (1 | 2 | 4, 1) | (2, 2) => 1,
        (2, 4) | (4, 2) => 2,
        _ => {
            return field.name.fail(format!(
                "`{name}` must fit one register, or be a 64-bit vector such as `uint2` or `float2`"
            ));
        }
    };
    let (file, limit) = match is_value && element.scalar.is_float() {
        true if kind == VertexKind::Supervisor => {
            return field.name.fail(format!(
                "`{name}` needs an $a register, and the supervisor has none"
            ));
        }
        true => (RegisterFile::Aux, 6),
        false => (RegisterFile::Main, 4),
    };
    let firsts = (0..limit).step_by(count.into());
    Ok(firsts.filter_map(move |first| RegisterGroup::new(Register::new(file, first), count)))
}
