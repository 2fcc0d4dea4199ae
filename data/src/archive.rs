//! Unpacking gzip, tar and zip, and choosing the member that holds the matrix.

use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::{DataError, LeftOut, Result, foreign, text};

/// The limit on a file and on what it unpacks to, which is more than a chip holds.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// The files of a tar or zip archive, which are unpacked on demand.
pub(super) struct Archive<'a> {
    packing: Packing<'a>,
    pub(super) names: Vec<String>,
    /// How many more bytes may be unpacked.
    room: u64,
}

enum Packing<'a> {
    Tar(Vec<&'a [u8]>),
    Zip(ZipArchive<Cursor<&'a [u8]>>),
}

fn damaged(format: &str, error: impl std::fmt::Display) -> DataError {
    DataError::File(format!("the {format} is damaged or cut short: {error}"))
}

fn unpack(reader: impl Read, room: u64, format: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = reader.take(room + 1).read_to_end(&mut bytes);
    match read.map_err(|error| damaged(format, error))? as u64 {
        size if size > room => Err(DataError::TooLargeUnpacked),
        _ => Ok(bytes),
    }
}

/// What a gzip file holds, or `None` if it is not one.
pub(super) fn gunzip(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let unpacked = || unpack(MultiGzDecoder::new(bytes), MAX_BYTES, "gzip file");
    bytes.starts_with(b"\x1f\x8b").then(unpacked).transpose()
}

/// Not a directory, nor what macOS adds beside each file.
fn is_content(name: &str) -> bool {
    let base = base_name(name);
    !base.is_empty() && !base.starts_with("._") && base != ".DS_Store"
}

fn base_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn stem(name: &str) -> &str {
    let base = base_name(name);
    base.rsplit_once('.').map_or(base, |(stem, _)| stem)
}

/// SuiteSparse keeps the matrix in `NAME/NAME.mtx`, beside its right-hand sides and coordinates.
fn is_main_matrix(name: &str) -> bool {
    name.ends_with(".mtx") && name.rsplit('/').nth(1) == Some(stem(name))
}

impl<'a> Archive<'a> {
    /// The archive that these bytes are, if they are one.
    pub(super) fn open(bytes: &'a [u8]) -> Result<Option<Self>> {
        let (names, packing) = if matches!(bytes, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..]) {
            let zip = ZipArchive::new(Cursor::new(bytes));
            let zip = zip.map_err(|error| damaged("zip archive", error))?;
            let names = zip.file_names().filter(|name| is_content(name));
            (names.map(str::to_owned).collect(), Packing::Zip(zip))
        } else if matches!(bytes.get(257..264), Some(b"ustar\x000" | b"ustar  ")) {
            let files = tar_files(bytes).map_err(|error| damaged("tar archive", error))?;
            let (names, contents): (Vec<_>, _) = files.into_iter().unzip();
            (names, Packing::Tar(contents))
        } else {
            return Ok(None);
        };
        foreign::check_members(&names)?;
        let room = MAX_BYTES;
        Ok(Some(Self {
            packing,
            names,
            room,
        }))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// The contents of a member.
    pub(super) fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let index = self.names.iter().position(|known| known == name);
        let index = index.ok_or_else(|| DataError::File(format!("it lacks `{name}`")))?;
        let zip = match &mut self.packing {
            Packing::Tar(contents) => return Ok(contents[index].to_vec()),
            Packing::Zip(zip) => zip,
        };
        let file = zip.by_name(name).map_err(|error| {
            DataError::File(format!("the zip archive cannot be unpacked here: {error}"))
        })?;
        if file.size() > self.room {
            return Err(DataError::TooLargeUnpacked);
        }
        let bytes = unpack(file, self.room, "zip archive")?;
        self.room -= bytes.len() as u64;
        Ok(bytes)
    }

    /// The name of the wanted member, or of the only one that can be meant, and the others.
    pub(super) fn choose(&self, wanted: Option<&str>) -> Result<(String, Vec<LeftOut>)> {
        let fits = |name: &&String| match wanted {
            Some(wanted) if self.has(wanted) => *name == wanted,
            Some(wanted) => [base_name(name), stem(name)].contains(&wanted),
            None => self.names.len() == 1 || is_main_matrix(name),
        };
        let found = Vec::from_iter(self.names.iter().filter(fits));
        if let [chosen] = found[..] {
            let others = self.names.iter().filter(|&name| name != chosen).cloned();
            return Ok((chosen.clone(), others.map(LeftOut::member).collect()));
        }
        let names = self.names.iter().map(|name| name.trim_end_matches(".npy"));
        let names = text::list(names.map(|name| format!("`{}`", name.escape_debug())));
        Err(DataError::File(match wanted {
            _ if self.names.is_empty() => "the archive holds no files".into(),
            Some(wanted) if found.is_empty() => {
                format!("there is no member `{wanted}`; it has {names}")
            }
            _ => format!("it has several members; choose one with --member: {names}"),
        }))
    }
}

fn tar_files(bytes: &[u8]) -> std::io::Result<Vec<(String, &[u8])>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(bytes).entries()? {
        let entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if entry.header().entry_type().is_file() && is_content(&name) {
            let rest = bytes.get(entry.raw_file_position() as usize..);
            let contents = rest.and_then(|rest| rest.get(..entry.size() as usize));
            files.push((name, contents.ok_or(std::io::ErrorKind::UnexpectedEof)?));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_stops_at_the_limit() {
        assert_eq!(unpack(&[7; 9][..], 9, "file").unwrap(), [7; 9]);
        let endless = unpack(std::io::repeat(7), 9, "file");
        assert!(matches!(endless, Err(DataError::TooLargeUnpacked)));
    }
}
