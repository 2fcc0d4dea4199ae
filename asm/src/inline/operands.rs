//! Gives each operand of a statement its register or its constant.

use std::cell::RefCell;
use std::collections::HashMap;

use ipu_isa::abi::RegisterClass;
use ipu_isa::{Mode, Register, RegisterGroup};

use super::class;
use super::syntax::{OperandSyntax, StatementSyntax, TextLine};
use super::template::commands;
use super::{InlineOptions, OperandLocation};
use crate::cpp::{self, CppError, Declaration, Declarations, Enumerators, Token};

/// What the C++ around the statements and the caller know of their operands.
pub(super) struct Surroundings<'a> {
    pub(super) declarations: Declarations<'a>,
    pub(super) enumerators: Enumerators<'a>,
    pub(super) options: &'a InlineOptions,
    /// The value of a constant of the SDK's headers.
    pub(super) sdk: &'a dyn Fn(&str) -> Option<i64>,
    /// The constants worked out so far, by the position of their declaration.
    pub(super) constants: RefCell<HashMap<usize, i64>>,
}

/// What a constraint asks for.
#[derive(Clone, Copy)]
enum Need {
    Settled(OperandLocation),
    Register(Option<RegisterClass>),
    /// The register of this output.
    SameAs(usize),
}

/// The registers of a clobber list.
pub(super) fn clobbers(syntax: &StatementSyntax) -> Result<Vec<RegisterGroup>, CppError> {
    let registers = syntax
        .clobbers
        .iter()
        .filter(|string| !string.is_any(&["\"memory\"", "\"cc\""]));
    registers.map(register_named).collect()
}

/// The registers that a statement's operands must keep out of.
pub(super) fn reserved(
    syntax: &StatementSyntax,
    marked: &[TextLine],
    mode: Mode,
) -> Result<Vec<RegisterGroup>, CppError> {
    let mut reserved = clobbers(syntax)?;
    reserved.extend(commands(marked).flat_map(|command| class::named_registers(command.operands)));
    reserved.push(Register::SP.into());
    reserved.extend((mode == Mode::Supervisor).then_some(RegisterGroup::from(Register::LR)));
    Ok(reserved)
}

fn register_named(string: &Token) -> Result<RegisterGroup, CppError> {
    let name = string.string().unwrap_or_default();
    RegisterGroup::from_name(name.trim().trim_start_matches('$')).ok_or_else(|| {
        CppError::new(string, format!("{} is not a register", string.text))
            .help("write it like \"$m0\" or \"$a2:3\"")
    })
}

impl Surroundings<'_> {
    /// Locates the operands of the statement at the token `position`. `marked` is its text with a
    /// [`class::marker`] for each reference.
    pub(super) fn locate(
        &self,
        syntax: &StatementSyntax,
        position: usize,
        marked: &[TextLine],
        mode: Mode,
    ) -> Result<Vec<OperandLocation>, CppError> {
        let needs = syntax
            .operands
            .iter()
            .map(|operand| self.need(syntax, operand, position));
        let mut needs = needs.collect::<Result<Vec<_>, _>>()?;
        let mut candidates: Vec<_> = needs
            .iter()
            .map(|need| match *need {
                Need::Settled(OperandLocation::Constant(_)) => Vec::new(),
                Need::Settled(OperandLocation::Register(group)) => {
                    class::candidates(RegisterClass::of_group(group))
                }
                Need::Register(known) => class::candidates(known),
                Need::SameAs(_) => class::candidates(None),
            })
            .collect();
        class::infer(marked, &mut candidates);
        for (need, classes) in needs.iter_mut().zip(candidates) {
            if let Need::Register(class) = need {
                *class = classes.first().copied();
            }
        }

        check_pins(syntax, &needs, &clobbers(syntax)?)?;
        let reserved = reserved(syntax, marked, mode)?;
        // Like a compiler, let a plain output share with an input, but only when registers run short.
        allocate(syntax, &needs, &reserved, false)
            .or_else(|_| allocate(syntax, &needs, &reserved, true))
    }

    fn need(
        &self,
        syntax: &StatementSyntax,
        operand: &OperandSyntax,
        position: usize,
    ) -> Result<Need, CppError> {
        let letters = operand.constraint.trim_start_matches(['=', '+', '&']);
        let is_input = letters == operand.constraint;
        let is_output = |index: &usize| {
            syntax
                .operands
                .get(*index)
                .is_some_and(|other| other.constraint.starts_with('='))
        };
        if let Some(output) = letters
            .parse()
            .ok()
            .filter(|index| is_input && is_output(index))
        {
            return Ok(Need::SameAs(output));
        }
        if is_input && matches!(letters, "i" | "n") {
            let given = chosen(&self.options.constants, &operand.name);
            let value = given.map_or_else(
                || self.evaluate(&operand.at, &operand.expression, position, 0),
                Ok,
            )?;
            return Ok(Need::Settled(OperandLocation::Constant(value)));
        }
        if !letters.contains('r') {
            let error = CppError::new(
                &operand.at,
                format!("the constraint {} is not supported", operand.at.text),
            );
            return Err(error.help(
                "use `r`, `=r`, `=&r` or `+r` for a register, and `i` or `n` for a constant",
            ));
        }
        let declaration = self.declaration(operand, position);
        let class = chosen(&self.options.classes, &operand.name)
            .or_else(|| class::of_declaration(declaration?))
            .or_else(|| class::of_expression(&operand.expression));
        Ok(
            match declaration.and_then(|declaration| declaration.register) {
                Some(string) => Need::Settled(OperandLocation::Register(register_named(string)?)),
                None => Need::Register(class),
            },
        )
    }

    fn declaration(&self, operand: &OperandSyntax, position: usize) -> Option<&Declaration<'_>> {
        match &operand.expression[..] {
            [name] => self.declarations.find(&name.text, position),
            _ => None,
        }
    }

    /// Whether the C++ names the register of this operand.
    pub(super) fn is_pinned(&self, operand: &OperandSyntax, position: usize) -> bool {
        (self.declaration(operand, position)).is_some_and(|it| it.register.is_some())
    }

    /// Whether Graphcore's compiler would stop at an operand that we have put at `location`.
    pub(super) fn is_too_wide(
        &self,
        operand: &OperandSyntax,
        position: usize,
        location: OperandLocation,
    ) -> bool {
        let OperandLocation::Register(group) = location else {
            return false;
        };
        let declaration = self.declaration(operand, position);
        let declared = declaration.map(|it| it.type_tokens);
        let ty = declared.or_else(|| class::cast_type(&operand.expression));
        operand.constraint.contains('r')
            && !self.is_pinned(operand, position)
            && (group.count() > 2 || ty.is_some_and(class::is_too_wide))
    }

    pub(super) fn evaluate(
        &self,
        at: &Token,
        tokens: &[Token],
        position: usize,
        depth: usize,
    ) -> Result<i64, CppError> {
        cpp::evaluate(at, tokens, depth, &|name, depth| {
            let given = || {
                chosen(&self.options.constants, &name.text).ok_or_else(|| {
                    let name_text = &name.text;
                    CppError::new(name, format!("the value of `{name_text}` is not known")).help(format!(
                        "pass `--constant {name_text}=VALUE` to `ipu asm`, or give the operand a value in the case"
                    ))
                })
            };
            let Some(declaration) = self.declarations.find(&name.text, position) else {
                let known = (self.sdk)(&name.text).or_else(|| self.enumerators.get(&name.text));
                return known.map_or_else(given, Ok);
            };
            let declared_at = declaration.scope.start;
            if let Some(&value) = self.constants.borrow().get(&declared_at) {
                return Ok(value);
            }
            let is_constant = declaration
                .type_tokens
                .iter()
                .any(|token| token.is_any(&["const", "constexpr"]));
            let Some(tokens) = declaration
                .value
                .filter(|_| is_constant && !declaration.is_parameter)
            else {
                return given();
            };
            let value = self.evaluate(name, tokens, declared_at, depth)?;
            self.constants.borrow_mut().insert(declared_at, value);
            Ok(value)
        })
    }
}

