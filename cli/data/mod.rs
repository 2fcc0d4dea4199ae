//! Users' data files. Opening one takes memory in proportion to the file, so that a command can
//! check the declared shape before it asks for the dense matrix.

mod entries;
mod market;
mod matrix;
mod number;
mod smtx;
mod sparse;
mod table;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ipu_devtools::npy::{Header, NpyError};
use ndarray::Array2;

use crate::failure::Failure;
pub use entries::Entries;
pub use matrix::{Dtype, Matrix, Shape};
pub use number::listed_number;
use sparse::Sparse;
use table::Table;
pub use table::TextOptions;

/// More than a chip holds. A device such as `/dev/zero` has no end.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// What is wrong with a file's contents.
#[derive(Debug, thiserror::Error)]
enum DataError {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("{0}")]
    File(String),
    #[error(transparent)]
    Npy(#[from] NpyError),
}

type Result<T, E = DataError> = std::result::Result<T, E>;

/// An opened data file.
pub struct Source {
    name: String,
    contents: Contents,
}

enum Contents {
    Npy(Header, Vec<u8>),
    Sparse(Sparse),
    Table(Table),
}

impl Source {
    /// Reads a file of any format, which its contents tell.
    pub fn open(path: &Path, options: &TextOptions) -> Result<Self, Failure> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Failure::read(path, error))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Failure::read(path, "it is over 1 GiB, and cannot fit"));
        }
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let contents = Contents::parse(bytes, &extension.to_string_lossy(), options);
        Ok(Self {
            name: path.display().to_string(),
            contents: contents.map_err(|error| Failure::read(path, error))?,
        })
    }

    /// The file's name, as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The declared shape. A vector is a column, and further axes are folded into the rows.
    pub fn shape(&self) -> Shape {
        match &self.contents {
            Contents::Npy(header, _) => match header.shape() {
                [] => Shape(1, 1),
                &[rows] => Shape(rows, 1),
                [outer @ .., columns] => {
                    let rows = outer.iter().copied().fold(1, usize::saturating_mul);
                    Shape(rows, *columns)
                }
            },
            Contents::Sparse(sparse) => sparse.shape,
            Contents::Table(table) => table.shape(),
        }
    }

    /// The number of axes: 2, except in a `.npy` file.
    pub fn rank(&self) -> usize {
        match &self.contents {
            Contents::Npy(header, _) => header.shape().len(),
            Contents::Sparse(_) | Contents::Table(_) => 2,
        }
    }

    /// What was skipped or guessed.
    pub fn notes(&self) -> &[String] {
        match &self.contents {
            Contents::Npy(..) => &[],
            Contents::Sparse(sparse) => &sparse.notes,
            Contents::Table(table) => &table.notes,
        }
    }

    /// Keeps one column of a table, by its name or number, or else the only sensible choice.
    /// Other formats are kept whole, and have no columns to name.
    pub fn choose_column(&mut self, column: Option<&str>) -> Result<(), Failure> {
        let problem = match (&mut self.contents, column) {
            (Contents::Table(table), _) => table.choose_column(column).err(),
            (_, Some(_)) => Some("only delimited text has columns for --column".to_owned()),
            (_, None) => None,
        };
        problem.map_or(Ok(()), |problem| {
            Err(Failure::Usage(format!("{}: {problem}", self.name)))
        })
    }

    /// All entries. This allocates [`Self::shape`], so check that first.
    pub fn into_matrix(self) -> Result<Matrix, Failure> {
        let shape = self.shape();
        let matrix = match self.contents {
            Contents::Npy(header, bytes) => npy_matrix(&header, &bytes, shape),
            Contents::Sparse(sparse) => Ok(sparse.to_matrix()),
            Contents::Table(table) => table.to_matrix(),
        };
        match matrix {
            Ok(matrix) => Ok(matrix.named(self.name)),
            Err(error) => Err(Failure::read(self.name, error)),
        }
    }

    /// The stored entries, in memory that is in proportion to the file.
    pub fn into_entries(self) -> Result<Entries, Failure> {
        match self.contents {
            Contents::Sparse(sparse) => Ok(sparse.to_entries(self.name)),
            _ => self.into_matrix().map(Entries::dense),
        }
    }
}

impl Contents {
    fn parse(bytes: Vec<u8>, extension: &str, options: &TextOptions) -> Result<Self> {
        match Header::read(&bytes) {
            Err(NpyError::NotNpy) if extension != "npy" => {}
            header => return Ok(Self::Npy(header?, bytes)),
        }
        let text = text::decode(&bytes)?;
        if market::has_banner(&text) || matches!(extension, "mtx" | "mm") {
            market::parse(&text).map(Self::Sparse)
        } else if extension == "smtx" {
            smtx::parse(&text).map(Self::Sparse)
        } else {
            Table::parse(&text, options).map(Self::Table)
        }
    }
}

fn npy_matrix(header: &Header, bytes: &[u8], Shape(rows, columns): Shape) -> Result<Matrix> {
    let values = Array2::from_shape_vec((rows, columns), header.numbers(bytes)?.collect());
    let excess = header.long_integers(bytes)?.map(number::excess).collect();
    Ok(Matrix::new(values.map_err(|_| NpyError::Header)?).with_excess(excess))
}
