//! A graph under construction: variables with their tiles, and compute sets with their vertices.

mod code;
mod cpp;
mod inspect;
mod mapping;
mod placement;
mod vertex;

use crate::element::{self, Element};
use crate::ids::{ComputeSet, GraphId, TileId};
use crate::program::Statement;
use crate::tensor::{self, VariableId};
use crate::{Array, Error, Function, Program, Result, Tensor};
pub(crate) use code::Code;
pub use inspect::Region;
use ipu_isa::Target;
use ipu_isa::abi::Scalar;
use mapping::Mapping;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
pub use vertex::Vertex;
pub(crate) use vertex::{Connection, VertexRecord};

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) scalar: Scalar,
    pub(crate) len: usize,
    pub(crate) mapping: Mapping,
    /// The bytes of a constant, which executables share.
    pub(crate) contents: Option<std::sync::Arc<Vec<u8>>>,
    pub(crate) exposed: bool,
}

impl Variable {
    /// The mapped interval around an element that an operation needs, and its tile.
    fn locate(&self, element: usize) -> Result<(Range<usize>, TileId)> {
        self.mapping.find(element).ok_or_else(|| Error::Unmapped {
            tensor: self.name.clone(),
            element,
            user: "an operation".into(),
        })
    }
}

#[derive(Debug)]
pub(crate) struct SetRecord {
    pub(crate) name: String,
    pub(crate) vertices: Vec<VertexRecord>,
}

/// Variables and vertices on the tiles of one chip.
#[derive(Debug)]
pub struct Graph {
    pub(crate) id: GraphId,
    target: Target,
    tiles: u32,
    pub(crate) variables: Vec<Variable>,
    pub(crate) sets: Vec<SetRecord>,
    pub(crate) functions: Vec<Vec<Statement>>,
    pub(crate) code: Code,
}

impl Graph {
    /// An empty graph on the first `tiles` tiles of a chip.
    pub fn new(target: Target, tiles: u32) -> Result<Self> {
        static GRAPHS: AtomicU32 = AtomicU32::new(0);
        if !(1..=target.tiles()).contains(&tiles) {
            return Err(Error::TileCount { tiles, target });
        }
        let id = GraphId(GRAPHS.fetch_add(1, Ordering::Relaxed));
        Ok(Self {
            id,
            target,
            tiles,
            variables: Vec::new(),
            sets: Vec::new(),
            functions: Vec::new(),
            code: Code::default(),
        })
    }

    /// The chip.
    pub fn target(&self) -> Target {
        self.target
    }

    /// How many tiles it may use.
    pub fn tiles(&self) -> u32 {
        self.tiles
    }

    fn check_tile(&self, tile: TileId) -> Result<()> {
        if tile.0 < self.tiles {
            Ok(())
        } else {
            Err(Error::NoSuchTile {
                tile,
                tiles: self.tiles,
            })
        }
    }

    pub(crate) fn check_set(&self, set: ComputeSet) -> Result<()> {
        if set.graph == self.id {
            Ok(())
        } else {
            Err(Error::Foreign("compute set"))
        }
    }

    /// A new variable. It is on no tile yet, and holds anything until it is written.
    pub fn add_variable(&mut self, name: &str, scalar: Scalar, shape: &[usize]) -> Result<Tensor> {
        let len = tensor::checked_len("add_variable", shape)?;
        let id = self.variables.len() as VariableId;
        self.variables.push(Variable {
            name: name.into(),
            scalar,
            len,
            mapping: Mapping::default(),
            contents: None,
            exposed: false,
        });
        Ok(Tensor::of_variable(self.id, id, scalar, shape))
    }

    /// A new variable that is loaded with the program and never written. It is on no tile yet.
    pub fn add_constant<T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<Tensor> {
        if tensor::checked_len("add_constant", shape)? != values.len() {
            return Err(Error::argument(
                "add_constant",
                format!("`{name}` has shape {shape:?} but {} values", values.len()),
            ));
        }
        let array = Array::new(T::SCALAR, shape.into(), element::to_bytes(values));
        self.add_constant_array(name, array.expect("the values fill the shape"))
    }

    /// The same, with the shape and the type of an array.
    pub fn add_constant_array(&mut self, name: &str, array: Array) -> Result<Tensor> {
        let (id, tensor) = (
            self.variables.len(),
            self.add_variable(name, array.scalar(), array.shape())?,
        );
        self.variables[id].contents = Some(array.into_bytes().into());
        Ok(tensor)
    }

    /// Lets the host read and write the variables under a tensor, and keeps their contents from run
    /// to run. Other variables may share memory with those that are not in use at the same time.
    pub fn expose(&mut self, tensor: &Tensor) -> Result<()> {
        tensor.check_graph(self.id)?;
        tensor.runs_in_any_order(|variable, _| {
            self.variables[variable as usize].exposed = true;
            Ok(())
        })
    }

    /// A new compute set, without vertices.
    pub fn add_compute_set(&mut self, name: &str) -> ComputeSet {
        self.sets.push(SetRecord {
            name: name.into(),
            vertices: Vec::new(),
        });
        ComputeSet {
            graph: self.id,
            index: self.sets.len() - 1,
        }
    }

    /// Makes a program callable from many places, with one copy of it in tile memory.
    pub fn add_function(&mut self, body: Program) -> Function {
        self.functions.push(body.statements);
        Function {
            graph: self.id,
            index: self.functions.len() - 1,
        }
    }

    /// The name of the first variable under a tensor, for messages.
    pub(crate) fn name_of(&self, tensor: &Tensor) -> String {
        tensor
            .first_variable()
            .map_or("an empty tensor".into(), |variable| {
                format!("`{}`", self.variables[variable as usize].name)
            })
    }
}
