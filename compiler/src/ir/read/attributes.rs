//! Reads the attributes that decide how a value is passed, and skips all others.

use super::tokens::{Kind, Token, Tokens};
use super::types::starts_type;
use super::values::starts_value;
use super::{Reader, Result};
use crate::ir::{Passed, Type};

impl<'t> Reader<'t> {
    /// The attributes of a result, and then its type.
    pub(super) fn result(&mut self, tokens: &mut Tokens<'t>) -> Result<Passed<Type>> {
        let mut result = self.attributes(Type::Void, starts_type, tokens)?;
        result.item = self.result_type(tokens)?;
        Ok(result)
    }

    /// The type of a parameter or an argument, and then its attributes.
    pub(super) fn parameter(&mut self, tokens: &mut Tokens<'t>) -> Result<Passed<Type>> {
        let ty = self.ty(tokens)?;
        self.attributes(ty, starts_value, tokens)
    }

    fn attributes(
        &mut self,
        item: Type,
        is_end: fn(Token) -> bool,
        tokens: &mut Tokens<'t>,
    ) -> Result<Passed<Type>> {
        let mut passed = Passed {
            item,
            is_signed: false,
            by_value: None,
            align: None,
        };
        while !is_end(tokens.peek()) {
            let token = tokens.peek();
            if matches!(token.kind, Kind::Close | Kind::End) || token.text == "," {
                break;
            }
            tokens.skip_item();
            match token.text {
                "signext" => passed.is_signed = true,
                "align" => passed.align = Some(tokens.alignment()?),
                "byval" => {
                    tokens.expect("(")?;
                    passed.by_value = Some(self.sized_type(tokens)?);
                    tokens.expect(")")?;
                }
                _ => {}
            }
        }
        Ok(passed)
    }
}
