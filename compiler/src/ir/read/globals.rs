//! Reads functions, variables, aliases and the `asm` at file scope.

use super::tokens::{Kind, Token, Tokens};
use super::{Lines, Reader, Result};
use crate::ir::{Function, Linkage, Name, Variable};

fn linkage(word: &str) -> Linkage {
    match word {
        "internal" | "private" | "appending" => Linkage::Local,
        "weak"
        | "weak_odr"
        | "linkonce"
        | "linkonce_odr"
        | "common"
        | "extern_weak"
        | "available_externally" => Linkage::Shared,
        _ => Linkage::External,
    }
}

impl<'t> Reader<'t> {
    /// A statement at file scope. The body of a function is taken from `lines`.
    pub(super) fn statement(
        &mut self,
        tokens: &mut Tokens<'t>,
        lines: &mut Lines<'t>,
    ) -> Result<()> {
        if tokens.peek().kind == Kind::Global {
            let name = tokens.next().symbol();
            tokens.expect("=")?;
            self.global(name, tokens)?;
        } else if tokens.eat("define") {
            self.function(tokens, Some(lines))?;
        } else if tokens.eat("declare") {
            self.function(tokens, None)?;
        } else if tokens.eat("module") {
            tokens.expect("asm")?;
            self.module.asm += &(tokens.string()? + "\n");
        } else {
            return tokens.expected("a definition");
        }
        Ok(())
    }

    fn function(&mut self, tokens: &mut Tokens<'t>, body: Option<&mut Lines<'t>>) -> Result<()> {
        let debug = tokens.debug();
        while tokens.peek().kind == Kind::Metadata {
            tokens.skip(1);
        }
        let linkage = linkage(tokens.peek().text);
        let result = self.result(tokens)?;
        let name = tokens.take(Kind::Global, "a function's name")?.symbol();
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        tokens.expect("(")?;
        tokens.list(")", |tokens| {
            is_variadic = tokens.eat("...");
            if !is_variadic {
                let parameter = self.parameter(tokens)?;
                let name = (tokens.peek().kind == Kind::Local).then(|| tokens.next().bare());
                self.scope.define(name, Some(&parameter.item), tokens)?;
                parameters.push(parameter);
            }
            Ok(())
        })?;
        let mut blocks = Vec::new();
        if let Some(lines) = body {
            let opens = tokens.rest().last().is_some_and(|token| token.text == "{");
            tokens.require(opens, "the first line of a definition must end in `{`")?;
            blocks = self.body(&result.item, tokens, lines)?;
        }
        let locals = self.scope.close()?;
        self.module.functions.push(Function {
            name,
            linkage,
            result,
            parameters,
            is_variadic,
            blocks,
            locals,
            debug,
        });
        Ok(())
    }

    /// What follows `@name =`.
    fn global(&mut self, name: Name, tokens: &mut Tokens<'t>) -> Result<()> {
        let (first, debug) = (tokens.peek().text, tokens.debug());
        while !matches!(tokens.peek().text, "global" | "constant" | "alias" | "") {
            tokens.skip_item();
        }
        if tokens.eat("alias") {
            return self.alias(name, tokens);
        }
        let is_constant = tokens.next().text == "constant";
        let (ty, initial) = if matches!(first, "external" | "extern_weak") {
            (self.ty(tokens)?, None)
        } else {
            let value = self.typed_value(tokens)?;
            self.scope.close()?;
            (value.ty.clone(), Some(value))
        };
        let (mut align, mut section) = (ty.align(), None);
        while !tokens.is_empty() {
            match tokens.next().text {
                "align" => align = tokens.alignment()?,
                "section" => section = Some(tokens.string()?),
                _ => {}
            }
        }
        let linkage = linkage(first);
        self.module.variables.push(Variable {
            name,
            linkage,
            is_constant,
            initial,
            align,
            section,
            debug,
        });
        Ok(())
    }

    fn alias(&mut self, name: Name, tokens: &Tokens) -> Result<()> {
        let is_target_or_offset =
            |it: &&Token| it.kind == Kind::Global || it.text == "getelementptr";
        match tokens.rest().iter().find(is_target_or_offset) {
            Some(target) if target.kind == Kind::Global => {
                self.module.aliases.insert(name, target.symbol());
                Ok(())
            }
            _ => tokens.fail("an alias must name a whole function or variable"),
        }
    }
}
