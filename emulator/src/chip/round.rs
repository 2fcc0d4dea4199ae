//! The two halves of a chip's round: tiles run, and tiles take their words.

use super::forward::Forwarding;
use super::member::Member;
use super::outlet::{NEVER, Outlet};
use super::{Chip, ChipStop, Driver, Mishap, MishapKind, Site, State};
use crate::Stop;
use crate::port::Wait;
use ipu_isa::{Csr, Cycles};
use rayon::prelude::*;

/// A tile runs at most this far ahead of the slowest, so that its endless loop hides no fault of another.
const SLICE: Cycles = Cycles(1 << 22);
/// So many rows are worth handing to another thread.
const GRAIN: usize = 8;

fn take<T>(all: &mut [Option<Box<T>>], site: Site) -> Box<T> {
    all[site.index()]
        .take()
        .expect("a list names each tile of the chip once")
}

impl State {
    /// Takes in what a tile has done, and lists it by what it needs next.
    fn file(&mut self, member: &mut Member, outlet: &mut Outlet) {
        let site = member.site;
        for signing in member.signings.drain(..) {
            self.barriers.sign(site, member.signed, signing);
            member.signed += u64::from(signing.barriers);
        }
        if !member.packets.is_empty() {
            let verdict = member
                .packets
                .serve(site, &mut member.tile, &mut self.host_memory);
            verdict.unwrap_or_else(|mishap| self.note(mishap));
        }
        self.audit.strays.append(&mut member.strays);
        self.tally.issues += std::mem::take(&mut member.issues);
        self.tally.rows_end = self.tally.rows_end.max(Cycles(member.row_end));
        self.tally.now = self.tally.now.max(member.tile.now());
        let has_signed = member.signed > self.barriers.released;
        match member.wait() {
            _ if member.is_unsettled() => self.unsettled.push(site),
            Some(Wait::Data) => member.wake(0),
            Some(Wait::Release) if !has_signed => member.wake_from_sync(),
            Some(Wait::Host) => match member.tile.core.shared[Csr::IncomingDcount as usize] {
                0 => member.wake_from_sync(),
                words => self.note(Mishap::new(
                    MishapKind::Starved { words },
                    member.spot(),
                    None,
                )),
            },
            _ => {}
        }
        match member.stop {
            Stop::Deadline | Stop::Interrupted => self.ready.push(site),
            Stop::Paused => self.held += 1,
            _ => {}
        }
        let is_silent = has_signed || member.stop == Stop::Idle;
        outlet.known = if is_silent {
            NEVER
        } else {
            member.published_until()
        };
    }
}

impl Chip {
    /// Runs the tiles that can go on until none can. Returns why the chip must stop, if it must.
    pub(super) fn run_ready(&mut self, driver: &dyn Driver, deadline: Cycles) -> Option<ChipStop> {
        let state = &mut self.state;
        while !state.ready.is_empty() && state.end.is_none() {
            let with_outlet = |site| (take(&mut self.members, site), take(&mut self.outlets, site));
            let mut batch = Vec::from_iter(state.ready.drain(..).map(with_outlet));
            let slowest = batch.iter().map(|(member, _)| member.tile.now()).min()?;
            let until = deadline.min(slowest + SLICE);
            let run = |(member, outlet): &mut (Box<Member>, Box<Outlet>)| {
                let was_empty = outlet.is_empty();
                member.run(driver, until, outlet);
                member.is_new_sender = was_empty && !outlet.is_empty();
            };
            batch
                .par_iter_mut()
                .with_min_len(driver.grain())
                .for_each(run);

            let (mut fault, mut is_interrupted, mut is_late) = (None, false, true);
            for (mut member, mut outlet) in batch {
                let site = member.site;
                match member.stop {
                    Stop::Fault(new) => {
                        fault = [fault, Some((site, new))]
                            .into_iter()
                            .flatten()
                            .min_by_key(|(site, it)| (it.cycle, *site))
                    }
                    Stop::Interrupted => is_interrupted = true,
                    _ => {}
                }
                state
                    .audit
                    .senders
                    .extend(member.is_new_sender.then_some(site));
                let was_cut = member.stop == Stop::Deadline && member.tile.now() >= deadline;
                state.file(&mut member, &mut outlet);
                is_late &= was_cut || member.stop != Stop::Deadline;
                (self.members[site.index()], self.outlets[site.index()]) =
                    (Some(member), Some(outlet));
            }
            if let Some((site, fault)) = fault {
                state.end.get_or_insert(ChipStop::Fault(site, fault));
            } else if is_interrupted {
                return Some(ChipStop::Interrupted);
            } else if is_late && !state.ready.is_empty() && state.end.is_none() {
                // The tiles that wait for words may still get as far.
                let cut = state.ready.len();
                self.settle(driver);
                return match self.state.ready.len() == cut && self.state.end.is_none() {
                    true => Some(ChipStop::Deadline),
                    false => self.state.end,
                };
            }
        }
        state.end
    }

    /// Gives their words to all tiles whose senders have got far enough.
    pub(super) fn settle(&mut self, driver: &dyn Driver) {
        let state = &mut self.state;
        if state.unsettled.is_empty() {
            return;
        }
        let released = state.barriers.released;
        let mut batch = Vec::from_iter(
            state
                .unsettled
                .drain(..)
                .map(|site| take(&mut self.members, site)),
        );
        let mut forwarding = Forwarding::default();
        let mut duplex = Vec::from_iter(batch.iter_mut().filter(|member| member.is_duplex()));
        if !duplex.is_empty() {
            let own = duplex
                .par_iter_mut()
                .with_min_len(GRAIN)
                .map(|it| it.forwarding(&self.outlets, released));
            forwarding = own.reduce(Forwarding::default, Forwarding::join);
            forwarding.apply(&mut self.outlets);
        }
        let settle = |member: &mut Box<Member>| {
            member.settle(&self.outlets, released, forwarding.sound_until)
        };
        batch.par_iter_mut().with_min_len(GRAIN).for_each(settle);

        if driver.watches() {
            let settled = batch.iter().filter(|member| !member.is_unsettled());
            let mut deliveries =
                Vec::from_iter(settled.flat_map(|member| member.deliveries(&self.outlets)));
            deliveries.sort_unstable_by_key(|delivery| (delivery.to, delivery.from.by));
            driver.delivered(&deliveries);
        }
        let mut mishaps = Vec::new();
        for mut member in batch {
            let site = member.site;
            if !member.is_unsettled() {
                mishaps.append(&mut member.arrivals.mishaps);
                state.audit.loose.append(&mut member.arrivals.loose);
                state.tally.received += member.received;
                state
                    .listeners
                    .extend(member.stray.is_some().then_some(site));
            }
            (self.outlets[site.index()].iter_mut())
                .for_each(|outlet| state.file(&mut member, outlet));
            self.members[site.index()] = Some(member);
        }
        state.note_all(mishaps);
    }
}
