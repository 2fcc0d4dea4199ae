//! Source lines assembled in a second: `cargo bench -p ipu-asm`.

use divan::Bencher;
use divan::counter::ItemsCount;
use ipu_asm::{MemoryFiles, Options, assemble};
use ipu_isa::Target;

fn main() {
    divan::main();
}

const LINES: [usize; 2] = [20_000, 200_000];

/// Five lines of a typical kernel, with the registers spelled as given.
fn block(pointer: &str, pair: &str) -> String {
    format!(
        "1:  ld32 {pointer}, $mvertex_base, $mzero, 8 / 4 // the input\n\
         {{ ld64step {pair}, $mzero, {pointer}+=, 6\n\
           f32v2mul $a2:3, $a6:B, {pair} }}\n\
         add $m2, $m2, -1\n\
         brnz $m2, 1b\n"
    )
}

fn measure(bencher: Bencher, lines: usize, source: String) {
    let (files, options) = (
        MemoryFiles::new().with("main.S", source),
        Options::new(Target::Ipu2),
    );
    let bencher = bencher.counter(ItemsCount::new(lines));
    bencher.bench_local(|| assemble("main.S", &files, &options).unwrap());
}

#[divan::bench(args = LINES, sample_count = 10)]
fn plain(bencher: Bencher, lines: usize) {
    measure(bencher, lines, block("$m0", "$a0:1").repeat(lines / 5));
}

#[divan::bench(args = LINES, sample_count = 10)]
fn with_defines(bencher: Bencher, lines: usize) {
    let body = block("$input", "$values").repeat(lines / 5);
    measure(
        bencher,
        lines,
        format!("#define input m0\n#define values a0:1\n{body}"),
    );
}

#[divan::bench(args = LINES, sample_count = 10)]
fn from_macros(bencher: Bencher, lines: usize) {
    let (body, calls) = (
        block("\\input", "\\values"),
        "step $m0 $a0:1\n".repeat(lines / 5),
    );
    measure(
        bencher,
        lines,
        format!(".macro step input values\n{body}.endm\n{calls}"),
    );
}
