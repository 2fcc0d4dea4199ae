//! A small client of the Debug Adapter Protocol.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    files: Workspace,
    adapter: Child,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// The events that no test has asked for yet.
    events: VecDeque<Value>,
    seq: u64,
}

impl Editor {
    pub fn new(texts: &[(&str, &str)]) -> Self {
        let files = Workspace::new(texts);
        let mut adapter = Command::new(env!("CARGO_BIN_EXE_ipu"))
            .arg("dap")
            .current_dir(files.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(adapter.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|message| sender.send(message))
        });
        Self {
            files,
            input: adapter.stdin.take(),
            adapter,
            messages,
            events: VecDeque::new(),
            seq: 0,
        }
    }

    /// Launches `k.toml`, and waits at its entry.
    pub fn at_entry(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::new(files);
        editor.launch(json!({ "stopOnEntry": true }));
        editor.ok("configurationDone", json!({}));
        assert_eq!(editor.event("stopped")["reason"], "entry");
        editor
    }

    /// Initializes, and launches `k.toml` with these further arguments.
    pub fn launch(&mut self, mut arguments: Value) {
        self.ok("initialize", json!({ "adapterID": "ipu" }));
        self.event("initialized");
        arguments["program"] = json!("k.toml");
        self.ok("launch", arguments);
    }

    pub fn path(&self, name: &str) -> String {
        let directory = self.files.path().canonicalize().unwrap();
        directory.join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        let input = self.input.as_mut().unwrap();
        input.write_all(bytes.as_ref()).unwrap();
    }

    pub fn write_message(&mut self, body: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    #[track_caller]
    pub fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.seq += 1;
        let request = json!({ "seq": self.seq, "type": "request", "command": command, "arguments": arguments });
        self.write_message(&request.to_string());
        loop {
            let message = self.receive();
            if message["type"] == "response" {
                assert_eq!(message["request_seq"], self.seq);
                assert_eq!(message["command"], command);
                return message;
            }
            self.events.push_back(message);
        }
    }

    /// The body of the response to a request that must succeed.
    #[track_caller]
    pub fn ok(&mut self, command: &str, arguments: Value) -> Value {
        let mut response = self.request(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].take()
    }

    #[track_caller]
    pub fn refused(&mut self, command: &str, arguments: Value, message: &str) {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], false, "{response}");
        assert_contains(&response["message"], message);
    }

    /// The body of the next event of this name. A stop or an exit that was not asked for fails.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        loop {
            let mut message = match self.events.pop_front() {
                Some(message) => message,
                None => self.receive(),
            };
            if message["event"] == name {
                return message["body"].take();
            }
            let is_surprise = message["event"] == "stopped" || message["event"] == "exited";
            assert!(!is_surprise, "expected `{name}`, not {message}");
        }
    }

    /// Skips output up to some that has this text.
    #[track_caller]
    pub fn output(&mut self, text: &str) -> Value {
        loop {
            let output = self.event("output");
            if output["output"].as_str().unwrap().contains(text) {
                return output;
            }
        }
    }

    /// Moves a thread, and gives the `stopped` event.
    #[track_caller]
    pub fn go(&mut self, command: &str, thread: i64) -> Value {
        self.ok(command, json!({ "threadId": thread }));
        self.event("stopped")
    }

    #[track_caller]
    pub fn frames(&mut self, thread: i64) -> Vec<Value> {
        list(&self.ok("stackTrace", json!({ "threadId": thread }))["stackFrames"])
    }

    #[track_caller]
    pub fn line(&mut self, thread: i64) -> u64 {
        self.frames(thread)[0]["line"].as_u64().unwrap()
    }

    /// Replaces the breakpoints of `k.S`.
    #[track_caller]
    pub fn break_at(&mut self, breakpoints: Value) -> Vec<Value> {
        let source = json!({ "path": self.path("k.S") });
        let arguments = json!({ "source": source, "breakpoints": breakpoints });
        list(&self.ok("setBreakpoints", arguments)["breakpoints"])
    }

    #[track_caller]
    pub fn evaluate(&mut self, thread: i64, context: &str, expression: &str) -> String {
        let frame = self.frames(thread)[0]["id"].clone();
        let arguments = json!({ "expression": expression, "frameId": frame, "context": context });
        let result = &self.ok("evaluate", arguments)["result"];
        result.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn value(&mut self, thread: i64, expression: &str) -> String {
        self.evaluate(thread, "watch", expression)
    }

    /// Continues to the end, and gives the exit code.
    #[track_caller]
    pub fn finish(&mut self) -> Value {
        self.ok("continue", json!({ "threadId": 1 }));
        let code = self.event("exited")["exitCode"].take();
        self.event("terminated");
        code
    }

    /// The reference of a scope.
    #[track_caller]
    pub fn scope(&mut self, thread: i64, name: &str) -> Value {
        let frame = self.frames(thread)[0]["id"].clone();
        let scopes = list(&self.ok("scopes", json!({ "frameId": frame }))["scopes"]);
        named(&scopes, name)["variablesReference"].clone()
    }

    #[track_caller]
    pub fn variables(&mut self, reference: &Value) -> Vec<Value> {
        list(&self.ok("variables", json!({ "variablesReference": reference }))["variables"])
    }

    /// Waits for the adapter to end, and gives its exit status.
    pub fn status(&mut self) -> Option<i32> {
        loop {
            match self.messages.recv_timeout(PATIENCE) {
                Ok(message) => self.events.push_back(message),
                Err(RecvTimeoutError::Timeout) => panic!("the adapter did not end"),
                Err(RecvTimeoutError::Disconnected) => return self.adapter.wait().unwrap().code(),
            }
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        self.messages.recv_timeout(PATIENCE).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.adapter.kill();
        let _ = self.adapter.wait();
    }
}

fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let header = output.by_ref().lines().next()?.unwrap();
    let length = header.strip_prefix("Content-Length: ").unwrap();
    let mut bytes = vec![0; 2 + length.parse::<usize>().unwrap()];
    output.read_exact(&mut bytes).ok()?;
    Some(serde_json::from_slice(bytes.strip_prefix(b"\r\n").unwrap()).unwrap())
}

#[track_caller]
pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().unwrap().clone()
}

#[track_caller]
pub fn named(items: &[Value], name: &str) -> Value {
    match items.iter().find(|item| item["name"] == name) {
        Some(item) => item.clone(),
        None => panic!("no `{name}` in {items:#?}"),
    }
}

#[track_caller]
pub fn assert_contains(value: &Value, text: &str) {
    let has_it = value.as_str().is_some_and(|value| value.contains(text));
    assert!(has_it, "no `{text}` in {value}");
}
