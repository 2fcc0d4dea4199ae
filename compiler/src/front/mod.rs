//! The front end: from C++ to LLVM IR through clang, and the driver of all the passes.

mod cache;
mod clang;
mod classes;
mod compile;
mod copy;
mod entry;
mod error;
mod fields;
mod functions;
mod link;
mod messages;
mod names;
mod options;
mod outline;
mod probes;
mod process;
mod rewrite;
mod search;
mod sources;
mod stamp;
mod survey;
mod tokens;
mod unit;

pub use classes::Class;
pub use compile::Compiled;
pub use error::{Error, ErrorKind};
pub use fields::Record;
pub use functions::{Function, Passed};
pub use link::complete_link;
pub use options::{Options, Wanted};
pub use stamp::{compiler_of, is_our_assembly};
pub use unit::Unit;

/// The names that [`Options::dumps`] takes, in the order in which the passes run.
pub fn passes() -> Vec<&'static str> {
    [&["preprocess", "clang"], crate::back::PASSES].concat()
}

/// The compiler's name for reports, such as `ipu 0.1.0 with clang 19`.
pub fn compiler_name() -> Result<String, Error> {
    let clang = clang::Clang::find(&Options::new(ipu_isa::Target::default()))?;
    Ok(stamp::name(clang.version))
}
