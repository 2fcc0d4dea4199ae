//! The outputs of a run as `.npy` files.

use std::path::{Path, PathBuf};

use ipu_isa::abi::Scalar;

use super::OutputError;
use crate::data::{Data, Grouping, Output, npy};

/// The path in `directory` and the contents of each file that `outputs` make.
///
/// Rows of one length make a matrix. Other rows follow one another, and `NAME.lengths.npy` has
/// their lengths.
pub fn arrays(
    directory: &Path,
    outputs: &[Output],
) -> Result<Vec<(PathBuf, Vec<u8>)>, OutputError> {
    let mut files = Vec::new();
    for Output { name, data } in outputs {
        if name.contains(['/', '\\', ':', '\0']) {
            let problem = format!("no file can be named after the output `{name}`; rename it");
            return Err(OutputError::Refused(problem));
        }
        let count = data.values().len();
        let shape = match data.grouping() {
            Grouping::Single => vec![],
            Grouping::Flat => vec![count],
            Grouping::Rows(rows) if rows.windows(2).all(|pair| pair[0] == pair[1]) => {
                vec![rows.len(), rows.first().copied().unwrap_or(0)]
            }
            Grouping::Rows(rows) => {
                let lengths = rows.iter().flat_map(|&it| (it as u32).to_le_bytes());
                let lengths = Data::new(Scalar::U32, Grouping::Flat, lengths.collect());
                let path = directory.join(format!("{name}.lengths.npy"));
                files.push((path, file(&lengths, &[rows.len()])));
                vec![count]
            }
        };
        files.push((directory.join(format!("{name}.npy")), file(data, &shape)));
    }
    Ok(files)
}

/// NumPy has no FP8 type, and a float holds each of those values exactly.
fn file(data: &Data, shape: &[usize]) -> Vec<u8> {
    let widened = || {
        let floats = data.values().map(|it| it.to_f64() as f32);
        let bytes = Vec::from_iter(floats.flat_map(f32::to_le_bytes));
        npy::write(Scalar::F32, shape, &bytes)
    };
    (npy::write(data.scalar(), shape, data.bytes()).or_else(widened)).expect("NumPy has floats")
}
