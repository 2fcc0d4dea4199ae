//! The `[state]` table: the registers, CSRs, accumulators and weights that the code starts with.

use std::iter::repeat_n;

use ipu_check::StateWord;
use ipu_emulator::Context;
use ipu_isa::abi::{FieldType, QuarterFormat, Scalar, Shape};
use ipu_isa::{Csr, RegisterFile, RegisterGroup, Target, weight_index};

use super::contents::{self, DataFiles, List, Written};
use super::document::{Node, Table};
use super::{Case, Located, formula, fp8, sources};
use crate::data::{Data, Grouping, Value};
use crate::error::{Result, choices};

const ACCUMULATORS: &str = "AACC";
const WEIGHTS: &str = "CWEI";
const WORKERS: &str = "workers";
/// The words of one AMP unit's weights.
const UNIT_WORDS: usize = 8;

/// One entry of the table.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    /// With its `$`.
    pub(crate) name: Located<String>,
    /// Those of its sub-table, if it is in one.
    pub(crate) contexts: Option<Vec<Context>>,
    pub(crate) words: Vec<(StateWord, Content)>,
}

impl Setting {
    /// Whether it means the same to any code, as the weights, the accumulators and `$TAS` do.
    pub(super) fn is_input(&self) -> bool {
        use StateWord::{Accumulator, Weight};
        let is_shared =
            |word| matches!(word, Accumulator(_) | Weight(_) | StateWord::Csr(Csr::Tas));
        (self.words.iter())
            .all(|&(word, content)| is_shared(word) && matches!(content, Content::Bits(_)))
    }
}

/// What one word starts with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Bits(u32),
    /// The address of a field's data, plus so many bytes.
    Address {
        field: usize,
        offset: u32,
    },
}

/// The entries, with the general ones before those for single contexts, which override them.
/// Likewise a whole comes before its parts.
pub(super) fn read(node: &Node, case: &Case, files: &DataFiles) -> Result<Vec<Setting>> {
    let reader = Reader {
        target: sources::target_of(case, files.files)?,
        case,
        files,
    };
    let mut settings = Vec::new();
    for entry in node.entries()? {
        let Some(contexts) = contexts(entry.key) else {
            settings.push(reader.setting(&entry, None)?);
            continue;
        };
        for inner in entry.entries()? {
            settings.push(reader.setting(&inner, Some(contexts.clone()))?);
        }
    }
    for (index, it) in settings.iter().enumerate() {
        let is_twin =
            |old: &Setting| old.name.value == it.name.value && old.contexts == it.contexts;
        if settings[..index].iter().any(is_twin) {
            return it.name.fail(format!("`{}` is given twice", it.name.value));
        }
    }
    settings.sort_by_key(|it| {
        let words = reader.words(&it.name.value[1..]).map(|words| words.len());
        std::cmp::Reverse((it.contexts.as_ref().map_or(usize::MAX, Vec::len), words))
    });
    Ok(settings)
}

/// The name of a context's sub-table, such as `worker3`.
pub(crate) fn table_name(context: Context) -> String {
    match context {
        Context::SUPERVISOR => "supervisor".to_owned(),
        worker => format!("worker{}", worker.index()),
    }
}

fn contexts(key: &str) -> Option<Vec<Context>> {
    match key {
        WORKERS => Some(Context::WORKERS.into()),
        _ => (Context::ALL.into_iter())
            .find(|&context| table_name(context) == key)
            .map(|context| vec![context]),
    }
}

struct Reader<'a> {
    target: Target,
    case: &'a Case,
    files: &'a DataFiles<'a>,
}

