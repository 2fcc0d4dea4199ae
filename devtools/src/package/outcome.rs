//! What a run of a package gave, and what went wrong in it. Serialized, it is the JSON report.

use std::fmt;

use ipu_asm::Diagnostic;
use ipu_emulator::{Assumptions, Chip, Context, Fault, Gravity, Mishap, Site, Spot, Status};
use ipu_isa::{Cycles, Instruction, Target};
use serde::{Serialize, Serializer};

use super::Package;
use super::binding::Binding;
use crate::Output;
use crate::report::{as_count, as_text};

/// Why a run did not reach its end.
pub(super) enum Ending {
    Fault(Site, Fault),
    /// The chip's list has the fatal mishap.
    Mishap,
    CycleLimit(Cycles),
    /// The program has ended during this call.
    Early(String),
    /// It waits for a host that has made all its calls.
    Unserved,
}

/// The result of a run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The version of the package's format.
    pub schema: u32,
    /// The chip.
    #[serde(serialize_with = "as_text")]
    pub target: Target,
    /// How many tiles ran.
    pub tiles: usize,
    /// The cycles from the last batch of inputs to the first batch of outputs.
    #[serde(serialize_with = "as_count")]
    pub cycles: Cycles,
    /// Those of the boot and the transfers, with a host that answers at once. A real one is slower.
    #[serde(serialize_with = "as_count")]
    pub host_cycles: Cycles,
    /// The issues of all tiles.
    pub instructions: u64,
    /// The barriers that were released.
    pub barriers: u64,
    /// The bytes that tiles received from each other.
    pub exchanged_bytes: u64,
    /// What the run relied on.
    #[serde(serialize_with = "as_names")]
    pub assumptions: Assumptions,
    /// What went wrong between tiles, as far as the chip keeps a list.
    pub mishaps: Vec<Incident>,
    /// What stopped the run, if it did not end.
    pub halt: Option<Incident>,
    /// What the calls returned to the host, one after another. It is empty after a halt.
    #[serde(skip)]
    pub returned: Vec<u8>,
    /// The output bindings as flat arrays, from the tiles' memory. There are none after a halt.
    #[serde(skip)]
    pub outputs: Vec<Output>,
}

fn as_names<S: Serializer>(assumptions: &Assumptions, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(assumptions.describe().map(|(name, _)| name))
}

/// A mishap, or the cause of a halt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Incident {
    /// A short name, such as `lost-word`.
    pub kind: String,
    /// Whether results may be wrong. Otherwise it is a warning.
    pub is_error: bool,
    /// What happened.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
    /// Where it shows.
    pub at: Option<Place>,
    /// The other tile's part in it.
    pub other: Option<Place>,
}

/// An instruction of a tile, at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The physical id.
    pub tile: u32,
    /// Counted from the boot.
    pub cycle: u64,
    /// The instruction's address.
    pub pc: u32,
    /// That address by the package's debug map.
    pub symbol: Option<String>,
    /// What the tile held there when the run ended, disassembled.
    pub instruction: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            tile, cycle, pc, ..
        } = self;
        write!(f, "tile {tile}, cycle {cycle}, at {pc:#07x}")?;
        if let Some(symbol) = &self.symbol {
            write!(f, " ({symbol})")?;
        }
        match &self.instruction {
            Some(instruction) => write!(f, ": {instruction}"),
            None => Ok(()),
        }
    }
}

impl Incident {
    fn error(kind: &str, message: String, help: Option<&str>) -> Self {
        Self {
            kind: kind.to_owned(),
            is_error: true,
            message,
            help: help.map(str::to_owned),
            at: None,
            other: None,
        }
    }

    /// As a message for the user.
    pub fn diagnostic(&self) -> Diagnostic {
        let message = format!("{}: {}", self.kind, self.message);
        let mut diagnostic = match self.is_error {
            true => Diagnostic::error(message),
            false => Diagnostic::warning(message),
        };
        diagnostic.help = self.help.clone();
        for place in [&self.at, &self.other].into_iter().flatten() {
            diagnostic = diagnostic.note(place.to_string(), None);
        }
        diagnostic
    }
}

/// A chip after its run, with the package that names its code.
struct Scene<'a> {
    package: &'a Package,
    chip: &'a Chip,
}

