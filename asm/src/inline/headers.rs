//! The headers of a C++ file, which give its statements macros and constants.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::cpp::{CppError, Token, spell, tokenize};
use crate::files::{Files, decode, directories, find, normalize};
use crate::limits;

/// A header's tokens have line 0, so that they take the place of the macro call that uses them.
/// Their column is this plus the header's index.
const FIRST_COLUMN: u32 = 1 << 31;

/// Each header is read once. One that is not found, like those of the SDK and the standard
/// library, is passed over.
pub(super) struct Headers<'a> {
    files: &'a dyn Files,
    dirs: &'a [PathBuf],
    main: &'a Path,
    paths: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    bytes: usize,
}

impl<'a> Headers<'a> {
    pub(super) fn new(main: &'a Path, files: &'a dyn Files, dirs: &'a [PathBuf]) -> Self {
        Self {
            files,
            dirs,
            main,
            paths: Vec::new(),
            seen: HashSet::from([normalize(main)]),
            bytes: 0,
        }
    }

    /// The tokens of the header that the operand of an `#include` names.
    pub(super) fn include(&mut self, operand: &[Token]) -> Result<Vec<Token>, CppError> {
        let Some(at) = operand.first() else {
            return Ok(Vec::new());
        };
        let name = spell(operand);
        let own = self.path_of(at).unwrap_or(self.main);
        let directories = directories((!at.is("<")).then_some(own), self.dirs);
        let is_seen = |path: &Path| self.seen.contains(&normalize(path));
        match find(
            self.files,
            name.trim_matches(['"', '<', '>']),
            directories,
            is_seen,
        ) {
            Ok(Some((path, bytes))) => self.open(at, path, bytes),
            Ok(None) | Err(_) => Ok(Vec::new()),
        }
    }

    fn open(&mut self, at: &Token, path: PathBuf, bytes: Vec<u8>) -> Result<Vec<Token>, CppError> {
        self.bytes += bytes.len();
        if self.bytes > limits::FILE_BYTES {
            let message = format!("the headers come to over {} MiB", limits::FILE_BYTES >> 20);
            return Err(CppError::new(at, message));
        }
        let column = FIRST_COLUMN + self.paths.len() as u32;
        self.seen.insert(normalize(&path));
        self.paths.push(path);
        let mark = |token| Token {
            line: 0,
            column,
            ..token
        };
        match tokenize(&decode(bytes).0) {
            Ok(tokens) => Ok(tokens.into_iter().map(mark).collect()),
            Err(error) => Err(CppError {
                at: mark(error.at),
                ..error
            }),
        }
    }

    fn path_of(&self, token: &Token) -> Option<&Path> {
        let index = token.column.checked_sub(FIRST_COLUMN)?;
        self.paths.get(index as usize).map(PathBuf::as_path)
    }

    /// Makes an error that lies in a header say which.
    pub(super) fn place(&self, mut error: CppError) -> CppError {
        if let Some(path) = self.path_of(&error.at) {
            error.message = format!("in {}: {}", path.display(), error.message);
        }
        error
    }
}
