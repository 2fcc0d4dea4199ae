//! The dialect, against clang's assembler.
//!
//! Each line of `dialect/*.txt` gives what clang 19 puts in `.data`, and then the source, with ` ¶ `
//! for a line break. `00*9` is nine zeros. Where only one assembler refuses the source, the result is
//! written `CLANG/OURS`. The plain tests hold us to these lines, and the ignored ones run clang.

mod generator;

use std::process::Command;

use ipu_asm::{MemoryFiles, Options, assemble_to_elf};
use ipu_isa::Target;
use object::{Object, ObjectSection, ObjectSymbol};

const CORPUS: [&str; 4] = [
    include_str!("dialect/data.txt"),
    include_str!("dialect/macros.txt"),
    include_str!("dialect/preprocessor.txt"),
    include_str!("dialect/symbols.txt"),
];
const HEADER: &str = ".byte 7 + __INCLUDE_LEVEL__\n";

/// The bytes of `.data`, or nothing if the source is refused.
type Verdict = Option<Vec<u8>>;

struct Case {
    source: String,
    clang: Verdict,
    ours: Verdict,
}

fn cases() -> impl Iterator<Item = Case> {
    CORPUS.into_iter().flat_map(str::lines).map(|line| {
        let (result, source) = line.split_once(' ').unwrap();
        let (clang, ours) = result.split_once('/').unwrap_or((result, result));
        assert!(
            clang == ours || [clang, ours].contains(&"refused"),
            "{line}"
        );
        Case {
            source: format!(".data\n{}\n", source.trim_start().replace(" ¶ ", "\n")),
            clang: verdict(clang),
            ours: verdict(ours),
        }
    })
}

fn verdict(text: &str) -> Verdict {
    let run = |run: &str| {
        let (hex, times) = run.split_once('*').unwrap_or((run, "1"));
        let byte = |at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap();
        let bytes: Vec<u8> = (0..hex.len() / 2).map(byte).collect();
        bytes.repeat(times.parse().unwrap())
    };
    match text {
        "refused" => None,
        "nothing" => Some(Vec::new()),
        _ => Some(text.split(',').flat_map(run).collect()),
    }
}

fn data(elf: &[u8]) -> Vec<u8> {
    let file = object::File::parse(elf).unwrap();
    let section = file.section_by_name(".data");
    section.map_or_else(Vec::new, |section| section.data().unwrap().to_vec())
}

/// The object and how many warnings it drew.
fn assemble(source: &str) -> Option<(Vec<u8>, usize)> {
    let files = MemoryFiles::new().with("t.S", source).with("t.h", HEADER);
    let (elf, warnings) = assemble_to_elf("t.S", &files, &Options::new(Target::Ipu2)).ok()?;
    Some((elf, warnings.len()))
}

fn ours(source: &str) -> Verdict {
    assemble(source).map(|(elf, _)| data(&elf))
}

fn clang(source: &str) -> Verdict {
    let program = std::env::var_os("IPU_CLANG").unwrap_or("clang-19".into());
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("t.S"), source).unwrap();
    std::fs::write(directory.path().join("t.h"), HEADER).unwrap();
    // Like the tile, i386 is little-endian with 32 bits, aligns in bytes and has `#` comments.
    let output = Command::new(program)
        .args(["--target=i386-unknown-elf", "-c", "t.S", "-o", "t.o"])
        .current_dir(&directory)
        .output()
        .expect("this test needs clang-19 on the path, or its place in IPU_CLANG");
    let object = || data(&std::fs::read(directory.path().join("t.o")).unwrap());
    output.status.success().then(object)
}

#[track_caller]
fn assert_all_equal(rows: impl Iterator<Item = (Verdict, Verdict, String)>) {
    let wrong: Vec<_> = rows
        .filter(|(got, wanted, _)| got != wanted)
        .map(|(got, wanted, source)| format!("{source}gave {got:02x?}\n not {wanted:02x?}\n"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_corpus_gives_its_recorded_results() {
    assert_all_equal(cases().map(|case| (ours(&case.source), case.ours, case.source)));
}

#[test]
#[ignore = "needs clang"]
fn the_recorded_results_are_clangs() {
    assert_all_equal(cases().map(|case| (clang(&case.source), case.clang, case.source)));
}

#[test]
#[ignore = "needs clang"]
fn random_programs_give_clangs_bytes() {
    assert_all_equal((1..=100).map(generator::program).map(|source| {
        let wanted = clang(&source);
        assert!(wanted.is_some(), "clang refuses:\n{source}");
        (ours(&source), wanted, source)
    }));
}

#[test]
fn a_symbol_that_is_only_used_through_weakref_is_weak() {
    let (elf, _) = assemble(".weakref a, b\n.weakref c, d\n.data\n.long a, c, d").unwrap();
    let file = object::File::parse(&*elf).unwrap();
    let is_weak = |name| file.symbol_by_name(name).map(|symbol| symbol.is_weak());
    assert_eq!(
        ["a", "b", "d"].map(is_weak),
        [None, Some(true), Some(false)]
    );
}

#[test]
fn code_in_subsections_links_as_if_it_were_written_in_order() {
    let words = |source: &str| {
        let files = MemoryFiles::new().with("t.S", source);
        let assembly = ipu_asm::assemble("t.S", &files, &Options::new(Target::Ipu2)).unwrap();
        let image = ipu_asm::link(&[assembly.object], &ipu_asm::LinkOptions::new()).unwrap();
        image.segments()[0].bytes.clone()
    };
    let hot = "bri cold\nback: exitz $mzero\nnop\n";
    let cold = ".align 8\ncold: { rpt 2, 0; fnop }\n{ nop; fnop }\nbri back\n";
    assert_eq!(
        words(&format!(".subsection 1\n{cold}.previous\n{hot}")),
        words(&format!("{hot}{cold}"))
    );
}

#[test]
fn a_size_that_never_settles_is_refused() {
    assert_eq!(ours(".data\n1: .space 2f - 1b + 1\n2:"), None);
}

#[test]
fn a_built_in_constant_may_be_given_its_own_value() {
    let warnings = |line| {
        let source = format!("#include \"arch/gc_tile_defines.h\"\n{line}\nnop");
        assemble(&source).unwrap().1
    };
    assert_eq!(warnings("#define TMEM_ELEMSIZE (16 * 0x400)"), 0);
    assert_eq!(warnings("#define CSR_W_FP_CTL__INDEX (258)"), 0);
    assert_eq!(warnings("#define TMEM_ELEMSIZE (0x2000)"), 1);
    assert_eq!(warnings("#define TSTACC_P0 OTHER"), 1);
    assert_eq!(warnings("#define MINE 1\n#define MINE (1)"), 1);
}

#[test]
fn a_carriage_return_ends_a_comment_in_a_class() {
    let source = "// one\r#include \"b.h\"\r// two\rstruct A : Vertex { int x; };\r";
    let header = "// three\rstruct B : Vertex { int y; };\r";
    let files = MemoryFiles::new().with("a.cpp", source).with("b.h", header);
    let file = ipu_asm::CppFile::read("a.cpp", &files, &Options::new(Target::Ipu2)).unwrap();
    assert_eq!(file.class("A").unwrap().fields[0].name, "x");
    assert_eq!(file.class("B").unwrap().fields[0].name, "y");
}
