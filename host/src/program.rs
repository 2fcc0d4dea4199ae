//! Programs: the order in which compute sets and copies run.

use crate::ids::GraphId;
use crate::{ComputeSet, Error, Result, Tensor};
use ipu_isa::abi::Scalar;

/// A program that can be called from many places. See [`Graph::add_function`](crate::Graph::add_function).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub(crate) graph: GraphId,
    pub(crate) index: usize,
}

/// The deepest that loops, branches, phases and calls may nest.
pub(crate) const MAX_NESTING: usize = 200;

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// Stands for a body that nests too deep, which compiling reports.
    TooDeep,
    Execute(ComputeSet),
    Copy {
        from: Tensor,
        to: Tensor,
    },
    Undefine(Tensor),
    Repeat {
        count: u32,
        body: Vec<Statement>,
    },
    While {
        condition: Vec<Statement>,
        predicate: Tensor,
        body: Vec<Statement>,
    },
    Switch {
        control: Tensor,
        cases: Vec<(u32, Vec<Statement>)>,
        default: Vec<Statement>,
    },
    Call(Function),
    Phase {
        name: String,
        body: Vec<Statement>,
    },
}

/// A sequence of statements. Each method appends one.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) statements: Vec<Statement>,
    nesting: usize,
}

fn check_control(operation: &'static str, tensor: &Tensor) -> Result<Tensor> {
    if tensor.len() != 1 || !matches!(tensor.scalar(), Scalar::Bool | Scalar::U32 | Scalar::I32) {
        return Err(Error::argument(
            operation,
            format!("the condition must be one bool, unsigned or int, not {tensor:?}"),
        ));
    }
    Ok(tensor.clone())
}

impl Program {
    /// A program that does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The statements of a body. Their depth is bounded, so that cloning and dropping cannot overflow the stack.
    fn nest(&mut self, body: Self) -> Vec<Statement> {
        self.nesting = self.nesting.max(body.nesting + 1);
        if body.nesting < MAX_NESTING {
            body.statements
        } else {
            vec![Statement::TooDeep]
        }
    }

    /// All statements of another program.
    pub fn append(&mut self, other: Self) {
        self.nesting = self.nesting.max(other.nesting);
        self.statements.extend(other.statements);
    }

    /// Runs the vertices of a compute set.
    pub fn execute(&mut self, set: ComputeSet) {
        self.statements.push(Statement::Execute(set));
    }

    /// Copies between any two views of one type and size, in row-major order. They may overlap:
    /// every element is read before any is written.
    pub fn copy(&mut self, from: &Tensor, to: &Tensor) -> Result<()> {
        if from.scalar() != to.scalar() || from.len() != to.len() {
            return Err(Error::argument(
                "copy",
                format!("{from:?} and {to:?} differ in type or size"),
            ));
        }
        // In the order of the destination's storage, its words are written whole.
        let order = to.storage_order();
        let from = if from.shape() == to.shape() {
            from.clone()
        } else {
            from.reshape(&to.shape())?
        };
        self.statements.push(Statement::Copy {
            from: from.dim_shuffle(&order)?,
            to: to.dim_shuffle(&order)?,
        });
        Ok(())
    }

    /// Says that a tensor's old values are not needed, at no cost. A variable that first meets an
    /// in-out field would otherwise count as read before it is written, and keep its memory for ever.
    pub fn undefine(&mut self, tensor: &Tensor) {
        self.statements.push(Statement::Undefine(tensor.clone()));
    }

    /// Runs `body` so many times.
    pub fn repeat(&mut self, count: u32, body: Self) {
        let body = self.nest(body);
        self.statements.push(Statement::Repeat { count, body });
    }

    /// Runs `condition`, then `body` if `predicate` is not zero, and so on until it is.
    pub fn repeat_while(&mut self, condition: Self, predicate: &Tensor, body: Self) -> Result<()> {
        let predicate = check_control("repeat_while", predicate)?;
        let (condition, body) = (self.nest(condition), self.nest(body));
        self.statements.push(Statement::While {
            condition,
            predicate,
            body,
        });
        Ok(())
    }

    /// Runs `then` if `predicate` is not zero, else `otherwise`.
    pub fn if_else(&mut self, predicate: &Tensor, then: Self, otherwise: Self) -> Result<()> {
        self.switch(
            &check_control("if_else", predicate)?,
            [(0, otherwise)],
            then,
        )
    }

    /// Runs the case that has the value of `control`, or else `default`.
    pub fn switch(
        &mut self,
        control: &Tensor,
        cases: impl IntoIterator<Item = (u32, Self)>,
        default: Self,
    ) -> Result<()> {
        let mut cases: Vec<_> = cases
            .into_iter()
            .map(|(value, case)| (value, self.nest(case)))
            .collect();
        cases.sort_by_key(|case| case.0);
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::argument(
                "switch",
                format!("there are two cases for {}", pair[0].0),
            ));
        }
        let (control, default) = (check_control("switch", control)?, self.nest(default));
        self.statements.push(Statement::Switch {
            control,
            cases,
            default,
        });
        Ok(())
    }

    /// Runs a shared function.
    pub fn call(&mut self, function: Function) {
        self.statements.push(Statement::Call(function));
    }

    /// Runs `body`, and reports its cycles under a name. Where phases nest, the outermost counts.
    pub fn phase(&mut self, name: &str, body: Self) {
        let (name, body) = (name.into(), self.nest(body));
        self.statements.push(Statement::Phase { name, body });
    }

    /// The same for the body that `build` makes. It returns what `build` does.
    pub fn in_phase<T>(
        &mut self,
        name: &str,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut body = Self::new();
        let result = build(&mut body)?;
        self.phase(name, body);
        Ok(result)
    }
}
