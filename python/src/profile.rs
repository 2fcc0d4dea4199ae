//! Profiles.

use std::path::PathBuf;

use ipu_devtools::files::{self, Kind};
use ipu_devtools::profile;
use pyo3::prelude::*;

use crate::error::input;

#[pyclass(frozen, module = "ipu._native")]
pub struct Profile(pub profile::Profile);

#[pymethods]
impl Profile {
    fn cycles(&self) -> u64 {
        self.0.cycles.0
    }

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn lines(&self) -> Vec<(&str, u32, &str, u64)> {
        let lines = self.0.hottest_lines().into_iter();
        lines
            .map(|(file, line)| (&*file.path, line.number, &*line.text, line.own.cycles().0))
            .collect()
    }

    fn html(&self) -> String {
        self.0.to_html()
    }

    fn save(&self, path: PathBuf, for_perfetto: bool) -> PyResult<()> {
        let (kind, text) = match for_perfetto {
            true => (Kind::Perfetto, self.0.to_perfetto()),
            false => (Kind::Page, self.0.to_html()),
        };
        files::check_output(&path, kind, &[] as &[PathBuf])
            .and_then(|()| files::write(&path, text.as_bytes()))
            .map_err(input)
    }
}
