//! Choosing vertices of a running graph, and saying why none was found.

use std::collections::BTreeSet;
use std::fmt;

use ipu_host::numbers::counted;
use ipu_host::{Executable, PlacedVertex, TileId, TileStage};

use crate::error::nearest;

/// The most names or ranges that a message lists.
const MOST_LISTED: usize = 40;

/// Which vertices of a run are wanted. The default is all of them.
///
/// Vertices count in one order on any number of threads: by superstep, by tile, and by launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// Only this class. A name without `<...>` stands for every instance of a template.
    pub class: Option<String>,
    /// Only in compute sets of this name.
    pub compute_set: Option<String>,
    /// Only within this outermost [phase](ipu_host::Program::phase).
    pub phase: Option<String>,
    /// Only on this tile.
    pub tile: Option<TileId>,
    /// Only in the superstep with this [index](ipu_host::Superstep::index).
    pub superstep: Option<u64>,
    /// Only at this place in its compute set.
    pub index: Option<usize>,
    /// How many of the vertices that match all this are passed over first.
    pub skip: u64,
}

/// Where and when a vertex runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// Its place in its compute set, and its class. The runtime's own code has neither.
    pub vertex: Option<(usize, String)>,
    /// The name of its compute set.
    pub compute_set: String,
    /// The outermost phase around that.
    pub phase: Option<String>,
    /// Its tile.
    pub tile: TileId,
    /// The index of its superstep.
    pub superstep: u64,
}

impl Site {
    pub(crate) fn new(stage: &TileStage, vertex: Option<&PlacedVertex>) -> Self {
        Self {
            vertex: vertex.map(|vertex| (vertex.index, vertex.class.name.clone())),
            compute_set: stage.name().to_owned(),
            phase: stage.phase().map(str::to_owned),
            tile: stage.id(),
            superstep: stage.superstep(),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.vertex {
            Some((index, class)) => write!(f, "vertex {index} (`{class}`)")?,
            None => f.write_str("the runtime's code")?,
        }
        write!(f, " of compute set `{}` on {}", self.compute_set, self.tile)?;
        write!(f, ", in superstep {}", self.superstep)?;
        (self.phase.iter()).try_for_each(|phase| write!(f, " (phase `{phase}`)"))
    }
}

/// A choice that no vertex meets. The message lists what there is to choose from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NoMatch(String);

impl Choice {
    /// The vertices of a class.
    pub fn of_class(class: &str) -> Self {
        Self {
            class: Some(class.to_owned()),
            ..Self::default()
        }
    }

    /// One vertex, as a [fault](ipu_host::VertexFault) or a [`Site`] names it.
    pub fn at(superstep: u64, index: usize) -> Self {
        Self {
            superstep: Some(superstep),
            index: Some(index),
            ..Self::default()
        }
    }
}

/// Applies the conditions of a choice in turn, and notes what each had to choose from.
#[derive(Default)]
pub(super) struct Sieve {
    choice: Choice,
    classes: Offered<String>,
    sets: Offered<String>,
    phases: Offered<String>,
    tiles: Offered<u64>,
    supersteps: Offered<u64>,
    indices: Offered<u64>,
    /// How many vertices have met them all.
    pub(super) matches: u64,
}

/// The values that one condition has been tried on.
#[derive(Default)]
struct Offered<T> {
    values: BTreeSet<T>,
    is_met: bool,
}

impl Offered<String> {
    fn admits(&mut self, wanted: &Option<String>, name: Option<&str>) -> bool {
        let (Some(wanted), Some(name)) = (wanted, name) else {
            return wanted.is_none();
        };
        if !self.values.contains(name) {
            self.values.insert(name.to_owned());
        }
        let is_met = name == wanted || name.split('<').next() == Some(wanted);
        self.is_met |= is_met;
        is_met
    }

    fn cure(&self, wanted: &str, plural: &str) -> String {
        let names = || self.values.iter().map(String::as_str);
        match nearest(wanted, names()) {
            None => format!("there are no {plural}"),
            Some(near) => {
                let all = listed(names().map(|name| format!("`{name}`")).collect());
                format!("did you mean `{near}`? The {plural} are {all}")
            }
        }
    }
}

impl Offered<u64> {
    fn admits(&mut self, wanted: Option<u64>, number: u64) -> bool {
        let Some(wanted) = wanted else { return true };
        self.values.insert(number);
        self.is_met |= number == wanted;
        number == wanted
    }

