//! Reports and blessed counts name the compiler.

use super::{SCALE, SCALE_CASE};
use crate::workspace::Workspace;

fn compiler(project: &Workspace) -> String {
    let name = project.clean_run()["compiler"].as_str().unwrap().to_owned();
    assert!(name.starts_with("ipu ") && name.contains("clang"), "{name}");
    name
}

#[test]
#[ignore = "needs clang"]
fn every_report_names_the_compiler() {
    let project = Workspace::cpp(SCALE, SCALE_CASE);
    project.write("slow.toml", format!("optimize = 0\n{SCALE_CASE}"));
    let name = compiler(&project);
    for command in [
        "run k.toml --profile p.html --perfetto p.json",
        "test k.toml --junit junit.xml",
        "compare slow.toml k.toml",
    ] {
        project.ok(command).prints(&name);
        project.ok(&format!("{command} --json")).prints(&name);
    }
    assert_eq!(crate::profile::data(&project)["compiler"], name);
    for file in ["p.json", "junit.xml"] {
        assert!(project.text(file).contains(&name), "{file}");
    }
    let comparison = project.ok("compare slow.toml k.toml --json").json();
    assert!(comparison["old_cycles"].as_u64() > comparison["new_cycles"].as_u64());
}

#[test]
#[ignore = "needs clang"]
fn a_count_that_was_blessed_under_another_compiler_is_reported_as_such() {
    let project = Workspace::cpp(SCALE, SCALE_CASE);
    let name = compiler(&project);
    project.ok("test k.toml --bless");
    let blessed = project.text("k.toml");
    assert!(blessed.contains(&format!("compiler = \"{name}\"")));
    project.ok("test k.toml").prints("1 passed\n");

    let change = format!("blessed under the compiler old, and this code is from {name}");
    project.edit("k.toml", &name, "old");
    project
        .ok("test k.toml")
        .prints("still hold")
        .prints(&change);
    project.ok("test k.toml --bless");
    assert_eq!(project.text("k.toml"), blessed);

    project.edit("k.toml", &name, "old");
    project.edit("k.toml", "cycles = ", "cycles = 1");
    project.ipu("test k.toml").exits(1).prints(&change);
    project.edit("k.toml", "compiler = ", "# ");
    project.fails("run k.toml", 1, "blessed without our compiler");
}

#[test]
#[ignore = "needs clang"]
fn errors_findings_and_profiles_name_cpp_lines() {
    let project = Workspace::cpp(SCALE, SCALE_CASE);
    let profile = project.ok("run k.toml --profile p.html").prints("k.cpp:9");
    assert!(!profile.out.contains("built-in"), "{}", profile.out);

    project.edit("k.cpp", "i < x.size()", "i <= x.size()");
    let report = project.ipu("run k.toml --check --json").exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(
        (finding["file"].as_str(), finding["line"].as_u64()),
        (Some("k.cpp"), Some(9))
    );

    project.edit("k.cpp", "a * x", "b * x");
    let report = project.ipu("run k.toml --json").exits(1).json();
    assert_eq!(report["diagnostics"][0]["line"], 9);
    project.ipu("test k.toml").exits(1).prints("k.cpp:9");
}

#[test]
#[ignore = "needs clang"]
fn the_line_that_calls_the_runtime_is_blamed_and_charged_for_it() {
    let source = "#include <cmath>
    struct K : Vertex {
      Input<Vector<float>> x; Output<Vector<float>> y; int bytes;
      void compute() {
        memcpy(&y[0], &x[0], bytes);
        y[1] = std::sin(x[1]);
      }
    };";
    let case =
        "sources = ['k.cpp']\nvertex = 'K'\n[fields]\nx.data = [1, 2]\ny.len = 2\nbytes.data = 8";
    let project = Workspace::cpp(source, case);
    let lines = project.ok("compare k.toml k.toml --json").json()["lines"].clone();
    let lines = Vec::from_iter(lines.as_array().unwrap().iter().map(|it| &it["new"]));
    assert!(lines.iter().all(|it| it["file"] == "k.cpp"), "{lines:?}");
    let hottest = lines.iter().max_by_key(|it| it["cycles"].as_u64()).unwrap();
    assert_eq!(hottest["line"], 8);

    project.write("k.toml", case.replace("= 8", "= 16"));
    let report = project.ipu("run k.toml --check --json").exits(1).json();
    assert_eq!(report["findings"][0]["line"], 7);
    project.write("k.toml", case.replace("= 8", "= 1600000"));
    let report = project.ipu("run k.toml --json").exits(1).json();
    assert_eq!(report["fault"]["line"], 7);
    project
        .fails("run k.toml", 1, "--> k.cpp:7")
        .says("(memcpy+");
}
