//! One tile's part of a schedule as instructions. Sends, changes of the mux and changes of the pointer
//! share one stream, and `sendpicp` serves for the cycles in which they coincide.

use super::Row;
use ipu_emulator::Site;
use ipu_isa::exchange::{Control, NOBODY, SendMode, Timed};

/// A row lasts this long beyond its last write, as those of Graphcore's SDK do.
const TAIL: i32 = 6;

/// Words that are read or written in successive cycles, at successive addresses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Burst {
    pub(super) start: i32,
    pub(super) words: i32,
    pub(super) address: u32,
}

impl Burst {
    fn end(&self) -> i32 {
        self.start + self.words
    }

    /// The word address in this cycle or, before its start, then.
    fn word_in(&self, cycle: i32) -> u32 {
        self.address / 4 + (cycle - self.start).max(0) as u32
    }
}

/// The cycles for which the mux selects a tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct Receipt {
    pub(super) source: Site,
    pub(super) start: i32,
    pub(super) end: i32,
}

/// Each list is in the order of time.
#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// With their directions.
    pub(super) sends: Vec<(Burst, u8)>,
    pub(super) receipts: Vec<Receipt>,
    pub(super) writes: Vec<Burst>,
    controls: Vec<(i32, Control)>,
    /// With the cycles in which they begin.
    code: Vec<(i32, Timed)>,
    /// How many instructions there were after the last `sendpicp`.
    aligned: usize,
}

/// The same instruction, for another number of cycles or as many as it can have.
fn lasting(mut timed: Timed, wanted: i32) -> Timed {
    let most = timed.most_cycles();
    let (Timed::Delay { cycles }
    | Timed::DelayThen { cycles, .. }
    | Timed::Send { cycles, .. }
    | Timed::SendOn { cycles, .. }
    | Timed::SendOnWith { cycles, .. }
    | Timed::SendWith { cycles, .. }) = &mut timed;
    *cycles = most.min(wanted as u32);
    timed
}

impl Timeline {
    pub(super) fn row(&mut self) -> Row {
        self.find_controls();
        self.code.clear();
        self.aligned = 0;
        let sent = self.sends.last().map_or(0, |(burst, _)| burst.end());
        let end = sent.max(self.writes.last().map_or(0, |burst| burst.end() + TAIL));
        let (mut now, mut send, mut control) = (0, 0, 0);
        while now < end {
            send += usize::from(
                self.sends
                    .get(send)
                    .is_some_and(|(burst, _)| burst.end() <= now),
            );
            control += self.controls[control..]
                .iter()
                .take_while(|it| it.0 < now)
                .count();
            let timed = self.next(now, self.sends.get(send), &self.controls[control..], end);
            if timed.words() == 2 {
                self.align();
                self.aligned = self.code.len() + 1;
            }
            self.code.push((now, timed));
            now += timed.cycles() as i32;
        }
        let mut words = Vec::with_capacity(self.code.len());
        for (_, timed) in &self.code {
            words.extend(&timed.encode()[..timed.words()]);
        }
        Row {
            words,
            is_aligned: self.aligned != 0,
        }
    }

    fn find_controls(&mut self) {
        self.controls.clear();
        for (index, receipt) in self.receipts.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| &self.receipts[index]);
            if before.is_none_or(|it| (it.end, it.source) != (receipt.start, receipt.source)) {
                self.controls
                    .push((receipt.start, Control::Mux(receipt.source.0)));
            }
            if self
                .receipts
                .get(index + 1)
                .is_none_or(|next| next.start != receipt.end)
            {
                self.controls.push((receipt.end, Control::Mux(NOBODY)));
            }
        }
        let mut pointer = None;
        for burst in &self.writes {
            if pointer.replace(burst.word_in(burst.end())) != Some(burst.word_in(burst.start)) {
                self.controls
                    .push((burst.start, Control::Pointer(burst.word_in(burst.start))));
            }
        }
        self.controls.sort_by_key(|control| control.0);
    }

    /// The instruction for this cycle, given the send and the controls that are not over yet.
    fn next(
        &self,
        now: i32,
        send: Option<&(Burst, u8)>,
        controls: &[(i32, Control)],
        end: i32,
    ) -> Timed {
        let (due, later) = controls.split_at(controls.iter().take_while(|it| it.0 == now).count());
        let change = later.first().map_or(end, |control| control.0);
        let cycles = 1;
        if let Some(&(burst, directions)) = send.filter(|(burst, _)| burst.start <= now) {
            let (item, mode) = (burst.word_in(now), SendMode(directions));
            let timed = match (due, now == burst.start) {
                ([], true) => Timed::Send { cycles, item, mode },
                ([], false) => Timed::SendOn {
                    cycles,
                    delta: 0,
                    mode,
                },
                (&[(_, control)], false) => Timed::SendOnWith { cycles, control },
                _ => self.all_at_once(now),
            };
            return lasting(timed, burst.end().min(change) - now);
        }
        let idle = send.map_or(end, |(burst, _)| burst.start);
        let until = match *controls {
            _ if due.len() == 2 => return lasting(self.all_at_once(now), idle.min(change) - now),
            [(first, _), (second, _), ..] if first == second => first.min(idle),
            [(cycle, control), ..] if cycle < idle => {
                let timed = lasting(Timed::DelayThen { cycles, control }, cycle + 1 - now);
                match cycle + 1 - timed.cycles() as i32 {
                    start if start == now => return timed,
                    start => start,
                }
            }
            _ => idle,
        };
        lasting(Timed::Delay { cycles }, until - now)
    }

    /// A `sendpicp` that sends what is due in this cycle, if anything, and sets the mux and the pointer
    /// to what they must then be.
    fn all_at_once(&self, now: i32) -> Timed {
        let send = self
            .sends
            .get(self.sends.partition_point(|(burst, _)| burst.end() <= now));
        let send = send.filter(|(burst, _)| burst.start <= now);
        let (item, directions) = send.map_or((0, 0), |(burst, directions)| {
            (burst.word_in(now), *directions)
        });
        let receipt = self
            .receipts
            .get(self.receipts.partition_point(|it| it.end <= now));
        let mux = receipt
            .filter(|it| it.start <= now)
            .map_or(NOBODY, |it| it.source.0);
        let write = self
            .writes
            .get(self.writes.partition_point(|burst| burst.end() <= now));
        let controls = [
            Control::Mux(mux),
            Control::Pointer(write.map_or(0, |burst| burst.word_in(now))),
        ];
        Timed::SendWith {
            cycles: 1,
            item,
            mode: SendMode(directions),
            controls,
        }
    }

    /// Makes the number of words even, by giving the first instruction after the last `sendpicp` two.
    fn align(&mut self) {
        let index = self.aligned;
        if (self.code.len() - index).is_multiple_of(2) {
            return;
        }
        let (start, timed) = self.code[index];
        let (cycles, rest) = (timed.cycles() - 1, timed.cycles() as i32 - 1);
        let [first, second] = match timed {
            _ if cycles == 0 => return self.code[index].1 = self.all_at_once(start),
            Timed::Delay { .. } | Timed::DelayThen { .. } => {
                [Timed::Delay { cycles: 1 }, lasting(timed, rest)]
            }
            _ => {
                let send = self.sends[self
                    .sends
                    .partition_point(|(burst, _)| burst.end() <= start)];
                [
                    lasting(timed, 1),
                    Timed::SendOn {
                        cycles,
                        delta: 0,
                        mode: SendMode(send.1),
                    },
                ]
            }
        };
        self.code
            .splice(index..=index, [(start, first), (start + 1, second)]);
    }
}
