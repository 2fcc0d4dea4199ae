//! Kinds of vertex and of field, and what fields demand of memory.

use crate::rig::{class, execute, exposed, graph, hidden, vertex};
use crate::support::{constant, load, spread};
use ipu_host::{Scalar, Target, Tensor, TileId, VertexKind};
use ipu_isa::Address;

#[test]
fn many_vertices_of_all_kinds_share_a_tile() {
    let mut graph = graph(2);
    let (x, set) = (
        exposed(&mut graph, "x", 6 * 60, 1),
        graph.add_compute_set("mixed"),
    );
    let mut expected = Vec::new();
    for index in 0..60 {
        let six = x.slice(0, 6 * index..6 * index + 6).unwrap();
        let (class, field, added) = match index % 23 {
            17 | 20 => ("Workers", six, [1, 2, 3, 4, 5, 6]),
            18 | 21 => ("Twice", six, [2, 4, 6, 8, 10, 12]),
            _ => ("Bump", six.index(1).unwrap(), [0, index as u32, 0, 0, 0, 0]),
        };
        let vertex = graph
            .add_vertex(set, class, TileId(u32::from(index < 40)))
            .unwrap();
        let vertex = vertex.connect("x", &field).unwrap();
        if class == "Bump" {
            vertex.set_count("amount", index).unwrap();
        }
        expected.extend(added.map(|added| 100 + added));
    }
    let mut device = load(&graph, execute(set));
    device.write(&x, &[100_u32; 360]).unwrap();
    device.run(0).unwrap();
    assert_eq!(device.read::<u32>(&x).unwrap(), expected);
}

#[test]
fn rows_come_from_any_views() {
    for (class, count) in [
        ("NestedSums", 300),
        ("ListSums", 300),
        ("NestedSums", 0),
        ("ListSums", 0),
    ] {
        let mut graph = graph(3);
        let x = constant(&mut graph, "x", &[400], &Vec::from_iter(0..400_u32));
        let (sums, set) = (
            exposed(&mut graph, "sums", count, 2),
            graph.add_compute_set("sums"),
        );
        let (range, step) = (|row: usize| row..row + row % 11, |row: usize| 1 + row % 2);
        let rows = (0..count).map(|row| {
            x.slice(0, range(row))
                .unwrap()
                .step_by(0, step(row))
                .unwrap()
        });
        let vertex = graph.add_vertex(set, class, TileId(1)).unwrap();
        vertex
            .connect_rows("rows", rows)
            .unwrap()
            .connect("sums", &sums)
            .unwrap();
        let mut device = load(&graph, execute(set));
        device.run(0).unwrap();
        let running = (0..count).scan(0, |sum, row| {
            *sum += range(row).step_by(step(row)).sum::<usize>() as u32;
            Some(*sum)
        });
        assert_eq!(
            device.read::<u32>(&sums).unwrap(),
            Vec::from_iter(running),
            "{class}"
        );
    }
}

#[test]
fn a_vector_can_be_given_values() {
    let mut graph = graph(1);
    let (y, set) = (
        exposed(&mut graph, "y", 3, 0),
        graph.add_compute_set("values"),
    );
    let vertex = graph.add_vertex(set, "Affine", TileId(0)).unwrap();
    let vertex = vertex
        .set_all("from", &[1_u32, 2, 3])
        .unwrap()
        .connect("to", &y)
        .unwrap();
    vertex
        .set("scale", 10_u32)
        .unwrap()
        .set("offset", 4_u32)
        .unwrap();
    let mut device = load(&graph, execute(set));
    device.run(0).unwrap();
    assert_eq!(device.read::<u32>(&y).unwrap(), [14, 24, 34]);
}

