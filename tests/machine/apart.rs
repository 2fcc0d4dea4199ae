//! Code that the fast engine must not run out of order, in ways that random programs seldom reach.

use crate::harness::{Program, worker};
use ipu_emulator::{Engine, FaultKind};
use ipu_isa::{Address, BANK_BYTES, Cycles};

/// The start of the bank after the first one of code.
fn next_bank(program: &Program) -> Address {
    program.start() + BANK_BYTES
}

#[test]
fn a_loop_is_fetched_to_its_end_even_if_it_cannot_get_there() {
    let body = "{ ld32 $m1, $m0, 0 ; fnop }\nsecond:\n".to_owned() + &"{ nop ; fnop }\n".repeat(7);
    let skip = BANK_BYTES - 64 - 8;
    let program = Program::worker(&format!("bri 1f\n.skip {skip}\n1: rpt 3, 7\n{body}"));
    let mut machine = program.machine().workers([0], program.start());
    let lone = machine.words(next_bank(&program), 1);
    machine.set_words(program.address("second"), &lone);
    machine.set_register(worker(0), "m0", next_bank(&program).0 + 0x100);
    assert_eq!(
        machine.run().fault(),
        Some((FaultKind::Conflict, worker(0), 12))
    );
}

#[test]
fn a_jump_costs_what_another_worker_has_stored_at_its_target() {
    let waits = "add $m2, $m2, 1\n".repeat(20);
    let program = Program::worker(&format!(
        "{waits}bri target\nother: {waits}st32 $m1, $m0, 0\nexitz $mzero\n\
         .align {BANK_BYTES}\nbundle: {{ nop ; fnop }}\nnop\ntarget:"
    ));
    let storer = program.address("other") + 8;
    let mut machine = program
        .machine()
        .workers([0], program.start())
        .workers([1], storer);
    let first = machine.words(program.address("bundle"), 1)[0];
    machine.set_register(worker(1), "m0", program.address("target").0);
    machine.set_register(worker(1), "m1", first);
    // The jump is in cycle 120, and a bundle at 4 modulo 8 takes it two slots.
    for engine in [Engine::Strict, Engine::Fast] {
        let mut tile = machine.tile.clone();
        _ = tile.run(engine, Cycles(122));
        assert_eq!(tile.next_issue(worker(0)), Some(Cycles(132)), "{engine}");
    }
}
