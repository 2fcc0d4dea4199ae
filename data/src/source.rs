//! Users' data files. Opening one takes memory in proportion to the file, so that a caller can
//! check the declared shape before it asks for the dense matrix.

use std::path::Path;

use ndarray::{Array2, ArrayView, Dimension};

use crate::archive::{self, Archive};
use crate::file::Bytes;
use crate::npy::{self, Header, NpyError};
use crate::sparse::{Entry, Sparse};
use crate::table::Table;
use crate::{
    Array, DataError, Decimal, Entries, Error, LeftOut, Matrix, Number, Result, RowOrder,
    Separator, Shape, Values, Width, foreign, market, scipy, smtx, text,
};

/// The most values in a [sample](Source::sample).
const SAMPLE: usize = 1000;

/// What settles a file that can be read in two ways. What is `None` is detected.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The last line of a table's heading, or 0 if it has none.
    pub header: Option<usize>,
    /// How many of a table's first columns are not data.
    pub labels: Option<usize>,
    /// The file or array to take from an archive.
    pub member: Option<String>,
}

/// An opened data file, or numbers that were in memory.
pub struct Source {
    name: String,
    contents: Contents,
    other_members: Vec<LeftOut>,
}

enum Contents {
    /// A matrix, and the number of axes that it had.
    Array(Matrix, usize),
    Npy(Header, Bytes),
    Sparse(Sparse),
    Table(Box<Table>),
}

