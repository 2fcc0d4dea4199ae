//! Our side: a loop on all six workers of one tile.

use crate::Failure;
use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, AmpFlags, Cycles, Register, Target};
use std::time::Instant;

/// The bytes that each worker has of each array.
const SHARE: u32 = 2048;

/// A tile that is about to run a workload.
pub struct Emulated(Tile);

/// Words that are numbers of modest size, both as one f32 and as two f16.
fn numbers() -> impl Iterator<Item = u32> {
    let states = std::iter::successors(Some(1_u32), |state| {
        Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    states.map(|state| state.rotate_left(13) & 0x83ff_8fff | 0x3c00_3000)
}

impl Emulated {
    pub fn new(source: &str, trips: u32, rows: u32) -> Result<Self, Failure> {
        let mut options = Options::new(Target::Ipu2).define(format!("TRIPS={trips}"));
        for phase in 0..4 {
            options = options.define(format!("P{phase}={}", AmpFlags::amp(4, phase).0));
        }
        let files = MemoryFiles::new().with("workload.S", source);
        let image = link(
            &[assemble("workload.S", &files, &options)?.object],
            &LinkOptions::new(),
        )?;

        let mut tile = Tile::new(Target::Ipu2);
        let code = &image.segments()[0];
        tile.write(code.address, &code.bytes)?;
        let arrays = [Address(0x8_0000), Address(0x8_8000)];
        let data: Vec<u8> = numbers().take(0x4000).flat_map(u32::to_le_bytes).collect();
        tile.write(arrays[0], &data)?;
        let weights = tile.weights_mut().iter_mut();
        weights
            .zip(data.as_chunks().0)
            .for_each(|(weight, &bytes)| *weight = u64::from_le_bytes(bytes));
        for (worker, offset) in Context::WORKERS
            .into_iter()
            .zip((0..).step_by(SHARE as usize))
        {
            for (number, value) in (0..).zip([arrays[0].0 + offset, arrays[1].0 + offset, rows - 1])
            {
                tile.set_register(worker, Register::m(number), value);
            }
            tile.start(worker, code.address);
        }
        Ok(Self(tile))
    }

    /// Tile cycles a second.
    pub fn rate(&self, engine: Engine) -> Result<f64, Failure> {
        let mut tile = self.0.clone();
        let start = Instant::now();
        match tile.run(engine, Cycles(u64::MAX)) {
            Stop::Idle => Ok(tile.elapsed(&Context::ALL).0 as f64 / start.elapsed().as_secs_f64()),
            stop => Err(format!("the workload stopped early: {stop:?}").into()),
        }
    }
}
