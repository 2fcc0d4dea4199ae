//! Compiles C++ vertices for the Graphcore IPU tile.

pub mod back;
mod front;
pub mod ir;

pub use front::{
    Class, Compiled, Error, ErrorKind, Function, Options, Record, Unit, Wanted, compiler_name,
    complete_link, passes,
};
mod runtime;
