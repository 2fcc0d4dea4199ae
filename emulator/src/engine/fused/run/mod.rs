//! Runs a schedule's tasks, each over all passes of all workers.

mod pairs;
mod words;

use super::graph::{Bits, Op, Place};
use super::hazards::Stream;
use super::pairing::Twins;
use super::schedule::{COLUMNS, Schedule, Task};
use crate::engine::ordinary::{Binary, Watch, Weights, dot};
use crate::memory::{Memory, Ram};
use crate::state::Core;
use crate::vector::{Group, Lanes, LongTask, Simd, Wide};

/// Room for fused loops to work in, which is taken when the first one runs.
#[derive(Default)]
pub(in crate::engine) struct Scratch {
    streams: Vec<Stream>,
    columns: Option<Memory>,
}

impl Scratch {
    #[inline(always)]
    pub(super) fn parts(&mut self) -> (&mut Vec<Stream>, &mut Ram) {
        let columns = self.columns.get_or_insert_with(Memory::new);
        (&mut self.streams, columns.ram_mut())
    }
}

/// Computes the columns and, if all values were ordinary, writes memory and registers.
pub(super) struct Job<'a, W> {
    pub(super) schedule: &'a Schedule,
    pub(super) streams: &'a [Stream],
    pub(super) weights: Option<&'a Weights>,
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

    /// Fails unless what a place holds for the members is ordinary, even as a factor.
    #[inline(always)]
    fn admit(&mut self, place: Place) -> Option<()> {
        let (mut watch, values) = (Watch::new(), W::from_row(place.row(self.core)));
        watch.finite(values);
        watch.factor(values);
        (!self.group.any(watch.amiss())).then_some(())
    }
}

struct InPairs<'a, 'b, W>(&'a mut Job<'b, W>, Twins);

impl<W: Wide> LongTask for InPairs<'_, '_, W> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let schedule = self.0.schedule;
        run::<L>(pairs::Pairs::new(self.0, self.1), schedule, None)
    }
}

struct InWords<'a, 'b, W>(&'a mut Job<'b, W>);

impl<W: Wide> LongTask for InWords<'_, '_, W> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let (schedule, weights) = (self.0.schedule, self.0.weights);
        run::<L>(words::Words::new(self.0), schedule, weights)
    }
}

/// How columns are kept.
trait Layout<L: Simd> {
    /// Runs a task whose every lane depends only on the same lane of its inputs.
    fn map<const I: usize, const O: usize>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> [L; O],
    );
    /// Repeats what a place holds. `alone` also puts it in the place of its twin.
    fn fill(&mut self, place: Place, alone: bool, column: u8);
    /// Fails unless what would be repeated is ordinary, even as a factor.
    fn admit(&mut self, place: Place, alone: bool) -> Option<()>;
    /// The first pass gets what a place holds, and each later one what the pass before left there.
    fn carry(&mut self, place: Place, from: u8, to: u8);
    fn load(&mut self, access: u8, columns: &[u8]);
    /// Adds terms to what a place holds, in the order of issue, and leaves that as the last pass.
    fn sum(&mut self, place: Place, terms: &[u8], to: u8) -> Option<()>;
    /// Sets a place to the last pass of a column.
    fn keep_last(&mut self, place: Place, column: u8);
    fn store(&mut self, access: u8, columns: [u8; 2]);
}

