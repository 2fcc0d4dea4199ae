//! The commands of the manual and of every `--help` run, and the manual's links lead somewhere.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::workspace::Workspace;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const TUTORIALS: [&str; 2] = ["debugging.md", "debugging-cpp.md"];
const STATEMENTS: &str = r#"void f(int n) {
  asm("add %[n], %[n], 1" : [n] "+r"(n));
  asm("add %[n], %[n], 2" : [n] "+r"(n));
  asm("add %[n], %[n], 3" : [n] "+r"(n));
}"#;
const MATRIX: &str = "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n2 1 1\n2 2 4\n";

fn files(directory: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(directory)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = ["", "docs", "docs/instructions"]
        .into_iter()
        .flat_map(files);
    let pages = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The files that the examples speak of.
fn reader() -> Workspace {
    let workspace = Workspace::new(&[
        ("kernel.S", "start: exitz $mzero"),
        ("dot.S", ".globl _Z3dotPfS_j\n_Z3dotPfS_j: br $lr"),
        ("codelets.cpp", STATEMENTS),
        ("setup.gdb", "step\n"),
        ("A.mtx", MATRIX),
        ("b.csv", "2\n9\n"),
        ("layer.smtx", "2, 2, 2\n0 1 2\n1 0\n"),
        ("data.csv", "name,age\na,12\nb,47\n"),
    ]);
    for (example, places) in [
        (
            "examples/axpy",
            &["examples/axpy", ".", "old", "kernels"][..],
        ),
        ("examples/blur", &["examples/blur"]),
        ("examples/tally", &["examples/tally"]),
    ] {
        for path in files(example) {
            let name = path.file_name().unwrap().display();
            for place in places {
                workspace.write(&format!("{place}/{name}"), fs::read(&path).unwrap());
            }
        }
    }
    workspace.write("blur.cpp", workspace.read("examples/blur/blur.cpp"));
    workspace.ok("asm axpy.S -o axpy.o");
    workspace.ok("link axpy.o -o axpy.elf");
    let b = ipu_devtools::npy::write(ipu_host::Scalar::I32, &[2, 1], &[2, 0, 0, 0, 9, 0, 0, 0]);
    workspace.write("B.npy", b.unwrap());
    crate::package::add_sample(&workspace);
    workspace
}

/// Runs a line in a shell, and returns what it prints. `shown` is the manual's transcript, if any:
/// its lines at the debugger's prompt are typed, and the line may fail only if it has an error.
#[track_caller]
fn shell(workspace: &Workspace, line: &str, shown: &str) -> String {
    let typed = shown.split_inclusive('\n');
    let typed = String::from_iter(typed.filter_map(|it| it.strip_prefix("(ipu) ")));
    let script = format!("ipu() {{ \"$0\" \"$@\"; }}; printf %s \"$1\" | {line}");
    let output = workspace
        .launcher("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_ipu"), &typed])
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() {
        return out;
    }
    assert!(shown.contains("error: "), "{line}\n{out}{err}");
    out + err.split("Finished in ").next().unwrap()
}

#[test]
fn every_help_has_examples_that_run() {
    let help = Workspace::new(&[]).ok("--help").out;
    let listed = help.split_once("Commands:\n").unwrap().1.lines();
    let listed = listed.filter(|line| !line.starts_with("   "));
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(commands.filter(|&command| command != "help").chain([""]));
    assert!(commands.contains(&"run") && commands.contains(&"spmm"));
    for command in commands.into_iter().filter(|&command| command != "cc") {
        run_examples(command, &reader().without_clang());
    }
}

#[test]
#[ignore = "needs clang"]
fn the_help_of_cc_has_examples_that_run() {
    run_examples("cc", &reader());
}

fn run_examples(command: &str, workspace: &Workspace) {
    let help = shell(workspace, &format!("ipu {command} --help"), "");
    let (_, examples) = help.split_once("\nExamples").unwrap_or_default();
    let start = format!("  ipu {command}");
    let examples = Vec::from_iter(examples.lines().filter(|line| line.starts_with(&start)));
    assert!(
        !examples.is_empty(),
        "`ipu {command} --help` has no example"
    );
    for example in examples {
        shell(workspace, example.trim().split("  ").next().unwrap(), "");
    }
}

#[test]
fn the_commands_of_the_manual_run_and_print_what_it_shows() {
    let count: usize = pages()
        .iter()
        .map(|(path, page)| replay(path, page, false))
        .sum();
    assert!(count >= 20, "only {count} commands were found");
}

#[test]
#[ignore = "needs clang"]
fn so_do_those_that_need_clang() {
    let pages = pages().into_iter().filter(|it| it.1.contains(" clang\n"));
    let count: usize = pages.map(|(path, page)| replay(&path, &page, true)).sum();
    assert!(count >= 10, "only {count} commands were found");
}

