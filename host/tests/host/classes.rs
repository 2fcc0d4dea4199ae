//! Classes that come from C++, and fields with offsets of their own.

use crate::rig::{execute, exposed, graph};
use crate::support::{load, refused};
use ipu_asm::MemoryFiles;
use ipu_host::{Graph, TileId, VertexClass, VertexKind};
use ipu_isa::abi::ClassField;

const CPP: &str = r#"#include "word.h"
template <class T, int N = 2>
struct [[poplar::constraint("elem(*a) != elem(*out)", "elem(*rows) != elem(*a)")]] At : Vertex {
  Input<T> a; Vector<Input<Vector<T>>, VectorLayout::ONE_PTR> rows;
  Output<Vector<Word, VectorLayout::ONE_PTR>> out;
};
struct Odd : Vertex { int x : 3; };"#;

fn with_cpp() -> Graph {
    let entry = "__runCodelet_At___unsigned_int_2";
    let alias = |entry| format!(".globl {entry}\n.set {entry}, __runCodelet_Addresses\n");
    let code = alias(entry) + &alias("__runCodelet_Odd");
    let files = (MemoryFiles::new().with("at.cpp", CPP))
        .with("word.h", "using Word = unsigned;")
        .with("at.S", code + crate::rig::SOURCE);
    let mut graph = Graph::new(ipu_host::Target::Ipu2, 1).unwrap();
    graph.add_source("at.cpp", &files).unwrap();
    graph.add_source("at.S", &files).unwrap();
    graph
}

#[test]
fn a_template_instance_brings_its_fields_and_constraints() {
    let mut graph = with_cpp();
    let [a, out] = [1, 2].map(|len| exposed(&mut graph, "x", len, 0));
    let set = graph.add_compute_set("at");
    let vertex = graph.add_vertex(set, "At<unsigned>", TileId(0));
    let vertex = vertex.and_then(|it| it.connect("a", &a)?.connect("out", &out));
    vertex.unwrap().connect_rows("rows", []).unwrap();
    let mut device = load(&graph, execute(set));
    device.run(0).unwrap();
    let found = device.read::<u32>(&out).unwrap();
    let [a, table] = [0, 1].map(|i| graph.target().element(ipu_isa::Address(found[i])).unwrap());
    assert_ne!(a, table);

    let mut add = |name| graph.add_vertex(set, name, TileId(0)).map(drop);
    add("At<unsigned, 2>").unwrap();
    for (name, message) in [("Odd", "at.cpp:7"), ("Nil", "no vertex class `Nil`")] {
        refused(add(name), message);
    }
}

#[test]
fn a_field_lies_at_its_explicit_offset() {
    let fields = [("amount", "unsigned", 4), ("x", "InOut<unsigned>", 0)].map(|(name, ty, at)| {
        let mut field = ClassField::new(name, ty.parse().unwrap());
        field.offset = Some(at);
        field
    });
    let class = VertexClass::new("Swapped", VertexKind::Worker).entry("__runCodelet_Bump");
    let mut graph = graph(1);
    graph.add_class(class.with_fields(fields)).unwrap();
    let (x, set) = (exposed(&mut graph, "x", 1, 0), graph.add_compute_set("s"));
    let vertex = graph.add_vertex(set, "Swapped", TileId(0)).unwrap();
    (vertex.connect("x", &x).unwrap().set("amount", 5_u32)).unwrap();
    let mut device = load(&graph, execute(set));
    device.write(&x, &[37_u32]).unwrap();
    device.run(0).unwrap();
    assert_eq!(device.read::<u32>(&x).unwrap(), [42]);
}
