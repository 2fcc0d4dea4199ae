//! The C++ that is appended to a file: the entry of a vertex, and an instance of a template.

use ipu_isa::WORKERS;
use ipu_isa::abi::VertexKind;

use super::classes::Entry;
use super::outline::Template;
use super::tokens::quote;
use crate::back::BUILT_IN;

/// The variable that points to the instance.
pub const INSTANCE: &str = "__ipu_instance";

/// A function of the state that runs `compute`. It stands at the line of `compute`.
///
/// Nothing else points into the state, so loads of fields can leave loops.
pub fn function(entry: &Entry, index: usize) -> String {
    let Entry {
        symbol,
        class,
        kind,
        at,
    } = entry;
    let (worker, argument) = match kind {
        VertexKind::Multi => (
            format!(
                "unsigned __worker; __asm__(\"get %0, $WSR\" : \"=r\"(__worker)); \
                 __worker &= 7; __builtin_assume(__worker < {WORKERS});"
            ),
            "__worker",
        ),
        _ => (String::new(), ""),
    };
    let (alias, symbol) = (format!("__ipu_class_{index}"), quote(symbol));
    let head = format!(
        "bool __ipu_entry_{index}({alias} &__restrict __state __attribute__((align_value(4))))"
    );
    let call = format!("__state.{alias}::compute({argument})");
    format!(
        "\n# {} {} 3\ntypedef {class} {alias}; {head} __asm__({symbol}); \
         __attribute__((flatten)) {head} {{ {worker} \
         return __builtin_choose_expr(__is_same(decltype({call}), void), ({call}, true), {call}); }}\n",
        at.line,
        quote(&at.file),
    )
}

/// Makes the instance with these `<arguments>`, which are looked up in the template's namespace.
pub fn instance(template: &Template, arguments: &str) -> String {
    let Template {
        namespace, name, ..
    } = template;
    let (open, close) = match namespace.strip_suffix("::") {
        Some(namespace) => (format!("namespace {namespace} {{"), "}"),
        None => (String::new(), ""),
    };
    format!(
        "\n# 1 \"{BUILT_IN}instance\" 3\n{open} typedef {name}{arguments} __ipu_class; {close} \
         static_assert(sizeof({namespace}__ipu_class)); \
         {namespace}__ipu_class *{INSTANCE};\n"
    )
}
