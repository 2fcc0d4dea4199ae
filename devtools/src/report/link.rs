//! The report of `ipu link`.

use ipu_asm::{Image, LinkMap};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::DiagnosticReport;

/// Where the linker put everything.
#[derive(Clone, Debug, Serialize)]
pub struct LinkReport<'a> {
    target: &'a str,
    entry: Option<u32>,
    segments: Vec<Json>,
    sections: Vec<Json>,
    symbols: Map<String, Json>,
    diagnostics: Vec<DiagnosticReport>,
}

impl<'a> LinkReport<'a> {
    /// The report of what [`ipu_asm::link_with_map`] gave.
    pub fn new(image: &Image, map: &'a LinkMap) -> Self {
        let segments = image
            .segments()
            .iter()
            .map(|it| json!({"address": it.address.0, "size": it.bytes.len(), "code": it.is_code}));
        let sections = map.sections.iter().map(|it| {
            let address = it.address.map(|address| address.0);
            json!({"name": it.name, "object": it.object, "address": address, "size": it.size})
        });
        let globals = image.symbols().iter().filter(|symbol| symbol.is_global);
        let symbols = globals.map(|it| (it.name.to_string(), it.address.0.into()));
        Self {
            target: image.target().name(),
            entry: image.entry().map(|entry| entry.0),
            segments: segments.collect(),
            sections: sections.collect(),
            symbols: symbols.collect(),
            diagnostics: Vec::new(),
        }
    }
}
