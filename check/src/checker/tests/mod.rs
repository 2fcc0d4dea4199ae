//! The short cuts change no finding: random programs run with and without them.

mod dice;
mod engines;
mod loops;

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_emulator::{Context, Effects, Issue, Observer, Stop, Tile};
use ipu_isa::abi::{Access, VertexKind};
use ipu_isa::{Address, Csr, Cycles, Register, Target};

use crate::{Checker, Field, Finding, Kind, Vertex, Workspace};
use dice::Dice;

const TARGET: Target = Target::Ipu2;
/// Each vertex has 8 bytes of state, which point into the two areas.
const STATES: u32 = 0x70000;
const STACKS: u32 = 0x71000;
const AREAS: [u32; 2] = [0x80100, 0x88100];
const AREA_BYTES: u32 = 256;

/// `M` and `A` stand for a random register, `P` for a pair, `Q` for a quad and `N` for a small
/// number. `$m8` and `$m9` point into the areas.
const LINES: &str = "ldz8 M, $m8, $mzero, N | lds16 M, $m9, $mzero, N | ldb16 A, $m8, $mzero, N \
    | ld32 M, $m8, $mzero, N | ld32 A, $m9, $mzero, N | ld64 P, $m8, $mzero, N \
    | ld128 Q, $m9, $mzero, N | ld64 $azeros, $m8, $mzero, N | ld32 M, $mvertex_base, $mzero, N \
    | st32 M, $m8, $mzero, N | st32 A, $m9, $mzero, N | st64 P, $m8, $mzero, N \
    | ld64 $a2:3, $m9, $mzero, 1; st64 $a2:3, $m9, $mzero, 1 \
    | ld32step M, $mzero, $m8+=, 4 | ld64step P, $mzero, $m9+=, 2 | st64step P, $mzero, $m9+=, 2 \
    | st32 M, $sp, $mzero, N | ld32 M, $sp, $mzero, N \
    | tapack $m0:1, $m8, $m9, $m9; ld2x64pace $a0:1, $a4:5, $m0:1+=, $mzero, 0 \
    | tapack $m0:1, $m8, $m9, $m9; ld64b16pace $a0:1, $a4, $m0:1+=, $mzero, 0 \
    | tapack $m2:3, $m8, $m9, $m9; ldst64pace P, P, $m2:3+=, $mzero, 0 \
    | add $m4, $m8, 8; tapack $m4:5, $m8, $m4, $m9; ld2xst64pace Q, P, $m4:5+=, $mzero, 0 \
    | mov $m0, $m9; zero $m1; ldd16a64 P, $m0++, $m8, $m1@ \
    | mov $m0, $m9; ld64a32 Q, $m0++, $m8, $mzero \
    | add M, M, M | and M, M, N | shr M, M, N | setzi M, N | movz M, M, M | atom M, A \
    | brz M, 1f; nop; 1: | or A, A, A | sort4x16lo A, A, A | sort4x32hi P, P, P | zero P \
    | f32add A, A, A | f32v2mul P, P, P | f16v4add P, P, P | f32v2axpy P, P, P | f32v2mac P, P \
    | f32v2gina P, P, 0 | f16v4sisoamp P, P, P, 0 | setzi $a0, 8; uput $FP_CLR, $a0 \
    | uput $TAS, A | uget A, $TAS | uget A, $FP_STS | get M, $WSR | uput $PRNG_SEED, A | urand32 A \
    | and $a1, A, 15; uput $FP_CLR, $a1 \
    | { ld64 $a0:1, $m8, $mzero, N ;f32v2add $a2:3, P, P } | { st64 P, $m9, $mzero, N ;not64 P, P }";

/// A checker that takes no short cut.
struct Careful<'a>(&'a mut Checker);

impl Observer for Careful<'_> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.0.announce::<false>(tile, issue);
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        self.0
            .complete::<false, false>(tile, issue, effects.accesses());
        ControlFlow::Continue(())
    }
}

fn bytes(start: u32, len: u32) -> Range<Address> {
    Address(start)..Address(start + len)
}

impl Dice {
    fn line(&mut self, lines: &str) -> String {
        let lines = Vec::from_iter(lines.split(" | "));
        let line = lines[self.below(lines.len() as u32) as usize];
        let filled = line.split_inclusive([' ', ',']).map(|part| {
            let (name, rest) = part.split_at(part.trim_end_matches([' ', ',']).len());
            let n = self.below(8);
            match name {
                "M" => format!("$m{n}{rest}"),
                "A" => format!("$a{n}{rest}"),
                "P" => format!("$a{}:{}{rest}", n & !1, n | 1),
                "Q" => format!("$a{}:{}{rest}", n & !3, n | 3),
                "N" => format!("{n}{rest}"),
                _ => part.to_owned(),
            }
        });
        filled.collect::<String>().replace("; ", "\n") + "\n"
    }

