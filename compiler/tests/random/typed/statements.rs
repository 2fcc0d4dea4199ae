//! Random statements, each as C++ and as a function that runs it.

use super::expressions::Expression;
use super::numbers::{INT, Number, Scalar};
use super::state::{Array, State, array_offset};
use super::{Generator, Variable};

#[derive(PartialEq)]
pub enum Flow {
    Next,
    Break,
}

type Meaning = dyn Fn(&mut State) -> Option<Flow>;

pub struct Statement {
    pub text: String,
    /// Gives `None` if the program must not do this.
    pub run: Box<Meaning>,
}

impl Statement {
    fn new(text: String, run: impl Fn(&mut State) -> Option<Flow> + 'static) -> Self {
        Self {
            text,
            run: Box::new(run),
        }
    }

    fn assign(left: String, variable: Variable, value: Expression) -> Self {
        Self::new(format!("{left} = {};", value.text), move |state| {
            let lanes = (value.value)(state)?;
            state.variables.insert(variable.id, lanes);
            Some(Flow::Next)
        })
    }

    pub fn block(statements: Vec<Self>) -> Self {
        let lines = statements.iter().flat_map(|it| it.text.lines());
        let text = format!(
            "{{\n{}}}",
            String::from_iter(lines.map(|line| format!("  {line}\n")))
        );
        Self::new(text, move |state| {
            for statement in &statements {
                if (statement.run)(state)? == Flow::Break {
                    return Some(Flow::Break);
                }
            }
            Some(Flow::Next)
        })
    }

    /// Puts a variable in a new array of its own.
    pub fn keep(variable: Variable, array: usize) -> Self {
        let (Variable { id, ty, .. }, offset) = (variable, array_offset(array));
        Self::new(
            format!("*({ty} *)(memory + {offset}) = v{id};"),
            move |state| {
                let elements = state.variables[&id].clone();
                state.arrays.push(Array {
                    scalar: ty.scalar,
                    elements,
                });
                Some(Flow::Next)
            },
        )
    }
}

impl Generator {
    pub fn statement(&mut self, depth: usize) -> Statement {
        match self.dice.below(self.style.of([6, 8, 11])) {
            0..2 => self.declaration(depth),
            6 | 7 => self.assignment(depth),
            8 | 9 if depth > 0 => self.choice(depth - 1),
            10 if !self.counters.is_empty() => {
                let test = self.condition(1);
                Statement::new(format!("if ({}) break;", test.text), move |state| {
                    Some(if test.integer(state)? != 0 {
                        Flow::Break
                    } else {
                        Flow::Next
                    })
                })
            }
            _ => self.store(depth),
        }
    }

    pub fn declaration(&mut self, depth: usize) -> Statement {
        let ty = self.some_type();
        let value = self.expression(ty, depth);
        let variable = self.declare(ty, true);
        Statement::assign(variable.to_string(), variable, value)
    }

    /// In a loop, this is mostly a sum or a recurrence.
    fn assignment(&mut self, depth: usize) -> Statement {
        let Some(&variable) = self
            .dice
            .among(self.variables.iter().filter(|it| it.is_mutable))
        else {
            return self.declaration(depth);
        };
        let mut value = self.expression(variable.ty, depth);
        if !self.dice.one_in(3) {
            value = Expression::variable(variable.id).binary(
                self.operator(variable.ty.scalar),
                value,
                variable.ty,
            );
        }
        Statement::assign(format!("v{}", variable.id), variable, value)
    }

    fn store(&mut self, depth: usize) -> Statement {
        let pointer = self.dice.below(self.pointers.len());
        let ty = self.pointers[pointer];
        let (index, value) = (self.index(), self.expression(ty, depth));
        Statement::new(
            format!("p{pointer}[{}] = {};", index.text, value.text),
            move |state| {
                let (lanes, index) = ((value.value)(state)?, index.integer(state)?);
                state.reach(pointer, ty, index)?.copy_from_slice(&lanes);
                state.pointers[pointer].has_written = true;
                Some(Flow::Next)
            },
        )
    }

