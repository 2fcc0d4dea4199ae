//! `ipu explain`: one entry of the instruction reference.

use ipu_devtools::reference::{self, CsrEntry, InstructionEntry, Syntax, Topic};
use ipu_emulator::{best_slots, worst_slots};
use ipu_isa::{Mode, Target};
use serde_json::{Value, json};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const WIDTH: usize = 80;

const EXAMPLES: &str = "\
Examples:
  ipu explain ld2x64pace        The meaning, forms, encodings and cost of an instruction
  ipu explain FP_CTL            The bits of a control and status register
  ipu explain                   Every mnemonic

An encoding runs from bit 31 down: `*` marks a bundle, and a letter is an operand's initial.
A slot is one turn of a worker in the barrel.";

/// Describe an instruction or a control and status register
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A mnemonic, an alias or a CSR. Without one, the mnemonics are listed
    name: Option<String>,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let (text, json) = match &self.name {
            None => {
                let names = reference::mnemonics();
                (wrapped(&names.join(" ")), json!({ "mnemonics": names }))
            }
            Some(name) => {
                let topic =
                    reference::look_up(name).map_err(|error| Failure::Usage(error.to_string()))?;
                if let Some((target, first)) = common.target.zip(first_target(&topic))
                    && target < first
                {
                    console.message(&format!(
                        "note: {target} lacks `{name}`, which needs {first}"
                    ));
                }
                match &topic {
                    Topic::Instruction(entry) => (instruction(entry), instruction_json(entry)),
                    Topic::Csr(entry) => (csr(entry), csr_json(entry)),
                }
            }
        };
        if console.wants_json() {
            console.json(&json)
        } else {
            console.print(&text)
        }
    }
}

fn first_target(topic: &Topic) -> Option<Target> {
    match topic {
        Topic::Instruction(entry) => entry
            .forms
            .iter()
            .map(|syntax| syntax.form.first_target())
            .min(),
        Topic::Csr(entry) => Some(entry.csr.first_target()),
    }
}

fn instruction(entry: &InstructionEntry) -> String {
    let mut blocks = vec![entry.usage() + "\n"];
    blocks.extend(entry.meaning.iter().map(|paragraph| wrapped(paragraph)));
    let properties = entry.properties();
    let width = entry
        .forms
        .iter()
        .map(|form| form.text.len())
        .max()
        .unwrap_or(0);
    // Forms that differ in lane, contexts or targets are listed under a line that says so.
    let mut groups: Vec<(String, String)> = Vec::new();
    for (index, form) in entry.forms.iter().enumerate() {
        let varying = properties
            .iter()
            .filter(|property| property.shared().is_none());
        let facts: Vec<_> = varying
            .map(|property| format!("{}: {}", property.name, property.values[index]))
            .collect();
        let heading = if facts.is_empty() {
            "Forms".to_owned()
        } else {
            facts.join(". ")
        };
        let line = format!("  {:width$}  {}\n", form.text, form.definition());
        match groups.iter_mut().find(|group| group.0 == heading) {
            Some(group) => group.1 += &line,
            None => groups.push((heading, line)),
        }
    }
    blocks.extend(
        groups
            .iter()
            .map(|(heading, lines)| format!("{heading}\n{lines}")),
    );
    blocks.push(
        properties
            .iter()
            .filter_map(|property| Some(fact(property.name, property.shared()?)))
            .collect(),
    );
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn csr(entry: &CsrEntry) -> String {
    let facts = [
        fact("Index", &format!("{:#04x}", entry.csr.index())),
        fact("Access", &entry.access().join(", ")),
        fact("Contexts", &texts(entry.contexts()).join(", ")),
        fact("Targets", &texts(entry.targets()).join(", ")),
    ];
    format!(
        "${}\n\n{}\n{}",
        entry.csr.name(),
        wrapped(entry.meaning),
        facts.concat()
    )
}

fn fact(name: &str, value: &str) -> String {
    format!("{name:16} {value}\n")
}

fn texts<T: ToString>(items: Vec<T>) -> Vec<String> {
    items.iter().map(T::to_string).collect()
}

/// An indented paragraph. No line ends inside backquotes.
fn wrapped(paragraph: &str) -> String {
    let mut in_code = false;
    let words = paragraph.split(|letter| {
        in_code ^= letter == '`';
        letter == ' ' && !in_code
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < WIDTH)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n") + "\n"
}

fn instruction_json(entry: &InstructionEntry) -> Value {
    json!({
        "mnemonic": entry.mnemonic,
        "operands": entry.operands,
        "meaning": entry.meaning.join(" "),
        "forms": entry.forms.iter().map(syntax_json).collect::<Value>(),
    })
}

fn syntax_json(syntax: &Syntax) -> Value {
    let form = syntax.form;
    let slots = || json!({ "min": best_slots(form.op()).0, "max": worst_slots(form.op()).0 });
    json!({
        "syntax": syntax.text,
        "encoding": syntax.encoding,
        "expansion": syntax.expansion,
        "lane": syntax.lane(),
        "bundles": form.can_co_issue(),
        "contexts": texts(syntax.contexts()),
        "targets": texts(syntax.targets()),
        "worker_slots": form.runs_in(Mode::Worker).then(slots),
        "worker_cost": syntax.worker_cost(),
        "supervisor_cost": syntax.supervisor_cost(),
    })
}

fn csr_json(entry: &CsrEntry) -> Value {
    json!({
        "csr": entry.csr.name(),
        "index": entry.csr.index(),
        "meaning": entry.meaning,
        "access": entry.access(),
        "contexts": texts(entry.contexts()),
        "targets": texts(entry.targets()),
    })
}
