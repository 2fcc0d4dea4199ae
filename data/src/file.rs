//! The bytes of a file, of which only the start is read until the rest is needed.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::archive::MAX_BYTES;
use crate::{DataError, Result};

pub(super) struct Bytes {
    start: Vec<u8>,
    rest: Option<File>,
}

impl From<Vec<u8>> for Bytes {
    fn from(start: Vec<u8>) -> Self {
        Self { start, rest: None }
    }
}

impl Bytes {
    /// Reads at most the first `len` bytes.
    pub(super) fn open(path: &Path, len: u64) -> Result<Self> {
        let (mut start, file) = (Vec::new(), File::open(path).map_err(unreadable)?);
        check_size(file.metadata().map_err(unreadable)?.len())?;
        let read = (&file).take(len).read_to_end(&mut start);
        let rest = (read.map_err(unreadable)? as u64 == len).then_some(file);
        Ok(Self { start, rest })
    }

    pub(super) fn start(&self) -> &[u8] {
        &self.start
    }

    pub(super) fn into_all(self) -> Result<Vec<u8>> {
        let mut bytes = self.start;
        if let Some(file) = self.rest {
            // A pipe has no length, so it shows its size only as it is read.
            let len = file.metadata().map_err(unreadable)?.len().min(MAX_BYTES);
            bytes.try_reserve_exact((len as usize).saturating_sub(bytes.len()))?;
            let mut rest = file.take(MAX_BYTES + 1 - bytes.len() as u64);
            rest.read_to_end(&mut bytes).map_err(unreadable)?;
        }
        check_size(bytes.len() as u64).map(|()| bytes)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    match bytes {
        ..=MAX_BYTES => Ok(()),
        _ => Err(DataError::File("it is over 1 GiB, and cannot fit".into())),
    }
}

fn unreadable(error: io::Error) -> DataError {
    DataError::File(error.to_string())
}
