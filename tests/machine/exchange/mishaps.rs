//! Each mistake is named with its tiles, cycles and instructions.
//!
//! Tiles 0 to 3 are released together. If tile 0 sends in cycle 28 after that, in direction 1, then
//! tile 2 selects it in cycle 0 and writes in cycle 52. Items of 8 bytes go by tile 0's own delay, which
//! is a cycle shorter, so they are sent in cycle 29. They are written in cycle 53.

use ipu_emulator::{Cause, ChipStop, Context, Gravity, MishapKind, Site, Spot};
use ipu_isa::{Address, Cycles};

use super::bench::{Bench, INBOX, Outcome, SOURCE, initial_words};

const RELEASE: i64 = 22;
const SENDER: &str = "delay 27\nit: send 3, 0x14000, 1";
const WIDE_SENDER: &str = "delay 28\nit: send 3, 0xa000, 5";
const RECEIVER: &str =
    "it: delayxpic 0, 0, 0\ndelayxpic 3, 0, 0x640\ndelaypic 0, 0, 0x16000\ndelay 60";
const WIDE_RECEIVER: &str = "it: delayxpic 0, 1, 2\ndelayxpic 3, 1, 0x640\ndelaypic 0, 0, 0x16000
    delaypic 45, 1, 1\ndelaypic 3, 1, 0\ndelay 9";

fn run(rows: &[(u32, &str)]) -> Outcome {
    Bench::new(
        rows.iter()
            .map(|(tile, row)| (*tile, format!("sync 3\n{row}"))),
    )
    .run()
}

/// Demands one mishap of a kind. It is at two tiles' instructions `it`, so many cycles after the release.
#[track_caller]
fn expect(outcome: &Outcome, kind: MishapKind, at: (u32, i64), other: Option<(u32, i64)>) {
    let spot = |(tile, cycle): (u32, i64)| Spot {
        cycle: Cycles((RELEASE + cycle) as u64),
        site: Site(tile),
        pc: outcome.address(tile, "it"),
    };
    let all = outcome.chip.mishaps();
    let [&mishap] = Vec::from_iter(all.iter().filter(|it| it.kind == kind))[..] else {
        panic!("{all:#?}");
    };
    assert_eq!(
        (mishap.at, mishap.other),
        (spot(at), other.map(spot)),
        "{mishap}"
    );
    let is_fatal = kind.gravity() == Gravity::Fatal;
    assert_eq!(
        outcome.stop,
        if is_fatal {
            ChipStop::Mishap(mishap)
        } else {
            ChipStop::Idle
        }
    );
    let message = mishap.to_string();
    for Spot { cycle, site, pc } in [Some(at), other].into_iter().flatten().map(spot) {
        for part in [
            format!("tile {}", site.0),
            format!("cycle {}", cycle.0),
            pc.to_string(),
        ] {
            assert!(message.contains(&part), "{message} lacks {part}");
        }
    }
}

#[test]
fn the_rows_that_the_others_spoil_are_right() {
    for (sender, receiver, words) in [(SENDER, RECEIVER, 4), (WIDE_SENDER, WIDE_RECEIVER, 8)] {
        let outcome = run(&[(0, sender), (2, receiver)]).clean();
        assert_eq!(
            outcome.words(2, INBOX, words),
            initial_words(0, SOURCE, words)
        );
    }
}

#[test]
fn no_source() {
    expect(
        &run(&[(2, RECEIVER)]),
        MishapKind::NoSource { mux: 0 },
        (2, 0),
        None,
    );
}

#[test]
fn silence() {
    expect(
        &run(&[(0, ""), (2, RECEIVER)]),
        MishapKind::Silence { mux: 0 },
        (2, 0),
        None,
    );
}

#[test]
fn wrong_direction() {
    let outcome = run(&[(0, &SENDER.replace(", 1", ", 2")), (2, RECEIVER)]);
    expect(
        &outcome,
        MishapKind::Direction { needed: 1 },
        (2, 52),
        Some((0, 28)),
    );
}

#[test]
fn wrong_width() {
    let width = |item_bytes, format, needed| MishapKind::Width {
        item_bytes,
        format,
        needed,
    };
    expect(
        &run(&[(0, WIDE_SENDER), (2, RECEIVER)]),
        width(8, 0, 1),
        (2, 53),
        Some((0, 29)),
    );
    expect(
        &run(&[(0, SENDER), (2, WIDE_RECEIVER)]),
        width(4, 1, 0),
        (2, 53),
        Some((0, 29)),
    );
    let early_off = WIDE_RECEIVER.replace("delaypic 3, 1", "delaypic 2, 1");
    expect(
        &run(&[(0, WIDE_SENDER), (2, &early_off)]),
        width(8, 0, 1),
        (2, 56),
        Some((0, 32)),
    );
}

