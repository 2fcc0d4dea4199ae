//! The checkers on whole graphs.

use crate::rig::{affine, copy, exposed, graph, hidden, sequence};
use ipu_host::{Device, DeviceOptions, FindingKind, Graph, Program, TileId};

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
