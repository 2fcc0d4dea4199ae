//! Adding vertices to compute sets, and giving their fields tensors and values.

use super::{ComputeSet, Graph, TileId};
use crate::element::{self, Element};
use crate::{Array, Error, Result, Tensor};
use ipu_isa::abi::{Access, FieldType, Scalar, Shape};

/// What a field has been given.
#[derive(Clone, Debug)]
pub(crate) enum Connection {
    Missing,
    /// The bytes of a plain member, or of the table that it points to.
    Value(Vec<u8>),
    /// One tensor, or one for each row.
    Tensors(Vec<Tensor>),
}

#[derive(Debug)]
pub(crate) struct VertexRecord {
    pub(crate) class: usize,
    pub(crate) tile: TileId,
    pub(crate) fields: Vec<Connection>,
}

/// A vertex that has just been added, to be given its fields.
#[derive(Debug)]
pub struct Vertex<'a> {
    graph: &'a mut Graph,
    set: usize,
    index: usize,
}

impl Graph {
    /// Adds a vertex of one of our kernels, or of a class from [`Graph::add_class`] or from a
    /// C++ file of [`Graph::add_source`].
    pub fn add_vertex(&mut self, set: ComputeSet, class: &str, tile: TileId) -> Result<Vertex<'_>> {
        self.check_set(set)?;
        self.check_tile(tile)?;
        let class = self.code.class(class, self.target)?;
        let fields = vec![Connection::Missing; self.code.classes[class].fields().len()];
        let vertices = &mut self.sets[set.index].vertices;
        vertices.push(VertexRecord {
            class,
            tile,
            fields,
        });
        let index = vertices.len() - 1;
        Ok(Vertex {
            graph: self,
            set: set.index,
            index,
        })
    }

    /// Takes back the vertex that was last added to a compute set, as after a mistake in its fields.
    pub fn remove_last_vertex(&mut self, set: ComputeSet) -> Result<()> {
        self.check_set(set)?;
        self.sets[set.index].vertices.pop();
        Ok(())
    }

    /// How messages name a vertex.
    pub(crate) fn describe_vertex(&self, set: usize, index: usize) -> String {
        let (set, vertex) = (&self.sets[set], &self.sets[set].vertices[index]);
        format!(
            "vertex {index} (`{}`) of compute set `{}` on {}",
            self.code.classes[vertex.class].name, set.name, vertex.tile
        )
    }
}

/// FP8 fields do not name their format.
fn same_type(a: Scalar, b: Scalar) -> bool {
    a == b || matches!((a, b), (Scalar::F8(_), Scalar::F8(_)))
}