#[test]
fn two_at_once() {
    // Tile 1's word passes the tile's own mux 26 cycles before it is sent.
    let both =
        "delayxpic 0, 1, 2\nit: delayxpic 1, 0, 1\ndelayxpic 0, 0, 0x640\ndelayxpic 0, 1, 0x640
        delaypic 0, 0, 0x16000\ndelaypic 0, 1, 1\ndelay 60";
    let outcome = run(&[
        (0, WIDE_SENDER),
        (1, "delay 27\nit: send 0, 0x14000, 2"),
        (2, both),
    ]);
    expect(&outcome, MishapKind::TwoAtOnce, (2, 54), Some((1, 28)));
}

#[test]
fn borrowed_lane() {
    let outcome = run(&[(0, WIDE_SENDER), (2, "delay 30\nit: send 0, 0x14000, 1")]);
    expect(&outcome, MishapKind::BorrowedLane, (2, 31), Some((0, 29)));
}

#[test]
fn outside_memory() {
    // Memory ends at 0xe8000, which the third word reaches.
    let outcome = run(&[(0, SENDER), (2, &RECEIVER.replace("0x16000", "0x39ffe"))]);
    let address = Address(0xe8000);
    expect(
        &outcome,
        MishapKind::Outside { address },
        (2, 54),
        Some((0, 30)),
    );
}

#[test]
fn late_words() {
    // The row ends 6 cycles after its last timed instruction, and the return takes 6 more.
    let outcome = run(&[(0, SENDER), (2, &RECEIVER.replace("delay 60", "delay 35"))]);
    expect(
        &outcome,
        MishapKind::Late { words: 2 },
        (2, 54),
        Some((0, 30)),
    );
    let short = WIDE_RECEIVER.replace("45, 1, 1\ndelaypic 3, 1, 0\ndelay 9", "36, 1, 1");
    let outcome = run(&[(0, WIDE_SENDER), (2, &short)]);
    expect(
        &outcome,
        MishapKind::Late { words: 2 },
        (2, 55),
        Some((0, 31)),
    );
}

#[test]
fn clash_with_a_send() {
    let busy = RECEIVER.replace("delay 60", "delay 47\nown: send 0, 0x16100, 1\ndelay 9");
    let outcome = run(&[(0, SENDER), (2, &busy)]);
    let (written, read, pc) = (
        Address(INBOX + 8),
        Address(0x58400),
        outcome.address(2, "own"),
    );
    expect(
        &outcome,
        MishapKind::Clash { written, read, pc },
        (2, 54),
        Some((0, 30)),
    );
}

#[test]
fn clash_with_the_fetch() {
    let outcome = run(&[(0, SENDER), (2, &RECEIVER.replace("0x16000", "0x13800"))]);
    let written = Address(0x4e000);
    expect(
        &outcome,
        MishapKind::FetchClash { written },
        (2, 52),
        Some((0, 28)),
    );
}

#[test]
fn mistimed() {
    let outcome = run(&[(0, SENDER), (2, &format!("delay 1\n{RECEIVER}"))]);
    expect(
        &outcome,
        MishapKind::Mistimed { words: 2, late: 2 },
        (2, 2),
        Some((0, 28)),
    );
    let cure = outcome.chip.mishaps()[0].cure();
    assert!(
        cure.contains("2 cycles earlier") && cure.contains("T - 28"),
        "{cure}"
    );
}

#[test]
fn unheard() {
    let address = Address(SOURCE);
    let kind = MishapKind::Unheard { words: 4, address };
    expect(&run(&[(0, SENDER)]), kind, (0, 28), None);
    expect(
        &run(&[(0, SENDER), (2, &format!("delay 9\n{RECEIVER}"))]),
        kind,
        (0, 28),
        Some((2, 10)),
    );
}

#[test]
fn a_mux_that_was_set_very_long_ago() {
    let wait = "setzi $m0, 4000\n1: delay 0x7ffff\nbrnzdec $m0, 1b\n";
    let outcome = run(&[
        (0, &format!("{wait}it: send 0, 0x14000, 1")),
        (2, "it: delayxpic 0, 0, 0"),
    ]);
    let sent = outcome.cycle(0, "it") - RELEASE;
    expect(
        &outcome,
        MishapKind::Late { words: 1 },
        (2, sent + 24),
        Some((0, sent)),
    );
}

#[test]
fn overwritten() {
    let twice = RECEIVER.replace("delay 60", "delaypic 48, 0, 0x16000\ndelay 9");
    let outcome = run(&[(0, SENDER), (2, &twice)]);
    let address = Address(INBOX);
    expect(
        &outcome,
        MishapKind::Overwritten { address },
        (2, 54),
        Some((0, 30)),
    );
}

