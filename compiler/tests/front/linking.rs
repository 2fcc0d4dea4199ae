//! Compiling only what a link lacks.

use ipu_asm::{LinkOptions, MemoryFiles, Object, assemble, link};
use ipu_compiler::{Compiled, Wanted, complete_link};
use ipu_isa::Target;

use crate::{ok, options, refused, unit, unit_with};

fn object(text: &str) -> Object {
    let files = MemoryFiles::new().with("k.S", text);
    assemble("k.S", &files, &ipu_asm::Options::new(Target::Ipu2))
        .unwrap()
        .object
}

fn exports(compiled: &Compiled) -> Vec<&str> {
    let mut names = Vec::from_iter(compiled.object.exports());
    names.sort_unstable();
    names
}

#[test]
fn assembly_that_lacks_nothing_needs_no_clang() {
    let mut options = options();
    options.clang = Some("no-such-clang".into());
    let source =
        ".globl __runCodelet_V\n__runCodelet_V: call $lr, memcpy\n.section .text.dead\nbri absent";
    let (objects, unit) = ([object(source)], unit_with("", &options));
    assert!(
        ok(complete_link(
            &objects,
            &[&unit],
            &[Wanted::Vertex("V".into())]
        ))
        .is_empty()
    );
    refused(complete_link(&objects, &[&unit], &[]), "needs clang");
}

#[test]
#[ignore = "needs clang"]
fn symbols_are_followed_through_assembly_and_every_file() {
    let first = unit(
        r#"extern "C" { void in_assembly(); void last() {} void unused() {} }
        template <class T> struct V : Vertex { void compute() { in_assembly(); } };
        struct Other : Vertex { void compute() {} };"#,
    );
    let second =
        unit(r#"extern "C" { void last(); void middle() { last(); } void in_assembly() {} }"#);
    let third = unit("void spare() {}");
    let mut objects = vec![object(".globl in_assembly\nin_assembly: bri middle")];
    let wanted = [Wanted::Vertex("V<int>".into())];
    let compiled = ok(complete_link(&objects, &[&first, &third, &second], &wanted));
    let entry = "__runCodelet_V___int";
    assert_eq!(
        Vec::from_iter(compiled.iter().map(exports)),
        [&[entry, "last"][..], &["middle"]]
    );
    objects.extend(compiled.into_iter().map(|it| it.object));
    link(&objects, &LinkOptions::new().entry(entry).open_stacks()).unwrap();
}

#[test]
#[ignore = "needs clang"]
fn an_asm_string_may_name_another_entry() {
    let unit = unit(
        r#"template <int N> struct Work : Vertex { int x; void compute() { x = N; } };
        template struct Work<1>; template struct Work<2>;
        struct Boss : SupervisorVertex { __attribute__((target("supervisor"))) void compute() {
          asm volatile("setzi $m1, __runCodelet_Work___2\n runall $m1, %0, 0" :: "r"(this) : "$m1", "memory"); } };
        struct Outside : Vertex { static const bool isExternalCodelet = true; void compute() {} };"#,
    );
    let boss = ok(unit.compile(&[Wanted::Vertex("Boss".into())]));
    assert_eq!(
        exports(&boss),
        ["__runCodelet_Boss", "__runCodelet_Work___2"]
    );
    let all = [
        "__runCodelet_Boss",
        "__runCodelet_Work___1",
        "__runCodelet_Work___2",
    ];
    assert_eq!(exports(&ok(unit.compile_all())), all);
    refused(
        unit.compile(&[Wanted::Vertex("Outside".into())]),
        "assembly must define",
    );
}

#[test]
#[ignore = "needs clang"]
fn an_explicit_instance_supplies_its_members_to_other_files() {
    let class = "template <class T> struct Box { static T get(); };";
    let user = unit(&format!(
        "{class} struct V : Vertex {{ int x; void compute() {{ x = Box<int>::get(); }} }};"
    ));
    let supplier = unit(&format!(
        "{class} template <class T> T Box<T>::get() {{ return 7; }} template struct Box<int>;"
    ));
    let compiled = ok(complete_link(
        &[],
        &[&user, &supplier],
        &[Wanted::Vertex("V".into())],
    ));
    assert_eq!(exports(&compiled[1]), ["_ZN3BoxIiE3getEv"]);
}

#[test]
#[ignore = "needs clang"]
fn builtins_keep_their_constant_operands_without_optimisation() {
    let source = "unsigned f() { return __builtin_ipu_get(1); }";
    let compiled = ok(unit_with(source, &options().optimize(false).dump("clang")).compile_all());
    assert!(compiled.dumps.contains("optnone"));
    assert!(
        compiled
            .assembly
            .lines()
            .any(|line| line.trim_start().starts_with("get")),
        "{}",
        compiled.assembly
    );
}

#[test]
#[ignore = "needs clang"]
fn a_function_of_another_file_is_compiled_for_the_context_that_calls_it() {
    let vertex = |name, base| {
        format!(
            "float pick(float, float); struct {name} : {base} {{ float x, y; void compute() {{ x = pick(x, y); }} }};"
        )
    };
    let pick = "__attribute__((noinline)) float pick(float, float b) { return b; }";
    let owner = unit(&(vertex("Own", "Vertex") + pick));
    let others = unit(&(vertex("Boss", "SupervisorVertex") + &vertex("Other", "Vertex")));
    let wanted = ["Own", "Boss", "Other"].map(|name| Wanted::Vertex(name.into()));
    let compiled = ok(complete_link(&[], &[&owner, &others], &wanted[..2]));
    let (_, code) = compiled[0].assembly.split_once("\n_Z4pickff:").unwrap();
    assert!(code.trim_start().starts_with(".supervisor"), "{code}");
    refused(
        complete_link(&[], &[&owner, &others], &wanted),
        "passes floats",
    );
}
