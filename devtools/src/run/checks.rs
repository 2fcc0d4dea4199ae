//! Checking the tiles of a recorded run. Each replays its part under its own checkers, and they are
//! brought up to each transfer in the order of time, so that an undefined word stays so on its way.

use std::collections::HashMap;
use std::ops::Range;

use ipu_check::{Checker, Receipt, Sender, Site};
use ipu_emulator::{Context, Delivery, Sending, Spot, Stop, Tile};
use ipu_isa::{Address, Cycles};
use rayon::prelude::*;

use super::Run;
use super::record::Traffic;

/// What the checkers of a tile are told of its exchange.
#[derive(Clone, Debug)]
pub(crate) enum Notice {
    Sent(Sending),
    Received(Receipt),
}

impl Notice {
    /// It comes before any issue of this cycle.
    pub(crate) fn cycle(&self) -> Cycles {
        match self {
            Self::Sent(sending) => sending.by.cycle,
            Self::Received(receipt) => receipt.site.cycle,
        }
    }

    pub(crate) fn tell(&self, checker: &mut Checker) {
        match self {
            Self::Sent(sending) => checker.sent(issue(sending.by), source(sending)),
            Self::Received(receipt) => checker.received(receipt),
        }
    }
}

fn issue(spot: Spot) -> Site {
    Site::new(Context::SUPERVISOR, spot.pc, spot.cycle)
}

fn source(sending: &Sending) -> Range<Address> {
    sending.address..sending.address + sending.bytes()
}

/// Where the item comes from that holds the byte at this offset.
pub(crate) fn sender(Delivery { from, .. }: &Delivery, offset: u32) -> Sender {
    let item = offset / from.item_bytes;
    let cycle = from.by.cycle + Cycles(item.into());
    Sender {
        tile: from.by.site.0,
        site: issue(Spot { cycle, ..from.by }),
        address: from.address + item * from.item_bytes,
    }
}

/// `holes` are the offsets of the bytes that were undefined at the sender.
fn receipt(delivery: &Delivery, holes: Vec<Range<u32>>) -> Receipt {
    let Delivery { from, address, .. } = *delivery;
    let sender = |offset| sender(delivery, offset);
    let hole = |hole: Range<u32>| (address + hole.start..address + hole.end, sender(hole.start));
    Receipt {
        site: issue(delivery.to),
        range: address..address + from.bytes(),
        sender: sender(0),
        undefined: holes.into_iter().map(hole).collect(),
    }
}

/// The three moments of a transfer. A delivery has its place in the list of all.
#[derive(Clone, Copy)]
enum Moment<'a> {
    Send(&'a Sending),
    Read(usize),
    Write(usize),
}

/// A tile's replay, which goes no further than the chip took it.
struct Replay<'a> {
    tile: Tile,
    end: Cycles,
    checker: &'a mut Checker,
    notices: Vec<Notice>,
    stop: Stop,
}

impl Replay<'_> {
    fn reach(&mut self, cycle: Cycles) {
        if self.stop == Stop::Deadline {
            self.stop = self.tile.run_observed(self.checker, cycle.min(self.end));
        }
    }

    fn tell(&mut self, notice: Notice) {
        notice.tell(self.checker);
        self.notices.push(notice);
    }
}

/// Shows the checkers of each tile its whole run, and returns what else they have been told.
pub(super) fn replay(runs: &mut [Run], traffic: &[Traffic]) -> Vec<Vec<Notice>> {
    let places: HashMap<_, _> = runs.iter().map(Run::site).zip(0..).collect();
    let replays = runs.iter_mut().map(|run| {
        Some(Replay {
            tile: Tile::clone(&run.start),
            end: run.replay_end(),
            checker: &mut run.checking.as_mut()?.checker,
            notices: Vec::new(),
            stop: Stop::Deadline,
        })
    });
    let Some(mut replays) = replays.collect::<Option<Vec<_>>>() else {
        return vec![Vec::new(); traffic.len()];
    };
    let deliveries = Vec::from_iter(traffic.iter().flat_map(|it| &it.received));
    let sends = traffic.iter().flat_map(|it| &it.sent);
    let mut moments = Vec::from_iter(sends.map(|it| (it.by, Moment::Send(it))));
    for (index, delivery) in deliveries.iter().enumerate() {
        moments.push((delivery.from.by, Moment::Read(index)));
        moments.push((delivery.to, Moment::Write(index)));
    }
    moments.sort_by_key(|(spot, _)| spot.cycle);
    let mut holes = vec![Vec::new(); deliveries.len()];
    for (spot, moment) in moments {
        let replay: &mut Replay = &mut replays[places[&spot.site]];
        replay.reach(spot.cycle);
        match moment {
            Moment::Send(sending) => replay.tell(Notice::Sent(*sending)),
            Moment::Read(index) => {
                let range = source(&deliveries[index].from);
                holes[index].extend(replay.checker.definedness(range).undefined());
            }
            Moment::Write(index) => {
                let holes = std::mem::take(&mut holes[index]);
                replay.tell(Notice::Received(receipt(deliveries[index], holes)));
            }
        }
    }
    let finish = |mut replay: Replay| {
        replay.reach(replay.end);
        replay.notices
    };
    replays.into_par_iter().map(finish).collect()
}
