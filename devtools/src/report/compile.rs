//! The report of `ipu cc`.

use ipu_compiler::Compiled;
use serde::Serialize;

use super::DiagnosticReport;

/// What the compiler made of a C++ file.
#[derive(Clone, Debug, Serialize)]
pub struct CompileReport<'a> {
    file: String,
    target: &'static str,
    compiler: &'a str,
    code_bytes: usize,
    data_bytes: usize,
    symbols: Vec<&'a str>,
    assembly: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    dumps: &'a str,
    diagnostics: Vec<DiagnosticReport>,
}

impl<'a> CompileReport<'a> {
    /// The report of what `compiler` has compiled.
    pub fn new(compiled: &'a Compiled, compiler: &'a str) -> Self {
        let object = &compiled.object;
        Self {
            file: compiled.path.display().to_string(),
            target: object.target().name(),
            compiler,
            code_bytes: object.code_size(),
            data_bytes: object.data_size(),
            symbols: object.exports().collect(),
            assembly: &compiled.assembly,
            dumps: &compiled.dumps,
            diagnostics: DiagnosticReport::all(&compiled.warnings),
        }
    }
}
