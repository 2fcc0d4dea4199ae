//! The transcripts of the manual, run as they are printed.

use std::fs;
use std::path::Path;

use super::{PROMPT, debug_in};

const SHELL: &str = "$ ipu debug ";

#[test]
fn the_manual_shows_what_the_debugger_prints() {
    replay("debugging.md", "```console\n", "tally");
}

#[test]
#[ignore = "needs clang"]
fn so_does_its_page_on_cpp() {
    replay("debugging-cpp.md", "```console clang\n", "peaks");
}

/// One session goes on through all the blocks of a page. `IPU_BLESS=1` rewrites their outputs.
fn replay(page: &str, opening: &str, example: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = root.join("docs").join(page);
    let manual = fs::read_to_string(&path).unwrap();
    let mut parts = manual.split(opening);
    let mut current = parts.next().unwrap().to_owned();
    let blocks: Vec<_> = parts.map(|it| it.split_once("```").unwrap()).collect();

    let typed = |block: &str| -> Vec<String> {
        let commands = block.lines().filter_map(|line| line.strip_prefix(PROMPT));
        commands.map(|command| format!("{command}\n")).collect()
    };
    let input: String = blocks.iter().flat_map(|(block, _)| typed(block)).collect();
    assert!(input.contains("watch ") && input.contains("reverse-continue"));
    let shell = blocks[0].0.lines().next().unwrap();
    let arguments: Vec<_> = shell.strip_prefix(SHELL).unwrap().split(' ').collect();
    let (status, screen) = debug_in(&root.join("examples").join(example), &arguments, &input);
    assert_eq!(status, 0);

    let mut answers = screen.split(PROMPT);
    let mut greeting = Some(format!("{shell}\n{}", answers.next().unwrap()));
    for (block, prose) in blocks {
        current += opening;
        current.extend(greeting.take());
        for answer in answers.by_ref().take(typed(block).len()) {
            current.extend([PROMPT, answer]);
        }
        current.extend(["```", prose]);
    }
    if std::env::var_os("IPU_BLESS").is_some() {
        fs::write(&path, &current).unwrap();
    } else {
        assert!(
            manual == current,
            "run `IPU_BLESS=1 cargo test --test product tutorial -- --include-ignored`; the debugger prints\n{screen}"
        );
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

#[test]
#[ignore = "needs clang"]
fn the_cpp_example_passes_and_so_does_its_cure_where_it_fails() {
    let source = include_str!("../../../examples/peaks/peaks.cpp");
    let case = include_str!("../../../examples/peaks/peaks.toml");
    let workspace =
        crate::workspace::Workspace::new(&[("peaks.cpp", source), ("peaks.toml", case)]);
    workspace.ok("test peaks.toml");
    workspace.fails("run peaks.toml -D THRESHOLD=3 --check", 1, "peaks.cpp:12");
    workspace.write("peaks.cpp", source.replace("y.size();", "y.size() - 1;"));
    workspace.ok("run peaks.toml -D THRESHOLD=3 --check");
}
