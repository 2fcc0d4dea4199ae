//! Random expressions, each as C++ and as a function that evaluates it.

use super::numbers::{INT, Number, SCALARS, Scalar, Type};
use super::state::State;
use super::{Generator, Style};

type Lanes = Vec<Number>;
type Meaning = dyn Fn(&mut State) -> Option<Lanes>;

pub struct Expression {
    pub text: String,
    /// Gives `None` if the program must not do this.
    pub value: Box<Meaning>,
}

impl Expression {
    fn new(text: String, value: impl Fn(&mut State) -> Option<Lanes> + 'static) -> Self {
        Self {
            text,
            value: Box::new(value),
        }
    }

    /// An operation on the values of `operands`, whose texts replace `$0`, `$1` and so on.
    fn of(
        pattern: &str,
        operands: Vec<Self>,
        operation: impl Fn(&[Lanes]) -> Option<Lanes> + 'static,
    ) -> Self {
        let fill = |text: String, (index, operand): (usize, &Self)| {
            text.replace(&format!("${index}"), &operand.text)
        };
        let text = operands.iter().enumerate().fold(pattern.into(), fill);
        Self::new(text, move |state| operation(&values(&operands, state)?))
    }

    /// The same, lane by lane. A scalar operand serves every lane.
    fn lanewise(
        pattern: &str,
        operands: Vec<Self>,
        operation: impl Fn(&[Number]) -> Option<Number> + 'static,
    ) -> Self {
        Self::of(pattern, operands, move |operands| {
            let lane = |lane| {
                operation(&Vec::from_iter(
                    operands.iter().map(|it| it[lane % it.len()]),
                ))
            };
            (0..operands.iter().map(Vec::len).max()?)
                .map(lane)
                .collect()
        })
    }

    pub fn constant(ty: Type, lanes: Lanes) -> Self {
        Self::new(ty.literal(&lanes), move |_| Some(lanes.clone()))
    }

    pub fn int(value: i128) -> Self {
        Self::new(value.to_string(), move |_| Some(vec![Number::Int(value)]))
    }

    pub fn variable(id: usize) -> Self {
        Self::new(format!("v{id}"), move |state| {
            Some(state.variables[&id].clone())
        })
    }

    pub fn binary(self, operator: &'static str, right: Self, ty: Type) -> Self {
        let pattern = format!("{ty}($0 {operator} $1)");
        Self::lanewise(&pattern, vec![self, right], move |it| {
            ty.apply(operator, it[0], it[1])
        })
    }

    pub fn convert(self, ty: Type) -> Self {
        let pattern = match ty.lanes {
            1 => format!("{ty}($0)"),
            _ => format!("__builtin_convertvector($0, {ty})"),
        };
        Self::lanewise(&pattern, vec![self], move |it| ty.scalar.convert(it[0]))
    }

    /// The value of an integer scalar.
    pub fn integer(&self, state: &mut State) -> Option<i128> {
        Some((self.value)(state)?[0].int())
    }
}

fn values(expressions: &[Expression], state: &mut State) -> Option<Vec<Lanes>> {
    expressions.iter().map(|it| (it.value)(state)).collect()
}

