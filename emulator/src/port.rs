//! A tile's end of the exchange. Its instructions only write a log, from which a
//! [`Chip`](crate::Chip) works out what arrives where.
//!
//! A *row* opens with the first instruction that sends or listens. It closes before the next one that
//! could see or change memory, and there the tile waits until its data has come.

use crate::memory::{self, Ram, Window};
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::{Assumptions, Cause, Context, decode, timing};
use ipu_isa::exchange::{Control, HOST, NOBODY, SendMode, Timed, zone};
use ipu_isa::{Address, Csr, Cycles, Target};

/// The most items, controls and rows of one tile between two barriers, which is several times its memory.
pub(crate) const MOST_ITEMS: u32 = 1 << 20;
/// The most `sans` of one tile without a wait. Its chip keeps each until the other tiles catch up.
pub(crate) const MOST_AHEAD: u32 = 1 << 18;

/// What a tile has stopped for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// The words of its row.
    Data,
    /// The release of the last barrier that it has signed.
    Release,
    /// The words that are due from the host.
    Host,
}

/// A `sync` or a `sans`, which signs so many barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signing {
    pub(crate) cycle: u64,
    pub(crate) pc: u32,
    pub(crate) barriers: u32,
    /// Whether the host takes part. `sans` suits either kind.
    pub(crate) with_host: Option<bool>,
}

/// A write to one of the CSRs for incoming data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub(crate) cycle: u64,
    pub(crate) pc: u32,
    pub(crate) value: u32,
    pub(crate) csr: Csr,
}

/// The items of one instruction, which leave in successive cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Send {
    pub(crate) cycle: u64,
    pub(crate) pc: u32,
    pub(crate) address: u32,
    pub(crate) items: u32,
    pub(crate) mode: SendMode,
    pub(crate) to_host: bool,
}

/// The CSRs for incoming data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inlet {
    pub(crate) mux: u32,
    pub(crate) base: u32,
    pub(crate) delta: u32,
    pub(crate) format: u32,
}

/// What the supervisor has done since its row opened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) start: u64,
    /// The cycle after its last timed instruction.
    pub(crate) end: u64,
    /// As it was at the start.
    pub(crate) inlet: Inlet,
    /// The cycle and the instruction in which the mux was last set before then.
    pub(crate) mux_set: (u64, u32),
    pub(crate) changes: Vec<Change>,
    pub(crate) sends: Vec<Send>,
    /// A bit for each memory element that its code is fetched from.
    pub(crate) elements: u64,
}

