//! Inline asm: from the `asm` statements of a C++ file to an object with a symbol for each.

mod alternatives;
mod branches;
mod class;
mod contract;
mod listing;
mod operands;
mod sequence;
mod source;
mod syntax;
mod template;

use std::collections::HashMap;
use std::path::Path;

use ipu_isa::abi::RegisterClass;
use ipu_isa::{Mode, spellings};

use crate::object::{InlineOperand, InlineStatement, OperandLocation};
use alternatives::Alternatives;
use branches::Discarded;
use listing::Listing;
use operands::Surroundings;
use source::Source;
use syntax::{StatementSyntax, TextLine};

use crate::assemble::{AssembleError, Assembly, assemble_fragment};
use crate::cpp::{self, Brackets, CppError, Declarations, Enumerators, Token};
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::Files;
use crate::object::{Object, SymbolValue};
use crate::options::Options;
use crate::preprocess::preprocess_cpp;

/// Which statements to assemble, and what the C++ does not say about their operands.
#[derive(Clone, Debug, Default)]
pub struct InlineOptions {
    only: Option<usize>,
    sequence: Vec<usize>,
    constants: Vec<(String, i64)>,
    enumerators: Vec<(String, String)>,
    classes: Vec<(String, RegisterClass)>,
}

impl InlineOptions {
    /// Settings for every statement of the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one statement, counted from 1, and the earlier ones that only set up macros for it.
    #[must_use]
    pub fn only(mut self, number: usize) -> Self {
        self.only = Some(number);
        self
    }

    /// Takes these statements in this order, and joins them into one that has the number of the
    /// first. Operands of one name share their registers, and operand 0 of statement 4 is `asm4_0`.
    #[must_use]
    pub fn sequence(mut self, numbers: &[usize]) -> Self {
        self.only = numbers.iter().copied().max().or(self.only);
        self.sequence = numbers.to_vec();
        self
    }

    fn takes(&self, number: usize) -> bool {
        self.only == Some(number) || self.sequence.contains(&number)
    }

    /// Gives the `i` or `n` operands of this name a value, in place of their C++ expression. It
    /// also serves a C++ name whose value the file does not fix, such as a template parameter.
    #[must_use]
    pub fn constant(mut self, operand: impl Into<String>, value: i64) -> Self {
        self.constants.push((operand.into(), value));
        self
    }

    /// Like [`Self::constant`], with the value of an enumerator of the file or its headers.
    #[must_use]
    pub fn enumerator(mut self, name: impl Into<String>, enumerator: impl Into<String>) -> Self {
        self.enumerators.push((name.into(), enumerator.into()));
        self
    }

    /// The same settings, with each enumerator among the constants.
    fn resolved(&self, enumerators: &Enumerators) -> Result<Self, AssembleError> {
        self.enumerators
            .iter()
            .try_fold(self.clone(), |resolved, (name, given)| {
                let value = match given.rsplit("::").next().unwrap_or(given) {
                    "false" => Some(0),
                    "true" => Some(1),
                    unqualified => enumerators.get(unqualified),
                };
                let unknown = || {
                    let error = Diagnostic::error(format!(
                        "`{given}`, given for `{name}`, is not an enumerator with one known value"
                    ));
                    AssembleError::Invalid(vec![
                        error.help("give the number, or name its header's directory with `-I`"),
                    ])
                };
                Ok(resolved.constant(name, value.ok_or_else(unknown)?))
            })
    }

    /// Gives the `r` operands of this name a class, in place of the one that their C++ type has.
    #[must_use]
    pub fn class(mut self, operand: impl Into<String>, class: RegisterClass) -> Self {
        self.classes.push((operand.into(), class));
        self
    }
}

/// Whether the file's extension is that of a C or C++ source or header.
pub fn is_cpp(path: impl AsRef<Path>) -> bool {
    let extension = path
        .as_ref()
        .extension()
        .and_then(|extension| extension.to_str())
        .map(str::to_ascii_lowercase);
    matches!(
        extension.as_deref(),
        Some("cpp" | "cc" | "cxx" | "c" | "hpp" | "hh" | "hxx" | "h")
    )
}

/// Assembles the `asm` statements of the C++ file at `path`. The C++ around them is not compiled.
/// [`Object::statements`] tells each one's symbol and operands.
///
/// # Errors
///
/// If the file cannot be read, or a statement has errors.
pub fn assemble_inline(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
    inline: &InlineOptions,
) -> Result<Assembly, AssembleError> {
    let path = path.as_ref();
    let text = read(path, files)?;
    let source = Source::new(path, &text);
    let lifted = lift(&source, files, options, inline)?;
    let Lifted {
        listing,
        statements,
        mut diagnostics,
        ..
    } = lifted;

    let object = match assemble_fragment(&listing.fragment, files, options) {
        Ok(Assembly {
            mut object,
            warnings,
        }) => {
            // With no statements, there is a better warning than that of an empty file.
            diagnostics.extend(warnings.into_iter().filter(|_| !statements.is_empty()));
            object.statements = statements;
            diagnostics.extend(broken_promises(&source, &object));
            Some(object)
        }
        Err(AssembleError::Invalid(errors)) => {
            diagnostics.extend(errors);
            None
        }
        Err(other) => return Err(other),
    };
    diagnostics.sort_by_key(|diagnostic| diagnostic.at.as_ref().map(|at| at.line));
    match object.filter(|_| {
        diagnostics
            .iter()
            .all(|diagnostic| diagnostic.severity != Severity::Error)
    }) {
        Some(object) => Ok(Assembly {
            object: object.through_elf()?,
            warnings: diagnostics,
        }),
        None => Err(AssembleError::Invalid(diagnostics)),
    }
}

