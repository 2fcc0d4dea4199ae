//! Bulk-synchronous execution. Each tile keeps its own clock from one sync to the next.

use super::check::{self, Ledger};
use super::compute::Compute;
use super::monitor::{Monitor, Superstep, SuperstepKind, traffic};
use super::stage::Setting;
use super::{Cost, DeviceOptions, Progress, Report, RunError, Tiles, allocated};
use crate::TileId;
use crate::compile::Compiled;
use crate::compile::plan::{Block, Decision, Exchange, Launch, Name, Node, Stage};
use crate::exchange::{self, End, Transfer};
use foldhash::HashMap;
use ipu_emulator::{Assumptions, Interrupt, Printed};
use ipu_isa::{Cycles, WORKERS};
use std::io::{self, Write};
use std::ops::ControlFlow;

pub(super) struct Run<'a> {
    compiled: &'a Compiled,
    options: &'a DeviceOptions,
    tiles: &'a mut Tiles,
    ledger: &'a mut Ledger,
    callback: &'a mut (dyn FnMut(Progress) + Send),
    monitor: Option<&'a mut dyn Monitor>,
    supersteps: u64,
    progress: Progress,
    start: Cycles,
    /// The cycle at which the last exchange ended.
    released: Cycles,
    total: Cost,
    /// By name.
    steps: Vec<Cost>,
    phases: Vec<Cost>,
    phase: Option<Name>,
    assumptions: Assumptions,
    pub(super) printed: Printed,
    /// The functions that have proved to do nothing. No cycle limit would end their calls.
    empty: Vec<bool>,
    /// The cost of telling all tiles a value from this one.
    broadcasts: HashMap<TileId, Cost>,
}

/// The blocks that a program is expected to run, given those of each function.
fn expected(nodes: &[Node], functions: &[u64]) -> u64 {
    let count = |node: &Node| match node {
        Node::Block(_) => 1,
        Node::Repeat { count, body } => expected(body, functions).saturating_mul((*count).into()),
        Node::While {
            condition, body, ..
        } => expected(condition, functions).saturating_add(expected(body, functions)),
        Node::Switch { cases, default, .. } => cases
            .iter()
            .map(|case| expected(&case.1, functions))
            .fold(expected(default, functions), u64::max),
        Node::Call(function) => functions[*function],
        Node::Phase { body, .. } => expected(body, functions),
    };
    nodes.iter().map(count).fold(0, u64::saturating_add)
}

impl<'a> Run<'a> {
    pub(super) fn new(
        compiled: &'a Compiled,
        options: &'a DeviceOptions,
        tiles: &'a mut Tiles,
        ledger: &'a mut Ledger,
        clock: Cycles,
        callback: &'a mut (dyn FnMut(Progress) + Send),
        monitor: Option<&'a mut dyn Monitor>,
    ) -> Self {
        // Every run starts at one position of the barrel, and so takes the same cycles.
        let (start, costs) = (
            Cycles(clock.0.next_multiple_of(WORKERS as u64)),
            vec![Cost::default(); compiled.names.len()],
        );
        Self {
            compiled,
            options,
            tiles,
            ledger,
            callback,
            monitor,
            supersteps: 0,
            progress: Progress {
                done: 0,
                expected: 0,
            },
            start,
            released: start,
            total: Cost::default(),
            steps: costs.clone(),
            phases: costs,
            phase: None,
            assumptions: match compiled.image.has_stand_ins() {
                true => Assumptions::RUNTIME_ROUTINES,
                false => Assumptions::empty(),
            },
            printed: Printed::default(),
            empty: vec![false; compiled.functions.len()],
            broadcasts: HashMap::default(),
        }
    }

    /// The clock of the slowest tile.
    pub(super) fn now(&self) -> Cycles {
        self.start + self.total.cycles()
    }

