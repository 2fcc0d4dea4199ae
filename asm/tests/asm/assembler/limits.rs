//! Runaway input is refused at a place.

use super::*;

#[test]
fn runaway_input_is_refused() {
    let doubling: String = (0..40)
        .map(|n| format!("#define A{n} A{0} A{0}\n", n + 1))
        .collect();
    let chain: String = (0..300)
        .map(|n| format!(".La{n} = .La{} + 1\n", n + 1))
        .collect();
    assert_refused(&[
        ("#include \"main.S\"", "\"main.S\"", "200 deep"),
        (".include \"main.S\"", "\"main.S\"", "200 deep"),
        (".macro m; m; m; .endm; m", "m", "200 deep"),
        (
            ".macro m x; m \\x\\x\\x\\x\\x\\x\\x\\x; .endm; m \"a\"",
            "m",
            "64 MiB",
        ),
        (".rept 1 << 62; .endr", ".rept", "64 MiB"),
        (".rept 99999; .rept 999999; .endr; .endr", ".rept", "64 MiB"),
        (&format!("{doubling}A0"), "A0", "1 MiB"),
        (
            &format!("#define F(x) x\n{}1{}", "F(".repeat(250), ")".repeat(250)),
            "F",
            "200 deep",
        ),
        (
            &format!("#if {}\n#endif", "(".repeat(9999)),
            "if",
            "200 deep",
        ),
        (&format!(".long {}", "(".repeat(9999)), "(", "200 deep"),
        (&format!(".long {}1", "-".repeat(9999)), "-", "200 deep"),
        (
            &format!(".long .La0\n{chain}.La300 = 0"),
            ".La0",
            "200 definitions",
        ),
        (".space 1 << 40", ".space", "64 MiB"),
        (".fill 1 << 62, 8", ".fill", "64 MiB"),
        (".p2align 40", "40", "0 to 20"),
    ]);
}

#[test]
fn a_long_chain_of_calls_is_cut_short() {
    let errors = errors_of(try_for(Target::Ipu2, ".macro m; m; .endm; m"));
    assert_eq!(errors[0].notes.len(), 11);
}

#[test]
fn a_flood_of_errors_ends() {
    let last = |source: String| {
        errors_of(try_for(Target::Ipu2, source))
            .pop()
            .unwrap()
            .message
    };
    assert_eq!(last(",\n".repeat(5000)), "stopping after 1000 errors");
    assert!(last(".rept 999999; ,; .endr".into()).contains("keep recurring"));
}

#[test]
fn shared_definitions_are_worked_out_once() {
    let doubling: String = (0..60)
        .map(|n| format!("a{} = a{n} + a{n}\n", n + 1))
        .collect();
    assert_eq!(
        bytes(format!("{doubling}.quad a60; a0 = 1")),
        (1u64 << 60).to_le_bytes()
    );
}
