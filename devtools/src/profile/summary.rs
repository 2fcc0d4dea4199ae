//! A profile as a few lines of text.

use std::fmt;

use ipu_host::numbers::counted;
use ipu_isa::Mode;

use super::{Chip, Function, Profile, Use};

/// How many lines the summary lists, and how many functions and loops.
const LINES: usize = 10;
const OTHERS: usize = 3;
/// The columns before a row's name.
const MARGIN: usize = 23;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [uses, work, functions, loops, lines].map(|part| part(self));
        let chip = self.chip.as_ref().map(chip).unwrap_or_default();
        f.write_str(&(chip + &parts.concat()))
    }
}

fn row(count: u64, share: f64, name: &str) -> String {
    format!("{count:>13}  {:5.1}%  {name}\n", 100.0 * share)
}

fn part_of(count: u64, whole: u64, name: &str) -> String {
    row(count, count as f64 / whole.max(1) as f64, name)
}

/// More about the row above.
fn remark(text: &str) -> String {
    format!("{:MARGIN$}  {text}\n", "")
}

fn chip(chip: &Chip) -> String {
    let tiles = Vec::from_iter(chip.tiles.iter().filter(|tile| tile.memory.is_some()));
    let all = chip.total.cycles().0 * tiles.len() as u64;
    let busy = tiles.iter().map(|tile| tile.busy.0).sum();
    let exchanging = tiles.iter().map(|tile| tile.exchanging.0).sum();
    format!("Cycles of the {} in use\n", counted(tiles.len(), "tile"))
        + &part_of(busy, all, "compute")
        + &part_of(exchanging, all, "their own exchange rows")
        + &part_of(
            all.saturating_sub(busy + exchanging),
            all,
            "waiting and control",
        )
}

fn uses(profile: &Profile) -> String {
    let total = profile.total();
    let (cycles, issues) = (total.cycles().0, total.of(Use::WorkerIssue).0);
    let mut text = match (&profile.chip, profile.tile) {
        (Some(_), _) => "Compute cycles of all tiles by use\n".to_owned(),
        (None, Some(id)) => format!("Cycles of tile {id} by use\n"),
        (None, None) => "Cycles by use\n".to_owned(),
    };
    for purpose in Use::ALL.into_iter().filter(|&each| total.of(each).0 > 0) {
        let name = match purpose.is_stall() {
            true => format!("supervisor stall: {}", purpose.name()),
            false => purpose.name().to_owned(),
        };
        text += &part_of(total.of(purpose).0, cycles, &name);
    }
    text + "Empty halves of the workers' issues\n"
        + &part_of(total.empty_main, issues, "main")
        + &part_of(total.empty_aux, issues, "aux")
}

fn work(profile: &Profile) -> String {
    let total = profile.total();
    let (work, shares) = (total.work, total.shares_of_peak(profile.target));
    "Executed work, and its share of the tile's peak in those cycles\n".to_owned()
        + &row(work.all_flops(), shares.flops, "FLOPs")
        + &row(work.loaded, shares.loads, "bytes loaded")
        + &row(work.stored, shares.stores, "bytes stored")
}

fn functions(profile: &Profile) -> String {
    if profile.functions.len() < 2 {
        return String::new();
    }
    let cycles = profile.total().cycles().0;
    let function = |it: &Function| {
        let name = match (it.mode, &it.inlined_in) {
            (_, Some(_)) => format!("{} (inlined)", it.name),
            (Mode::Supervisor, None) => format!("{} (supervisor)", it.name),
            (Mode::Worker, None) => it.name.clone(),
        };
        part_of(it.tally.cycles().0, cycles, &name)
    };
    let rows = profile.functions.iter().take(OTHERS).map(function);
    "Hottest functions\n".to_owned() + &String::from_iter(rows)
}

fn loops(profile: &Profile) -> String {
    let (mut text, cycles) = (String::new(), profile.total().cycles().0);
    for it in profile.loops.iter().take(OTHERS) {
        let place = profile.lines().find_map(|(file, line)| {
            let own = line.instructions.iter().find(|own| own.key == it.heading)?;
            Some((format!("{}:{}", file.path, line.number), own.call.clone()))
        });
        let (place, call) = place.unwrap_or_default();
        let name = format!(
            "{}  {} of {}",
            place,
            counted(it.passes, "pass"),
            it.cost_in_words()
        );
        text += &part_of(it.tally.cycles().0, cycles, &name);
        text.extend(call.map(|call| remark(&format!("in {call}"))));
        if let Some(expected) = &it.expected {
            text += &remark(&format!("static: {}", expected.headline()));
        }
    }
    match text.is_empty() {
        true => text,
        false => format!("Hottest loops\n{text}"),
    }
}

fn lines(profile: &Profile) -> String {
    let (mut text, cycles) = ("Hottest lines\n".to_owned(), profile.total().cycles().0);
    for (file, line) in profile.hottest_lines().iter().take(LINES) {
        let expansions = line.expansions();
        let code = expansions.first().map_or(&line.text, |it| &it.text);
        let code = Vec::from_iter(code.split_whitespace()).join(" ");
        let name = format!("{}:{}  {code}", file.path, line.number);
        text += &part_of(line.own.cycles().0, cycles, &name);
        if let [first, others @ ..] = &expansions[..] {
            let call = first.call.iter().map(|call| format!("in {call}"));
            let share = (!others.is_empty()).then(|| {
                let (own, all) = (first.tally.cycles().0, expansions.len());
                format!(
                    "the costliest of {all} expansions, with {}",
                    counted(own, "cycle")
                )
            });
            let remarks = Vec::from_iter(call.chain(share));
            if !remarks.is_empty() {
                text += &remark(&remarks.join("; "));
            }
        }
    }
    text
}
