//! The name of one run of a sweep.

use std::fmt;
use std::str::FromStr;

/// Values of the parameters of a sweep, written `n=13,target=ipu1`. With only some of the
/// parameters it stands for every point that has those values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point(pub(crate) Vec<(String, String)>);

/// Text that is no [`Point`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a point; give each parameter once, as in `n=13,target=ipu1`")]
pub struct InvalidPoint(String);

impl Point {
    /// Words to put after a name, such as " at n=13". A case with no sweep has none.
    pub fn suffix(&self) -> String {
        match self.is_empty() {
            true => String::new(),
            false => format!(" at {self}"),
        }
    }

    /// Whether it has no parameter, like the one point of a case with no sweep.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let pair = self.0.iter().find(|pair| pair.0 == name);
        pair.map(|pair| pair.1.as_str())
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.0.iter().map(|pair| pair.0.as_str()).collect()
    }

    /// Whether it has all the values of `part`.
    pub(crate) fn has(&self, part: &Self) -> bool {
        (part.0.iter()).all(|(name, value)| self.get(name) == Some(value))
    }

    /// Its values of these parameters, in their order.
    pub(crate) fn project(&self, names: &[&str]) -> Self {
        let pair = |&name: &&str| Some((name.to_owned(), self.get(name)?.to_owned()));
        Self(names.iter().filter_map(pair).collect())
    }

    /// The same with one parameter changed or added.
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let mut point = self.clone();
        match point.0.iter_mut().find(|pair| pair.0 == name) {
            Some(pair) => value.clone_into(&mut pair.1),
            None => point.0.push((name.to_owned(), value.to_owned())),
        }
        point
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        f.pad(&pairs.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Point {
    type Err = InvalidPoint;

    fn from_str(text: &str) -> Result<Self, InvalidPoint> {
        text.split(',').try_fold(Self::default(), |point, pair| {
            let pair = pair.split_once('=').map(|(a, b)| (a.trim(), b.trim()));
            match pair {
                Some((name, value)) if !name.is_empty() && point.get(name).is_none() => {
                    Ok(point.with(name, value))
                }
                _ => Err(InvalidPoint(text.to_owned())),
            }
        })
    }
}
