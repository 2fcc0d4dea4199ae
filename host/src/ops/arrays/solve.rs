//! A system of arrays: the choice of a method, further tries, and the verdict on X.

use super::room::Needs;
use super::run::{matrix, shaped};
use super::{Error, Input, Job, Outcome, Result};
use crate::numbers::{counted, grouped};
use crate::ops::system::{Accuracy, Method, Solver, System};
use crate::ops::tiles::largest;
use crate::ops::{QrOptions, Triangle, check_qr, qr_apply};
use crate::{Graph, Program, Scalar};
use ipu_data::{Matrix, Shape};
use ndarray::{Array2, ArrayD};
use serde::Serialize;
use serde_json::json;

/// An error above this is more than rounding, even in half.
const SUSPECT_ERROR: f64 = 1e-3;

/// Which system to solve. By default it is `A X = B`, with all of A.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SolveOptions {
    /// The only part of A to use. The rest may hold anything.
    pub triangle: Option<Triangle>,
    /// Whether the triangle's diagonal is taken to be ones.
    pub unit_diagonal: bool,
    /// Whether the system is `X A = B`, with a right-hand side in each row of B.
    pub right: bool,
}

/// The solution of a system.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Solution {
    /// A matrix, or a vector if B is one.
    #[serde(skip)]
    pub x: ArrayD<f64>,
    /// The type that X has on the chip: half for a triangle in half, and otherwise float.
    #[serde(skip)]
    pub scalar: Scalar,
    /// The method that found X.
    pub method: Method,
    /// The rows and columns of A.
    pub shape: [usize; 2],
    /// How well X solves the system as it was given.
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

impl Job<'_> {
    /// Solves with a triangle, by LU if A is square, and in least squares if it is tall. If X
    /// comes out wrong in a way that another method avoids, it warns and tries that one.
    ///
    /// ```
    /// use ipu_host::{Target, ops::arrays::Job};
    /// use ndarray::array;
    ///
    /// let (a, b) = (array![[2.0, 1.0], [1.0, 3.0]], array![4.0, 7.0]);
    /// let solution = Job::new(Target::Ipu2, 4)?.solve(&a, &b, Default::default())?;
    /// assert_eq!(solution.x, array![1.0, 2.0].into_dyn());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn solve(
        mut self,
        a: impl Into<Input>,
        b: impl Into<Input>,
        options: SolveOptions,
    ) -> Result<Outcome<Solution>> {
        let (a, b) = (a.into(), b.into());
        let (Shape(rows, columns), is_vector) = (a.shape(), b.is_vector());
        let (shape, dtype) = ([rows, columns], self.dtype);
        let system = self.load_system(a, b, options)?;
        let mut solver = Solver::new(&system, dtype.scalar())?;
        let (run, x, scalar, verdict) = loop {
            let mut draft = self.draft()?;
            let solve = solver.build(&mut draft.graph, &mut draft.program)?;
            for (tensor, words) in solve.inputs {
                draft.upload(&tensor, words)?;
            }
            let work = super::flops::solve(solver.method(), shape, solve.x.shape()[1]);
            draft.flops = (
                work,
                if solve.x.scalar().size() == 2 {
                    dtype
                } else {
                    super::Dtype::Float
                },
            );
            let (run, x) = self.run(draft, &[&solve.x], |device| matrix(device, &solve.x))?;
            let verdict = solver.judge(&x);
            let retry = (verdict.err()).and_then(|cause| Some((cause, solver.avoiding(&cause)?)));
            let Some((cause, (other, change))) = retry else {
                break (run, x, solve.x.scalar(), verdict);
            };
            let cycles = grouped(run.report.total.cycles().0.into());
            self.warn(format!(
                "{cause}; solving again {change}, after {cycles} cycles that the report leaves out"
            ));
            solver = other;
        };

        let method = solver.method();
        let known = json!({ "method": method, "shape": shape, "forward_error": null });
        let accuracy = match verdict {
            Ok(accuracy) => accuracy,
            Err(cause) => return Err(self.fail(run, dtype, known, cause)),
        };
        let error = accuracy.forward_error;
        if error > SUSPECT_ERROR {
            self.warn(format!(
                "X has few right digits: its relative error is about {error:.0e}"
            ));
        }
        let x = shaped(turned(x, options.right), is_vector);
        self.finish(
            run,
            dtype,
            Solution {
                x,
                scalar,
                method,
                shape,
                accuracy,
            },
        )
    }

    /// The system as `A X = B`.
    fn load_system(&mut self, a: Input, b: Input, options: SolveOptions) -> Result<System> {
        if options.unit_diagonal && options.triangle.is_none() {
            return Err(Error::Refused("a unit diagonal needs a triangle".into()));
        }
        self.accept_matrix(&a, None)?;
        self.accept_matrix(&b, Some(&a))?;
        self.check_system(&a, &b, options)?;
        let turns_b = options.right && !b.is_vector();
        let (mut a, mut b) = (load_a(a, options)?, b.into_matrix()?);
        for matrix in [&mut a, &mut b] {
            matrix.require_finite()?;
            // The tiles scale all doubles before they round them. But the readers give the largest
            // double for a number that overflows it, and rounding refuses that.
            if matrix.values.iter().any(|value| value.abs() == f64::MAX) {
                self.round(matrix)?;
            }
        }
        let triangle = match options.right {
            true => options.triangle.map(Triangle::transposed),
            false => options.triangle,
        };
        let (a, b) = (turned(a.values, options.right), turned(b.values, turns_b));
        Ok(System::new(a, b, triangle)?)
    }

    /// Refuses shapes that suit no method or cannot fit, before the entries are loaded.
    fn check_system(&self, a: &Input, b: &Input, options: SolveOptions) -> Result<()> {
        let (shape, b_shape) = (a.shape(), b.shape());
        let Shape(equations, unknowns) = shape.transposed_if(options.right);
        let Shape(given, sides) = b_shape.transposed_if(options.right && !b.is_vector());
        let refuse = |problem| Error::Refused(format!("A is {shape}, {problem}"));
        let method = Method::choose(equations, unknowns, options.triangle)
            .map_err(|problem| refuse(format!("and {problem}")))?;
        if given != equations {
            let axis = if options.right { "columns" } else { "rows" };
            return Err(refuse(format!(
                "so B needs {equations} {axis}, and it is {b_shape}"
            )));
        }
        let (sizes, mut graph) = (
            [equations, unknowns, sides],
            Graph::new(self.target, self.tiles)?,
        );
        let reduced = QrOptions {
            reduced: true,
            ..QrOptions::default()
        };
        // A reduced QR needs a little more room than the solver's, which forms no Q.
        let has_factors = |[m, n, _]: [usize; 3]| {
            method != Method::LeastSquares || check_qr(&graph, [m, n], &reduced).is_ok()
        };
        let fits = |sizes| self.would_fit(needs(method, sizes)) && has_factors(sizes);
        let task = format!("a {shape} system with a {b_shape} B");
        self.require_room(&task, needs(method, sizes), || {
            cures(sizes, options.right, fits)
        })?;
        if !has_factors(sizes) {
            let a = graph.add_variable("A", Scalar::F32, &[equations, unknowns])?;
            graph.map_linearly(&a)?;
            let (none, options) = (a.slice(1, 0..0)?, QrOptions::default());
            qr_apply(&mut graph, &mut Program::new(), &a, &none, &options)?;
        }
        Ok(())
    }
}

