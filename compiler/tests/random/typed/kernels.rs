//! Random functions over arrays, and calls of them with the memory that each must leave.

use super::numbers::{INT, Number, SCALARS, Type};
use super::state::{Array, LENGTH, Pointer, State, array_offset};
use super::statements::Statement;
use super::{Generator, Style, Variable};

/// A function of the program that calls a kernel.
pub struct Case {
    pub entry: String,
    pub before: Vec<Array>,
    pub after: State,
}

/// A kernel's parameters, after its pointers, and what it is promised of those.
struct Signature {
    scalars: Vec<Variable>,
    is_restricted: bool,
    is_aligned: bool,
}

impl Signature {
    fn is_kept(&self, state: &State) -> bool {
        let pointers = &state.pointers;
        let mut pairs =
            (0..pointers.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
        !self.is_restricted
            || !pairs.any(|(first, second)| pointers[first].conflicts(&pointers[second]))
    }
}

impl Generator {
    fn arrays(&mut self) -> Vec<Array> {
        let has_nans = self.dice.one_in(4);
        let arrays = SCALARS.map(|scalar| {
            let small_share = self.dice.pick(&[1, 3, 3, 20]);
            let element = |_| match self.dice.one_in(small_share) {
                true if has_nans && scalar.is_real() && self.dice.one_in(6) => {
                    Number::Float(f64::NAN)
                }
                is_small => self.dice.number(scalar, is_small),
            };
            Array {
                scalar,
                elements: (0..LENGTH).map(element).collect(),
            }
        });
        arrays.into()
    }

    /// The state at the start of a call.
    fn arguments(&mut self, signature: &Signature, count: i128) -> State {
        let mut state = State {
            arrays: self.arrays(),
            ..State::default()
        };
        let are_aligned = signature.is_aligned || !self.dice.one_in(self.style.of([4, 2, 1]));
        let are_close = !signature.is_restricted && self.dice.one_in(2);
        for (index, ty) in self.pointers.iter().enumerate() {
            let array = SCALARS.iter().position(|it| *it == ty.scalar).unwrap();
            let element = if are_close { 48 } else { 24 + 48 * index } + self.dice.below(13);
            let bytes = if are_aligned { 8 } else { ty.bytes().min(8) };
            state.pointers.push(Pointer::new(
                array,
                element.next_multiple_of(bytes / ty.scalar.bytes()),
            ));
        }
        for variable in &signature.scalars {
            state
                .variables
                .insert(variable.id, self.dice.lanes(variable.ty));
        }
        let stride = self.dice.pick(&[1, 1, 2, 3, 5, 0, -1]);
        state.variables.extend(
            [(self.count, count), (self.stride, stride)]
                .map(|(id, it)| (id, vec![Number::Int(it)])),
        );
        state
    }

    fn signature(&mut self) -> Signature {
        self.style = self.dice.pick(&[Style::Maps, Style::Plain, Style::Any]);
        let (first, others) = match self.style {
            Style::Maps => (self.dice.pick(&SCALARS[..2]).times(1), 0),
            Style::Plain if self.dice.one_in(2) => (self.dice.scalar().times(1), 0),
            Style::Plain => (self.dice.ty(), self.dice.below(2)),
            Style::Any => (self.dice.ty(), self.dice.below(4)),
        };
        self.palette = vec![first];
        self.palette.extend((0..others).map(|_| self.dice.ty()));
        if self.style == Style::Maps && self.dice.one_in(4) {
            self.palette = SCALARS[..2].iter().map(|it| it.times(1)).collect();
        }
        self.variables.clear();
        self.pointers = (0..=self.dice.below(4))
            .map(|_| self.dice.pick(&self.palette))
            .collect();
        [self.count, self.stride] = [(); 2].map(|()| self.declare(INT.times(1), false).id);
        for _ in 0..self.dice.pick(&[0, 1, 2, 3, 10]) {
            let ty = self.some_type();
            self.declare(ty, true);
        }
        Signature {
            scalars: self.variables.clone(),
            is_restricted: self.dice.one_in(3),
            is_aligned: self.dice.one_in(3),
        }
    }

