//! The case files of the kernels and examples give the outputs and cycles that they expect.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn cases(dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(cases(&path));
        } else if path
            .extension()
            .is_some_and(|extension| extension == "toml")
        {
            found.push(path);
        }
    }
    found
}

fn check(dir: &str) {
    let cases = cases(&Path::new(env!("CARGO_MANIFEST_DIR")).join(dir));
    assert!(!cases.is_empty(), "{dir} has no cases");
    for case in cases {
        for engine in ["strict", "fast"] {
            let mut ipu = Command::new(env!("CARGO_BIN_EXE_ipu"));
            let output = ipu
                .arg("run")
                .arg(&case)
                .args(["--engine", engine])
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success(),
                "{case:?} on the {engine} engine:\n{said}"
            );
        }
    }
}

#[test]
fn kernels() {
    check("kernels/asm");
}

#[test]
fn examples() {
    check("examples");
}
