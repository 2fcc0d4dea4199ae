//! Putting counts in the text of a case. Every byte that is not a count stays as it is, which
//! printing a parsed document would not give: that changes line ends and regroups dotted keys.

use std::collections::HashMap;
use std::ops::Range;

use ipu_emulator::TIMING_VERSION;
use ipu_isa::Cycles;
use toml_edit::{Document, Item, Key, TableLike};

use crate::case::Point;
use crate::save::spelling::quoted;

const EXPECT: &str = "expect";
const CYCLES: &str = "cycles";
const COMPILER: &str = "compiler";
const MODEL: &str = "timing_model";

/// What `expect.cycles` is to be.
pub(super) enum NewCounts {
    Unchanged,
    One(Cycles),
    Table(Vec<(Point, Cycles)>),
}

/// A key as TOML spells it, and its value.
type Row = (String, String);
type Splice = (Range<usize>, String);

/// `None` if the layout defeats it.
pub(super) fn with_counts(
    text: &str,
    counts: &NewCounts,
    compiler: Option<&str>,
) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut draft = Draft {
        text: body.to_owned(),
        newline: if body.contains("\r\n") { "\r\n" } else { "\n" },
    };
    if let NewCounts::One(count) = counts {
        draft.set(CYCLES, count.0.to_string())?;
    }
    match compiler {
        Some(name) => draft.set(COMPILER, quoted(name))?,
        None => draft.unset(COMPILER)?,
    }
    draft.set(MODEL, TIMING_VERSION.to_string())?;
    if let NewCounts::Table(rows) = counts {
        draft.set_table(rows)?;
    }
    draft.parse()?;
    Some(format!(
        "{}{}",
        &text[..text.len() - body.len()],
        draft.text
    ))
}

struct Draft {
    text: String,
    newline: &'static str,
}

fn descend<'a>(root: &'a Item, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(root, |item, &key| item.get(key))
}

/// The end of the last value on the table's own lines.
fn last_value(table: &dyn TableLike) -> Option<usize> {
    let values = table.get_values().into_iter();
    values
        .filter_map(|(_, value)| Some(value.span()?.end))
        .max()
}

fn row((point, count): &(Point, Cycles)) -> Row {
    let key = Key::new(point.to_string());
    (key.display_repr().into_owned(), count.0.to_string())
}

fn inline(prefix: &str, rows: &[Row]) -> String {
    let rows = rows
        .iter()
        .map(|(key, value)| format!("{prefix}{key} = {value}"));
    rows.collect::<Vec<_>>().join(", ")
}

impl Draft {
    fn parse(&self) -> Option<Item> {
        Some(Document::parse(&self.text).ok()?.as_item().clone())
    }

    fn splice(&mut self, mut splices: Vec<Splice>) {
        splices.sort_by_key(|splice| splice.0.start);
        for (range, text) in splices.into_iter().rev() {
            self.text.replace_range(range, &text);
        }
    }

    /// The end of the line that `at` is in, before its line break.
    fn line_end(&self, at: usize) -> usize {
        let rest = self.text[at..].find(['\r', '\n']);
        rest.map_or(self.text.len(), |length| at + length)
    }

    /// Takes out a line up to `value`'s end. A comment after that stays.
    fn removal(&self, value: Range<usize>) -> Splice {
        let start = self.text[..value.start].rfind('\n').map_or(0, |at| at + 1);
        let rest = self.text[value.end..].trim_start_matches([' ', '\t']);
        let rest = rest
            .strip_prefix("\r\n")
            .or(rest.strip_prefix('\n'))
            .unwrap_or(rest);
        (start..self.text.len() - rest.len(), String::new())
    }

    /// Takes out `expect.cycles`, which has lines of its own.
    fn remove_cycles(&mut self, cycles: &Item) -> Option<()> {
        let mut spans = Vec::new();
        match cycles.as_table() {
            Some(table) => {
                spans.extend(table.iter().filter_map(|entry| entry.1.span()));
                if !table.is_dotted() {
                    let start = table.span()?.start;
                    spans.push(start..start + self.text[start..].find(']')? + 1);
                }
            }
            None => spans.push(cycles.span()?),
        }
        self.splice(spans.into_iter().map(|span| self.removal(span)).collect());
        Some(())
    }

