//! csmith's programs must give the checksums of a 32-bit native build.
//!
//! `IPU_CSMITH_SEEDS=0..2000` chooses the seeds. Each program runs with and without optimisation,
//! and the targets take turns by the batch.

use std::path::Path;
use std::process::Command;

use ipu_isa::Cycles;

use crate::rig::{Build, Machine, Outcome, report, seeds};

/// The programs in one file. Starting clang costs as much as compiling one.
const BATCH: usize = 8;
/// A program that runs more blocks than this natively is left out. Many never end.
const MOST_BLOCKS: u32 = 1_000_000;
/// Every feature is as by default. The sizes are smaller, so that programs fit a tile.
const CSMITH: &str = "--lang-cpp --cpp11 --concise --no-argc --max-funcs 4 --max-block-depth 4 \
    --max-array-len-per-dim 5";
const NATIVE: &str = "-m32 -malign-double -fsigned-char -std=gnu++17 -fno-exceptions -O0 \
    -fsanitize-coverage=trace-pc,no-prune -fno-sanitize-link-runtime native.cpp -o native";

struct Program {
    /// Also its entry's.
    name: String,
    text: String,
}

#[derive(Clone, Copy)]
enum Native {
    Ended {
        checksum: u32,
        blocks: u32,
    },
    Long,
    /// csmith sometimes writes what is not C++.
    Invalid,
}

fn output(command: &mut Command, directory: &Path) -> Outcome<String> {
    let output = command.current_dir(directory).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(format!(
            "{}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )),
    }
}

/// Whether a program may use a plain pointer to a member of a packed struct, which is undefined and
/// faults on a tile. It may if it takes a member's address, or if one struct holds another.
fn may_misalign(text: &str) -> bool {
    let is_member = |operand: &str| {
        let is_end = |it: char| !it.is_alphanumeric() && !"_[]".contains(it);
        operand
            .trim_start_matches(|it| !is_end(it))
            .starts_with('.')
    };
    let is_nested =
        |line: &str| line.contains("struct S") && line.contains("  f") && line.starts_with(' ');
    text.split('&').skip(1).any(is_member) || text.lines().any(is_nested)
}

impl Program {
    fn new(seed: u64, directory: &Path) -> Self {
        let mut csmith = Command::new("csmith");
        csmith
            .args(CSMITH.split_whitespace())
            .args(["--seed", &seed.to_string()]);
        let name = format!("csmith_{seed}");
        let mut text = format!("namespace seed_{seed} {{\n");
        let written = output(&mut csmith, directory).unwrap();
        let unpacks = may_misalign(&written);
        for line in written.lines() {
            // clang would work out most of a program whose variables are all `static`.
            let variable = line
                .strip_prefix("static ")
                .filter(|it| !it.contains("func_"));
            let is_dropped =
                line.starts_with("#include") || unpacks && line.starts_with("#pragma pack");
            if !is_dropped {
                text += &format!("{}\n", variable.unwrap_or(line));
            }
        }
        text +=
            &format!("extern \"C\" unsigned {name}() {{ main(); return crc32_context; }}\n}}\n");
        Self { name, text }
    }
}

fn source<'a>(programs: impl IntoIterator<Item = &'a Program>) -> String {
    let texts = programs.into_iter().map(|program| program.text.as_str());
    [include_str!("prelude.h")]
        .into_iter()
        .chain(texts)
        .collect()
}

