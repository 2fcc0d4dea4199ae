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

/// The most MiB that the process has had resident, where Linux tells it.
fn peak() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse().ok());
    kibibytes.unwrap_or(f64::NAN) / 1024.0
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

/// Prints the figures of one row.
fn measure(vertices: usize) -> Result<(), Box<dyn Error>> {
    let (graph, program) = build(vertices)?;
    let start = Instant::now();
    let executable = graph.compile(&[program])?;
    let (compiled, compiling) = (start.elapsed().as_secs_f64(), peak());
    let start = Instant::now();
    let mut device = Device::new(&executable, DeviceOptions::default())?;
    let loaded = start.elapsed().as_secs_f64();
    device.run(0)?;
    println!("{compiled} {compiling} {loaded} {}", peak());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(vertices) = std::env::args().find_map(|argument| argument.parse().ok()) {
        return measure(vertices);
    }
    println!("| Vertices | `compile` | Memory after it | `Device::new` | Memory after a run |");
    println!("| --- | --- | --- | --- | --- |");
    for size in ["1472", "20,000", "50,000", "100,000", "200,000"] {
        let mut least = [f64::NAN; 4];
        for _ in 0..5 {
            let mut child = Command::new(std::env::current_exe()?);
            let output = child.arg(size.replace(',', "")).output()?;
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&output.stderr).into());
            }
            let figures = str::from_utf8(&output.stdout)?.split_whitespace();
            for (least, figure) in least.iter_mut().zip(figures) {
                *least = least.min(figure.parse()?);
            }
        }
        let [compile, compiled, load, ran] = least;
        println!("| {size} | {compile:.3} s | {compiled:.0} MiB | {load:.3} s | {ran:.0} MiB |");
    }
    Ok(())
}
