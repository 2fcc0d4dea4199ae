//! Reads an expression by precedence climbing. The precedences are C's, with gdb's `@`.

use std::sync::Arc;

use ipu_emulator::Context;
use ipu_isa::RegisterGroup;
use ipu_isa::abi::FieldType;

use super::error::{ExprError, Result};
use super::token::{Kind, Token, syntax, tokens};
use super::tree::{Arithmetic, Binary, Cast, Node, Tree, Unary};
use crate::data::Literal;

/// The two limits bound the recursion of the parser, and of all that walks a tree.
const MAX_NESTING: usize = 48;
const MAX_OPERATORS: usize = 128;

pub(super) fn expression(text: &str) -> Result<Tree> {
    let tokens = tokens(text)?;
    let mut parser = Parser {
        rest: &tokens,
        nesting: 0,
        operators: 0,
    };
    let tree = parser.choice()?;
    match parser.rest.first() {
        None => Ok(tree),
        Some(token) if token.text == "=" => syntax("`=` cannot be used here; `==` compares"),
        Some(_) => Err(parser.expected("an operator")),
    }
}

/// The text on both sides of the `=` of an assignment.
pub(super) fn sides(text: &str) -> Result<(&str, &str)> {
    match tokens(text)?.iter().find(|token| token.text == "=") {
        Some(token) => Ok((&text[..token.start], &text[token.start + 1..])),
        None => syntax("an assignment is written `TARGET = VALUE`"),
    }
}

/// An operator, and how tightly it binds.
fn binary(mark: &str) -> Option<(Binary, u8)> {
    use {Arithmetic::*, std::cmp::Ordering::*};
    Some(match mark {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "|" => (Binary::Arithmetic(BitOr), 3),
        "^" => (Binary::Arithmetic(BitXor), 4),
        "&" => (Binary::Arithmetic(BitAnd), 5),
        "==" => (Binary::Compare(&[Some(Equal)]), 6),
        "!=" => (Binary::Compare(&[Some(Less), Some(Greater), None]), 6),
        "<" => (Binary::Compare(&[Some(Less)]), 7),
        "<=" => (Binary::Compare(&[Some(Less), Some(Equal)]), 7),
        ">" => (Binary::Compare(&[Some(Greater)]), 7),
        ">=" => (Binary::Compare(&[Some(Greater), Some(Equal)]), 7),
        "<<" => (Binary::Arithmetic(ShiftLeft), 8),
        ">>" => (Binary::Arithmetic(ShiftRight), 8),
        "@" => (Binary::Repeat, 9),
        "+" => (Binary::Arithmetic(Add), 10),
        "-" => (Binary::Arithmetic(Subtract), 10),
        "*" => (Binary::Arithmetic(Multiply), 11),
        "/" => (Binary::Arithmetic(Divide), 11),
        "%" => (Binary::Arithmetic(Remainder), 11),
        _ => return None,
    })
}

