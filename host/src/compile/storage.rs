//! Buffers: the pieces of tile memory that variables and temporaries take. All elements that a
//! variable has on one tile lie side by side there, in their order.

use crate::graph::Graph;
use crate::tensor::VariableId;
use crate::{Error, Holder, Result, Tensor, TileId};
use std::ops::Range;

pub(crate) type BufferId = u32;

/// What a buffer is for.
#[derive(Clone, Debug)]
pub(crate) enum Purpose {
    Variable(VariableId),
    /// Data on its way to or from the step with this name.
    Transit(usize),
    /// The constant values of a field.
    Values(Vec<u8>),
}

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub(crate) tile: TileId,
    pub(crate) bytes: u32,
    pub(crate) purpose: Purpose,
    pub(crate) align: u32,
    pub(crate) interleaved: bool,
    /// How far past its end code may read.
    pub(crate) over_read: u32,
    /// The buffers that it must not share a memory element with.
    pub(crate) avoids: Vec<BufferId>,
    /// Whether it must not share one with the tile's tables.
    pub(crate) avoids_tables: bool,
    /// Whether its tile sends from it while receiving, and whether it receives into it while sending.
    pub(crate) is_sent: bool,
    pub(crate) is_received: bool,
    /// The moments of the programs at which it is in use; empty if it never is.
    pub(crate) life: Range<u32>,
    pub(crate) address: u32,
}

/// The life of a buffer that shares its memory with no other.
pub(super) const FOR_EVER: Range<u32> = 0..u32::MAX;

impl Buffer {
    pub(crate) fn lives_for_ever(&self) -> bool {
        self.life == FOR_EVER
    }
}

/// Evenly spaced elements in one buffer. Offsets and strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Segment {
    pub(crate) buffer: BufferId,
    pub(crate) offset: u32,
    pub(crate) stride: u32,
    pub(crate) len: u32,
}

impl Segment {
    pub(crate) fn is_dense(self, size: u32) -> bool {
        self.len == 1 || self.stride == size
    }

    /// Takes off its first `len` elements.
    pub(crate) fn take(&mut self, len: u32) -> Self {
        let head = Self { len, ..*self };
        (self.offset, self.len) = (self.offset + len * self.stride, self.len - len);
        head
    }

    /// Grows to take in `next`, if that carries on its pattern.
    fn absorb(&mut self, next: Self) -> bool {
        let Some(gap) = next
            .offset
            .checked_sub(self.offset + (self.len - 1) * self.stride)
        else {
            return false;
        };
        let fits = |segment: &Self| segment.len == 1 || segment.stride == gap;
        let joins = self.buffer == next.buffer && fits(self) && fits(&next);
        if joins {
            (self.stride, self.len) = (gap, self.len + next.len);
        }
        joins
    }
}

/// An interval of a variable, and where it is stored.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) elements: Range<usize>,
    pub(crate) buffer: BufferId,
    pub(crate) offset: u32,
}

#[derive(Debug)]
pub(crate) struct Stored {
    pub(crate) name: String,
    pub(crate) size: u32,
    pub(crate) constant: bool,
    pub(crate) exposed: bool,
    pub(crate) pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(crate) struct Storage {
    pub(crate) variables: Vec<Stored>,
    pub(crate) buffers: Vec<Buffer>,
}

/// More than any tile holds, and small enough for sums of sizes not to overflow.
pub(crate) const TOO_LARGE: usize = 1 << 30;

impl Stored {
    /// The piece that holds an element. Pieces of one size are the rule, and need no search.
    fn piece(&self, element: usize) -> Option<&Piece> {
        let holds = |piece: &&Piece| piece.elements.contains(&element);
        let guess = element / self.pieces.first()?.elements.len().max(1);
        self.pieces.get(guess).filter(holds).or_else(|| {
            let is_before = |piece: &Piece| piece.elements.end <= element;
            let found = self.pieces.get(self.pieces.partition_point(is_before));
            found.filter(holds)
        })
    }
}

impl Storage {
    pub(super) fn new(graph: &Graph) -> Self {
        let mut storage = Self {
            variables: Vec::new(),
            buffers: Vec::new(),
        };
        let mut latest = vec![None; graph.tiles() as usize];
        for (id, variable) in (0..).zip(&graph.variables) {
            let (size, mut pieces) = (variable.scalar.size(), Vec::new());
            for (elements, tile) in variable.mapping.intervals() {
                let buffer = match latest[tile.index()] {
                    Some((owner, buffer)) if owner == id => buffer,
                    _ => storage.add(tile, 0, Purpose::Variable(id)),
                };
                latest[tile.index()] = Some((id, buffer));
                let bytes = &mut storage.buffers[buffer as usize].bytes;
                let offset = *bytes;
                *bytes = (offset as usize + elements.len() * size as usize).min(TOO_LARGE) as u32;
                pieces.push(Piece {
                    elements,
                    buffer,
                    offset,
                });
            }
            let (name, constant) = (variable.name.clone(), variable.contents.is_some());
            storage.variables.push(Stored {
                name,
                size,
                constant,
                exposed: variable.exposed,
                pieces,
            });
        }
        storage
    }

