//! Putting a tile into the state that a boot loader and a runtime would leave it in.

use super::{DeviceOptions, Tiles, allocated};
use crate::compile::storage::Purpose;
use crate::compile::{Compiled, TileImage};
use ipu_emulator::{Context, Tile};
use ipu_isa::{Address, Csr, Register};

/// A NaN as an f32 and as two f16, and no valid address.
const POISON: u32 = u32::MAX;

fn put(tile: &mut Tile, address: Address, bytes: &[u8]) {
    allocated(tile, address.0, bytes.len()).copy_from_slice(bytes);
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
        allocated(tile, address, bytes as usize).fill(POISON as u8);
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

pub(super) fn tile(compiled: &Compiled, image: &TileImage, options: &DeviceOptions) -> Tile {
    let (mut tile, id) = (Tile::new(compiled.target), image.memory.tile.0);
    if options.poison {
        poison(&mut tile, compiled, image);
    }
    for segment in compiled.image.segments() {
        put(&mut tile, segment.address, &segment.bytes);
    }
    put(&mut tile, image.tables.base, &image.tables.bytes);
    for buffer in image.buffers.iter().map(|&id| compiled.storage.buffer(id)) {
        if let Purpose::Values(bytes) = &buffer.purpose {
            put(&mut tile, Address(buffer.address), bytes);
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
    tile.set_return_address(compiled.symbols.finished);
    tile
}

/// An idle tile with the memory of one that has stopped. Its floating-point traps are off, so that
/// values which have been updated once already do not stop it early.
pub(super) fn again(compiled: &Compiled, image: &TileImage, stopped: &Tile) -> Tile {
    let mut tile = tile(compiled, image, &DeviceOptions::default());
    let memory = compiled.target.memory();
    if let Ok(bytes) = stopped.read(memory.start, (memory.end.0 - memory.start.0) as usize) {
        put(&mut tile, memory.start, bytes);
    }
    tile.set_csr(Context::SUPERVISOR, Csr::FpIctl, 0);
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
