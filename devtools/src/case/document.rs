//! TOML values that know their place in the file, so that every complaint has a caret.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use ipu_asm::{Diagnostic, Excerpt};
use toml_edit::{Item, TableLike, Value};

use super::Located;
use crate::error::{Error, Result, choices};

/// The text of a case file. That of a call is the default, which has no lines.
#[derive(Debug, Default)]
pub(super) struct Text {
    file: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Text {
    pub(super) fn new(file: String, text: &str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self {
            file,
            text: text.to_owned(),
            line_starts,
        }
    }

    fn is_of_call(&self) -> bool {
        self.line_starts.is_empty()
    }

    pub(super) fn excerpt(&self, span: Range<usize>) -> Excerpt {
        if self.is_of_call() {
            return Excerpt::new("", 0, "", span);
        }
        let number = self
            .line_starts
            .partition_point(|&start| start <= span.start);
        let start = self.line_starts[number - 1];
        let line = self.text[start..].lines().next().unwrap_or("");
        let span = span.start - start..span.end.saturating_sub(start);
        Excerpt::new(&self.file, number as u32, line, span)
    }

    pub(super) fn root<'a>(&'a self, item: &'a Item) -> Node<'a> {
        Node {
            text: self,
            key: "",
            key_span: None,
            trail: [""; _],
            is_bare: false,
            value: None,
            table: item.as_table_like(),
        }
    }
}

/// A value or table, with the key that it stands under.
#[derive(Clone)]
pub(super) struct Node<'a> {
    text: &'a Text,
    pub(super) key: &'a str,
    key_span: Option<Range<usize>>,
    /// The first keys that lead to it. In a call they stand for its place, as line 0.
    trail: [&'a str; 3],
    /// Whether it is a value that counts as a table with that `data`.
    is_bare: bool,
    pub(super) value: Option<&'a Value>,
    table: Option<&'a dyn TableLike>,
}

impl<'a> Node<'a> {
    fn place<T>(&self, value: T, span: Option<Range<usize>>) -> Located<T> {
        let at = match self.text.is_of_call() {
            true => Some(Excerpt::new(
                "",
                0,
                self.trail.join(".").trim_end_matches('.'),
                0..0,
            )),
            false => span.map(|span| self.text.excerpt(span)),
        };
        Located { value, at }
    }

    /// Gives `value` the place of this node.
    pub(super) fn locate<T>(&self, value: T) -> Located<T> {
        self.place(
            value,
            self.value.and_then(Value::span).or(self.key_span.clone()),
        )
    }

    /// The same node under a longer name, such as that of a struct's member.
    pub(super) fn renamed(&self, key: &'a str) -> Self {
        Self {
            key,
            ..self.clone()
        }
    }

    /// The entry of a field, in which a value by itself is the `data`.
    pub(super) fn or_data(self) -> Self {
        Self {
            is_bare: self.value.is_some() && !self.is_table(),
            ..self
        }
    }

    /// The key, with its place.
    pub(super) fn name(&self) -> Located<String> {
        self.place(self.key.to_owned(), self.key_span.clone())
    }

    pub(super) fn error(&self, message: impl Display) -> Diagnostic {
        let error = self.locate(()).error(message.to_string());
        match error.at {
            Some(_) => error,
            None => Diagnostic::error(format!("{}: {message}", self.text.file)),
        }
    }

    pub(super) fn fail<T>(&self, message: impl Display) -> Result<T> {
        Err(self.error(message).into())
    }

    pub(super) fn wrong(&self, wanted: &str) -> Error {
        self.error(format!("`{}` takes {wanted}", self.key)).into()
    }

    pub(super) fn is_table(&self) -> bool {
        self.table.is_some() || self.is_bare
    }

    /// The entries of a table whose keys are the user's own, in the order of the file.
    pub(super) fn entries(&self) -> Result<Vec<Self>> {
        if self.is_bare {
            return Ok(vec![Self {
                is_bare: false,
                ..self.renamed("data")
            }]);
        }
        let table = self.table.ok_or_else(|| self.wrong("a table"))?;
        let trail = |key| {
            let mut trail = self.trail;
            trail
                .iter_mut()
                .find(|it| it.is_empty())
                .into_iter()
                .for_each(|it| *it = key);
            trail
        };
        let entry = |(key, item): (&'a str, &'a Item)| Self {
            text: self.text,
            key,
            key_span: table.key(key).and_then(toml_edit::Key::span),
            trail: trail(key),
            is_bare: false,
            value: item.as_value(),
            table: item.as_table_like(),
        };
        Ok(table.iter().map(entry).collect())
    }

    /// A table that may have these keys only.
    pub(super) fn table(&self, known: &[&str]) -> Result<Table<'a>> {
        let entries = self.entries()?;
        if let Some(stray) = entries.iter().find(|entry| !known.contains(&entry.key)) {
            let error = stray.name().error(format!("unknown key `{}`", stray.key));
            return Err(error.help(choices(stray.key, "keys here", known)).into());
        }
        Ok(Table(entries))
    }

    pub(super) fn array(&self) -> Option<Vec<Self>> {
        let item = |value: &'a Value| Self {
            value: Some(value),
            table: value.as_inline_table().map(|table| table as &dyn TableLike),
            ..self.clone()
        };
        Some(self.value?.as_array()?.iter().map(item).collect())
    }

    /// The items of an array. Anything else is a list of one.
    pub(super) fn list(&self) -> Vec<Self> {
        self.array().unwrap_or_else(|| vec![self.clone()])
    }

    pub(super) fn string(&self) -> Result<&'a str> {
        self.value
            .and_then(Value::as_str)
            .ok_or_else(|| self.wrong("text in quotes"))
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.string()?.parse().or_else(|error| self.fail(error))
    }

    pub(super) fn integer<T>(&self, range: RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i64> + PartialOrd + Display,
    {
        let integer = self.value.and_then(Value::as_integer);
        let integer = integer.and_then(|integer| T::try_from(integer).ok());
        integer
            .filter(|integer| range.contains(integer))
            .ok_or_else(|| {
                self.wrong(&format!(
                    "a whole number from {} to {}",
                    range.start(),
                    range.end()
                ))
            })
    }
}

/// A table whose keys are all known.
pub(super) struct Table<'a>(Vec<Node<'a>>);

impl<'a> Table<'a> {
    /// A table of entries from elsewhere. Of two with the same key, the first counts.
    pub(super) fn of(entries: impl IntoIterator<Item = Node<'a>>) -> Self {
        Self(entries.into_iter().collect())
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.0.iter().find(|entry| entry.key == key)
    }

    /// Reads the value under `key`, if there is one.
    pub(super) fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Reads each item of the list under `key`.
    pub(super) fn each<T>(
        &self,
        key: &str,
        read: impl FnMut(&Node<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.get(key)
            .map(Node::list)
            .unwrap_or_default()
            .iter()
            .map(read)
            .collect()
    }

    /// Refuses any of `keys`, which would have no effect `because` of something else.
    pub(super) fn forbid(&self, keys: &[&str], because: &str) -> Result<()> {
        match keys.iter().find_map(|key| self.get(key)) {
            Some(node) => node
                .name()
                .fail(format!("`{}` has no place {because}", node.key)),
            None => Ok(()),
        }
    }
}

/// The largest integer of TOML.
pub(super) const MAX_INTEGER: u64 = i64::MAX as u64;
