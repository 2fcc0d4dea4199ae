//! `ipu run APP.ipuexe`, on packages that the tests write.

mod damage;
mod sample;
mod wire;

use ipu_host::Scalar;
use serde_json::{Value, json};

use self::sample::Sample;
use self::wire::{Reach, bytes};
use crate::workspace::Workspace;

const RUN: &str = "run app.ipuexe --input bias=bias.bin --input x.bin";

/// Writes the sample as `app.ipuexe`, and its inputs.
pub fn add_sample(workspace: &Workspace) {
    workspace.write("app.ipuexe", Sample::new(5).file());
    workspace.write("bias.bin", bytes(&[1000]));
    workspace.write("x.bin", bytes(&[20, 3]));
}

fn workspace(package: &[u8]) -> Workspace {
    let workspace = Workspace::new(&[]);
    add_sample(&workspace);
    workspace.write("app.ipuexe", package);
    workspace
}

fn changed(old: &str, new: &str) -> Workspace {
    workspace(&Sample::new(5).with(old, new).file())
}

#[track_caller]
fn report(workspace: &Workspace, options: &str, status: i32) -> Value {
    let run = workspace.ipu(&format!("{RUN} --json{options}"));
    run.exits(status).json()
}

#[test]
fn every_schema_and_kind_of_pointer_gives_the_sums() {
    let npy = ipu_devtools::npy::write(Scalar::U32, &[2], &bytes(&[1020, 1003])).unwrap();
    let reaches = [Reach::Far, Reach::DoubleFar, Reach::Near, Reach::Far];
    for (schema, reach) in (2..=5).zip(reaches) {
        let workspace = workspace(&Sample::new(schema).root().message(reach));
        let report = report(&workspace, " --output y.bin --out arrays", 0);
        assert_eq!(workspace.read("y.bin"), bytes(&[1020, 1003]));
        assert_eq!(workspace.read("arrays/sums.npy"), npy);
        // There is one barrier for the boot, two for each of four batches, and one for the exchange.
        let keys = [
            "schema",
            "tiles",
            "barriers",
            "exchanged_bytes",
            "mishaps",
            "halt",
        ];
        let expected = json!([schema, 2, 10, 8, [], null]);
        assert_eq!(json!(keys.map(|key| &report[key])), expected);
    }
}

#[test]
fn the_engine_the_threads_and_a_wide_limit_change_nothing() {
    let workspace = workspace(&Sample::new(5).file());
    let limit = format!(" --max-cycles {}", u64::MAX);
    for options in [" --engine strict", " --threads 1", &limit] {
        assert_eq!(report(&workspace, options, 0), report(&workspace, "", 0));
    }
}

#[test]
fn the_time_of_the_host_is_kept_apart() {
    let cycles = |place: &str, delay: u32| {
        let report = report(&changed(place, &format!("delay {delay}\nnop")), "", 0);
        ["cycles", "host_cycles"].map(|key| report[key].as_u64().unwrap())
    };
    for (place, added) in [
        ("/* boot */", [0, 600]),
        ("/* work */", [600, 0]),
        ("/* end */", [0, 600]),
    ] {
        let [short, long] = [600, 1200].map(|delay| cycles(place, delay));
        assert_eq!([long[0] - short[0], long[1] - short[1]], added, "{place}");
    }
}

#[test]
fn inputs_are_given_by_binding_or_by_call() {
    let workspace = workspace(&Sample::new(5).file());
    workspace.write("five.bin", bytes(&[5]));
    for (inputs, sums) in [
        ("--input initialize=five.bin --input run=x.bin", [25, 8]),
        (
            "--input b=five.bin --input bias=bias.bin --zeros",
            [1000, 1005],
        ),
        ("--zeros", [0, 0]),
    ] {
        workspace.ok(&format!("run app.ipuexe {inputs} --output y.bin"));
        assert_eq!(workspace.read("y.bin"), bytes(&sums));
    }
    for (inputs, message) in [
        (
            "a=five.bin",
            "no data is given for `bias` (4 bytes), `b` (4 bytes)",
        ),
        ("five.bin", "`run` takes 8 raw bytes, not 4"),
        (
            "c=five.bin",
            "no input `c`; it takes `initialize` (4 bytes), `bias`",
        ),
        ("x.bin --input a=five.bin", "the data of `a` is given twice"),
        ("absent.bin", "absent.bin"),
    ] {
        workspace.fails(&format!("run app.ipuexe --input {inputs}"), 2, message);
    }
}

