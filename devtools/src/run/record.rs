//! Running the tiles of a case as one chip, and recording what each needs to run again alone.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ipu_emulator::{Chip, ChipStop, Delivery, Driver, Engine, Script, Sending, Site, Stop, Tile};
use ipu_isa::Cycles;

use super::{Run, WIND_UP};
use crate::state_watch::StateWatch;

/// The most bytes that the records of all tiles may take.
pub(super) const MOST_BYTES: usize = 256 << 20;

/// What one tile has sent and received, each in the order of time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) sent: Vec<Sending>,
    pub(crate) received: Vec<Delivery>,
}

#[derive(Default)]
struct Track {
    watch: Option<StateWatch>,
    script: Script,
    traffic: Traffic,
}

struct Recorder {
    engine: Engine,
    tracks: HashMap<Site, Mutex<Track>>,
    /// Once this is over [`MOST_BYTES`], nothing more is recorded.
    bytes: AtomicUsize,
}

impl Recorder {
    fn track(&self, site: Site) -> MutexGuard<'_, Track> {
        (self.tracks[&site].lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for Recorder {
    fn run(&self, site: Site, tile: &mut Tile, deadline: Cycles) -> Stop {
        let Track { watch, script, .. } = &mut *self.track(site);
        let mut run = |tile: &mut Tile| match watch {
            Some(watch) => watch.run(tile, self.engine, deadline),
            None => tile.run(self.engine, deadline),
        };
        if !self.watches() {
            return run(tile);
        }
        let before = script.size();
        let stop = script.record(tile, run);
        self.bytes.fetch_add(script.size() - before, Relaxed);
        stop
    }

    fn watches(&self) -> bool {
        self.bytes.load(Relaxed) <= MOST_BYTES
    }

    fn sent(&self, site: Site, sendings: &[Sending]) {
        self.track(site).traffic.sent.extend_from_slice(sendings);
        self.bytes.fetch_add(size_of_val(sendings), Relaxed);
    }

    fn delivered(&self, deliveries: &[Delivery]) {
        for delivery in deliveries {
            let mut track = self.track(delivery.to.site);
            let before = track.script.size();
            track.script.deliver(*delivery);
            track.traffic.received.push(*delivery);
            let bytes = track.script.size() - before + size_of_val(delivery);
            self.bytes.fetch_add(bytes, Relaxed);
        }
    }
}

/// How the chip has stopped.
pub(super) struct Recording {
    pub(super) stop: ChipStop,
    pub(super) mishaps: Vec<ipu_emulator::Mishap>,
    /// A tile that is left waiting at a barrier.
    pub(super) blockage: Option<ipu_emulator::Mishap>,
    /// That of each tile, unless it was too much to record.
    pub(super) traffic: Option<Vec<Traffic>>,
}

/// Runs tiles that have not started. Each is left where the chip has stopped it and, if the
/// recording is whole, its `start` replays its part.
pub(super) fn run(runs: &mut [Run], engine: Engine) -> Recording {
    let (target, deadline) = (runs[0].tile.target(), runs[0].origin + runs[0].limit);
    let (mut chip, mut tracks) = (Chip::new(target), HashMap::new());
    for run in &mut *runs {
        let tile = std::mem::replace(&mut run.tile, Tile::new(target));
        (chip.insert(run.site(), tile)).expect("loading has checked the ids");
        let track = Track {
            watch: run.watch.take(),
            ..Track::default()
        };
        tracks.insert(run.site(), Mutex::new(track));
    }
    let recorder = Recorder {
        engine,
        tracks,
        bytes: AtomicUsize::new(0),
    };
    let mut stop = run_past_host(&mut chip, &recorder, deadline);
    if stop == ChipStop::Deadline && ends_in_time(chip.clone(), runs, deadline + WIND_UP) {
        stop = run_past_host(&mut chip, &recorder, deadline + WIND_UP);
    }
    let (mishaps, blockage) = (chip.mishaps().to_vec(), chip.blockage());

    let (is_whole, mut all) = (recorder.watches(), Vec::new());
    for run in runs {
        let Track {
            watch,
            mut script,
            mut traffic,
        } = std::mem::take(&mut *recorder.track(run.site()));
        let tile = chip.tile_mut(run.site()).expect("it has been inserted");
        std::mem::swap(&mut run.tile, tile);
        run.watch = watch;
        if is_whole {
            script.finish(&run.tile);
            Arc::make_mut(&mut run.start).replay(script.into());
            traffic.received.sort_by_key(|delivery| delivery.to.cycle);
            all.push(traffic);
        }
    }
    Recording {
        stop,
        mishaps,
        blockage,
        traffic: is_whole.then_some(all),
    }
}

/// The host of a case agrees to every barrier at once.
fn run_past_host(chip: &mut Chip, recorder: &Recorder, deadline: Cycles) -> ChipStop {
    loop {
        match chip.run(recorder, deadline) {
            ChipStop::Host => {}
            stop => return stop,
        }
    }
}

/// Whether every last slot is within the limit, so that only launch code is left to run.
fn ends_in_time(mut chip: Chip, runs: &[Run], deadline: Cycles) -> bool {
    let is_in_time = |chip: &Chip, run: &Run| {
        (chip.tile(run.site())).is_some_and(|tile| run.elapsed(tile) <= run.limit)
    };
    chip.run(&Engine::Strict, deadline) == ChipStop::Idle
        && runs.iter().all(|run| is_in_time(&chip, run))
}
