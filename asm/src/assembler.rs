//! The assembler proper: a pass over the statements, then the references that looked forward.
//!
//! Every address is known as soon as it is reached, which lets `.if` test it while macros are
//! expanding. In the rare source where a size depends on a later statement, the pass is repeated.

mod bundle;
mod conditional;
mod data;
mod directive;
mod expression;
mod finish;
mod input;
mod instruction;
mod keyword;
mod lexer;
mod location;
mod macros;
mod mismatch;
mod operand;
mod padding;
mod passes;
mod real;
mod register;
mod repeat;
mod section;
mod statement;
mod subsection;
mod survey;
mod symbols;
mod value;

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ipu_isa::{Mode, mnemonics};

use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::object::Object;
use crate::options::{Fragment, Options};
use crate::preprocess::preprocess;
use crate::source::{Language, Name, Names, Outcome, Problem, Report, Sources, Text, correction};
use bundle::Bundle;
use conditional::Conditional;
use finish::Fixup;
use input::Input;
use keyword::{Directive, Keyword};
use lexer::Kind;
use macros::Macro;
use passes::Guesses;
use repeat::Repeat;
use section::Sections;
use statement::Statement;
use survey::Log;
use symbols::Symbols;

bitflags::bitflags! {
    /// What directives have switched on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Switches: u8 {
        const OPTIMIZE = 1;
        const ANY_REPEAT = 1 << 1;
        const ANY_BUNDLE = 1 << 2;
        const ANY_OPERAND = 1 << 3;
        const ANY_MODE = 1 << 4;
        const ALTERNATE_MACROS = 1 << 5;
    }
}

/// The state of one assembly.
pub(crate) struct Assembler<'a> {
    options: &'a Options,
    /// The path of the main file.
    name: String,
    sources: Sources<'a>,
    report: Report,
    input: Input,
    keywords: Names<Keyword>,
    macros: HashMap<Name, Rc<Macro>>,
    /// The value of `\@`.
    macro_calls: u32,
    conditionals: Vec<Conditional>,
    symbols: Symbols,
    sections: Sections,
    mode: Mode,
    switches: Switches,
    bundle: Option<Bundle>,
    repeats: Vec<Repeat>,
    fixups: Vec<Fixup>,
    guesses: Guesses,
    /// The paths that `.file` has numbered.
    numbered_files: HashMap<u32, Arc<str>>,
    is_preprocessed: bool,
    /// The statements that were carried out, if they are wanted.
    transcript: Option<String>,
    /// The macros that were defined and called, if they are wanted.
    log: Option<Log>,
}

/// The name of every directive.
pub fn directives() -> impl Iterator<Item = &'static str> {
    Directive::names()
}

impl<'a> Assembler<'a> {
    pub(crate) fn new(files: &'a dyn Files, options: &'a Options) -> Self {
        Self::with_sources(Sources::new(files, options, Language::Assembly), options)
    }

    fn with_sources(sources: Sources<'a>, options: &'a Options) -> Self {
        Self {
            options,
            name: String::new(),
            sources,
            report: Report::default(),
            input: Input::default(),
            keywords: Names::default(),
            macros: HashMap::default(),
            macro_calls: 0,
            conditionals: Vec::new(),
            symbols: Symbols::default(),
            sections: Sections::new(),
            mode: Mode::Worker,
            switches: Switches::empty(),
            bundle: None,
            repeats: Vec::new(),
            fixups: Vec::new(),
            guesses: Guesses::default(),
            numbered_files: HashMap::default(),
            is_preprocessed: false,
            transcript: None,
            log: None,
        }
    }

    /// Makes a file the input. As with clang, a `.s` file is not preprocessed.
    pub(crate) fn open_file(&mut self, path: &Path, bytes: Vec<u8>) {
        self.name = path.display().to_string();
        let file = match self.sources.add(path, bytes, None) {
            Ok(file) => file,
            Err(problem) => return self.report.add(problem),
        };
        let text = if path.extension().is_some_and(|extension| extension == "s") {
            let text = Text::of_file(file, &self.sources.contents(file));
            self.report.check(input::check_needs_no_preprocessor(&text));
            text
        } else {
            self.is_preprocessed = true;
            preprocess(file, self.options, &mut self.sources, &mut self.report)
        };
        // Most lines make a row, and growing the list would copy it again and again.
        let lines = self.sources.line_count(file);
        self.sections.current().rows.reserve(lines.min(1 << 20));
        self.input.open(text);
    }

