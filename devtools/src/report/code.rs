//! The reports of `ipu asm` and `ipu disasm`.

use std::path::Path;

use ipu_asm::{
    Binary, Diagnostic, Disassembly, InlineOperand, InlineStatement, Object, OperandLocation,
    Severity,
};
use ipu_isa::Target;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{DiagnosticReport, source};
use crate::analysis::{Analysis, Loop};

/// What the assembler made of one file.
#[derive(Debug)]
pub enum Product {
    /// An object.
    Object(Object),
    /// An object that is only to be saved.
    Elf(Vec<u8>),
    /// The source with its macros expanded.
    Text(String),
    /// The source has errors. Of a C++ file, these statements still got their operands.
    Nothing(Vec<InlineStatement>),
}

impl Product {
    /// The inline statements, unless it is of a kind that keeps none.
    pub fn statements(&self) -> Option<&[InlineStatement]> {
        match self {
            Self::Object(object) => Some(object.statements()),
            Self::Nothing(statements) => Some(statements),
            Self::Elf(_) | Self::Text(_) => None,
        }
    }
}

/// The products and diagnostics of some source files.
#[derive(Clone, Debug, Serialize)]
pub struct AsmReport {
    target: &'static str,
    files: Vec<Json>,
    diagnostics: Vec<DiagnosticReport>,
}

impl AsmReport {
    /// A report of no files yet.
    pub fn new(target: Target) -> Self {
        Self {
            target: target.name(),
            files: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// Adds a file with its diagnostics, and its listing if one is wanted.
    pub fn add(
        &mut self,
        path: &Path,
        product: &Product,
        found: &[Diagnostic],
        listing: Option<&Disassembly>,
    ) {
        let is_ok = found.iter().all(|it| it.severity != Severity::Error);
        let mut file = json!({"file": path.display().to_string(), "ok": is_ok});
        match product {
            Product::Object(object) => {
                file["code_bytes"] = object.code_size().into();
                file["data_bytes"] = object.data_size().into();
                file["symbols"] = object.exports().collect();
            }
            Product::Text(text) => file["text"] = json!(text),
            Product::Elf(_) | Product::Nothing(_) => {}
        }
        if let Some(statements) = product.statements() {
            file["statements"] = statements.iter().map(statement).collect();
        }
        if let Some(listing) = listing {
            file["rows"] = rows(listing).into();
        }
        self.files.push(file);
        self.diagnostics.extend(DiagnosticReport::all(found));
    }

    /// Gives the last file its loops.
    pub fn add_loops(&mut self, analysis: &Analysis) {
        let of_loop = |it: &Loop| {
            let first = &analysis.items[it.items.start];
            json!({
                "section": &*first.section,
                "address": first.address,
                "file": it.source.as_ref().map(|source| &*source.file),
                "line": it.source.as_ref().map(|source| source.line),
                "mode": it.mode.to_string(),
                "straight": it.is_straight,
                "cost": it.cost,
                "least_cost": it.least_cost,
                "empty_main": it.empty[0],
                "empty_aux": it.empty[1],
                "bytes_loaded": it.work.loaded,
                "bytes_stored": it.work.stored,
                "flops": it.work.all_flops(),
                "bound": (!it.has_more).then(|| it.bound.to_string()),
            })
        };
        if let Some(file) = self.files.last_mut() {
            file["loops"] = analysis.loops.iter().map(of_loop).collect();
        }
    }
}

fn statement(statement: &InlineStatement) -> Json {
    let operand = |operand: &InlineOperand| {
        let (register, value) = match operand.location {
            OperandLocation::Register(group) => (Some(group.to_string()), None),
            OperandLocation::Constant(value) => (None, Some(value)),
        };
        json!({
            "name": operand.name,
            "constraint": operand.constraint,
            "expression": operand.expression,
            "register": register,
            "value": value,
        })
    };
    json!({
        "number": statement.number,
        "symbol": statement.symbol,
        "line": statement.line,
        "context": statement.mode.to_string(),
        "operands": Vec::from_iter(statement.operands.iter().map(operand)),
        "clobbers": Vec::from_iter(statement.clobbers.iter().map(ToString::to_string)),
    })
}

/// The listing of an object or an image.
#[derive(Clone, Debug, Serialize)]
pub struct DisasmReport {
    target: &'static str,
    kind: &'static str,
    rows: Vec<Json>,
}

impl DisasmReport {
    /// The report of the `listing` of `binary`.
    pub fn new(binary: &Binary, listing: &Disassembly) -> Self {
        let kind = match binary {
            Binary::Object(_) => "object",
            Binary::Image(_) => "image",
        };
        let (target, rows) = (binary.target().name(), rows(listing));
        Self { target, kind, rows }
    }
}

fn rows(listing: &Disassembly) -> Vec<Json> {
    let rows = listing.rows.iter().filter(|row| !row.text.is_empty());
    Vec::from_iter(rows.map(|row| {
        let Some(contents) = &row.contents else {
            return json!({"text": row.text});
        };
        let (file, line) = source(contents.source.as_ref());
        json!({
            "text": row.text,
            "section": contents.section.to_string(),
            "address": contents.address,
            "size": contents.size,
            "words": contents.words,
            "file": file,
            "line": line,
        })
    }))
}
