//! Watching a run.

use crate::rig::{affine, exposed, graph, sequence};
use crate::support::load;
use ipu_host::{Device, Monitor, RunError, Superstep, TileId, TileStage};
use ipu_isa::Cycles;
use std::ops::ControlFlow;
use std::sync::Mutex;

/// Notes each vertex with the first word of its first field, and ends the run at a tile.
#[derive(Default)]
struct Notes {
    vertices: Mutex<Vec<(TileId, String, u32)>>,
    cycles: Cycles,
    last_tile: Option<TileId>,
}

impl Monitor for Notes {
    fn tile(&self, stage: &mut TileStage) -> ControlFlow<()> {
        for vertex in stage.vertices() {
            let bytes = stage.tile().read(vertex.fields[0].ranges[0].start, 4);
            let word = u32::from_le_bytes(bytes.unwrap().try_into().unwrap());
            let note = (stage.id(), vertex.class.name.clone(), word);
            self.vertices.lock().unwrap().push(note);
        }
        match self.last_tile == Some(stage.id()) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn superstep(&mut self, superstep: &Superstep) -> ControlFlow<()> {
        self.cycles += superstep.cost.cycles();
        ControlFlow::Continue(())
    }
}

/// `y = 2x + 1` on tile 0, then `z = 3y` on tile 1, with 5 in `x`.
fn chain() -> (Device, ipu_host::Tensor) {
    let mut graph = graph(2);
    let [x, y, z] =
        [("x", 0), ("y", 0), ("z", 1)].map(|(name, tile)| exposed(&mut graph, name, 1, tile));
    let first = affine(&mut graph, [&x, &y], [2, 1], 0);
    let program = sequence([first, affine(&mut graph, [&y, &z], [3, 0], 1)]);
    let mut device = load(&graph, program);
    device.write(&x, &[5_u32]).unwrap();
    (device, z)
}

#[test]
fn a_monitor_sees_each_vertex_with_its_inputs_and_changes_nothing() {
    let ((mut device, z), mut notes) = (chain(), Notes::default());
    let report = device.run_monitored(0, &mut notes, |_| {}).unwrap();
    assert_eq!(device.read::<u32>(&z).unwrap(), [33]);
    assert_eq!(report.total, chain().0.run(0).unwrap().total);
    assert_eq!(notes.cycles, report.total.cycles());
    let seen = [(0, 5), (1, 11)].map(|(tile, word)| (TileId(tile), "Affine".to_owned(), word));
    assert_eq!(notes.vertices.into_inner().unwrap(), seen);
}

#[test]
fn a_monitor_ends_the_run() {
    let mut notes = Notes {
        last_tile: Some(TileId(0)),
        ..Notes::default()
    };
    let stopped = chain().0.run_monitored(0, &mut notes, |_| {});
    assert!(matches!(stopped, Err(RunError::Interrupted)), "{stopped:?}");
    assert_eq!(notes.vertices.into_inner().unwrap().len(), 1);
}
