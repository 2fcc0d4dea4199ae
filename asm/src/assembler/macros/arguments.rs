//! Reads the parameters of a macro, and the arguments of a call.

use std::rc::Rc;

use super::{Macro, Parameter, Parameters};
use crate::assembler::lexer::{Kind, Token};
use crate::assembler::statement::Statement;
use crate::assembler::{Assembler, Switches};
use crate::source::{Origin, Outcome, Problem, Substitution, Text, correction};

impl Assembler<'_> {
    pub(super) fn parameters(&mut self, statement: &mut Statement) -> Outcome<Parameters> {
        let mut parameters = Parameters::default();
        while statement.peek().is_some() {
            if parameters
                .list
                .last()
                .is_some_and(|last| last.takes_the_rest)
            {
                return Err(statement.expected("the `:vararg` parameter to be the last"));
            }
            let token = statement.expect(Kind::Name, "the name of a parameter")?;
            let name: Rc<str> = statement.spelling(token).into();
            if parameters
                .positions
                .insert(Rc::clone(&name), parameters.list.len())
                .is_some()
            {
                return Err(
                    statement.error(token.range(), format!("two parameters are called `{name}`"))
                );
            }
            let mut parameter = Parameter {
                name,
                default: Rc::default(),
                is_required: false,
                takes_the_rest: false,
            };
            if statement.eat(Kind::Colon) {
                match statement
                    .rest()
                    .first()
                    .map(|&word| statement.spelling(word))
                {
                    Some("req") => parameter.is_required = true,
                    Some("vararg") => parameter.takes_the_rest = true,
                    _ => return Err(statement.expected("`req` or `vararg`")),
                }
                statement.advance(1);
            }
            if statement.eat(Kind::Assign) {
                parameter.default = self.argument(statement)?.unwrap_or_default();
            }
            parameters.list.push(parameter);
            statement.eat(Kind::Comma);
        }
        Ok(parameters)
    }

    /// The text for each parameter of a macro.
    pub(super) fn arguments(
        &mut self,
        called: &Macro,
        statement: &mut Statement,
    ) -> Outcome<Vec<Rc<Text>>> {
        let Parameters { list, positions } = &called.parameters;
        let refuse = |problem: Problem| problem.note(called.site, "the macro is defined here");
        let mut given = vec![None; list.len()];
        let mut position = 0;
        while let Some(&first) = statement.rest().first() {
            if first.kind == Kind::Name
                && statement
                    .rest()
                    .get(1)
                    .is_some_and(|next| next.kind == Kind::Assign)
            {
                let name = statement.spelling(first);
                position = *positions.get(name).ok_or_else(|| {
                    let problem = statement.error(
                        first.range(),
                        format!("`{}` has no parameter `{name}`", called.name),
                    );
                    refuse(problem.suggest(correction(
                        name,
                        list.iter().map(|parameter| &parameter.name),
                    )))
                })?;
                statement.advance(2);
            }
            let Some(parameter) = list.get(position) else {
                let message = format!("too many arguments: `{}` takes {}", called.name, list.len());
                let help = "spaces separate arguments as commas do; put quotes round one that holds a space";
                return Err(refuse(statement.error(first.range(), message).help(help)));
            };
            if given[position].is_some() {
                return Err(refuse(statement.error(
                    first.range(),
                    format!("`{}` is given twice", parameter.name),
                )));
            }
            given[position] = if parameter.takes_the_rest {
                let range = statement.next_tokens(statement.rest().len());
                (!range.is_empty()).then(|| Rc::new(statement.copy(range, self.is_preprocessed)))
            } else {
                self.argument(statement)?
            };
            position += 1;
            statement.eat(Kind::Comma);
        }
        let value = |(given, parameter): (Option<_>, &Parameter)| match given {
            Some(text) => Ok(text),
            None if parameter.is_required => {
                let message = format!("`{}` needs a value for `{}`", called.name, parameter.name);
                Err(refuse(Problem::error(statement.head_site(), message)))
            }
            None => Ok(Rc::clone(&parameter.default)),
        };
        given.into_iter().zip(list).map(value).collect()
    }

    /// Reads one argument, unless it is left out. Outside parentheses it ends at a comma, or at a
    /// space that is not next to an operator. Strings lose their quotes.
    pub(super) fn argument(&mut self, statement: &mut Statement) -> Outcome<Option<Rc<Text>>> {
        if self.switches.contains(Switches::ALTERNATE_MACROS)
            && let Some(text) = self.alternate_argument(statement)?
        {
            return Ok(Some(Rc::new(text)));
        }
        let (mut text, mut depth, mark) = (Text::default(), 0usize, statement.mark());
        let mut previous: Option<Token> = None;
        while let Some(&token) = statement.rest().first() {
            let is_operator =
                |token: Token| is_operator(token.kind) || statement.spelling(token) == ".";
            let gap = previous.filter(|previous| previous.end < token.start);
            let is_apart =
                gap.is_some_and(|previous| !is_operator(previous) && !is_operator(token));
            if depth == 0 && (token.kind == Kind::Comma || is_apart) {
                break;
            }
            if depth > 0 && gap.is_some() {
                text.push_separator(' ');
            }
            match token.kind {
                Kind::Open => depth += 1,
                Kind::Close => depth = depth.saturating_sub(1),
                _ => {}
            }
            let quote = usize::from(token.kind == Kind::String);
            text.append(&statement.text, token.start + quote..token.end - quote);
            previous = Some(token);
            statement.advance(1);
        }
        if depth > 0 {
            return Err(
                statement.error(statement.since(mark), "this argument has a `(` with no `)`")
            );
        }
        Ok(previous.map(|_| Rc::new(text)))
    }

    /// Reads `%expression` or `<text>`, which `.altmacro` allows.
    fn alternate_argument(&mut self, statement: &mut Statement) -> Outcome<Option<Text>> {
        let (mut text, mark) = (Text::default(), statement.mark());
        if statement.eat(Kind::Percent) {
            let value = self.constant(statement)?;
            let span = statement.site(statement.since(mark)).origin.span;
            text.push(
                &value.to_string(),
                Origin {
                    span,
                    via: Some(self.sources.substitute(Substitution::Computed)),
                },
            );
        } else if let Some(open) = statement.take(Kind::Less) {
            // `!` takes away the meaning of the character after it.
            let (mut copied, mut escaped) = (open.end, None);
            while let Some(&token) = statement.rest().first() {
                let is_plain = escaped != Some(token.start);
                if is_plain && token.kind == Kind::Greater {
                    break;
                }
                if is_plain && statement.spelling(token).starts_with('!') {
                    text.append(&statement.text, copied..token.start);
                    copied = token.start + 1;
                    escaped = Some(copied);
                }
                statement.advance(1);
            }
            let close = statement.expect(Kind::Greater, "`>`")?;
            text.append(&statement.text, copied..close.start);
        } else if !statement.eat(Kind::NotEqual) {
            return Ok(None);
        }
        Ok(Some(text))
    }
}

fn is_operator(kind: Kind) -> bool {
    // As in LLVM, `%` is left out: it can begin an argument.
    kind == Kind::Tilde || (kind != Kind::Percent && kind.precedence() > 0)
}
