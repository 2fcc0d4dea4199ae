//! Interned strings.

use std::rc::Rc;

use foldhash::HashMap;

/// A string in a [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u32);

/// A set of strings, each with a record of type `T`.
#[derive(Default)]
pub(crate) struct Names<T> {
    by_text: HashMap<Rc<str>, Name>,
    entries: Vec<(Rc<str>, T)>,
}

impl<T> Names<T> {
    pub(crate) fn find(&self, text: &str) -> Option<Name> {
        self.by_text.get(text).copied()
    }

    /// The name for `text`. A new one gets its record from `record`.
    pub(crate) fn intern(&mut self, text: &str, record: impl FnOnce() -> T) -> Name {
        self.find(text).unwrap_or_else(|| {
            let (name, text) = (Name(self.entries.len() as u32), Rc::from(text));
            self.entries.push((Rc::clone(&text), record()));
            self.by_text.insert(text, name);
            name
        })
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        &self.entries[name.0 as usize].0
    }

    /// The strings and their records, oldest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.entries.iter().map(|(text, record)| (&**text, record))
    }
}

impl<T> std::ops::Index<Name> for Names<T> {
    type Output = T;

    fn index(&self, name: Name) -> &T {
        &self.entries[name.0 as usize].1
    }
}

impl<T> std::ops::IndexMut<Name> for Names<T> {
    fn index_mut(&mut self, name: Name) -> &mut T {
        &mut self.entries[name.0 as usize].1
    }
}
