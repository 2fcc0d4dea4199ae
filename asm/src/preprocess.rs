//! The C preprocessor, as clang runs it on assembly and C++: lines, directives and includes.

mod clean;
mod condition;
mod cpp;
mod define;
mod expand;
mod index;
mod lexer;
mod optional;
mod pragma;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::files::normalize;
use crate::limits;
use crate::options::Options;
use crate::source::{
    FileId, Language, Name, Names, Origin, Outcome, Problem, Report, Sources, SubstitutionId, Text,
    correction,
};
use crate::suggest::slips;
use cpp::Cpp;
pub(crate) use cpp::preprocess_cpp;
use define::{Definition, Dynamic};
use expand::Pending;
use lexer::{Kind, Lexeme, Reader, is_word_byte};

/// A token that has left its place in the file.
#[derive(Clone, Copy, Debug)]
struct Token {
    kind: Kind,
    spelling: Name,
    after_space: bool,
    /// It named a macro that was being expanded, so it never expands.
    is_painted: bool,
    via: Option<SubstitutionId>,
    /// For `__LINE__` in the arguments of a call, the line that it is on.
    line: Option<NonZeroU32>,
    /// In C++, the index of the place where it was written.
    place: Option<u32>,
}

/// What a spelling means as a macro.
#[derive(Default)]
struct Binding {
    definition: Option<Rc<Definition>>,
    is_expanding: bool,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    at: Origin,
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

struct Preprocessor<'a, 'files> {
    sources: &'a mut Sources<'files>,
    report: &'a mut Report,
    names: Names<Binding>,
    /// Whether a directive or the name of a macro can start with each byte.
    initials: [bool; 256],
    /// The files that have said `#pragma once`.
    once: HashSet<PathBuf>,
    /// What `#pragma push_macro` has saved.
    saved: HashMap<Name, Vec<Option<Rc<Definition>>>>,
    depth: usize,
    /// Tokens that are read before the file is, last first.
    pending: Vec<Pending>,
    /// Room to build a replacement in, kept so that most expansions allocate nothing.
    scratch: Vec<Token>,
    /// Bytes that macro expansion has handled.
    spent: usize,
    counter: u32,
    output: Text,
    cpp: Cpp,
}

/// The text of `file` with its directives obeyed and its macros expanded.
pub(crate) fn preprocess(
    file: FileId,
    options: &Options,
    sources: &mut Sources,
    report: &mut Report,
) -> Text {
    let size = sources.contents(file).len() + 1;
    let mut preprocessor = Preprocessor::new(sources, report);
    preprocessor.output = Text::with_capacity(size);
    preprocessor.read_text(
        crate::sdk::BUILT_IN,
        &crate::sdk::predefined(options.target),
    );
    preprocessor.run(file, options);
    preprocessor.output
}

impl<'a, 'files> Preprocessor<'a, 'files> {
    fn new(sources: &'a mut Sources<'files>, report: &'a mut Report) -> Self {
        let mut names = Names::default();
        Dynamic::define_all(&mut names);
        Self {
            sources,
            report,
            names,
            initials: std::array::from_fn(|byte| b"#_".contains(&(byte as u8))),
            once: HashSet::default(),
            saved: HashMap::default(),
            depth: 0,
            pending: Vec::new(),
            scratch: Vec::new(),
            spent: 0,
            counter: 0,
            output: Text::default(),
            cpp: Cpp::new(),
        }
    }

    fn is_cpp(&self) -> bool {
        self.sources.language == Language::Cpp
    }

    /// Reads the definitions of the command line, and then the file.
    fn run(&mut self, file: FileId, options: &Options) {
        for definition in &options.defines {
            let definition = definition.replace(['\n', '\r'], " ");
            let (name, body) = definition.split_once('=').unwrap_or((&definition, "1"));
            self.read_text("<command line>", &format!("#define {name} {body}"));
        }
        self.read(file);
    }

