//! Scripts, exit statuses, JSON and Ctrl-C.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{Project, SUM, SUM_FIELDS, command};

const GREETING_LINES: usize = 3;

fn answers(screen: &str) -> Vec<&str> {
    screen.lines().skip(GREETING_LINES).collect()
}

#[test]
fn files_and_commands_run_in_order_before_standard_input() {
    let project = Project::sum();
    project
        .0
        .write("outer", "# A comment.\necho b\n\nsource inner\necho d\n");
    project.0.write("inner", "echo c");
    let arguments = ["k.toml", "-ex", "echo a", "-x", "outer", "--ex=echo e"];
    let (status, screen) = project.debug(&arguments, "echo f\nquit\necho g\n");
    let expected = ["a", "b", "c", "d", "e", "(ipu) echo f", "f", "(ipu) quit"];
    assert_eq!((status, answers(&screen)), (0, expected.into()));
}

#[test]
fn batch_reads_standard_input_only_without_a_script() {
    let project = Project::sum();
    let (_, screen) = project.debug(&["k.toml", "-batch", "-ex", "p 1"], "p 2\n");
    assert_eq!(answers(&screen), ["1 = 1"]);
    let (_, screen) = project.debug(&["k.toml", "--batch"], "p 2\n\n");
    assert_eq!(answers(&screen), ["2 = 2"]);
}

#[test]
fn a_script_carries_on_after_mistakes_and_names_their_lines() {
    let project = Project::sum();
    project
        .0
        .write("script", "stpe\nsource script\nsource absent\necho done\n");
    let (status, screen) = project.debug(&["k.toml", "--batch", "-ex", "source script"], "");
    let lines = answers(&screen);
    assert_eq!(
        lines[0],
        "script:1: error: unknown command `stpe`; did you mean `step`?"
    );
    assert_eq!(
        lines[1],
        "script:2: error: cannot read script: it sources itself"
    );
    assert!(lines[2].starts_with("script:3: error: cannot read absent"));
    assert_eq!(lines[3..5], ["done", "error: 3 commands were refused"]);
    assert_eq!(status, 2);
}

#[test]
fn the_status_of_a_batch_tells_how_the_code_did() {
    let status = |project: &Project, options: &[&str]| {
        project
            .debug(&[&["k.toml", "--batch"], options].concat(), "run\n")
            .0
    };
    assert_eq!(status(&Project::sum(), &[]), 0);
    assert_eq!(status(&Project::sum(), &["--max-cycles", "50"]), 1);
    assert_eq!(status(&Project::sum(), &["-x", "absent"]), 2);
    let unmet = format!("vertex = 'K'\n{SUM_FIELDS}\nexpect.fields.y = [10, 20, 30]");
    assert_eq!(status(&Project::new(SUM, &unmet), &[]), 1);
    assert_eq!(status(&Project::vertex("worker", "nonsense"), &[]), 1);
    let undefined = Project::vertex("worker", "brz $m1, 1f\n1: exitz $mzero");
    assert_eq!(status(&undefined, &[]), 1);
    assert_eq!(status(&undefined, &["--no-check"]), 0);
    assert_eq!(Project::sum().debug(&["absent.toml"], "").0, 2);
}

#[test]
fn a_line_that_is_too_long_is_refused_and_the_next_is_obeyed() {
    let padded = |bytes: usize| format!("p 1{}", " ".repeat(bytes - 3));
    Project::sum().converse(&[
        ("step", &["cycle 6"]),
        (&padded(65_536), &["error:", "64 KiB"]),
        (&padded(300_000), &["error:", "64 KiB"]),
        (&padded(65_535), &["1"]),
        ("step", &["cycle 12"]),
    ]);
    let input = format!("{}\np 6 * 7", padded(70_000));
    let (status, screen) = Project::sum().debug(&["k.toml", "--batch"], &input);
    assert!(status == 2 && screen.contains("= 42"), "{screen}");
}

#[test]
fn a_bare_source_and_an_inline_statement_can_be_debugged() {
    let project = Project::vertex("worker", "setzi $m0, VALUE\nexitz $mzero");
    let (_, screen) = project.debug(&["k.S", "--entry", "k", "-DVALUE=7"], "s\np $m0\n");
    assert!(screen.ends_with("$m0 = 7\n"), "{screen}");

    project.0.write(
        "k.cpp",
        "void f(int n) {\n  asm(\"add %[n], %[n], 5\" : [n] \"+r\"(n));\n}\n",
    );
    project.0.write(
        "k.toml",
        "sources = ['k.cpp']\nasm = 1\noperands.n = { type = 'int', data = 2 }",
    );
    project.converse(&[("p n", &["n = 2"]), ("c", &["n = 7"])]);
}

#[test]
fn json_is_one_object_with_the_stop_and_every_answer() {
    let report = |project: &Project, commands: &[&str], status| {
        let commands = commands.iter().flat_map(|command| ["-ex", command]);
        let arguments: Vec<_> = ["k.toml", "--json", "--batch"]
            .into_iter()
            .chain(commands)
            .collect();
        let output = command(project.0.path(), &arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let stopped = report(&Project::sum(), &["break loop", "run", "p $m2", "p"], 2);
    assert_eq!(stopped["cycles"], 18);
    assert_eq!(stopped["stop"]["reason"], "breakpoint");
    assert_eq!(stopped["stop"]["line"], 14);
    let printed = json!({"command": "p $m2", "output": "$m2 = 2\n", "error": null});
    assert_eq!(stopped["commands"][2], printed);
    assert!(stopped["commands"][3]["error"].is_string());

    let ended = report(&Project::sum(), &["run"], 0);
    assert_eq!(ended["cycles"], 138);
    assert_eq!(ended["fields"], json!({"y": [10, 32, 30]}));

    let faulty = Project::vertex("worker", "ld32 $m0, $mzero, 0\nexitz $mzero");
    let fault = &report(&faulty, &["run"], 1)["fault"];
    assert_eq!(
        (&fault["kind"], &fault["line"]),
        (&json!("INVALID_ADDR"), &json!(2))
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_interrupts_an_endless_loop_and_the_debugger_carries_on() {
    use std::io::{BufRead, BufReader, Write};

    let project = Project::vertex("multi", "bri k");
    let mut debugger = command(project.0.path(), &["k.toml"]);
    let mut child = debugger.stdout(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"continue\np 6 * 7\n")
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line == "(ipu) continue"));
    let mut shell = std::process::Command::new("sh");
    let signalled = shell
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status();
    assert!(signalled.unwrap().success());
    let rest: Vec<_> = lines.collect();
    assert!(rest[0].starts_with("Interrupted"), "{rest:?}");
    assert_eq!(rest.last().unwrap(), "6 * 7 = 42");
    assert!(child.wait().unwrap().success());
}
