//! Runs a schedule's tasks, each over all passes of all workers.

mod pairs;
mod sum;
mod words;

use super::Plan;
use super::graph::{Bits, Op, Place};
use super::hazards::Stream;
use super::schedule::{Schedule, Task};
use crate::engine::ordinary::{Binary, Watch, Weights, dot};
use crate::memory::{Memory, Ram};
use crate::state::Core;
use crate::vector::{Group, LongTask, Simd, Wide};
use ipu_isa::WORKERS;
pub(super) use sum::MOST_TERMS;

/// The bytes of the longest column of words.
const LONGEST: usize = 4 * WORKERS * Plan::MOST_PASSES as usize;
/// There is room for so many columns of words, or half as many of pairs.
pub(super) const COLUMNS: u8 = 128;

/// No operand or product may be smaller, unless it is zero. Every f32 from here up is a whole
/// multiple of the least normal one, and so are their sums, which therefore cannot be denormal.
const LEAST: f32 = f32::MIN_POSITIVE * (1 << 23) as f32;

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
    pub(super) group: Group<W>,
    pub(super) passes: usize,
    pub(super) columns: &'a mut Ram,
    pub(super) core: &'a mut Core,
    pub(super) ram: &'a mut Ram,
}

impl<W: Wide> LongTask for Job<'_, W> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let (schedule, weights) = (self.schedule, self.weights);
        match schedule.twins {
            Some(twins) => L::apart(
                #[inline(always)]
                || run::<L>(pairs::Pairs::new(self, twins), schedule, None),
            ),
            None => L::apart(
                #[inline(always)]
                || run::<L>(words::Words::new(self), schedule, weights),
            ),
        }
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
    fn fill(&mut self, place: Place, alone: bool, column: u8, check: impl FnMut(L) -> L);
    /// The first pass gets what a place holds, and each later one what the pass before left there.
    fn carry(&mut self, place: Place, from: u8, to: u8);
    fn load(&mut self, access: u8, columns: &[u8]);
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
    watch
        .amiss_below(LEAST)
        .disjoint(L::splat(!0))
        .then_some(())?;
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
        ($operation:ident: $($name:ident)*) => {
            match $operation {
                $(Binary::$name => map!(|watch, [x, y]| {
                    let (x, y) = (operand(watch, task, 0, x), operand(watch, task, 1, y));
                    let result = Binary::$name.apply(x, y);
                    if Binary::$name == Binary::Mul {
                        watch.term(result);
                    }
                    if Binary::$name.is_arithmetic() {
                        watch.finite(result);
                    } else {
                        watch.finite(x);
                        watch.finite(y);
                    }
                    [result]
                }),)*
            }
        };
    }
    let ([first, second, ..], inputs) = (task.columns, usize::from(task.inputs));
    match task.op {
        Op::Carried(place) if inputs == 1 => layout.carry(place, first, second),
        Op::Carried(place) | Op::Repeated(place) => {
            let is_repeated = task.op == Op::Repeated(place);
            layout.fill(
                place,
                is_repeated,
                first,
                #[inline(always)]
                |value| match task.unchecked {
                    0 => value,
                    _ => watch.single(value),
                },
            );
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
        Op::Binary(operation) => binary!(operation: Add Sub Mul AbsAdd AbsMax Max Min),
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
            // With finite factors, a dot product is too small to make a sum overflow.
            let (weights, unit) = (weights?, usize::from(unit));
            let (even, odd) = (
                weights.halves(unit, word.into()),
                weights.halves(unit + 1, word.into()),
            );
            even.iter()
                .chain(&odd)
                .sum::<f64>()
                .is_finite()
                .then_some(())?;
            map!(|watch, [x, y, a, b, c, d, e, f, g, h]| {
                if task.unchecked != 0 {
                    watch.single(x);
                    watch.single(y);
                }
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
            map!(|watch, [sum, x]| {
                let (sum, x) = (operand(watch, task, 0, sum), operand(watch, task, 1, x));
                let product = watch.term(x.float_mul(weight));
                [watch.finite(sum.float_add(product))]
            });
        }
    }
    Some(())
}

/// An f32 input of a task. If it is not finite, that must show in the result.
#[inline(always)]
fn operand<L: Simd>(watch: &mut Watch<L>, task: &Task, input: u8, value: L) -> L {
    match task.unchecked >> input & 1 {
        0 => value,
        _ => watch.term(value),
    }
}