fn context(name: &str) -> Result<Context> {
    let number = name.strip_prefix("worker").or(name.strip_prefix('w'));
    let worker = number.and_then(|digits| Context::WORKERS.get(digits.parse::<usize>().ok()?));
    match (name, worker) {
        ("s" | "supervisor", _) => Ok(Context::SUPERVISOR),
        (_, Some(&worker)) => Ok(worker),
        _ => syntax(format!(
            "`{name}` is not a context; write `w0` to `w5`, or `supervisor`"
        )),
    }
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
    nesting: usize,
    operators: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> ExprError {
        ExprError::Syntax(match self.rest.first() {
            Some(token) => format!("expected {what} before `{}`", token.text.escape_debug()),
            None => format!("expected {what} at the end"),
        })
    }

    fn takes(&mut self, mark: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.text == mark);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn require(&mut self, mark: &str) -> Result<()> {
        match self.takes(mark) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{mark}`"))),
        }
    }

    fn operator(&mut self, node: Node) -> Result<Tree> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return syntax(format!(
                "an expression has at most {MAX_OPERATORS} operators"
            ));
        }
        Ok(Arc::new(node))
    }

    fn nested(&mut self, read: fn(&mut Self) -> Result<Tree>) -> Result<Tree> {
        if self.nesting == MAX_NESTING {
            return syntax(format!("an expression nests at most {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let tree = read(self);
        self.nesting -= 1;
        tree
    }

    fn choice(&mut self) -> Result<Tree> {
        let condition = self.chain(1)?;
        if !self.takes("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::choice)?;
        self.require(":")?;
        let no = self.nested(Self::choice)?;
        self.operator(Node::Choice(condition, yes, no))
    }

    /// Operands with operators between them that bind at least this tightly.
    fn chain(&mut self, loosest: u8) -> Result<Tree> {
        let mut left = self.unary()?;
        while let Some((operator, level)) = self.rest.first().and_then(|token| binary(token.text))
            && level >= loosest
        {
            self.rest = &self.rest[1..];
            let right = self.chain(level + 1)?;
            left = self.operator(Node::Binary(operator, left, right))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Tree> {
        const PREFIXES: [(&str, Unary); 5] = [
            ("-", Unary::Negate),
            ("!", Unary::Not),
            ("~", Unary::Complement),
            ("*", Unary::Contents),
            ("&", Unary::AddressOf),
        ];
        if let Some(&(_, operator)) = PREFIXES.iter().find(|(mark, _)| self.takes(mark)) {
            let operand = self.nested(Self::unary)?;
            return match (operator, &*operand) {
                // So that a long list of negative numbers stays within the limit.
                (Unary::Negate, Node::Number(_)) => Ok(Arc::new(Node::Unary(operator, operand))),
                _ => self.operator(Node::Unary(operator, operand)),
            };
        }
        if let Some(cast) = self.cast() {
            let operand = self.nested(Self::unary)?;
            return self.operator(Node::Cast(cast, operand));
        }
        self.postfix()
    }

    /// Reads `(TYPE)` or `(TYPE*)`, if that is next.
    fn cast(&mut self) -> Option<Cast> {
        let [Token { text: "(", .. }, inside @ ..] = self.rest else {
            return None;
        };
        let words = inside.iter();
        let words = words.take_while(|token| token.kind == Kind::Word || token.text == "::");
        let mut words: Vec<_> = words.map(|token| token.text).collect();
        let after = &inside[words.len()..];
        let stars = after.iter().take_while(|token| token.text == "*").count();
        let ([Token { text: ")", .. }, rest @ ..], false) = (&after[stars..], words.is_empty())
        else {
            return None;
        };
        words.retain(|word| !matches!(*word, "const" | "struct"));
        let name = words.join(" ").replace(" :: ", "::");
        let operand_follows = rest.first().is_some_and(|token| {
            token.text == "(" || !matches!(token.kind, Kind::Mark | Kind::Member)
        });
        let cast = match (name.parse::<FieldType>(), stars) {
            (Ok(ty), 1) => Cast::Pointer(Some(ty.element)),
            (Ok(ty), 0) => Cast::Value(ty.element),
            (_, 1) if name == "void" => Cast::Pointer(None),
            (_, 0) if !operand_follows && name != "double" => return None,
            _ => Cast::Named(name, stars),
        };
        self.rest = rest;
        Some(cast)
    }

    fn postfix(&mut self) -> Result<Tree> {
        let mut tree = self.primary()?;
        loop {
            let node = if self.takes("[") {
                let index = self.nested(Self::choice)?;
                self.require("]")?;
                Node::Index(tree, index)
            } else if self.takes("->") {
                let name = self.word().ok_or_else(|| self.expected("a member"))?;
                let object = self.operator(Node::Unary(Unary::Contents, tree))?;
                Node::Member(object, self.member(name))
            } else if let [member, rest @ ..] = self.rest
                && member.kind == Kind::Member
            {
                self.rest = rest;
                Node::Member(tree, self.member(&member.text[1..]))
            } else if self.takes("(") {
                return syntax("an expression cannot call a function, other than `size()`");
            } else {
                return Ok(tree);
            };
            tree = self.operator(node)?;
        }
    }

    fn word(&mut self) -> Option<&'a str> {
        let (word, rest) = self
            .rest
            .split_first()
            .filter(|it| it.0.kind == Kind::Word)?;
        self.rest = rest;
        Some(word.text)
    }

    /// A name that starts with `first` and goes on with any `::NAME`.
    fn qualified(&mut self, first: &str) -> String {
        let mut name = first.to_owned();
        while let [Token { text: "::", .. }, word, rest @ ..] = self.rest
            && word.kind == Kind::Word
        {
            name = format!("{name}::{}", word.text);
            self.rest = rest;
        }
        name
    }

    /// The name of a member. `size()` is the same as `size`.
    fn member(&mut self, first: &str) -> String {
        if let ("size", [Token { text: "(", .. }, Token { text: ")", .. }, rest @ ..]) =
            (first, self.rest)
        {
            self.rest = rest;
        }
        self.qualified(first)
    }

    fn primary(&mut self) -> Result<Tree> {
        if self.takes("(") {
            let inner = self.nested(Self::choice)?;
            return self.require(")").map(|()| inner);
        }
        if self.takes("{") {
            let mut items = vec![self.nested(Self::choice)?];
            while self.takes(",") {
                items.push(self.nested(Self::choice)?);
            }
            return self.require("}").map(|()| Arc::new(Node::List(items)));
        }
        let [Token { kind, text, .. }, ref rest @ ..] = *self.rest else {
            return Err(self.expected("a value"));
        };
        let is_qualified = |tokens: &[Token]| matches!(tokens, [Token { text: "::", .. }, word, ..] if word.kind == Kind::Word);
        let node = match (kind, text) {
            _ if is_qualified(self.rest) => return Ok(Arc::new(Node::Name(self.qualified("")))),
            (Kind::Word, _) if is_qualified(rest) && context(text).is_err() => {
                self.rest = rest;
                return Ok(Arc::new(Node::Name(self.qualified(text))));
            }
            (Kind::Mark, _) => return Err(self.expected("a value")),
            (Kind::Member, _) => return syntax(format!("write a name with a dot as `'{text}'`")),
            (Kind::Word, _) if rest.first().is_some_and(|next| next.text == "::") => {
                self.rest = &rest[1..];
                let (context, inner) = (context(text)?, self.nested(Self::postfix)?);
                return self.operator(Node::In(context, inner));
            }
            (Kind::Number(number), _) => Node::Number(number),
            (Kind::Word, "inf") => Node::Number(Literal::Float(f64::INFINITY)),
            (Kind::Word, "nan") => Node::Number(Literal::Float(f64::NAN)),
            (Kind::Word, "true" | "false" | "nullptr") => {
                Node::Number(Literal::Integer((text == "true").into()))
            }
            (Kind::Word, _) => Node::Name(text.to_owned()),
            (Kind::Quoted, _) => Node::Name(text[1..text.len() - 1].to_owned()),
            (Kind::Dollar, _) => match RegisterGroup::from_name(&text[1..]) {
                Some(group) => Node::Registers(group),
                None => Node::Dollar(text[1..].to_owned()),
            },
        };
        self.rest = rest;
        Ok(Arc::new(node))
    }
}
