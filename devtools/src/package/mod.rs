//! Packages of the ipu-stack toolchain: read a [`Package`], give it a [`Feed`], and run that.
//!
//! A package is a Cap'n Proto message. The offsets and pointer indices in these modules follow
//! from the field numbers of ipu-stack's `schemas/application.capnp`.

mod binding;
mod error;
mod feed;
mod host;
mod image;
mod outcome;
mod run;
mod symbols;
mod wire;

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use ipu_isa::Target;

use self::binding::Binding;
pub use self::error::{InputError, PackageError};
pub use self::feed::Feed;
use self::host::Protocol;
use self::image::TileImage;
pub use self::outcome::{Incident, Outcome, Place};
use self::symbols::Symbols;
use self::wire::Message;

/// The versions of the format that can be read.
pub const SCHEMAS: RangeInclusive<u32> = 2..=5;

/// A program for a whole chip: an image for each tile, and the host's part.
#[derive(Clone, Debug)]
pub struct Package {
    schema: u32,
    target: Target,
    tiles: BTreeMap<u32, TileImage>,
    inputs: Vec<Binding>,
    outputs: Vec<Binding>,
    weights: Vec<Binding>,
    host: Protocol,
    symbols: Symbols,
}

impl Package {
    /// Reads and checks the contents of an `.ipuexe` file.
    pub fn read(file: &[u8]) -> Result<Self, PackageError> {
        let message = Message::new(file)?;
        let root = message.root()?;
        let schema = root.u32(0);
        if !SCHEMAS.contains(&schema) {
            return Err(PackageError::Schema(schema));
        }
        let (target, named) = (Target::Ipu21, root.text(1)?);
        if named != target.name() {
            let problem = format!("it is for the chip `{named}`, not for {target}");
            return Err(PackageError::Unsupported(problem));
        }
        // Schema 2 has a list of blobs before its tiles, and no debug map.
        let blobs = (schema == 2).then(|| image::read_blobs(root, 2, target));
        let blobs = blobs.transpose()?;
        let tiles = 2 + usize::from(blobs.is_some());
        let package = Self {
            schema,
            target,
            tiles: image::read_tiles(root, tiles, target, blobs.as_deref())?,
            inputs: Binding::read_all(root, tiles + 1, target)?,
            outputs: Binding::read_all(root, tiles + 2, target)?,
            weights: Binding::read_all(root, tiles + 3, target)?,
            host: Protocol::read(root.child(tiles + 4)?)?,
            symbols: match blobs {
                Some(_) => Symbols::default(),
                None => Symbols::read(root, 10)?,
            },
        };
        package.check().map(|()| package)
    }

    fn check(&self) -> Result<(), PackageError> {
        if self.tiles.is_empty() {
            return Err(PackageError::Damaged("it has no tiles".to_owned()));
        }
        let mut names = HashSet::new();
        for Binding { name, shards, .. } in &self.outputs {
            if !names.insert(name) {
                let problem = format!("it has two outputs named `{name}`");
                return Err(PackageError::Damaged(problem));
            }
            let mut tiles = shards.iter().map(|it| it.tile);
            if let Some(tile) = tiles.find(|it| !self.tiles.contains_key(it)) {
                let problem = format!("`{name}` is on tile {tile}, which has no image");
                return Err(PackageError::Damaged(problem));
            }
        }
        Ok(())
    }

    /// The chip that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its output bindings, with no contents.
    pub fn blank_outputs(&self) -> Vec<crate::Output> {
        Vec::from_iter(self.outputs.iter().map(|it| it.output(Vec::new())))
    }

    /// How many bytes its calls return to the host.
    pub fn output_len(&self) -> usize {
        self.host.calls.iter().map(|it| it.output.len).sum()
    }
}
