//! How code is called: vertex classes with their entries and state, and plain functions.
//!
//! ```
//! use ipu_isa::abi::{Binding, FieldType, Span, StateLayout, entry_symbol};
//! use ipu_isa::{Address, Target};
//!
//! let fields: [FieldType; 2] = ["half".parse()?, "Output<Vector<half>>".parse()?];
//! let layout = StateLayout::new(Target::Ipu2, &fields);
//! assert_eq!((layout.offsets(), layout.size()), (&[0, 4][..], 12));
//!
//! let mut state = [0; 12];
//! let out = Span { address: Address(0x80000), len: 5 };
//! fields[1].pack(Target::Ipu2, Binding::Data(out), &mut state[4..])?;
//! assert_eq!(state[4..], [0, 0, 8, 0, 5, 0, 0, 0]);
//! assert_eq!(entry_symbol("popops::Fill<half>"), "__runCodelet_popops__Fill___half");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod class;
mod constraint;
mod entry;
mod field;
mod pack;
mod parse;
mod passing;
mod round;
mod scalar;

pub use call::{RegisterClass, is_preserved};
pub use class::{ClassError, ClassField, DEFAULT_OVER_READ, VertexClass};
pub use constraint::{Constraint, ConstraintError, Storage};
pub use entry::{ENTRY_PREFIX, UnknownKind, VertexKind, WORKER_SCRATCH_BYTES, entry_symbol};
pub use field::{Access, FieldType, ListLayout, Shape, StateLayout, VectorLayout, VectorType};
pub use pack::{Binding, PackError, Span};
pub use parse::TypeError;
pub use passing::{Location, Locations, Part, Passing};
pub use round::{nearest_half, power_of_two, round_to_half};
pub use scalar::{Element, QuarterFormat, Scalar};
