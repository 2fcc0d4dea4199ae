//! The transcripts of the manual, run as they are printed.

use std::fs;
use std::path::Path;

use super::{PROMPT, debug_in};

#[test]
fn the_manual_shows_what_the_debugger_prints() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("docs/debugging.md")).unwrap();
    let blocks = manual.split("```console\n").skip(1);
    let shown: String = blocks
        .map(|block| block.split_once("```").unwrap().0)
        .collect();

    // A session starts at a shell command, and goes on through the blocks that follow.
    let sessions: Vec<_> = shown.split("$ ipu debug ").skip(1).collect();
    assert!(sessions[0].contains("(ipu) watch") && sessions[0].contains("(ipu) reverse-continue"));
    for session in sessions {
        let (arguments, transcript) = session.split_once('\n').unwrap();
        let typed = transcript
            .lines()
            .filter_map(|line| line.strip_prefix(PROMPT.trim_end()));
        let input: String = typed.map(|line| format!("{}\n", line.trim())).collect();
        let arguments: Vec<_> = arguments.split(' ').collect();
        let (status, screen) = debug_in(&root.join("examples/tally"), &arguments, &input);
        let screen: String = screen
            .lines()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect();
        assert!(screen == transcript, "the manual should say\n{screen}");
        assert_eq!(status, 0);
    }
}

#[test]
fn the_cure_of_the_tutorial_works() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/tally");
    let source = fs::read_to_string(example.join("tally.S")).unwrap();
    let case = fs::read_to_string(example.join("tally.toml")).unwrap();
    let workspace = crate::workspace::Workspace::new(&[
        (
            "tally.S",
            &source.replace("mov $left, $bins", "add $left, $bins, -1"),
        ),
        // The loop that clears is one pass of two slots shorter.
        ("tally.toml", &case.replace("384", "372")),
    ]);
    workspace.ok("run tally.toml -D CAPACITY=4 --check");
}
