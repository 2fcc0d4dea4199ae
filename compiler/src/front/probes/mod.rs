//! Adds the probes through which the checkers see local variables.
//!
//! They go into clang's IR before LLVM optimises it, so no fault has yet been erased. A probe is a
//! few `add $mzero, $mN, CODE`, which do nothing. `check/src/locals/` reads them.

mod function;
mod line;
mod variable;

use std::fmt::Write;

use crate::ir::Metadata;
use function::Body;

/// The prefix of the constants that describe variables.
pub const DESCRIPTION: &str = "__ipu_local_";

/// The bytes on each side of an array that belong to no variable.
const GAP: u32 = 8;

/// The code of each operand but a probe's last.
const OPERAND: u32 = 0x7d00;

/// The code of the last operand, which says what the probe is.
#[derive(Clone, Copy)]
enum Probe {
    /// A variable's address and description: its frame has begun.
    Enter = 0x7d01,
    /// The same: its frame ends.
    Leave,
    /// The same: it has no value.
    Unset,
    /// An array, its length, and the index of an element that is used.
    Element,
    /// The same for an element whose address is taken, which may be one past the end.
    Position,
    /// The pointer that an access is derived from, and its start and end. It needs a value.
    Read,
    /// The same for a load that may only move unset bits.
    Load,
    /// The same for a store.
    Store,
    /// The same for what `memcpy` and its kin read.
    CopyFrom,
    /// The same for what they write.
    CopyTo,
    /// Like `Enter`, for a variable that lies in its caller's frame and may have no gaps.
    Borrow,
}

impl Probe {
    /// A line of IR. Each operand comes with its type.
    fn call(self, operands: &[&str], debug: Option<&str>) -> String {
        let code = |index| match index + 1 == operands.len() {
            true => self as u32,
            false => OPERAND,
        };
        let adds = (0..operands.len()).map(|it| format!("add $$mzero, ${it}, {}", code(it)));
        format!(
            "  call void asm sideeffect \"{}\", \"{}~{{memory}}\"({}) nounwind{}\n",
            Vec::from_iter(adds).join("\\0A  "),
            "r,".repeat(operands.len()),
            operands.join(", "),
            debug.map_or(String::new(), |it| format!(", !dbg {it}")),
        )
    }
}

/// How one module is probed.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Whether a pointer's type is written `T*`, as in clang 14.
    pub has_typed_pointers: bool,
    /// Whether other files call it, and may so pass it pointers to their variables.
    pub is_called: bool,
}

/// The module with its probes, unless it needs none.
pub fn insert(text: &str, metadata: &Metadata, setting: Setting) -> Option<String> {
    let (mut parts, mut lines) = (Vec::new(), text.lines());
    while let Some(line) = lines.next() {
        let body = line.starts_with("define ").then(|| {
            let body = lines.by_ref().take_while(|it| *it != "}");
            Body::read(line, body, metadata)
        });
        parts.push((line, body));
    }
    let bodies = || parts.iter().filter_map(|it| it.1.as_ref());
    let follows_pointers = setting.is_called || bodies().any(Body::lets_address_out);
    if !follows_pointers && !bodies().any(Body::has_variables) {
        return None;
    }
    let mut output = Output {
        text: String::with_capacity(2 * text.len()),
        descriptions: Vec::new(),
        has_typed_pointers: setting.has_typed_pointers,
        follows_pointers,
    };
    for (line, body) in &parts {
        _ = writeln!(output.text, "{line}");
        if let Some(body) = body {
            body.write(&mut output);
            output.text += "}\n";
        }
    }
    for (number, text) in output.descriptions.iter().enumerate() {
        let bytes = String::from_iter(text.bytes().map(|it| format!("\\{it:02X}")));
        _ = writeln!(
            output.text,
            "@{DESCRIPTION}{number} = internal constant [{} x i8] c\"{bytes}\\00\"",
            text.len() + 1
        );
    }
    Some(output.text)
}

/// The probed module, as it grows.
struct Output {
    text: String,
    descriptions: Vec<String>,
    has_typed_pointers: bool,
    /// Whether any pointer may lead to a watched variable.
    follows_pointers: bool,
}

impl Output {
    /// The operand for a pointer to a `ty`.
    fn pointer(&self, ty: &str, value: &str) -> String {
        match self.has_typed_pointers {
            true => format!("{ty}* {value}"),
            false => format!("ptr {value}"),
        }
    }

    /// The operand for a new description.
    fn describe(&mut self, text: &str) -> String {
        let name = format!("@{DESCRIPTION}{}", self.descriptions.len());
        self.descriptions.push(text.into());
        self.pointer(&format!("[{} x i8]", text.len() + 1), &name)
    }
}

/// Puts gaps around the variables that can hold arrays, so that a pointer just outside one is not
/// taken for a pointer into its neighbour.
pub fn separate_arrays(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for (number, line) in text.lines().enumerate() {
        let gap = |side| format!("  %gap.{side}.{number} = alloca [{GAP} x i8], align 4");
        _ = match line.split_once(" = alloca ") {
            Some((_, ty)) if ["[", "%", "{", "<{"].iter().any(|it| ty.starts_with(it)) => {
                writeln!(spaced, "{}\n{line}\n{}", gap("before"), gap("after"))
            }
            _ => writeln!(spaced, "{line}"),
        };
    }
    spaced
}
