//! Vertices that run to their end.

use serde_json::json;

use crate::workspace::Workspace;

/// `out[0] = in[0] + add`, in 7 slots.
const ADD: &str = "ld32 $m0, $mvertex_base, 0
    ld32 $m1, $mvertex_base, 1
    ld32 $m2, $mvertex_base, 2
    ld32 $m0, $m0, 0
    add $m0, $m0, $m2
    st32 $m0, $m1, 0
    exitz $mzero";
const ADD_FIELDS: &str = "[fields]
    in = { type = 'Input<int>', data = 40 }
    out = { type = 'Output<Vector<int, ONE_PTR>>', len = 1 }
    add = { type = 'int', data = -42 }\n";

/// Each worker stores its number at its own index, in 6 slots: `get` takes two.
const NUMBER: &str = "get $m0, $WSR
    and $m0, $m0, 7
    ld32 $m1, $mvertex_base, 0
    stm32 $m0, $m1, $m0
    exitnz $mzero";
const SIX: &str = "[fields]\nout = { type = 'InOut<Vector<int>>', len = 6, data = -1 }\n";

#[test]
fn a_lone_worker_takes_six_cycles_a_slot() {
    let report = Workspace::vertex("worker", ADD, ADD_FIELDS).json("k.toml", 0);
    assert_eq!(report["cycles"], 42);
    assert_eq!(report["fields"], json!({ "out": [-2] }));
    assert_eq!(
        (&report["fault"], &report["findings"]),
        (&json!(null), &json!([]))
    );
}

