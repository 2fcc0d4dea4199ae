//! Formats that are known but not read, so that a refusal can name each and its cure.

use super::text::lines;
use super::{DataError, Result};

const SAVE: &str = "load it and save the matrix with `numpy.save`";
const LOAD_MAT: &str = "convert it with `scipy.io.loadmat` and `numpy.save` or `scipy.io.mmwrite`";
const EXPORT: &str = "save it as .csv";
const UNPACK: &str = "unpack it first";

/// The first bytes of a format, its name and the cure.
#[rustfmt::skip]
const SIGNATURES: [(&[u8], &str, &str); 21] = [
    (b"\x1f\x8b", "compressed with gzip inside another packing", UNPACK),
    (b"PK\x03\x04", "a zip archive inside another archive", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", "unpack it with `unxz`"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it with `unzstd`"),
    (b"\x04\x22\x4d\x18", "compressed with LZ4", "unpack it with `unlz4`"),
    (b"\x1f\x9d", "compressed with `compress`", "unpack it with `gunzip`"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (b"MATLAB 5.0 MAT-file", "a MATLAB MAT file", LOAD_MAT),
    (b"MATLAB 7.3 MAT-file", "a MATLAB MAT file in HDF5", "save the matrix as .csv with `writematrix`"),
    (b"Octave-1-", "an Octave binary file", "save the matrix with `csvwrite`"),
    (b"\x89HDF\r\n", "an HDF5 file", "load it with h5py and save the matrix with `numpy.save`"),
    (b"CDF\x01", "a NetCDF file", SAVE),
    (b"CDF\x02", "a NetCDF file", SAVE),
    (b"PAR1\x15", "a Parquet file", "convert it with pandas' `read_parquet` and `to_csv`"),
    (b"ARROW1\0", "an Arrow or Feather file", "convert it with pandas' `read_feather` and `to_csv`"),
    (b"\xd0\xcf\x11\xe0", "an Excel .xls workbook or another Office file", EXPORT),
    (b"SQLite format 3\0", "an SQLite database", "export the table as .csv"),
    (b"X\n\0\0\0", "an R .rds file", "save the table with `write.csv`"),
    (b"RDX2\n", "an R workspace", "save the table with `write.csv`"),
    (b"RDX3\n", "an R workspace", "save the table with `write.csv`"),
];

fn refuse(format: Option<(&str, &str)>) -> Result<()> {
    format.map_or(Ok(()), |(name, cure)| {
        let problem = format!("it is {name}, which ipu does not read; {cure}");
        Err(DataError::File(problem))
    })
}

/// Refuses a binary format, by its first bytes.
pub(super) fn check_bytes(bytes: &[u8]) -> Result<()> {
    refuse(match bytes {
        [b'B', b'Z', b'h', b'1'..=b'9', b'1' | 0x17, ..] => {
            Some(("compressed with bzip2", "unpack it with `bunzip2`"))
        }
        [0x80, 2..=5, ..] => Some(("a Python pickle", SAVE)),
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => Some(("a safetensors file", SAVE)),
        _ => (SIGNATURES.iter())
            .find(|(start, ..)| bytes.starts_with(start))
            .map(|&(_, name, cure)| (name, cure)),
    })
}

/// Refuses a format that is a zip archive, by the names of its members.
pub(super) fn check_members(names: &[String]) -> Result<()> {
    refuse(names.iter().find_map(|name| match name.as_str() {
        "xl/workbook.xml" | "xl/workbook.bin" => Some(("an Excel .xlsx workbook", EXPORT)),
        "META-INF/manifest.xml" => Some(("an OpenDocument file, such as .ods", EXPORT)),
        name if name.ends_with("/data.pkl") => Some(("a PyTorch file", SAVE)),
        _ => None,
    }))
}

/// Refuses a text format that could pass for a table.
pub(super) fn check_text(text: &str) -> Result<()> {
    let start = text.trim_start();
    refuse(if is_octave_object(text) {
        let cure = "save one full matrix with `csvwrite`";
        Some(("in Octave's text format, and not one dense matrix", cure))
    } else if is_harwell_boeing(text) {
        let cure = "get its Matrix Market version, or convert it with `scipy.io.hb_read` and `scipy.io.mmwrite`";
        Some(("a Harwell-Boeing or Rutherford-Boeing file", cure))
    } else if ["<?xml", "<!DOCTYPE", "<!doctype", "<html", "<table"]
        .iter()
        .any(|tag| start.starts_with(tag))
    {
        Some(("HTML or XML", EXPORT))
    } else if start.starts_with(['[', '{']) && is_json(start) {
        Some(("JSON", EXPORT))
    } else if start.starts_with("version https://git-lfs") {
        Some(("a Git LFS pointer", "fetch the data with `git lfs pull`"))
    } else {
        None
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// Octave writes one dense matrix as a table under comments. Its other objects only look like one.
fn is_octave_object(text: &str) -> bool {
    let values = |key: &'static str| {
        let comments = lines(text).filter_map(|(_, line)| line.strip_prefix(['#', '%']));
        comments.filter_map(move |line| Some(line.trim_start().strip_prefix(key)?.trim()))
    };
    let is_dense = |kind| ["matrix", "float matrix", "scalar", "float scalar"].contains(&kind);
    let has_shape = || {
        let mut keys = ["rows:", "ndims:", "base, limit"].into_iter();
        keys.any(|key| values(key).next().is_some())
    };
    match (values("name:").count(), values("type:").next()) {
        (0, _) | (_, None) => false,
        (1, Some(kind)) if is_dense(kind) => values("ndims:").next().is_some(),
        (1, _) => has_shape(),
        _ => true,
    }
}

/// The third line starts with a type such as `RUA`, and the fourth has Fortran formats.
fn is_harwell_boeing(text: &str) -> bool {
    let mut lines = text.lines().skip(2);
    let kind = lines.next().and_then(|line| line.split_whitespace().next());
    let kind = kind.unwrap_or_default().to_ascii_uppercase();
    matches!(kind.as_bytes(), [_, _, b'A' | b'E'])
        && (lines.next()).is_some_and(|line| line.trim_start().starts_with('('))
}
