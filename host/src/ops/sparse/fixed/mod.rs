//! Products with a sparse matrix whose pattern is fixed when the graph is built.

mod bands;
mod build;
mod estimate;
mod kernel;
mod lists;
mod operands;
mod options;
mod outbox;
mod partition;
mod pattern;
mod plan;
mod planner;
mod sums;
mod values;

pub use options::StaticOptions;
pub use plan::StaticPlan;

use super::{Coo, SparseMatrix};
use crate::numbers::counted;
use crate::{Graph, Result, Scalar};
use bands::Band;
use estimate::Estimate;
use kernel::Kernel;
use options::refusal;
use partition::{Partition, Problem};
use pattern::Pattern;
use planner::Choice;

/// A planned product of a dense matrix and a sparse one with a fixed pattern. It converts values to
/// and from the tiles' order, places the operands, and adds the product to programs any number of
/// times. The values can be rewritten without compiling again.
///
/// ```
/// use ipu_host::ops::sparse::{Coo, StaticMatMul, StaticOptions};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
///
/// let matrix = Coo::from_triplets([3, 2], [(0, 1, 2_f32), (2, 0, -1.), (2, 1, 1.)])?;
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let options = StaticOptions::default();
/// let product = StaticMatMul::sparse_dense(&graph, &matrix, Scalar::F32, 2, &options)?;
/// let values = product.add_values(&mut graph, "a")?;
/// let b = product.add_dense(&mut graph, "b")?;
/// let c = product.multiply(&mut graph, &mut program, &values, &b)?;
/// for tensor in [&values, &b, &c] {
///     graph.expose(tensor)?;
/// }
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.write(&values, &product.banded_values(&matrix)?)?;
/// device.write(&b, &[1_f32, 2., 30., 40.])?;
/// device.run(0)?;
/// assert_eq!(device.read::<f32>(&c)?, [60., 80., 0., 0., 29., 38.]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct StaticMatMul {
    given: Coo<()>,
    /// The tiles then compute the transposed product.
    sparse_on_right: bool,
    pattern: Pattern,
    bands: Vec<Band>,
    partition: Partition,
    estimate: Estimate,
}

impl StaticMatMul {
    /// Plans `sparse[m, k] dense[k, n]` for the tiles of `graph`, in float or half. Only the pattern
    /// of `sparse` is read; its blocks are 1, 4, 8 or 16 wide.
    pub fn sparse_dense<T: Copy>(
        graph: &Graph,
        sparse: &impl SparseMatrix<T>,
        scalar: Scalar,
        n: usize,
        options: &StaticOptions,
    ) -> Result<Self> {
        Self::new(graph, sparse.as_coo().map(drop), false, scalar, n, options)
    }

    /// Plans `dense[m, k] sparse[k, n]`, in the manner of [`sparse_dense`](Self::sparse_dense).
    pub fn dense_sparse<T: Copy>(
        graph: &Graph,
        sparse: &impl SparseMatrix<T>,
        scalar: Scalar,
        m: usize,
        options: &StaticOptions,
    ) -> Result<Self> {
        Self::new(graph, sparse.as_coo().map(drop), true, scalar, m, options)
    }

    fn new(
        graph: &Graph,
        given: Coo<()>,
        sparse_on_right: bool,
        scalar: Scalar,
        batch: usize,
        options: &StaticOptions,
    ) -> Result<Self> {
        options.check()?;
        let kernel = Kernel::new(graph.target(), scalar, given.block())?;
        let tiles = graph.tiles() as usize;
        check_size(kernel, tiles, &given, batch)?;
        let mut pattern = Pattern::new(&given, kernel.side, sparse_on_right, options.preprocess);
        let problem = Problem {
            kernel,
            tiles,
            rows: pattern.rows.len(),
            columns: pattern.columns.len(),
            batch,
        };
        let Choice {
            bands,
            partition,
            estimate,
        } = planner::plan(problem, &mut pattern, options)?;
        Ok(Self {
            given,
            sparse_on_right,
            pattern,
            bands,
            partition,
            estimate,
        })
    }

    /// The type of the values, the dense operand and the result.
    fn scalar(&self) -> Scalar {
        self.partition.problem.kernel.scalar
    }

    /// The rows and columns of the dense operand.
    pub fn dense_shape(&self) -> [usize; 2] {
        self.shape_with(self.pattern.columns.len())
    }

    /// The rows and columns of the result.
    pub fn result_shape(&self) -> [usize; 2] {
        self.shape_with(self.pattern.rows.len())
    }

    fn shape_with(&self, slabs: usize) -> [usize; 2] {
        let Problem { kernel, batch, .. } = self.partition.problem;
        if self.sparse_on_right {
            [batch, slabs * kernel.side]
        } else {
            [slabs * kernel.side, batch]
        }
    }

    fn check_graph(&self, graph: &Graph) -> Result<()> {
        let Problem { kernel, tiles, .. } = self.partition.problem;
        if (graph.target(), graph.tiles() as usize) == (kernel.target, tiles) {
            return Ok(());
        }
        Err(refusal(format!(
            "the plan is for {} of {}, and the graph has {} of {}",
            counted(tiles, "tile"),
            kernel.target.name(),
            graph.tiles(),
            graph.target().name()
        )))
    }
}

/// Refuses what could never fit, before anything of its size is allocated.
fn check_size(kernel: Kernel, tiles: usize, sparse: &Coo<()>, batch: usize) -> Result<()> {
    let [rows, columns] = sparse.shape();
    let width = batch.max(kernel.width_grain()) as u128;
    let values = ((rows + columns).max(1) as u128) * width + sparse.values().len() as u128;
    let (bytes, room) = (values * kernel.size as u128, tiles * kernel.tile_bytes());
    if bytes <= room as u128 {
        return Ok(());
    }
    Err(refusal(format!(
        "no partition fits {}: the operands and the result take {bytes} bytes, and there is room \
         for {room}",
        counted(tiles, "tile")
    )))
}
