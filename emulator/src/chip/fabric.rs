//! Which items reach a tile, when, and where they land: its mux windows are cut against the sends
//! of their sources, and then wherever its pointer or format changes.

use super::cursor::Cursor;
use super::outlet::{NEVER, Outlet, Time, overlap, spot};
use super::{Delivery, Mishap, MishapKind, Site, Spot};
use crate::memory::Map;
use crate::port::{Change, Inlet, MOST_ITEMS, Row, selects_tile};
use crate::timing;
use ipu_isa::{Address, Csr};
use std::ops::Range;

/// The outlets of a chip, by site.
pub(super) type Outlets = [Option<Box<Outlet>>];

/// A stretch for which a mux selects one tile.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub(super) receiver: Site,
    pub(super) source: Site,
    /// The instruction that selected it, and when.
    pub(super) by: Spot,
    /// The cycles of the sends that it catches.
    pub(super) cycles: Range<Time>,
    /// From sending an item until it is written.
    pub(super) flight: Time,
    is_paired: bool,
}

impl Window {
    /// The window from a change of the tile's own mux until the cycle of the next.
    pub(super) fn own(receiver: Site, change: &Change, cycles: Range<Time>) -> Self {
        let source = Site(change.value);
        let lag = timing::select_lag(source, receiver);
        Self {
            receiver,
            source,
            by: spot(receiver, change.cycle as Time, change.pc),
            cycles: cycles.start - lag..cycles.end - lag,
            flight: lag + Time::from(timing::write_delay(receiver)),
            is_paired: false,
        }
    }

    /// Whether no change has ended it. No delay is anywhere near this long.
    pub(super) fn is_endless(&self) -> bool {
        self.cycles.end > NEVER - (1 << 32)
    }

    /// Ends it with a change of the tile's own mux in this cycle.
    pub(super) fn end_at(&mut self, cycle: Time) {
        self.cycles.end = cycle - timing::select_lag(self.source, self.receiver);
    }

    /// A window of the mux of a pair, which either tile may have set.
    fn paired(receiver: Site, setter: Site, change: &Change, cycles: Range<Time>) -> Self {
        let source = Site(change.value ^ setter.0 & 2);
        let lag = timing::select_lag(source, receiver)
            .min(timing::select_lag(source, receiver.partner()));
        Self {
            receiver,
            source,
            by: spot(setter, change.cycle as Time, change.pc),
            cycles: cycles.start - lag..cycles.end - lag,
            flight: lag + Time::from(timing::write_delay(receiver) + timing::PAIRED_DELAY),
            is_paired: true,
        }
    }
}

/// Items of one send that are written in successive cycles, to successive addresses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub(super) source: Site,
    /// Its position in the source's outlet. There is none for items that may yet be sent.
    pub(super) send: Option<u32>,
    pub(super) written: Time,
    pub(super) flight: i32,
    pub(super) items: u32,
    pub(super) size: u32,
    pub(super) address: u32,
    /// The instruction that selected the source.
    pc: u32,
    /// The format that it needs.
    format: u32,
}

impl Arrival {
    pub(super) fn cycles(&self) -> Range<Time> {
        self.written..self.written + Time::from(self.items)
    }

    pub(super) fn end(&self) -> u32 {
        self.address.saturating_add(self.items * self.size)
    }

    /// When the item at this address is written.
    pub(super) fn cycle_of(&self, address: u32) -> Time {
        self.written + Time::from((address - self.address) / self.size)
    }

    /// When the item that is written in this cycle was sent.
    pub(super) fn sent(&self, cycle: Time) -> Time {
        cycle - Time::from(self.flight)
    }
}

/// One receiver's view of the fabric.
#[derive(Clone, Copy)]
pub(super) struct Fabric<'a> {
    pub(super) site: Site,
    pub(super) map: Map,
    pub(super) outlets: &'a Outlets,
}

/// What reaches a tile in one row.
#[derive(Clone, Debug, Default)]
pub(super) struct Arrivals {
    /// In the order of time.
    pub(super) list: Vec<Arrival>,
    /// The list is exact up to this cycle. Beyond it, a source that has yet to run is taken to send.
    pub(super) certain: Time,
    /// `$INCOMING_DELTA` at the end.
    pub(super) delta: u32,
    pub(super) mishaps: Vec<Mishap>,
    /// The windows that do not hold exactly some whole sends.
    pub(super) loose: Vec<Window>,
    /// The sends that the others hold.
    pub(super) taken: Vec<(Site, u32)>,
    /// What is left of the windows after the row has closed.
    pub(super) strays: Vec<Window>,
    /// The list before the pointer has cut it.
    streams: Vec<Arrival>,
}

