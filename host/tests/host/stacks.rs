//! The call stacks of faults and findings in a graph.

use crate::rig::{class, execute, exposed, graph};
use ipu_host::{Backtrace, Device, DeviceOptions, RunError, TileId, VertexKind};

/// A vertex that loads the address of its field into `$m0`, and calls `body`, which is on line 4.
fn device(kind: VertexKind, body: &str, check: bool) -> Device {
    let (mode, state, end) = match kind {
        VertexKind::Supervisor => ("supervisor", "$m0", "br $lr"),
        _ => ("worker", "$mvertex_base", "exitz $mzero"),
    };
    let source = format!(
        ".{mode}; .globl k; k: ld32 $m0, {state}, 0\ncall $m5, f\n{end}\nf: {body}\nbr $m5\n"
    );
    let files = ipu_asm::MemoryFiles::new().with("k.S", source);
    let mut graph = graph(2);
    let options = ipu_asm::Options::new(graph.target());
    graph.add_object(ipu_asm::assemble("k.S", &files, &options).unwrap().object);
    let caller = class("Caller", kind, &[("x", "Input<Vector<unsigned, ONE_PTR>>")]);
    graph.add_class(caller.entry("k")).unwrap();
    let (set, x) = (
        graph.add_compute_set("calls"),
        exposed(&mut graph, "x", 1, 1),
    );
    graph
        .add_vertex(set, "Caller", TileId(1))
        .unwrap()
        .connect("x", &x)
        .unwrap();
    let mut options = DeviceOptions::default();
    options.check = check;
    let mut device = Device::new(&graph.compile(&[execute(set)]).unwrap(), options).unwrap();
    device.write(&x, &[0x70000_u32]).unwrap();
    device
}

fn frames(backtrace: &Backtrace) -> Vec<String> {
    backtrace.frames.iter().map(ToString::to_string).collect()
}

#[test]
fn a_fault_has_its_callers_with_and_without_the_checkers() {
    for kind in [VertexKind::Worker, VertexKind::Supervisor] {
        for check in [false, true] {
            for (body, is_wild) in [
                ("ld32 $m0, $mzero, 0", false),
                ("ld32 $m1, $m0, 0; br $m1", true),
            ] {
                let Err(RunError::Vertex(fault)) = device(kind, body, check).run(0) else {
                    panic!("`{body}` must fault");
                };
                assert_eq!(frames(&fault.backtrace), ["f at k.S:4", "k at k.S:2"]);
                let text = fault.to_string();
                assert!(text.contains("#1 k at k.S:2"), "{text}");
                assert_eq!(
                    text.contains("`br $m1` jumped to 0x70000"),
                    is_wild,
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn a_finding_has_its_callers() {
    let report = device(VertexKind::Worker, "st32 $mzero, $m0, 0", true)
        .run(0)
        .unwrap();
    assert_eq!(
        frames(&report.findings[0].backtrace),
        ["f at k.S:4", "k at k.S:2"]
    );
}
