//! `ipu._native`: the libraries as the Python package needs them. `ipu/_native.pyi` describes it.
//!
//! Reports cross as the JSON that the command prints, so the two always say the same.

mod array;
mod call;
mod device;
mod error;
mod graph;
mod job;
mod profile;
mod program;
mod tensor;
mod watch;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use ipu_devtools::suite::{self, Settings};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        call::{Call, Callable},
        device::Device,
        graph::{ComputeSet, Graph},
        job::Job,
        profile::Profile,
        program::{Function, Program},
        tensor::Tensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const TIMING_MODEL: u32 = ipu_emulator::TIMING_VERSION;

    #[pyfunction]
    fn command(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| ipu::main(words))
    }

    #[pyfunction]
    fn tiles_of(target: &str) -> PyResult<u32> {
        Ok(crate::error::parsed::<ipu_isa::Target>(target)?.tiles())
    }

    #[pyfunction]
    fn is_case(path: PathBuf) -> bool {
        suite::is_case(&path)
    }

    #[pyfunction]
    fn test_case(py: Python, path: PathBuf, bless: bool) -> PyResult<(&'static str, bool, String)> {
        let report = crate::watch::in_pool(py, None, Default::default(), |watch| {
            let mut settings = Settings::default();
            (settings.bless, settings.interrupt) = (bless, Some(watch.interrupt.clone()));
            suite::run_file(&path, &settings)
        })?;
        Ok((
            report.status().name(),
            !report.warnings.is_empty(),
            report.text(false),
        ))
    }
}
