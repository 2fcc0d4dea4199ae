//! Functions of assembly, which read their arguments where Graphcore's convention has them.

use serde_json::{Value, json};

use crate::workspace::Workspace;

fn function(symbol: &str, body: &str, case: &str) -> Workspace {
    let source = format!(".globl {symbol}\n{symbol}: {body}; br $lr\n");
    let case = format!("sources = ['f.S']\nfunction = '{symbol}'\n{case}");
    Workspace::new(&[("f.S", &source), ("f.toml", &case)])
}

/// The table of arguments with these types and values.
fn arguments(list: &[(&str, &str)]) -> String {
    let lines = (list.iter().zip(0..))
        .map(|((ty, data), n)| format!("p{n} = {{ type = '{ty}', data = {data} }}\n"));
    format!("[arguments]\n{}", String::from_iter(lines))
}

#[track_caller]
fn outputs(project: &Workspace) -> Value {
    let report = project.json("f.toml --check", 0);
    assert_eq!(report["findings"], json!([]));
    report["fields"].clone()
}

#[test]
fn arguments_beyond_the_registers_lie_on_the_stack_in_order() {
    let copy = [0, 2, 3, 4, 5].into_iter().zip(0..);
    let body = String::from_iter(
        copy.map(|(from, to)| format!("ld32 $m4, $sp, {from}; st32 $m4, $m0, {to};")),
    );
    let list = [
        ("int*", "[0, 0, 0, 0, 0]"),
        ("int2", "[1, 2]"),
        // This one goes back to `$m1`.
        ("int", "3"),
        ("short", "-4"),
        // A vector of two words skips one, to be aligned.
        ("int2", "[5, 6]"),
        ("long long", "0x800000007"),
    ];
    for (directive, kind) in [("", "worker"), (".supervisor;", "supervisor")] {
        let case = format!("kind = '{kind}'\nreturns = 'int'\n{}", arguments(&list));
        let project = function("f", &format!("{directive}{body} mov $m0, $m1"), &case);
        assert_eq!(
            outputs(&project),
            json!({"p0": [-4, 5, 6, 7, 8], "result": 3})
        );
    }
}

#[test]
fn each_type_takes_the_registers_of_its_kind() {
    let int = ("int", "9");
    let floats = [("float4", "[1, 2, 3, 4]"), ("float4", "[5, 6, 7, 8]")];
    for (list, body, returns, result) in [
        (
            &[("char4", "[1, 2, 3, -1]")][..],
            "nop",
            "unsigned",
            json!(0xff03_0201_u32),
        ),
        (
            &[("short2", "[1, 2]")],
            "nop",
            "uchar4",
            json!([1, 0, 2, 0]),
        ),
        (
            &[int, ("long long", "-2")],
            "mov $m0, $m1; mov $m1, $m2",
            "long long",
            json!(-2),
        ),
        (
            &[("double", "1.5")],
            "nop",
            "uint2",
            json!([0, 0x3ff8_0000]),
        ),
        (
            &[int, ("double", "0.1")],
            "mov $m0, $m1; mov $m1, $m2",
            "double",
            json!(0.1),
        ),
        (
            &floats,
            "mov $a0:1, $a4:5; ld64 $a2:3, $sp, $mzero, 0",
            "float4",
            json!([5.0, 6.0, 7.0, 8.0]),
        ),
        (
            &[("int4", "[1, 2, 3, 4]")],
            "mov $m0, $m3",
            "int4",
            json!([4, 2, 3, 4]),
        ),
    ] {
        let case = format!("returns = '{returns}'\n{}", arguments(list));
        assert_eq!(
            outputs(&function("f", body, &case))["result"],
            result,
            "{list:?}"
        );
    }
}