impl Row {
    /// Whether words can arrive in it.
    pub(crate) fn listens(&self) -> bool {
        selects_tile(self.inlet.mux)
            || self.inlet.format != 0
            || (self.changes.iter()).any(|it| starts_listening(it.csr, it.value))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Port {
    /// Whether the tile is on a chip.
    pub(crate) is_joined: bool,
    pub(crate) is_open: bool,
    pub(crate) row: Row,
    pub(crate) wait: Option<Wait>,
    pub(crate) signing: Option<Signing>,
    /// Whether it has met a barrier or an exchange instruction since its last launch.
    pub(crate) is_exchanging: bool,
    /// How many `sans` have signed barriers that no `sync` has waited for.
    ahead: u32,
    /// The cycle and the instruction in which the mux was last set.
    pub(crate) mux_set: (u64, u32),
    mode: SendMode,
    items: u32,
}

impl Port {
    pub(crate) fn close_row(&mut self) {
        self.is_open = false;
        self.row.changes.clear();
        self.row.sends.clear();
    }
}

/// Whether a mux of this value selects a tile, be there one or not.
pub(crate) fn selects_tile(mux: u32) -> bool {
    mux != NOBODY && !HOST.contains(&mux)
}

/// Whether words can arrive once a CSR has this value.
fn starts_listening(csr: Csr, value: u32) -> bool {
    match csr {
        Csr::IncomingMux | Csr::IncomingMuxpair => selects_tile(value),
        Csr::IncomingFormat => value != 0,
        _ => false,
    }
}

/// Whether a chip gives this CSR its meaning.
pub(crate) const fn is_exchange_csr(csr: Csr) -> bool {
    use Csr::*;
    matches!(
        csr,
        IncomingMux
            | IncomingMuxpair
            | IncomingDelta
            | IncomingFormat
            | IncomingBase
            | IncomingDcount
            | OutgoingBase
            | OutgoingDelta
    )
}

impl Core {
    /// Puts the tile on a chip, in the state that a boot loader leaves.
    pub(crate) fn join(&mut self) {
        self.port = Port {
            is_joined: true,
            ..Port::default()
        };
        for csr in [Csr::IncomingMux, Csr::IncomingMuxpair] {
            self.shared[csr as usize] = NOBODY;
        }
    }

    fn is_listening(&self) -> bool {
        selects_tile(self.shared[Csr::IncomingMux as usize])
            || self.shared[Csr::IncomingFormat as usize] != 0
    }

    fn open_row(&mut self) {
        let (port, csr) = (&mut self.port, |csr: Csr| self.shared[csr as usize]);
        if !std::mem::replace(&mut port.is_open, true) {
            port.items += 1;
            let row = &mut port.row;
            (row.start, row.end) = (self.now, self.now);
            (row.mux_set, row.elements) = (port.mux_set, 0);
            row.inlet = Inlet {
                mux: csr(Csr::IncomingMux),
                base: csr(Csr::IncomingBase),
                delta: csr(Csr::IncomingDelta),
                format: csr(Csr::IncomingFormat),
            };
            if self.target != Target::Ipu21 {
                self.assumed |= Assumptions::EXCHANGE;
            }
        }
    }

    fn open_row_if_listening(&mut self) {
        if self.is_listening() && self.check_may_exchange(1).is_ok() {
            self.open_row();
        }
    }

    /// Ends a wait. The supervisor issues again in this cycle, or when it would have anyway.
    pub(crate) fn wake(&mut self, cycle: u64) {
        if self.port.wait.take() != Some(Wait::Data) {
            self.now = self.now.max(cycle);
            self.next[SUPERVISOR] = self.now;
            self.open_row_if_listening();
        }
    }

    fn check_may_exchange(&self, items: u32) -> Result<(), Cause> {
        if !self.port.is_joined {
            Err(Cause::Exchange)
        } else if let Some(busy) = lanes_of(self.active & ALL_WORKERS).next() {
            Err(Cause::WorkerBusy(Context::from_index(busy)))
        } else if self.port.ahead != 0 {
            Err(Cause::SignedAhead)
        } else if self.port.items + items > MOST_ITEMS {
            Err(Cause::LongExchange)
        } else {
            Ok(())
        }
    }

    fn change(&mut self, cycle: u64, csr: Csr, value: u32) {
        let pc = self.pc[SUPERVISOR];
        if csr == Csr::IncomingMux && value != self.shared[csr as usize] {
            self.port.mux_set = (cycle, pc);
        }
        if self.port.is_open {
            self.port.items += 1;
            self.port.row.changes.push(Change {
                cycle,
                pc,
                value,
                csr,
            });
        }
        self.shared[csr as usize] = value;
    }

    fn control(&mut self, cycle: u64, control: Control) {
        match control {
            Control::Mux(value) => self.change(cycle, Csr::IncomingMux, value),
            Control::PairMux(value) => self.change(cycle, Csr::IncomingMuxpair, value),
            Control::Pointer(words) => self.change(cycle, Csr::IncomingDelta, 4 * words),
            Control::Format(value) => self.change(cycle, Csr::IncomingFormat, value),
        }
    }

    /// A `put` to one of the [CSRs of the exchange](is_exchange_csr).
    pub(crate) fn put_exchange_csr(&mut self, csr: Csr, value: u32) -> Result<(), Cause> {
        let listens = starts_listening(csr, value);
        if listens || self.port.is_open {
            self.check_may_exchange(1)?;
        }
        // The partner learns of a change to their mux only from a row.
        if listens || csr == Csr::IncomingMuxpair && self.check_may_exchange(1).is_ok() {
            self.open_row();
        }
        self.open_row_if_listening();
        self.change(self.now, csr, value);
        Ok(())
    }

    /// The send of an instruction that reads from `delta`, which is checked against the memory map.
    fn send(&self, delta: u32, items: u32, mode: SendMode) -> Result<Option<Send>, Cause> {
        if mode.directions() == 0 {
            return Ok(None);
        }
        let (pc, size) = (self.pc[SUPERVISOR], mode.item_bytes());
        let address = self.shared[Csr::OutgoingBase as usize].wrapping_add(delta);
        self.map.check(address, size, false)?;
        let last = address + (items - 1) * size;
        self.map.check(last.min(self.map.end), size, false)?;
        let shared = self.map.elements(address, last) & self.fetched_elements();
        if shared != 0 {
            let first = address.max(shared.trailing_zeros() * ipu_isa::BANK_BYTES);
            return Err(Cause::FetchConflict(Address(first)));
        }
        let to_host = HOST.contains(&self.shared[Csr::IncomingMux as usize]);
        Ok(Some(Send {
            cycle: self.now,
            pc,
            address,
            items,
            mode,
            to_host,
        }))
    }

    fn fetched_elements(&self) -> u64 {
        let Window { first, last } = Window::of_supervisor(self.pc[SUPERVISOR]);
        self.map
            .elements(first, last.min(self.map.interleaved - 1).max(first))
    }

    /// Executes a timed instruction, and returns the cycles until the next issue.
    #[inline(always)]
    pub(crate) fn execute_timed(&mut self, ram: &Ram, timed: Timed) -> Result<Cycles, Cause> {
        let (pc, cycles) = (self.pc[SUPERVISOR], timed.cycles());
        let onward = self.shared[Csr::OutgoingDelta as usize];
        let (stream, controls) = match timed {
            Timed::Delay { .. } => (None, [None; 2]),
            Timed::DelayThen { control, .. } => (None, [Some(control), None]),
            Timed::Send { item, mode, .. } => (Some((item * mode.item_bytes(), mode)), [None; 2]),
            Timed::SendOn { delta: 0, mode, .. } => (Some((onward, mode)), [None; 2]),
            Timed::SendOn { .. } => return Err(Cause::SendDelta),
            Timed::SendOnWith { control, .. } => {
                (Some((onward, self.port.mode)), [Some(control), None])
            }
            Timed::SendWith {
                item,
                mode,
                controls,
                ..
            } => (Some((item * mode.item_bytes(), mode)), controls.map(Some)),
        };
        if stream.is_some() || controls[0].is_some() {
            self.check_may_exchange(stream.map_or(1, |_| cycles))?;
            if timed.words() == 2 && !pc.is_multiple_of(8) {
                return Err(Cause::MisalignedSend);
            }
            let send = stream.map_or(Ok(None), |(delta, mode)| self.send(delta, cycles, mode))?;
            self.open_row();
            self.port.is_exchanging = true;
            if let Some(send) = send {
                self.port.row.sends.push(send);
                self.port.items += cycles;
            }
            let mut moment = self.now + u64::from(cycles - 1);
            if let Some((delta, mode)) = stream {
                self.shared[Csr::OutgoingDelta as usize] =
                    delta.wrapping_add(cycles * mode.item_bytes());
                (self.port.mode, moment) = (mode, self.now);
            }
            (controls.into_iter().flatten()).for_each(|control| self.control(moment, control));
        } else if self.port.is_exchanging {
            self.open_row_if_listening();
        }
        let next = pc + 4 * timed.words() as u32;
        let mut latency = Cycles(cycles.into());
        if self.port.is_exchanging && self.timed_at(ram, next).is_none() {
            latency += timing::EXCHANGE_DRAIN;
        }
        self.port.row.elements |= self.fetched_elements();
        self.port.row.end = self.now + latency.0;
        (self.pc[SUPERVISOR], self.next[SUPERVISOR]) = (next, self.now + latency.0);
        Ok(latency)
    }

    #[inline(always)]
    pub(crate) fn timed_at(&self, ram: &Ram, pc: u32) -> Option<Timed> {
        let words = self.map.is_executable(pc).then(|| memory::fetch(ram, pc))?;
        Timed::decode(decode::split(words))
    }

    fn sign(&mut self, barriers: u32, with_host: Option<bool>) {
        let (cycle, pc) = (self.now, self.pc[SUPERVISOR]);
        self.port.signing = Some(Signing {
            cycle,
            pc,
            barriers,
            with_host,
        });
        self.port.items = 0;
        if self.target != Target::Ipu21 {
            self.assumed |= Assumptions::EXCHANGE;
        }
    }

    /// `sans`. The tile must have no signing that its chip has yet to take.
    pub(crate) fn sign_ahead(&mut self, barriers: u32) -> Result<(), Cause> {
        if !self.port.is_joined {
            return Err(Cause::Exchange);
        }
        if self.port.ahead == MOST_AHEAD {
            return Err(Cause::FarAhead);
        }
        self.sign(barriers, None);
        self.port.ahead += 1;
        Ok(())
    }

    /// A `sync` that reaches beyond the tile, whose workers have exited.
    pub(crate) fn sync(&mut self, zone: u32) -> Result<(), Cause> {
        let wait = match zone {
            _ if !self.port.is_joined => return Err(Cause::Exchange),
            zone::RECEIVE => Wait::Host,
            zone::SIGNED => Wait::Release,
            zone::INTERNAL | zone::HOST | zone::HOST_REQUEST => {
                self.open_row_if_listening();
                self.sign(1, Some(zone != zone::INTERNAL));
                self.port.is_exchanging = true;
                Wait::Release
            }
            _ => return Err(Cause::SyncZone(zone as u8)),
        };
        if wait == Wait::Release {
            self.port.ahead = 0;
        }
        self.port.wait = Some(wait);
        Ok(())
    }
}
