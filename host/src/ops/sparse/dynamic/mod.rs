//! Products with a sparse matrix whose pattern is data: a graph is compiled for a shape and a
//! density, and then takes any pattern that fits its buckets.
//!
//! ```
//! use ipu_host::ops::sparse::Coo;
//! use ipu_host::ops::sparse::dynamic::{self, NonZeros, Options, Params, Plan};
//! use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
//!
//! let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
//! let params = Params::new(Scalar::F32, [2, 3], 1, NonZeros::Count(2));
//! let plan = Plan::new(&graph, &params, &Options::default())?;
//! let weights = plan.create_weights(&mut graph, "weights")?;
//! let input = plan.create_input(&mut graph, "input")?;
//! let output = dynamic::forward(&mut graph, &mut program, &weights, &input)?;
//! weights.expose(&mut graph)?;
//! graph.expose(&input)?;
//! graph.expose(&output)?;
//!
//! let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
//! device.write(&input, &[1_f32, 10., 100.])?;
//! for (entries, expected) in [
//!     ([(0, 1, 2_f32), (1, 2, 3.)], [20., 300.]),
//!     ([(1, 0, 5.), (1, 1, 7.)], [0., 75.]),
//! ] {
//!     weights.write(&mut device, &Coo::from_triplets([2, 3], entries)?)?;
//!     device.run(0)?;
//!     assert_eq!(device.read::<f32>(&output)?, expected);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod dense;
mod estimate;
mod grad_w;
mod grid;
mod options;
mod plan;
mod planner;
mod problem;
mod product;
mod walk;
mod weights;

pub use cache::PlanCache;
pub use grad_w::grad_w;
pub use options::{Constraints, GradWMoves, NonZeros, Options, Params, Transpose};
pub use plan::Plan;
pub use product::{forward, grad_a, matmul};
pub use weights::SparseTensor;

fn refusal(problem: impl Into<String>) -> crate::Error {
    crate::Error::argument("sparse", problem)
}
