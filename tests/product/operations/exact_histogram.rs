//! `ipu histogram` counts the numbers that the file has, and rounds only if it is asked to.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::npy;
use crate::workspace::{Workspace, seeded};

const BANNER: &str = "%%MatrixMarket matrix coordinate";

#[derive(Clone, Copy, Debug)]
enum Exact {
    Integer(i128),
    Double(f64),
}

use Exact::{Double, Integer};

impl Exact {
    /// A double is below an integer if its floor is, and above one if its ceiling is.
    fn is_below(self, other: Self) -> bool {
        match (self, other) {
            (Integer(a), Integer(b)) => a < b,
            (Double(a), Double(b)) => a < b,
            (Double(a), Integer(b)) => (a.floor() as i128) < b,
            (Integer(a), Double(b)) => a < b.ceil() as i128,
        }
    }

    fn abs(self) -> Self {
        match self {
            Integer(integer) => Integer(integer.abs()),
            Double(double) => Double(double.abs()),
        }
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Integer(integer) => write!(f, "{integer}"),
            Double(double) => write!(f, "{double:e}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Signed,
    Unsigned,
    Doubles,
    Floats,
    Mixed,
}

/// A number of one kind, `steps` places from `centre` or from its negative.
fn near(centre: f64, kind: Kind, (steps, negative, coin): (i32, bool, bool)) -> Exact {
    let centre = if negative { -centre } else { centre };
    let integer = |least: i64, most: u64| {
        let integer = (centre as i128).saturating_add(steps.into());
        Integer(integer.clamp(least.into(), most.into()))
    };
    let (ups, downs) = (0..steps, steps..0);
    match kind {
        Kind::Signed => integer(i64::MIN, i64::MAX as u64),
        Kind::Unsigned => integer(0, u64::MAX),
        Kind::Mixed if coin => integer(i64::MIN, u64::MAX),
        Kind::Floats => {
            let float = ups.fold(centre as f32, |x, _| x.next_up());
            Double(downs.fold(float, |x, _| x.next_down()).into())
        }
        Kind::Doubles | Kind::Mixed => {
            let double = ups.fold(centre, |x, _| x.next_up());
            Double(downs.fold(double, |x, _| x.next_down()))
        }
    }
}

fn centres() -> impl Strategy<Value = f64> {
    let edges = [0.0, 1.0, 1e-50, 1.7e18, f64::MAX, f64::INFINITY];
    let float_edges = [f32::MIN_POSITIVE, f32::MAX].map(f64::from);
    prop_oneof![
        select([&edges[..], &float_edges].concat()),
        select(vec![24, 53, 54, 63, 64]).prop_map(|power| 2_f64.powi(power)),
        any::<u64>().prop_map(|integer| integer as f64),
        proptest::num::f64::NORMAL | proptest::num::f64::SUBNORMAL,
    ]
}

/// The values as text, as Matrix Market, or as `.npy` if they have one type.
fn file(values: &[Exact], kind: Kind, format: u8) -> Vec<u8> {
    let (len, lines) = (values.len(), values.iter().map(|x| format!("{x}\n")));
    let descr = match (format, kind) {
        (0, _) => {
            let entries = lines.zip(1..).map(|(line, row)| format!("{row} 1 {line}"));
            let entries = String::from_iter(entries);
            return format!("{BANNER} real general\n{len} 1 {len}\n{entries}").into();
        }
        (1, _) | (_, Kind::Mixed) => return format!("x\n{}", String::from_iter(lines)).into(),
        (_, Kind::Signed) => "<i8",
        (_, Kind::Unsigned) => "<u8",
        (_, Kind::Doubles | Kind::Floats) => "<f8",
    };
    let bytes = values.iter().flat_map(|value| match *value {
        Integer(integer) => (integer as u64).to_le_bytes(),
        Double(double) => double.to_le_bytes(),
    });
    npy(descr, false, &format!("{len},"), &Vec::from_iter(bytes))
}

fn report(contents: impl AsRef<[u8]>, flags: &str) -> Value {
    let workspace = Workspace::new(&[]);
    workspace.write("data", contents);
    let report = (workspace.ok(&format!("histogram data --check --json {flags}"))).json();
    assert_eq!(report["findings"], json!([]), "{flags}");
    report
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn numbers_that_crowd_around_the_levels_are_counted_exactly(
        centres in [centres(), centres()],
        kind in select(vec![Kind::Signed, Kind::Unsigned, Kind::Doubles, Kind::Floats, Kind::Mixed]),
        values in prop::collection::vec((-3..4, any::<bool>(), any::<bool>()), 1..200),
        levels in prop::collection::vec((-2..3, any::<bool>(), any::<bool>()), 1..20),
        (format, absolute, tiles) in (0..3_u8, any::<bool>(), 1..5),
        target in select(vec!["ipu1", "ipu2", "ipu21"]),
    ) {
        let around = |places: Vec<_>, kind| {
            let places = places.into_iter().zip(centres.iter().cycle());
            Vec::from_iter(places.map(|(place, &centre)| near(centre, kind, place)))
        };
        let (values, mut levels) = (around(values, kind), around(levels, Kind::Mixed));
        levels.sort_by(|&a, &b| b.is_below(a).cmp(&a.is_below(b)));
        let mut counts = vec![0; levels.len() + 1];
        for &value in &values {
            let value = if absolute { value.abs() } else { value };
            counts[levels.iter().filter(|&&level| !value.is_below(level)).count()] += 1;
        }
        let levels = Vec::from_iter(levels.iter().map(Exact::to_string)).join(",");
        let absolute = if absolute { " --absolute" } else { "" };
        let flags = format!("--levels={levels} --tiles {tiles} --target {target}{absolute}");
        prop_assert_eq!(&report(file(&values, kind, format), &flags)["counts"], &json!(counts));
    }
}

#[test]
fn only_a_dtype_rounds_and_the_report_says_what_that_changed() {
    // The values, the level, the form, and the count below the level: exactly and in float.
    let cases = [
        (
            "1800000001 1800000002 1800000003",
            "1800000003",
            "double",
            2,
            0,
        ),
        ("16777216 16777217 5", "16777217", "double", 2, 1),
        ("0.99999999 1 2", "1", "double", 1, 0),
        ("0 -0 1", "1e-60", "float", 2, 0),
        ("-1e-40 1e-40 0", "0", "double", 1, 0),
        ("0.5 1 2", "0.7", "float", 1, 1),
        // The nearest double to the second is halfway between two floats.
        (
            "1 1152921573326323713 2e19",
            "1152921642045800448",
            "wide",
            2,
            1,
        ),
    ];
    for (values, level, form, exactly, in_float) in cases {
        let (text, flags) = (
            values.replace(' ', "\n"),
            format!("--levels={level} --tiles 2"),
        );
        let exact = report(&text, &flags);
        assert_eq!(exact["counts"], json!([exactly, 3 - exactly]), "{values}");
        assert_eq!(
            (&exact["dtype"], &exact["changed_bins"]),
            (&json!(form), &json!(0))
        );
        let rounded = report(&text, &format!("{flags} --dtype float"));
        assert_eq!(
            rounded["counts"],
            json!([in_float, 3 - in_float]),
            "{values}"
        );
        assert_eq!(rounded["changed_bins"], exactly - in_float, "{values}");
    }
}

#[test]
fn the_text_says_how_many_values_changed_bins() {
    let workspace = Workspace::new(&[("x.txt", "0.9999\n1.9999\n-1.9999\n7\n")]);
    let text = workspace.ok("histogram x.txt --levels=1,2 --absolute --dtype half --tiles 1");
    assert!(text.out.contains("3 changed bins in the rounding to half"));
}

#[test]
fn long_integers_keep_their_digits_in_every_spelling() {
    let flags = "--levels=-9007199254740992,9007199254740993 --tiles 1";
    let skew = format!("{BANNER} integer skew-symmetric\n2 2 1\n2 1 9007199254740993\n");
    let summed = format!("{BANNER} integer general\n1 1 2\n1 1 9007199254740991\n1 1 2\n");
    for (contents, counts) in [
        (&skew[..], [1, 2, 1]),
        (&summed, [0, 0, 1]),
        (
            "n\n\"9,007,199,254,740,993\"\n-9007199254740993.00\n0.5\n",
            [1, 1, 1],
        ),
    ] {
        let report = report(contents, flags);
        assert_eq!(report["counts"], json!(counts), "{contents}");
        assert_eq!(report["levels"][1].as_u64(), Some(9_007_199_254_740_993));
    }
}

#[test]
fn the_zeros_of_a_sparse_file_take_no_memory() {
    let sparse =
        |side: u64| format!("{BANNER} real general\n{side} {side} 3\n1 1 0.1\n2 1 -3\n2 2 nan\n");
    for side in [2, 20_000, 65_536, 3_000_000_000] {
        let exact = report(sparse(side), "--levels=0,1e-60 --tiles 2");
        assert_eq!(exact["counts"], json!([1, side * side - 3, 1]));
        let rounded = report(sparse(side), "--levels=0,1e-60 --tiles 2 --dtype half");
        assert_eq!(rounded["counts"], json!([1, 0, side * side - 2]));
        assert_eq!(rounded["changed_bins"], side * side - 3);
    }
    let empty = report(
        format!("{BANNER} real general\n9 9 0\n"),
        "--levels=1 --tiles 1",
    );
    assert_eq!(empty["counts"], json!([81, 0]));
    let workspace = Workspace::new(&[("a.mtx", &sparse(1 << 40))]);
    workspace.fails("histogram a.mtx --levels=1", 2, "must be below 2^63");
}
