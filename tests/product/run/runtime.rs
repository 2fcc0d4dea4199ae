//! The stand-ins for the runtime's routines, called as their contracts say.

use serde_json::json;

use super::Project;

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
        let report = Project::vertex("worker", &body, &fields).json("k.toml", 0);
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
    let report = Project::vertex("worker", body, fields).json("k.toml", 0);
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
        let report = Project::vertex("worker", body, &fields).json("k.toml", 0);
        assert_eq!(report["fields"]["ok"], json!([expected]), "{x} {tolerance}");
    }
}

#[test]
fn a_stack_overflow_traps() {
    let report = Project::vertex("worker", "bri _stackoverflow", "").json("k.toml", 1);
    assert_eq!(report["fault"]["file"], "<built-in>/stack_overflow.S");
}
