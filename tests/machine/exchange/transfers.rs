//! Words land where the model of the fabric puts them.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use ipu_emulator::{ChipStop, Gravity, MishapKind};

use super::bench::{Bench, END, INBOX, Outcome, SOURCE, initial_words};
use super::dice::Dice;
use super::geometry::{TILES, to_barrier, to_memory, to_mux};
use super::model::{self, Written, initial};
use super::plan::{Plan, Transfer};
use super::row::{self, Op, Rows};

/// Runs rows, and demands the model's memory and the clocks that the rows add up to.
#[track_caller]
fn run(rows: &Rows) -> Outcome {
    let outcome = Bench::new(
        rows.iter()
            .map(|(&tile, ops)| (tile, row::text(ops) + "\ndelay 0\nend:")),
    )
    .run();
    assert_eq!(outcome.stop, ChipStop::Idle, "{rows:?}");
    let (mut expected, mut found) = (model::written(rows), Written::new());
    expected.retain(|&(tile, address), word| *word != initial(tile, address));
    let heard = rows.keys().map(|&tile| to_barrier(tile)).max().unwrap();
    for (&tile, ops) in rows {
        let words = outcome.words(tile, SOURCE, (END - SOURCE) as usize / 4);
        let changed = (SOURCE..)
            .step_by(4)
            .zip(words)
            .filter(|&(at, word)| word != initial(tile, at));
        found.extend(changed.map(|(address, word)| ((tile, address), word)));
        let cycles: i64 = ops.iter().map(|op| op.cycles()).sum();
        assert_eq!(
            outcome.cycle(tile, "end"),
            heard + 22 + to_barrier(tile) + cycles + 1 + 6
        );
    }
    assert_eq!(found, expected, "{rows:?}");
    outcome
}

fn route(from: u32, to: u32, items: i64) -> Transfer {
    Transfer {
        from,
        address: SOURCE,
        cycle: 80,
        items,
        to: vec![(to, INBOX)],
        ..Transfer::default()
    }
}

/// Random pairs, with each length at which a row changes its shape.
fn routes() -> impl Iterator<Item = (u32, u32, usize)> {
    let mut dice = Dice::new(1);
    [1, 51, 52, 53, 64, 65, 4148]
        .repeat(3)
        .into_iter()
        .map(move |words| {
            let from = dice.below(TILES);
            (from, (from + 1 + dice.below(TILES - 1)) % TILES, words)
        })
}

/// A route whose receiver has some of its controls moved. If two then meet in a cycle, `sendpicp` sets both.
fn moved(transfer: Transfer, number: u32, by: i64) -> Rows {
    let to = transfer.to[0].0;
    let mut plan = Plan::of(&[transfer]);
    let controls = &mut plan.tile(to).controls;
    let shift =
        |(&(cycle, own), &control)| ((cycle + if own == number { by } else { 0 }, own), control);
    *controls = controls.iter().map(shift).collect();
    let mut rows = plan.rows().unwrap();
    rows.get_mut(&to).unwrap().push(Op::Wait(2, None));
    rows
}

#[test]
fn words_land_on_any_route() {
    for (from, to, words) in routes() {
        let outcome = run(&Plan::of(&[route(from, to, words as i64)]).rows().unwrap()).clean();
        assert_eq!(
            outcome.words(to, INBOX, words),
            initial_words(from, SOURCE, words)
        );
        assert_eq!(outcome.chip.tally().received, 4 * words as u64);
        let release = to_barrier(from).max(to_barrier(to)) + 22 + to_barrier(to);
        let first = outcome.deliveries[0].to.cycle.0 as i64;
        assert_eq!(first, release + 80 + to_mux(from, to) + to_memory(to));
    }
}

#[test]
fn a_mux_that_is_a_cycle_off_loses_a_word() {
    for ((from, to, words), by) in routes().flat_map(|route| [(route, -1), (route, 1)]) {
        let outcome = run(&moved(route(from, to, words as i64), 0, by));
        let mut expected = initial_words(from, SOURCE + 4 * u32::from(by == 1), words - 1);
        expected.push(initial(to, INBOX + 4 * (words as u32 - 1)));
        assert_eq!(outcome.words(to, INBOX, words), expected);
        let mishaps = outcome.chip.mishaps().iter();
        let [mishap] =
            Vec::from_iter(mishaps.filter(|it| it.kind.gravity() > Gravity::Warning))[..]
        else {
            panic!("{:?}", outcome.chip.mishaps());
        };
        let tiles = (mishap.at.site.0, mishap.other.unwrap().site.0);
        match mishap.kind {
            MishapKind::Mistimed { words: 1, late } => {
                assert_eq!((tiles, late), ((to, from), by as i32))
            }
            // The window misses a whole instruction, which might have been meant for another tile.
            MishapKind::Unheard { words: 1, .. } if words == 1 || words == 65 => {
                assert_eq!(tiles, (from, to))
            }
            _ => panic!("{mishap}"),
        }
    }
}