    fn read_text(&mut self, name: &str, text: &str) {
        let file = self.sources.add_text(Path::new(name), text.into(), None);
        self.read(file);
    }

    fn read(&mut self, file: FileId) {
        let is_cpp = self.is_cpp();
        let text = clean::clean(file, &self.sources.contents(file), is_cpp, self.report);
        let mut reader = Reader {
            text: Rc::new(text),
            at: 0,
            is_cpp,
        };
        let mut open: Vec<Conditional> = Vec::new();
        while reader.at < reader.text.len() && !self.report.is_stopped() {
            let is_active = open.last().is_none_or(|innermost| innermost.is_active);
            if is_active && !is_cpp && self.copy_plain_lines(&mut reader) {
                continue;
            }
            let outcome = if reader.next_if(|kind| kind == Kind::Hash).is_some() {
                self.cpp.start_piece();
                self.directive(&mut reader, &mut open)
            } else if is_cpp {
                self.cpp_line(&mut reader, is_active)
            } else if is_active {
                self.text_line(&mut reader)
            } else {
                Ok(())
            };
            self.report.check(outcome);
            reader.rest_of_line();
            reader.at += 1;
        }
        for conditional in open {
            self.report.add(Problem::error(
                conditional.at,
                "this conditional has no `#endif`",
            ));
        }
    }

    /// Copies the lines up to the first that has a `#` or the name of a macro, if there are any.
    /// It need not tell strings and numbers from names, since [`Self::text_line`] will.
    fn copy_plain_lines(&mut self, reader: &mut Reader) -> bool {
        let (start, rest) = (reader.at, &reader.text.as_str()[reader.at..]);
        let bytes = rest.as_bytes();
        let mut initials = (0..bytes.len()).filter(|&at| self.initials[usize::from(bytes[at])]);
        let stop = initials.find(|&at| {
            let word = bytes[at..].iter().take_while(|&&byte| is_word_byte(byte));
            let starts_word = at == 0 || !is_word_byte(bytes[at - 1]);
            bytes[at] == b'#' || starts_word && self.is_defined(&rest[at..at + word.count()])
        });
        let plain = &rest[..stop.unwrap_or(rest.len())];
        reader.at += plain.rfind('\n').map_or(0, |end| end + 1);
        self.output.append(&reader.text, start..reader.at);
        reader.at > start
    }

    /// Copies a line to the output, expanding the macros in it.
    fn text_line(&mut self, reader: &mut Reader) -> Outcome {
        let (mut copied, line_start) = (reader.at, self.output.len());
        while let Some(lexeme) = reader.next_in_line() {
            if lexeme.kind == Kind::Identifier && self.is_defined(reader.spelling(&lexeme)) {
                self.output.append(&reader.text, copied..lexeme.range.start);
                let start = self.output.len();
                if let Err(problem) = self.expand_in_place(reader, &lexeme) {
                    // Half a line would only draw a second error.
                    self.output.truncate(line_start);
                    return Err(problem);
                }
                if self.sources.index.is_some() {
                    self.index_use(reader, &lexeme, start);
                }
                copied = reader.at;
            }
        }
        reader.rest_of_line();
        self.output.append(&reader.text, copied..reader.at + 1);
        Ok(())
    }

    fn is_defined(&self, name: &str) -> bool {
        self.names
            .find(name)
            .is_some_and(|name| self.names[name].definition.is_some())
    }

    fn token(&mut self, reader: &Reader, lexeme: &Lexeme) -> Token {
        let place = reader.is_cpp.then(|| {
            self.cpp.places.push(reader.origin(lexeme).span);
            self.cpp.places.len() as u32 - 1
        });
        Token {
            after_space: lexeme.after_space,
            place,
            ..self.new_token(lexeme.kind, reader.spelling(lexeme))
        }
    }

