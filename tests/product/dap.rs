//! `ipu dap`, as an editor sees it. tests/dap drives it with VS Code's own test client as well.

mod breakpoints;
mod editor;
mod protocol;
mod running;
mod tiles;
mod values;
mod views;

const WORKER: i64 = 1;

/// 19 slots: three before the loop, three in each of its four turns, and four after it.
const SOURCE: &str = r"#define ptr m0
#define total m1
.macro bump by
  add $total, $total, \by
.endm
.globl sum
sum:
  ld32 $ptr, $mvertex_base, 0
  setzi $total, 0
  setzi $m2, 3
again:
  bump 5
  st32step $total, $mzero, $ptr+=, 1
  brnzdec $m2, again
  call $lr, leaf
  exitz $mzero
leaf:
  setzi $m3, 7
  br $lr
";

const CASE: &str = r#"
sources = ["k.S"]
vertex = "sum"
fields.y = { type = "Output<Vector<unsigned, ONE_PTR>>", len = 4, address = 0x60000 }
expect.fields.y = [5, 10, 15, 20]
"#;

const SUM: [(&str, &str); 2] = [("k.S", SOURCE), ("k.toml", CASE)];

/// The same case with other code, which follows the line `.globl sum; sum:`.
fn with_code(code: &str) -> editor::Editor {
    let source = format!(".globl sum; sum:\n{code}\n");
    editor::Editor::at_entry(&[("k.S", &source), ("k.toml", CASE)])
}
