//! Graphs with the vertices of `vertices.S`, on `unsigned` tensors.

use crate::support::chip;
use ipu_host::VertexKind::{Multi, Supervisor, Worker};
use ipu_host::{
    ComputeSet, Graph, Program, Scalar, Target, Tensor, TileId, Vertex, VertexClass, VertexKind,
};
use std::sync::LazyLock;

pub const SOURCE: &str = include_str!("vertices.S");

pub fn class(name: &str, kind: VertexKind, fields: &[(&str, &str)]) -> VertexClass {
    let add = |class: VertexClass, &(name, ty): &(&str, &str)| class.field(name, ty).unwrap();
    fields.iter().fold(VertexClass::new(name, kind), add)
}

pub fn graph(tiles: u32) -> Graph {
    const IN: &str = "Input<Vector<unsigned, ONE_PTR>>";
    const OUT: &str = "Output<Vector<unsigned, ONE_PTR>>";
    const BOTH: &str = "InOut<Vector<unsigned, ONE_PTR>>";
    const LIST: &str = "Input<VectorList<unsigned, DELTANELEMENTS, 4>>";
    static OBJECT: LazyLock<ipu_asm::Object> = LazyLock::new(|| {
        let files = ipu_asm::MemoryFiles::new().with("vertices.S", SOURCE);
        let options = ipu_asm::Options::new(Target::Ipu2);
        ipu_asm::assemble("vertices.S", &files, &options)
            .unwrap()
            .object
    });
    let affine = [
        ("from", IN),
        ("to", "Output<Vector<unsigned>>"),
        ("scale", "unsigned"),
        ("offset", "unsigned"),
    ];
    let classes = [
        class("Affine", Worker, &affine),
        class(
            "Bump",
            Worker,
            &[("x", "InOut<unsigned>"), ("amount", "unsigned")],
        ),
        class("Spin", Worker, &[("count", "unsigned")]),
        class("SpinAll", Multi, &[("count", "unsigned")]).entry("__runCodelet_Spin"),
        class("Workers", Multi, &[("x", BOTH)]),
        class("Twice", Supervisor, &[("x", BOTH)]),
        class("Return", Supervisor, &[]),
        class(
            "NestedSums",
            Worker,
            &[("rows", "Vector<Input<Vector<unsigned>>>"), ("sums", OUT)],
        ),
        class("ListSums", Worker, &[("rows", LIST), ("sums", OUT)]),
        class("NextPrime", Worker, &[("prime", "Output<unsigned>")]),
        class("Peek", Multi, &[("x", IN), ("bytes", "unsigned")]),
        class("Crash", Supervisor, &[]),
        class("Endless", Worker, &[]),
    ];
    let mut graph = chip(tiles);
    graph.add_object(OBJECT.clone());
    for class in classes {
        graph.add_class(class).unwrap();
    }
    graph
}

/// A vector on one tile, which the host cannot see.
pub fn hidden(graph: &mut Graph, name: &str, len: usize, tile: u32) -> Tensor {
    let tensor = graph.add_variable(name, Scalar::U32, &[len]).unwrap();
    graph.set_tile(&tensor, TileId(tile)).unwrap();
    tensor
}

pub fn exposed(graph: &mut Graph, name: &str, len: usize, tile: u32) -> Tensor {
    let tensor = hidden(graph, name, len, tile);
    graph.expose(&tensor).unwrap();
    tensor
}

pub fn copy(from: &Tensor, to: &Tensor) -> Program {
    let mut program = Program::new();
    program.copy(from, to).unwrap();
    program
}

pub fn sequence(parts: impl IntoIterator<Item = Program>) -> Program {
    let mut program = Program::new();
    parts.into_iter().for_each(|part| program.append(part));
    program
}

pub fn execute(set: ComputeSet) -> Program {
    let mut program = Program::new();
    program.execute(set);
    program
}

/// A new vertex, with these fields connected.
pub fn vertex<'a>(
    graph: &'a mut Graph,
    set: ComputeSet,
    class: &str,
    tile: u32,
    fields: &[(&str, &Tensor)],
) -> Vertex<'a> {
    let mut vertex = graph.add_vertex(set, class, TileId(tile)).unwrap();
    for (name, tensor) in fields {
        vertex = vertex.connect(name, tensor).unwrap();
    }
    vertex
}

/// `to = from * scale + offset`, on one tile.
pub fn affine(
    graph: &mut Graph,
    [from, to]: [&Tensor; 2],
    [scale, offset]: [u32; 2],
    tile: u32,
) -> Program {
    let set = graph.add_compute_set("affine");
    let vertex = vertex(graph, set, "Affine", tile, &[("from", from), ("to", to)]);
    vertex
        .set("scale", scale)
        .unwrap()
        .set("offset", offset)
        .unwrap();
    execute(set)
}

/// `x += amount`, on one tile.
pub fn bump(graph: &mut Graph, x: &Tensor, amount: i32, tile: u32) -> Program {
    let set = graph.add_compute_set("bump");
    let vertex = vertex(graph, set, "Bump", tile, &[("x", x)]);
    vertex.set("amount", amount as u32).unwrap();
    execute(set)
}
