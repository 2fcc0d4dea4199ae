//! From programs to plans: each compute set and copy becomes its supersteps, once.

use super::connect::Connector;
use super::effect::Effect;
use super::movement::{Copies, LocalCopy, Movement, Route, Unit};
use super::overlap::Footprint;
use super::plan::{Block, Decision, Exchange, Job, Launch, Name, Node, Sequence, Stage};
use super::reach::{Reach, TileSet};
use super::storage::{Purpose, Segment, Storage, check_writable};
use super::survey::Survey;
use crate::program::{MAX_NESTING, Statement};
use crate::{ComputeSet, Error, Graph, Result, Tensor, TileId};
use foldhash::HashMap;
use ipu_isa::WORKERS;
use std::collections::BTreeMap;

/// A copy is shared between the workers if each gets this many units.
const LEAST_SHARE: u32 = 4;

/// Waking a tile is about as much work as so many elements.
const WAKING: u64 = 256;

type Jobs = BTreeMap<TileId, Vec<Job>>;

pub(super) struct Lowering<'a> {
    graph: &'a Graph,
    pub(super) storage: Storage,
    pub(super) blocks: Vec<Block>,
    /// The bodies of the functions that are called, and how deep each nests.
    pub(super) functions: Vec<Option<(Sequence, usize)>>,
    pub(super) exchanges: Vec<Exchange>,
    pub(super) names: Vec<String>,
    /// For each tile, its lists of jobs.
    pub(super) jobs: Vec<Vec<Vec<Job>>>,
    set_blocks: Vec<Option<usize>>,
    name_indices: HashMap<String, Name>,
    deepest: usize,
    /// The elements of all variables that are on a tile.
    mapped: usize,
}

fn too_deep() -> Error {
    Error::argument(
        "compile",
        format!("the program nests over {MAX_NESTING} deep"),
    )
}

impl<'a> Lowering<'a> {
    pub(super) fn new(graph: &'a Graph, storage: Storage) -> Self {
        let pieces = storage
            .variables
            .iter()
            .flat_map(|variable| &variable.pieces);
        Self {
            graph,
            mapped: pieces.map(|piece| piece.elements.len()).sum(),
            storage,
            blocks: Vec::new(),
            functions: graph.functions.iter().map(|_| None).collect(),
            exchanges: Vec::new(),
            names: Vec::new(),
            jobs: (0..graph.tiles()).map(|_| Vec::new()).collect(),
            set_blocks: vec![None; graph.sets.len()],
            name_indices: HashMap::default(),
            deepest: 0,
        }
    }

