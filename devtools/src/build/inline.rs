//! What a case tells the assembler about the operands of an inline statement.

use ipu_asm::InlineOptions;
use ipu_isa::abi::RegisterClass;

use crate::case::{Case, Entry};

pub(crate) fn options(case: &Case) -> InlineOptions {
    let mut options = InlineOptions::new();
    if let Entry::Statement(number) = case.entry.value {
        options = options.only(number).sequence(&case.statements.sequence);
    }
    for field in &case.fields {
        let name = &field.name.value;
        if let Some(class) = RegisterClass::of_type(&field.ty) {
            options = options.class(name, class);
        }
        if let Some(constant) = field.constant() {
            options = options.constant(name, constant);
        }
    }
    options
}
