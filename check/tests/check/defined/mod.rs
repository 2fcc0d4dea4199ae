//! Undefined values: programs that must draw a finding, idioms that must not, and random programs.

mod garbage;
mod idioms;
mod origins;

use std::ops::Range;

use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_check::{Checker, Field, Finding, Kind, Vertex, Workspace};
use ipu_emulator::{Context, Stop, Tile};
use ipu_isa::abi::{Access, VertexKind};
use ipu_isa::{Address, Csr, Cycles, FpControl, Register, Target};

const TARGET: Target = Target::Ipu21;
const CODE: u32 = 0x4c000;
const RETURN: u32 = 0x4f000;
/// The input `x`, of 14 bytes.
const X: u32 = 0x80000;
/// The output `y`, of 6 bytes.
const Y: u32 = 0x90000;
const STATE: u32 = 0x70000;
const STACK: u32 = 0x71000;

fn bytes(start: u32, len: u32) -> Range<Address> {
    Address(start)..Address(start + len)
}

/// The machine words of some text, in which `X` and `Y` are the addresses of the fields.
fn words(text: &str) -> Vec<u32> {
    let text = format!(
        "#include <poplar/TileConstants.hpp>\n#define X {X}\n#define Y {Y}\n.align 8\n{text}\n"
    );
    let files = MemoryFiles::new().with("test.S", text.replace("; ", "\n"));
    let assembly = assemble("test.S", &files, &Options::new(TARGET));
    let object = assembly.unwrap_or_else(|error| panic!("{error}")).object;
    let image = link(&[object], &LinkOptions::new()).unwrap();
    let segment = &image.segments()[0];
    assert_eq!(segment.address.0, CODE);
    let (words, _) = segment.bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

fn write(tile: &mut Tile, address: u32, words: &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    tile.write(Address(address), &bytes).unwrap();
}

fn checker() -> Checker {
    let mut workspace = Workspace::default();
    workspace.code.push(bytes(CODE, RETURN - CODE));
    workspace.supervisor_stack = bytes(STACK - 256, 256);
    workspace.worker_stacks[0] = bytes(STACK + 256, 256);
    Checker::new(TARGET, workspace)
}

/// Runs a vertex, and leaves it to the caller to end it.
fn run(tile: &mut Tile, checker: &mut Checker, vertex: Vertex) -> Stop {
    let context = match vertex.kind {
        VertexKind::Supervisor => Context::SUPERVISOR,
        _ => Context::WORKERS[0],
    };
    tile.set_csr(context, Csr::VertexBase, STATE);
    tile.set_csr(context, Csr::WorkerBase, STACK + 512);
    for (register, value) in [
        (Register::m(0), STATE),
        (Register::SP, STACK),
        (Register::LR, RETURN),
    ] {
        tile.set_register(Context::SUPERVISOR, register, value);
    }
    tile.set_return_address(Address(RETURN));
    tile.start(context, vertex.entry);
    checker.begin(tile, vec![vertex]);
    tile.run_observed(checker, tile.now() + Cycles(100_000))
}

/// A tile on which vertices with the fields `x` and `y` run, one after another.
struct Bench {
    tile: Tile,
    checker: Checker,
}

impl Bench {
    fn new() -> Self {
        let mut checker = checker();
        checker.define(bytes(X, 14));
        Self {
            tile: Tile::new(TARGET),
            checker,
        }
    }

    fn traps(mut self, traps: FpControl) -> Self {
        self.tile
            .set_csr(Context::SUPERVISOR, Csr::FpIctl, traps.bits());
        self
    }

    fn vertex(&mut self, kind: VertexKind, text: &str) -> Vec<Finding> {
        write(&mut self.tile, CODE, &words(text));
        let mut vertex = Vertex::new("K", kind, Address(CODE), bytes(STATE, 4));
        vertex
            .fields
            .push(Field::new("x", Access::Input, bytes(X, 14)));
        vertex
            .fields
            .push(Field::new("y", Access::Output, bytes(Y, 6)));
        match run(&mut self.tile, &mut self.checker, vertex) {
            Stop::Idle => self.checker.end(&self.tile),
            Stop::Fault(fault) => self.checker.fault(&self.tile, &fault),
            other => panic!("{other:?}"),
        }
        let findings = self.checker.findings().iter();
        findings
            .filter(|found| found.kind == Kind::Uninitialized)
            .cloned()
            .collect()
    }

    /// A worker with `x` in `$m0` and `y` in `$m1`. The text starts at its third word.
    fn worker(&mut self, text: &str) -> Vec<Finding> {
        let text = format!("setzi $m0, X; setzi $m1, Y; {text}; exitz $mzero");
        self.vertex(VertexKind::Worker, &text)
    }

    /// A supervisor, whose workers run `work`.
    fn supervisor(&mut self, text: &str, work: &str) -> Vec<Finding> {
        let text = format!(
            ".supervisor; {text}; br $lr; .worker; work:; setzi $m0, X; setzi $m1, Y; {work}; exitz $mzero"
        );
        self.vertex(VertexKind::Supervisor, &text)
    }
}

#[track_caller]
fn says(findings: &[Finding], parts: &[&str]) {
    assert_eq!(findings.len(), 1, "{findings:#?}");
    for part in parts {
        assert!(
            findings[0].message.contains(part),
            "no `{part}` in {findings:#?}"
        );
    }
}
