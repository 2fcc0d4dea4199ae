//! An error or warning while its places are still sites.

use std::fmt::Display;

use super::Site;
use crate::diagnostic::Severity;

/// The result of a step that can find fault with the source.
pub(crate) type Outcome<T = ()> = Result<T, Problem>;

/// Something wrong with the source. It is boxed to keep an [`Outcome`] small.
#[derive(Debug)]
#[must_use]
pub(crate) struct Problem(pub(super) Box<Details>);

#[derive(Clone, Debug)]
pub(super) struct Details {
    pub(super) severity: Severity,
    pub(super) is_fatal: bool,
    pub(super) is_missing_file: bool,
    pub(super) message: String,
    pub(super) site: Option<Site>,
    pub(super) help: Option<String>,
    pub(super) notes: Vec<(String, Site)>,
}

impl Problem {
    pub(crate) fn error(site: impl Into<Site>, message: impl Into<String>) -> Self {
        Self::unplaced(message).at(Some(site.into()))
    }

    /// An error about the input as a whole.
    pub(crate) fn unplaced(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            is_fatal: false,
            is_missing_file: false,
            message: message.into(),
            site: None,
            help: None,
            notes: Vec::new(),
        }))
    }

    pub(crate) fn at(mut self, site: Option<Site>) -> Self {
        self.0.site = site;
        self
    }

    pub(crate) fn warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    /// Marks an error after which going on would only bring false ones, or never end.
    pub(crate) fn fatal(mut self) -> Self {
        self.0.is_fatal = true;
        self
    }

    /// Makes it fatal, for want of a file.
    pub(crate) fn missing_file(mut self) -> Self {
        self.0.is_missing_file = true;
        self.fatal()
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Offers a name as the cure, if there is one.
    pub(crate) fn suggest(self, name: Option<impl Display>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub(crate) fn note(mut self, site: impl Into<Site>, message: impl Into<String>) -> Self {
        self.0.notes.push((message.into(), site.into()));
        self
    }
}