impl Fabric<'_> {
    pub(super) fn outlet(&self, site: Site) -> Option<&Outlet> {
        self.outlets.get(site.index())?.as_deref()
    }

    /// The items of an arrival from the one that is written in this cycle on.
    pub(super) fn delivery(&self, arrival: &Arrival, cycle: Time) -> Option<Delivery> {
        let sent = &self.outlet(arrival.source)?.sends[arrival.send? as usize];
        let cycles = arrival.sent(cycle)..arrival.sent(arrival.cycles().end);
        Some(Delivery {
            from: sent.send.part(arrival.source, cycles),
            to: spot(self.site, cycle, arrival.pc),
            address: Address(arrival.address) + (cycle - arrival.written) as u32 * arrival.size,
        })
    }

    /// What goes wrong with the item of an arrival that is written in this cycle.
    pub(super) fn mishap(
        &self,
        kind: MishapKind,
        arrival: &Arrival,
        cycle: Time,
    ) -> Option<Mishap> {
        let delivery = self.delivery(arrival, cycle)?;
        Some(Mishap::new(kind, delivery.to, Some(delivery.from.by)))
    }

    /// Works out a row that closes in this cycle, which is [`NEVER`] if its tile waits at a barrier.
    pub(super) fn receive(&self, row: &Row, close: Time, found: &mut Arrivals) {
        found.certain = NEVER;
        found.streams.clear();
        found.mishaps.clear();
        found.loose.clear();
        found.taken.clear();
        found.strays.clear();
        let (cycle, pc) = row.mux_set;
        let in_flight = row.start as Time - Time::from(timing::write_delay(self.site));
        let start = in_flight.max(cycle as Time);
        let first = Change {
            cycle,
            pc,
            value: row.inlet.mux,
            csr: Csr::IncomingMux,
        };
        let mut open = (&first, start);
        let changes = row
            .changes
            .iter()
            .filter(|change| change.csr == Csr::IncomingMux);
        for change in changes.map(Some).chain([None]) {
            if change.is_some_and(|change| change.value == open.0.value) {
                continue;
            }
            let end = change.map_or(NEVER, |change| change.cycle as Time);
            if selects_tile(open.0.value) {
                self.cut(Window::own(self.site, open.0, open.1..end), close, found);
            }
            open = (change.unwrap_or(&first), end);
        }
        self.receive_paired(row, close, found);
        self.land(row, found);
    }

    fn receive_paired(&self, row: &Row, close: Time, found: &mut Arrivals) {
        let pair = [self.site, self.site.partner()];
        let sets_format = |change: &Change| change.csr == Csr::IncomingFormat && change.value != 0;
        let is_wide = row.inlet.format != 0 || row.changes.iter().any(sets_format);
        let selects = |own: &Outlet| own.pair_mux.iter().any(|it| selects_tile(it.value));
        if !is_wide && !self.outlet(self.site).is_some_and(selects) {
            return;
        }
        // The partner may end the stream at any later time, so only the first late item is sure to come.
        let last_format = (row.changes.iter()).rfind(|change| change.csr == Csr::IncomingFormat);
        let stays_wide = last_format.map_or(row.inlet.format, |change| change.value) != 0;
        let reach = close + Time::from(stays_wide);
        let outlets = pair
            .into_iter()
            .filter_map(|site| Some((site, self.outlet(site)?)));
        let mut changes = Vec::new();
        for (site, outlet) in outlets {
            changes.extend(outlet.pair_mux.iter().map(|change| (site, change)));
            let horizon = outlet.known + Time::from(timing::write_delay(site));
            if site != self.site && outlet.known < NEVER && horizon < close {
                // The partner may yet select anything.
                found.certain = found.certain.min(horizon);
            }
        }
        changes.sort_by_key(|(_, change)| change.cycle);
        for (index, &(setter, change)) in changes.iter().enumerate() {
            let end = changes
                .get(index + 1)
                .map_or(NEVER, |next| next.1.cycle as Time);
            if selects_tile(change.value) {
                let mut window =
                    Window::paired(self.site, setter, change, change.cycle as Time..end);
                // What came before the row is another row's.
                window.cycles.start = window.cycles.start.max(row.start as Time - window.flight);
                window.cycles.end = window.cycles.end.min(reach - window.flight);
                if !window.cycles.is_empty() {
                    self.cut(window, close, found);
                }
            }
        }
        found.streams.sort_by_key(|stream| stream.written);
    }

    /// Finds the sends in a window.
    fn cut(&self, mut window: Window, close: Time, found: &mut Arrivals) {
        let (source, flight) = (window.source, window.flight);
        let Some(outlet) = self.outlet(source) else {
            let kind = MishapKind::NoSource { mux: source.0 };
            return found.mishaps.push(Mishap::new(kind, window.by, None));
        };
        let last = (close - flight).max(window.cycles.start);
        if close < NEVER && last < window.cycles.end {
            let cycles = last..std::mem::replace(&mut window.cycles.end, last);
            found.strays.push(Window { cycles, ..window });
        }
        let (needed, size) = (
            source.direction(self.site),
            4 << u32::from(window.is_paired),
        );
        let format = if window.is_paired { needed.into() } else { 0 };
        let stream = |send, cycles: Range<Time>| Arrival {
            source,
            send,
            written: cycles.start + flight,
            flight: flight as i32,
            items: (cycles.end - cycles.start).min(MOST_ITEMS.into()) as u32,
            size,
            address: 0,
            pc: window.by.pc.0,
            format,
        };
        let mut whole = 0;
        for index in outlet.during(&window.cycles) {
            let send = &outlet.sends[index].send;
            let stream = stream(Some(index as u32), overlap(&send.cycles(), &window.cycles));
            let item_bytes = send.mode.item_bytes();
            let wrong = if send.mode.directions() & needed == 0 {
                MishapKind::Direction { needed }
            } else if item_bytes != size {
                let needed = if item_bytes == 8 { needed.into() } else { 0 };
                MishapKind::Width {
                    item_bytes,
                    format,
                    needed,
                }
            } else {
                if stream.items == send.items {
                    whole += Time::from(send.items);
                    found.taken.push((source, index as u32));
                }
                found.streams.push(stream);
                continue;
            };
            found
                .mishaps
                .extend(self.mishap(wrong, &stream, stream.written));
        }
        let unknown = window.cycles.start.max(outlet.known)..window.cycles.end;
        if outlet.known < NEVER && !unknown.is_empty() {
            found.certain = found.certain.min(unknown.start + flight);
            found.streams.push(stream(None, unknown));
        }
        if whole != window.cycles.end - window.cycles.start {
            found.loose.push(window);
        }
    }

    /// Gives the streams their addresses.
    fn land(&self, row: &Row, found: &mut Arrivals) {
        let mut cursor = Cursor::new(row);
        let mut busy = Time::MIN;
        found.list.clear();
        for mut stream in found.streams.iter().copied() {
            let mut note = |kind, arrival: &Arrival, cycle| {
                found.mishaps.extend(self.mishap(kind, arrival, cycle))
            };
            if stream.written < busy {
                note(MishapKind::TwoAtOnce, &stream, stream.written);
            }
            busy = busy.max(stream.cycles().end);
            while stream.items != 0 {
                let steady = cursor.reach(stream.written) - stream.written;
                let Inlet {
                    base,
                    delta,
                    format,
                    ..
                } = cursor.inlet;
                let items = steady.min(stream.items.into()) as u32;
                let arrival = Arrival {
                    items,
                    address: base.wrapping_add(delta),
                    ..stream
                };
                let last = arrival.end() - stream.size;
                let outside = match self.map.check(arrival.address, stream.size, false) {
                    Ok(()) => (last >= self.map.end).then_some(self.map.end),
                    Err(_) => Some(arrival.address),
                };
                match (stream.send, outside) {
                    (Some(_), _) if format != stream.format => note(
                        MishapKind::Width {
                            item_bytes: stream.size,
                            format,
                            needed: stream.format,
                        },
                        &arrival,
                        arrival.written,
                    ),
                    (Some(_), Some(address)) => note(
                        MishapKind::Outside {
                            address: Address(address),
                        },
                        &arrival,
                        arrival.cycle_of(address),
                    ),
                    _ => found.list.push(arrival),
                }
                cursor.inlet.delta = delta.wrapping_add(items * stream.size);
                (stream.written, stream.items) =
                    (stream.written + Time::from(items), stream.items - items);
            }
        }
        cursor.reach(NEVER);
        found.delta = cursor.inlet.delta;
    }
}
