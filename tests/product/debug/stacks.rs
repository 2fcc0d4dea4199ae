//! Call stacks of hand-written code, and of a compiler's listing that has only `.loc` lines.

use super::{Project, converse};

/// `count` calls itself until `$m7` is 0, and then `leaf` by a branch. `$m7` is 2, 1 and 0 in its calls.
const RECURSION: &str = "\
  add $sp, $mworker_base, 0
  setzi $m7, 3
  call $lr, count
  exitz $mzero
count:
  add $sp, $sp, -8
  st32 $lr, $sp, 0
  st32 $m7, $sp, 1
  add $m7, $m7, -1
  brz $m7, bottom
  call $lr, count
  bri done
bottom:
  setzi $lr, done
  bri leaf
done:
  ld32 $m7, $sp, 1
  ld32 $lr, $sp, 0
  add $sp, $sp, 8
  br $lr
leaf:
  setzi $m0, 5
  br $lr";

const AT_LEAF: &[&str] = &[
    "#0 leaf at k.S:23",
    "#1 bottom+4 at k.S:16",
    "#2 count+20 at k.S:12",
    "#3 count+20 at k.S:12",
    "#4 k+8 at k.S:4 call $lr, count",
];

#[test]
fn frames_are_listed_selected_and_left_in_both_directions() {
    let project = Project::vertex("worker", RECURSION);
    for arguments in [&["k.toml"][..], &["k.toml", "--no-check"]] {
        let dialogue: &[(&str, &[&str])] = &[
            ("break leaf", &["k.S:23"]),
            ("run", &["Breakpoint 1"]),
            ("bt", AT_LEAF),
            ("bt 2", &["#1", "(3 outer frames not shown)"]),
            ("bt -1", &["#4"]),
            ("down", &["error: this is the innermost frame"]),
            ("up 2", &["#2 count+20 at k.S:12", "12 call"]),
            ("p $m7", &["= 1"]),
            ("up", &["#3"]),
            ("p $m7", &["= 2"]),
            ("p $m0", &["error:"]),
            ("thread apply all frame", &["[worker 0]"]),
            ("frame", &["#3"]),
            ("list", &["7 add $sp", "16 bri leaf"]),
            ("up 9", &["#4"]),
            ("up", &["error: this is the outermost frame"]),
            (
                "frame 5",
                &["error: there is no frame 5; the outermost is 4"],
            ),
            ("frame 2", &["#2"]),
            ("finish", &["k.S:13"]),
            ("p $m7", &["= 2"]),
            ("bt", &["#0 count+24 at k.S:13", "#1 k+8"]),
            ("goto end", &["finished"]),
            ("reverse-continue", &["Breakpoint 1"]),
            ("bt", AT_LEAF),
            ("up 2", &["#2"]),
            ("reverse-finish", &["k.S:12"]),
            ("p $m7", &["= 2"]),
            ("delete", &[]),
            ("next", &["13 bri done"]),
            ("p $m7", &["= 2"]),
        ];
        converse(project.0.path(), arguments, dialogue);
    }
}

#[test]
fn an_edit_changes_the_stacks_that_follow_it() {
    Project::vertex("worker", RECURSION).converse(&[
        ("break leaf", &["k.S:23"]),
        ("run", &["Breakpoint 1"]),
        ("bt", AT_LEAF),
        ("reverse-until 4", &["k.S:4"]),
        ("set $m7 = 5", &[]),
        ("continue", &["Breakpoint 1"]),
        ("bt -1", &["#6 k+8"]),
        ("run", &["Breakpoint 1"]),
        ("bt -1", &["#4 k+8"]),
    ]);
}

#[test]
fn each_context_has_its_own_stack_late_in_a_long_run() {
    // Worker 1 is the only one that calls twice. Each pass takes 24 cycles or more.
    let source = "  get $m1, $WSR
  and $m1, $m1, 7
  add $m1, $m1, -1
  setzi $m2, 9999
again:
  call $m6, outer
  brnzdec $m2, again
  exitz $mzero
outer:
  brnz $m1, back
  call $lr, inner
back:
  br $m6
inner:
  br $lr";
    Project::vertex("multi", source).converse(&[
        ("break inner if $m2 == 7000", &["k.S:16"]),
        ("goto end", &["finished"]),
        ("reverse-continue", &["worker 1"]),
        ("bt", &["#0 inner", "#1 outer+4", "#2 again at k.S:7"]),
        ("tbreak back worker 4", &["k.S:14"]),
        ("continue", &["worker 4"]),
        ("bt -1", &["#1 again at k.S:7"]),
    ]);
}

