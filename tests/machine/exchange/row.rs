//! The instructions of a row, as the model reads them and as the assembler does.

use std::collections::BTreeMap;

pub const NOBODY: u32 = 0x640;
/// The bit of a send's mode for items of 8 bytes.
pub const WIDE: u32 = 4;

/// What each tile does from its release on.
pub type Rows = BTreeMap<u32, Vec<Op>>;

#[derive(Clone, Copy, Debug)]
pub enum Control {
    Mux(u32),
    PairMux(u32),
    /// In bytes.
    Pointer(u32),
    Format(u32),
}

impl Control {
    /// Its number and its operand.
    pub fn fields(self) -> (u32, u32) {
        match self {
            Self::Mux(source) => (0, source),
            Self::PairMux(source) => (1, source),
            Self::Pointer(delta) => (2, delta / 4),
            Self::Format(format) => (3, format),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Wait(i64, Option<Control>),
    /// Without a byte offset or a mode, it goes on with the last.
    Send {
        cycles: i64,
        from: Option<u32>,
        mode: Option<u32>,
        controls: [Option<Control>; 2],
    },
    IncomingBase(u32),
    OutgoingBase(u32),
    /// A load and a store.
    Copy {
        from: u32,
        to: u32,
    },
}

impl Op {
    /// Ordinary instructions wait 6 cycles after a timed one, and 6 for each operand that is too new.
    pub fn cycles(self) -> i64 {
        match self {
            Self::Wait(cycles, _) | Self::Send { cycles, .. } => cycles,
            Self::IncomingBase(_) | Self::OutgoingBase(_) => 6 + 1 + 6 + 7,
            Self::Copy { .. } => 6 + 2 + 6 + 1 + 6 + 1,
        }
    }

    /// One line for each word.
    pub fn text(self) -> String {
        let n = self.cycles() - 1;
        match self {
            Self::Wait(_, None) => format!("delay {n}"),
            Self::Wait(_, Some(control)) => match control.fields() {
                (number @ ..2, value) => format!("delayxpic {n}, {number}, {value}"),
                (number, value) => format!("delaypic {n}, {}, {value}", number - 2),
            },
            Self::Send {
                from,
                mode,
                controls,
                ..
            } => {
                let mode = mode.unwrap_or(0);
                let item = from.map(|from| from / (4 + (mode & WIDE)));
                match (item, controls.map(|it| it.map(Control::fields))) {
                    (Some(item), [None, None]) => format!("send {n}, {item}, {mode}"),
                    (None, [None, None]) => format!("sendoff {n}, 0, {mode}"),
                    (None, [Some((number, value)), None]) => {
                        format!("sendpic {n}, {number}, {value}")
                    }
                    (Some(item), [Some((mux, source)), Some((number, value))]) => format!(
                        "sendpicp {n}, {item}, {mode}, {}\n.long {}",
                        number - 2,
                        mux << 31 | source << 18 | value
                    ),
                    _ => panic!("no instruction does {self:?}"),
                }
            }
            Self::IncomingBase(base) => format!("setzi $m0, {base}\nput $INCOMING_BASE, $m0"),
            Self::OutgoingBase(base) => format!("setzi $m0, {base}\nput $OUTGOING_BASE, $m0"),
            Self::Copy { from, to } => format!(
                "setzi $m0, {from}\nsetzi $m2, {to}\nld32 $m1, $m0, $mzero, 0\nst32 $m1, $m2, $mzero, 0"
            ),
        }
    }

    pub fn words(self) -> usize {
        match self {
            Self::Send {
                controls: [_, Some(_)],
                ..
            }
            | Self::IncomingBase(_)
            | Self::OutgoingBase(_) => 2,
            Self::Copy { .. } => 4,
            _ => 1,
        }
    }
}

/// A barrier, and then the row.
pub fn text(ops: &[Op]) -> String {
    ops.iter()
        .fold("sync 3".into(), |all, op| all + "\n" + &op.text())
}
