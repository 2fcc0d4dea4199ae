//! Mistakes in graphs, faults in vertices and odd arguments, with their messages.

use crate::rig::{
    SOURCE, affine, bump, class, copy, execute, exposed, graph, hidden, sequence, vertex,
};
use crate::support::{load, poisoned, refused};
use ipu_host::{
    Cycles, Device, Error, Graph, Program, RunError, Scalar, Target, Tensor, TileId, VertexKind,
};

#[track_caller]
fn says<T>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.err().expect("it is an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn an_unmapped_element_is_named_with_its_user() {
    let mut graph = graph(4);
    let x = graph.add_variable("x", Scalar::U32, &[8]).unwrap();
    graph
        .set_tile(&x.slice(0, ..5).unwrap(), TileId(1))
        .unwrap();
    let y = exposed(&mut graph, "y", 8, 0);
    let program = affine(&mut graph, [&x, &y], [1, 0], 3);
    let unmapped = "element 5 of `x` is mapped to no tile";
    let vertex = "field `from` of vertex 0 (`Affine`) of compute set `affine` on tile 3";
    says(graph.compile(&[program]), &[unmapped, vertex]);
    says(
        graph.compile(&[copy(&y, &x)]),
        &[unmapped, "the copy from `y` to `x`"],
    );
    graph.expose(&x).unwrap();
    says(graph.compile(&[]), &[unmapped, "the host"]);
}

#[test]
fn a_wrong_field_is_named_with_its_vertex() {
    let mut graph = graph(4);
    let (x, set) = (hidden(&mut graph, "x", 2, 0), graph.add_compute_set("step"));
    let floats = graph.add_variable("floats", Scalar::F32, &[1]).unwrap();
    let mut check = |give: &dyn Fn(ipu_host::Vertex) -> Option<Error>, part| {
        let error = give(graph.add_vertex(set, "Bump", TileId(2)).unwrap());
        says(
            error.map_or(Ok(()), Err),
            &["(`Bump`) of compute set `step` on tile 2", part],
        );
    };
    check(
        &|vertex| vertex.connect("x", &floats).err(),
        "and `floats` holds float",
    );
    check(
        &|vertex| vertex.connect("y", &x).err(),
        "no field `y`; its fields are `x`, `amount`",
    );
    check(
        &|vertex| vertex.connect("x", &x).err(),
        "takes 1 values, not 2",
    );
    check(&|vertex| vertex.connect("amount", &x).err(), "use `set`");
    check(
        &|vertex| vertex.connect_rows("x", []).err(),
        "use `connect`",
    );
    check(&|vertex| vertex.set("x", 1_u32).err(), "it needs a tensor");
    check(
        &|vertex| vertex.set("amount", 1.0_f32).err(),
        "the value holds float",
    );
    check(
        &|vertex| vertex.set_count("amount", 1 << 32).err(),
        "does not fit 32 bits",
    );
    let missing = "field `x` of vertex 0 (`Bump`) of compute set `step` on tile 2 is not connected";
    refused(graph.compile(&[execute(set)]), missing);
}

#[test]
fn an_element_has_one_writer_and_then_no_other_reader() {
    for (class, verb) in [("Workers", "also"), ("NestedSums", "read")] {
        let mut graph = graph(4);
        let (x, set) = (
            hidden(&mut graph, "x", 20, 3),
            graph.add_compute_set("clash"),
        );
        let (tail, y) = (x.slice(0, 10..16).unwrap(), hidden(&mut graph, "y", 1, 0));
        let first = graph.add_vertex(set, "Workers", TileId(1)).unwrap();
        first
            .connect("x", &x.step_by(0, 2).unwrap().slice(0, ..6).unwrap())
            .unwrap();
        let second = graph.add_vertex(set, class, TileId(2)).unwrap();
        match class {
            "Workers" => second.connect("x", &tail).unwrap(),
            _ => second
                .connect_rows("rows", [tail])
                .unwrap()
                .connect("sums", &y)
                .unwrap(),
        };
        let expected = format!(
            "element 10 of `x` on tile 3 is written by vertex 0 (`Workers`) of compute set `clash` on tile 1, \
             and {verb} by vertex 1 (`{class}`) of compute set `clash` on tile 2"
        );
        refused(graph.compile(&[execute(set)]), &expected);
    }
}

