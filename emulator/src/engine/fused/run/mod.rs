//! Runs a schedule's tasks, each over all passes of all workers.

mod pairs;
mod words;

use super::graph::Op;
use super::hazards::Stream;
use super::pairing::Twins;
use super::schedule::{Column, Schedule, Task};
use crate::engine::ordinary::kernel::Visitor;
use crate::engine::ordinary::{Kernel, Outputs, Place, Watch, Weights};
use crate::memory::{Memory, Ram};
use crate::state::Core;
use crate::vector::{Group, Lanes, LongTask, Simd, Wide};

/// Room for fused loops to work in, which is taken when the first one runs.
#[derive(Default)]
pub(in crate::engine) struct Scratch {
    pub(super) streams: Vec<Stream>,
    /// The same, as the log and a monitor know them.
    pub(super) described: Vec<crate::Stream>,
    pub(super) columns: Option<Memory>,
}

/// Computes the columns and, if all values were ordinary, writes memory and registers.
pub(super) struct Job<'a, W> {
    pub(super) schedule: &'a Schedule,
    pub(super) streams: &'a [Stream],
    pub(super) weights: &'a Weights,
    pub(super) group: &'a Group<W>,
    pub(super) passes: usize,
    pub(super) columns: &'a mut Ram,
    pub(super) core: &'a mut Core,
    pub(super) ram: &'a mut Ram,
}

impl<W: Wide> Job<'_, W> {
    #[inline(always)]
    pub(super) fn run(&mut self) -> Option<()> {
        match self.schedule.twins {
            Some(twins) => W::longest(InPairs(self, twins)),
            None => W::longest(InWords(self)),
        }
    }

    /// Fails unless the members' values are ordinary f32 values.
    #[inline(always)]
    fn ordinary(&self, values: W) -> Option<W> {
        let mut watch = Watch::new();
        watch.single(values);
        (!self.group.any(watch.amiss())).then_some(values)
    }

    /// What a place holds for the members, if that is ordinary, and zeros.
    #[inline(always)]
    fn singles(&mut self, place: Place) -> Option<W> {
        let values = self.group.only(W::from_row(place.row(self.core)));
        self.ordinary(values)
    }
}

struct InPairs<'a, 'b, W>(&'a mut Job<'b, W>, Twins);

impl<W: Wide> LongTask for InPairs<'_, '_, W> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let (schedule, weights) = (self.0.schedule, self.0.weights);
        run::<L>(&mut pairs::Pairs::new(self.0, self.1), schedule, weights)
    }
}

struct InWords<'a, 'b, W>(&'a mut Job<'b, W>);

impl<W: Wide> LongTask for InWords<'_, '_, W> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let (schedule, weights) = (self.0.schedule, self.0.weights);
        let mut words = words::Words::new(self.0);
        let generator = words.draw();
        run::<L>(&mut words, schedule, weights)?;
        words.keep_generator(generator);
        Some(())
    }
}

/// How columns are kept.
trait Layout<L: Simd> {
    /// Runs a task whose every lane depends only on the same lane of its inputs.
    fn map<const I: usize, const O: usize, R: Outputs<L, O>>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> R,
    );
    /// Repeats what a place holds. `alone` also puts it in the place of its twin.
    fn fill(&mut self, place: Place, alone: bool, column: Column);
    /// The first pass gets what a place holds, and each later one what the pass before left there.
    /// If `to` lags, the later ones are there already.
    fn carry(&mut self, place: Place, from: Column, to: Column);
    fn load(&mut self, access: u8, columns: &[Column]);
    /// Adds terms to what a place holds, in the order of issue, and leaves that as the last pass.
    fn sum(&mut self, place: Place, terms: &[Column], to: Column) -> Option<()>;
    /// Sets a place to the last pass of a column.
    fn keep_last(&mut self, place: Place, column: Column);
    fn store(&mut self, access: u8, columns: [Column; 2]);
}

#[inline(always)]
fn run<L: Simd>(layout: &mut impl Layout<L>, schedule: &Schedule, weights: &Weights) -> Option<()> {
    let mut watch = Watch::new();
    for task in &schedule.tasks {
        compute(layout, task, &mut watch, weights)?;
    }
    watch.amiss().disjoint(L::splat(!0)).then_some(())?;
    for &(place, column) in &schedule.results {
        layout.keep_last(place, column);
    }
    for &(access, columns) in &schedule.stores {
        layout.store(access, columns);
    }
    Some(())
}

/// A task that is about to learn the type of its kernel.
struct Mapping<'a, T, L> {
    layout: &'a mut T,
    task: &'a Task,
    watch: &'a mut Watch<L>,
    weights: &'a Weights,
}

impl<T: Layout<L>, L: Simd> Visitor for Mapping<'_, T, L> {
    #[inline(always)]
    fn visit<const I: usize, const O: usize>(self, kernel: impl Kernel<I, O>) {
        let Self {
            layout,
            task,
            watch,
            weights,
        } = self;
        L::out_of_line(
            #[inline(always)]
            move || {
                // A watch of its own stays in registers, and only the parts that it uses are merged.
                let mut own = Watch::new();
                layout.map(
                    task,
                    &mut own,
                    #[inline(always)]
                    |watch, inputs| kernel.apply(weights, watch, inputs),
                );
                watch.merge(own);
            },
        );
    }
}

#[inline(always)]
fn compute<L: Simd>(
    layout: &mut impl Layout<L>,
    task: &Task,
    watch: &mut Watch<L>,
    weights: &Weights,
) -> Option<()> {
    let (&[first, second, ..], inputs) = (&task.columns, usize::from(task.inputs));
    match task.op {
        Op::Carried(place) if inputs != 0 => layout.carry(place, first, second),
        Op::Carried(place) => layout.fill(place, false, first),
        Op::Repeated(place) => layout.fill(place, true, first),
        Op::Constant(value) => layout.map(
            task,
            watch,
            #[inline(always)]
            |_, []| [L::splat(value)],
        ),
        Op::Load { access, words } => layout.load(access, &task.columns[..words.into()]),
        Op::Draw(_) => {}
        Op::Kernel(op) => op.accept(Mapping {
            layout,
            task,
            watch,
            weights,
        }),
        Op::Sum(place) => layout.sum(place, &task.columns[..inputs], task.columns[inputs])?,
    }
    Some(())
}
