//! Assembles and links text, runs it on every engine, and demands that they agree.

use std::ops::ControlFlow;

use ipu_asm::{Image, LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_emulator::{Cause, Context, Effects, Engine, FaultKind, Issue, Observer, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles, Form, Instruction, Register, RegisterGroup, Target};

/// The chip that has every instruction.
pub const TARGET: Target = Target::Ipu21;
pub const SUPERVISOR: Context = Context::SUPERVISOR;
/// The vertex base of the workers that a test starts.
pub const STATE: Address = Address(0x70000);

const STACK: Address = Address(0xd0000);
const CYCLE_LIMIT: Cycles = Cycles(1_000_000);

pub fn worker(number: u8) -> Context {
    Context::WORKERS[usize::from(number)]
}

/// Runs code on these workers, from cycle 0.
pub fn run_workers(workers: impl IntoIterator<Item = u8>, code: &str) -> Run {
    let program = Program::worker(code);
    program.machine().workers(workers, program.start()).run()
}

/// Runs code on the supervisor, from cycle 0.
pub fn run_supervisor(code: &str) -> Run {
    let program = Program::supervisor(code, "");
    program.machine().supervisor(program.start()).run()
}

/// A linked program.
pub struct Program(Image, Target);

impl Program {
    /// From a whole source file.
    pub fn new(text: &str) -> Self {
        Self::on(TARGET, text)
    }

    /// From a whole source file, for any chip.
    pub fn on(target: Target, text: &str) -> Self {
        Self::build(
            target,
            &MemoryFiles::new().with("test.S", text),
            &["test.S"],
        )
    }

    /// From a worker's code, to which an exit is added.
    pub fn worker(code: &str) -> Self {
        Self::worker_on(TARGET, code)
    }

    pub fn worker_on(target: Target, code: &str) -> Self {
        Self::on(target, &format!(".align 8\n{code}\nexitz $mzero\n"))
    }

    /// From the supervisor's code, to which a return is added, and a worker's, labelled `work`.
    pub fn supervisor(code: &str, work: &str) -> Self {
        Self::supervisor_on(TARGET, code, work)
    }

    pub fn supervisor_on(target: Target, code: &str, work: &str) -> Self {
        Self::on(
            target,
            &format!(
                ".align 8\n.supervisor\n{code}\nbr $lr\n.worker\n.align 8\nwork:\n{work}\nexitz $mzero\n"
            ),
        )
    }

    /// From vertex classes of `ipu-kernels`.
    pub fn vertices(classes: &[&str]) -> Self {
        Self::vertices_on(TARGET, classes)
    }

    pub fn vertices_on(target: Target, classes: &[&str]) -> Self {
        let sources = classes
            .iter()
            .map(|class| &ipu_kernels::vertex(class).unwrap().source);
        let paths: Vec<_> = sources.clone().map(|source| source.path).collect();
        let all = sources.chain(ipu_kernels::headers());
        Self::build(
            target,
            &all.fold(MemoryFiles::new(), |files, f| files.with(f.path, f.text)),
            &paths,
        )
    }

    fn build(target: Target, files: &MemoryFiles, paths: &[&str]) -> Self {
        let object = |path| match assemble(path, files, &Options::new(target)) {
            Ok(assembly) => assembly.object,
            Err(error) => panic!("{error}"),
        };
        let objects: Vec<_> = paths.iter().map(object).collect();
        Self(
            link(&objects, &LinkOptions::new()).unwrap_or_else(|error| panic!("{error}")),
            target,
        )
    }

    /// The first instruction.
    pub fn start(&self) -> Address {
        self.0.segments()[0].address
    }

    pub fn address(&self, symbol: &str) -> Address {
        self.0.symbol(symbol).expect(symbol).address
    }

    /// A tile fresh from reset that holds the program.
    pub fn machine(&self) -> Machine {
        let mut tile = Tile::new(self.1);
        for segment in self.0.segments() {
            tile.write(segment.address, &segment.bytes).unwrap();
        }
        Machine { tile }
    }
}

/// A tile before or after a run.
#[derive(Clone)]
pub struct Machine {
    pub tile: Tile,
}

impl Machine {
    /// Starts a worker with [`STATE`] as its vertex base, or calls the supervisor with a stack.
    pub fn start(mut self, context: Context, entry: Address) -> Self {
        if context == SUPERVISOR {
            let end = Address(self.tile.target().executable().end.0 - 0x1000);
            // The memory of ipu1 ends below the usual stack.
            let fits = STACK < self.tile.target().memory().end;
            let stack = if fits { STACK } else { STATE };
            self.tile.set_register(context, Register::SP, stack.0);
            self.tile.set_register(context, Register::LR, end.0);
            self.tile.set_return_address(end);
        } else {
            self.tile.set_csr(context, Csr::VertexBase, STATE.0);
        }
        self.tile.start(context, entry);
        self
    }

    pub fn supervisor(self, entry: Address) -> Self {
        self.start(SUPERVISOR, entry)
    }

    pub fn workers(self, workers: impl IntoIterator<Item = u8>, entry: Address) -> Self {
        workers
            .into_iter()
            .fold(self, |machine, w| machine.start(worker(w), entry))
    }

    /// The register of this name, given without its `$`.
    pub fn register(&self, context: Context, name: &str) -> u32 {
        self.tile.register(context, register(name))
    }

    pub fn set_register(&mut self, context: Context, name: &str, value: u32) {
        self.tile.set_register(context, register(name), value);
    }

    /// Puts one word in all registers and accumulators of the workers.
    pub fn poison_workers(&mut self, word: u32) {
        for context in Context::WORKERS {
            self.tile.set_accumulators(context, [word; 32]);
            for register in (0..12).map(Register::m).chain((0..8).map(Register::a)) {
                self.tile.set_register(context, register, word);
            }
        }
    }

    pub fn words(&self, address: Address, count: usize) -> Vec<u32> {
        let (words, _) = self.tile.read(address, 4 * count).unwrap().as_chunks();
        words.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub fn set_words(&mut self, address: Address, words: &[u32]) {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.tile.write(address, &bytes).unwrap();
    }

    /// The addresses of the words in which two memories differ.
    pub fn differing_words(&self, other: &Self) -> Vec<Address> {
        const PAGE: usize = 1024;
        let differ =
            |at, len| self.tile.read(at, len).unwrap() != other.tile.read(at, len).unwrap();
        let memory = self.tile.target().memory();
        let pages = (memory.start.0..memory.end.0).step_by(PAGE).map(Address);
        let words = |page: Address| (0..PAGE as u32).step_by(4).map(move |offset| page + offset);
        let changed = pages.filter(|&page| differ(page, PAGE));
        changed
            .flat_map(words)
            .filter(|&word| differ(word, 4))
            .collect()
    }

    /// Runs to the end or to a fault: once observed, and once on each engine. All must agree.
    #[track_caller]
    pub fn run(self) -> Run {
        let mut trace = Trace::default();
        let mut machine = self.clone();
        let stop = machine.tile.run_observed(&mut trace, CYCLE_LIMIT);
        assert_ne!(stop, Stop::Deadline, "the program does not end");
        for engine in [Engine::Strict, Engine::Fast, Engine::Portable] {
            let mut other = self.clone();
            assert_eq!(
                other.tile.run(engine, CYCLE_LIMIT),
                stop,
                "the {engine} engine"
            );
            assert_eq!(
                other.tile,
                machine.tile,
                "the {engine} engine; memory differs at {:?}",
                other.differing_words(&machine)
            );
        }
        Run {
            machine,
            stop,
            trace,
        }
    }
}

fn register(name: &str) -> Register {
    RegisterGroup::from_name(name).expect(name).first()
}

/// The issues that completed.
#[derive(Default)]
struct Trace(Vec<Issue>);

impl Observer for Trace {
    fn after(&mut self, _: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        self.0.push(*issue);
        ControlFlow::Continue(())
    }
}

/// What the engines agreed on.
pub struct Run {
    pub machine: Machine,
    stop: Stop,
    trace: Trace,
}

impl Run {
    /// Demands that there was no fault.
    #[track_caller]
    pub fn finished(self) -> Self {
        assert_eq!(self.stop, Stop::Idle);
        self
    }

    /// The fault, with its context and cycle.
    pub fn fault(&self) -> Option<(FaultKind, Context, u64)> {
        match self.stop {
            Stop::Fault(fault) => Some((fault.cause.kind(), fault.context, fault.cycle.0)),
            _ => None,
        }
    }

    /// Why the run faulted.
    pub fn cause(&self) -> Option<Cause> {
        match self.stop {
            Stop::Fault(fault) => Some(fault.cause),
            _ => None,
        }
    }

    /// The cycles in which a context issued.
    pub fn issues(&self, context: Context) -> Vec<u64> {
        let own = self.trace.0.iter().filter(|issue| issue.context == context);
        own.map(|issue| issue.cycle.0).collect()
    }

    /// The instruction at the fault, if stopping the tile is all that it does.
    fn stopper(&self) -> Option<Instruction> {
        let Stop::Fault(fault) = self.stop else {
            return None;
        };
        matches!(fault.cause, Cause::Trap(_) | Cause::Exchange)
            .then(|| Instruction::decode(self.machine.words(fault.pc, 1)[0]))?
    }

    /// The instruction forms that did their work.
    pub fn forms(&self) -> Vec<&'static Form> {
        let instructions = self
            .trace
            .0
            .iter()
            .flat_map(Issue::instructions)
            .chain(self.stopper());
        let mut forms: Vec<_> = instructions.map(|instruction| instruction.form()).collect();
        forms.sort_by_key(|form| form.fixed_bits());
        forms.dedup();
        forms
    }
}
