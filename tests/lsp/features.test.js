// What the server shows of assembly and case files.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const lsp = require("vscode-languageserver-protocol/node");
const { example, session } = require("./editor");

const { Error: ERROR, Warning: WARNING, Hint: HINT } = lsp.DiagnosticSeverity;
const AXPY = { "axpy.S": example("axpy/axpy.S"), "axpy.toml": example("axpy/axpy.toml") };
const UNIT = {
  "lib/steps.h": `#define total m4
#define TWICE(n) (2 * (n))
.macro bump by
  add $total, $total, \\by
  shl $total, $total, SHIFT
.endm
`,
  "k.S": `#define SHIFT 3
#include "lib/steps.h"
#include <poplar/TileConstants.hpp>
.set width, 6 * 7
.globl start
start:
  bump TWICE(4)
1: get $m0, $WSR // bump
  add $m1, $total, CTXT_WORKERS
  add $m2, $m1, width
  brnz $m0, 1b
  brz $m0, start
  br $lr
`,
};

const errors = (diagnostics) => diagnostics.filter((it) => it.severity === ERROR);

function only(diagnostics, pattern) {
  assert.equal(diagnostics.length, 1, JSON.stringify(diagnostics));
  assert.match(diagnostics[0].message, pattern);
  return diagnostics[0];
}

session("errors, warnings and lints follow the unsaved text", AXPY, async (editor) => {
  assert.deepEqual(errors(await editor.open("axpy.S")), []);
  const error = only(await editor.replace("axpy.S", "get $worker", "gte $worker"), /unknown instruction `gte`\ndid you mean `get`/);
  assert.deepEqual([error.severity, error.range], [ERROR, editor.range("axpy.S", "gte")]);
  assert.deepEqual(errors(await editor.replace("axpy.S", "gte", "get")), []);

  const found = await editor.open("new.S", "#warning soon\n.align 8 ; .globl f\nf: add $m0, $m0, 1\nf32add $a0, $a1, $a2\nbr $lr\n");
  assert.deepEqual(found.map((it) => [it.severity, it.range.start.line]), [[WARNING, 0], [HINT, 2]]);
  assert.match(found[1].message, /^pair:/);
  editor.connection.sendNotification(lsp.DidCloseTextDocumentNotification.type, { textDocument: { uri: editor.uri("new.S") } });
  assert.deepEqual(await editor.next("new.S"), []);
});

session("an error in an unsaved header shows there and at the call", UNIT, async (editor) => {
  assert.deepEqual(await editor.open("lib/steps.h"), [], "SHIFT comes from the source that includes it");
  await editor.open("k.S");
  const [inHeader, inSource] = await Promise.all([editor.replace("lib/steps.h", "shl", "shll"), editor.next("k.S"), once(editor, "refresh")]);
  assert.deepEqual(only(inHeader, /^unknown instruction `shll`/).range, editor.range("lib/steps.h", "shll"));
  const error = only(inSource, /^steps.h:5: unknown instruction `shll`/);
  assert.deepEqual(error.range, editor.range("k.S", "bump"));
  assert.deepEqual(error.relatedInformation[0].location, { uri: editor.uri("lib/steps.h"), range: editor.range("lib/steps.h", "shll") });

  const [, atInclude] = await Promise.all([editor.replace("lib/steps.h", ".macro", "#error stop\n.macro"), editor.next("k.S")]);
  assert.deepEqual(atInclude[0].range, editor.range("k.S", '"lib/steps.h"'));
});

session("files that are not ours get no diagnostics", { "a.toml": 'sources = ["a.cpp", "a.hpp"]\nasm = 1' }, async (editor) => {
  assert.deepEqual(await editor.open("lone.h", "#define r m1\nadd $r, $other, N\nint f(void);\n"), []);
  assert.match(await editor.hover("lone.h", "add $|r"), /`\$m1`/);
  for (const name of ["a.cpp", "a.hpp"]) {
    assert.deepEqual(await editor.open(name, "int max(int a);\n"), []);
    assert.equal(await editor.hover(name, "m|ax"), undefined);
  }
  assert.deepEqual(await editor.open("Cargo.toml", "sources = [\n"), []);
  assert.deepEqual(await editor.open("settings.toml", "[tool]\nname = \n"), []);
  assert.deepEqual(await editor.open("empty.S", ""), []);
});

