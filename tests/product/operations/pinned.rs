//! The five operations draw no finding on any chip, and keep their cycles on ipu2.

use crate::workspace::Workspace;

/// The cycles are for float and for half, on 7 tiles.
const PINNED: [(&str, [u64; 2]); 16] = [
    ("lu --random 45x37", [89899, 91993]),
    ("lu --random 21x21 --no-pivot", [26815, 27241]),
    ("qr --random 23x13", [31487, 31931]),
    ("lu --random 70x66", [161677, 163957]),
    ("qr --random 70x40", [155062, 155932]),
    ("qr --random 300x20 --reduced", [181670, 181550]),
    ("solve --random 19x19", [155077, 156703]),
    ("solve --random 19x7", [79303, 107707]),
    ("solve --random 71x71 --lower", [194101, 288528]),
    (
        "solve --random 13x13 --upper --right --unit-diagonal",
        [53185, 93156],
    ),
    (
        "histogram --random 91x11 --levels=-0.5,0,0.25",
        [2492, 2246],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5",
        [2747, 3797],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5 --transpose",
        [4784, 7316],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5 --static",
        [1965, 4163],
    ),
    (
        "spmm --random 61x43 --density 0.3 --columns 5 --block 8 --transpose",
        [3233, 3319],
    ),
    (
        "spmm --random 61x43 --density 0.3 --columns 5 --block 4 --static",
        [2722, 2382],
    ),
];

#[track_caller]
fn cycles(arguments: &str) -> u64 {
    let report = Workspace::new(&[])
        .ok(&format!("{arguments} --check --json"))
        .json();
    assert_eq!(report["findings"], serde_json::json!([]), "{arguments}");
    report["cycles"].as_u64().unwrap()
}

#[test]
fn operations_are_clean_and_keep_their_cycles() {
    let found = PINNED.map(|(command, _)| {
        let cycles = |dtype| cycles(&format!("{command} --tiles 7 --dtype {dtype}"));
        (command, ["float", "half"].map(cycles))
    });
    assert_eq!(found, PINNED);
}

#[test]
fn operations_are_clean_on_the_other_chips() {
    for (command, _) in PINNED {
        cycles(&format!("{command} --tiles 3 --target ipu1"));
        cycles(&format!("{command} --tiles 9 --target ipu21 --dtype half"));
    }
}

#[test]
fn lu_is_clean_on_the_whole_chip() {
    assert_eq!(cycles("lu --random 128x128"), 253_129);
}
