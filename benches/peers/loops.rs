//! Bare loops on one tile, each against a like loop on QEMU.

use crate::Failure;
use crate::emulated::{Mode, Workload};
use crate::measure::medians;
use crate::options::OPTIONS;
use crate::peer::{Loop, Peer};
use crate::suite::OVER_STRICT;
use crate::table::{Goal, figure, publish};
use ipu_emulator::Engine;

/// Our case, QEMU's loop, and the ratio to reach.
const LOOPS: [(&str, Loop, f64); 5] = [
    ("loops/axpy_3_trips", Loop::Axpy { trips: 3 }, 3.0),
    ("loops/axpy_32_trips", Loop::Axpy { trips: 32 }, 8.0),
    ("loops/dot_32_trips", Loop::Dot { trips: 32 }, 5.0),
    ("loops/amp_f16", Loop::Dot { trips: 32 }, 1.0),
    ("loops/diverging", Loop::Diverging, 0.4),
];

fn row(name: &str, theirs: Loop, goal: Goal) -> Result<String, Failure> {
    let (workload, peer) = (Workload::new(name)?, Peer::new(theirs)?);
    let fast = workload.trial(Mode::Default, Engine::Fast)?;
    let strict = workload.trial(Mode::Default, Engine::Strict)?;
    let [qemu, fast, strict] = medians([&|| peer.rate(), &|| fast.rate(), &|| strict.rate()])?;
    let (over_qemu, over_strict) = (
        goal.judge(fast / qemu, ""),
        OVER_STRICT.judge(fast / strict, ""),
    );
    Ok(format!(
        "{name} | {} | {over_qemu} | {over_strict}",
        figure(qemu)
    ))
}

pub fn compare() -> Result<(), Failure> {
    let mut rows = Vec::new();
    for (name, theirs, goal) in LOOPS.into_iter().filter(|(name, ..)| OPTIONS.wants(name)) {
        let row = row(name, theirs, Goal::AtLeast(goal));
        rows.push(row.map_err(|error| format!("{name}: {error}"))?);
    }
    let heading = "Loop | QEMU | Over QEMU | Target | Over the strict engine | Target";
    publish(heading, &rows, rows.len() == LOOPS.len())
}
