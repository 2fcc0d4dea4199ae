//! Sparse matrices as `scipy.sparse.save_npz` writes them: CSR, CSC, COO, BSR and DIA.

use super::archive::Archive;
use super::matrix::Place;
use super::npy::Header;
use super::sparse::{Entry, Sparse, check_memory, expand_pointers};
use super::text::quote;
use super::{DataError, Number, Result, Shape};

pub(super) fn is_sparse(archive: &Archive) -> bool {
    let names = ["format.npy", "shape.npy", "data.npy"];
    names.iter().all(|name| archive.has(name))
}

fn damaged(problem: &str) -> DataError {
    DataError::File(format!("the SciPy sparse matrix is damaged: {problem}"))
}

/// One array of the archive.
struct Array {
    shape: Vec<usize>,
    values: Vec<Number>,
}

impl Array {
    fn read(archive: &mut Archive, name: &str) -> Result<Self> {
        let bytes = archive.read(&format!("{name}.npy"))?;
        let header = Header::read(&bytes)?;
        let numbers = header.exact_numbers(&bytes)?;
        check_memory(numbers.size_hint().0)?;
        Ok(Self {
            shape: header.shape().to_vec(),
            values: numbers.collect(),
        })
    }
}

fn indices(archive: &mut Archive, name: &str) -> Result<Vec<usize>> {
    let index = |value: f64| (value >= 0.0 && value.fract() == 0.0).then_some(value as usize);
    let values = Array::read(archive, name)?.values.into_iter();
    let indices: Option<_> = values.map(Number::nearest).map(index).collect();
    indices.ok_or_else(|| damaged(&format!("`{name}` has a negative or fractional number")))
}

/// The format is an array of one string, in bytes or UTF-32, after the header's line.
fn format(archive: &mut Archive) -> Result<String> {
    let bytes = archive.read("format.npy")?;
    let letters = bytes.rsplit(|&byte| byte == b'\n').take(1).flatten();
    let letters = letters.filter(|&&byte| byte != 0);
    Ok(letters.map(|&byte| char::from(byte)).collect())
}

/// The matrix of an archive that [`is_sparse`].
pub(super) fn parse(archive: &mut Archive) -> Result<Sparse> {
    let extents = indices(archive, "shape")?;
    let (shape, rank) = match extents[..] {
        [rows] => (Shape(rows, 1), 1),
        [rows, columns] => (Shape(rows, columns), 2),
        _ => {
            let problem = format!("it has {} axes, and a matrix has 2", extents.len());
            return Err(DataError::File(problem));
        }
    };
    let data = Array::read(archive, "data")?;
    let stored = |places: Vec<Place>| places.into_iter().map(Some).collect();
    let places: Vec<_> = match format(archive)?.as_str() {
        "csr" if rank == 2 => stored(compressed(archive, shape.0)?),
        // A vector is stored as a row, and read as a column.
        "csr" | "csc" => {
            let places = compressed(archive, shape.1)?.into_iter();
            places.map(|(column, row)| Some((row, column))).collect()
        }
        "coo" => stored(coordinates(archive, rank)?),
        "bsr" => stored(blocks(archive, shape, &data)?),
        "dia" => diagonals(archive, shape, &data)?,
        other => return Err(damaged(&format!("{} is no format", quote(other)))),
    };
    if places.len() != data.values.len() {
        return Err(damaged("its values and its indices differ in number"));
    }
    let entries = places.into_iter().enumerate().filter_map(|(at, place)| {
        place.map(|(row, column)| Entry {
            row,
            column,
            value: data.values[at],
            line: 0,
        })
    });
    let entries = Vec::from_iter(entries);
    if (entries.iter()).any(|entry| entry.row >= shape.0 || entry.column >= shape.1) {
        return Err(damaged(&format!("an entry lies outside its {shape} shape")));
    }
    let mut sparse = Sparse::new(shape, entries);
    sparse.rank = rank;
    Ok(sparse)
}

/// For each entry, which of the `count` rows or columns it is in, and its index there.
fn compressed(archive: &mut Archive, count: usize) -> Result<Vec<Place>> {
    let (pointers, inner) = (indices(archive, "indptr")?, indices(archive, "indices")?);
    let outer = expand_pointers(&pointers, count, inner.len())
        .ok_or_else(|| damaged("`indptr` does not fit the shape and the indices"))?;
    Ok(outer.zip(inner).collect())
}

fn coordinates(archive: &mut Archive, rank: usize) -> Result<Vec<Place>> {
    let (rows, columns) = if archive.has("coords.npy") {
        let mut rows = indices(archive, "coords")?;
        let columns = match rank {
            1 => vec![0; rows.len()],
            _ => rows.split_off(rows.len() / 2),
        };
        (rows, columns)
    } else {
        (indices(archive, "row")?, indices(archive, "col")?)
    };
    if rows.len() != columns.len() {
        return Err(damaged("its rows and columns differ in number"));
    }
    Ok(rows.into_iter().zip(columns).collect())
}

fn blocks(archive: &mut Archive, shape: Shape, data: &Array) -> Result<Vec<Place>> {
    let [count, height @ (1..), width @ (1..)] = data.shape[..] else {
        return Err(damaged("`data` is not a list of blocks"));
    };
    let corners = compressed(archive, shape.0 / height)?;
    if corners.len() != count {
        return Err(damaged("its blocks and its indices differ in number"));
    }
    let places = corners.into_iter().flat_map(|(down, across)| {
        let (top, left) = (down * height, across.saturating_mul(width));
        (0..height * width).map(move |at| (top + at / width, left.saturating_add(at % width)))
    });
    Ok(places.collect())
}

/// Each row of the data is a diagonal, indexed by column. Zeros and ends outside the matrix pad it.
fn diagonals(archive: &mut Archive, shape: Shape, data: &Array) -> Result<Vec<Option<Place>>> {
    let offsets = Array::read(archive, "offsets")?.values;
    let length = match data.shape[..] {
        [count, length] if count == offsets.len() => length,
        _ => return Err(damaged("its diagonals and its offsets differ in number")),
    };
    let place = |(at, &value): (usize, &Number)| {
        let column = at % length;
        let row = column.checked_add_signed(-offsets[at / length].nearest() as isize)?;
        (value != Number::ZERO && row < shape.0 && column < shape.1).then_some((row, column))
    };
    Ok(data.values.iter().enumerate().map(place).collect())
}
