//! `ipu run`, as users run it.

mod blame;
mod classes;
mod compiled;
mod convention;
mod faults;
mod floating;
mod functions;
mod inline;
mod lu_statements;
mod neighbours;
mod runtime;
mod sequences;
mod stacks;
mod state;
mod undefined;
mod vertices;

use serde_json::Value;

use crate::workspace::Workspace;

impl Workspace {
    /// `k.S` with `body` from line 3 on as the vertex `K`, and `k.toml`, which ends with `case`.
    fn vertex(kind: &str, body: &str, case: &str) -> Self {
        let source = format!(".globl __runCodelet_K\n__runCodelet_K:\n{body}\n");
        let case = format!("sources = ['k.S']\nvertex = 'K'\nkind = '{kind}'\n{case}");
        Self::new(&[("k.S", &source), ("k.toml", &case)])
    }

    /// The JSON report of `ipu run`, which must be the same from both engines.
    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> Value {
        let [default, strict] = ["", " --engine strict"].map(|engine| {
            self.ipu(&format!("run {arguments} --json{engine}"))
                .exits(status)
        });
        assert_eq!(default.out, strict.out);
        serde_json::from_str(&default.out).unwrap()
    }
}
