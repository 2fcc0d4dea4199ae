//! Signs of life on standard error: a bar on a terminal, and elsewhere a line now and then.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::console::Console;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Shows what a command is doing, from its start until its report.
pub(super) struct Progress {
    bar: ProgressBar,
    _lines: Option<Sender<()>>,
}

impl Progress {
    /// Without `takes_lines`, only a terminal is shown anything.
    pub(super) fn new(takes_lines: bool) -> Self {
        let bar = ProgressBar::new_spinner()
            .with_message("Reading the input")
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        let print = |line: String| Console::new(false).message(&line);
        let wants_lines = takes_lines && bar.is_hidden();
        let _lines = wants_lines.then(|| send_lines(bar.clone(), BETWEEN_LINES, print));
        Self { bar, _lines }
    }

    /// Turns to work whose length is unknown.
    pub(super) fn doing(&self, work: &'static str) {
        self.bar.set_message(work);
        self.bar.set_style(ProgressStyle::default_spinner());
        self.bar.unset_length();
    }

    /// Turns to running the graph.
    pub(super) fn running(&self) -> &ProgressBar {
        if let Ok(style) = ProgressStyle::with_template("Running {bar:40} {percent:>3}%  {elapsed}")
        {
            self.bar.set_style(style);
        }
        self.bar.set_length(1);
        &self.bar
    }

    /// Takes the bar off the terminal while `print` runs.
    pub(super) fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// Makes way for the report.
    pub(super) fn end(&self) {
        self.bar.finish_and_clear();
    }
}

/// Describes `bar` after each `pause`, until it is finished or the result is dropped.
fn send_lines(
    bar: ProgressBar,
    pause: Duration,
    print: impl Fn(String) + Send + 'static,
) -> Sender<()> {
    let (alive, ended) = mpsc::channel();
    thread::spawn(move || {
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) && !bar.is_finished() {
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
        let _lines = Some(send_lines(bar.clone(), Duration::from_millis(1), print));
        let progress = Progress { bar, _lines };
        assert!(lines.recv().unwrap().starts_with("Compiling after "));
        progress.running().update(|state| {
            state.set_len(8);
            state.set_pos(2);
        });
        let running = lines.iter().find(|line| line.starts_with("Running, 2"));
        assert!(running.unwrap().starts_with("Running, 25% done after "));
        progress.doing("Checking");
        let checking = lines.iter().find(|line| !line.starts_with("Running"));
        assert!(checking.unwrap().starts_with("Checking after "));
        progress.end();
        lines.iter().for_each(drop);
    }
}