fn chosen<T: Copy>(choices: &[(String, T)], name: &str) -> Option<T> {
    choices
        .iter()
        .rfind(|choice| choice.0 == name)
        .map(|choice| choice.1)
}

fn check_pins(
    syntax: &StatementSyntax,
    needs: &[Need],
    clobbers: &[RegisterGroup],
) -> Result<(), CppError> {
    for (operand, need) in syntax.operands.iter().zip(needs) {
        if let &Need::Settled(OperandLocation::Register(group)) = need
            && clobbers.iter().any(|clobber| clobber.overlaps(group))
        {
            let message = format!(
                "`{}` is pinned to {group}, which the statement clobbers",
                operand.name
            );
            return Err(CppError::new(&operand.at, message));
        }
    }
    Ok(())
}

/// Gives the widest operands their registers first, each the lowest that is free.
fn allocate(
    syntax: &StatementSyntax,
    needs: &[Need],
    reserved: &[RegisterGroup],
    may_share: bool,
) -> Result<Vec<OperandLocation>, CppError> {
    let mut locations = vec![OperandLocation::Constant(0); needs.len()];
    let mut wanted = Vec::new();
    for (index, need) in needs.iter().enumerate() {
        match *need {
            Need::Settled(location) => locations[index] = location,
            Need::Register(class) => wanted.push((index, class.unwrap_or(RegisterClass::Main))),
            Need::SameAs(_) => {}
        }
    }
    let is_tied = |index| {
        needs
            .iter()
            .any(|need| matches!(need, Need::SameAs(output) if *output == index))
    };
    let constraint = |index: usize| syntax.operands[index].constraint.as_str();
    let can_lend = |output, input| {
        may_share && constraint(output) == "=r" && !is_tied(output) && constraint(input) == "r"
    };
    wanted.sort_by_key(|&(_, class)| std::cmp::Reverse(class.shape().1));
    for (index, class) in wanted {
        let is_free = |group: &RegisterGroup| {
            let blocks = |(other, location): (usize, &OperandLocation)| {
                matches!(location, OperandLocation::Register(taken) if taken.overlaps(*group))
                    && !can_lend(index, other)
                    && !can_lend(other, index)
            };
            !reserved.iter().any(|taken| taken.overlaps(*group))
                && !locations.iter().enumerate().any(blocks)
        };
        let operand = &syntax.operands[index];
        locations[index] = OperandLocation::Register(class.groups().find(is_free).ok_or_else(|| {
            let letter = class.shape().0.letter();
            let error = CppError::new(&operand.at, format!("no ${letter} register is left for `{}`", operand.name));
            error.help("the other operands, the clobbers and the registers named in the text take them all")
        })?);
    }
    for (index, need) in needs.iter().enumerate() {
        if let Need::SameAs(output) = *need {
            locations[index] = locations[output];
        }
    }
    Ok(locations)
}
