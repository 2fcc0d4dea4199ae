//! Running an element-wise kernel: its class, the shape and place of its result, and its operands.

use super::result::{add_result, is_broadcast};
use super::source::Source;
use super::{duplicate, on_each_tile};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};

/// The types that element-wise kernels know, and how class names spell them.
const TYPES: [(Scalar, &str); 6] = [
    (Scalar::F32, "F32"),
    (Scalar::F16, "F16"),
    (Scalar::I32, "I32"),
    (Scalar::U32, "U32"),
    (Scalar::U16, "U16"),
    (Scalar::Bool, "Bool"),
];

pub(super) fn suffix(scalar: Scalar) -> Option<&'static str> {
    TYPES
        .iter()
        .find(|known| known.0 == scalar)
        .map(|known| known.1)
}

/// An element-wise kernel, chosen for an operation.
#[derive(Clone, Copy)]
pub(super) struct Map {
    pub(super) operation: &'static str,
    pub(super) class: &'static str,
}

impl Map {
    /// The class whose name is `stem` and then the type, if there is one.
    pub(super) fn find(operation: &'static str, stem: &str, scalar: Scalar) -> Option<Self> {
        let class = &ipu_kernels::vertex(&format!("{stem}{}", suffix(scalar)?))?.name;
        Some(Self { operation, class })
    }

    /// The same for the one type that `first` and `others` must have.
    pub(super) fn new(
        operation: &'static str,
        stem: &str,
        first: &Tensor,
        others: &[&Tensor],
    ) -> Result<Self> {
        if let Some(other) = others.iter().find(|other| other.scalar() != first.scalar()) {
            let problem = format!("{first:?} and {other:?} differ in type; cast one of them");
            return Err(Error::argument(operation, problem));
        }
        Self::find(operation, stem, first.scalar()).ok_or_else(|| {
            let known: Vec<_> = TYPES
                .iter()
                .filter(|known| Self::find(operation, stem, known.0).is_some())
                .map(|known| known.0.to_string())
                .collect();
            Error::argument(
                operation,
                format!("it takes {}, not {first:?}", known.join(" or ")),
            )
        })
    }

    /// The shape that the operands broadcast to, by NumPy's rules.
    fn shape(self, operands: &[&Tensor]) -> Result<Vec<usize>> {
        let mut shape = vec![
            1;
            operands
                .iter()
                .map(|operand| operand.rank())
                .max()
                .unwrap_or(0)
        ];
        for operand in operands {
            for (common, len) in shape
                .iter_mut()
                .rev()
                .zip(operand.shape().into_iter().rev())
            {
                if *common == 1 {
                    *common = len;
                } else if len != 1 && len != *common {
                    let problem = format!("the shapes of {operands:?} do not broadcast together");
                    return Err(Error::argument(self.operation, problem));
                }
            }
        }
        Ok(shape)
    }

    /// A variable for the result of these operands.
    pub(super) fn add_result(
        self,
        graph: &mut Graph,
        scalar: Scalar,
        operands: &[&Tensor],
    ) -> Result<Tensor> {
        add_result(
            graph,
            self.operation,
            scalar,
            &self.shape(operands)?,
            operands,
        )
    }

    /// Computes a new variable.
    pub(super) fn returning(
        self,
        graph: &mut Graph,
        program: &mut Program,
        scalar: Scalar,
        operands: &[&Tensor],
    ) -> Result<Tensor> {
        let out = self.add_result(graph, scalar, operands)?;
        self.run(graph, program, &out, operands)?;
        Ok(out)
    }

    /// Overwrites the first operand. The second is read as it was before.
    pub(super) fn in_place(
        self,
        graph: &mut Graph,
        program: &mut Program,
        a: &Tensor,
        b: Option<&Tensor>,
    ) -> Result<()> {
        self.check_writable(a)?;
        let Some(b) = b else {
            return self.run(graph, program, a, &[a]);
        };
        if self.shape(&[a, b])? != a.shape() {
            let problem = format!("{b:?} does not broadcast to the shape of {a:?}");
            return Err(Error::argument(self.operation, problem));
        }
        // A tensor with itself is safe: each element is read just before it is written.
        if !std::ptr::eq(a, b) && a.may_overlap(b) {
            let before = duplicate(graph, program, &b.unbroadcast())?;
            return self.run(graph, program, a, &[a, &before]);
        }
        self.run(graph, program, a, &[a, b])
    }

    pub(super) fn check_writable(self, out: &Tensor) -> Result<()> {
        if is_broadcast(out) {
            let problem = format!("{out:?} is a broadcast, which cannot be written");
            return Err(Error::argument(self.operation, problem));
        }
        Ok(())
    }

    /// Computes each element of `out` on its tile.
    fn run(
        self,
        graph: &mut Graph,
        program: &mut Program,
        out: &Tensor,
        operands: &[&Tensor],
    ) -> Result<()> {
        const FIELDS: [(&str, Option<&str>); 3] = [
            ("a", Some("aStep")),
            ("b", Some("bStep")),
            ("condition", None),
        ];
        let operands = operands
            .iter()
            .map(|operand| {
                Ok((
                    Source::new(graph, program, operand, out)?,
                    // All workers load a lone element, so it cannot be the result too.
                    lone_element(operand).filter(|_| out.len() > 1),
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        on_each_tile(
            graph,
            program,
            self.operation,
            self.class,
            out,
            |vertex, share| {
                let mut vertex = vertex
                    .connect("out", &share.of(out)?)?
                    .set_count("count", share.count())?;
                for ((source, lone), (field, step)) in operands.iter().zip(FIELDS) {
                    vertex = match (lone, step) {
                        (Some(lone), Some(step)) => {
                            vertex.connect(field, lone)?.set(step, 0_u32)?
                        }
                        (None, Some(step)) => vertex
                            .connect(field, &source.part(share)?)?
                            .set(step, 1_u32)?,
                        (_, None) => vertex.connect(field, &source.part(share)?)?,
                    };
                }
                Ok(vertex)
            },
        )
    }
}

/// The element of a tensor that has only one, or repeats it.
pub(super) fn lone_element(tensor: &Tensor) -> Option<Tensor> {
    Some(tensor.unbroadcast()).filter(|cut| cut.len() == 1)
}
