//! The built-in stand-ins for the SDK's headers.

use ipu_asm::{LinkOptions, Options, assemble};
use ipu_isa::{AmpFlags, Target};

use super::{files, linked, try_for, words_of};

const TILE: &str = "poplar/TileConstants.hpp";

/// The value of a macro after one include, or `None` if it is not defined.
#[track_caller]
fn value(target: Target, header: &str, name: &str) -> Option<u32> {
    let source = format!("#include <{header}>\n#ifdef {name}\n.long {name}\n#endif\n.long 0");
    let words = words_of(&linked(try_for(target, source), &LinkOptions::new()));
    (words.len() == 2).then(|| words[0])
}

#[test]
fn constants_follow_the_target() {
    let each = |header, name| [0, 1, 2].map(|i| value(Target::ALL[i], header, name));
    assert_eq!(
        each(TILE, "TMEM_REGION0_BASE_ADDR"),
        [0x40000, 0x4c000, 0x4c000].map(Some)
    );
    assert_eq!(
        each("arch/gc_tile_defines.h", "CSR_W_REPEAT_COUNT__VALUE__MASK"),
        [0xfff, 0xffff, 0xffff].map(Some)
    );
    assert_eq!(each(TILE, "CSR_W_FP_SCL__INDEX"), [None, None, Some(266)]);
    assert_eq!(each(TILE, "CSR_S_FP_CTL__INDEX"), [None; 3]);
    assert_eq!(
        each("poplar/AvailableVTypes.h", "VECTOR_AVAIL_SCALED_PTR64"),
        [Some(1), None, None]
    );
}

#[test]
fn amp_and_slic_names_mean_what_they_say() {
    let flags = |name| AmpFlags(value(Target::Ipu2, TILE, name).unwrap() as u8);
    let amp = flags("TAMP_F32_E2_P7");
    assert_eq!((amp.engines(), amp.amp_phase()), (2, 7));
    let fp8 = flags("TAMP_F8V8_E4_P3");
    assert_eq!((fp8.engines(), fp8.amp_phase()), (4, 3));
    let slic = flags("TSLIC_F32_1x3_W2_P1");
    assert_eq!(
        (slic.engines(), slic.weight_word(), slic.slic_phase()),
        (3, 2, 1)
    );
    assert_eq!(value(Target::Ipu2, TILE, "TAMP_F16V4_E4_P4"), None);
}

#[test]
fn headers_can_be_included_twice_and_stack_sizes_add_no_bytes() {
    let includes = r#"
        #include "poplar/StackSizeDefs.hpp"
        #include "poplar/AvailableVTypes.h"
        #include "poplar/TileConstants.hpp"
        #include "arch/gc_tile_defines.h"
    "#;
    let code = "
        DEF_STACK_USAGE (8 + 4) f
        DEF_STACK_SIZE_OWN 0 .text.f
        .section .text.f, FUNCTION_IS_WORKER
        f: .long CTXT_WORKERS";
    let outcome = try_for(Target::Ipu2, [includes, includes, code].concat());
    assert!(outcome.as_ref().is_ok_and(|done| done.warnings.is_empty()));
    assert_eq!(words_of(&linked(outcome, &LinkOptions::new())), [6]);
}

#[test]
fn a_header_in_an_include_directory_comes_first() {
    let files = files(format!("#include <{TILE}>\n.long CTXT_WORKERS"))
        .with(format!("sdk/{TILE}"), "#define CTXT_WORKERS 4");
    let options = Options::new(Target::Ipu2).include_dir("sdk");
    let image = linked(assemble("main.S", &files, &options), &LinkOptions::new());
    assert_eq!(words_of(&image), [4]);
}

#[test]
#[ignore = "reads reference/sdk_constants.tsv under IPU_SHARED"]
fn every_listed_constant_has_its_listed_value() {
    let shared = std::env::var("IPU_SHARED").expect("IPU_SHARED names the reference directory");
    let table = std::fs::read_to_string(format!("{shared}/reference/sdk_constants.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|row| row.split('\t').collect());
    let mut checked = 0;
    for row in rows.filter(|row: &Vec<_>| row[1] != "poplar/StackSizeDefs.hpp") {
        for (&target, &listed) in Target::ALL.iter().zip(&row[2..5]) {
            let found = value(target, row[1], row[0]);
            let agrees = match listed {
                "-" | "undefined" => found.is_none(),
                "?" | "defined" => found.is_some(),
                _ => found.is_some_and(|n| listed == n.to_string() || listed == format!("{n:#x}")),
            };
            assert!(agrees, "{} on {target}: {found:?}, not {listed}", row[0]);
            checked += 1;
        }
    }
    assert!(checked >= 150, "only {checked} values");
}
