// The life of the server, and input that must not end it.

const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { once } = require("node:events");
const { test } = require("node:test");
const lsp = require("vscode-languageserver-protocol/node");
const { example, ipu, session } = require("./editor");

const { ErrorCodes } = lsp;

session(
  "requests are served between initialize and shutdown",
  {},
  async (editor) => {
    const { connection } = editor;
    await assert.rejects(connection.sendRequest("textDocument/hover", {}), { code: ErrorCodes.ServerNotInitialized });
    await assert.rejects(connection.sendRequest("initialize", { capabilities: 3 }), { code: ErrorCodes.InvalidParams });
    assert.equal((await editor.initialize({ target: "ipu9", defines: ["1x"] })).serverInfo.name, "ipu");
    assert.equal(editor.messages.length, 2);
    assert.match(editor.messages.join("\n"), /the define `1x`.*ipu9/s);
    await assert.rejects(editor.initialize(), { code: ErrorCodes.InvalidRequest });
    await assert.rejects(connection.sendRequest("textDocument/rename", {}), { code: ErrorCodes.MethodNotFound });
    assert.equal(await connection.sendRequest(lsp.ShutdownRequest.type), null);
    await assert.rejects(connection.sendRequest("textDocument/hover", {}), { code: ErrorCodes.InvalidRequest });
    connection.sendNotification(lsp.ExitNotification.type);
    assert.deepEqual(await once(editor.server, "exit"), [0, null]);
  },
  null,
);

session("wrong parameters are refused, and places that do not exist have no answer", {}, async (editor) => {
  await editor.open("k.S", "nop // 😀\n");
  const uri = editor.uri("k.S");
  const ask = (method, uri, line, character) => editor.connection.sendRequest(method, { textDocument: { uri }, position: { line, character } });
  for (const method of ["textDocument/hover", "textDocument/definition", "textDocument/completion"]) {
    await assert.rejects(ask(method, uri, -1, 0), { code: ErrorCodes.InvalidParams });
    await assert.rejects(ask(method, "not a uri", 0, 0), { code: ErrorCodes.InvalidParams });
    for (const place of [[uri, 2 ** 32 - 1, 0], [uri, 0, 2 ** 32 - 1], [uri, 0, 8], ["untitled:1", 0, 0], ["file:///%ff", 0, 0], [editor.uri("shut.S"), 0, 0]]) {
      assert.equal(await ask(method, ...place), null);
    }
  }
  editor.connection.sendNotification("textDocument/didOpen", { textDocument: 1 });
  const range = { start: { line: 99, character: 99 }, end: { line: 0, character: 1 } };
  editor.connection.sendNotification("textDocument/didChange", { textDocument: { uri, version: 9 }, contentChanges: [{ range, text: "frob" }] });
  assert.deepEqual((await editor.next("k.S")).map((it) => it.range.start), [{ line: 1, character: 0 }]);
  assert.match(editor.messages.join(), /wrong parameters/);
});

test("malformed messages are answered, and an early exit has status 1", () => {
  const framed = (body) => `Content-Length: ${body.length}\r\n\r\n${body}`;
  const bodies = ["{", "[]", '{"id":7}', '{"id":1.5,"method":"shutdown"}', '{"id":8,"method":"initialize","params":{"capabilities":{}}}', '{"method":"exit"}'];
  const { stdout, status } = spawnSync(ipu, ["lsp"], { input: "junk\r\n" + bodies.map(framed).join(""), encoding: "utf8" });
  const answers = stdout.split(/Content-Length: \d+\r\n\r\n/).slice(1).map((body) => JSON.parse(body));
  const { ParseError, InvalidRequest } = ErrorCodes;
  assert.deepEqual(
    answers.map((it) => [it.id, it.error?.code]),
    [[null, ParseError], [null, ParseError], [null, InvalidRequest], [7, InvalidRequest], [1.5, InvalidRequest], [8, undefined]],
  );
  assert.equal(status, 1);
});

session("a source that expands without end gets an error", {}, async (editor) => {
  for (const [name, text, pattern] of [
    ["macro.S", ".macro again\nagain\nagain\n.endm\nagain\n", /nested more than/],
    ["self.S", '#include "self.S"\n', /nested more than/],
    ["rept.S", ".rept 4000000000\nnop\n.endr\n", /expand to over/],
  ]) {
    assert.match((await editor.open(name, text))[0].message, pattern);
  }
});

session("a burst of edits is checked fewer times than it has edits", {}, async (editor) => {
  await editor.open("k.S", ".rept 20000\nadd $m0, $m0, 0\n.endr\n");
  for (let n = 0; n < 99; n++) editor.send("k.S", `, ${n}\n`, `, ${n + 1}\n`);
  assert.match((await editor.replace("k.S", ", 99\n", ", $last\n"))[0].message, /last/);
  assert.ok(editor.published.length < 100);
});

session("every request is answered while a kernel is typed", {}, async (editor) => {
  const text = `#define F(a, ...) a##b \\\n é\n.macro m x\n.L\\@: ld\\x\\()step\n.endm\n/* " */ .ascii "é//"\n${example("axpy/axpy.S").slice(-420)}`;
  await editor.open("k.S", "§");
  for (const character of text) {
    editor.send("k.S", "§", `${character}§`);
    await Promise.all([lsp.HoverRequest, lsp.DefinitionRequest].map((request) => editor.ask(request, "k.S", "|§")));
    if (/\W/.test(character)) await editor.ask(lsp.CompletionRequest, "k.S", "|§");
  }
  assert.match(await editor.hover("k.S", "ex|itz"), /`exitz /);
});