/// The statements of the C++ file at `path` whose operands can be placed, whether or not their
/// text assembles and whatever is wrong with the others.
///
/// # Errors
///
/// If the file cannot be read or preprocessed.
pub fn inline_statements(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
    inline: &InlineOptions,
) -> Result<Vec<InlineStatement>, AssembleError> {
    let text = read(path.as_ref(), files)?;
    Ok(lift(&Source::new(path.as_ref(), &text), files, options, inline)?.statements)
}

fn read(path: &Path, files: &dyn Files) -> Result<String, AssembleError> {
    let bytes = files
        .read(path)
        .map_err(|source| AssembleError::Unreadable {
            path: path.to_owned(),
            source,
        })?;
    if bytes.contains(&0) {
        let error = Diagnostic::error(format!("{} is not a text file", path.display()));
        return Err(AssembleError::Invalid(vec![
            error.help("if it is in UTF-16, save it as UTF-8"),
        ]));
    }
    Ok(crate::files::decode(&bytes))
}

/// The statements of a file as assembly text, and what was wrong with the others.
struct Lifted {
    listing: Listing,
    statements: Vec<InlineStatement>,
    diagnostics: Vec<Diagnostic>,
    alternatives: Alternatives,
}

impl Lifted {
    fn add(
        &mut self,
        source: &Source,
        files: &dyn Files,
        options: &Options,
        statement: InlineStatement,
        lines: Vec<TextLine>,
    ) {
        let is_rival = self.alternatives.note(&lines);
        let fits = |definition: &[TextLine]| {
            let mut trial = Listing::new(source.path);
            trial.restore(definition.to_vec());
            trial.add(&statement, lines.clone());
            assemble_fragment(&trial.fragment, files, options).is_ok()
        };
        if !is_rival {
            for choice in self.alternatives.choose(&lines, fits) {
                self.diagnostics
                    .push(source.choice(statement.line, &choice));
                self.listing.restore(choice.definition);
            }
        }
        let redefinitions = self.listing.add(&statement, lines);
        let unexpected = redefinitions.iter().filter(|_| !is_rival);
        self.diagnostics
            .extend(unexpected.map(|again| source.redefinition(again)));
        self.statements.push(statement);
    }
}

fn lift(
    source: &Source,
    files: &dyn Files,
    options: &Options,
    inline: &InlineOptions,
) -> Result<Lifted, AssembleError> {
    let constants: HashMap<_, _> = crate::sdk::constants(options.target).collect();
    let sdk = |name: &str| constants.get(name).map(|&value| i64::from(value));
    let unit = preprocess_cpp(source.path, source.text.into(), files, options, |_| true)
        .map_err(|error| AssembleError::Invalid(vec![*error]))?;
    let brackets = Brackets::new(&unit.tokens);
    let declarations = Declarations::new(&unit.tokens, &brackets);
    let enumerators = Enumerators::new(&unit.tokens, &brackets);
    let inline = &inline.resolved(&enumerators)?;
    let surroundings = Surroundings {
        enumerators,
        declarations,
        options: inline,
        sdk: &sdk,
        constants: Default::default(),
    };
    let discarded = Discarded::new(&unit.tokens, &brackets, |condition| {
        let (at, tokens) = (condition.start - 1, &unit.tokens[condition]);
        Some(
            surroundings
                .evaluate(&unit.tokens[at], tokens, at, 0)
                .ok()?
                != 0,
        )
    });
    let mut found = syntax::find(&unit, &brackets);
    found.retain(|&(number, at)| inline.takes(number) || !discarded.contains(at));

    let mut lifted = Lifted {
        listing: Listing::new(source.path),
        statements: Vec::new(),
        diagnostics: Vec::new(),
        alternatives: Alternatives::default(),
    };
    let missing = |wanted| source.missing(wanted, found.iter().map(|&(number, _)| number));
    let mut parts = Vec::new();
    match (inline.sequence.iter().find_map(|&it| missing(Some(it))))
        .or_else(|| missing(inline.only))
    {
        Some(error) if inline.only.is_some() => {
            return Err(AssembleError::NoSuchStatement(error.into()));
        }
        warning => lifted.diagnostics.extend(warning),
    }
    for &(number, position) in found
        .iter()
        .filter(|found| inline.only.is_none_or(|only| found.0 <= only))
    {
        let mut syntax = syntax::parse(&unit.tokens, &brackets, position);
        if inline.only.is_some()
            && !inline.takes(number)
            && !syntax.as_ref().is_ok_and(only_defines)
        {
            let lines = syntax.map(|syntax| syntax.lines).unwrap_or_default();
            lifted.alternatives.note(&lines);
            lifted.listing.pass_over(&lines);
            continue;
        }
        let place = Place {
            number,
            position,
            keyword: &unit.tokens[position],
        };
        let is_part = inline.sequence.contains(&number);
        if let (true, Ok(syntax)) = (is_part, &mut syntax) {
            sequence::name_positions(syntax, number);
        }
        let warnings = &mut lifted.diagnostics;
        let resolved = syntax.and_then(|syntax| {
            Ok((
                resolve(source, &surroundings, place, &syntax, warnings)?,
                syntax,
            ))
        });
        match resolved {
            Ok(((alone, _), syntax)) if is_part => parts.push(sequence::Part {
                place,
                syntax,
                alone,
            }),
            Ok(((statement, lines), _)) => lifted.add(source, files, options, statement, lines),
            Err(error) => lifted.diagnostics.push(source.error(&unit, &error)),
        }
    }
    let part = |&number: &usize| parts.iter().find(|part| part.alone.number == number);
    let ordered: Option<Vec<_>> = inline.sequence.iter().map(part).collect();
    match ordered
        .filter(|it| !it.is_empty())
        .map(|it| sequence::join(&surroundings, &it))
    {
        Some(Ok((statement, lines))) => lifted.add(source, files, options, statement, lines),
        Some(Err(error)) => lifted.diagnostics.push(source.error(&unit, &error)),
        None => {}
    }
    Ok(lifted)
}

