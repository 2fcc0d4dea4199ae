//! Integers of every width, against Rust's arithmetic.

use ipu_isa::Target;

use super::{DATA, Worker};

const WIDTHS: [u32; 9] = [1, 8, 16, 24, 32, 33, 64, 72, 120];

fn cut(value: u128, bits: u32) -> u128 {
    value & (u128::MAX >> (128 - bits))
}

fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn samples(bits: u32) -> Vec<u128> {
    let mixed = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    let edges = [
        0,
        1,
        7,
        33,
        1 << (bits - 1),
        u128::MAX,
        (1 << (bits - 1)) - 1,
        1 << 32,
    ];
    edges
        .into_iter()
        .chain([mixed, !mixed, mixed >> 97])
        .map(|it| cut(it, bits))
        .collect()
}

/// Checks IR that makes `%r` from `%x` and `%y`, all of type `T`. Its operands lie at odd addresses.
fn check(
    body: &str,
    bits: u32,
    constant: Option<u128>,
    expected: impl Fn(u128, u128) -> Option<u128>,
) {
    let body = constant.map_or(body.into(), |it| {
        body.replace("%y", &signed(it, bits).to_string())
    });
    let ir = format!(
        "define void @f(ptr %p, ptr %q, ptr %out) {{
           %x = load T, ptr %p, align 1
           %y = load T, ptr %q, align 1
           {body}
           %wide = zext T %r to i128
           store i128 %wide, ptr %out, align 8
           ret void
         }}"
    );
    let mut worker = Worker::new(&ir.replace('T', &format!("i{bits}")), Target::Ipu2, true);
    for x in samples(bits) {
        for y in constant.map_or(samples(bits), |it| vec![it]) {
            let Some(expected) = expected(x, y) else {
                continue;
            };
            worker.write(DATA + 1, &x.to_le_bytes());
            worker.write(DATA + 35, &y.to_le_bytes());
            worker.call(&[DATA + 1, DATA + 35, DATA + 64]);
            let result = u128::from_le_bytes(worker.read(DATA + 64, 16).try_into().unwrap());
            assert_eq!(
                result,
                cut(expected, bits),
                "i{bits} of {x:#x} and {y:#x}: {body}"
            );
        }
    }
}

type Meaning = fn(u128, u128, u32) -> Option<u128>;

/// With the second operand in a register, and with each sample as a constant.
fn check_both(body: &str, widths: &[u32], meaning: Meaning) {
    for &bits in widths {
        for constant in samples(bits).into_iter().map(Some).chain([None]) {
            if constant.is_none_or(|y| meaning(0, y, bits).is_some()) {
                check(body, bits, constant, |x, y| meaning(x, y, bits));
            }
        }
    }
}

#[test]
fn arithmetic_and_shifts_wrap_at_their_width() {
    let operations: [(&str, Meaning); 7] = [
        ("add", |x, y, _| Some(x.wrapping_add(y))),
        ("sub", |x, y, _| Some(x.wrapping_sub(y))),
        ("mul", |x, y, _| Some(x.wrapping_mul(y))),
        ("xor", |x, y, _| Some(x ^ y)),
        ("shl", |x, y, bits| (y < bits.into()).then(|| x << y)),
        ("lshr", |x, y, bits| (y < bits.into()).then(|| x >> y)),
        ("ashr", |x, y, bits| {
            (y < bits.into()).then(|| (signed(x, bits) >> y) as u128)
        }),
    ];
    for (name, meaning) in operations {
        check_both(&format!("%r = {name} T %x, %y"), &WIDTHS, meaning);
    }
}

#[test]
fn division_is_exact() {
    let operations: [(&str, Meaning); 4] = [
        ("udiv", |x, y, _| x.checked_div(y)),
        ("urem", |x, y, _| x.checked_rem(y)),
        ("sdiv", |x, y, bits| {
            Some(signed(x, bits).checked_div(signed(y, bits))? as u128)
        }),
        ("srem", |x, y, bits| {
            Some(signed(x, bits).checked_rem(signed(y, bits))? as u128)
        }),
    ];
    for (name, meaning) in operations {
        let body = format!("%r = {name} T %x, %y");
        check_both(&body, &[8, 16, 24, 32], meaning);
        for divisor in [3, 6, 10, 14, 641, 1000, 0x7fff_fff1] {
            check(&body, 32, Some(divisor), |x, y| meaning(x, y, 32));
        }
    }
}

#[test]
fn comparisons_know_their_sign() {
    let tests: [(&str, Meaning); 4] = [
        ("ne", |x, y, _| Some((x != y).into())),
        ("ule", |x, y, _| Some((x <= y).into())),
        ("slt", |x, y, bits| {
            Some((signed(x, bits) < signed(y, bits)).into())
        }),
        ("sgt", |x, y, bits| {
            Some((signed(x, bits) > signed(y, bits)).into())
        }),
    ];
    for (name, meaning) in tests {
        check_both(
            &format!("%c = icmp {name} T %x, %y\n%r = zext i1 %c to T"),
            &WIDTHS[1..],
            meaning,
        );
    }
}

#[test]
fn intrinsics_give_what_llvm_defines() {
    let intrinsics: [(&str, &str, Meaning); 13] = [
        ("smin", "T %y", |x, y, bits| {
            Some(signed(x, bits).min(signed(y, bits)) as u128)
        }),
        ("umax", "T %y", |x, y, _| Some(x.max(y))),
        ("abs", "i1 false", |x, _, bits| {
            Some(signed(x, bits).unsigned_abs())
        }),
        ("ctpop", "", |x, _, _| Some(x.count_ones().into())),
        ("ctlz", "i1 false", |x, _, bits| {
            Some((x.leading_zeros() + bits - 128).into())
        }),
        ("cttz", "i1 false", |x, _, bits| {
            Some(x.trailing_zeros().min(bits).into())
        }),
        ("bswap", "", |x, _, bits| {
            Some(x.swap_bytes() >> (128 - bits))
        }),
        ("bitreverse", "", |x, _, bits| {
            Some(x.reverse_bits() >> (128 - bits))
        }),
        ("uadd.sat", "T %y", |x, y, bits| {
            Some((x + y).min(cut(u128::MAX, bits)))
        }),
        ("usub.sat", "T %y", |x, y, _| Some(x.saturating_sub(y))),
        ("ssub.sat", "T %y", |x, y, bits| {
            let limit = 1 << (bits - 1);
            Some((signed(x, bits) - signed(y, bits)).clamp(-limit, limit - 1) as u128)
        }),
        ("fshl", "T %y, T %y", |x, y, bits| {
            Some((x << bits | y) << (y % u128::from(bits)) >> bits)
        }),
        ("fshr", "T %y, T %y", |x, y, bits| {
            Some((x << bits | y) >> (y % u128::from(bits)))
        }),
    ];
    for (name, rest, meaning) in intrinsics {
        let arguments = format!("T %x, {rest}");
        let body = format!(
            "%r = call T @llvm.{name}.T({})",
            arguments.trim_end_matches(", ")
        );
        for bits in [16, 32, 64] {
            check(&body, bits, None, |x, y| meaning(x, y, bits));
        }
    }
}
