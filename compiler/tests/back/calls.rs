//! Calls, spills, inline `asm` and refusals.

use ipu_isa::{Mode, Target};

use super::{DATA, Worker, assembly};

#[test]
fn many_values_survive_a_call_with_arguments_on_the_stack() {
    let each =
        |line: &dyn Fn(u32) -> String, separator| Vec::from_iter((0..20).map(line)).join(separator);
    let arguments = each(&|n| format!("i32 %i{n}, float %x{n}"), ", ");
    // Weighs each value by its position, so that no two can change places unseen.
    let mix = each(
        &|n| {
            format!(
                "%whole{n} = fptoui float %x{n} to i32\n%sum{n} = add i32 %whole{n}, %i{n}
                 %moved{n} = mul i32 %hash{n}, 3\n%hash{} = add i32 %moved{n}, %sum{n}",
                n + 1
            )
        },
        "\n",
    );
    let values = each(
        &|n| {
            format!(
                "%i{n} = mul i32 %seed, {}\n%x{n} = uitofp i32 %i{n} to float",
                n + 2
            )
        },
        "\n",
    );
    let ir = format!(
        "define internal i32 @g({arguments}) {{\n%hash0 = add i32 0, 0\n{mix}\nret i32 %hash20\n}}
         define i32 @f(i32 %seed) {{\n{values}\n%hash0 = call i32 @g({arguments})\n{mix}\nret i32 %hash20\n}}"
    );
    let expected = (2..22).chain(2..22).fold(0_u32, |hash, n| {
        hash.wrapping_mul(3).wrapping_add(2 * 7 * n)
    });
    for optimize in [false, true] {
        assert_eq!(
            Worker::new(&ir, Target::Ipu2, optimize).call(&[7]).0,
            expected
        );
    }
}

#[test]
fn a_statement_may_write_its_input_and_a_register_that_it_does_not_declare() {
    let ir = r#"
        define i32 @f(i32 %x, i32 %y) {
          %r = call i32 asm sideeffect "setzi $0, 100\0A add $1, $1, 5\0A setzi $$m1, 0\0A add $0, $0, $1", "=r,r"(i32 %x)
          %s = add i32 %r, %x
          %t = add i32 %s, %y
          ret i32 %t
        }"#;
    assert_eq!(
        Worker::new(ir, Target::Ipu2, true).call(&[1, 1000]).0,
        106 + 1 + 1000
    );
}

#[test]
fn a_narrow_store_keeps_its_neighbours() {
    let ir = "
        define void @f(ptr %p, ptr %q) {
          store i8 1, ptr %p, align 1
          store half 2.0, ptr %q, align 2
          ret void
        }";
    let mut worker = Worker::new(ir, Target::Ipu2, true);
    worker.write(DATA, &[9; 8]);
    worker.call(&[DATA + 1, DATA + 6]);
    assert_eq!(worker.read(DATA, 8), [9, 1, 9, 9, 9, 9, 0, 0x40]);
}

#[test]
fn what_a_tile_cannot_do_is_refused() {
    let refusals = [
        ("%r = call ptr @malloc(i32 %n)", Mode::Worker, "no heap"),
        (
            "%r = alloca i8, i32 %n, align 1",
            Mode::Worker,
            "must be a constant",
        ),
        (
            "%r = alloca [900000 x i8], align 1",
            Mode::Worker,
            "larger than a tile",
        ),
        (
            "%r = atomicrmw add ptr null, i32 1 seq_cst",
            Mode::Worker,
            "no atomic",
        ),
        (
            "%r = call i32 @llvm.readsteadycounter()",
            Mode::Worker,
            "not supported",
        ),
        (
            "%r = sitofp i32 %n to float",
            Mode::Supervisor,
            "supervisor cannot",
        ),
    ];
    for (instruction, mode, words) in refusals {
        let ir = format!(
            "declare ptr @malloc(i32)\ndefine void @f(i32 %n) {{\n{instruction}\nret void\n}}"
        );
        let refusal = assembly(&ir, Target::Ipu2, mode, true).unwrap_err();
        assert!(refusal.message.contains(words), "{instruction}: {refusal}");
    }
}
