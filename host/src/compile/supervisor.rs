//! Each tile's own program: its exchange rows, its calls of the launcher, and the loops, branches
//! and calls around them.

use super::encode::{Code, Forward, When};
use super::plan::{Decision, Node, Plan, Sequence, Stage};
use super::reach::{MOST_SIGNED, Reach};
use super::stacks::Stacks;
use super::storage::Storage;
use super::tables::{Symbols, Tables};
use crate::TileId;
use crate::exchange::Rows;
use foldhash::HashMap;
use ipu_isa::{Address, Register};

const VALUE: Register = Register::m(0);
const VERDICT: Register = Register::m(1);
/// Where the launcher takes its table.
pub(crate) const TABLE: Register = Register::m(7);
/// Up to this many cases are tried in turn, and more are halved.
const LINEAR: usize = 3;

/// A tile's code for all programs.
#[derive(Debug, Default)]
pub(crate) struct TileProgram {
    pub(crate) code: Code,
    pub(crate) entries: Vec<Address>,
}

/// What the code of all tiles is made from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) plan: &'a Plan,
    pub(super) storage: &'a Storage,
    pub(super) symbols: &'a Symbols,
    /// Of each exchange.
    pub(super) rows: &'a [Rows],
}

/// Code that is written once and called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Routine {
    Function(usize),
    Row(usize),
}

struct Writer<'a> {
    source: Source<'a>,
    tile: TileId,
    tables: &'a Tables,
    code: Code,
    /// The barriers that have passed since the tile's last row or branch, and its launches among them.
    unsigned: u64,
    launches: Vec<Address>,
    routines: HashMap<Routine, Address>,
}

pub(super) fn write(source: Source, tile: TileId, tables: &Tables, start: Address) -> TileProgram {
    let code = Code {
        start,
        words: Vec::new(),
    };
    let mut writer = Writer {
        source,
        tile,
        tables,
        code,
        unsigned: 0,
        launches: Vec::new(),
        routines: HashMap::default(),
    };
    let entries = source
        .plan
        .programs
        .iter()
        .map(|program| writer.program(program))
        .collect();
    writer.code.words.shrink_to_fit();
    TileProgram {
        code: writer.code,
        entries,
    }
}

