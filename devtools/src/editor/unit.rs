//! The assembly that an open file is part of.

use std::path::Path;

use ipu_asm::{Diagnostic, Files, Object, Survey};
use ipu_isa::Target;

use super::Settings;
use super::project::Origin;
use crate::analysis::Analysis;

pub(super) struct Unit {
    pub(super) survey: Survey,
    pub(super) target: Target,
    /// There is none if the code has errors, or is larger than a tile.
    pub(super) analysis: Option<Analysis>,
    /// The errors, warnings and lints.
    pub(super) diagnostics: Vec<Diagnostic>,
    /// Whether the open file is the one that was assembled.
    pub(super) is_source: bool,
}

impl Unit {
    /// A header with no origin is read by itself for its names. It would then lack what its
    /// includers give it, so nothing is said of its code.
    pub(super) fn new(
        path: &Path,
        origin: Option<&Origin>,
        settings: &Settings,
        files: &dyn Files,
    ) -> Option<Self> {
        let source = origin.map_or(path, |it| &it.source);
        let options = origin.map_or_else(|| settings.options(), |it| it.options(settings, files));
        let mut survey = ipu_asm::survey(source, files, &options).ok()?;
        let (mut diagnostics, mut object) = (
            std::mem::take(&mut survey.diagnostics),
            survey.object.take(),
        );
        if origin.is_none() {
            (diagnostics, object) = Default::default();
        }
        let fits = |object: &Object| object.code_size() <= options.target.memory_bytes() as usize;
        let analysis = object.filter(fits).map(|it| Analysis::new(it.code()));
        diagnostics.extend(analysis.iter().flat_map(|it| it.lints(files)));
        Some(Self {
            survey,
            target: options.target,
            analysis,
            diagnostics,
            is_source: source == path,
        })
    }
}
