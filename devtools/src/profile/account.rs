//! The cycles of a run's instructions, gathered in each of the ways that a profile shows.

use ipu_asm::{Files, Image};

use super::functions::Functions;
use super::sites::Sites;
use super::{Function, Loop, SourceFile, listing, loops};
use crate::analysis::Analysis;

pub(super) struct Account {
    pub(super) files: Vec<SourceFile>,
    pub(super) functions: Vec<Function>,
    pub(super) loops: Vec<Loop>,
}

impl Account {
    pub(super) fn new(sites: &Sites, image: &Image, files: &dyn Files) -> Self {
        let mut sites = Vec::from_iter(&sites.all);
        sites.sort_by_key(|site| site.key);
        let analysis = Analysis::new(image.code());
        let functions = Functions::new(&sites, image, &analysis.items);
        Self {
            files: listing::list(&sites, &functions, &analysis.items, image, files),
            loops: loops::measure(&sites, image, &analysis, &functions),
            functions: functions.all,
        }
    }
}