    /// Gives a key of `[expect]` this value.
    fn set(&mut self, key: &str, value: String) -> Option<()> {
        let root = self.parse()?;
        match descend(&root, &[EXPECT, key]) {
            Some(Item::Value(old)) => {
                self.text.replace_range(old.span()?, &value);
                return Some(());
            }
            Some(old) => self.remove_cycles(old)?,
            None => {}
        }
        self.insert(&[EXPECT], &[(key.to_owned(), value)])
    }

    /// Takes a key out of `[expect]`, if it is there.
    fn unset(&mut self, key: &str) -> Option<()> {
        let root = self.parse()?;
        let Some(old) = descend(&root, &[EXPECT, key]) else {
            return Some(());
        };
        let value = old.span()?;
        let removal = match root.get(EXPECT)?.as_inline_table() {
            None => self.removal(value),
            // One of the commas beside it goes too.
            Some(table) => {
                let start = table.key(key)?.span()?.start;
                let before = self.text[..start].trim_end();
                let after = self.text[value.end..].trim_start();
                let range = match (after.strip_prefix(','), before.strip_suffix(',')) {
                    (Some(rest), _) => start..self.text.len() - rest.trim_start().len(),
                    (None, Some(kept)) => kept.len()..value.end,
                    (None, None) => start..value.end,
                };
                (range, String::new())
            }
        };
        self.splice(vec![removal]);
        Some(())
    }

    fn set_table(&mut self, counts: &[(Point, Cycles)]) -> Option<()> {
        let root = self.parse()?;
        let old = descend(&root, &[EXPECT, CYCLES]);
        if root.get(EXPECT)?.is_value() || old.is_some_and(Item::is_inline_table) {
            let rows: Vec<_> = counts.iter().map(row).collect();
            return self.set(CYCLES, format!("{{ {} }}", inline("", &rows)));
        }
        let mut missing: HashMap<_, _> = counts.iter().cloned().collect();
        match old {
            Some(Item::Table(table)) => {
                let (names, mut splices) = (counts[0].0.names(), Vec::new());
                for (key, value) in table {
                    let point: Point = key.parse().ok()?;
                    let is_alike = point.0.len() == names.len();
                    match is_alike
                        .then(|| missing.remove(&point.project(&names)))
                        .flatten()
                    {
                        Some(count) if value.as_integer() == count.0.try_into().ok() => {}
                        Some(count) => splices.push((value.span()?, count.0.to_string())),
                        None => splices.push(self.removal(value.span()?)),
                    }
                }
                self.splice(splices);
            }
            Some(old) => self.remove_cycles(old)?,
            None => {}
        }
        let rows = counts.iter().filter(|count| missing.contains_key(&count.0));
        self.insert(&[EXPECT, CYCLES], &rows.map(row).collect::<Vec<_>>())
    }

    /// Adds rows to the table at `path`, in the style that it is written in.
    fn insert(&mut self, path: &[&str], rows: &[Row]) -> Option<()> {
        let (root, newline) = (self.parse()?, self.newline);
        let lines = |prefix: &str| -> String {
            let line = |(key, value): &Row| format!("{newline}{prefix}{key} = {value}");
            rows.iter().map(line).collect()
        };
        match descend(&root, path) {
            Some(Item::Value(value)) => {
                let comma = if value.as_inline_table()?.is_empty() {
                    " "
                } else {
                    ","
                };
                let text = format!(" {}{comma}", inline("", rows));
                self.text.insert_str(value.span()?.start + 1, &text);
            }
            Some(Item::Table(table)) if table.is_dotted() || !table.is_implicit() => {
                let is_dotted = |&depth: &usize| {
                    let table = descend(&root, &path[..=depth]).and_then(Item::as_table);
                    table.is_some_and(|table| table.is_dotted())
                };
                let dotted = (0..path.len()).filter(is_dotted);
                let prefix: String = dotted.map(|depth| format!("{}.", path[depth])).collect();
                let count = table
                    .get(CYCLES)
                    .and_then(Item::as_value)
                    .and_then(|it| it.span());
                let after = count.map(|span| span.end).or_else(|| last_value(table));
                let after = after.or_else(|| Some(table.span()?.start))?;
                self.text.insert_str(self.line_end(after), &lines(&prefix));
            }
            _ => {
                if !self.text.ends_with('\n') {
                    self.text += newline;
                }
                self.text += &format!("{newline}[{}]{}{newline}", path.join("."), lines(""));
            }
        }
        Some(())
    }
}
