//! A profile as a few lines of text.

use std::fmt;

use super::{Profile, Use};

/// How many lines the summary lists.
const HOTTEST: usize = 10;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&summary(self))
    }
}

fn summary(profile: &Profile) -> String {
    let total = profile.total();
    let row = |count: u64, whole: u64, name: &str| {
        let share = 100.0 * count as f64 / whole.max(1) as f64;
        format!("{count:>13}  {share:5.1}%  {name}\n")
    };
    let (cycles, issues) = (total.cycles().0, total.of(Use::WorkerIssue).0);
    let whose = profile
        .chip
        .as_ref()
        .map_or("Cycles", |_| "Compute cycles of all tiles");
    let tile = profile
        .tile
        .map_or(String::new(), |id| format!(" of tile {id}"));
    let mut text = format!("{whose}{tile} by use\n");
    for purpose in Use::ALL.into_iter().filter(|&each| total.of(each).0 > 0) {
        let stall = if purpose.is_stall() {
            "supervisor stall: "
        } else {
            ""
        };
        text += &row(
            total.of(purpose).0,
            cycles,
            &format!("{stall}{}", purpose.name()),
        );
    }
    text += "Empty halves of the workers' issues\n";
    text += &(row(total.empty_main, issues, "main") + &row(total.empty_aux, issues, "aux"));
    text += "Hottest lines\n";
    for (file, line) in profile.hottest_lines().iter().take(HOTTEST) {
        let code = Vec::from_iter(line.text.split_whitespace()).join(" ");
        let name = format!("{}:{}  {code}", file.path, line.number);
        text += &row(line.own.cycles().0, cycles, &name);
    }
    text
}
