//! No source makes the assembler panic, and every diagnostic can be shown.

use ipu_asm::expand;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Pieces that start a statement, separated by `|`.
const HEADS: &str = "add|ld64step|f32v2mul|setzi|ldconst|rpt|bri|run|nop|fnop|{|}|{ nop; fnop }|x:|1:|.Ly:|x =|m|F|A\
    |.macro m a b=1|.macro|.endm|.exitm|.purgem|.rept 2|.rept|.irp a,|.irpc a,|.endr|.altmacro|.if|.if 1|.ifc|.ifdef\
    |.else|.elseif|.endif|.byte|.long|.quad|.half|.float|.ascii|.sleb128|.fill 2,|.space|.org|.align|.section|.bss|.text\
    |.pushsection|.popsection|.previous|.set x,|.globl|.weak|.local|.size x,|.type|.comm x,|.incbin|.include|.error\
    |.supervisor|.allow_optimizations|.allow_invalid_operands|.warn_on_invalid_bundles\
    |#define A|#define F(a,...)|#define F(|#undef|#if|#ifdef|#elif|#else|#endif|#include|#\
    |#line|#if __has_include|#define F(...) __VA_OPT__(|.reloc|.reloc .+1, R_COLOSSUS_32,";

const PIECES: &str = " | | |,|, |, |(|)|:|;|=|@|\\|\\a|\\@|\\()|\\\n|#|##|\"|'|\"s\"|\"\"|\"h\"|/*|*/|//|+|-|*|/|%|<<|>>|<|>|&|!|~|?|+=|++\
    |$m0|$m15|$a0:1|$a1:B|$a4:7|$azero|$|$FP_CTL|0|1|2|8|-1|0x7fffffffffffffff|1f|1b|1.0h|1e|x|.Ly|.|a|A|F|F(|m|defined\
    |__VA_ARGS__|__VA_OPT__|__LINE__|@abs@21|@relative@16@s2|é|\r|{|}";

fn soup() -> impl Strategy<Value = String> {
    let one_of = |list: &'static str| select(list.split('|').collect::<Vec<_>>());
    let line = (one_of(HEADS), vec(one_of(PIECES), 0..6));
    vec(
        line.prop_map(|(head, rest)| format!("{head} {}\n", rest.concat())),
        1..12,
    )
    .prop_map(|lines| lines.concat())
}

fn check(source: Vec<u8>) -> Result<(), TestCaseError> {
    let (files, options) = (
        files(source).with("h", "x: nop\n#define A 1"),
        Options::new(Target::Ipu2),
    );
    let expansion = expand("main.S", &files, &options).unwrap();
    for diagnostic in &expansion.diagnostics {
        prop_assert!(
            diagnostic
                .at
                .iter()
                .all(|at| at.text.get(at.span.clone()).is_some())
        );
        prop_assert!(diagnostic.to_string().starts_with(['e', 'w']));
    }
    prop_assert_eq!(
        assemble("main.S", &files, &options).is_err(),
        expansion.has_errors()
    );
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_bytes_never_panic(source in vec(prop_oneof![300 => 1..=255u8, 1 => Just(0)], 0..120)) {
        check(source)?;
    }

    #[test]
    fn token_soup_never_panics(source in soup()) {
        check(source.into())?;
    }
}
