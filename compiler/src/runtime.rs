//! The sources of the runtime, which compiled code calls for what the tile has no instruction for.

use std::sync::LazyLock;

use crate::back::BUILT_IN;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../runtime/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "arcs.cpp",
    "base.h",
    "convert.cpp",
    "divide.cpp",
    "double.cpp",
    "erf.cpp",
    "exp.h",
    "exponential.cpp",
    "fma.cpp",
    "format.h",
    "gamma.cpp",
    "host.cpp",
    "instructions.cpp",
    "log.h",
    "logarithm.cpp",
    "pair.h",
    "power.cpp",
    "real.h",
    "remainder.cpp",
    "representation.cpp",
    "roots.cpp",
    "rounding.cpp",
    "sine.h",
    "string.cpp",
    "trigonometry.cpp",
];

/// The path of each file, and its text with its headers in their places.
static SOURCES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let source = |&(name, _)| {
        let mut text = String::new();
        expand(name, &mut Vec::new(), &mut text);
        (format!("{BUILT_IN}runtime/{name}"), text)
    };
    FILES.iter().map(source).collect()
});

/// The path and the text of the file that defines a symbol. The text includes no other file.
pub(crate) fn source_of(symbol: &str) -> Option<(&'static str, &'static str)> {
    let index = FILES
        .iter()
        .position(|(_, text)| text.lines().any(|line| defines(line, symbol)))?;
    let (path, text) = &SOURCES[index];
    Some((path, text))
}

/// Whether a line is `EXPORT type symbol(...`, or a `BOTH` macro that defines the symbol.
fn defines(line: &str, symbol: &str) -> bool {
    let Some((head, arguments)) = line.split_once('(') else {
        return false;
    };
    if head.starts_with("BOTH_") {
        let name = arguments.split(',').next();
        return name == Some(symbol) || name == symbol.strip_suffix('f');
    }
    head.starts_with("EXPORT ") && head.rsplit([' ', '*']).next() == Some(symbol)
}

/// Appends a file, unless it has been seen, with its headers in their places.
fn expand<'a>(name: &'a str, seen: &mut Vec<&'a str>, output: &mut String) {
    let unseen = FILES
        .iter()
        .find(|file| file.0 == name && !seen.contains(&name));
    seen.push(name);
    for line in unseen.iter().flat_map(|(_, text)| text.lines()) {
        match line.strip_prefix("#include ") {
            Some(header) => expand(header.trim_matches('"'), seen, output),
            None if line == "#pragma once" => {}
            None => output.extend([line, "\n"]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_lead_to_their_files() {
        for (symbol, file) in [
            ("__adddf3", Some("double.cpp")),
            ("memchr", Some("string.cpp")),
            ("erf", Some("erf.cpp")),
            ("erff", Some("erf.cpp")),
            ("modf", Some("rounding.cpp")),
            ("exp", Some("exponential.cpp")),
            ("expf", Some("instructions.cpp")),
            ("memcpy", None),
            ("er", None),
            ("", None),
        ] {
            let path = source_of(symbol).map(|(path, _)| path.to_owned());
            assert_eq!(path, file.map(|it| format!("{BUILT_IN}runtime/{it}")));
        }
    }

    #[test]
    fn a_header_is_expanded_once() {
        let (_, text) = source_of("tgamma").unwrap();
        assert_eq!(text.matches("struct Pair {").count(), 1);
        assert!(!text.contains("#include"));
    }
}
