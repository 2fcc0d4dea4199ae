//! The forms and options of the operation, and its edge cases.

use super::*;
use crate::support::{constant, run_clean};
use HistogramArithmetic::{Exact, Float, FloatToUnsigned};

/// Halves over their whole finite range.
fn uniform(len: usize) -> Vec<f32> {
    let value = |random| f16::from_f32((random % 131_009) as f32 - 65_504.0).to_f32();
    noise(7, len).map(value).collect()
}

/// Evenly spaced halves from -60000 to 60000.
fn even_levels(len: usize) -> Vec<f32> {
    let level = |index| f16::from_f32(index as f32 * 120_000.0 / (len - 1) as f32 - 60_000.0);
    (0..len).map(|index| level(index).to_f32()).collect()
}

#[test]
fn every_arithmetic_gives_its_type() {
    let (data, levels) = (uniform(200), even_levels(8));
    for scalar in TYPES {
        for (arithmetic, out_type) in [
            (Exact, Scalar::U32),
            (FloatToUnsigned, Scalar::U32),
            (Float, Scalar::F32),
        ] {
            let mut bench = Bench::new(Target::Ipu2, 4, scalar);
            let input = bench.vector(&data);
            let counts = [false, true].map(|abs| {
                (
                    abs,
                    bench.histogram(&input, &levels, options(abs, arithmetic)),
                )
            });
            let mut device = bench.load();
            run_clean(&mut device);
            for (absolute, counts) in counts {
                assert_eq!((counts.scalar(), counts.shape()), (out_type, vec![9]));
                assert_eq!(
                    read_counts(&device, &counts),
                    reference(&data, &levels, absolute)
                );
            }
        }
    }
}

/// Runs twice into every other element of a vector of sevens that is spread over the tiles.
fn check_output(data: &[f32], arithmetic: HistogramArithmetic, out_type: Scalar, update: bool) {
    let (mut bench, levels) = (Bench::new(Target::Ipu2, 4, Scalar::F32), even_levels(8));
    let (input, level_tensor) = (bench.vector(data), bench.vector(&levels));
    let whole = bench.variable(out_type, 18);
    bench.graph.map_in_grains(&whole, 1, 1).unwrap();
    let form = if update {
        ops::histogram_update
    } else {
        ops::histogram_into
    };
    let (options, output) = (options(false, arithmetic), whole.step_by(0, 2).unwrap());
    form(
        &mut bench.graph,
        &mut bench.program,
        &input,
        &level_tensor,
        &options,
        &output,
    )
    .unwrap();

    let mut device = bench.load();
    match out_type {
        Scalar::U32 => device.write(&whole, &[7_u32; 18]).unwrap(),
        _ => device.write(&whole, &[7_f32; 18]).unwrap(),
    }
    for runs in 1..=2 {
        run_clean(&mut device);
        let pair = |count| [if update { 7 + runs * count } else { count }, 7];
        let expected: Vec<_> = reference(data, &levels, false)
            .into_iter()
            .flat_map(pair)
            .collect();
        assert_eq!(
            read_counts(&device, &whole),
            expected,
            "{arithmetic:?} {out_type} {update}"
        );
    }
}

#[test]
fn an_output_is_written_or_updated_in_place() {
    for (arithmetic, out_type) in [
        (Exact, Scalar::U32),
        (Exact, Scalar::F32),
        (FloatToUnsigned, Scalar::U32),
        (Float, Scalar::F32),
    ] {
        for update in [false, true] {
            check_output(&uniform(200), arithmetic, out_type, update);
            check_output(&[], arithmetic, out_type, update);
        }
    }
}

#[test]
fn edges_zeros_infinities_and_nans() {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let data = [-inf, -2.0, -1.0, -0.0, 0.0, 1.0, 1.0, 2.0, inf, nan, -nan];
    for scalar in TYPES {
        for (levels, absolute, expected) in [
            (&[-1.0, 0.0, 1.0, 1.0][..], false, &[2_u32, 1, 2, 0, 6][..]),
            (&[-1.0, -0.0, 1.0, 2.0], true, &[0, 0, 2, 3, 6]),
            (&[-inf, inf], false, &[0, 8, 3]),
            (&[inf], true, &[7, 4]),
            (&[], false, &[11]),
        ] {
            let mut bench = Bench::new(Target::Ipu2, 1, scalar);
            let input = bench.vector(&data);
            assert_eq!(reference(&data, levels, absolute), expected);
            bench.check(&input, &data, levels, absolute);
        }
    }
}

/// Each level is there 40 times, so that the search is chosen.
#[test]
fn the_search_has_the_same_edges_zeros_infinities_nans_and_denormals() {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    for (scalar, tiny, chip_reads) in [(Scalar::F32, 1e-40, 0.0), (Scalar::F16, 6e-8, 6e-8)] {
        let data = |tiny: f32| [-inf, -1.0, -tiny, -0.0, 0.0, tiny, 1.0, inf, nan, -nan].repeat(99);
        let levels = |tiny: f32| {
            [-inf, -1.0, 0.0, -0.0, tiny, 1.0, inf]
                .map(|it| [it; 40])
                .concat()
        };
        for absolute in [false, true] {
            let mut bench = Bench::new(Target::Ipu2, 1, scalar);
            let input = bench.vector(&data(tiny));
            let counts = bench.histogram(&input, &levels(tiny), options(absolute, Exact));
            let mut device = bench.load();
            let cycles = run_clean(&mut device).total.cycles().0;
            let expected = reference(&data(chip_reads), &levels(chip_reads), absolute);
            assert_eq!(read_counts(&device, &counts), expected, "{scalar}");
            assert!(cycles < 990 * 280 / 4, "a pass for each level takes longer");
        }
    }
}

