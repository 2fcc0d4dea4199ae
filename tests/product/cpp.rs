//! C++ in the commands. The tests that need clang are ignored, and `.ci/run` runs them.

mod cc;
mod debugging;
mod fields;
mod functions;
mod language;
mod linking;
mod locals;
mod printing;
mod reference;
mod reports;
pub mod values;
mod without_clang;

use serde_json::Value;

use crate::workspace::Workspace;

/// It takes up two lines.
const PRELUDE: &str = "#include <poplar/Vertex.hpp>\nusing namespace poplar;\n";

/// Its loop is on lines 8 and 9.
const SCALE: &str = "template <class T> struct Scale : Vertex {
  Input<Vector<T>> x;
  Output<Vector<T>> y;
  T a;
  void compute() {
    for (unsigned i = 0; i < x.size(); ++i)
      y[i] = a * x[i];
  }
};";
const SCALE_CASE: &str = "sources = ['k.cpp']\nvertex = 'Scale<int>'
[fields]\na = { data = 3 }\nx = { data = [1, 2, 3] }\ny = { len = 3 }
[expect]\nfields.y = [3, 6, 9]\n";

impl Workspace {
    /// `k.cpp` with `source` from line 3 on, and `k.toml`.
    fn cpp(source: &str, case: &str) -> Self {
        Self::new(&[("k.cpp", &format!("{PRELUDE}{source}\n")), ("k.toml", case)])
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "no `{old}` in {name}:\n{text}");
        self.write(name, text.replace(old, new));
    }

    /// The report of a run of `k.toml`, in which the checkers must find nothing.
    #[track_caller]
    fn clean_run(&self) -> Value {
        let report = self.ok("run k.toml --check --json").json();
        assert_eq!(report["findings"], serde_json::json!([]));
        report
    }
}

#[test]
#[ignore = "needs clang"]
fn the_examples_pass() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/blur");
    let report = Workspace::new(&[])
        .ok(&format!("test {examples} --json"))
        .json();
    assert_eq!(report["passed"], 2);
    for case in report["cases"].as_array().unwrap() {
        assert_eq!(case["warnings"], serde_json::json!([]));
    }
}
