//! The debugger on compiled code.

use super::{SCALE, SCALE_CASE};
use crate::workspace::Workspace;

#[test]
#[ignore = "needs clang"]
fn a_breakpoint_stops_at_a_cpp_line_in_each_pass() {
    let project = Workspace::cpp(SCALE, &format!("optimize = 0\n{SCALE_CASE}"));
    project.write(
        "script",
        "break k.cpp:9\nrun\ncontinue\ncontinue\nprint y\nprint a\ncontinue\n",
    );
    let session = project.ok("debug k.toml --batch -x script");
    let session = session
        .prints("y[i] = a * x[i];")
        .prints("y = {3, 6, 0}")
        .prints("a = 3");
    assert!(!session.out.contains("built-in"), "{}", session.out);
    session.prints("y = [3, 6, 9]");
}

#[test]
#[ignore = "needs clang"]
fn next_walks_through_compute_and_functions_have_their_cpp_names() {
    let project = Workspace::cpp(SCALE, &format!("optimize = 0\n{SCALE_CASE}"));
    project.write("script", "next\nnext\nnext\nbacktrace\n");
    let session = project.ok("debug k.toml --batch -x script");
    session
        .prints("y[i] = a * x[i];")
        .prints("#0  Scale<int>::compute at k.cpp:8");
    for name in ["compute", "Scale::compute", "Scale<int>::compute"] {
        project.write("script", format!("break {name}\nrun\n"));
        let session = project.ok("debug k.toml --batch -x script");
        session.prints("] Scale<int>::compute at k.cpp:8");
    }
    project.write("script", "break pute\n");
    let refused = project.ipu("debug k.toml --batch -x script");
    assert!((refused.out + &refused.err).contains("there is no symbol `pute`"));
}
