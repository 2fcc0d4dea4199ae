//! The commands that show the call stack, and select a frame of it.

use ipu_devtools::debug::{FrameKind, StackFrame};
use ipu_host::numbers::counted;

use super::words;
use crate::debug::debugger::{Answer, Debugger, refuse};
use crate::debug::report::{Detail, numbered};

impl Debugger<'_> {
    /// All frames, the innermost `N`, or the outermost `-N`.
    pub fn backtrace(&mut self, count: &str) -> Answer {
        let context = self.session.selected();
        let frames = Vec::from_iter(self.session.frames(context));
        let shown = match count.strip_prefix('-') {
            _ if count.is_empty() => 0..frames.len(),
            Some(count) => frames.len().saturating_sub(words::count(count)? as usize)..frames.len(),
            None => 0..frames.len().min(words::count(count)? as usize),
        };
        let outer = frames.len() - shown.end + self.session.forgotten_calls(context);
        for index in shown {
            self.say(self.title(index, &frames[index]));
            if let Some(text) = self.text_of(&frames[index]) {
                self.say(format!("      {}", text.trim()));
            }
        }
        if outer > 0 {
            self.say(format!("({} not shown)", counted(outer, "outer frame")));
        }
        Ok(())
    }

    pub fn frame(&mut self, index: &str) -> Answer {
        match index {
            "" if self.session.selected_index() == 0 => {
                self.show_place(Detail::Place, "");
                Ok(())
            }
            "" => self.show_frame(self.session.selected_index()),
            _ => self.show_frame(words::number(index, "frame number")?),
        }
    }

    pub fn up(&mut self, count: &str) -> Answer {
        let (count, index) = (words::count(count)?, self.session.selected_index());
        let outer = self.session.frames(self.session.selected()).skip(index + 1);
        match outer.take(count as usize).count() {
            0 => refuse("this is the outermost frame"),
            count => self.show_frame(index + count),
        }
    }

    pub fn down(&mut self, count: &str) -> Answer {
        match (words::count(count)?, self.session.selected_index()) {
            (_, 0) => refuse("this is the innermost frame"),
            (count, index) => self.show_frame(index.saturating_sub(count as usize)),
        }
    }

    /// Selects a frame, and shows its line.
    fn show_frame(&mut self, index: usize) -> Answer {
        self.session.select_frame(index)?;
        self.page = None;
        self.heading.clear();
        let frame = self.session.selected_frame();
        self.say(self.title(index, &frame));
        if let Some((line, text)) = frame.line.as_ref().zip(self.text_of(&frame)) {
            self.say(numbered(line.line, &text));
        }
        Ok(())
    }

    fn title(&self, index: usize, frame: &StackFrame) -> String {
        let Some(line) = &frame.line else {
            return format!("#{index}  {}", self.locate(frame.scope.pc));
        };
        let note = match frame.kind {
            FrameKind::Inlined => " (inlined)",
            _ => "",
        };
        format!("#{index}  {} at {line}{note}", frame.name)
    }

    pub fn text_of(&self, frame: &StackFrame) -> Option<String> {
        self.view().text_of(frame.line.as_ref()?)
    }
}
