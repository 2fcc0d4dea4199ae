//! Expressions as places to watch, and assignments as edits.

use ipu_devtools::debug::{Edit, Place};
use ipu_emulator::Context;
use ipu_isa::{Address, Csr, Register};

use super::{Stopped, WORKER, expr};

fn memory(start: u32, bytes: u32) -> Place {
    Place::Memory(Address(start)..Address(start + bytes))
}

#[test]
fn an_expression_names_its_places() {
    let stopped = Stopped::after(3);
    let places = |text| {
        stopped
            .view()
            .places(&expr(text))
            .map_err(|error| error.to_string())
    };
    let register = |number| Place::Register(WORKER, Register::a(number));
    let table = stopped.info.image.symbol("table").unwrap().address.0;
    for (text, expected) in [
        ("y", vec![memory(0x80000, 16)]),
        ("y[4]", vec![memory(0x80010, 4)]),
        ("y[1]@2", vec![memory(0x80004, 8)]),
        ("&h[1]", vec![memory(0x81002, 2)]),
        ("*$ptr", vec![memory(0x80000, 4)]),
        ("0x90000", vec![memory(0x90000, 4)]),
        ("table", vec![memory(table, 12)]),
        ("$pair", vec![register(2), register(3)]),
        ("$pair.h[2]", vec![register(3)]),
        (
            "s::$sp",
            vec![Place::Register(Context::SUPERVISOR, Register::SP)],
        ),
    ] {
        assert_eq!(places(text), Ok(expected), "{text}");
    }
    assert_eq!(places("rows").unwrap().len(), 2);
    assert!(places("$FP_CTL").unwrap_err().contains("can be watched"));
    assert!(places("4").is_err());
}

#[test]
fn places_and_their_bytes_are_described_by_type() {
    let stopped = Stopped::after(3);
    let view = stopped.view();
    let pointer = Place::Register(WORKER, Register::m(0));
    let names = [
        memory(0x80004, 4),
        memory(0x80008, 8),
        memory(0x80010, 4),
        memory(0x80001, 1),
        memory(0x90000, 4),
        pointer.clone(),
    ];
    assert_eq!(
        names.map(|place| view.describe_place(&place)),
        [
            "y[1]",
            "y[2]@2",
            "y[4], past the end",
            "1 byte at y[0] + 1",
            "0x90000",
            "$m0 ($ptr) of worker 0"
        ]
    );
    let described = |text| {
        view.describe_address(view.address(&expr(text)).unwrap())
            .unwrap()
    };
    assert_eq!(described("&rows[1][2]"), "rows[1][2]");
    assert_eq!(described("&n"), "n");
    assert_eq!(described("$mvertex_base + 4"), "record of y + 4");
    assert_eq!(described("done + 4"), "done+4");
    assert!(described("$mworker_base - 8").starts_with("stack of worker 0 + "));

    let bytes = [0x00, 0x3c, 0x00, 0x40];
    assert_eq!(view.describe_bytes(&memory(0x81000, 4), &bytes), "{1, 2}");
    assert_eq!(
        view.describe_bytes(&memory(0x90000, 4), &bytes),
        "0x40003c00"
    );
    assert_eq!(
        view.describe_bytes(&pointer, &[4, 0, 8, 0]),
        "0x80004 <&y[1]>"
    );
}

#[test]
fn an_assignment_converts_to_the_type_of_its_target() {
    let stopped = Stopped::after(3);
    let edits = |text: &str| text.parse().and_then(|it| stopped.view().edits(&it));
    let bytes = |address, bytes: &[u8]| vec![Edit::Memory(Address(address), bytes.to_vec())];
    let set = |register, bits| Edit::Register(WORKER, register, bits);
    for (text, expected) in [
        ("y[1] = 1.5", bytes(0x80004, &[0, 0, 0xc0, 0x3f])),
        ("h = {2, -1}", bytes(0x81000, &[0, 0x40, 0, 0xbc])),
        ("h = 1", bytes(0x81000, &[0, 0x3c, 0, 0x3c])),
        ("h = y[0]@2", bytes(0x81000, &[0, 0x49, 0, 0x4d])),
        ("*(char*)0x90000 = 1 == 1", bytes(0x90000, &[1])),
        ("$count = -1", vec![set(Register::m(1), u32::MAX)]),
        ("$count = 4294967295", vec![set(Register::m(1), u32::MAX)]),
        ("$ptr = &y[2]", vec![set(Register::m(0), 0x80008)]),
        ("$ptr = h", vec![set(Register::m(0), 0x81000)]),
        ("$sum = 2", vec![set(Register::a(0), 0x4000_0000)]),
        ("$sum = 0x7fc00001", vec![set(Register::a(0), 0x7fc0_0001)]),
        (
            "$pair = {1, 0}",
            vec![set(Register::a(2), 0x3f80_0000), set(Register::a(3), 0)],
        ),
        // The rest of the register still holds 20.
        ("$pair.h[2] = 1", vec![set(Register::a(3), 0x41a0_3c00)]),
        (
            "$FP_CTL.ESR = 1",
            vec![Edit::Csr(WORKER, Csr::FpCtl, 1 << 19)],
        ),
        (
            "$AACC[3] = -2",
            vec![Edit::Accumulator(WORKER, 3, 0xc000_0000)],
        ),
    ] {
        assert_eq!(edits(text), Ok(expected), "{text}");
    }
    for (text, message) in [
        ("n", "TARGET = VALUE"),
        ("n = 65536", "holds 0 to 65535"),
        ("$m0 = 1.5", "not a whole number"),
        ("h[0] = 1e6", "too large for `half`"),
        ("y = {1, 2}", "`y` holds 4 values, not 2"),
        ("$mzero = 1", "$m15 is read-only"),
        ("$FP_CTL.ESR = 2", "holds 0 to 1"),
        ("$cycle = 1", "only memory and registers"),
        ("$CWEI_0_0 = 1", "weights cannot be set"),
    ] {
        let error = edits(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}