#[inline(always)]
fn run<L: Simd>(
    mut layout: impl Layout<L>,
    schedule: &Schedule,
    weights: Option<&Weights>,
) -> Option<()> {
    let mut watch = Watch::new();
    for task in &schedule.tasks {
        compute(&mut layout, task, &mut watch, weights)?;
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

#[inline(always)]
fn compute<L: Simd>(
    layout: &mut impl Layout<L>,
    task: &Task,
    watch: &mut Watch<L>,
    weights: Option<&Weights>,
) -> Option<()> {
    macro_rules! map {
        (|$watch:pat_param, $inputs:pat_param| $outputs:expr) => {
            layout.map(
                task,
                watch,
                #[inline(always)]
                |$watch, $inputs| $outputs,
            )
        };
    }
    macro_rules! binary {
        ($name:ident) => {
            map!(|watch, [x, y]| {
                let result = Binary::$name.apply(x, y);
                if Binary::$name.is_arithmetic() {
                    watch.single(result);
                }
                [result]
            })
        };
    }
    let ([first, second, ..], inputs) = (task.columns, usize::from(task.inputs));
    match task.op {
        Op::Carried(place) | Op::Repeated(place) => {
            let alone = matches!(task.op, Op::Repeated(_));
            if task.unchecked != 0 {
                layout.admit(place, alone)?;
            }
            match inputs {
                0 => layout.fill(place, alone, first),
                _ => layout.carry(place, first, second),
            }
        }
        Op::Constant(value) => map!(|_, []| [L::splat(value)]),
        Op::Load { access, words } => layout.load(access, &task.columns[..words.into()]),
        Op::Bits(Bits::And) => map!(|_, [x, y]| [x.and(y)]),
        Op::Bits(Bits::Or) => map!(|_, [x, y]| [x.or(y)]),
        Op::Bits(Bits::Xor) => map!(|_, [x, y]| [x.xor(y)]),
        Op::Bits(Bits::Roll16) => map!(|_, [x, y]| [x.right(16).or(y.left(16))]),
        Op::Bits(Bits::Sort4x16Lo) => map!(|_, [x, y]| [x.mask(0xffff).or(y.left(16))]),
        Op::Bits(Bits::Sort4x16Hi) => map!(|_, [x, y]| [x.right(16).or(y.mask(0xffff_0000))]),
        Op::Check => map!(|watch, [x]| {
            watch.single(x);
            []
        }),
        Op::Binary(Binary::Mul) => match (task.unchecked, task.shows_later) {
            (0, true) => map!(|_, [x, y]| [x.float_mul(y)]),
            (1, true) => map!(|watch, [x, y]| [watch.factor(x).float_mul(y)]),
            (_, true) => map!(|watch, [x, y]| [watch.factor(x).float_mul(watch.factor(y))]),
            (_, false) => map!(|watch, [x, y]| {
                let product = watch.factor(x).float_mul(watch.factor(y));
                [watch.finite(product)]
            }),
        },
        Op::Binary(Binary::Add) => binary!(Add),
        Op::Binary(Binary::Sub) => binary!(Sub),
        Op::Binary(Binary::AbsAdd) => binary!(AbsAdd),
        Op::Binary(Binary::AbsMax) => binary!(AbsMax),
        Op::Binary(Binary::Max) => binary!(Max),
        Op::Binary(Binary::Min) => binary!(Min),
        Op::Widen => map!(|watch, [word]| watch.halves(word).widen()),
        Op::Narrow => map!(|watch, [low, high]| [watch.halves(L::narrow([low, high]))]),
        Op::Sum(place) => layout.sum(place, &task.columns[..inputs], task.columns[inputs])?,
        Op::Factors { word } => {
            let weights = weights?;
            map!(|watch, [low, high]| {
                let ([a, b], [c, d]) = (watch.halves(low).widen(), watch.halves(high).widen());
                let [[a, b], [c, d], [e, f], [g, h]] =
                    weights.factors(word.into(), [a, b, c, d], watch);
                [a, b, c, d, e, f, g, h]
            });
        }
        Op::AddDots { unit, word } => {
            // With finite factors and weights, a dot product is too small to make a sum overflow.
            let (weights, unit) = (weights?, usize::from(unit));
            let (even, odd) = (
                weights.halves(unit, word.into()),
                weights.halves(unit + 1, word.into()),
            );
            map!(|_, [x, y, a, b, c, d, e, f, g, h]| {
                let factors = [[a, b], [c, d], [e, f], [g, h]];
                [
                    x.float_add(dot(factors, even)),
                    y.float_add(dot(factors, odd)),
                ]
            });
        }
        Op::AddScaled { unit, weight } => {
            let weights = &weights?.singles[usize::from(unit & 15)];
            let weight = watch.term(L::splat(weights[usize::from(weight & 7)]));
            map!(|watch, [sum, x]| [watch.single(sum.float_add(x.float_mul(weight)))]);
        }
    }
    Some(())
}
