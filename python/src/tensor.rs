//! Views of a graph's variables.

use ipu_data::npy;
use ipu_isa::abi::{QuarterFormat, Scalar};
use pyo3::prelude::*;

use crate::error::of_graph;

#[pyclass(frozen, from_py_object, module = "ipu._native")]
#[derive(Clone)]
pub struct Tensor(pub ipu_host::Tensor);

pub fn view(tensor: ipu_host::Result<ipu_host::Tensor>) -> PyResult<Tensor> {
    tensor.map(Tensor).map_err(of_graph)
}

#[pymethods]
impl Tensor {
    fn shape(&self) -> Vec<usize> {
        self.0.shape()
    }

    fn dtype(&self) -> String {
        match self.0.scalar() {
            Scalar::F8(QuarterFormat::F143) => "f143".into(),
            scalar => npy::type_name(scalar).unwrap_or_else(|| "f152".into()),
        }
    }

    fn slice(&self, axis: usize, start: usize, end: usize, step: usize) -> PyResult<Self> {
        view(
            self.0
                .slice(axis, start..end)
                .and_then(|it| it.step_by(axis, step)),
        )
    }

    fn reshape(&self, shape: Vec<usize>) -> PyResult<Self> {
        view(self.0.reshape(&shape))
    }

    fn transpose(&self, order: Vec<usize>) -> PyResult<Self> {
        view(self.0.dim_shuffle(&order))
    }

    fn broadcast(&self, shape: Vec<usize>) -> PyResult<Self> {
        view(self.0.broadcast(&shape))
    }

    #[staticmethod]
    fn concatenate(parts: Vec<Self>, axis: usize) -> PyResult<Self> {
        view(ipu_host::Tensor::concat(
            &Vec::from_iter(parts.into_iter().map(|it| it.0)),
            axis,
        ))
    }
}