    pub(super) fn program(&mut self, nodes: &[Node]) -> Result<Report, RunError> {
        // A function calls only those that were added before it.
        let mut functions = Vec::new();
        self.compiled
            .functions
            .iter()
            .for_each(|body| functions.push(expected(body, &functions)));
        self.progress.expected = expected(nodes, &functions);
        self.nodes(nodes)?;
        let named = |costs: &[Cost]| {
            let all = self
                .compiled
                .names
                .iter()
                .cloned()
                .zip(costs.iter().copied());
            all.filter(|(_, cost)| *cost != Cost::default()).collect()
        };
        Ok(Report {
            compiler: self.compiled.compiler.clone(),
            total: self.total,
            phases: named(&self.phases),
            steps: named(&self.steps),
            assumptions: self.assumptions,
            findings: self.ledger.0.clone(),
        })
    }

    fn charge(&mut self, step: Option<Name>, cost: Cost) -> Result<(), RunError> {
        self.total += cost;
        step.into_iter().for_each(|name| self.steps[name] += cost);
        self.phase
            .into_iter()
            .for_each(|name| self.phases[name] += cost);
        if self.total.cycles() > self.options.max_cycles {
            return Err(RunError::CycleLimit(self.options.max_cycles));
        }
        if self
            .options
            .interrupt
            .as_ref()
            .is_some_and(Interrupt::is_raised)
        {
            return Err(RunError::Interrupted);
        }
        Ok(())
    }

    fn nodes(&mut self, nodes: &[Node]) -> Result<(), RunError> {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &Node) -> Result<(), RunError> {
        let compiled = self.compiled;
        match node {
            Node::Block(block) => self.block(&compiled.blocks[*block]),
            Node::Repeat { count, body } => {
                for _ in 0..*count {
                    let before = self.total;
                    self.nodes(body)?;
                    // A body that does nothing will do nothing again.
                    if self.total == before {
                        break;
                    }
                }
                Ok(())
            }
            Node::While {
                condition,
                predicate,
                body,
            } => loop {
                self.nodes(condition)?;
                // The branch counts in the phase that its condition ends with.
                let outer = self.phase;
                if let Some(Node::Phase { name, .. }) = condition.last() {
                    self.phase = outer.or(Some(*name));
                }
                let again = self.decide(*predicate)?;
                self.phase = outer;
                if again == 0 {
                    return Ok(());
                }
                self.nodes(body)?;
            },
            Node::Switch {
                control,
                cases,
                default,
            } => {
                let value = self.decide(*control)?;
                self.nodes(
                    cases
                        .binary_search_by_key(&value, |case| case.0)
                        .map_or(default, |found| &cases[found].1),
                )
            }
            Node::Call(function) if self.empty[*function] => Ok(()),
            Node::Call(function) => {
                let before = self.total;
                self.nodes(&compiled.functions[*function])?;
                self.empty[*function] = self.total == before;
                Ok(())
            }
            Node::Phase { name, body } => {
                let outer = self.phase;
                self.phase = outer.or(Some(*name));
                self.nodes(body).map(|()| self.phase = outer)
            }
        }
    }

