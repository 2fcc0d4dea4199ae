//! The text trace: one line for each issue, with nothing in it that depends on the host.

use std::io::{self, Write};
use std::ops::ControlFlow;

use ipu_emulator::{Context, Issue, Observer, Tile};
use ipu_isa::{Cycles, Instruction};

/// An endless loop must not fill the disk.
const MAX_LINES: u64 = 10_000_000;

/// Pauses the run when it can write no more.
pub(crate) struct Trace<'a> {
    out: &'a mut dyn Write,
    contexts: &'a [Context],
    origin: Cycles,
    lines: u64,
    status: io::Result<()>,
}

impl<'a> Trace<'a> {
    pub(crate) fn new(out: &'a mut dyn Write, contexts: &'a [Context], origin: Cycles) -> Self {
        Self {
            out,
            contexts,
            origin,
            lines: 0,
            status: Ok(()),
        }
    }

    pub(crate) fn close(self) -> io::Result<()> {
        self.status.and_then(|()| self.out.flush())
    }

    fn line(&mut self, issue: &Issue) -> io::Result<()> {
        let Issue {
            context, cycle, pc, ..
        } = *issue;
        let text = |word| {
            let instruction = Instruction::decode_as_hardware(word);
            instruction.map_or_else(|| format!(".word {word:#010x}"), |known| known.to_string())
        };
        write!(self.out, "{:>8}  {context:10}  {pc}  ", cycle - self.origin)?;
        match *issue.words() {
            [main, aux] => writeln!(self.out, "{{ {} ; {} }}", text(main), text(aux)),
            ref words => words
                .iter()
                .try_for_each(|&word| writeln!(self.out, "{}", text(word))),
        }
    }
}

impl Observer for Trace<'_> {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        if !self.contexts.contains(&issue.context) {
            return ControlFlow::Continue(());
        }
        if self.lines == MAX_LINES {
            self.status = writeln!(self.out, "# the trace is cut after {MAX_LINES} issues");
            return ControlFlow::Break(());
        }
        self.lines += 1;
        self.status = self.line(issue);
        if self.status.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}
