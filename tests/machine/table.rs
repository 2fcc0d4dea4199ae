//! Runs tables of instruction tests. A row is `state before | code | what changes`.
//!
//! Whatever a row does not list must not change. Registers and the random number generator start
//! with junk and the rest with zero, and the code is at the start of memory. A worker's row runs on
//! one worker alone and on all six.

use ipu_emulator::Context;
use ipu_isa::{AmpFlags, Form, Mode, Target};

use crate::harness::{Machine, Program, Run, SUPERVISOR, TARGET, worker};
use crate::state::{GENERATOR, Place, State, accepts, bits};

/// The generator after one instruction, which takes two steps (manual, listing 2.11).
fn after_draw(words: [u32; 4]) -> [u32; 4] {
    let [mut s0, mut s1] = [0, 2].map(|i| u64::from(words[i]) | u64::from(words[i + 1]) << 32);
    for _ in 0..2 {
        s1 ^= s0;
        s0 = s0.rotate_left(55) ^ s1 ^ s1 << 14;
        s1 = s1.rotate_left(36);
    }
    [s0, s0 >> 32, s1, s1 >> 32].map(|word| word as u32)
}

/// Fills in the AMP flags (`E4_P0`) and SLIC flags (`E4_W1_P0`) that the code names.
fn with_flags(code: &str) -> String {
    let mut names = Vec::new();
    for (engines, n) in (1..=4).flat_map(|engines| (0..8).map(move |n| (engines, n))) {
        let (word, phase) = (n / 2, n % 2);
        names.push((format!("E{engines}_P{n}"), AmpFlags::amp(engines, n)));
        names.push((
            format!("E{engines}_W{word}_P{phase}"),
            AmpFlags::slic(engines, word, phase),
        ));
    }
    names.iter().fold(code.to_owned(), |code, (name, flags)| {
        code.replace(name, &flags.0.to_string())
    })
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
    fn target(&self) -> Target {
        self.before.target.unwrap_or(TARGET)
    }

    fn program(&self, mode: Mode) -> Program {
        let code = with_flags(self.code);
        match mode {
            Mode::Worker => Program::worker_on(self.target(), &code),
            Mode::Supervisor => Program::supervisor_on(self.target(), &code, ""),
        }
    }

    fn prepare(&self, program: &Program, contexts: &[Context]) -> Machine {
        let mut machine = program.machine();
        for &context in contexts {
            machine = machine.start(context, program.start());
            for place in Place::all(self.target(), context) {
                let junk = match place {
                    Place::M(10) if context == SUPERVISOR => continue,
                    Place::M(n) => 0x5a5a_5a00 + u32::from(n),
                    Place::A(n) => 0x4b4b_4b00 + u32::from(n),
                    Place::Csr(n) if GENERATOR.contains(&place) => 0x3c3c_3c00 + n as u32,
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
            let generator = || {
                let start = GENERATOR.map(|place| place.read(before, context));
                (0..self.after.draws).fold(start, |words, _| after_draw(words))
            };
            let mut places = Place::all(self.target(), context);
            places.extend(stored.iter().copied().map(Place::Word));
            places.extend(self.after.values.keys());
            places.sort_unstable();
            places.dedup();
            for place in places {
                let found = place.read(&run.machine, context);
                let right = match self.after.values.get(&place) {
                    Some(expected) => accepts(expected, found),
                    None => match GENERATOR.iter().position(|&word| word == place) {
                        Some(index) => found == generator()[index],
                        None => found == place.read(before, context),
                    },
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

/// The forms that the rows execute.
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
                   | urand32 $azero       |
                   | fnop                 | draws=1
        a1=1:2     | mov $a0, $a1         | a0=2:1
        m1=1       | ld32 $m0, $m1, 0     |
                   | nop                  | fault=FP
        a1=snan    | mov $a0, $a1         | a0=nan
        a1=nan     | mov $a0, $a1         | a0=1.0~2";
    assert_eq!(
        failures(wrong, &[Mode::Worker]).len(),
        wrong.lines().count()
    );
}