impl Scene<'_> {
    fn place(&self, Spot { cycle, site, pc }: Spot) -> Place {
        let bytes = self.chip.tile(site).and_then(|tile| tile.read(pc, 4).ok());
        let word = bytes.and_then(<[u8]>::first_chunk).copied();
        let instruction = word.and_then(|word| Instruction::decode(u32::from_le_bytes(word)));
        Place {
            tile: site.0,
            cycle: cycle.0,
            pc: pc.0,
            symbol: self.package.symbols.name(site.0, pc),
            instruction: instruction.map(|it| it.to_string()),
        }
    }

    fn mishap(&self, mishap: &Mishap) -> Incident {
        Incident {
            kind: mishap.kind.name().to_owned(),
            is_error: mishap.kind.gravity() != Gravity::Warning,
            message: mishap.explanation(),
            help: Some(mishap.cure()),
            at: Some(self.place(mishap.at)),
            other: mishap.other.map(|spot| self.place(spot)),
        }
    }

    fn halt(&self, ending: Ending) -> Option<Incident> {
        Some(match ending {
            Ending::Mishap => {
                let is_fatal = |it: &&Mishap| it.kind.gravity() == Gravity::Fatal;
                self.mishap(self.chip.mishaps().iter().find(is_fatal)?)
            }
            Ending::Fault(site, fault) => {
                let (cycle, pc) = (fault.cycle, self.chip.tile(site)?.culprit(&fault));
                Incident {
                    at: Some(self.place(Spot { cycle, site, pc })),
                    ..Incident::error("fault", format!("on {site}, {fault}"), None)
                }
            }
            Ending::CycleLimit(limit) => self.cycle_limit(limit),
            Ending::Early(call) => {
                let message = format!("every tile ended before the call `{call}` was complete");
                let help = "a program has one host barrier after its boot, and two for each batch";
                Incident::error("host-protocol", message, Some(help))
            }
            Ending::Unserved => {
                let message = "the tiles still wait for the host, which has made all its calls";
                let help = "each supervisor must end with a branch to address 0";
                Incident::error("host-protocol", message.to_owned(), Some(help))
            }
        })
    }

    /// Names the tile that has run furthest, at its first context that is not waiting.
    fn cycle_limit(&self, limit: Cycles) -> Incident {
        let latest = self.chip.tiles().min_by_key(|(_, it)| !it.now().0);
        let at = latest.map(|(site, tile)| {
            let runs =
                |it: &Context| matches!(tile.status(*it), Status::Running | Status::Repeating);
            let context = Context::ALL.into_iter().find(runs);
            let (cycle, pc) = (tile.now(), tile.pc(context.unwrap_or(Context::SUPERVISOR)));
            self.place(Spot { cycle, site, pc })
        });
        let message = format!("the chip has run for {limit} cycles without a host barrier");
        let help = "look for an endless loop, or raise --max-cycles";
        Incident {
            at,
            ..Incident::error("cycle-limit", message, Some(help))
        }
    }

    fn output(&self, binding: &Binding) -> Output {
        let mut bytes = vec![0; binding.len];
        for shard in &binding.shards {
            let tile = self.chip.tile(Site(shard.tile));
            let held = tile.and_then(|it| it.read(shard.address, shard.bytes.len()).ok());
            let held = held.expect("the reader has checked each shard");
            bytes[shard.bytes.clone()].copy_from_slice(held);
        }
        binding.output(bytes)
    }
}

impl Outcome {
    pub(super) fn new(
        package: &Package,
        chip: &Chip,
        result: Result<Vec<u8>, Ending>,
        [cycles, host_cycles]: [Cycles; 2],
    ) -> Self {
        let (scene, tally) = (Scene { package, chip }, chip.tally());
        let outputs = package.outputs.iter().filter(|_| result.is_ok());
        let outputs = outputs.map(|it| scene.output(it)).collect();
        let (returned, halt) = match result {
            Ok(returned) => (returned, None),
            Err(ending) => (Vec::new(), scene.halt(ending)),
        };
        Self {
            schema: package.schema,
            target: package.target,
            tiles: package.tiles.len(),
            cycles,
            host_cycles,
            instructions: tally.issues,
            barriers: tally.barriers,
            exchanged_bytes: tally.received,
            assumptions: chip.tiles().map(|(_, tile)| tile.assumptions()).collect(),
            mishaps: chip.mishaps().iter().map(|it| scene.mishap(it)).collect(),
            halt,
            returned,
            outputs,
        }
    }

    /// Whether the run ended, with no mishap that may have spoilt its results.
    pub fn passed(&self) -> bool {
        self.halt.is_none() && !self.mishaps.iter().any(|it| it.is_error)
    }
}
