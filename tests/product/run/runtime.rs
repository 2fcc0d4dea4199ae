//! The stand-ins for the runtime's routines, called as their contracts say.

use serde_json::json;

use crate::workspace::Workspace;

/// The registers that a call changes, apart from `$lr`. It gets a pointer in `$m0`, and then
/// whatever `setup` gives it.
fn changed(symbol: &str, setup: &str) -> Vec<String> {
    let names: Vec<_> = ((0..10).chain([11]).map(|n| format!("m{n}")))
        .chain((0..8).map(|n| format!("a{n}")))
        .collect();
    let each = |line: &dyn Fn(usize, &str) -> String| -> String {
        let lines = names.iter().enumerate();
        lines.map(|(index, name)| line(index, name)).collect()
    };
    let fill = each(&|index, name| format!("setzi ${name}, {}\n", 0x3c11 + index));
    let dump = |field: usize| {
        let stores = each(&|index, name| format!("st32 ${name}, $lr, {index}\n"));
        format!("ld32 $lr, $mvertex_base, {field}\n{stores}")
    };
    let body = format!(
        "{fill}ld32 $m0, $mvertex_base, 0\n{setup}\n{}call $lr, {symbol}\n{}exitz $mzero",
        dump(1),
        dump(2)
    );
    let fields = "[fields]
        x = { type = 'InOut<Vector<int, ONE_PTR>>', len = 16, data = 0x01020304 }
        before = { type = 'Output<Vector<unsigned, ONE_PTR>>', len = 19 }
        after = { type = 'Output<Vector<unsigned, ONE_PTR>>', len = 19 }";
    let report = Workspace::vertex("worker", &body, fields).json("k.toml", 0);
    let value = |field: &str, index: usize| report["fields"][field][index].as_u64().unwrap();
    let differs = |&(index, _): &(usize, String)| value("before", index) != value("after", index);
    let changed = names.into_iter().enumerate().filter(differs);
    changed.map(|(_, name)| name).collect()
}

#[test]
fn no_routine_changes_more_registers_than_graphcores() {
    let (word, upper) = (&["", "add $m0, $m0, 2"][..], &["add $m0, $m0, 2"][..]);
    let odd = &["add $m0, $m0, 3"][..];
    let signs = &["setzi $m1, 7", "sub $m0, 0, $m0; sub $m1, 0, $m1"][..];
    let copies = &[
        "add $m1, $m0, 32; setzi $m2, 11",
        "mov $m1, $m0; add $m0, $m0, 3; setzi $m2, 11",
    ][..];
    // Those of compiler-rt's assembly, those that PopLibs saves or passes, and for a compiled
    // routine the lowest that the calling convention leaves to it.
    let (low, most) = ("m0 m1 m2 m3", "m0 m1 m2 m3 m4 m5");
    let accuracy = "_ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f";
    for (symbols, setups, allowed) in [
        ("__st16f", word, "m0 m1 a0 a1"),
        ("__st16", word, "m0 m2 m3"),
        ("__st8 __st16_misaligned __st16f_misaligned", odd, low),
        ("__st32_align1 __st32f_align1", odd, low),
        ("__st32_align2 __st32f_align2", upper, low),
        (
            "_Longmemcpy_entry",
            &["add $m1, $m0, 32; setzi $m8, 11"],
            "m0 m1 m2 m3 m8",
        ),
        (accuracy, &[""], "m0 a0 a1 a2"),
        ("__udivsi3 __umodsi3", signs, "m0 m1 m2 m3 m4"),
        ("__divsi3 __modsi3", signs, most),
        ("memcpy memmove memset", copies, "m1 m2 m3 m4 m5"),
    ] {
        for symbol in symbols.split(' ') {
            for setup in setups {
                let changed = changed(symbol, setup);
                let is_allowed = |name: &String| allowed.split(' ').any(|it| it == name);
                assert!(!changed.is_empty(), "{symbol}");
                assert!(changed.iter().all(is_allowed), "{symbol}: {changed:?}");
            }
        }
    }
}

/// The report of a checked run of `body`, which finds the vertex state in `$m7`.
fn run_in(kind: &str, body: &str, fields: &str) -> serde_json::Value {
    let body = match kind {
        "worker" => format!("mov $m7, $mvertex_base\n{body}\nexitz $mzero"),
        _ => format!(
            "add $sp, $sp, -16; st32 $m7, $sp, 0; st32 $m8, $sp, 1; st32 $lr, $sp, 2; mov $m7, $m0
            {body}
            ld32 $m7, $sp, 0; ld32 $m8, $sp, 1; ld32 $lr, $sp, 2; add $sp, $sp, 16; br $lr"
        ),
    };
    let report = Workspace::vertex(kind, &body, fields).json("k.toml --check", 0);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["assumptions"], json!(["runtime-routines"]));
    report
}

