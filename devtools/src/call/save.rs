//! Writing a call as a case file.

use std::path::Path;

use ipu_asm::Files;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Formatted, Item, KeyMut, Value};

use super::Sources;
use super::given::Document;
use crate::case::ARRAY_MARK;
use crate::save::SaveError;
use crate::save::bundle::{Bundle, check_path, directory_name};

/// Gives files to the arrays and texts that a document names.
struct Filing<'a> {
    document: &'a Document,
    sources: &'a Sources,
    directory: &'a str,
    /// The last key that is the user's own.
    key: String,
    files: Vec<(String, Vec<u8>)>,
    /// Where the texts looked for their headers.
    includes: Vec<String>,
}

impl Filing<'_> {
    fn add(&mut self, name: &str, bytes: Vec<u8>) -> String {
        let plain = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
        let name = format!("{}-{plain}", self.files.len());
        let path = format!("{}/{name}", self.directory);
        self.files.push((name, bytes));
        path
    }
}

impl VisitMut for Filing<'_> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut, item: &mut Item) {
        if key.get() != "data" {
            self.key = key.get().to_owned();
        }
        visit_mut::visit_table_like_kv_mut(self, key, item);
    }

    fn visit_string_mut(&mut self, string: &mut Formatted<String>) {
        let path = Path::new(string.value());
        let index = string.value().strip_prefix(ARRAY_MARK);
        let file = if let Some(array) =
            index.and_then(|it| self.document.arrays.get(it.parse::<usize>().ok()?))
        {
            self.add(&format!("{}.npy", self.key), array.clone().into_npy())
        } else if let (Some(text), Some(name)) = (self.sources.text(path), path.file_name()) {
            let place = self.sources.directory.join(path);
            self.includes
                .extend(place.parent().map(|it| it.display().to_string()));
            self.add(&name.to_string_lossy(), text.into())
        } else if let Some(bytes) = (path.extension().is_some_and(|it| it == "npy"))
            .then(|| self.sources.read(path).ok())
            .flatten()
        {
            self.add(&format!("{}.npy", self.key), bytes)
        } else {
            return;
        };
        let decor = string.decor().clone();
        *string = Formatted::new(file);
        *string.decor_mut() = decor;
    }
}

pub(super) fn save(document: &Document, sources: &Sources, path: &Path) -> Result<(), SaveError> {
    check_path(path)?;
    let (directory, mut case) = (
        directory_name(path)?,
        DocumentMut::from(document.table.clone()),
    );
    let mut filing = Filing {
        document,
        sources,
        directory: &directory,
        key: String::new(),
        files: Vec::new(),
        includes: Vec::new(),
    };
    filing.visit_document_mut(&mut case);
    if let Some(own) = filing.includes.first() {
        let others = case
            .get("includes")
            .and_then(Item::as_array)
            .into_iter()
            .flatten();
        let all: Value = [own.into()]
            .into_iter()
            .chain(others.cloned())
            .collect::<toml_edit::Array>()
            .into();
        case["includes"] = all.into();
    }
    Bundle {
        path: path.into(),
        text: case.to_string(),
        directory: path.with_file_name(&directory),
        files: filing.files,
    }
    .write()
}
