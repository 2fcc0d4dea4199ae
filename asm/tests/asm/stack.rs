//! The stack that an image needs.

use ipu_asm::{LinkOptions, MemoryFiles, Options, STACK_ALLOWANCE, assemble, link};
use ipu_isa::Target;

fn by_hand(name: &str, body: &str) -> String {
    format!(".section .text.{name}\n{name}:\n{body}\n.size {name}, . - {name}\n")
}

fn compiled(name: &str, frame: u32, body: &str) -> String {
    let body = format!(".loc 1 1 1\nadd $sp, $sp, -{frame}\n{body}\nadd $sp, $sp, {frame}\nbr $lr");
    by_hand(name, &body)
}

fn needed(functions: &[String]) -> u32 {
    let source = format!(".file 1 \"k.cpp\"\n{}", functions.concat());
    let files = MemoryFiles::new().with("k.S", source);
    let object = assemble("k.S", &files, &Options::new(Target::Ipu2));
    let image = link(&[object.unwrap().object], &LinkOptions::new());
    image.unwrap().stack_needed()
}

#[test]
fn the_deepest_chain_counts() {
    let functions = [
        by_hand("entry", "add $sp, $mworker_base, -16\ncall $lr, a"),
        compiled("a", 32, "call $lr, b\ncall $lr, c\n1: brnzdec $m0, 1b"),
        compiled("b", 2000, "call $lr, leaf"),
        compiled("c", 1000, "add $sp, $sp, -800\ncall $lr, leaf"),
        by_hand("leaf", "add $sp, $sp, -8\nadd $sp, $sp, 8\nbr $lr"),
        by_hand("apart", "add $sp, $sp, -30000"),
    ];
    assert_eq!(needed(&functions), 16 + 32 + 2000 + 8);
}

#[test]
fn a_launched_worker_counts() {
    let launch = ".supervisor\nsetzi $m1, w\nrunall $m1, $m0, 0\n.worker";
    let worker = by_hand("w", ".loc 1 0\nadd $sp, $mworker_base, -4000");
    assert_eq!(needed(&[by_hand("s", launch), worker]), 4000);
}

#[test]
fn recursion_and_indirect_calls_get_the_allowance() {
    let other = compiled("g", 8, "");
    for body in ["call $lr, f", "setzi $lr, 1f\nbr $m0\n1:"] {
        let functions = [compiled("f", 16, body), other.clone()];
        assert_eq!(needed(&functions), STACK_ALLOWANCE + 24);
    }
    let mutual = [("f", "call $lr, g"), ("g", "call $lr, f")];
    let mutual = mutual.map(|(name, body)| compiled(name, 16, body));
    assert_eq!(needed(&mutual), STACK_ALLOWANCE + 32);
}

#[test]
fn assembly_alone_asks_for_nothing() {
    let recursive = by_hand("f", "add $sp, $sp, -4000\ncall $lr, f");
    assert_eq!(needed(&[recursive]), 0);
}
