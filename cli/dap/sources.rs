//! Source files and lines, as the image names them and as the client does.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ipu_asm::Image;
use ipu_devtools::debug::code_lines;
use serde_json::{Value, json};

use super::request::{Initialize, PathFormat, Source};

/// How the client counts lines and columns, and writes paths.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    first_line: u32,
    pub(super) first_column: u32,
    uses_uris: bool,
}

impl From<Initialize> for Dialect {
    fn from(client: Initialize) -> Self {
        Self {
            first_line: client.lines_start_at1.unwrap_or(true).into(),
            first_column: client.columns_start_at1.unwrap_or(true).into(),
            uses_uris: client.path_format == Some(PathFormat::Uri),
        }
    }
}

impl Dialect {
    pub(super) fn line_to_client(self, line: u32) -> u32 {
        line.saturating_sub(1 - self.first_line)
    }

    pub(super) fn line_from_client(self, line: u32) -> u32 {
        line.saturating_add(1 - self.first_line)
    }

    fn path_to_client(self, path: &Path) -> String {
        let path = path.to_string_lossy();
        if !self.uses_uris {
            return path.into_owned();
        }
        let escaped = path.bytes().map(|byte| match byte {
            _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        });
        format!("file://{}", escaped.collect::<String>())
    }
}

/// A path, or that of a `file:` URI.
pub(super) fn path_from_client(text: &str) -> PathBuf {
    let Some(uri) = text.strip_prefix("file:") else {
        return text.into();
    };
    let authority = uri.strip_prefix("//localhost").or(uri.strip_prefix("//"));
    let mut rest = authority.unwrap_or(uri).as_bytes();
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::new();
    while let [first, after @ ..] = rest {
        let escape = match (first, after) {
            (b'%', [high, low, ..]) => digit(high).zip(digit(low)),
            _ => None,
        };
        bytes.push(escape.map_or(*first, |(high, low)| (16 * high + low) as u8));
        rest = &after[if escape.is_some() { 2 } else { 0 }..];
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

impl Source {
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let reference = |it: &Self| it.source_reference.filter(|&number| number > 0);
        let path = |it: &Self| it.path.as_deref().map(path_from_client);
        reference(self) == reference(other)
            && (reference(self).is_some() || path(self) == path(other))
    }
}

/// The files that the code of an image came from. A file's reference is its place here, from 1.
#[derive(Debug)]
pub(super) struct Sources {
    pub(super) dialect: Dialect,
    files: Vec<File>,
}

#[derive(Debug)]
struct File {
    /// What the image calls it.
    name: Arc<str>,
    /// Without links, if it is on the disk.
    real_path: Option<PathBuf>,
}

impl Sources {
    pub(super) fn new(image: &Image, dialect: Dialect) -> Self {
        let names: BTreeSet<_> = code_lines(image).map(|(_, line)| line.file).collect();
        let files = names.into_iter().map(|name| File {
            real_path: Path::new(&*name).canonicalize().ok(),
            name,
        });
        Self {
            dialect,
            files: files.collect(),
        }
    }

    /// What the image calls a source of the client.
    pub(super) fn name(&self, source: &Source) -> Result<&str, String> {
        let file = match (source.source_reference, &source.path) {
            (Some(reference @ 1..), _) => (self.files.get(reference - 1))
                .ok_or_else(|| format!("there is no source with the reference {reference}")),
            (_, Some(path)) => {
                let real_path = path_from_client(path).canonicalize().ok();
                let is_it = |file: &&File| {
                    *file.name == **path || (real_path.is_some() && file.real_path == real_path)
                };
                let found = self.files.iter().find(is_it);
                found.ok_or_else(|| format!("no code of this case comes from {path}"))
            }
            _ => Err("a source needs a `path` or a `sourceReference`".to_owned()),
        };
        Ok(&file?.name)
    }

    /// The protocol's `Source`. The client asks for the text of one that has no path.
    pub(super) fn describe(&self, name: &str) -> Value {
        let path = Path::new(name);
        let title = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(index) = self.files.iter().position(|file| *file.name == *name) else {
            return json!({ "name": title });
        };
        match &self.files[index].real_path {
            Some(real_path) => {
                let path = self.dialect.path_to_client(&plain(path, real_path));
                json!({ "name": title, "path": path })
            }
            None => json!({ "name": title, "sourceReference": index + 1, "origin": name }),
        }
    }
}

/// An absolute path without `..`. It keeps its links if it can, since the editor knows it by them.
fn plain(path: &Path, real_path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in std::path::absolute(path).unwrap_or_default().components() {
        match step {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(step),
        }
    }
    match plain.canonicalize() {
        Ok(real) if real == real_path => plain,
        _ => real_path.to_owned(),
    }
}