const NEEDS = '#include "far.h"\n#if __IPU_ARCH_VERSION__ != 21 || N != 5\n#error wrong settings\n#endif\n.globl f\nf: exitz $mzero\n';

session(
  "settings come from the first point of a case elsewhere in the workspace",
  {
    "src/k.S": NEEDS,
    "include/far.h": "",
    "cases/a.toml": 'sources = ["../src/k.S"]\nvertex = "f"\nincludes = ["../include"]\ndefines = ["N=${n}"]\n[sweep]\nn = [5, 6]\ntarget = ["ipu21", "ipu1"]\n',
  },
  async (editor) => {
    assert.deepEqual(await editor.open("src/k.S"), []);
    assert.deepEqual(await Promise.all([editor.open("cases/a.toml"), editor.next("src/k.S")]), [[], []]);
    const after = async (old, text) => (await Promise.all([editor.next("src/k.S"), editor.replace("cases/a.toml", old, text)]))[0];
    only(await after("[5, 6]", "[6, 5]"), /wrong settings/);
    assert.deepEqual(await after("[6, 5]", "[6,"), [], "the saved case serves meanwhile");
  },
);

session(
  "settings come from the options if no case names the file",
  { "k.S": NEEDS, "include/far.h": "" },
  async (editor) => assert.deepEqual(await editor.open("k.S"), []),
  { includes: ["include"], defines: ["N=5"], target: "ipu21" },
);

session("case files have errors, links and keys", AXPY, async (editor) => {
  assert.deepEqual(await editor.open("axpy.toml"), []);
  assert.deepEqual(only(await editor.replace("axpy.toml", "kind", "knid"), /unknown key `knid`/).range, editor.range("axpy.toml", "knid"));
  assert.ok((await editor.words("axpy.toml", "kn|id")).includes("kind"));
  assert.ok((await editor.words("axpy.toml", "cy|cles =")).includes("budget"));
  assert.ok((await editor.words("axpy.toml", '"float", |data')).includes("random"));
  assert.deepEqual(await editor.words("axpy.toml", "[1, |2"), []);
  only(await editor.replace("axpy.toml", 'knid = "multi"', "kind ="), /invalid TOML/);
  await editor.replace("axpy.toml", "kind =", 'kind = "multi"');
  assert.equal((await editor.ask(lsp.DefinitionRequest, "axpy.toml", "ax|py.S")).uri, editor.uri("axpy.S"));
  only(await editor.replace("axpy.toml", '"Axpy"', '"Other"'), /Other/);
  const [found] = await Promise.all([editor.next("axpy.toml"), editor.open("axpy.S", "frob\n")]);
  assert.deepEqual(only(found, /^axpy.S:1: unknown instruction/).range, editor.range("axpy.toml", "axpy.S"));
});

