//! Holding a run's outputs and cycles against what its case expects.

use std::fmt;

use ipu_asm::{Diagnostic, Files, SourceLine};
use ipu_emulator::TIMING_VERSION;
use ipu_isa::Cycles;

use crate::case::{Expect, ExpectedField, Tolerance};
use crate::data::Output;
use crate::data::{Data, Value};

/// One way in which a run differs from what its case expects.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The cycle count.
    Cycles {
        /// The count in the case.
        expected: Cycles,
        /// The count of the run.
        actual: Cycles,
        /// The timing model that the case's count was blessed under, if it is not this one.
        other_model: Option<u32>,
        /// The compiler that it was blessed under and that of the run, if they differ.
        other_compiler: Option<CompilerChange>,
    },
    /// The cycle budget.
    Budget {
        /// The most that the case allows.
        budget: Cycles,
        /// The count of the run.
        actual: Cycles,
    },
    /// Values of one output.
    #[non_exhaustive]
    Field {
        /// The output.
        name: String,
        /// How many values are wrong.
        wrong: usize,
        /// How many it has.
        total: usize,
        /// The subscript of the first wrong value, such as `[3]`.
        subscript: String,
        /// What that value should be.
        expected: Value,
        /// What it is.
        actual: Value,
        /// The reference that gave the expected value, if one did.
        reference: Option<String>,
        /// The tile, in a case with `tiles`.
        tile: Option<u32>,
    },
    /// The vertex read more fields than the case gives it.
    #[non_exhaustive]
    PastFields {
        /// Where it read, counted from the start of the vertex state.
        offset: u32,
        /// The size of the fields.
        bytes: u32,
        /// The line of the load.
        line: Option<SourceLine>,
        /// The tile, in a case with `tiles`.
        tile: Option<u32>,
    },
}

/// The two compilers of a count that was blessed under one and is judged under another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompilerChange {
    /// That of the count. `None` if ours made none of the code.
    pub blessed: Option<String>,
    /// That of the run.
    pub now: Option<String>,
}

impl CompilerChange {
    /// `None` if they are the same, or if the count was not blessed.
    pub(crate) fn of(expect: &Expect, now: Option<&str>) -> Option<Self> {
        let is_blessed = expect.timing_model.is_some() || expect.compiler.is_some();
        (expect.cycles.is_some() && is_blessed && expect.compiler.as_deref() != now).then(|| Self {
            blessed: expect.compiler.clone(),
            now: now.map(str::to_owned),
        })
    }
}

impl fmt::Display for CompilerChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.blessed {
            Some(name) => write!(f, "blessed under the compiler {name}")?,
            None => write!(f, "blessed without our compiler")?,
        }
        match &self.now {
            Some(name) => write!(f, ", and this code is from {name}"),
            None => write!(f, ", and our compiler made none of this code"),
        }
    }
}

impl Mismatch {
    /// The tile that it is about, if it concerns one of several.
    pub fn tile(&self) -> Option<u32> {
        match *self {
            Self::Field { tile, .. } | Self::PastFields { tile, .. } => tile,
            Self::Cycles { .. } | Self::Budget { .. } => None,
        }
    }

    pub(crate) fn set_tile(&mut self, id: u32) {
        if let Self::Field { tile, .. } | Self::PastFields { tile, .. } = self {
            *tile = Some(id);
        }
    }

    /// Whether the results are wrong, and not just the time that they took.
    pub fn is_wrong_result(&self) -> bool {
        !matches!(self, Self::Cycles { .. } | Self::Budget { .. })
    }

    /// The whole story, which quotes the source line that `files` can supply.
    pub fn diagnostic(&self, files: &dyn Files) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(self.to_string());
        if let Self::PastFields { line, .. } = self {
            diagnostic.at = line.as_ref().and_then(|line| line.quote(files));
            diagnostic = diagnostic.help("the case needs all the vertex's fields under `[fields]`, in order and with their layouts");
        }
        diagnostic
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::outcome::name_tile(f, self.tile())?;
        match self {
            &Self::Cycles {
                expected,
                actual,
                other_model,
                ref other_compiler,
            } => {
                let change = i128::from(actual.0) - i128::from(expected.0);
                write!(
                    f,
                    "the run took {actual} cycles, expected {expected} ({change:+})"
                )?;
                other_model.map_or(Ok(()), |model| {
                    write!(f, "; that count was blessed under timing model {model}, and this is model {TIMING_VERSION}")
                })?;
                (other_compiler.iter())
                    .try_for_each(|change| write!(f, "; that count was {change}"))
            }
            Self::PastFields { offset, bytes, .. } => write!(
                f,
                "the vertex reads past its fields: they take {bytes} bytes, and it loads from offset {offset}"
            ),
            &Self::Budget { budget, actual } => {
                let excess = actual - budget;
                write!(
                    f,
                    "the run took {actual} cycles, over its budget of {budget} (+{excess})"
                )
            }
            Self::Field {
                name,
                wrong,
                total,
                subscript,
                expected,
                actual,
                reference,
                ..
            } => {
                write!(f, "{name}{subscript} is {actual}, expected {expected}")?;
                if let Some(reference) = reference {
                    write!(f, " from the reference `{reference}`")?;
                }
                if actual.to_f64().is_nan() && expected.to_f64().is_nan() {
                    write!(f, ", but NaN is within no tolerance")?;
                }
                match total {
                    1 => Ok(()),
                    _ => write!(f, " ({wrong} of {total} values wrong)"),
                }
            }
        }
    }
}

