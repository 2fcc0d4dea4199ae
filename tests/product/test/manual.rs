//! The steps of `docs/testing.md` give the reports that it shows.

use crate::workspace::Workspace;

const PAGE: &str = include_str!("../../../docs/testing.md");
const KERNEL: &str = include_str!("../../../examples/axpy/axpy.S");
const CLASS: &str = include_str!("../../../examples/axpy/axpy.cpp");

fn block(language: &str, index: usize) -> &'static str {
    let rest = PAGE.split(&format!("```{language}\n")).nth(index + 1);
    rest.unwrap().split_once("```").unwrap().0
}

#[test]
fn the_walk_from_a_kernel_to_ci_runs_as_shown() {
    let workspace = Workspace::new(&[("kernels/axpy.S", KERNEL), ("kernels/axpy.cpp", CLASS)]);
    for line in block("sh", 0).lines() {
        workspace.ok(line.strip_prefix("ipu ").unwrap());
    }
    let session = |index| {
        let (command, shown) = block("console", index).split_once('\n').unwrap();
        let finished = workspace.ipu(command.strip_prefix("$ ipu ").unwrap());
        assert_eq!(finished.out, shown);
    };
    workspace.write("kernels/axpy.toml", block("toml", 0));
    session(0);
    let (_, job) = block("yaml", 0).split_once("run: ipu ").unwrap();
    workspace.ok(job.lines().next().unwrap());
    assert!(workspace.text("report.xml").contains(r#"tests="33""#));

    workspace.write(
        "kernels/axpy.S",
        KERNEL.replace("f32add $a2", "nop\nf32add $a2"),
    );
    session(1);
}
