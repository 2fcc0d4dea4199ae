//! Inline `asm`: its operands, and what its text does to them.
//!
//! Real statements write their inputs, set outputs early and use registers that they do not
//! declare, so the text is read and all that it can write counts as changed.

use std::ops::Range;

use ipu_isa::{
    Class, Lane, OperandKind, Register, RegisterFile, RegisterGroup, Spelling, spellings,
};

use super::super::code::{Home, Machine, Memory, Op, Piece, Registers, Unit};
use super::values::{is_aggregate, members, word_count};
use super::{Legaliser, Result, Words};
use crate::ir::{Asm, Cast, Passed, Type, Value};

/// What `$N` stands for.
#[derive(Clone)]
enum Operand {
    Output(Range<usize>),
    Input(Range<usize>),
    Constant(String),
}

/// The registers behind the name of an ARM register, as the front end rewrote them.
fn registers(name: &str) -> Option<Vec<Register>> {
    let count = 1 << "sdq".find(name.chars().next()?)?;
    let first = name[1..]
        .parse::<u8>()
        .ok()?
        .checked_mul(count)
        .filter(|&it| it < 32)?;
    let register = |index| {
        if index < 16 {
            Register::m(index)
        } else {
            Register::a(index)
        }
    };
    Some((first..first + count).map(register).collect())
}

fn homes(constraint: &str, ty: &Type) -> Result<Vec<Home>> {
    let count = word_count(ty);
    if let Some(name) = constraint
        .strip_prefix('{')
        .and_then(|it| it.strip_suffix('}'))
    {
        let group = registers(name).filter(|it| it.len() == count);
        let group = group.ok_or("a variable does not fit the register that it is pinned to")?;
        return Ok(group.into_iter().map(Home::Register).collect());
    }
    let is_float = matches!(ty.lane(), Type::Half | Type::Float);
    if !constraint.contains('r') || constraint.contains('*') {
        return Err(format!(
            "the constraint `{constraint}` is not supported; use `r`, `i` or `n`"
        ));
    } else if is_aggregate(ty) || !(matches!(count, 1 | 2) || is_float && count == 4) {
        return Err(format!(
            "an operand of {} bytes fits no register",
            ty.size()
        ));
    }
    Ok(vec![
        Home::File(if is_float {
            RegisterFile::Aux
        } else {
            RegisterFile::Main
        });
        count
    ])
}

/// Splits a text into what is literal and the numbers of the operands between.
fn references(text: &str, unique: usize) -> Result<Vec<(String, Option<usize>)>> {
    let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        literal.push_str(before);
        let digits = after
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(after.len());
        let inner;
        (inner, rest) = match after.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some(braced) => braced,
            None => after
                .split_at_checked(digits.max(1))
                .unwrap_or(("$", after)),
        };
        match (inner, inner.trim_end_matches(":c").parse()) {
            ("$", _) => literal.push('$'),
            (":uid", _) => literal.push_str(&unique.to_string()),
            (_, Ok(number)) => parts.push((std::mem::take(&mut literal), Some(number))),
            _ => return Err("modifiers of `asm` operands are not supported".into()),
        }
    }
    parts.push((literal + rest, None));
    Ok(parts)
}

/// One instruction, directive or macro call. In its operands, `\0N\0` stands for operand N.
struct Command<'a> {
    name: &'a str,
    operands: Vec<&'a str>,
}

fn commands(text: &str) -> Vec<Command<'_>> {
    let lines = text
        .lines()
        .map(|line| line.split('#').next().and_then(|it| it.split("//").next()));
    let statements = lines.flatten().flat_map(|line| line.split([';', '{', '}']));
    let command = |statement: &'_ str| -> Option<Range<usize>> {
        let is_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let mut rest = statement.trim_start();
        while let Some(after) = rest.trim_start_matches(is_name).strip_prefix(':') {
            rest = after.trim_start();
        }
        (!rest.is_empty()).then(|| statement.len() - rest.len()..statement.len())
    };
    let statements = statements.filter_map(|it| command(it).map(|range| &it[range]));
    statements
        .map(|statement| {
            let (name, operands) = statement
                .split_once(char::is_whitespace)
                .unwrap_or((statement, ""));
            let operands = operands
                .split(',')
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .collect();
            Command { name, operands }
        })
        .collect()
}

/// What must come before a statement whose author counted on its address to align an `rpt` body.
fn padding(text: &str) -> Option<&'static str> {
    let commands = commands(text);
    let before = commands.iter().position(|it| it.name == "rpt")?;
    let head = &text[..commands[before].name.as_ptr().addr() - text.as_ptr().addr()];
    let is_bundled = head.rfind('{') > head.rfind('}');
    let is_counted = commands[..before]
        .iter()
        .all(|it| !spellings(it.name).is_empty());
    (is_counted && !is_bundled).then_some([".balign 8\n  nop\n  ", ".balign 8\n  "][before % 2])
}

