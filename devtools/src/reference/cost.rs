//! The emulator's timing numbers, in words.

use ipu_emulator::{SupervisorCost, best_slots, supervisor_cost, worst_slots};
use ipu_host::numbers::counted;
use ipu_isa::{Form, Lane, Mode, Op};

pub(super) fn worker(form: &Form) -> Option<String> {
    let (best, worst) = (best_slots(form.op()).0, worst_slots(form.op()).0);
    form.runs_in(Mode::Worker).then(|| match form.lane() {
        _ if best == worst => counted(best, "slot"),
        Lane::Main => format!(
            "{}; {worst} if it jumps to a bundle at 4 modulo 8",
            counted(best, "slot")
        ),
        Lane::Aux => format!("{}; {best} on special operands", counted(worst, "slot")),
    })
}

pub(super) fn supervisor(form: &Form) -> Option<String> {
    let Op::Main(op) = form.op() else {
        return None;
    };
    let cost = form
        .runs_in(Mode::Supervisor)
        .then(|| supervisor_cost(op))?;
    Some(match cost {
        SupervisorCost::Fixed(cycles) => counted(cycles.0, "cycle"),
        SupervisorCost::Branch { taken, untaken } => {
            format!("{} if taken, else {untaken}", counted(taken.0, "cycle"))
        }
        SupervisorCost::Delay(more) => format!("n + {more} cycles"),
        SupervisorCost::Sync(cycles) => {
            format!(
                "{} once the workers have exited",
                counted(cycles.0, "cycle")
            )
        }
        _ => return None,
    })
}