    /// Reads a value that tile code has computed, and pays for telling every tile.
    fn decide(&mut self, decision: Decision) -> Result<u32, RunError> {
        let compiled = self.compiled;
        let buffer = compiled.storage.buffer(decision.value.buffer);
        let bytes = allocated(
            self.tiles.get_mut(buffer.tile),
            buffer.address + decision.value.offset,
            decision.size as usize,
        );
        let value = bytes
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u32::from(byte));
        let now = self.now();
        if let Some(found) = check::decide(compiled, self.tiles, decision, now) {
            self.ledger.add(found);
        }
        let cost = *self
            .broadcasts
            .entry(buffer.tile)
            .or_insert_with(|| broadcast(compiled, buffer.tile));
        self.announce(None, cost, SuperstepKind::Branch(buffer.tile))?;
        self.charge(None, cost)?;
        self.released = self.now();
        Ok(value)
    }

    fn block(&mut self, block: &Block) -> Result<(), RunError> {
        check::begin_block(self.compiled, self.tiles, block);
        for stage in &block.stages {
            match stage {
                Stage::Exchange(exchange) => {
                    let cost = self.exchange(exchange);
                    let watched = self.monitor.as_ref();
                    let tiles = watched.map_or(Vec::new(), |_| traffic(&exchange.transfers));
                    self.announce(Some(block.name), cost, SuperstepKind::Exchange(&tiles))?;
                    self.charge(Some(block.name), cost)?;
                    self.released = self.now();
                }
                Stage::Compute(launches) => self.compute(block, launches)?,
            }
        }
        self.progress.done += 1;
        (self.callback)(self.progress);
        Ok(())
    }

    fn exchange(&mut self, exchange: &Exchange) -> Cost {
        check::exchange(self.tiles, &exchange.transfers);
        let mut exchanged_bytes = 0;
        for &Transfer {
            from,
            to,
            bytes,
            pieces,
        } in &exchange.transfers
        {
            let [sender, receiver] = self
                .tiles
                .pair([from.tile, to.tile])
                .map(|slot| &mut slot.tile);
            for piece in 0..pieces {
                let sent = allocated(sender, from.address + piece * from.stride, bytes as usize);
                allocated(receiver, to.address + piece * to.stride, bytes as usize)
                    .copy_from_slice(sent);
            }
            exchanged_bytes += u64::from(bytes * pieces);
        }
        Cost {
            exchange: exchange.cycles,
            sync: exchange::SYNC,
            exchanged_bytes,
            ..Cost::default()
        }
    }

    fn compute(&mut self, block: &Block, launches: &[Launch]) -> Result<(), RunError> {
        let compiled = self.compiled;
        let setting = Setting {
            compiled,
            block,
            phase: self.phase,
            superstep: self.supersteps,
            engine: self.options.engine,
            start: self.start,
            deadline: self.start + self.options.max_cycles,
        };
        let stage = Compute {
            setting,
            released: self.released,
            monitor: self.monitor.as_deref().map(|monitor| monitor as _),
        };
        let (shown, was_cut) = (self.printed.lines.len(), self.printed.is_cut);
        let work = stage.run(self.tiles, launches, self.ledger, &mut self.printed);
        if self.options.echo && (shown, was_cut) != (self.printed.lines.len(), self.printed.is_cut)
        {
            let mut news = Printed::default();
            (news.lines, news.is_cut) = (self.printed.lines[shown..].to_vec(), self.printed.is_cut);
            // With standard error gone, there is nowhere left to say so.
            let _ = io::stderr().write_all(news.to_string().as_bytes());
        }
        let work = work?;
        self.assumptions |= work.assumptions;
        let cost = Cost {
            compute: work.end.max(self.now()) - self.now(),
            instructions: work.instructions,
            ..Cost::default()
        };
        self.announce(Some(block.name), cost, SuperstepKind::Compute(&work.tiles))?;
        self.charge(Some(block.name), cost)
    }

    /// Tells the monitor of a superstep that has not been charged yet.
    fn announce(
        &mut self,
        step: Option<Name>,
        cost: Cost,
        kind: SuperstepKind,
    ) -> Result<(), RunError> {
        let (names, index) = (&self.compiled.names, self.supersteps);
        self.supersteps += 1;
        let Some(monitor) = &mut self.monitor else {
            return Ok(());
        };
        let superstep = Superstep {
            index,
            name: step.map_or("branch", |name| &names[name]),
            phase: self.phase.map(|name| names[name].as_str()),
            start: self.total.cycles(),
            cost,
            kind,
        };
        match monitor.superstep(&superstep) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(RunError::Interrupted),
        }
    }
}

/// One word from a tile to all others that are in use, and their branch on it.
fn broadcast(compiled: &Compiled, from: TileId) -> Cost {
    let end = |tile| End {
        tile,
        address: 0,
        stride: 0,
    };
    let others = compiled
        .tiles
        .iter()
        .flatten()
        .map(|image| image.memory.tile)
        .filter(|&tile| tile != from);
    let mut transfers: Vec<_> = others
        .map(|to| Transfer {
            from: end(from),
            to: end(to),
            bytes: 4,
            pieces: 1,
        })
        .collect();
    Cost {
        exchange: exchange::schedule(compiled.target, compiled.tiles.len() as u32, &mut transfers),
        sync: exchange::DECISION
            + if transfers.is_empty() {
                Cycles(0)
            } else {
                exchange::SYNC
            },
        exchanged_bytes: 4 * transfers.len() as u64,
        ..Cost::default()
    }
}