impl Reader<'_> {
    fn setting(&self, node: &Node, contexts: Option<Vec<Context>>) -> Result<Setting> {
        let bare = node.key.strip_prefix('$').unwrap_or(node.key);
        let name = node.name().with(format!("${bare}"));
        let Some(words) = self.words(bare) else {
            return Err(self.unknown(node, bare));
        };
        if let StateWord::Csr(csr) = words[0]
            && self.target < csr.first_target()
        {
            let (needed, target) = (csr.first_target(), self.target);
            return name.fail(format!(
                "`${bare}` needs {needed}, and this run is for {target}"
            ));
        }
        let keys = [
            "type", "format", "data", "random", "formula", "address", "offset",
        ];
        let table = match node.is_table() {
            true => node.table(&keys)?,
            false => Table::of([node.renamed("data")]),
        };
        let words = match table.get("address") {
            Some(field) => {
                table.forbid(&keys[..5], "beside `address`")?;
                let [word] = words[..] else {
                    return name.fail(format!("an address fills one word, and `${bare}` has more"));
                };
                vec![(word, self.address(field, &table)?)]
            }
            None => {
                table.forbid(&["offset"], "without `address`")?;
                self.values(&name, &table, &words)?
            }
        };
        Ok(Setting {
            name,
            contexts,
            words,
        })
    }

    /// The words that a name stands for.
    fn words(&self, name: &str) -> Option<Vec<StateWord>> {
        let units = self.target.amp_units() as usize;
        let accumulator = || {
            let index = name.strip_prefix(ACCUMULATORS)?.strip_prefix('[')?;
            let index = index.strip_suffix(']')?.parse().ok()?;
            (index < 2 * units).then(|| vec![StateWord::Accumulator(index)])
        };
        let weight = || {
            let first = 2 * usize::from(weight_index(name, self.target)?);
            Some(vec![StateWord::Weight(first), StateWord::Weight(first + 1)])
        };
        let registers = |group: RegisterGroup| group.registers().map(StateWord::Register).collect();
        match name {
            ACCUMULATORS => Some((0..2 * units).map(StateWord::Accumulator).collect()),
            WEIGHTS => Some((0..UNIT_WORDS * units).map(StateWord::Weight).collect()),
            _ => (Csr::from_name(name).map(|csr| vec![StateWord::Csr(csr)]))
                .or_else(|| RegisterGroup::from_name(name).map(registers))
                .or_else(accumulator)
                .or_else(weight),
        }
    }

    fn unknown(&self, node: &Node, name: &str) -> crate::Error {
        let files = [RegisterFile::Main, RegisterFile::Aux].into_iter();
        let registers = files
            .flat_map(|file| (0..file.writable()).map(move |n| format!("{}{n}", file.letter())));
        let owned = Vec::from_iter(registers.chain(Context::ALL.map(table_name)));
        let known = (Csr::ALL.iter().map(|csr| csr.name()))
            .chain([ACCUMULATORS, WEIGHTS, WORKERS])
            .chain(owned.iter().map(String::as_str));
        let known = Vec::from_iter(known);
        let (upper, units) = (name.to_uppercase(), self.target.amp_units());
        let help = match &*upper {
            upper if known.contains(&upper) => choices(upper, "names", &known),
            "WEIGHTS" => choices(WEIGHTS, "names", &known),
            "ACCUMULATORS" => choices(ACCUMULATORS, "names", &known),
            _ if name.starts_with("AACC") || name.starts_with("CWEI") => format!(
                "there are `AACC`, `\"AACC[0]\"` to `\"AACC[{}]\"`, `CWEI`, and `CWEI_0_0` to `CWEI_{}_3`",
                2 * units - 1,
                units - 1
            ),
            _ => choices(name, "names", &known),
        };
        let message = format!("{} has no register or state `{}`", self.target, node.key);
        node.name().error(message).help(help).into()
    }

    fn address(&self, node: &Node, table: &Table) -> Result<Content> {
        let (name, fields) = (node.string()?, &self.case.fields);
        let has_data = |field: &&super::Field| !matches!(field.ty.shape, Shape::Value(_));
        let found = (fields.iter()).position(|it| has_data(&it) && it.name.value == name);
        let Some(field) = found else {
            let names = Vec::from_iter(fields.iter().filter(has_data).map(|it| &*it.name.value));
            let error = node.error(format!("there is no field `{name}` with data in memory"));
            return Err(error.help(choices(name, "fields with data", &names)).into());
        };
        let offset = table.read("offset", |node| super::inline::offset(node, &fields[field]))?;
        Ok(Content::Address {
            field,
            offset: offset.unwrap_or(0),
        })
    }

    fn scalar(&self, table: &Table, word: StateWord) -> Result<Scalar> {
        let declared = table.read("type", |node| match node.parsed::<FieldType>()? {
            ty if ty.shape == Shape::Value(1) => Ok(ty.element.scalar),
            _ => Err(node.wrong("a plain type, such as `float`, `half` or `unsigned`")),
        })?;
        let mut scalar = declared.unwrap_or(match word {
            StateWord::Register(it) if it.file() == RegisterFile::Main => Scalar::U32,
            StateWord::Csr(csr) if csr != Csr::Tas => Scalar::U32,
            _ => Scalar::F32,
        });
        match &mut scalar {
            Scalar::F8(format) => {
                let of = |fp8: &Located<super::Fp8>| match word {
                    StateWord::Weight(_) => fp8.value.weights,
                    _ => fp8.value.format,
                };
                let usual: QuarterFormat = self.case.fp8.as_ref().map(of).unwrap_or_default();
                *format = table.read("format", fp8::format)?.unwrap_or(usual);
            }
            _ => table.forbid(&["format"], "here: only `quarter` data has one")?,
        }
        Ok(scalar)
    }

    fn values(
        &self,
        name: &Located<String>,
        table: &Table,
        words: &[StateWord],
    ) -> Result<Vec<(StateWord, Content)>> {
        let scalar = self.scalar(table, words[0])?;
        let count = 4 * words.len() / scalar.size() as usize;
        if count == 0 {
            return name.fail(format!("`{}` is too small for this type", name.value));
        }
        let collect = |values: Vec<Value>| Data::collect(scalar, Grouping::Flat, values);
        let blank = collect(repeat_n(Value::from_bits(scalar, 0), count).collect());
        let data = if let Some(node) = table.get("formula") {
            table.forbid(&["data", "random"], "beside `formula`")?;
            formula::values(node, &blank, &self.case.columns())?
        } else if let Some(node) = table.get("random") {
            table.forbid(&["data"], "beside `random`")?;
            blank.with_values(contents::random(node, scalar, 0)?)
        } else if let Some(node) = table.get("data") {
            match contents::written(node, scalar, self.files)? {
                Written::Fill(value) => collect(vec![value; count]),
                Written::List(List { bytes, rows, .. }) => {
                    let rows = rows.filter(|_| name.value == format!("${WEIGHTS}"));
                    let grouping = rows.map_or(Grouping::Flat, Grouping::Rows);
                    Data::new(scalar, grouping, bytes)
                }
            }
        } else {
            return name.fail(format!(
                "`{}` needs `data`, `random`, `formula` or `address`",
                name.value
            ));
        };
        spread(name, &data, words)
    }
}

