//! The aux instructions on ordinary values, for which the host's IEEE arithmetic equals the chip's
//! and no flag arises.
//!
//! A [`Recipe`] breaks an instruction into [`Kernel`]s, and gives those to a [`Machine`]. One
//! machine runs them at once, and the other makes the graph of a fused loop from them. Each kernel
//! tells a [`Watch`] of any value that is not ordinary, and the aux pipe itself takes over there.

mod accumulate;
mod binary;
mod function;
pub(super) mod kernel;
mod recipe;
mod rounding;
mod watch;
mod weights;

pub(super) use kernel::{Kernel, Outputs};
pub(super) use recipe::{Machine, Place, Recipe};
pub(super) use watch::Watch;
pub(super) use weights::{WeightFormat, Weights};
