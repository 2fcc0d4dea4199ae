//! How long `ipu lsp` takes to give the diagnostics of a large unit.

use crate::Failure;
use crate::assembler::{OURS, from_a_macro, written_out};
use crate::measure::{IPU, clock, command, medians};
use crate::options::OPTIONS;
use crate::table::{Goal, publish};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::Stdio;
use tempfile::TempDir;

/// They come to 11,400 instructions. The largest unit of PopLibs has 11,030.
const FUNCTIONS: usize = 600;
/// Its second and third lines could be one bundle.
const WITH_A_LINT: &str =
    ".align 8 ; .globl last\nlast: add $m0, $m0, 1\nf32add $a0, $a1, $a2\nbr $lr\n";

/// The source, with a `#define` name for each of its plain `$m` registers.
fn with_names(source: &str) -> String {
    (0..7).fold(source.to_owned(), |source, number| {
        let named = source.replace(&format!("$m{number}"), &format!("$value{number}"));
        format!("#define value{number} m{number}\n{named}")
    })
}

/// The seconds from opening a source to its diagnostics, and from an edit to the next ones.
fn session(source: &str) -> Result<[f64; 2], Failure> {
    let directory = TempDir::new()?;
    let uri = format!("file://{}/unit.S", directory.path().display());
    let mut server = command(&[IPU, "lsp"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = server.stdin.take().ok_or("no input")?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no output")?);
    let mut ask = |message: Message| -> Result<_, Failure> {
        message.write(&mut input)?;
        Ok(Message::read(&mut output)?.ok_or("ipu lsp has ended")?)
    };
    ask(Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} })).into())?;
    let mut time = |method: &str, params: Value, line: usize| -> Result<_, Failure> {
        let (seconds, answer) = clock(|| ask(Notification::new(method.into(), params).into()));
        let answer = json!(answer?);
        let found = answer["params"]["diagnostics"]
            .as_array()
            .map_or(&[][..], |it| it);
        let is_lint = |it: &Value| it["severity"] == 4 && it["range"]["start"]["line"] == line;
        match found.iter().any(is_lint) {
            true => Ok(seconds),
            false => Err(format!("line {line} has no lint in {answer}").into()),
        }
    };
    let (text, line) = (format!("{source}{WITH_A_LINT}"), source.lines().count() + 1);
    let item = json!({ "uri": uri, "languageId": "asm", "version": 1, "text": text });
    let opening = time(
        "textDocument/didOpen",
        json!({ "textDocument": item }),
        line,
    )?;
    let start = json!({ "line": 0, "character": 0 });
    let change = json!({
        "textDocument": { "uri": uri, "version": 2 },
        "contentChanges": [{ "range": { "start": start, "end": start }, "text": "nop\n" }],
    });
    let edit = time("textDocument/didChange", change, line + 1)?;
    drop(input);
    server.wait()?;
    Ok([opening, edit])
}

fn row(name: &str, source: &str) -> Result<String, Failure> {
    let source = with_names(source);
    let times = medians([&|| Ok(session(&source)?[0]), &|| Ok(session(&source)?[1])])?;
    let [opening, edit] = times.map(|seconds| Goal::AtMost(100.0).judge(1e3 * seconds, " ms"));
    Ok(format!("{name} | {opening} | {edit}"))
}

pub fn measure() -> Result<(), Failure> {
    if !OPTIONS.wants("editor") {
        return Ok(());
    }
    let rows = [
        row("Written out", &written_out(OURS, FUNCTIONS))?,
        row("From a macro", &from_a_macro(OURS, FUNCTIONS))?,
    ];
    publish(
        "Unit | After opening | Target | After an edit | Target",
        &rows,
        true,
    )
}
