//! Packets that read and write the host's memory.

use ipu_emulator::{ChipStop, Engine, MishapKind};
use ipu_isa::Cycles;

use super::bench::{Bench, INBOX, Outcome, SOURCE, initial_words};

const TILE: u32 = 77;
const HEADERS: u32 = 0x60000;
const HOST_WORDS: u32 = 1024;

/// `offset` and `length` count the units of the kind.
fn header(kind: u32, address: u32, offset: u32, length: u32) -> [u32; 2] {
    let place = address.saturating_sub(0x4c000) / 32;
    [kind << 29 | TILE << 15 | place, offset << 4 | length]
}

/// A tile that sends, and then waits for so many words. Word n of the host holds n.
fn bench(headers: &[[u32; 2]], sends: &str, due: usize) -> Bench {
    let code = format!(
        "setzi $m0, {}\nput $INCOMING_MUX, $m0\nsync 15\n{sends}
         setzi $m0, {due}\nput $INCOMING_DCOUNT, $m0\nwait: sync 0",
        0x600 + (TILE & 0x3d)
    );
    let mut bench = Bench::new([(TILE, code.as_str()), (0, "sans 0\nsync 1")]);
    bench.set_words(TILE, HEADERS, headers.as_flattened());
    *bench.chip.host_memory_mut() = (0..HOST_WORDS).flat_map(u32::to_le_bytes).collect();
    bench
}

fn send_header(index: u32) -> String {
    format!("send 1, {}, 3\n", HEADERS / 4 + 2 * index)
}

fn host_words(outcome: &Outcome) -> Vec<u32> {
    let (words, _) = outcome.chip.host_memory().as_chunks();
    words.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

#[test]
fn a_read_brings_words_from_the_host() {
    // The kind, its fields, and the words that those mean.
    for (kind, offset, length, first, words) in
        [(6, 5, 15, 5, 15), (7, 3, 2, 48, 32), (7, 1, 0, 16, 256)]
    {
        let headers = [[1, 0], header(kind, INBOX + 32, offset, length)];
        let outcome = bench(
            &headers,
            &(send_header(0) + &send_header(1) + "delay 99"),
            words,
        )
        .run()
        .clean();
        let mut expected = initial_words(TILE, INBOX, 300);
        expected.splice(8..8 + words, (first..).take(words));
        assert_eq!(outcome.words(TILE, INBOX, 300), expected);
    }
}

#[test]
fn a_write_takes_words_to_the_host_and_a_read_of_nothing_ends_it() {
    for (kind, offset, length, first, words) in
        [(4, 7, 3, 7, 3), (5, 2, 4, 32, 64), (5, 1, 0, 16, 256)]
    {
        let headers = [header(kind, 0, offset, length), header(6, INBOX, 0, 0)];
        let payload = format!("send 0, {}, 3\nsendoff {}, 0, 3\n", SOURCE / 4, words - 2);
        let outcome = bench(&headers, &(send_header(0) + &payload + &send_header(1)), 1)
            .run()
            .clean();
        let mut expected = Vec::from_iter(0..HOST_WORDS);
        expected.splice(first..first + words, initial_words(TILE, SOURCE, words));
        assert_eq!(host_words(&outcome), expected);
        assert_eq!(outcome.words(TILE, INBOX, 1), initial_words(TILE, INBOX, 1));
    }
}

#[test]
fn words_that_have_just_come_from_a_tile_go_on_to_the_host() {
    let relay = format!(
        "sync 3\ndelayxpic 0, 0, 0\ndelayxpic 3, 0, 0x600\ndelaypic 0, 0, 0x16000\ndelay 60
         {}send 3, 0x16000, 3",
        send_header(0)
    );
    let mut bench = Bench::new([(0, "sync 3\ndelay 27\nsend 3, 0x14000, 1"), (2, &relay)]);
    bench.set_words(2, HEADERS, &[4 << 29 | 2 << 15, 4]);
    bench.chip.host_memory_mut().resize(16, 0);
    assert_eq!(
        host_words(&bench.run().clean()),
        initial_words(0, SOURCE, 4)
    );
}

#[test]
fn the_host_has_its_turn_before_its_barrier_is_released() {
    let mut chip = bench(&[header(6, INBOX, 0, 1)], &send_header(0), 1).chip;
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Host);
    chip.host_memory_mut()[0] = 42;
    assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Idle);
    let tile = chip.tile(ipu_emulator::Site(TILE)).unwrap();
    assert_eq!(tile.read(ipu_isa::Address(INBOX), 1).unwrap(), [42]);
}

#[test]
fn a_bad_packet_is_named_with_its_send() {
    let beyond_tile = 0x4c000 + 32 * 0x7fff;
    let [first, second] = header(6, INBOX, 0, 1);
    let for_another_tile = [first ^ 1 << 16, second];
    for header in [
        header(2, INBOX, 0, 1),
        header(6, INBOX, HOST_WORDS, 1),
        header(6, beyond_tile, 0, 1),
        for_another_tile,
    ] {
        let sends = format!("{}it: {}", send_header(0), send_header(1));
        let outcome = bench(&[[1, 0], header], &sends, 1).run();
        let ChipStop::Mishap(mishap) = outcome.stop else {
            panic!("{:?}", outcome.stop);
        };
        assert_eq!(mishap.kind, MishapKind::BadPacket { header });
        let at = (mishap.at.site.0, mishap.at.pc, mishap.at.cycle.0 as i64);
        assert_eq!(
            at,
            (TILE, outcome.address(TILE, "it"), outcome.cycle(TILE, "it"))
        );
    }
}

#[test]
fn a_tile_that_expects_too_much_is_starved() {
    let outcome = bench(&[header(6, INBOX, 0, 3)], &send_header(0), 5).run();
    let ChipStop::Mishap(mishap) = outcome.stop else {
        panic!("{:?}", outcome.stop);
    };
    assert_eq!(mishap.kind, MishapKind::Starved { words: 2 });
    let at = (mishap.at.site.0, mishap.at.pc, mishap.at.cycle.0 as i64);
    assert_eq!(
        at,
        (
            TILE,
            outcome.address(TILE, "wait"),
            outcome.cycle(TILE, "wait")
        )
    );
}
