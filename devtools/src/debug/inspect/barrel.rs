//! Who holds each position of the barrel, and what each context is doing.

use ipu_emulator::{Context, Status};
use ipu_host::numbers::counted;
use ipu_isa::{Csr, Cycles, Mode, WORKERS};

use super::View;
use super::code::CodeRow;

const ROUND: u64 = WORKERS as u64;

/// What one context is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextState {
    /// Which it is.
    pub context: Context,
    /// Whether it runs.
    pub status: Status,
    /// In words: `ready`, `exited`, `in rpt, 3 passes left`, `in sync, waiting for workers 0, 1`.
    pub doing: String,
    /// Its next instruction or the `sync` that it waits in, unless it is idle.
    pub code: Option<CodeRow>,
    /// The cycle of its next issue, if that is known. The supervisor may yet wait for an operand.
    pub next_issue: Option<Cycles>,
    /// The passes of its `rpt` body that are left, this one included.
    pub passes_left: Option<u32>,
    /// Its instructions so far.
    pub issues: u64,
}

/// One of the barrel's six positions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BarrelSlot {
    /// 0 to 5.
    pub position: usize,
    /// The cycle of its next turn.
    pub cycle: Cycles,
    /// Whether that is the next cycle to be run.
    pub is_next: bool,
    /// Its worker if that runs, or else the supervisor if that does.
    pub holder: Option<ContextState>,
}

impl View<'_> {
    /// The six positions of the barrel, in order.
    pub fn barrel(self) -> Vec<BarrelSlot> {
        let slot = |position| {
            let turn = turn(position, self.tile.now());
            BarrelSlot {
                position,
                cycle: turn - self.info.origin,
                is_next: turn == self.tile.now(),
                holder: self
                    .holder(position)
                    .map(|context| self.of(context).state()),
            }
        };
        (0..WORKERS).map(slot).collect()
    }

    /// What the context is doing.
    pub fn state(self) -> ContextState {
        let (tile, context) = (self.tile, self.context);
        let status = tile.status(context);
        let passes_left = tile
            .csr(context, Csr::RepeatCount)
            .filter(|_| status == Status::Repeating);
        let next = tile
            .next_issue(context)
            .and_then(|earliest| self.next_turn(earliest.max(tile.now())));
        ContextState {
            context,
            status,
            doing: self.doing(status, next, passes_left),
            code: (status != Status::Idle).then(|| self.code_row(self.pc())),
            next_issue: next.map(|cycle| cycle - self.info.origin),
            passes_left,
            issues: tile.activity(context).issues,
        }
    }

    fn holder(self, position: usize) -> Option<Context> {
        let claimants = [Context::WORKERS[position], Context::SUPERVISOR];
        claimants
            .into_iter()
            .find(|&context| self.tile.status(context) != Status::Idle)
    }

    /// The first cycle from `earliest` on that is at a position which the context holds.
    fn next_turn(self, earliest: Cycles) -> Option<Cycles> {
        let held = (0..WORKERS).filter(|&position| self.holder(position) == Some(self.context));
        held.map(|position| turn(position, earliest)).min()
    }

    fn doing(self, status: Status, next: Option<Cycles>, passes_left: Option<u32>) -> String {
        let (activity, mode) = (self.tile.activity(self.context), self.context.mode());
        let wait = next
            .zip(self.next_turn(self.tile.now()))
            .map(|(next, turn)| (next - turn).0);
        let stall = match (status, wait, mode) {
            (Status::Idle, ..) if activity.first_issue.is_none() => {
                return "not started".to_owned();
            }
            (Status::Idle, _, Mode::Worker) => return "exited".to_owned(),
            (Status::Idle, _, Mode::Supervisor) => return "returned".to_owned(),
            (Status::Syncing, ..) if self.info.is_on_chip && self.positions().count() == 1 => {
                return "in sync, waiting for the other tiles".to_owned();
            }
            (Status::Syncing, ..) => {
                return format!("in sync, waiting for {}", self.running_workers());
            }
            (_, None, _) => Some("waiting for a free slot".to_owned()),
            (_, Some(0), _) => None,
            _ if activity.issues == 0 => Some("starting".to_owned()),
            (_, Some(cycles), Mode::Worker) => {
                Some(format!("stalled for {}", counted(cycles / ROUND, "slot")))
            }
            (_, Some(_), Mode::Supervisor) => next.map(|next| {
                format!(
                    "stalled for {}",
                    counted((next - self.tile.now()).0, "cycle")
                )
            }),
        };
        let repeat = passes_left.map(|left| format!("in rpt, {} left", counted(left, "pass")));
        let parts: Vec<_> = repeat.into_iter().chain(stall).collect();
        if parts.is_empty() {
            "ready".to_owned()
        } else {
            parts.join(", ")
        }
    }

    fn running_workers(self) -> String {
        let workers = self
            .positions()
            .filter(|(context, _)| context.mode() == Mode::Worker);
        let numbers: Vec<_> = workers
            .map(|(worker, _)| worker.index().to_string())
            .collect();
        format!(
            "worker{} {}",
            if numbers.len() == 1 { "" } else { "s" },
            numbers.join(", ")
        )
    }
}

/// The first cycle from `earliest` on at which the barrel is at a position.
fn turn(position: usize, earliest: Cycles) -> Cycles {
    earliest + Cycles((position as u64 + ROUND - earliest.0 % ROUND) % ROUND)
}
