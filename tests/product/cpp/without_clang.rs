//! What works without clang, and the message for what does not.

use super::{SCALE, SCALE_CASE};
use crate::workspace::Workspace;

const INSTALL: &str = "apt install clang";

/// `Scale<int>` for three elements.
pub const SCALE_ASSEMBLY: &str = ".globl __runCodelet_Scale___int
__runCodelet_Scale___int:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 2
  ld32 $m2, $mvertex_base, 4
.rept 3
  ld32step $m3, $mzero, $m0+=, 1
  mul $m3, $m3, $m2
  st32step $m3, $mzero, $m1+=, 1
.endr
  exitz $mzero";

#[test]
fn whatever_must_be_compiled_gets_the_install_command() {
    let project = Workspace::cpp(SCALE, SCALE_CASE).without_clang();
    project.write("f.toml", "sources = ['k.cpp']\nfunction = 'f'");
    for command in [
        "run k.toml",
        "run f.toml",
        "debug k.toml",
        "cc k.cpp",
        "compare k.toml k.toml",
    ] {
        project.fails(command, 2, INSTALL);
    }
    project.ipu("test k.toml").exits(2).prints(INSTALL);
    project
        .ok("init k.cpp --vertex Scale<half> -o new.toml")
        .prints(INSTALL);
    assert!(project.text("new.toml").contains("\nx = {"));
}

#[test]
fn assembly_beside_the_class_supplies_the_code_and_is_not_called_ours() {
    let project = Workspace::cpp(SCALE, SCALE_CASE).without_clang();
    project.write("k.S", SCALE_ASSEMBLY);
    project.write("other.cpp", "struct Other : Vertex {};");
    project.edit("k.toml", "'k.cpp'", "'other.cpp', 'k.cpp', 'k.S'");
    let report = project.clean_run();
    assert_eq!(report["cycles"], 6 * 13);
    assert_eq!(report.get("compiler"), None);

    project.edit("k.S", "exitz", "call $lr, helper; exitz");
    let lacking = project.fails("run k.toml", 1, "`helper`");
    lacking.says(INSTALL);
    project.write("k.S", SCALE_ASSEMBLY.replace("___int", "___in"));
    let misspelt = project.fails("run k.toml", 2, "define neither `__runCodelet_Scale___int`");
    misspelt.says(INSTALL);
}

#[test]
fn a_count_of_our_compiler_is_told_from_one_of_assembly() {
    let project = Workspace::cpp(SCALE, "").without_clang();
    project.write("k.S", SCALE_ASSEMBLY);
    let case = SCALE_CASE.replace("'k.cpp'", "'k.cpp', 'k.S'");
    let (head, _) = case.split_once("[fields]").unwrap();
    let (body, _) = case[head.len()..].split_once("[expect]").unwrap();
    for expect in [
        "expect = { compiler = 'old', cycles = 7, fields.y = [3, 6, 9] }\n",
        "expect = { cycles = 7, fields.y = [3, 6, 9], compiler = 'old' }\n",
        "expect.cycles = 7\nexpect.compiler = 'old'\nexpect.fields.y = [3, 6, 9]\n",
    ] {
        project.write("k.toml", [head, expect, body].concat());
        let change = "blessed under the compiler old, and our compiler made none of this code";
        project.ipu("test k.toml").exits(1).prints(change);
        project.ok("test k.toml --bless");
        assert!(!project.text("k.toml").contains("compiler"));
        project.ok("test k.toml").prints("1 passed\n");
    }
}

#[test]
fn optimize_is_0_or_2_and_needs_cpp() {
    let project = Workspace::cpp(SCALE, &format!("optimize = 1\n{SCALE_CASE}")).without_clang();
    project.fails("run k.toml", 2, "`optimize` takes 0 or 2");
    project.edit("k.toml", "k.cpp", "k.S");
    project.fails("run k.toml", 2, "`optimize` has no place");
    project.fails("cc k.cpp -O3", 2, "0, 2");
    project.fails("cc k.toml", 2, "not named as a C++ file");
}