    fn advance(&mut self, pointer: usize) -> Statement {
        let (step, lanes) = (
            self.dice.pick(&[1, 1, 1, -1, 2]),
            self.pointers[pointer].lanes as i128,
        );
        Statement::new(format!("p{pointer} += {step};"), move |state| {
            state.pointers[pointer].element += step * lanes;
            Some(Flow::Next)
        })
    }

    /// Up to `most` statements, whose variables end with them.
    fn statements(&mut self, most: usize, depth: usize) -> Vec<Statement> {
        let outer = self.variables.len();
        let statements = (0..=self.dice.below(most))
            .map(|_| self.statement(depth))
            .collect();
        self.variables.truncate(outer);
        statements
    }

    fn choice(&mut self, depth: usize) -> Statement {
        let test = self.condition(depth);
        let yes = Statement::block(self.statements(2, depth));
        let no = Statement::block(if self.dice.one_in(2) {
            self.statements(2, depth)
        } else {
            Vec::new()
        });
        Statement::new(
            format!("if ({}) {} else {}", test.text, yes.text, no.text),
            move |state| (if test.integer(state)? != 0 { &yes } else { &no }.run)(state),
        )
    }

    fn loop_body(&mut self, counter: Variable) -> Statement {
        let (depth, most) = (self.dice.pick(&[1, 2, 2, 3]), self.dice.pick(&[1, 2, 4]));
        let is_by_pointer = self.dice.one_in(6);
        self.counters.extend((!is_by_pointer).then_some(counter.id));
        let mut body = Vec::new();
        if self.counters.len() == 1 && !is_by_pointer && self.dice.one_in(self.style.of([12, 5, 5]))
        {
            body.push(self.repetition());
        }
        if body.is_empty() || self.dice.one_in(2) {
            body.extend(self.statements(most, depth));
        }
        if is_by_pointer {
            body.extend(Vec::from_iter(
                (0..self.pointers.len()).map(|pointer| self.advance(pointer)),
            ));
        } else {
            self.counters.pop();
        }
        Statement::block(body)
    }

    pub fn repetition(&mut self) -> Statement {
        let is_down = self.dice.one_in(self.style.of([20, 5, 5]));
        let scalar = if is_down {
            INT
        } else {
            self.dice.pick(&[
                INT,
                INT,
                Scalar::Unsigned(32),
                Scalar::Unsigned(32),
                Scalar::Unsigned(16),
            ])
        };
        let far = match self.dice.below(6) {
            0 => Expression::int(self.dice.pick(&[3, 16, 17, 33, 39])),
            _ => Expression::variable(self.count),
        };
        let near = Expression::int(self.dice.pick(&[0, 0, 0, 0, 1, 2]));
        let step = if self.dice.one_in(self.style.of([20, 3, 3])) {
            self.dice.pick(&[2, 3, 6])
        } else {
            1
        };
        let (first, tests, limit, step) = match is_down {
            true => (far, [">", ">="], near, -step),
            false => (near, ["<", "<="], far, step),
        };
        let test = tests[usize::from(self.dice.one_in(4))];
        let counter = self.declare(scalar.times(1), false);
        let (id, body) = (counter.id, self.loop_body(counter));
        self.variables.pop();
        let head = format!(
            "{counter} = {}; v{id} {test} {}; v{id} += {step}",
            first.text, limit.text
        );
        Statement::new(format!("for ({head}) {}", body.text), move |state| {
            let (mut at, limit) = (first.integer(state)?, limit.integer(state)?);
            while Number::Int(at).compare(test, Number::Int(limit)) {
                state.variables.insert(id, vec![Number::Int(at)]);
                state.passes += 1;
                if (body.run)(state)? == Flow::Break {
                    break;
                }
                at += step;
            }
            Some(Flow::Next)
        })
    }
}