pub(crate) fn all(
    expect: &Expect,
    compiler: Option<&str>,
    cycles: Cycles,
    outputs: &[Output],
) -> Vec<Mismatch> {
    let reference = expect.reference.as_ref().map(|it| &*it.name.value);
    let own = expect.fields.iter().map(|it| (it, None));
    let all = own.chain(expect.of_reference().iter().map(|it| (it, reference)));
    let fields = all.filter_map(|(expected, reference)| {
        let output = outputs
            .iter()
            .find(|output| output.name == expected.name.value)?;
        field(expected, &output.data, reference)
    });
    let wrong_count = expect.cycles.filter(|&expected| expected != cycles);
    let broken_budget = expect.budget.filter(|&budget| budget < cycles);
    fields
        .chain(wrong_count.map(|expected| Mismatch::Cycles {
            expected,
            actual: cycles,
            other_model: expect.timing_model.filter(|&model| model != TIMING_VERSION),
            other_compiler: CompilerChange::of(expect, compiler),
        }))
        .chain(broken_budget.map(|budget| Mismatch::Budget {
            budget,
            actual: cycles,
        }))
        .collect()
}

pub(crate) fn field(
    expected: &ExpectedField,
    actual: &Data,
    reference: Option<&str>,
) -> Option<Mismatch> {
    let pairs = expected.data.values().zip(actual.values()).enumerate();
    let mut wrong = pairs.filter(|&(_, (want, got))| !passes(want, got, expected.tolerance));
    let (index, (want, got)) = wrong.next()?;
    Some(Mismatch::Field {
        name: expected.name.value.clone(),
        wrong: 1 + wrong.count(),
        total: actual.values().len(),
        subscript: actual.subscript(index),
        expected: want,
        actual: got,
        reference: reference.map(str::to_owned),
        tile: None,
    })
}

fn passes(expected: Value, actual: Value, tolerance: Option<Tolerance>) -> bool {
    let (want, got) = (expected.to_f64(), actual.to_f64());
    if want.is_nan() || got.is_nan() {
        return want.is_nan() && got.is_nan() && tolerance.is_none();
    }
    let steps = expected.rank().abs_diff(actual.rank());
    match tolerance {
        Some(Tolerance {
            absolute,
            relative,
            ulp,
        }) if want.is_finite() && got.is_finite() => {
            let distance = if actual.scalar().is_float() {
                (want - got).abs()
            } else {
                steps as f64
            };
            steps <= ulp.into() || distance <= absolute + relative * want.abs()
        }
        _ => steps == 0,
    }
}

#[cfg(test)]
mod tests {
    use ipu_isa::abi::Scalar;

    use super::*;

    fn float(number: f32) -> Value {
        Value::from_bits(Scalar::F32, number.to_bits().into())
    }

    #[test]
    fn nan_and_infinity_are_within_no_tolerance() {
        let huge = Some(Tolerance {
            absolute: 1e300,
            relative: 1e300,
            ulp: u32::MAX,
        });
        for (expected, actual) in [
            (1.0, f32::NAN),
            (f32::NAN, 1.0),
            (f32::NAN, f32::NAN),
            (f32::MAX, f32::INFINITY),
            (f32::INFINITY, 1.0),
        ] {
            assert!(
                !passes(float(expected), float(actual), huge),
                "{expected} {actual}"
            );
        }
        assert!(passes(float(f32::INFINITY), float(f32::INFINITY), huge));
        assert!(passes(float(f32::NAN), float(-f32::NAN), None));
    }

    #[test]
    fn each_tolerance_ends_at_its_bound() {
        let none = Tolerance::default();
        let tiny = f32::from_bits(1);
        for (tolerance, expected, last) in [
            (
                Tolerance {
                    absolute: 0.5,
                    ..none
                },
                1.0,
                1.5,
            ),
            (
                Tolerance {
                    relative: 0.25,
                    ..none
                },
                -8.0,
                -6.0,
            ),
            (Tolerance { ulp: 2, ..none }, -tiny, tiny),
            (none, -0.0, 0.0),
        ] {
            assert!(passes(float(expected), float(last), Some(tolerance)));
            assert!(!passes(
                float(expected),
                float(last.next_up()),
                Some(tolerance)
            ));
        }
    }

    #[test]
    fn wide_integers_are_compared_exactly() {
        let wide = |bits| Value::from_bits(Scalar::U64, bits);
        assert!(!passes(wide(u64::MAX), wide(u64::MAX - 1), None));
        assert!(!passes(
            wide(u64::MAX),
            wide(u64::MAX - 1),
            Some(Tolerance::default())
        ));
    }
}