#[test]
fn a_place_that_is_sent_on_hides_no_other_overwritten_one() {
    // Two words land on the inbox, which the row sends from, and two on a place above it.
    let pointers = "delaypic 47, 0, 0x16000\ndelaypic 0, 0, 0x16010\ndelaypic 0, 0, 0x16010";
    let twice = RECEIVER.replace(
        "delay 60",
        &format!("{pointers}\ndelay 9\nsend 0, 0x16000, 1"),
    );
    let address = Address(INBOX + 0x40);
    expect(
        &run(&[(0, SENDER), (2, &twice)]),
        MishapKind::Overwritten { address },
        (2, 55),
        Some((0, 31)),
    );
}

/// With 52 words, the mux and the pointer of the next transfer fall in one cycle. A generator that moves
/// the pointer a cycle forward to part them loses a word on a C600 too.
#[test]
fn a_transfer_of_52_words_loses_its_last_to_the_next() {
    let receiver = "it: delayxpic 0, 0, 0\ndelaypic 50, 0, 0x16000\ndelayxpic 0, 0, 1
        delaypic 50, 0, 0x16100\ndelayxpic 0, 0, 0x640\ndelay 56";
    let first = "delay 27\nit: send 51, 0x14000, 1";
    let outcome = run(&[
        (0, first),
        (1, "delay 77\nsend 51, 0x14000, 2"),
        (2, receiver),
    ]);
    let address = Address(INBOX + 0x400);
    expect(
        &outcome,
        MishapKind::Split { address },
        (2, 103),
        Some((0, 79)),
    );
    let moved = [
        initial_words(0, SOURCE + 4 * 51, 1),
        initial_words(1, SOURCE, 52),
    ];
    assert_eq!(outcome.words(2, address.0, 53), moved.concat());
}

#[test]
fn unequal_zones() {
    let outcome = run(&[
        (0, "delay 90\nit: sync 3"),
        (1, "delay 190\nit: sync 7"),
        (2, "it: sync 3"),
    ]);
    expect(&outcome, MishapKind::Zones, (1, 197), Some((2, 0)));
}

#[test]
fn a_barrier_that_cannot_end() {
    let outcome = run(&[(0, "it: sync 3"), (2, "")]);
    let ChipStop::Mishap(mishap) = outcome.stop else {
        panic!("{:?}", outcome.stop);
    };
    assert_eq!(mishap.kind, MishapKind::Stuck { has_ended: true });
    let (at, other) = (mishap.at, mishap.other.unwrap());
    assert_eq!(
        (at.site, at.pc, at.cycle),
        (Site(0), outcome.address(0, "it"), Cycles(22))
    );
    assert_eq!((other.site, other.cycle), (Site(2), Cycles(28)));

    let mut chip = Bench::new([(0, "sync 3"), (2, "1: bri 1b")]).chip;
    assert_eq!(
        chip.run(&ipu_emulator::Engine::Fast, Cycles(99)),
        ChipStop::Deadline
    );
    let mishap = chip.blockage().unwrap();
    assert_eq!(mishap.kind, MishapKind::Stuck { has_ended: false });
    assert_eq!(
        (mishap.at.site, mishap.other.unwrap().site),
        (Site(0), Site(2))
    );
}

#[test]
fn faults_name_their_tile_and_instruction() {
    let long = "setzi $m0, 300\n1: send 0, 0x14000, 1\nit: sendoff 4095, 0, 1\nbrnzdec $m0, 1b";
    let launch = "setzi $m0, work\nrun $m0, $mzero, 0\nit: send 0, 0x14000, 1";
    for (row, cause) in [
        ("it: sync 5", Cause::SyncZone(5)),
        ("it: sendoff 0, 1, 1", Cause::SendDelta),
        ("sans 0\nit: send 0, 0x14000, 1", Cause::SignedAhead),
        (
            "it: sendpicp 0, 0x14000, 1, 0\n.long 0",
            Cause::MisalignedSend,
        ),
        (
            "it: send 0, 0x13800, 1",
            Cause::FetchConflict(Address(0x4e000)),
        ),
        ("it: send 1, 0x39fff, 1", Cause::Unmapped(Address(0xe8000))),
        (long, Cause::LongExchange),
        ("it: sans 0\nbri it", Cause::FarAhead),
        (launch, Cause::WorkerBusy(Context::WORKERS[0])),
    ] {
        let outcome = run(&[(0, ""), (2, row)]);
        let ChipStop::Fault(site, fault) = outcome.stop else {
            panic!("{row}: {:?}", outcome.stop);
        };
        assert_eq!(
            (site, fault.pc, fault.cause),
            (Site(2), outcome.address(2, "it"), cause)
        );
    }
}
