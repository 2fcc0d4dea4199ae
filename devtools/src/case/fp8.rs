//! The `fp8` table: the formats and the scale that workers start with.

use ipu_isa::abi::QuarterFormat;

use super::document::Node;
use crate::error::Result;

/// The FP8 settings of ipu21. The default is the state after reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fp8 {
    /// The format of registers, and of `quarter` fields that name none.
    pub format: QuarterFormat,
    /// The format of the AMP weights.
    pub weights: QuarterFormat,
    /// The power of two by which conversions and products are multiplied: -32 to 31.
    pub scale: i8,
}

impl Fp8 {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["format", "weights", "scale"])?;
        let registers = table.read("format", format)?.unwrap_or_default();
        Ok(Self {
            format: registers,
            weights: table.read("weights", format)?.unwrap_or(registers),
            scale: table
                .read("scale", |node| node.integer(-32..=31))?
                .unwrap_or(0),
        })
    }

    /// The value of `$FP_INFMT`.
    pub(crate) fn format_bits(self) -> u32 {
        (self.format as u32) << 1 | self.weights as u32
    }
}

pub(super) fn format(node: &Node) -> Result<QuarterFormat> {
    match node.string()?.to_lowercase().as_str() {
        "f143" => Ok(QuarterFormat::F143),
        "f152" => Ok(QuarterFormat::F152),
        _ => Err(node.wrong("\"f143\" or \"f152\"")),
    }
}
