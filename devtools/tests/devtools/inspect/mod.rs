//! The debugger's expressions and views, on a tile that is stopped at known cycles.

mod edits;
mod expressions;
mod names;
mod views;

use std::sync::Arc;

use ipu_asm::MemoryFiles;
use ipu_devtools::debug::inspect::{Expr, Format, View};
use ipu_devtools::debug::{Checks, DebugInfo, Session};
use ipu_devtools::{Case, Program};
use ipu_emulator::{Context, Engine, Tile};
use ipu_isa::Cycles;

const WORKER: Context = Context::WORKERS[0];

/// A lone worker issues its instruction number `n` at cycle `6 * n`.
const SOURCE: &str = "#define ptr m0
#define count m1
#define sum a0
#define pair a2:3
.macro LOAD to, offset
    ld32 \\to, $mvertex_base, \\offset
.endm
.set LIMIT, 40
.globl __runCodelet_K
.align 8
__runCodelet_K:
    LOAD $ptr, 0
    LOAD $count, 1
    ld64 $pair, $ptr, $mzero, 0
    rpt $count, 0
    { ld32step $a1, $mzero, $ptr+=, 1 ; f32add $sum, $sum, $a1 }
done:
    f32div $sum, $sum, $a1
    get $m2, $WSR
    brz $m2, done2
done2:
    exitz $mzero
.data
.align 4
table: .word 7, 8, 9
.size table, 12
.text
    setzi $m3, table
";

const FIELDS: &str = "
y = { type = 'InOut<Vector<float, SPAN, 8>>', data = [10, 20, 0.1, 40], address = 0x80000 }
h = { type = 'Input<Vector<half>>', data = [1, -2], address = 0x81000 }
rows = { type = 'Vector<Input<Vector<short>>>', data = [[1, 2], [-3, 4, 5]] }
v = { type = 'Input<Vector<float2>>', data = [1, 2, 3, 4], address = 0x82000 }
one = { type = 'Input<unsigned>', data = 9 }
n = { type = 'unsigned short', data = 7 }
";

/// A tile and its debug information, at some cycle.
struct Stopped {
    info: Arc<DebugInfo>,
    tile: Tile,
}

impl Stopped {
    fn of(files: MemoryFiles, case: &str) -> Self {
        let files = files.with("case.toml", case);
        let case = Case::read("case.toml", &files).unwrap_or_else(|error| panic!("{error}"));
        let program = Program::build(&case, &files).unwrap_or_else(|error| panic!("{error}"));
        let session = Session::load(&case, &program, Arc::new(files), Checks::Off).unwrap();
        Self {
            info: session.info().clone(),
            tile: session.tile().clone(),
        }
    }

    fn vertex(kind: &str, source: &str, fields: &str) -> Self {
        let case = format!("sources = ['k.S']\nvertex = 'K'\nkind = '{kind}'\n[fields]\n{fields}");
        Self::of(MemoryFiles::new().with("k.S", source), &case)
    }

    /// [`SOURCE`], after this many instructions.
    fn after(instructions: u64) -> Self {
        Self::vertex("worker", SOURCE, FIELDS).at(6 * instructions)
    }

    fn at(mut self, cycle: u64) -> Self {
        let _ = self
            .tile
            .run(Engine::Strict, self.info.origin + Cycles(cycle));
        self
    }

    fn view(&self) -> View<'_> {
        View::new(&self.info, &self.tile, WORKER)
    }

    /// What `print` shows for `EXPR` or `/F EXPR`, or the error.
    fn print(&self, command: &str) -> String {
        let (format, text) = match command.strip_prefix('/') {
            Some(rest) => rest.split_once(' ').unwrap(),
            None => ("", command),
        };
        let format: Format = format.parse().unwrap();
        let value = text
            .parse()
            .and_then(|expr| self.view().evaluate(&expr, format));
        value.map_or_else(|error| format!("error: {error}"), |value| value.to_string())
    }

    #[track_caller]
    fn prints(&self, table: &[(&str, &str)]) {
        let wrong = table.iter().filter_map(|&(command, expected)| {
            let shown = self.print(command);
            (shown != expected).then(|| format!("{command}: {shown}, not {expected}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
    }
}

fn expr(text: &str) -> Expr {
    text.parse().unwrap()
}
