//! Barriers, and the cost of ordinary instructions in a row.

use ipu_emulator::{ChipStop, Context, Engine, Site};
use ipu_isa::Cycles;

use super::bench::{Bench, INBOX, SOURCE, initial_words};
use super::dice::Dice;
use super::geometry::{TILES, to_barrier};

#[test]
fn a_round_trip_takes_22_to_140_cycles() {
    for (tile, cycles) in [(0, 22), (1440, 140)] {
        let outcome = Bench::new([(tile, "sync 3\nnext:")]).run().clean();
        assert_eq!(outcome.cycle(tile, "next"), cycles);
    }
}

#[test]
fn tiles_go_on_after_the_last_is_heard() {
    let mut dice = Dice::new(2);
    for zone in [3, 3, 7, 15] {
        let tiles = Vec::from_iter(
            (0..8).map(|n| (n * TILES / 8 + dice.below(TILES / 8), dice.below(100))),
        );
        let code = |&(tile, wait)| (tile, format!("delay {wait}\nsync {zone}\nnext:"));
        let outcome = Bench::new(tiles.iter().map(code)).run().clean();
        let heard = tiles
            .iter()
            .map(|&(tile, wait)| i64::from(wait) + 1 + to_barrier(tile))
            .max()
            .unwrap();
        for (tile, _) in tiles {
            assert_eq!(outcome.cycle(tile, "next"), heard + 22 + to_barrier(tile));
        }
        assert_eq!(outcome.host_turns, usize::from(zone != 3));
    }
}

#[test]
fn sans_signs_barriers_of_any_zone_and_sync_1_waits_for_the_last() {
    let busy = "sync 3\nsync 7\nsync 15\nthird: sync 3\nfourth:";
    let idle = "sans 2\nfree: sync 1\nthird: sync 3\nfourth:";
    let outcome = Bench::new([(0, busy), (64, idle)]).run().clean();
    // Tile 64 is one cycle from the barrier.
    assert_eq!(outcome.cycle(64, "free"), 1);
    assert_eq!([0, 64].map(|tile| outcome.cycle(tile, "third")), [67, 68]);
    assert_eq!([0, 64].map(|tile| outcome.cycle(tile, "fourth")), [91, 92]);
    assert_eq!((outcome.host_turns, outcome.chip.tally().barriers), (2, 4));
}

#[test]
fn barriers_that_nobody_waits_for_are_counted() {
    let outcome = Bench::new([(0, "sans 99\nsync 1"), (1, "sans 49\nsans 49")])
        .run()
        .clean();
    assert_eq!(outcome.chip.tally().barriers, 100);
}

#[test]
fn a_tile_that_has_signed_ahead_keeps_nobody_waiting() {
    let mut chip = Bench::new([(0, "sync 3"), (1, "sans 0\n1: bri 1b")]).chip;
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Deadline);
    assert_eq!((chip.tally().barriers, chip.blockage()), (1, None));
    assert!(chip.tile(Site(0)).unwrap().now() >= Cycles(22));
}

#[test]
fn a_barrier_is_signed_when_the_workers_have_exited() {
    let launch = "setzi $m0, work\nrunall $m0, $mzero, 0\nsync 3";
    let outcome = Bench::with_work([(0, launch), (1, "sync 3\nnext:")], &"nop\n".repeat(50))
        .run()
        .clean();
    assert!(outcome.cycle(1, "next") > 6 * 50 + 22);
}

#[test]
fn ordinary_instructions_in_a_row_cost_six_cycles_more() {
    let put = "put $OUTGOING_BASE, $m0\n";
    for (code, cycles) in [(put.into(), 13), (format!("setzi $m0, 8\n{put}{put}"), 27)] {
        let outcome = Bench::new([(0, format!("sync 3\nfirst: delay 0\n{code}second: delay 0"))])
            .run()
            .clean();
        assert_eq!(
            outcome.cycle(0, "second") - outcome.cycle(0, "first") - 1,
            cycles
        );
    }
}

#[test]
fn a_mux_holds_across_a_barrier() {
    // Tile 2 must select tile 0 28 cycles before that sends, which here is before the release.
    let receiver = "sync 3\ndelayxpic 0, 0, 0\ndelaypic 0, 0, 0x16000\nsync 3\ndelayxpic 0, 0, 0x640\ndelay 52";
    let outcome = Bench::new([(0, "sync 3\nsync 3\nsend 3, 0x14000, 1"), (2, receiver)]).run();
    assert_eq!(outcome.stop, ChipStop::Idle);
    assert_eq!(outcome.words(2, INBOX, 4), initial_words(0, SOURCE, 4));
}

