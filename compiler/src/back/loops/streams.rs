//! Gives the accesses of a loop that move together one pointer, which each of them steps to the next.

use super::super::code::Int::{Add, Sar};
use super::super::code::{Function, Op, Word};
use super::affine::{Affine, Affines};

/// Leaves a few main registers for the rest of the loop.
const MOST_POINTERS: usize = 8;

/// The position of each access in the block, and its address.
type Stream = Vec<(usize, Affine)>;

fn gather(accesses: &[(usize, Affine, bool)], splits_stores: bool) -> Vec<Stream> {
    let mut streams: Vec<(_, Stream)> = Vec::new();
    for &(position, address, is_store) in accesses {
        let key = (address.start, address.step, is_store && splits_stores);
        match streams.iter_mut().find(|it| it.0 == key) {
            Some(stream) => stream.1.push((position, address)),
            None => streams.push((key, vec![(position, address)])),
        }
    }
    streams.into_iter().map(|it| it.1).collect()
}

pub(super) fn step_pointers(f: &mut Function, preheader: usize, block: usize) {
    let affines = Affines::new(f, preheader, &[block], block);
    let mut body = std::mem::take(&mut f.blocks[block].body);
    let mut accesses = Vec::new();
    for (position, instruction) in body.iter().enumerate() {
        if let Op::Load(_) | Op::Store(_) = instruction.op
            && let Some(address) = affines
                .get(f, instruction.uses[0])
                .filter(|it| it.stride(f) != Some(0))
        {
            accesses.push((position, address, matches!(instruction.op, Op::Store(_))));
        }
    }
    // With a pointer of its own, a store does not hold up the loads of the next pass.
    let mut streams = gather(&accesses, true);
    if streams.len() > MOST_POINTERS {
        streams = gather(&accesses, false);
    }
    let (mut phis, mut additions) = (Vec::new(), Vec::new());
    for stream in streams.iter().take(MOST_POINTERS) {
        let (first, pointer) = (stream[0].1, f.word());
        let mut current = pointer;
        for (index, &(position, address)) in stream.iter().enumerate() {
            let distance = match stream.get(index + 1) {
                Some(next) => f.number(next.1.offset.wrapping_sub(address.offset)),
                None => f.with(Add, first.step, first.offset.wrapping_sub(address.offset)),
            };
            let instruction = &mut body[position];
            instruction.uses[0] = current;
            let is_store = matches!(instruction.op, Op::Store(_));
            let (Op::Load(access) | Op::Store(access)) = &mut instruction.op else {
                continue;
            };
            if f.as_number(distance) == Some(0) {
                continue;
            }
            let next: Word = f.word();
            access.steps =
                f.most(distance).is_multiple_of(access.bytes) && (access.bytes >= 4 || !is_store);
            if access.steps {
                instruction
                    .uses
                    .push(f.with(Sar, distance, access.bytes.ilog2()));
                instruction.defs.push(next);
            } else {
                additions.push((
                    position,
                    f.instruction(Op::Int(Add), &[next], &[current, distance]),
                ));
            }
            current = next;
        }
        let start = first.first(f);
        phis.push(f.instruction(
            Op::Phi(vec![preheader, block]),
            &[pointer],
            &[start, current],
        ));
    }
    additions.sort_by_key(|it| it.0);
    for (position, addition) in additions.into_iter().rev() {
        body.insert(position + 1, addition);
    }
    phis.append(&mut body);
    f.blocks[block].body = phis;
}
