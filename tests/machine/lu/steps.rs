//! Each vertex alone: its results bit for bit, and the cost that its header states.

use super::{Matrix, Round, bits, launch, random};
use crate::harness::{SUPERVISOR, worker};

const ORDER: usize = 44;

/// Sizes that leave workers idle, fill them evenly and fill them unevenly.
fn rounds() -> impl Iterator<Item = Round> {
    let sizes = [
        (2, 2, 1),
        (4, 10, 5),
        (6, 12, 12),
        (8, 14, 13),
        (16, 26, 26),
    ];
    sizes.into_iter().map(|(depth, width, height)| Round {
        first: 2,
        depth,
        width,
        height,
    })
}

/// Eliminates with each pivot of the round, in the rows that `rows` gives for it.
fn eliminate(a: &mut Matrix, round: Round, rows: impl Fn(usize) -> std::ops::Range<usize>) {
    let next = round.first + round.depth;
    for k in round.first..next {
        for y in rows(k) {
            a[(y, k)] /= a[(k, k)];
            for x in k + 1..next {
                a[(y, x)] -= a[(y, k)] * a[(k, x)];
            }
        }
    }
}

/// Checks a multi-vertex: the whole matrix, worker 0's slots, and that the result is the same when
/// each worker runs to its end alone, in either order.
fn check_multi(class: &str, reference: fn(&mut Matrix, Round), slots: fn(Round) -> usize) {
    let input = random(ORDER);
    for round in rounds() {
        let mut expected = input.clone();
        reference(&mut expected, round);

        let mut found = input.clone();
        let issues = launch(class, &mut found, round, 0..6).issues(worker(0));
        assert!(bits(&found) == bits(&expected), "{round:?}");
        assert_eq!(
            issues[issues.len() - 1] / 6 + 1,
            slots(round) as u64,
            "{round:?}"
        );

        for order in [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0]] {
            let mut found = input.clone();
            for w in order {
                launch(class, &mut found, round, [w]);
            }
            assert!(
                bits(&found) == bits(&expected),
                "{round:?}, in the order {order:?}"
            );
        }
    }
}

#[test]
fn core() {
    for round in rounds() {
        let mut expected = random(ORDER);
        let mut found = expected.clone();
        let run = launch("LuCore", &mut found, round, []);
        eliminate(&mut expected, round, |k| k + 1..round.first + round.depth);
        assert!(bits(&found) == bits(&expected), "{round:?}");

        let step = |k: usize| {
            let below = round.depth - 1 - k;
            let pairs = if below >= 2 { 2 + 3 * (below / 2) } else { 0 };
            6 * (23 + below.div_ceil(6) * (3 + 11 + 4 * (below % 2) + pairs)) as u64
        };
        let steps = 0..round.depth - 1;
        let least: u64 = steps.clone().map(step).sum();
        let most = 20 + least + 22 * steps.len() as u64;
        let cycles = run.issues(SUPERVISOR).last().unwrap() + 6;
        assert!(
            (least..=most).contains(&cycles),
            "{round:?}: {cycles} cycles"
        );
    }
}

#[test]
fn column() {
    check_multi(
        "LuColumn",
        |a, round| {
            let next = round.first + round.depth;
            eliminate(a, round, |_| next..next + round.height);
        },
        |round| {
            let h = round.depth / 2;
            19 + round.height.div_ceil(6) * (3 * h * h + 35 * h + 1)
        },
    );
}

#[test]
fn row() {
    check_multi(
        "LuRow",
        |a, round| {
            let next = round.first + round.depth;
            for k in round.first..next {
                for y in k + 1..next {
                    for x in next..next + round.width {
                        a[(y, x)] -= a[(y, k)] * a[(k, x)];
                    }
                }
            }
        },
        |round| 17 + round.width.div_ceil(12) * (5 + (round.depth - 1) * (round.depth + 12)),
    );
}

#[test]
fn block() {
    check_multi(
        "LuBlock",
        |a, round| {
            let next = round.first + round.depth;
            for y in next..next + round.height {
                for x in next..next + round.width {
                    a[(y, x)] -= (round.first..next)
                        .map(|k| a[(y, k)] * a[(k, x)])
                        .sum::<f32>();
                }
            }
        },
        |round| 20 + round.height.div_ceil(12) * (18 + round.width / 2 * (11 + 2 * round.depth)),
    );
}
