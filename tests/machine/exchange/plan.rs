//! Turns transfers into rows. Cycles count from each tile's release.

use std::collections::BTreeMap;
use std::ops::Range;

use super::geometry::{direction, to_memory, to_mux};
use super::row::{Control, NOBODY, Op, Rows, WIDE};

/// Items that one tile sends to some others.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    pub from: u32,
    pub address: u32,
    pub cycle: i64,
    pub items: i64,
    /// Each receiver, with its address. For items of 8 bytes, both tiles of each pair.
    pub to: Vec<(u32, u32)>,
    pub is_wide: bool,
    /// For how many cycles too many the receivers of words listen.
    pub lingers: i64,
}

impl Transfer {
    /// The tile that selects the sender for this receiver.
    fn chooser(&self, tile: u32) -> u32 {
        let is_further = to_mux(self.from, tile) > to_mux(self.from, tile ^ 2);
        if self.is_wide && is_further {
            tile ^ 2
        } else {
            tile
        }
    }

    /// When a receiver writes the first item.
    pub fn arrival(&self, tile: u32) -> i64 {
        self.cycle
            + to_mux(self.from, self.chooser(tile))
            + to_memory(tile)
            + i64::from(self.is_wide)
    }
}

/// What one tile does, by cycle.
#[derive(Clone, Default)]
pub struct Timeline {
    /// By cycle and number.
    pub controls: BTreeMap<(i64, u32), Control>,
    /// The end, byte offset and mode of each stream.
    sends: BTreeMap<i64, (i64, u32, u32)>,
    pub ordinary: BTreeMap<i64, Op>,
    end: i64,
}

#[derive(Clone, Default)]
pub struct Plan(pub BTreeMap<u32, Timeline>);

impl Plan {
    pub fn of(transfers: &[Transfer]) -> Self {
        let mut plan = Self::default();
        transfers.iter().for_each(|transfer| plan.add(transfer));
        plan
    }

    pub fn tile(&mut self, tile: u32) -> &mut Timeline {
        self.0.entry(tile).or_default()
    }

    pub fn add(&mut self, transfer: &Transfer) {
        let &Transfer {
            from,
            cycle,
            items,
            is_wide,
            ..
        } = transfer;
        let mut mode = if is_wide { WIDE } else { 0 };
        for &(tile, address) in &transfer.to {
            let (arrival, way) = (transfer.arrival(tile), direction(from, tile));
            let select = cycle + to_mux(from, tile);
            let own = self.tile(tile);
            mode |= way;
            own.end = own.end.max(arrival + items + transfer.lingers);
            own.set(arrival, Control::Pointer(address - own.bases(arrival).0));
            if !is_wide {
                let cycles = select..select + items + transfer.lingers;
                own.hold(cycles, Control::Mux, from, NOBODY);
                continue;
            }
            own.hold(arrival - 2..arrival + items - 2, Control::Format, way, 0);
            if transfer.chooser(tile) == tile {
                own.hold(
                    select..select + items,
                    Control::PairMux,
                    from ^ (tile & 2),
                    NOBODY,
                );
            }
        }
        let own = self.tile(from);
        own.sends.insert(
            cycle,
            (cycle + items, transfer.address - own.bases(cycle).1, mode),
        );
        own.end = own.end.max(cycle + items);
    }

    /// None if some tile has too much to do in one cycle.
    pub fn rows(&self) -> Option<Rows> {
        self.0
            .iter()
            .map(|(&tile, own)| Some((tile, own.row()?)))
            .collect()
    }
}

impl Timeline {
    fn set(&mut self, cycle: i64, control: Control) {
        self.controls.insert((cycle, control.fields().0), control);
    }

    fn hold(&mut self, cycles: Range<i64>, control: fn(u32) -> Control, on: u32, off: u32) {
        self.set(cycles.start, control(on));
        let key = (cycles.end, control(off).fields().0);
        self.controls.entry(key).or_insert(control(off));
    }