    /// A loop, some of whose registers start defined.
    fn program(&mut self) -> String {
        let mut text = format!(
            "ld32 $m8, $mvertex_base, 0\nld32 $m9, $mvertex_base, 1\nsetzi $m10, {}\n\
             add $sp, $mworker_base, -{}\n",
            self.below(8),
            32 + 8 * self.below(8)
        );
        for n in 0..8 {
            if self.below(8) != 0 {
                text += &format!("setzi $m{n}, {n}\nsetzi $a{n}, {n}\n");
            }
        }
        text += "2:\n";
        for _ in 0..2 + self.below(16) {
            text += &self.line(LINES);
        }
        text + "brnzdec $m10, 2b\nexitz $mzero\n"
    }

    /// A vertex with fields that may touch, overlap and end within a word.
    fn vertex(&mut self, number: u32, entry: Address) -> Vertex {
        let state = bytes(STATES + 8 * number, 8);
        let mut vertex = Vertex::new(format!("V{number}"), VertexKind::Worker, entry, state);
        for name in ["a", "b", "c", "d"] {
            let access = [Access::Input, Access::InOut, Access::InOut, Access::Output];
            let start = AREAS[self.below(2) as usize] + 2 * self.below(3) * self.below(16);
            let range = bytes(start, 2 * self.below(AREA_BYTES / 3));
            let access = access[self.below(4) as usize];
            vertex.fields.push(Field::new(name, access, range));
        }
        vertex
    }
}

/// A tile that holds a program, and the program's first address.
fn load(text: String) -> (Tile, Address) {
    let files = MemoryFiles::new().with("test.S", text);
    let assembly = assemble("test.S", &files, &Options::new(TARGET));
    let object = assembly.unwrap_or_else(|error| panic!("{error}")).object;
    let image = link(&[object], &LinkOptions::new()).unwrap();
    let (code, mut tile) = (&image.segments()[0], Tile::new(TARGET));
    tile.write(code.address, &code.bytes).unwrap();
    (tile, code.address)
}

/// Starts each worker on a vertex of [`start`], which depends on the round.
fn launch(tile: &mut Tile, entry: Address, round: u32) {
    for (number, worker) in (round..).zip(Context::WORKERS) {
        tile.set_csr(worker, Csr::VertexBase, STATES + 8 * (number % 6));
        tile.start(worker, entry);
    }
}

/// A tile and its checker, at the start of a step of one vertex for each worker.
fn start(seed: u64) -> (Tile, Checker, Address) {
    let mut dice = Dice::new(seed);
    let ((mut tile, entry), mut workspace) = (load(dice.program()), Workspace::default());
    let mut vertices = Vec::new();
    for (number, worker) in (0..).zip(Context::WORKERS) {
        let stack = bytes(STACKS + 128 * number, 64);
        tile.set_csr(worker, Csr::WorkerBase, stack.end.0);
        tile.set_register(worker, Register::m(number as u8), 1);
        workspace.worker_stacks[worker.index()] = stack;
        let pointers = AREAS.map(|area| (area + 16 * dice.below(4)).to_le_bytes());
        let vertex = dice.vertex(number, entry);
        tile.write(vertex.state.start, pointers.as_flattened())
            .unwrap();
        vertices.push(vertex);
    }
    let mut checker = Checker::new(TARGET, workspace);
    for area in AREAS {
        let data = [(); AREA_BYTES as usize].map(|()| dice.below(3) as u8);
        tile.write(Address(area), &data).unwrap();
        checker.define(bytes(area + dice.below(8), AREA_BYTES));
    }
    checker.begin(&tile, vertices);
    (tile, checker, entry)
}

/// The findings and the undefined bytes, after each worker has run two of the vertices.
fn outcome(
    (mut tile, mut checker, entry): (Tile, Checker, Address),
    run: impl Fn(&mut Tile, &mut Checker) -> Stop,
) -> (Vec<Finding>, [Vec<Range<u32>>; 2]) {
    for round in 0..2 {
        launch(&mut tile, entry, round);
        assert_eq!(run(&mut tile, &mut checker), Stop::Idle);
    }
    let undefined = |area| Vec::from_iter(checker.definedness(bytes(area, AREA_BYTES)).undefined());
    let undefined = AREAS.map(undefined);
    checker.end(&tile);
    (checker.findings().to_vec(), undefined)
}

#[test]
fn the_short_cuts_change_no_finding() {
    const PROGRAMS: u64 = 500;
    const LIMIT: Cycles = Cycles(100_000);
    let mut counts = HashMap::new();
    for seed in 0..PROGRAMS {
        let start = start(seed);
        let quick = outcome(start.clone(), |tile, checker| {
            tile.run_observed(checker, LIMIT)
        });
        let careful = outcome(start, |tile, checker| {
            tile.run_observed(&mut Careful(checker), LIMIT)
        });
        assert_eq!(quick, careful, "seed {seed}");
        for finding in quick.0 {
            *counts.entry(finding.kind).or_insert(0) += 1;
        }
    }
    for kind in [
        Kind::OutOfBounds,
        Kind::OverRead,
        Kind::UnwrittenOutput,
        Kind::StackOverflow,
        Kind::Uninitialized,
        Kind::Race,
    ] {
        assert!(counts.get(&kind) > Some(&10), "few of {kind}: {counts:?}");
    }
}
