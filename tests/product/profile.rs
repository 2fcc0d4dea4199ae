//! Profiles, against kernels whose cycles are counted from the timing rules.

mod graphs;
mod totals;

use std::collections::HashMap;

use base64::Engine;
use serde_json::{Value, json};

use crate::workspace::Workspace;

const DATA: &str = r#"<script id="profile" type="text/plain">"#;

/// What the scripts of `p.html` are given.
pub fn data(workspace: &Workspace) -> Value {
    unpack(&workspace.text("p.html"))
}

fn unpack(page: &str) -> Value {
    assert_eq!(
        (page.matches("</script>").count(), page.contains("<!--")),
        (2, false)
    );
    let text = page.split(DATA).nth(1).unwrap().split("</script>").next();
    let bytes = base64::engine::general_purpose::STANDARD.decode(text.unwrap());
    serde_json::from_reader(flate2::read::ZlibDecoder::new(&bytes.unwrap()[..])).unwrap()
}

fn sum(numbers: &[Value]) -> u64 {
    numbers.iter().map(|number| number.as_u64().unwrap()).sum()
}

/// The number and cycles of each line that holds instructions which ran.
fn lines(data: &Value) -> Value {
    let all = data["files"][0]["lines"].as_array().unwrap().iter();
    all.filter_map(|line| Some(json!([line[0], sum(&line[2].as_array()?[..10])])))
        .collect()
}

#[test]
fn six_workers_share_the_cycles_and_a_macro_holds_its_expansions() {
    let source = ".macro M\n get $m0, $WSR\n.endm\n.align 8\nk: M\n M\n { nop ; f32add $a0, $a0, $a0 }\n exitz $mzero";
    let workspace = Workspace::new(&[("k.S", source)]);
    workspace.ok("run k.S --entry k --kind multi --profile p.html");
    let data = data(&workspace);
    // Six slots each, and five cycles for the last exit to leave the barrel.
    assert_eq!(lines(&data), json!([[2, 24], [7, 6], [8, 11]]));
    assert_eq!(
        data["total"],
        json!([24, 12, 5, 0, 0, 0, 0, 0, 0, 0, 6, 18])
    );
    assert_eq!(data["files"][0]["lines"][4][3][0], 6);
}