/// A function of `<cmath>`. The sign of a NaN, and which zero is the lesser, are not specified.
fn library(name: &str, x: f64, y: f64) -> Option<f64> {
    Some(match name {
        "fabs" => x.abs(),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "trunc" => x.trunc(),
        "sqrt" => x.sqrt(),
        "copysign" if !y.is_nan() => x.copysign(y),
        "fmin" if x != 0.0 || y != 0.0 => x.min(y),
        "fmax" if x != 0.0 || y != 0.0 => x.max(y),
        _ => return None,
    })
}

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: usize) -> Expression {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.dice.one_in(8)) else {
            return self.leaf(ty);
        };
        let is_vector = ty.lanes > 1;
        match self.dice.below(self.style.of([12, 12, 22])) {
            8 => self.negation(ty, depth),
            9 => self.selection(ty, depth),
            10 => {
                let from = self.some_type().scalar.times(ty.lanes);
                self.expression(from, depth).convert(ty)
            }
            11 | 12 if !is_vector && ty.scalar.is_real() => self.library_call(ty, depth),
            13 if !ty.scalar.is_real() => self.truth(ty, depth),
            14 => self.reinterpretation(ty, depth),
            15 => self.call(ty, depth),
            16 | 17 if is_vector => self.shuffle(ty, depth),
            16 | 17 if ty.scalar.bits() < 64 => self.lane(ty, depth),
            18 if is_vector => self.vector(ty, depth),
            19 if is_vector => self.with_lane(ty, depth),
            20 => self.selection(ty, depth),
            _ => self.arithmetic(ty, depth),
        }
    }

    fn constant(&mut self, ty: Type) -> Expression {
        Expression::constant(ty, self.dice.lanes(ty))
    }

    fn leaf(&mut self, ty: Type) -> Expression {
        let variable = self
            .dice
            .among(self.variables.iter().filter(|it| it.ty == ty));
        let variable = variable.map(|it| Expression::variable(it.id));
        let pointer = self
            .dice
            .among((0..self.pointers.len()).filter(|it| self.pointers[*it] == ty));
        let prefers_memory = !self
            .dice
            .one_in(if self.counters.is_empty() { 2 } else { 4 });
        match (variable, pointer) {
            _ if self.dice.one_in(8) => self.constant(ty),
            (None, Some(pointer)) => self.load(pointer),
            (_, Some(pointer)) if prefers_memory => self.load(pointer),
            (Some(variable), _) => variable,
            (None, None) => match self
                .dice
                .among(self.variables.iter().filter(|it| it.ty.lanes == ty.lanes))
            {
                Some(other) => Expression::variable(other.id).convert(ty),
                None => self.constant(ty),
            },
        }
    }

    fn load(&mut self, pointer: usize) -> Expression {
        let (index, ty) = (self.index(), self.pointers[pointer]);
        Expression::new(format!("p{pointer}[{}]", index.text), move |state| {
            let index = index.integer(state)?;
            Some(state.reach(pointer, ty, index)?.to_vec())
        })
    }

    /// An integer below a power of two.
    fn bounded(&mut self, ty: Type, end: usize, depth: usize) -> Expression {
        let constant = |value| Expression::constant(ty, vec![Number::Int(value as i128); ty.lanes]);
        if self.dice.one_in(3) {
            return self
                .expression(ty, depth)
                .binary("&", constant(end - 1), ty);
        }
        constant(self.dice.below(end))
    }

    /// An index into an array, which mostly follows the innermost loop.
    pub fn index(&mut self) -> Expression {
        let int = INT.times(1);
        let counters = self.counters.clone();
        let Some((&inner, outer)) = counters.split_last().filter(|_| !self.dice.one_in(16)) else {
            return self.bounded(int, 8, 0);
        };
        let (mut index, stride) = (Expression::variable(inner).convert(int), self.stride);
        match self.dice.below(self.style.of([100, 16, 8])) {
            0 => index = index.binary("*", Expression::int(self.dice.pick(&[2, 3, -1, -2])), int),
            1 => index = index.binary("*", Expression::variable(stride), int),
            _ => {}
        }
        if let Some(&row) = outer.last() {
            let row = Expression::variable(row).convert(int).binary(
                "*",
                Expression::variable(stride),
                int,
            );
            index = index.binary("+", row, int);
        }
        match self
            .dice
            .pick(&[0, 0, 0, 0, 0, 0, 1, 1, -1, 2, -2, 3, 4, -4])
        {
            0 => index,
            offset if self.style == Style::Maps && offset % 2 != 0 => index,
            offset => index.binary("+", Expression::int(offset), int),
        }
    }

    pub fn operator(&mut self, scalar: Scalar) -> &'static str {
        match scalar.is_real() {
            true => self
                .dice
                .pick(&["+", "+", "+", "-", "-", "*", "*", "*", "/"]),
            false => self.dice.pick(&[
                "+", "+", "+", "-", "-", "*", "*", "&", "|", "^", "^", "/", "%",
            ]),
        }
    }

    fn arithmetic(&mut self, ty: Type, depth: usize) -> Expression {
        let left = self.expression(ty, depth);
        if !ty.scalar.is_real() && self.dice.one_in(5) {
            let distance = self.bounded(ty, ty.scalar.bits() as usize, depth);
            return left.binary(self.dice.pick(&["<<", ">>"]), distance, ty);
        }
        left.binary(self.operator(ty.scalar), self.expression(ty, depth), ty)
    }

    fn negation(&mut self, ty: Type, depth: usize) -> Expression {
        Expression::lanewise(
            &format!("{ty}(-$0)"),
            vec![self.expression(ty, depth)],
            move |it| match it[0] {
                Number::Float(value) => Some(Number::Float(-value)),
                value => ty.apply("-", Number::Int(0), value),
            },
        )
    }

    /// A `bool`, or a vector of 0 and -1.
    fn comparison(&mut self, ty: Type, depth: usize) -> Expression {
        let operator = self.dice.pick(&["<", "<=", "==", "!=", ">=", ">"]);
        let operands = vec![self.expression(ty, depth), self.expression(ty, depth)];
        let (is_inverted, yes) = (self.dice.one_in(4), if ty.lanes == 1 { 1 } else { -1 });
        let inverse = if !is_inverted {
            ""
        } else if ty.lanes == 1 {
            "!"
        } else {
            "~"
        };
        Expression::lanewise(
            &format!("{inverse}($0 {operator} $1)"),
            operands,
            move |it| {
                Some(Number::Int(
                    yes * i128::from(it[0].compare(operator, it[1]) != is_inverted),
                ))
            },
        )
    }

    pub fn condition(&mut self, depth: usize) -> Expression {
        let ty = self.some_type().scalar.times(1);
        let first = self.comparison(ty, depth);
        if self.dice.one_in(4) {
            return first.binary(
                self.dice.pick(&["&", "|", "^"]),
                self.condition(0),
                INT.times(1),
            );
        }
        first
    }

    /// A comparison of vectors whose lanes are as many and as wide as those of `ty`.
    fn mask(&mut self, ty: Type, depth: usize) -> Expression {
        let alike = SCALARS
            .into_iter()
            .filter(|it| it.bits() == ty.scalar.bits());
        let scalar = self.dice.among(alike.chain([ty.scalar; 2])).unwrap();
        self.comparison(scalar.times(ty.lanes), depth)
    }

    fn truth(&mut self, ty: Type, depth: usize) -> Expression {
        let test = if ty.lanes == 1 {
            self.condition(depth)
        } else {
            self.mask(ty, depth)
        };
        test.convert(ty)
    }

    fn selection(&mut self, ty: Type, depth: usize) -> Expression {
        let is_whole = ty.lanes == 1 || self.dice.one_in(3);
        let test = if is_whole {
            self.condition(depth)
        } else {
            self.mask(ty, depth)
        };
        let operands = vec![test, self.expression(ty, depth), self.expression(ty, depth)];
        Expression::lanewise(&format!("{ty}($0 ? $1 : $2)"), operands, |it| {
            Some(if it[0].int() != 0 { it[1] } else { it[2] })
        })
    }

    fn library_call(&mut self, ty: Type, depth: usize) -> Expression {
        let names = [
            "fmin", "fmax", "copysign", "fabs", "fabs", "floor", "ceil", "trunc", "sqrt",
        ];
        let which = self.dice.below(names.len());
        let (name, is_binary) = (names[which], which < 3);
        let suffix = if ty.scalar.bits() == 64 { "" } else { "f" };
        let pattern = format!(
            "{ty}(__builtin_{name}{suffix}({}))",
            if is_binary { "$0, $1" } else { "$0" }
        );
        let operands = (0..=usize::from(is_binary))
            .map(|_| self.expression(ty, depth))
            .collect();
        Expression::lanewise(&pattern, operands, move |it| {
            ty.scalar
                .round(library(name, it[0].float(), it.last()?.float())?)
        })
    }

    fn reinterpretation(&mut self, ty: Type, depth: usize) -> Expression {
        let types = SCALARS
            .into_iter()
            .flat_map(|scalar| [1, 2, 4].map(|lanes| scalar.times(lanes)));
        let from = self
            .dice
            .among(types.filter(|it| it.bytes() == ty.bytes()))
            .unwrap();
        Expression::of(
            &format!("bits<{ty}>($0)"),
            vec![self.expression(from, depth)],
            move |it| {
                let bytes = Vec::from_iter(it[0].iter().flat_map(|lane| from.scalar.encode(*lane)));
                let lanes = bytes
                    .chunks(ty.scalar.bytes())
                    .map(|bytes| ty.scalar.convert(ty.scalar.decode(bytes)));
                let lanes: Lanes = lanes.collect::<Option<_>>()?;
                (!lanes.iter().chain(&it[0]).any(|lane| lane.is_nan())).then_some(lanes)
            },
        )
    }

    fn shuffle(&mut self, ty: Type, depth: usize) -> Expression {
        let from = ty.scalar.times(self.dice.pick(&[2, 4]));
        let mask = Vec::from_iter((0..ty.lanes).map(|_| self.dice.below(2 * from.lanes)));
        let list = String::from_iter(mask.iter().map(|lane| format!(", {lane}")));
        let operands = vec![self.expression(from, depth), self.expression(from, depth)];
        Expression::of(
            &format!("{ty}(__builtin_shufflevector($0, $1{list}))"),
            operands,
            move |it| Some(mask.iter().map(|lane| it.concat()[*lane]).collect()),
        )
    }

    fn lane(&mut self, ty: Type, depth: usize) -> Expression {
        let from = ty.scalar.times(self.dice.pick(&[2, 4]));
        let operands = vec![
            self.expression(from, depth),
            self.bounded(INT.times(1), from.lanes, 0),
        ];
        Expression::of("($0)[$1]", operands, |it| {
            Some(vec![it[0][it[1][0].int() as usize]])
        })
    }

    fn with_lane(&mut self, ty: Type, depth: usize) -> Expression {
        let (vector, lane) = (
            self.expression(ty, depth),
            self.expression(ty.scalar.times(1), depth),
        );
        let operands = vec![vector, self.bounded(INT.times(1), ty.lanes, 0), lane];
        Expression::of("with_lane($0, $1, $2)", operands, |it| {
            let mut lanes = it[0].clone();
            lanes[it[1][0].int() as usize] = it[2][0];
            Some(lanes)
        })
    }

    fn vector(&mut self, ty: Type, depth: usize) -> Expression {
        let count = if self.dice.one_in(3) { 1 } else { ty.lanes };
        let operands = (0..count)
            .map(|_| self.expression(ty.scalar.times(1), depth / 2))
            .collect();
        let list =
            Vec::from_iter((0..ty.lanes).map(|lane| format!("${}", lane % count))).join(", ");
        Expression::of(&format!("{ty}{{{list}}}"), operands, move |it| {
            Some((0..ty.lanes).map(|lane| it[lane % count][0]).collect())
        })
    }

    /// A call of a new function, which often has more parameters than there are registers for.
    fn call(&mut self, ty: Type, depth: usize) -> Expression {
        let types = Vec::from_iter((0..=self.dice.below(12)).map(|_| {
            if self.dice.one_in(2) {
                ty
            } else {
                self.some_type()
            }
        }));
        let arguments = Vec::from_iter(types.iter().map(|ty| self.expression(*ty, depth.min(1))));
        let outer = (
            std::mem::take(&mut self.variables),
            std::mem::take(&mut self.pointers),
        );
        let parameters = Vec::from_iter(types.iter().map(|ty| self.declare(*ty, false)));
        let mut body = self.expression(ty, 2);
        for parameter in parameters.iter().filter(|it| it.ty.lanes == ty.lanes) {
            let operator = if ty.scalar.is_real() { "-" } else { "^" };
            body = body.binary(operator, Expression::variable(parameter.id).convert(ty), ty);
        }
        (self.variables, self.pointers) = outer;
        let name = format!("function{}", parameters[0].id);
        let list = Vec::from_iter(parameters.iter().map(ToString::to_string)).join(", ");
        self.functions += &format!(
            "APART {ty} {name}({list}) {{\n  return {};\n}}\n",
            body.text
        );
        let list = Vec::from_iter(arguments.iter().map(|it| it.text.as_str())).join(", ");
        Expression::new(format!("{name}({list})"), move |state| {
            let values = values(&arguments, state)?;
            state
                .variables
                .extend(parameters.iter().map(|it| it.id).zip(values));
            (body.value)(state)
        })
    }
}
