//! Compiles C++ vertices for the Graphcore IPU tile, with stock clang as the front end.
//!
//! [`Unit::open`] reads a C++ file. The unit describes its classes and functions, and compiles
//! those that are [`Wanted`]. [`complete_link`] compiles just what some objects lack.
//!
//! ```no_run
//! use ipu_asm::{LinkOptions, MemoryFiles, link};
//! use ipu_compiler::{Options, Unit, Wanted};
//! use ipu_isa::Target;
//!
//! let source = "
//!     #include <poplar/Vertex.hpp>
//!     template <class T> struct Negate : poplar::Vertex {
//!       poplar::InOut<poplar::Vector<T>> x;
//!       void compute() { for (T &item : x) item = -item; }
//!     };";
//! let files = MemoryFiles::new().with("negate.cpp", source);
//! let unit = Unit::open("negate.cpp", &files, &Options::new(Target::Ipu2))?;
//! let class = unit.class("Negate<float>")?.class;
//! assert_eq!(class.fields()[0].ty, "InOut<Vector<float>>".parse()?);
//!
//! let compiled = unit.compile(&[Wanted::Vertex(class.name)])?;
//! let image = link(&[compiled.object], &LinkOptions::new().entry(class.entry).open_stacks())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Passes
//!
//! [`Options::dump`] shows the output of those whose names are in code type.
//!
//! | Pass | Job | Source |
//! | --- | --- | --- |
//! | read | Collects the file and every header that it might include | `front/sources.rs` |
//! | `preprocess` | Clang expands it against our headers, and we rewrite what only Graphcore's compiler takes | `front/rewrite.rs` |
//! | survey | Clang's debug information gives the classes, functions and symbols | `front/survey.rs` |
//! | `clang` | Clang optimises the file, with an entry for each vertex wanted, to LLVM IR | `front/entry.rs` |
//! | read IR | Parses that text | `ir/` |
//! | `legalise` | Breaks values and operations into those of a tile, and brings in the runtime | `back/legalise/` |
//! | `simplify` | Folds and removes what that leaves | `back/simplify.rs` |
//! | `loops` | Counts, vectorises and steps through loops | `back/loops/` |
//! | `select` | Chooses instructions | `back/select/` |
//! | `allocate` | Assigns registers | `back/allocate/` |
//! | `schedule` | Bundles main and aux instructions | `back/schedule.rs` |
//! | emit | Writes assembly with line information, which `ipu-asm` assembles | `back/emit.rs` |
//!
//! # Clang, the cache and limits
//!
//! The command is `IPU_CLANG`, which may have arguments; or else `clang`, or the newest `clang-NN`,
//! on the path. It must be version 14 or later. One run may take two minutes and 4 GiB of memory,
//! and write 32 MiB of preprocessed text or 256 MiB of IR.
//!
//! Results are kept under `IPU_CACHE`, or else `ipu` in the user's cache directory, by a hash of the
//! sources, their paths, the options, clang's program file and this crate. A compile that is found
//! there starts no process. The oldest results go when the cache passes 1 GiB.

// The tests of these two modules use them without clang.
#[doc(hidden)]
pub mod back;
mod front;
#[doc(hidden)]
pub mod ir;
mod runtime;

pub use back::BUILT_IN;
pub use front::{
    Class, Compiled, Error, ErrorKind, Function, Options, Passed, Record, Unit, Wanted,
    compiler_name, compiler_of, complete_link, is_our_assembly, passes,
};
