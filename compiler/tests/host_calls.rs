//! The emulator's side of `printf`, `assert`, `abort` and `exit`, called from assembly.

use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_emulator::{Cause, Context, Engine, Printed, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles, Register, Target};

use Value::{Double, Int, Long, Text};

const BLOCK: Address = Address(0x6_0000);
const VALUES: Address = Address(0x6_0014);
const STRINGS: Address = Address(0x7_0000);
const PRINT: &str = "setzi $m3, 0x60000; trap 15; add $mzero, $m3, 0x7c00";

#[derive(Clone, Copy, Debug)]
enum Value<'a> {
    Int(i32),
    Long(i64),
    Double(f64),
    Text(&'a str),
}

/// A tile on which `contexts` are about to run `code`.
fn start(code: &str, contexts: &[Context]) -> Tile {
    let files = MemoryFiles::new().with("k.S", format!("start: {code}"));
    let assembly = assemble("k.S", &files, &Options::new(Target::Ipu2)).unwrap();
    let image = link(&[assembly.object], &LinkOptions::new().entry("start")).unwrap();
    let (mut tile, code) = (Tile::new(Target::Ipu2), &image.segments()[0]);
    tile.write(code.range().start, &code.bytes).unwrap();
    tile.set_return_address(code.range().end);
    for &context in contexts {
        tile.start(context, code.range().start);
    }
    tile
}

/// Lays out values as a variadic call does.
fn lay_out(tile: &mut Tile, mut place: Address, values: &[Value]) {
    let mut free = STRINGS + (place.0 - BLOCK.0) * 0x400;
    for value in values {
        let bytes = match *value {
            Int(value) => value.to_le_bytes().to_vec(),
            Long(value) => value.to_le_bytes().to_vec(),
            Double(value) => value.to_le_bytes().to_vec(),
            Text(text) => {
                let address = free;
                tile.write(address, text.as_bytes()).unwrap();
                free = address + (text.len() as u32 + 1);
                address.0.to_le_bytes().to_vec()
            }
        };
        place = Address(place.0.next_multiple_of(bytes.len() as u32));
        tile.write(place, &bytes).unwrap();
        place = place + bytes.len() as u32;
    }
}

fn printing(code: &str, contexts: &[Context], format: &str, values: &[Value]) -> Tile {
    let mut tile = start(code, contexts);
    lay_out(&mut tile, BLOCK, &[Text(format), Int(VALUES.0 as i32)]);
    lay_out(&mut tile, VALUES, values);
    tile
}

fn printf(format: &str, values: &[Value]) -> String {
    let mut tile = printing(PRINT, &[Context::SUPERVISOR], format, values);
    assert_eq!(tile.run(Engine::Fast, Cycles(1000)), Stop::Idle);
    let lines = tile.printed().lines.into_iter();
    let text: String = lines
        .map(|line| line.text + if line.is_ended { "\n" } else { "" })
        .collect();
    let result = tile.register(Context::SUPERVISOR, Register::m(3));
    assert_eq!(result as usize, text.len());
    text
}

/// The expected texts are glibc's.
#[test]
fn formats_are_those_of_c() {
    #[rustfmt::skip]
    let rows: &[(&str, &[Value], &str)] = &[
        ("%d|%5i|%-5d|%05d|%+d|% d", &[Int(-1), Int(2), Int(3), Int(-4), Int(5), Int(6)], "-1|    2|3    |-0004|+5| 6"),
        ("%u %#x %#X %#o %.0d|%8.3d", &[Int(-1), Int(255), Int(255), Int(8), Int(0), Int(7)], "4294967295 0xff 0XFF 010 |     007"),
        ("%hhd %hu %zu %lld %llx", &[Int(200), Int(-1), Int(9), Long(i64::MIN), Long(-1)], "-56 65535 9 -9223372036854775808 ffffffffffffffff"),
        ("%f %d %.2f %.0f %#.0f", &[Double(1.5), Int(3), Double(-0.125), Double(2.5), Double(3.0)], "1.500000 3 -0.12 2 3."),
        ("%e %.1E %010.1e", &[Double(0.0), Double(9.96e100), Double(-15.0)], "0.000000e+00 1.0E+101 -001.5e+01"),
        ("%g %g %g %g %#g", &[Double(1e5), Double(1e6), Double(1e-4), Double(1.25e-5), Double(1.0)], "100000 1e+06 0.0001 1.25e-05 1.00000"),
        ("%a %.1a %A", &[Double(1.0), Double(1.09375), Double(5e-324)], "0x1p+0 0x1.2p+0 0X0.0000000000001P-1022"),
        ("%05f %F", &[Double(f64::NEG_INFINITY), Double(f64::NAN)], " -inf NAN"),
        ("%c%3c %s %.2s %-4s|%%\n", &[Int(65), Int(66), Text("%d"), Text("abc"), Text("x")], "A  B %d ab x   |%\n"),
        ("%*d|%.*f|%p", &[Int(-3), Int(1), Int(1), Double(0.25), Int(0x4c000)], "1  |0.2|0x4c000"),
    ];
    for (format, values, expected) in rows {
        assert_eq!(printf(format, values), *expected);
    }
}

