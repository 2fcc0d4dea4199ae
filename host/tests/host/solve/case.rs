//! Solving one system on a poisoned device, and judging the result in f64.

use crate::support::{KNUTH, load, random_words, read, run_clean, spread, write};
use ipu_host::ops::{self, Diagonal, PlanningCache, Side, Triangle, TriangularSolveOptions};
use ipu_host::{Graph, Program, Report, Scalar, Target, Tensor};

/// Uniform numbers from 0 to 1.
pub fn uniform(seed: u64) -> impl FnMut() -> f64 {
    let mut next = random_words(seed, KNUTH);
    move || (next() >> 11) as f64 / (1_u64 << 53) as f64
}

/// What a triangular matrix has in place of a stored element, if it does not use that.
pub fn implied(triangle: Triangle, diagonal: Diagonal, row: usize, column: usize) -> Option<f64> {
    if row == column {
        (diagonal == Diagonal::Unit).then_some(1.0)
    } else {
        ((row < column) == (triangle == Triangle::Lower)).then_some(0.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Rows,
    Columns,
    /// Inside a larger tensor, at odd offsets.
    Window,
    /// From the solver's own creators.
    Placed,
}

impl Layout {
    pub const ALL: &[Self] = &[Self::Rows, Self::Columns, Self::Window, Self::Placed];

    pub fn variable(self, graph: &mut Graph, scalar: Scalar, shape: &[usize]) -> Tensor {
        let (mut stored, last) = (shape.to_vec(), shape.len() - 1);
        match self {
            Self::Columns => stored.swap(last - 1, last),
            Self::Window => stored[last] += 3,
            _ => {}
        }
        let variable = spread(graph, "operand", scalar, &stored);
        match self {
            Self::Columns => variable.transpose().unwrap(),
            Self::Window => variable.slice(last, 1..=shape[last]).unwrap(),
            _ => variable,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub target: Target,
    pub tiles: u32,
    pub scalar: Scalar,
    pub batch: Vec<usize>,
    pub order: usize,
    pub vectors: usize,
    pub options: TriangularSolveOptions,
    pub layouts: [Layout; 2],
}

/// The operands as the device held them, and what it made of them.
pub struct Solved {
    pub a: Vec<f64>,
    pub b: Vec<f64>,
    pub x: Vec<f64>,
    pub report: Report,
}

impl Case {
    pub fn new(
        scalar: Scalar,
        order: usize,
        vectors: usize,
        options: TriangularSolveOptions,
    ) -> Self {
        Self {
            target: Target::Ipu2,
            tiles: 4,
            scalar,
            batch: Vec::new(),
            order,
            vectors,
            options,
            layouts: [Layout::Rows; 2],
        }
    }

    pub fn shapes(&self) -> [Vec<usize>; 2] {
        let b = match self.options.side {
            Side::Left => [self.order, self.vectors],
            Side::Right => [self.vectors, self.order],
        };
        [[self.order; 2], b].map(|matrix| [&self.batch[..], &matrix].concat())
    }

    fn implied(&self, at: usize) -> Option<f64> {
        let (row, column) = (at / self.order % self.order, at % self.order);
        implied(self.options.triangle, self.options.diagonal, row, column)
    }

    pub fn operands(&self, graph: &mut Graph) -> [Tensor; 2] {
        let shapes = self.shapes();
        let creators = [ops::triangular_solve_lhs, ops::triangular_solve_rhs];
        [0, 1].map(|which| {
            let ([a, b], scalar) = (&shapes, self.scalar);
            let operand = match self.layouts[which] {
                Layout::Placed => {
                    creators[which](graph, "placed", scalar, a, b, &self.options).unwrap()
                }
                layout => layout.variable(graph, scalar, &shapes[which]),
            };
            graph.expose(&operand).unwrap();
            operand
        })
    }

    /// Builds the solve, which must find all its products planned, and no others.
    pub fn build(&self, graph: &mut Graph, program: &mut Program) -> [Tensor; 3] {
        let ([a, b], options) = (self.operands(graph), &self.options);
        let products = ops::triangular_solve_matmuls(self.scalar, &a.shape(), &b.shape(), options);
        let (products, mut cache) = (products.unwrap(), PlanningCache::new());
        let x = ops::triangular_solve(graph, program, &a, &b, options, &mut cache).unwrap();
        assert_eq!(cache.len(), products.len(), "{self:?}");
        cache.preplan(graph, &products, &options.matmul).unwrap();
        assert_eq!(cache.len(), products.len(), "{self:?}");
        assert_eq!(x.shape(), b.shape());
        graph.expose(&x).unwrap();
        [a, b, x]
    }

    /// Solves for elements given by their row-major index. Those of A that are not used are NaN.
    pub fn solve(
        &self,
        mut a_at: impl FnMut(usize) -> f64,
        b_at: impl FnMut(usize) -> f64,
    ) -> Solved {
        let (mut graph, mut program) =
            (Graph::new(self.target, self.tiles).unwrap(), Program::new());
        let [a, b, x] = self.build(&mut graph, &mut program);
        let mut device = load(&graph, program);
        let used = |at| self.implied(at).map_or_else(|| a_at(at), |_| f64::NAN);
        write(&mut device, &a, &Vec::from_iter((0..a.len()).map(used)));
        write(&mut device, &b, &Vec::from_iter((0..b.len()).map(b_at)));
        let before = [&a, &b].map(|operand| read(&device, operand));
        let report = run_clean(&mut device);
        for (operand, before) in [&a, &b].into_iter().zip(&before) {
            let bits = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
            assert!(
                bits(&read(&device, operand)) == bits(before),
                "{self:?} changed an operand"
            );
        }
        let ([a, b], x) = (before, read(&device, &x));
        Solved { a, b, x, report }
    }

    /// A well-conditioned system with elements of both signs.
    pub fn solve_random(&self, seed: u64) -> Solved {
        let (mut a, mut b, order) = (uniform(seed), uniform(!seed), self.order);
        let element = |at: usize| match 2.0 * a() - 1.0 {
            value if at / order % order == at % order => value + value.signum(),
            value => value / (order as f64).sqrt(),
        };
        self.solve(element, |_| 2.0 * b() - 1.0)
    }

    /// For each element of B: its residual, and the sum of the magnitudes of its equation's terms.
    pub fn residuals(&self, Solved { a, b, x, .. }: &Solved) -> Vec<(f64, f64)> {
        let (n, k) = (self.order, self.vectors);
        let equation = |at: usize| {
            let terms = (0..n).map(|j| {
                let (a_at, x_at) = match self.options.side {
                    Side::Left => (at / k * n + j, (at / (n * k) * n + j) * k + at % k),
                    Side::Right => ((at / (n * k) * n + j) * n + at % n, at / n * n + j),
                };
                self.implied(a_at).unwrap_or(a[a_at]) * x[x_at]
            });
            terms.fold((b[at], 0.0), |(rest, size), term| {
                (rest - term, size + term.abs())
            })
        };
        (0..b.len()).map(equation).collect()
    }

    /// Substitution is backward stable in each component: |B - A X| <= (n + 1) u |A| |X|, with the
    /// unit roundoff u of float. Half adds one rounding of the diagonal's term, which may be denormal.
    /// Returns the greatest |B - A X| / (|A| |X|).
    pub fn check(&self, solved: &Solved) -> f64 {
        let float = (self.order + 1) as f64 * 2_f64.powi(-24);
        let (relative, absolute) = match self.scalar {
            Scalar::F32 => (float, 0.0),
            _ => (float + 2_f64.powi(-11), 2_f64.powi(-24)),
        };
        let errors = self.residuals(solved).into_iter().map(|(residual, size)| {
            let within = size.is_finite() && residual.abs() <= relative * size + absolute;
            assert!(
                within,
                "residual {residual} of terms of size {size} in {self:?}"
            );
            residual.abs() / size
        });
        errors.fold(0.0, f64::max)
    }
}
