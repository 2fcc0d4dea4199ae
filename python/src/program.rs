//! Programs, and the operations that append to them.

use ipu_host::ops::{self, MatMulOptions, PlanningCache, Reduction};
use pyo3::prelude::*;

use crate::array::scalar;
use crate::error::{input, of_graph};
use crate::graph::{ComputeSet, Graph};
use crate::tensor::{Tensor, view};

#[pyclass(from_py_object, module = "ipu._native")]
#[derive(Clone, Default)]
pub struct Program(pub ipu_host::Program);

#[pyclass(frozen, module = "ipu._native")]
pub struct Function(pub ipu_host::Function);

/// Calls the function of `ops` that has a name.
macro_rules! by_name {
    ($name:expr, $arguments:tt, $($known:ident)*) => {
        match $name {
            $(stringify!($known) => ops::$known $arguments,)*
            other => return Err(input(format!("there is no operation `{other}`"))),
        }
    };
}

#[pymethods]
impl Program {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn append(&mut self, other: Self) {
        self.0.append(other.0);
    }

    fn execute(&mut self, set: &ComputeSet) {
        self.0.execute(set.0);
    }

    fn copy(&mut self, source: &Tensor, destination: &Tensor) -> PyResult<()> {
        self.0.copy(&source.0, &destination.0).map_err(of_graph)
    }

    fn undefine(&mut self, tensor: &Tensor) {
        self.0.undefine(&tensor.0);
    }

    fn repeat(&mut self, count: u32, body: Self) {
        self.0.repeat(count, body.0);
    }

    fn repeat_while(&mut self, condition: Self, predicate: &Tensor, body: Self) -> PyResult<()> {
        self.0
            .repeat_while(condition.0, &predicate.0, body.0)
            .map_err(of_graph)
    }

    fn switch(&mut self, control: &Tensor, cases: Vec<(u32, Self)>, default: Self) -> PyResult<()> {
        let cases = cases.into_iter().map(|(value, case)| (value, case.0));
        self.0
            .switch(&control.0, cases, default.0)
            .map_err(of_graph)
    }

    fn call(&mut self, function: &Function) {
        self.0.call(function.0);
    }

    fn phase(&mut self, name: &str, body: Self) {
        self.0.phase(name, body.0);
    }

    fn unary(&mut self, graph: &mut Graph, name: &str, a: &Tensor) -> PyResult<Tensor> {
        view(by_name!(name, (&mut graph.graph, &mut self.0, &a.0), neg abs sqrt not))
    }

    fn binary(
        &mut self,
        graph: &mut Graph,
        name: &str,
        a: &Tensor,
        b: &Tensor,
    ) -> PyResult<Tensor> {
        view(by_name!(
            name,
            (&mut graph.graph, &mut self.0, &a.0, &b.0),
            add sub mul div min max and or xor equal not_equal less less_equal greater greater_equal
        ))
    }

    fn update(&mut self, graph: &mut Graph, name: &str, a: &Tensor, b: &Tensor) -> PyResult<()> {
        let updated = by_name!(
            name,
            (&mut graph.graph, &mut self.0, &a.0, &b.0),
            add_in_place sub_in_place mul_in_place div_in_place
        );
        updated.map_err(of_graph)
    }

    fn cast(&mut self, graph: &mut Graph, a: &Tensor, dtype: &Bound<PyAny>) -> PyResult<Tensor> {
        view(ops::cast(
            &mut graph.graph,
            &mut self.0,
            &a.0,
            scalar(dtype)?,
        ))
    }

    fn reduce(
        &mut self,
        graph: &mut Graph,
        name: &str,
        a: &Tensor,
        axes: Vec<usize>,
    ) -> PyResult<Tensor> {
        let operation = match name {
            "max" => Reduction::Max,
            "min" => Reduction::Min,
            _ => Reduction::Sum,
        };
        view(ops::reduce(
            &mut graph.graph,
            &mut self.0,
            &a.0,
            &axes,
            operation,
            a.0.scalar(),
        ))
    }

    fn matmul(&mut self, graph: &mut Graph, a: &Tensor, b: &Tensor) -> PyResult<Tensor> {
        let (options, cache) = (MatMulOptions::default(), &mut PlanningCache::default());
        view(ops::matmul(
            &mut graph.graph,
            &mut self.0,
            &a.0,
            &b.0,
            &options,
            cache,
        ))
    }
}
