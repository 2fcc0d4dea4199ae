//! Arithmetic on ordinary values. The host's IEEE arithmetic equals the chip's unless a value is
//! denormal, infinite or NaN, or rounding is stochastic.

mod binary;
mod watch;
mod weights;

pub(super) use binary::{Binary, magnitude, not, rank};
pub(super) use watch::Watch;
pub(super) use weights::{Weights, dot};
