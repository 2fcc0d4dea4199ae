//! What valid text reads as.

use ipu_compiler::ir::{Binary, Callee, IntTest, Linkage, Local, Op, Type, Value, ValueKind, read};

use crate::SAMPLE;

fn constant(text: &str) -> Value {
    let mut module = read(&format!("@x = global {text}")).unwrap();
    module.variables.remove(0).initial.unwrap()
}

#[test]
fn numbers_have_the_bits_of_their_own_type() {
    let cases: [(&str, &[u32]); 16] = [
        ("i1 true", &[1]),
        ("i8 -128", &[0x80]),
        ("i24 -1", &[0xff_ffff]),
        ("i32 4294967295", &[u32::MAX]),
        ("i40 -4294967296", &[0, 0xff]),
        ("i64 -9223372036854775808", &[0, 1 << 31]),
        (
            "i160 340282366920938463463374607431768211457",
            &[1, 0, 0, 0, 1],
        ),
        ("half 0xHFC01", &[0xfc01]),
        ("half -2.500000e+00", &[0xc100]),
        ("half 0x3E70000000000000", &[1]),
        ("float -0.000000e+00", &[1 << 31]),
        ("float 0x3FB99999A0000000", &[0.1_f32.to_bits()]),
        ("float 0x36A0000000000000", &[1]),
        ("float 0xFFF0000000000000", &[0xff80_0000]),
        ("float 0x7FF0000020000000", &[0x7f80_0001]),
        ("double 1.000000e-01", &[0x9999_999a, 0x3fb9_9999]),
    ];
    for (text, expected) in cases {
        let found = constant(text).kind;
        assert!(
            matches!(&found, ValueKind::Bits(words) if words == expected),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn types_are_laid_out_as_on_arm() {
    let cases = [
        ("{ i8, i64 }", 16, 8),
        ("<{ i8, i64 }>", 9, 1),
        ("{ i8, <4 x float> }", 24, 8),
        ("[3 x i24]", 12, 4),
        ("<3 x half>", 8, 8),
        ("{}", 0, 1),
        ("{ i8, i32 (i8*, ...)** }", 8, 4),
    ];
    for (text, size, align) in cases {
        let ty = constant(&format!("{text} zeroinitializer")).ty;
        assert_eq!((ty.size(), ty.align()), (size, align), "{text}");
    }
}

#[test]
fn variables_aliases_and_asm() {
    let module = read(SAMPLE).unwrap();
    assert_eq!(module.asm, "one:\n\tnop\n");
    assert_eq!(&*module.aliases["other"], "callee");
    let [text, odd, hidden, outer, third, sum] = &module.variables[..] else {
        panic!("{:?}", module.variables);
    };
    assert_eq!(
        (text.linkage, text.is_constant, text.align),
        (Linkage::Local, true, 16)
    );
    assert_eq!(text.section.as_deref(), Some(".odd"));
    assert!(
        matches!(&text.initial.as_ref().unwrap().kind, ValueKind::Bytes(it) if it == b"a\"\\\0")
    );
    assert_eq!(
        (&*odd.name, odd.linkage, odd.align),
        ("odd name", Linkage::Shared, 1)
    );
    assert!(hidden.initial.is_none());
    assert_eq!(
        outer.initial.as_ref().unwrap().ty.member(2),
        Some((&Type::Double, 16))
    );
    let ops = [third, sum].map(|it| match &it.initial.as_ref().unwrap().kind {
        ValueKind::Expression(op) => &**op,
        kind => panic!("{kind:?}"),
    });
    assert!(
        matches!(ops, [Op::Address(_, _, indices), Op::Binary(Binary::Add, ..)] if indices.len() == 2)
    );
}

#[test]
fn signatures_keep_what_decides_the_call() {
    let module = read(SAMPLE).unwrap();
    let [callee, _, walk] = &module.functions[..] else {
        panic!("{:?}", module.functions);
    };
    assert!(callee.is_variadic && callee.result.is_signed && callee.blocks.is_empty());
    let [byte, copy] = &callee.parameters[..] else {
        panic!("{:?}", callee.parameters);
    };
    assert!(byte.is_signed && !copy.is_signed);
    assert_eq!(
        (copy.by_value.as_ref().map(Type::size), copy.align),
        (Some(5), Some(4))
    );
    assert_eq!(
        (walk.linkage, &walk.result.item, walk.locals),
        (Linkage::Local, &Type::Int(32), 23)
    );
}

#[test]
fn a_loop_resolves_its_labels_and_later_values() {
    let module = read(SAMPLE).unwrap();
    let blocks = &module.functions[2].blocks;
    assert_eq!(
        Vec::from_iter(blocks.iter().map(Vec::len)),
        [3, 8, 14, 1, 1]
    );
    let [phi, _, load, _, store, next, test, branch] = &blocks[1][..] else {
        unreachable!()
    };
    assert!(matches!(&phi.op, Op::Phi(sources) if matches!(sources[..],
        [(_, 0), (Value { kind: ValueKind::Local(local), .. }, 1)] if Some(local) == next.result)));
    assert!(matches!(load.op, Op::Load(_, access) if access.is_volatile && access.align == 1));
    assert_eq!(load.debug.map(|node| node.0), Some(12));
    assert!(
        matches!(store.op, Op::Store(_, _, access) if !access.is_volatile && access.align == 4)
    );
    assert!(matches!(next.op, Op::Binary(_, flags, ..) if flags.no_signed_wrap && !flags.disjoint));
    assert!(matches!(
        test.op,
        Op::IntTest(
            IntTest::Ult,
            _,
            Value {
                kind: ValueKind::Local(Local(1)),
                ..
            }
        )
    ));
    assert!(matches!(branch.op, Op::Branch(_, 1, 2)));
}

#[test]
fn vectors_calls_and_switches() {
    let module = read(SAMPLE).unwrap();
    let blocks = &module.functions[2].blocks;
    assert!(
        matches!(&blocks[0][1].op, Op::Call(call) if call.bundles[0].0 == "align" && call.bundles[0].1.len() == 2)
    );
    let after = &blocks[2];
    let Op::FloatTest(test, _, splat) = &after[0].op else {
        panic!("{:?}", after[0]);
    };
    assert_eq!(
        [test.less, test.equal, test.greater, test.unordered],
        [true, true, false, true]
    );
    assert!(matches!(&splat.kind, ValueKind::Elements(lanes) if lanes.len() == 2));
    assert!(matches!(&after[2].op, Op::Shuffle(_, _, mask) if *mask == [Some(1), None, Some(2)]));
    assert_eq!((after[2].ty.lanes(), &after[3].ty), (3, &Type::Float));
    assert!(
        matches!(&after[7].op, Op::Call(call) if call.is_variadic && call.arguments[0].is_signed)
    );
    assert!(
        matches!(&after[8].op, Op::Call(call) if matches!(&call.callee,
        Callee::Asm(asm) if asm.has_effects && asm.text == "add $0, $2\n" && asm.constraints == "=r,=r,r"))
    );
    assert!(matches!(&after[11].op, Op::Other(name) if name == "atomicrmw"));
    assert!(
        matches!(&after[13].op, Op::Switch(_, 4, cases) if matches!(cases[..], [(_, 3), (_, 3)]))
    );
}
