//! The mistakes that show only when all tiles have had their say: words that nobody took, words that
//! came outside a row, and lanes with two users.

use super::fabric::{Outlets, Window};
use super::outlet::{Outlet, Time, overlap, spot};
use super::{Mishap, MishapKind, Site};
use crate::port::Send;
use ipu_isa::Address;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// What is kept from one barrier to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Audit {
    /// The tiles whose outlets are not empty.
    pub(super) senders: Vec<Site>,
    /// The windows that do not hold exactly some whole sends.
    pub(super) loose: Vec<Window>,
    /// The windows of tiles that are not in a row.
    pub(super) strays: Vec<Window>,
}

fn length(cycles: &Range<Time>) -> u32 {
    (cycles.end - cycles.start).clamp(0, u32::MAX.into()) as u32
}

fn words(send: &Send, items: u32) -> u32 {
    items * send.mode.item_bytes() / 4
}

impl Audit {
    /// Checks the outlets, and empties them.
    pub(super) fn close(&mut self, outlets: &mut Outlets) -> Vec<Mishap> {
        let outlet = |site: Site| outlets.get(site.index())?.as_deref();
        let mut mishaps = Vec::from_iter(
            self.strays
                .iter()
                .filter_map(|it| late(it, outlet(it.source)?)),
        );
        self.loose.append(&mut self.strays);
        self.loose
            .sort_by_key(|window| (window.source, window.cycles.start, window.receiver));
        for &site in &self.senders {
            let Some(own) = outlet(site) else { continue };
            let first = self.loose.partition_point(|window| window.source < site);
            let end = self.loose.partition_point(|window| window.source <= site);
            lost(site, own, &self.loose[first..end], &mut mishaps);
            mishaps.extend(outlet(site.partner()).and_then(|partner| borrowed(site, own, partner)));
        }
        self.loose.clear();
        for site in self.senders.drain(..) {
            outlets[site.index()].iter_mut().for_each(|it| it.clear());
        }
        mishaps
    }
}

/// The warning for a window of a row that holds no send at all.
pub(super) fn silence(window: &Window, source: &Outlet) -> Option<Mishap> {
    let kind = MishapKind::Silence {
        mux: window.source.0,
    };
    (source.during(&window.cycles).next().is_none()).then_some(Mishap::new(kind, window.by, None))
}

fn late(window: &Window, source: &Outlet) -> Option<Mishap> {
    let needed = window.source.direction(window.receiver);
    let sends = source
        .during(&window.cycles)
        .map(|index| &source.sends[index].send);
    let mut sends = sends
        .filter(|send| send.mode.directions() & needed != 0)
        .peekable();
    let first = *sends.peek()?;
    let cycle = first.cycles().start.max(window.cycles.start);
    let words = sends
        .map(|send| words(send, length(&overlap(&send.cycles(), &window.cycles))))
        .sum();
    let at = spot(window.receiver, cycle + window.flight, window.by.pc.0);
    Some(Mishap::new(
        MishapKind::Late { words },
        at,
        Some(spot(window.source, cycle, first.pc)),
    ))
}

/// A window that is as long as an unbroken series of sends, but begins at another time.
fn mistimed(window: &Window, source: &Outlet) -> Option<(Mishap, Range<Time>)> {
    let mut sends = source
        .during(&window.cycles)
        .map(|index| &source.sends[index].send);
    let first = sends.next()?;
    let follow = |all: Range<Time>, send: &Send| {
        (all.end == send.cycles().start).then_some(all.start..send.cycles().end)
    };
    let sent = sends.try_fold(first.cycles(), follow)?;
    if sent == window.cycles || length(&sent) != length(&window.cycles) {
        return None;
    }
    let late = (window.cycles.start - sent.start) as i32;
    let kind = MishapKind::Mistimed {
        words: words(first, late.unsigned_abs()),
        late,
    };
    let mishap = Mishap::new(
        kind,
        window.by,
        Some(spot(window.source, sent.start, first.pc)),
    );
    Some((mishap, sent))
}

/// `windows` are those of its loose ones, by their starts.
fn lost(site: Site, own: &Outlet, windows: &[Window], mishaps: &mut Vec<Mishap>) {
    // The cycles that a tile has taken, or that a mishap accounts for.
    let mut heard = Vec::from_iter(windows.iter().map(|window| window.cycles.clone()));
    for (mishap, sent) in windows.iter().filter_map(|window| mistimed(window, own)) {
        mishaps.push(mishap);
        heard.push(sent);
    }
    heard.sort_by_key(|cycles| cycles.start);
    let (mut heard, mut reach, mut reported) = (heard.iter().peekable(), Time::MIN, Time::MIN);
    for send in own
        .sends
        .iter()
        .filter(|it| !it.is_taken.load(Relaxed))
        .map(|it| &it.send)
    {
        let mut missed = send.cycles();
        missed.start = missed.start.max(reach);
        while let Some(cycles) = heard.next_if(|cycles| cycles.start <= missed.start) {
            reach = reach.max(cycles.end);
            missed.start = missed.start.max(reach);
        }
        missed.end = missed
            .end
            .min(heard.peek().map_or(Time::MAX, |next| next.start));
        if missed.is_empty() {
            continue;
        }
        let count = words(send, length(&missed));
        if std::mem::replace(&mut reported, missed.end) == missed.start
            && let Some(Mishap {
                kind: MishapKind::Unheard { words, .. },
                ..
            }) = mishaps.last_mut()
        {
            *words += count;
            continue;
        }
        let distance =
            |it: &&Window| (it.cycles.start - missed.end).max(missed.start - it.cycles.end);
        let next = windows.partition_point(|window| window.cycles.start <= missed.start);
        let around = &windows[next.saturating_sub(1)..windows.len().min(next + 1)];
        let nearest = around.iter().min_by_key(distance).map(|window| window.by);
        let kind = MishapKind::Unheard {
            words: count,
            address: Address(send.address_in(missed.start)),
        };
        mishaps.push(Mishap::new(
            kind,
            spot(site, missed.start, send.pc),
            nearest,
        ));
    }
}

/// The first send of a partner while items of 8 bytes have its lane.
fn borrowed(site: Site, own: &Outlet, partner: &Outlet) -> Option<Mishap> {
    let mut wide = own
        .sends
        .iter()
        .map(|sent| &sent.send)
        .filter(|send| send.mode.item_bytes() == 8 && !send.to_host);
    wide.find_map(|send| {
        let theirs = &partner.sends[partner.during(&send.cycles()).next()?].send;
        let at = spot(
            site.partner(),
            send.cycles().start.max(theirs.cycles().start),
            theirs.pc,
        );
        Some(Mishap::new(
            MishapKind::BorrowedLane,
            at,
            Some(spot(site, send.cycles().start, send.pc)),
        ))
    })
}
