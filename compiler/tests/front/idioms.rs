//! What published vertices do that a compiler might not expect.

use crate::{ok, unit};

#[test]
#[ignore = "needs clang"]
fn a_lone_rpt_is_aligned_wherever_its_statement_lies() {
    for (outside, inside) in [("", ""), ("nop", ""), ("", "nop"), ("nop", "nop")] {
        let source = format!(
            r#"void f(int n) {{ asm volatile("{outside}");
            asm volatile("{inside}\n {{ nop; fnop }}\n rpt %0, 0\n {{ nop; fnop }}" :: "r"(n)); }}"#
        );
        ok(unit(&source).compile_all());
    }
}
