//! An undefined symbol is looked for in the files beside the sources.

use crate::workspace::Workspace;

const CALLER: &str = "call $lr, copy_rows\nexitz $mzero";

#[test]
fn the_file_that_exports_a_missing_symbol_is_named() {
    let project = Workspace::vertex("worker", CALLER, "");
    project.write("broken.S", "copy_rows: no such instruction\n");
    project.write("private.S", "copy_rows: br $lr\n");
    let by_macro = ".irp what, rows\n.globl copy_\\what\ncopy_\\what: br $lr\n.endr\n";
    project.write("shared.S", by_macro);
    let report = project.ipu("run k.toml").exits(1);
    report.says("shared.S defines it; add that file to the case's `sources`");

    project.write("k.toml", "sources = ['k.S', 'shared.S']\nvertex = 'K'\n");
    project.ipu("run k.toml").exits(0);
}

#[test]
fn a_file_that_only_uses_the_symbol_is_not_named() {
    let project = Workspace::vertex("worker", CALLER, "");
    project.write("user.S", format!(".globl copy_rows\n{CALLER}\n"));
    let report = project.ipu("run k.toml").exits(1);
    report.says("add the file that defines it");
}
