//! Operators, fields, registers and formats.

use ipu_devtools::debug::inspect::{Assignment, Examine, Expr, Format};
use ipu_emulator::{Context, pack_addresses};
use ipu_isa::{Address, Csr, Register};
use proptest::prelude::*;

use super::{Stopped, WORKER, expr};

#[test]
fn operators_have_the_precedence_of_c() {
    Stopped::after(0).prints(&[
        ("1 + 2 * 3 - 4 / 2", "5"),
        ("10 - 3 - 2", "5"),
        ("1 << 2 + 1", "8"),
        ("1 | 2 ^ 3 & 4 == 4", "3"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("~0x0f & 0b11111", "16"),
        ("1 < 2 && 2 >= 3 || !0", "1"),
        ("0 ? 1 : 0 ? 2 : 3", "3"),
        ("0 && 1 / 0", "0"),
        ("1 / 2.0 + 1e-1", "0.6"),
        ("nan != nan", "1"),
        ("1 << 40", "1099511627776"),
        ("(unsigned char)300", "44"),
        ("(int)-2.9", "-2"),
        ("(half)0.3333", "0.3333"),
    ]);
}

#[test]
fn fields_have_their_declared_types() {
    Stopped::after(0).prints(&[
        ("y", "{10, 20, 0.1, 40}"),
        ("y[1] + y[3]", "60"),
        ("y[2] == 0.1", "1"),
        ("y[1]@2", "{20, 0.1}"),
        ("y.size", "4"),
        ("*y", "10"),
        ("&y[3]", "0x8000c <&y[3]>"),
        ("y + 4", "0x80010 <&y[4], past the end>"),
        ("&y[3] - y", "3"),
        ("(char*)y + 6", "0x80006 <&y[1] + 2>"),
        ("*(half*)0x81002", "-2"),
        ("*0x81002", "-2"),
        ("rows", "{{1, 2}, {-3, 4, 5}}"),
        ("rows[1][0]", "-3"),
        ("rows[1].size", "3"),
        ("v", "{{1, 2}, {3, 4}}"),
        ("v[1][0]", "3"),
        ("one * n", "63"),
        ("LIMIT + 2", "42"),
        ("((int*)table)[2]", "9"),
        ("done - __runCodelet_K", "24"),
        ("&done == done", "1"),
    ]);
}

#[test]
fn registers_are_read_as_numbers_pointers_or_halves() {
    // Two passes of the loop have run.
    let mut stopped = Stopped::after(6);
    stopped.tile.set_register(WORKER, Register::m(4), u32::MAX);
    stopped
        .tile
        .set_register(WORKER, Register::a(4), 0xc000_3c00);
    stopped
        .tile
        .set_register(Context::WORKERS[3], Register::m(0), 33);
    let [low, high] = pack_addresses([0x80004, 0x81002, 0x82008].map(Address));
    stopped.tile.set_register(WORKER, Register::m(6), low);
    stopped.tile.set_register(WORKER, Register::m(7), high);
    stopped.prints(&[
        ("$m0", "0x80008 <&y[2]>"),
        ("*$m0", "0.1"),
        ("$m0[-1]", "20"),
        ("*($m0 + 4)", "40"),
        ("*(unsigned*)$m0", "1036831949"),
        ("$m1", "4"),
        ("$a1", "20"),
        ("$a2:3", "{10, 20}"),
        ("$a2:3[1]", "20"),
        ("$m4 < 0 && $m4 == 0xffffffff", "1"),
        ("$m4.u >> 31", "1"),
        ("$a4.h", "{1, -2}"),
        ("(half2)$a4", "{1, -2}"),
        (
            "$m6:7.packed",
            "{0x80004 <&y[1]>, 0x81002 <&h[1]>, 0x82008 <&v[1]>}",
        ),
        ("w3::$m0 + $m1", "37"),
        ("w3::$worker + $worker + $tile", "3"),
        ("supervisor::$worker", "-1"),
        ("$cycle", "36"),
        ("$pc - __runCodelet_K", "16"),
        ("$REPEAT_COUNT", "2"),
    ]);
    assert!(
        stopped
            .print("$m6:7")
            .ends_with("<packed &y[1], &h[1], &v[1]>")
    );
    assert!(stopped.print("$mvertex_base").ends_with("<vertex state>"));
    assert_eq!(
        stopped.view().holds(&expr("$worker == 0 && *$ptr < 1")),
        Ok(true)
    );
    assert_eq!(stopped.view().holds(&expr("$count - 4")), Ok(false));
}

#[test]
fn formats_show_the_same_bits() {
    Stopped::after(3).prints(&[
        ("/x y[0]", "0x41200000"),
        ("/x h", "{0x3c00, 0xc000}"),
        ("/x -1", "0xffffffff"),
        ("/d 0xfffffffe", "-2"),
        ("/u rows[1][0]", "65533"),
        ("/o 8", "010"),
        ("/t 10", "1010"),
        ("/f 0x3fc00000", "1.5"),
        ("/h 0x40003c00", "{1, 2}"),
        ("/h $a2:3", "{0, 2.562, 0, 2.812}"),
        ("/a 0x80004", "0x80004 <&y[1]>"),
        ("/c 65", "65 'A'"),
        ("/c 27", "27 '\\x1b'"),
    ]);
    assert!("q".parse::<Format>().is_err());
}

#[test]
fn csrs_accumulators_and_weights_are_decoded() {
    let mut stopped = Stopped::after(0);
    stopped.tile.set_csr(WORKER, Csr::FpCtl, 1 << 20 | 1 << 2);
    stopped
        .tile
        .set_accumulators(WORKER, std::array::from_fn(|at| (at as f32).to_bits()));
    stopped.tile.weights_mut()[4 * 3 + 1] = 0x4000_0000_3f80_0000;
    stopped.prints(&[
        ("$FP_CTL", "1048580 <OFLO NANOO>"),
        ("$fp_ctl.NANOO + $FP_CTL.ESR", "1"),
        ("w4::$WSR", "4 <CTXTID_M1=4>"),
        ("$AACC[30]@2", "{30, 31}"),
        ("$CWEI_3_1", "{1, 2}"),
        ("$CWEI_3", "{0, 0, 1, 2, 0, 0, 0, 0}"),
        ("$CWEI_3_1.h", "{0, 1.875, 0, 2}"),
        ("$CWEI[27]", "2"),
    ]);
}

#[test]
fn errors_say_what_is_wrong() {
    let stopped = Stopped::after(0);
    for (text, message) in [
        ("", "expected a value at the end"),
        ("1 +* ]", "expected a value before `]`"),
        ("y[1", "expected `]` at the end"),
        ("1 2", "expected an operator before `2`"),
        ("n = 1", "`==` compares"),
        ("y é", "`é` has no meaning"),
        ("0x1ffffffffffffffff", "not a number of at most 64 bits"),
        (
            "rowz",
            "there is no field or symbol `rowz`; did you mean `rows`?",
        ),
        ("count", "did you mean `$count`?"),
        (
            "$cuont",
            "there is no register `$cuont`; did you mean `$count`?",
        ),
        ("*(flaot*)$m0", "did you mean `float`?"),
        ("$FP_CTL.NANO", "did you mean `NANOO`?"),
        ("$SSR", "worker 0 has no `$SSR`; write `supervisor::$SSR`"),
        ("s::$a0", "the supervisor has no `$a0`; write `w0::$a0`"),
        ("w6::$m0", "`w6` is not a context"),
        ("$FP_SCL", "ipu2 has no `$FP_SCL`"),
        ("rows[2]", "there is no element 2; there are 2"),
        ("$AACC[32]", "there is no element 32"),
        ("$AACC[31]@2", "past the last register"),
        ("y[0]@0", "positive count"),
        ("y[-1000000]", "is not an address"),
        ("*y[0]", "a float is not an address"),
        ("&$m0", "only what is in memory"),
        ("$a0:1 + 1", "not one number"),
        ("1 / 0", "division by zero"),
        ("1 << 64", "0 to 63"),
        ("0xffffffffffffffff * 0xffffffffffffffff", "64 bits"),
        ("*0", "0x00000"),
        ("y[0]@4000000000", "0x80000"),
        (&"(".repeat(1000), "nests at most"),
        (&("-".repeat(1000) + "1"), "nests at most"),
        (&("1+".repeat(1000) + "1"), "at most 128 operators"),
        (&"1".repeat(5000), "at most 4096 bytes"),
    ] {
        let shown = stopped.print(text);
        assert!(
            shown.starts_with("error: ") && shown.contains(message),
            "{text}: {shown}"
        );
    }
    assert_eq!(
        stopped.print("zzzzzzzz"),
        "error: there is no field or symbol `zzzzzzzz`"
    );
    assert_eq!(stopped.print(&("1+".repeat(128) + "1")), "129");
}

#[test]
fn any_text_gives_a_value_whose_children_evaluate_or_an_error() {
    let words = "y rows v h one n table $m0 $a2:3 $m0:1 $a0:7 $AACC $CWEI $CWEI_1 $FP_CTL $pc $cycle 0 1 \
        3 -1 1.5 nan 0x80000 0xffffffff 0xffffffffffffffff {1,2} {y,rows} $FP_CTL.ESR é";
    let leaf = prop::sample::select(words.split(' ').map(str::to_owned).collect::<Vec<_>>());
    let shapes = "A+B A-B A*B A/B A%B A<<B A@B A[B] A==B A=B (A) *A &A -A ~A A.h A.b A.u A.packed \
        A.size (float)A (int)A (half4)A (float2*)A s::A {A,B} A?B:A A) [A";
    let shapes: Vec<_> = shapes.split(' ').collect();
    let texts = leaf.prop_recursive(4, 12, 2, move |inner| {
        let fill = |(shape, a, b): (&str, String, String)| {
            let part = |c: char| {
                if c == 'A' {
                    a.clone()
                } else if c == 'B' {
                    b.clone()
                } else {
                    c.to_string()
                }
            };
            shape.chars().map(part).collect()
        };
        (prop::sample::select(shapes.clone()), inner.clone(), inner).prop_map(fill)
    });
    let (before, stopped) = (Stopped::after(2), Stopped::after(6));
    let view = stopped.view().since(&before.tile);
    let config = ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(3000)
    };
    proptest!(config, |(text in texts)| {
        if let Ok(assignment) = text.parse::<Assignment>() {
            drop(view.edits(&assignment));
        }
        let Ok(parsed) = text.parse::<Expr>() else { return Ok(()) };
        drop((view.places(&parsed), view.holds(&parsed), view.examine(&parsed, Examine::default())));
        let Ok(value) = view.evaluate(&parsed, Format::Natural) else { return Ok(()) };
        let children = view.children(&parsed, 0..3, Format::Natural).unwrap();
        prop_assert_eq!(children.len(), value.children.min(3));
        for child in children {
            let retyped = view.evaluate(&expr(&child.expr.to_string()), Format::Natural);
            prop_assert_eq!(retyped.map(|it| it.value), Ok(child.value), "{}", child.expr);
        }
    });
}
