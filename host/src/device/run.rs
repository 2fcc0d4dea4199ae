//! One run of a program. The tiles execute it by themselves. This follows their plan, one barrier or
//! launch at a time, so as to give the cycles their names and to show each step to checkers and monitors.

use super::check::{self, Ledger};
use super::compute::Compute;
use super::control::Control;
use super::monitor::{Monitor, Superstep, SuperstepKind, Traffic};
use super::stage::Setting;
use super::tiles::{Tiles, allocated};
use super::{Cost, DeviceOptions, Progress, Report, RunError, load};
use crate::Moment;
use crate::compile::Compiled;
use crate::compile::plan::{Block, Decision, Launch, Name, Node, Plan, Sequence, Stage};
use ipu_emulator::{Assumptions, ChipStop, Gravity, Interrupt, Printed, Tally};
use ipu_isa::Cycles;
use std::io::{self, Write};
use std::ops::ControlFlow;

/// An exchange may end this far beyond the cycle limit, so that none is cut off.
const GRACE: Cycles = Cycles(1 << 24);

pub(super) struct Run<'a> {
    compiled: &'a Compiled,
    options: &'a DeviceOptions,
    tiles: &'a mut Tiles,
    ledger: &'a mut Ledger,
    callback: &'a mut (dyn FnMut(Progress) + Send),
    monitor: Option<&'a mut dyn Monitor>,
    supersteps: u64,
    progress: Progress,
    /// Whether a `while` loop has got beyond the one pass that was expected of it.
    is_extra_pass: bool,
    start: Cycles,
    /// The chip's at the start.
    tally: Tally,
    total: Cost,
    /// By name.
    steps: Vec<Cost>,
    phases: Vec<Cost>,
    phase: Option<Name>,
    /// That of the node which is running.
    moment: u32,
    /// The moment of the call that it is in, if that is not the function's first.
    later_call: Option<u32>,
    pub(super) printed: Printed,
}

/// The sum of `weight` over the blocks that a program is expected to run.
fn expected(plan: &Plan, program: &Sequence, weight: fn(&Block) -> u64) -> u64 {
    fn sum(nodes: &Sequence, block: &dyn Fn(usize) -> u64, functions: &[u64]) -> u64 {
        let of = |nodes| sum(nodes, block, functions);
        let count = |node| match node {
            &Node::Block(index) => block(index),
            Node::Repeat { count, body } => of(body).saturating_mul((*count).into()),
            Node::While {
                condition, body, ..
            } => of(condition).saturating_add(of(body)),
            Node::Switch { cases, default, .. } => cases
                .iter()
                .map(|case| of(&case.1))
                .fold(of(default), u64::max),
            Node::Call(function) => functions[*function],
            Node::Phase { body, .. } => of(body),
        };
        nodes.iter().map(count).fold(0, u64::saturating_add)
    }
    // A function calls only those that were added before it.
    let (block, mut functions) = (|index: usize| weight(&plan.blocks[index]), Vec::new());
    (plan.functions.iter()).for_each(|body| functions.push(sum(body, &block, &functions)));
    sum(program, &block, &functions)
}

impl<'a> Run<'a> {
    pub(super) fn new(
        compiled: &'a Compiled,
        options: &'a DeviceOptions,
        tiles: &'a mut Tiles,
        ledger: &'a mut Ledger,
        callback: &'a mut (dyn FnMut(Progress) + Send),
        monitor: Option<&'a mut dyn Monitor>,
    ) -> Self {
        let (tally, costs) = (
            tiles.chip.tally(),
            vec![Cost::default(); compiled.names.len()],
        );
        Self {
            start: load::next_start(&tiles.chip),
            compiled,
            options,
            tiles,
            ledger,
            callback,
            monitor,
            supersteps: 0,
            progress: Progress::default(),
            is_extra_pass: false,
            tally,
            total: Cost::default(),
            steps: costs.clone(),
            phases: costs,
            phase: None,
            moment: 0,
            later_call: None,
            printed: Printed::default(),
        }
    }