#[test]
fn a_bad_format_gives_a_message() {
    let long = "x".repeat(5000);
    let rows: &[(&str, &[Value], &str)] = &[
        ("a%n", &[Int(0x60000)], "a<printf: `%n` is not supported>"),
        ("%5", &[], "ends inside a conversion"),
        ("%s", &[Int(0)], "outside tile memory"),
        ("%s", &[Int(-1)], "outside tile memory"),
        ("%99999999999999d", &[Int(1)], "at most 4096"),
        ("%*d", &[Int(i32::MIN), Int(1)], "at most 4096"),
        ("%.*f", &[Int(i32::MAX), Double(1.0)], "at most 4096"),
        ("%s", &[Text(&long)], "at most 4096"),
        (&long, &[], "at most 4096"),
    ];
    for (format, values, expected) in rows {
        let text = printf(format, values);
        assert!(text.contains(expected) && text.len() < 4200, "{text}");
    }
}

#[test]
fn lines_do_not_mix_and_the_engines_agree() {
    let code = format!("setzi $m4, 99; 1: {PRINT}; brnzdec $m4, 1b; exitz $mzero");
    let mut fast = printing(&code, &Context::WORKERS, "b\n\x1ba", &[]);
    fast.set_csr(Context::SUPERVISOR, Csr::TileId, 7);
    let mut strict = fast.clone();
    assert_eq!(fast.run(Engine::Fast, Cycles(100_000)), Stop::Idle);
    assert_eq!(strict.run(Engine::Strict, Cycles(100_000)), Stop::Idle);
    assert!(fast == strict);
    assert_eq!(fast.elapsed(&Context::WORKERS[..1]), Cycles(6 * 402));
    let lines = fast.take_printed().lines;
    assert_eq!(lines.len(), 6 * 101);
    assert_eq!(lines[8].to_string(), r"[tile 7, worker 2] \u{1b}ab");
    assert_eq!(fast.printed(), Printed::default());
}

#[test]
fn endless_output_is_cut() {
    let code = format!("1: {PRINT}; bri 1b");
    let mut tile = printing(&code, &Context::WORKERS, "%100d\n", &[Int(1)]);
    assert_eq!(tile.run(Engine::Fast, Cycles(100_000)), Stop::Deadline);
    let printed = tile.printed();
    assert!(printed.is_cut);
    assert_eq!(printed.lines.len(), Printed::LIMIT.div_ceil(132));
}

#[test]
fn the_other_calls_are_faults() {
    for (rest, cause) in [
        ("15; add $mzero, $m1, 0x7c01", Cause::Assertion(BLOCK)),
        ("15; add $mzero, $m1, 0x7c02", Cause::Abort),
        ("15; add $mzero, $m1, 0x7c03", Cause::Exit(0x6_0000)),
        ("15; add $mzero, $m1, 0x7c04", Cause::Trap(15)),
        ("15; add $m0, $m1, 0x7c00", Cause::Trap(15)),
        ("14; add $mzero, $m1, 0x7c00", Cause::Trap(14)),
    ] {
        let code = format!("setzi $m1, 0x60000; trap {rest}");
        let mut tile = start(&code, &Context::WORKERS[..1]);
        lay_out(&mut tile, BLOCK, &[Text("n > 0"), Text("k.cpp"), Int(12)]);
        let Stop::Fault(fault) = tile.run(Engine::Fast, Cycles(1000)) else {
            panic!("{rest} does not fault");
        };
        assert_eq!(fault.cause, cause);
        let shown = tile.failed_assertion(&fault).map(|it| it.to_string());
        let expected = (cause == Cause::Assertion(BLOCK)).then_some("`n > 0` is false at k.cpp:12");
        assert_eq!(shown.as_deref(), expected);
    }
}