#[test]
fn division_and_remainder_are_those_of_c() {
    let values = [
        0,
        1,
        -1,
        3,
        -7,
        100,
        65537,
        i32::MAX,
        i32::MIN,
        -1_234_567_891,
    ];
    let pairs = values
        .iter()
        .flat_map(|&x| values[1..].iter().map(move |&y| (x, y)));
    let (xs, ys): (Vec<i32>, Vec<i32>) = pairs.unzip();
    let fields = format!(
        "[fields]
        x = {{ type = 'InOut<Vector<int, ONE_PTR>>', data = {xs:?} }}
        y = {{ type = 'Input<Vector<int, ONE_PTR>>', data = {ys:?} }}"
    );
    for (name, rule) in [
        ("divsi3", i32::wrapping_div as fn(i32, i32) -> i32),
        ("modsi3", i32::wrapping_rem),
        ("udivsi3", |x, y| (x as u32 / y as u32) as i32),
        ("umodsi3", |x, y| (x as u32 % y as u32) as i32),
    ] {
        for (kind, prefix) in [("worker", "__"), ("supervisor", "__supervisor_")] {
            let body = format!(
                "setzi $m8, {}
                1: ld32 $m0, $m7, 0; ld32 $m0, $m0, $mzero, $m8
                ld32 $m1, $m7, 1; ld32 $m1, $m1, $mzero, $m8
                call $lr, {prefix}{name}
                ld32 $m1, $m7, 0; shl $m2, $m8, 2; st32 $m0, $m1, $m2, 0
                brnzdec $m8, 1b",
                xs.len() - 1
            );
            let expected: Vec<_> = xs.iter().zip(&ys).map(|(&x, &y)| rule(x, y)).collect();
            let report = run_in(kind, &body, &fields);
            assert_eq!(report["fields"]["x"], json!(expected), "{prefix}{name}");
        }
    }
}

#[test]
fn narrow_and_misaligned_stores_keep_their_neighbours() {
    let fields = "[fields]
        x = { type = 'InOut<Vector<unsigned char, ONE_PTR, 4>>', len = 48, data = 9 }
        value = { type = 'unsigned', data = 0xd4c3b2a1 }";
    for (kind, symbols, bytes, align) in [
        ("worker", "__st8", 1, 1),
        ("supervisor", "__st8", 1, 1),
        ("worker", "__st16 __st16f", 2, 2),
        ("supervisor", "__st16", 2, 2),
        ("worker", "__st16_misaligned __st16f_misaligned", 2, 1),
        ("supervisor", "__supervisor_st16_misaligned", 2, 1),
        ("worker", "__st32_align1 __st32f_align1", 4, 1),
        ("worker", "__st32_align2 __st32f_align2", 4, 2),
        ("supervisor", "__supervisor_st32_align1", 4, 1),
        ("supervisor", "__supervisor_st32_align2", 4, 2),
    ] {
        for symbol in symbols.split(' ') {
            let register = if symbol.contains('f') { "a0" } else { "m1" };
            let (mut body, mut expected) = (String::new(), [9; 48].to_vec());
            for at in [0, 9, 18, 27].into_iter().filter(|at| at % align == 0) {
                body += &format!(
                    "ld32 $m0, $m7, 0; add $m0, $m0, {at}; ld32 ${register}, $m7, 1; call $lr, {symbol}\n"
                );
                expected[at..][..bytes].copy_from_slice(&[0xa1, 0xb2, 0xc3, 0xd4][..bytes]);
            }
            let report = run_in(kind, &body, fields);
            assert_eq!(report["fields"]["x"], json!(expected), "{symbol}");
        }
    }
}

#[test]
fn the_memory_functions_are_those_of_c() {
    // Each call works within 40 bytes of its own.
    let apart = [
        (0, 20, 0),
        (0, 20, 16),
        (20, 0, 11),
        (21, 2, 14),
        (3, 20, 9),
    ];
    let overlapping = [
        (1, 0, 13),
        (0, 1, 13),
        (8, 4, 18),
        (4, 8, 18),
        (5, 5, 3),
        (5, 5, 0),
    ];
    for (symbol, calls) in [
        ("memcpy", &apart[..]),
        ("memmove", &overlapping),
        ("memset", &apart),
    ] {
        let mut bytes: Vec<u8> = (0..240).collect();
        let fields = format!(
            "[fields]\nx = {{ type = 'InOut<Vector<unsigned char, ONE_PTR, 4>>', data = {bytes:?} }}"
        );
        let mut body = String::new();
        for (index, &(to, from, count)) in calls.iter().enumerate() {
            let (to, from) = (40 * index + to, 40 * index + from);
            let second = if symbol == "memset" {
                bytes[to..][..count].fill(0xfe);
                "setzi $m1, 0x1fe".to_owned()
            } else {
                bytes.copy_within(from..from + count, to);
                format!("add $m1, $m0, {from}")
            };
            body += &format!(
                "ld32 $m0, $m7, 0; {second}; add $m0, $m0, {to}; setzi $m2, {count}; call $lr, {symbol}\n"
            );
        }
        for kind in ["worker", "supervisor"] {
            assert_eq!(
                run_in(kind, &body, &fields)["fields"]["x"],
                json!(bytes),
                "{symbol}"
            );
        }
    }
}

