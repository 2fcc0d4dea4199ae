//! What the checkers found in an operation, as messages and as JSON.

use ipu_asm::{Diagnostic, Image, MemoryFiles};
use ipu_devtools::Finding;
use ipu_devtools::report::FindingReport;
use ipu_host::GraphFinding;
use serde_json::{Value, json};

/// A finding with its place in the graph and its source lines.
pub(super) struct Found {
    placed: GraphFinding,
    located: Finding,
}

impl Found {
    pub(super) fn new(placed: &GraphFinding, image: &Image) -> Self {
        Self {
            placed: placed.clone(),
            located: Finding::new(placed.finding.clone(), image),
        }
    }

    pub(super) fn diagnostic(&self) -> Diagnostic {
        let diagnostic = self.located.diagnostic(&MemoryFiles::new());
        diagnostic.note(format!("on {}", self.placed.place()), None)
    }

    pub(super) fn json(&self) -> Value {
        let (placed, mut value) = (&self.placed, json!(FindingReport::new(&self.located)));
        value["tile"] = json!(placed.tile.0);
        value["tiles"] = json!(placed.tiles.len());
        value["compute_set"] = json!(placed.compute_set);
        value["vertex"] = json!(placed.vertex.as_ref().map(|vertex| vertex.0));
        value["class"] = json!(placed.vertex.as_ref().map(|vertex| &vertex.1));
        value
    }
}
