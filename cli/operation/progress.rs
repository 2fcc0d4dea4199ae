//! Signs of life on standard error: a bar on a terminal, and elsewhere a line now and then.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::console::Console;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Shows progress for as long as it lives.
pub(super) struct Progress {
    bar: ProgressBar,
    _lines: Option<Sender<()>>,
}

impl Progress {
    /// Without `takes_lines`, only a terminal is shown anything.
    pub(super) fn new(takes_lines: bool) -> Self {
        let bar = ProgressBar::new_spinner()
            .with_message("Compiling the graph")
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        let print = |line: String| Console::new(false).message(&line);
        let wants_lines = takes_lines && bar.is_hidden();
        let _lines = wants_lines.then(|| send_lines(bar.clone(), BETWEEN_LINES, print));
        Self { bar, _lines }
    }

    /// Turns from compiling to running.
    pub(super) fn running(&self) -> &ProgressBar {
        if let Ok(style) = ProgressStyle::with_template("Running {bar:40} {percent:>3}%  {elapsed}")
        {
            self.bar.set_style(style);
        }
        self.bar.set_length(1);
        &self.bar
    }
}

/// Describes `bar` after each `pause`, until the result is dropped.
fn send_lines(
    bar: ProgressBar,
    pause: Duration,
    print: impl Fn(String) + Send + 'static,
) -> Sender<()> {
    let (alive, ended) = mpsc::channel();
    thread::spawn(move || {
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let state = match bar.length() {
                Some(length) => format!("Running, {}% done", 100 * bar.position() / length.max(1)),
                None => bar.message(),
            };
            print(format!("{state} after {} s", bar.elapsed().as_secs()));
        }
    });
    alive
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_gets_lines_until_the_work_ends() {
        let bar = ProgressBar::hidden().with_message("Compiling");
        let (sender, lines) = mpsc::channel();
        let print = move |line| sender.send(line).unwrap();
        let alive = send_lines(bar.clone(), Duration::from_millis(1), print);
        assert!(lines.recv().unwrap().starts_with("Compiling after "));
        bar.set_position(2);
        bar.set_length(8);
        let running = lines.iter().find(|line| line.starts_with("Running"));
        assert!(running.unwrap().starts_with("Running, 25% done after "));
        drop(alive);
        lines.iter().for_each(drop);
    }
}
