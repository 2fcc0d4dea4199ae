//! ELF files: what they keep, what other tools see in them, and what damage does.

use ipu_asm::{Binary, ElfError, Image, LinkOptions, MemoryFiles, Object, Options, link};
use ipu_isa::{Address, Target};
use proptest::prelude::*;

use crate::workspace::{VARIED, Workspace, object, seeded};

fn varied() -> (Object, Image) {
    let object = object("varied.S", VARIED, Target::Ipu2);
    let image = link(
        std::slice::from_ref(&object),
        &LinkOptions::new().entry("start"),
    )
    .unwrap();
    (object, image)
}

#[test]
fn files_read_back_unchanged() {
    let (object, image) = varied();
    assert_eq!(Object::from_elf(&object.to_elf()).unwrap(), object);
    assert_eq!(Image::from_elf(&image.to_elf()).unwrap(), image);
    assert_eq!(Image::from_elf(&object.to_elf()), Err(ElfError::NotAnImage));
}

#[test]
fn the_header_names_the_machine_and_the_target() {
    for (target, flags) in [
        (Target::Ipu1, 0x01),
        (Target::Ipu2, 0x02),
        (Target::Ipu21, 0x21),
    ] {
        let bytes = object("a.S", "nop", target).to_elf();
        assert_eq!(bytes[..8], *b"\x7fELF\x01\x01\x01\xff");
        assert_eq!(
            (&bytes[16..20], &bytes[36..40]),
            (&[1, 0, 248, 0][..], &[flags, 0, 0, 0][..])
        );
    }
}

#[test]
fn an_image_file_keeps_the_macros_and_includes_behind_each_word() {
    let files = MemoryFiles::new()
        .with(
            "a.S",
            ".macro two\nnop\nnop\n.endm\n#include \"b.inc\"\ntwo\nnop\n",
        )
        .with("b.inc", "\n\ntwo\n");
    let object = ipu_asm::assemble("a.S", &files, &Options::new(Target::Ipu2))
        .unwrap()
        .object;
    let image = Image::from_elf(&link(&[object], &LinkOptions::new()).unwrap().to_elf()).unwrap();
    let origin = |word: u32| {
        let line = image.line_at(Address(0x4_c000 + 4 * word)).unwrap();
        line.expansions()
            .fold(line.to_string(), |text, step| format!("{text}; {step}"))
    };
    assert_eq!(
        origin(1),
        "a.S:3; in macro `two`, called at b.inc:3; included from a.S:5"
    );
    assert_eq!(origin(2), "a.S:2; in macro `two`, called at a.S:6");
    assert_eq!(origin(4), "a.S:7");
}

#[test]
#[ignore = "needs binutils"]
fn binutils_read_our_files() {
    let workspace = Workspace::new(&[("varied.S", VARIED)]);
    workspace.ok("asm varied.S -o a.o");
    workspace.ok("link a.o -o a.elf --entry start");
    for file in ["a.o", "a.elf"] {
        let listing = workspace.command("readelf", &format!("-aW {file}"));
        assert_eq!((listing.status, &*listing.err), (0, ""));
        listing.prints("40 FUNC    GLOBAL DEFAULT");
    }
    let lines = workspace.command("addr2line", "-ise a.elf 0x4c000").out;
    assert_eq!(lines, "varied.S:2\nvaried.S:5\nvaried.S:13\n");
}

#[test]
fn a_file_that_is_cut_short_or_foreign_is_refused() {
    let mut bytes = varied().0.to_elf();
    for length in 4..bytes.len() {
        assert!(
            matches!(
                Binary::from_elf(&bytes[..length]),
                Err(ElfError::Damaged(_))
            ),
            "{length}"
        );
    }
    let workspace = Workspace::new(&[]);
    workspace.write("cut.o", &bytes[..100]);
    workspace.fails(
        "disasm cut.o",
        2,
        "cannot read cut.o: the ELF file is damaged",
    );
    bytes[18] = 3;
    assert_eq!(Binary::from_elf(&bytes), Err(ElfError::NotIpu));
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// Whatever is accepted must also list, link and be written again.
    #[test]
    fn damage_never_panics(is_image: bool, edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0..8_u8, Just(255)]), 1..4)) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 2]> = std::sync::LazyLock::new(|| [varied().0.to_elf(), varied().1.to_elf()]);
        let mut bytes = FILES[usize::from(is_image)].clone();
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        let (text, image) = match Binary::from_elf(&bytes) {
            Ok(Binary::Object(object)) => (object.disassemble(), link(&[object], &LinkOptions::new()).ok()),
            Ok(Binary::Image(image)) => (image.disassemble(), Some(image)),
            Err(_) => return Ok(()),
        };
        prop_assert!(text.to_string().starts_with("// Assemble"));
        if let Some(image) = image {
            let again = Image::from_elf(&image.to_elf()).unwrap();
            prop_assert_eq!(again.segments(), image.segments());
        }
    }
}
