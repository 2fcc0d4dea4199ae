//! Finds the `asm` statements among C++ tokens, and takes each apart.

use crate::cpp::{Brackets, CppError, Kind, Token, Unit, split_at};

/// The most operands of one statement, as in GCC.
const MAX_OPERANDS: usize = 30;

/// One line of a statement's text.
#[derive(Clone, Debug)]
pub(super) struct TextLine {
    /// The line of the C++ file.
    pub(super) number: u32,
    pub(super) text: String,
}

/// `[name] "constraint" (expression)`.
pub(super) struct OperandSyntax {
    pub(super) name: String,
    pub(super) constraint: String,
    pub(super) expression: Vec<Token>,
    /// The constraint's string.
    pub(super) at: Token,
}

pub(super) struct StatementSyntax {
    pub(super) lines: Vec<TextLine>,
    /// Without a colon, `%` means nothing in the text.
    pub(super) is_extended: bool,
    pub(super) operands: Vec<OperandSyntax>,
    pub(super) clobbers: Vec<Token>,
}

/// The number of each statement, and the index of its keyword. Statements that a conditional
/// leaves out are counted too, so that numbers do not depend on the target.
pub(super) fn find(unit: &Unit, brackets: &Brackets) -> Vec<(usize, usize)> {
    let skipped = unit.skipped.iter().flat_map(|(position, tokens)| {
        std::iter::repeat_n(*position, keywords(tokens, &Brackets::new(tokens)).count())
    });
    let skipped: Vec<_> = skipped.collect();
    let numbered = keywords(&unit.tokens, brackets).enumerate();
    numbered
        .map(|(index, at)| {
            (
                index + 1 + skipped.partition_point(|&position| position <= at),
                at,
            )
        })
        .collect()
}

/// Leaves out the `asm` of a declaration, which names a register or a symbol.
fn keywords(tokens: &[Token], brackets: &Brackets) -> impl Iterator<Item = usize> {
    let starts_statement = |index: usize| match tokens[..index].last() {
        Some(before) if before.is(")") => {
            let keyword = brackets
                .partner(index - 1)
                .and_then(|open| tokens[..open].last());
            keyword.is_some_and(|keyword| keyword.is_any(&["if", "constexpr", "for", "while"]))
                || tokens
                    .get(index + 1)
                    .is_some_and(|next| next.kind == Kind::Name)
        }
        Some(before) => before.is_any(&[";", "{", "}", ":", "else", "do"]),
        None => true,
    };
    (0..tokens.len()).filter(move |&index| {
        let is_own = tokens[index].line > 0;
        is_own && tokens[index].is_any(&["asm", "__asm", "__asm__"]) && starts_statement(index)
    })
}

/// Parses the statement whose keyword is at `index`.
pub(super) fn parse(
    tokens: &[Token],
    brackets: &Brackets,
    index: usize,
) -> Result<StatementSyntax, CppError> {
    let keyword = &tokens[index];
    let qualifiers = [
        "volatile",
        "__volatile",
        "__volatile__",
        "inline",
        "__inline",
        "__inline__",
    ];
    let open = index
        + 1
        + tokens[index + 1..]
            .iter()
            .take_while(|token| token.is_any(&qualifiers))
            .count();
    match tokens.get(open) {
        Some(token) if token.is("(") => {}
        Some(token) if token.is("goto") => {
            return Err(CppError::new(
                token,
                "`asm goto` cannot run without the C++ that it jumps to",
            ));
        }
        _ => return Err(CppError::new(keyword, "expected `(` after `asm`")),
    }
    let close = brackets
        .partner(open)
        .ok_or_else(|| CppError::new(&tokens[open], "this `(` is never closed"))?;
    let inner = split_colon_pairs(&tokens[open + 1..close]);
    let parts: Vec<_> = split_at(&inner, ":").collect();
    let items = |part: usize| {
        let list = parts.get(part).filter(|list| !list.is_empty());
        list.into_iter().flat_map(|list| split_at(list, ","))
    };
    if parts.len() > 4 {
        return Err(CppError::new(
            keyword,
            "too many colons: expected text, outputs, inputs and clobbers",
        ));
    }
    let mut operands: Vec<OperandSyntax> = Vec::new();
    for (item, is_output) in items(1)
        .map(|item| (item, true))
        .chain(items(2).map(|item| (item, false)))
    {
        let operand = operand(keyword, item, operands.len(), is_output)?;
        if operands.len() == MAX_OPERANDS {
            return Err(CppError::new(
                &operand.at,
                format!("a statement takes at most {MAX_OPERANDS} operands"),
            ));
        }
        if operands.iter().any(|earlier| earlier.name == operand.name) {
            return Err(CppError::new(
                &operand.at,
                format!("two operands are named `{}`", operand.name),
            ));
        }
        operands.push(operand);
    }
    let clobber = |item: &[Token]| match item {
        [string] if string.string().is_some() => Ok(string.clone()),
        _ => Err(CppError::new(
            item.first().unwrap_or(keyword),
            "expected a clobber, such as \"$a0:1\" or \"memory\"",
        )),
    };
    Ok(StatementSyntax {
        lines: lines(keyword, parts[0])?,
        is_extended: parts.len() > 1,
        operands,
        clobbers: items(3).map(clobber).collect::<Result<_, _>>()?,
    })
}

