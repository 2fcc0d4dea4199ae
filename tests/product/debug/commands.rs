//! What each command does. Cycles and values are worked out from the kernels' sources.

use std::path::Path;

use super::{Project, converse};

#[test]
fn steps_go_into_calls_or_over_them_in_both_directions() {
    Project::sum().converse(&[
        ("s", &["11 ld32 $total, $m0, 1", "cycle 6"]),
        ("", &["12 setzi", "cycle 12"]),
        ("next 2", &["cycle 24", "15 call"]),
        ("n", &["16 add", "cycle 42"]),
        ("rs", &["cycle 36", "helper", "22 br $lr"]),
        (
            "rsi",
            &[
                "cycle 30",
                "macro twice at k.S:3, from k.S:21",
                "add $m3, $m3, $m3",
            ],
        ),
        (
            "bt",
            &[
                "#0",
                "twice",
                "k.S:3",
                "#1",
                "scale",
                "k.S:6",
                "#2 helper at k.S:21",
            ],
        ),
        (
            "info source",
            &[
                "k.S:3",
                "`twice`, called at k.S:6",
                "`scale`, called at k.S:21",
            ],
        ),
        ("reverse-finish", &["cycle 24", "15 call"]),
        ("si", &["cycle 30"]),
        ("fin", &["cycle 42", "16 add"]),
        ("rn", &["15 call", "cycle 24"]),
        ("ni", &["cycle 42"]),
        ("rni", &["cycle 24"]),
        ("until", &["cycle 126", "18 st32"]),
        ("p $total", &["$total = 32"]),
        ("reverse-until 14", &["cycle 90", "14 add"]),
        ("until 17", &["cycle 120", "17 brnzdec"]),
        ("info breakpoints", &["No breakpoints"]),
        ("cycle 3", &["cycle 123"]),
        ("reverse-cycle", &["cycle 122"]),
        ("goto 12", &["cycle 12", "12 setzi"]),
        ("goto +6", &["cycle 18"]),
        ("goto end", &["after 138 cycles", "y = [10, 32, 30]"]),
        ("step", &["error:", "ended"]),
        ("rc", &["Start of the run", "cycle 0"]),
    ]);
}

#[test]
fn breakpoints_take_conditions_and_counts() {
    Project::sum().converse(&[
        (
            "b loop if $m2 == 1",
            &["Breakpoint 1 at loop at k.S:14, if $m2 == 1"],
        ),
        ("r", &["Breakpoint 1", "cycle 54"]),
        ("c", &["finished"]),
        ("condition 1", &["no condition"]),
        ("rc", &["Breakpoint 1", "cycle 90"]),
        ("start", &["cycle 0"]),
        ("ignore 1 2", &["next 2 hits"]),
        ("c", &["Breakpoint 1", "cycle 90"]),
        ("disable", &[]),
        ("tb k.S:16 hit 2", &["Temporary breakpoint 2"]),
        (
            "i b",
            &[
                "1 breakpoint no 3 loop",
                "2 temporary breakpoint yes 0",
                "hit 2",
            ],
        ),
        ("run", &["Temporary breakpoint 2", "cycle 78"]),
        ("delete 2", &["error: there is no breakpoint 2"]),
        ("enable 1", &[]),
        ("ignore 1 0", &["next hit"]),
        ("start", &["cycle 0"]),
        ("continue 2", &["Breakpoint 1", "cycle 54"]),
        ("clear 14", &["Deleted breakpoint 1"]),
        ("break K", &["Breakpoint 3", "k.S:10"]),
        ("run", &["Breakpoint 3", "cycle 0"]),
        ("d", &[]),
        ("break loop tile 5", &["tile 5"]),
        ("c", &["finished"]),
    ]);
}

#[test]
fn watchpoints_and_last_writes_name_the_instruction() {
    Project::sum().converse(&[
        ("awatch y[1]", &["Access watchpoint 1 on y[1]"]),
        (
            "c",
            &[
                "y[1] was read by worker 0 at cycle 6",
                "k.S:11",
                "Value = 20",
            ],
        ),
        (
            "",
            &[
                "written",
                "cycle 126",
                "k.S:18",
                "Old value = 20 New value = 32",
            ],
        ),
        (
            "who $total",
            &["cycle 114", "k.S:16", "Old value = 30 New value = 32"],
        ),
        ("who y[0]", &["Nothing has written y[0]"]),
        ("delete", &[]),
        ("watch $m2", &["Watchpoint 2"]),
        ("rc", &["Watchpoint 2", "k.S:17", "before it, at cycle 120"]),
        ("d 2", &[]),
        ("rwatch y", &["Read watchpoint 3"]),
        ("rc", &["y[1] was read", "before it, at cycle 6"]),
    ]);
}