    fn cure(&self, plural: &str) -> String {
        let numbers = Vec::from_iter(self.values.iter().copied());
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        match numbers.is_empty() {
            true => "the run has no vertices".to_owned(),
            false => format!("the {plural} are {}", listed(runs.collect())),
        }
    }
}

fn listed(mut items: Vec<String>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    if more > 0 {
        items.splice(MOST_LISTED.., [format!("and {more} more")]);
    }
    items.join(", ")
}

impl Sieve {
    pub(super) fn new(choice: Choice) -> Self {
        Self {
            choice,
            ..Self::default()
        }
    }

    /// Refuses, without a run, a class, compute set or tile that the graph does not have.
    pub(super) fn foresee(choice: &Choice, executable: &Executable) -> Result<(), NoMatch> {
        let mut sieve = Self::new(Choice {
            phase: None,
            superstep: None,
            index: None,
            skip: 0,
            ..choice.clone()
        });
        let mut vertices = executable.vertices();
        let exists = vertices.any(|it| sieve.admits_place(it.class, it.compute_set, it.tile));
        // A graph of copies alone can still fault.
        match exists || *choice == Choice::default() {
            true => Ok(()),
            false => Err(sieve.no_match()),
        }
    }

    fn admits_place(&mut self, class: &str, compute_set: &str, tile: TileId) -> bool {
        let choice = &self.choice;
        self.classes.admits(&choice.class, Some(class))
            && self.sets.admits(&choice.compute_set, Some(compute_set))
            && (self.tiles).admits(choice.tile.map(|tile| tile.0.into()), tile.0.into())
    }

    /// Whether the choice takes this vertex, which is the next one of the run.
    pub(super) fn admits(&mut self, stage: &TileStage, vertex: &PlacedVertex) -> bool {
        let index = self.choice.index.map(|index| index as u64);
        let is_match = self.admits_place(&vertex.class.name, stage.name(), stage.id())
            && self.phases.admits(&self.choice.phase, stage.phase())
            && (self.supersteps).admits(self.choice.superstep, stage.superstep())
            && self.indices.admits(index, vertex.index as u64);
        self.matches += u64::from(is_match);
        is_match && self.matches > self.choice.skip
    }

    /// Names the first condition that nothing has met.
    pub(super) fn no_match(&self) -> NoMatch {
        let choice = &self.choice;
        let name = |words: &str, wanted: &Option<String>, offered: &Offered<String>, plural| {
            let wanted = wanted.as_ref()?;
            let cure = (!offered.is_met).then(|| offered.cure(wanted, plural));
            Some((format!(" {words} `{wanted}`"), cure))
        };
        let number = |words: &str, wanted: Option<u64>, offered: &Offered<u64>, plural| {
            let cure = (!offered.is_met).then(|| offered.cure(plural));
            Some((format!(" {words} {}", wanted?), cure))
        };
        let tile = choice.tile.map(|tile| tile.0.into());
        let index = choice.index.map(|index| index as u64);
        let conditions = [
            name("of class", &choice.class, &self.classes, "classes"),
            name(
                "in compute set",
                &choice.compute_set,
                &self.sets,
                "compute sets",
            ),
            number("on tile", tile, &self.tiles, "tiles"),
            name("in phase", &choice.phase, &self.phases, "phases"),
            number(
                "in superstep",
                choice.superstep,
                &self.supersteps,
                "supersteps",
            ),
            number("with index", index, &self.indices, "indices"),
        ];
        let mut wanted = String::new();
        for (words, cure) in conditions.into_iter().flatten() {
            wanted += &words;
            if let Some(cure) = cure {
                return NoMatch(format!("the run has no vertex{wanted}; {cure}"));
            }
        }
        let (count, nth) = (
            counted(self.matches, "vertex"),
            choice.skip.saturating_add(1),
        );
        NoMatch(format!(
            "the run has {count}{wanted}, so there is no number {nth}"
        ))
    }
}
