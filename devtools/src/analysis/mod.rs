//! What can be said of code without running it: the cost of each loop, and lints.
//!
//! ```
//! use ipu_asm::{MemoryFiles, Options, assemble};
//! use ipu_devtools::analysis::Analysis;
//! use ipu_isa::Target;
//!
//! let source = ".globl k
//! k:  ld32step $a0, $mzero, $m0+=, 1
//!     f32add $a1, $a1, $a2
//!     brnzdec $m1, k
//!     exitz $mzero";
//! let files = MemoryFiles::new().with("k.S", source);
//! let analysis = Analysis::new(assemble("k.S", &files, &Options::new(Target::Ipu2))?.object.code());
//! assert_eq!(analysis.loops[0].cost, 3);
//! assert!(analysis.lints(&files)[0].message.contains("could be one bundle"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cost;
mod flow;
mod lints;
mod liveness;
mod loops;

use flow::Flow;
pub(crate) use flow::is_nop;
use ipu_asm::{CodeItem, Diagnostic, Disassembly, Files};
use ipu_isa::Mode;
pub use loops::{Bound, Loop};

/// The code of an object or an image, with its loops.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The instructions and bundles, in order.
    pub items: Vec<CodeItem>,
    /// In the order of their first items, and outer ones before inner ones.
    pub loops: Vec<Loop>,
    flow: Flow,
}

impl Analysis {
    /// Takes [`Object::code`](ipu_asm::Object::code) or [`Image::code`](ipu_asm::Image::code).
    pub fn new(items: Vec<CodeItem>) -> Self {
        let flow = Flow::new(&items);
        let loops = loops::find(&items, &flow);
        Self { items, loops, flow }
    }

    /// Who runs an item, if the code around it suits only one kind of context.
    pub fn mode(&self, item: usize) -> Option<Mode> {
        self.flow.modes[item]
    }

    /// The slots that a worker takes for an item, on ordinary operands, and if it branches.
    pub fn slots(&self, item: usize) -> u64 {
        cost::slots(&self.items, item, true)[1]
    }

    /// Hints for faster or simpler code, in the order of the code. `files` supplies the lines to quote.
    pub fn lints(&self, files: &dyn Files) -> Vec<Diagnostic> {
        lints::find(self, files)
    }

    /// Puts the costs of each loop above it, in a listing of the same code.
    pub fn annotate(&self, listing: &mut Disassembly) {
        listing.add_comments(self.loops.iter().flat_map(|it| {
            let first = &self.items[it.items.start];
            [
                format!("Loop: {}", it.headline()),
                format!("      {}", it.details()),
            ]
            .map(|text| (&*first.section, first.address, text))
        }));
    }
}
