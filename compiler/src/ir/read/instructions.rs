//! Reads and checks the instructions that reach memory, call or jump.

use super::operations::{Syntax, is_operation, modifiers};
use super::tokens::{Kind, Tokens};
use super::types::is_integer;
use super::{Reader, Result};
use crate::ir::{
    Access, Asm, Call, Callee, Instruction, Label, Op, Passed, Type, Value, ValueKind,
};

/// The `, align 4` at the end of an instruction, or else the alignment of the type.
fn alignment(ty: &Type, tokens: &mut Tokens) -> Result<u32> {
    if !tokens.eat(",") {
        return Ok(ty.align());
    }
    tokens.expect("align")?;
    tokens.alignment()
}

fn asm(tokens: &mut Tokens) -> Result<Asm> {
    let mut has_effects = false;
    while tokens.peek().kind == Kind::Word {
        has_effects |= tokens.next().text == "sideeffect";
    }
    let text = tokens.string()?;
    tokens.expect(",")?;
    Ok(Asm {
        text,
        constraints: tokens.string()?,
        has_effects,
    })
}

impl<'t> Reader<'t> {
    /// An instruction of a function that returns `returned`.
    pub(super) fn instruction(
        &mut self,
        returned: &Type,
        tokens: &mut Tokens<'t>,
    ) -> Result<Instruction> {
        let debug = tokens.debug();
        tokens.drop_attachments();
        let name = (tokens.peek().kind == Kind::Local).then(|| tokens.next().bare());
        if name.is_some() {
            tokens.expect("=")?;
        }
        let word = tokens.take(Kind::Word, "an instruction")?.text;
        let (op, ty) = match word {
            "load" | "store" if tokens.eat("atomic") => {
                (Op::Other(format!("atomic {word}")), Type::Void)
            }
            "load" => self.load(tokens)?,
            "store" => (self.store(tokens)?, Type::Void),
            "alloca" => (self.alloca(tokens)?, Type::Pointer),
            "phi" => self.phi(tokens)?,
            "call" | "tail" | "musttail" | "notail" => self.call(tokens)?,
            "ret" => (self.ret(returned, tokens)?, Type::Void),
            "br" => (self.branch(tokens)?, Type::Void),
            "switch" => (self.switch(tokens)?, Type::Void),
            "unreachable" => (Op::Unreachable, Type::Void),
            _ if is_operation(word) => self.operation(word, Syntax::Instruction, tokens)?,
            _ => (Op::Other(word.to_owned()), Type::Void),
        };
        let result = if matches!(op, Op::Other(_)) {
            name.map(|name| self.scope.define(Some(name), None, tokens))
        } else {
            tokens.expect_end()?;
            tokens.require(
                name.is_none() || ty != Type::Void,
                "the instruction has no result",
            )?;
            (ty != Type::Void).then(|| self.scope.define(name, Some(&ty), tokens))
        };
        Ok(Instruction {
            result: result.transpose()?,
            ty,
            op,
            debug,
            records: Vec::new(),
        })
    }

    /// What follows the type of a load or the value of a store.
    fn access(
        &mut self,
        ty: &Type,
        is_volatile: bool,
        tokens: &mut Tokens<'t>,
    ) -> Result<(Value, Access)> {
        let pointer = self.next_operand(tokens)?;
        tokens.require(pointer.ty == Type::Pointer, "an address is not a pointer")?;
        Ok((
            pointer,
            Access {
                align: alignment(ty, tokens)?,
                is_volatile,
            },
        ))
    }

    fn load(&mut self, tokens: &mut Tokens<'t>) -> Result<(Op, Type)> {
        let is_volatile = tokens.eat("volatile");
        let ty = self.sized_type(tokens)?;
        let (pointer, access) = self.access(&ty, is_volatile, tokens)?;
        Ok((Op::Load(pointer, access), ty))
    }

    fn store(&mut self, tokens: &mut Tokens<'t>) -> Result<Op> {
        let is_volatile = tokens.eat("volatile");
        let value = self.typed_value(tokens)?;
        let (pointer, access) = self.access(&value.ty, is_volatile, tokens)?;
        Ok(Op::Store(value, pointer, access))
    }

    fn alloca(&mut self, tokens: &mut Tokens<'t>) -> Result<Op> {
        let ty = self.sized_type(tokens)?;
        let has_count = !tokens.is_empty() && tokens.ahead(1).text != "align";
        let count = has_count.then(|| self.next_operand(tokens)).transpose()?;
        tokens.require(
            count.iter().all(|it| is_integer(&it.ty)),
            "a count is not an integer",
        )?;
        let align = alignment(&ty, tokens)?;
        Ok(Op::Alloca(ty, count, align))
    }