#[test]
fn values_are_printed_displayed_and_set() {
    Project::sum().converse(&[
        ("p y", &["y =", "10, 20, 30"]),
        ("p/x y[2]+1", &["= 0x", "1f"]),
        ("whatis y[0]", &["type = int"]),
        ("x/2dw y", &["<y[0]>: 10 20"]),
        ("", &["<y[2]>: 30"]),
        ("set var y[1] = 100", &[]),
        ("break 17", &["Breakpoint 1"]),
        ("run", &["Breakpoint 1"]),
        ("display $total", &["1: $total = 106"]),
        ("c", &["Breakpoint 1", "1: $total = 110 *"]),
        (
            "info registers m0 total",
            &["$m0", "y[0]", "* $m1 $total 110"],
        ),
        ("p $total = 0", &["$total = 0"]),
        ("who $total", &["You set $total at cycle 84"]),
        ("info display", &["1: $total"]),
        ("undisplay 1", &[]),
        ("display/i $pc", &["2: x/i $pc", "brnzdec"]),
        ("c 2", &["y = [10, 2, 30]"]),
        ("info vertex", &["y", "10, 2, 30"]),
        ("info memory", &["the code", "12 `y`"]),
    ]);
}

#[test]
fn source_and_machine_code_are_listed() {
    Project::sum().converse(&[
        ("list", &["5 .macro scale", "=> 10 ld32", "14 add"]),
        ("", &["15 call", "22 br $lr"]),
        ("", &["error: k.S ends before line"]),
        ("list 1,2", &["1 #define total m1 2 .macro twice reg"]),
        ("l k.S:22", &["17 brnzdec", "22 br"]),
        ("l -", &["7 .endm", "16 add"]),
        ("disas", &["=>", "ld32 $m0", "setzi $m2"]),
        (
            "disassemble /s loop,+8",
            &["k.S:14", "<loop>: add", "k.S:15", "<loop+4>: call"],
        ),
        (
            "x/2i helper",
            &["<helper>: add $m3, $m3, $m3", "<helper+4>: br"],
        ),
    ]);
}

#[test]
fn six_workers_are_told_apart_inside_rpt() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/axpy");
    // Line 49 is the 19th slot of each worker and its 18th issue, since `get` takes two.
    // Worker 3 has x[6] and x[7].
    converse(
        &example,
        &["axpy.toml"],
        &[
            ("break 49 worker 3", &["axpy.S:49, worker 3"]),
            ("run", &["worker 3, cycle 111", "rpt", "49 { st64step"]),
            ("p $ys", &["24", "36"]),
            (
                "info threads",
                &["worker 0 18", "* worker 3 17", "worker 5 17"],
            ),
            (
                "info barrel",
                &["worker 2", "axpy.S:52", "=> 3 111 worker 3", "st64step"],
            ),
            ("info csrs", &["$FP_CTL"]),
            ("info accumulators", &["$AACC"]),
            ("info weights", &["$CWEI"]),
            ("worker 5", &["worker 5, cycle 111"]),
            ("p $worker", &["= 5"]),
            ("watch y[12]", &["Watchpoint 2"]),
            (
                "c",
                &[
                    "by worker 0 at cycle 156",
                    "Old value = 20",
                    "New value = 46",
                ],
            ),
            ("thread supervisor", &["supervisor"]),
            ("thread 6", &["error: `6` is not a context"]),
        ],
    );
}

#[test]
fn the_run_stops_by_itself_before_a_trap_a_finding_and_a_fault() {
    let body =
        "trap 3\nadd $m1, $m2, 0\nbrz $m1, 1f\n1: setzi $m0, 2\nld32 $m0, $m0, 0\nexitz $mzero";
    Project::vertex("worker", body).converse(&[
        ("goto 6", &["cycle 6"]),
        ("info findings", &["No findings"]),
        ("c", &["error:", "k.S:4", "Stopped", "cycle 12"]),
        ("info findings", &["error:", "k.S:4"]),
        (
            "c",
            &["error: INVALID_ADDR", "k.S:6", "Stopped", "cycle 24"],
        ),
        ("p $m0", &["$m0 = 2"]),
        ("stop-at-findings off", &[]),
        ("rc", &["cycle 0"]),
    ]);
    Project::vertex("worker", "nop\ntrap 3\nexitz $mzero").converse(&[
        ("run", &["Trap 3", "cycle 6", "3 trap 3"]),
        ("c", &["finished after 18 cycles"]),
    ]);
}

