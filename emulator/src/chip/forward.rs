//! Words that a tile sends on in the row in which they arrive. Its outlet was filled before they
//! came, and is patched.

use super::Site;
use super::fabric::{Arrival, Arrivals, Fabric, Outlets};
use super::outlet::{NEVER, Sent, Time};

/// One word of an outlet, which is to be that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Patch {
    read: Time,
    written: Time,
    from: (Site, usize),
    to: (Site, usize),
}

/// The forwarding of some tiles.
#[derive(Clone, Debug)]
pub(super) struct Forwarding {
    patches: Vec<Patch>,
    /// Items that are written after this cycle may have been sent on from data that has yet to come.
    pub(super) sound_until: Time,
}

impl Default for Forwarding {
    fn default() -> Self {
        Self {
            patches: Vec::new(),
            sound_until: NEVER,
        }
    }
}

impl Forwarding {
    /// That of one tile, whose row has these sends.
    pub(super) fn of(fabric: &Fabric, arrivals: &Arrivals, sends: &[Sent]) -> Self {
        let mut found = Self::default();
        if arrivals.certain < NEVER && arrivals.list.iter().all(|arrival| arrival.send.is_some()) {
            // Nothing bounds what the partner may select.
            let is_later = |sent: &Sent| sent.send.cycles().end > arrivals.certain;
            if sends.iter().any(is_later) {
                found.sound_until = arrivals.certain;
            }
        }
        let low = sends
            .iter()
            .map(|sent| sent.send.address)
            .min()
            .unwrap_or(0);
        let high = sends
            .iter()
            .map(|sent| sent.send.address + sent.send.bytes())
            .max()
            .unwrap_or(0);
        let is_within = |arrival: &&Arrival| arrival.address < high && low < arrival.end();
        let mut near = Vec::from_iter(arrivals.list.iter().filter(is_within));
        near.sort_unstable_by_key(|arrival| arrival.address);
        let reaches = near.iter().scan(0, |reach: &mut u32, arrival| {
            *reach = arrival.end().max(*reach);
            Some(*reach)
        });
        let reaches = Vec::from_iter(reaches);
        for sent in sends.iter().filter(|_| !near.is_empty()) {
            let (start, end) = (sent.send.address, sent.send.address + sent.send.bytes());
            let first = reaches.partition_point(|&reach| reach <= start);
            for arrival in near[first..]
                .iter()
                .take_while(|arrival| arrival.address < end)
            {
                if arrival.end() <= start {
                    continue;
                }
                if arrival.cycles().end > arrivals.certain
                    && sent.send.cycles().end > arrivals.certain
                {
                    found.sound_until = arrivals.certain;
                }
                found.add(fabric, arrival, sent, arrivals.certain);
            }
        }
        found
    }

    fn add(&mut self, fabric: &Fabric, arrival: &Arrival, sent: &Sent, certain: Time) {
        let (Some(index), Some(outlet)) = (arrival.send, fabric.outlet(arrival.source)) else {
            return;
        };
        let (send, first) = (
            &sent.send,
            outlet.offset(index as usize, arrival.sent(arrival.written)),
        );
        let shared =
            send.address.max(arrival.address)..arrival.end().min(send.address + send.bytes());
        for address in shared.step_by(4) {
            let (theirs, ours) = (address - arrival.address, address - send.address);
            let written = arrival.written + Time::from(theirs / arrival.size);
            let read = send.cycles().start + Time::from(ours / send.mode.item_bytes());
            if written < read.min(certain) {
                let (from, to) = (first + theirs as usize, sent.offset + ours as usize);
                self.patches.push(Patch {
                    read,
                    written,
                    from: (arrival.source, from),
                    to: (fabric.site, to),
                });
            }
        }
    }

    pub(super) fn join(mut self, other: Self) -> Self {
        self.patches.extend(other.patches);
        self.sound_until = self.sound_until.min(other.sound_until);
        self
    }

    /// Patches the outlets in the order of time, since a word may be sent on many times.
    pub(super) fn apply(&mut self, outlets: &mut Outlets) {
        self.patches.sort_unstable();
        for &Patch { from, to, .. } in &self.patches {
            let mut word = |(site, offset): (Site, usize), new: Option<[u8; 4]>| {
                let bytes = outlets[site.index()].as_mut()?.bytes[offset..].first_chunk_mut()?;
                *bytes = new.unwrap_or(*bytes);
                Some(*bytes)
            };
            let sent = word(from, None);
            word(to, sent);
        }
    }
}
