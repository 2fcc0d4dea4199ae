//! The names that sources give to registers.

use std::sync::Arc;

use ipu_asm::{Image, MemoryFiles};
use ipu_devtools::debug::inspect::{Format, Group};

use super::Stopped;

/// The registers that the source has named, as `$m0=$ptr`.
fn named(stopped: &Stopped) -> String {
    let registers = stopped.view().variables(Group::Registers, Format::Natural);
    let is_plain = |name: &&String| {
        ["$bp", "$fp", "$lr", "$sp"].contains(&name.as_str()) || name.ends_with("_base")
    };
    let pairs = registers.iter().flat_map(|register| {
        let aliases = register.aliases.iter().filter(|name| !is_plain(name));
        aliases.map(|alias| format!("{}={alias}", register.name))
    });
    pairs.collect::<Vec<_>>().join(" ")
}

#[test]
fn names_pass_through_macro_arguments_and_elf() {
    let mut stopped = Stopped::after(3);
    let expected = "$m0=$ptr $m1=$count $a0=$sum $a2:3=$pair";
    assert_eq!(named(&stopped), expected);
    stopped.prints(&[("$count", "4"), ("$pair", "{10, 20}")]);
    assert!(stopped.view().names().contains(&"$pair".to_owned()));

    let image = Image::from_elf(&stopped.info.image.to_elf()).unwrap();
    Arc::make_mut(&mut stopped.info).image = Arc::new(image);
    assert_eq!(named(&stopped), expected);
}

#[test]
fn a_register_goes_by_the_name_of_its_latest_use() {
    let source = "#define first m0
#define second m0
#define inner m1
#define outer inner
#define worker $m2
#define moving m3
#define CLEAR zero $m5
#define COPY(to) mov to, $m5
.globl __runCodelet_K
__runCodelet_K:
    setzi $first, 1
    setzi $moving, 3
    setzi $second, 2
    setzi $outer, 5
#undef moving
#define moving m4
    setzi $moving, 4
    setzi worker, 9
    CLEAR
    COPY($m6)
    exitz $mzero";
    let stopped = Stopped::vertex("worker", source, "").at(12);
    stopped.prints(&[("$moving", "3"), ("$first", "1")]);
    assert_eq!(
        named(&stopped),
        "$m0=$second $m1=$outer $m2=$worker $m3=$moving"
    );
    let stopped = stopped.at(36);
    stopped.prints(&[("$moving", "4"), ("$worker", "9"), ("$_worker", "0")]);
    assert_eq!(
        named(&stopped),
        "$m0=$second $m1=$outer $m2=$worker $m4=$moving"
    );
    assert!(named(&Stopped::vertex("worker", source, "")).starts_with("$m0=$first"));
}

#[test]
fn an_operand_is_its_data_and_with_a_dollar_its_register() {
    let source = r#"void f(float *p, float k) {
        asm volatile("st32step %[k], $mzero, %[p]+=, 1\n nop" : [p] "+r"(p) : [k] "r"(k) : "memory");
    }"#;
    let case = "sources = ['f.cpp']\nasm = 1\n[operands]
        p = { type = 'float*', data = [1, 2], address = 0x80000 }
        k = { type = 'float', data = 0.5 }";
    let stopped = Stopped::of(MemoryFiles::new().with("f.cpp", source), case).at(6);
    stopped.prints(&[("p", "{0.5, 2}"), ("$p", "0x80004 <&p[1]>"), ("k", "0.5")]);
}