#[test]
fn nothing_writes_a_constant() {
    let mut graph = graph(1);
    let (one, x) = (
        graph.add_constant("one", &[1], &[1_u32]).unwrap(),
        hidden(&mut graph, "x", 1, 0),
    );
    graph.map_linearly(&one).unwrap();
    graph.expose(&one).unwrap();
    let program = bump(&mut graph, &one, 1, 0);
    says(
        graph.compile(&[program]),
        &["`one` is a constant", "`Bump`", "tile 0"],
    );
    says(
        graph.compile(&[copy(&x, &one)]),
        &["`one` is a constant", "the copy"],
    );
    let mut device = load(&graph, Program::new());
    refused(
        device.write(&one, &[2_u32]),
        "`one` is a constant, and the host writes it",
    );
    refused(device.read::<u32>(&x), "`x` is not visible to the host");
    refused(device.read::<f32>(&one), "does not hold float");
    refused(device.write(&one, &[1_u32, 2]), "does not have 2 elements");
    refused(
        device.read::<u32>(&exposed(&mut graph, "late", 1, 0)),
        "after compiling",
    );
}

#[test]
fn a_full_tile_lists_its_largest_allocations() {
    let mut graph = graph(8);
    for (name, len) in [("small", 10), ("large", 80_000), ("medium", 40_000)] {
        exposed(&mut graph, name, len, 5);
    }
    let (far, out) = (
        exposed(&mut graph, "far", 50_000, 1),
        exposed(&mut graph, "out", 1, 1),
    );
    let program = affine(&mut graph, [&far, &out], [1, 0], 5);
    let list = "\n        160000  `medium`\n            40  `small`";
    let head =
        "tile 5 is out of memory: there is no room for 200000 bytes of a temporary of `affine`";
    says(
        graph.compile(&[program]),
        &[head, "of 638976 bytes", "320000  `large`", list],
    );
    hidden(&mut graph, "huge", 200_000, 5);
    says(
        graph.compile(&[]),
        &["tile 5 is out of memory", "800000 bytes of `huge`", list],
    );
}

fn place_of(comment: &str) -> String {
    let line = SOURCE.lines().position(|line| line.ends_with(comment));
    format!("at vertices.S:{}", line.unwrap() + 1)
}

/// Runs a good vertex and then one of this class, on tiles 2 to 7.
fn stop(class: &str, peek: i32) -> Result<ipu_host::Report, RunError> {
    let mut graph = graph(8);
    let set = graph.add_compute_set("risky");
    for tile in 2..8 {
        let x = exposed(&mut graph, "x", 4, tile);
        graph.add_vertex(set, "Return", TileId(tile)).unwrap();
        let vertex = graph.add_vertex(set, class, TileId(tile)).unwrap();
        if class == "Peek" {
            vertex
                .connect("x", &x)
                .unwrap()
                .set("bytes", peek.cast_unsigned())
                .unwrap();
        }
    }
    let mut options = poisoned();
    options.max_cycles = Cycles(50_000);
    let mut device = Device::new(&graph.compile(&[execute(set)]).unwrap(), options).unwrap();
    let outcome = device.run(0);
    assert_eq!(device.run(0), Err(RunError::Stopped));
    outcome
}

#[test]
fn a_fault_names_tile_compute_set_vertex_worker_and_line() {
    for (class, context, comment, detail) in [
        (
            "Peek",
            "worker 4",
            "the worker's fault",
            "byte 6 of the 16 that `x` has here",
        ),
        (
            "Crash",
            "supervisor",
            "the supervisor's fault",
            "INVALID_ADDR",
        ),
        (
            "Endless",
            "worker 0",
            "no way out",
            "the cycle limit was reached",
        ),
    ] {
        let who = format!(
            "on tile 2, compute set `risky`, vertex 1 (`{class}`), {context}, {}",
            place_of(comment)
        );
        says(stop(class, 6), &[&who, detail]);
    }
}

#[test]
fn huge_views_are_refused_at_once() {
    let mut graph = graph(2);
    let (x, y) = (
        exposed(&mut graph, "x", 3, 0),
        exposed(&mut graph, "y", 3, 1),
    );
    let [wide_x, wide_y] = [&x, &y].map(|tensor| tensor.broadcast(&[1 << 30, 3]).unwrap());
    let doubled = (0..30).fold(y.clone(), |part, _| {
        Tensor::concat(&[part.clone(), part], 0).unwrap()
    });
    for to in [&wide_y, &doubled] {
        refused(
            graph.compile(&[copy(&wide_x, to)]),
            "of `y` on tile 1 is written by the copy",
        );
    }
    let program = affine(&mut graph, [&wide_x, &y], [1, 0], 1);
    says(
        graph.compile(&[program]),
        &[
            "tile 1 is out of memory",
            "12884901888 bytes of `x`",
            "`Affine`",
        ],
    );
    refused(
        load(&graph, Program::new()).read::<u32>(&wide_x),
        "larger than",
    );
    let vast = graph
        .add_variable("vast", Scalar::U64, &[u32::MAX as usize])
        .unwrap();
    refused(
        graph.set_tile(&vast.step_by(0, 2).unwrap(), TileId(0)),
        "more separate pieces",
    );
    graph.map_in_grains(&vast, usize::MAX, usize::MAX).unwrap();
    says(
        graph.compile(&[]),
        &["tile 0 is out of memory", "or more bytes of `vast`"],
    );
}

