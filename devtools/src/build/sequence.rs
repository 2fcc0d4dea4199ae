//! One image for all the vertices of a sequence.

use std::sync::Arc;

use ipu_asm::{Files, Image};
use ipu_compiler::Wanted;
use ipu_isa::abi::VertexKind;

use super::agree::Signature;
use super::code::{Code, link_options, objects};
use super::cpp::{self, Units};
use super::{CheckingBuild, Program, entry};
use crate::case::{Case, sources};
use crate::error::{Error, Result};

/// Builds each vertex alone, which finds its symbol and its errors, and then all of them together.
pub(super) fn build(case: &Case, files: &dyn Files) -> Result<Code> {
    let steps = case.steps.iter().map(|step| Code::build(&step.case, files));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    let symbols = Vec::from_iter(steps.iter().filter_map(|step| step.symbol()));
    let Some((first, rest)) = symbols.split_first() else {
        // The source is a linked image.
        let image = steps[0].image.clone();
        return Ok(Code {
            steps,
            ..Code::of_image(image)
        });
    };
    let options = (rest.iter()).fold(link_options((*first).to_owned()), |it, &next| {
        it.entry(next)
    });
    let target = steps[0].image.target();
    let (mut objects, mut warnings) = objects(case, sources::open(case, files)?, target, files)?;
    let mut checking = None;
    if cpp::sources(case).next().is_some() && ipu_asm::link(&objects, &options).is_err() {
        let wanted = steps
            .iter()
            .zip(&symbols)
            .map(|(step, &symbol)| match &step.signature {
                Some(Signature::Class(found)) => Wanted::Vertex(found.class.name.clone()),
                _ => Wanted::Symbol(symbol.to_owned()),
            });
        let units = Units::open(case, target, files)?;
        let wanted = Vec::from_iter(wanted);
        let compiled = units.compile_all(&objects, &wanted)?;
        let build = CheckingBuild::new(units.units, objects.clone(), wanted, options.clone());
        checking = Some(Arc::new(build));
        for unit in compiled {
            objects.push(unit.object);
            warnings.extend(unit.warnings);
        }
    }
    let image: Image =
        ipu_asm::link(&objects, &options).map_err(|error| Error::Code(error.diagnostics(files)))?;
    Ok(Code {
        link: Some((objects, options)),
        warnings,
        steps,
        checking,
        ..Code::of_image(image)
    })
}

impl Code {
    /// The symbol that it was linked from.
    fn symbol(&self) -> Option<&str> {
        let (_, options) = self.link.as_ref()?;
        options.entries.first().map(String::as_str)
    }

    /// Adds the program of each step to that of the whole sequence.
    pub(super) fn with_steps(&self, case: &Case, whole: Program) -> Result<Program> {
        let steps = self.steps.iter().zip(&case.steps).map(|(code, step)| {
            Ok(Program {
                entry: entry::in_image(&step.case.entry, code.symbol(), &whole.image)?,
                kind: step.case.class().kind,
                is_compiled: code.signature.is_some(),
                ..whole.clone()
            })
        });
        let steps: Vec<_> = steps.collect::<Result<_>>()?;
        Ok(Program {
            is_compiled: whole.is_compiled || steps.iter().any(|step| step.is_compiled),
            steps,
            ..whole
        })
    }
}

impl Program {
    /// The kind of launch that starts every context which runs any of its code.
    pub fn widest_kind(&self) -> VertexKind {
        let is_used = |kind: &VertexKind| self.steps.iter().any(|step| step.kind == *kind);
        let wider = [VertexKind::Supervisor, VertexKind::Multi];
        wider.into_iter().find(is_used).unwrap_or(self.kind)
    }
}
