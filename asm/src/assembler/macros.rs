//! The assembler's macro language: `.macro`, `.rept`, `.irp`, `.irpc` and `.include`.

mod arguments;
mod template;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::Assembler;
use super::input::{Frame, Reason};
use super::keyword::{Directive, Expansion, Keyword};
use super::lexer::Kind;
use super::statement::Statement;
use crate::source::{CallId, Outcome, Problem, Site, Text};
use template::{Counts, Template};

pub(super) struct Macro {
    name: Arc<str>,
    site: Site,
    parameters: Parameters,
    body: Template,
    calls: Cell<usize>,
}

#[derive(Default)]
struct Parameters {
    list: Vec<Parameter>,
    positions: HashMap<Rc<str>, usize>,
}

struct Parameter {
    name: Rc<str>,
    default: Rc<Text>,
    is_required: bool,
    takes_the_rest: bool,
}

impl Assembler<'_> {
    pub(super) fn expansion_directive(
        &mut self,
        directive: Expansion,
        statement: &mut Statement,
    ) -> Outcome {
        let site = statement.head_site();
        let unmatched =
            |opener| Problem::error(site, format!("`{}` has no {opener}", statement.head_text()));
        match directive {
            Expansion::Macro => self.define_macro(statement),
            Expansion::EndMacro => Err(unmatched("`.macro`")),
            Expansion::EndRepeat => Err(unmatched("`.rept`, `.irp` or `.irpc`")),
            Expansion::Exit => {
                let height = self
                    .input
                    .exit()
                    .ok_or_else(|| unmatched("macro to leave"))?;
                self.conditionals.truncate(height);
                self.log_returns();
                statement.expect_end()
            }
            Expansion::Purge => {
                let range = statement.name("the name of a macro")?;
                let name = statement.slice(range.clone());
                match self
                    .keywords
                    .find(name)
                    .and_then(|name| self.macros.remove(&name))
                {
                    Some(_) => statement.expect_end(),
                    None => Err(statement.error(range, format!("there is no macro `{name}`"))),
                }
            }
            Expansion::Repeat => self.repeat_text(statement),
            Expansion::ForEach | Expansion::ForEachCharacter => self.for_each(directive, statement),
            Expansion::Include => {
                let (path, bytes, site) = self.named_file(statement)?;
                statement.expect_end()?;
                let file = self.sources.add(&path, bytes, Some(site))?;
                self.enter(
                    Text::of_file(file, &self.sources.contents(file)),
                    Reason::File,
                    None,
                    site,
                )
            }
        }
    }

    fn enter(&mut self, text: Text, reason: Reason, call: Option<CallId>, site: Site) -> Outcome {
        let conditionals = self.conditionals.len();
        self.input.push(
            Frame {
                text: Rc::new(text),
                reason,
                call,
                conditionals,
            },
            site,
        )
    }

    /// Reads up to the `closer` that matches the directive at `site`, and returns what is between.
    fn record(&mut self, closer: Expansion, site: Site) -> Outcome<Text> {
        let (mut body, mut statement, mut depth) = (Text::default(), Statement::default(), 0usize);
        while self.input.read(&mut statement) {
            if statement.head_text().starts_with('.') && !statement.is_definition() {
                let name = self.keyword(statement.head_text());
                if let Keyword::Directive(Directive::Expansion(directive)) = self.keywords[name] {
                    match (closer, directive) {
                        _ if directive == closer && depth == 0 => return Ok(body),
                        _ if directive == closer => depth -= 1,
                        (Expansion::EndMacro, Expansion::Macro)
                        | (
                            Expansion::EndRepeat,
                            Expansion::Repeat | Expansion::ForEach | Expansion::ForEachCharacter,
                        ) => {
                            depth += 1;
                        }
                        _ => {}
                    }
                }
            }
            body.append(&statement.text, statement.range());
            body.push_separator('\n');
        }
        let closer = if closer == Expansion::EndMacro {
            ".endm"
        } else {
            ".endr"
        };
        Err(Problem::error(site, format!("this has no `{closer}`")))
    }

    fn define_macro(&mut self, statement: &mut Statement) -> Outcome {
        let body = self.record(Expansion::EndMacro, statement.head_site())?;
        let range = statement.name("the name of the macro")?;
        statement.eat(Kind::Comma);
        let parameters = self.parameters(statement)?;
        let (text, site) = (statement.slice(range.clone()), statement.site(range));
        let name = self.keyword(text);
        if let Some(earlier) = self.macros.get(&name) {
            return Err(Problem::error(site, format!("macro `{text}` is already defined"))
                .help(format!("remove the earlier one with `.purgem {text}`, or guard the include that holds it"))
                .note(earlier.site, "the earlier definition is here"));
        }
        let body = Template::new(body, |name| parameters.positions.get(name).copied());
        self.log_macro(text, site);
        self.macros.insert(
            name,
            Rc::new(Macro {
                name: text.into(),
                site,
                parameters,
                body,
                calls: Cell::new(0),
            }),
        );
        Ok(())
    }

    pub(super) fn call_macro(&mut self, called: &Macro, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        self.input.spend(called.parameters.list.len(), 1, site)?;
        let arguments = self.arguments(called, statement)?;
        let size = called.body.size(&arguments);
        self.input.spend(size, 1, site)?;
        let mut text = Text::with_capacity(size);
        let counts = Counts {
            calls: Some(self.macro_calls),
            turn: called.calls.replace(called.calls.get() + 1),
        };
        called
            .body
            .fill(&arguments, counts, &mut text, &mut self.sources);
        self.macro_calls += 1;
        self.log_call(site, called.site);
        let call = self.sources.call(Arc::clone(&called.name), site);
        self.enter(text, Reason::Macro, Some(call), site)
    }

    fn repeat_text(&mut self, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        let body = self.record(Expansion::EndRepeat, site)?;
        let count = self.count(statement)?;
        statement.expect_end()?;
        self.input.spend(body.len(), count, site)?;
        if ["\\+", "\\()"]
            .iter()
            .any(|escape| body.as_str().contains(escape))
        {
            let turns = std::iter::repeat_n(&[][..], count);
            return self.unroll(&Template::new(body, |_| None), turns, None, statement);
        }
        match count.checked_sub(1) {
            Some(more) => self.enter(body, Reason::Repeat(more), statement.call, site),
            None => Ok(()),
        }
    }

    fn for_each(&mut self, directive: Expansion, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        let body = self.record(Expansion::EndRepeat, site)?;
        let parameter = statement.expect(Kind::Name, "the name of a parameter")?;
        let body = Template::new(body, |name| {
            (name == statement.spelling(parameter)).then_some(0)
        });
        statement.eat(Kind::Comma);
        let mut values = Vec::new();
        while statement.peek().is_some() {
            values.push(self.argument(statement)?);
            statement.eat(Kind::Comma);
        }
        // A value that is left out counts only if another follows it.
        while values.pop_if(|value| value.is_none()).is_some() {}
        let mut values: Vec<_> = values.into_iter().map(Option::unwrap_or_default).collect();
        if directive == Expansion::ForEachCharacter {
            self.input
                .spend(0, values.iter().map(|value| value.len()).sum(), site)?;
            values = values.iter().flat_map(|value| characters(value)).collect();
        }
        self.unroll(&body, values.chunks(1), Some(self.macro_calls), statement)
    }

    /// Has `body` read once for each list of arguments.
    fn unroll<'v>(
        &mut self,
        body: &Template,
        turns: impl Iterator<Item = &'v [Rc<Text>]>,
        calls: Option<u32>,
        statement: &Statement,
    ) -> Outcome {
        let (mut text, site) = (Text::default(), statement.head_site());
        for (turn, arguments) in turns.enumerate() {
            self.input.spend(body.size(arguments), 1, site)?;
            body.fill(
                arguments,
                Counts { calls, turn },
                &mut text,
                &mut self.sources,
            );
        }
        self.enter(text, Reason::Repeat(0), statement.call, site)
    }
}

fn characters(text: &Text) -> impl Iterator<Item = Rc<Text>> {
    text.as_str().char_indices().map(|(at, character)| {
        let mut one = Text::default();
        one.append(text, at..at + character.len_utf8());
        Rc::new(one)
    })
}
