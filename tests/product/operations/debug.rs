//! `--debug` and `--save-vertex`.

use crate::workspace::Workspace;

const LU: &str = "lu --random 64x64 --tiles 8";

fn workspace() -> Workspace {
    Workspace::new(&[("a.txt", "1 0 2\n0 3 0\n4 0 5\n"), ("b.txt", "1\n2\n3\n")])
}

/// The lines that announce the stops.
fn stops(out: &str) -> Vec<&str> {
    out.lines()
        .filter(|line| line.starts_with("Match "))
        .collect()
}

#[test]
fn every_operation_stops_in_its_first_vertex_and_saves_it() {
    for operation in [
        "lu a.txt",
        "qr a.txt",
        "solve a.txt b.txt",
        "histogram b.txt --levels=2",
        "spmm a.txt b.txt",
    ] {
        let workspace = workspace();
        let plain = workspace.ok(operation).out;
        let debugged = workspace.ok(&format!("{operation} --debug")).out;
        assert!(debugged.starts_with("Match 1: vertex "), "{debugged}");
        assert!(debugged.ends_with(&plain), "{debugged}");

        let saved = workspace.ok(&format!("{operation} --save-vertex v.toml"));
        assert!(
            saved.err.ends_with("alone it does the same.\n"),
            "{}",
            saved.err
        );
        assert_eq!(saved.out, plain);
        workspace.ok("test v.toml");
    }
}

#[test]
fn stops_are_the_same_on_any_number_of_threads_and_edits_stay_in_the_debugger() {
    const LU: &str = "lu --random 64x64 --tiles 8";
    let workspace = workspace();
    let script = "set $m0 = 0\nstepi\nset $m0 = 0\nnext-vertex\nsave v.toml\nnext-vertex\ndetach\n";
    workspace.write("s", script);
    workspace.ok(&format!("{LU} --out plain"));
    let run = |threads| {
        let options = format!("--threads {threads} --out {threads}");
        workspace.ok(&format!(
            "{LU} {options} --debug --vertex LuSplit --nth 2 --batch -x s"
        ))
    };
    let (one, four) = (run(1), run(4));
    assert_eq!(stops(&one.out).len(), 3, "{}", one.out);
    assert_eq!(stops(&one.out), stops(&four.out));
    assert!(stops(&one.out)[2].starts_with("Match 4: "));
    assert_eq!(one.err, "");
    assert!(four.err.contains("v.toml exists"), "{}", four.err);
    assert_eq!(workspace.read("1/U.npy"), workspace.read("plain/U.npy"));

    workspace.write("s", "info line\ncontinue\n");
    let alone = workspace.ok("debug v.toml --batch -x s").out;
    assert!(alone.contains("v.files/source/lu/split.S"), "{alone}");
}

#[test]
fn breakpoints_last_for_the_whole_run() {
    const LU: &str = "lu --random 64x64 --tiles 8";
    let workspace = workspace();
    let debug = |options: &str, script: &str| {
        workspace.write("s", script);
        let run = workspace.ok(&format!("{LU} --debug --batch -x s{options}"));
        assert_eq!(run.err, "");
        run.out
    };
    let sites = |out: &str| -> Vec<String> {
        let site = |line: &&str| line.split_once(": ").unwrap().1.to_owned();
        stops(out).iter().map(site).collect()
    };
    // The options find the same vertices in another way.
    let all = sites(&debug(" --vertex LuSplit", &"next-vertex\n".repeat(100)));
    let (_, tile) = all.last().unwrap().split_once(" on ").unwrap();
    let (tile, _) = tile.split_once(',').unwrap();
    let mut wanted = all.clone();
    wanted.retain(|site| site.contains(&format!("{tile},")));
    assert!(wanted.len() < all.len());

    let onward = "continue\n".repeat(2 * all.len() + 2);
    let out = debug("", &format!("break LuSplit worker 0 {tile}\n{onward}"));
    assert_eq!(sites(&out)[1..], wanted, "{out}");
    assert_eq!(out.matches("Breakpoint 1: [worker 0").count(), wanted.len());
    assert!(out.contains("without a further hit"), "{out}");
    assert!(out.ends_with(&workspace.ok(LU).out));

    // Hits add up over the tiles, and a watchpoint stays behind.
    let script = "break LuSplit worker 0 hit 3\nwatch $m0 if 0\nc\nc\ninfo breakpoints\n";
    let out = debug("", script);
    assert_eq!(sites(&out)[1..], all[2..3], "{out}");
    let (_, listing) = out.split_once("Num ").unwrap();
    assert!(!listing.contains("watchpoint"), "{out}");
}

#[test]
fn quitting_writes_no_result() {
    let workspace = workspace();
    let quit = workspace.ok(&format!("{LU} --debug -ex quit --json"));
    assert_eq!(quit.out, "{\"quit\":true}\n");
    assert_eq!(workspace.names(), ["a.txt", "b.txt"]);
}

#[test]
fn a_run_that_stops_offers_the_command_that_saves_its_vertex() {
    let workspace = workspace();
    let command = "lu --random 40x40 --tiles 1 --max-cycles 20000";
    let failed = workspace.fails(command, 1, "the cycle limit was reached on tile 0");
    assert!(failed.err.contains("; raise --max-cycles\n"));
    let offer = failed.err.split("run: ipu ").nth(1).unwrap().trim_end();
    assert!(offer.starts_with(&format!("{command} --save-vertex fault.toml")));
    workspace.fails(offer, 1, "--save-vertex fault-2.toml");
    workspace.fails("run fault.toml", 1, "fault.files/source/");

    let debugged = workspace.fails(&format!("{command} --debug"), 1, "the cycle limit");
    debugged.prints("The run ends in vertex");
}

#[test]
fn wrong_choices_and_paths_are_refused() {
    let workspace = workspace();
    for (options, message) in [
        (
            "--debug --vertex LuSplitw",
            "did you mean `LuSplit`? The classes are",
        ),
        ("--debug --phase panel", "did you mean `lu/panel`?"),
        (
            "--debug --on-tile 8",
            "no vertex on tile 8; the tiles are 0",
        ),
        ("--debug --nth 99999", "so there is no number 99999"),
        ("--debug --nth 0", "--nth"),
        ("--debug -x missing", "cannot read missing"),
        ("--vertex LuSplit", "--debug"),
        ("--batch", "need --debug"),
        ("--save-vertex a.txt", "ends in .toml"),
        ("--save-vertex v.toml --debug", "cannot be used with"),
    ] {
        workspace.fails(&format!("{LU} {options}"), 2, message);
    }
    assert_eq!(workspace.names(), ["a.txt", "b.txt"]);
}
