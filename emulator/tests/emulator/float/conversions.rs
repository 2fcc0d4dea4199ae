//! Conversions between f32, f16, FP8 and integers, rounding to nearest.

use super::inputs::{Random, all_halves, edges, signed};
use super::lanes::{Expected, Role, Shape, cases, check_widths};
use super::reference::{Format, QUARTER_NAN, convert, quarter_result, quarter_value};
use super::rig::Modes;
use ipu_isa::FpControl;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const RANDOM_CASES: usize = 8000;

#[test]
fn every_f16_widens_exactly() {
    let modes = Modes::default();
    let cases = cases(all_halves(), |[bits]| match Half::read(bits) {
        x if x.is_nan() => Single::quiet_nan().invalid_if(x.is_signaling()),
        x => Single::result(convert(x), modes),
    });
    for (mnemonic, lanes) in [("f16tof32", 1), ("f16v2tof32", 2)] {
        Shape::new(mnemonic, lanes, [16, 32], Role::Unary).check(modes, &cases);
    }
}

/// Both formats under both overflow rules.
fn fp8_modes(scale: i32) -> impl Iterator<Item = Modes> {
    let both = move |modes| {
        [true, false].map(|f143| Modes {
            f143,
            scale,
            ..modes
        })
    };
    Modes::both_overflow_rules().into_iter().flat_map(both)
}

#[test]
fn every_fp8_widens_at_every_scale() {
    for modes in (-32..32).flat_map(fp8_modes) {
        let cases = cases((0..=0xff).map(|byte| [byte]), |[byte]| match byte {
            QUARTER_NAN => Half::quiet_nan().raising(FpControl::INV),
            _ => Half::result(
                convert(quarter_value(byte, modes).scalbn(modes.scale)),
                modes,
            ),
        });
        for (mnemonic, lanes) in [("f8v2tof16", 2), ("f8v4tof16", 4)] {
            Shape::new(mnemonic, lanes, [8, 16], Role::Unary).check(modes, &cases);
        }
    }
}

fn check_narrowing_to_fp8(modes: Modes, inputs: impl Iterator<Item = [u32; 1]>) {
    let cases = cases(inputs, |[bits]| match Half::read(bits) {
        x if !x.is_finite() => Expected::exactly(QUARTER_NAN).invalid_if(x.is_invalid()),
        x => quarter_result(convert::<Double>(x).value.scalbn(modes.scale), modes),
    });
    Shape::new("f16v2tof8", 2, [16, 8], Role::Repeating).check(modes, &cases);
    Shape::new("f16v8tof8", 8, [16, 8], Role::Unary).check(modes, &cases);
}

#[test]
fn every_f16_narrows_to_fp8() {
    fp8_modes(0).for_each(|modes| check_narrowing_to_fp8(modes, all_halves()));
}

#[test]
fn narrowing_to_fp8_scales_first() {
    let mut random = Random::new();
    for modes in (-32..32).flat_map(fp8_modes) {
        let inputs = edges::<Half>()
            .into_iter()
            .chain((0..300).map(|_| random.value::<Half>()));
        check_narrowing_to_fp8(modes, inputs.map(|bits| [bits]));
    }
}

/// The edges of f32, and random values with exponents in a range.
fn singles(exponents: std::ops::Range<i32>) -> Vec<[u32; 1]> {
    let mut random = Random::new();
    let drawn = exponents.cycle().take(RANDOM_CASES);
    let drawn = drawn.map(|exponent| random.with_exponent::<Single>((exponent + 127) as u32));
    edges::<Single>()
        .into_iter()
        .chain(drawn)
        .map(|bits| [bits])
        .collect()
}

#[test]
fn f32_narrows_to_f16_on_both_sides_of_every_tie() {
    let (mut inputs, mut random) = (singles(-28..18), Random::new());
    for below in 0..=Half::largest().bits() {
        let value = |bits| convert::<Single>(Half::read(bits)).value;
        // The largest number is as far from its missing successor as from its predecessor.
        let gap_from = below.min(Half::largest().bits() - 1);
        let gap = (value(gap_from + 1) - value(gap_from)).value;
        let tie = (value(below) + gap.scalbn(-1)).value.bits();
        let sign = random.below(2) << 31;
        inputs.extend([tie - 1, tie, tie + 1].map(|bits| [sign | bits]));
    }
    for modes in Modes::both_overflow_rules() {
        let cases = cases(inputs.iter().copied(), |[bits]| match Single::read(bits) {
            x if x.is_finite() => Half::result(convert(x), modes),
            x => Half::quiet_nan().invalid_if(x.is_signaling() || x.is_infinite()),
        });
        Shape::new("f32tof16", 1, [32, 16], Role::Repeating).check(modes, &cases);
        Shape::new("f32v2tof16", 2, [32, 16], Role::Unary).check(modes, &cases);
        Shape::new("f32v4tof16", 4, [32, 16], Role::Unary).check(modes, &cases);
    }
}

