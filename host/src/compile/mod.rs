//! The graph compiler. Its phases: lower the programs to supersteps, link the code, find when
//! buffers are in use, lay out each tile's memory, schedule the exchanges, and write each tile's own program.

mod allocate;
mod connect;
mod effect;
mod encode;
mod layout;
mod liveness;
mod lower;
pub(crate) mod movement;
mod overlap;
pub(crate) mod plan;
mod reach;
mod stacks;
pub(crate) mod storage;
mod supervisor;
mod survey;
pub(crate) mod tables;
mod tiles;

use crate::ids::GraphId;
use crate::{Error, Graph, Program, Result, TileId, VertexClass};
use crate::{LiveBuffer, Moment, TileMemory};
use ipu_asm::Image;
use ipu_isa::Target;
use layout::Layout;
pub(crate) use layout::{TileImage, describe};
use lower::Lowering;
use plan::{Job, Plan};
use std::sync::Arc;
use storage::{Purpose, Storage, TOO_LARGE};
pub(crate) use supervisor::TABLE;
use tables::{RUNTIME, Symbols};

/// A compiled graph with its programs. It is cheap to clone, and can be loaded on many devices.
#[derive(Clone, Debug)]
pub struct Executable(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) graph: GraphId,
    pub(crate) target: Target,
    pub(crate) image: Image,
    pub(crate) compiler: Option<String>,
    pub(crate) symbols: Symbols,
    pub(crate) storage: Storage,
    /// The bytes of each variable that is a constant.
    pub(crate) constants: Vec<Option<Arc<Vec<u8>>>>,
    pub(crate) tiles: Vec<Option<TileImage>>,
    pub(crate) plan: Plan,
    pub(crate) names: Vec<String>,
    pub(crate) classes: Vec<VertexClass>,
    /// For each tile, its lists of jobs.
    pub(crate) jobs: Vec<Vec<Vec<Job>>>,
}

impl Compiled {
    pub(crate) fn tile_at(&self, site: ipu_emulator::Site) -> TileId {
        let mut tiles = (0..self.target.tiles()).map(TileId);
        tiles
            .find(|tile| tile.site(self.target) == site)
            .unwrap_or_default()
    }

    pub(crate) fn tile(&self, tile: TileId) -> &TileImage {
        self.tiles[tile.index()]
            .as_ref()
            .expect("every tile that a plan names has an image")
    }
}

impl Executable {
    /// The chip that it is for.
    pub fn target(&self) -> Target {
        self.0.target
    }

    /// The linked code, which every tile holds.
    pub fn image(&self) -> &Image {
        &self.0.image
    }

    /// The name of the compiler, if any of the code was compiled from C++.
    pub fn compiler(&self) -> Option<&str> {
        self.0.compiler.as_deref()
    }

    /// The number of tiles of the graph, in use or not.
    pub fn tiles(&self) -> u32 {
        self.0.tiles.len() as u32
    }

    /// The memory of each tile that is in use, in ascending order.
    pub fn memory(&self) -> impl Iterator<Item = &TileMemory> {
        self.0.tiles.iter().flatten().map(|tile| &tile.memory)
    }

    /// Every piece of a tensor and every temporary that has memory, tile by tile.
    pub fn buffers(&self) -> impl Iterator<Item = LiveBuffer<'_>> {
        let Compiled {
            storage,
            names,
            tiles,
            ..
        } = &*self.0;
        let ids = tiles.iter().flatten().flat_map(|tile| &tile.buffers);
        ids.map(|&id| {
            let buffer = storage.buffer(id);
            LiveBuffer {
                holder: storage.holder(names, id),
                tile: buffer.tile,
                bytes: allocate::footprint(buffer),
                life: Moment(buffer.life.start)..Moment(buffer.life.end),
            }
        })
    }

    /// The first of the tiles that use the most memory.
    pub fn fullest_tile(&self) -> Option<&TileMemory> {
        self.memory()
            .min_by_key(|memory| std::cmp::Reverse(memory.used()))
    }
}

