//! The ways to write an instruction: each form under its own mnemonic, and the aliases.

use crate::instruction::check;
use crate::operand::shorthand::*;
use crate::{Form, Instruction, MAX_OPERANDS, OperandError, OperandKind, forms};
use Source::{Fixed, Negated, Written};
use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

/// Where an operand of the form comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Written(usize),
    Negated(usize),
    Fixed(i64),
}

/// One way to write a form. `ldconst` is not one, as it can stand for two instructions.
#[derive(Clone, Debug)]
pub struct Spelling {
    mnemonic: &'static str,
    operands: Vec<OperandKind>,
    form: &'static Form,
    sources: Vec<Source>,
}

const SAME: &[Source] = &[Written(0), Written(1), Written(2), Written(3), Written(4)];
const ZERO: Source = Fixed(15);
const ZEROS: Source = Fixed(14);

/// The alias, the mnemonic and operands of its form, and where those operands come from.
type Alias = (
    &'static str,
    &'static str,
    &'static [OperandKind],
    &'static [Source],
);

/// Aliases that read better than their forms, so the printer uses them.
#[rustfmt::skip]
const PREFERRED: &[Alias] = &[
    ("nop", "setzi", &[M, Absolute(20)], &[Fixed(14), Fixed(0)]),
    ("fnop", "setzi", &[A, Absolute(20)], &[Fixed(13), Fixed(0)]),
    ("zero", "or", &[M, M, M], &[Written(0), ZERO, ZERO]),
    ("zero", "or", &[A, A, A], &[Written(0), ZERO, ZERO]),
    ("zero", "or64", &[A2, A2, A2], &[Written(0), ZEROS, ZEROS]),
    ("mov", "or", &[M, M, Unsigned(12)], &[Written(0), Written(1), Fixed(0)]),
    ("mov", "or", &[A, A, Unsigned(12)], &[Written(0), Written(1), Fixed(0)]),
    ("mov", "atom", &[M, A], SAME),
    ("mov", "or64", &[A2, A2, A2], &[Written(0), Written(1), ZEROS]),
    ("swap16", "roll16", &[M, M, M], &[Written(0), Written(1), Written(1)]),
    ("swap16", "roll16", &[A, A, A], &[Written(0), Written(1), Written(1)]),
    ("strap", "put", &[Unsigned(8), M], &[Fixed(255), ZERO]),
];

#[rustfmt::skip]
const OTHER: &[Alias] = &[
    ("movnz", "movz", &[M, M, M], SAME),
    ("get", "uget", &[A, Unsigned(8)], SAME),
    ("put", "uput", &[Unsigned(8), A], SAME),
    ("adds", "add", &[M, M, Signed(16)], SAME),
    ("addz", "add", &[M, M, Unsigned(16)], SAME),
    ("cmpeqs", "cmpeq", &[M, M, Signed(16)], SAME),
    ("cmpeqz", "cmpeq", &[M, M, Unsigned(16)], SAME),
    ("maxs", "max", &[M, M, Signed(16)], SAME),
    ("maxz", "max", &[M, M, Unsigned(16)], SAME),
    ("mins", "min", &[M, M, Signed(16)], SAME),
    ("minz", "min", &[M, M, Unsigned(16)], SAME),
    ("subs", "sub", &[M, Signed(16), M], SAME),
    ("subz", "sub", &[M, Unsigned(16), M], SAME),
    ("sub", "add", &[M, M, Signed(16)], &[Written(0), Written(1), Negated(2)]),
    ("f16v4sisov2amp", "f16v4sisoamp", &[A2, A2, A2, Unsigned(6)], SAME),
    ("f16v4sisov2slic", "f16v4sisoslic", &[A2, A2, A2, Unsigned(6)], SAME),
];

/// Every spelling, in the order that the printer tries them.
static ALL: LazyLock<Vec<Spelling>> = LazyLock::new(|| {
    let alias = |&(name, mnemonic, operands, sources): &Alias| {
        let form = forms().find(|form| form.mnemonic() == mnemonic && form.operands() == operands);
        Spelling::new(name, form.expect("an alias names a form"), sources)
    };
    let own = forms().map(|form| Spelling::new(form.mnemonic(), form, SAME));
    // A plain load or store may leave out its delta register.
    let short = forms()
        .filter(|form| matches!(form.operands(), [_, M, M, _]) && form.mnemonic() != "tapack")
        .map(|form| {
            Spelling::new(
                form.mnemonic(),
                form,
                &[Written(0), Written(1), ZERO, Written(2)],
            )
        });
    PREFERRED
        .iter()
        .map(alias)
        .chain(own)
        .chain(OTHER.iter().map(alias))
        .chain(short)
        .collect()
});

static BY_MNEMONIC: LazyLock<HashMap<&str, Vec<Spelling>>> = LazyLock::new(|| {
    let mut map = HashMap::<_, Vec<_>>::new();
    for spelling in ALL.iter() {
        map.entry(spelling.mnemonic)
            .or_default()
            .push(spelling.clone());
    }
    map
});

/// The spellings of a mnemonic or alias. An assembler takes the first whose operands fit.
pub fn spellings(mnemonic: &str) -> &'static [Spelling] {
    BY_MNEMONIC.get(mnemonic).map_or(&[], Vec::as_slice)
}

