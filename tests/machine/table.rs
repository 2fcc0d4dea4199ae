//! Runs tables of instruction tests. A row is `state before | code | what changes`.
//!
//! A state is a list of `place=value`. A place is a register (`m0`, `a7`), an accumulator (`acc2`),
//! a word of memory (`[0x80000]`) or a worker's CSR (`$TAS`); further values after commas go to the
//! places that follow. A value is an integer, a float, `nan` (any quiet NaN) or `snan`, and `~2`
//! after it allows two units in the last place. `fault=NAME` expects that fault.
//!
//! Whatever a row does not list must not change. Registers start with junk, the rest with zero, and
//! the code is at 0x4c000 on ipu21. A worker's row runs on one worker alone and on all six.

use std::collections::BTreeMap;

use ipu_emulator::Context;
use ipu_isa::{Address, Csr, Form, Mode, Register};

use crate::harness::{Machine, Program, Run, SUPERVISOR, worker};

const QUIET_NAN: u32 = 0x7fc0_0000;
const CSRS: [Csr; 3] = [Csr::FpSts, Csr::FpCtl, Csr::Tas];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    M(u8),
    A(u8),
    Accumulator(u8),
    /// An index into [`CSRS`].
    Csr(usize),
    Word(Address),
}

impl Place {
    /// The place `step` after the one that `name` spells.
    fn parse(name: &str, step: u8) -> Self {
        let number = |digits: &str| digits.parse::<u8>().expect(name) + step;
        if let Some(address) = name.strip_prefix('[') {
            Self::Word(Address(bits(address.trim_end_matches(']'))) + 4 * u32::from(step))
        } else if let Some(csr) = name.strip_prefix('$') {
            Self::Csr(
                CSRS.iter()
                    .position(|known| known.name() == csr)
                    .expect(name),
            )
        } else if let Some(digits) = name.strip_prefix("acc") {
            Self::Accumulator(number(digits))
        } else if let Some(digits) = name.strip_prefix('a') {
            Self::A(number(digits))
        } else {
            Self::M(number(name.strip_prefix('m').expect(name)))
        }
    }

    /// Every place of a context, apart from memory.
    fn all(context: Context) -> Vec<Self> {
        let mut places: Vec<_> = (0..12).map(Self::M).collect();
        if context != SUPERVISOR {
            places.extend((0..8).map(Self::A));
            places.extend((0..32).map(Self::Accumulator));
            places.extend((0..CSRS.len()).map(Self::Csr));
        }
        places
    }

    fn read(self, machine: &Machine, context: Context) -> u32 {
        match self {
            Self::M(n) => machine.tile.register(context, Register::m(n)),
            Self::A(n) => machine.tile.register(context, Register::a(n)),
            Self::Accumulator(n) => machine.tile.accumulators(context)[usize::from(n)],
            Self::Csr(index) => machine.tile.csr(context, CSRS[index]).unwrap(),
            Self::Word(address) => machine.words(address, 1)[0],
        }
    }

    fn write(self, machine: &mut Machine, context: Context, value: u32) {
        match self {
            Self::M(n) => machine.tile.set_register(context, Register::m(n), value),
            Self::A(n) => machine.tile.set_register(context, Register::a(n), value),
            Self::Accumulator(n) => {
                let mut all = machine.tile.accumulators(context);
                all[usize::from(n)] = value;
                machine.tile.set_accumulators(context, all);
            }
            Self::Csr(index) => machine.tile.set_csr(context, CSRS[index], value),
            Self::Word(address) => machine.set_words(address, &[value]),
        }
    }
}

fn bits(text: &str) -> u32 {
    match (text, text.strip_prefix("0x"), text.parse::<i64>()) {
        ("nan", ..) => QUIET_NAN,
        ("snan", ..) => 0x7f80_0001,
        (_, Some(hex), _) => u32::from_str_radix(hex, 16).expect(text),
        (_, _, Ok(integer)) => integer as u32,
        _ => text.parse::<f32>().expect(text).to_bits(),
    }
}

fn accepts(expected: &str, found: u32) -> bool {
    match expected.split_once('~') {
        Some((value, ulps)) => bits(value).abs_diff(found) <= bits(ulps),
        None if expected == "nan" => found & QUIET_NAN == QUIET_NAN,
        None => bits(expected) == found,
    }
}

#[derive(Default)]
struct State<'a> {
    values: BTreeMap<Place, &'a str>,
    fault: Option<&'a str>,
}

impl<'a> State<'a> {
    fn parse(text: &'a str) -> Self {
        let mut state = Self::default();
        for item in text.split_whitespace() {
            match item.split_once('=').expect(item) {
                ("fault", name) => state.fault = Some(name),
                (name, values) => {
                    let placed = (0..).map(|step| Place::parse(name, step));
                    state.values.extend(placed.zip(values.split(',')));
                }
            }
        }
        state
    }
}

