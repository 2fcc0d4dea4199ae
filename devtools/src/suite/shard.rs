//! Dealing cases to several machines.

use std::str::FromStr;

/// Share K of N, written `K/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{number}/{count}")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Items are dealt in turn, so that slow neighbours are spread.
    pub(super) fn of<T>(self, items: Vec<T>) -> Vec<T> {
        let mine = items.into_iter().skip(self.number - 1);
        mine.step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(k, n)| (k.parse(), n.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("write K/N with K from 1 to N, such as 2/4"),
        }
    }
}
