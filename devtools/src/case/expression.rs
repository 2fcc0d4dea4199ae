//! Arithmetic in a case file: what stands inside `${...}`, and the formulas of expected outputs.

use std::cell::{Cell, RefCell};

use crate::error::choices;

const FUNCTIONS: &[&str] = &[
    "abs", "ceil", "erf", "exp", "floor", "log", "max", "min", "pow", "sqrt", "sum", "tanh",
];
const MAX_BYTES: usize = 500;
const MAX_DEPTH: u32 = 32;
/// The terms that all the folds of one expression may take, however often it is evaluated.
const MAX_TERMS: u64 = 1 << 24;

/// The error is a message for the user.
type Result<T> = std::result::Result<T, String>;

/// Gives the value of `name`, or of `name[index]`. The latter must be the same in every evaluation.
pub(super) type Names<'a> = &'a dyn Fn(&str, Option<f64>) -> Result<f64>;

/// A parsed expression. All arithmetic is in `f64`.
pub(super) struct Expression<'a> {
    root: Term<'a>,
    terms_left: Cell<u64>,
}

enum Term<'a> {
    Number(f64),
    Name(&'a str, Option<Box<Self>>),
    Unary(fn(f64) -> f64, Box<Self>),
    Binary(fn(f64, f64) -> f64, Box<[Self; 2]>),
    Fold(Box<Fold<'a>>),
}

/// A sum, maximum or minimum of `term`, for `count` values of `counter`.
struct Fold<'a> {
    how: Folding,
    counter: &'a str,
    count: Term<'a>,
    term: Term<'a>,
    /// The names that its value depends on.
    free: Vec<&'a str>,
    /// Their bits when it was last computed, and its value then. Without this a softmax, which has
    /// a maximum inside a sum for each element, would take cubic time.
    last: RefCell<Option<(Vec<Option<u64>>, f64)>>,
}

#[derive(Clone, Copy)]
struct Folding {
    noun: &'static str,
    apply: fn(f64, f64) -> f64,
    /// The value of no terms. NaN means that there is none.
    empty: f64,
}

const SUM: Folding = Folding {
    noun: "sum",
    apply: |a, b| a + b,
    empty: 0.0,
};
const MAXIMUM: Folding = Folding {
    noun: "maximum",
    apply: f64::max,
    empty: f64::NAN,
};
const MINIMUM: Folding = Folding {
    noun: "minimum",
    apply: f64::min,
    empty: f64::NAN,
};

impl<'a> Expression<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(format!("an expression may have {MAX_BYTES} characters"));
        }
        let mut parser = Parser {
            rest: text,
            depth: 0,
        };
        let root = parser.sum()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("one of `+ - * / %`"));
        }
        Ok(Self {
            root,
            terms_left: Cell::new(MAX_TERMS),
        })
    }

    pub(super) fn evaluate(&self, names: Names) -> Result<f64> {
        self.value(&self.root, names)
    }

    fn value(&self, term: &Term, names: Names) -> Result<f64> {
        match term {
            Term::Number(number) => Ok(*number),
            Term::Name(name, None) => names(name, None),
            Term::Name(name, Some(index)) => names(name, Some(self.value(index, names)?)),
            Term::Unary(apply, term) => self.value(term, names).map(apply),
            Term::Binary(apply, sides) => Ok(apply(
                self.value(&sides[0], names)?,
                self.value(&sides[1], names)?,
            )),
            Term::Fold(fold) => self.fold(fold, names),
        }
    }

    fn fold(&self, fold: &Fold, names: Names) -> Result<f64> {
        let bits = |name: &&str| names(name, None).ok().map(f64::to_bits);
        let key = Vec::from_iter(fold.free.iter().map(bits));
        if let Some((_, value)) = fold.last.borrow().as_ref().filter(|it| it.0 == key) {
            return Ok(*value);
        }
        let (count, Folding { noun, apply, empty }) = (self.value(&fold.count, names)?, fold.how);
        if count < 0.0 || count.fract() != 0.0 || (count == 0.0 && empty.is_nan()) {
            return Err(format!("a {noun} cannot have {count} terms"));
        }
        let left = self.terms_left.get().checked_sub(count as u64);
        let left = left.ok_or_else(|| format!("the formula has over {MAX_TERMS} terms"))?;
        self.terms_left.set(left);
        let mut value = empty;
        for step in 0..count as u64 {
            let names = |name: &str, index| match index {
                None if name == fold.counter => Ok(step as f64),
                _ => names(name, index),
            };
            value = apply(value, self.value(&fold.term, &names)?);
        }
        fold.last.replace(Some((key, value)));
        Ok(value)
    }
}

impl<'a> Term<'a> {
    /// The names without an index whose values come from outside it.
    fn free_names(&self) -> Vec<&'a str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Name(name, None) => vec![name],
            Self::Name(_, Some(term)) | Self::Unary(_, term) => term.free_names(),
            Self::Binary(_, sides) => sides.iter().flat_map(Self::free_names).collect(),
            Self::Fold(fold) => fold.free.clone(),
        }
    }

    fn fold(how: Folding, counter: &'a str, [count, term]: [Self; 2]) -> Self {
        let mut free = term.free_names();
        free.retain(|&name| name != counter);
        free.extend(count.free_names());
        Self::Fold(Box::new(Fold {
            how,
            counter,
            count,
            term,
            free,
            last: RefCell::default(),
        }))
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: u32,
}