#[test]
fn odd_arguments_are_errors() {
    refused(Graph::new(Target::Ipu2, 0), "1 to 1472 tiles, not 0");
    refused(Graph::new(Target::Ipu1, 1472), "1 to 1216 tiles");
    let (mut other, mut graph) = (graph(1), graph(2));
    let (x, set) = (hidden(&mut graph, "x", 4, 0), graph.add_compute_set("set"));
    refused(
        graph.add_variable("v", Scalar::U8, &[usize::MAX, 2]),
        "more than",
    );
    refused(
        graph.add_variable("v", Scalar::U8, &[0, usize::MAX, usize::MAX]),
        "more than",
    );
    refused(
        graph.add_constant("c", &[2], &[1_u8]),
        "`c` has shape [2] but 1 values",
    );
    refused(x.slice(0, ..=usize::MAX), "not within axis 0");
    refused(x.index(usize::MAX), "not within axis 0");
    refused(x.step_by(0, 0), "the step is 0");
    refused(x.dim_shuffle(&[1]), "not an order");
    refused(x.reshape(&[3]), "does not have the elements");
    refused(graph.set_tile(&x, TileId(2)), "there is no tile 2");
    refused(
        graph.add_vertex(set, "Nothing", TileId(0)),
        "no vertex class `Nothing`",
    );
    refused(
        Program::new().if_else(&x, Program::new(), Program::new()),
        "must be one bool",
    );
    refused(other.expose(&x), "tensor belongs to another graph");
    refused(
        other.compile(&[execute(set)]),
        "compute set belongs to another graph",
    );
    graph
        .add_class(class("Codeless", VertexKind::Worker, &[]))
        .unwrap();
    graph.add_vertex(set, "Codeless", TileId(0)).unwrap();
    refused(graph.compile(&[execute(set)]), "__runCodelet_Codeless");
}

#[test]
fn absurd_fields_are_errors() {
    for (ty, over_read) in [
        ("Input<Vector<unsigned>>", u32::MAX),
        ("Input<Vector<unsigned, SPAN, 16384>>", 630_000),
    ] {
        let mut graph = graph(1);
        let class = class("Odd", VertexKind::Worker, &[("x", ty)]).entry("__runCodelet_Spin");
        graph
            .add_class(class.over_read("x", over_read).unwrap())
            .unwrap();
        let (x, set) = (hidden(&mut graph, "x", 4, 0), graph.add_compute_set("set"));
        vertex(&mut graph, set, "Odd", 0, &[("x", &x)]);
        says(graph.compile(&[execute(set)]), &["out of memory", "`x`"]);
    }
    let mut graph = graph(1);
    let short = [("x", "Input<Vector<unsigned, SHORT_SPAN>>")];
    graph
        .add_class(class("Short", VertexKind::Worker, &short).entry("__runCodelet_Spin"))
        .unwrap();
    let (x, set) = (
        hidden(&mut graph, "x", 5000, 0),
        graph.add_compute_set("set"),
    );
    vertex(&mut graph, set, "Short", 0, &[("x", &x)]);
    says(
        graph.compile(&[execute(set)]),
        &["field `x` of vertex 0 (`Short`)", "5000"],
    );
}

#[test]
fn deep_nesting_is_an_error_and_not_a_stack_overflow() {
    let nested = |depth| {
        (0..depth).fold(Program::new(), |body, _| {
            let mut outer = Program::new();
            outer.repeat(1, body);
            sequence([outer])
        })
    };
    assert!(load(&graph(1), nested(200)).run(0).is_ok());
    for depth in [201, 100_000] {
        refused(
            graph(1).compile(&[nested(depth).clone()]),
            "nests over 200 deep",
        );
    }
}

#[test]
fn a_fault_outside_a_buffer_is_placed_before_it_or_past_its_end() {
    for (peek, hint) in [
        (-2122, "(2122 bytes before `x`, which has 16 here)"),
        (22, "(6 bytes past the end of `x`, which has 16 here)"),
    ] {
        refused(stop("Peek", peek), hint);
    }
}

#[test]
fn a_fault_far_from_every_buffer_names_none() {
    for peek in [-0x40000, 0x7000_0000, i32::MIN] {
        let Err(RunError::Vertex(fault)) = stop("Peek", peek) else {
            panic!("a load at offset {peek} did not fault");
        };
        assert_eq!(fault.near, None);
    }
}
