//! The report of `ipu link`.

use ipu_asm::{Image, LinkMap};
use serde::Serialize;

use super::DiagnosticReport;

/// Where the linker put everything.
#[derive(Clone, Debug, Serialize)]
pub struct LinkReport<'a> {
    target: &'a str,
    entry: Option<u32>,
    segments: Vec<Segment>,
    sections: Vec<Section<'a>>,
    symbols: serde_json::Map<String, serde_json::Value>,
    diagnostics: Vec<DiagnosticReport>,
}

#[derive(Clone, Debug, Serialize)]
struct Segment {
    address: u32,
    size: usize,
    code: bool,
}

#[derive(Clone, Debug, Serialize)]
struct Section<'a> {
    name: &'a str,
    object: &'a str,
    address: Option<u32>,
    size: usize,
}

impl<'a> LinkReport<'a> {
    /// The report of what [`ipu_asm::link_with_map`] gave.
    pub fn new(image: &Image, map: &'a LinkMap) -> Self {
        let segments = image.segments().iter().map(|segment| Segment {
            address: segment.address.0,
            size: segment.bytes.len(),
            code: segment.is_code,
        });
        let sections = map.sections.iter().map(|section| Section {
            name: &section.name,
            object: &section.object,
            address: section.address.map(|address| address.0),
            size: section.size,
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
