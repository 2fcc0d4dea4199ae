// The extension's grammar, under VS Code's own tokenizer.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

// Each line, with the scopes of some of its tokens.
const LINES = [
  ["#define xs a0:1 // pairs", { "#define": "keyword.control.directive", xs: "entity.name.function.preprocessor", "// pairs": "comment.line" }],
  ["#include <poplar/Vertex.hpp>", { "<poplar/Vertex.hpp>": "string" }],
  ["#define LONG 1 + \\", { 1: "constant.numeric" }],
  ["  more", { more: "meta.preprocessor" }],
  ["# defined below", { "# defined below": "comment.line" }],
  [".macro halve pair", { ".macro": "keyword.control", halve: "entity.name.function.macro" }],
  [".Lloop\\@: f32v2mul \\pair, $a6:B, $xs", { ".Lloop\\@": "entity.name.function.label", f32v2mul: "support.function", "\\pair": "variable.parameter", "$a6:B": "variable.language", $xs: "variable.other" }],
  ["1: { rpt $m0, (2f - 1b) / 0x8 ; fnop }", { 1: "entity.name.function.label", rpt: "support.function", "2f": "entity.name.function.label", "0x8": "constant.numeric", fnop: "support.function" }],
  ["/* add", { "/*": "comment.block" }],
  ['*/ .ascii "a // b"', { '"a // b"': "string" }],
  ["  f16v2add $a0, 1.5h, $a2:3", { "1.5h": "constant.numeric", "$a2:3": "variable.language" }],
];

test("the grammar names each kind of token", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => require("../../editors/vscode/ipu-asm.tmLanguage.json") });
  const grammar = await registry.loadGrammar("source.ipu-asm");
  let state = textmate.INITIAL;
  for (const [line, expected] of LINES) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    for (const [text, scope] of Object.entries(expected)) {
      const found = tokens.find((it) => line.slice(it.startIndex, it.endIndex) === text)?.scopes.at(-1);
      assert.ok(found?.startsWith(scope), `${text} in ${line} is ${found}`);
    }
  }
});
