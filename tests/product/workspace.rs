//! A temporary directory to run commands in, and short ways to the library.

use std::fs;
use std::path::Path;
use std::process::Command;

use ipu_asm::{Image, MemoryFiles, Object, Options};
use ipu_isa::Target;
use serde_json::Value;
use tempfile::TempDir;

pub struct Workspace {
    directory: TempDir,
    has_clang: bool,
}

#[derive(Debug)]
pub struct Finished {
    arguments: String,
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Workspace {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let workspace = Self {
            directory: TempDir::new().unwrap(),
            has_clang: true,
        };
        files
            .iter()
            .for_each(|(name, text)| workspace.write(name, text));
        workspace
    }

    /// The same, as on a host that has no clang and has never had one.
    pub fn without_clang(self) -> Self {
        Self {
            has_clang: false,
            ..self
        }
    }

    /// A command that runs here.
    pub fn launcher(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path());
        if !self.has_clang {
            command.env("IPU_CLANG", "no-such-clang");
        }
        command
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Runs a program with arguments that spaces separate.
    pub fn command(&self, program: &str, arguments: &str) -> Finished {
        let output = self
            .launcher(program)
            .args(arguments.split(' '))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            arguments: arguments.into(),
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    pub fn ipu(&self, arguments: &str) -> Finished {
        self.command(env!("CARGO_BIN_EXE_ipu"), arguments)
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Finished {
        self.ipu(arguments).exits(0)
    }

    /// Runs a command that must fail with this status and this text in its message.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, message: &str) -> Finished {
        self.ipu(arguments).exits(status).says(message)
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status, status,
            "{}: {}{}",
            self.arguments, self.out, self.err
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no `{text}` in:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no `{text}` in:\n{}", self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

#[track_caller]
pub fn object(name: &str, source: &str, target: Target) -> Object {
    let files = MemoryFiles::new().with(name, source);
    match ipu_asm::assemble(name, &files, &Options::new(target)) {
        Ok(assembly) => assembly.object,
        Err(error) => panic!("{error}\n{source}"),
    }
}

/// The address and the whole words of each segment.
pub fn words(image: &Image) -> Vec<(u32, Vec<u32>)> {
    let words = |bytes: &[u8]| {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    };
    image
        .segments()
        .iter()
        .map(|segment| (segment.address.0, words(&segment.bytes)))
        .collect()
}

/// Settings for a property test that gives the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(248);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Has every kind of section, symbol and relocation that source can make, and nested macros.
pub const VARIED: &str = r#".macro inner
  add $m0, $m0, 42
.endm
.macro outer
  inner
  nop
.endm
.section .text.start, "ax"
.align 8
.globl start
.type start, @function
start:
  outer
1:
  { rpt 3, 0 ; fnop }
  { setzi $m1, table + 4 ; setzi $a0, zeros }
  get $m2, $WSR
  brnzdec $m2, 1b
  call $lr, launch
  exitz $mzero
.size start, . - start
.section .text.launch, "ax"
.supervisor
launch:
  run $m0, $m1, table
  br $lr
.weak absent
.section .rodata.table, "a"
.align 4
table:
  .long start, absent, launch@abs19@s2, launch@abs18@s2, table@abs@21
  .quad zeros - 1
  .short table@relative@16@s2, absent
  .byte absent, 1, 2
.section .bss.zeros, "aw", @nobits
.align 8
zeros:
  .zero 24
.section .stack_sizes, "", @progbits
  .long start
"#;
