//! C++ variables in the debugger. The expected values are those that `values.cpp` gives them.

use crate::workspace::Workspace;

pub const SOURCE: &str = include_str!("values.cpp");

pub const KINDS: &str = "sources = ['k.cpp']\nvertex = 'Kinds'\noptimize = 0\n[fields]
x = { data = [1, 2.5, 4], address = 0x90000 }\ny = { len = 2 }\nh = { data = [0.5, -1] }
rows = { data = [[1, 2], [3, 4, 5]] }\nlist = { data = [[6], [7, 8]] }
scale = { data = 0.25 }\nn = { data = 9 }\n";

const SUM: &str =
    "sources = ['k.cpp']\nvertex = 'Sum'\nfields.x = { data = [3, 5, 7] }\nfields.out = {}\n";

/// The number of the line that ends in this comment.
pub fn line(mark: &str) -> usize {
    let mut lines = SOURCE.lines();
    1 + (lines.position(|it| it.ends_with(&format!("// {mark}")))).unwrap()
}

/// Runs to a marked line, and then each command. Its output or error must be the text beside it, in
/// which `...` stands for any text.
#[track_caller]
fn answers(case: &str, mark: &str, table: &[(&str, &str)]) {
    let project = Workspace::new(&[("k.cpp", SOURCE), ("k.toml", case)]);
    let commands = String::from_iter(table.iter().map(|row| format!("{}\n", row.0)));
    project.write(
        "script",
        format!("tbreak k.cpp:{}\nrun\n{commands}", line(mark)),
    );
    let report = project.ipu("debug k.toml --batch --json -x script").json();
    let answers = &report["commands"].as_array().unwrap()[2..];
    assert_eq!(answers.len(), table.len());
    let wrong = table.iter().zip(answers).filter_map(|(row, answer)| {
        let shown = answer["error"].as_str().or(answer["output"].as_str())?;
        let (command, expected) = *row;
        let value = command
            .strip_prefix("p ")
            .and_then(|it| shown.strip_prefix(&format!("{it} = ")));
        let is_right = crate::docs::is_shown(value.unwrap_or(shown).trim_end(), expected);
        (!is_right).then(|| format!("{command}\n  gave {shown}\n  not  {expected}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs clang"]
fn every_kind_of_variable_has_its_value_and_type() {
    #[rustfmt::skip]
    answers(KINDS, "CALL", &[
        ("p tiny", "-100"),
        ("p wide", "65535"),
        ("p big", "-5000000000"),
        ("p top", "18446744073709551615"),
        ("p yes", "true"),
        ("p letter", "113 'q'"),
        ("p third", "0.333"),
        ("p tenth", "0.1"),
        ("p precise", "0.1234567890123"),
        ("p mode", "Fast"),
        ("p sign", "Minus"),
        ("p/d sign", "sign = -1"),
        ("p pair", "{1.5, -2}"),
        ("p quad", "{1, 2, 3, 4}"),
        ("p grid", "{{1, 2, 3}, {4, 5, 6}}"),
        ("p last", "{Base::id = 1, size = 2, id = 3, corners = {{x = 4, y = 5}, {x = 6, y = 7}}, next = 0x0, mode = Slow}"),
        ("p first.next", "0x... <&last>"),
        ("p flags", "{low = 5, middle = -3, top = true}"),
        ("p word", "{real = 1, bits = 1065353216}"),
        ("p corner", "{x = 13, y = 14}"),
        ("p cursor", "0x90004 <&x[1]>"),
        ("p text", "0x... <\"hi\">"),
        ("p stats::calls", "40"),
        ("p calls", "40"),
        ("whatis corner", "type = Point &"),
        ("whatis quad", "type = half4"),
        ("whatis &grid[1]", "type = int (*)[3]"),
        ("ptype flags", "type = struct Flags {\n  unsigned int low : 3;\n  int middle : 7;\n  bool top : 1;\n}"),
        ("ptype *this", "type = struct Kinds {\n  Input<Vector<float>> x;\n..."),
        ("ptype Mode", "type = enum Mode {\n  Slow = 0,\n  Fast = 200,\n}"),
        ("info args", "...this  Kinds *  = 0x... <vertex state>"),
        ("info locals", "...n  ...= 0\n...tiny  ...= -100\n...total  ...= 0..."),
        ("info globals", "...stats::calls  int  ...= 40..."),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn fields_are_shown_as_their_data() {
    #[rustfmt::skip]
    answers(KINDS, "CALL", &[
        ("p *this", "{x = {1, 2.5, 4}, y = {...}, h = {0.5, -1}, rows = {{1, 2}, {3, 4, 5}}, list = {{6}, {7, 8}}, scale = 0.25, n = 9}"),
        ("p this->x[1] + x[2]", "6.5"),
        ("p x.size() + y.size + rows[1].size()", "8"),
        ("p row", "{3, 4, 5}"),
        ("p list[1][1]", "8"),
        ("p *scale + scale", "0.5"),
        ("p x + 2", "0x90008 <&x[2]>"),
        ("p x[1]@2", "{2.5, 4}"),
        ("x/2 x", "0x90000 <x[0]>: ...1 ...2.5"),
        // The loop's `n` hides the field.
        ("p n", "0"),
        ("p this->n + $vertex.n", "18"),
        ("info vertex", "...n  ...= 9"),
    ]);
    answers(
        KINDS,
        "LAMBDA",
        &[("p {more, total, n, this->n}", "{1, 33, 9, 9}")],
    );
}

#[test]
#[ignore = "needs clang"]
fn expressions_mean_what_they_do_in_c() {
    #[rustfmt::skip]
    answers(KINDS, "CALL", &[
        ("p first.next->corners[1].y", "7"),
        ("p (*first.next).size + first.Base::id", "10"),
        ("p (&first.corners[0] + 1)->x", "13"),
        ("p &first.corners[1] - first.corners", "1"),
        ("p &corner == &first.corners[1] && first.next->next == nullptr", "1"),
        ("p cursor[-1] + *(cursor + 1)", "5"),
        ("p grid[1][2] * pair[1] + quad[3]", "-8"),
        ("p **grid", "1"),
        ("p tenth == 0.1 && third == 0.333 && precise == 0.1234567890123", "1"),
        ("p -precise * 2", "-0.2469135780246"),
        ("p mode == Mode::Fast && sign == Minus && letter == 'q'", "1"),
        ("p flags.middle * 2u", "-6"),
        ("p ((Point *)&first.corners)[1]", "{x = 13, y = 14}"),
        ("p (Mode)200", "Fast"),
        ("p word.real.u == word.bits", "1"),
        ("p (unsigned)&total >= $sp", "1"),
        ("p first.corner", "there is no member `corner`; did you mean `corners`?"),
        ("p totl", "there is no variable `totl`; did you mean `total`?"),
        ("p first + 1", "a `Shape` is not one number; choose a member with `.`"),
        ("p &flags.low", "a bit-field has no address"),
        ("p factorial(3)", "an expression cannot call a function..."),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn huge_wild_and_circular_values_are_cut_short() {
    let zeros = format!("{{{}...}}", "0, ".repeat(64));
    #[rustfmt::skip]
    answers(KINDS, "CALL", &[
        ("p huge", &zeros),
        ("p wild", "0xc"),
        ("p *wild", "36 bytes at 0x0000c do not fit ..."),
        ("p wild->next->id", "4 bytes at 0x00028 do not fit ..."),
        ("p first@4000000000", "... do not fit the memory ..."),
        ("p grid[4000000000]", "that index is far outside tile memory"),
        ("p ring", "{next = {next = ...mark = 7}"),
        ("set ring = 0", "that value is larger than tile memory"),
        ("set huge = 3", ""),
        ("p huge[49999]", "3"),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn a_variable_that_is_set_is_what_the_code_reads() {
    #[rustfmt::skip]
    answers(KINDS, "AFTER", &[
        ("set flags.middle = -64", ""),
        ("p flags", "{low = 5, middle = -64, top = true}"),
        ("set flags.low = 8", "that field holds 0 to 7, not 8"),
        ("set tiny = 128", "128 does not fit in `char`..."),
        ("set corner = {20, 21}", ""),
        ("set last.corners[0] = corner", ""),
        ("p last.corners", "{{x = 20, y = 21}, {x = 6, y = 7}}"),
        ("set precise = 1e300", ""),
        ("set mode = Slow", ""),
        ("set cursor = x", ""),
        ("p {precise, mode, *cursor}", "{1e300, Slow, 1}"),
        ("set total = 100", ""),
        ("set n = 20", ""),
        ("continue", "...y = [121, 24]..."),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn conditions_and_watchpoints_work_in_both_directions() {
    let stop = format!("break k.cpp:{} if by == 12 && *counter > 0", line("BUMP"));
    #[rustfmt::skip]
    answers(KINDS, "CALL", &[
        (&stop, "Breakpoint 2 ..."),
        ("continue", "Breakpoint 2: ..."),
        ("p *counter", "21"),
        ("delete", ""),
        ("up", "..."),
        ("p n", "2"),
        ("watch total if total != 21", "Watchpoint 3 on total, if total != 21"),
        ("continue", "Watchpoint 3: total was written ...Old value = 21\nNew value = 33\n..."),
        ("reverse-continue", "Watchpoint 3: total was written ...Old value = 21\nNew value = 33\n..."),
        ("reverse-continue", "Watchpoint 3: total was written ...Old value = 0\nNew value = 10\n..."),
        ("up", "..."),
        ("watch first", "Watchpoint 4 on first"),
        ("delete 3", ""),
        ("reverse-continue", "Watchpoint 4: first... was written ..."),
        ("goto end", "Watchpoint 4 is deleted, because the call that holds `first` is not under way.\n..."),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn a_watchpoint_on_a_local_belongs_to_one_call_of_a_recursion() {
    let stop = format!("tbreak k.cpp:{} if n == 3", line("FACTORIAL"));
    let ended =
        "Watchpoint ... is deleted, because the call that holds `product` is not under way.\n...";
    #[rustfmt::skip]
    answers(KINDS, "FACTORIAL", &[
        (&stop, "..."),
        ("continue", "..."),
        ("watch product", "Watchpoint 3 on product"),
        ("continue", "...Old value = 1\nNew value = 6\n..."),
        ("continue", ended),
        ("p n", "4"),
        ("watch product", "Watchpoint 4 on product"),
        ("reverse-continue", "...New value = 1\n..."),
        ("reverse-continue", ended),
        ("p total", "33"),
        ("info breakpoints", "No breakpoints or watchpoints."),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn an_optimised_variable_is_followed_or_said_to_be_gone() {
    let gone = "`unused` is optimised away here; `optimize = 0` keeps every variable";
    #[rustfmt::skip]
    answers(SUM, "BUMP", &[
        ("up", "..."),
        ("p unused", "<optimised away>"),
        ("p unused + 1", gone),
        ("set unused = 1", gone),
        ("watch unused", gone),
        ("p x", "{3, 5, 7}"),
        ("p i", "0"),
        ("rwatch i", "`i` moves between registers, so only its changes can be watched..."),
        ("watch i if i > 0", "Watchpoint 2 on i, wherever the optimiser has kept it..."),
        ("continue", "...New value = 1\n..."),
        ("continue", "...New value = 2\n..."),
        ("reverse-continue", "...New value = 2\n..."),
        ("reverse-continue", "...New value = 1\n..."),
    ]);
}
