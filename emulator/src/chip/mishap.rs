//! What goes wrong between tiles. A chip shows most of it as a hang or as wrong data.

use super::Spot;
use ipu_isa::Address;
use std::fmt;

/// A mistake in an exchange or at a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mishap {
    /// What it is.
    pub kind: MishapKind,
    /// Where it shows: at the receiver, unless the kind says otherwise.
    pub at: Spot,
    /// The other tile's part in it: the send, unless the kind says otherwise.
    pub other: Option<Spot>,
}

/// How bad a [`Mishap`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    /// It is harmless, but may be a slip.
    Warning,
    /// Data may be wrong. The run goes on.
    Error,
    /// The chip would hang or raise an exception. The run stops.
    Fatal,
}

/// The kinds of [`Mishap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MishapKind {
    /// A mux selects a tile that is not there.
    NoSource { mux: u32 },
    /// The receiver lies in a direction in which the word was not sent.
    Direction { needed: u8 },
    /// The size of an item does not suit the receiver's mux or format, which should be `needed`.
    Width {
        item_bytes: u32,
        format: u32,
        needed: u32,
    },
    /// The two muxes of a tile deliver in one cycle.
    TwoAtOnce,
    /// A tile sends while its partner, the other tile, has its lane for items of 8 bytes.
    BorrowedLane,
    /// A word is to be written outside memory, or to an address that is not aligned.
    Outside { address: Address },
    /// Words arrive at a tile that has left the row that selected them.
    Late { words: u32 },
    /// A word is written to the memory element from which the send at `pc` reads in that cycle.
    Clash {
        written: Address,
        read: Address,
        pc: Address,
    },
    /// A word is written to the memory element that holds the row.
    FetchClash { written: Address },
    /// The receiver selects the sender so many cycles late or, if that is negative, early.
    Mistimed { words: u32, late: i32 },
    /// No tile selects these words. It shows at the sender, and the other tile selects it at another time.
    Unheard { words: u32, address: Address },
    /// The pointer moves on one cycle before the last word of a send, which lands among the next one's.
    Split { address: Address },
    /// Two words of one row land on one address.
    Overwritten { address: Address },
    /// A mux selects a tile that sends nothing meanwhile.
    Silence { mux: u32 },
    /// The first tile takes a barrier to include the host, and the other does not.
    Zones,
    /// A tile waits at a barrier that the other has not signed. That one has ended, or has not come yet.
    Stuck { has_ended: bool },
    /// A tile waits for words from the host that it has not asked for.
    Starved { words: u32 },
    /// A packet for the host has an unknown kind, reads for another tile, or names memory that is not there.
    BadPacket { header: [u32; 2] },
}

impl MishapKind {
    /// A short name.
    pub const fn name(self) -> &'static str {
        use MishapKind::*;
        match self {
            NoSource { .. } => "no-source",
            Direction { .. } => "wrong-direction",
            Width { .. } => "wrong-width",
            TwoAtOnce | Overwritten { .. } => "doubled-word",
            BorrowedLane => "borrowed-lane",
            Outside { .. } => "outside-memory",
            Late { .. } => "late-word",
            Clash { .. } | FetchClash { .. } => "clash",
            Mistimed { .. } | Unheard { .. } | Split { .. } => "lost-word",
            Silence { .. } => "silence",
            Zones => "unequal-zones",
            Stuck { .. } => "stuck-barrier",
            Starved { .. } => "starved",
            BadPacket { .. } => "bad-packet",
        }
    }

    /// How bad it is. A clash is not fatal, since its exact cycle has not been confirmed on a chip.
    pub const fn gravity(self) -> Gravity {
        use MishapKind::*;
        match self {
            Silence { .. } => Gravity::Warning,
            Clash { .. }
            | FetchClash { .. }
            | Mistimed { .. }
            | Unheard { .. }
            | Split { .. }
            | Overwritten { .. } => Gravity::Error,
            _ => Gravity::Fatal,
        }
    }
}

fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Mishap {
    pub(super) const fn new(kind: MishapKind, at: Spot, other: Option<Spot>) -> Self {
        Self { kind, at, other }
    }

    /// Its place in a list, which is in the order of time.
    pub(super) const fn rank(&self) -> (Spot, Option<Spot>, &'static str) {
        (self.at, self.other, self.kind.name())
    }

    /// What has happened, with both tiles and their cycles.
    pub fn explanation(&self) -> String {
        use MishapKind::*;
        let Spot {
            site: own, cycle, ..
        } = self.at;
        let Spot {
            site: other,
            cycle: then,
            ..
        } = self.other.unwrap_or(self.at);
        let sent = format!("that {other} sends in cycle {then}");
        match self.kind {
            NoSource { mux } => {
                format!("{own} selects tile {mux} in cycle {cycle}, but no such tile is running")
            }
            Direction { needed } => format!(
                "{own} expects the word {sent} to arrive in cycle {cycle}, but {own} lies in direction {needed} and the word is sent the other way"
            ),
            Width {
                item_bytes, format, ..
            } => format!(
                "the item of {item_bytes} bytes {sent} reaches {own} in cycle {cycle}, which is set to receive {}",
                match format {
                    0 => "words".into(),
                    _ => format!("items of 8 bytes in format {format}"),
                }
            ),
            TwoAtOnce => format!(
                "the item {sent} reaches {own} in cycle {cycle}, together with one from its other mux"
            ),
            BorrowedLane => format!(
                "{own} sends in cycle {cycle}, while {other} has its lane for the items of 8 bytes that it sends from cycle {then}"
            ),
            Outside { address } => format!(
                "{own} would write the item {sent} to {address} in cycle {cycle}, which is not an aligned address in its memory"
            ),
            Late { words } => format!(
                "{own} has left its row by cycle {cycle}, and misses {} from the one {sent} on",
                counted(words, "word")
            ),
            Clash { written, read, pc } => format!(
                "{own} writes the word {sent} to {written} in cycle {cycle}, while its own send at {pc} reads {read} in the same memory element"
            ),
            FetchClash { written } => format!(
                "{own} writes the word {sent} to {written} in cycle {cycle}, in the memory element that it fetches the row from"
            ),
            Mistimed { words, late } => format!(
                "{own} selects {other} in cycle {cycle}, {} too {}, and misses {} of those that it sends from cycle {then}",
                counted(late.unsigned_abs(), "cycle"),
                if late > 0 { "late" } else { "early" },
                counted(words, "word"),
            ),
            Unheard { words, address } => {
                let listener = self.other.map_or(String::new(), |_| {
                    format!("; the nearest is {other}, which selects {own} from cycle {then}")
                });
                format!(
                    "no tile selects the {} that {own} sends from {address} in cycle {cycle}{listener}",
                    counted(words, "word")
                )
            }
            Split { address } => format!(
                "{own} moves its pointer in cycle {cycle}, so the last word of a send, the one {sent}, lands at {address}, at the head of the next transfer"
            ),
            Overwritten { address } => format!(
                "{own} writes the word {sent} to {address} in cycle {cycle}, where it has received another in this row"
            ),
            Silence { mux } => {
                format!("{own} selects tile {mux} in cycle {cycle}, and hears nothing")
            }
            Zones => format!(
                "{own} signs a barrier with the host in cycle {cycle}, and {other} signs the same one without the host in cycle {then}"
            ),
            Stuck { has_ended } => format!(
                "{own} has waited at a barrier since cycle {cycle}, which {other} {} in cycle {then}",
                if has_ended {
                    "had not signed when it ended"
                } else {
                    "has still not signed"
                },
            ),
            Starved { words } => format!(
                "{own} waits in cycle {cycle} for {} from the host that it has not asked for",
                counted(words, "word")
            ),
            BadPacket {
                header: [first, second],
            } => format!(
                "{own} sends the host a packet in cycle {cycle} whose header, {first:#010x} {second:#010x}, has an unknown kind, reads for another tile or names memory that is not there"
            ),
        }
    }

    /// How to mend it.
    pub fn cure(&self) -> String {
        use MishapKind::*;
        let (own, other) = (self.at.site, self.other.unwrap_or(self.at).site);
        let rule = |from, to| {
            let delay = crate::select_delay(from, to);
            format!(
                "counting from each tile's release, {to} must select {from} in cycle T {} {} for a word that is sent in cycle T",
                if delay < 0 { '-' } else { '+' },
                delay.abs()
            )
        };
        let write_delay = crate::write_delay(own);
        match self.kind {
            NoSource { .. } => "select the physical id of a tile that runs, or 0x640 for nobody".into(),
            Direction { needed } => format!("give the send direction {needed}, or 3 for both"),
            Width { needed, .. } => format!(
                "words take the tile's own mux, and items of 8 bytes that of its pair; this one needs format {needed} from {} cycles before it is written",
                crate::timing::FORMAT_DELAY
            ),
            TwoAtOnce => "let one stream end before the other begins".into(),
            BorrowedLane => "send before or after the partner does".into(),
            Outside { .. } => format!("point `$INCOMING_BASE` plus `$INCOMING_DELTA` at a buffer with room for all the items, at most {write_delay} cycles after selecting the sender"),
            Late { .. } => format!("select nobody (0x640) after the last word, and then wait {write_delay} cycles before any load, store, launch or return"),
            Clash { .. } => "put the two buffers in different memory elements, or send at another time".into(),
            FetchClash { .. } => "put the buffer in another memory element than the code".into(),
            Mistimed { late, .. } => format!(
                "make the selection {} {}: {}",
                counted(late.unsigned_abs(), "cycle"),
                if late > 0 { "earlier" } else { "later" },
                rule(other, own)
            ),
            Unheard { .. } if self.other.is_some() => format!("{}, and stay for as many cycles as there are words", rule(own, other)),
            Unheard { .. } => format!("select {own} with `delayxpic` on the tile that should receive"),
            Split { .. } => "move the pointer one cycle later".into(),
            Overwritten { .. } => format!("set the pointer {write_delay} cycles after selecting each sender, and select it for no more cycles than there are words"),
            Silence { mux } => rule(super::Site(mux), own),
            Zones => "use `sync 3` on both, or `sync 7` on both".into(),
            Stuck { .. } => "every tile must sign every barrier, with `sync` or, if it has no part in it, with `sans`".into(),
            Starved { .. } => "set `$INCOMING_DCOUNT` to the number of words that the read packets ask for".into(),
            BadPacket { .. } => "check the offset, the length, the tile and the address in the header".into(),
        }
    }
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.kind.name(), self.at.pc)?;
        if let Some(other) = self.other {
            write!(f, " and {}", other.pc)?;
        }
        write!(f, ": {}; {}", self.explanation(), self.cure())
    }
}

impl std::error::Error for Mishap {}
