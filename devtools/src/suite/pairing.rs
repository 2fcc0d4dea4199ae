//! Running two versions of a case at every point that their sweeps share.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ipu_asm::{Diagnostic, DiskFiles};
use ipu_emulator::Engine;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::build::Programs;
use crate::case::{CaseFile, Overrides, Point};
use crate::error::Result;
use crate::outcome::Outcome;
use crate::profile::Profile;
use crate::run::Run;

const MAX_PAIRS: usize = 40_000;

/// The runs of an old and a new case.
pub(super) struct Pairings {
    /// One for each two points that agree in the parameters of both sweeps. Never empty.
    pub(super) pairs: Vec<Pairing>,
    /// How many points of each case have no partner.
    pub(super) unpaired: [usize; 2],
}

/// The two versions at one point.
pub(super) struct Pairing {
    /// The parameters of both.
    pub(super) point: Point,
    /// The old run and the new, each with the point of its own sweep. Outputs are not kept.
    pub(super) runs: [(Point, Outcome); 2],
    /// The outputs of both that differ.
    pub(super) changed: Vec<String>,
}

/// The case file of one version.
pub(super) struct Side {
    file: CaseFile,
    overrides: Overrides,
    programs: Programs,
}

impl Side {
    pub(super) fn open(path: &Path, overrides: &Overrides) -> Result<Self> {
        Ok(Self {
            file: CaseFile::open_at(path, &DiskFiles, overrides)?,
            overrides: overrides.clone(),
            programs: Programs::default(),
        })
    }

    fn has(&self, name: &str) -> bool {
        self.file.points[0].get(name).is_some()
    }

    /// The points that are asked for. A parameter that only `other` has is left to it.
    fn points(&self, other: &Self) -> Result<Vec<&Point>> {
        let mut overrides = self.overrides.clone();
        (overrides.point.0).retain(|(name, _)| self.has(name) || !other.has(name));
        self.file.select(&overrides)
    }

    fn run(&self, point: &Point) -> Result<Outcome> {
        let case = self.file.case(point, &DiskFiles, &self.overrides)?;
        Ok(Run::load(&case, &*self.programs.get(&case, &DiskFiles)?)?.finish(Engine::Fast))
    }

    pub(super) fn profile(&self, path: &Path, point: &Point) -> Result<Profile> {
        let case = self.file.case(point, &DiskFiles, &self.overrides)?;
        let program = self.programs.get(&case, &DiskFiles)?;
        let mut run = Run::load(&case, &program)?;
        run.focus(None, Engine::Fast)?;
        Ok(Profile::of_run(path, &case, &program, &mut run).1)
    }
}

impl Pairings {
    /// Runs both cases at the shared points that their overrides ask for.
    pub(super) fn run(old: &Side, new: &Side) -> Result<Self> {
        let (olds, news) = (old.points(new)?, new.points(old)?);
        let mut shared = olds[0].names();
        shared.retain(|name| new.has(name));
        let mut partners = HashMap::<_, Vec<_>>::new();
        for &point in &news {
            partners
                .entry(point.project(&shared))
                .or_default()
                .push(point);
        }
        let pairs = olds.iter().flat_map(|&point| {
            let partners = partners.get(&point.project(&shared)).into_iter().flatten();
            partners.map(move |&partner| [point, partner])
        });
        let pairs: Vec<_> = pairs.take(MAX_PAIRS + 1).collect();
        if pairs.is_empty() {
            let message = format!(
                "the two sweeps share no point: one starts at {}, and the other at {}",
                olds[0], news[0]
            );
            return Err(Diagnostic::error(message).into());
        } else if pairs.len() > MAX_PAIRS {
            let error = Diagnostic::error(format!(
                "the two sweeps make over {MAX_PAIRS} pairs of runs"
            ));
            return Err(error.help("pick some with `--point`").into());
        }
        let paired = |side: usize| {
            pairs
                .iter()
                .map(|it| it[side])
                .collect::<HashSet<_>>()
                .len()
        };
        let unpaired = [olds.len() - paired(0), news.len() - paired(1)];
        let run = |points: [&Point; 2]| {
            Ok(Pairing::new(
                points,
                [old.run(points[0])?, new.run(points[1])?],
            ))
        };
        let pairs: Vec<Result<_>> = pairs.into_par_iter().map(run).collect();
        let pairs = pairs.into_iter().collect::<Result<_>>()?;
        Ok(Self { pairs, unpaired })
    }
}

impl Pairing {
    fn new(points: [&Point; 2], [old, new]: [Outcome; 2]) -> Self {
        let (before, after) = (old.all_outputs(), new.all_outputs());
        let changed = before
            .iter()
            .filter(|was| (after.iter()).any(|is| is.name == was.name && is.data != was.data));
        let version = |point: &Point, outcome| {
            let (outputs, tiles) = Default::default();
            (
                point.clone(),
                Outcome {
                    outputs,
                    tiles,
                    ..outcome
                },
            )
        };
        Self {
            point: (points[1].0.iter()).fold(points[0].clone(), |all, it| all.with(&it.0, &it.1)),
            changed: changed.map(|output| output.name.clone()).collect(),
            runs: [version(points[0], old), version(points[1], new)],
        }
    }
}
