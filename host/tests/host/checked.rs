//! The checkers on whole graphs.

use crate::rig::{affine, class, copy, execute, exposed, graph, hidden, sequence};
use ipu_host::{Device, DeviceOptions, FindingKind, Graph, Program, TileId, VertexKind};

fn load(graph: &Graph, program: Program, check: bool) -> Device {
    let mut options = DeviceOptions::default();
    options.check = check;
    Device::new(&graph.compile(&[program]).unwrap(), options).unwrap()
}

#[test]
fn definedness_follows_the_host_copies_exchange_and_undefine() {
    for (written, undefined) in [(true, false), (false, false), (true, true)] {
        let mut graph = graph(2);
        let x = exposed(&mut graph, "x", 5, 0);
        let between = hidden(&mut graph, "between", 5, 0);
        let y = exposed(&mut graph, "y", 5, 1);
        let mut first = copy(&x, &between);
        if undefined {
            first.undefine(&between);
        }
        let program = sequence([first, affine(&mut graph, [&between, &y], [2, 1], 1)]);
        let [plain, checked] = [false, true].map(|check| {
            let mut device = load(&graph, program.clone(), check);
            if written {
                device.write(&x, &[1_u32, 2, 3, 4, 5]).unwrap();
            }
            (device.run(0).unwrap(), device.read::<u32>(&y).unwrap())
        });
        assert_eq!((plain.0.total, plain.1), (checked.0.total, checked.1));
        let findings = checked.0.findings;
        assert_eq!(findings.is_empty(), written && !undefined, "{findings:?}");
        for found in findings {
            assert_eq!(found.finding.kind, FindingKind::Uninitialized);
            assert_eq!((found.tile, &found.compute_set[..]), (TileId(1), "affine"));
            assert_eq!(found.vertex, Some((0, "Affine".into())));
        }
    }
}

#[test]
fn a_copy_of_unwritten_elements_leaves_them_undefined() {
    let mut graph = graph(2);
    let x = exposed(&mut graph, "x", 5, 0);
    let y = exposed(&mut graph, "y", 5, 1);
    let mut device = load(&graph, copy(&x, &y), true);
    let head = x.slice(0, ..3).unwrap();
    device.write(&head, &[1_u32, 2, 3]).unwrap();
    assert_eq!(device.run(0).unwrap().findings, []);
    assert_eq!(device.first_undefined(&y).unwrap(), Some(3));
}

/// Runs `body` as a multi-vertex on three tiles, with the address of its field `x` in `$m0`. Gives
/// the kind, line and number of tiles of each finding, which the threads must not change.
fn findings(access: &str, body: &str) -> Vec<(FindingKind, u32, usize)> {
    let body = body.replace("; ", "\n");
    let source = format!(".globl k; k: ld32 $m0, $mvertex_base, 0\n{body}\nexitz $mzero\n");
    let files = ipu_asm::MemoryFiles::new().with("k.S", source);
    let mut graph = graph(3);
    let options = ipu_asm::Options::new(graph.target());
    graph.add_object(ipu_asm::assemble("k.S", &files, &options).unwrap().object);
    let field = format!("{access}<Vector<unsigned, ONE_PTR>>");
    let faulty = class("Faulty", VertexKind::Multi, &[("x", &field)]);
    graph.add_class(faulty.entry("k")).unwrap();
    let set = graph.add_compute_set("faulty");
    let tensors = [0, 1, 2].map(|tile| {
        let x = exposed(&mut graph, "x", 6, tile);
        let vertex = graph.add_vertex(set, "Faulty", TileId(tile)).unwrap();
        vertex.connect("x", &x).unwrap();
        x
    });
    let executable = graph.compile(&[execute(set)]).unwrap();
    let [alone, together] = [1, 3].map(|threads| {
        let mut options = DeviceOptions::default();
        (options.check, options.threads) = (true, Some(threads));
        let mut device = Device::new(&executable, options).unwrap();
        (tensors.iter()).for_each(|x| device.write(x, &[1_u32; 6]).unwrap());
        let error = device.run(0).err();
        assert_eq!(error.is_some(), body.contains("trap"), "{body}: {error:?}");
        device.findings().to_vec()
    });
    assert_eq!(alone, together);
    let place = |found: &ipu_host::GraphFinding| {
        let line = found.line.as_ref().unwrap().line;
        (found.finding.kind, line, found.tiles.len())
    };
    alone.iter().map(place).collect()
}

#[test]
fn each_kind_of_mistake_is_found_in_a_graph() {
    use FindingKind::{OutOfBounds, Race, StackOverflow, Uninitialized, UnwrittenOutput};
    let store = |offset| format!("get $m1, $WSR; and $m1, $m1, 7; stm32 $m1, $m0, {offset}");
    let own = store("$m1");
    assert_eq!(findings("Output", &own), []);
    assert_eq!(findings("Input", &own), [(OutOfBounds, 4, 3)]);
    assert_eq!(findings("InOut", &store("$mzero")), [(Race, 4, 3)]);
    assert_eq!(findings("Output", "nop"), [(UnwrittenOutput, 3, 3)]);
    let shifted = format!("add $m0, $m0, 4; {own}");
    assert_eq!(findings("InOut", &shifted), [(OutOfBounds, 5, 3)]);
    assert_eq!(
        findings("InOut", "brz $m5, 1f; 1: nop"),
        [(Uninitialized, 2, 3)]
    );
    // Below the first worker's stack lies code, where the chip itself would fault.
    let deep = "get $m1, $WSR; and $m1, $m1, 7; brz $m1, 1f; \
        add $sp, $mworker_base, -264; st32 $mzero, $sp, 0; 1:";
    assert_eq!(findings("InOut", deep), [(StackOverflow, 6, 3)]);
    // A fault spares the tiles above it, and loses none of its own tile's findings.
    let fatal = format!("{shifted}; nop; trap 0");
    assert_eq!(findings("InOut", &fatal)[0].0, OutOfBounds);
}

#[test]
fn one_element_is_updated_in_place_without_a_race() {
    let mut graph = graph(1);
    let (x, mut program) = (exposed(&mut graph, "x", 1, 0), Program::new());
    let y = graph
        .add_variable("y", ipu_host::Scalar::F32, &[1])
        .unwrap();
    graph.set_tile(&y, TileId(0)).unwrap();
    graph.expose(&y).unwrap();
    ipu_host::ops::add_in_place(&mut graph, &mut program, &x, &x).unwrap();
    ipu_host::ops::neg_in_place(&mut graph, &mut program, &y).unwrap();
    let mut device = load(&graph, program, true);
    device.write(&x, &[21_u32]).unwrap();
    device.write(&y, &[2.5_f32]).unwrap();
    assert_eq!(device.run(0).unwrap().findings, []);
    assert_eq!(device.read::<u32>(&x).unwrap(), [42]);
    assert_eq!(device.read::<f32>(&y).unwrap(), [-2.5]);
}
