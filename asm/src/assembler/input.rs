//! The stack of texts being read: the file, and above it includes, macro bodies and repeats.

use std::rc::Rc;

use super::statement::Statement;
use crate::limits;
use crate::source::{CallId, Outcome, Problem, Site, Text};

/// Why a text is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    File,
    Macro,
    /// It is to be read this many times more.
    Repeat(usize),
}

/// A text to read.
#[derive(Clone)]
pub(super) struct Frame {
    pub(super) text: Rc<Text>,
    pub(super) reason: Reason,
    pub(super) call: Option<CallId>,
    /// How many conditionals were open when it began.
    pub(super) conditionals: usize,
}

#[derive(Clone, Default)]
pub(super) struct Input {
    /// Each with the position of its next statement.
    frames: Vec<(Frame, usize)>,
    /// Bytes that macros and repeats have produced.
    spent: usize,
}

impl Input {
    pub(super) fn open(&mut self, text: Text) {
        let frame = Frame {
            text: Rc::new(text),
            reason: Reason::File,
            call: None,
            conditionals: 0,
        };
        self.frames.push((frame, 0));
    }

    /// Has `frame` read next, on behalf of the statement at `site`.
    pub(super) fn push(&mut self, frame: Frame, site: Site) -> Outcome {
        if self.frames.len() > limits::DEPTH {
            let message = format!(
                "macros, repeats and includes are nested more than {} deep",
                limits::DEPTH
            );
            let help =
                "a macro or file that refers to itself needs an `.if` that ends the recursion";
            return Err(Problem::error(site, message).help(help).fatal());
        }
        self.frames.push((frame, 0));
        Ok(())
    }

    /// Accounts for `times` copies of a text before they are made.
    pub(super) fn spend(&mut self, bytes: usize, times: usize, site: Site) -> Outcome {
        self.spent = self
            .spent
            .saturating_add(bytes.max(limits::CALL_BYTES).saturating_mul(times));
        if self.spent > limits::EXPANSION_BYTES {
            let message = format!(
                "macros and repeats expand to over {} MiB",
                limits::EXPANSION_BYTES >> 20
            );
            return Err(Problem::error(site, message).fatal());
        }
        Ok(())
    }

    /// Reads the next statement of the innermost text, if it has one.
    pub(super) fn read(&mut self, statement: &mut Statement) -> bool {
        let Some((frame, at)) = self.frames.last_mut() else {
            return false;
        };
        if !Rc::ptr_eq(&statement.text, &frame.text) {
            statement.text = Rc::clone(&frame.text);
        }
        statement.call = frame.call;
        let next = statement.scan(*at);
        *at = next.unwrap_or(frame.text.len());
        next.is_some()
    }

    /// Moves on from the end of the innermost text. Returns how many conditionals should be open.
    pub(super) fn advance(&mut self) -> Option<usize> {
        let (frame, at) = self.frames.last_mut()?;
        let conditionals = frame.conditionals;
        match &mut frame.reason {
            Reason::Repeat(more @ 1..) => (*more, *at) = (*more - 1, 0),
            _ => drop(self.frames.pop()),
        }
        Some(conditionals)
    }

    /// Leaves the innermost macro or repeat. Returns how many conditionals should be open.
    pub(super) fn exit(&mut self) -> Option<usize> {
        let (frame, _) = self
            .frames
            .pop_if(|(frame, _)| frame.reason != Reason::File)?;
        Some(frame.conditionals)
    }

    /// How many texts are being read.
    pub(super) fn depth(&self) -> usize {
        self.frames.len()
    }

    pub(super) fn close(&mut self) {
        self.frames.clear();
    }

    /// How many of the open conditionals belong to outer texts.
    pub(super) fn outer_conditionals(&self) -> usize {
        self.frames
            .last()
            .map_or(0, |(frame, _)| frame.conditionals)
    }
}

/// Warns of the first line that is a comment only because the preprocessor does not run.
pub(super) fn check_needs_no_preprocessor(text: &Text) -> Outcome {
    let mut start = 0;
    for line in text.as_str().split_inclusive('\n') {
        let directives = ["#define ", "#include ", "#if ", "#ifdef ", "#ifndef "];
        if let Some(directive) = directives
            .iter()
            .find(|&&directive| line.starts_with(directive))
        {
            let origin = text.origin(start..start + directive.len() - 1);
            let problem = Problem::error(
                origin,
                "this line is a comment, as a `.s` file is not preprocessed",
            );
            return Err(problem.help("give the file the extension `.S`").warning());
        }
        start += line.len();
    }
    Ok(())
}
