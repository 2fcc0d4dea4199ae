//! Users' numbers: `.npy` and `.npz`, Matrix Market, tables, archives of them, and random data.
//!
//! A [`Source`] is a file of any of these formats. It gives a dense [`Matrix`], its stored
//! [`Entries`], or their [`Values`] one by one.
//!
//! ```
//! use ipu_data::{Dtype, ReadOptions, Shape, Source};
//!
//! let directory = tempfile::tempdir()?;
//! let path = directory.path().join("a.csv");
//! std::fs::write(&path, "x;y\n0,1;2\n3;4\n")?;
//!
//! let source = Source::open(&path, &ReadOptions::default())?;
//! assert_eq!(source.shape(), Shape(2, 2));
//! let mut matrix = source.into_matrix()?;
//! matrix.round(Dtype::Half)?;
//! assert_eq!(matrix.values[(0, 0)], 0.0999755859375);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod array;
mod entries;
mod error;
mod file;
mod foreign;
mod left_out;
mod market;
mod matrix;
pub mod npy;
mod number;
pub mod random;
mod scipy;
mod smtx;
mod source;
mod sparse;
mod spelling;
mod table;
mod text;
mod value;
mod values;

pub use array::{Array, ElementError};
pub use entries::Entries;
pub use error::Error;
use error::{DataError, Result};
pub use left_out::LeftOut;
pub use matrix::{Dtype, Matrix, Shape};
pub use number::Number;
pub use source::{ReadOptions, Source};
pub use spelling::{Decimal, listed_number};
pub use table::{RowOrder, Separator, Width};
pub use value::{Literal, LiteralError, Value};
pub use values::Values;
