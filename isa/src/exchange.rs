//! The timed instructions of an exchange, by what they do. Their bits are those of the table.
//!
//! ```
//! use ipu_isa::exchange::{Control, Timed};
//!
//! // delayxpic 112, 0, 130
//! let select = Timed::DelayThen { cycles: 113, control: Control::Mux(130) };
//! assert_eq!(Timed::decode([0x641c_0082, 0]), Some(select));
//! assert_eq!(select.encode()[0], 0x641c_0082);
//! ```

use crate::Form;
use crate::table::control_form;

/// The value of a mux that selects no tile.
pub const NOBODY: u32 = 0x640;
/// The values of a mux that select the host.
pub const HOST: std::ops::Range<u32> = 0x600..NOBODY;

/// The operands of `sync`.
pub mod zone {
    /// Waits for the words that are due from the host.
    pub const RECEIVE: u32 = 0;
    /// Waits for the barriers that `sans` has signed.
    pub const SIGNED: u32 = 1;
    /// Waits for the tile's workers.
    pub const LOCAL: u32 = 2;
    /// A barrier of all tiles.
    pub const INTERNAL: u32 = 3;
    /// A barrier of all tiles and the host.
    pub const HOST: u32 = 7;
    /// The same, for a tile that sends a request.
    pub const HOST_REQUEST: u32 = 15;
}

/// A change to how a tile receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Sets `$INCOMING_MUX`.
    Mux(u32),
    /// Sets the mux that both tiles of a pair share.
    PairMux(u32),
    /// Sets `$INCOMING_DELTA` to so many words.
    Pointer(u32),
    /// Sets `$INCOMING_FORMAT`.
    Format(u32),
}

impl Control {
    #[inline]
    const fn new(number: u32, value: u32) -> Self {
        match number {
            0 => Self::Mux(value),
            1 => Self::PairMux(value),
            2 => Self::Pointer(value),
            _ => Self::Format(value),
        }
    }

    const fn parts(self) -> (u32, u32) {
        match self {
            Self::Mux(value) => (0, value),
            Self::PairMux(value) => (1, value),
            Self::Pointer(value) => (2, value),
            Self::Format(value) => (3, value),
        }
    }
}

/// The last operand of a send: two bits for the directions, and one for items of 8 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SendMode(pub u8);

impl SendMode {
    /// 1, 2, both or, if nothing leaves the tile, neither.
    #[inline]
    pub const fn directions(self) -> u8 {
        self.0 & 3
    }

    /// The size of an item.
    #[inline]
    pub const fn item_bytes(self) -> u32 {
        4 + (self.0 as u32 & 4)
    }
}

/// An instruction that lasts for so many `cycles`. A send reads one item in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Timed {
    /// `delay`.
    Delay { cycles: u32 },
    /// `delayxpic` or `delaypic`, which acts in its last cycle.
    DelayThen { cycles: u32, control: Control },
    /// `send`, from an address that counts items.
    Send {
        cycles: u32,
        item: u32,
        mode: SendMode,
    },
    /// `sendoff`, which goes on where the last send ended.
    SendOn {
        cycles: u32,
        delta: u32,
        mode: SendMode,
    },
    /// `sendpic`, which also keeps the last mode, and acts in its first cycle.
    SendOnWith { cycles: u32, control: Control },
    /// `sendpicp` and its data word: a `send` that sets a mux, and the pointer or the format.
    SendWith {
        cycles: u32,
        item: u32,
        mode: SendMode,
        controls: [Control; 2],
    },
}

const DELAY: Form = control_form("delay");
const DELAYPIC: Form = control_form("delaypic");
const DELAYXPIC: Form = control_form("delayxpic");
const SEND: Form = control_form("send");
const SENDOFF: Form = control_form("sendoff");
const SENDPIC: Form = control_form("sendpic");
const SENDPICP: Form = control_form("sendpicp");

/// The data word of `sendpicp` has the number of a mux, its value, and the value of the other control.
const MUX_NUMBER_SHIFT: u32 = 31;
const MUX_SHIFT: u32 = 18;
const MUX_MASK: u32 = (1 << (MUX_NUMBER_SHIFT - MUX_SHIFT)) - 1;

#[inline(always)]
fn operands<const N: usize>(form: &Form, word: u32) -> Option<[u32; N]> {
    (word & form.fixed_mask() == form.fixed_bits())
        .then(|| std::array::from_fn(|operand| form.extract(operand, word)))
}