#[test]
fn mistakes_get_a_message_and_change_nothing() {
    Project::sum().converse(&[
        (
            "contnue",
            &["error: unknown command `contnue`; did you mean `continue`?"],
        ),
        ("", &[]),
        ("re", &["error: `re` could be reverse-continue"]),
        ("€ 1", &["error: unknown command `€`; `help` lists"]),
        ("info regsiters", &["error:", "did you mean `registers`?"]),
        ("break lop", &["error:", "did you mean `loop`?"]),
        ("break 99", &["error:", "no code at or after line 99"]),
        ("break loop worker 9", &["error: `9` is not a context"]),
        ("break loop if (", &["error:"]),
        (
            "break loop hit often",
            &["error: `often` is not a hit count"],
        ),
        ("watch", &["error: usage: watch EXPRESSION"]),
        ("p $totl", &["error:", "$total"]),
        ("p/q 1", &["error:"]),
        ("p 1/0", &["error:"]),
        ("x/4w 0", &["error:"]),
        ("x/4i 0", &["error:"]),
        ("disassemble *0", &["error:"]),
        ("list 4294967295", &["error:"]),
        ("set $mzero = 1", &["error:"]),
        ("step -1", &["error: `-1` is not a count"]),
        ("goto 99999999999999999999", &["error:", "is not a cycle"]),
        ("run now", &["error: `run` takes no arguments"]),
        ("save k2.toml", &["error:", "--debug"]),
        ("detach", &["error:", "--debug"]),
        ("info breakpoints", &["No breakpoints"]),
        ("help b", &["break [LOCATION]", "worker N"]),
        ("help info barrel", &["info barrel", "six slots"]),
        (
            "help",
            &["Running", "continue, c", "reverse-continue, rc", "quit, q"],
        ),
        ("c", &["y = [10, 32, 30]"]),
    ]);
}

#[test]
fn a_breakpoint_covers_every_spelling_of_a_header() {
    let body = "#include \"bump.h\"\n#include \"sub/../bump.h\"\nexitz $mzero";
    let project = Project::vertex("worker", &format!("setzi $m0, 0\n{body}"));
    std::fs::create_dir(project.0.path().join("sub")).unwrap();
    project.0.write("bump.h", "add $m0, $m0, 1\n");
    project.converse(&[
        ("break bump.h:1", &["2 addresses"]),
        ("c", &["Breakpoint 1", "cycle 6"]),
        ("c", &["Breakpoint 1", "cycle 12"]),
    ]);
}

#[test]
fn habits_from_gdb_work() {
    Project::sum().converse(&[
        ("record", &["nothing to record"]),
        ("break", &["Breakpoint 1", "k.S:10"]),
        ("run", &["Breakpoint 1", "cycle 0"]),
        ("run", &["Breakpoint 1", "cycle 0"]),
        ("break +4", &["Breakpoint 2 at loop at k.S:14"]),
        ("c", &["Breakpoint 2", "cycle 18"]),
        ("break -2", &["Breakpoint 3", "k.S:12"]),
        ("break +x", &["error: `+x` is not a location"]),
        ("info line 17", &["loop+12 at k.S:17"]),
        ("info all-registers", &["$m1 $total 20"]),
        ("display $m2", &["1: $m2 = 2"]),
        ("delete display 1", &[]),
        ("info display", &["No displays"]),
        ("delete breakpoints 1-2", &[]),
        ("delete 2", &["error: there is no breakpoint 2"]),
        ("delete breakpoints", &[]),
        ("info breakpoints", &["No breakpoints"]),
    ]);
}

#[test]
fn a_command_is_applied_to_every_context() {
    let body = "get $m0, $WSR\nand $m0, $m0, 7\nnop\nexitz $mzero";
    Project::vertex("multi", body).converse(&[
        ("break 4 worker 5", &["Breakpoint 1"]),
        ("c", &["worker 5"]),
        ("worker 2", &["worker 2"]),
        (
            "thread apply all p $m0 * 10",
            &[
                "[worker 0] $m0 * 10 = 0 [worker 1] $m0 * 10 = 10",
                "[worker 5] $m0 * 10 = 50",
            ],
        ),
        ("p $worker", &["= 2"]),
        (
            "thread apply all p $nothing",
            &["error: there is no register"],
        ),
        ("thread apply all step", &["error:", "not for `step`"]),
        ("thread apply 1 p 1", &["error: usage"]),
    ]);
}
