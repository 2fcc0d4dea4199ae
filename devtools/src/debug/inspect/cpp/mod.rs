//! The values of compiled C++: variables with the types and places that the compiler gave them.

mod lists;
mod lookup;
mod object;
mod operator;
mod path;
mod poplar;
mod show;
mod store;
mod ty;
mod watched;

pub(super) use object::Object;
pub(super) use show::GONE;
pub(super) use ty::{Kind, Ty};
pub(in crate::debug) use watched::WatchedValue;