type Operator = (char, fn(f64, f64) -> f64);

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }

    fn eat(&mut self, sign: char) -> bool {
        let rest = self.rest.trim_start().strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn need(&mut self, sign: char) -> Result<()> {
        let found = self.eat(sign).then_some(());
        found.ok_or_else(|| self.expected(&format!("`{sign}`")))
    }

    fn name(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c));
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        // The member of a struct has a dotted name.
        name.split('.').all(is_name).then(|| {
            self.rest = rest;
            name
        })
    }

    fn chain(
        &mut self,
        operators: &[Operator],
        operand: fn(&mut Self) -> Result<Term<'a>>,
    ) -> Result<Term<'a>> {
        let mut left = operand(self)?;
        while let Some(&(_, apply)) = operators.iter().find(|(sign, _)| self.eat(*sign)) {
            left = Term::Binary(apply, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<Term<'a>> {
        self.chain(&[('+', |a, b| a + b), ('-', |a, b| a - b)], Self::product)
    }

    fn product(&mut self) -> Result<Term<'a>> {
        let operators: [Operator; 3] = [
            ('*', |a, b| a * b),
            ('/', |a, b| a / b),
            ('%', f64::rem_euclid),
        ];
        self.chain(&operators, Self::factor)
    }

    fn sum_before(&mut self, sign: char) -> Result<Term<'a>> {
        let term = self.sum()?;
        self.need(sign).map(|()| term)
    }

    fn factor(&mut self) -> Result<Term<'a>> {
        self.depth += 1;
        let term = if self.depth > MAX_DEPTH {
            return Err(format!("an expression may nest {MAX_DEPTH} deep"));
        } else if self.eat('-') {
            Term::Unary(|a| -a, Box::new(self.factor()?))
        } else if self.eat('(') {
            self.sum_before(')')?
        } else {
            match self.name() {
                Some(name) if self.eat('(') => self.call(name)?,
                Some(name) if self.eat('[') => {
                    Term::Name(name, Some(Box::new(self.sum_before(']')?)))
                }
                Some(name) => Term::Name(name, None),
                None => self.number()?,
            }
        };
        self.depth -= 1;
        Ok(term)
    }

    fn number(&mut self) -> Result<Term<'a>> {
        let text = self.rest.trim_start();
        let hexadecimal = text.strip_prefix("0x").and_then(|digits| {
            let (rest, digits) = nom::character::complete::hex_digit1::<_, ()>(digits).ok()?;
            Some((rest, u32::from_str_radix(digits, 16).ok()?.into()))
        });
        let number = hexadecimal.or_else(|| nom::number::complete::double::<_, ()>(text).ok());
        let (rest, number) = number.ok_or_else(|| self.expected("a number or a name"))?;
        self.rest = rest;
        Ok(Term::Number(number))
    }

    fn pair(&mut self) -> Result<Box<[Term<'a>; 2]>> {
        Ok(Box::new([self.sum_before(',')?, self.sum_before(')')?]))
    }

    /// The rest of `max(a, b)` or of `max(k, n, x[k])`.
    fn extreme(&mut self, name: &str, how: Folding) -> Result<Term<'a>> {
        let (first, second) = (self.sum_before(',')?, self.sum()?);
        if !self.eat(',') {
            self.need(')')?;
            return Ok(Term::Binary(how.apply, Box::new([first, second])));
        }
        match (first, self.sum_before(')')?) {
            (Term::Name(counter, None), term) if term.free_names().contains(&counter) => {
                Ok(Term::fold(how, counter, [second, term]))
            }
            _ => Err(format!(
                "`{name}` takes two values, or a counter, a count and a term that uses the counter, as in `{name}(k, 8, x[k])`"
            )),
        }
    }

    fn call(&mut self, name: &str) -> Result<Term<'a>> {
        let apply = match name {
            "abs" => f64::abs,
            "ceil" => f64::ceil,
            "floor" => f64::floor,
            "sqrt" => f64::sqrt,
            "exp" => libm::exp,
            "log" => libm::log,
            "tanh" => libm::tanh,
            "erf" => libm::erf,
            "pow" => return Ok(Term::Binary(libm::pow, self.pair()?)),
            "min" => return self.extreme(name, MINIMUM),
            "max" => return self.extreme(name, MAXIMUM),
            "sum" => {
                let wanted = "a counter, as in `sum(k, 8, x[k])`,";
                let counter = self.name().ok_or_else(|| self.expected(wanted))?;
                self.need(',')?;
                return Ok(Term::fold(SUM, counter, *self.pair()?));
            }
            _ => {
                let cure = choices(name, "functions", FUNCTIONS);
                return Err(format!("there is no function `{name}`; {cure}"));
            }
        };
        Ok(Term::Unary(apply, Box::new(self.sum_before(')')?)))
    }
}

/// Whether an expression can use `text` as a name.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The integer that `number` is, if `f64` is exact at its size.
pub(super) fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64).then_some(number as i64)
}