    fn name(&mut self, name: &str) -> Name {
        *self.name_indices.entry(name.into()).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            Err(too_deep())
        } else {
            Ok(())
        }
    }

    pub(super) fn statements(
        &mut self,
        statements: &[Statement],
        depth: usize,
    ) -> Result<Sequence> {
        self.reach(depth)?;
        let nodes = statements
            .iter()
            .map(|statement| self.statement(statement, depth + 1));
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        let reach = nodes
            .iter()
            .fold(Reach::default(), |all, node| all.then(&self.reach_of(node)));
        Ok(Sequence {
            nodes,
            reach,
            moments: Vec::new(),
        })
    }

    fn reach_of(&self, node: &Node) -> Reach {
        match node {
            Node::Block(block) => self.blocks[*block].reach,
            Node::Repeat { count, body } => body.reach.repeated(*count),
            Node::While {
                predicate: decision,
                ..
            }
            | Node::Switch {
                control: decision, ..
            } => decision.reach,
            Node::Call(function) => self.functions[*function]
                .as_ref()
                .map_or(Reach::default(), |it| it.0.reach.called()),
            Node::Phase { body, .. } => body.reach,
        }
    }

    fn statement(&mut self, statement: &Statement, depth: usize) -> Result<Node> {
        Ok(match statement {
            Statement::TooDeep => return Err(too_deep()),
            Statement::Execute(set) => Node::Block(self.compute_set(*set)?),
            Statement::Copy { from, to } => Node::Block(self.copy(from, to)?),
            Statement::Undefine(tensor) => Node::Block(self.undefine(tensor)?),
            Statement::Repeat { count, body } => Node::Repeat {
                count: *count,
                body: self.statements(body, depth)?.into(),
            },
            Statement::While {
                condition,
                predicate,
                body,
            } => {
                let (condition, body) = (
                    self.statements(condition, depth)?,
                    self.statements(body, depth)?,
                );
                let pass = condition.reach.then(&body.reach);
                let predicate = self.decision(predicate, |owner| (pass.looped(owner), None))?;
                Node::While {
                    condition: condition.into(),
                    predicate,
                    body: body.into(),
                }
            }
            Statement::Switch {
                control,
                cases,
                default,
            } => {
                let cases = cases
                    .iter()
                    .map(|(value, case)| Ok((*value, self.statements(case, depth)?)));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                let default = self.statements(default, depth)?;
                let arms = cases
                    .iter()
                    .map(|case| &case.1.reach)
                    .chain([&default.reach]);
                let control = self.decision(control, |owner| Reach::of_branch(owner, arms))?;
                Node::Switch {
                    control,
                    cases,
                    default: default.into(),
                }
            }
            Statement::Call(function) if function.graph != self.graph.id => {
                return Err(Error::Foreign("function"));
            }
            Statement::Call(function) => Node::Call(self.function(function.index, depth)?),
            Statement::Phase { name, body } => Node::Phase {
                name: self.name(name),
                body: self.statements(body, depth)?.into(),
            },
        })
    }

    fn function(&mut self, index: usize, depth: usize) -> Result<usize> {
        if let Some((_, nesting)) = self.functions[index] {
            return self.reach(depth + nesting).map(|()| index);
        }
        let outside = std::mem::replace(&mut self.deepest, depth);
        let body = self.statements(&self.graph.functions[index], depth)?;
        self.functions[index] = Some((body, self.deepest - depth));
        self.deepest = self.deepest.max(outside);
        Ok(index)
    }

    /// `reach` takes the value's tile, and gives the reach of the loop or branch and its padding.
    fn decision(
        &mut self,
        tensor: &Tensor,
        reach: impl FnOnce(TileId) -> (Reach, Option<u64>),
    ) -> Result<Box<Decision>> {
        tensor.check_graph(self.graph.id)?;
        let value = self
            .storage
            .segments(tensor, || "a loop or branch".into())?[0];
        let (reach, padded) = reach(self.storage.buffer(value.buffer).tile);
        let broadcast = (reach.tiles.len() > 1).then(|| {
            self.exchanges
                .push(Exchange::Broadcast(value, reach.tiles.into()));
            self.exchanges.len() - 1
        });
        Ok(Box::new(Decision {
            value,
            size: tensor.scalar().size(),
            reach,
            broadcast,
            padded,
        }))
    }

    fn compute_set(&mut self, set: ComputeSet) -> Result<usize> {
        self.graph.check_set(set)?;
        if let Some(block) = self.set_blocks[set.index] {
            self.blocks[block].is_shared = true;
            return Ok(block);
        }
        let name = self.name(&self.graph.sets[set.index].name);
        let mut block = Block {
            name,
            ..Block::default()
        };
        let survey = Survey::new(self.graph, &self.storage, set.index)?;
        let connected = Connector::new(self.graph, &mut self.storage, set.index, name)
            .connect_all(&mut block, &survey)?;
        let mut jobs = Jobs::new();
        self.exchange(&mut block, connected.gather.routes);
        self.add_copies(&mut block, &mut jobs, connected.gather.copies);
        for (tile, job) in connected.vertices {
            jobs.entry(tile).or_default().push(job);
        }
        if !connected.scatter.routes.is_empty() {
            self.compute(&mut block, std::mem::take(&mut jobs));
            self.exchange(&mut block, connected.scatter.routes);
        }
        self.add_copies(&mut block, &mut jobs, connected.scatter.copies);
        self.compute(&mut block, jobs);
        self.set_blocks[set.index] = Some(self.blocks.len());
        Ok(self.finish(block))
    }

    fn copy(&mut self, from: &Tensor, to: &Tensor) -> Result<usize> {
        from.check_graph(self.graph.id)?;
        to.check_graph(self.graph.id)?;
        let graph = self.graph;
        let user = || {
            format!(
                "the copy from {} to {}",
                graph.name_of(from),
                graph.name_of(to)
            )
        };
        if to.len() > self.mapped {
            // It must repeat an element or have an unmapped one, and its start is enough to say which.
            let [from, to] = [from, to].map(|tensor| tensor.flatten().slice(0, ..=self.mapped));
            return self.copy_elements(&from?, &to?, user);
        }
        self.copy_elements(from, to, user)
    }

    fn copy_elements(
        &mut self,
        from: &Tensor,
        to: &Tensor,
        user: impl Fn() -> String + Copy + Sync,
    ) -> Result<usize> {
        let (size, name) = (from.scalar().size(), self.name("copy"));
        let locate = |tensor| self.storage.segments(tensor, user);
        let (sources, targets) = rayon::join(|| locate(from), || locate(to));
        let (mut sources, targets) = (sources?, targets?);
        check_writable(&self.storage, &targets, user)?;
        let mut block = Block {
            name,
            ..Block::default()
        };
        let all = sources.iter().chain(&targets);
        block.buffers.extend(all.map(|segment| segment.buffer));
        block.effect = Effect::of_reads(sources.iter().map(|&segment| (segment, size)));

        let mut footprint = Footprint::default();
        footprint.add(&sources, size, 0, false);
        footprint.add(&targets, size, 1, true);
        match footprint.overlap() {
            Some(overlap) if overlap.both_write => {
                return Err(overlap.into_error(&self.storage, |_| user()));
            }
            Some(_) => {
                let beside = self.beside(&targets, size, name);
                self.move_now(&mut block, &sources, &beside, size);
                sources = beside;
            }
            None => {}
        }
        footprint.fill(&mut block.effect);
        self.move_now(&mut block, &sources, &targets, size);
        Ok(self.finish(block))
    }

    /// A block that does nothing, and counts as writing a tensor.
    fn undefine(&mut self, tensor: &Tensor) -> Result<usize> {
        tensor.check_graph(self.graph.id)?;
        let user = || "`Program::undefine`".to_owned();
        let segments = self.storage.segments(tensor, user)?;
        check_writable(&self.storage, &segments, user)?;
        let mut block = Block {
            name: self.name("undefine"),
            buffers: segments.iter().map(|segment| segment.buffer).collect(),
            ..Block::default()
        };
        let mut footprint = Footprint::default();
        footprint.add(&segments, tensor.scalar().size(), 0, true);
        footprint.fill(&mut block.effect);
        block.undefines = segments;
        Ok(self.finish(block))
    }

    /// Temporary places for the elements of these segments, on the same tiles.
    fn beside(&mut self, segments: &[Segment], size: u32, name: Name) -> Vec<Segment> {
        let mut buffers = BTreeMap::new();
        let place = |segment: &Segment| {
            let tile = self.storage.buffer(segment.buffer).tile;
            let buffer = *buffers
                .entry(tile)
                .or_insert_with(|| self.storage.add(tile, 0, Purpose::Transit(name)));
            let used = &mut self.storage.buffers[buffer as usize].bytes;
            let offset = used.next_multiple_of(size.max(4));
            *used = offset + segment.len * size;
            Segment {
                buffer,
                offset,
                stride: size,
                len: segment.len,
            }
        };
        segments.iter().map(place).collect()
    }

    fn move_now(&mut self, block: &mut Block, from: &[Segment], to: &[Segment], size: u32) {
        let (mut movement, mut jobs) = (Movement::new(block.name), Jobs::new());
        movement.add(&mut self.storage, from, to, size);
        self.exchange(block, movement.routes);
        self.add_copies(block, &mut jobs, movement.copies);
        self.compute(block, jobs);
    }

    fn exchange(&mut self, block: &mut Block, routes: Vec<Route>) {
        if routes.is_empty() {
            return;
        }
        let senders = TileSet::from_iter(routes.iter().map(|route| route.transfer.from.tile));
        let receivers = TileSet::from_iter(routes.iter().map(|route| route.transfer.to.tile));
        for route in &routes {
            self.storage.buffers[route.from as usize].is_sent |=
                receivers.contains(route.transfer.from.tile);
            self.storage.buffers[route.to as usize].is_received |=
                senders.contains(route.transfer.to.tile);
        }
        block.reach.tiles.add(&senders);
        block.reach.tiles.add(&receivers);
        block.reach.barriers += 1;
        block.work += WAKING * (senders.len() + receivers.len()) as u64;
        block.buffers.extend(routes.iter().map(|route| route.to));
        block.stages.push(Stage::Exchange(self.exchanges.len()));
        self.exchanges.push(Exchange::Routes(routes));
    }

    /// One job for each copy kernel that a tile needs.
    fn add_copies(&self, block: &mut Block, jobs: &mut Jobs, copies: Copies) {
        for (tile, mut copies) in copies {
            block
                .buffers
                .extend(copies.iter().map(|copy| copy.to.buffer));
            copies.sort_by_key(|copy| copy.unit);
            for alike in copies.chunk_by(|a, b| a.unit == b.unit) {
                let unit = alike[0].unit;
                jobs.entry(tile).or_default().push(Job::Copy {
                    unit,
                    copies: self.share_out(unit, alike),
                });
            }
        }
    }

    /// Cuts long copies, so that they fit an `rpt` count and the workers have about equal work.
    fn share_out(&self, unit: Unit, copies: &[LocalCopy]) -> Vec<LocalCopy> {
        let total = copies
            .iter()
            .fold(0, |total: u32, copy| total.saturating_add(copy.from.len));
        let workers = if unit >= Unit::Half {
            1
        } else {
            WORKERS as u32
        };
        let longest = total
            .div_ceil(workers)
            .clamp(LEAST_SHARE, self.graph.target().max_repeat());
        let mut parts = Vec::with_capacity(copies.len());
        for &LocalCopy {
            mut from, mut to, ..
        } in copies
        {
            while from.len != 0 {
                let len = from.len.min(longest);
                parts.push(LocalCopy {
                    unit,
                    from: from.take(len),
                    to: to.take(len),
                });
            }
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part.from.len));
        parts
    }

    fn compute(&mut self, block: &mut Block, jobs: Jobs) {
        let elements = |job: &Job| match job {
            Job::Vertex { pointers, .. } => {
                pointers.iter().map(|it| u64::from(it.len)).sum::<u64>()
            }
            Job::Copy { copies, .. } => copies.iter().map(|it| u64::from(it.from.len)).sum(),
        };
        block.work += jobs
            .values()
            .flatten()
            .map(|job| WAKING + elements(job))
            .sum::<u64>();
        let launch = |(tile, jobs): (TileId, Vec<Job>)| {
            let lists = &mut self.jobs[tile.index()];
            lists.push(jobs);
            Launch {
                tile,
                jobs: lists.len() - 1,
            }
        };
        if !jobs.is_empty() {
            block.reach.tiles.add(&jobs.keys().copied().collect());
            block
                .stages
                .push(Stage::Compute(jobs.into_iter().map(launch).collect()));
        }
    }

    fn finish(&mut self, mut block: Block) -> usize {
        block.buffers.sort_unstable();
        block.buffers.dedup();
        block.buffers.shrink_to_fit();
        self.blocks.push(block);
        self.blocks.len() - 1
    }
}
