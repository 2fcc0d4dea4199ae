//! Loops that are long enough to be fused, with values and shapes that random programs seldom reach.

use crate::harness::{Program, worker};
use ipu_isa::Address;

const PASSES: usize = 32;
const INPUT: Address = Address(0x80000);
const OUTPUT: Address = Address(0x90000);

const LOAD: &str = "ld64step $a0:1, $mzero, $m0+=, 1";
const STORE: &str = "st64step $a4:5, $mzero, $m1+=, 1";

/// Runs a loop on inputs that are all `x`, with `scale` in `$a6:7`. Returns the words that the last
/// worker's last pass stored and left in `$a4`. Workers go through blocks, and then take turns.
fn last_pass(x: f32, scale: f32, body: [(&str, &str); 3]) -> [f32; 2] {
    let results = [(8 * PASSES as u32, 1), (8, 6)].map(|(spacing, stride)| {
        let bundles = body.map(|(main, aux)| format!("{{ {main} ; {aux} }}\n"));
        let bundles = bundles.concat().replace("+=, 1", &format!("+=, {stride}"));
        let program = Program::worker(&format!("{{ rpt {PASSES}, 2 ; fnop }}\n{bundles}"));
        let mut machine = program.machine().workers(0..6, program.start());
        machine.set_words(INPUT, &[x.to_bits(); 12 * PASSES]);
        for number in 0..6 {
            let offset = spacing * u32::from(number);
            for (name, value) in [
                ("m0", INPUT.0 + offset),
                ("m1", OUTPUT.0 + offset),
                ("a6", scale.to_bits()),
                ("a7", scale.to_bits()),
            ] {
                machine.set_register(worker(number), name, value);
            }
        }
        let machine = machine.run().finished().machine;
        let stored = machine.words(OUTPUT, 12 * PASSES)[12 * PASSES - 1];
        [stored, machine.register(worker(5), "a4")]
    });
    assert_eq!(results[0], results[1]);
    results[0].map(f32::from_bits)
}

#[test]
fn small_products_are_flushed_and_large_ones_overflow() {
    for factor in ["$a6:B", "$a6:7", "$a0:1"] {
        let multiply = format!("f32v2mul $a4:5, {factor}, $a0:1");
        for consumer in ["fnop", "f32v2add $a2:3, $a4:5, $a0:1"] {
            for (x, scale) in [
                (1e-12_f32, 1e-12),
                (1e-18, 1e-18),
                (1e-20, 1e-20),
                (1e-12, 1e-29),
                (1e-29, 1e-12),
                (1e20, 1e20),
            ] {
                let product = x * if factor == "$a0:1" { x } else { scale };
                let flushed = if product.is_subnormal() { 0.0 } else { product };
                let body = [(LOAD, "fnop"), ("nop", &multiply), (STORE, consumer)];
                assert_eq!(last_pass(x, scale, body), [flushed; 2], "{multiply}");
            }
        }
    }
}

#[test]
fn a_value_that_no_pass_changes_can_be_copied_stored_and_summed() {
    for (before, after) in [
        ("mov $a4:5, $a6:7", "fnop"),
        ("fnop", "mov $a4:5, $a6:7"),
        ("sort4x32lo $a4:5, $a6:7, $a6:7", "fnop"),
    ] {
        let body = [(LOAD, "fnop"), ("nop", before), (STORE, after)];
        assert_eq!(last_pass(1.0, 3.0, body), [3.0; 2], "{before}; {after}");
    }
    let sum = (LOAD, "f32v2add $a4:5, $a4:5, $a6:7");
    let body = [sum, ("nop", "fnop"), ("nop", "fnop")];
    assert_eq!(last_pass(1.0, 3.0, body), [0.0, 3.0 * PASSES as f32]);
}
