//! The readable report of `ipu run`.

use ipu_devtools::{
    Activity, Case, Data, Entry, Grouping, MemoryMap, Outcome, Output, Program, Role,
};
use ipu_emulator::Assumptions;
use ipu_host::numbers::{chip_time, counted};
use ipu_isa::Cycles;

/// A longer list is shown by its two ends.
const MAX_ITEMS: usize = 16;
const BAR_CELLS: u128 = 20;

pub(crate) fn summary(
    case: &Case,
    program: &Program,
    map: &MemoryMap,
    outcome: &Outcome,
    is_checked: bool,
) -> String {
    let mut paragraphs = vec![heading(case, program, map)];
    if outcome.halt.is_none() {
        paragraphs.push(outputs(outcome));
        paragraphs.push(timing(program, outcome));
    }
    paragraphs.push(assumed(outcome.assumptions));
    let mut expected = expected_outputs(case);
    expected.extend(case.expect.cycles.map(|_| "cycles".to_owned()));
    expected.extend(case.expect.budget.map(|_| "budget".to_owned()));
    let mut agreements = Vec::new();
    if !expected.is_empty() {
        agreements.push(format!("As expected: {}", expected.join(", ")));
    }
    if let Some(reference) = &case.expect.reference {
        let outputs = case.expect.of_reference().iter();
        let outputs = Vec::from_iter(outputs.map(|it| &*it.name.value)).join(", ");
        agreements.push(format!(
            "As the reference {} gives: {outputs}",
            reference.name.value
        ));
    }
    if outcome.passed() {
        paragraphs.push(agreements);
    }
    if is_checked && outcome.halt.is_none() {
        paragraphs.push(vec![verdict(outcome)]);
    }
    let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
    paragraphs
        .map(|lines| lines.join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

/// A line for each assumption.
pub(super) fn assumed(assumptions: Assumptions) -> Vec<String> {
    let line = |(name, text)| format!("Assumed ({name}): {text}");
    assumptions.describe().map(line).collect()
}

/// Their names. One that is expected on only some of the tiles says on which.
fn expected_outputs(case: &Case) -> Vec<String> {
    let (cases, ids) = (case.by_tile(), Vec::from_iter(case.tiles()));
    let mut names = Vec::<(&str, Vec<usize>)>::new();
    for (index, own) in cases.iter().enumerate() {
        for field in &own.expect.fields {
            match names.iter_mut().find(|it| it.0 == field.name.value) {
                Some((_, indices)) => indices.push(index),
                None => names.push((&field.name.value, vec![index])),
            }
        }
    }
    let named = |(name, indices): (&str, Vec<usize>)| match indices[..] {
        _ if indices.len() == cases.len() => name.to_owned(),
        [index] => format!("{name} on tile {}", ids[index]),
        _ => format!("{name} on {} tiles", indices.len()),
    };
    names.into_iter().map(named).collect()
}

fn verdict(outcome: &Outcome) -> String {
    let count = |is_error, noun| {
        let findings = outcome.findings.iter().map(|it| it.is_error());
        let all = findings.chain(outcome.mishaps.iter().map(|it| it.is_error()));
        match all.filter(|&it| it == is_error).count() {
            0 => format!("no {noun}s"),
            count => counted(count, noun),
        }
    };
    let (errors, warnings) = (count(true, "error"), count(false, "warning"));
    format!("Checked: {errors}, {warnings}")
}

fn heading(case: &Case, program: &Program, map: &MemoryMap) -> Vec<String> {
    let target = program.image.target();
    let kind = program.kind;
    let mut lines = match (&program.statement, &case.entry.value) {
        (Some(statement), _) => {
            let numbers = Vec::from_iter(case.statements.sequence.iter().map(usize::to_string));
            let (name, noun, pronoun) = match numbers.is_empty() {
                true => (
                    format!("{} (line {})", statement.number, statement.line),
                    "statement",
                    "it",
                ),
                false => (numbers.join(", "), "statements", "them"),
            };
            let often = match case.statements.on_all_workers {
                true => "once on each worker",
                false => "once",
            };
            vec![
                format!("asm {noun} {name} on {target}"),
                format!("Only the {noun} ran, {often}; the C++ around {pronoun} was not run."),
            ]
        }
        _ if !case.sequence().is_empty() => {
            vec![format!("{} on {target}", case.sequence().join(", then "))]
        }
        (None, Entry::Function { name, .. }) => {
            vec![format!("{name}, a {kind} function on {target}")]
        }
        (None, entry) => {
            let name = match entry {
                Entry::Vertex { name, .. } => name.clone(),
                _ => None,
            };
            let name = name.unwrap_or_else(|| format!("The entry at {}", program.entry));
            vec![format!("{name}, a {kind} vertex on {target}")]
        }
    };
    let tiles = Vec::from_iter(case.tiles().map(|id| id.to_string()));
    if !tiles.is_empty() {
        lines.push(format!("Tiles: {}", abridged(tiles, "tiles").join(", ")));
    }
    if let Some(compiler) = &program.compiler {
        lines.push(format!(
            "Compiled by {compiler}; popc's code takes other cycles"
        ));
    }
    if !case.point.is_empty() {
        lines.push(format!("Point: {} (--point picks another)", case.point));
    }
    let places = map
        .regions()
        .iter()
        .filter_map(|region| match &region.role {
            Role::Field {
                name,
                row: None | Some(0),
                ..
            } => Some(format!("{name} at {}", region.range.start)),
            _ => None,
        });
    let places = abridged(places.collect(), "fields");
    if !places.is_empty() {
        let whose = (case.tiles().next()).map_or(String::new(), |id| format!(" of tile {id}"));
        lines.push(format!("Data{whose}: {}", places.join(", ")));
    }
    lines
}

pub(crate) fn outputs(outcome: &Outcome) -> Vec<String> {
    let of_tile = |(tile, outputs): (Option<u32>, &[Output])| {
        let lead = tile.map_or(String::new(), |id| format!("tile {id}: "));
        let line = |it: &Output| format!("{lead}{} = {}", it.name, values(&it.data));
        Vec::from_iter(outputs.iter().map(line)).join("\n")
    };
    let tiles = outcome
        .outputs_by_tile()
        .into_iter()
        .filter(|it| !it.1.is_empty());
    abridged(tiles.map(of_tile).collect(), "tiles")
}

fn values(data: &Data) -> String {
    let texts = |row: Vec<ipu_devtools::Value>| row.iter().map(ToString::to_string).collect();
    let list = |row| format!("[{}]", abridged(texts(row), "values").join(", "));
    match data.grouping() {
        Grouping::Single => data.values().map(|value| value.to_string()).collect(),
        Grouping::Flat => list(data.values().collect()),
        Grouping::Rows(lengths) if lengths.is_empty() => "[]".to_owned(),
        Grouping::Rows(_) => {
            format!(
                "[\n  {}\n]",
                abridged(data.rows().map(list).collect(), "rows").join(",\n  ")
            )
        }
    }
}

fn abridged(mut items: Vec<String>, noun: &str) -> Vec<String> {
    if items.len() > MAX_ITEMS {
        let hidden = 6..items.len() - 2;
        let gap = format!("... {} more {noun} ...", hidden.len());
        items.splice(hidden, [gap]);
    }
    items
}

fn timing(program: &Program, outcome: &Outcome) -> Vec<String> {
    let cycles = outcome.cycles;
    let time = chip_time(cycles, program.image.target());
    let mut lines = vec![format!("{} ({time})", counted(cycles, "cycle"))];
    lines.extend(outcome.steps.iter().map(|step| {
        let cycles = counted(step.cycles, "cycle");
        format!("  {}: {cycles}, from cycle {}", step.vertex, step.start)
    }));
    let tiles = outcome.tiles.iter();
    let tiles = tiles.map(|it| format!("tile {}: {}", it.tile, counted(it.cycles, "cycle")));
    lines.extend(
        abridged(tiles.collect(), "tiles")
            .iter()
            .map(|line| format!("  {line}")),
    );
    if !outcome.contexts.is_empty() {
        lines.push(format!("  {:10} {:>10}  busy", "", "issues"));
        lines.extend(
            outcome
                .contexts
                .iter()
                .map(|activity| activity_line(activity, cycles)),
        );
    }
    lines
}

fn activity_line(activity: &Activity, cycles: Cycles) -> String {
    let total = u128::from(cycles.0.max(1));
    let share = |of: u128| (u128::from(activity.busy.0).min(total) * of + total / 2) / total;
    let filled = share(BAR_CELLS);
    let bar = "█".repeat(filled as usize) + &"·".repeat((BAR_CELLS - filled) as usize);
    let Activity {
        context, issues, ..
    } = activity;
    format!("  {:10} {issues:>10}  {bar} {:>3}%", context, share(100))
}