/// Puts `data` in `words`. The accumulators and the weights may be given in part, and each row of
/// the weights starts a unit.
fn spread(
    name: &Located<String>,
    data: &Data,
    words: &[StateWord],
) -> Result<Vec<(StateWord, Content)>> {
    let (label, size) = (&name.value, data.scalar().size() as usize);
    let (room, owner) = match data.grouping() {
        Grouping::Rows(_) => (UNIT_WORDS, format!("a row of `{label}`")),
        _ => (words.len(), format!("`{label}`")),
    };
    let (rows, most) = (data.row_bytes(), words.len() / room);
    if rows.len() > most {
        return name.fail(format!("`{label}` has {most} rows, not {}", rows.len()));
    }
    let may_be_short = [ACCUMULATORS, WEIGHTS].contains(&&label[1..]);
    let mut filled = Vec::new();
    for (row, words) in rows.into_iter().zip(words.chunks(room)) {
        let (given, most) = (row.len() / size, 4 * room / size);
        if given > most || given < most && !may_be_short {
            let most = ipu_host::numbers::counted(most, "value");
            return name.fail(format!(
                "{owner} has room for {most} of this type, not {given}"
            ));
        }
        let (bits, []) = row.as_chunks() else {
            return name.fail(format!(
                "the values of {owner} must fill whole 32-bit words"
            ));
        };
        let bits = bits.iter().map(|&it| Content::Bits(u32::from_le_bytes(it)));
        filled.extend(words.iter().copied().zip(bits));
    }
    Ok(filled)
}