    /// The clock of the slowest tile at the end of the last superstep.
    fn now(&self) -> Cycles {
        self.start + self.total.cycles()
    }

    fn moment(&self) -> Moment {
        Moment(self.later_call.unwrap_or(self.moment))
    }

    fn deadline(&self) -> Cycles {
        self.start + self.options.max_cycles
    }

    pub(super) fn program(&mut self, index: usize) -> Result<Report, RunError> {
        let (compiled, start) = (self.compiled, self.start);
        let program = &compiled.plan.programs[index];
        self.progress.expected = expected(&compiled.plan, program, |_| 1);
        self.progress.expected_work = expected(&compiled.plan, program, |block| block.work);

        self.tiles
            .chip
            .restart(|_, tile| load::start(compiled, tile, index, start));
        self.advance(false)?;
        self.nodes(program)?;

        let named = |costs: &[Cost]| {
            let all = compiled.names.iter().cloned().zip(costs.iter().copied());
            all.filter(|(_, cost)| *cost != Cost::default()).collect()
        };
        let mut assumptions = self
            .tiles
            .chip
            .tiles()
            .map(|(_, tile)| tile.assumptions())
            .collect::<Assumptions>();
        assumptions.set(
            Assumptions::RUNTIME_ROUTINES,
            compiled.image.has_stand_ins(),
        );
        Ok(Report {
            compiler: compiled.compiler.clone(),
            total: self.total,
            phases: named(&self.phases),
            steps: named(&self.steps),
            assumptions,
            findings: self.ledger.0.clone(),
        })
    }

    /// Lets the tiles go on to their next launches or barriers.
    fn advance(&mut self, lists_traffic: bool) -> Result<Vec<Traffic>, RunError> {
        let control = Control {
            deadline: self.deadline() + GRACE,
            checkers: &self.tiles.checkers,
            origin: self.start,
            traffic: lists_traffic.then(Default::default),
        };
        let stop = self.tiles.chip.advance(&control, control.deadline);
        let traffic = control.traffic(self.compiled.target, self.compiled.tiles.len() as u32);
        self.judge(stop).map(|()| traffic)
    }

    fn judge(&self, stop: ChipStop) -> Result<(), RunError> {
        let mut mishaps = self.tiles.chip.mishaps().iter();
        match (
            stop,
            mishaps.find(|it| it.kind.gravity() > Gravity::Warning),
        ) {
            (_, Some(&mishap)) => Err(RunError::Exchange(mishap)),
            (ChipStop::Deadline, _) => Err(RunError::CycleLimit(self.options.max_cycles)),
            (ChipStop::Interrupted, _) => Err(RunError::Interrupted),
            (ChipStop::Fault(site, _), _) => Err(RunError::Astray(self.compiled.tile_at(site))),
            _ => Ok(()),
        }
    }

    /// What the chip has done since the last superstep. The cycles up to `split` count as sync, and
    /// `rest` takes the others.
    fn measure(&self, split: Cycles, rest: impl FnOnce(&mut Cost) -> &mut Cycles) -> Cost {
        let (tally, before) = (self.tiles.chip.tally(), self.now());
        let end = tally.now.max(before);
        let mut cost = Cost {
            sync: split.clamp(before, end) - before,
            instructions: tally.issues - self.tally.issues - self.total.instructions,
            exchanged_bytes: tally.received - self.tally.received - self.total.exchanged_bytes,
            ..Cost::default()
        };
        let others = end - before - cost.sync;
        *rest(&mut cost) += others;
        cost
    }

    fn nodes(&mut self, nodes: &Sequence) -> Result<(), RunError> {
        for (index, &moment) in nodes.moments.iter().enumerate() {
            self.moment = moment;
            nodes.get(index).map_or(Ok(()), |node| self.node(node))?;
        }
        Ok(())
    }

    fn call(&mut self, body: &Sequence) -> Result<(), RunError> {
        let outer = self.later_call;
        let is_later = body.moments.first() != Some(&self.moment);
        self.later_call = outer.or(is_later.then_some(self.moment));
        self.nodes(body).map(|()| self.later_call = outer)
    }

