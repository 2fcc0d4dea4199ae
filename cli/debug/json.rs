//! The report of `ipu debug --json`: where the session ended, and all that was said.

use ipu_devtools::Program;
use ipu_devtools::debug::{Session, StopReason};
use ipu_devtools::report::{FindingReport, RunReport};
use serde_json::{Value, json};

use super::prompt::Exchange;

pub(super) fn report(program: &Program, session: &Session, exchanges: &[Exchange]) -> Value {
    let mut report = match session.outcome() {
        Some(outcome) => json!(RunReport::new(program, outcome)),
        None => json!({
            "cycles": session.cycle().0,
            "fields": null,
            "fault": null,
            "findings": session.findings_so_far().iter().map(FindingReport::new).collect::<Vec<_>>(),
        }),
    };
    let context = session.selected();
    let pc = session.tile().pc(context);
    let home = session.frames(context).nth(session.home_frame(context));
    let line = (home.and_then(|frame| frame.line)).filter(|_| !session.is_finished());
    let line = line.as_ref();
    report["stop"] = json!({
        "reason": reason(&session.stop().reason),
        "context": context.to_string(),
        "pc": pc.0,
        "file": line.map(|line| &*line.file),
        "line": line.map(|line| line.line),
    });
    if session.chip_outcome().is_some() {
        report["stop"]["tile"] = session.info().tile.into();
    }
    let exchange =
        |it: &Exchange| json!({ "command": it.command, "output": it.output, "error": it.error });
    report["commands"] = exchanges.iter().map(exchange).collect();
    report
}

fn reason(reason: &StopReason) -> &'static str {
    match reason {
        StopReason::Start => "start",
        StopReason::Exited => "exit",
        StopReason::Breakpoint(_) | StopReason::BadCondition(..) => "breakpoint",
        StopReason::Watchpoint(_) | StopReason::FrameEnded => "watchpoint",
        StopReason::Findings(_) => "finding",
        StopReason::Trap(_) => "trap",
        StopReason::Halted(_) => "fault",
        StopReason::Interrupted => "interrupt",
        StopReason::Finished => "end",
        _ => "step",
    }
}
