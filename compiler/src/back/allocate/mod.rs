//! Gives every word a register.
//!
//! Words that must or may share registers are merged into groups, which are then placed. Those that
//! find no place go to the stack, and all is done again.

mod assign;
mod group;
mod live;
mod spill;

use foldhash::HashSet;

use super::code::{Flow, Function, Word};

/// The words that spilling has made.
#[derive(Default)]
struct Remnants {
    /// Those that live for one instruction, and cannot be spilled.
    brief: HashSet<Word>,
    /// Those that hold a spilled value for one loop.
    in_loop: HashSet<Word>,
}

/// Fails with the place of an instruction that needs more registers than there are.
pub(super) fn allocate(f: &mut Function) -> Result<(), usize> {
    let (flow, mut remnants) = (Flow::new(f), Remnants::default());
    loop {
        let lives = live::Lives::new(f, &flow);
        let groups = group::Groups::new(f, &flow, &lives, &remnants);
        let homeless = match assign::assign(f, &flow, &lives, &groups) {
            Ok(()) => return Ok(()),
            Err(homeless) => homeless,
        };
        if let Some(&group) = homeless.iter().find(|&&group| groups.list[group].is_brief) {
            return Err(lives.place_at(f, groups.list[group].start()));
        }
        spill::spill(f, &flow, &groups, &homeless, &mut remnants);
    }
}