fn run_natively(programs: &[Program], directory: &Path) -> Vec<Native> {
    let calls = String::from_iter(
        programs
            .iter()
            .map(|it| format!("run({}::{});", it.name.replace("csmith", "seed"), it.name)),
    );
    let (source, harness) = (source(programs), include_str!("native.h"));
    let text =
        format!("{source}#define MOST_BLOCKS {MOST_BLOCKS}\n{harness}int main() {{ {calls} }}");
    std::fs::write(directory.join("native.cpp"), text).unwrap();
    let clang = std::env::var("IPU_CLANG").unwrap_or("clang-19".into());
    let mut words = clang.split_whitespace().chain(NATIVE.split_whitespace());
    match output(Command::new(words.next().unwrap()).args(words), directory) {
        Ok(_) => {}
        Err(_) if programs.len() > 1 => {
            return programs
                .chunks(1)
                .flat_map(|one| run_natively(one, directory))
                .collect();
        }
        Err(errors) => {
            assert!(
                errors.contains("native.cpp:"),
                "cannot build for 32 bits: {errors}"
            );
            return vec![Native::Invalid];
        }
    }
    let lines = output(&mut Command::new(directory.join("native")), directory).unwrap();
    let read = |line: &str| match line.split_once(' ') {
        Some((checksum, blocks)) => Native::Ended {
            checksum: checksum.parse().unwrap(),
            blocks: blocks.parse().unwrap(),
        },
        None => Native::Long,
    };
    let results = Vec::from_iter(lines.lines().map(read));
    assert_eq!(results.len(), programs.len());
    results
}

/// A program, its checksum, and the blocks that it runs.
type Expected<'a> = (&'a Program, u32, u32);

fn run_on_tile(cases: &[Expected], build: Build) -> Vec<Outcome<()>> {
    let names = Vec::from_iter(cases.iter().map(|case| case.0.name.clone()));
    let object = match build.compile(&source(cases.iter().map(|case| case.0)), &names) {
        Ok(object) => object,
        Err(problem) if cases.len() == 1 => return vec![Err(problem)],
        Err(_) => {
            return cases
                .chunks(1)
                .flat_map(|one| run_on_tile(one, build))
                .collect();
        }
    };
    let run = |&(program, expected, blocks): &Expected| {
        let deadline = Cycles(1_000_000 + 2000 * u64::from(blocks));
        match Machine::new(&object, &program.name)?.run(deadline)? {
            checksum if checksum == expected => Ok(()),
            checksum => Err(format!(
                "the checksum is {checksum}, and natively {expected}"
            )),
        }
    };
    cases.iter().map(run).collect()
}

#[test]
#[ignore = "needs clang, csmith and a 32-bit C library"]
fn csmith_programs_give_their_native_checksums() {
    let directory = tempfile::tempdir().unwrap();
    let seeds = Vec::from_iter(seeds("IPU_CSMITH_SEEDS", 0..24));
    let [mut agreed, mut failed, mut large, mut long, mut invalid] = [0; 5];
    for batch in seeds.chunk_by(|a, b| a / BATCH as u64 == b / BATCH as u64) {
        let programs = Vec::from_iter(
            batch
                .iter()
                .map(|seed| Program::new(*seed, directory.path())),
        );
        let mut cases = Vec::new();
        for (program, native) in programs
            .iter()
            .zip(run_natively(&programs, directory.path()))
        {
            match native {
                Native::Ended { checksum, blocks } => cases.push((program, checksum, blocks)),
                Native::Long => long += 1,
                Native::Invalid => invalid += 1,
            }
        }
        let (mut is_right, mut fits) = (vec![true; cases.len()], vec![true; cases.len()]);
        for build in Build::pair(batch[0] / BATCH as u64) {
            for (index, outcome) in run_on_tile(&cases, build).into_iter().enumerate() {
                if let Err(problem) = outcome {
                    if !build.optimize && problem.contains("the code takes") {
                        fits[index] = false;
                        continue;
                    }
                    let program = cases[index].0;
                    report(
                        &program.name,
                        &source([program]),
                        &format!("{build:?}: {problem}"),
                    );
                    is_right[index] = false;
                }
            }
        }
        for verdict in is_right.into_iter().zip(fits) {
            *match verdict {
                (true, true) => &mut agreed,
                (true, false) => &mut large,
                (false, _) => &mut failed,
            } += 1;
        }
        let last = batch[batch.len() - 1];
        println!(
            "to seed {last}: {agreed} agree, {failed} fail, {large} fit only when optimised, \
             {long} run long, {invalid} are not C++"
        );
    }
    assert_eq!(failed, 0);
    assert!(agreed > large + long + invalid, "too few programs ran");
}
