//! Cases with `tiles`. The cycles here are worked out from the rules in docs/exchange.md.

mod cases;
mod mishaps;
mod watched;

use crate::workspace::Workspace;

/// Both tiles are released in cycle 58: tile 2 signs in cycle 36, and neither is at any distance.
pub const SWAP: [(&str, &str); 2] = [
    ("swap.S", include_str!("../../examples/exchange/swap.S")),
    (
        "swap.toml",
        include_str!("../../examples/exchange/swap.toml"),
    ),
];

/// Tile 0's row is on line 5 and tile 2's on line 8. The last of them signs in cycle 36.
const PASS: &str = "\
.supervisor
k: ld32 $m1, $m0, 0; ld32 $m2, $m0, 1; get $m3, $TILE_ID
  put $OUTGOING_BASE, $m1; put $INCOMING_BASE, $m2; put $INCOMING_DELTA, $mzero
  brnz $m3, 1f
  ROW_0
  br $lr
1:
  ROW_2
  br $lr
";

/// Four words leave tile 0 from cycle 98, and reach tile 2 from cycle 122.
pub const SEND: &str = "sync 3; delay 39; send 3, 0, 1";
pub const RECEIVE: &str = "sync 3; delayxpic 12, 0, 0; delayxpic 3, 0, 0x640; delay 51";

const HEAD: &str =
    "sources = ['k.S']\nvertex = 'k'\nkind = 'supervisor'\ntarget = 'ipu21'\ntiles = [0, 2]\n";
pub const FIELDS: &str = "\
fields.x = { type = 'InOut<Vector<unsigned, ONE_PTR>>', data = [1, 2, 3, 4] }
fields.y = { type = 'InOut<Vector<unsigned, ONE_PTR>>', len = 4 }
";

/// `k.toml`, in which tiles 0 and 2 run these rows with x as the outgoing base and y as the incoming.
pub fn rows(row_0: &str, row_2: &str, keys: &str) -> Workspace {
    let source = PASS.replace("ROW_0", row_0).replace("ROW_2", row_2);
    Workspace::new(&[("k.S", &source), ("k.toml", &format!("{HEAD}{keys}"))])
}

/// Tile 0 sends x to the y of tile 2, whose workers 0 to 3 then each add 1 to a word of it. Tile 2 sends
/// that back to the x of tile 0, and all this happens 1000 times.
pub fn relay() -> Workspace {
    let again = |row: &str| format!("setzi $m4, 999; 2: {row}; brnzdec $m4, 2b");
    let listen = |select, tile| {
        format!(
            "put $INCOMING_DELTA, $mzero; sync 3; delayxpic {select}, 0, {tile}; delayxpic 3, 0, 0x640; delay 51"
        )
    };
    let first = again(&format!(
        "{SEND}; put $INCOMING_BASE, $m1; {}",
        listen(11, 2)
    ));
    let work = "setzi $m5, add_one; runall $m5, $m0, 0; sync 2; put $OUTGOING_BASE, $m2";
    let second = again(&format!("{}; {work}; {SEND}", listen(12, 0)));
    let workspace = rows(&first, &second, FIELDS);
    let worker = ".worker
add_one: get $m1, $WSR; and $m1, $m1, 7; cmpult $m2, $m1, 4; brz $m2, 3f
  ld32 $m0, $mvertex_base, 1; ld32 $m2, $m0, $m1; add $m2, $m2, 1; stm32 $m2, $m0, $m1
3: exitz $mzero\n";
    workspace.write("k.S", workspace.text("k.S") + worker);
    workspace
}
