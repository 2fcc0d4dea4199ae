//! Branches, loops, launches, CSR access and exchange.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    main("br", &[M], "c1000011pppp00000000000000000000", Main::Br).writes("").control(),
    main("bri", &[Branch(19)], "c100000010000ppppppppppppppppppp", Main::Bri).writes("").control(),
    main("brneg", &[M, Branch(19)], "c0010000pppp0qqqqqqqqqqqqqqqqqqq", Main::Brneg).writes("").control(),
    main("brnz", &[M, Branch(19)], "c0010001pppp0qqqqqqqqqqqqqqqqqqq", Main::Brnz).writes("").control(),
    main("brnzdec", &[M, Branch(19)], "c0010011pppp1qqqqqqqqqqqqqqqqqqq", Main::Brnzdec).control(),
    main("brpos", &[M, Branch(19)], "c0010010pppp0qqqqqqqqqqqqqqqqqqq", Main::Brpos).writes("").control(),
    main("brz", &[M, Branch(19)], "c0010011pppp0qqqqqqqqqqqqqqqqqqq", Main::Brz).writes("").control(),
    main("call", &[M, Branch(20)], "c0011000ppppqqqqqqqqqqqqqqqqqqqq", Main::Call).control(),
    main("delay", &[Unsigned(19)], "0100000010100ppppppppppppppppppp", Main::Delay).writes("").supervisor().system(),
    main("delaypic", &[Unsigned(7), Unsigned(1), Unsigned(18)], "011000pppppppqrrrrrrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("delayxpic", &[Unsigned(12), Unsigned(1), Unsigned(13)], "011001ppppppppppppqrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("exitneg", &[M], "01000011pppp00000001000000000000", Main::Exitneg).writes("").worker().control(),
    main("exitnz", &[M], "01000011pppp00000010000000000000", Main::Exitnz).writes("").worker().control(),
    main("exitpos", &[M], "01000011pppp00000011000000000000", Main::Exitpos).writes("").worker().control(),
    main("exitz", &[M], "01000011pppp00000100000000000000", Main::Exitz).writes("").worker().control(),
    main("get", &[M, Unsigned(8)], "c10000010000pppp00000000qqqqqqqq", Main::Get).system(),
    main("put", &[Unsigned(8), M], "c1000011qqqq000010000000pppppppp", Main::Put).writes("").system(),
    main("rpt", &[M, Absolute(8)], "c1000011pppp000010100000qqqqqqqq", Main::Rpt).writes("").worker().control(),
    main("rpt", &[Unsigned(12), Absolute(8)], "c10000000000ppppppppppppqqqqqqqq", Main::Rpt).writes("").worker().control(),
    main("run", &[M, M, RunOffset], "00010100pppprrrrqqqqrrrrrrrrrrrr", Main::Run).writes("").supervisor().system(),
    main("runall", &[M, M, Unsigned(16)], "00010101pppprrrrqqqqrrrrrrrrrrrr", Main::Runall).writes("").supervisor().system(),
    main("sans", &[Unsigned(19)], "0100000011000ppppppppppppppppppp", Main::Sans).writes("").supervisor().system(),
    main("send", &[Unsigned(6), Unsigned(18), Unsigned(3)], "01111ppppppqqqqqqqqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system(),
    main("sendoff", &[Unsigned(12), Unsigned(11), Unsigned(3)], "01110pppppp0ppppppqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system().split('p', &[(19, 14), (26, 21)]),
    main("sendpic", &[Unsigned(6), Unsigned(2), Unsigned(18)], "01110pppppp1qqrrrrrrrrrrrrrrrrrr", Main::Exchange).writes("").supervisor().system(),
    main("sendpicp", &[Unsigned(6), Unsigned(18), Unsigned(3), Unsigned(1)], "1111sppppppqqqqqqqqqqqqqqqqqqrrr", Main::Exchange).writes("").supervisor().system(),
    main("sync", &[Unsigned(4)], "0100000110000000000000000000pppp", Main::Sync).writes("").supervisor().system(),
    main("trap", &[Unsigned(4)], "c100000110000000000100000000pppp", Main::Trap).writes("").system(),
];

#[rustfmt::skip]
pub(super) const TEXTS: &[Description] = &[
    text("br", "target", &["Jumps to the byte address in a register. `br $lr` returns from a call. An address that is misaligned or not executable raises INVALID_PC."]),
    text("bri", "target", &["Jumps to `target`."]),
    text("brz", "x target", &["Jumps to `target` if `x` is zero.", CHECKED]),
    text("brnz", "x target", &["Jumps to `target` if `x` is not zero.", CHECKED]),
    text("brneg", "x target", &["Jumps to `target` if `x` is negative.", CHECKED]),
    text("brpos", "x target", &["Jumps to `target` if `x` is positive or zero.", CHECKED]),
    text("brnzdec", "x target", &["Jumps to `target` if `x` is not zero, and takes 1 from `x`. A loop that it closes runs `x + 1` times. Here it then leaves -1; the manual also allows 0, so do not rely on either.", CHECKED]),
    text("call", "link target", &["Puts the address of the next instruction or bundle in `link`, usually `$lr`, and jumps to `target`."]),
    text("rpt", "count size", &["Runs the next `size + 1` bundles `count` times, at no cost for looping. A count of 0 skips them. The count is cut to 16 bits, or to 12 on ipu1.", "The body starts on an 8-byte boundary and holds only bundles, none of which may branch, trap or reach a CSR. So a lone `rpt` sits at 4 modulo 8, and a bundled one at 0; the aux half of that bundle runs once."]),
    text("exitz", "x", &["Ends the worker, with a status that is true if `x` is zero. `exitz $mzero` is the usual end of a vertex.", EXIT]),
    text("exitnz", "x", &["Ends the worker, with a status that is true if `x` is not zero.", EXIT]),
    text("exitneg", "x", &["Ends the worker, with a status that is true if `x` is negative.", EXIT]),
    text("exitpos", "x", &["Ends the worker, with a status that is true if `x` is positive or zero.", EXIT]),
    text("run", "entry base offset", &["Starts one idle worker at `entry`. Its `$mvertex_base` is the first address of memory plus `base + 4 * offset`. The chip does not promise which worker; here it is the lowest.", LAUNCH]),
    text("runall", "entry base stride", &["Starts all six workers at `entry`. Worker w gets `base + 4 * stride * w` as its `$mvertex_base`. If any is still running, it raises INVALID_INSTR.", LAUNCH]),
    text("sync", "zone", &["With zone 2 (`TEXCH_SYNCZONE_LOCAL`), waits until every worker has exited. Zone 3 (`TEXCH_SYNCZONE_INTERNAL`) then signs the next barrier of all tiles and waits for its release, and zones 7 and 15 wait for the host too. Zone 1 waits for the barriers that `sans` has signed, and zone 0 for the `$INCOMING_DCOUNT` words that are due from the host. Those need a run on several tiles. The other zones are not emulated."]),
    text("delay", "n", &["Keeps the supervisor idle for a time that grows with `n`."]),
    text("get", "d csr", &["Reads a control and status register. One that this context lacks raises INVALID_OP. The `$FP_` and `$PRNG_` registers of a worker, and `$TAS`, are read into an aux register."]),
    text("put", "csr x", &["Writes a control and status register. Read-only bits ignore it, and a register that this context lacks raises INVALID_OP. The `$FP_` and `$PRNG_` registers of a worker, and `$TAS`, are written from an aux register."]),
    text("trap", "n", &["Stops at a breakpoint: PBRK0 if `n` is even, PBRK1 if it is odd."]),
    text("strap", "", &["Faults on purpose: it writes a CSR that does not exist, which raises INVALID_OP."]),
    text("delayxpic", "n selector value", &["Exchange: lasts `n + 1` cycles, and in the last sets a mux to `value`: the tile's own with selector 0, and that of its pair with 1. The value is the physical id of the tile to listen to, or 0x640 for nobody.", EXCHANGE]),
    text("delaypic", "n selector value", &["Exchange: lasts `n + 1` cycles. In the last, selector 0 sets `$INCOMING_DELTA` to `value` words, and selector 1 sets `$INCOMING_FORMAT`.", EXCHANGE]),
    text("sans", "n", &["Signs the next `n + 1` barriers without waiting for them. `sync 1` waits for their release.", EXCHANGE]),
    text("send", "n address control", &["Exchange: sends `n + 1` items, one in each cycle, from `address` items above `$OUTGOING_BASE`. Bits 0 and 1 of `control` are the two directions, and bit 2 makes an item 8 bytes instead of 4.", EXCHANGE]),
    text("sendoff", "n delta control", &["Exchange: sends `n + 1` more items, from where the last send ended. Only a `delta` of 0 is known.", EXCHANGE]),
    text("sendpic", "n selector value", &["Exchange: sends `n + 1` more items, with the last send's `control`. In its first cycle it acts as `delayxpic` does, for selectors 0 and 1, or as `delaypic` does, for 2 and 3.", EXCHANGE]),
    text("sendpicp", "n address control selector", &["Exchange: a `send` that acts in its first cycle as both `delayxpic` and `delaypic` do. It is aligned to 8 bytes, and a data word follows it. Bit 31 of that is the selector of a mux, and bits 30:18 are its value. Bits 17:0 are the value for `selector`.", EXCHANGE]),
];

const CHECKED: &str =
    "A `target` that is not executable raises INVALID_PC, even if the branch is not taken.";
const EXIT: &str = "The status is ANDed into `$SSR.LC`, where the supervisor can read it. The worker's position in the barrel goes back to the supervisor.";
const LAUNCH: &str = "A launch clears `$FP_STS`, and copies `$FP_ICTL`, `$FP_INFMT` and `$FP_ISCL` to the worker. Its registers and accumulators stay as its last vertex left them.";
const EXCHANGE: &str = "It runs only on a tile that is one of several. Graphcore's manual leaves it out, and its meaning is as osmarks/ipu-stack found it on a chip.";