    fn phi(&mut self, tokens: &mut Tokens<'t>) -> Result<(Op, Type)> {
        modifiers(tokens);
        let ty = self.sized_type(tokens)?;
        let sources = tokens.list("", |tokens| {
            tokens.expect("[")?;
            let value = self.value(ty.clone(), tokens)?;
            tokens.expect(",")?;
            let label = self.scope.label(tokens)?;
            if matches!(value.kind, ValueKind::Local(_)) {
                self.scope.move_use(label);
            }
            tokens.expect("]")?;
            Ok((value, label))
        })?;
        Ok((Op::Phi(sources), ty))
    }

    fn call(&mut self, tokens: &mut Tokens<'t>) -> Result<(Op, Type)> {
        let ty = self.result(tokens)?.item;
        let mut is_variadic = false;
        if tokens.peek().text == "(" {
            is_variadic = tokens.ahead(tokens.after(0) - 2).text == "...";
            tokens.skip_item();
        }
        let callee = if tokens.eat("asm") {
            Callee::Asm(asm(tokens)?)
        } else {
            Callee::Value(self.value(Type::Pointer, tokens)?)
        };
        tokens.expect("(")?;
        let arguments = tokens.list(")", |tokens| self.argument(tokens))?;
        while !tokens.is_empty() && tokens.peek().text != "[" {
            tokens.skip_item();
        }
        let mut bundles = Vec::new();
        if tokens.eat("[") {
            bundles = tokens.list("]", |tokens| {
                let name = tokens.string()?;
                tokens.expect("(")?;
                Ok((name, self.typed_values(")", tokens)?))
            })?;
        }
        Ok((
            Op::Call(Box::new(Call {
                callee,
                arguments,
                is_variadic,
                bundles,
            })),
            ty,
        ))
    }

    fn argument(&mut self, tokens: &mut Tokens<'t>) -> Result<Passed<Value>> {
        let Passed {
            item: ty,
            is_signed,
            by_value,
            align,
        } = self.parameter(tokens)?;
        let item = if ty == Type::Void {
            while !matches!(tokens.peek().text, "," | ")" | "") {
                tokens.skip_item();
            }
            Value {
                ty,
                kind: ValueKind::Undefined,
            }
        } else {
            self.value(ty, tokens)?
        };
        Ok(Passed {
            item,
            is_signed,
            by_value,
            align,
        })
    }

    fn ret(&mut self, returned: &Type, tokens: &mut Tokens<'t>) -> Result<Op> {
        let ty = self.ty(tokens)?;
        tokens.require(ty == *returned, "the function returns another type")?;
        let value = (ty != Type::Void).then(|| self.value(ty, tokens));
        Ok(Op::Return(value.transpose()?))
    }

    /// `label %name`.
    fn target(&self, tokens: &mut Tokens<'t>) -> Result<Label> {
        tokens.expect("label")?;
        let label = self.scope.label(tokens)?;
        tokens.require(label != 0, "a jump leads to the function's entry")?;
        Ok(label)
    }

    fn next_target(&self, tokens: &mut Tokens<'t>) -> Result<Label> {
        tokens.expect(",")?;
        self.target(tokens)
    }

    fn branch(&mut self, tokens: &mut Tokens<'t>) -> Result<Op> {
        if !tokens.eat("i1") {
            return Ok(Op::Jump(self.target(tokens)?));
        }
        let condition = self.value(Type::Int(1), tokens)?;
        Ok(Op::Branch(
            condition,
            self.next_target(tokens)?,
            self.next_target(tokens)?,
        ))
    }

    fn switch(&mut self, tokens: &mut Tokens<'t>) -> Result<Op> {
        let value = self.typed_value(tokens)?;
        tokens.require(is_integer(&value.ty), "a switch is not on an integer")?;
        let (default, mut cases) = (self.next_target(tokens)?, Vec::new());
        tokens.expect("[")?;
        while !tokens.eat("]") {
            let case = self.typed_value(tokens)?;
            let fits = case.ty == value.ty && matches!(case.kind, ValueKind::Bits(_));
            tokens.require(fits, "a case is not a number of the switch's type")?;
            cases.push((case, self.next_target(tokens)?));
        }
        Ok(Op::Switch(value, default, cases))
    }
}
