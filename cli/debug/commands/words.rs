//! The small words in a command's arguments: counts, contexts and the clauses of a breakpoint.

use ipu_emulator::Context;

use crate::debug::debugger::{Refusal, refuse};

/// The first word, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

/// A decimal or `0x` number. Its digits may be grouped with `_` or `,`.
pub fn number<T: TryFrom<u64>>(text: &str, noun: &str) -> Result<T, Refusal> {
    let digits = text.trim().replace(['_', ','], "");
    let value = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    match value.ok().and_then(|value| T::try_from(value).ok()) {
        Some(value) => Ok(value),
        None if text.is_empty() => refuse(format!("a {noun} is missing")),
        None => refuse(format!("`{text}` is not a {noun}")),
    }
}

/// How often to do something: once, unless told.
pub fn count(text: &str) -> Result<u64, Refusal> {
    match text {
        "" => Ok(1),
        _ => match number(text, "count")? {
            0 => refuse("a count must be 1 or more"),
            count => Ok(count),
        },
    }
}

/// Those of the `known` numbers that a list such as `1 3-5` names. An empty list names all.
pub fn choose(list: &str, known: &[u32], noun: &str) -> Result<Vec<u32>, Refusal> {
    let mut ranges = Vec::new();
    for word in list.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        let range = match (first.parse(), last.parse()) {
            (Ok(first), Ok(last)) => first..=last,
            _ => return refuse(format!("`{word}` is not a {noun}'s number")),
        };
        if !known.iter().any(|number: &u32| range.contains(number)) {
            return refuse(format!("there is no {noun} {word}"));
        }
        ranges.push(range);
    }
    let is_named = |number: &u32| list.is_empty() || ranges.iter().any(|it| it.contains(number));
    Ok(known.iter().copied().filter(is_named).collect())
}

/// The letters after a leading `/`, and the rest.
pub fn slashed(text: &str) -> (&str, &str) {
    let Some(text) = text.strip_prefix('/') else {
        return ("", text);
    };
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '-');
    let (letters, rest) = text.split_at(end.unwrap_or(text.len()));
    (letters, rest.trim())
}

/// `0` to `5`, `worker 3`, or the start of `supervisor`.
pub fn context(text: &str) -> Result<Context, Refusal> {
    if !text.is_empty() && "supervisor".starts_with(text) {
        return Ok(Context::SUPERVISOR);
    }
    let index = text.trim_start_matches("worker").trim().parse::<usize>();
    match index.ok().and_then(|index| Context::WORKERS.get(index)) {
        Some(&worker) => Ok(worker),
        None => refuse(format!(
            "`{text}` is not a context; write 0 to 5 for a worker, or `supervisor`"
        )),
    }
}

/// `SUBJECT [worker N | supervisor] [tile N] [hit N] [if CONDITION]`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Clauses<'a> {
    pub subject: &'a str,
    pub context: Option<Context>,
    pub tile: Option<u32>,
    pub hit: Option<&'a str>,
    pub condition: Option<&'a str>,
}

/// The words that start a clause.
pub const KEYWORDS: [&str; 6] = ["worker", "thread", "supervisor", "tile", "hit", "if"];

impl<'a> Clauses<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Refusal> {
        let keyword = |text: &'a str| match text.starts_with("if(") {
            true => Some(("if", &text[2..])),
            false => Some(split(text)).filter(|(word, _)| KEYWORDS.contains(word)),
        };
        // Kernels have labels such as `worker`, so a first word is a keyword only before its value.
        let starts_clause = |rest: &'a str| match keyword(rest) {
            Some((word, value)) if rest.len() == text.len() => {
                word == "if" || value.starts_with(|c: char| c.is_ascii_digit())
            }
            found => found.is_some(),
        };
        let mut rest = text;
        while !rest.is_empty() && !starts_clause(rest) {
            rest = split(rest).1;
        }
        let mut clauses = Self {
            subject: text[..text.len() - rest.len()].trim(),
            ..Self::default()
        };
        while !rest.is_empty() {
            let Some((word, after)) = keyword(rest) else {
                return refuse(format!(
                    "expected `worker N`, `supervisor`, `tile N`, `hit N` or `if CONDITION`, not `{rest}`"
                ));
            };
            let value;
            (value, rest) = split(after);
            match word {
                "supervisor" => (clauses.context, rest) = (Some(Context::SUPERVISOR), after),
                _ if value.is_empty() => return refuse(format!("nothing follows `{word}`")),
                "if" => (clauses.condition, rest) = (Some(after), ""),
                "tile" => clauses.tile = Some(number(value, "tile number")?),
                "hit" => clauses.hit = Some(value),
                _ => clauses.context = Some(context(value)?),
            }
        }
        Ok(clauses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clauses_follow_the_subject_in_any_order() {
        let clauses = Clauses::parse("y[1 + 2] tile 7 worker 3 hit %2 if $m0 == tile").unwrap();
        let expected = Clauses {
            subject: "y[1 + 2]",
            context: Some(Context::WORKERS[3]),
            tile: Some(7),
            hit: Some("%2"),
            condition: Some("$m0 == tile"),
        };
        assert_eq!(clauses, expected);
    }

    #[test]
    fn a_label_may_be_called_worker() {
        let parts = |text| {
            Clauses::parse(text)
                .map(|it| (it.subject, it.context))
                .unwrap()
        };
        assert_eq!(parts("worker"), ("worker", None));
        assert_eq!(parts("worker if($m0)"), ("worker", None));
        assert_eq!(
            parts("worker worker 2"),
            ("worker", Some(Context::WORKERS[2]))
        );
        assert_eq!(parts("worker 2"), ("", Some(Context::WORKERS[2])));
    }
}
