//! The counts of a multicast on a C600, from `docs/BRINGUP.md` of osmarks/ipu-stack at `e4eb9ab`.
//!
//! There it follows a sum over all tiles. The receivers have no part in the last step of that sum,
//! so their counts include a wait for it, and with it a second barrier. The code here spends the
//! same cycles as that runtime does.

use super::bench::{Bench, INBOX, SOURCE, initial_words};
use super::geometry::{direction, to_memory, to_mux};

const ROOT: u32 = 0;
const RECEIVERS: [u32; 2] = [32, 53];
/// The tiles that give the root its last two terms: logical 512 and 1024.
const TERMS: [u32; 2] = [1237, 428];
/// It stands for all idle tiles, as none is further from the barrier.
const FARTHEST: u32 = 1440;
const COUNT: u32 = 0x60000;

const MACROS: &str = "
.macro launch entry
  setzi $m0, \\entry
  runall $m0, $mzero, 0
  sync 2
.endm
// A comparison, and a branch on it that is or is not taken.
.macro decide taken
  setzi $m4, \\taken
  brnz $m4, 1f
1:
.endm
.macro jump
  bri 1f
1:
.endm
.macro put_new csr, value
  setzi $m0, \\value
  put \\csr, $m0
.endm
";

/// Worker 0 reads the counter at `work`, and at `stop` it stores how far that has moved.
const WORK: &str = "
  get $m1, $WSR
  and $m1, $m1, 7
  brnz $m1, 1f
  get $m0, $COUNT_L
  setzi $m1, 0x60000
  st32 $m0, $m1, $mzero, 0
1: exitz $mzero
stop:
  get $m1, $WSR
  and $m1, $m1, 7
  brnz $m1, 1f
  get $m0, $COUNT_L
  setzi $m1, 0x60000
  ld32 $m2, $m1, $mzero, 0
  sub $m0, $m0, $m2
  st32 $m0, $m1, $mzero, 0
1:";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Idle,
    SendTerm,
    AddTerm,
    Multicast,
    Listen,
}

fn phase(role: Role, row: &str) -> String {
    let untaken = |count| "decide 0\n".repeat(count);
    let choice = match role {
        Role::Idle => "decide 1\nsans 0\nsync 1\njump".into(),
        Role::SendTerm => untaken(2) + "decide 1\nput $OUTGOING_BASE, $mzero\njump",
        Role::Multicast => untaken(3) + "decide 1\nput $OUTGOING_BASE, $mzero\njump",
        Role::Listen => untaken(6) + "decide 1\nput $INCOMING_BASE, $mzero",
        Role::AddTerm => untaken(7) + "jump\nput $INCOMING_BASE, $mzero\njump",
    };
    let add = "nop\nsetzi $m1, 1\nadd $m1, $m1, 1\nadd $m1, $m1, 1\njump";
    let after = match role {
        Role::AddTerm => format!("decide 1\n{add}"),
        Role::Listen => untaken(2) + add,
        _ => untaken(1) + "decide 1",
    };
    let exchange = match role {
        Role::Idle => String::new(),
        _ => format!(
            "put_new $INCOMING_DCOUNT, 1\nnop\njump\nsync 3\n{row}\njump\nlaunch stop\n{after}"
        ),
    };
    let fetch = "nop\n".repeat(4);
    format!(
        "decide 0\njump\nlaunch work\n{fetch}{choice}\n{exchange}\nput_new $INCOMING_MUX, 0x640\njump\n"
    )
}

fn sender(cycle: i64, words: i64, way: u32) -> String {
    let mut row = format!(
        "delay {}\nsend {}, {}, {way}",
        cycle - 1,
        words.min(64) - 1,
        SOURCE / 4
    );
    if words > 64 {
        row += &format!("\nsendoff {}, 0, {way}", words - 65);
    }
    row
}

/// From 52 words on, the mux is let go only after the pointer is set. With 52 exactly, that is a cycle early.
fn receiver(from: u32, to: u32, cycle: i64, words: i64) -> String {
    let pointer = |wait: i64| format!("delaypic {}, 0, {}", wait - 1, INBOX / 4);
    let let_go = |wait: i64| format!("delayxpic {}, 0, 0x640", wait - 1);
    let (first, second, rest) = match words {
        ..52 => (let_go(words), pointer(to_memory(to) - words), words + 4),
        52 => (pointer(to_memory(to) - 1), let_go(1), 56),
        _ => (pointer(to_memory(to)), let_go(words - 52), 56),
    };
    format!("delayxpic {cycle}, 0, {from}\n{first}\n{second}\ndelay {rest}")
}

fn code(tile: u32, words: i64) -> String {
    let sum = TERMS.map(|term| match tile {
        ROOT => phase(Role::AddTerm, &receiver(term, ROOT, 112, 1)),
        _ if tile == term => phase(
            Role::SendTerm,
            &sender(112 - to_mux(term, ROOT), 1, direction(term, ROOT)),
        ),
        _ => phase(Role::Idle, ""),
    });
    let start = -RECEIVERS
        .map(|to| to_mux(ROOT, to))
        .into_iter()
        .min()
        .unwrap();
    let multicast = match tile {
        ROOT => phase(Role::Multicast, &sender(start, words, 3)),
        _ if RECEIVERS.contains(&tile) => phase(
            Role::Listen,
            &receiver(ROOT, tile, start + to_mux(ROOT, tile), words),
        ),
        _ => phase(Role::Idle, ""),
    };
    format!("{MACROS}{}{multicast}", sum.concat())
}

#[test]
fn a_multicast_reads_the_counts_of_a_c600() {
    let published = [
        (1, [204, 552, 534]),
        (52, [258, 606, 582]),
        (64, [270, 618, 594]),
        (65, [270, 618, 594]),
        (1024, [1230, 1578, 1554]),
        (4148, [4350, 4698, 4680]),
    ];
    let measured = published.map(|(words, _)| {
        let tiles = [ROOT, FARTHEST].into_iter().chain(TERMS).chain(RECEIVERS);
        let outcome = Bench::with_work(tiles.map(|tile| (tile, code(tile, words))), WORK)
            .run()
            .clean();
        for tile in RECEIVERS {
            assert_eq!(
                outcome.words(tile, INBOX, words as usize),
                initial_words(ROOT, SOURCE, words as usize)
            );
        }
        (
            words,
            [ROOT, RECEIVERS[0], RECEIVERS[1]].map(|tile| outcome.words(tile, COUNT, 1)[0]),
        )
    });
    assert_eq!(measured, published);
}
