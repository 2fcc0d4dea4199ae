//! Reads what is said of variables: `#dbg_*` records, and before clang 19 calls of `llvm.dbg.*`.

use super::Reader;
use super::tokens::{Kind, Token, Tokens};
use crate::ir::{NodeId, Record, Value, ValueKind};

/// Such as `value` or `declare`, if the statement is a record.
pub(super) fn kind<'t>(tokens: &Tokens<'t>) -> Option<&'t str> {
    let start = usize::from(tokens.peek().text == "tail");
    match [0, 1, 2].map(|distance| tokens.ahead(start + distance).text) {
        ["call", "void", callee] => callee.strip_prefix("@llvm.dbg."),
        [first, ..] => first.strip_prefix("#dbg_"),
    }
}

fn node(token: &Token) -> Option<NodeId> {
    let number = (token.kind == Kind::Metadata).then(|| token.bare().parse().ok())?;
    number.map(NodeId)
}

impl<'t> Reader<'t> {
    /// A record of a function whose instructions have been read. There is none for a label.
    pub(super) fn record(&mut self, tokens: &mut Tokens<'t>) -> Option<Record> {
        let kind = kind(tokens)?;
        let location = tokens.debug();
        let all = tokens.rest();
        let location = location.or_else(|| all.iter().rev().find_map(node))?;
        let at = all.iter().position(|it| it.text == "!DIExpression")?;
        let variable = all[..at].iter().rev().find_map(node)?;
        let words = all[at + 1..].iter().skip(1).take_while(|it| it.text != ")");
        let expression = words.filter(|it| it.text != ",").map(|it| it.text.into());
        let expression = expression.collect();
        tokens.skip(all.iter().position(|it| it.text == "(")? + 1);
        tokens.eat("metadata");
        Some(Record {
            variable,
            location,
            is_in_memory: kind != "value",
            operand: self.recorded(tokens).filter(|_| kind != "assign"),
            expression,
        })
    }

    fn recorded(&mut self, tokens: &mut Tokens<'t>) -> Option<Value> {
        let ty = self.sized_type(tokens).ok()?;
        if tokens.peek().kind == Kind::Local {
            let kind = ValueKind::Local(self.scope.find(tokens.peek().bare(), &ty)?);
            return Some(Value { ty, kind });
        }
        self.value(ty, tokens).ok()
    }
}
