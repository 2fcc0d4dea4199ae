//! The five operations draw no finding on any chip, and keep their cycles on ipu2.

use crate::workspace::Workspace;

/// The cycles are for float and for half, on 7 tiles.
const PINNED: [(&str, [u64; 2]); 13] = [
    ("lu --random 45x37", [89082, 91152]),
    ("lu --random 21x21 --no-pivot", [34842, 35688]),
    ("qr --random 23x13", [31460, 31916]),
    ("solve --random 19x19", [154550, 155348]),
    ("solve --random 19x7", [78524, 106454]),
    ("solve --random 71x71 --lower", [193886, 287987]),
    (
        "solve --random 13x13 --upper --right --unit-diagonal",
        [52436, 91715],
    ),
    (
        "histogram --random 91x11 --levels=-0.5,0,0.25",
        [2497, 2239],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5",
        [2701, 3730],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5 --transpose",
        [4705, 7213],
    ),
    (
        "spmm --random 61x43 --density 0.1 --columns 5 --static",
        [1928, 4132],
    ),
    (
        "spmm --random 61x43 --density 0.3 --columns 5 --block 8 --transpose",
        [3194, 3260],
    ),
    (
        "spmm --random 61x43 --density 0.3 --columns 5 --block 4 --static",
        [2709, 2357],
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
    assert_eq!(cycles("lu --random 128x128"), 473_443);
}