    pub(super) fn add(&mut self, tile: TileId, bytes: usize, purpose: Purpose) -> BufferId {
        let bytes = bytes.min(TOO_LARGE) as u32;
        self.buffers.push(Buffer {
            tile,
            bytes,
            purpose,
            align: 8,
            interleaved: false,
            over_read: 0,
            avoids: Vec::new(),
            avoids_tables: false,
            is_sent: false,
            is_received: false,
            life: 0..0,
            address: 0,
        });
        self.buffers.len() as BufferId - 1
    }

    pub(crate) fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers[id as usize]
    }

    /// The variable that a buffer belongs to.
    pub(crate) fn owner(&self, buffer: BufferId) -> Option<&Stored> {
        match self.buffer(buffer).purpose {
            Purpose::Variable(variable) => Some(&self.variables[variable as usize]),
            _ => None,
        }
    }

    /// What a buffer holds. `names` are those of the steps.
    pub(super) fn holder<'a>(&'a self, names: &'a [String], id: BufferId) -> Holder<'a> {
        match self.buffer(id).purpose {
            Purpose::Variable(variable) => {
                Holder::Variable(&self.variables[variable as usize].name)
            }
            Purpose::Transit(name) => Holder::Temporary(&names[name]),
            Purpose::Values(_) => Holder::FieldValues,
        }
    }

    /// Where a tensor's elements are, in row-major order. `user` is for the error.
    pub(crate) fn segments(
        &self,
        tensor: &Tensor,
        user: impl Fn() -> String,
    ) -> Result<Vec<Segment>> {
        let mut segments: Vec<Segment> = Vec::with_capacity(1);
        tensor.runs(|variable, mut run| {
            let stored @ Stored { name, size, .. } = &self.variables[variable as usize];
            while run.len != 0 {
                let piece = stored.piece(run.start).ok_or_else(|| Error::Unmapped {
                    tensor: name.clone(),
                    element: run.start,
                    user: user(),
                })?;
                let len = run.count_within(piece.elements.end - run.start);
                let offset = piece.offset + (run.start - piece.elements.start) as u32 * size;
                let stride = if len == 1 {
                    *size
                } else {
                    run.stride as u32 * size
                };
                let segment = Segment {
                    buffer: piece.buffer,
                    offset,
                    stride,
                    len: len as u32,
                };
                if !segments.last_mut().is_some_and(|last| last.absorb(segment)) {
                    segments.push(segment);
                }
                run.skip(len);
            }
            Ok(())
        })?;
        Ok(segments)
    }
}

/// Refuses to write a constant.
pub(crate) fn check_writable(
    storage: &Storage,
    segments: &[Segment],
    user: impl Fn() -> String,
) -> Result<()> {
    match segments
        .iter()
        .filter_map(|segment| storage.owner(segment.buffer))
        .find(|variable| variable.constant)
    {
        Some(constant) => Err(Error::WritesConstant {
            tensor: constant.name.clone(),
            user: user(),
        }),
        None => Ok(()),
    }
}
