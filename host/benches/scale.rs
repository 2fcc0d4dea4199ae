//! How compiling and loading grow with a graph on all 1472 tiles. Each size has a process of its own.

use ipu_host::{
    Device, DeviceOptions, Graph, Program, Scalar, Target, TileId, VertexClass, VertexKind,
};
use std::error::Error;
use std::process::Command;
use std::time::Instant;

const TILES: usize = 1472;
const WORDS: usize = 16;
const SOURCE: &str = ".globl __runCodelet_Idle\n__runCodelet_Idle:\n  exitz $mzero\n";

/// The most memory that the process has had resident, where Linux tells it.
fn peak() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    kibibytes.map_or("unknown".into(), |size| format!("{} MiB", size / 1024))
}

/// Each vertex gathers a row from another tile, and writes one on its own.
fn build(vertices: usize) -> ipu_host::Result<(Graph, Program)> {
    let mut graph = Graph::new(Target::Ipu2, TILES as u32)?;
    graph.add_source(
        "idle.S",
        &ipu_asm::MemoryFiles::new().with("idle.S", SOURCE),
    )?;
    let class = VertexClass::new("Idle", VertexKind::Worker).field("x", "Input<Vector<float>>")?;
    graph.add_class(class.field("y", "Output<Vector<float>>")?)?;
    let x = graph.add_variable("x", Scalar::F32, &[vertices, WORDS])?;
    let y = graph.add_variable("y", Scalar::F32, &[vertices, WORDS])?;
    let set = graph.add_compute_set("all");
    for index in 0..vertices {
        let (tile, row) = (TileId((index % TILES) as u32), y.index(index)?);
        graph.set_tile(&x.index(index)?, tile)?;
        graph.set_tile(&row, tile)?;
        let far = x.index(index * 7919 % vertices)?;
        graph
            .add_vertex(set, "Idle", tile)?
            .connect("x", &far)?
            .connect("y", &row)?;
    }
    let mut program = Program::new();
    program.execute(set);
    Ok((graph, program))
}

fn measure(vertices: usize) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let (graph, program) = build(vertices)?;
    let built = start.elapsed();
    let executable = graph.compile(&[program])?;
    let (compiled, compiling) = (start.elapsed() - built, peak());
    let start = Instant::now();
    let mut device = Device::new(&executable, DeviceOptions::default())?;
    let loaded = start.elapsed();
    device.run(0)?;
    println!(
        "| {vertices} | {built:.2?} | {compiled:.2?} | {compiling} | {loaded:.2?} | {} |",
        peak()
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(vertices) = std::env::args().find_map(|argument| argument.parse().ok()) {
        return measure(vertices);
    }
    println!("| Vertices | Build | Compile | Peak so far | Load | Peak after a run |");
    for vertices in [TILES, 20_000, 50_000, 100_000, 200_000] {
        let mut child = Command::new(std::env::current_exe()?);
        if !child.arg(vertices.to_string()).status()?.success() {
            return Err(format!("{vertices} vertices failed").into());
        }
    }
    Ok(())
}