    pub(crate) fn open_fragment(&mut self, fragment: &Fragment) {
        self.name = fragment.file.display().to_string();
        let file = self.sources.add_fragment(fragment);
        self.input.open(Text::of_file(file, &fragment.text));
    }

    /// Assembles the input. The object is of no use if any of the diagnostics is an error.
    pub(crate) fn run(self) -> (Object, Vec<Diagnostic>) {
        self.read_until_settled().finish()
    }

    /// Assembles the input, and returns the statements that it came down to.
    pub(crate) fn expand(mut self) -> (String, Vec<Diagnostic>) {
        self.transcript = Some(String::new());
        let mut last = self.read_until_settled();
        (last.transcript.take().unwrap_or_default(), last.finish().1)
    }

    fn read_all(&mut self) {
        let mut statement = Statement::default();
        while !self.report.is_stopped() {
            if self.input.read(&mut statement) {
                statement.location = self.sections.current().location;
                let outcome = self.statement(&mut statement);
                self.report.check(outcome);
            } else if let Some(height) = self.input.advance() {
                self.close_conditionals(height);
                self.log_returns();
            } else {
                break;
            }
        }
    }

    fn statement(&mut self, statement: &mut Statement) -> Outcome {
        let head = statement.head();
        let name = (head.kind == Kind::Name && !statement.is_definition())
            .then(|| self.keyword(statement.spelling(head)));
        let keyword = name.map_or(Keyword::None, |name| self.keywords[name]);
        if let Keyword::Directive(Directive::Conditional(branch)) = keyword {
            return self.conditional(branch, statement);
        }
        if self.is_skipping() {
            return Ok(());
        }
        statement.check_closed()?;
        if let Some(found) = name.and_then(|name| self.macros.get(&name)) {
            return self.call_macro(&Rc::clone(found), statement);
        }
        if let Keyword::Directive(Directive::Expansion(directive)) = keyword {
            return self.expansion_directive(directive, statement);
        }
        if let Some(transcript) = &mut self.transcript {
            statement.transcribe(transcript);
        }
        match (head.kind, keyword) {
            _ if statement.is_definition() => self.definition(statement),
            (Kind::OpenBrace, _) => self.open_bundle(statement.head_site()),
            (Kind::CloseBrace, _) => self.close_bundle(statement.head_site()),
            (_, Keyword::Directive(directive)) => self.directive(directive, statement),
            (_, Keyword::Mnemonic(spellings)) => self.instruction(spellings, statement),
            (_, Keyword::LoadConstant) => self.load_constant(statement),
            _ => Err(self.unknown(statement)),
        }
    }

    fn keyword(&mut self, text: &str) -> Name {
        self.keywords.intern(text, || Keyword::of(text))
    }

    fn unknown(&mut self, statement: &mut Statement) -> Problem {
        let head = statement.head();
        if head.kind != Kind::Name {
            statement.rewind();
            return statement.expected("an instruction, a directive or a label");
        }
        let (word, site) = (statement.spelling(head), statement.head_site());
        if !word.starts_with('.') {
            self.skip_instruction();
        }
        if statement.peek() == Some(Kind::Backslash) {
            return statement.expected("an operand");
        }
        let mut macros: Vec<_> = self
            .macros
            .keys()
            .map(|&name| self.keywords.text(name))
            .collect();
        macros.sort_unstable();
        let (what, known) = match word.starts_with('.') {
            true => ("directive", Directive::names().collect()),
            false => ("instruction", [mnemonics(), vec!["ldconst"]].concat()),
        };
        let mut problem = Problem::error(site, format!("unknown {what} `{word}`"));
        if statement.peek().is_none() {
            problem = problem.help(format!("a label needs a colon: `{word}:`"));
        }
        problem.suggest(correction(word, known.into_iter().chain(macros)))
    }
}
