//! What Tab offers: commands, and then whatever their row says that they take.

use std::collections::BTreeSet;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::{Context, Helper, highlight, hint, validate};

use super::commands::words::KEYWORDS;
use super::debugger::Debugger;
use super::table::{self, COMMANDS, Operand, Table};

/// The names that are known at a stop.
#[derive(Debug, Default)]
pub struct Names {
    /// Labels and vertex classes.
    locations: Vec<String>,
    /// Variables with their members, fields, symbols and registers.
    values: Vec<String>,
}

impl Names {
    pub fn of(debugger: &Debugger) -> Self {
        let info = debugger.session.info();
        let is_code = |address| {
            let mut segments = info.image.segments().iter();
            segments.any(|segment| segment.is_code && segment.range().contains(&address))
        };
        let labels = info.image.symbols().iter().filter(|it| is_code(it.address));
        let classes = info.vertices.iter().map(|vertex| vertex.name.clone());
        Self {
            locations: labels.map(|it| it.name.clone()).chain(classes).collect(),
            values: [debugger.view().names(), debugger.view().member_paths()].concat(),
        }
    }

    /// What could take the place of `word`, which follows `before` on the line.
    fn candidates<'a>(&'a self, before: &str, word: &str) -> BTreeSet<&'a str> {
        let (operand, arguments) = operand_of(&COMMANDS, before);
        let strings = |names: &'a [String]| names.iter().map(String::as_str).collect();
        let has_condition = arguments.split_whitespace().any(|word| word == "if");
        let mut names: BTreeSet<_> = match operand {
            Operand::Nothing | Operand::Path => BTreeSet::new(),
            Operand::Row(table) => table()
                .rows()
                .flat_map(|row| offered(row.names, word))
                .collect(),
            Operand::Words(words) => words.iter().copied().collect(),
            Operand::Location if has_condition || word.starts_with('$') => strings(&self.values),
            Operand::Location if arguments.len() > 1 && before.ends_with(' ') => KEYWORDS.into(),
            Operand::Location => strings(&self.locations),
            Operand::Expression => strings(&self.values),
        };
        // Members are offered one level at a time.
        let is_deeper = |name: &str| {
            let mut steps = name
                .match_indices(['.', '-'])
                .filter(|it| it.0 >= word.len());
            steps.any(|(end, _)| self.values.iter().any(|value| *value == name[..end]))
        };
        names.retain(|name| name.starts_with(word) && !is_deeper(name));
        names
    }
}

/// A row's own name if that fits, so that its short forms do not crowd the list.
fn offered(names: &'static [&'static str], word: &str) -> Option<&'static str> {
    let mut names = names.iter().copied().enumerate();
    let fits =
        |&(index, name): &(usize, &str)| name.starts_with(word) && (index == 0 || word.len() > 1);
    names.find(fits).map(|(_, name)| name)
}

/// What the words so far take next, and those of them that are arguments.
fn operand_of<'a>(table: &'static Table, before: &'a str) -> (Operand, &'a str) {
    let (name, arguments) = table::split(before.trim_start());
    if name.is_empty() {
        return (Operand::Row(|| &COMMANDS), "");
    }
    match table.find(name).map_or(Operand::Nothing, |row| row.operand) {
        Operand::Row(inner) if !arguments.is_empty() => operand_of(inner(), arguments),
        operand => (operand, arguments),
    }
}

/// Where the last word of a line starts. Only in the name of a command is `-` part of a word.
fn word_start(line: &str) -> usize {
    let start = |extra| {
        let is_in_word = |c: char| c.is_alphanumeric() || "_$.".contains(c) || c == extra;
        let mut rest = line.trim_end_matches(is_in_word);
        while let Some(before) = rest.strip_suffix("->") {
            rest = before.trim_end_matches(is_in_word);
        }
        rest.len()
    };
    match operand_of(&COMMANDS, &line[..start('-')]).0 {
        Operand::Row(_) => start('-'),
        _ => start('_'),
    }
}

impl Completer for Names {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let start = word_start(&line[..end]);
        let (before, word) = line[..end].split_at(start);
        let gap = match operand_of(&COMMANDS, before).0 {
            Operand::Path => return FilenameCompleter::new().complete_path(line, end),
            Operand::Expression => "",
            _ => " ",
        };
        let pair = |name: &str| Pair {
            display: name.to_owned(),
            replacement: format!("{name}{gap}"),
        };
        Ok((
            start,
            self.candidates(before, word)
                .into_iter()
                .map(pair)
                .collect(),
        ))
    }
}

impl hint::Hinter for Names {
    type Hint = String;
}
impl highlight::Highlighter for Names {}
impl validate::Validator for Names {}
impl Helper for Names {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_completes_by_what_comes_before_it() {
        let names = Names {
            locations: ["loop", "last"].map(String::from).into(),
            values: ["$m0", "$m1", "$a0", "len", "loop", "p", "p->at", "p->at.x"]
                .map(String::from)
                .into(),
        };
        let offers: [(&str, &[&str]); 14] = [
            ("print p", &["p"]),
            ("print 1+p->", &["p->at"]),
            ("print p->at.", &["p->at.x"]),
            ("reverse-c", &["reverse-continue", "reverse-cycle"]),
            ("wor", &["worker"]),
            ("help reverse-f", &["reverse-finish"]),
            ("i b", &["barrel", "breakpoints"]),
            ("info registers $a", &["$a0"]),
            ("b l", &["last", "loop"]),
            ("break loop w", &["worker"]),
            ("break loop if l", &["len", "loop"]),
            ("p/x len-$m", &["$m0", "$m1"]),
            ("goto e", &["end"]),
            ("nonsense l", &[]),
        ];
        for (line, expected) in offers {
            let (before, word) = line.split_at(word_start(line));
            assert_eq!(
                Vec::from_iter(names.candidates(before, word)),
                expected,
                "{line}"
            );
        }
    }
}
