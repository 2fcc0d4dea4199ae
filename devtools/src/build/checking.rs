//! The checking build of a case: the same code, with probes on the local variables of its C++.

use std::sync::OnceLock;

use ipu_asm::{Image, LinkOptions, Object};
use ipu_compiler::{Unit, Wanted};

use super::Program;
use crate::error::Error;

/// What the build is made from. It is made only when a checked run asks for it.
#[derive(Debug)]
pub(crate) struct CheckingBuild {
    units: Vec<Unit>,
    /// The code that is not compiled.
    objects: Vec<Object>,
    wanted: Vec<Wanted>,
    options: LinkOptions,
    image: OnceLock<Result<Option<Image>, String>>,
}

impl CheckingBuild {
    pub(super) fn new(
        units: Vec<Unit>,
        objects: Vec<Object>,
        wanted: Vec<Wanted>,
        options: LinkOptions,
    ) -> Self {
        Self {
            units: units.into_iter().map(Unit::checking_locals).collect(),
            objects,
            wanted,
            options,
            image: OnceLock::new(),
        }
    }

    fn link(&self) -> Result<Option<Image>, String> {
        let units = Vec::from_iter(&self.units);
        let compiled = ipu_compiler::complete_link(&self.objects, &units, &self.wanted)
            .map_err(|error| Error::from(error).reason())?;
        if !compiled.iter().any(|it| it.has_checked_locals()) {
            return Ok(None);
        }
        let mut objects = self.objects.clone();
        objects.extend(compiled.into_iter().map(|it| it.object));
        let image = ipu_asm::link(&objects, &self.options);
        image.map(Some).map_err(|error| error.to_string())
    }
}

impl Program {
    /// Its checking build, unless no local variable can go wrong. An error is the reason in words.
    pub(crate) fn checking_build(&self) -> Result<Option<Self>, String> {
        let Some(build) = &self.checking else {
            return Ok(None);
        };
        let image = build.image.get_or_init(|| build.link()).clone()?;
        Ok(image.and_then(|image| self.with_image(&image, &build.options.entries)))
    }

    /// The same program in another image. `entries` has the symbol of each of its steps.
    fn with_image(&self, image: &Image, entries: &[String]) -> Option<Self> {
        let steps = self.steps.iter().zip(entries.chunks(1));
        let steps = steps.map(|(step, entry)| step.with_image(image, entry));
        Some(Self {
            image: image.clone(),
            entry: image.symbol(entries.first()?)?.address,
            stack: super::stack_needed(image),
            steps: steps.collect::<Option<_>>()?,
            checking: None,
            ..self.clone()
        })
    }
}
