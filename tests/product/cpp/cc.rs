//! `ipu cc`.

use super::{SCALE, SCALE_CASE};
use crate::workspace::Workspace;

const INSTANCES: &str = "\ntemplate struct Scale<int>;\ntemplate struct Scale<float>;";

#[test]
#[ignore = "needs clang"]
fn its_objects_and_assembly_run_as_the_source_does() {
    let project = Workspace::cpp(&[SCALE, INSTANCES].concat(), SCALE_CASE);
    let direct = project.clean_run();
    project.ok("cc k.cpp -o k.o");
    project.ok("cc k.cpp -S -o k.s");
    project.ok("link k.o -o k.elf --entry Scale<int>");
    assert_eq!(project.ok("cc k.cpp -S").out, project.text("k.s"));
    let project = project.without_clang();
    for product in ["k.o", "k.s", "k.elf"] {
        let sources = format!("'k.cpp', '{product}'");
        project.write("k.toml", SCALE_CASE.replace("'k.cpp'", &sources));
        let report = project.clean_run();
        for key in ["fields", "cycles", "compiler"] {
            assert_eq!(report[key], direct[key], "{product}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn objects_that_share_inline_functions_and_the_runtime_link() {
    let shared = "#include <cmath>\n__attribute__((noinline)) inline float wave(float x) { return std::sin(x); }\n";
    let a = "float b(float);\nextern \"C\" float a(float x) { return wave(x) + b(x); }";
    let case = "sources = ['all.elf']\nfunction = 'a'\nreturns = 'float'
        arguments.x = { type = 'float', data = 1 }
        expect.fields.result = { data = 1.7507684, tolerance = { ulp = 4 } }";
    let project = Workspace::cpp(&[shared, a].concat(), case);
    project.write(
        "b.cpp",
        [shared, "float b(float x) { return wave(x + 1); }"].concat(),
    );
    project.ok("cc k.cpp -o k.o");
    project.ok("cc b.cpp -o b.o");
    project.ok("link k.o b.o -o all.elf");
    project.clean_run();
}

#[test]
#[ignore = "needs clang"]
fn options_choose_what_is_compiled_and_how() {
    let project = Workspace::cpp(&[SCALE, INSTANCES, "\n#include <extra.h>"].concat(), "");
    project.write(
        "include/extra.h",
        "#ifdef MORE\ntemplate struct Scale<MORE>;\n#endif",
    );
    project.fails("cc k.cpp", 1, "extra.h");
    let entries = |options: &str| {
        let report = project
            .ok(&format!("cc k.cpp -I include --json{options}"))
            .json();
        let symbols = report["symbols"].as_array().unwrap().iter();
        let entries = symbols.filter_map(|it| it.as_str()?.strip_prefix("__runCodelet_Scale___"));
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable();
        entries.join(" ")
    };
    assert_eq!(entries(""), "float int");
    assert_eq!(entries(" -D MORE=half"), "float half int");
    assert_eq!(entries(" --vertex Scale<short>"), "short");
    project.fails("cc k.cpp -I include --vertex Absent", 2, "Absent");

    let [slow, fast] =
        ["-O0", "-O2"].map(|it| project.ok(&format!("cc k.cpp -I include -S {it}")).out);
    assert_ne!(slow, fast);
    project
        .ok("cc k.cpp -I include --dump clang")
        .prints("define ");
    project.fails("cc k.cpp --dump nothing", 2, "select");
}

#[test]
#[ignore = "needs clang"]
fn an_output_replaces_only_its_own_kind() {
    let project = Workspace::cpp(&[SCALE, INSTANCES, "\n#include \"own.h\""].concat(), "");
    project.write("own.h", "");
    project.write("mine.s", "start: exitz $mzero");
    project.fails("cc k.cpp -S -o k.cpp", 2, "is an input");
    project.fails("cc k.cpp -o own.h", 2, "is an input");
    project.fails("cc k.cpp -S -o mine.s", 2, "exists and is not");
    project.fails("cc k.cpp -o mine.s", 2, "exists and is not");
    for command in ["cc k.cpp -S -o k.s", "cc k.cpp -o k.o"] {
        project.ok(command);
        project.ok(command);
    }
    let object = project.read("k.o");
    project.write("own.h", "wrong");
    project.fails("cc k.cpp -o k.o", 1, "own.h:1");
    assert_eq!(project.read("k.o"), object);
}
