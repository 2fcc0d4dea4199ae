// Starts `ipu lsp` for assembly and case files, and serves the debugger type `ipu` with `ipu dap`.

const vscode = require("vscode");

const settings = () => vscode.workspace.getConfiguration("ipu");

let client;

function languageClient(watcher) {
  // It is loaded only here, because the debugger works without it.
  const { LanguageClient } = require("vscode-languageclient/node");
  const server = { command: settings().get("path"), args: ["lsp"] };
  return new LanguageClient("ipu", "IPU", server, {
    // The server decides which TOML files are cases, and which headers are assembly.
    documentSelector: [
      { scheme: "file", language: "ipu-asm" },
      { scheme: "file", pattern: "**/*.{S,s,h,inc,toml}" },
    ],
    initializationOptions: {
      includes: settings().get("includes"),
      defines: settings().get("defines"),
      target: settings().get("target"),
    },
    synchronize: { fileEvents: watcher },
  });
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose();
}

exports.activate = (context) => {
  const debugAdapters = {
    createDebugAdapterDescriptor(session) {
      return new vscode.DebugAdapterExecutable(settings().get("path"), ["dap"], { cwd: session.workspaceFolder?.uri.fsPath });
    },
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{S,s,h,hpp,inc,cpp,toml}");
  let started = Promise.resolve();
  const restart = () => {
    const start = () => (client = languageClient(watcher)).start();
    const warn = (error) => void vscode.window.showWarningMessage(`The IPU language server did not start: ${error?.message ?? error}`);
    started = started.then(stop).then(start).catch(warn);
  };
  context.subscriptions.push(
    watcher,
    vscode.debug.registerDebugAdapterDescriptorFactory("ipu", debugAdapters),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("ipu") && restart()),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
  );
  restart();
};

exports.deactivate = stop;
