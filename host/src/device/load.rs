//! Putting a tile into the state that a boot loader and a runtime would leave it in.

use super::DeviceOptions;
use super::tiles::{Tiles, allocated_mut};
use crate::TileId;
use crate::compile::plan::Launch;
use crate::compile::storage::Purpose;
use crate::compile::tables::Symbols;
use crate::compile::{Compiled, TABLE, TileImage};
use ipu_emulator::{Chip, Context, Engine, Status, Tile};
use ipu_isa::{Address, Csr, Cycles, Register, WORKERS};

/// A NaN as an f32 and as two f16, and no valid address.
const POISON: u32 = u32::MAX;

fn put(tile: &mut Tile, address: Address, bytes: &[u8]) {
    allocated_mut(tile, address.0, bytes.len()).copy_from_slice(bytes);
}

fn poison(tile: &mut Tile, compiled: &Compiled, image: &TileImage) {
    let buffers = image.buffers.iter().map(|&id| compiled.storage.buffer(id));
    let ranges = buffers.map(|buffer| {
        (
            buffer.address,
            buffer.bytes.next_multiple_of(8) + buffer.over_read,
        )
    });
    for (address, bytes) in ranges.chain([(image.stacks.start.0, image.stacks.bytes())]) {
        allocated_mut(tile, address, bytes as usize).fill(POISON as u8);
    }
    for worker in Context::WORKERS {
        for number in 0..12 {
            tile.set_register(worker, Register::m(number), POISON);
            tile.set_register(worker, Register::a(number), POISON);
        }
        tile.set_accumulators(worker, [POISON; 32]);
        tile.set_csr(worker, Csr::Tas, POISON);
    }
    tile.weights_mut().fill(u64::MAX);
}

/// Spreads a small number over all bits, since near seeds give near first draws.
fn scramble(value: u32) -> u32 {
    let mixed = (value ^ value >> 16).wrapping_mul(0x85eb_ca6b);
    (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35)
}

/// Fills a new tile.
pub(super) fn tile(
    tile: &mut Tile,
    compiled: &Compiled,
    image: &TileImage,
    options: &DeviceOptions,
) {
    let id = image.memory.tile.0;
    if options.poison {
        poison(tile, compiled, image);
    }
    for segment in compiled.image.segments() {
        put(tile, segment.address, &segment.bytes);
    }
    let code = &image.program.code;
    let place = allocated_mut(tile, code.start.0, 4 * code.words.len())
        .as_chunks_mut()
        .0;
    place
        .iter_mut()
        .zip(&code.words)
        .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    put(tile, image.tables.base, &image.tables.bytes);
    for buffer in image.buffers.iter().map(|&id| compiled.storage.buffer(id)) {
        if let Purpose::Values(bytes) = &buffer.purpose {
            put(tile, Address(buffer.address), bytes);
        }
    }
    for (number, worker) in (0..).zip(Context::WORKERS) {
        tile.set_csr(worker, Csr::WorkerBase, image.stacks.of(worker).end.0);
        tile.set_csr(
            worker,
            Csr::PrngSeed,
            scramble(scramble(options.seed) ^ (8 * id + number + 1)),
        );
    }
    tile.set_csr(Context::SUPERVISOR, Csr::TileId, id);
    tile.set_csr(
        Context::SUPERVISOR,
        Csr::FpIctl,
        options.floating_point.bits(),
    );
    tile.set_interrupt(options.interrupt.clone());
    tile.set_register(Context::SUPERVISOR, Register::SP, image.stacks.pointer().0);
    tile.set_return_address(compiled.symbols.halt);
}

/// Every run starts at one position of the barrel, and so takes the same cycles.
pub(super) fn next_start(chip: &Chip) -> Cycles {
    Cycles(chip.tally().now.0.next_multiple_of(WORKERS as u64))
}

/// Starts a program in this cycle. The tile pauses whenever it comes to the launcher.
pub(super) fn start(compiled: &Compiled, tile: &mut Tile, program: usize, cycle: Cycles) {
    let id = TileId(
        tile.csr(Context::SUPERVISOR, Csr::TileId)
            .unwrap_or_default(),
    );
    if tile.status(Context::SUPERVISOR) != Status::Idle {
        // The cycle limit has left it in its program.
        tile.start(Context::SUPERVISOR, compiled.symbols.halt);
        let _ = tile.run(Engine::Strict, cycle + Cycles(1));
    }
    tile.idle_until(cycle);
    tile.set_pause_address(Some(compiled.symbols.launch));
    tile.start(
        Context::SUPERVISOR,
        compiled.tile(id).program.entries[program],
    );
}

/// Makes a tile that has paused at the launcher run alone, and be idle at the launcher's end.
pub(super) fn enter_stage(symbols: &Symbols, tile: &mut Tile) {
    tile.set_alone(true);
    tile.set_pause_address(None);
    tile.set_return_address(symbols.finished);
    tile.reset_activity();
}

/// Lets it go on from there, in the same cycle.
pub(super) fn leave_stage(symbols: &Symbols, tile: &mut Tile) {
    tile.set_alone(false);
    tile.set_pause_address(Some(symbols.launch));
    tile.set_return_address(symbols.halt);
    tile.start(Context::SUPERVISOR, symbols.finished);
}

/// A tile that begins a launch in this cycle, with the memory of one that has stopped in it. Its
/// floating-point traps are off, so that values which have been updated once already do not stop it early.
pub(super) fn again(compiled: &Compiled, launch: &Launch, stopped: &Tile, cycle: Cycles) -> Tile {
    let image = compiled.tile(launch.tile);
    let mut tile = Tile::new(compiled.target);
    self::tile(&mut tile, compiled, image, &DeviceOptions::default());
    let memory = compiled.target.memory();
    if let Ok(bytes) = stopped.read(memory.start, (memory.end.0 - memory.start.0) as usize) {
        put(&mut tile, memory.start, bytes);
    }
    tile.set_csr(Context::SUPERVISOR, Csr::FpIctl, 0);
    tile.idle_until(cycle);
    tile.set_register(
        Context::SUPERVISOR,
        TABLE,
        image.tables.launches[launch.jobs].0,
    );
    tile.set_return_address(compiled.symbols.finished);
    tile.start(Context::SUPERVISOR, compiled.symbols.launch);
    tile
}

pub(super) fn constants(compiled: &Compiled, tiles: &mut Tiles) {
    for (variable, contents) in compiled.storage.variables.iter().zip(&compiled.constants) {
        let (Some(contents), size) = (contents, variable.size as usize) else {
            continue;
        };
        for piece in &variable.pieces {
            let buffer = compiled.storage.buffer(piece.buffer);
            if !buffer.life.is_empty() {
                let bytes = &contents[piece.elements.start * size..piece.elements.end * size];
                put(
                    tiles.get_mut(buffer.tile),
                    Address(buffer.address + piece.offset),
                    bytes,
                );
            }
        }
    }
}
