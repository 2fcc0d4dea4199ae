//! Writing fields into vertex state. Nothing here allocates.

use super::{FieldType, Shape, VectorLayout, VectorType};
use crate::{Address, Target};

/// Elements that lie side by side in tile memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first element.
    pub address: Address,
    /// The number of elements.
    pub len: u32,
}

/// What a field is set to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Binding<'a> {
    /// The little-endian bytes of a plain member.
    Value(&'a [u8]),
    /// The data of a vector or of a scalar edge.
    Data(Span),
    /// The rows of a nested vector or list.
    Rows {
        /// Where the bytes from [`FieldType::pack_table`] go.
        table: Address,
        /// The data of each row.
        rows: &'a [Span],
    },
}

impl<'a> Binding<'a> {
    /// What a field is set to: its rows if it has a table, else its one row, or else `value`.
    pub fn new(value: &'a [u8], table: Option<Address>, rows: &'a [Span]) -> Self {
        match (table, rows) {
            (Some(table), _) => Self::Rows { table, rows },
            (None, &[span]) => Self::Data(span),
            (None, _) => Self::Value(value),
        }
    }
}

/// Why a field cannot refer to its data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PackError {
    #[error("{layout} cannot reach the memory of {target}; use {instead}")]
    Mk1Only {
        layout: &'static str,
        instead: &'static str,
        target: Target,
    },
    #[error("{layout} counts up to {limit}, not {count}")]
    TooLong {
        layout: &'static str,
        count: usize,
        limit: u32,
    },
    #[error("address {address} is not a multiple of {align}, as the type requires")]
    Misaligned { address: Address, align: u32 },
    #[error("address {address} is outside the {region} memory of {target}")]
    Outside {
        address: Address,
        region: &'static str,
        target: Target,
    },
    #[error("the binding has another shape than the field")]
    WrongShape,
    #[error("the field needs {needed} bytes, and the buffer has {available}")]
    ShortBuffer { needed: usize, available: usize },
}

impl FieldType {
    /// Writes the field's record at the start of `out`.
    ///
    /// # Errors
    ///
    /// If the layout cannot express the binding on this target, or `out` is too short.
    pub fn pack(
        &self,
        target: Target,
        binding: Binding<'_>,
        out: &mut [u8],
    ) -> Result<(), PackError> {
        let size = self.size(target) as usize;
        let record = match (self.shape, binding) {
            (Shape::Value(_), Binding::Value(bytes)) if bytes.len() == size => {
                return put(out, bytes);
            }
            (Shape::Scalar, Binding::Data(Span { address, len: 1 })) => {
                checked(target, address, self.data_align(), false)?
            }
            (Shape::Vector(vector), Binding::Data(span)) => {
                vector_record(target, vector, span.address, span.len as usize)?
            }
            (Shape::Nested { outer, .. }, Binding::Rows { table, rows }) => {
                vector_record(target, outer, table, rows.len())?
            }
            (Shape::List { layout, .. }, Binding::Rows { table, rows }) => {
                let base = rows.iter().map(|row| row.address).min();
                let base = u64::from(base.unwrap_or(target.memory().start).0);
                let table = checked(target, table, 4, false)?;
                if layout.is_delta_n(target) {
                    mk1_only(target, layout.name(), "COMPACT_DELTAN")?;
                    let count = counted(layout.name(), rows.len(), 12)?;
                    base | count << 20 | scaled_ptr32(table) << 32
                } else {
                    let count = counted(layout.name(), rows.len(), 16)?;
                    base | (count >> 8) << 24 | table << 32 | (count & 0xff) << 56
                }
            }
            _ => return Err(PackError::WrongShape),
        };
        put(out, &record.to_le_bytes()[..size])
    }

    /// Writes the table of a nested vector or list at the start of `out`.
    ///
    /// # Errors
    ///
    /// If the layout cannot express a row on this target, or `out` is too short.
    pub fn pack_table(
        &self,
        target: Target,
        rows: &[Span],
        out: &mut [u8],
    ) -> Result<(), PackError> {
        let size = self.table_entry_size(target).ok_or(PackError::WrongShape)? as usize;
        let base = rows
            .iter()
            .map(|row| u64::from(row.address.0))
            .min()
            .unwrap_or(0);
        let (needed, available) = (size * rows.len(), out.len());
        let out = out
            .get_mut(..needed)
            .ok_or(PackError::ShortBuffer { needed, available })?;
        for (row, out) in rows.iter().zip(out.chunks_exact_mut(size)) {
            let len = row.len as usize;
            let entry = match self.shape {
                Shape::Nested { inner, .. } => vector_record(target, inner, row.address, len)?,
                Shape::List {
                    layout,
                    align,
                    interleaved,
                } => {
                    let offset = checked(target, row.address, align, interleaved)? - base;
                    let (shift, bits) = match layout.is_delta_n(target) {
                        true => (0, 18),
                        false => (align.ilog2(), 21 - align.ilog2()),
                    };
                    offset >> shift | counted(layout.name(), len, 32 - bits)? << bits
                }
                _ => return Err(PackError::WrongShape),
            };
            out.copy_from_slice(&entry.to_le_bytes()[..size]);
        }
        Ok(())
    }
}

fn vector_record(
    target: Target,
    vector: VectorType,
    address: Address,
    len: usize,
) -> Result<u64, PackError> {
    let address = checked(target, address, vector.data_align(), vector.interleaved)?;
    let name = vector.layout.name();
    match vector.resolve(target) {
        VectorLayout::Span => Ok(address | counted(name, len, 32)? << 32),
        VectorLayout::ShortSpan => Ok(address | counted(name, len, 12)? << 20),
        VectorLayout::OnePtr | VectorLayout::CompactPtr => Ok(address),
        VectorLayout::ScaledPtr32 => {
            mk1_only(target, name, "COMPACT_PTR").map(|()| scaled_ptr32(address))
        }
        VectorLayout::ScaledPtr64 => mk1_only(target, name, "COMPACT_PTR").map(|()| address >> 3),
        VectorLayout::ScaledPtr128 => Ok(address >> 4),
    }
}

fn scaled_ptr32(address: u64) -> u64 {
    (address - u64::from(Target::Ipu1.memory().start.0)) >> 2
}

fn mk1_only(target: Target, layout: &'static str, instead: &'static str) -> Result<(), PackError> {
    match target {
        Target::Ipu1 => Ok(()),
        _ => Err(PackError::Mk1Only {
            layout,
            instead,
            target,
        }),
    }
}

fn counted(layout: &'static str, count: usize, bits: u32) -> Result<u64, PackError> {
    let limit = u32::MAX >> (32 - bits);
    match count <= limit as usize {
        true => Ok(count as u64),
        false => Err(PackError::TooLong {
            layout,
            count,
            limit,
        }),
    }
}

fn checked(
    target: Target,
    address: Address,
    align: u32,
    interleaved: bool,
) -> Result<u64, PackError> {
    let (range, region) = match interleaved {
        true => (target.interleaved(), "interleaved"),
        false => (target.memory(), "tile"),
    };
    if !range.contains(&address) {
        Err(PackError::Outside {
            address,
            region,
            target,
        })
    } else if !address.0.is_multiple_of(align) {
        Err(PackError::Misaligned { address, align })
    } else {
        Ok(address.0.into())
    }
}

fn put(out: &mut [u8], bytes: &[u8]) -> Result<(), PackError> {
    let (needed, available) = (bytes.len(), out.len());
    let out = out
        .get_mut(..needed)
        .ok_or(PackError::ShortBuffer { needed, available })?;
    out.copy_from_slice(bytes);
    Ok(())
}
