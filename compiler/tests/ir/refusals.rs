//! Text that is not valid is refused at its line.

use ipu_compiler::ir::read;

fn refused(text: &str, expected: &str) {
    let Err(error) = read(text) else {
        panic!("accepted: {text:.300}");
    };
    assert!(error.to_string().contains(expected), "{text:.300}: {error}");
}

/// Each case is the lines of a body, between semicolons.
#[test]
fn bodies() {
    let cases = [
        (
            "%x = add float %f, %f",
            "line 2 of the IR: the operands do not suit `add`",
        ),
        ("%x = add i16 %n, 1", "`%n` has two types"),
        (
            "%x = add i32 %y, 1",
            "line 2 of the IR: `%y` is not defined",
        ),
        ("%n = add i32 1, 1", "`%n` is defined twice"),
        ("%x = add i32 %x, 1", "`%x` is used where it has no value"),
        (
            "br i1 true, label %a, label %b;a:;%x = add i32 1, 1;br label %b;b:;%y = add i32 %x, 1",
            "line 7 of the IR: `%x` is used where",
        ),
        ("%x = icmp oeq i32 %n, 1", "suit `icmp`"),
        ("%x = zext i32 %n to i8", "suit `zext`"),
        ("%x = bitcast i32 %n to <2 x float>", "suit `bitcast`"),
        ("%x = fptosi <2 x float> %v to <4 x i32>", "suit `fptosi`"),
        (
            "%x = select <4 x i1> undef, <2 x float> %v, <2 x float> %v",
            "suit `select`",
        ),
        (
            "%x = insertelement <2 x float> %v, i32 %n, i32 0",
            "suit `insertelement`",
        ),
        (
            "%x = extractelement float %f, i32 0",
            "suit `extractelement`",
        ),
        (
            "%x = shufflevector <2 x float> %v, <2 x float> %v, <1 x i32> <i32 4>",
            "suit `shuffle",
        ),
        ("%x = extractvalue { i32 } undef, 1", "suit `extractvalue`"),
        (
            "%x = getelementptr { i32 }, ptr null, i32 0, i32 %n",
            "suit `getelementptr`",
        ),
        ("%x = load i32, i32 %n", "not a pointer"),
        ("store i32 1, ptr null, align 3", "power of two"),
        ("store <1 x i32> <i32 %n>, ptr null", "a constant holds"),
        ("%x = store i32 1, ptr null", "has no result"),
        ("%x = add i32 1, 2, 3", "expected the end of the line"),
        ("ret i32 0", "returns another type"),
        ("ret void", "only terminator"),
        ("br label %b", "no block is labelled"),
        ("br label %0;a:", "function's entry"),
        ("br label %a;a:;br label %a;a:", "two blocks are labelled"),
        (
            "br label %a;a:;%x = add i32 1, 1;%y = phi i32 [ 1, %0 ]",
            "out of place",
        ),
        ("br label %a;a:;%y = phi i32 [ 1, %a ]", "lacks a value"),
        (
            "switch i32 %n, label %a [ i8 1, label %a ];a:",
            "a case is not",
        ),
    ];
    for (body, expected) in cases {
        let body = body.replace(';', "\n");
        refused(
            &format!("define void @f(i32 %n, float %f, <2 x float> %v) {{\n{body}\nret void\n}}"),
            expected,
        );
    }
    refused("define void @f() {\nret void", "has no end");
}

#[test]
fn constants_and_types() {
    let cases = [
        ("i8 256", "not of its type"),
        ("float 1.0e-1", "not of its type"),
        ("i32 @x", "not of its type"),
        ("[2 x i8] c\"abc\"", "not of its type"),
        ("[2 x i8] [i8 1]", "not of its type"),
        ("{ i8 } { i16 1 }", "not of its type"),
        ("i0 0", "1 to 4096 bits"),
        ("<0 x i8> undef", "must hold scalars"),
        ("<2 x [1 x i8]> undef", "must hold scalars"),
        ("[65536 x [65536 x i8]] undef", "too large"),
        ("%Missing undef", "`%Missing` is not defined"),
        ("bfloat 0xR0000", "no type `bfloat`"),
        ("i32 ~", "cannot read column"),
    ];
    for (constant, expected) in cases {
        refused(&format!("@x = global {constant}"), expected);
    }
}

#[test]
fn nesting_is_bounded() {
    let deep = |open: &str, middle, close: &str| {
        format!(
            "@x = global {}{middle}{}",
            open.repeat(5000),
            close.repeat(5000)
        )
    };
    refused(&deep("{", "i8", "}"), "nested more than");
    refused(&deep("i32 add (", "i32 1", ", i32 1)"), "nested more than");
    refused("%A = type { %A }\n@x = global %A undef", "nested more than");
    // Each type is read in its turn, and is deeper than the last, or twice as large.
    for members in ["%T", "%T, %T"] {
        let level = |n: u32| {
            let members = members.replace('T', &format!("T{}", n - 1));
            format!("%T{n} = type {{ {members} }}\n@x{n} = global %T{n} undef\n")
        };
        refused(
            &format!(
                "%T0 = type {{}}\n{}",
                String::from_iter((1..200).map(level))
            ),
            "too large",
        );
    }
}
