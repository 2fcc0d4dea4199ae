//! However long a program loops, the engines need little of the host's stack.

use crate::harness::{run_workers, worker};

/// A quarter of what Rust gives a thread.
const STACK_BYTES: usize = 512 << 10;
const PASSES: u32 = 700;

/// Runs `PASSES` passes of so many copies of a bundle, which must step `$m1`, in and out of lock step.
fn count_issues(prologue: &'static str, bundle: &'static str, copies: u32) {
    let passes = PASSES.div_ceil(copies).max(3);
    let body = format!(".rept {copies}\n{bundle}\n.endr");
    let loops = [
        format!("{{ rpt {passes}, {} ; fnop }}\n{body}", copies - 1),
        format!(
            "{{ setzi $m2, {} ; fnop }}\n1:\n{body}\nbrnzdec $m2, 1b",
            passes - 1
        ),
    ];
    let parting = "get $m2, $WSR\nand $m2, $m2, 7\n2: brnzdec $m2, 2b";
    let check = move || {
        for (code, start) in loops.iter().flat_map(|it| [(it, ""), (it, parting)]) {
            let code = format!(".allow_optimizations\n{prologue}\n{start}\n.align 8\n{code}");
            let run = run_workers(0..6, &code).finished().machine;
            assert_eq!(run.register(worker(5), "m1"), passes * copies, "{code}");
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn loops_of_any_length_fit_a_small_stack() {
    let traps = "setzi $a0, 7\nuput $FP_CTL, $a0";
    for prologue in ["", traps] {
        for bundle in [
            "{ add $m1, $m1, 1 ; f32v2add $a2:3, $a4:5, $a6:7 }",
            "{ add $m1, $m1, 1 ; f32exp $a2, $a4 }",
            "{ lds8step $m3, $mvertex_base, $m1+=, 1 ; f16v4hihov4amp $a2:3, $a4:5, $a6:7, 0x31 }",
            "{ lds8step $m3, $mvertex_base, $m1+=, 1 ; f16v4mix $a2:3, $a4:5, $a6:7 }",
        ] {
            for copies in [1, 40, 256] {
                count_issues(prologue, bundle, copies);
            }
        }
    }
}