#[test]
fn a_supervisor_vertex_is_its_own_outermost_frame() {
    let source = "  mov $m7, $lr\n  call $lr, leaf\n  br $m7\nleaf:\n  br $lr";
    Project::vertex("supervisor", source).converse(&[
        ("step 2", &["leaf at k.S:6"]),
        ("bt -1", &["#1 k+4 at k.S:3"]),
        ("finish", &["k.S:4"]),
        ("up", &["error: this is the outermost frame"]),
    ]);
}

#[test]
fn a_fault_in_the_runtime_shows_the_line_that_called_it() {
    let source =
        "  setzi $m0, 16\n  setzi $m1, 0\n  setzi $m2, 8\n  call $lr, memset\n  exitz $mzero";
    Project::vertex("worker", source).converse(&[
        ("step 3", &["5 call $lr, memset"]),
        (
            "step",
            &["error:", "Stopped", "k+12 at k.S:5, in ", "5 call"],
        ),
        ("bt", &["#0", "<built-in>/", "k+12 at k.S:5"]),
        ("down", &["<built-in>/"]),
    ]);
}

const LISTING: &str = r#"  .file 1 "src" "sum.cpp"
  .globl __runCodelet_Sum
  .type __runCodelet_Sum,@function
__runCodelet_Sum:
  .loc 1 5 0
  add $sp, $mworker_base, -8
  .loc 1 6 7 prologue_end
  setzi $m7, 0
  .loc 1 7 3
  setzi $m8, 2
.LBB0_1:
  .loc 1 8 20
  mov $m0, $m8
  .loc 1 0 0 is_stmt 0
  setzi $m1, 0
  .loc 1 8 14 is_stmt 1
  call $m10, _Z5twicei
  .loc 1 7 3
  setzi $m2, 0
  .loc 1 8 11
  add $m7, $m7, $m0
  .loc 1 7 3
  brnzdec $m8, .LBB0_1
  .loc 1 9 1
  exitz $m15
  .size __runCodelet_Sum, . - __runCodelet_Sum
  .globl _Z5twicei
_Z5twicei:
  .loc 1 2 12 prologue_end
  shl $m0, $m0, 1
  .loc 1 2 3 is_stmt 0
  br $m10
  .size _Z5twicei, . - _Z5twicei
"#;
const SOURCE: &str = "int twice(int v) {
  return v * 2;
}

void Sum::compute() {
  int total = 0;
  for (int i = 2; i >= 0; --i)
    total += twice(i);
}
";

#[test]
fn a_listing_is_debugged_by_its_loc_lines() {
    let project = Project::new(LISTING, "vertex = 'Sum'");
    project.0.write("src/sum.cpp", SOURCE);
    project.converse(&[
        ("next 3", &["8 total += twice(i);"]),
        ("step", &["twice at src/sum.cpp:2", "2 return v * 2;"]),
        ("bt", &["#0 twice", "#1", "sum.cpp:8 total += twice(i);"]),
        ("finish", &["sum.cpp:7"]),
        ("side-by-side", &["8 total += twice(i); |", "mov $m0, $m8"]),
        ("break 8", &["sum.cpp:8"]),
        ("run", &["Breakpoint 1"]),
        ("continue 2", &["Breakpoint 1"]),
        ("p $m8", &["= 0"]),
        ("continue", &["finished"]),
    ]);
}

#[test]
fn a_listing_is_debugged_without_its_source() {
    Project::new(LISTING, "vertex = 'Sum'").converse(&[
        ("break twice", &["sum.cpp:2"]),
        ("run", &["twice at src/sum.cpp:2", "shl $m0, $m0, 1"]),
        ("up", &["#1", "sum.cpp:8"]),
        ("list", &["error: cannot read src/sum.cpp"]),
        ("split", &["sum.cpp:8 |", "mov $m0, $m8"]),
        ("next", &["sum.cpp:7"]),
    ]);
}