impl Source {
    /// Reads a file of any format, which its contents tell.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let (contents, other_members) =
            Contents::open(path, options).map_err(|error| Error::read(path, error))?;
        Ok(Self {
            name: path.display().to_string(),
            contents,
            other_members,
        })
    }

    /// A copy of an array, which messages call `name`.
    pub fn from_array(name: &str, array: ArrayView<f64, impl Dimension>) -> Self {
        let (Shape(rows, columns), mut values) = (folded(array.shape()), array.iter().copied());
        let next = || values.next().unwrap_or_default();
        let matrix = Matrix::new(Array2::from_shape_simple_fn((rows, columns), next));
        Self::in_memory(name, Contents::Array(matrix, array.ndim()))
    }

    /// The same for an array of any type, whose 64-bit integers keep all their digits.
    pub fn from_typed(name: &str, array: Array) -> Result<Self, Error> {
        let file = array.into_npy();
        let header = Header::read(&file).map_err(|error| Error::read(name, error))?;
        Ok(Self::in_memory(name, Contents::Npy(header, file.into())))
    }

    /// A vector whose 64-bit integers keep all their digits.
    pub fn from_numbers(name: &str, numbers: &[Number]) -> Self {
        let matrix = Matrix::exact(&Array2::from_shape_fn((numbers.len(), 1), |(at, _)| {
            numbers[at]
        }));
        Self::in_memory(name, Contents::Array(matrix, 1))
    }

    /// A sparse matrix from rows, columns and values, or `None` if one lies outside `shape`.
    pub fn from_triplets(
        name: &str,
        shape: Shape,
        triplets: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Option<Self> {
        let entries = triplets.into_iter().map(|(row, column, value)| {
            let (value, line) = (value.into(), 0);
            (row < shape.0 && column < shape.1).then_some(Entry {
                row,
                column,
                value,
                line,
            })
        });
        let sparse = Sparse::new(shape, entries.collect::<Option<_>>()?);
        Some(Self::in_memory(name, Contents::Sparse(sparse)))
    }

    fn in_memory(name: &str, contents: Contents) -> Self {
        Self {
            name: name.to_owned(),
            contents,
            other_members: Vec::new(),
        }
    }

    /// The file's name, as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The declared shape. A vector is a column, and further axes are folded into the rows.
    pub fn shape(&self) -> Shape {
        match &self.contents {
            Contents::Array(matrix, _) => Shape(matrix.values.nrows(), matrix.values.ncols()),
            Contents::Npy(header, _) => folded(header.shape()),
            Contents::Sparse(sparse) => sparse.shape,
            Contents::Table(table) => table.shape(),
        }
    }

    /// The number of axes: 2, except in a file of NumPy or SciPy.
    pub fn rank(&self) -> usize {
        match &self.contents {
            Contents::Array(_, rank) => *rank,
            Contents::Npy(header, _) => header.shape().len(),
            Contents::Sparse(sparse) => sparse.rank,
            Contents::Table(_) => 2,
        }
    }

    /// A warning about the contents.
    pub fn note(&self) -> Option<String> {
        match &self.contents {
            Contents::Sparse(sparse) => sparse.note(),
            _ => None,
        }
    }

    /// The columns, lines and members that are not in the matrix.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let of_table = self.table().map(Table::left_out).unwrap_or_default();
        [of_table, self.other_members.clone()].concat()
    }

    /// What shows whether the rows go with those of another file.
    pub fn row_order(&self) -> RowOrder {
        self.table().map(Table::row_order).unwrap_or_default()
    }

    /// Refuses a table that is to be used whole, if its columns can be told in two ways.
    pub fn require_certain(&self, width: Width) -> Result<(), Error> {
        let certain = (self.table()).map_or(Ok(()), |table| table.require_certain(width));
        certain.map_err(|problem| Error::read(&self.name, problem))
    }

    /// Says so if the rows, which are read as several columns, could be one.
    pub fn width_doubt(&self) -> Option<&str> {
        self.table()?.width_doubt.as_deref()
    }

    fn table(&self) -> Option<&Table> {
        match &self.contents {
            Contents::Table(table) => Some(table),
            _ => None,
        }
    }

    /// Keeps one column of a table, by its name or number, or else the only sensible choice.
    /// Other formats are kept whole, and have no columns to name.
    pub fn choose_column(&mut self, column: Option<&str>) -> Result<(), Error> {
        let problem = match (&mut self.contents, column) {
            (Contents::Table(table), _) => table.choose_column(column).err(),
            (_, Some(_)) => Some("only delimited text has columns for --column".to_owned()),
            (_, None) => None,
        };
        problem.map_or(Ok(()), |problem| {
            Err(Error::Unusable(format!("{}: {problem}", self.name)))
        })
    }

    /// All entries. This allocates [`Self::shape`], so check that first.
    pub fn into_matrix(self) -> Result<Matrix, Error> {
        let shape = self.shape();
        let matrix = match self.contents {
            Contents::Array(matrix, _) => Ok(matrix),
            Contents::Npy(header, bytes) => {
                (bytes.into_all()).and_then(|bytes| npy_matrix(&header, &bytes, shape))
            }
            Contents::Sparse(sparse) => Ok(sparse.to_matrix()),
            Contents::Table(table) => table.into_matrix(),
        };
        match matrix {
            Ok(matrix) => Ok(matrix.named(self.name)),
            Err(error) => Err(Error::read(self.name, error)),
        }
    }

    /// How many values [`Self::into_entries`] holds. The rest of the shape is zeros.
    pub fn stored(&self) -> u128 {
        match &self.contents {
            Contents::Sparse(sparse) => sparse.entries.len() as u128,
            _ => self.shape().entries(),
        }
    }

    /// The stored entries, in memory that is in proportion to the file.
    pub fn into_entries(self) -> Result<Entries, Error> {
        match self.contents {
            Contents::Sparse(sparse) => Ok(sparse.to_entries(self.name)),
            _ => self.into_matrix().map(Entries::dense),
        }
    }

    /// Some of the values, if they can be had without reading on.
    pub fn sample(&self) -> Vec<Number> {
        match &self.contents {
            Contents::Npy(header, bytes) => {
                header.first_numbers(bytes.start()).take(SAMPLE).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The values of the stored entries. A `.npy` file is not converted.
    pub fn into_values(self) -> Result<Values, Error> {
        let shape = self.shape();
        match self.contents {
            Contents::Npy(header, bytes) => match bytes.into_all() {
                Ok(bytes) => Values::of_npy(self.name, shape, header, bytes),
                Err(error) => Err(Error::read(self.name, error)),
            },
            _ => Ok(Values::of_matrix(self.into_entries()?.matrix)),
        }
    }
}

impl Contents {
    /// Of a `.npy` file it reads only the header, so that a caller can first check the shape.
    fn open(path: &Path, options: &ReadOptions) -> Result<(Self, Vec<LeftOut>)> {
        let bytes = Bytes::open(path, npy::HEADER_BYTES)?;
        match Header::read(bytes.start()) {
            Ok(header) => Ok((Self::Npy(header, bytes), Vec::new())),
            Err(_) => Self::unpack(bytes.into_all()?, path, options),
        }
    }

    /// The contents of a file that may be packed, and the members of an archive that are not read.
    fn unpack(
        mut bytes: Vec<u8>,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Self, Vec<LeftOut>)> {
        let mut path = path.to_owned();
        if let Some(unpacked) = archive::gunzip(&bytes)? {
            bytes = unpacked;
            if extension(&path) == "gz" {
                path.set_extension("");
            }
        }
        let Some(mut archive) = Archive::open(&bytes)? else {
            return Ok((Self::parse(bytes, &extension(&path), options)?, Vec::new()));
        };
        if scipy::is_sparse(&archive) {
            let sparse = scipy::parse(&mut archive)?;
            return Ok((Self::Sparse(sparse), Vec::new()));
        }
        let (name, others) = archive.choose(options.member.as_deref())?;
        let member = archive.read(&name)?;
        drop(archive);
        drop(bytes);
        match Self::parse(member, &extension(name.as_ref()), options) {
            Ok(contents) => Ok((contents, others)),
            Err(error) => Err(DataError::Member(name, error.into())),
        }
    }

    fn parse(bytes: Vec<u8>, extension: &str, options: &ReadOptions) -> Result<Self> {
        foreign::check_bytes(&bytes)?;
        match Header::read(&bytes) {
            Err(NpyError::NotNpy) if extension != "npy" => {}
            header => return Ok(Self::Npy(header?, bytes.into())),
        }
        let text = text::decode(bytes)?;
        if market::has_banner(&text) {
            return Ok(Self::Sparse(market::parse(&text)?));
        }
        foreign::check_text(&text)?;
        Ok(match extension {
            "mtx" | "mm" => Self::Sparse(market::parse(&text)?),
            "smtx" => Self::Sparse(smtx::parse(&text)?),
            _ => Self::Table(Table::parse(text, options)?.into()),
        })
    }
}

fn folded(extents: &[usize]) -> Shape {
    match *extents {
        [] => Shape(1, 1),
        [rows] => Shape(rows, 1),
        [ref outer @ .., columns] => Shape(
            outer.iter().copied().fold(1, usize::saturating_mul),
            columns,
        ),
    }
}

fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

fn npy_matrix(header: &Header, bytes: &[u8], shape: Shape) -> Result<Matrix> {
    Matrix::collect(shape, header.exact_numbers(bytes)?.map(|it| Ok(Some(it))))
}
