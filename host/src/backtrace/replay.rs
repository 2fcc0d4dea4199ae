//! Finding a call stack after the event, for a run that nothing observed.
//!
//! An observer needs the strict engine, which can be a hundred times slower than the fast one. So
//! in a long replay the instructions that can change a stack are replaced by a word that faults.
//! The fast engine runs from one of them to the next, and only those are observed.

use std::collections::BTreeMap;

use ipu_asm::Image;
use ipu_check::{CallStack, CallStacks};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, Cycles, Instruction, MainOp, Op, Register};

/// The end of every replay that is observed whole.
const ENDING: Cycles = Cycles(1 << 16);
/// The least and the most that is observed after each stop.
const SHORTEST: u64 = 48;
const LONGEST: u64 = 1 << 20;
/// A stretch without a stop must be this long for the fast engine to gain anything.
const WORTHWHILE: u64 = 256;
/// No instruction.
const STOP: [u8; 4] = [0xff; 4];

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
                swap(tile, address, self.0[&address], STOP);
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
        (self.0.get(&address)).is_some_and(|&word| swap(tile, address, STOP, word))
    }
}
