//! Finding headers and clang, and what the user is told.

use std::time::Duration;

use ipu_asm::MemoryFiles;
use ipu_compiler::{ErrorKind, Unit, Wanted};

use crate::{ok, options, refused, unit, unit_with};

#[test]
fn without_clang_the_error_has_the_install_command() {
    let mut options = options();
    options.clang = Some("no-such-clang --flag".into());
    let error = unit_with("", &options).vertices().unwrap_err();
    assert_eq!(error.kind, ErrorKind::NoClang);
    assert!(error.to_string().contains("apt install clang"), "{error}");
}

#[test]
fn a_missing_file_or_pass_is_refused() {
    let files = MemoryFiles::new().with("k.cpp", "");
    refused(
        Unit::open("other.cpp", &files, &options()),
        "cannot read other.cpp",
    );
    refused(
        Unit::open("k.cpp", &files, &options().dump("selekt")),
        "select",
    );
}

#[test]
#[ignore = "needs clang"]
fn headers_come_from_the_files_that_are_given() {
    let main = "#include \"../lib/a.h\"\n#include <a.h>\n#define STRING(x) #x\n#include STRING(b.h)\n\
                #include CHOSEN\n#include \"/nowhere/e.h\"\n#if __has_include(\"absent.h\") || !__has_include(<d.h>)\n#error\n#endif\n\
                static_assert(a + b + c == 6 && __IPU_ARCH_VERSION__ == 2);\n\
                #if defined(__arm__) || defined(__ARM_ARCH)\n#error\n#endif\nvoid f() {}";
    let files = (MemoryFiles::new().with("src/k.cpp", main))
        .with("lib/a.h", "#pragma once\nconst int a = 1;")
        .with("src/b.h", "const int b = 2;")
        .with("lib/deep/c.h", "const int c = 3;")
        .with("lib/d.h", "")
        .with("/nowhere/e.h", "");
    let options = options().include_dir("lib").define("CHOSEN=<deep/c.h>");
    ok(ok(Unit::open("src/k.cpp", &files, &options)).function("f"));
}

#[test]
#[ignore = "needs clang"]
fn errors_quote_the_users_own_file() {
    let files = (MemoryFiles::new().with("dé/k.cpp", "\n#include \"a.h\"")).with(
        "dé/a.h",
        "#define TWO (1 + 1)\nint   f()   { return TWO +   missing; }",
    );
    let error = ok(Unit::open("dé/k.cpp", &files, &options())).vertices();
    assert!(
        error
            .as_ref()
            .unwrap_err()
            .to_string()
            .contains("dé/k.cpp:2")
    );
    assert_eq!(refused(error, "undeclared identifier"), "dé/a.h:2 missing");
    let absent = unit("\n#include \"absent.h\"").vertices();
    assert!(refused(absent, "'absent.h' file not found").starts_with("k.cpp:3"));
}

#[test]
#[ignore = "needs clang"]
fn errors_in_our_headers_lead_to_the_users_line() {
    assert_eq!(
        refused(unit("\n#include <vector>").vertices(), "heap"),
        "k.cpp:3 #include <vector>"
    );
    let source = "\n#include <algorithm>\nstruct S {};\nS f(S a) { return std::max(a, a); }";
    assert_eq!(
        refused(unit(source).vertices(), "invalid operands"),
        "k.cpp:5 max"
    );
}

#[test]
#[ignore = "needs clang"]
fn a_compute_that_cannot_be_called_is_refused_at_its_line() {
    let unit = unit("struct V : MultiVertex {\nvoid compute() {} };");
    let place = refused(
        unit.compile(&[Wanted::Vertex("V".into())]),
        "too many arguments",
    );
    assert!(place.starts_with("k.cpp:3"), "{place}");
}

#[test]
#[ignore = "needs clang"]
fn what_a_tile_cannot_do_is_refused_at_its_line() {
    let cases = [
        ("int g();\nint first = g();", "constant first value"),
        (
            "struct V : SupervisorVertex { float x; void compute() {\nx = x * x + 1; } };",
            "supervisor",
        ),
        ("void f() {\nasm volatile(\"no_such $m0\"); }", "no_such"),
    ];
    for (source, words) in cases {
        let place = refused(unit(source).compile_all(), words);
        assert!(place.starts_with("k.cpp:3"), "{place}");
    }
}

#[test]
#[ignore = "needs clang"]
fn warnings_come_with_the_code() {
    let source = "\n#warning early\nint f(int x) { x == 1; return x; }";
    let warnings = ok(unit(source).compile_all()).warnings;
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|it| it.at.as_ref().unwrap().line)),
        [3, 4]
    );
}

#[test]
#[ignore = "needs clang"]
fn a_runaway_compile_is_stopped() {
    let doubling = (1..60).map(|n| format!("\n#define M{n} M{0} M{0}", n - 1));
    let source = format!("\n#define M0{}\nM59", String::from_iter(doubling));
    let mut options = options();
    options.time_limit = Duration::from_millis(300);
    refused(
        unit_with(&source, &options).vertices(),
        "stopped at the limit of 300ms",
    );
}

#[test]
#[ignore = "needs clang"]
fn runaway_text_is_stopped() {
    let doubling = (1..20).map(|n| format!("\n#define M{n} M{0} M{0}", n - 1));
    let source = format!(
        "\n#define M0 {}{}\nM19",
        "x".repeat(999),
        String::from_iter(doubling)
    );
    refused(unit(&source).vertices(), "stopped at the limit of 32 MiB");
}
