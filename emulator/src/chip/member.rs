//! One tile of a chip: running it until it needs the others, and giving it its words.

use super::fabric::{Arrivals, Fabric, Outlets, Window};
use super::forward::Forwarding;
use super::host::Packets;
use super::outlet::{NEVER, Outlet, Sent, Time, spot};
use super::{Delivery, Driver, Site, Spot, audit};
use crate::port::{Signing, Wait};
use crate::state::SUPERVISOR;
use crate::{Stop, Tile, timing};
use ipu_isa::{Csr, Cycles};
use std::sync::atomic::Ordering::Relaxed;

/// How many signings a tile collects before it hands them to its chip.
const MOST_SIGNINGS: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub(super) site: Site,
    /// Why it last stopped. It is ready to run if that is [`Stop::Deadline`].
    pub(super) stop: Stop,
    /// How many barriers it has signed, and when the last of them let it go on.
    pub(super) signed: u64,
    pub(super) released: u64,
    /// What its last run has signed and issued.
    pub(super) signings: Vec<Signing>,
    pub(super) issues: u64,
    /// When the last row of that run ended.
    pub(super) row_end: u64,
    /// Whether that run has put the first thing into its outlet.
    pub(super) is_new_sender: bool,
    /// The bytes of its last row.
    pub(super) received: u64,
    pub(super) packets: Packets,
    /// Where the sends of its last row begin in its outlet.
    first_send: usize,
    /// Whether its row has been worked out since the outlets last changed.
    is_worked_out: bool,
    pub(super) arrivals: Arrivals,
    /// The window that it has left open outside a row, and those of that kind which have ended.
    pub(super) stray: Option<Window>,
    pub(super) strays: Vec<Window>,
    pub(super) tile: Tile,
}

impl Member {
    pub(super) fn new(site: Site, mut tile: Tile, signed: u64) -> Self {
        tile.core.join();
        Self {
            site,
            stop: Stop::Deadline,
            signed,
            released: 0,
            signings: Vec::new(),
            issues: 0,
            row_end: 0,
            is_new_sender: false,
            received: 0,
            packets: Packets::default(),
            first_send: 0,
            is_worked_out: false,
            arrivals: Arrivals::default(),
            stray: None,
            strays: Vec::new(),
            tile,
        }
    }

    pub(super) fn restart(&mut self) {
        self.tile.core.join();
        (self.stop, self.signed, self.released) = (Stop::Deadline, 0, 0);
        (self.stray, self.is_worked_out) = (None, false);
        self.packets = Packets::default();
    }

    pub(super) fn wait(&self) -> Option<Wait> {
        self.tile
            .core
            .port
            .wait
            .filter(|_| self.stop == Stop::Waiting)
    }

    /// Whether it waits, with a row whose words have not been written.
    pub(super) fn is_unsettled(&self) -> bool {
        self.stop == Stop::Waiting && self.tile.core.port.is_open
    }

    /// The cycle up to which its outlet is complete, unless it has signed or ended.
    pub(super) fn published_until(&self) -> Time {
        let core = &self.tile.core;
        let is_within_row = core.port.is_open && self.stop != Stop::Waiting;
        (if is_within_row {
            core.port.row.start
        } else {
            core.now
        }) as Time
    }

    /// Its supervisor's instruction, or the `sync` in which it waits.
    pub(super) fn spot(&self) -> Spot {
        let core = &self.tile.core;
        let past = u32::from(matches!(self.wait(), Some(Wait::Release | Wait::Host)));
        spot(
            self.site,
            core.now as Time - Time::from(past),
            core.pc[SUPERVISOR] - 4 * past,
        )
    }

    pub(super) fn wake(&mut self, cycle: u64) {
        self.tile.core.wake(cycle);
        self.stop = Stop::Deadline;
    }

    /// A `sync` costs no less for having nothing to wait for.
    pub(super) fn wake_from_sync(&mut self) {
        self.wake(self.released.max(self.spot().cycle.0 + timing::SYNC.0));
    }

    /// Runs until it needs other tiles or the host.
    pub(super) fn run(&mut self, driver: &dyn Driver, deadline: Cycles, outlet: &mut Outlet) {
        let before = self.tile.issues();
        loop {
            self.stop = driver.run(self.site, &mut self.tile, deadline);
            let port = &mut self.tile.core.port;
            self.signings.extend(port.signing.take());
            let (mux_cycle, _) = if port.is_open {
                port.row.mux_set
            } else {
                port.mux_set
            };
            // A tile that cannot exchange, as while its workers run, drops its source without a row.
            if let Some(mut stray) = self.stray.take_if(|it| it.by.cycle.0 < mux_cycle) {
                stray.end_at(mux_cycle as Time);
                self.strays.push(stray);
            }
            if !port.is_open {
                // It has stopped only to hand over a signing.
                if self.stop == Stop::Waiting
                    && port.wait == Some(Wait::Data)
                    && self.signings.len() < MOST_SIGNINGS
                {
                    port.wait = None;
                    continue;
                }
                break;
            }
            // Until a row ends, nobody knows which of its sends pass on words that it receives.
            if self.stop != Stop::Waiting {
                break;
            }
            self.publish(driver, outlet);
            let port = &mut self.tile.core.port;
            if port.row.listens() {
                break;
            }
            port.close_row();
            self.packets.collect(outlet, self.first_send);
            if port.wait != Some(Wait::Data) || !self.packets.is_empty() {
                break;
            }
            port.wait = None;
        }
        self.issues = self.tile.issues() - before;
        self.is_worked_out = false;
    }