#[test]
fn each_tile_has_its_own_data_sections_apart_from_tensors() {
    let mut graph = graph(2);
    let (set, filler) = (
        graph.add_compute_set("primes"),
        exposed(&mut graph, "filler", 20_000, 0),
    );
    let primes = [0, 1].map(|tile| exposed(&mut graph, "prime", 1, tile));
    for (tile, prime) in (0..).zip(&primes) {
        vertex(&mut graph, set, "NextPrime", tile, &[("prime", prime)]);
    }
    let (mut device, both) = (
        load(&graph, execute(set)),
        Tensor::concat(&primes, 0).unwrap(),
    );
    device.write(&filler, &[9_u32; 20_000]).unwrap();
    for prime in [2, 3, 5, 7] {
        device.run(0).unwrap();
        assert_eq!(device.read::<u32>(&both).unwrap(), [prime; 2]);
    }
    assert_eq!(device.read::<u32>(&filler).unwrap(), [9; 20_000]);
}

/// Where a vertex finds two inputs of these types, both cut from one variable, above a filler.
fn addresses(
    types: [&str; 2],
    starts: [usize; 2],
    constrained: bool,
    filler: usize,
) -> Option<[u32; 2]> {
    let mut graph = graph(1);
    let types = types.map(|ty| format!("Input<Vector<unsigned, ONE_PTR, {ty}>>"));
    let fields = [
        ("a", &*types[0]),
        ("b", &types[1]),
        ("out", "Output<Vector<unsigned, ONE_PTR>>"),
    ];
    let mut class = class("Addresses", VertexKind::Worker, &fields)
        .over_read("a", 88)
        .unwrap();
    if constrained {
        class = class.different_elements("a", "b").unwrap();
    }
    graph.add_class(class).unwrap();
    exposed(&mut graph, "filler", filler, 0);
    let (out, x) = (
        exposed(&mut graph, "out", 2, 0),
        hidden(&mut graph, "x", 8, 0),
    );
    let [a, b] = starts.map(|start| x.slice(0, start..start + 2).unwrap());
    let set = graph.add_compute_set("addresses");
    vertex(
        &mut graph,
        set,
        "Addresses",
        0,
        &[("a", &a), ("b", &b), ("out", &out)],
    );
    let executable = graph.compile(&[execute(set)]).ok()?;
    let mut device = ipu_host::Device::new(&executable, crate::support::poisoned()).unwrap();
    device.run(0).unwrap();
    device.read(&out).unwrap().try_into().ok()
}

#[test]
fn fields_get_their_alignment_region_and_memory_element() {
    let element = |address| Target::Ipu2.element(Address(address)).unwrap();
    for (starts, filler) in [([0, 0], 1), ([1, 4], 3), ([4, 3], 4001), ([0, 2], 70_001)] {
        let [a, b] = addresses(["4", "4"], starts, false, filler).unwrap();
        assert_eq!(
            b + 4 * starts[0] as u32,
            a + 4 * starts[1] as u32,
            "both are used in place"
        );
        let [a, b] = addresses(["16", "1024"], starts, false, filler).unwrap();
        assert_eq!((a % 16, b % 1024), (0, 0));
        let [a, b] = addresses(["4", "8"], starts, true, filler).unwrap();
        assert_ne!(element(a), element(b));
        assert_ne!(element(a + 95), element(b));
        let [a, b] = addresses(["16, true", "8, true"], starts, true, filler).unwrap();
        assert!(a.min(b) >= 0x80000);
        assert_ne!(element(a), element(b));
    }
}

#[test]
fn a_full_tile_still_has_room_for_over_reads() {
    let (mut fits, mut too_many) = (100_000, 160_000);
    while too_many - fits > 1 {
        let filler = (fits + too_many) / 2;
        match addresses(["8", "8"], [1, 6], false, filler) {
            Some(_) => fits = filler,
            None => too_many = filler,
        }
    }
    let [a, _] = addresses(["8", "8"], [1, 6], false, fits).unwrap();
    assert_eq!(a + 96, Target::Ipu2.memory().end.0);
}

#[test]
fn poison_shows_in_what_was_never_written() {
    let mut graph = graph(1);
    let x = spread(&mut graph, "x", Scalar::F32, &[3]);
    graph.expose(&x).unwrap();
    let values = load(&graph, ipu_host::Program::new())
        .read::<f32>(&x)
        .unwrap();
    assert_eq!(
        Vec::from_iter(values.into_iter().map(f32::is_nan)),
        [true; 3]
    );
}
