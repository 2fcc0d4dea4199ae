//! What a checker is told of the words that its tile sends and receives.

use std::ops::Range;

use ipu_emulator::{AccessKind, Context};
use ipu_isa::Address;

use super::Checker;
use crate::finding::Site;

/// The send that words come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sender {
    /// Its tile's physical id.
    pub tile: u32,
    /// The instruction, and the cycle in which it read the first of them.
    pub site: Site,
    /// Where that was read.
    pub address: Address,
}

/// Words that the exchange has written.
#[derive(Clone, Debug)]
pub struct Receipt {
    /// The instruction that selected their sender, and the cycle of the first.
    pub site: Site,
    /// Where they are.
    pub range: Range<Address>,
    /// Where they come from.
    pub sender: Sender,
    /// The bytes among them that are not defined, each run with the tile that first sent it.
    pub undefined: Vec<(Range<Address>, Sender)>,
}

impl Checker {
    /// The supervisor has sent these bytes.
    pub fn sent(&mut self, site: Site, range: Range<Address>) {
        if let Some(step) = &self.step {
            (step.bounds).exchange(&self.scope, site, range, None, &mut self.report);
        }
        self.conclude(Context::SUPERVISOR, false);
    }

    /// The tile has received words.
    pub fn received(&mut self, receipt: &Receipt) {
        let Receipt { site, sender, .. } = *receipt;
        let range = receipt.range.clone();
        if let Some(step) = &mut self.step {
            for word in (range.start.0..range.end.0).step_by(4) {
                (step.marks()).access(Context::SUPERVISOR, AccessKind::Store, word, 4);
            }
            let (scope, report) = (&self.scope, &mut self.report);
            (step.bounds).exchange(scope, site, range.clone(), Some(sender), report);
        }
        self.defined.define(range);
        for (range, sender) in &receipt.undefined {
            self.defined.receive_undefined(range, site, *sender);
        }
        self.conclude(Context::SUPERVISOR, false);
    }
}
