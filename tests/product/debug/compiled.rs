//! Frames, steps and breakpoints in compiled C++.

use super::Project;
use crate::workspace::Workspace;

const CALLS: &str = "#include <poplar/Vertex.hpp>
using namespace poplar;
namespace maths {
__attribute__((always_inline)) inline int twice(int v) {
  int doubled = v * 2;
  return doubled + 1;
}
}
__attribute__((noinline)) int fact(int n) {
  if (n <= 1)
    return 1;
  int inner = fact(n - 1);
  return inner * n + inner / n;
}
struct K : Vertex {
  Input<Vector<int>> x;
  Output<Vector<int>> y;
  void compute() {
    for (unsigned i = 0; i < x.size(); ++i) {
      int odd = maths::twice(x[i]);
      int product = fact(odd);
      y[i] = product / x[i];
    }
  }
};
";

/// The vertex `K` of a file, with `x` = 1, 2, 3 and so on.
fn project(source: &str, optimize: u8, len: usize) -> Project {
    let x = Vec::from_iter(1..=len);
    let case = format!(
        "sources = ['k.cpp']\nvertex = 'K'\noptimize = {optimize}
        fields.x = {{ data = {x:?} }}\nfields.y = {{ len = {len} }}"
    );
    Project(Workspace::new(&[("k.cpp", source), ("k.toml", &case)]))
}

/// The lines that a command stops at, from the first stop at `start` on.
fn walk(project: &Project, start: &str, command: &str, count: usize) -> Vec<u64> {
    let line = |count| {
        let script = format!("tbreak {start}\nrun\n{command} {count}\n");
        project.0.write("script", script);
        let report = project.0.ok("debug k.toml --batch -x script --json").json();
        report["stop"]["line"].as_u64().unwrap()
    };
    (1..=count).map(line).collect()
}

/// How often a run stops at a breakpoint.
fn stops(project: &Project, location: &str) -> usize {
    let script = format!("break {location}\nrun\n{}", "continue\n".repeat(40));
    let (_, screen) = project.debug(&["k.toml"], &script);
    assert!(screen.contains("The run has finished"), "{screen}");
    screen.matches("Breakpoint 1: ").count()
}

#[test]
#[ignore = "needs clang"]
fn steps_follow_the_source_in_both_directions() {
    let project = project(CALLS, 0, 3);
    assert_eq!(walk(&project, "K", "next", 6), [19, 20, 21, 22, 19, 20]);
    assert_eq!(
        walk(&project, "20", "step", 11),
        [5, 6, 21, 10, 12, 10, 12, 10, 11, 14, 13]
    );
    // The division calls the runtime, and `x[i]` is a function of our headers.
    assert_eq!(walk(&project, "22", "step", 2), [19, 20]);
    assert_eq!(walk(&project, "12", "next", 3), [13, 14, 22]);
    assert_eq!(walk(&project, "22", "reverse-next", 3), [21, 20, 19]);
    assert_eq!(walk(&project, "22", "reverse-step", 2), [14, 13]);
}

#[test]
#[ignore = "needs clang"]
fn each_frame_of_a_recursion_has_its_own_variables() {
    project(CALLS, 0, 3).converse(&[
        ("break 11", &["fact at k.cpp:11"]),
        ("run", &["Breakpoint 1"]),
        ("continue", &["Breakpoint 1"]),
        (
            "bt",
            &[
                "#0 fact at k.cpp:11",
                "#4 fact at k.cpp:12",
                "#5 K::compute at k.cpp:21",
            ],
        ),
        ("p n", &["n = 1"]),
        ("up 3", &["#3 fact"]),
        ("p n", &["n = 4"]),
        ("p $m0", &["error:"]),
        ("frame 5", &["K::compute"]),
        ("p odd", &["odd = 5"]),
        ("p x[i]", &["= 2"]),
        ("p n", &["error:"]),
        ("frame 2", &["#2"]),
        ("finish", &["fact at k.cpp:12"]),
        ("p n", &["n = 4"]),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn an_inlined_call_is_a_frame_that_can_be_entered_and_left() {
    for optimize in [0, 2] {
        project(CALLS, optimize, 3).converse(&[
            ("tbreak maths::twice", &["maths::twice at k.cpp:5"]),
            ("run", &["maths::twice at k.cpp:5"]),
            (
                "bt",
                &[
                    "#0 maths::twice at k.cpp:5 (inlined)",
                    "#1 K::compute at k.cpp:20",
                ],
            ),
            ("up", &["#1 K::compute"]),
            ("down", &["#0"]),
            ("reverse-finish", &["K::compute at k.cpp:20"]),
            ("bt", &["#0 K::compute at k.cpp:20"]),
            ("step", &["maths::twice at k.cpp:5"]),
            ("finish", &["K::compute at k.cpp:2"]),
        ]);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_breakpoint_stops_once_in_each_pass() {
    for optimize in [0, 2] {
        let project = project(CALLS, optimize, 3);
        // `fact` is called with 3, 5 and 7.
        for (location, passes) in [
            ("K::compute", 1),
            ("compute", 1),
            ("20", 3),
            ("21", 3),
            ("22", 3),
            ("twice", 3),
            ("k.cpp:6", 3),
            ("fact", 15),
            ("9", 15),
            ("13", 12),
        ] {
            assert_eq!(
                stops(&project, location),
                passes,
                "{location} at -O{optimize}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_breakpoint_stops_in_pipelined_unrolled_and_inlined_copies() {
    let source = "#include <poplar/Vertex.hpp>
using namespace poplar;
static float scaled(float v) {
  return v * 3.5f;
}
struct K : Vertex {
  Input<Vector<float>> x;
  Output<Vector<float>> y;
  void compute() {
    for (unsigned i = 0; i + 2 < y.size(); ++i)
      y[i] = 0.25f * (x[i] + x[i + 2]) + 0.5f * x[i + 1];
#pragma unroll
    for (unsigned i = 0; i < 3; ++i)
      y[i] += x[i];
    y[5] = scaled(x[0]);
    y[6] = scaled(x[1]);
  }
};
";
    for optimize in [0, 2] {
        let project = project(source, optimize, 7);
        for (location, passes) in [("11", 5), ("14", 3), ("scaled", 2), ("4", 2)] {
            assert_eq!(
                stops(&project, location),
                passes,
                "{location} at -O{optimize}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_finding_in_the_runtime_stops_in_the_users_frame() {
    let source = "#include <poplar/Vertex.hpp>
#include <cstring>
using namespace poplar;
struct K : Vertex {
  Input<Vector<int>> x;
  Output<Vector<int>> y;
  void compute() {
    unsigned bytes = 4 * x.size();
    std::memcpy(&y[1], &x[0], bytes);
  }
};
";
    project(source, 0, 3).converse(&[
        (
            "run",
            &[
                "error: out-of-bounds",
                "Stopped",
                "K::compute at k.cpp:9, in ",
                "9 std::memcpy",
            ],
        ),
        ("p bytes", &["bytes = 12"]),
        ("bt", &["#0", "<built-in>/", "K::compute at k.cpp:9"]),
        ("reverse-next", &["9 std::memcpy"]),
        ("reverse-next", &["8 unsigned bytes"]),
    ]);
}