#[test]
fn float_denormals_are_zeros_and_half_denormals_are_not() {
    for (scalar, tiny, expected) in [
        (Scalar::F32, 1e-40, [0_u32, 0, 5]),
        (Scalar::F16, 6e-8, [2, 1, 2]),
    ] {
        let mut bench = Bench::new(Target::Ipu2, 1, scalar);
        let input = bench.vector(&[-tiny, 0.0, tiny, tiny, -tiny]);
        let counts = bench.histogram(&input, &[0.0, tiny], HistogramOptions::default());
        let mut device = bench.load();
        run_clean(&mut device);
        assert_eq!(read_counts(&device, &counts), expected);
    }
}

#[test]
fn every_half_falls_in_its_bin() {
    let data: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    let floats: Vec<_> = data.iter().map(|half| half.to_f32()).collect();
    for absolute in [false, true] {
        let mut bench = Bench::new(Target::Ipu2, 1, Scalar::F16);
        let input = constant(&mut bench.graph, "halves", &[data.len()], &data);
        bench.check(
            &input,
            &floats,
            &[-65_504.0, -1.0, 0.0, 0.5, 65_504.0],
            absolute,
        );
    }
}

#[test]
fn much_data_on_one_tile() {
    for (target, scalar, len) in [
        (Target::Ipu1, Scalar::F32, 50_000),
        (Target::Ipu21, Scalar::F32, 50_000),
        (Target::Ipu1, Scalar::F16, 100_001),
        (Target::Ipu2, Scalar::F16, 310_003),
    ] {
        for levels in [2, 6] {
            let (mut bench, data) = (Bench::new(target, 1, scalar), uniform(len));
            let input = bench.vector(&data);
            bench.check(&input, &data, &even_levels(levels), false);
        }
    }
}

#[test]
fn levels_may_change_between_runs() {
    let (mut bench, data) = (Bench::new(Target::Ipu2, 4, Scalar::F32), samples(2, 300));
    let (input, levels) = (bench.vector(&data), bench.variable(Scalar::F32, 70));
    let options = HistogramOptions::default();
    let counts = ops::histogram(
        &mut bench.graph,
        &mut bench.program,
        &input,
        &levels,
        &options,
    )
    .unwrap();
    bench.graph.expose(&counts).unwrap();
    let mut device = bench.load();
    for values in [sample_levels(1, 70), sample_levels(2, 70)] {
        device.write(&levels, &values).unwrap();
        run_clean(&mut device);
        assert_eq!(
            read_counts(&device, &counts),
            reference(&data, &values, false)
        );
    }
}

#[test]
fn only_exact_arithmetic_holds_an_odd_bin_above_2_to_the_24() {
    // One stored row that is listed many times: few bytes, but every element is counted.
    let (rows, width) = (257, 65_535);
    for (arithmetic, exact) in [(Exact, true), (FloatToUnsigned, false)] {
        let mut bench = Bench::new(Target::Ipu2, 1, Scalar::F16);
        let input = Tensor::concat(&vec![bench.vector(&vec![1.0; width]); rows], 0).unwrap();
        let counts = bench.histogram(&input, &[2.0], options(false, arithmetic));
        let mut device = bench.load();
        run_clean(&mut device);
        let (counts, all) = (read_counts(&device, &counts), (rows * width) as u32);
        assert_eq!((counts[0].abs_diff(all), counts[1]), (u32::from(!exact), 0));
    }
}

#[test]
fn twenty_million_halves_on_1024_tiles() {
    let (len, levels) = (20_000_000, even_levels(7));
    // Most are in one bin, and its count is odd.
    let mut data = vec![1.0; len];
    for (index, value) in uniform(100_000).into_iter().enumerate() {
        data[index * 199 + 1] = value;
    }
    if reference(&data, &levels, false)[4].is_multiple_of(2) {
        data[0] = -1.0;
    }
    let expected = reference(&data, &levels, false);
    assert!(expected[4] > 1 << 24 && expected[4] % 2 == 1);

    let mut bench = Bench::new(Target::Ipu2, 1024, Scalar::F16);
    let (input, levels) = (bench.vector(&data), bench.vector(&levels));
    let (output, options) = (bench.variable(Scalar::U32, 8), HistogramOptions::default());
    ops::histogram_update(
        &mut bench.graph,
        &mut bench.program,
        &input,
        &levels,
        &options,
        &output,
    )
    .unwrap();
    let mut device = bench.load();
    device.write(&output, &[2_u32; 8]).unwrap();
    run_clean(&mut device);
    assert_eq!(
        read_counts(&device, &output),
        Vec::from_iter(expected.iter().map(|count| count + 2))
    );
}

#[test]
#[ignore = "runs the whole chip"]
fn figures() {
    for (scalar, len, levels, tiles) in [
        (Scalar::F32, 50_000, 8, 1),
        (Scalar::F16, 50_000, 8, 1),
        (Scalar::F32, 1_000_000, 8, 1472),
        (Scalar::F32, 1_000_000, 255, 1472),
        (Scalar::F32, 5_000_000, 16, 1472),
        (Scalar::F32, 5_000_000, 5_000, 1472),
        (Scalar::F16, 20_000_000, 7, 1024),
    ] {
        let (mut bench, data) = (Bench::new(Target::Ipu2, tiles, scalar), uniform(len));
        let input = bench.vector(&data);
        let report = bench.check(&input, &data, &even_levels(levels), false);
        let (phases, total) = (
            crate::support::phase_cells(&report),
            report.total.cycles().0,
        );
        let row = format!("{len} | {scalar} | {levels} | {tiles} | {phases} | {total}");
        crate::support::assert_documented("histogram.md", &row);
    }
}
