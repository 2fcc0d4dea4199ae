// Debugs the examples through VS Code's test client. IPU names the binary; the default is cargo's debug build.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const root = path.resolve(__dirname, "../..");
const ipu = process.env.IPU ?? path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/ipu");
const axpy = path.join(root, "examples/axpy/axpy");
const tally = path.join(root, "examples/tally/tally");
const peaks = path.join(root, "examples/peaks/peaks");

// Only a test that is failing waits this long.
const PATIENCE_MS = 120_000;

function session(name, body) {
  test(name, { timeout: PATIENCE_MS }, async (context) => {
    const client = new DebugClient(ipu, "dap", "ipu");
    client.defaultTimeout = PATIENCE_MS;
    await client.start();
    context.after(() => client.stop());
    await body(client);
  });
}

function lineOf(example, text, extension = "S") {
  const index = fs.readFileSync(`${example}.${extension}`, "utf8").split("\n").findIndex((line) => line.includes(text));
  assert.notEqual(index, -1, text);
  return index + 1;
}

// Sends a request, and gives the body of the event that follows it.
async function until(client, event, command, args) {
  const [{ body }] = await Promise.all([client.waitForEvent(event), client.send(command, args)]);
  return body;
}

async function enter(client, example, more = {}) {
  const launch = { program: `${example}.toml`, stopOnEntry: true, ...more };
  await Promise.all([client.configurationSequence(), client.launch(launch), client.assertStoppedLocation("entry", {})]);
}

async function top(client, threadId) {
  return (await client.stackTraceRequest({ threadId })).body.stackFrames[0];
}

async function value(client, threadId, expression, context = "watch") {
  const frameId = (await top(client, threadId)).id;
  return (await client.evaluateRequest({ expression, frameId, context })).body.result;
}

async function children(client, variablesReference, page = {}) {
  return (await client.variablesRequest({ variablesReference, ...page })).body.variables;
}

async function scope(client, threadId, name) {
  const { scopes } = (await client.scopesRequest({ frameId: (await top(client, threadId)).id })).body;
  return scopes.find((scope) => scope.name === name).variablesReference;
}

session("a case runs to its end", async (client) => {
  const [exited] = await Promise.all([
    client.waitForEvent("exited"),
    client.waitForEvent("terminated"),
    client.configurationSequence(),
    client.launch({ program: `${axpy}.toml` }),
  ]);
  assert.equal(exited.body.exitCode, 0);
});

session("a source breakpoint is verified and hit", async (client) => {
  await client.hitBreakpoint({ program: `${axpy}.toml` }, { path: `${axpy}.S`, line: lineOf(axpy, "shl $at") });
  const { threads } = (await client.threadsRequest()).body;
  const workers = [0, 1, 2, 3, 4, 5].map((worker) => `worker ${worker}`);
  assert.deepEqual(threads.map((thread) => thread.name), [...workers, "supervisor"]);
});

session("one worker steps forwards and backwards inside an rpt", async (client) => {
  await enter(client, axpy);
  const line = lineOf(axpy, "f32v2add");
  await client.setBreakpointsRequest({ source: { path: `${axpy}.S` }, breakpoints: [{ line, condition: "$at == 24" }] });
  const { threadId } = await until(client, "stopped", "continue", { threadId: 1 });
  assert.equal(threadId, 4);
  // Worker 3 has elements 6 and 7: 10 + 2 * 7.
  assert.equal(await value(client, threadId, "(float)$a2"), "10");
  await until(client, "stopped", "next", { threadId });
  assert.equal((await top(client, threadId)).line, line + 1);
  assert.equal(await value(client, threadId, "(float)$a2"), "24");
  await until(client, "stopped", "stepBack", { threadId });
  assert.equal(await value(client, threadId, "(float)$a2"), "10");
  await until(client, "stopped", "stepOut", { threadId });
  assert.equal((await top(client, threadId)).line, lineOf(axpy, "shl $scratch"));
});

session("fields, memory and code are read, and an edit changes the result", async (client) => {
  await enter(client, axpy);
  const fields = await scope(client, 1, "Fields");
  const [x, y] = await children(client, fields);
  const page = await children(client, y.variablesReference, { start: 6, count: 2 });
  assert.deepEqual(page.map((element) => element.value), ["10", "20"]);
  const { data } = (await client.send("readMemory", { memoryReference: x.memoryReference, offset: 8, count: 4 })).body;
  assert.equal(Buffer.from(data, "base64").readFloatLE(), 3);
  const memoryReference = (await top(client, 1)).instructionPointerReference;
  const { instructions } = (await client.send("disassemble", { memoryReference, instructionCount: 5 })).body;
  assert.deepEqual(instructions.map((row) => row.instruction.split(" ")[0]), ["ld32", "ld32", "ld32", "ld32", "get"]);

  await client.setVariableRequest({ variablesReference: fields, name: "a", value: "3" });
  assert.equal((await until(client, "stopped", "continue", { threadId: 1 })).description, "mismatch");
  assert.equal(await value(client, 1, "y[12]"), String(20 + 3 * 13));
  assert.equal((await until(client, "exited", "continue", { threadId: 1 })).exitCode, 1);
});

