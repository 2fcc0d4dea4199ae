//! What the output of a command may replace.

use crate::workspace::Workspace;

const SOURCE: &str = "// A vertex.\n.globl k\nk: exitz $mzero\n";
const CASE: &str = "sources = ['k.S']\nvertex = 'k'\n";

/// Each command, which lacks only the name of its output, and a name for that.
const WRITERS: [(&str, &str); 7] = [
    ("asm k.S -o", "other.o"),
    ("link k.o --entry k -o", "k.elf"),
    ("asm -E k.S -o", "expanded.s"),
    ("run k.toml --trace", "k.txt"),
    ("run k.toml --profile", "k.html"),
    ("run k.toml --perfetto", "k.json"),
    ("test k.toml --junit", "k.xml"),
];

fn workspace() -> Workspace {
    let workspace = Workspace::new(&[("k.S", SOURCE), ("k.toml", CASE)]);
    workspace.ok("asm k.S -o k.o");
    workspace
}

#[test]
fn an_output_replaces_only_its_own_kind() {
    let workspace = workspace();
    let mine = [
        ("mine.toml", CASE),
        ("mine.S", "nop"),
        ("mine.s", SOURCE),
        ("mine.html", "<!DOCTYPE html>"),
    ];
    mine.iter()
        .for_each(|(name, text)| workspace.write(name, text));
    for (command, name) in WRITERS {
        workspace.write(name, "");
        workspace.ok(&format!("{command} {name}"));
        workspace.ok(&format!("{command} {name}"));
    }
    for (command, own) in WRITERS {
        for (name, _) in WRITERS
            .map(|it| (it.1, ""))
            .iter()
            .chain(&mine)
            .filter(|it| it.0 != own)
        {
            let before = workspace.read(name);
            workspace.fails(&format!("{command} {name}"), 2, "exists and is not");
            assert_eq!(workspace.read(name), before);
        }
    }
    workspace.write("out/X.npy", "notes");
    workspace.write("out/x.npy", "notes");
    workspace.fails(
        "solve --random 2x2 --tiles 2 --out out",
        2,
        "is not a .npy array",
    );
}

#[test]
fn no_output_is_written_if_one_is_refused() {
    let workspace = workspace();
    let before = workspace.names();
    workspace.fails(
        "run k.toml --trace t --profile p --perfetto k.S/j",
        2,
        "cannot write",
    );
    workspace.fails(
        "run k.toml --profile p --trace missing/t",
        2,
        "cannot write",
    );
    workspace.fails(
        "test k.toml --profile p --junit k.o",
        2,
        "exists and is not",
    );
    assert_eq!(workspace.names(), before);
}

#[cfg(unix)]
#[test]
fn a_directory_that_takes_no_file_is_found_before_the_work() {
    let workspace = workspace();
    std::os::unix::fs::symlink("gone/deeper", workspace.path().join("out")).unwrap();
    // The work would fail for a reason of its own.
    workspace.write("singular.txt", "1 1\n1 1\n");
    workspace.write("b.txt", "1\n2\n");
    workspace.fails("solve singular.txt b.txt --out out", 2, "cannot write");
}