    fn new_token(&mut self, kind: Kind, text: &str) -> Token {
        let spelling = self.names.intern(text, Binding::default);
        Token {
            kind,
            spelling,
            after_space: false,
            is_painted: false,
            via: None,
            line: None,
            place: None,
        }
    }

    /// Obeys the line after a `#`. One that is no directive is a comment.
    fn directive(&mut self, reader: &mut Reader, open: &mut Vec<Conditional>) -> Outcome {
        let Some(word) = reader.next_if(|kind| kind == Kind::Identifier) else {
            return Ok(());
        };
        let (text, at) = (Rc::clone(&reader.text), reader.origin(&word));
        let is_active = open.last().is_none_or(|innermost| innermost.is_active);
        match &text.as_str()[word.range.clone()] {
            test @ ("if" | "ifdef" | "ifndef") => {
                let is_taken = is_active && self.test(test, reader, at);
                let is_settled = is_taken || !is_active;
                open.push(Conditional {
                    at,
                    is_active: is_taken,
                    is_settled,
                    has_else: false,
                });
            }
            name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif") => {
                self.branch(name, reader, at, open)?;
            }
            _ if !is_active => {}
            "define" => self.define(reader, at)?,
            "undef" => {
                let name = macro_name(reader, at)?;
                let name = self.token(reader, &name).spelling;
                self.names[name].definition = None;
            }
            "include" => self.include(reader, at, false)?,
            "import" if names_file(reader) => self.include(reader, at, true)?,
            "pragma" => self.pragma(reader, at)?,
            _ if self.is_cpp() => {}
            name @ ("include_next" | "embed") if names_file(reader) => {
                let help = "name the file itself in `#include` or `.incbin`";
                return Err(Problem::error(at, format!("`#{name}` is not supported")).help(help));
            }
            "line" => self.line(reader, at)?,
            "error" => {
                return Err(Problem::error(
                    at,
                    format!("#error {}", reader.rest_of_line()),
                ));
            }
            "warning" => {
                return Err(
                    Problem::error(at, format!("#warning {}", reader.rest_of_line())).warning(),
                );
            }
            other if !word.after_space && other.len() > 4 => {
                let known = ["define", "include", "ifdef", "ifndef", "undef", "endif"];
                let is_slip = |name: &&str| slips(other, name) == Some(1);
                if let Some(meant) = correction(other, known).filter(is_slip) {
                    let message = format!("`#{other}` is no directive, so this line is a comment");
                    return Err(Problem::error(at, message)
                        .warning()
                        .suggest(Some(format!("#{meant}"))));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn branch(
        &mut self,
        name: &str,
        reader: &mut Reader,
        at: Origin,
        open: &mut Vec<Conditional>,
    ) -> Outcome {
        let Some(innermost) = open.last_mut() else {
            return Err(Problem::error(at, format!("`#{name}` has no `#if`")).help(COMMENT_HELP));
        };
        if name == "endif" {
            open.pop();
        } else if innermost.has_else {
            return Err(Problem::error(at, format!("`#{name}` comes after `#else`")));
        } else {
            innermost.has_else = name == "else";
            innermost.is_active =
                !innermost.is_settled && (innermost.has_else || self.test(&name[2..], reader, at));
            innermost.is_settled |= innermost.is_active;
        }
        Ok(())
    }

    /// The truth of an `#if`, `#ifdef` or `#ifndef`. A faulty one is reported, and false.
    fn test(&mut self, test: &str, reader: &mut Reader, at: Origin) -> bool {
        let outcome = match test {
            "if" => self.condition(reader, at),
            _ => macro_name(reader, at)
                .map(|name| self.is_defined(reader.spelling(&name)) == (test == "ifdef")),
        };
        outcome.unwrap_or_else(|problem| {
            self.report.add(problem);
            false
        })
    }

    /// Obeys `#include`, or `#import`, which passes over a file that was read before.
    fn include(&mut self, reader: &mut Reader, at: Origin, is_import: bool) -> Outcome {
        let start = reader.peek().map_or(reader.at, |first| first.range.start);
        let operand = match reader.peek() {
            Some(first) if first.kind == Kind::Identifier => {
                let tokens = self.expand_line(reader, at, false)?;
                self.spell(&tokens)
            }
            _ => reader.rest_of_line().to_owned(),
        };
        let Some(name) = file_name(&operand) else {
            // A header that was passed over may have defined the macro that names this one.
            if self.is_cpp() {
                return Ok(());
            }
            return Err(
                Problem::error(at, "`#include` needs \"FILE\" or <FILE>").help(COMMENT_HELP)
            );
        };
        let site = reader.text.origin(start..reader.at).into();
        if self.depth >= limits::DEPTH {
            let message = format!("includes are nested more than {} deep", limits::DEPTH);
            let help = "a file that includes itself needs `#pragma once` or an `#ifndef` guard";
            return Err(Problem::error(site, message).help(help).fatal());
        }
        let beside = operand.starts_with('"');
        let found = match self.sources.language {
            Language::Assembly => Some(self.sources.find(name, beside, site)?),
            Language::Cpp if (self.cpp.is_wanted)(name) => {
                let found = self.sources.search(name, beside, site)?;
                found.filter(|(_, bytes)| !bytes.contains(&0))
            }
            Language::Cpp => None,
        };
        let Some((path, bytes)) = found else {
            return Ok(());
        };
        let normal = normalize(&path);
        let is_skipped = self.once.contains(&normal) || (is_import && self.sources.has_read(&path));
        if is_import {
            self.once.insert(normal);
        }
        if !is_skipped {
            let file = self.sources.add(&path, bytes, Some(site))?;
            self.depth += 1;
            self.read(file);
            self.depth -= 1;
        }
        Ok(())
    }

    /// Obeys `#line NUMBER ["FILE"]`.
    fn line(&mut self, reader: &mut Reader, at: Origin) -> Outcome {
        let tokens = self.expand_line(reader, at, false)?;
        let text = |token: &Token| self.names.text(token.spelling);
        let operands = match &tokens[..] {
            [number] => Some((number, None)),
            [number, name] if name.kind == Kind::String => {
                file_name(text(name)).map(|name| (number, Some(name.replace("\\\\", "\\"))))
            }
            _ => None,
        };
        let operands = operands.and_then(|(number, name)| {
            let number = text(number)
                .parse::<i32>()
                .ok()
                .filter(|&number| number > 0)?;
            Some((number.cast_unsigned(), name))
        });
        let Some((number, name)) = operands else {
            let message = "`#line` needs a number from 1 to 2147483647, and then may have \"FILE\"";
            return Err(Problem::error(at, message).help(COMMENT_HELP));
        };
        reader.rest_of_line();
        let end = reader.text.origin(reader.at - 1..reader.at);
        self.sources.renumber(end.span, number, name.as_deref());
        Ok(())
    }

    /// Tokens as text, with one space wherever there was any.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.after_space && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.names.text(token.spelling));
        }
        text
    }
}

const COMMENT_HELP: &str = "if this line is a comment, start it with `//`";

/// The name in `"FILE"` or `<FILE>`.
fn file_name(operand: &str) -> Option<&str> {
    let delimited = |open, close| Some(operand.strip_prefix(open)?.split_once(close)?.0);
    let name = delimited('"', '"').or(delimited('<', '>'));
    name.filter(|name| !name.is_empty())
}

fn names_file(reader: &Reader) -> bool {
    reader
        .peek()
        .is_some_and(|next| reader.spelling(&next).starts_with(['"', '<']))
}

fn macro_name(reader: &mut Reader, directive: Origin) -> Outcome<Lexeme> {
    let name = reader.next_if(|kind| kind == Kind::Identifier);
    name.ok_or_else(|| Problem::error(directive, "expected the name of a macro"))
}