#[test]
fn a_pointer_that_is_a_cycle_late_sends_the_first_word_astray() {
    for (from, to, words) in routes() {
        let rows = moved(route(from, to, words as i64), 2, 1);
        let outcome = Bench::new(rows.iter().map(|(&tile, ops)| (tile, row::text(ops)))).run();
        let ChipStop::Mishap(mishap) = outcome.stop else {
            panic!("{:?}", outcome.stop);
        };
        assert_eq!(
            mishap.kind,
            MishapKind::Outside {
                address: ipu_isa::Address(0)
            }
        );
    }
}

#[test]
fn a_ring_passes_on_a_stream_while_it_is_still_arriving() {
    // Each tile sends a word on one cycle after it has been written. The last hop closes the ring.
    let (ring, words) = ([5, 700, 1471, 64, 33, 5], 600);
    let mut hops = vec![route(ring[0], ring[1], words)];
    for pair in ring[1..].windows(2) {
        let cycle = hops.last().unwrap().arrival(pair[0]) + 1;
        hops.push(Transfer {
            address: INBOX,
            cycle,
            ..route(pair[0], pair[1], words)
        });
    }
    let outcome = run(&Plan::of(&hops).rows().unwrap());
    for tile in ring {
        assert_eq!(
            outcome.words(tile, INBOX, 600),
            initial_words(5, SOURCE, 600)
        );
    }
    let mishaps = outcome.chip.mishaps();
    assert!(
        mishaps
            .iter()
            .all(|it| matches!(it.kind, MishapKind::Clash { .. })),
        "{mishaps:?}"
    );
}

#[test]
fn a_word_goes_round_two_tiles_many_times_in_one_stream() {
    let lap = |from, to| {
        let first = route(from, to, 900);
        Transfer {
            address: INBOX,
            to: vec![(to, INBOX + 4 * 100)],
            ..first
        }
    };
    let outcome = run(&Plan::of(&[lap(0, 70), lap(70, 0)]).rows().unwrap());
    assert_eq!(
        outcome.words(0, INBOX + 4 * 800, 100),
        initial_words(0, INBOX, 100)
    );
}

/// There are enough tiles for several threads to share each half of a round.
#[test]
fn a_multicast_reaches_its_sender_and_many_pairs_which_all_pass_it_on() {
    let tiles = Vec::from_iter((0..24).flat_map(|n| [60 * n, 60 * n + 2]));
    for is_wide in [false, true] {
        let words = if is_wide { 80 } else { 40 };
        let to = tiles.iter().map(|&tile| (tile, INBOX)).collect();
        let mut transfers = vec![Transfer {
            to,
            is_wide,
            ..route(tiles[0], tiles[0], 40)
        }];
        for (index, &from) in tiles.iter().enumerate() {
            let to = vec![(tiles[(index + 7) % tiles.len()], SOURCE + 0x1000)];
            transfers.push(Transfer {
                from,
                address: INBOX,
                cycle: 400,
                items: words as i64,
                to,
                ..Transfer::default()
            });
        }
        let outcome = run(&Plan::of(&transfers).rows().unwrap()).clean();
        for &tile in &tiles {
            assert_eq!(
                outcome.words(tile, SOURCE + 0x1000, words),
                initial_words(tiles[0], SOURCE, words)
            );
        }
    }
}

/// What two transfers of a right program do not use in one cycle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Lane,
    Inlet,
    Inbox,
}

/// A random program as it grows.
struct Traffic {
    dice: Dice,
    tiles: Vec<u32>,
    plan: Plan,
    taken: HashSet<(u32, Resource, i64)>,
    /// How many bytes of each inbox are given out.
    filled: BTreeMap<u32, u32>,
    may_clash: bool,
}

impl Traffic {
    const CYCLES: u32 = 700;

    fn rows(seed: u64, may_clash: bool) -> Rows {
        let mut dice = Dice::new(seed);
        let pairs = (0..1 + seed % 5).map(|_| dice.below(TILES));
        let tiles = pairs.flat_map(|tile| [tile, tile ^ 2]).collect();
        let (plan, taken, filled) = Default::default();
        let mut traffic = Self {
            dice,
            tiles,
            plan,
            taken,
            filled,
            may_clash,
        };
        (0..traffic.tiles.len() * 2).for_each(|_| traffic.try_ordinary());
        (0..traffic.tiles.len() * 20).for_each(|_| traffic.try_transfer());
        traffic.plan.rows().unwrap()
    }

    /// Makes a change, unless its needs are taken or it cannot be encoded.
    fn attempt(
        &mut self,
        needs: &[(u32, Resource, Range<i64>)],
        change: impl Fn(&mut Plan),
    ) -> bool {
        let cycles = needs
            .iter()
            .flat_map(|(tile, what, cycles)| cycles.clone().map(move |it| (*tile, *what, it)));
        let mut own = HashSet::new();
        let is_free = |need: (_, Resource, _)| {
            (self.may_clash && need.1 == Resource::Inbox)
                || (!self.taken.contains(&need) && own.insert(need))
        };
        if !cycles.into_iter().all(is_free) {
            return false;
        }
        let mut plan = self.plan.clone();
        change(&mut plan);
        let fits = needs.iter().all(|need| plan.tile(need.0).row().is_some());
        if fits {
            self.plan = plan;
            self.taken.extend(own);
        }
        fits
    }