/// The largest systems that fit, with fewer right-hand sides or a smaller A.
fn cures([m, n, k]: [usize; 3], right: bool, fits: impl Fn([usize; 3]) -> bool) -> Vec<String> {
    let mut cures = Vec::new();
    if let most @ 1.. = largest(k.min(u32::MAX as usize), |k| fits([m, n, k])) {
        cures.push(format!("with at most {}", counted(most, "right-hand side")));
    }
    if let most @ 1.. = largest(m.min(u32::MAX as usize), |m| fits([m, n.min(m), k])) {
        let a = Shape(most, n.min(most)).transposed_if(right);
        cures.push(format!("with an A of {a}"));
    }
    cures
}

/// The memory for so many equations, unknowns and right-hand sides. The tiles hold pairs of floats,
/// factors and steps, and the host holds the reference in f64 and the transfers of the graph.
fn needs(method: Method, sizes: [usize; 3]) -> Needs {
    let [m, n, k] = sizes.map(|size| size as f64);
    // The bytes for an entry of A, of B and of X.
    let (tiles, host) = match method {
        Method::Triangular(_) => ([12.0, 32.0, 32.0], [48.0, 320.0, 320.0]),
        Method::Lu => ([22.0, 32.0, 32.0], [76.0, 480.0, 480.0]),
        Method::LeastSquares => ([24.0, 32.0, 48.0], [72.0, 150.0, 800.0]),
    };
    let total = |[a, b, x]: [f64; 3]| (a * m * n + b * m * k + x * n * k) as u128;
    Needs {
        tiles: total(tiles),
        host: total(host),
    }
}

fn turned(values: Array2<f64>, turn: bool) -> Array2<f64> {
    if turn { values.reversed_axes() } else { values }
}

/// A, with zeros and ones in place of the entries that a triangle leaves out.
fn load_a(a: Input, options: SolveOptions) -> Result<Matrix> {
    let is_random = matches!(a, Input::Random { .. });
    let mut a = a.into_matrix()?;
    let Some(triangle) = options.triangle else {
        return Ok(a);
    };
    if is_random {
        // A uniform triangle's condition number grows exponentially with its order.
        a.values /= a.values.nrows() as f64;
        (a.values.diag_mut()).mapv_inplace(|value| value + value.signum());
    }
    a.overwrite(|(row, column)| match row == column {
        true => options.unit_diagonal.then_some(1.0),
        false => ((row > column) != (triangle == Triangle::Lower)).then_some(0.0),
    });
    Ok(a)
}
