//! The text of a statement: its `%` references, and a rough reading of its instructions.

use super::syntax::{StatementSyntax, TextLine};
use crate::cpp::{CppError, Kind, Token};

/// The statement's text with each reference replaced by `operand(index)`, and `%=` by `unique`.
pub(super) fn substitute(
    syntax: &StatementSyntax,
    unique: usize,
    operand: impl Fn(usize) -> String,
) -> Result<Vec<TextLine>, CppError> {
    if !syntax.is_extended {
        return Ok(syntax.lines.clone());
    }
    let substitute_line = |line: &TextLine| {
        let mut text = String::new();
        let mut rest = line.text.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let (length, index) = match after.as_bytes() {
                [b'=', ..] | [b'%' | b'{' | b'}' | b'|', ..] => {
                    text += &if after.starts_with('=') {
                        unique.to_string()
                    } else {
                        after[..1].to_owned()
                    };
                    rest = &after[1..];
                    continue;
                }
                [b'[', ..] => {
                    let close = after.find(']').unwrap_or(0);
                    let name = after.get(1..close);
                    (
                        close + 1,
                        syntax
                            .operands
                            .iter()
                            .position(|operand| Some(&*operand.name) == name),
                    )
                }
                [letter, b'[' | b'0'..=b'9', ..] if letter.is_ascii_alphabetic() => (1, None),
                _ if digits > 0 => (
                    digits,
                    after[..digits]
                        .parse()
                        .ok()
                        .filter(|&index| index < syntax.operands.len()),
                ),
                _ => {
                    text.push('%');
                    rest = after;
                    continue;
                }
            };
            text += &operand(index.ok_or_else(|| unknown(syntax, line, &after[..length]))?);
            rest = &after[length..];
        }
        Ok(TextLine {
            number: line.number,
            text: text + rest,
        })
    };
    syntax.lines.iter().map(substitute_line).collect()
}

fn unknown(syntax: &StatementSyntax, line: &TextLine, reference: &str) -> CppError {
    let text = format!("%{reference}");
    let at = Token {
        kind: Kind::Punctuation,
        line: line.number,
        ..Token::new(&text, false)
    };
    if reference.starts_with(char::is_alphabetic) {
        return CppError::new(&at, format!("the IPU has no operand modifier `{text}`"))
            .help("write `%%` for a percent sign");
    }
    let names: Vec<_> = syntax
        .operands
        .iter()
        .map(|operand| format!("`{}`", operand.name))
        .collect();
    let help = if names.is_empty() {
        "the statement has no operands".to_owned()
    } else {
        format!("the operands are {}", names.join(", "))
    };
    CppError::new(&at, format!("`{text}` names no operand")).help(help)
}

/// An instruction, directive or macro call, before macros expand.
pub(super) struct Command<'a> {
    pub(super) name: &'a str,
    pub(super) operands: &'a str,
    /// The index of its line.
    pub(super) line: usize,
}

impl<'a> Command<'a> {
    /// The start of the operands, which for `.macro` and `.purgem` is the macro's name.
    pub(super) fn first_word(&self) -> &'a str {
        self.operands
            .split([' ', '\t', ','])
            .next()
            .unwrap_or_default()
    }
}

/// The directive that would close a block which the text leaves open, to swallow later statements.
pub(super) fn unclosed(lines: &[TextLine]) -> Option<&'static str> {
    let (mut macros, mut repeats, mut conditionals) = (0, 0, 0);
    for command in commands(lines) {
        match command.name {
            ".macro" => macros += 1,
            ".endm" | ".endmacro" => macros -= 1,
            ".rept" | ".rep" | ".irp" | ".irpc" => repeats += 1,
            ".endr" => repeats -= 1,
            ".endif" => conditionals -= 1,
            name => conditionals += i32::from(name.starts_with(".if")),
        }
    }
    let open = [
        (macros, ".endm"),
        (repeats, ".endr"),
        (conditionals, ".endif"),
    ];
    open.into_iter()
        .find(|block| block.0 > 0)
        .map(|block| block.1)
}

/// The commands of the text, without labels and line comments.
pub(super) fn commands(lines: &[TextLine]) -> impl Iterator<Item = Command<'_>> {
    lines
        .iter()
        .enumerate()
        .flat_map(|(line, TextLine { text, .. })| {
            let end = [text.find('#'), text.find("//")]
                .into_iter()
                .flatten()
                .min();
            text[..end.unwrap_or(text.len())]
                .split([';', '{', '}'])
                .filter_map(move |piece| {
                    let mut piece = piece.trim();
                    while let Some((label, after)) = piece.split_once(':')
                        && !label.contains(char::is_whitespace)
                    {
                        piece = after.trim_start();
                    }
                    let (name, operands) =
                        piece.split_once(char::is_whitespace).unwrap_or((piece, ""));
                    (!name.is_empty()).then_some(Command {
                        name,
                        operands: operands.trim_start(),
                        line,
                    })
                })
        })
}