fn mentioned(operand: &str) -> impl Iterator<Item = usize> {
    operand
        .split('\0')
        .skip(1)
        .step_by(2)
        .filter_map(|it| it.parse().ok())
}

/// The registers that a text names itself.
fn named(text: &str) -> impl Iterator<Item = RegisterGroup> {
    text.split('$').skip(1).filter_map(|after| {
        let end = after.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let name = &after[..end.unwrap_or(after.len())];
        RegisterGroup::from_name(name)
            .or_else(|| RegisterGroup::from_name(name.rsplit_once(':')?.0))
    })
}

impl Command<'_> {
    /// The ways to read it, given the file of each operand that is a register.
    fn readings(&self, file_of: &impl Fn(usize) -> Option<RegisterFile>) -> Vec<&'static Spelling> {
        let fits = |(kind, text): (&OperandKind, &&str)| {
            let file = mentioned(text).find_map(file_of);
            let given = file.or_else(|| Some(named(text).next()?.first().file()));
            match *kind {
                OperandKind::Register { file, .. } => given == Some(file),
                _ => given.is_none(),
            }
        };
        let all = spellings(self.name)
            .iter()
            .filter(|it| it.operands().len() == self.operands.len());
        all.filter(|it| it.operands().iter().zip(&self.operands).all(fits))
            .collect()
    }
}

impl Legaliser<'_, '_> {
    pub(super) fn asm(
        &mut self,
        asm: &Asm,
        arguments: &[Passed<Value>],
        ty: &Type,
    ) -> Result<Words> {
        let outputs: Vec<&Type> = match ty {
            Type::Struct(_) => members(ty).map(|it| it.0).collect(),
            Type::Void => Vec::new(),
            _ => vec![ty],
        };
        let (mut machine, mut operands, mut uses) = (Machine::default(), Vec::new(), Vec::new());
        let (mut results, mut arguments) = (outputs.iter(), arguments.iter().map(|it| &it.item));
        let missing = "an operand of `asm` must be a register or a constant";
        for constraint in asm.constraints.split(',').filter(|it| !it.is_empty()) {
            if let Some(name) = constraint
                .strip_prefix("~{")
                .and_then(|it| it.strip_suffix('}'))
            {
                machine.clobbers.extend(registers(name).unwrap_or_default());
                if name == "memory" {
                    machine.memory = Memory::Volatile;
                }
            } else if let Some(constraint) = constraint.strip_prefix('=') {
                let start = machine.def_homes.len();
                machine.def_homes.extend(homes(
                    constraint.trim_start_matches('&'),
                    results.next().ok_or(missing)?,
                )?);
                let range = start..machine.def_homes.len();
                machine
                    .early
                    .extend(range.clone().filter(|_| constraint.starts_with('&')));
                operands.push(Operand::Output(range));
            } else {
                let value = arguments.next().ok_or(missing)?;
                let operand =
                    self.asm_input(constraint, value, &operands, &mut machine, &mut uses)?;
                operands.push(operand);
            }
        }
        let all_homes = machine.def_homes.iter().chain(&machine.use_homes);
        if all_homes
            .clone()
            .any(|home| home.file() == RegisterFile::Aux)
        {
            self.need_aux()?;
        }
        if all_homes.clone().any(|home| matches!(*home, Home::Register(it) if !Registers::allocatable().any(|free| free == it))) {
            return Err("a variable can be pinned only to `$m0` to `$m10`, or `$a0` to `$a7`".into());
        }
        let mut marked = String::new();
        for (literal, number) in references(&asm.text, self.program.unique())? {
            self.program
                .mention(self.job.module, &literal, self.job.mode, self.f.place)?;
            marked += &literal;
            machine.pieces.push(Piece::Text(literal));
            if let Some(number) = number {
                marked += &format!("\0{number}\0");
                machine
                    .pieces
                    .push(match operands.get(number).ok_or(missing)?.clone() {
                        Operand::Output(range) => Piece::Defs(range),
                        Operand::Input(range) => Piece::Uses(range),
                        Operand::Constant(text) => Piece::Text(text),
                    });
            }
        }
        (machine.has_effects, machine.has_state) = (asm.has_effects || outputs.is_empty(), true);
        study(&marked, &operands, &mut machine);
        if let Some(padding) = padding(&marked) {
            machine.pieces.insert(0, Piece::Text(padding.into()));
        }
        let count = machine.def_homes.len();
        let mut defs = self
            .f
            .produce(Op::Machine(machine.into()), count, &uses)
            .into_iter();
        let result = |ty: &&Type| {
            let words: Words = defs.by_ref().take(word_count(ty)).collect();
            if **ty == Type::Half {
                self.f.narrow(&words)
            } else {
                self.decode(ty, &words)
            }
        };
        Ok(outputs.iter().flat_map(result).collect())
    }

