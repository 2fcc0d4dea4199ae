//! Stops random C++ programs at random lines, and holds the variables that the debugger shows
//! against those that a native build prints.
//!
//! A stop must show the variables of one run of its line. Without optimisation they are all there,
//! and a breakpoint shows them as the line starts. Elsewhere each may also be as the line ends.

mod generate;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use generate::{Generator, LENGTH};
use ipu_asm::MemoryFiles;
use ipu_devtools::debug::inspect::{ExprError, Format};
use ipu_devtools::debug::{Checks, Direction, Location, Session, StepKind, StopReason};
use ipu_devtools::{Case, Program};
use rayon::prelude::*;

/// The share of the values in scope that optimised code must show.
const LEAST_SHOWN: f64 = 0.15;
/// The most stops at breakpoints in one run, and the instructions that are stepped after each.
const STOPS: usize = 25;
const STEPS: usize = 6;

/// The value of each number in scope, by an expression for it.
type Values = Vec<(String, String)>;

/// For each line, the values before and after each of its runs.
type Trace = BTreeMap<u32, Vec<[Values; 2]>>;

fn native_trace(source: &str) -> Trace {
    let directory = tempfile::tempdir().unwrap();
    let [path, program] = ["native.cpp", "native"].map(|it| directory.path().join(it));
    std::fs::write(&path, source).unwrap();
    let mut compile = Command::new("c++");
    compile.args(["-std=c++17", "-w", "-ffp-contract=off", "-o"]);
    let built = compile
        .args([&program, &path])
        .output()
        .expect("the test needs `c++`");
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success());
    let mut trace = Trace::new();
    for line in String::from_utf8(output.stdout).unwrap().lines().skip(1) {
        let words = Vec::from_iter(line.split(' '));
        let pairs = words[2..].iter().map(|it| it.split_once('=').unwrap());
        let values: Values = pairs
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let runs = trace.entry(words[1].parse().unwrap()).or_default();
        match words[0] {
            "<" => runs.push([values.clone(), values]),
            _ => runs.last_mut().unwrap()[1] = values,
        }
    }
    trace
}

fn is_same(shown: &str, native: &str) -> bool {
    let shown = match shown {
        "false" | "RED" => "0",
        "true" | "GREEN" => "1",
        "BLUE" => "2",
        "GREY" => "3",
        number => number,
    };
    match (shown.parse::<i64>(), native.parse::<i64>()) {
        (Ok(shown), Ok(native)) => shown == native,
        _ => shown.parse::<f32>() == Ok(native.parse().unwrap()),
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    frames: usize,
    in_scope: usize,
    shown: usize,
}

struct Run<'a> {
    session: Session,
    trace: &'a Trace,
    is_optimised: bool,
    /// For each line, its run that the last breakpoint there matched.
    progress: BTreeMap<u32, usize>,
    tally: Tally,
}

impl<'a> Run<'a> {
    fn new(source: &str, trace: &'a Trace, level: u32) -> Self {
        let words = Vec::from_iter((1..=LENGTH).map(|it| 1_000_003 * it));
        let reals = Vec::from_iter(0..LENGTH);
        let case = format!(
            "sources = ['k.cpp']\nvertex = 'K'\noptimize = {level}\n[fields]\n\
             words = {{ data = {words:?} }}\nreals = {{ data = {reals:?} }}"
        );
        let files = MemoryFiles::new()
            .with("k.cpp", source)
            .with("case.toml", case);
        let case = Case::read("case.toml", &files).unwrap_or_else(|it| panic!("{it}"));
        let program = Program::build(&case, &files).unwrap_or_else(|it| panic!("{it}"));
        Self {
            session: Session::load(&case, &program, Arc::new(files), Checks::Off).unwrap(),
            trace,
            is_optimised: level > 0,
            progress: BTreeMap::new(),
            tally: Tally::default(),
        }
    }

    fn explore(&mut self, lines: &[u32]) -> Result<(), String> {
        for &line in lines {
            // The optimiser may leave no code from a line on.
            _ = self
                .session
                .break_at(&Location::Line(Some("k.cpp".into()), line));
        }
        for _ in 0..STOPS {
            match self.session.resume(Direction::Forward).reason {
                StopReason::Breakpoint(_) => self.check_frames(true)?,
                StopReason::Finished => break,
                other => return Err(format!("it stopped with {other:?}")),
            }
            for _ in 0..STEPS {
                let stop = self.session.step(StepKind::Instruction, Direction::Forward);
                match stop.map(|it| it.reason) {
                    Ok(StopReason::Arrived | StopReason::Breakpoint(_)) => {
                        self.check_frames(false)?
                    }
                    _ => return Ok(()),
                }
            }
        }
        Ok(())
    }

