//! A fabric that is stepped one cycle at a time: slow, and too plain to share a mistake with the
//! emulator's intervals. All tiles count cycles from their release.

use std::collections::BTreeMap;

use super::geometry::{TILES, direction, to_memory, to_mux};
use super::row::{Control, NOBODY, Op, Rows, WIDE};

/// The words that a run has written, by tile and address.
pub type Written = BTreeMap<(u32, u32), u32>;

/// What a word holds before the run.
pub fn initial(tile: u32, address: u32) -> u32 {
    tile << 20 | address
}

#[derive(Clone, Copy, Default)]
struct Registers {
    mux: u32,
    pair_mux: u32,
    format: u32,
    incoming_base: u32,
    incoming_delta: u32,
    outgoing_base: u32,
    outgoing_delta: u32,
    mode: u32,
    loaded: u32,
}

/// One tile in one cycle.
#[derive(Clone, Copy)]
struct Moment {
    registers: Registers,
    /// The control field and the two words at the address of the item sent.
    sent: Option<(u32, [u32; 2])>,
}

struct Fabric {
    history: BTreeMap<u32, Vec<Moment>>,
    written: Written,
}

/// What memory holds after `rows`.
pub fn written(rows: &Rows) -> Written {
    let cycles = |ops: &Vec<Op>| {
        let each = |&op: &Op| (0..op.cycles()).map(move |cycle| (op, cycle));
        ops.iter().flat_map(each).collect::<Vec<_>>()
    };
    let steps: BTreeMap<_, _> = rows
        .iter()
        .map(|(&tile, ops)| (tile, cycles(ops)))
        .collect();
    let mut fabric = Fabric {
        history: rows.keys().map(|&tile| (tile, Vec::new())).collect(),
        written: Written::new(),
    };
    for now in 0..steps.values().map(Vec::len).max().unwrap_or(0) {
        for (&tile, steps) in &steps {
            fabric.issue(tile, steps.get(now).copied());
        }
        for &tile in rows.keys() {
            fabric.receive(tile, now as i64);
        }
    }
    fabric.written
}

impl Fabric {
    fn read(&self, tile: u32, address: u32) -> u32 {
        let written = self.written.get(&(tile, address));
        written.copied().unwrap_or(initial(tile, address))
    }

    fn at(&self, tile: u32, cycle: i64) -> Option<&Moment> {
        self.history.get(&tile)?.get(usize::try_from(cycle).ok()?)
    }

    /// Adds a cycle to the history of `tile`, which is that many cycles into an instruction.
    fn issue(&mut self, tile: u32, step: Option<(Op, i64)>) {
        let reset = Registers {
            mux: NOBODY,
            pair_mux: NOBODY,
            ..Registers::default()
        };
        let mut r = self.history[&tile]
            .last()
            .map_or(reset, |last| last.registers);
        let mut sends = false;
        if let Some((op, cycle)) = step {
            let (first, last) = (cycle == 0, cycle + 1 == op.cycles());
            match op {
                Op::Wait(_, Some(control)) if last => r.apply(control),
                Op::Send {
                    from,
                    mode,
                    controls,
                    ..
                } => {
                    sends = true;
                    if first {
                        r.mode = mode.unwrap_or(r.mode);
                        r.outgoing_delta = from.unwrap_or(r.outgoing_delta);
                        controls
                            .into_iter()
                            .flatten()
                            .for_each(|control| r.apply(control));
                    }
                }
                Op::IncomingBase(base) if last => r.incoming_base = base,
                Op::OutgoingBase(base) if last => r.outgoing_base = base,
                Op::Copy { from, .. } if first => r.loaded = self.read(tile, from),
                Op::Copy { to, .. } if last => drop(self.written.insert((tile, to), r.loaded)),
                _ => {}
            }
        }
        let sent = sends.then(|| {
            let address = r.outgoing_base + r.outgoing_delta;
            r.outgoing_delta += if r.mode & WIDE == 0 { 4 } else { 8 };
            (r.mode, [address, address + 4].map(|at| self.read(tile, at)))
        });
        self.history
            .get_mut(&tile)
            .unwrap()
            .push(Moment { registers: r, sent });
    }

    /// The item that passes the mux of `tile` in `cycle`, if the mux names `source`.
    fn passing(&self, source: u32, tile: u32, cycle: i64, width: u32) -> Option<[u32; 2]> {
        if source >= TILES {
            return None;
        }
        let (mode, item) = self.at(source, cycle - to_mux(source, tile))?.sent?;
        (mode & direction(source, tile) != 0 && mode & WIDE == width).then_some(item)
    }

    fn receive(&mut self, tile: u32, now: i64) {
        let cycle = now - to_memory(tile);
        let word = || {
            let item = self.passing(self.at(tile, cycle)?.registers.mux, tile, cycle, 0)?;
            Some(vec![item[0]])
        };
        let pair = |chooser: u32| {
            let source = self.at(chooser, cycle - 1)?.registers.pair_mux ^ (chooser & 2);
            Some(self.passing(source, chooser, cycle - 1, WIDE)?.to_vec())
        };
        let words = match self
            .at(tile, now - 2)
            .map_or(0, |then| then.registers.format)
        {
            0 => word(),
            _ => pair(tile).or_else(|| pair(tile ^ 2)),
        };
        let r = &mut self.history.get_mut(&tile).unwrap()[now as usize].registers;
        for word in words.unwrap_or_default() {
            self.written
                .insert((tile, r.incoming_base + r.incoming_delta), word);
            r.incoming_delta += 4;
        }
    }
}

impl Registers {
    fn apply(&mut self, control: Control) {
        match control {
            Control::Mux(source) => self.mux = source,
            Control::PairMux(source) => self.pair_mux = source,
            Control::Pointer(delta) => self.incoming_delta = delta,
            Control::Format(format) => self.format = format,
        }
    }
}
