//! Random programs over floats, halves, integers and their vectors must leave the memory that an
//! evaluation on the host gives, bit for bit, and the checkers must find nothing.
//!
//! `IPU_TYPED_SEEDS=0..500` chooses the seeds. Each program runs with and without optimisation, and
//! the targets take turns.

mod dice;
mod expressions;
mod kernels;
mod numbers;
mod state;
mod statements;

use std::fmt;
use std::ops::Range;

use dice::Dice;
use ipu_asm::Object;
use ipu_isa::Cycles;
use kernels::Case;
use numbers::{SCALARS, Scalar, Type};
use state::array_offset;

use crate::rig::{Build, Machine, Outcome, report, seeds};

const KERNELS: usize = 8;
const PRELUDE: &str = "#pragma clang diagnostic ignored \"-Weverything\"
#define APART extern \"C\" __attribute__((noinline))
template <class To, class From> To bits(From from) { return __builtin_bit_cast(To, from); }
template <class V, class T> V with_lane(V vector, int lane, T value) { vector[lane] = value; return vector; }
";

#[derive(Clone, Copy)]
struct Variable {
    id: usize,
    ty: Type,
    is_mutable: bool,
}

/// Its declaration.
impl fmt::Display for Variable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} v{}", self.ty, self.id)
    }
}

/// What a kernel is made of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Style {
    /// Maps over floats and halves, which can be vectorised if their pointers allow it.
    Maps,
    /// Loops without calls or branches, which can be pipelined.
    Plain,
    #[default]
    Any,
}

impl Style {
    /// One of three values, in the order of the styles.
    fn of<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }
}

/// A program that is being written, and what is in scope.
#[derive(Default)]
struct Generator {
    dice: Dice,
    functions: String,
    declared: usize,
    /// The types that this kernel mostly uses.
    palette: Vec<Type>,
    style: Style,
    variables: Vec<Variable>,
    /// What `p0`, `p1` and so on point to.
    pointers: Vec<Type>,
    /// The variables of the enclosing loops.
    counters: Vec<usize>,
    /// The parameter that bounds loops.
    count: usize,
    /// The parameter that scales indices.
    stride: usize,
}

impl Generator {
    fn some_type(&mut self) -> Type {
        match self.dice.one_in(self.style.of([100, 12, 4])) {
            true => self.dice.ty(),
            false => self.dice.pick(&self.palette),
        }
    }

    fn declare(&mut self, ty: Type, is_mutable: bool) -> Variable {
        let variable = Variable {
            id: self.declared,
            ty,
            is_mutable,
        };
        self.declared += 1;
        self.variables.push(variable);
        variable
    }
}

fn program(seed: u64) -> (String, Vec<Case>) {
    let functions = PRELUDE.to_owned() + &SCALARS.map(Scalar::declarations).concat();
    let mut generator = Generator {
        dice: Dice(seed),
        functions,
        ..Generator::default()
    };
    let cases = (0..KERNELS)
        .flat_map(|index| generator.kernel(&format!("kernel{index}")))
        .collect();
    (generator.functions, cases)
}

fn run(object: &Object, case: &Case) -> Outcome<()> {
    let mut machine = Machine::new(object, &case.entry)?;
    let (memory, arrays) = (machine.memory, &case.after.arrays);
    let address = |array: usize, element: usize| {
        memory + (array_offset(array) + element * arrays[array].scalar.bytes()) as u32
    };
    for (index, array) in case.before.iter().enumerate() {
        let bytes = Vec::from_iter(
            array
                .elements
                .iter()
                .flat_map(|it| array.scalar.encode(*it)),
        );
        machine.tile.write(address(index, 0), &bytes).unwrap();
    }
    // The code may use the elements that the source reaches, and no others.
    let reached = case
        .after
        .pointers
        .iter()
        .filter_map(|it| Some((it.array, it.reached.clone()?)));
    let results =
        (case.before.len()..arrays.len()).map(|array| (array, 0..arrays[array].elements.len()));
    let bytes = |(array, range): (usize, Range<usize>)| {
        address(array, range.start)..address(array, range.end)
    };
    let (inputs, outputs) = (
        Vec::from_iter(reached.map(bytes)),
        Vec::from_iter(results.map(bytes)),
    );
    machine.run_checked(&inputs, &outputs, Cycles(100_000_000))?;
    for (index, array) in arrays.iter().enumerate() {
        let scalar = array.scalar;
        for (element, &expected) in array.elements.iter().enumerate() {
            let bytes = machine
                .tile
                .read(address(index, element), scalar.bytes())
                .unwrap();
            let found = scalar.decode(bytes);
            // Which NaN an operation gives is not specified.
            if bytes != scalar.encode(expected) && !(expected.is_nan() && found.is_nan()) {
                let offset = address(index, element).0 - memory.0;
                return Err(format!(
                    "the {scalar} at {offset} is {found:?}, and should be {expected:?}"
                ));
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang"]
fn typed_programs_agree_with_the_host_and_are_clean() {
    let (mut calls, mut passes, mut failures) = (0, 0, Vec::new());
    let seeds = seeds("IPU_TYPED_SEEDS", 0..24);
    for seed in seeds.clone() {
        let (source, cases) = program(seed);
        let entries = Vec::from_iter(cases.iter().map(|case| case.entry.clone()));
        for build in Build::pair(seed).into_iter().chain([Build::checking(seed)]) {
            let outcome = build.compile(&source, &entries).and_then(|object| {
                cases.iter().try_for_each(|case| {
                    run(&object, case).map_err(|it| format!("{}: {it}", case.entry))
                })
            });
            if let Err(problem) = outcome {
                failures.push(report(
                    &format!("typed_{seed}"),
                    &source,
                    &format!("{build:?}: {problem}"),
                ));
            }
        }
        calls += cases.len();
        passes += cases.iter().map(|case| case.after.passes).sum::<usize>();
    }
    println!(
        "seeds {seeds:?}: {calls} calls, {passes} passes of loops, {} builds fail",
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passes > calls, "the programs hardly ran");
}