impl Vertex<'_> {
    fn name(&self) -> String {
        self.graph.describe_vertex(self.set, self.index)
    }

    fn problem(&self, field: &str, problem: impl Into<String>) -> Error {
        Error::Field {
            vertex: self.name(),
            field: field.into(),
            problem: problem.into(),
        }
    }

    fn class(&self) -> usize {
        self.graph.sets[self.set].vertices[self.index].class
    }

    fn field(&self, name: &str) -> Result<(usize, FieldType)> {
        let class = &self.graph.code.classes[self.class()];
        let index = class.position(name).ok_or_else(|| {
            let known: Vec<_> = class
                .fields()
                .iter()
                .map(|field| format!("`{}`", field.name))
                .collect();
            Error::UnknownField {
                vertex: self.name(),
                field: name.into(),
                known: known.join(", "),
            }
        })?;
        Ok((index, class.fields()[index].ty))
    }

    fn check_type(
        &self,
        field: &str,
        ty: FieldType,
        found: Scalar,
        given: impl Fn() -> String,
    ) -> Result<()> {
        let expected = ty.element.scalar;
        // Structs can be given as numbers of the type of any of their members.
        let is_member = || {
            let record = self.graph.code.record(self.class(), field);
            let mut members = record.iter().flat_map(|record| &record.members);
            ty.element.size().is_multiple_of(found.size())
                && members.any(|member| same_type(member.ty.element.scalar, found))
        };
        if same_type(expected, found) || is_member() {
            return Ok(());
        }
        Err(Error::Mistyped {
            vertex: self.name(),
            field: field.into(),
            expected,
            given: given(),
            found,
        })
    }

    fn check_count(&self, field: &str, ty: FieldType, scalar: Scalar, count: usize) -> Result<()> {
        let lanes = (ty.element.size() / scalar.size()) as usize;
        let wanted = match ty.shape {
            Shape::Value(elements) => elements as usize * lanes,
            Shape::Scalar => lanes,
            _ => count.next_multiple_of(lanes),
        };
        if count == wanted {
            Ok(())
        } else {
            Err(self.problem(field, format!("it takes {wanted} values, not {count}")))
        }
    }

    fn give(self, index: usize, connection: Connection) -> Self {
        self.graph.sets[self.set].vertices[self.index].fields[index] = connection;
        self
    }

    fn connect_all(self, field: &str, tensors: Vec<Tensor>, rows: bool) -> Result<Self> {
        let (index, ty) = self.field(field)?;
        match (ty.access, ty.shape) {
            (Access::Member, _) => {
                return Err(self.problem(field, "it is a plain member; use `set`"));
            }
            (_, Shape::Nested { .. } | Shape::List { .. }) if !rows => {
                return Err(self.problem(field, "it has rows; use `connect_rows`"));
            }
            (_, Shape::Scalar | Shape::Vector(_)) if rows => {
                return Err(self.problem(field, "it has no rows; use `connect`"));
            }
            _ => {}
        }
        for tensor in &tensors {
            tensor.check_graph(self.graph.id)?;
            self.check_type(field, ty, tensor.scalar(), || self.graph.name_of(tensor))?;
            self.check_count(field, ty, tensor.scalar(), tensor.len())?;
        }
        Ok(self.give(index, Connection::Tensors(tensors)))
    }

    /// Connects a vector or scalar field to any view, on any tiles. The vertex sees its elements in
    /// row-major order; the compiler gathers and scatters them if it must.
    pub fn connect(self, field: &str, tensor: &Tensor) -> Result<Self> {
        self.connect_all(field, vec![tensor.clone()], false)
    }

    /// Connects a nested vector or a `VectorList`, with one view for each row.
    pub fn connect_rows(self, field: &str, rows: impl IntoIterator<Item = Tensor>) -> Result<Self> {
        self.connect_all(field, rows.into_iter().collect(), true)
    }

    /// Sets a plain member.
    pub fn set<T: Element>(self, field: &str, value: T) -> Result<Self> {
        self.set_all(field, &[value])
    }

    /// Sets an `unsigned` member to a count or a size.
    pub fn set_count(self, field: &str, count: usize) -> Result<Self> {
        let count = u32::try_from(count)
            .map_err(|_| self.problem(field, format!("{count} does not fit 32 bits")))?;
        self.set(field, count)
    }

    /// Gives a field constant values, which are stored with the vertex: an array member, or any
    /// vector or scalar that the vertex only reads.
    pub fn set_all<T: Element>(self, field: &str, values: &[T]) -> Result<Self> {
        self.set_bytes(field, T::SCALAR, element::to_bytes(values))
    }

    /// The same from an array of any type. Floats are rounded to the field's, and a number that
    /// would have to change in any other way is an error.
    pub fn set_array(self, field: &str, array: Array) -> Result<Self> {
        let scalar = match self.graph.code.record(self.class(), field) {
            Some(_) => array.scalar(),
            None => self.field(field)?.1.element.scalar,
        };
        let array = (array.convert(scalar)).map_err(|it| self.problem(field, it.to_string()))?;
        self.set_bytes(field, scalar, array.into_bytes())
    }

    fn set_bytes(self, field: &str, scalar: Scalar, bytes: Vec<u8>) -> Result<Self> {
        let (index, ty) = self.field(field)?;
        if ty.access.is_writable() || matches!(ty.shape, Shape::Nested { .. } | Shape::List { .. })
        {
            return Err(self.problem(field, "it needs a tensor, not values"));
        }
        self.check_type(field, ty, scalar, || "the value".into())?;
        self.check_count(field, ty, scalar, bytes.len() / scalar.size() as usize)?;
        Ok(self.give(index, Connection::Value(bytes)))
    }

    /// The type of a field.
    pub fn field_type(&self, field: &str) -> Result<FieldType> {
        Ok(self.field(field)?.1)
    }
}
