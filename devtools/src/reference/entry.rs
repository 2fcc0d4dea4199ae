//! All that the reference says of one mnemonic.

use ipu_isa::{CO_ISSUE, Form, Lane, Mode, Spelling, Target, spellings};

use super::{cost, list, modes, targets_since};

/// The entry of a mnemonic or an alias.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstructionEntry {
    /// Its name.
    pub mnemonic: &'static str,
    /// What the meaning calls its operands.
    pub operands: Vec<&'static str>,
    /// What it does, in paragraphs. Backquotes mark code.
    pub meaning: &'static [&'static str],
    /// The ways to write it. `ldconst`, which can be two instructions, has none.
    pub forms: Vec<Syntax>,
}

/// One way to write an instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Syntax {
    /// The statement, with the kind of each operand: `add $mN, $mN, simm16`.
    pub text: String,
    /// The word from bit 31 down, with `*` for the bundle bit and the initial of each operand. A
    /// field whose pieces are not in order has capitals for its high piece. An alias has none.
    pub encoding: Option<String>,
    /// What an alias stands for.
    pub expansion: Option<String>,
    /// The row of the instruction table.
    pub form: &'static Form,
}

/// A fact about each form of an entry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Property {
    /// What it tells, such as `Lane`.
    pub name: &'static str,
    /// Its value for each form.
    pub values: Vec<String>,
}

impl Property {
    /// Its value, if all forms agree.
    pub fn shared(&self) -> Option<&str> {
        let first = self.values.first()?;
        self.values
            .iter()
            .all(|value| value == first)
            .then_some(first)
    }
}

impl InstructionEntry {
    pub(super) fn new(name: &str) -> Option<Self> {
        let (mnemonic, text) = ipu_isa::descriptions()
            .find_map(|text| Some((text.mnemonics().find(|&known| known == name)?, text)))?;
        let operands = text.operands();
        let forms = spellings(mnemonic)
            .iter()
            .map(|spelling| Syntax::new(spelling, &operands))
            .collect();
        Some(Self {
            mnemonic,
            operands,
            meaning: text.paragraphs,
            forms,
        })
    }

    /// The statement with the names of its operands: `add d, x, y`.
    pub fn usage(&self) -> String {
        format!("{} {}", self.mnemonic, self.operands.join(", "))
            .trim_end()
            .to_owned()
    }

    /// The lane, contexts, targets and costs, as text.
    pub fn properties(&self) -> Vec<Property> {
        let each = |name, value: fn(&Syntax) -> String| Property {
            name,
            values: self.forms.iter().map(value).collect(),
        };
        // A cost is stated for the forms that have one: the contexts say which those are.
        let cost = |name, value: fn(&Syntax) -> Option<String>| {
            let first = self.forms.iter().find_map(value)?;
            let or_first = |form| value(form).unwrap_or_else(|| first.clone());
            Some(Property {
                name,
                values: self.forms.iter().map(or_first).collect(),
            })
        };
        let all = [
            Some(each("Lane", |form| {
                let solo = if form.form.can_co_issue() {
                    ""
                } else {
                    ", never in a bundle"
                };
                format!("{}{solo}", form.lane())
            })),
            Some(each("Contexts", |form| list(&form.contexts()))),
            Some(each("Targets", |form| list(&form.targets()))),
            cost("Worker cost", Syntax::worker_cost),
            cost("Supervisor cost", Syntax::supervisor_cost),
        ];
        all.into_iter()
            .flatten()
            .filter(|property| !property.values.is_empty())
            .collect()
    }
}

impl Syntax {
    fn new(spelling: &Spelling, names: &[&str]) -> Self {
        let form = spelling.form();
        let is_named = spelling.mnemonic() == form.mnemonic();
        let is_short = is_named && spelling.operands().len() < form.operands().len();
        let written: Vec<_> = names
            .iter()
            .filter(|&&name| !(is_short && name == "delta"))
            .collect();
        let is_own = is_named && !is_short;
        Self {
            text: spelling.to_string(),
            encoding: is_own.then(|| encoding(form, names)),
            expansion: (!is_own).then(|| spelling.expansion(|index| written[index].to_string())),
            form,
        }
    }

    /// `main` or `aux`.
    pub fn lane(&self) -> &'static str {
        match self.form.lane() {
            Lane::Main => "main",
            Lane::Aux => "aux",
        }
    }

    /// The kinds of context that run it.
    pub fn contexts(&self) -> Vec<Mode> {
        modes(|mode| self.form.runs_in(mode))
    }

    /// The chips that have it.
    pub fn targets(&self) -> Vec<Target> {
        targets_since(self.form.first_target())
    }

    /// The slots that it takes, if a worker runs it.
    pub fn worker_cost(&self) -> Option<String> {
        cost::worker(self.form)
    }

    /// The cycles that it takes, if the supervisor runs it and it is emulated.
    pub fn supervisor_cost(&self) -> Option<String> {
        cost::supervisor(self.form)
    }

    /// Its encoding, or else `= ` and its expansion.
    pub fn definition(&self) -> String {
        let expansion = self
            .expansion
            .as_ref()
            .map(|expansion| format!("= {expansion}"));
        self.encoding.clone().or(expansion).unwrap_or_default()
    }
}

fn encoding(form: &Form, names: &[&str]) -> String {
    let fixed = |bit: usize| {
        if form.fixed_bits() >> bit & 1 == 1 {
            '1'
        } else {
            '0'
        }
    };
    let mut letters: [char; 32] = std::array::from_fn(fixed);
    if form.can_co_issue() {
        letters[CO_ISSUE.ilog2() as usize] = '*';
    }
    for (operand, name) in names.iter().enumerate() {
        let initial = name.chars().next().unwrap_or('?');
        let bits: Vec<_> = form.operand_bits(operand).collect();
        let high = bits
            .windows(2)
            .position(|pair| pair[1] > pair[0])
            .map_or(0, |last| last + 1);
        for (index, &bit) in bits.iter().enumerate() {
            letters[usize::from(bit)] = if index < high {
                initial.to_ascii_uppercase()
            } else {
                initial
            };
        }
    }
    letters.reverse();
    letters
        .chunks(8)
        .map(String::from_iter)
        .collect::<Vec<_>>()
        .join(" ")
}
