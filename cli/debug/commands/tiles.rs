//! The commands for a case with `tiles`.

use ipu_devtools::Outcome;
use ipu_host::numbers::counted;

use super::words;
use crate::debug::debugger::{Answer, Debugger, Refusal, refuse};
use crate::debug::report::Detail;

/// How many transfers `info exchange` lists, around the present cycle.
const MOST_TRANSFERS: usize = 40;

impl Debugger<'_> {
    fn chip_outcome(&self) -> Result<&Outcome, Refusal> {
        let outcome = self.session.chip_outcome();
        outcome.map_or_else(|| refuse("this is for a case with `tiles`"), Ok)
    }

    pub fn switch_tile(&mut self, id: &str) -> Answer {
        self.chip_outcome()?;
        if !id.is_empty() {
            self.session
                .switch_tile(words::number(id, "tile number")?)?;
            self.examined = None;
        }
        self.say(self.subject());
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn info_tiles(&mut self) -> Answer {
        let (outcome, own) = (self.chip_outcome()?, self.session.info().tile);
        let mut rows = vec![["  Tile", "Cycles", "Problems"].map(String::from)];
        for tile in &outcome.tiles {
            let id = Some(tile.tile);
            let halts = outcome.halt.iter().filter(|it| it.tile == id);
            let mishaps = (outcome.mishaps.iter()).filter(|it| it.found.at.site.0 == tile.tile);
            let findings = outcome.findings.iter().filter(|it| it.tile == id);
            let problems = (findings.map(|it| (it.site.cycle, it.kind.name().to_owned())))
                .chain(mishaps.map(|it| (it.found.at.cycle, it.kind().to_owned())))
                .chain(halts.map(|it| (it.cycle, it.kind())))
                .map(|(cycle, kind)| format!("{kind} at cycle {cycle}"));
            let mark = if tile.tile == own { '*' } else { ' ' };
            rows.push([
                format!("{mark} {}", tile.tile),
                tile.cycles.to_string(),
                Vec::from_iter(problems).join(", "),
            ]);
        }
        self.tabulate(&rows);
        Ok(())
    }

    pub fn info_exchange(&mut self) -> Answer {
        self.chip_outcome()?;
        let all = self.session.transfers();
        let next = all.partition_point(|it| it.cycle < self.session.cycle());
        let first =
            (next.saturating_sub(MOST_TRANSFERS / 2)).min(all.len().saturating_sub(MOST_TRANSFERS));
        let mut rows = vec![["Cycle", "Transfer", "Address", "Line", "Sender"].map(String::from)];
        for transfer in all.iter().skip(first).take(MOST_TRANSFERS) {
            let (start, end) = (transfer.range.start, transfer.range.end);
            let verb = transfer.sender.map_or("sends", |_| "receives");
            let name = self.view().describe_address(start);
            rows.push([
                transfer.cycle.to_string(),
                format!("{verb} {}", counted((end.0 - start.0) / 4, "word")),
                name.map_or(start.to_string(), |name| format!("{start} <{name}>")),
                self.locate(transfer.pc),
                transfer.sender.map_or(String::new(), |it| {
                    let (tile, cycle) = (it.tile, it.site.cycle);
                    format!("tile {tile} at cycle {cycle}, {}", self.locate(it.site.pc))
                }),
            ]);
        }
        match all.len() {
            0 => self.say("This tile sends and receives nothing."),
            _ => self.tabulate(&rows),
        }
        if all.len() > MOST_TRANSFERS {
            let count = all.len();
            self.say(format!(
                "These are the {MOST_TRANSFERS} of {count} that are nearest to this cycle."
            ));
        }
        Ok(())
    }
}
