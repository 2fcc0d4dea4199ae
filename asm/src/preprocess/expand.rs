//! Expands preprocessor macros.
//!
//! A macro's replacement goes on a stack of pending tokens, above a marker. The macro cannot expand
//! again until that marker is popped, which is what stops recursion.

use super::define::{Definition, Dynamic, Macro, Role};
use super::lexer::{Kind, Lexeme, Reader, is_word_byte, sole_kind};
use super::{Preprocessor, Token, file_name};
use crate::limits;
use crate::source::{Name, Origin, Outcome, Problem, Substitution, Text};

#[derive(Clone, Copy)]
pub(super) enum Pending {
    Token(Token),
    EndOf(Name),
}

/// The circumstances of one expansion.
struct Scan<'r> {
    /// Where the outermost macro was used.
    at: Origin,
    /// A place on the last line that its arguments have reached, if that is a later one.
    later_line: Option<Origin>,
    /// The file, if arguments may be read from it once the pending tokens run out.
    reader: Option<&'r mut Reader>,
    /// Pending tokens below this height belong to an outer scan.
    floor: usize,
    depth: usize,
    /// The value of `spent` that must not be passed.
    allowance: usize,
    /// Whether `defined` is an operator.
    is_condition: bool,
}

impl Scan<'_> {
    fn error(&self, token: Token, message: String) -> Problem {
        Problem::error(
            Origin {
                via: token.via,
                ..self.at
            },
            message,
        )
    }
}

