//! What a case tells the assembler about the operands of an inline statement.

use std::path::PathBuf;

use ipu_asm::InlineOptions;
use ipu_isa::abi::RegisterClass;

use crate::case::{Case, Entry, Located};
use crate::error::Result;

pub(crate) fn options(case: &Case, source: &Located<PathBuf>) -> Result<InlineOptions> {
    let Entry::Statement(number) = case.entry.value else {
        let error = source.error(format!(
            "the C++ of {} cannot be run",
            source.value.display()
        ));
        return Err(error
            .help("add the vertex's assembly to `sources`, or run one of the file's `asm` statements with `asm = N`")
            .into());
    };
    let mut options = InlineOptions::new().only(number);
    for field in &case.fields {
        let name = &field.name.value;
        if let Some(class) = RegisterClass::of_type(&field.ty) {
            options = options.class(name, class);
        }
        if let Some(constant) = field.constant() {
            options = options.constant(name, constant);
        }
    }
    Ok(options)
}
