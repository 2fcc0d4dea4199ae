//! A compiled vertex of a graph, in the debugger and saved as a case.

use std::sync::Arc;

use ipu_asm::{DiskFiles, MemoryFiles};
use ipu_devtools::debug::{Choice, Direction, GraphDebugger, Location, Next};
use ipu_devtools::{Case, Run, save};
use ipu_emulator::Engine;
use ipu_host::{Device, DeviceOptions, Graph, Program, Result, Scalar, Target, TileId};

const CPP: &str = "#include <poplar/Vertex.hpp>
struct Line { unsigned char shift; alignas(8) unsigned slope; };
struct Scale : poplar::MultiVertex {
  Line line;
  poplar::InOut<poplar::Vector<unsigned>> x;
  void compute(unsigned worker) {
    volatile unsigned large[400];
    large[worker] = x[worker] * line.slope;
    x[worker] = large[worker] << line.shift;
  }
};";

fn files() -> MemoryFiles {
    MemoryFiles::new().with("scale.cpp", CPP)
}

fn device() -> Result<Device> {
    let (mut graph, mut program) = (Graph::new(Target::Ipu2, 1)?, Program::new());
    graph.add_source("scale.cpp", &files())?;
    let x = graph.add_variable("x", Scalar::U32, &[6])?;
    graph.set_tile(&x, TileId(0))?;
    graph.expose(&x)?;
    let set = graph.add_compute_set("scale");
    let vertex = graph
        .add_vertex(set, "Scale", TileId(0))?
        .connect("x", &x)?;
    vertex.set("line.shift", 1_u8)?.set("line.slope", 5_u32)?;
    program.execute(set);
    let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
    device.write(&x, &[1_u32, 2, 3, 4, 5, 6])?;
    Ok(device)
}

#[test]
#[ignore = "needs clang"]
fn a_saved_vertex_keeps_its_layout_stack_and_source() {
    let directory = tempfile::tempdir().unwrap();
    let (path, choice) = (directory.path().join("v.toml"), Choice::of_class("Scale"));
    let saved = save::vertex(&device().unwrap(), 0, &choice, &path, &files()).unwrap();
    assert_eq!(saved.difference, None);
    let copy = std::fs::read_to_string(saved.directory.join("source/scale.cpp"));
    assert_eq!(copy.unwrap(), CPP);

    let case = Case::read(&path, &DiskFiles).unwrap();
    let program = ipu_devtools::Program::build(&case, &DiskFiles).unwrap();
    let mut run = Run::load_checked(&case, &program).unwrap();
    let outcome = run.finish(Engine::Strict);
    assert!(outcome.passed(), "{:?}", outcome.findings);
    let values = outcome.outputs[0].data.values().map(|value| value.bits());
    assert_eq!(Vec::from_iter(values), [10, 20, 30, 40, 50, 60]);
}

#[test]
#[ignore = "needs clang"]
fn the_debugger_stops_at_a_line_of_cpp() {
    let mut stops = Vec::new();
    let debugger = GraphDebugger::new(Choice::of_class("Scale"));
    let ended = debugger.run(&mut device().unwrap(), 0, |stop| {
        let mut session = stop.session(Arc::new(files()));
        let line = Location::Line(Some("scale.cpp".into()), 9);
        session.break_at(&line).unwrap();
        session.resume(Direction::Forward);
        let pc = session.tile().pc(session.selected());
        stops.extend(session.info().image.line_at(pc).map(ToString::to_string));
        Next::Detach
    });
    ended.unwrap();
    assert_eq!(stops, ["scale.cpp:9"]);
}
