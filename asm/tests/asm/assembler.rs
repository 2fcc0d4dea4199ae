//! The assembler, from source text to linked bytes or to diagnostics.

mod data;
mod diagnostics;
mod forms;
mod fuzz;
mod headers;
mod instructions;
mod limits;
mod locations;
mod macros;
mod preprocessor;
mod vectors;

use ipu_asm::{
    AssembleError, Assembly, Diagnostic, Image, LinkOptions, MemoryFiles, Object, Options,
    assemble, assemble_to_elf, link,
};
use ipu_isa::Target;

#[test]
fn the_file_written_at_once_is_that_of_the_object() {
    let options = Options::new(Target::Ipu2);
    let source = "#define p m3\n.macro twice\nadd $p, $p, 1\nadd $p, $p, 1\n.endm\n\
                  .globl f\nf: twice\nlocal: bri g\n.data\n.long local\n#warning hello\n";
    let assembly = try_for(Target::Ipu2, source).unwrap();
    let (bytes, warnings) = assemble_to_elf("main.S", &files(source), &options).unwrap();
    assert_eq!(Object::from_elf(&bytes).unwrap(), assembly.object);
    assert_eq!((warnings.len(), warnings), (1, assembly.warnings));
    for faulty in ["add $m0", ".section .debug_info\n.long 99, 99"] {
        assert!(assemble_to_elf("main.S", &files(faulty), &options).is_err());
    }
}

fn files(source: impl Into<Vec<u8>>) -> MemoryFiles {
    MemoryFiles::new().with("main.S", source)
}

fn try_for(target: Target, source: impl Into<Vec<u8>>) -> Result<Assembly, AssembleError> {
    assemble("main.S", &files(source), &Options::new(target))
}

#[track_caller]
fn linked(outcome: Result<Assembly, AssembleError>, options: &LinkOptions) -> Image {
    let assembly = outcome.unwrap_or_else(|error| panic!("{error}"));
    link(&[assembly.object], options).unwrap_or_else(|error| panic!("{error}"))
}

fn bytes_of(image: &Image) -> Vec<u8> {
    image
        .segments()
        .iter()
        .flat_map(|segment| segment.bytes.clone())
        .collect()
}

fn words_of(image: &Image) -> Vec<u32> {
    bytes_of(image)
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

/// A source linked for ipu2, where code starts at 0x4c000.
#[track_caller]
fn image(source: impl Into<Vec<u8>>) -> Image {
    linked(try_for(Target::Ipu2, source), &LinkOptions::new())
}

#[track_caller]
fn bytes(source: impl Into<Vec<u8>>) -> Vec<u8> {
    bytes_of(&image(source))
}

#[track_caller]
fn words(source: &str) -> Vec<u32> {
    words_of(&image(source))
}

#[track_caller]
fn errors_of(outcome: Result<Assembly, AssembleError>) -> Vec<Diagnostic> {
    match outcome {
        Err(AssembleError::Invalid(diagnostics)) => diagnostics,
        other => panic!(
            "expected errors, got {:?}",
            other.map(|assembly| assembly.warnings)
        ),
    }
}

/// Checks that each source gives the bytes.
#[track_caller]
fn assert_bytes(cases: &[(&str, &[u8])]) {
    for &(source, expected) in cases {
        assert_eq!(bytes(source), expected, "{source}");
    }
}

/// Checks that each source draws one diagnostic, with its caret under the text, that says the words.
#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    for &(source, underlined, said) in cases {
        let outcome = try_for(Target::Ipu2, source);
        assert!(outcome.is_err(), "accepted: {source}");
        assert_sole(&errors_of(outcome), underlined, said);
    }
}

#[track_caller]
fn assert_warned(source: &str, underlined: &str, said: &str) {
    assert_sole(
        &try_for(Target::Ipu2, source).unwrap().warnings,
        underlined,
        said,
    );
}

#[track_caller]
fn assert_sole(diagnostics: &[Diagnostic], underlined: &str, said: &str) {
    let shown: String = diagnostics
        .iter()
        .take(3)
        .map(|one| format!("{one}\n"))
        .collect();
    let [only] = diagnostics else {
        panic!("expected one diagnostic that says {said:?}:\n{shown}");
    };
    let at = only.at.as_ref().expect("a place");
    assert_eq!(&at.text[at.span.clone()], underlined, "{shown}");
    let text = format!("{}\n{}", only.message, only.help.as_deref().unwrap_or(""));
    assert!(text.contains(said), "expected {said:?}:\n{shown}");
}