#[test]
fn a_mux_catches_nothing_from_before_it_was_set() {
    // The load ends a row. Tile 0's word, which is for tile 1, has passed tile 2's mux by then.
    let bystander = "setzi $m0, 0x50000\nsync 3\ndelaypic 0, 0, 0x16000\ndelayxpic 9, 0, 0
        ld32 $m1, $m0, $mzero, 0\ndelayxpic 0, 0, 0x640\ndelay 52";
    let receiver =
        "sync 3\ndelayxpic 3, 0, 0\ndelayxpic 0, 0, 0x640\ndelaypic 0, 0, 0x16000\ndelay 52";
    let outcome = Bench::new([
        (0, "sync 3\ndelay 27\nsend 0, 0x14000, 1"),
        (1, receiver),
        (2, bystander),
    ])
    .run();
    assert_eq!(outcome.words(1, INBOX, 1), initial_words(0, SOURCE, 1));
    assert_eq!(outcome.words(2, INBOX, 1), initial_words(2, INBOX, 1));
}

#[test]
fn a_tile_that_has_signed_ahead_can_let_go_of_its_mux() {
    let leaver =
        "setzi $m0, 0x640\nsync 3\ndelayxpic 0, 0, 0\nsans 0\nput $INCOMING_MUX, $m0\nsync 1";
    let receiver = "sync 3\nsync 3\ndelayxpic 75, 0, 0\ndelayxpic 0, 0, 0x640\ndelaypic 0, 0, 0x16000\ndelay 52";
    let outcome = Bench::new([
        (0, "sync 3\nsync 3\ndelay 99\nsend 0, 0x14000, 1"),
        (1, receiver),
        (2, leaver),
    ])
    .run();
    assert_eq!(outcome.stop, ChipStop::Idle);
    assert_eq!(outcome.words(1, INBOX, 1), initial_words(0, SOURCE, 1));
}

/// Tile 2 takes four words from tile 0, while tile 1 sends one that no mux should catch.
const BYSTANDERS: [&str; 3] = [
    "sync 3\ndelay 27\nsend 3, 0x14000, 1",
    "sync 3\ndelay 27\nsend 0, 0x14000, 3",
    "sync 3\ndelayxpic 0, 0, 0\ndelayxpic 3, 0, 0x640\ndelaypic 0, 0, 0x16000\ndelay 60",
];

#[test]
fn the_mux_of_a_pair_stays_off_whichever_tile_has_let_go_of_it() {
    let choose = "sync 3\ndelayxpic 0, 1, 3";
    for (first, second) in [
        ("sync 3\ndelayxpic 9, 1, 0x640", choose.to_owned()),
        (
            "sync 3",
            format!(
                "{choose}\nsetzi $m0, 0x50000\nld32 $m1, $m0, $mzero, 0
            setzi $m0, 0x640\nput $INCOMING_MUXPAIR, $m0"
            ),
        ),
    ] {
        let codes = [first, "sync 3", &second].into_iter().zip(BYSTANDERS);
        let outcome =
            Bench::new((0..).zip(codes.map(|(before, row)| format!("{before}\n{row}")))).run();
        assert_eq!(outcome.stop, ChipStop::Idle);
        assert_eq!(outcome.words(2, INBOX, 4), initial_words(0, SOURCE, 4));
    }
}

#[test]
fn a_restart_lets_go_of_the_mux_of_a_pair() {
    let first = |tile| if tile == 2 { "delayxpic 0, 1, 3" } else { "" };
    let code = |(tile, row)| (tile, format!("{}\nbr $lr\nagain: {row}", first(tile)));
    let outcome = Bench::new((0..).zip(BYSTANDERS).map(code)).run();
    let entries = [0, 1, 2].map(|tile| outcome.address(tile, "again"));
    let mut chip = outcome.chip;
    chip.restart(|site, tile| tile.start(Context::SUPERVISOR, entries[site.index()]));
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Idle);
    assert_eq!(chip.tally().received, 16);
}

#[test]
fn a_paused_tile_holds_those_that_need_it_until_it_is_resumed() {
    let bench = || {
        Bench::new([
            (0, "sync 3\nhere: delay 27\nsend 3, 0x14000, 1"),
            (2, BYSTANDERS[2]),
        ])
    };
    let (plain, mut chip) = (bench().run().clean(), bench().chip);
    chip.tile_mut(Site(0))
        .unwrap()
        .set_pause_address(Some(plain.address(0, "here")));
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Held);
    assert_eq!(chip.tally().received, 0);
    chip.tile_mut(Site(0)).unwrap().set_pause_address(None);
    assert_eq!(
        [2, 0, 0].map(|tile| chip.resume(Site(tile))),
        [false, true, false]
    );
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Idle);
    assert!(chip.tiles().eq(plain.chip.tiles()));
}