/// Whether a statement is there to define macros or constants for later ones.
fn only_defines(syntax: &StatementSyntax) -> bool {
    let defines = template::commands(&syntax.lines)
        .any(|command| matches!(command.name, ".macro" | ".equ" | ".set"));
    defines
        && syntax
            .operands
            .iter()
            .all(|operand| !operand.constraint.contains('r'))
}

/// Where a statement is: among the statements, and among the tokens.
#[derive(Clone, Copy)]
struct Place<'a> {
    number: usize,
    position: usize,
    keyword: &'a Token,
}

/// A statement's record, and its text with the operands in place.
fn resolve(
    source: &Source,
    surroundings: &Surroundings,
    place: Place,
    syntax: &StatementSyntax,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(InlineStatement, Vec<TextLine>), CppError> {
    let marked = template::substitute(syntax, place.number, class::marker)?;
    if let Some(end) = template::unclosed(&marked) {
        return Err(CppError::new(
            place.keyword,
            format!("this statement lacks a `{end}`"),
        ));
    }
    let mode = mode(&marked);
    let locations = surroundings.locate(syntax, place.position, &marked, mode)?;
    for (operand, &location) in syntax.operands.iter().zip(&locations) {
        if surroundings.is_too_wide(operand, place.position, location) {
            warnings.push(source.too_wide(operand.at.line, &cpp::spell(&operand.expression)));
        }
    }
    let operands = syntax
        .operands
        .iter()
        .zip(&locations)
        .map(|(operand, &location)| InlineOperand {
            name: operand.name.clone(),
            constraint: operand.constraint.clone(),
            expression: cpp::spell(&operand.expression),
            location,
        });
    let statement = InlineStatement {
        number: place.number,
        symbol: source.symbol(place.number),
        line: place.keyword.line,
        mode,
        operands: operands.collect(),
        clobbers: operands::clobbers(syntax)?,
    };
    Ok((
        statement,
        template::substitute(syntax, place.number, |index| locations[index].to_string())?,
    ))
}

/// A statement runs in a worker, unless it says otherwise or has an instruction that no worker has.
fn mode(lines: &[TextLine]) -> Mode {
    let needs_supervisor = |name| {
        let forms = spellings(name);
        name == ".supervisor"
            || !forms.is_empty()
                && forms
                    .iter()
                    .all(|spelling| !spelling.form().runs_in(Mode::Worker))
    };
    if template::commands(lines).any(|command| needs_supervisor(command.name)) {
        Mode::Supervisor
    } else {
        Mode::Worker
    }
}

fn broken_promises(source: &Source, object: &Object) -> Vec<Diagnostic> {
    let symbols: std::collections::HashMap<_, _> = object
        .symbols
        .iter()
        .map(|symbol| (&symbol.name, symbol))
        .collect();
    let breaches = object.statements.iter().filter_map(|statement| {
        let symbol = symbols.get(&statement.symbol)?;
        let SymbolValue::InSection { section, .. } = symbol.value else {
            return None;
        };
        Some(contract::breaches(
            statement,
            &object.sections[section],
            symbol.size,
        ))
    });
    breaches
        .flatten()
        .map(|breach| {
            source
                .warning(breach.line, breach.message)
                .help(breach.help)
        })
        .collect()
}