/// Values with fractions, and those around the limits of the 32-bit integers.
fn near_integers() -> Vec<[u32; 1]> {
    let landmarks = [0.5, 1.5, 2.5, 8388607.5, 2147483648.0, 4294967296.0].map(f32::to_bits);
    let around = landmarks.into_iter().flat_map(|bits| bits - 1..=bits + 1);
    let mut inputs = singles(-3..34);
    inputs.extend(signed::<Single>(around).map(|bits| [bits]));
    inputs
}

#[test]
fn f32_to_integer_rounds_to_even_and_does_not_saturate() {
    let limits: [(_, i128, i128); 2] = [
        ("f32toi32", i32::MIN.into(), i32::MAX.into()),
        ("f32toui32", 0, u32::MAX.into()),
    ];
    for (mnemonic, least, most) in limits {
        let cases = cases(near_integers(), |[bits]| {
            let x = Single::read(bits);
            let rounded = x.to_i128_r(64, Round::NearestTiesToEven, &mut false).value;
            match x.is_finite() && (least..=most).contains(&rounded) {
                true => Expected::exactly(rounded as u32),
                false => Expected::exactly(least as u32).raising(FpControl::INV),
            }
        });
        Shape::new(mnemonic, 1, [32, 32], Role::Unary).check(Modes::default(), &cases);
    }
}

#[test]
fn f32int_rounds_in_every_mode() {
    let modes = Modes::default();
    for mode in 0..16 {
        let round = match mode % 8 {
            1 => Round::TowardPositive,
            2 => Round::TowardNegative,
            3 => Round::TowardZero,
            4 => Round::NearestTiesToAway,
            _ => Round::NearestTiesToEven,
        };
        let cases = cases(near_integers(), |[bits]| {
            let x = Single::read(bits);
            Single::screen(&[x])
                .unwrap_or_else(|| Single::result(x.round_to_integral(round), modes))
        });
        Shape::new("f32int", 1, [32, 32], Role::Constant(mode)).check(modes, &cases);
    }
}

/// Words of every length and both signs, many of them ties when rounded to 24 bits.
fn integers() -> Vec<[u32; 1]> {
    let mut random = Random::new();
    let powers = (0..32).flat_map(|shift| [(1 << shift) - 1, 1 << shift, (1 << shift) + 1]);
    let drawn = (0..RANDOM_CASES / 2).map(|_| random.word() >> random.below(32) << random.below(8));
    powers
        .chain(drawn)
        .flat_map(|word: u32| [[word], [!word]])
        .collect()
}

#[test]
fn integers_convert_to_the_nearest_f32() {
    let modes = Modes::default();
    let signed = cases(integers(), |[word]| {
        Single::result(Single::from_i128((word as i32).into()), modes)
    });
    Shape::new("f32fromi32", 1, [32, 32], Role::Unary).check(modes, &signed);
    let unsigned = cases(integers(), |[word]| {
        Single::result(Single::from_u128(word.into()), modes)
    });
    Shape::new("f32fromui32", 1, [32, 32], Role::Unary).check(modes, &unsigned);
}

/// (2u + 1 - 2^n) / 2^(n + 1), for a format of n bits.
fn symmetric<F: Format>([word]: [u32; 1]) -> Expected
where
    Double: FloatConvert<F>,
{
    let odd = Double::from_i128(2 * i128::from(word) + 1 - (1 << F::BITS)).value;
    F::result(convert(odd.scalbn(-1 - F::BITS as i32)), Modes::default())
}

#[test]
fn sufromui_maps_integers_symmetrically_about_zero() {
    let check = |bits, cases| check_widths(bits, "sufromui", Role::Unary, Modes::default(), cases);
    let (halves, singles) = (
        cases(all_halves(), symmetric::<Half>),
        cases(integers(), symmetric::<Single>),
    );
    check(16, &halves);
    check(32, &singles);
}
