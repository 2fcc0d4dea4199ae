//! Putting the `[state]` of a case in a launched tile, and refusing what would not last.

use ipu_asm::OperandLocation;
use ipu_check::StateWord;
use ipu_emulator::{Context, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Csr, Mode, Register, RegisterFile};

use super::Bound;
use crate::build::Program;
use crate::case::{Case, Content, Entry, Setting};
use crate::error::Result;
use crate::place::Placement;

/// Why a word cannot be given, and what to do instead.
type Refusal = (String, &'static str);

/// Writes every setting, and returns the words that now count as defined.
pub(super) fn apply(
    tile: &mut Tile,
    case: &Case,
    program: &Program,
    placement: &Placement,
    operands: &[Bound],
) -> Result<Vec<(Context, StateWord)>> {
    let judge = Judge {
        case,
        program,
        operands,
    };
    let mut given = Vec::new();
    for setting in &case.state {
        let name = &setting.name;
        for &(word, content) in &setting.words {
            let bits = match content {
                Content::Bits(bits) => bits,
                Content::Address { field, offset } => match placement.fields[field].rows.first() {
                    Some(row) => row.address.0 + offset,
                    None => return name.fail("a field with no rows has no address"),
                },
            };
            for &context in contexts(setting, word, program.kind) {
                if let Some((reason, help)) = judge.refusal(context, word) {
                    let message = format!("`{}` cannot be given: {reason}", name.value);
                    return Err(name.error(message).help(help).into());
                }
                if let Some(held) = write(tile, context, word, bits).filter(|&held| held != bits) {
                    return name.fail(format!(
                        "`{}` cannot hold {bits:#x}; it would keep {held:#x}",
                        name.value
                    ));
                }
                given.push((context, word));
            }
        }
    }
    Ok(given)
}

/// Outside a sub-table, a word belongs to the contexts that have it. Where both kinds do, it belongs
/// to the kind that runs the entry.
fn contexts(setting: &Setting, word: StateWord, kind: VertexKind) -> &[Context] {
    let is_supervisors = exists(word, Mode::Supervisor)
        && (kind == VertexKind::Supervisor || !exists(word, Mode::Worker));
    match &setting.contexts {
        Some(contexts) => contexts,
        None if is_supervisors => &[Context::SUPERVISOR],
        None => &Context::WORKERS,
    }
}

fn exists(word: StateWord, mode: Mode) -> bool {
    match word {
        StateWord::Register(it) => it.file() == RegisterFile::Main || mode == Mode::Worker,
        StateWord::Csr(csr) => csr.exists_in(mode),
        StateWord::Accumulator(_) => mode == Mode::Worker,
        StateWord::Weight(_) => true,
    }
}

/// Returns what a CSR then reads as, since it may store only some bits.
fn write(tile: &mut Tile, context: Context, word: StateWord, bits: u32) -> Option<u32> {
    match word {
        StateWord::Register(register) => tile.set_register(context, register, bits),
        StateWord::Csr(csr) => {
            tile.set_csr(context, csr, bits);
            return tile.csr(context, csr).filter(|_| csr != Csr::PrngSeed);
        }
        StateWord::Accumulator(index) => {
            let mut accumulators = tile.accumulators(context);
            accumulators[index] = bits;
            tile.set_accumulators(context, accumulators);
        }
        StateWord::Weight(index) => {
            let (entry, shift) = (&mut tile.weights_mut()[index / 2], 32 * (index % 2));
            *entry = *entry & !(u64::from(u32::MAX) << shift) | u64::from(bits) << shift;
        }
    }
    None
}

struct Judge<'a> {
    case: &'a Case,
    program: &'a Program,
    operands: &'a [Bound],
}

