//! The reference as the Markdown pages of `docs/instructions/`.

use ipu_emulator::{SUPERVISOR_RESULT, SUPERVISOR_RETRY};
use ipu_isa::{Csr, Family, WORKERS, families};

use super::{CsrEntry, InstructionEntry, Topic, list, mnemonics};

const NOTICE: &str = "<!-- Generated from devtools/src/reference/ by `IPU_BLESS=1 cargo test --test product explain`. -->";

/// One Markdown file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// Its file name.
    pub name: String,
    /// Its contents.
    pub text: String,
}

impl Page {
    fn new(name: &str, title: &str, blocks: impl IntoIterator<Item = String>) -> Self {
        let blocks: Vec<_> = blocks
            .into_iter()
            .filter(|block| !block.is_empty())
            .collect();
        Self {
            name: format!("{name}.md"),
            text: format!("{NOTICE}\n# {title}\n\n{}\n", blocks.join("\n\n")),
        }
    }
}

/// The index, a page for each family of instructions, and one for the CSRs.
pub fn pages() -> Vec<Page> {
    let entries: Vec<_> = mnemonics()
        .into_iter()
        .filter_map(InstructionEntry::new)
        .collect();
    let (mut pages, mut index) = (Vec::new(), Vec::new());
    for family in families() {
        let (name, title) = (family.name, title(family));
        let members: Vec<_> = entries
            .iter()
            .filter(|entry| family_of(entry).name == name)
            .collect();
        let links: Vec<_> = members
            .iter()
            .map(|entry| format!("[{0}]({name}.md#{0})", entry.mnemonic))
            .collect();
        index.push(vec![format!("[{title}]({name}.md)"), links.join(" ")]);
        let opening = "The [index](README.md) explains the notation and the costs.".to_owned();
        pages.push(Page::new(
            name,
            title,
            [opening]
                .into_iter()
                .chain(members.into_iter().flat_map(section)),
        ));
    }
    let introduction = include_str!("index.md")
        .replace("{index}", &table(&["Page", "Instructions"], index))
        .replace("{workers}", &WORKERS.to_string())
        .replace("{result}", &SUPERVISOR_RESULT.to_string())
        .replace("{retry}", &SUPERVISOR_RETRY.to_string());
    pages.push(Page::new(
        "README",
        "Instruction reference",
        [introduction.trim_end().to_owned()],
    ));
    pages.push(Page::new(
        "csrs",
        "Control and status registers",
        [csr_table()],
    ));
    pages
}

fn title(family: &Family) -> &'static str {
    match family.name {
        "integer" => "Integers, logic and permutes",
        "control" => "Control and system",
        "memory" => "Loads and stores",
        "bitwise" => "Logic, permutes and CSRs of the aux lane alone",
        "single" => "f32 arithmetic",
        "half" => "f16 arithmetic",
        "convert" => "Conversions and random numbers",
        "accumulate" => "Accumulators, AMP and SLIC",
        other => other,
    }
}

/// The family of its first form. `ldconst` goes with the integers.
fn family_of(entry: &InstructionEntry) -> &'static Family {
    let has_it = |family: &&Family| {
        entry
            .forms
            .first()
            .is_some_and(|first| family.forms.contains(first.form))
    };
    families().iter().find(has_it).unwrap_or(&families()[0])
}

impl Topic {
    /// What the pages say of it, as Markdown with no heading.
    pub fn markdown(&self) -> String {
        let mut blocks = match self {
            Self::Instruction(entry) => description(entry),
            Self::Csr(entry) => {
                let [name, facts @ .., meaning] = csr_row(entry.clone());
                let facts = CSR_COLUMNS[1..].iter().zip(facts);
                let facts = Vec::from_iter(facts.map(|(title, it)| format!("**{title}:** {it}.")));
                vec![name, meaning, facts.join(" ")]
            }
        };
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n")
    }
}

fn section(entry: &InstructionEntry) -> Vec<String> {
    [vec![format!("## {}", entry.mnemonic)], description(entry)].concat()
}

fn description(entry: &InstructionEntry) -> Vec<String> {
    let properties = entry.properties();
    let varying: Vec<_> = properties
        .iter()
        .filter(|property| property.shared().is_none())
        .collect();
    let header: Vec<_> = ["Syntax", "Encoding"]
        .into_iter()
        .chain(varying.iter().map(|property| property.name))
        .collect();
    let rows = entry.forms.iter().enumerate().map(|(index, form)| {
        let code = [
            format!("`{}`", form.text),
            format!("`{}`", form.definition()),
        ];
        code.into_iter()
            .chain(
                varying
                    .iter()
                    .map(|property| property.values[index].clone()),
            )
            .collect()
    });
    let shared = properties
        .iter()
        .filter_map(|property| Some(format!("**{}:** {}.", property.name, property.shared()?)));
    vec![
        format!("`{}`", entry.usage()),
        entry.meaning.join(" "),
        table(&header, rows.collect()),
        shared.collect::<Vec<_>>().join(" "),
    ]
}

const CSR_COLUMNS: [&str; 6] = ["Name", "Index", "Access", "Contexts", "Targets", "Meaning"];

fn csr_row(entry: CsrEntry) -> [String; 6] {
    [
        format!("`${}`", entry.csr.name()),
        format!("{:#04x}", entry.csr.index()),
        list(&entry.access()),
        list(&entry.contexts()),
        list(&entry.targets()),
        entry.meaning.to_owned(),
    ]
}

fn csr_table() -> String {
    let rows = Csr::ALL
        .iter()
        .map(|&csr| csr_row(CsrEntry::new(csr)).to_vec());
    table(&CSR_COLUMNS, rows.collect())
}

fn table(header: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let lines = [header.join(" | "), vec!["---"; header.len()].join(" | ")];
    let lines = lines
        .into_iter()
        .chain(rows.iter().map(|row| row.join(" | ")));
    lines
        .map(|line| format!("| {line} |"))
        .collect::<Vec<_>>()
        .join("\n")
}
