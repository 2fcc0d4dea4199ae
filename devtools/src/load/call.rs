//! The registers that hold the arguments and the result of a plain function.

use ipu_isa::abi::{RegisterClass, Shape, VertexKind};
use ipu_isa::{RegisterFile, RegisterGroup};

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
        let Some(registers) = class(field, kind)?.arguments().find(is_free) else {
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

fn class(field: &Field, kind: VertexKind) -> Result<RegisterClass> {
    let (name, element) = (&field.name.value, field.ty.element);
    let is_value = field.ty.shape == Shape::Value(1);
    if is_value && element.scalar.size() == 1 && (element.lanes > 1 || element.scalar.is_float()) {
        let error = (field.name).error(format!("`{name}` cannot be passed in a register"));
        let help = "the calling convention has no rule for vectors of bytes or for `quarter`; pass a pointer, or the bits as an `unsigned`";
        return Err(error.help(help).into());
    }
    match RegisterClass::of_type(&field.ty).filter(|_| !(is_value && element.is_too_wide())) {
        None => field.name.fail(format!(
            "`{name}` must fit one register, or be a 64-bit vector such as `uint2` or `float2`"
        )),
        Some(class) if class.shape().0 == RegisterFile::Aux && kind == VertexKind::Supervisor => {
            let problem = format!("`{name}` needs an $a register, and the supervisor has none");
            field.name.fail(problem)
        }
        Some(class) => Ok(class),
    }
}
