//! Bindings: the named tensors of a package, as byte ranges of tiles.

use std::ops::Range;

use ipu_isa::abi::Scalar;
use ipu_isa::{Address, Target};

use super::PackageError;
use super::image::check_range;
use super::wire::Struct;
use crate::data::{Data, Grouping, Output};

/// A tensor. Its bytes are those of its shards, each in the layout of the kernel that uses it.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub name: String,
    dtype: String,
    pub len: usize,
    pub shards: Vec<Shard>,
}

#[derive(Clone, Debug)]
pub(super) struct Shard {
    pub tile: u32,
    pub address: Address,
    /// Which bytes of the binding it holds.
    pub bytes: Range<usize>,
}

impl Binding {
    /// Reads a list of bindings, which together must fit the chip.
    pub fn read_all(root: Struct, list: usize, target: Target) -> Result<Vec<Self>, PackageError> {
        let mut room = u64::from(target.tiles()) * u64::from(target.memory_bytes());
        root.each(list, |binding| {
            let name = binding.text(0)?;
            let (mut len, mut held) = (0, 0);
            let shards = binding.each(3, |shard| {
                let (address, start, size) = (Address(shard.u32(4)), shard.u64(8), shard.u64(16));
                check_range(target, address, size, || format!("a part of `{name}`"))?;
                (len, held) = (start.saturating_add(size).max(len), held + size);
                if len.max(held) > room {
                    let problem = format!("the chip has no room for `{name}`");
                    return Err(PackageError::Damaged(problem));
                }
                Ok(Shard {
                    tile: shard.u32(0),
                    address,
                    bytes: start as usize..(start + size) as usize,
                })
            })?;
            room -= len.max(held);
            Ok(Self {
                dtype: binding.text(1)?,
                len: len as usize,
                name,
                shards,
            })
        })
    }

    /// Its contents as a flat array. A type that NumPy lacks stays bytes.
    pub fn output(&self, bytes: Vec<u8>) -> Output {
        let scalar = match self.dtype.as_str() {
            "f16" => Some(Scalar::F16),
            "f32" => Some(Scalar::F32),
            "u32" => Some(Scalar::U32),
            _ => None,
        };
        let scalar = scalar.filter(|it| bytes.len().is_multiple_of(it.size() as usize));
        Output {
            name: self.name.clone(),
            data: Data::new(scalar.unwrap_or(Scalar::U8), Grouping::Flat, bytes),
        }
    }
}