session("a data breakpoint and reverse continue find the store behind a fault", async (client) => {
  // With as many bins as it has room for, the loop that clears them also clears the saved pointer.
  await enter(client, tally, { defines: ["CAPACITY=4"], check: false });
  assert.equal((await until(client, "stopped", "continue", { threadId: 1 })).reason, "exception");
  assert.equal((await client.exceptionInfoRequest({ threadId: 1 })).body.exceptionId, "INVALID_ADDR");
  const frameId = (await top(client, 1)).id;
  const { dataId } = (await client.dataBreakpointInfoRequest({ name: "*(unsigned*)($sp + 16)", frameId })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId, accessType: "write" }] });
  await Promise.all([
    client.reverseContinueRequest({ threadId: 1 }),
    client.assertStoppedLocation("data breakpoint", { path: `${tally}.S`, line: lineOf(tally, "st32step") }),
  ]);
});

session("a finding, a caller's local and reverse continue find an off-by-one in C++", async (client) => {
  await enter(client, peaks, { defines: ["THRESHOLD=3"] });
  const at = (text) => ({ path: `${peaks}.cpp`, line: lineOf(peaks, text, "cpp") });
  await Promise.all([client.continueRequest({ threadId: 1 }), client.assertStoppedLocation("exception", at("list[at]"))]);
  assert.match((await client.exceptionInfoRequest({ threadId: 1 })).body.description, /`y`/);
  assert.equal(await value(client, 1, "at"), "3");

  const [callee, caller] = (await client.stackTraceRequest({ threadId: 1 })).body.stackFrames;
  assert.deepEqual([callee.name, caller.name, caller.line], ["put", "Peaks::compute", at("put(&y").line]);
  const { scopes } = (await client.scopesRequest({ frameId: caller.id })).body;
  const { variablesReference } = scopes.find((scope) => scope.name === "Locals");
  const locals = Object.fromEntries((await children(client, variablesReference)).map((it) => [it.name, it.value]));
  assert.deepEqual(locals, { i: "5", found: "3", last: "3" });

  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "last" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId, accessType: "write" }] });
  await Promise.all([
    client.reverseContinueRequest({ threadId: 1 }),
    client.assertStoppedLocation("data breakpoint", at("int last")),
  ]);
  await client.setDataBreakpointsRequest({ breakpoints: [] });
  await until(client, "stopped", "next", { threadId: 1 });
  await client.send("setExpression", { expression: "last", value: "2", frameId: (await top(client, 1)).id });
  assert.equal((await until(client, "exited", "continue", { threadId: 1 })).exitCode, 0);
});

session("C++ is stepped into, over and out of, and its disassembly has lines", async (client) => {
  const line = (text) => lineOf(peaks, text, "cpp");
  await client.hitBreakpoint({ program: `${peaks}.toml` }, { path: `${peaks}.cpp`, line: line("put(&y") });
  const step = async (command) => {
    await until(client, "stopped", command, { threadId: 1 });
    return (await top(client, 1)).line;
  };
  assert.equal(await step("stepIn"), line("list[at]"));
  const memoryReference = (await top(client, 1)).instructionPointerReference;
  const [row] = (await client.send("disassemble", { memoryReference, instructionCount: 1 })).body.instructions;
  assert.deepEqual([row.location.name, row.line], ["peaks.cpp", line("list[at]")]);
  assert.equal(await step("stepOut"), line("++found"));
  assert.equal(await step("continue"), line("put(&y"));
  assert.equal(await step("next"), line("++found"));
});

session("an endless run is paused, restarted and terminated", async (client) => {
  await enter(client, path.join(__dirname, "spin"));
  await client.continueRequest({ threadId: 1 });
  assert.equal((await until(client, "stopped", "pause", { threadId: 1 })).reason, "pause");
  assert.equal((await top(client, 1)).source.name, "spin.S");
  assert.equal((await until(client, "stopped", "restart", {})).reason, "entry");
  assert.equal(await value(client, 1, "$cycle"), "0");
  await until(client, "terminated", "terminate", {});
});

session("bad requests are refused, and the adapter carries on", async (client) => {
  await enter(client, axpy);
  await assert.rejects(client.send("frobnicate"), /does not serve/);
  await assert.rejects(client.nextRequest({ threadId: 99 }), /no thread 99/);
  await assert.rejects(value(client, 1, "absent + 1"), /absent/);
  assert.equal(await value(client, 1, "x[1] + a"), "4");
});
