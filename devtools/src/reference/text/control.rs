//! Branches, loops, launches, CSR access and exchange.

use super::{Text, text};

const CHECKED: &str =
    "A `target` that is not executable raises INVALID_PC, even if the branch is not taken.";
const EXIT: &str = "The status is ANDed into `$SSR.LC`, where the supervisor can read it. The worker's position in the barrel goes back to the supervisor.";
const LAUNCH: &str = "A launch clears `$FP_STS`, and copies `$FP_ICTL`, `$FP_INFMT` and `$FP_ISCL` to the worker. Its registers and accumulators stay as its last vertex left them.";
const EXCHANGE: &str = "It assembles, but is not emulated: a run stops here and says so. Graphcore's manual leaves it out, and the operands are as osmarks/ipu-stack decoded them.";

#[rustfmt::skip]
pub(super) const TEXTS: &[Text] = &[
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
    text("sync", "zone", &["With zone 2 (`TEXCH_SYNCZONE_LOCAL`), waits until every worker has exited. The other zones involve other tiles and are not emulated: a run stops there and says so."]),
    text("delay", "n", &["Keeps the supervisor idle for a time that grows with `n`."]),
    text("get", "d csr", &["Reads a control and status register. One that this context lacks raises INVALID_OP. The `$FP_` and `$PRNG_` registers of a worker, and `$TAS`, are read into an aux register."]),
    text("put", "csr x", &["Writes a control and status register. Read-only bits ignore it, and a register that this context lacks raises INVALID_OP. The `$FP_` and `$PRNG_` registers of a worker, and `$TAS`, are written from an aux register."]),
    text("uget", "d csr", &["Reads the worker's CSR number `256 + csr`, such as `$FP_STS` or `$TAS`."]),
    text("uput", "csr x", &["Writes the worker's CSR number `256 + csr`, such as `$FP_CTL` or `$TAS`. Writing 8 to `$FP_CLR` clears the accumulators."]),
    text("trap", "n", &["Stops at a breakpoint: PBRK0 if `n` is even, PBRK1 if it is odd."]),
    text("strap", "", &["Faults on purpose: it writes a CSR that does not exist, which raises INVALID_OP."]),
    text("delaypic delayxpic", "n selector value", &["Exchange: waits, and then sets one of the controls for incoming data to `value`.", EXCHANGE]),
    text("sans", "n", &["Exchange: prepares a `sync` that involves other tiles. Its exact meaning is not public.", EXCHANGE]),
    text("send", "n address control", &["Exchange: sends `n + 1` words from a word address.", EXCHANGE]),
    text("sendoff", "n delta control", &["Exchange: sends `n + 1` words, from an address that is given as a difference.", EXCHANGE]),
    text("sendpic", "n selector value", &["Exchange: sends `n + 1` more words, and sets one of the controls for incoming data.", EXCHANGE]),
    text("sendpicp", "n address control selector", &["Exchange: sends `n + 1` words, and sets the controls for incoming data from the word that follows it.", EXCHANGE]),
];