#[test]
fn a_package_and_its_inputs_can_be_larger_than_any_source() {
    let large = 70 << 20;
    let mut file = Sample::new(5).file();
    file.resize(large, 0);
    // Its one segment now reaches to the new end.
    file[4..8].copy_from_slice(&bytes(&[large as u32 / 8 - 1]));
    let workspace = workspace(&file);
    workspace.ok(RUN);
    let message = format!("takes 8 raw bytes, not {large}");
    workspace.fails("run app.ipuexe --input app.ipuexe", 2, &message);
    let huge = std::fs::File::create(workspace.path().join("huge.ipuexe")).unwrap();
    huge.set_len(1 << 31).unwrap();
    workspace.fails("run huge.ipuexe", 2, "2 GiB or more");
}

#[test]
fn an_output_replaces_no_input_and_no_other_kind_of_file() {
    let workspace = workspace(&Sample::new(5).file());
    workspace.write("notes.txt", "These are notes.");
    for name in ["x.bin", "app.ipuexe", "notes.txt"] {
        let before = workspace.read(name);
        workspace.fails(&format!("{RUN} --output {name}"), 2, name);
        assert_eq!(workspace.read(name), before);
    }
}

#[test]
fn options_must_suit_the_kind_of_file() {
    let workspace = workspace(&Sample::new(5).file());
    for option in ["--check", "-D N=1", "--entry start", "--trace t.txt"] {
        workspace.fails(&format!("{RUN} {option}"), 2, "a package is run as it is");
    }
    workspace.fails(&format!("{RUN} --target ipu2"), 2, "ipu21");
    workspace.fails("run k.toml --zeros", 2, "are for packages");
}

#[test]
fn a_mishap_names_both_tiles_with_their_cycles_and_places() {
    let workspace = changed("delay 27", "delay 26");
    let report = report(&workspace, "", 1);
    let mishap = &report["mishaps"][0];
    assert_eq!(mishap["kind"], "lost-word");
    let place = |key| json!(["tile", "symbol", "instruction"].map(|it| &mishap[key][it]));
    assert_eq!(
        place("at"),
        json!([2, "exchange row+0x4", "delayxpic 0, 0, 0"])
    );
    assert_eq!(
        place("other"),
        json!([0, "send_sums+0x4", "send 1, 0x14000, 1"])
    );
    // The tiles are released together, and the send follows a delay of 27 cycles.
    let [selected, sent] = ["at", "other"].map(|key| mishap[key]["cycle"].as_u64().unwrap());
    assert_eq!(sent - selected, 27);
    (workspace.fails(RUN, 1, "error: lost-word: "))
        .says(&format!(
            "tile 2, cycle {selected}, at 0x4c00c (exchange row+0x4): delayxpic"
        ))
        .says(&format!("tile 0, cycle {sent}, at "));
}

#[test]
fn a_run_that_does_not_end_says_why_and_writes_nothing() {
    let store = "st32 $m0, $mzero, $mzero, 0";
    let worker = "setzi $m0, 2f\nrun $m0, $mzero, 0\nbr $mzero\n.worker\n2: bri 2b\n.supervisor";
    for (old, new, kind, message) in [
        ("/* work */", store, "fault", "(start+0x"),
        ("/* work */", "1: bri 1b", "cycle-limit", "tile 0, cycle "),
        (
            "/* work */",
            "br $mzero",
            "stuck-barrier",
            "had not signed when it ended",
        ),
        (
            "0x14000, 1",
            "0x14000, 2",
            "wrong-direction",
            "(send_sums+0x4): send",
        ),
        (
            "sync 7\n    /* end */",
            "",
            "host-protocol",
            "before the call `run` was complete",
        ),
        (
            "/* end */",
            "1: sync 7\nbri 1b",
            "host-protocol",
            "has made all its calls",
        ),
        ("/* end */", worker, "fault", "on tile 0"),
    ] {
        let (workspace, options) = (changed(old, new), " --max-cycles 5000 --output y.bin");
        assert_eq!(report(&workspace, options, 1)["halt"]["kind"], kind);
        workspace.fails(&format!("{RUN}{options}"), 1, message);
        assert_eq!(workspace.names(), ["app.ipuexe", "bias.bin", "x.bin"]);
    }
}