    fn asm_input(
        &mut self,
        constraint: &str,
        value: &Value,
        earlier: &[Operand],
        machine: &mut Machine,
        uses: &mut Words,
    ) -> Result<Operand> {
        let mut words = self.value(value)?;
        if constraint.chars().all(|it| "inXs".contains(it)) {
            let low = self.fill_sign(&words, value.ty.bits()).first().copied();
            let low = if value.ty.bits() == 1 {
                words.first().copied()
            } else {
                low
            };
            let constant = low.and_then(|word| self.f[word].constant);
            let constant = constant.ok_or("an `i` or `n` operand is not a constant here")?;
            return Ok(Operand::Constant(self.f.spell(constant)));
        }
        // Graphcore's compiler gives a lone half as a float.
        if value.ty == Type::Half {
            words = self.convert(Cast::Float, &Type::Half, &words, &Type::Float)?;
        }
        let range = uses.len()..uses.len() + words.len();
        match constraint.parse().map(|number: usize| earlier.get(number)) {
            Ok(Some(Operand::Output(output))) if output.len() == words.len() => {
                machine.ties.extend(output.clone().zip(range.clone()));
                machine
                    .use_homes
                    .extend_from_slice(&machine.def_homes[output.clone()]);
            }
            Ok(_) => return Err("tied operands of `asm` differ in size".into()),
            Err(_) => machine.use_homes.extend(homes(constraint, &value.ty)?),
        }
        uses.extend(words);
        Ok(Operand::Input(range))
    }
}

/// Adds what the text shows to what the statement declares.
fn study(text: &str, operands: &[Operand], machine: &mut Machine) {
    let file_of = |number: usize| match operands.get(number)? {
        Operand::Output(range) => Some(machine.def_homes[range.start].file()),
        Operand::Input(range) => Some(machine.use_homes[range.start].file()),
        Operand::Constant(_) => None,
    };
    let commands = commands(text);
    let readings: Vec<_> = commands.iter().map(|it| it.readings(&file_of)).collect();
    for (command, readings) in commands.iter().zip(&readings) {
        for (position, text) in command.operands.iter().enumerate() {
            machine.clobbers.extend(
                named(text)
                    .flat_map(RegisterGroup::registers)
                    .filter(|it| it.is_writable()),
            );
            // What is not an instruction is a macro, which may write any of its arguments.
            let is_written = readings
                .first()
                .is_none_or(|it| it.form().writes_operand(position));
            for number in mentioned(text).filter(|_| is_written) {
                let Some(Operand::Input(range)) = operands.get(number) else {
                    continue;
                };
                for input in range.clone() {
                    if machine.ties.iter().all(|tie| tie.1 != input) {
                        machine.ties.push((machine.def_homes.len(), input));
                        machine.def_homes.push(machine.use_homes[input]);
                    }
                }
            }
        }
    }
    let is_bare = !text.contains(['{', '#', ';', '/'])
        && commands
            .first()
            .is_some_and(|it| text.trim().starts_with(it.name));
    if let ([readings], true) = (
        &readings[..],
        is_bare && machine.clobbers == Registers::default(),
    ) && let Some(form) = readings.first().map(|it| it.form())
        && form.class() == Class::Plain
        && form.can_co_issue()
    {
        machine.unit = if form.lane() == Lane::Main {
            Unit::Main
        } else {
            Unit::Aux
        };
        if form.lane() == Lane::Main
            && (form.mnemonic().starts_with("ld") || form.mnemonic().starts_with("st"))
        {
            machine.memory = Memory::Volatile;
        }
        return;
    }
    // Outputs share no register with inputs, while there are enough.
    for file in [RegisterFile::Main, RegisterFile::Aux] {
        let untied =
            (0..machine.def_homes.len()).filter(|&def| machine.ties.iter().all(|tie| tie.0 != def));
        let untied: Vec<_> = untied
            .filter(|&def| machine.def_homes[def] == Home::File(file))
            .collect();
        let inputs = machine
            .use_homes
            .iter()
            .filter(|home| home.file() == file)
            .count();
        let free = Registers::allocatable()
            .filter(|&it| it.file() == file && !machine.clobbers.contains(it));
        if untied.len() + inputs <= free.count() {
            machine.early.extend(untied);
        }
    }
}