#[test]
fn six_workers_start_one_cycle_apart() {
    let report = Workspace::vertex("multi", NUMBER, SIX).json("k.toml", 0);
    assert_eq!(report["fields"]["out"], json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(report["cycles"], 6 * 6 + 5);
    let alone = Workspace::vertex("worker", NUMBER, SIX).json("k.toml", 0);
    assert_eq!(alone["fields"]["out"], json!([0, -1, -1, -1, -1, -1]));
}

#[test]
fn a_supervisor_is_counted_to_its_return() {
    // One cycle for a plain instruction, and six for a taken branch.
    let project = Workspace::vertex("supervisor", ".supervisor\nsetzi $m1, 1\nbr $lr", "");
    assert_eq!(project.json("k.toml", 0)["cycles"], 7);
}

#[test]
fn a_supervisor_has_its_state_a_stack_and_workers() {
    let body = format!(
        ".supervisor
        add $sp, $sp, -8
        ld32 $m0, $m0, 0
        st32 $m0, $sp, 0
        setzi $m1, work
        runall $m1, $sp, 0
        sync 2
        add $sp, $sp, 8
        br $lr
        .worker
        work: {NUMBER}"
    );
    let report = Workspace::vertex("supervisor", &body, SIX).json("k.toml", 0);
    assert_eq!(report["fields"]["out"], json!([0, 1, 2, 3, 4, 5]));
}

#[test]
fn workers_have_their_own_scratch_space_and_stack() {
    let body = "get $m0, $WSR
        and $m0, $m0, 7
        add $sp, $mworker_base, -1024
        st32 $m0, $sp, 0
        st32 $m0, $mworker_base, 11
        ld32 $m2, $sp, 0
        ld32 $m3, $mworker_base, 11
        add $m2, $m2, $m3
        ld32 $m1, $mvertex_base, 0
        stm32 $m2, $m1, $m0
        exitz $mzero";
    let report = Workspace::vertex("multi", body, SIX).json("k.toml", 0);
    assert_eq!(report["fields"]["out"], json!([0, 2, 4, 6, 8, 10]));
}

#[test]
fn modes_are_off_unless_asked_for_and_the_seed_reaches_each_worker() {
    let stored = |csr: &str, keys: &str| {
        let body = format!(
            "uget $a0, ${csr}\n{}",
            NUMBER.replace("stm32 $m0", "st32 $a0")
        );
        let project = Workspace::vertex("multi", &body, &format!("{keys}\n{SIX}"));
        project.json("k.toml", 0)["fields"]["out"].take()
    };
    assert_eq!(stored("FP_CTL", ""), json!(vec![0; 6]));
    let modes = "fp = ['trap-invalid', 'stochastic-rounding']";
    assert_eq!(stored("FP_CTL", modes), json!(vec![1 | 1 << 19; 6]));
    assert_eq!(
        stored("PRNG_0_0", "seed = 10"),
        json!([60, 61, 62, 63, 64, 65])
    );
    assert_eq!(stored("PRNG_0_1", ""), json!([-1, -2, -3, -4, -5, -6]));
}

#[test]
fn json_keeps_every_value_exact() {
    let fields = "[fields]
        f = { type = 'InOut<Vector<float>>', data = [0.1, nan, -inf] }
        h = { type = 'InOut<half>', data = 0.1 }
        b = { type = 'InOut<Vector<bool>>', data = [true, false] }
        u = { type = 'InOut<Vector<unsigned long long>>', data = ['18446744073709551615'] }
        r = { type = 'Vector<InOut<Vector<char>>>', data = [[-1, 2], [], [3]] }";
    let report = Workspace::vertex("worker", "exitz $mzero", fields).json("k.toml", 0);
    let expected = json!({
        "f": [f64::from(0.1f32), "nan", "-inf"],
        "h": 1638.0 / 16384.0,
        "b": [true, false],
        "u": [u64::MAX],
        "r": [[-1, 2], [], [3]],
    });
    assert_eq!(report["fields"], expected);
}

#[test]
fn the_summary_shows_outputs_cycles_and_workers() {
    let project = Workspace::vertex("multi", NUMBER, &format!("{SIX}[expect]\ncycles = 41"));
    let report = project
        .ipu("run k.toml")
        .exits(0)
        .prints("[0, 1, 2, 3, 4, 5]");
    assert_eq!(report.prints("41 cycles").prints("worker 5").err, "");
}

#[test]
fn a_failed_expectation_gives_status_1_and_both_values() {
    let project =
        |expect| Workspace::vertex("worker", ADD, &format!("{ADD_FIELDS}[expect]\n{expect}"));
    project("cycles = 42\nfields.out = [-2]")
        .ipu("run k.toml")
        .exits(0);
    project("fields.out = { data = [0], tolerance.absolute = 2 }")
        .ipu("run k.toml")
        .exits(0);
    let wrong = project("cycles = 36\nfields.out = [3]");
    let report = wrong.ipu("run k.toml").exits(1);
    report
        .says("42 cycles, expected 36 (+6)")
        .says("out[0] is -2, expected 3");
    assert_eq!(
        wrong.json("k.toml", 1)["mismatches"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    project("fields.in = 40")
        .ipu("run k.toml")
        .exits(2)
        .says("not an output");
}

#[test]
fn a_nan_result_fails_any_tolerance() {
    let case = "[fields]\ny = { type = 'InOut<Vector<float>>', data = [nan] }
        [expect]\ntolerance = { absolute = 1e30 }\nfields.y = [1]";
    let project = Workspace::vertex("worker", "exitz $mzero", case);
    project
        .ipu("run k.toml")
        .exits(1)
        .says("y[0] is nan, expected 1");
}

#[test]
fn sources_objects_and_images_all_run() {
    let project = Workspace::vertex("worker", "call $lr, helper\nexitz $mzero", "");
    project.write("helper.s", ".globl helper\nhelper: nop\nbr $lr\n");
    project
        .ipu("asm helper.s -o helper.o --target ipu21")
        .exits(0);
    project.ipu("asm k.S -o k.o --target ipu21").exits(0);
    project
        .ipu("link k.o helper.o -o k.elf --entry __runCodelet_K")
        .exits(0);
    for sources in ["'k.S', 'helper.s'", "'k.S', 'helper.o'", "'k.elf'"] {
        project.write("k.toml", format!("sources = [{sources}]\nvertex = 'K'"));
        let report = project.json("k.toml", 0);
        let target = if sources.ends_with("s'") {
            "ipu2"
        } else {
            "ipu21"
        };
        assert_eq!(
            (&report["cycles"], &report["target"]),
            (&json!(24), &json!(target))
        );
    }
    assert_eq!(project.json("k.elf", 0)["cycles"], 24);
    project
        .ipu("run k.elf --target ipu1")
        .exits(2)
        .says("ipu21");
}

#[test]
fn a_bare_source_runs_from_any_label() {
    let project = Workspace::new(&[("k.S", "first: nop\nsecond: nop\nexitz $mzero\n")]);
    assert_eq!(project.json("k.S --entry first", 0)["cycles"], 18);
    assert_eq!(
        project.json("k.S --entry second --kind multi", 0)["cycles"],
        17
    );
    project.ipu("run k.S").exits(2).says("--entry");
    project
        .ipu("run k.S --entry secnd")
        .exits(2)
        .says("did you mean `second`?");
}

#[test]
fn includes_and_defines_come_from_the_case_and_the_command() {
    let project = Workspace::new(&[
        (
            "sub/k.S",
            "#include \"pause.h\"\nk:\n.rept N\nPAUSE\n.endr\nexitz $mzero\n",
        ),
        ("sub/inc/pause.h", "#define PAUSE nop\n"),
        (
            "sub/k.toml",
            "sources = ['k.S']\nvertex = 'k'\nincludes = ['inc']\ndefines = ['N=3']",
        ),
    ]);
    assert_eq!(project.json("sub/k.toml", 0)["cycles"], 24);
    assert_eq!(project.json("sub/k.toml -D N=9", 0)["cycles"], 60);
}

#[test]
fn the_trace_lists_each_issue_and_changes_nothing() {
    let project = Workspace::vertex("worker", "setzi $m0, 1\nget $m1, $WSR\nexitz $mzero", "");
    assert_eq!(
        project.json("k.toml --trace t.txt", 0),
        project.json("k.toml", 0)
    );
    let trace = project.text("t.txt");
    let starts: Vec<_> = trace
        .lines()
        .map(|line| {
            line.split_whitespace()
                .take(5)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    let issues = [
        "0 worker 0 0x4c000 setzi",
        "6 worker 0 0x4c004 get",
        "18 worker 0 0x4c008 exitz",
    ];
    assert_eq!(starts, issues);
}

#[test]
fn the_trace_never_replaces_an_input() {
    let project = Workspace::vertex("worker", "#include \"end.h\"", "");
    project.write("end.h", "exitz $mzero\n");
    for input in ["k.toml", "k.S", "end.h"] {
        project
            .ipu(&format!("run k.toml --trace {input}"))
            .exits(2)
            .says("is an input");
    }
    project
        .ipu("run k.toml --trace no/such/t.txt")
        .exits(2)
        .says("cannot write");
    project.ipu("run k.toml").exits(0);
}

#[test]
fn the_id_of_the_last_breakpoint_cannot_be_written() {
    let body = "setzi $m0, 1; put $DBG_BRK_ID, $m0; get $m0, $DBG_BRK_ID
        ld32 $m1, $mvertex_base, 0; st32 $m0, $m1, 0; exitz $mzero";
    let project = Workspace::vertex(
        "worker",
        body,
        "[fields]\nx = { type = 'InOut<int>', data = 7 }",
    );
    assert_eq!(project.json("k.toml", 0)["fields"]["x"], 0);
}
