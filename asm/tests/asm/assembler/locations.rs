//! `.file` and `.loc`.

use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble};
use ipu_isa::{Address, Target};

use super::{errors_of, image, linked, try_for};

const CPP: &str = "int f() {\n  total += x;\n}\n";

fn with_cpp(source: &str) -> MemoryFiles {
    (MemoryFiles::new().with("src/k.S", source)).with("src/k.cpp", CPP)
}

#[test]
fn each_word_has_the_line_of_its_loc() {
    let image = image(
        r#".file "ignored.cpp"
        .file 0 "/work" "a.cpp" md5 0x00112233445566778899aabbccddeeff
        .file 1 "b.h"
        .file 2 "/work" "/usr/c.h" source "int c;"
        nop
        .loc 0 7 3 prologue_end
        nop
        {
          .loc 1 8
          nop
          .loc 2 9 1 is_stmt 0 discriminator 2
          fnop
        }
        .loc 1 0 5
        nop
        .loc 0 7 4
        nop
        .section .text.by_hand
        nop"#,
    );
    let line = |word: u32| {
        let line = image.line_at(Address(0x4c000 + 4 * word));
        line.map_or("none".into(), |line| format!("{line}:{}", line.column))
    };
    assert_eq!(
        Vec::from_iter((0..7).map(line)),
        [
            "main.S:5:0",
            "/work/a.cpp:7:3",
            "b.h:8:0",
            "/usr/c.h:9:1",
            "none",
            "/work/a.cpp:7:4",
            "main.S:19:0"
        ]
    );
}

#[test]
fn a_source_beside_its_listing_is_quoted_at_the_column() {
    let files = with_cpp(".file 1 \"/elsewhere\" \"k.cpp\"\n.loc 1 2 3\nnop\n.loc 1 2 99\nnop");
    let outcome = assemble("src/k.S", &files, &Options::new(Target::Ipu2));
    let image = linked(outcome, &LinkOptions::new());
    let [first, second] = [0x4c000, 0x4c004].map(|at| image.line_at(Address(at)).unwrap());
    assert_eq!(first, second);
    for (line, underlined) in [(first, "total"), (second, "total += x;")] {
        let quoted = line.quote(&files).unwrap();
        assert_eq!(&quoted.text[quoted.span], underlined);
    }
}

#[test]
fn an_error_under_a_loc_names_that_line() {
    for faulty in ["bogus $m0", "bri .Lnowhere"] {
        let files = with_cpp(&format!(".file 1 \"src/k.cpp\"\n.loc 1 2 3\n{faulty}"));
        let errors = errors_of(assemble("src/k.S", &files, &Options::new(Target::Ipu2)));
        let at = errors[0].at.as_ref().unwrap();
        assert_eq!((&*at.file, at.line), ("src/k.cpp", 2));
        assert_eq!(errors[0].notes[0].at.as_ref().unwrap().text, faulty);
    }
}

#[test]
fn faulty_line_information_draws_a_warning() {
    for faulty in [
        ".loc 3 1",
        ".loc",
        ".loc 1 -1",
        ".file 1",
        ".loc 1 0x100000000",
    ] {
        let assembly = try_for(Target::Ipu2, format!("{faulty}\nnop")).unwrap();
        assert_eq!(assembly.warnings.len(), 1, "{faulty}");
    }
}
