//! Compiles C++ functions and runs them on a worker.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use ipu_asm::{Image, LinkOptions, MemoryFiles, Object, link};
use ipu_check::{Call, Checker, Field, Operand, Vertex, Workspace};
use ipu_compiler::{Options, Unit, Wanted};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::abi::{Access, VertexKind};
use ipu_isa::{Address, BANK_BYTES, Cycles, Register, RegisterGroup, Target};

/// What went wrong, for a person to read.
pub type Outcome<T> = Result<T, String>;

const WORKER: Context = Context::WORKERS[0];

/// The seeds that an environment variable gives as `first..end`, or else the usual ones.
pub fn seeds(variable: &str, usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var(variable) else {
        return usual;
    };
    let range = text
        .split_once("..")
        .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.unwrap_or_else(|| panic!("{variable} must be a range, such as 100..200"))
}

/// Saves the source of a program that failed, prints why, and returns the same.
pub fn report(name: &str, source: &str, problem: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.cpp"));
    std::fs::write(&path, source).unwrap();
    let report = format!("{}: {problem}", path.display());
    println!("{report}");
    report
}

/// One way to compile.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub target: Target,
    pub optimize: bool,
    pub check_locals: bool,
}

impl Build {
    /// With and without optimisation, on each target in turn as `number` grows.
    pub fn pair(number: u64) -> [Self; 2] {
        let target = Target::ALL[number as usize % Target::ALL.len()];
        [true, false].map(|optimize| Self {
            target,
            optimize,
            check_locals: false,
        })
    }

    /// The optimised one of that pair, as a checking build.
    pub fn checking(number: u64) -> Self {
        Self {
            check_locals: true,
            ..Self::pair(number)[0]
        }
    }

    /// Compiles these `extern "C"` functions. Nothing is left in the user's cache.
    pub fn compile(self, source: &str, functions: &[String]) -> Outcome<Object> {
        thread_local!(static CACHE: tempfile::TempDir = tempfile::tempdir().unwrap());
        let mut options = Options::new(self.target)
            .optimize(self.optimize)
            .check_locals(self.check_locals);
        options.cache = Some(CACHE.with(|cache| cache.path().into()));
        let files = MemoryFiles::new().with("program.cpp", source);
        let wanted = Vec::from_iter(functions.iter().cloned().map(Wanted::Symbol));
        let compile = || Unit::open("program.cpp", &files, &options)?.compile(&wanted);
        match catch_unwind(AssertUnwindSafe(compile)) {
            Ok(Ok(compiled)) => Ok(compiled.object),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err("the compiler panicked".into()),
        }
    }
}

/// A tile that is about to call a function. Its one argument is the address of some free memory.
pub struct Machine {
    pub tile: Tile,
    pub memory: Address,
    image: Image,
    stack: Range<Address>,
}

impl Machine {
    pub fn new(object: &Object, function: &str) -> Outcome<Self> {
        let options = LinkOptions::new().entry(function);
        let image = link(std::slice::from_ref(object), &options).map_err(|it| it.to_string())?;
        // A load faults in memory that instructions are being fetched from.
        let bottom = Address((image.end().0 + 64).next_multiple_of(2 * BANK_BYTES));
        let stack = bottom..bottom + image.stack_needed().next_multiple_of(8);
        let (mut tile, memory) = (Tile::new(image.target()), stack.end + 64);
        for segment in image.segments() {
            tile.write(segment.address, &segment.bytes).unwrap();
        }
        let exit = image.target().executable().end.0 - 8;
        for number in 0..8 {
            tile.set_register(WORKER, Register::m(number), 0xdead_beef);
        }
        tile.set_register(WORKER, Register::m(0), memory.0);
        tile.set_register(WORKER, Register::SP, stack.end.0);
        tile.set_register(WORKER, Register::LR, exit);
        tile.set_return_address(Address(exit));
        Ok(Self {
            tile,
            memory,
            image,
            stack,
        })
    }

    fn entry(&self) -> Address {
        self.image.entry().unwrap()
    }

    fn place(&self, pc: Address) -> String {
        let symbol = self.image.symbol_at(pc);
        symbol.map_or(pc.to_string(), |it| {
            format!("{}+{}", it.name, pc.0 - it.address.0)
        })
    }

    fn conclude(&self, stop: Stop) -> Outcome<u32> {
        match stop {
            Stop::Idle => Ok(self.tile.register(WORKER, Register::m(0))),
            stop => Err(format!("{stop:?} at {}", self.place(self.tile.pc(WORKER)))),
        }
    }

    /// Gives the function's result.
    pub fn run(&mut self, deadline: Cycles) -> Outcome<u32> {
        self.tile.start(WORKER, self.entry());
        let stop = self.tile.run(Engine::Fast, deadline);
        self.conclude(stop)
    }

    /// The same under the checkers, which must find nothing. The function may read and write `inputs`,
    /// and `outputs`, which start undefined.
    pub fn run_checked(
        &mut self,
        inputs: &[Range<Address>],
        outputs: &[Range<Address>],
        deadline: Cycles,
    ) -> Outcome<u32> {
        let mut workspace = Workspace::default();
        workspace.worker_stacks[0] = self.stack.clone();
        for segment in self.image.segments() {
            let list = if segment.is_code {
                &mut workspace.code
            } else {
                &mut workspace.data
            };
            list.push(segment.range());
        }
        let mut vertex = Vertex::new(
            "function",
            VertexKind::Worker,
            self.entry(),
            self.memory..self.memory,
        );
        let argument = RegisterGroup::new(Register::m(0), 1).unwrap();
        vertex.call = Call::Function(vec![Operand::new("memory", Access::Input, argument)]);
        for (index, range) in inputs.iter().chain(outputs).enumerate() {
            let mut field = Field::new(format!("field{index}"), Access::InOut, range.clone());
            field.over_read = 0;
            vertex.fields.push(field);
        }
        let mut checker = Checker::new(self.image.target(), workspace);
        inputs.iter().for_each(|it| checker.define(it.clone()));
        checker.begin(&self.tile, vec![vertex]);
        self.tile.start(WORKER, self.entry());
        let stop = self.tile.run_observed(&mut checker, deadline);
        let result = self.conclude(stop)?;
        checker.end(&self.tile);
        match checker.findings().first() {
            Some(finding) => Err(format!(
                "{} at {}",
                finding.message,
                self.place(finding.site.pc)
            )),
            None => Ok(result),
        }
    }
}