impl Judge<'_> {
    fn refusal(&self, context: Context, word: StateWord) -> Option<Refusal> {
        let is_supervisor = context == Context::SUPERVISOR;
        match word {
            _ if !exists(word, context.mode()) => Some((
                format!("{context} has none"),
                "put it directly under `[state]`",
            )),
            StateWord::Weight(_) if self.is_for_one_worker(word) => Some((
                "all workers share the weights".into(),
                "put it directly under `[state]`",
            )),
            StateWord::Register(_) | StateWord::Csr(_)
                if is_supervisor && self.program.kind != VertexKind::Supervisor =>
            {
                Some((
                    "it is the supervisor's, which only launches this code".into(),
                    "the workers' modes come from `fp` and `fp8`, or from their own `FP_CTL`",
                ))
            }
            StateWord::Register(register) => self.register(context, register),
            StateWord::Csr(csr) => self.csr(csr),
            _ => None,
        }
    }

    fn is_for_one_worker(&self, word: StateWord) -> bool {
        let is_single = |it: &&Setting| matches!(it.contexts.as_deref(), Some(&[one]) if one != Context::SUPERVISOR);
        let mut settings = self.case.state.iter().filter(is_single);
        settings.any(|setting| setting.words.iter().any(|it| it.0 == word))
    }

    fn register(&self, context: Context, register: Register) -> Option<Refusal> {
        if !register.is_writable() {
            return Some((format!("{register} has no storage"), "leave it out"));
        }
        let is_supervisor = context == Context::SUPERVISOR;
        if is_supervisor != (self.program.kind == VertexKind::Supervisor) {
            return None;
        }
        let launched: &[Register] = match self.case.entry.value {
            Entry::Vertex { .. } if is_supervisor => &[Register::m(0), Register::SP, Register::LR],
            Entry::Vertex { .. } => &[],
            Entry::Statement(_) if !is_supervisor => &[Register::SP],
            _ => &[Register::SP, Register::LR],
        };
        if launched.contains(&register) {
            let help = "it holds the stack, the return address or the vertex state; leave it out";
            return Some((format!("the launch sets {register}"), help));
        }
        let bound = (self.operands.iter())
            .map(|bound| (&self.case.fields[bound.index].name.value, bound.registers));
        let inline = self.program.statement.iter().flat_map(|it| &it.operands);
        let inline = inline.filter_map(|operand| match operand.location {
            OperandLocation::Register(registers) => Some((&operand.name, registers)),
            OperandLocation::Constant(_) => None,
        });
        // A function's result arrives in a register that it may first use for something else.
        let is_result = |name: &String| {
            let field = self.case.fields.iter().find(|it| it.name.value == *name);
            self.program.statement.is_none()
                && field.is_some_and(|it| it.origin == crate::Origin::Returned)
        };
        let mut held = bound.chain(inline).filter(|(name, _)| !is_result(name));
        let (name, _) = held.find(|(_, registers)| registers.overlaps(register.into()))?;
        let help = "give the value under `[operands]` or `[arguments]`";
        Some((format!("{register} holds `{name}`"), help))
    }

    fn csr(&self, csr: Csr) -> Option<Refusal> {
        use Csr::*;
        let is_vertex = matches!(self.case.entry.value, Entry::Vertex { .. });
        let is_relaunched =
            self.program.kind == VertexKind::Supervisor || self.program.steps.len() > 1;
        let (reason, help) = match csr {
            Pc | WorkerBase | Worker0Base | Worker1Base | Worker2Base | Worker3Base
            | Worker4Base | Worker5Base => ("the launch sets it", "leave it out"),
            VertexBase if is_vertex || is_relaunched => (
                "the launch sets it",
                "`launch.state` pins the state of a vertex",
            ),
            FpCtl | FpSts | FpNfmt | FpScl if is_relaunched => (
                "each launch of a worker resets it",
                "give the modes with `fp` and `fp8`",
            ),
            FpIctl if !self.case.fp.is_empty() => ("`fp` sets it", "keep one of the two"),
            FpInfmt | FpIscl if self.case.fp8.is_some() => ("`fp8` sets it", "keep one of the two"),
            FpClr | Cr => (
                "it takes commands, and holds nothing",
                "`AACC = 0` clears the accumulators, and `CWEI = 0` the weights",
            ),
            Wsr | RepeatCount | RepeatFirst | RepeatEnd | CountL | CountU | Ssr | ScountL
            | ScountU | CtxtSts | DbgBrkId => ("the hardware sets it", "leave it out"),
            _ => return None,
        };
        Some((reason.into(), help))
    }
}