    fn check_frames(&mut self, is_at_breakpoint: bool) -> Result<(), String> {
        for index in 0..self.session.frames(self.session.selected()).count() {
            self.session.select_frame(index).unwrap();
            self.check_frame(is_at_breakpoint && index == 0 && !self.is_optimised)?;
        }
        Ok(())
    }

    fn check_frame(&mut self, is_at_start: bool) -> Result<(), String> {
        let view = self.session.view();
        let scope = view.scope();
        let frames = self.session.info().image.frames_at(scope.pc);
        let line = frames
            .get(scope.inline_depth)
            .and_then(|it| it.line.as_ref());
        let Some((&line, runs)) = line.and_then(|it| self.trace.get_key_value(&it.line)) else {
            return Ok(());
        };
        let at = format!(
            "at line {line}, {}, cycle {}",
            scope.pc,
            self.session.cycle()
        );
        let mut shown = Vec::new();
        for (index, (name, _)) in runs[0][0].iter().enumerate() {
            match view.evaluate(&name.parse().unwrap(), Format::Natural) {
                Ok(it) if it.value != "<optimised away>" => shown.push((index, it.value)),
                Ok(_) | Err(ExprError::Gone(_)) if self.is_optimised => {}
                other => return Err(format!("{at}, `{name}` is missing: {other:?}")),
            }
        }
        let misfits = |run: &[Values; 2]| {
            let ends = &run[..if is_at_start { 1 } else { 2 }];
            let wrong = shown
                .iter()
                .filter(|(at, value)| !ends.iter().any(|it| is_same(value, &it[*at].1)));
            Vec::from_iter(wrong.map(|(at, value)| format!("{:?} shows {value}", run[0][*at])))
        };
        let progress = self.progress.entry(line).or_default();
        let Some(skipped) = runs[*progress..]
            .iter()
            .position(|it| misfits(it).is_empty())
        else {
            let nearest = runs[*progress..].iter().map(misfits).min_by_key(Vec::len);
            return Err(format!("{at}, {}", nearest.unwrap().join(", ")));
        };
        *progress += if is_at_start { skipped } else { 0 };
        self.tally.frames += 1;
        self.tally.in_scope += runs[0][0].len();
        self.tally.shown += shown.len();
        Ok(())
    }
}

/// The tallies without and with optimisation.
fn check(seed: u64) -> [Result<Tally, String>; 2] {
    let mut program = Generator::new(seed);
    let (source, trace) = (program.source.join("\n"), native_trace(&program.native));
    let lines = Vec::from_iter(trace.keys().copied().filter(|_| program.below(3) == 0));
    [0, 2].map(|level| {
        let mut run = Run::new(&source, &trace, level);
        run.explore(&lines).map(|()| run.tally).map_err(|problem| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("values{seed}.cpp"));
            std::fs::write(&path, &source).unwrap();
            format!("{} at -O{level}: {problem}", path.display())
        })
    })
}

#[test]
#[ignore = "needs clang and a native C++ compiler"]
fn every_variable_shown_has_its_value_in_the_source() {
    let seeds = std::env::var("IPU_VALUE_SEEDS").unwrap_or("0..12".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("IPU_VALUE_SEEDS is a range, such as 0..300");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let outcomes: Vec<_> = seeds.into_par_iter().map(check).collect();
    let [plain, optimised] = [0, 1].map(|level| {
        let tallies = outcomes.iter().filter_map(|it| it[level].as_ref().ok());
        tallies.fold(Tally::default(), |sum, it| Tally {
            frames: sum.frames + it.frames,
            in_scope: sum.in_scope + it.in_scope,
            shown: sum.shown + it.shown,
        })
    });
    println!("-O0: {plain:?}\n-O2: {optimised:?}");
    let problems = Vec::from_iter(outcomes.into_iter().flatten().filter_map(Result::err));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(plain.shown > 0);
    assert!(optimised.shown as f64 > LEAST_SHOWN * optimised.in_scope as f64);
}