    /// The incoming and the outgoing one.
    fn bases(&self, cycle: i64) -> (u32, u32) {
        self.ordinary
            .range(..cycle)
            .fold((0, 0), |(incoming, outgoing), (_, op)| match *op {
                Op::IncomingBase(base) => (base, outgoing),
                Op::OutgoingBase(base) => (incoming, base),
                _ => (incoming, outgoing),
            })
    }

    /// The first cycle from this one on in which something begins.
    fn next_event(&self, from: i64) -> Option<i64> {
        let control = self
            .controls
            .range((from, 0)..)
            .next()
            .map(|(key, _)| key.0);
        let send = self.sends.range(from..).next().map(|it| *it.0);
        let ordinary = self.ordinary.range(from..).next().map(|it| *it.0);
        [control, send, ordinary].into_iter().flatten().min()
    }

    pub fn row(&self) -> Option<Vec<Op>> {
        if self.next_event(i64::MIN).is_some_and(|first| first < 0) {
            return None;
        }
        let (mut ops, mut now) = (Vec::new(), 0);
        while now < self.end || self.next_event(now).is_some() {
            let mut op = self.op(now)?;
            if self
                .next_event(now + 1)
                .is_some_and(|next| next < now + op.cycles())
            {
                return None;
            }
            now += op.cycles();
            if let (Op::Wait(1, Some(control)), Some(&Op::Wait(before @ ..128, None))) =
                (op, ops.last())
            {
                ops.pop();
                op = Op::Wait(before + 1, Some(control));
            }
            if matches!(
                op,
                Op::Send {
                    controls: [_, Some(_)],
                    ..
                }
            ) {
                align(&mut ops)?;
            }
            ops.push(op);
        }
        Some(ops)
    }

    fn op(&self, now: i64) -> Option<Op> {
        let controls = Vec::from_iter(self.controls.range((now, 0)..(now + 1, 0)).map(|it| *it.1));
        let next = self.next_event(now + 1);
        if let Some(&op) = self.ordinary.get(&now) {
            return controls.is_empty().then_some(op);
        }
        let stream = self
            .sends
            .range(..=now)
            .next_back()
            .filter(|(_, (end, ..))| now < *end);
        let is_pair = |a: Control, b: Control| a.fields().0 < 2 && b.fields().0 >= 2;
        let Some((&start, &(end, offset, mode))) = stream else {
            return match controls[..] {
                [] => Some(Op::Wait(next.unwrap_or(self.end) - now, None)),
                [control] => Some(Op::Wait(1, Some(control))),
                // With no direction, nothing leaves the tile.
                [a, b] if is_pair(a, b) => Some(Op::Send {
                    cycles: 1,
                    from: Some(0),
                    mode: Some(0),
                    controls: [Some(a), Some(b)],
                }),
                _ => None,
            };
        };
        let here = offset + (now - start) as u32 * (4 + (mode & WIDE));
        let (most, from, mode, controls) = match (&controls[..], now == start) {
            ([], true) => (64, Some(here), Some(mode), [None; 2]),
            ([], false) => (4096, None, Some(mode), [None; 2]),
            (&[control], false) => (64, None, None, [Some(control), None]),
            (&[a, b], _) if is_pair(a, b) => (64, Some(here), Some(mode), [Some(a), Some(b)]),
            _ => return None,
        };
        let cycles = (next.unwrap_or(end).min(end) - now).min(most);
        Some(Op::Send {
            cycles,
            from,
            mode,
            controls,
        })
    }
}

/// Splits a wait if need be, so that the next instruction is aligned to 8 bytes.
fn align(ops: &mut Vec<Op>) -> Option<()> {
    let barrier = 1;
    if (barrier + ops.iter().map(|op| op.words()).sum::<usize>()) % 2 == 1 {
        let is_limit = |op: &Op| {
            matches!(
                op,
                Op::Wait(2.., _)
                    | Op::Send {
                        controls: [_, Some(_)],
                        ..
                    }
            )
        };
        let index = ops.iter().rposition(is_limit)?;
        let Op::Wait(cycles, _) = &mut ops[index] else {
            return None;
        };
        *cycles -= 1;
        ops.insert(index, Op::Wait(1, None));
    }
    Some(())
}
