//! Reads `#define`.

use std::rc::Rc;

use foldhash::HashMap;

use super::lexer::{Kind, Reader};
use super::{Binding, Preprocessor, Token, macro_name};
use crate::sdk::BUILT_IN;
use crate::source::{Name, Names, Origin, Outcome, Problem, Span};

/// A preprocessor macro.
pub(super) enum Definition {
    Written(Macro),
    Dynamic(Dynamic),
    /// The operator `__has_include`, which counts as defined.
    HasInclude,
    /// A constant of the SDK in C++. It expands only in conditions, so that code keeps its name.
    Constant(u32),
}

/// A macro whose value depends on where it is used.
#[derive(Clone, Copy)]
pub(super) enum Dynamic {
    File,
    Line,
    Counter,
    IncludeLevel,
}

impl Dynamic {
    pub(super) fn define_all(names: &mut Names<Binding>) {
        for (name, dynamic) in [
            ("__FILE__", Self::File),
            ("__LINE__", Self::Line),
            ("__COUNTER__", Self::Counter),
            ("__INCLUDE_LEVEL__", Self::IncludeLevel),
        ] {
            let name = names.intern(name, Binding::default);
            names[name].definition = Some(Rc::new(Definition::Dynamic(dynamic)));
        }
        let name = names.intern("__has_include", Binding::default);
        names[name].definition = Some(Rc::new(Definition::HasInclude));
    }
}

pub(super) struct Macro {
    pub(super) name: Span,
    /// How many parameters it has, if it is used with parentheses.
    pub(super) parameters: Option<usize>,
    pub(super) is_variadic: bool,
    pub(super) body: Vec<Part>,
    /// With `__VA_OPT__`, the body for a call that has no variable arguments.
    pub(super) short_body: Option<Vec<Part>>,
}

/// One token of a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) token: Token,
    pub(super) role: Role,
    /// `##` comes before it.
    pub(super) is_pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Literal,
    Parameter(usize),
    /// `#parameter`.
    Quoted(usize),
    /// An empty `__VA_OPT__`, which can still be an operand of `##`.
    Nothing,
}

impl Macro {
    /// Whether it has no parameters, and its body neither spaces nor commas.
    pub(super) fn is_operand(&self) -> bool {
        /// As in `$a0:1`, with some to spare.
        const MOST_TOKENS: usize = 6;
        let continues = |part: &Part| !part.token.after_space && part.token.kind != Kind::Comma;
        self.parameters.is_none()
            && self.body.len() <= MOST_TOKENS
            && self.body.iter().skip(1).all(continues)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let essence = |part: &Part| (part.token.spelling, part.role, part.is_pasted);
        self.parameters == other.parameters
            && self
                .body
                .iter()
                .map(essence)
                .eq(other.body.iter().map(essence))
    }
}

/// The position of each parameter, by its name.
type Parameters = HashMap<Name, usize>;

impl Preprocessor<'_, '_> {
    pub(super) fn define(&mut self, reader: &mut Reader, at: Origin) -> Outcome {
        let lexeme = macro_name(reader, at)?;
        let (name, at) = (self.token(reader, &lexeme).spelling, reader.origin(&lexeme));
        let has_parameters = reader.text.as_str()[reader.at..].starts_with('(');
        let (parameters, is_variadic) = match has_parameters {
            true => self.parameters(reader, at)?,
            false => Default::default(),
        };
        let (mut body, mut short_body) = (self.body(reader, &parameters, at)?, None);
        if is_variadic && body.iter().any(|part| self.is_optional(part)) {
            short_body = Some(self.settle_optional(&body, false, at)?);
            body = self.settle_optional(&body, true, at)?;
        }
        let new = Macro {
            name: at.span,
            parameters: has_parameters.then_some(parameters.len()),
            is_variadic,
            body,
            short_body,
        };
        if let Some(Definition::Written(old)) = self.names[name].definition.as_deref()
            && !old.is_same_as(&new)
            && !self.restates_built_in(old, &new)
        {
            let name = self.names.text(name);
            let problem = Problem::error(at, format!("`{name}` is redefined")).help(format!(
                "put `#undef {name}` before this line if that is meant"
            ));
            self.report.add(
                problem
                    .note(old.name, "the earlier definition is here")
                    .warning(),
            );
        }
        if self.sources.index.is_some() {
            self.index_definition(name, &new);
        }
        self.initials[usize::from(self.names.text(name).as_bytes()[0])] = true;
        self.names[name].definition = Some(Rc::new(Definition::Written(new)));
        Ok(())
    }

