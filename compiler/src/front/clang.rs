//! Stock clang as a front end for the tile: its flags, and its runs through the cache.

use std::ffi::OsString;
use std::time::Duration;
use std::{env, fs};

use ipu_asm::Diagnostic;
use ipu_isa::Target;

use super::cache::{Cache, Key};
use super::copy::Copy;
use super::process::{self, MEMORY_GIB, Outcome};
use super::sources::Sources;
use super::{Error, ErrorKind, Options, messages, search};

const INSTALL: &str = "install it with `sudo apt install clang-19` or `brew install llvm`, \
                       or set IPU_CLANG to its command";

/// The most text that clang may write, before and after translation.
const PREPROCESSED_MIB: u64 = 32;
const IR_MIB: u64 = 256;

/// Of the targets that stock clang has, only ARM's gives every type the tile's size and alignment.
const EVERY_RUN: &str = "--target=armv7a-none-eabihf -mfloat-abi=hard -std=gnu++17 -fsigned-char \
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-c++-static-destructors -fno-math-errno \
    -ffp-contract=off -flax-vector-conversions=none -fno-stack-protector -Xclang -fnative-half-type \
    -fno-color-diagnostics -fno-caret-diagnostics -fno-crash-diagnostics -Qunused-arguments";

/// Each version takes one of these, to pass a `half` as it is.
const HALF_ARGUMENTS: [&str; 2] = [
    "-fnative-half-arguments-and-returns",
    "-fallow-half-arguments-and-returns",
];

/// The date and time are those that mean "unknown", since a result may come from the cache.
const PREPROCESS: &[&str] = &[
    "-E",
    "-xc++",
    "-nostdlibinc",
    "-nostdinc++",
    "-Wno-asm-operand-widths",
    "-Wno-builtin-macro-redefined",
    "-D__DATE__=\"??? ?? ????\"",
    "-D__TIME__=\"??:??:??\"",
    "-D__TIMESTAMP__=\"??? ??? ?? ??:??:?? ????\"",
];

const TO_IR: &str = "-xc++-cpp-output - -S -emit-llvm -o - -gdwarf-5 -fdebug-compilation-dir=. \
    -fno-access-control -Wno-register";

/// Describes every type, and leaves every definition as it is.
pub const SURVEY: &str = "-fstandalone-debug -fno-eliminate-unused-debug-types \
    -Xclang -debug-forward-template-params -Xclang -disable-llvm-passes";

/// Vectorising is the back end's work, and a loop must not turn into a call.
pub const OPTIMISE: &str = "-O2 -fno-vectorize -fno-slp-vectorize -mllvm -disable-loop-idiom-all \
    -fstandalone-debug";

/// Leaves the IR as it is before LLVM sees it, and describes every type in use.
pub const UNTOUCHED: &str = "-fstandalone-debug -Xclang -disable-llvm-passes";

/// What a run that succeeded wrote.
#[derive(Debug)]
pub struct Output {
    pub text: String,
    /// Its warnings, as clang prints them.
    pub messages: String,
}

/// A clang that works.
#[derive(Debug)]
pub struct Clang {
    /// The program, its own arguments, and ours for every run.
    command: Vec<OsString>,
    /// Stands for the command and the files that it names.
    pub key: Key,
    /// Its major version.
    pub version: u32,
    /// The macros by which it would pass for ARM's compiler.
    arm_macros: Vec<String>,
    cache: Cache,
    time_limit: Duration,
}

impl Clang {
    /// The clang of the options, or else of `IPU_CLANG`, or else the first on the path that works.
    pub fn find(options: &Options) -> Result<Self, Error> {
        let missing = |message| ErrorKind::NoClang.with(Diagnostic::error(message).help(INSTALL));
        let chosen = options.clang.clone().or(env::var_os("IPU_CLANG"));
        let commands: Box<dyn Iterator<Item = _>> = match chosen.filter(|it| !it.is_empty()) {
            None => Box::new(search::installed()),
            Some(chosen) => Box::new(std::iter::once(search::named(&chosen).ok_or_else(
                || {
                    missing(format!(
                        "compiling C++ needs clang, and there is no `{}`",
                        chosen.display()
                    ))
                },
            )?)),
        };
        let mut problem = None;
        for command in commands {
            match Self::probe(&command, options) {
                Ok(clang) => return Ok(clang),
                Err(why) => {
                    let name = command.join(" ".as_ref());
                    problem.get_or_insert(format!("`{}` {why}", name.display()));
                }
            }
        }
        let problem = problem.unwrap_or("there is none on the path".into());
        Err(missing(format!(
            "compiling C++ needs clang {} or later, and {problem}",
            search::OLDEST
        )))
    }

    /// Learns its flags and version from the macros that it predefines.
    fn probe(program: &[OsString], options: &Options) -> Result<Self, String> {
        let files = Vec::from_iter(program.iter().map(|word| {
            let about = fs::metadata(word).ok()?;
            Some((
                fs::canonicalize(word).ok(),
                about.len(),
                about.modified().ok(),
            ))
        }));
        let mut clang = Self {
            command: program.into(),
            key: Key::of((program, files, EVERY_RUN)),
            version: 0,
            arm_macros: Vec::new(),
            cache: Cache::new(options.cache.as_deref()),
            time_limit: super::options::TIME_LIMIT,
        };
        clang.command.extend(words(EVERY_RUN));
        let ask = |flag| {
            let flags = words(&format!("-Xclang {flag} -E -dM -xc++ -"));
            let none = Sources::default();
            let macros = conclude(clang.run(&flags, "", PREPROCESSED_MIB, &none)?, "", &none)?.text;
            Ok(format!("{flag}\n{macros}"))
        };
        let [new, old] = HALF_ARGUMENTS;
        let answer = (clang
            .cache
            .text(clang.key, || ask(old).or_else(|_: Error| ask(new))))
        .map_err(|error| format!("fails: {}", error.diagnostics[0].message))?;
        let mut lines = answer.lines();
        clang
            .command
            .extend(["-Xclang", lines.next().unwrap_or(new)].map(OsString::from));
        for (name, value) in lines.filter_map(|it| it.strip_prefix("#define ")?.split_once(' ')) {
            if name == "__clang_major__" {
                clang.version = value.parse().unwrap_or(0);
            } else if ["__ARM", "__arm", "__APCS", "__VFP", "__THUMB"]
                .iter()
                .any(|it| name.starts_with(it))
            {
                clang.arm_macros.push(name.into());
            }
        }
        clang.time_limit = options.time_limit;
        match clang.version {
            0 => Err("is not clang".into()),
            search::OLDEST.. => Ok(clang),
            version => Err(format!("is version {version}")),
        }
    }