/// Every mnemonic and alias, in alphabetical order.
pub fn mnemonics() -> Vec<&'static str> {
    let mut names: Vec<_> = BY_MNEMONIC.keys().copied().collect();
    names.sort_unstable();
    names
}

impl Spelling {
    fn new(mnemonic: &'static str, form: &'static Form, sources: &[Source]) -> Self {
        let sources = sources[..form.operands().len()].to_vec();
        let mut spelling = Self {
            mnemonic,
            operands: Vec::new(),
            form,
            sources,
        };
        while let Some(index) = spelling.form_operand(spelling.operands.len()) {
            spelling.operands.push(form.operands()[index]);
        }
        spelling
    }

    fn form_operand(&self, written: usize) -> Option<usize> {
        self.sources
            .iter()
            .position(|&source| source == Written(written) || source == Negated(written))
    }

    /// The name that is written.
    pub const fn mnemonic(&self) -> &'static str {
        self.mnemonic
    }

    /// The operands that are written.
    pub fn operands(&self) -> &[OperandKind] {
        &self.operands
    }

    /// The form that it stands for.
    pub const fn form(&self) -> &'static Form {
        self.form
    }

    /// The statement that it stands for, with these names for the operands that are written.
    pub fn expansion(&self, name: impl Fn(usize) -> String) -> String {
        let operands = self.sources.iter().zip(self.form.operands());
        let operands: Vec<_> = operands
            .map(|(source, kind)| match *source {
                Written(index) => name(index),
                Negated(index) => format!("-{}", name(index)),
                Fixed(value) => kind.text(value),
            })
            .collect();
        format!("{} {}", self.form.mnemonic(), operands.join(", "))
    }

    /// The instruction for these written operands: register numbers and constants.
    pub fn instruction(&self, written: &[i64]) -> Result<Instruction, OperandError> {
        let is_as_written =
            |(index, source): (usize, &Source)| matches!(*source, Written(at) if at == index);
        if self.sources.iter().enumerate().all(is_as_written) {
            return Instruction::new(self.form, written);
        }
        check(&self.operands, written)?;
        let mut values = [0; MAX_OPERANDS];
        for (value, source) in values.iter_mut().zip(&self.sources) {
            *value = match *source {
                Written(index) => written[index],
                Negated(index) => -written[index],
                Fixed(value) => value,
            };
        }
        Instruction::new(self.form, &values[..self.sources.len()])
    }

    /// The operands to write so that an assembler arrives at exactly this instruction.
    fn written_for(&self, instruction: Instruction) -> Option<Vec<i64>> {
        let value = |written| instruction.values().nth(self.form_operand(written)?);
        let written: Vec<_> = (0..self.operands.len()).map(value).collect::<Option<_>>()?;
        let is_register = |kind: &OperandKind| matches!(kind, OperandKind::Register { .. });
        let looks_alike = |other: &&Self| {
            let mut pairs = self.operands.iter().zip(&other.operands);
            pairs
                .all(|(ours, theirs)| ours == theirs || !(is_register(ours) || is_register(theirs)))
        };
        let mut rivals = spellings(self.mnemonic).iter().filter(looks_alike);
        (rivals.find_map(|rival| rival.instruction(&written).ok())? == instruction)
            .then_some(written)
    }
}

/// The syntax, such as `add $mN, $mN, simm16`.
impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_statement(f, self.mnemonic, &self.operands)
    }
}

fn write_statement<T: fmt::Display>(
    f: &mut fmt::Formatter<'_>,
    mnemonic: &str,
    operands: impl IntoIterator<Item = T>,
) -> fmt::Result {
    let operands: Vec<_> = operands
        .into_iter()
        .map(|operand| operand.to_string())
        .collect();
    f.pad(format!("{mnemonic} {}", operands.join(", ")).trim_end())
}

impl Instruction {
    /// The spelling and written operands that assemble to exactly this word. There is none for the
    /// few words that a rival form always wins, such as aux `and` with a low immediate of 0.
    pub fn spelling(self) -> Option<(&'static Spelling, Vec<i64>)> {
        let mut candidates = ALL.iter().filter(|spelling| spelling.form == self.form());
        candidates.find_map(|spelling| Some((spelling, spelling.written_for(self)?)))
    }
}

impl OperandKind {
    /// A value of this kind as source text.
    pub fn text(self, value: i64) -> String {
        match self {
            Self::Register {
                file,
                count: 1,
                suffix,
            } => format!("${}{value}{}", file.letter(), suffix.text()),
            Self::Register {
                file,
                count,
                suffix,
            } => {
                format!(
                    "${}{value}:{}{}",
                    file.letter(),
                    value + i64::from(count) - 1,
                    suffix.text()
                )
            }
            _ if value > 255 => format!("{value:#x}"),
            _ => value.to_string(),
        }
    }
}

/// Source text for the instruction. As in source, a branch target counts words.
impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mnemonic, kinds, values) = match self.spelling() {
            Some((spelling, values)) => (spelling.mnemonic, spelling.operands(), values),
            None => (
                self.form().mnemonic(),
                self.form().operands(),
                self.values().collect(),
            ),
        };
        write_statement(
            f,
            mnemonic,
            kinds
                .iter()
                .zip(values)
                .map(|(kind, value)| kind.text(value)),
        )
    }
}