#[test]
fn supervisor_stalls_have_their_causes() {
    let source = ".supervisor\nk: setzi $m1, 1\n add $m1, $m1, 1\n get $m2, $SCOUNT_L\n br $lr";
    let workspace = Workspace::new(&[("k.S", source)]);
    workspace.ok("run k.S --entry k --kind supervisor --profile p.html --perfetto t.json");
    let data = data(&workspace);
    assert_eq!(lines(&data), json!([[2, 1], [3, 7], [4, 7], [5, 6]]));
    assert_eq!(data["total"], json!([0, 0, 0, 4, 6, 5, 6, 0, 0, 0, 0, 0]));
    let trace: Value = serde_json::from_slice(&workspace.read("t.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    assert_eq!(
        events
            .filter_map(|event| event["dur"].as_u64())
            .sum::<u64>(),
        21
    );
}

#[test]
fn names_and_source_stay_text_and_inputs_are_kept() {
    let source = "k: exitz $mzero // </script><!-- \"a\" \x1b";
    let workspace = Workspace::new(&[("<!--.S", source)]);
    workspace.ok("run <!--.S --entry k --profile p.html");
    let data = data(&workspace);
    assert_eq!(data["title"], "<!--.S");
    assert_eq!(data["files"][0]["lines"][0][1], source.replace('\x1b', "␛"));
    assert_eq!(
        workspace
            .ipu("run <!--.S --entry k --profile <!--.S")
            .status,
        2
    );
    assert_eq!(workspace.read("<!--.S"), source.as_bytes());
}

#[test]
fn a_run_that_stops_has_a_profile() {
    let workspace = Workspace::new(&[("k.S", "k: bri k"), ("f.S", "k: nop\n ld32 $m0, $mzero, 0")]);
    for (options, cycles) in [("k.S --max-cycles 120000", 120_000), ("f.S", 6)] {
        let finished = workspace.ipu(&format!("run {options} --entry k --profile p.html"));
        let data = data(&workspace);
        assert_eq!((finished.status, lines(&data)), (1, json!([[1, cycles]])));
        assert!(data["halt"].is_string());
    }
}

#[test]
fn a_graph_profile_agrees_with_the_unprofiled_report() {
    let workspace = Workspace::new(&[]);
    let report = workspace
        .ok("lu --random 12x12 --tiles 4 --check --json")
        .out;
    assert_eq!(
        workspace
            .ok("lu --random 12x12 --tiles 4 --check --json --profile p.html")
            .out,
        report
    );
    let (report, data) = (report.parse::<Value>().unwrap(), data(&workspace));
    let parts = ["compute_cycles", "exchange_cycles", "sync_cycles"].map(|key| &report[key]);
    assert_eq!(data["chip"]["cost"], json!(parts));
    let total = data["total"].as_array().unwrap();
    // The rest are those of the tile's own program: four for each of its 9 launches, and a last branch.
    assert_eq!(
        sum(&total[..1]) + sum(&total[3..4]) + 4 * 9 + 1,
        report["instructions"]
    );
    let busy = data["chip"]["tiles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tile| tile[0].clone());
    assert_eq!(sum(&total[..10]), sum(&Vec::from_iter(busy)));
}

#[test]
fn compare_matches_lines_by_their_text() {
    let workspace = Workspace::new(&[
        ("a.S", "k:\n get $m0, $WSR\n exitz $mzero"),
        ("b.S", "k:\n exitz   $mzero"),
        ("a.toml", "sources = ['a.S']\nvertex = 'k'"),
        ("b.toml", "sources = ['b.S']\nvertex = 'k'"),
    ]);
    let out = workspace.ok("compare a.toml b.toml").out;
    let words = Vec::from_iter(out.split_whitespace()).join(" ");
    assert_eq!(
        words,
        "old new change 12 -12 - a.S:2 get $m0, $WSR 6 6 b.S:2 exitz $mzero 18 6 -12 total"
    );
}

#[test]
fn a_test_of_exactly_one_run_has_a_profile_even_if_it_fails() {
    let case =
        "sources = ['k.S']\nvertex = 'k'\nseed = '${n}'\n[sweep]\nn = [1, 2]\n[expect]\ncycles = 5";
    let workspace = Workspace::new(&[("k.S", "k: exitz $mzero"), ("k.toml", case)]);
    let several = "2 are selected; name one, such as k.toml --point n=1";
    workspace.fails("test k.toml --profile p.html", 2, several);
    workspace.fails("test --point m=3 --profile p.html", 2, "0 are selected");
    workspace.fails("test --point n=2 --profile k.S", 2, "k.S");
    workspace.fails("test --point n=2 --profile r --junit r", 2, "two outputs");
    assert_eq!(workspace.names(), ["k.S", "k.toml"]);
    let finished = workspace.ipu("test k.toml --point n=2 --profile p.html");
    assert_eq!(finished.status, 1);
    assert!(finished.out.contains("Hottest lines"));
    let data = data(&workspace);
    assert_eq!(data["title"], "k.toml at n=2");
    assert_eq!(lines(&data), json!([[1, 6]]));
}

#[test]
fn a_profile_changes_neither_findings_nor_trace() {
    let workspace = Workspace::new(&[("k.S", "k: brz $m3, 1f\n1: exitz $mzero")]);
    let command = "run k.S --entry k --check";
    let alone = workspace.fails(&format!("{command} --trace a"), 1, "undefined");
    let both = workspace.ipu(&format!("{command} --trace b --profile p.html"));
    assert_eq!((both.status, both.err), (1, alone.err));
    assert_eq!(workspace.read("a"), workspace.read("b"));
    assert_eq!(lines(&data(&workspace)), json!([[1, 6], [2, 6]]));
    workspace.fails(
        &format!("{command} --trace a --profile a"),
        2,
        "two outputs",
    );
}

#[test]
fn every_operation_has_a_titled_page_and_a_trace_of_slices_that_do_not_overlap() {
    let workspace = Workspace::new(&[]);
    for operation in ["lu", "qr", "solve", "histogram --levels 0", "spmm"] {
        let options = "--random 8x8 --tiles 4";
        workspace.ok(&format!(
            "{operation} --profile p.html --perfetto=t.json {options}"
        ));
        let data = data(&workspace);
        assert_eq!(data["title"], format!("ipu {operation} {options}"));
        for file in data["files"].as_array().unwrap() {
            let path = file["path"].as_str().unwrap();
            assert!(file["hasText"] == true && !path.contains(".."), "{path}");
        }
        let trace: Value = serde_json::from_slice(&workspace.read("t.json")).unwrap();
        let mut ends = HashMap::new();
        let events = trace["traceEvents"].as_array().unwrap().iter();
        for slice in events.filter(|event| event["ph"] == "X") {
            let [track, start, cycles] =
                ["tid", "ts", "dur"].map(|key| slice[key].as_u64().unwrap());
            assert!(ends.insert(track, start + cycles) <= Some(start), "{slice}");
        }
        assert_eq!(json!(ends.values().max()), data["cycles"]);
    }
}