    /// Copies what the row has sent into the outlet.
    fn publish(&mut self, driver: &dyn Driver, outlet: &mut Outlet) {
        let (row, ram) = (&self.tile.core.port.row, self.tile.memory.ram());
        if let Some(mut stray) = self.stray.take() {
            stray.cycles.end = row.start as Time - stray.flight;
            self.strays.push(stray);
        }
        (self.first_send, self.row_end) = (outlet.sends.len(), row.end);
        for &send in &row.sends {
            let bytes = &ram[send.address as usize..][..send.bytes() as usize];
            outlet.sends.push(Sent {
                send,
                offset: outlet.bytes.len(),
                is_taken: send.to_host.into(),
            });
            outlet.bytes.extend_from_slice(bytes);
        }
        let changes = row.changes.iter();
        (outlet.pair_mux).extend(changes.filter(|change| change.csr == Csr::IncomingMuxpair));
        if driver.watches() && !row.sends.is_empty() {
            let sendings = row
                .sends
                .iter()
                .map(|send| send.part(self.site, send.cycles()));
            driver.sent(self.site, &Vec::from_iter(sendings));
        }
    }

    fn fabric<'a>(&self, outlets: &'a Outlets) -> Fabric<'a> {
        Fabric {
            site: self.site,
            map: self.tile.core.map,
            outlets,
        }
    }

    fn work_out(&mut self, fabric: &Fabric, is_at_barrier: bool) {
        if !std::mem::replace(&mut self.is_worked_out, true) {
            let close = if is_at_barrier {
                NEVER
            } else {
                self.tile.core.now as Time
            };
            fabric.receive(&self.tile.core.port.row, close, &mut self.arrivals);
        }
    }

    /// Whether its unsettled row also sends.
    pub(super) fn is_duplex(&self) -> bool {
        !self.tile.core.port.row.sends.is_empty()
    }

    pub(super) fn forwarding(&mut self, outlets: &Outlets, released: u64) -> Forwarding {
        let fabric = self.fabric(outlets);
        let Some(own) = fabric.outlet(self.site) else {
            return Forwarding::default();
        };
        self.work_out(&fabric, self.signed > released);
        Forwarding::of(&fabric, &self.arrivals, &own.sends[self.first_send..])
    }

    /// Writes the words of its row, unless some have yet to be sent or are later than `sound_until`.
    pub(super) fn settle(&mut self, outlets: &Outlets, released: u64, sound_until: Time) {
        let fabric = self.fabric(outlets);
        self.work_out(&fabric, self.signed > released);
        self.is_worked_out = false;
        let Arrivals {
            list,
            certain,
            delta,
            mishaps,
            loose,
            taken,
            strays,
            ..
        } = &mut self.arrivals;
        if *certain < NEVER
            || list
                .last()
                .is_some_and(|last| last.cycles().end > sound_until)
        {
            return;
        }
        let (core, ram) = (&mut self.tile.core, self.tile.memory.ram_mut());
        self.received = list.iter().map(|it| u64::from(it.items * it.size)).sum();
        for arrival in &*list {
            if let (Some(index), Some(outlet)) = (arrival.send, fabric.outlet(arrival.source)) {
                let place = &mut ram[arrival.address as usize..arrival.end() as usize];
                let offset = outlet.offset(index as usize, arrival.sent(arrival.written));
                place.copy_from_slice(&outlet.bytes[offset..][..place.len()]);
            }
        }
        for &(source, index) in &*taken {
            let flag = fabric
                .outlet(source)
                .map(|outlet| &outlet.sends[index as usize].is_taken);
            // Only one receiver of a multicast need write it.
            flag.filter(|it| !it.load(Relaxed))
                .inspect(|it| it.store(true, Relaxed));
        }
        fabric.check(&core.port.row, list, mishaps);
        mishaps.extend(
            loose
                .iter()
                .filter_map(|it| audit::silence(it, fabric.outlet(it.source)?)),
        );
        let endless = strays.iter().position(Window::is_endless);
        self.stray = endless.map(|index| strays.remove(index));
        self.strays.append(strays);
        core.shared[Csr::IncomingDelta as usize] = *delta;
        core.port.close_row();
        if let Some(own) = fabric.outlet(self.site) {
            self.packets.collect(own, self.first_send);
        }
    }

    /// What its last row has received.
    pub(super) fn deliveries(&self, outlets: &Outlets) -> impl Iterator<Item = Delivery> {
        let fabric = self.fabric(outlets);
        (self.arrivals.list.iter())
            .filter_map(move |arrival| fabric.delivery(arrival, arrival.written))
    }
}
