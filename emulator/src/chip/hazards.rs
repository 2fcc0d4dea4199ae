//! The mistakes that one tile's row shows by itself: clashes in memory, and words that land wrongly.

use super::fabric::{Arrival, Fabric};
use super::outlet::{Time, overlap};
use super::{Mishap, MishapKind};
use crate::port::{Row, Send};
use ipu_isa::{Address, BANK_BYTES};

impl Arrival {
    fn address_in(&self, cycle: Time) -> u32 {
        self.address + (cycle - self.written) as u32 * self.size
    }

    fn is_of_same_send(&self, other: &Self) -> bool {
        (self.source, self.send) == (other.source, other.send)
    }
}

impl Fabric<'_> {
    pub(super) fn check(&self, row: &Row, arrivals: &[Arrival], mishaps: &mut Vec<Mishap>) {
        let elements = |arrival: &Arrival| self.map.elements(arrival.address, arrival.end() - 1);
        let read = row.sends.iter().fold(0, |all, send| {
            all | self
                .map
                .elements(send.address, send.address + send.bytes() - 1)
        });
        for arrival in arrivals {
            let (own, fetched) = (elements(arrival), elements(arrival) & row.elements);
            if fetched != 0 {
                let written = arrival.address.max(fetched.trailing_zeros() * BANK_BYTES);
                let kind = MishapKind::FetchClash {
                    written: Address(written),
                };
                mishaps.extend(self.mishap(kind, arrival, arrival.cycle_of(written)));
            } else if own & read != 0 {
                let first = row
                    .sends
                    .partition_point(|send| send.cycles().end <= arrival.written);
                let mut meanwhile = row.sends[first..]
                    .iter()
                    .take_while(|send| send.cycles().start < arrival.cycles().end);
                mishaps.extend(meanwhile.find_map(|send| self.clash(arrival, send)));
            }
        }
        mishaps.extend(arrivals.windows(3).filter_map(|three| self.split(three)));
        mishaps.extend(self.overwritten(row, arrivals));
    }

    /// The first cycle in which an arrival and a send are in one element.
    fn clash(&self, arrival: &Arrival, send: &Send) -> Option<Mishap> {
        let mut cycles = overlap(&arrival.cycles(), &send.cycles());
        while !cycles.is_empty() {
            let (written, read) = (
                arrival.address_in(cycles.start),
                send.address_in(cycles.start),
            );
            if self.map.elements(written, written) == self.map.elements(read, read) {
                let [written, read, pc] = [written, read, send.pc].map(Address);
                return self.mishap(
                    MishapKind::Clash { written, read, pc },
                    arrival,
                    cycles.start,
                );
            }
            let left = |address: u32, size: u32| (BANK_BYTES - address % BANK_BYTES) / size;
            cycles.start +=
                Time::from(left(written, arrival.size).min(left(read, send.mode.item_bytes())));
        }
        None
    }

    /// Whether the second of three arrivals is the last word of the first, put before the third.
    fn split(&self, three: &[Arrival]) -> Option<Mishap> {
        let [before, word, after] = three else {
            return None;
        };
        let is_cut_off = word.items == 1
            && before.items > 1
            && before.is_of_same_send(word)
            && before.end() != word.address;
        let leads = word.source != after.source
            && word.end() == after.address
            && word.cycles().end == after.written;
        let kind = MishapKind::Split {
            address: Address(word.address),
        };
        (is_cut_off && leads).then(|| self.mishap(kind, word, word.written))?
    }

    /// The first word that lands on another, unless the row sends from there.
    fn overwritten(&self, row: &Row, arrivals: &[Arrival]) -> Option<Mishap> {
        if arrivals.is_sorted_by(|a, b| a.end() <= b.address) {
            return None;
        }
        let mut order = Vec::from_iter(
            arrivals
                .iter()
                .zip(0_u32..)
                .map(|(arrival, index)| (arrival.address, index)),
        );
        order.sort_unstable();
        let mut pairs = order
            .windows(2)
            .map(|pair| [0, 1].map(|it| &arrivals[pair[it].1 as usize]));
        let mut sends = Vec::from_iter(&row.sends);
        sends.sort_unstable_by_key(|send| send.address);
        // The addresses that it is asked about only rise.
        let (mut sends, mut reach) = (sends.into_iter().peekable(), 0);
        let mut is_sent = |address| {
            while let Some(send) = sends.next_if(|send| send.address <= address) {
                reach = reach.max(send.address + send.bytes());
            }
            address < reach
        };
        let [low, high] =
            pairs.find(|[low, high]| high.address < low.end() && !is_sent(high.address))?;
        let later = [low, high]
            .into_iter()
            .max_by_key(|arrival| arrival.cycle_of(high.address))?;
        let kind = MishapKind::Overwritten {
            address: Address(high.address),
        };
        self.mishap(kind, later, later.cycle_of(high.address))
    }
}