    /// Whether the two are one number, and either is ours. The SDK's own spelling is not known.
    fn restates_built_in(&self, old: &Macro, new: &Macro) -> bool {
        let is_ours = |one: &Macro| self.sources.path(one.name.file).starts_with(BUILT_IN);
        let number = |one: &Macro| {
            let tokens: Vec<_> = one.body.iter().map(|part| part.token).collect();
            let has_names = tokens.iter().any(|token| token.kind == Kind::Identifier);
            self.evaluate(&tokens)
                .ok()
                .filter(|_| one.parameters.is_none() && !has_names)
        };
        (is_ours(old) || is_ours(new)) && number(old).is_some_and(|old| Some(old) == number(new))
    }

    /// Reads a parameter list with its parentheses. Also says whether it ends in `...`.
    fn parameters(&mut self, reader: &mut Reader, at: Origin) -> Outcome<(Parameters, bool)> {
        let malformed = || {
            Problem::error(
                at,
                "the parameters must be distinct names between commas, closed by `)`",
            )
        };
        let mut parameters = Parameters::default();
        reader.at += 1;
        if reader.next_if(|kind| kind == Kind::Close).is_some() {
            return Ok((parameters, false));
        }
        loop {
            let written = reader.next_if(|kind| kind == Kind::Identifier);
            let dots = reader.peek().map_or(reader.at, |next| next.range.start);
            let is_variadic = reader.text.as_str()[dots..].starts_with("...");
            if is_variadic {
                reader.at = dots + 3;
            }
            let name = match &written {
                Some(lexeme) => reader.spelling(lexeme),
                None if is_variadic => "__VA_ARGS__",
                None => return Err(malformed()),
            };
            let name = self.names.intern(name, Binding::default);
            let is_new = parameters.insert(name, parameters.len()).is_none();
            match reader.next_in_line().map(|next| next.kind) {
                Some(Kind::Close) if is_new => return Ok((parameters, is_variadic)),
                Some(Kind::Comma) if is_new && !is_variadic => {}
                _ => return Err(malformed()),
            }
        }
    }

    fn body(
        &mut self,
        reader: &mut Reader,
        parameters: &Parameters,
        at: Origin,
    ) -> Outcome<Vec<Part>> {
        let mut body: Vec<Part> = Vec::new();
        let mut is_pasted = false;
        while let Some(lexeme) = reader.next_in_line() {
            if lexeme.kind == Kind::Paste {
                is_pasted = true;
                continue;
            }
            let token = self.token(reader, &lexeme);
            let parameter = parameters.get(&token.spelling).copied();
            match (body.last_mut(), parameter) {
                // Before anything but a parameter, `#` is the assembler's comment sign.
                (Some(last), Some(index))
                    if last.token.kind == Kind::Hash
                        && last.role == Role::Literal
                        && !is_pasted =>
                {
                    last.role = Role::Quoted(index);
                }
                _ => body.push(Part {
                    token,
                    role: parameter.map_or(Role::Literal, Role::Parameter),
                    is_pasted,
                }),
            }
            is_pasted = false;
        }
        if is_pasted || body.first().is_some_and(|first| first.is_pasted) {
            return Err(Problem::error(at, "`##` needs a token on each side"));
        }
        Ok(body)
    }
}