/// Whether `out` is the transcript, in which `...` stands for any text.
pub fn is_shown(out: &str, transcript: &str) -> bool {
    let Some((start, rest)) = transcript.split_once("...") else {
        return out == transcript;
    };
    let rest = rest
        .strip_prefix('\n')
        .filter(|_| start.ends_with('\n'))
        .unwrap_or(rest);
    out.strip_prefix(start).is_some_and(|out| {
        (0..=out.len()).any(|at| out.get(at..).is_some_and(|out| is_shown(out, rest)))
    })
}

/// Follows a page from the top, and counts its commands. A block whose first line names a file
/// writes or patches it. One with `clang` after its language needs that, and is otherwise skipped.
fn replay(path: &Path, page: &str, has_clang: bool) -> usize {
    let mut count = 0;
    let workspace = LazyCell::new(|| {
        let workspace = reader();
        // One of these cases fails on purpose, and other pages test all that they find.
        if path.ends_with("exchange.md") {
            for file in files("examples/exchange") {
                let name = format!("examples/exchange/{}", file.file_name().unwrap().display());
                workspace.write(&name, fs::read(&file).unwrap());
            }
        }
        match has_clang {
            true => workspace,
            false => workspace.without_clang(),
        }
    });
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let language = language
            .strip_suffix(" clang")
            .filter(|_| has_clang)
            .unwrap_or(language);
        let (first, rest) = text.split_once('\n').unwrap();
        match (language, first.split_once(' ').unwrap_or_default()) {
            ("asm" | "cpp" | "toml", ("//" | "#", name)) => workspace.write(name, text),
            ("diff", ("---", name)) => {
                let [old, new] = ['+', '-'].map(|sign| {
                    let kept = rest
                        .split_inclusive('\n')
                        .filter(|it| !it.starts_with(sign));
                    String::from_iter(kept.map(|line| &line[1..]))
                });
                let source = workspace.text(name);
                workspace.write(name, source.replace(&old, &new));
            }
            ("sh", _) => {
                for line in text.replace("cargo run --release --", "ipu").lines() {
                    if let Some(("ipu" | "mkdir" | "cp", _)) = line.split_once(' ') {
                        shell(&workspace, line, "");
                        count += 1;
                    }
                }
            }
            // The debugger's tutorials span many blocks, and have tests of their own.
            ("console", _) if !TUTORIALS.iter().any(|it| path.ends_with(it)) => {
                let out = shell(&workspace, first.strip_prefix("$ ").unwrap(), rest);
                assert!(is_shown(&out, rest), "{first}\n{out}");
                count += 1;
            }
            _ => {}
        }
    }
    count
}

/// The fragment that leads to a heading.
fn anchor(heading: &str) -> String {
    let text = heading.trim_start_matches('#').trim().to_lowercase();
    let kept = text
        .chars()
        .filter(|&it| it.is_alphanumeric() || " -_".contains(it));
    kept.collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_is_linked() {
    let mut unlinked = Vec::from_iter(pages().into_iter().map(|(path, _)| path));
    for (path, page) in pages() {
        let prose = String::from_iter(page.split("```").step_by(2));
        let prose = String::from_iter(prose.split('`').step_by(2));
        let links = prose.split("](").skip(1);
        let links = links.map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => path.clone(),
                _ => path.with_file_name(file),
            };
            let broken = format!("{} links to {link}", path.display());
            let text = fs::read(&target).expect(&broken);
            let text = String::from_utf8_lossy(&text);
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            assert!(
                fragment.is_empty() || headings.any(|it| anchor(it) == fragment),
                "{broken}"
            );
            if !file.is_empty() {
                unlinked.retain(|page| *page != target);
            }
        }
    }
    assert_eq!(unlinked, [Path::new(ROOT).join("README.md")]);
}

#[test]
fn crates_depend_as_the_architecture_says() {
    let page = include_str!("../../docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| `"));
    let rows = Vec::from_iter(rows.take_while(|line| !line.is_empty()));
    let manifest =
        |directory: &str| fs::read_to_string(Path::new(ROOT).join(directory).join("Cargo.toml"));
    assert_eq!(
        rows.len(),
        2 + manifest("").unwrap().matches("{ path = ").count()
    );
    for row in rows {
        let name = row.split('`').nth(1).unwrap();
        let manifest = manifest(if name == "ipu" { "" } else { name }).unwrap();
        let (_, section) = manifest.split_once("\n[dependencies]\n").unwrap();
        let lines = section.lines().take_while(|line| !line.starts_with('['));
        let used = lines.filter_map(|line| line.strip_prefix("ipu-")?.split('.').next());
        let said = row
            .rsplit('|')
            .nth(1)
            .unwrap()
            .split('`')
            .skip(1)
            .step_by(2);
        assert_eq!(Vec::from_iter(used), Vec::from_iter(said), "{name}");
    }
}
