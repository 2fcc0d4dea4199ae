//! Programs without any plan. However they end, they must end, and alike in every way of running.

use ipu_emulator::ChipStop;

use super::bench::Bench;
use super::dice::Dice;

const TILES: [u32; 4] = [0, 2, 97, 1471];

/// An instruction that is seldom fatal.
fn tame(dice: &mut Dice) -> String {
    let (n, item, tile) = (dice.below(40), 0x14000 + dice.below(64), dice.pick(&TILES));
    match dice.below(12) {
        0..3 => format!("send {n}, {item}, 3"),
        3 | 4 => format!("delayxpic {n}, 0, {tile}"),
        5 => format!("delaypic {n}, 0, {item}"),
        6 => format!("send 0, {item}, 3\nsendpic {n}, 0, {tile}"),
        7 => format!("delay {n}"),
        8 => format!("setzi $m0, {tile}\nput $INCOMING_MUX, $m0"),
        9 => "delayxpic 0, 0, 0x640\ndelay 99\nget $m1, $INCOMING_DELTA\nst32 $m1, $m2, $mzero, 1"
            .into(),
        _ => "delayxpic 0, 0, 0x640".into(),
    }
}

fn wild(dice: &mut Dice) -> String {
    let (n, tile, word) = (dice.below(40), dice.pick(&TILES), dice.word());
    match dice.below(10) {
        0 => format!(".long {word}"),
        1 => format!(".long {}", dice.pick(&[6, 7, 15]) << 28 | word >> 4),
        2 => format!("sync {}", dice.pick(&[0, 1, 2, 3, 7, 15])),
        3 => format!("sans {}\nsync 1", dice.below(2)),
        4 => format!("delayxpic {n}, 1, {tile}"),
        5 => format!("delaypic {n}, 1, {}", dice.below(3)),
        6 => format!("send {n}, 0xa000, {}", 4 + dice.below(4)),
        7 => "ld32 $m1, $m2, $mzero, 0".into(),
        8 => format!("delayxpic {n}, 0, 0x600"),
        _ => {
            let value = dice.pick(&[word, u32::MAX, u32::MAX - 7, 1 << 31]);
            let (low, high, csr) = (value & 0xfffff, value & 0xfff0_0000, 0xa0 + dice.below(9));
            format!("setzi $m0, {low}\nor $m0, $m0, {high}\nput {csr}, $m0")
        }
    }
}

/// Whether all tiles ended, where one instruction in so many is wild.
fn ends(seed: u64, one_in: u32) -> bool {
    let mut dice = Dice::new(seed);
    let codes = TILES.map(|tile| {
        let mut code = "setzi $m2, 0x50000\ndelaypic 0, 0, 0x14000\n".to_owned();
        for _ in 0..2 {
            code += "sync 3\n";
            for _ in 0..12 {
                let line = if dice.below(one_in) == 0 { wild } else { tame }(&mut dice);
                code += &(line + "\n");
            }
        }
        (tile, code + "delayxpic 0, 0, 0x640\ndelay 99")
    });
    println!("seed {seed}");
    Bench::new(codes).run_to_any_end().stop == ChipStop::Idle
}

#[test]
fn mistakes_do_not_depend_on_how_the_chip_is_run() {
    let ended = (0..40).filter(|&seed| ends(seed, 200)).count();
    assert!(ended >= 20, "only {ended} got far enough to be compared");
}

#[test]
fn random_words_neither_panic_nor_hang() {
    let ended = (100..250).filter(|&seed| ends(seed, 8)).count();
    assert!(ended < 75, "{ended} met nothing fatal");
}