    /// Preprocesses a copy of the sources, so that clang sees just what the cache's key covers.
    pub fn preprocess(&self, sources: &Sources, options: &Options) -> Result<Output, Error> {
        let mut flags = Vec::from_iter(PREPROCESS.iter().map(OsString::from));
        flags.extend(
            self.arm_macros
                .iter()
                .map(|name| format!("-U{name}").into()),
        );
        let defines = predefined(options.target).chain(options.defines.clone());
        flags.extend(defines.map(|definition| format!("-D{definition}").into()));
        // How the copy is made bears on the output too.
        let key = Key::of((
            &flags,
            sources.key(),
            env!("IPU_HEADERS"),
            include_str!("copy.rs"),
        ));
        self.cached(key, || {
            let copy = Copy::of(sources)?;
            let arguments = [&flags[..], &copy.arguments].concat();
            let (is_good, mut output) = self.run(&arguments, "", PREPROCESSED_MIB, sources)?;
            for text in [&mut output.text, &mut output.messages] {
                *text = copy.hide_directory(text);
            }
            conclude((is_good, output), "", sources)
        })
    }

    /// The IR of preprocessed text.
    pub fn translate(&self, flags: &str, text: &str, sources: &Sources) -> Result<Output, Error> {
        self.emit_ir(&format!("{flags} {TO_IR}"), text, sources)
    }

    /// Runs LLVM's passes on IR.
    pub fn transform(&self, flags: &str, ir: &str, sources: &Sources) -> Result<Output, Error> {
        self.emit_ir(&format!("{flags} -xir - -S -emit-llvm -o -"), ir, sources)
    }

    fn emit_ir(&self, flags: &str, text: &str, sources: &Sources) -> Result<Output, Error> {
        let flags = words(flags);
        self.cached(Key::of((&flags, text)), || {
            conclude(self.run(&flags, text, IR_MIB, sources)?, text, sources)
        })
    }

    fn cached(
        &self,
        key: Key,
        run: impl FnOnce() -> Result<Output, Error>,
    ) -> Result<Output, Error> {
        let joined = || run().map(|it| format!("{}\0{}", it.messages.replace('\0', ""), it.text));
        let both = self
            .cache
            .text(Key::of((self.key, &self.command, key)), joined)?;
        let (messages, text) = both.split_once('\0').unwrap_or_default();
        Ok(Output {
            text: text.into(),
            messages: messages.into(),
        })
    }

    /// Gives whether the run succeeded, and what it wrote.
    fn run(
        &self,
        flags: &[OsString],
        input: &str,
        most_mib: u64,
        sources: &Sources,
    ) -> Result<(bool, Output), Error> {
        let outcome = process::run(
            &[&self.command, flags].concat(),
            input,
            self.time_limit,
            most_mib << 20,
        )
        .map_err(|error| ErrorKind::Io.saying(format!("cannot run clang: {error}")))?;
        let is_out_of_memory = |messages: &str| {
            let signs = ["LLVM ERROR: out of memory", "std::bad_alloc"];
            signs.iter().any(|sign| messages.contains(sign))
        };
        let limit = match outcome {
            Outcome::Ended {
                status,
                output: text,
                mut messages,
            } if status.success() || !is_out_of_memory(&messages) => {
                if !status.success() && !messages.contains("error: ") {
                    let first = messages.lines().next().map(|line| format!(": {line}"));
                    messages = format!(
                        "error: clang ended with {status}{}",
                        first.unwrap_or_default()
                    );
                }
                return Ok((status.success(), Output { text, messages }));
            }
            Outcome::Ended { .. } => format!("{MEMORY_GIB} GiB of memory"),
            Outcome::OutOfTime => format!("{:?}", self.time_limit),
            Outcome::TooMuchOutput => format!("{most_mib} MiB of output"),
        };
        let message = format!(
            "compiling {} was stopped at the limit of {limit}",
            sources.name()
        );
        let help = "look for a macro, a template, a constant or an unrolled loop that runs away";
        Err(ErrorKind::Invalid.with(Diagnostic::error(message).help(help)))
    }
}

fn conclude(
    (is_good, output): (bool, Output),
    input: &str,
    sources: &Sources,
) -> Result<Output, Error> {
    match is_good {
        true => Ok(output),
        false => Err(Error::invalid(messages::read(
            &output.messages,
            input,
            sources,
        ))),
    }
}

fn words(flags: &str) -> Vec<OsString> {
    flags.split_whitespace().map(OsString::from).collect()
}

/// The macros of Graphcore's compiler, which are those with reserved names.
fn predefined(target: Target) -> impl Iterator<Item = String> {
    let macros = ipu_asm::sdk_constants(target).filter(|it| it.0.starts_with("__"));
    macros.map(|(name, value)| format!("{name}={value}"))
}
