//! Building a graph.

use std::path::PathBuf;
use std::sync::Arc;

use ipu_devtools::call::Sources;
use ipu_emulator::Interrupt;
use ipu_host::{Array, SourceOptions, TileId, VertexClass};
use ipu_isa::abi::{Access, Shape};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::array;
use crate::error::{input, of_graph, parsed};
use crate::program::{Function, Program};
use crate::tensor::{Tensor, view};
use crate::watch;

#[pyclass(module = "ipu._native")]
pub struct Graph {
    pub graph: ipu_host::Graph,
    pub sources: Arc<Sources>,
}

#[pyclass(frozen, module = "ipu._native")]
pub struct ComputeSet(pub ipu_host::ComputeSet);

enum Connection {
    Tensor(Tensor),
    Rows(Vec<Tensor>),
    Values(Array),
}

impl Connection {
    fn read(name: &str, value: &Bound<PyAny>) -> PyResult<Self> {
        match (
            value.extract::<Tensor>(),
            value.cast::<pyo3::types::PyList>().map(|it| it.extract()),
        ) {
            (Ok(tensor), _) => Ok(Self::Tensor(tensor)),
            (_, Ok(Ok(rows))) => Ok(Self::Rows(rows)),
            _ => array::read(&format!("field `{name}`"), value).map(Self::Values),
        }
    }

    /// A matrix gives a field that has rows its own.
    fn make<'a>(
        self,
        vertex: ipu_host::Vertex<'a>,
        name: &str,
    ) -> ipu_host::Result<ipu_host::Vertex<'a>> {
        let ty = vertex.field_type(name)?;
        let has_rows = matches!(ty.shape, Shape::Nested { .. } | Shape::List { .. })
            && ty.access != Access::Member;
        match self {
            Self::Tensor(Tensor(matrix)) if has_rows && matrix.rank() >= 2 => {
                let rows: ipu_host::Result<Vec<_>> = (0..matrix.shape()[0])
                    .map(|row| matrix.index(row))
                    .collect();
                vertex.connect_rows(name, rows?)
            }
            Self::Tensor(tensor) => vertex.connect(name, &tensor.0),
            Self::Rows(rows) => vertex.connect_rows(name, rows.into_iter().map(|it| it.0)),
            Self::Values(values) => vertex.set_array(name, values),
        }
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(target: &str, tiles: u32) -> PyResult<Self> {
        let graph = ipu_host::Graph::new(parsed(target)?, tiles).map_err(of_graph)?;
        Ok(Self {
            graph,
            sources: Arc::default(),
        })
    }

    fn add_source(
        &mut self,
        py: Python,
        path: PathBuf,
        text: Option<String>,
        includes: Vec<PathBuf>,
        defines: Vec<String>,
        optimize: bool,
    ) -> PyResult<()> {
        let mut options = SourceOptions::new(self.graph.target()).optimize(optimize);
        defines
            .iter()
            .try_for_each(|it| ipu_asm::check_define(it))
            .map_err(input)?;
        (options.include_dirs, options.defines) = (includes, defines);
        text.into_iter()
            .for_each(|text| self.sources.add(path.clone(), text));
        let add = |_: &_| self.graph.add_source_with(&path, &*self.sources, &options);
        watch::in_pool(py, None, Interrupt::default(), add)?.map_err(of_graph)
    }

    fn add_class(
        &mut self,
        name: &str,
        kind: &str,
        fields: Vec<(String, String)>,
        constraints: Vec<String>,
        scratch: Vec<String>,
    ) -> PyResult<()> {
        let class = VertexClass::new(name, parsed(kind)?);
        let class = fields
            .iter()
            .try_fold(class, |class, (name, ty)| class.field(name, ty));
        let mut class = class
            .and_then(|class| {
                scratch
                    .iter()
                    .try_fold(class, |class, name| class.scratch(name))
            })
            .map_err(input)?;
        constraints
            .iter()
            .try_for_each(|it| class.constrain(it).map(drop))
            .map_err(input)?;
        self.graph.add_class(class).map_err(of_graph)
    }

    fn add_variable(
        &mut self,
        name: &str,
        dtype: &Bound<PyAny>,
        shape: Vec<usize>,
    ) -> PyResult<Tensor> {
        view(self.graph.add_variable(name, array::scalar(dtype)?, &shape))
    }

    fn add_variable_like(
        &mut self,
        name: &str,
        dtype: &Bound<PyAny>,
        model: &Tensor,
    ) -> PyResult<Tensor> {
        view(
            self.graph
                .add_variable_like(name, array::scalar(dtype)?, &model.0),
        )
    }

    fn add_constant(
        &mut self,
        name: &str,
        dtype: &Bound<PyAny>,
        values: &Bound<PyAny>,
    ) -> PyResult<Tensor> {
        let values = array::read(name, values)?.convert(array::scalar(dtype)?);
        view(
            self.graph
                .add_constant_array(name, values.map_err(|it| input(format!("{name}: {it}")))?),
        )
    }

    fn set_tile(&mut self, tensor: &Tensor, tile: u32) -> PyResult<()> {
        self.graph
            .set_tile(&tensor.0, TileId(tile))
            .map_err(of_graph)
    }

    fn map_linearly(&mut self, tensor: &Tensor) -> PyResult<()> {
        self.graph.map_linearly(&tensor.0).map_err(of_graph)
    }

    fn expose(&mut self, tensor: &Tensor) -> PyResult<()> {
        self.graph.expose(&tensor.0).map_err(of_graph)
    }

    fn add_compute_set(&mut self, name: &str) -> ComputeSet {
        ComputeSet(self.graph.add_compute_set(name))
    }

    /// After an error, the graph is as it was.
    fn add_vertex(
        &mut self,
        set: &ComputeSet,
        name: &str,
        tile: u32,
        fields: &Bound<PyDict>,
    ) -> PyResult<()> {
        let read = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
            Ok((
                name.to_string(),
                Connection::read(&name.to_string(), &value)?,
            ))
        };
        let fields = fields.iter().map(read).collect::<PyResult<Vec<_>>>()?;
        let vertex = self
            .graph
            .add_vertex(set.0, name, TileId(tile))
            .map_err(of_graph)?;
        match fields
            .into_iter()
            .try_fold(vertex, |vertex, (name, it)| it.make(vertex, &name))
        {
            Ok(_) => Ok(()),
            Err(error) => self
                .graph
                .remove_last_vertex(set.0)
                .and(Err(error))
                .map_err(of_graph),
        }
    }

    fn add_function(&mut self, body: Program) -> Function {
        Function(self.graph.add_function(body.0))
    }
}