#[inline(always)]
fn word<const N: usize>(form: &Form, operands: [u32; N]) -> u32 {
    (0..N).fold(form.fixed_bits(), |word, operand| {
        word | form.deposit(operand, operands[operand])
    })
}

impl Timed {
    /// The instruction that begins with the first of these words, if it is a timed one.
    #[inline(always)]
    pub fn decode([word, data]: [u32; 2]) -> Option<Self> {
        Some(if let Some([n, item, mode]) = operands(&SEND, word) {
            Self::Send {
                cycles: n + 1,
                item,
                mode: SendMode(mode as u8),
            }
        } else if let Some([n, number, value]) = operands(&DELAYXPIC, word) {
            Self::DelayThen {
                cycles: n + 1,
                control: Control::new(number, value),
            }
        } else if let Some([n, number, value]) = operands(&DELAYPIC, word) {
            Self::DelayThen {
                cycles: n + 1,
                control: Control::new(2 + number, value),
            }
        } else if let Some([n]) = operands(&DELAY, word) {
            Self::Delay { cycles: n + 1 }
        } else if let Some([n, delta, mode]) = operands(&SENDOFF, word) {
            Self::SendOn {
                cycles: n + 1,
                delta,
                mode: SendMode(mode as u8),
            }
        } else if let Some([n, number, value]) = operands(&SENDPIC, word) {
            Self::SendOnWith {
                cycles: n + 1,
                control: Control::new(number, value),
            }
        } else {
            let [n, item, mode, number] = operands(&SENDPICP, word)?;
            let controls = [
                Control::new(data >> MUX_NUMBER_SHIFT, data >> MUX_SHIFT & MUX_MASK),
                Control::new(2 + number, data & ((1 << MUX_SHIFT) - 1)),
            ];
            Self::SendWith {
                cycles: n + 1,
                item,
                mode: SendMode(mode as u8),
                controls,
            }
        })
    }

    /// Its [words](Self::words), with each operand cut to its field.
    #[inline]
    pub fn encode(self) -> [u32; 2] {
        let n = self.cycles().wrapping_sub(1);
        let first = match self {
            Self::Delay { .. } => word(&DELAY, [n]),
            Self::DelayThen { control, .. } => match control.parts() {
                (number @ ..2, value) => word(&DELAYXPIC, [n, number, value]),
                (number, value) => word(&DELAYPIC, [n, number - 2, value]),
            },
            Self::Send { item, mode, .. } => word(&SEND, [n, item, mode.0.into()]),
            Self::SendOn { delta, mode, .. } => word(&SENDOFF, [n, delta, mode.0.into()]),
            Self::SendOnWith { control, .. } => {
                let (number, value) = control.parts();
                word(&SENDPIC, [n, number, value])
            }
            Self::SendWith {
                item,
                mode,
                controls,
                ..
            } => {
                let [(mux, source), (number, value)] = controls.map(Control::parts);
                let data = mux << MUX_NUMBER_SHIFT
                    | (source & MUX_MASK) << MUX_SHIFT
                    | value & ((1 << MUX_SHIFT) - 1);
                return [word(&SENDPICP, [n, item, mode.0.into(), number & 1]), data];
            }
        };
        [first, 0]
    }

    /// How long it lasts.
    #[inline]
    pub const fn cycles(self) -> u32 {
        match self {
            Self::Delay { cycles }
            | Self::DelayThen { cycles, .. }
            | Self::Send { cycles, .. }
            | Self::SendOn { cycles, .. }
            | Self::SendOnWith { cycles, .. }
            | Self::SendWith { cycles, .. } => cycles,
        }
    }

    /// The most that an instruction of its kind can last.
    #[inline]
    pub const fn most_cycles(self) -> u32 {
        1 << match self {
            Self::Delay { .. } => DELAY.width(0),
            Self::DelayThen {
                control: Control::Mux(_) | Control::PairMux(_),
                ..
            } => DELAYXPIC.width(0),
            Self::DelayThen { .. } => DELAYPIC.width(0),
            Self::Send { .. } => SEND.width(0),
            Self::SendOn { .. } => SENDOFF.width(0),
            Self::SendOnWith { .. } => SENDPIC.width(0),
            Self::SendWith { .. } => SENDPICP.width(0),
        }
    }

    /// One or, for `sendpicp`, two.
    #[inline]
    pub const fn words(self) -> usize {
        1 + matches!(self, Self::SendWith { .. }) as usize
    }
}
