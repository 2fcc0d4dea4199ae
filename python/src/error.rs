//! The libraries' errors as the package's exceptions.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::{PyErr, PyResult, import_exception};

import_exception!(ipu._errors, InputError);
import_exception!(ipu._errors, BuildError);
import_exception!(ipu._errors, Fault);

pub fn input(problem: impl Display) -> PyErr {
    let text = problem.to_string();
    InputError::new_err(text.strip_prefix("error: ").unwrap_or(&text).to_owned())
}

pub fn parsed<T: FromStr<Err: Display>>(text: &str) -> PyResult<T> {
    text.parse().map_err(input)
}

pub fn of_case(error: ipu_devtools::Error) -> PyErr {
    match error {
        ipu_devtools::Error::Case(_) => input(error),
        ipu_devtools::Error::Code(_) => BuildError::new_err(error.to_string()),
    }
}

pub fn of_graph(error: ipu_host::Error) -> PyErr {
    use ipu_host::Error::{Assemble, Compile, Link, NotExposed, UnknownClass};
    match error {
        Assemble(_) | Compile(_) | Link(_) => BuildError::new_err(error.to_string()),
        NotExposed(_) | UnknownClass(_) => input(error.to_string().replace("Graph::", "Graph.")),
        _ => input(error),
    }
}

pub fn of_run(error: ipu_host::RunError) -> PyErr {
    use ipu_host::RunError::{CycleLimit, Vertex};
    match &error {
        Vertex(stopped) => {
            let report = ipu_devtools::report::GraphFaultReport::new(stopped);
            Fault::new_err((stopped.to_string(), json(&report)))
        }
        CycleLimit(_) => Fault::new_err((error.to_string(), r#"{"kind": "CYCLE_LIMIT"}"#)),
        _ => input(error),
    }
}

pub fn json(report: &impl serde::Serialize) -> String {
    serde_json::to_string(report).expect("reports have text for keys")
}