impl Preprocessor<'_, '_> {
    fn outermost<'r>(&self, at: Origin, reader: Option<&'r mut Reader>) -> Scan<'r> {
        let allowance = match self.is_cpp() {
            true => limits::CPP_EXPANSION_BYTES,
            false => (self.spent + limits::DEFINE_BYTES).min(limits::EXPANSION_BYTES),
        };
        Scan {
            at,
            later_line: None,
            reader,
            floor: 0,
            depth: 0,
            allowance,
            is_condition: false,
        }
    }

    /// Writes the expansion of the macro name that was just read to the output.
    pub(super) fn expand_in_place(&mut self, reader: &mut Reader, name: &Lexeme) -> Outcome {
        let token = Token {
            after_space: false,
            ..self.token(reader, name)
        };
        let at = reader.origin(name);
        self.expand_use(reader, token, at, |this, token| {
            let text = this.names.text(token.spelling);
            if token.after_space || would_merge(&this.output, text) {
                this.output.push_separator(' ');
            }
            let via = token.via;
            this.output.push(text, Origin { via, ..at });
        })?;
        if would_merge(&self.output, &reader.text.as_str()[reader.at..]) {
            self.output.push_separator(' ');
        }
        Ok(())
    }

    /// Hands `emit` the expansion of the token that was just read at `at`.
    pub(super) fn expand_use(
        &mut self,
        reader: &mut Reader,
        token: Token,
        at: Origin,
        emit: impl Fn(&mut Self, Token),
    ) -> Outcome {
        self.pending.push(Pending::Token(token));
        let mut scan = self.outermost(at, Some(reader));
        while let Some(token) = self
            .next_expanded(&mut scan)
            .inspect_err(|_| self.abandon())?
        {
            emit(self, token);
        }
        Ok(())
    }

    /// The rest of a directive's line, expanded.
    pub(super) fn expand_line(
        &mut self,
        reader: &mut Reader,
        at: Origin,
        is_condition: bool,
    ) -> Outcome<Vec<Token>> {
        let mut tokens = Vec::new();
        while let Some(lexeme) = reader.next_in_line() {
            tokens.push(self.token(reader, &lexeme));
        }
        let scan = Scan {
            is_condition,
            ..self.outermost(at, None)
        };
        self.expand_all(&tokens, &scan)
            .inspect_err(|_| self.abandon())
    }

    fn abandon(&mut self) {
        while self.pop(0).is_some() {}
    }

    /// Expands tokens with no regard to what follows them.
    fn expand_all(&mut self, tokens: &[Token], outer: &Scan) -> Outcome<Vec<Token>> {
        if outer.depth >= limits::DEPTH {
            let message = format!(
                "macro arguments are nested more than {} deep",
                limits::DEPTH
            );
            return Err(Problem::error(outer.at, message));
        }
        let mut scan = Scan {
            reader: None,
            floor: self.pending.len(),
            depth: outer.depth + 1,
            ..*outer
        };
        self.pending
            .extend(tokens.iter().rev().copied().map(Pending::Token));
        let mut expanded = Vec::with_capacity(tokens.len());
        while let Some(token) = self.next_expanded(&mut scan)? {
            expanded.push(token);
        }
        Ok(expanded)
    }

    fn pop(&mut self, floor: usize) -> Option<Token> {
        while self.pending.len() > floor {
            match self.pending.pop()? {
                Pending::EndOf(name) => self.names[name].is_expanding = false,
                Pending::Token(mut token) => {
                    token.is_painted |= self.names[token.spelling].is_expanding;
                    return Some(token);
                }
            }
        }
        None
    }

    /// The next token that expands no further.
    fn next_expanded(&mut self, scan: &mut Scan) -> Outcome<Option<Token>> {
        let mut owes_space = false;
        while let Some(mut token) = self.pop(scan.floor) {
            token.after_space |= owes_space;
            if scan.is_condition && self.names.text(token.spelling) == "defined" {
                return self.defined(token, scan).map(Some);
            }
            // In C++, `__has_include`, `__has_builtin` and their kin are false.
            if scan.is_condition
                && self.is_cpp()
                && self.names.text(token.spelling).starts_with("__has_")
            {
                self.operand(scan)?;
                return Ok(Some(self.new_token(Kind::Number, "0")));
            }
            let definition = self.names[token.spelling].definition.clone();
            match definition.as_deref().filter(|_| !token.is_painted) {
                Some(Definition::Dynamic(dynamic)) => {
                    return Ok(Some(self.dynamic(*dynamic, token, scan)));
                }
                Some(Definition::Constant(value)) if scan.is_condition => {
                    return Ok(Some(self.new_token(Kind::Number, &value.to_string())));
                }
                Some(Definition::HasInclude) if scan.is_condition => {
                    return self.has_include(token, scan).map(Some);
                }
                Some(Definition::Written(found)) if found.parameters.is_none() => {
                    self.replace(token, found, &[], false, scan)?;
                }
                Some(Definition::Written(found)) if self.take_open(scan) => {
                    let (arguments, lacks_rest) = self.arguments(token, found, scan)?;
                    self.replace(token, found, &arguments, lacks_rest, scan)?;
                }
                _ => return Ok(Some(token)),
            }
            owes_space = token.after_space;
        }
        Ok(None)
    }

    fn defined(&mut self, operator: Token, scan: &mut Scan) -> Outcome<Token> {
        let has_parentheses = self.take_open(scan);
        let name = self
            .pop(scan.floor)
            .filter(|name| name.kind == Kind::Identifier);
        let is_closed = !has_parentheses
            || self
                .pop(scan.floor)
                .is_some_and(|next| next.kind == Kind::Close);
        let Some(name) = name.filter(|_| is_closed) else {
            return Err(scan.error(operator, "`defined` needs the name of a macro".into()));
        };
        let is_defined = self.names[name.spelling].definition.is_some();
        Ok(self.new_token(Kind::Number, if is_defined { "1" } else { "0" }))
    }

    /// The tokens between the parentheses that come next, or none if those are not closed.
    fn operand(&mut self, scan: &mut Scan) -> Outcome<Vec<Token>> {
        let (mut operand, mut depth) = (Vec::new(), i32::from(self.take_open(scan)));
        while depth > 0
            && let Some(token) = self.pop(scan.floor)
        {
            self.spend(token, scan)?;
            depth += i32::from(token.kind == Kind::Open) - i32::from(token.kind == Kind::Close);
            operand.extend((depth > 0).then_some(token));
        }
        Ok(if depth == 0 { operand } else { Vec::new() })
    }

    fn has_include(&mut self, operator: Token, scan: &mut Scan) -> Outcome<Token> {
        let mut operand = self.operand(scan)?;
        if operand
            .first()
            .is_some_and(|first| first.kind == Kind::Identifier)
        {
            operand = self.expand_all(&operand, scan)?;
        }
        let operand = self.spell(&operand);
        let Some(name) = file_name(&operand) else {
            let message = "`__has_include` needs (\"FILE\") or (<FILE>)";
            return Err(scan.error(operator, message.into()));
        };
        let found = self
            .sources
            .search(name, operand.starts_with('"'), scan.at.into())?;
        Ok(self.new_token(Kind::Number, if found.is_some() { "1" } else { "0" }))
    }

    fn dynamic(&mut self, dynamic: Dynamic, name: Token, scan: &Scan) -> Token {
        // In a macro's body, the line is that of the end of the call.
        let at = name.via.and(scan.later_line).unwrap_or(scan.at);
        let line = self.sources.line(at.into());
        let (kind, text) = match dynamic {
            Dynamic::File => (Kind::String, quote(&line.file)),
            Dynamic::Line => (
                Kind::Number,
                name.line.map_or(line.line, u32::from).to_string(),
            ),
            Dynamic::IncludeLevel => (Kind::Number, self.depth.to_string()),
            Dynamic::Counter => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
        };
        self.spent += text.len();
        Token {
            after_space: name.after_space,
            via: name.via,
            ..self.new_token(kind, &text)
        }
    }

    /// Consumes the next token if it is `(`.
    fn take_open(&mut self, scan: &mut Scan) -> bool {
        if let Some(next) = self.pop(scan.floor) {
            if next.kind != Kind::Open {
                self.pending.push(Pending::Token(next));
            }
            return next.kind == Kind::Open;
        }
        let Some(reader) = scan.reader.as_deref_mut() else {
            return false;
        };
        let rest = reader.text.as_str()[reader.at..].trim_ascii_start();
        if rest.starts_with('(') {
            reader.at = reader.text.len() - rest.len() + 1;
        }
        rest.starts_with('(')
    }

    /// The next token of an argument list, which may run over lines but not into a directive.
    fn next_raw(&mut self, scan: &mut Scan) -> Option<Token> {
        self.pop(scan.floor).or_else(|| {
            let reader = scan.reader.as_deref_mut()?;
            let mut is_new_line = false;
            loop {
                if let Some(lexeme) = reader.next_in_line() {
                    let mut token = self.token(reader, &lexeme);
                    if is_new_line {
                        scan.later_line = Some(reader.origin(&lexeme));
                    }
                    if reader.spelling(&lexeme) == "__LINE__" {
                        let line = self.sources.line(reader.origin(&lexeme).into()).line;
                        token.line = line.try_into().ok();
                    }
                    return Some(Token {
                        after_space: token.after_space || is_new_line,
                        ..token
                    });
                }
                reader.rest_of_line();
                let next_line = reader.text.as_str().get(reader.at + 1..)?;
                if next_line.is_empty()
                    || next_line.trim_start_matches([' ', '\t']).starts_with('#')
                {
                    return None;
                }
                reader.at += 1;
                is_new_line = true;
            }
        })
    }

    /// Reads the arguments of a call. Also says whether the variable ones are left out.
    fn arguments(
        &mut self,
        name: Token,
        found: &Macro,
        scan: &mut Scan,
    ) -> Outcome<(Vec<Vec<Token>>, bool)> {
        let wanted = found.parameters.unwrap_or(0);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let Some(token) = self.next_raw(scan) else {
                let message = format!(
                    "the arguments of `{}` have no `)`",
                    self.names.text(name.spelling)
                );
                return Err(scan.error(name, message));
            };
            self.spend(token, scan)?;
            let takes_the_rest = found.is_variadic && arguments.len() + 1 == wanted;
            match token.kind {
                Kind::Close if depth == 0 => break,
                Kind::Comma if depth == 0 && !takes_the_rest => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if wanted > 0 || !arguments.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        let is_short = found.is_variadic && arguments.len() + 1 == wanted;
        if is_short {
            arguments.push(Vec::new());
        }
        if arguments.len() != wanted {
            let (spelling, plural) = (
                self.names.text(name.spelling),
                if wanted == 1 { "" } else { "s" },
            );
            let message = format!(
                "`{spelling}` takes {wanted} argument{plural}, not {}",
                arguments.len()
            );
            return Err(scan
                .error(name, message)
                .note(found.name, "it is defined here"));
        }
        let lacks_rest = is_short || (found.is_variadic && wanted == 1 && arguments[0].is_empty());
        Ok((arguments, lacks_rest))
    }

    /// Makes the body of a macro, with its arguments put in, the next thing to be read.
    fn replace(
        &mut self,
        name: Token,
        found: &Macro,
        arguments: &[Vec<Token>],
        lacks_rest: bool,
        scan: &Scan,
    ) -> Outcome {
        self.spend(name, scan)?;
        let via = Some(self.sources.substitute(Substitution::Define {
            name: found.name,
            outer: name.via,
            is_operand: found.is_operand(),
        }));
        let mut expanded = vec![None; arguments.len()];
        let mut body = &found.body;
        if let (Some(short), Some(rest), Some(slot)) =
            (&found.short_body, arguments.last(), expanded.last_mut())
            && Option::insert(slot, self.expand_all(rest, scan)?).is_empty()
        {
            body = short;
        }
        let mut result = std::mem::take(&mut self.scratch);
        // Where the left operand of a `##` starts; it may be empty.
        let mut operand = 0;
        for (position, part) in body.iter().enumerate() {
            let start = result.len();
            let is_raw =
                part.is_pasted || body.get(position + 1).is_some_and(|next| next.is_pasted);
            match part.role {
                Role::Nothing => {}
                Role::Literal => result.push(part.token),
                Role::Quoted(index) => result.push(self.stringify(&arguments[index])),
                Role::Parameter(index) if is_raw => result.extend(&arguments[index]),
                Role::Parameter(index) => {
                    let slot = &mut expanded[index];
                    if slot.is_none() {
                        *slot = Some(self.expand_all(&arguments[index], scan)?);
                    }
                    result.extend(slot.iter().flatten());
                }
            }
            self.spent += 1;
            for token in &mut result[start..] {
                token.via = token.via.or(via);
                self.spend(*token, scan)?;
            }
            if let Some(first) = result.get_mut(start) {
                first.after_space = part.token.after_space && position > 0 && !part.is_pasted;
            }
            let is_rest = lacks_rest && part.role == Role::Parameter(arguments.len() - 1);
            if !part.is_pasted {
                operand = start;
            } else if start > operand {
                self.paste(&mut result, start, is_rest, scan)?;
            } else if let Some(first) = result.get_mut(start) {
                let head = body[..position].iter().rposition(|part| !part.is_pasted);
                first.after_space =
                    head.is_some_and(|head| head > 0 && body[head].token.after_space);
            }
        }
        self.names[name.spelling].is_expanding = true;
        self.pending.push(Pending::EndOf(name.spelling));
        self.pending
            .extend(result.drain(..).rev().map(Pending::Token));
        self.scratch = result;
        Ok(())
    }

    /// Joins the tokens on either side of `seam`. If they make no one token, they just touch.
    fn paste(
        &mut self,
        tokens: &mut Vec<Token>,
        seam: usize,
        is_rest: bool,
        scan: &Scan,
    ) -> Outcome {
        let left = tokens[seam - 1];
        let Some(right) = tokens.get(seam) else {
            // `, ## __VA_ARGS__` loses its comma when there are no such arguments.
            tokens.pop_if(|_| is_rest && left.kind == Kind::Comma);
            return Ok(());
        };
        let text = [
            self.names.text(left.spelling),
            self.names.text(right.spelling),
        ]
        .concat();
        if let Some(kind) = sole_kind(&text, self.is_cpp()) {
            tokens[seam - 1] = Token {
                after_space: left.after_space,
                via: left.via,
                place: left.place,
                ..self.new_token(kind, &text)
            };
            tokens.remove(seam);
        }
        self.spend(tokens[seam - 1], scan)
    }

    fn stringify(&mut self, tokens: &[Token]) -> Token {
        let mut text = String::from('"');
        for (position, token) in tokens.iter().enumerate() {
            if token.after_space && position > 0 {
                text.push(' ');
            }
            let spelling = self.names.text(token.spelling);
            match token.kind {
                Kind::String | Kind::Character => text.push_str(&escape(spelling)),
                _ => text.push_str(spelling),
            }
        }
        text.push('"');
        self.new_token(Kind::String, &text)
    }

    fn spend(&mut self, token: Token, scan: &Scan) -> Outcome {
        self.spent += self.names.text(token.spelling).len() + 1;
        if self.spent <= scan.allowance {
            return Ok(());
        }
        let message = match scan.allowance {
            all if all == limits::EXPANSION_BYTES || self.is_cpp() => {
                format!(
                    "preprocessor macros expand to over {} MiB in all",
                    all >> 20
                )
            }
            _ => format!(
                "this macro expands to over {} MiB",
                limits::DEFINE_BYTES >> 20
            ),
        };
        Err(scan.error(token, message).fatal())
    }
}

/// Two words stay two words, and no comment is made. Nothing else is kept apart: `$NAME:B` is one operand.
fn would_merge(output: &Text, next: &str) -> bool {
    let ends = [output.as_str().bytes().next_back(), next.bytes().next()];
    matches!(ends, [Some(b'/'), Some(b'/' | b'*')])
        || ends.into_iter().all(|end| end.is_some_and(is_word_byte))
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}