impl Graph {
    /// Compiles programs, which [`Device::run`](crate::Device::run) then takes by their index.
    pub fn compile(&self, programs: &[Program]) -> Result<Executable> {
        let storage = Storage::new(self);
        self.check_variables(&storage)?;
        let mut lowering = Lowering::new(self, storage);
        let lower = |program: &Program| lowering.statements(&program.statements, 0);
        let (programs, image) = rayon::join(
            || programs.iter().map(lower).collect::<Result<Vec<_>>>(),
            || self.link(),
        );
        let (programs, image) = (programs?, image?);
        let compiler = ipu_compiler::compiler_of(&image);
        let stack = stacks::bytes_for(&image);
        let image = image.with_stacks(stack, None)?.into_owned();
        let Lowering {
            mut storage,
            blocks,
            functions,
            exchanges,
            names,
            jobs,
            ..
        } = lowering;
        let functions: Vec<_> = functions
            .into_iter()
            .map(|function| function.unwrap_or_default().0)
            .collect();

        let symbols = Symbols::new(self, &image);
        let mut plan = Plan {
            blocks,
            functions,
            programs,
        };
        let estimate = || tiles::estimate(self, &jobs, &exchanges);
        let ((), wanted) = rayon::join(|| liveness::find(&mut storage, &mut plan), estimate);
        (plan.blocks.iter_mut()).for_each(|block| block.effect = Default::default());
        let layout = Layout {
            graph: self,
            image: &image,
            stack,
            kept_words: plan
                .programs
                .iter()
                .map(|it| it.reach.words)
                .max()
                .unwrap_or(0),
            symbols: &symbols,
            names: &names,
            jobs: &jobs,
        };
        let tiles = tiles::build(&layout, &mut storage, &plan, &exchanges, wanted)?;

        Ok(Executable(Arc::new(Compiled {
            graph: self.id,
            target: self.target(),
            image,
            compiler,
            symbols,
            storage,
            constants: self
                .variables
                .iter()
                .map(|variable| variable.contents.clone())
                .collect(),
            tiles,
            plan,
            names,
            classes: self.code.classes.clone(),
            jobs,
        })))
    }

    /// The host must be able to reach all of an exposed variable, and no part of any may exceed its tile.
    fn check_variables(&self, storage: &Storage) -> Result<()> {
        for (variable, stored) in self
            .variables
            .iter()
            .zip(&storage.variables)
            .filter(|(variable, _)| variable.exposed)
        {
            let joined = |end, piece: &storage::Piece| {
                if piece.elements.start == end {
                    piece.elements.end
                } else {
                    end
                }
            };
            let element = stored.pieces.iter().fold(0, joined);
            if element < variable.len {
                return Err(Error::Unmapped {
                    tensor: variable.name.clone(),
                    element,
                    user: "the host".into(),
                });
            }
        }
        let capacity = self.target().memory_bytes();
        match (0..)
            .zip(&storage.buffers)
            .find(|(_, buffer)| buffer.bytes > capacity)
        {
            Some((id, buffer)) => {
                let more = if buffer.bytes as usize == TOO_LARGE {
                    " or more"
                } else {
                    ""
                };
                let what = format!(
                    "{}{more} bytes of {}",
                    buffer.bytes,
                    describe(storage, &[], id)
                );
                Err(self.too_large(storage, buffer.tile, what))
            }
            None => Ok(()),
        }
    }

    /// The error for what would not fit even an empty tile. It lists all variables that are there.
    fn too_large(&self, storage: &Storage, tile: TileId, what: String) -> Error {
        let sizes: Vec<_> = (0..)
            .zip(&storage.buffers)
            .filter(|(_, buffer)| {
                buffer.tile == tile && matches!(buffer.purpose, Purpose::Variable(_))
            })
            .map(|(id, buffer)| (buffer.bytes, id))
            .collect();
        let mut memory = TileMemory {
            tile,
            capacity: self.target().memory_bytes(),
            data: sizes.iter().fold(0, |sum, size| size.0.saturating_add(sum)),
            ..TileMemory::default()
        };
        memory.list(sizes, |id| describe(storage, &[], id));
        Error::OutOfMemory {
            what,
            memory: memory.into(),
        }
    }

    /// One image for all tiles, with the runtime and every class that has a vertex.
    fn link(&self) -> Result<Image> {
        let mut used = vec![false; self.code.classes.len()];
        self.sets
            .iter()
            .flat_map(|set| &set.vertices)
            .for_each(|vertex| used[vertex.class] = true);
        let classes = Vec::from_iter((0..used.len()).filter(|&index| used[index]));
        self.code.link(&RUNTIME, &classes, self.target())
    }
}
