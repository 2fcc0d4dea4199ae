//! Our C++ headers: each compiles alone, and what they define gives the right values on a tile.

mod layouts;
#[path = "../random/rig.rs"]
#[allow(dead_code, reason = "the random tests use the rest")]
mod rig;

use std::fs;
use std::path::Path;

use ipu_asm::MemoryFiles;
use ipu_compiler::{Error, Options, Unit};
use ipu_isa::{Cycles, Target};
use rig::{Build, Machine};

const DEADLINE: Cycles = Cycles(200_000_000);

fn parse(source: &str, target: Target) -> Result<Vec<String>, Error> {
    let files = MemoryFiles::new().with("k.cpp", source);
    Unit::open("k.cpp", &files, &Options::new(target))?.vertices()
}

/// The name and text of each header that is meant to be included.
fn headers() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
    let mut headers = Vec::new();
    for directory in ["", "arch/", "poplar/"] {
        for entry in fs::read_dir(root.join(directory))
            .unwrap()
            .map(Result::unwrap)
        {
            if entry.path().is_file() {
                let name = format!("{directory}{}", entry.file_name().display());
                headers.push((name, fs::read_to_string(entry.path()).unwrap()));
            }
        }
    }
    headers
}

#[test]
#[ignore = "needs clang"]
fn each_header_compiles_alone_or_says_why_not() {
    for (name, text) in headers() {
        let result = parse(
            &format!("#include <{name}>\n#include <{name}>\n"),
            Target::Ipu21,
        );
        match (result, text.starts_with("#error")) {
            (Ok(_), is_refusal) => assert!(!is_refusal, "<{name}> should be refused"),
            (Err(error), true) => {
                assert!(error.to_string().contains(&format!("<{name}> ")), "{error}")
            }
            (Err(error), false) => panic!("<{name}>: {error}"),
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn headers_compile_together_on_every_target() {
    let usable = headers()
        .into_iter()
        .filter(|(_, text)| !text.starts_with("#error"));
    let source = String::from_iter(usable.map(|(name, _)| format!("#include <{name}>\n")));
    for &target in Target::ALL {
        parse(&source, target).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
#[ignore = "needs clang"]
fn misuse_is_explained() {
    for (body, words) in [
        (
            "Input<Vector<int, VectorLayout::ONE_PTR>> x; auto n = x.size();",
            "knows its size",
        ),
        ("void f(Input<Vector<int>> x) { x[0] = 1; }", "const"),
        ("void *p = malloc(4);", "no heap"),
    ] {
        let head = "#include <cstdlib>\n#include <poplar/Vertex.hpp>\nusing namespace poplar;\n";
        let error = parse(&format!("{head}{body}"), Target::Ipu2).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// Runs each `TEST` of a file, which gives the line of its first false `CHECK`.
fn run_tests(source: &str, target: Target) {
    let name = |line: &str| Some(line.strip_prefix("TEST(")?.split_once(')')?.0.to_owned());
    let names = Vec::from_iter(source.lines().filter_map(name));
    assert!(!names.is_empty());
    let whole = format!("{}#line 1\n{source}", include_str!("check.h"));
    let build = Build {
        check_locals: false,
        target,
        optimize: true,
    };
    let object = build
        .compile(&whole, &names)
        .unwrap_or_else(|error| panic!("{error}"));
    let failure =
        |name: &String| match Machine::new(&object, name).and_then(|mut it| it.run(DEADLINE)) {
            Ok(0) => None,
            Ok(line) => Some(format!(
                "{name}, line {line}: {:?}",
                source.lines().nth(line as usize - 1)
            )),
            Err(error) => Some(format!("{name}: {error}")),
        };
    let failures = Vec::from_iter(names.iter().filter_map(failure));
    assert!(failures.is_empty(), "on {target}:\n{}", failures.join("\n"));
}

#[test]
#[ignore = "needs clang"]
fn builtins_give_the_right_values() {
    for &target in Target::ALL {
        run_tests(include_str!("builtins.cpp"), target);
    }
}

#[test]
#[ignore = "needs clang"]
fn numbers_give_the_right_values() {
    run_tests(include_str!("numbers.cpp"), Target::Ipu21);
}

#[test]
#[ignore = "needs clang"]
fn the_standard_library_gives_the_right_values() {
    run_tests(include_str!("library.cpp"), Target::Ipu2);
}

#[test]
#[ignore = "needs clang"]
fn builtins_of_the_supervisor_assemble() {
    let source = "#include <poplar/Vertex.hpp>
        struct Load : poplar::SupervisorVertex {
          poplar::Output<unsigned> tile;
          void compute() {
            __builtin_ipu_put(TMEM_REGION0_BASE_ADDR, CSR_S_CCCSLOAD__INDEX);
            __builtin_ipu_ld64putcs(3);
            __builtin_ipu_ld128putcs(4);
            tile = __builtin_ipu_get_tile_id();
          }
        };";
    let files = MemoryFiles::new().with("k.cpp", source);
    let unit = Unit::open("k.cpp", &files, &Options::new(Target::Ipu2)).unwrap();
    let text = unit
        .compile_all()
        .unwrap_or_else(|error| panic!("{error}"))
        .assembly;
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    for wanted in ["ld64putcs 3", "ld128putcs 4"] {
        assert!(text.contains(wanted), "{text}");
    }
}
