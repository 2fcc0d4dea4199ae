//! The outputs of a run as `.npy` files.

use std::path::{Path, PathBuf};

use ipu_isa::abi::Scalar;

use super::OutputError;
use crate::data::{Data, Grouping, Output};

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
        if let Some(rows) = data.uneven_rows() {
            let lengths = rows.iter().flat_map(|&it| (it as u32).to_le_bytes());
            let lengths = Data::new(Scalar::U32, Grouping::Flat, lengths.collect());
            files.push((
                directory.join(format!("{name}.lengths.npy")),
                lengths.into_array().into_npy(),
            ));
        }
        files.push((
            directory.join(format!("{name}.npy")),
            data.clone().into_array().into_npy(),
        ));
    }
    Ok(files)
}