#[test]
fn the_checkers_know_which_words_of_the_stack_are_arguments() {
    let list = [("int4", "0"), ("int", "1"), ("int2", "2")];
    let case = format!("returns = 'int'\n{}", arguments(&list));
    let gap = function("f", "ld32 $m0, $sp, 1", &case).json("f.toml --check", 1);
    assert_eq!(gap["findings"][0]["kind"], "uninitialized");

    let case = format!("returns = 'int8'\n{}", arguments(&[("int", "7")]));
    let fill = |words| String::from_iter((0..words).map(|n| format!("st32 $m1, $m0, {n};")));
    assert_eq!(
        outputs(&function("f", &fill(8), &case))["result"],
        json!(vec![7; 8])
    );
    let short = function("f", &fill(7), &case);
    short.ipu("run f.toml --check").exits(1).says("`result`");
}

#[test]
fn the_debugger_shows_an_argument_on_the_stack() {
    let list = [("int4", "0"), ("int", "1"), ("short", "-27")];
    let project = function("f", "nop", &arguments(&list));
    project.write("commands", "print p2\n");
    project.ok("debug f.toml -x commands").prints("p2 = -27");
}

/// `void put(float *, half, unsigned)`
const PUT: &str = "_Z3putPfDhj";
const PUT_BODY: &str = "f16tof32 $a0, $a0; st32 $a0, $m0, $mzero, $m1";

#[test]
fn a_mangled_name_gives_the_types_and_refuses_others() {
    let case = "[arguments]\nout = { data = [0, 0] }\nx = { data = 2.5 }\nat = { data = 1 }";
    assert_eq!(
        outputs(&function(PUT, PUT_BODY, case)),
        json!({"out": [0.0, 2.5]})
    );
    let as_bits = case.replace("out = {", "out = { type = 'int*',");
    let as_bits = as_bits.replace("at = {", "at = { type = 'int',");
    assert_eq!(
        outputs(&function(PUT, PUT_BODY, &as_bits)),
        json!({"out": [0, 2.5_f32.to_bits()]})
    );
    for (old, new, message) in [
        (
            "x = {",
            "x = { type = 'float',",
            "`float`, does not match the mangled name, which has `half`",
        ),
        (
            "at = {",
            "at = { type = 'float',",
            "which has `unsigned int`",
        ),
        (
            "at = { data = 1 }",
            "",
            "gives 2 arguments to `put(float*, half, unsigned int)`",
        ),
    ] {
        function(PUT, PUT_BODY, &case.replace(old, new)).fails("run f.toml", 2, message);
    }
    let one = "arguments.x.data = 1";
    function("_Z1f4Mode", "nop", one).fails("run f.toml", 2, "does not say what `Mode` holds");
    function("_Z1fiz", "nop", one).fails("run f.toml", 2, "a variable number");
    let wrong = format!("returns = 'float'\n{one}");
    function("_Z2idIiET_S0_", "nop", &wrong).fails("run f.toml", 2, "which has `int`");
}

#[test]
fn a_method_takes_its_object_first() {
    let case = format!(
        "returns = 'int'\n{}",
        arguments(&[("const int*", "[4, 5]"), ("int", "1")])
    );
    let project = function("_ZNK5Table2atEi", "ld32 $m0, $m0, $mzero, $m1", &case);
    assert_eq!(outputs(&project)["result"], 5);
}

#[test]
fn init_tells_a_function_from_a_vertex() {
    let project = function(PUT, PUT_BODY, "");
    let report = project.ok("init f.S -o new.toml");
    report.prints("for the function put").prints("Run it with");
    assert_eq!(
        project.json("new.toml --check", 0)["fields"]["arg0"][2],
        1.0
    );
    project.fails("init f.S --function absent -o no.toml", 2, "`absent`");
    project.fails(
        "init f.S --function _Z6absenti -o no.toml",
        2,
        "`_Z6absenti`",
    );

    for (body, line) in [
        ("nop", "function = \"f\""),
        ("exitz $mzero", "vertex = \"f\""),
        (".supervisor; runall $m1, $m0, 0", "vertex = \"f\""),
    ] {
        let project = function("f", body, "");
        project.ok("init f.S -o new.toml");
        assert!(project.text("new.toml").contains(line), "{body}");
    }
}
