// An editor on a temporary directory, made of Microsoft's protocol client. IPU names the binary; the default is cargo's debug build.

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { EventEmitter, once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const lsp = require("vscode-languageserver-protocol/node");

const root = path.resolve(__dirname, "../..");
const ipu = process.env.IPU ?? path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/ipu");

// Only a test that is failing waits this long.
const PATIENCE_MS = 120_000;

class Editor extends EventEmitter {
  // The name of the directory needs escapes in a URI.
  directory = fs.mkdtempSync(path.join(os.tmpdir(), "ipu lsp é-"));
  texts = new Map();
  version = 0;
  published = [];
  messages = [];

  constructor(files) {
    super();
    for (const [name, text] of Object.entries(files)) this.write(name, text);
    this.server = spawn(ipu, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
    this.connection = lsp.createProtocolConnection(this.server.stdout, this.server.stdin);
    this.connection.onNotification(lsp.PublishDiagnosticsNotification.type, (params) => {
      this.published.push(params);
      this.emit("published");
    });
    for (const { type } of [lsp.ShowMessageNotification, lsp.LogMessageNotification]) {
      this.connection.onNotification(type, ({ message }) => this.messages.push(message));
    }
    this.connection.onRequest(lsp.InlayHintRefreshRequest.type, () => void this.emit("refresh"));
    this.connection.listen();
  }

  async initialize(initializationOptions) {
    const result = await this.connection.sendRequest(lsp.InitializeRequest.type, {
      processId: process.pid,
      rootUri: null,
      workspaceFolders: [{ uri: this.uri(""), name: "work" }],
      capabilities: { workspace: { inlayHint: { refreshSupport: true } } },
      initializationOptions,
    });
    await this.connection.sendNotification(lsp.InitializedNotification.type, {});
    return result;
  }

  uri(name) {
    return pathToFileURL(path.join(this.directory, name)).href;
  }

  write(name, text) {
    const file = path.join(this.directory, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }

  // The diagnostics that are next published for a file, at this version or any.
  async next(name, version) {
    for (let seen = this.published.length; ; seen++) {
      while (seen === this.published.length) await once(this, "published");
      const it = this.published[seen];
      if (it.uri === this.uri(name) && (version ?? it.version) === it.version) return it.diagnostics;
    }
  }

  open(name, text = fs.readFileSync(path.join(this.directory, name), "utf8")) {
    this.texts.set(name, text);
    const textDocument = { uri: this.uri(name), languageId: "ipu-asm", version: ++this.version, text };
    this.connection.sendNotification(lsp.DidOpenTextDocumentNotification.type, { textDocument });
    return this.next(name, this.version);
  }

  // JavaScript counts in UTF-16, as the protocol does.
  position(name, offset) {
    const lines = this.texts.get(name).slice(0, offset).split(/\r\n|\r|\n/);
    return { line: lines.length - 1, character: lines.at(-1).length };
  }

  // The range of the part of `marked` that is between bars. With one bar it is empty, and with none it is all.
  range(name, marked) {
    const parts = marked.includes("|") ? marked.split("|") : ["", marked, ""];
    const at = this.texts.get(name).indexOf(parts.join(""));
    assert.notEqual(at, -1, marked);
    const start = at + parts[0].length;
    return { start: this.position(name, start), end: this.position(name, start + (parts.length > 2 ? parts[1].length : 0)) };
  }

  send(name, old, text) {
    const contentChanges = [{ range: this.range(name, old), text }];
    this.texts.set(name, this.texts.get(name).replace(old, () => text));
    const textDocument = { uri: this.uri(name), version: ++this.version };
    this.connection.sendNotification(lsp.DidChangeTextDocumentNotification.type, { textDocument, contentChanges });
  }

  replace(name, old, text) {
    this.send(name, old, text);
    return this.next(name, this.version);
  }

  ask({ type }, name, marked) {
    return this.connection.sendRequest(type, { textDocument: { uri: this.uri(name) }, position: this.range(name, marked).start });
  }

  async hover(name, marked) {
    return (await this.ask(lsp.HoverRequest, name, marked))?.contents.value;
  }

  async words(name, marked) {
    return ((await this.ask(lsp.CompletionRequest, name, marked)) ?? []).map((item) => item.label);
  }

  // Each as "LINE: LABEL", with lines counted from 1.
  async hints(name) {
    const range = { start: { line: 0, character: 0 }, end: this.position(name, Infinity) };
    const hints = await this.connection.sendRequest(lsp.InlayHintRequest.type, { textDocument: { uri: this.uri(name) }, range });
    return hints.map((hint) => `${hint.position.line + 1}: ${hint.label}`);
  }

  end() {
    this.connection.dispose();
    this.server.kill();
    fs.rmSync(this.directory, { recursive: true });
  }
}

// With `options` of null, the body must initialize the server.
function session(name, files, body, options) {
  test(name, { timeout: PATIENCE_MS }, async (context) => {
    const editor = new Editor(files);
    context.after(() => editor.end());
    if (options !== null) await editor.initialize(options);
    await body(editor);
    assert.deepEqual(editor.messages.filter((it) => it.includes("bug")), []);
  });
}

const example = (name) => fs.readFileSync(path.join(root, "examples", name), "utf8");

module.exports = { example, ipu, session };