    fn try_ordinary(&mut self) {
        let dice = &mut self.dice;
        let (tile, start) = (
            dice.pick(&self.tiles),
            1 + i64::from(dice.below(Self::CYCLES)),
        );
        let base = 8 * dice.below(SOURCE / 8);
        let copy = Op::Copy {
            from: INBOX + 4 * dice.below(16),
            to: SOURCE + 4 * dice.below(32),
        };
        let op = dice.pick(&[Op::IncomingBase(base), Op::OutgoingBase(base), copy]);
        let end = start + op.cycles();
        // A load ends the row, so nothing may be in flight then.
        let quiet = match op {
            Op::Copy { .. } => end + to_memory(tile) + 2,
            Op::IncomingBase(_) => end,
            _ => start,
        };
        let needs = [
            (tile, Resource::Lane, start - 1..end),
            (tile, Resource::Inlet, start..quiet),
        ];
        self.attempt(&needs, |plan| {
            _ = plan.tile(tile).ordinary.insert(start, op)
        });
    }

    fn try_transfer(&mut self) {
        let dice = &mut self.dice;
        let (from, is_wide) = (dice.pick(&self.tiles), dice.below(4) == 0);
        let (forwards, longest) = (dice.below(2) == 0, dice.pick(&[2, 12, 70]));
        let mut receivers = Vec::from_iter((0..1 + dice.below(2)).map(|_| dice.pick(&self.tiles)));
        if is_wide {
            receivers = receivers
                .iter()
                .flat_map(|tile| [*tile, tile ^ 2])
                .collect();
        }
        let inbox = |tile| INBOX + self.filled.get(&tile).unwrap_or(&0);
        let transfer = Transfer {
            from,
            address: if forwards { INBOX } else { SOURCE } + 8 * dice.below(16),
            cycle: dice.below(Self::CYCLES).into(),
            items: (1 + dice.below(longest)).into(),
            to: receivers.iter().map(|&tile| (tile, inbox(tile))).collect(),
            is_wide,
            lingers: if is_wide {
                0
            } else {
                dice.pick(&[0, 0, 0, 1, 9])
            },
        };
        let Transfer {
            cycle,
            items,
            lingers,
            ..
        } = transfer;
        let mut needs = vec![(from, Resource::Lane, cycle..cycle + items + lingers)];
        needs.extend(is_wide.then_some((from ^ 2, Resource::Lane, cycle..cycle + items)));
        needs.extend(forwards.then_some((from, Resource::Inbox, cycle..cycle + items)));
        for &tile in &receivers {
            // The tiles of a pair must not both set its mux in one cycle.
            let (arrival, gap) = (transfer.arrival(tile), i64::from(is_wide));
            needs.push((
                tile,
                Resource::Inlet,
                arrival..arrival + items + lingers + gap,
            ));
            needs.push((tile, Resource::Inbox, arrival..arrival + items));
        }
        if self.attempt(&needs, |plan| plan.add(&transfer)) {
            let bytes = (items as u32 * if is_wide { 8 } else { 4 }).next_multiple_of(8);
            receivers
                .iter()
                .for_each(|&tile| *self.filled.entry(tile).or_default() += bytes);
        }
    }
}

fn run_traffic(seeds: Range<u64>, may_clash: bool) {
    let (mut texts, mut forwarded, mut looped, mut wide) = (String::new(), 0, 0, 0);
    for seed in seeds {
        let rows = Traffic::rows(seed, may_clash);
        let outcome = run(&rows);
        for mishap in outcome.chip.mishaps() {
            let is_allowed = may_clash && matches!(mishap.kind, MishapKind::Clash { .. });
            assert!(
                is_allowed || mishap.kind.gravity() == Gravity::Warning,
                "seed {seed}: {mishap}"
            );
        }
        texts.extend(rows.values().map(|ops| row::text(ops)));
        for delivery in &outcome.deliveries {
            let (from, word) = (
                delivery.from,
                outcome.words(delivery.to.site.0, delivery.address.0, 1),
            );
            forwarded += usize::from(word[0] >> 20 != from.by.site.0);
            looped += usize::from(from.by.site == delivery.to.site);
            wide += usize::from(from.item_bytes == 8);
        }
    }
    assert!(
        forwarded > 20 && looped > 20 && wide > 20,
        "{forwarded} {looped} {wide}"
    );
    for part in [
        "sendpic ",
        "sendpicp ",
        "sendoff",
        "INCOMING_BASE",
        "OUTGOING_BASE",
        "st32",
    ] {
        assert!(texts.contains(part), "no program has {part}");
    }
}

#[test]
fn right_programs_equal_the_model_and_have_no_mishap() {
    run_traffic(0..30, false);
}

#[test]
fn programs_that_read_what_is_just_arriving_equal_the_model() {
    run_traffic(100..130, true);
}
