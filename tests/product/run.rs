//! `ipu run`, as users run it.

mod blame;
mod classes;
mod compiled;
mod faults;
mod floating;
mod inline;
mod lu_statements;
mod neighbours;
mod runtime;
mod undefined;
mod vertices;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A directory with sources and cases.
struct Project(TempDir);

/// What one command gave.
#[derive(Debug)]
struct Report {
    status: i32,
    out: String,
    err: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// `k.S` with `body` from line 3 on as the vertex `K`, and `k.toml`, which ends with `case`.
    fn vertex(kind: &str, body: &str, case: &str) -> Self {
        let source = format!(".globl __runCodelet_K\n__runCodelet_K:\n{body}\n");
        let case = format!("sources = ['k.S']\nvertex = 'K'\nkind = '{kind}'\n{case}");
        Self::new(&[("k.S", &source), ("k.toml", &case)])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn ipu(&self, arguments: &str) -> Report {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ipu"));
        let output = command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap();
        Report {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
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

impl Report {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no `{text}` in:\n{}", self.out);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no `{text}` in:\n{}", self.err);
        self
    }
}