    fn node(&mut self, node: &Node) -> Result<(), RunError> {
        let plan = &self.compiled.plan;
        match node {
            Node::Block(block) => self.block(&plan.blocks[*block]),
            // No cycle limit would end the passes of a body that does nothing, or its calls.
            Node::Repeat { count, body } if body.reach.is_empty() && *count > 1 => self.nodes(body),
            Node::Call(function) if plan.functions[*function].reach.is_empty() => {
                self.undefine_all(&plan.functions[*function]);
                Ok(())
            }
            Node::Repeat { count, body } => (0..*count).try_for_each(|_| self.nodes(body)),
            Node::Call(function) => self.call(&plan.functions[*function]),
            Node::While {
                condition,
                predicate,
                body,
            } => {
                let is_extra_pass = self.is_extra_pass;
                loop {
                    self.nodes(condition)?;
                    // The branch counts in the phase that its condition ends with.
                    let outer = self.phase;
                    if let Some(Node::Phase { name, .. }) = condition.last() {
                        self.phase = outer.or(Some(*name));
                    }
                    let again = self.value(predicate) != 0;
                    self.branch(predicate, 0)?;
                    self.phase = outer;
                    if !again {
                        self.is_extra_pass = is_extra_pass;
                        return Ok(());
                    }
                    self.nodes(body)?;
                    self.is_extra_pass = true;
                }
            }
            Node::Switch {
                control,
                cases,
                default,
            } => {
                let value = self.value(control);
                let found = cases.binary_search_by_key(&value, |case| case.0);
                let arm = found.map_or(&**default, |found| &cases[found].1);
                self.branch(control, control.padding(arm))?;
                self.nodes(arm)
            }
            Node::Phase { name, body } => {
                let outer = self.phase;
                self.phase = outer.or(Some(*name));
                self.nodes(body).map(|()| self.phase = outer)
            }
        }
    }

    /// Tells the checkers what a function without code undefines. Each function that it calls counts once.
    fn undefine_all(&mut self, body: &Sequence) {
        let (plan, mut seen) = (&self.compiled.plan, foldhash::HashSet::default());
        let mut pending = Vec::from_iter(body.iter().filter(|_| self.tiles.checkers.are_on()));
        while let Some(node) = pending.pop() {
            match node {
                Node::Block(block) => {
                    check::begin_block(self.compiled, self.tiles, &plan.blocks[*block])
                }
                Node::Phase { body, .. } | Node::Repeat { count: 1.., body } => {
                    pending.extend(body.iter())
                }
                Node::Call(function) if seen.insert(*function) => {
                    pending.extend(plan.functions[*function].iter())
                }
                _ => {}
            }
        }
    }

