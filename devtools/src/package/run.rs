//! Loading a chip, and playing the host's part while it runs.

use ipu_emulator::{Cause, Chip, ChipStop, Context, Driver, Engine, Site, Status, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles};

use super::host::{Call, Slice};
use super::outcome::{Ending, Outcome};
use super::{Feed, Package};

/// After its last batch, a program may close with this many host barriers.
const CLOSING_BARRIERS: usize = 2;

/// Runs tiles whose supervisors end with a branch to address 0. That is a fault while a worker runs.
struct Runtime(Engine);

impl Driver for Runtime {
    fn run(&self, _: Site, tile: &mut Tile, deadline: Cycles) -> Stop {
        let stop = tile.run(self.0, deadline);
        let has_ended = matches!(stop, Stop::Fault(fault) if fault.cause == Cause::BadPc(Address(0)))
            && (Context::WORKERS.into_iter()).all(|it| tile.status(it) == Status::Idle);
        if has_ended { Stop::Idle } else { stop }
    }
}

/// A chip, and the clocks of the two kinds of its work.
struct Session {
    chip: Chip,
    runtime: Runtime,
    patience: Cycles,
    device: Cycles,
    host: Cycles,
    /// Whether the next stretch is the work between the inputs and the outputs.
    is_computing: bool,
}

impl Session {
    /// Releases the host barrier at which the chip stands, and runs to the next or to the end.
    /// Returns whether there is a next.
    fn step(&mut self) -> Result<bool, Ending> {
        let start = self.chip.tally().now;
        let stop = self.chip.run(&self.runtime, start + self.patience);
        let clock = match self.is_computing {
            true => &mut self.device,
            false => &mut self.host,
        };
        *clock += self.chip.tally().now - start;
        match stop {
            ChipStop::Host => Ok(true),
            ChipStop::Idle => Ok(false),
            ChipStop::Fault(site, fault) => Err(Ending::Fault(site, fault)),
            ChipStop::Mishap(_) => Err(Ending::Mishap),
            _ => Err(Ending::CycleLimit(self.patience)),
        }
    }

    /// The same, where a call needs another barrier.
    fn step_within(&mut self, call: &Call) -> Result<(), Ending> {
        match self.step()? {
            true => Ok(()),
            false => Err(Ending::Early(call.name.clone())),
        }
    }

    /// Takes a chip from the barrier before a batch to the second of that batch. `serve` has the
    /// host's buffer at the first.
    fn transfer(&mut self, call: &Call, serve: impl FnOnce(&mut [u8])) -> Result<(), Ending> {
        self.step_within(call)?;
        self.is_computing = false;
        serve(self.chip.host_memory_mut());
        self.step_within(call)
    }

    fn call(&mut self, call: &Call, input: &[u8], command: usize) -> Result<Vec<u8>, Ending> {
        self.chip.host_memory_mut()[command..][..4].copy_from_slice(&call.command.to_le_bytes());
        for batch in &call.input.batches {
            self.transfer(call, |host| {
                for Slice { buffer, data } in batch {
                    host[buffer.clone()].copy_from_slice(&input[data.clone()]);
                }
            })?;
        }
        let mut output = vec![0; call.output.len];
        self.is_computing = !call.output.batches.is_empty();
        for batch in &call.output.batches {
            self.transfer(call, |_| {})?;
            for Slice { buffer, data } in batch {
                output[data.clone()].copy_from_slice(&self.chip.host_memory()[buffer.clone()]);
            }
        }
        Ok(output)
    }

    /// Boots the chip, makes each call in turn, and lets the program end.
    fn serve(&mut self, feed: &Feed) -> Result<Vec<u8>, Ending> {
        let protocol = &feed.package.host;
        let mut output = Vec::new();
        if let Some(first) = protocol.calls.first() {
            self.step_within(first)?;
        }
        for (call, input) in protocol.calls.iter().zip(&feed.calls) {
            output.append(&mut self.call(call, input, protocol.command)?);
        }
        // With no output to wait for, the work lasts until the end.
        self.is_computing = output.is_empty();
        for _ in 0..=CLOSING_BARRIERS {
            if !self.step()? {
                return Ok(output);
            }
        }
        Err(Ending::Unserved)
    }
}

impl Package {
    /// A chip whose supervisors are about to start, as the boot loader leaves it.
    fn load(&self) -> Chip {
        const CHECKED: &str = "the reader has checked each tile and segment";
        let mut chip = Chip::new(self.target);
        for (&id, image) in &self.tiles {
            let mut tile = Tile::new(self.target);
            for segment in &image.segments {
                tile.write(segment.address, segment.bytes()).expect(CHECKED);
            }
            tile.set_csr(Context::SUPERVISOR, Csr::TileId, id);
            tile.start(Context::SUPERVISOR, image.entry);
            chip.insert(Site(id), tile).expect(CHECKED);
        }
        *chip.host_memory_mut() = vec![0; self.host.buffer];
        chip
    }
}

impl Feed<'_> {
    /// Runs the package on this data, in the current rayon pool. It gives up if `patience` cycles
    /// pass without a host barrier.
    pub fn run(&self, engine: Engine, patience: Cycles) -> Outcome {
        let mut session = Session {
            chip: self.package.load(),
            runtime: Runtime(engine),
            patience,
            device: Cycles(0),
            host: Cycles(0),
            is_computing: false,
        };
        let result = session.serve(self);
        let Session { device, host, .. } = session;
        Outcome::new(self.package, &session.chip, result, [device, host])
    }
}
