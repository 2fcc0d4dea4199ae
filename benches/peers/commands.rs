//! The commands for code, as whole processes. A case states its outputs, so a wrong run fails.

use crate::assembler::{FUNCTIONS, OURS, written_out};
use crate::entries::{Entry, Task};
use crate::measure::{IPU, command, time, time_and_read};
use crate::table::Goal;
use crate::{Failure, ROOT};
use ipu_asm::Object;
use std::fs;
use std::path::{Path, PathBuf};

const SMALL_CASE: &str = "examples/axpy/axpy.toml";
const LARGE_CASE: &str = "benches/peers/cases/kernels/amp_f16.toml";
const THERE_AND_BACK: &[&str] = &["--batch", "--ex", "run", "--ex", "reverse-stepi"];

/// A source file, and the number of functions or vertices that it exports.
#[derive(Clone, Copy)]
struct Source {
    input: &'static str,
    file: &'static str,
    text: fn() -> String,
    exports: usize,
}

const ASSEMBLY: [Source; 2] = [
    Source {
        input: "1 function",
        file: "small.S",
        text: || OURS.replace("\\id", "0"),
        exports: 1,
    },
    Source {
        input: "4000 functions",
        file: "large.S",
        text: || written_out(OURS, FUNCTIONS),
        exports: FUNCTIONS,
    },
];

const CPP: [Source; 2] = [
    Source {
        input: "1 vertex",
        file: "small.cpp",
        text: || vertices(1),
        exports: 1,
    },
    Source {
        input: "40 vertices",
        file: "large.cpp",
        text: || vertices(40),
        exports: 40,
    },
];

/// So many copies of the suite's softmax, under different names.
fn vertices(count: usize) -> String {
    let copy =
        |id| include_str!("cases/compiled/softmax.cpp").replace("Softmax", &format!("Softmax{id}"));
    (0..count).map(copy).collect()
}

impl Source {
    /// Makes an object with `ipu asm` or `ipu cc`. Gives the seconds and the object's path.
    fn build(self, verb: &str, directory: &Path) -> Result<(f64, PathBuf), Failure> {
        let source = directory.join(self.file);
        let object = source.with_extension("o");
        fs::write(&source, (self.text)())?;
        fs::write(&object, "")?;
        let seconds = time(command(&[IPU, verb]).arg(source).arg("-o").arg(&object))?;
        self.check(Object::from_elf(&fs::read(&object)?)?.exports().count())?;
        Ok((seconds, object))
    }

    fn disassemble(self, directory: &Path) -> Result<f64, Failure> {
        let (_, object) = self.build("asm", directory)?;
        let (seconds, listing) = time_and_read(command(&[IPU, "disasm"]).arg(object))?;
        // Each function has one exit.
        self.check(String::from_utf8(listing)?.matches("exitz").count())?;
        Ok(seconds)
    }

    fn check(self, found: usize) -> Result<(), Failure> {
        match found == self.exports {
            true => Ok(()),
            false => Err(format!("{} came out as {found}", self.input).into()),
        }
    }
}

/// A command that runs at the top of the repository.
fn on_cases(input: &str, verb: &str, words: &[&[&str]]) -> Task<'static> {
    let (verb, words) = (
        verb.to_owned(),
        Vec::from_iter(words.concat().into_iter().map(str::to_owned)),
    );
    Task::new(input, move || {
        time(command(&[IPU, &verb]).args(&words).current_dir(ROOT))
    })
}

pub fn entries(directory: &Path) -> Vec<Entry<'_>> {
    let entry = |verb: &str, [small, large]: [_; 2], goal| Entry {
        name: format!("ipu {verb}"),
        small,
        large,
        goal,
    };
    let on_case = |verb, options, input, large: &[&str], goal| {
        let small = on_cases("axpy of 13", verb, &[&[SMALL_CASE], options]);
        entry(
            verb,
            [small, on_cases(input, verb, &[large, options])],
            goal,
        )
    };
    let build = |verb, sources: [Source; 2]| {
        let task =
            |source: Source| Task::new(source.input, move || Ok(source.build(verb, directory)?.0));
        entry(verb, sources.map(task), Goal::None)
    };
    let list = |source: Source| Task::new(source.input, move || source.disassemble(directory));
    let at_once = Goal::Under(20.0);
    vec![
        on_case(
            "run",
            &[],
            "2000 matrix products",
            &[LARGE_CASE, "--point", "repeats=2000"],
            at_once,
        ),
        on_case(
            "test",
            &[],
            "the suite's `kernels/`",
            &["benches/peers/cases/kernels"],
            at_once,
        ),
        on_case(
            "debug",
            THERE_AND_BACK,
            "200 matrix products",
            &[LARGE_CASE, "--point", "repeats=200"],
            Goal::None,
        ),
        build("asm", ASSEMBLY),
        build("cc", CPP),
        entry("disasm", ASSEMBLY.map(list), Goal::None),
    ]
}