/// Outside parentheses, `::` is two colons with an empty list between them.
fn split_colon_pairs(tokens: &[Token]) -> Vec<Token> {
    let mut depth = 0;
    let mut split = Vec::new();
    for token in tokens {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        if depth == 0 && token.is("::") {
            split.extend(std::iter::repeat_n(
                token.replaced(Kind::Punctuation, ":"),
                2,
            ));
        } else {
            split.push(token.clone());
        }
    }
    split
}

fn operand(
    keyword: &Token,
    item: &[Token],
    position: usize,
    is_output: bool,
) -> Result<OperandSyntax, CppError> {
    let malformed = || {
        CppError::new(
            item.first().unwrap_or(keyword),
            "expected an operand, such as `[name] \"r\"(value)`",
        )
    };
    let (name, rest) = match item {
        [open, name, close, rest @ ..]
            if open.is("[") && name.kind == Kind::Name && close.is("]") =>
        {
            (name.text.to_string(), rest)
        }
        _ => (position.to_string(), item),
    };
    let [at, open, expression @ .., close] = rest else {
        return Err(malformed());
    };
    let constraint = at
        .string()
        .filter(|_| open.is("(") && close.is(")") && !expression.is_empty())
        .ok_or_else(malformed)?;
    if constraint.starts_with(['=', '+']) != is_output {
        let rule = if is_output {
            "an output must"
        } else {
            "an input cannot"
        };
        return Err(CppError::new(
            at,
            format!("the constraint of {rule} start with `=` or `+`"),
        ));
    }
    Ok(OperandSyntax {
        name,
        constraint,
        expression: expression.to_vec(),
        at: at.clone(),
    })
}

/// Joins adjacent literals. A line of text takes the C++ line of its first visible character.
fn lines(keyword: &Token, literals: &[Token]) -> Result<Vec<TextLine>, CppError> {
    if literals.is_empty() {
        return Err(CppError::new(keyword, "this statement has no text"));
    }
    let mut lines: Vec<TextLine> = Vec::new();
    for literal in literals {
        let text = literal.string().ok_or_else(|| {
            let error = CppError::new(
                literal,
                format!("expected a string, found `{}`", literal.text),
            );
            match literal.kind {
                Kind::Name => error.help(format!(
                    "if a header defines it, pass `-D '{}=\"...\"'`",
                    literal.text
                )),
                _ => error,
            }
        })?;
        for (index, piece) in (0..).zip(text.split('\n')) {
            let number = literal.line
                + if literal.kind == Kind::RawString {
                    index
                } else {
                    0
                };
            let piece = piece.trim_end_matches('\r');
            match lines.last_mut().filter(|_| index == 0) {
                Some(last) => {
                    if last.text.trim_start().is_empty() {
                        last.number = number;
                    }
                    last.text.push_str(piece);
                }
                None => lines.push(TextLine {
                    number,
                    text: piece.to_owned(),
                }),
            }
        }
    }
    Ok(lines)
}