impl Writer<'_> {
    fn program(&mut self, program: &Sequence) -> Address {
        let (entry, halt) = (self.code.here(), self.source.symbols.halt);
        self.sequence(program);
        // Nothing follows that would need the release.
        self.sign();
        if self.code.here() == entry {
            return halt;
        }
        self.code.branch(When::Always, halt);
        entry
    }

    /// Signs the barriers that have passed, and says whether there were any. The launches follow, so
    /// that the tile computes while others exchange.
    fn sign(&mut self) -> bool {
        while self.unsigned > MOST_SIGNED {
            self.code.sign(MOST_SIGNED as u32);
            self.code.wait();
            self.unsigned -= MOST_SIGNED;
        }
        let barriers = std::mem::take(&mut self.unsigned);
        if barriers != 0 {
            self.code.sign(barriers as u32);
        }
        for table in self.launches.drain(..) {
            self.code.set(TABLE, table.0);
            self.code.call(self.source.symbols.launch);
        }
        barriers != 0
    }

    fn catch_up(&mut self) {
        if self.sign() {
            self.code.wait();
        }
    }

    /// Passes over a part that does not concern the tile, and says whether this is one.
    fn passes(&mut self, reach: &Reach) -> bool {
        let is_idle = !reach.tiles.contains(self.tile);
        if is_idle {
            self.unsigned += reach.barriers;
        }
        is_idle
    }

    fn sequence(&mut self, sequence: &Sequence) {
        if !self.passes(&sequence.reach) {
            sequence.iter().for_each(|node| self.node(node));
        }
    }

    /// A sequence after which code branches, or is branched to.
    fn closed(&mut self, sequence: &Sequence) {
        self.sequence(sequence);
        self.catch_up();
    }

    fn node(&mut self, node: &Node) {
        let plan = self.source.plan;
        match node {
            Node::Block(block) if self.passes(&plan.blocks[*block].reach) => {}
            Node::Block(block) => {
                let block = &plan.blocks[*block];
                block
                    .stages
                    .iter()
                    .for_each(|stage| self.stage(stage, block.is_shared));
            }
            Node::Phase { body, .. } | Node::Repeat { count: 1, body } => self.sequence(body),
            Node::Repeat { count, body } if self.passes(&body.reach.repeated(*count)) => {}
            Node::Repeat { count, body } => {
                let word = Stacks::kept_word(body.reach.words);
                self.catch_up();
                self.code.set(VALUE, count - 1);
                let top = self.code.here();
                self.code.store(VALUE, Register::SP, word);
                self.closed(body);
                self.code.load(VALUE, Register::SP, word, 4);
                self.code.branch(When::CountDown(VALUE), top);
            }
            Node::While {
                predicate: decision,
                ..
            }
            | Node::Switch {
                control: decision, ..
            } if self.passes(&decision.reach) => {}
            Node::While {
                condition,
                predicate,
                body,
            } => {
                self.catch_up();
                let top = self.code.here();
                self.sequence(condition);
                self.decide(predicate);
                let end = self.code.branch_forward(When::Zero(VALUE));
                self.closed(body);
                self.code.branch(When::Always, top);
                self.code.land(end);
            }
            Node::Switch {
                control,
                cases,
                default,
            } => self.switch(control, cases, default),
            Node::Call(function) if self.passes(&plan.functions[*function].reach) => {}
            Node::Call(function) => {
                let body = &plan.functions[*function];
                self.call(Routine::Function(*function), |writer| {
                    let word = Stacks::kept_word(body.reach.words);
                    writer.code.store(Register::LR, Register::SP, word);
                    writer.closed(body);
                    writer.code.load(Register::LR, Register::SP, word, 4);
                });
            }
        }
    }

    /// The routine is written where it is first called.
    fn call(&mut self, routine: Routine, body: impl FnOnce(&mut Self)) {
        self.catch_up();
        if !self.routines.contains_key(&routine) {
            let over = self.code.branch_forward(When::Always);
            self.routines.insert(routine, self.code.here());
            body(self);
            self.code.ret();
            self.code.land(over);
        }
        self.code.call(self.routines[&routine]);
    }

    fn stage(&mut self, stage: &Stage, is_shared: bool) {
        match stage {
            Stage::Exchange(exchange) => self.exchange(*exchange, is_shared),
            Stage::Compute(launches) => {
                if let Ok(found) = launches.binary_search_by_key(&self.tile, |launch| launch.tile) {
                    self.launches
                        .push(self.tables.launches[launches[found].jobs]);
                }
            }
        }
    }

    fn exchange(&mut self, exchange: usize, is_shared: bool) {
        match self.source.rows[exchange].of(self.tile) {
            None => self.unsigned += 1,
            Some(row) if is_shared => {
                self.call(Routine::Row(exchange), |writer| writer.code.row(row))
            }
            Some(row) => {
                self.catch_up();
                self.code.row(row);
            }
        }
    }

    /// Leaves the value in [`VALUE`].
    fn decide(&mut self, decision: &Decision) {
        self.catch_up();
        (decision.broadcast.iter()).for_each(|&exchange| self.exchange(exchange, false));
        let buffer = self.source.storage.buffer(decision.value.buffer);
        let (address, size) = (buffer.address + decision.value.offset, decision.size);
        if buffer.tile == self.tile {
            self.code.set(VALUE, address);
            self.code.load(VALUE, VALUE, 0, size);
        } else {
            self.code.load(
                VALUE,
                Register::SP,
                (4 * Stacks::DECISION_WORD + address % 4) / size,
                size,
            );
        }
    }

    fn switch(&mut self, control: &Decision, cases: &[(u32, Sequence)], default: &Sequence) {
        // With padding, all arms in which the tile has no part are alike to it.
        let is_special =
            |arm: &Sequence| control.padded.is_none() || arm.reach.tiles.contains(self.tile);
        let cases = Vec::from_iter(
            cases
                .iter()
                .filter(|case| is_special(default) || is_special(&case.1)),
        );
        self.decide(control);
        let mut exits = (Vec::new(), Vec::new());
        self.search(control, &cases, &mut exits);
        let (to_default, to_end) = exits;
        to_default
            .into_iter()
            .for_each(|branch| self.code.land(branch));
        self.arm(control, default);
        to_end.into_iter().for_each(|branch| self.code.land(branch));
    }

    /// Falls through if no case has the value, or leaves by a branch to the default or to the end.
    fn search(
        &mut self,
        control: &Decision,
        cases: &[&(u32, Sequence)],
        exits: &mut (Vec<Forward>, Vec<Forward>),
    ) {
        if cases.len() > LINEAR {
            let (low, high) = cases.split_at(cases.len() / 2);
            self.code.is_below(VERDICT, VALUE, high[0].0);
            let to_low = self.code.branch_forward(When::NotZero(VERDICT));
            self.search(control, high, exits);
            exits.0.push(self.code.branch_forward(When::Always));
            self.code.land(to_low);
            return self.search(control, low, exits);
        }
        for (value, arm) in cases {
            self.code.is_equal(VERDICT, VALUE, *value);
            let next = self.code.branch_forward(When::Zero(VERDICT));
            self.arm(control, arm);
            exits.1.push(self.code.branch_forward(When::Always));
            self.code.land(next);
        }
    }

    fn arm(&mut self, control: &Decision, arm: &Sequence) {
        self.unsigned += control.padding(arm);
        self.closed(arm);
    }
}