    /// What the tiles branch on.
    fn value(&mut self, decision: &Decision) -> u32 {
        if let Some(found) = check::decide(self.compiled, self.tiles, decision, self.now()) {
            self.ledger.add(found);
        }
        let buffer = self.compiled.storage.buffer(decision.value.buffer);
        let address = buffer.address + decision.value.offset;
        let bytes = allocated(self.tiles.get(buffer.tile), address, decision.size as usize);
        bytes
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u32::from(byte))
    }

    /// Releases the next barrier, and returns when the first tile goes on.
    fn release(&mut self) -> Result<Cycles, RunError> {
        let chip = &mut self.tiles.chip;
        chip.release().ok_or_else(|| {
            chip.blockage()
                .map_or(RunError::Interrupted, RunError::Exchange)
        })
    }

    fn branch(&mut self, decision: &Decision, padding: u64) -> Result<(), RunError> {
        let (mut cost, traffic) = match decision.broadcast {
            Some(_) => self.exchange()?,
            None => (self.measure(Cycles(0), |cost| &mut cost.sync), Vec::new()),
        };
        if padding != 0 {
            for _ in 0..padding {
                self.release()?;
                self.advance(false)?;
            }
            let exchange = cost.exchange;
            cost = self.measure(Cycles(0), |cost| &mut cost.sync);
            (cost.sync, cost.exchange) = (cost.sync - exchange, exchange);
        }
        let owner = self.compiled.storage.buffer(decision.value.buffer).tile;
        self.charge(None, cost, SuperstepKind::Branch(owner), &traffic)
    }

    fn block(&mut self, block: &Block) -> Result<(), RunError> {
        check::begin_block(self.compiled, self.tiles, block);
        for stage in &block.stages {
            match stage {
                Stage::Exchange(_) => {
                    let (cost, traffic) = self.exchange()?;
                    self.charge(
                        Some(block.name),
                        cost,
                        SuperstepKind::Exchange(&traffic),
                        &traffic,
                    )?;
                }
                Stage::Compute(launches) => self.compute(block, launches)?,
            }
        }
        let Progress {
            done,
            work,
            expected_work,
            ..
        } = &mut self.progress;
        (*done, *work) = (*done + 1, *work + block.work);
        *expected_work = expected_work.saturating_add(u64::from(self.is_extra_pass) * block.work);
        (self.callback)(self.progress);
        Ok(())
    }

    fn exchange(&mut self) -> Result<(Cost, Vec<Traffic>), RunError> {
        let released = self.release()?;
        let traffic = self.advance(self.monitor.is_some())?;
        Ok((self.measure(released, |cost| &mut cost.exchange), traffic))
    }

    fn compute(&mut self, block: &Block, launches: &[Launch]) -> Result<(), RunError> {
        let setting = Setting {
            compiled: self.compiled,
            block,
            phase: self.phase,
            superstep: self.supersteps,
            moment: self.moment(),
            engine: self.options.engine,
            start: self.start,
            deadline: self.deadline(),
        };
        let stage = Compute {
            setting,
            launches,
            deadline: self.deadline() + GRACE,
            monitor: self.monitor.as_deref().map(|monitor| monitor as _),
        };
        let (shown, was_cut) = (self.printed.lines.len(), self.printed.is_cut);
        let ran = stage.run(self.tiles, self.ledger, &mut self.printed);
        if self.options.echo && (shown, was_cut) != (self.printed.lines.len(), self.printed.is_cut)
        {
            let mut news = Printed::default();
            (news.lines, news.is_cut) = (self.printed.lines[shown..].to_vec(), self.printed.is_cut);
            // With standard error gone, there is nowhere left to say so.
            let _ = io::stderr().write_all(news.to_string().as_bytes());
        }
        let (tiles, stop) = ran?;
        self.judge(stop)?;
        let cost = self.measure(Cycles(0), |cost| &mut cost.compute);
        self.charge(Some(block.name), cost, SuperstepKind::Compute(&tiles), &[])
    }

    /// Tells the monitor of a superstep, and adds it to the run.
    fn charge(
        &mut self,
        step: Option<Name>,
        cost: Cost,
        kind: SuperstepKind,
        traffic: &[Traffic],
    ) -> Result<(), RunError> {
        let names = &self.compiled.names;
        let superstep = Superstep {
            index: self.supersteps,
            name: step.map_or("branch", |name| &names[name]),
            phase: self.phase.map(|name| names[name].as_str()),
            start: self.total.cycles(),
            cost,
            kind,
            traffic,
            moment: self.moment(),
        };
        self.supersteps += 1;
        if let Some(ControlFlow::Break(())) =
            self.monitor.as_mut().map(|it| it.superstep(&superstep))
        {
            return Err(RunError::Interrupted);
        }
        self.total += cost;
        step.into_iter().for_each(|name| self.steps[name] += cost);
        self.phase
            .into_iter()
            .for_each(|name| self.phases[name] += cost);
        if self.total.cycles() > self.options.max_cycles {
            return Err(RunError::CycleLimit(self.options.max_cycles));
        }
        match self
            .options
            .interrupt
            .as_ref()
            .is_some_and(Interrupt::is_raised)
        {
            true => Err(RunError::Interrupted),
            false => Ok(()),
        }
    }
}