#[test]
fn bytes_stored_in_an_unwritten_output_are_defined() {
    let body = "ld32 $m0, $m7, 0; setzi $m1, 5; setzi $m2, 2; call $lr, memset
        ld32 $m0, $m7, 0; add $m0, $m0, 2; setzi $m1, 6; call $lr, __st8";
    let fields = "[fields]\nx = { type = 'Output<Vector<char, ONE_PTR, 4>>', len = 3 }";
    assert_eq!(
        run_in("worker", body, fields)["fields"]["x"],
        json!([5, 5, 6])
    );
}

#[test]
fn memcpy_copies_at_every_alignment_and_keeps_the_neighbours() {
    let from: Vec<u8> = (1..=20).collect();
    for (source, target, count) in [
        (0, 0, 0),
        (0, 0, 16),
        (0, 0, 11),
        (1, 1, 14),
        (3, 0, 9),
        (0, 2, 7),
        (2, 3, 1),
    ] {
        let body = format!(
            "ld32 $m0, $mvertex_base, 0; add $m0, $m0, {source}
            ld32 $m1, $mvertex_base, 1; add $m1, $m1, {target}
            setzi $m8, {count}; call $lr, _Longmemcpy_entry; exitz $mzero"
        );
        let fields = format!(
            "[fields]
            from = {{ type = 'Input<Vector<unsigned char, ONE_PTR, 4>>', data = {from:?} }}
            to = {{ type = 'InOut<Vector<unsigned char, ONE_PTR, 4>>', len = 20, data = 255 }}"
        );
        let mut expected = [255; 20];
        expected[target..][..count].copy_from_slice(&from[source..][..count]);
        let report = Workspace::vertex("worker", &body, &fields).json("k.toml", 0);
        assert_eq!(report["fields"]["to"], json!(expected));
    }
}

#[test]
fn a_half_is_stored_in_either_side_of_a_word() {
    let body = "ld32 $m7, $mvertex_base, 0
        setzi $a0, 0x3c00; add $m0, $m7, 2; call $lr, __st16f
        setzi $a0, 0x4000; add $m0, $m7, 4; call $lr, __st16f
        exitz $mzero";
    let fields = "[fields]\nx = { type = 'InOut<Vector<half, ONE_PTR, 4>>', data = [5, 6, 7, 8] }";
    let report = Workspace::vertex("worker", body, fields).json("k.toml", 0);
    assert_eq!(report["fields"]["x"], json!([5.0, 1.0, 2.0, 8.0]));
}

#[test]
fn the_accuracy_check_compares_the_relative_error_of_a_half() {
    let body = "ld32 $a0, $mvertex_base, 0; ld32 $a1, $mvertex_base, 1
        setzi $a2, 7; uput $FP_CTL, $a2
        call $lr, _ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f
        ld32 $m1, $mvertex_base, 2; st32 $m0, $m1, 0; exitz $mzero";
    // The half nearest to 0.1 is 0.0999756, which is 2.44e-4 of it away.
    for (x, tolerance, expected) in [
        (0.1, 2.5e-4, 1),
        (-0.1, 2.5e-4, 1),
        (0.1, 2.4e-4, 0),
        (0.5, 0.0, 0),
        (1e6, 0.1, 0),
    ] {
        let fields = format!(
            "[fields]
            x = {{ type = 'float', data = {x:?} }}
            tolerance = {{ type = 'float', data = {tolerance:?} }}
            ok = {{ type = 'Output<Vector<int, ONE_PTR>>', len = 1 }}"
        );
        let report = Workspace::vertex("worker", body, &fields).json("k.toml", 0);
        assert_eq!(report["fields"]["ok"], json!([expected]), "{x} {tolerance}");
    }
}

#[test]
fn a_stack_overflow_traps() {
    let report = Workspace::vertex("worker", "bri _stackoverflow", "").json("k.toml", 1);
    assert_eq!(report["fault"]["file"], "<built-in>/stack_overflow.S");
}
