//! The lines of other files that `.loc` puts in the place of the assembly's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Ordinal, Site, Sources};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::object::SourceLine;

/// One `.loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocationId(Ordinal);

impl Sources<'_> {
    pub(crate) fn add_location(&mut self, line: Option<SourceLine>) -> LocationId {
        self.locations.push(line);
        LocationId(Ordinal::of_last(&self.locations))
    }

    /// The path of the file that the `.file` at `site` names. A listing that was made on another
    /// machine may have its source beside it.
    pub(crate) fn find_located(&mut self, path: PathBuf, site: Site) -> Arc<str> {
        let directory = self.path(site.origin.span.file).parent();
        let beside = directory.zip(path.file_name());
        let beside = beside.map(|(directory, name)| directory.join(name));
        let moved = beside.filter(|beside| !self.can_read(&path) && self.can_read(beside));
        moved.unwrap_or(path).to_string_lossy().into()
    }

    fn can_read(&mut self, path: &Path) -> bool {
        if self.probed_bytes > limits::SOURCE_BYTES {
            return false;
        }
        let read = self.provider.read(path);
        self.probed_bytes += match &read {
            Ok(bytes) => bytes.len(),
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => limits::FILE_BYTES,
            Err(_) => 0,
        };
        read.is_ok()
    }

    /// The line that a `.loc` gives to a site.
    pub(super) fn located(&self, site: Site) -> Option<&SourceLine> {
        self.locations[site.location?.0.index()].as_ref()
    }

    /// A site as the line table has it.
    pub(crate) fn table_line(&self, site: Site) -> Option<SourceLine> {
        match site.location {
            Some(_) => self.located(site).cloned(),
            None => Some(self.line(site)),
        }
    }

    /// Moves a diagnostic from the assembly to the line that the assembly was compiled from.
    pub(super) fn blame(&self, line: &SourceLine, mut diagnostic: Diagnostic) -> Diagnostic {
        match line.quote(self.provider) {
            Some(quoted) => {
                let assembly = diagnostic.at.replace(quoted);
                diagnostic.note("in this assembly", assembly)
            }
            None => diagnostic.note(format!("compiled from {line}"), None),
        }
    }
}
