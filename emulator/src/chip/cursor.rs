//! The pointer and the format of a row, as time goes on.

use super::outlet::{NEVER, Time};
use crate::port::{Change, Inlet, Row};
use crate::timing;
use ipu_isa::Csr;

pub(super) struct Cursor<'a> {
    pub(super) inlet: Inlet,
    pointers: &'a [Change],
    formats: &'a [Change],
}

impl<'a> Cursor<'a> {
    pub(super) fn new(row: &'a Row) -> Self {
        let first_format = row
            .changes
            .iter()
            .position(|change| change.csr == Csr::IncomingFormat);
        Self {
            inlet: row.inlet,
            pointers: &row.changes,
            formats: &row.changes[first_format.unwrap_or(row.changes.len())..],
        }
    }

    /// Applies the changes that hold in this cycle, and returns the cycle of the next.
    pub(super) fn reach(&mut self, cycle: Time) -> Time {
        let mut next = NEVER;
        while let [change, rest @ ..] = self.pointers {
            match change.csr {
                Csr::IncomingBase | Csr::IncomingDelta if change.cycle as Time > cycle => {
                    next = change.cycle as Time;
                    break;
                }
                Csr::IncomingBase => self.inlet.base = change.value,
                Csr::IncomingDelta => self.inlet.delta = change.value,
                _ => {}
            }
            self.pointers = rest;
        }
        while let [change, rest @ ..] = self.formats {
            let from = change.cycle as Time + Time::from(timing::FORMAT_DELAY);
            match change.csr {
                Csr::IncomingFormat if from > cycle => return next.min(from),
                Csr::IncomingFormat => self.inlet.format = change.value,
                _ => {}
            }
            self.formats = rest;
        }
        next
    }
}
