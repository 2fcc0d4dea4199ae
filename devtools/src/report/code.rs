//! The reports of `ipu asm` and `ipu disasm`.

use std::path::Path;

use ipu_asm::{
    Binary, Diagnostic, Disassembly, InlineOperand, InlineStatement, Object, OperandLocation,
    Severity,
};
use ipu_isa::Target;
use serde::Serialize;

use super::{DiagnosticReport, Source};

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
    files: Vec<File>,
    diagnostics: Vec<DiagnosticReport>,
}

#[derive(Clone, Debug, Serialize)]
struct File {
    file: String,
    ok: bool,
    #[serde(flatten)]
    contents: Option<Contents>,
    #[serde(skip_serializing_if = "Option::is_none")]
    statements: Option<Vec<Statement>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Vec<Row>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Contents {
    Object {
        code_bytes: usize,
        data_bytes: usize,
        symbols: Vec<String>,
    },
    Text {
        text: String,
    },
}

#[derive(Clone, Debug, Serialize)]
struct Statement {
    number: usize,
    symbol: String,
    line: u32,
    context: String,
    operands: Vec<Operand>,
    clobbers: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Operand {
    name: String,
    constraint: String,
    expression: String,
    register: Option<String>,
    value: Option<i64>,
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
        let contents = match product {
            Product::Object(object) => Some(Contents::Object {
                code_bytes: object.code_size(),
                data_bytes: object.data_size(),
                symbols: object.exports().map(String::from).collect(),
            }),
            Product::Text(text) => Some(Contents::Text { text: text.clone() }),
            Product::Elf(_) | Product::Nothing(_) => None,
        };
        self.files.push(File {
            file: path.display().to_string(),
            ok: found.iter().all(|it| it.severity != Severity::Error),
            contents,
            statements: (product.statements()).map(|all| all.iter().map(statement).collect()),
            rows: listing.map(rows),
        });
        self.diagnostics.extend(DiagnosticReport::all(found));
    }
}

fn statement(statement: &InlineStatement) -> Statement {
    let operand = |operand: &InlineOperand| {
        let (register, value) = match operand.location {
            OperandLocation::Register(group) => (Some(group.to_string()), None),
            OperandLocation::Constant(value) => (None, Some(value)),
        };
        Operand {
            name: operand.name.clone(),
            constraint: operand.constraint.clone(),
            expression: operand.expression.clone(),
            register,
            value,
        }
    };
    Statement {
        number: statement.number,
        symbol: statement.symbol.clone(),
        line: statement.line,
        context: statement.mode.to_string(),
        operands: statement.operands.iter().map(operand).collect(),
        clobbers: statement.clobbers.iter().map(ToString::to_string).collect(),
    }
}

/// The listing of an object or an image.
#[derive(Clone, Debug, Serialize)]
pub struct DisasmReport {
    target: &'static str,
    kind: &'static str,
    rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
struct Row {
    text: String,
    #[serde(flatten)]
    bytes: Option<RowBytes>,
}

#[derive(Clone, Debug, Serialize)]
struct RowBytes {
    section: String,
    address: u32,
    size: u32,
    words: Vec<u32>,
    #[serde(flatten)]
    source: Source,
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

fn rows(listing: &Disassembly) -> Vec<Row> {
    let rows = listing.rows.iter().filter(|row| !row.text.is_empty());
    Vec::from_iter(rows.map(|row| Row {
        text: row.text.clone(),
        bytes: row.contents.as_ref().map(|contents| RowBytes {
            section: contents.section.to_string(),
            address: contents.address,
            size: contents.size,
            words: contents.words.clone(),
            source: Source::new(contents.source.as_ref()),
        }),
    }))
}
