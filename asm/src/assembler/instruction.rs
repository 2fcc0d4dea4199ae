//! Chooses the form of an instruction, and encodes it.

use ipu_isa::{Instruction, MAX_OPERANDS, Mode, Spelling, Target, spellings};

use super::finish::Reference;
use super::operand::{Operand, Operands};
use super::statement::Statement;
use super::value::Value;
use super::{Assembler, Switches};
use crate::source::{Outcome, Problem, Site};

/// An instruction that has no address yet.
#[derive(Clone, Copy)]
pub(super) struct Encoded {
    pub(super) instruction: Instruction,
    pub(super) site: Site,
    /// The operand that is filled in at the end.
    pub(super) reference: Option<Reference>,
}

impl Assembler<'_> {
    pub(super) fn instruction(
        &mut self,
        spellings: &'static [Spelling],
        statement: &mut Statement,
    ) -> Outcome {
        let mut operands = Operands::of(&[], statement);
        let encoded = self
            .read_operands(statement, &mut operands)
            .and_then(|()| self.encode(spellings, &operands, statement));
        let encoded = encoded.inspect_err(|_| self.skip_instruction())?;
        self.issue(encoded)
    }

    /// Takes the first spelling whose operands fit.
    fn encode(
        &mut self,
        spellings: &'static [Spelling],
        operands: &Operands,
        statement: &Statement,
    ) -> Outcome<Encoded> {
        let (site, mut refusal) = (statement.head_site(), None);
        for spelling in spellings {
            let Some(instruction) = self.fit(spelling, operands) else {
                continue;
            };
            if let Err(problem) = self.check_available(spelling, spellings, site) {
                refusal.get_or_insert(problem);
                continue;
            }
            let mut pairs = operands.as_slice().iter().zip(spelling.operands());
            let reference = pairs.find_map(|((operand, range), &kind)| match *operand {
                Operand::Register(..) => None,
                Operand::Value(value, _) => Some(Reference {
                    value,
                    kind: operand.relocation(kind)?,
                    is_data: false,
                    site: statement.site(range.clone()),
                }),
            });
            return Ok(Encoded {
                instruction,
                site,
                reference,
            });
        }
        if let Some((corrected, range)) = operands.with_main_zero(spellings[0].form())
            && spellings
                .iter()
                .any(|spelling| self.fit(spelling, &corrected).is_some())
        {
            let problem = statement.error(
                range,
                "an address is made of $m registers, so this is read as `$mzero`",
            );
            self.report.add(problem.warning());
            return self.encode(spellings, &corrected, statement);
        }
        Err(refusal.unwrap_or_else(|| self.mismatch(spellings, operands, statement)))
    }

    #[inline(always)]
    fn fit(&self, spelling: &Spelling, operands: &Operands) -> Option<Instruction> {
        let kinds = spelling.operands();
        if kinds.len() != operands.count {
            return None;
        }
        let mut fields = [0; MAX_OPERANDS];
        for ((field, &kind), (operand, _)) in fields.iter_mut().zip(kinds).zip(operands.as_slice())
        {
            if !operand.has_shape(kind) {
                return None;
            }
            *field = operand.field(kind, self.switches.contains(Switches::ANY_OPERAND));
        }
        spelling.instruction(&fields[..kinds.len()]).ok()
    }

    fn check_available(&self, spelling: &Spelling, all: &[Spelling], site: Site) -> Outcome {
        let (form, target) = (spelling.form(), self.options.target);
        if form.first_target() > target {
            let what = match all.iter().all(|other| other.form().first_target() > target) {
                true => format!("`{}`", spelling.mnemonic()),
                false => format!("`{spelling}`"),
            };
            return Err(self.wrong_target(&what, form.first_target(), site));
        }
        if !form.runs_in(self.mode) && !self.switches.contains(Switches::ANY_MODE) {
            return Err(
                match all.iter().any(|other| other.form().runs_in(self.mode)) {
                    true => self.wrong_mode(&spelling.to_string(), site),
                    false => self.wrong_mode(spelling.mnemonic(), site),
                },
            );
        }
        Ok(())
    }

    pub(super) fn wrong_target(&self, what: &str, needed: Target, site: Site) -> Problem {
        Problem::error(
            site,
            format!(
                "{what} needs {needed}, but the target is {}",
                self.options.target
            ),
        )
        .help(format!("assemble with `--target {needed}`"))
    }

    pub(super) fn wrong_mode(&self, what: &str, site: Site) -> Problem {
        let other = if self.mode == Mode::Worker {
            Mode::Supervisor
        } else {
            Mode::Worker
        };
        Problem::error(
            site,
            format!(
                "`{what}` is for {other} code, but this is {} code",
                self.mode
            ),
        )
        .help(format!(
            "put `.{other}` before code that runs in that context"
        ))
    }

    /// `ldconst`: a `setzi`, and an `or` if any of the top twelve bits is set.
    pub(super) fn load_constant(&mut self, statement: &mut Statement) -> Outcome {
        const LOW_BITS: i64 = 0xf_ffff;
        let (register, number) = self
            .constant_operands(statement)
            .inspect_err(|_| self.skip_instruction())?;
        let part = |bits| Operand::Value(Value::Number(bits), None);
        let (low, high) = (number & LOW_BITS, number & 0xffff_ffff & !LOW_BITS);
        let first = self.encode(
            spellings("setzi"),
            &Operands::of(&[register, part(low)], statement),
            statement,
        )?;
        self.issue(first)?;
        if high != 0 {
            let operands = Operands::of(&[register, register, part(high)], statement);
            let second = self.encode(spellings("or"), &operands, statement)?;
            self.issue(second)?;
        }
        Ok(())
    }

    fn constant_operands(&mut self, statement: &mut Statement) -> Outcome<(Operand, i64)> {
        if self.bundle.is_some() {
            let problem = Problem::error(statement.head_site(), "`ldconst` cannot be in a bundle");
            return Err(problem
                .help("it can be two instructions; use `setzi`, and `or` for the top 12 bits"));
        }
        let mut operands = Operands::of(&[], statement);
        self.read_operands(statement, &mut operands)?;
        let (register, value, range) = match operands.as_slice() {
            [
                (register @ Operand::Register(group, ipu_isa::Suffix::None), _),
                (Operand::Value(value, None), range),
            ] if group.count() == 1 => (*register, *value, range.clone()),
            [(Operand::Value(..), range), _] => {
                return Err(super::register::no_such_register(range.clone(), statement));
            }
            _ => {
                return Err(Problem::error(
                    statement.head_site(),
                    "`ldconst` takes one register and a constant",
                ));
            }
        };
        let number = self.symbols.number(value).map_err(|unknown| {
            let problem = self
                .symbols
                .not_constant(unknown, statement.site(range.clone()));
            problem.help(
                "`ldconst` takes a constant that is defined above it; `setzi` can load any address",
            )
        })?;
        if !(i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&number) {
            return Err(statement.error(range, format!("{number} does not fit in 32 bits")));
        }
        Ok((register, number))
    }
}
