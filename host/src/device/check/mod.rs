//! The checkers on a whole graph. Each tile has its own; this tells them what happens outside
//! vertices, and gathers their findings.

mod copies;
mod findings;
mod memory;
mod tile;

pub use findings::GraphFinding;
pub(super) use findings::Ledger;
pub(super) use memory::{begin_block, decide, exchange, load};
pub use tile::StageChecker;

use ipu_isa::Address;
use std::ops::Range;

pub(super) fn bytes(address: u32, len: u32) -> Range<Address> {
    Address(address)..Address(address + len)
}
