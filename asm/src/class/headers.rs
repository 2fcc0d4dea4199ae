//! A C++ file and its headers as one run of tokens. Each file takes the next range of line numbers.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::cpp::{CppError, Token, preprocess, spell, tokenize};
use crate::diagnostic::{Diagnostic, Excerpt};
use crate::files::{Files, decode, directories, find, normalize};
use crate::options::Options;

/// The most text that one file may include, counting every inclusion.
const MAX_BYTES: usize = 32 << 20;
/// What opening a header counts for, however short it is.
const OPENING_BYTES: usize = 4096;

#[derive(Debug)]
struct Text {
    path: PathBuf,
    lines: Vec<String>,
    /// The lines of the files before it.
    offset: u32,
}

/// The files in the order that they were opened.
#[derive(Debug, Default)]
pub(super) struct Texts(Vec<Text>);

pub(super) fn read(
    path: &Path,
    files: &dyn Files,
    options: &Options,
) -> Result<(Texts, Vec<Token>), Box<Diagnostic>> {
    let bytes = files
        .read(path)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
    let (source, _) = decode(bytes);
    let mut headers = Headers {
        files,
        options,
        texts: Texts::default(),
        once: HashSet::new(),
        bytes: 0,
    };
    headers.texts.add(path, &source);
    let constants: HashMap<_, _> = crate::sdk::constants(options.target).collect();
    let sdk = |name: &str| constants.get(name).map(|&value| i64::from(value));
    match preprocess(&source, &options.defines, &sdk, &mut |line| {
        headers.include(line)
    }) {
        Ok(unit) => Ok((headers.texts, split_angles(unit.tokens))),
        Err(error) => Err(headers.texts.error(&error)),
    }
}

/// Makes two tokens of each `>>`, which may close two templates.
pub(super) fn split_angles(tokens: impl IntoIterator<Item = Token>) -> Vec<Token> {
    let mut split = Vec::new();
    for token in tokens {
        if token.is(">>") {
            let first = token.replaced(token.kind, ">");
            let second = Token {
                after_space: false,
                column: first.column + 1,
                ..first.clone()
            };
            split.extend([first, second]);
        } else {
            split.push(token);
        }
    }
    split
}

struct Headers<'a> {
    files: &'a dyn Files,
    options: &'a Options,
    texts: Texts,
    /// The headers that say `#pragma once`.
    once: HashSet<PathBuf>,
    bytes: usize,
}

impl Headers<'_> {
    fn include(&mut self, line: &[Token]) -> Result<Vec<Token>, CppError> {
        let (at, name) = match line {
            [open, name @ .., _] if open.is("<") => (open, spell(name)),
            [name, ..] => (name, name.string().unwrap_or_default()),
            [] => return Ok(Vec::new()),
        };
        // The SDK's own types are built in, and a header of the standard library has no suffix.
        if !name.contains('.') || name.starts_with("poplar/") {
            return Ok(Vec::new());
        }
        let own = self.texts.find(at).filter(|_| !at.is("<"));
        let directories = directories(own.map(|text| &*text.path), &self.options.include_dirs);
        let is_done = |path: &Path| self.once.contains(&normalize(path));
        match find(self.files, &name, directories, is_done) {
            Ok(Some((path, bytes))) => self.open(at, &path, &decode(bytes).0),
            Ok(None) => Ok(Vec::new()),
            Err(message) => Err(CppError::new(at, message)),
        }
    }

    fn open(&mut self, at: &Token, path: &Path, source: &str) -> Result<Vec<Token>, CppError> {
        self.bytes += source.len() + OPENING_BYTES;
        if self.bytes > MAX_BYTES {
            return Err(CppError::new(
                at,
                format!("the includes come to over {} MiB", MAX_BYTES >> 20),
            ));
        }
        let offset = self.texts.add(path, source);
        let mut tokens = tokenize(source).map_err(|mut error| {
            error.at.line += offset;
            error
        })?;
        tokens.iter_mut().for_each(|token| token.line += offset);
        if tokens
            .windows(2)
            .any(|pair| pair[0].is("pragma") && pair[1].is("once"))
        {
            self.once.insert(normalize(path));
        }
        Ok(tokens)
    }
}

impl Texts {
    fn add(&mut self, path: &Path, source: &str) -> u32 {
        let offset = self
            .0
            .last()
            .map_or(0, |last| last.offset + last.lines.len() as u32);
        let lines = source.lines().map(str::to_owned).collect();
        self.0.push(Text {
            path: path.into(),
            lines,
            offset,
        });
        offset
    }

    fn find(&self, token: &Token) -> Option<&Text> {
        self.0[..self.0.partition_point(|text| text.offset < token.line)].last()
    }

    pub(super) fn excerpt(&self, token: &Token) -> Option<Excerpt> {
        let text = self.find(token)?;
        let (number, start) = (token.line - text.offset, token.column as usize);
        let line = text.lines.get(number as usize - 1)?;
        Some(Excerpt::new(
            text.path.display().to_string(),
            number,
            line,
            start..start + token.text.len(),
        ))
    }

    pub(super) fn error(&self, error: &CppError) -> Box<Diagnostic> {
        Box::new(Diagnostic {
            at: self.excerpt(&error.at),
            help: error.help.clone(),
            ..Diagnostic::error(&error.message)
        })
    }
}
