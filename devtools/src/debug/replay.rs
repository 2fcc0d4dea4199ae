//! Running a tile through its run as the debugger defines that: with the user's edits at their
//! cycles, and with `trap` as a `nop`.

use std::sync::LazyLock;

use ipu_emulator::{Cause, Engine, Fault, Observer, Stop, Tile};
use ipu_isa::{CO_ISSUE, Cycles, spellings};

use super::Edit;

static NOP: LazyLock<u32> = LazyLock::new(|| {
    let mut nops = spellings("nop").iter();
    let nop = nops.find_map(|spelling| spelling.instruction(&[]).ok());
    nop.expect("every target has a nop").encode()
});

/// Is told what happens in a replay.
pub(super) trait Witness {
    /// What sees each issue. Without one, the fast engine runs. It must not pause the run, and it
    /// hears of a `trap` twice: as itself, and then as a `nop`.
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        None
    }

    /// A context is about to pass a `trap` with this operand.
    fn trapped(&mut self, _fault: &Fault, _operand: u8) {}

    /// The tile has been edited.
    fn edited(&mut self, _edit: &Edit) {}
}

/// Nobody is watching.
impl Witness for () {}

/// The user's edits, in order of time. The state at a cycle includes the edits at that cycle.
#[derive(Debug, Default)]
pub(super) struct Edits(pub(super) Vec<(Cycles, Edit)>);

impl Edits {
    /// Makes the edits of the tile's present cycle. To make them again changes nothing.
    pub(super) fn apply(&self, tile: &mut Tile, witness: &mut dyn Witness) {
        let now = tile.now();
        let first = self.0.partition_point(|(cycle, _)| *cycle < now);
        for (_, edit) in self.0[first..].iter().take_while(|edit| edit.0 == now) {
            edit.apply(tile);
            witness.edited(edit);
        }
    }

    /// Runs to the deadline, the end, or a fault that is no `trap`.
    pub(super) fn run(&self, tile: &mut Tile, deadline: Cycles, witness: &mut dyn Witness) -> Stop {
        loop {
            self.apply(tile, witness);
            if tile.now() >= deadline {
                return Stop::Deadline;
            }
            let next = self.0.partition_point(|(cycle, _)| *cycle <= tile.now());
            let until = self.0.get(next).map_or(deadline, |edit| edit.0);
            let mut stop = run(tile, until.min(deadline), witness);
            if let Stop::Fault(fault) = stop
                && let Cause::Trap(operand) = fault.cause
            {
                witness.trapped(&fault, operand);
                stop = pass_trap(tile, &fault, witness);
            }
            if stop != Stop::Deadline {
                return stop;
            }
        }
    }
}

fn run(tile: &mut Tile, deadline: Cycles, witness: &mut dyn Witness) -> Stop {
    match witness.observer() {
        Some(observer) => tile.run_observed(observer, deadline),
        None => tile.run(Engine::Fast, deadline),
    }
}

/// Puts a `nop` in the place of the `trap` for one cycle, so that the rest of its bundle is executed.
fn pass_trap(tile: &mut Tile, fault: &Fault, witness: &mut dyn Witness) -> Stop {
    let Some(trap) = super::shape::word_at(tile, fault.pc) else {
        return Stop::Fault(*fault);
    };
    let put = |tile: &mut Tile, word: u32| {
        (tile.write(fault.pc, &word.to_le_bytes())).expect("the word has just been read");
    };
    put(tile, *NOP | trap & CO_ISSUE);
    let stop = run(tile, fault.cycle + Cycles(1), witness);
    put(tile, trap);
    stop
}

/// Runs the next cycle, without the edits that follow it.
pub(super) fn one_cycle(tile: &mut Tile, witness: &mut dyn Witness) {
    let next = tile.now() + Cycles(1);
    // The lead tile has seen why it stops.
    let _ = Edits::default().run(tile, next, witness);
}
