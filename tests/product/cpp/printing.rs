//! `printf`, `assert`, `abort` and `exit` in cases.

use serde_json::json;

use crate::workspace::Workspace;

/// The `assert` is on line 11.
const TALK: &str = r#"#include <cassert>
#include <cstdio>
#include <cstdlib>
struct Workers : MultiVertex {
  int mode;
  void compute(unsigned w) {
    printf("%u %.2f %lld %s", w, w / 4.0f, 1ll << (32 + w), "%d");
    putchar('a' + w), puts("!");
    assert(mode != 1 || w < 4);
    if (mode == 2) abort();
    if (mode == 3) exit(7);
  }
};
struct Boss : SupervisorVertex {
  int mode;
  void compute() { printf("%g\n", mode / 8.0); }
};"#;
const LAST: &str = "[tile 9, worker 5] 5 1.25 137438953472 %df!\n";

fn project(vertex: &str, mode: u32) -> Workspace {
    let case = format!("sources = ['k.cpp']\nvertex = '{vertex}'\nlaunch.tile = 9");
    Workspace::cpp(TALK, &format!("{case}\nfields.mode.data = {mode}\n"))
}

#[test]
#[ignore = "needs clang"]
fn every_command_shows_the_lines() {
    let project = project("Workers", 0);
    let checked = project.clean_run();
    let fast = project.ok("run k.toml --json").json();
    assert_eq!(checked, fast);
    let lines = fast["printed"]["lines"].as_array().unwrap();
    assert_eq!(lines.len(), 6);
    assert_eq!(lines[1]["context"], "worker 1");
    assert_eq!(lines[1]["text"], "1 0.25 8589934592 %db!");
    project.ok("run k.toml").prints(LAST);
    project.ok("test k.toml").prints(LAST);
    let tested = project.ok("test k.toml --json").json();
    assert_eq!(tested["cases"][0]["points"][0]["printed"], fast["printed"]);
    project.write("script", "continue\ninfo program\nrun\n");
    let session = project.ipu("debug k.toml --batch -x script").out;
    assert_eq!(session.matches(LAST).count(), 2, "{session}");
}

#[test]
#[ignore = "needs clang"]
fn the_supervisor_prints_and_computes_doubles() {
    let line = &project("Boss", 3).clean_run()["printed"]["lines"][0];
    assert_eq!(line["context"], "supervisor");
    assert_eq!(line["text"], "0.375");
}

#[test]
#[ignore = "needs clang"]
fn a_stop_is_a_fault_at_the_line_of_the_call() {
    for (mode, context, words) in [
        (1, "worker 4", "`mode != 1 || w < 4` is false at k.cpp:11"),
        (2, "worker 0", "abort() was called"),
        (3, "worker 0", "exit(7) was called"),
    ] {
        let project = project("Workers", mode);
        let report = project.fails("run k.toml --json", 1, words).json();
        let fault = &report["fault"];
        assert_eq!(fault["line"], json!(10 + mode));
        assert_eq!(fault["context"], context);
        let tested = project.ipu("test k.toml").exits(1);
        tested.prints(words).prints("[tile 9, worker 0] 0 0.00");
    }
}
