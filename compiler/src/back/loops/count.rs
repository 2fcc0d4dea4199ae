//! How many passes a loop makes.

use super::super::code::Int::{Add, And, Eq, Ne, Or, Shr, Slt, Sub, Ult};
use super::super::code::{Block, Function, Int, Loop, Op, Test, Word};
use super::affine::Affines;

/// The test at the end of a loop, turned so that its counter rises.
struct Condition {
    /// The loop goes on while this holds between the counter and the bound: `Ne`, `Slt` or `Ult`.
    relation: Int,
    /// It also goes on when they are equal.
    includes_bound: bool,
    /// The counter as the first pass tests it.
    first: Word,
    bound: Word,
    step: u32,
}

impl Condition {
    fn of(f: &mut Function, affines: &Affines, latch: &Block, header: usize) -> Option<Self> {
        let Op::Branch(Test::NonZero) = latch.end.op else {
            return None;
        };
        let (mut test, mut goes_on) = (latch.end.uses[0], latch.successors[0] == header);
        if let Some((inner, 0)) = f.made_with(test, Eq).filter(|it| f.most(it.0) == 1) {
            (test, goes_on) = (inner, !goes_on);
        }
        let (op, x, y) = f[test].made_by?;
        let is_on_left = affines.is_invariant(y);
        let (counter, bound) = if is_on_left { (x, y) } else { (y, x) };
        let counter = affines
            .get(f, counter)
            .filter(|_| affines.is_invariant(bound))?;
        let step = counter
            .stride(f)
            .filter(|&step| step != 0 && step.unsigned_abs() <= 4096)?;
        let relation = match op {
            Eq | Ne if goes_on == (op == Ne) => Ne,
            Slt | Ult if (is_on_left == goes_on) == (step > 0) => op,
            _ => return None,
        };
        // The complement reverses both orders.
        let first = counter.first(f);
        let [first, bound] = [first, bound].map(|it| {
            if step < 0 {
                f.from(Sub, u32::MAX, it)
            } else {
                it
            }
        });
        Some(Self {
            relation,
            includes_bound: relation != Ne && !goes_on,
            first,
            bound,
            step: step.unsigned_abs(),
        })
    }

    fn distance(&self, f: &mut Function) -> Word {
        match [self.bound, self.first].map(|word| f[word].made_by) {
            [Some((Sub, a, bound)), Some((Sub, b, first))] if a == b => f.int(Sub, first, bound),
            _ => f.int(Sub, self.bound, self.first),
        }
    }
}

/// The passes of a loop after its first, and a word that is 1 if that number is wrong or is too
/// large for `rpt`.
pub(super) fn bounded(
    f: &mut Function,
    affines: &Affines,
    block: &Block,
    index: usize,
) -> Option<(Word, Word)> {
    let condition = Condition::of(f, affines, block, index)?;
    let Condition {
        relation,
        includes_bound,
        first,
        bound,
        step,
    } = condition;
    let distance = condition.distance(f);
    // Below 2^14, a division is one product and one shift.
    let passes = f.target.max_repeat() - 2;
    let limit = if step.is_power_of_two() {
        passes * step
    } else {
        (passes * step).min((1 << 14) - 1)
    };
    let mut is_bad = f.from(Ult, limit, distance);
    let mut unless = |f: &mut Function, word| is_bad = f.int(Or, is_bad, word);
    if relation == Ne {
        let rest = f.with(And, distance, step.is_power_of_two().then_some(step - 1)?);
        let misses = f.with(Ne, rest, 0);
        unless(f, misses);
        return Some((f.with(Shr, distance, step.ilog2()), is_bad));
    }
    let is_past = f.int(relation, bound, first);
    unless(f, is_past);
    let overshoot = step - u32::from(!includes_bound);
    let greatest = if relation == Slt {
        i32::MAX as u32
    } else {
        u32::MAX
    };
    if overshoot > 0 {
        let wraps = f.from(relation, greatest - overshoot, bound);
        unless(f, wraps);
    }
    let small = if step.is_power_of_two() {
        distance
    } else {
        f.with(And, distance, (1 << 14) - 1)
    };
    let rounded = f.with(Add, small, overshoot);
    Some((f.divide_by(rounded, step), is_bad))
}

/// Closes a loop with `brnzdec`, if its counter moves by 1.
pub(super) fn count_down(f: &mut Function, around: &Loop) -> Option<()> {
    let (&[latch], header, preheader) = (&around.latches[..], around.blocks[0], around.preheader?)
    else {
        return None;
    };
    let block = f.blocks[latch].clone();
    let other = *block
        .successors
        .iter()
        .find(|next| !around.blocks.contains(next))?;
    let affines = Affines::new(f, preheader, &around.blocks, latch);
    let condition = Condition::of(f, &affines, &block, header)
        .filter(|it| it.step == 1 && !it.includes_bound)?;
    let mut more = condition.distance(f);
    if condition.relation != Ne {
        let (goes_on, none) = (
            f.int(condition.relation, condition.first, condition.bound),
            f.number(0),
        );
        more = f.select(goes_on, more, none);
    }
    let counter = f.word();
    f.cursor = latch;
    let next = f.with(Sub, counter, 1);
    f.end(Op::Branch(Test::NotMinusOne), &[next], &[header, other]);
    let phi = f.instruction(Op::Phi(vec![preheader, latch]), &[counter], &[more, next]);
    f.blocks[header].body.insert(0, phi);
    Some(())
}