for (const [state, damage] of [["right", ""], ["half typed", '#include "lib/\n#include "lib"\n{ add $m0,\n']]) {
  const files = { ...UNIT, "k.S": damage + UNIT["k.S"] };

  session(`hover in a file that is ${state}`, files, async (editor) => {
    assert.equal(errors(await editor.open("k.S")).length, damage ? 2 : 0);
    const hover = (marked) => editor.hover("k.S", marked);
    assert.match(await hover("br|nz"), /`brnz .*Worker cost/s);
    assert.match(await hover("$W|SR"), /`\$WSR`.*0x01/s);
    assert.match(await hover("|$total"), /#define total m4.*register `\$m4`/s);
    assert.match(await hover("CTXT_|WORKERS"), /#define CTXT_WORKERS 6/);
    assert.match(await hover("TW|ICE"), /\(2 \* \(4\)\)/);
    assert.match(await hover("bu|mp"), /\.macro bump by.*add \$m4, \$m4, \(2 \* \(4\)\)\n +shl \$m4, \$m4, 3\n```$/s);
    assert.match(await hover(", wi|dth"), /42/);
    assert.equal(await hover("// bu|mp"), undefined);
  });

  session(`definitions in a file that is ${state}`, files, async (editor) => {
    await editor.open("k.S");
    editor.texts.set("lib/steps.h", UNIT["lib/steps.h"]);
    for (const [from, file, to] of [
      ["bu|mp", "lib/steps.h", "bump"],
      ["$to|tal", "lib/steps.h", "total"],
      ["ste|ps.h", "lib/steps.h", "|#define"],
      [", wi|dth", "k.S", "width"],
      [", sta|rt", "k.S", "|start|:"],
      ["|1b", "k.S", "|1|:"],
    ]) {
      assert.deepEqual(await editor.ask(lsp.DefinitionRequest, "k.S", from), { uri: editor.uri(file), range: editor.range(file, to) }, from);
    }
    assert.equal(await editor.ask(lsp.DefinitionRequest, "k.S", "CTXT_|WORKERS"), null);
  });

  session(`completion in a file that is ${state}`, files, async (editor) => {
    await editor.open("k.S");
    for (const [marked, wanted, unwanted] of [
      ["br|nz", ["brnzdec", "bump", ".align", "f32v2axpy"], ["f8v8hihov4amp", "$m0", "width"]],
      ["$to|tal", ["$total", "$m11", "$a4:7", "$mvertex_base", "$FP_CTL"], ["$SHIFT", "$FP_SCL", "add"]],
      [".gl|obl", [".globl"], ["add"]],
      [", wi|dth", ["width", "start", "SHIFT", "CTXT_WORKERS"], ["add", "bump"]],
    ]) {
      const words = await editor.words("k.S", marked);
      assert.deepEqual([...wanted, ...unwanted].filter((it) => words.includes(it)), wanted);
    }
    const [item] = await editor.ask(lsp.CompletionRequest, "k.S", "$to|tal");
    assert.deepEqual(item.textEdit.range, editor.range("k.S", "|$to|tal"));
  });
}

session("a hover keeps the user's text inside its code block", {}, async (editor) => {
  await editor.open("k.S", "#define ODD ``` [x](y) <b>\n// ODD\n#ifdef ODD\n#endif\n");
  assert.equal(await editor.hover("k.S", "ifdef O|DD"), "````asm\n#define ODD ``` [x](y) <b>\n````");
});

session("hints give the slots of lines, calls and loops", AXPY, async (editor) => {
  const source = `.macro steps n
  .rept \\n
  add $m0, $m0, 1
  .endr
.endm
.globl f
f: steps 2
  steps 3
  { ld32 $a1, $m0, 0
    f32add $a0, $a0, $a1 }
  ldconst $m1, 0x12345678
  exitz $mzero
`;
  await editor.open("k.S", source);
  assert.deepEqual(await editor.hints("k.S"), ["3: 2 to 3 slots", "7: 2 slots", "8: 3 slots", "10: 1 slot", "11: 2 slots", "12: 1 slot"]);
  await editor.open("axpy.S");
  // The kernel's header gives 4 slots for each pair.
  const line = editor.range("axpy.S", "{ ld64 $xs").start.line + 1;
  assert.match((await editor.hints("axpy.S")).filter((it) => it.includes("loop")).join(), new RegExp(`^${line}: loop: 4 slots a pass`));
});

for (const [name, start, ending] of [["LF", "", "\n"], ["CRLF and a byte-order mark", "\ufeff", "\r\n"], ["CR", "", "\r"]]) {
  session(`columns count UTF-16 with ${name}`, {}, async (editor) => {
    const lines = ["/* é😀 */ frob", "/* 😀 */ #define r m3", "/* 日本😀 */ add $r, $r, $nope", ""];
    const found = await editor.open("k.S", start + lines.join(ending));
    assert.deepEqual(found.map((it) => it.range), [editor.range("k.S", "frob"), editor.range("k.S", "$nope")]);
    assert.deepEqual((await editor.ask(lsp.HoverRequest, "k.S", "add $|r")).range, editor.range("k.S", "add $|r|"));
    assert.deepEqual((await editor.ask(lsp.DefinitionRequest, "k.S", "add $|r")).range, editor.range("k.S", "define |r|"));
    await editor.replace("k.S", "frob", "nop");
    assert.deepEqual(errors(await editor.replace("k.S", "$nope", "1")), []);
  });
}