struct Row<'a> {
    line: usize,
    before: State<'a>,
    code: &'a str,
    after: State<'a>,
}

fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    let lines = (1..).zip(text.lines());
    lines
        .filter(|(_, text)| !text.is_empty() && !text.starts_with('#'))
        .map(|(line, text)| {
            let [before, code, after] = text.split('|').collect::<Vec<_>>()[..] else {
                panic!("line {line} does not have three columns");
            };
            Row {
                line,
                before: State::parse(before),
                code: code.trim(),
                after: State::parse(after),
            }
        })
}

impl Row<'_> {
    fn program(&self, mode: Mode) -> Program {
        match mode {
            Mode::Worker => Program::worker(self.code),
            Mode::Supervisor => Program::supervisor(self.code, ""),
        }
    }

    fn prepare(&self, program: &Program, contexts: &[Context]) -> Machine {
        let mut machine = program.machine();
        for &context in contexts {
            machine = machine.start(context, program.start());
            for place in Place::all(context) {
                let junk = match place {
                    Place::M(10) if context == SUPERVISOR => continue,
                    Place::M(n) => 0x5a5a_5a00 + u32::from(n),
                    Place::A(n) => 0x4b4b_4b00 + u32::from(n),
                    _ => continue,
                };
                place.write(&mut machine, context, junk);
            }
            for (place, value) in &self.before.values {
                place.write(&mut machine, context, bits(value));
            }
        }
        machine
    }

    /// How the run differs from what the row expects.
    fn differences(&self, before: &Machine, run: &Run, contexts: &[Context]) -> Vec<String> {
        let mut differences = Vec::new();
        let fault = run.fault().map(|(kind, ..)| kind.to_string());
        if fault.as_deref() != self.after.fault {
            differences.push(format!("the fault is {fault:?}"));
        }
        // The first context's fault stops the tile before the others reach theirs.
        let checked = if fault.is_some() {
            &contexts[..1]
        } else {
            contexts
        };
        let stored = before.differing_words(&run.machine);
        for &context in checked {
            let mut places = Place::all(context);
            places.extend(stored.iter().copied().map(Place::Word));
            places.extend(self.after.values.keys());
            places.sort_unstable();
            places.dedup();
            for place in places {
                let found = place.read(&run.machine, context);
                let right = match self.after.values.get(&place) {
                    Some(expected) => accepts(expected, found),
                    None => found == place.read(before, context),
                };
                if !right {
                    let float = f32::from_bits(found);
                    differences.push(format!("{place:?} of {context} is {found:#x} ({float:e})"));
                }
            }
        }
        differences
    }
}

/// The sets of contexts that run a row.
fn crews(mode: Mode) -> Vec<Vec<Context>> {
    match mode {
        Mode::Worker => vec![vec![worker(3)], (0..6).map(worker).collect()],
        Mode::Supervisor => vec![vec![SUPERVISOR]],
    }
}

/// A line for each row that fails.
fn failures(text: &str, modes: &[Mode]) -> Vec<String> {
    let mut failures = Vec::new();
    for row in rows(text) {
        let failure = modes.iter().find_map(|&mode| {
            let program = row.program(mode);
            crews(mode).iter().find_map(|contexts| {
                let before = row.prepare(&program, contexts);
                let differences = row.differences(&before, &before.clone().run(), contexts);
                (!differences.is_empty()).then(|| differences.join("; "))
            })
        });
        failures.extend(failure.map(|why| format!("line {}: {}\n    {why}", row.line, row.code)));
    }
    failures
}

/// Runs every row in each of the modes, and reports all that fail.
pub fn check(name: &str, text: &str, modes: &[Mode]) {
    let failures = failures(text, modes);
    assert!(
        failures.is_empty(),
        "in tables/{name}.txt:\n{}",
        failures.join("\n")
    );
}

/// The forms that the rows execute without a fault.
pub fn forms(text: &str, mode: Mode) -> Vec<&'static Form> {
    let run = |row: Row| {
        row.prepare(&row.program(mode), &crews(mode)[0])
            .run()
            .forms()
    };
    rows(text).flat_map(run).collect()
}

#[test]
fn a_row_fails_on_any_change_that_it_does_not_list() {
    let wrong = "\
                   | setzi $m0, 1         | m0=2
                   | setzi $m0, 0         |
        a0=2.0     | f32mac $a0, $a0      |
        a0=snan    | f32mac $a0, $a0      | acc0=nan
        m1=0x80000 | st32 $m1, $m1, 0     |
        m1=1       | ld32 $m0, $m1, 0     |
                   | nop                  | fault=FP
        a1=snan    | mov $a0, $a1         | a0=nan
        a1=nan     | mov $a0, $a1         | a0=1.0~2";
    assert_eq!(
        failures(wrong, &[Mode::Worker]).len(),
        wrong.lines().count()
    );
}
