//! The cache, seen through a script that counts the runs of clang.

#![cfg(unix)]

use std::{env, fs};

use ipu_asm::MemoryFiles;
use ipu_compiler::{Options, Unit, Wanted};
use ipu_isa::Target;
use tempfile::TempDir;

use crate::{ok, options};

const SOURCE: &str = "#include <poplar/Vertex.hpp>\n#include <n.h>\n\
    template <class T> struct V : poplar::Vertex { T x; void compute() { x == x; x = N + M; } };";

struct Counted(TempDir);

impl Counted {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let clang = env::var("IPU_CLANG").unwrap_or("$(command -v clang || echo clang-19)".into());
        let script = format!("echo >> \"$0.runs\"; exec {clang} \"$@\"");
        fs::write(directory.path().join("clang"), script).unwrap();
        Self(directory)
    }

    /// The assembly, and whether clang ran.
    fn compile(&self, files: &MemoryFiles, mut options: Options) -> (String, bool) {
        options.clang = Some(format!("sh {}", self.0.path().join("clang").display()).into());
        options.cache = Some(self.0.path().into());
        let unit = ok(Unit::open(
            "k.cpp",
            files,
            &options.include_dir("near").include_dir("far"),
        ));
        let class = ok(unit.class("V<int>")).class;
        let compiled = ok(unit.compile(&[Wanted::Vertex(class.name)]));
        assert_eq!(compiled.warnings.len(), 1);
        (
            compiled.assembly,
            fs::remove_file(self.0.path().join("clang.runs")).is_ok(),
        )
    }
}

#[test]
#[ignore = "needs clang"]
fn only_a_change_runs_clang_again() {
    let clang = Counted::new();
    let files = MemoryFiles::new()
        .with("k.cpp", SOURCE)
        .with("far/n.h", "#define N 1200");
    let with = |value: u32| options().define(format!("M={value}"));
    let (first, ran) = clang.compile(&files, with(1));
    assert!(ran && first.contains("1201"), "{first}");
    assert_eq!(clang.compile(&files, with(1)), (first.clone(), false));

    let edited = files.clone().with("far/n.h", "#define N 1300");
    let shadowed = files.clone().with("near/n.h", "#define N 1400");
    for (files, value, sum) in [
        (&files, 2, "1202"),
        (&edited, 1, "1301"),
        (&shadowed, 1, "1401"),
    ] {
        assert!(clang.compile(files, with(value)).0.contains(sum));
    }
    assert_ne!(clang.compile(&files, with(1).optimize(false)).0, first);
    assert!(
        clang
            .compile(&files, Options::new(Target::Ipu1).define("M=1"))
            .1
    );
    assert_eq!(clang.compile(&files, with(1)), (first, false));
}
