//! `.if` and its kin.

use std::ops::Range;

use super::Assembler;
use super::keyword::{Branch, Test};
use super::lexer::Kind;
use super::statement::Statement;
use crate::source::{Outcome, Problem, Site};

/// An `.if` whose `.endif` is still to come.
pub(super) struct Conditional {
    site: Site,
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

impl Assembler<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditionals
            .last()
            .is_some_and(|innermost| !innermost.is_active)
    }

    pub(super) fn conditional(&mut self, branch: Branch, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        let mut current = match branch {
            Branch::If(..) => Conditional {
                site,
                is_active: false,
                is_settled: self.is_skipping(),
                has_else: false,
            },
            _ => {
                let is_ours = self.conditionals.len() > self.input.outer_conditionals();
                let unmatched =
                    || Problem::error(site, format!("`{}` has no `.if`", statement.head_text()));
                self.conditionals
                    .pop_if(|_| is_ours)
                    .ok_or_else(unmatched)?
            }
        };
        let is_taken = match branch {
            Branch::EndIf => {
                return statement
                    .expect_end()
                    .or_else(|extra| self.unless_skipping(extra));
            }
            _ if current.has_else => Err(Problem::error(
                site,
                format!("`{}` comes after `.else`", statement.head_text()),
            )),
            Branch::Else if statement.peek().is_some() && !self.is_skipping() => Err(statement
                .expected("the end of the statement")
                .help("a further test is written `.elseif`")),
            _ if current.is_settled => Ok(false),
            Branch::If(test, wanted) => self.test(test, statement).map(|outcome| outcome == wanted),
            Branch::ElseIf => self.test(Test::Zero, statement).map(|is_zero| !is_zero),
            Branch::Else => Ok(true),
        };
        // After a faulty test no branch is taken, since either might bring false errors.
        current.is_active = matches!(is_taken, Ok(true));
        current.is_settled |= !matches!(is_taken, Ok(false));
        current.has_else |= branch == Branch::Else;
        self.conditionals.push(current);
        is_taken.map(drop)
    }

    fn unless_skipping(&self, problem: Problem) -> Outcome {
        if self.is_skipping() {
            Ok(())
        } else {
            Err(problem)
        }
    }

    fn test(&mut self, test: Test, statement: &mut Statement) -> Outcome<bool> {
        statement.check_closed()?;
        let outcome = match test {
            Test::Zero => self.constant(statement)? == 0,
            Test::Negative => self.constant(statement)? < 0,
            Test::Positive => self.constant(statement)? > 0,
            Test::Defined => {
                let name = statement.name("the name of a symbol")?;
                let name = statement.slice(name);
                self.symbols.is_defined(name) || self.sections.exists(name)
            }
            Test::Blank => statement.next_tokens(statement.rest().len()).is_empty(),
            Test::SameText => {
                let left = statement.until_comma();
                statement.expect(Kind::Comma, "a comma")?;
                let right = statement.next_tokens(statement.rest().len());
                let has_gap =
                    |range: &Range<usize>| statement.slice(range.clone()).contains([' ', '\t']);
                if has_gap(&left) && has_gap(&right) {
                    let [left, right] =
                        [left, right].map(|side| statement.copy(side, self.is_preprocessed));
                    left.as_str() == right.as_str()
                } else {
                    statement.slice(left) == statement.slice(right)
                }
            }
            Test::SameString => {
                let left = statement.expect(Kind::String, "a string")?;
                statement.expect(Kind::Comma, "a comma")?;
                let right = statement.expect(Kind::String, "a string")?;
                statement.spelling(left) == statement.spelling(right)
            }
        };
        statement.expect_end().map(|()| outcome)
    }

    /// Reports the conditionals that a text left open.
    pub(super) fn close_conditionals(&mut self, height: usize) {
        for open in self.conditionals.drain(height..) {
            self.report.add(Problem::error(
                open.site,
                "this conditional has no `.endif`",
            ));
        }
    }
}
