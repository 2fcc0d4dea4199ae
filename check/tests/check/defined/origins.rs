//! Each place where an undefined value does harm, and each origin that a finding can name.

use super::*;
use ipu_check::{Call, Operand};
use ipu_isa::RegisterGroup;

const STORE: &str = "st32 $a0, $m1, $mzero, 0";

#[test]
fn an_output_names_its_store_and_the_first_reader() {
    let found = Bench::new().worker(&format!(
        "f32add $a1, $a5, $azero; f32mul $a0, $a1, $a1; {STORE}"
    ));
    says(&found, &["4 bytes of `y`, from byte 0", "$a5"]);
    let reader = found[0].related.as_ref().unwrap().site.unwrap();
    assert_eq!((reader.pc.0, reader.cycle), (CODE + 8, Cycles(12)));
    assert_eq!(
        (found[0].site.pc.0, found[0].site.cycle),
        (CODE + 16, Cycles(24))
    );
    assert_eq!(
        (found[0].address, found[0].vertex.as_deref()),
        (Some(Address(Y)), Some("K"))
    );
}

#[test]
fn branches_counts_and_addresses_are_reported_at_once() {
    for (text, effect) in [
        ("brz $m4, 1f; 1:", "branch"),
        ("or $m4, $m4, 1; brneg $m4, 1f; 1:", "branch"),
        ("br $m4", "branch"),
        ("exitnz $m4", "branch"),
        ("and $m4, $m4, 1; brnzdec $m4, 1f; 1:", "loop count"),
        ("nop; rpt $m4, 0; {; nop; fnop; }", "loop count"),
        ("ld32 $m2, $m0, $m4, 0", "address"),
        ("ld32 $mzero, $m4, $mzero, 0", "address"),
        (
            "ld32step $a0, $mzero, $m0+=, $m4; ld32 $a0, $m0, $mzero, 0",
            "address",
        ),
        (
            "tapack $m2:3, $m0, $m0, $m4; st64pace $azeros, $m2:3+=, $mzero, 0",
            "address",
        ),
        ("ldd16a32 $a0, $m1++, $m0, $m4@", "address"),
    ] {
        says(&Bench::new().worker(text), &[effect, "$m4"]);
    }
}

#[test]
fn memory_is_named_by_what_it_is() {
    for (load, origin) in [
        (
            "ld32 $a0, $m0, $mzero, 3",
            "an over-read just past the end of `x`",
        ),
        (
            "ld32 $a0, $m0, $mzero, 5",
            "an over-read 6 bytes past the end of `x`",
        ),
        (
            "add $m0, $m0, -8; ld32 $a0, $m0, $mzero, 0",
            "a read 8 bytes before `x`",
        ),
        (
            "ldb16 $a0, $m1, $mzero, 2",
            "byte 4 of `y`, an output not yet written",
        ),
        (
            "add $m2, $mworker_base, -4; ld32 $a0, $m2, $mzero, 0",
            "the stack at",
        ),
    ] {
        says(&Bench::new().worker(&format!("{load}; {STORE}")), &[origin]);
    }
}

#[test]
fn each_half_keeps_its_own_origin() {
    let text = format!("sort4x16lo $a0, $a2, $a3; sort4x16hi $a0, $a0, $azero; {STORE}");
    says(&Bench::new().worker(&text), &["2 bytes of `y`", "$a3"]);
}

#[test]
fn floating_point_state_is_named() {
    let clear = "setzi $a0, 8; uput $FP_CLR, $a0";
    let product = "f32sisoamp $a0:1, $azero, $azeros, TAMP_F32_E4_P0";
    let axpy = "f32v2axpy $a0:1, $azeros, $azeros";
    for (text, origin) in [
        (
            "f32mac $azero, $azero; f32v2gina $a0:1, $azeros, 0".to_owned(),
            "$AACC[0]",
        ),
        (format!("{clear}; {axpy}; {axpy}"), "$TAS"),
        (format!("{clear}; {product}; {product}"), "$CWEI_0_0"),
    ] {
        says(&Bench::new().worker(&format!("{text}; {STORE}")), &[origin]);
    }
}

#[test]
fn an_enabled_trap_is_reported_though_the_present_bits_raise_none() {
    let tail = "ld64 $a0:1, $m0, $mzero, 1; f16v4add $a0:1, $a0:1, $a0:1";
    let stale = "f16v4gacc $azeros";
    let with = |traps, text| Bench::new().traps(traps).worker(text);
    says(
        &with(FpControl::INV, tail),
        &["trap", "past the end of `x`"],
    );
    says(&with(FpControl::OFLO, stale), &["trap", "$AACC[0]"]);
    assert_eq!(with(FpControl::empty(), tail), []);
    assert_eq!(with(FpControl::DIV0, tail), []);
    assert_eq!(with(FpControl::INV, stale), []);
}

#[test]
fn a_vertex_inherits_nothing_from_the_last() {
    let setup =
        "setzi $a0, 8; uput $FP_CLR, $a0; add $m2, $mworker_base, -4; st32 $a0, $m2, $mzero, 0";
    for text in [
        "nop",
        "f16v2gina $a0, $azero, 0",
        "add $m2, $mworker_base, -4; ld32 $a0, $m2, $mzero, 0",
    ] {
        let text = format!("{text}; {STORE}");
        assert_eq!(Bench::new().worker(&format!("{setup}; {text}")), []);
        let mut bench = Bench::new();
        assert_eq!(bench.worker(setup), []);
        says(&bench.worker(&text), &["`y`"]);
    }
}

#[test]
fn definedness_goes_with_a_copy_to_another_tile() {
    let mut sender = checker();
    sender.define(bytes(0x60001, 14));
    sender.undefine(bytes(0x60006, 2), "the variable `v`");
    let sent = sender.definedness(bytes(0x60001, 14));
    assert!(sent.undefined().eq(std::iter::once(5..7)));
    let copy = |word| {
        let mut bench = Bench::new();
        bench.checker.set_definedness(Address(X), &sent);
        bench.worker(&format!("ld32 $a0, $m0, $mzero, {word}; {STORE}"))
    };
    assert_eq!(copy(0), []);
    says(
        &copy(1),
        &[
            "2 bytes of `y`, from byte 1",
            "byte 5 of `x`",
            "the variable `v`",
        ],
    );
}

#[test]
fn a_result_in_registers_is_an_output() {
    let result = |bytes_used| {
        let (mut tile, mut checker) = (Tile::new(TARGET), checker());
        write(
            &mut tile,
            CODE,
            &words("sort4x16lo $a0, $a1, $a2; exitz $mzero"),
        );
        let operand =
            |name, access| Operand::new(name, access, RegisterGroup::from_name(name).unwrap());
        let mut result = operand("a0", Access::Output);
        result.bytes = bytes_used;
        let mut vertex = Vertex::new("f", VertexKind::Worker, Address(CODE), bytes(STATE, 0));
        vertex.call = Call::Function(vec![operand("a1", Access::Input), result]);
        assert_eq!(run(&mut tile, &mut checker, vertex), Stop::Idle);
        checker.end(&tile);
        checker.findings().to_vec()
    };
    assert_eq!(result(2), []);
    says(&result(4), &["the result `a0`", "$a2"]);
}
