//! Finding a call stack after the event, for a run that nothing observed.
//!
//! An observer needs the strict engine, which can be a hundred times slower than the fast one. So
//! in a long replay the instructions that can change a stack are replaced by a word that faults.
//! The fast engine runs from one of them to the next, and only those are observed.

use std::collections::BTreeMap;

use ipu_asm::Image;
use ipu_check::{CallStack, CallStacks};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, CO_ISSUE, Cycles, Instruction, MainOp, Op, Register};

/// The end of every replay that is observed whole.
const ENDING: Cycles = Cycles(1 << 16);
/// The least and the most that is observed after each stop.
const SHORTEST: u64 = 48;
const LONGEST: u64 = 1 << 20;
/// A stretch without a stop must be this long for the fast engine to gain anything.
const WORTHWHILE: u64 = 256;

/// A word that is no instruction. A jump to a bundle can take longer, so the co-issue bit stays.
fn stop_for(word: [u8; 4]) -> [u8; 4] {
    (u32::from_le_bytes(word) & CO_ISSUE).to_le_bytes()
}

/// Runs a copy of `start` up to `cycle`. Returns that tile, and the stack of `context` in it.
fn run(start: &Tile, stops: Stops, context: Context, cycle: Cycles) -> (Tile, CallStack) {
    let (mut tile, mut stacks) = (start.clone(), CallStacks::new());
    stops.run(
        &mut tile,
        &mut stacks,
        Cycles(cycle.0.saturating_sub(ENDING.0)),
    );
    _ = tile.run_observed(&mut stacks, cycle);
    (tile, stacks.of(context).clone())
}

/// The stack that `context` has in `cycle` of the run that begins with the tile `start`.
///
/// There is none if the replay does not find the context at `pc`, as when it is of another run.
pub fn replay_stack(
    image: &Image,
    start: &Tile,
    context: Context,
    pc: Address,
    cycle: Cycles,
) -> Option<CallStack> {
    let attempt = |stops| {
        let (tile, stack) = run(start, stops, context, cycle);
        (tile.now() == cycle && tile.pc(context) == pc).then_some(stack)
    };
    // A constant among the code can look like a call, and replacing that can change the run.
    let is_long = cycle > start.now() + ENDING;
    (is_long.then(|| attempt(Stops::of(image))).flatten()).or_else(|| attempt(Stops::default()))
}

/// The words of the instructions that can change a stack, by address.
#[derive(Default)]
struct Stops(BTreeMap<Address, [u8; 4]>);

fn can_change_stack(word: [u8; 4]) -> bool {
    use MainOp::{Br, Call, Exitneg, Exitnz, Exitpos, Exitz, Setzi};
    let Some(instruction) = Instruction::decode(u32::from_le_bytes(word)) else {
        return false;
    };
    match instruction.form().op() {
        Op::Main(Call | Br | Exitz | Exitnz | Exitneg | Exitpos) => true,
        // Any branch may follow, and be a call.
        Op::Main(Setzi) => instruction.register(0) == Some(Register::LR.into()),
        _ => false,
    }
}

/// Replaces a word, unless the program has changed it. Says whether it did.
fn swap(tile: &mut Tile, address: Address, old: [u8; 4], new: [u8; 4]) -> bool {
    let bytes = tile.bytes_mut(address, 4).ok();
    let bytes = bytes.filter(|bytes| **bytes == old);
    bytes.map(|bytes| bytes.copy_from_slice(&new)).is_some()
}

impl Stops {
    fn of(image: &Image) -> Self {
        let code = image.segments().iter().filter(|segment| segment.is_code);
        let words = code.flat_map(|segment| {
            let addresses = (segment.address.0..).step_by(4).map(Address);
            addresses.zip(segment.bytes.as_chunks().0.iter().copied())
        });
        Self(words.filter(|&(_, word)| can_change_stack(word)).collect())
    }

    /// Runs the tile to `end`, and shows `stacks` at least the issues that matter to it.
    fn run(&self, tile: &mut Tile, stacks: &mut CallStacks, end: Cycles) {
        let mut lifted = Vec::from_iter(self.0.keys().copied());
        let mut window = SHORTEST;
        while !self.0.is_empty() && tile.now() < end {
            for address in lifted.drain(..) {
                let word = self.0[&address];
                swap(tile, address, word, stop_for(word));
            }
            let from = tile.now();
            // The observed run meets again whatever has stopped this one.
            _ = tile.run(Engine::Fast, end);
            window = match (tile.now() - from).0 {
                ..WORTHWHILE => LONGEST.min(2 * window),
                _ => SHORTEST,
            };
            let until = end.min(tile.now() + Cycles(window));
            let stop = loop {
                match tile.run_observed(stacks, until) {
                    Stop::Fault(fault) if self.lift(tile, fault.pc) => lifted.push(fault.pc),
                    stop => break stop,
                }
            };
            if stop != Stop::Deadline {
                break;
            }
        }
        for &address in self.0.keys() {
            self.lift(tile, address);
        }
    }

    /// Puts an instruction back, if it has been replaced.
    fn lift(&self, tile: &mut Tile, address: Address) -> bool {
        (self.0.get(&address)).is_some_and(|&word| swap(tile, address, stop_for(word), word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
    use ipu_isa::Target;

    /// Otherwise every long replay would be made a second time, on the strict engine.
    #[test]
    fn stops_change_neither_the_state_nor_the_timing() {
        let calls = ["call $lr, g", "{call $lr, g; fnop}"];
        for (padding, call) in ["", "nop"]
            .into_iter()
            .flat_map(|it| calls.map(|call| (it, call)))
        {
            let text = format!(
                ".align 8; {padding}; 1: {call}; bri 1b; g: setzi $m0, 300; 2: brnzdec $m0, 2b; br $lr\n"
            );
            let files = MemoryFiles::new().with("k.S", text);
            let object = assemble("k.S", &files, &Options::new(Target::Ipu2))
                .unwrap()
                .object;
            let image = link(&[object], &LinkOptions::new()).unwrap();
            let (mut plain, code) = (Tile::new(Target::Ipu2), &image.segments()[0]);
            plain.write(code.address, &code.bytes).unwrap();
            for worker in Context::WORKERS {
                plain.start(worker, code.address);
            }
            let (mut stopped, end) = (plain.clone(), Cycles(50_000));
            let (mut expected, mut stacks) = (CallStacks::new(), CallStacks::new());
            assert_eq!(plain.run_observed(&mut expected, end), Stop::Deadline);
            Stops::of(&image).run(&mut stopped, &mut stacks, end);
            assert_eq!(stopped, plain, "{padding} {call}");
            for worker in Context::WORKERS {
                assert_eq!(stacks.stack(worker), expected.stack(worker));
            }
        }
    }
}
