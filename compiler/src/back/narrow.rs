//! Rewrites stores of 8 and 16 bits, since the smallest store of a tile is a word.

use super::code::Int::{And, Andc, Or, Shl};
use super::code::{Access, Function, Op};

pub(super) fn widen_stores(function: &mut Function) {
    for block in 0..function.blocks.len() {
        for instruction in function.reopen(block) {
            let (
                Op::Store(Access {
                    bytes: bytes @ ..4, ..
                }),
                &[address, value],
            ) = (&instruction.op, &instruction.uses[..])
            else {
                function.blocks[block].body.push(instruction);
                continue;
            };
            function.place = instruction.place;
            let whole = Access {
                is_volatile: true,
                ..Access::new(4)
            };
            let byte = function.with(And, address, 3);
            // A shift takes its count modulo 32.
            let byte = if function.as_number(byte).is_some() {
                byte
            } else {
                address
            };
            let shift = function.with(Shl, byte, 3);
            let ones = (1 << (8 * bytes)) - 1;
            let mask = function.from(Shl, ones, shift);
            let value = function.with(And, value, ones);
            let value = function.int(Shl, value, shift);
            let address = function.with(And, address, !3);
            let old = function.load(whole, address)[0];
            let kept = function.int(Andc, old, mask);
            let new = function.int(Or, kept, value);
            function.store(whole, address, &[new]);
        }
    }
}