    /// Statements that are all defined for one call. The last ones store the variables.
    fn body(&mut self, signature: &Signature, mut state: State) -> Statement {
        let mut statements = Vec::new();
        let shapes = [(0, 1), (0, 2), (1, 1), (2, 1), (2, 2), (4, 2), (14, 0)];
        let (straight, loops) = self.dice.pick(&shapes[..self.style.of([3, 7, 7])]);
        let mut attempts = 0..200;
        while statements.len() < straight + loops && attempts.next().is_some() {
            let (variables, functions) = (self.variables.len(), self.functions.len());
            let statement = match statements.len() < straight {
                true if self.dice.one_in(2) => self.declaration(3),
                true => self.statement(3),
                false => self.repetition(),
            };
            let mut after = state.clone();
            if (statement.run)(&mut after).is_some() && signature.is_kept(&after) {
                state = after;
                statements.push(statement);
            } else {
                self.variables.truncate(variables);
                self.functions.truncate(functions);
            }
        }
        let results = self
            .variables
            .iter()
            .filter(|it| it.is_mutable)
            .zip(SCALARS.len()..);
        statements.extend(results.map(|(variable, array)| Statement::keep(*variable, array)));
        Statement::block(statements)
    }

    fn define(&mut self, name: &str, signature: &Signature, body: &str) {
        let promise = if signature.is_restricted {
            "__restrict "
        } else {
            ""
        };
        let pointers = || self.pointers.iter().enumerate();
        let list = pointers().map(|(index, ty)| format!("{ty} *{promise}p{index}"));
        let list = Vec::from_iter(list.chain(signature.scalars.iter().map(ToString::to_string)))
            .join(", ");
        let align = |(index, ty): (usize, &Type)| {
            format!("\n  p{index} = ({ty} *)__builtin_assume_aligned(p{index}, 8);")
        };
        let start = String::from_iter(pointers().filter(|_| signature.is_aligned).map(align));
        self.functions += &format!(
            "APART void {name}(char *memory, {list}) {{{start}{}\n",
            &body[1..]
        );
    }

    fn define_entry(&mut self, entry: &str, kernel: &str, signature: &Signature, state: &State) {
        let pointers = self
            .pointers
            .iter()
            .zip(&state.pointers)
            .map(|(ty, pointer)| {
                let offset =
                    array_offset(pointer.array) + pointer.element as usize * ty.scalar.bytes();
                format!("({ty} *)(memory + {offset})")
            });
        let scalars = signature
            .scalars
            .iter()
            .map(|it| it.ty.literal(&state.variables[&it.id]));
        let list = Vec::from_iter(pointers.chain(scalars)).join(", ");
        self.functions +=
            &format!("extern \"C\" void {entry}(char *memory) {{ {kernel}(memory, {list}); }}\n");
    }

    /// Adds a kernel to the program, and those calls of it that are defined.
    pub fn kernel(&mut self, name: &str) -> Vec<Case> {
        let signature = self.signature();
        let first = self.arguments(&signature, 13);
        let body = self.body(&signature, first.clone());
        self.define(name, &signature, &body.text);
        let others =
            [0, 1, 2, 3, 4, 5, 7, 8, 11, 18, 23].map(|count| self.arguments(&signature, count));
        let mut cases: Vec<Case> = Vec::new();
        for before in [first].into_iter().chain(others) {
            let mut after = before.clone();
            if (body.run)(&mut after).is_some() && signature.is_kept(&after) {
                let entry = format!("{name}_{}", cases.len());
                self.define_entry(&entry, name, &signature, &before);
                cases.push(Case {
                    entry,
                    before: before.arrays,
                    after,
                });
            }
            if cases.len() == 3 && cases[0].after.passes == 0 {
                break;
            }
        }
        cases
    }
}
