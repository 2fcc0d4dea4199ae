//! Sizes that depend on later statements. A pass guesses them, and is repeated until it guesses right.

use super::Assembler;
use super::statement::Statement;
use super::subsection::Starts;
use super::symbols::Unknown;
use super::value::Value;
use crate::limits;
use crate::source::{Outcome, Problem, Site};

/// What the pass before found, and what this pass has assumed.
#[derive(Default)]
pub(super) struct Guesses {
    /// In the order in which the statements ask.
    found: Vec<Guess>,
    asked: Vec<(Value, Site)>,
    pub(super) starts: Starts,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Guess {
    pub(super) number: i64,
    /// The most bytes that its LEB128 form has taken. It never shrinks, or it might never settle.
    pub(super) width: usize,
}

impl Assembler<'_> {
    /// Reads the input as often as it takes, and returns the state after the last pass.
    pub(super) fn read_until_settled(mut self) -> Self {
        let (input, report) = (self.input.clone(), self.report.clone());
        for pass in 1.. {
            self.read_all();
            let has_moved = self.sections.join(&mut self.guesses.starts);
            let wrong = self.correct_guesses();
            if self.report.is_stopped() || !(has_moved || wrong.is_some()) {
                break;
            }
            if pass == limits::PASSES {
                let message = format!("the sizes have not settled after {pass} passes");
                let help = "a size must not depend on itself";
                self.report = report;
                self.report
                    .add(Problem::unplaced(message).at(wrong).help(help).fatal());
                break;
            }
            self = Self {
                name: self.name,
                report: report.clone(),
                input: input.clone(),
                guesses: self.guesses,
                is_preprocessed: self.is_preprocessed,
                transcript: self.transcript.map(|_| String::new()),
                log: self.log.map(|_| Default::default()),
                ..Self::with_sources(self.sources, self.options)
            };
        }
        self
    }

    /// Replaces each guess by the value that it came to. Returns where the first wrong one is.
    fn correct_guesses(&mut self) -> Option<Site> {
        let Guesses { found, asked, .. } = &mut self.guesses;
        let mut wrong = None;
        for (guess, (value, site)) in found.iter_mut().zip(asked.drain(..)) {
            match self.symbols.number(value) {
                Ok(number) if number == guess.number => {}
                Ok(number) => (guess.number, wrong) = (number, wrong.or(Some(site))),
                Err(unknown) => self.report.add(self.symbols.explain(unknown, site)),
            }
        }
        wrong
    }

    /// Reads a constant that may depend on later statements, and gives it or a guess to `take`.
    pub(super) fn later_constant<T>(
        &mut self,
        statement: &mut Statement,
        take: impl FnOnce(&mut Guess) -> T,
    ) -> Outcome<T> {
        let mark = statement.mark();
        let value = self.expression(statement)?;
        let site = || statement.site(statement.since(mark));
        match self.symbols.number(value) {
            Ok(number) => Ok(take(&mut Guess { number, width: 0 })),
            Err(Unknown::Undefined(_)) => {
                let Guesses { found, asked, .. } = &mut self.guesses;
                if found.len() == asked.len() {
                    found.push(Guess::default());
                }
                asked.push((value, site()));
                Ok(take(&mut found[asked.len() - 1]))
            }
            Err(unknown) => Err(self.symbols.explain(unknown, site())),
        }
    }
}
