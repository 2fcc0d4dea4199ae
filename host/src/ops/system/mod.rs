//! Solving `A X = B` for doubles. The tiles scale the system, factor it and refine X; afterwards
//! the host judges X in f64.
//!
//! ```
//! use ipu_host::ops::system::{Solver, System};
//! use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
//! use ndarray::{Array2, array};
//!
//! let system = System::new(array![[2.0, 2e50], [1.0, 1.0]], array![[2e50], [2.0]], None)?;
//! let solver = Solver::new(&system, Scalar::F32)?;
//! let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
//! let solve = solver.build(&mut graph, &mut program)?;
//!
//! let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
//! for (tensor, words) in &solve.inputs {
//!     device.write(tensor, words)?;
//! }
//! device.run(0)?;
//! let x = Array2::from_shape_vec((2, 1), device.read::<f32>(&solve.x)?)?.mapv(f64::from);
//! assert_eq!(x, array![[1.0], [1.0]]);
//! assert!(solver.judge(&x)?.forward_error < 1e-7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocks;
mod factors;
mod judge;
mod product;
mod reference;
mod refine;
mod scale;
mod wide;

use super::{Triangle, cast};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};
use blocks::Cut;
use factors::Factors;
pub use judge::{Accuracy, Cause};
use ndarray::Array2;
use scale::Scales;
use wide::Wide;

const OPERATION: &str = "solve";

/// B is scaled to this power of two, which leaves room below for the residuals of small unknowns.
const LEVEL: i32 = 32;
/// The same for a solution that dwarfs B.
const LOW_LEVEL: i32 = -64;

/// How a system is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// By substitution in this triangle.
    Triangular(Triangle),
    /// By LU with partial pivoting.
    Lu,
    /// By QR, for the X with the least misfit.
    LeastSquares,
}

impl Method {
    /// The method for so many equations and unknowns, or the reason why there is none.
    pub fn choose(
        equations: usize,
        unknowns: usize,
        triangle: Option<Triangle>,
    ) -> Result<Self, &'static str> {
        match triangle {
            None if equations == unknowns => Ok(Self::Lu),
            None if equations > unknowns => Ok(Self::LeastSquares),
            None => Err("there are more unknowns than equations, and no one solution"),
            Some(triangle) if equations == unknowns => Ok(Self::Triangular(triangle)),
            Some(_) => Err("a triangle must be square"),
        }
    }

    /// `triangular`, `lu` or `least-squares`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Triangular(_) => "triangular",
            Self::Lu => "lu",
            Self::LeastSquares => "least-squares",
        }
    }
}

impl serde::Serialize for Method {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

/// `A X = B`, with a right-hand side in each column of B. For `X A = B`, transpose all three.
#[derive(Clone, Debug)]
pub struct System {
    a: Array2<f64>,
    b: Array2<f64>,
    method: Method,
}

impl System {
    /// With a `triangle`, the rest of `a` may hold anything. All other entries must be finite.
    pub fn new(mut a: Array2<f64>, b: Array2<f64>, triangle: Option<Triangle>) -> Result<Self> {
        let refuse = |problem: &str| Error::argument(OPERATION, problem);
        let method = Method::choose(a.nrows(), a.ncols(), triangle).map_err(refuse)?;
        if a.is_empty() || b.is_empty() || a.nrows() != b.nrows() {
            return Err(refuse(
                "A and B must have entries, and the same number of rows",
            ));
        }
        if let Some(triangle) = triangle {
            for ((row, column), value) in a.indexed_iter_mut() {
                if row != column && (row > column) != (triangle == Triangle::Lower) {
                    *value = 0.0;
                }
            }
        }
        match a.iter().chain(&b).all(|value| value.is_finite()) {
            true => Ok(Self { a, b, method }),
            false => Err(refuse("A and B must be finite")),
        }
    }

    /// Whether rows may be scaled. In least squares that would change their weights.
    fn scales_rows(&self) -> bool {
        self.a.is_square()
    }
}

/// What [`Solver::build`] adds to a graph. All these tensors are exposed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solve {
    /// The words of A's and B's doubles. Write them before each run, which overwrites them.
    pub inputs: Vec<(Tensor, Vec<f32>)>,
    /// X. It is half for a triangle in half, and otherwise float.
    pub x: Tensor,
}

/// One way to solve a system.
#[derive(Clone, Copy, Debug)]
pub struct Solver<'a> {
    system: &'a System,
    method: Method,
    /// The type that the scaled A is rounded to before it is factored.
    factored: Scalar,
    output: Scalar,
    level: i32,
    /// Whether QR takes the largest rows first.
    orders_rows: bool,
}

impl<'a> Solver<'a> {
    /// The way to try first. `scalar` is float or half.
    pub fn new(system: &'a System, scalar: Scalar) -> Result<Self> {
        if !matches!(scalar, Scalar::F32 | Scalar::F16) {
            let problem = format!("the type must be float or half, not {scalar}");
            return Err(Error::argument(OPERATION, problem));
        }
        let is_triangular = matches!(system.method, Method::Triangular(_));
        Ok(Self {
            system,
            method: system.method,
            factored: scalar,
            output: if is_triangular { scalar } else { Scalar::F32 },
            level: LEVEL,
            orders_rows: false,
        })
    }

    /// Its method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Another way, if there is one that avoids the cause of a failure, and words for how it differs.
    pub fn avoiding(mut self, cause: &Cause) -> Option<(Self, &'static str)> {
        let change = match cause {
            Cause::Half if self.factored == Scalar::F16 => {
                self.factored = Scalar::F32;
                "in float"
            }
            Cause::Growth(_) if self.method == Method::Lu => {
                self.method = Method::LeastSquares;
                "by QR"
            }
            Cause::Weights(_) if !self.orders_rows => {
                self.orders_rows = true;
                "with the largest rows first"
            }
            Cause::Range if self.level == LEVEL => {
                self.level = LOW_LEVEL;
                "with B scaled down"
            }
            _ => return None,
        };
        Some((self, change))
    }

    /// Adds the whole solve to a program.
    pub fn build(&self, graph: &mut Graph, program: &mut Program) -> Result<Solve> {
        let mut inputs = Vec::new();
        let cuts = [
            Cut::by_rows(graph, self.system.a.dim().into()),
            Cut::in_strips(graph, self.system.b.dim().into()),
        ];
        let mut input = |name, values: &Array2<f64>, cut| -> Result<Wide> {
            let wide = Wide::new(graph, name, cut)?;
            for (tensor, shift) in [(&wide.high, 32), (&wide.low, 0)] {
                let word = |value: &f64| f32::from_bits((value.to_bits() >> shift) as u32);
                graph.expose(tensor)?;
                inputs.push((tensor.clone(), values.iter().map(word).collect()));
            }
            Ok(wide)
        };
        let (a, b) = (
            input("A", &self.system.a, cuts[0])?,
            input("B", &self.system.b, cuts[1])?,
        );
        let scales = program.in_phase("solve/scale", |body| {
            Scales::equilibrate(
                graph,
                body,
                [&a, &b],
                cuts,
                self.system.scales_rows(),
                self.level,
            )
        })?;
        let factors = Factors::new(graph, program, &a, self)?;
        let mut x = refine::refine(graph, program, [&a, &b], &factors, &scales)?;
        if self.output != x.scalar() {
            x = program.in_phase("solve/scale", |body| cast(graph, body, &x, self.output))?;
        }
        graph.expose(&x)?;
        Ok(Solve { inputs, x })
    }
}
