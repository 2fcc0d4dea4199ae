//! Which instruction and which cause a report names.

use crate::workspace::Workspace;

/// A vertex with the halves of a bundle on lines 4 and 5.
fn bundle(kind: &str, main: &str, aux: &str, case: &str) -> Workspace {
    Workspace::vertex(kind, &format!("{{\n{main}\n{aux}\n}}\nexitz $mzero"), case)
}

#[test]
fn a_fault_names_the_half_of_the_bundle_that_raised_it() {
    let invalid = "f32div $a0, $azero, $azero";
    for (main, aux, line) in [
        ("nop", invalid, 5),
        ("nop", "uget $a0, 0xfe", 5),
        ("ld32 $m0, $mzero, 0", "fnop", 4),
    ] {
        let project = bundle("worker", main, aux, "fp = ['trap-invalid']");
        assert_eq!(project.json("k.toml", 1)["fault"]["line"], line, "{aux}");
        project.ipu("run k.toml").says(&format!("k.S:{line}:"));
    }
}

#[test]
fn a_finding_names_the_half_of_the_bundle_that_it_is_about() {
    let trap = bundle(
        "worker",
        "nop",
        "f32add $a0, $a1, $a1",
        "fp = ['trap-invalid']",
    );
    assert_eq!(trap.json("k.toml --check", 1)["findings"][0]["line"], 5);

    let body =
        "{\nld32 $m0, $mvertex_base, 0\nf32add $a0, $a1, $a1\n}\nst32 $a0, $m0, 0\nexitz $mzero";
    let stored = Workspace::vertex(
        "worker",
        body,
        "[fields]\nx = { type = 'Output<float>', data = 0 }",
    );
    let finding = &stored.json("k.toml --check", 1)["findings"][0];
    assert_eq!([&finding["line"], &finding["related"]["line"]], [7, 5]);

    let source = "void f() { asm(R\"({\nsetzi $m1, 1\nsetzi $a1, 1\n})\"); }";
    let project = Workspace::new(&[
        ("f.cpp", source),
        ("f.toml", "sources = ['f.cpp']\nasm = 1"),
    ]);
    let findings = &project.json("f.toml --check", 1)["findings"];
    assert_eq!([&findings[0]["line"], &findings[1]["line"]], [2, 3]);
}

#[test]
fn a_bundle_in_the_supervisor_is_called_worker_code() {
    let project = bundle("supervisor", "setzi $m1, 1", "setzi $a0, 1", "");
    let report = project.ipu("run k.toml").exits(1);
    report
        .says("a supervisor cannot execute")
        .says("this is worker code");
}
