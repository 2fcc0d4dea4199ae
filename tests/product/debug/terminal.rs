//! The debugger on a pseudo-terminal, which util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use super::{PROMPT, Project};

const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

struct Terminal {
    child: Child,
    output: Receiver<String>,
    /// What has been shown since the last phrase that was awaited.
    screen: String,
}

impl Terminal {
    fn open(project: &Project, arguments: &str) -> Self {
        let mut child = Command::new("script")
            .args(["-qec", &format!("exec \"$IPU\" {arguments}"), "/dev/null"])
            .envs([
                ("IPU", env!("CARGO_BIN_EXE_ipu")),
                ("TERM", "xterm"),
                ("SHELL", "/bin/sh"),
            ])
            .current_dir(project.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stream, (sender, output)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = stream.read(&mut bytes) {
                let _ = sender.send(String::from_utf8_lossy(&bytes[..count]).into_owned());
            }
        });
        let screen = String::new();
        Self {
            child,
            output,
            screen,
        }
    }

    fn press(&mut self, keys: &str) {
        let keyboard = self.child.stdin.as_mut().unwrap();
        keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for a phrase, and meanwhile presses `keys` again and again.
    #[track_caller]
    fn await_phrase(&mut self, phrase: &str, keys: &str) {
        for _ in 0..600 {
            self.screen.extend(self.output.try_iter());
            if let Some((_, rest)) = self.screen.split_once(phrase) {
                self.screen = rest.to_owned();
                return;
            }
            match self.output.recv_timeout(Duration::from_millis(100)) {
                Ok(text) => self.screen += &text,
                Err(_) => self.press(keys),
            }
        }
        panic!("no `{phrase}` in\n{}", self.screen);
    }

    #[track_caller]
    fn ask(&mut self, keys: &str, answer: &str) {
        self.await_phrase(PROMPT, "");
        self.press(keys);
        self.await_phrase(answer, "");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn keys_repeat_complete_recall_interrupt_and_paste() {
    let project = Project::vertex("multi", "spin: add $m0, $m0, 1\nbri spin");
    let mut terminal = Terminal::open(&project, "debug k.toml --max-cycles 1000000000000000");
    terminal.ask("stepi\r", "cycle 6]");
    terminal.ask("\r", "cycle 12]");
    terminal.ask("reverse-cy\t\r", "cycle 11]");
    terminal.ask(&format!("{UP}{UP}\r"), "cycle 18]");
    terminal.ask("tbreak sp\t\r", "breakpoint 1 at");
    terminal.ask("continue\r", "breakpoint 1:");
    terminal.ask("continue\r", "\n");
    terminal.await_phrase("Interrupted", CTRL_C);
    terminal.ask(&format!("quit{CTRL_C}"), "\n");
    terminal.ask("print 6 * 7\r", "= 42");
    terminal.ask("\x1b[200~p 2 * 4\np 3 * 3\n\x1b[201~\r", "= 8");
    terminal.await_phrase("= 9", "");
    terminal.await_phrase(PROMPT, "");
    terminal.press(CTRL_D);
    assert!(terminal.child.wait().unwrap().success());
}
