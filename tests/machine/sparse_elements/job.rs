//! Runs one vertex on a tile full of NaN, with traps on, and checks all that it wrote.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use half::f16;
use ipu_emulator::{AccessKind, Context, Effects, Issue, Observer, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles, Register, Target};

use super::bucket::SubGroup;
use super::{Kernel, Pass, WANTED};
use crate::harness::{Machine, Program, SUPERVISOR, worker};

/// A signalling NaN as a float, and NaNs as two halves.
const POISON: u32 = 0x7f81_7d01;
const ELEMENT: u32 = 0x4000;
/// The supervisor's stack and the workers' scratch memory follow the code's element.
const SCRATCH_BYTES: u32 = 0x200;
/// Invalid operation, division by zero and overflow.
const TRAPS: u32 = 0b111;

static TILES: LazyLock<[(Program, Machine); 3]> = LazyLock::new(|| {
    [Target::Ipu1, Target::Ipu2, Target::Ipu21].map(|target| {
        let classes = ["SparseForwardF32", "SparseTransposeF32", "SparseGradWF32"];
        let program = Program::vertices_on(target, &classes);
        let mut machine = program.machine();
        let free = target.memory().start + ELEMENT;
        let words = (target.memory().end.0 - free.0) / 4;
        machine.set_words(free, &vec![POISON; words as usize]);
        machine.tile.set_csr(SUPERVISOR, Csr::FpIctl, TRAPS);
        machine.poison_workers(POISON);
        for (number, context) in (0..6).map(worker).enumerate() {
            let scratch = free.0 + 48 * number as u32;
            machine.tile.set_csr(context, Csr::WorkerBase, scratch);
        }
        (program, machine)
    })
});

pub struct Job {
    pub kernel: Kernel,
    pub target: Target,
    pub num_z: usize,
    /// GradW takes the first alone.
    pub buckets: Vec<Vec<SubGroup>>,
    /// Whether to clear the output first.
    pub clear: bool,
    /// Rows of the output that no entry names, after the last that one does.
    pub spare_rows: usize,
}

/// Whole numbers from -3 to 3.
fn numbers(count: usize, mut seed: u32) -> Vec<f32> {
    let next = |_| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((seed >> 16) % 7) as f32 - 3.0
    };
    (0..count).map(next).collect()
}

/// The dense operands and the values of each bucket.
struct Operands {
    s: Vec<f32>,
    q: Vec<f32>,
    r: Vec<Vec<f32>>,
}

impl Job {
    fn operands(&self) -> Operands {
        let entries = |bucket: &Vec<SubGroup>| bucket.iter().flat_map(SubGroup::entries).collect();
        let entries: Vec<Vec<_>> = self.buckets.iter().map(entries).collect();
        let rows = entries.iter().flatten().map(|&(row, _)| row + 1).max();
        let columns = entries.iter().flatten().map(|&(_, at)| at + 1).max();
        let values = entries.iter().zip(3..);
        Operands {
            s: numbers(columns.unwrap_or(1) * self.num_z, 1),
            q: numbers(rows.unwrap_or(1) * self.num_z, 2),
            r: values.map(|(all, seed)| numbers(all.len(), seed)).collect(),
        }
    }

    /// The output before and after, by the definition of the pass.
    fn output(&self, Operands { s, q, r }: &Operands) -> (Vec<f32>, Vec<f32>) {
        let (pass, num_z) = (self.kernel.pass, self.num_z);
        let len = match pass {
            Pass::Transpose => s.len(),
            Pass::GradW => r[0].len().next_multiple_of(2),
            _ => q.len(),
        } + self.spare_rows * num_z;
        let (before, mut after) = match self.clear {
            true => (vec![f32::from_bits(POISON); len], vec![0.0; len]),
            false => (numbers(len, 0), numbers(len, 0)),
        };
        let read = if pass == Pass::GradW { 1 } else { r.len() };
        for (bucket, r) in self.buckets.iter().zip(r).take(read) {
            let mut first = 0;
            for group in bucket {
                let entries = group.entries();
                let wanted = entries.iter().filter(|_| group.id == WANTED);
                for (entry, (row, column)) in wanted.enumerate() {
                    let value = first + SubGroup::value_index(pass, entry, entries.len());
                    for (x, y) in (0..num_z).map(|z| (row * num_z + z, column * num_z + z)) {
                        match pass {
                            Pass::Transpose => after[y] += r[value] * q[x],
                            Pass::GradW => after[value] += q[x] * s[y],
                            _ => after[x] += r[value] * s[y],
                        }
                    }
                }
                first += entries.len();
            }
        }
        (before, after)
    }

    /// Stores the inputs, and returns the address of the vertex state.
    fn load(&self, heap: &mut Heap, operands: &Operands, out: Address, len: usize) -> Address {
        let Kernel { pass, size } = self.kernel;
        let mut meta_info = vec![];
        for bucket in &self.buckets {
            let words = bucket.iter().flat_map(|g| g.words(self.kernel, self.num_z));
            // The word in front leaves the bucket with the least alignment that it may have.
            let words = [u16::MAX].into_iter().chain(words).chain([0]);
            meta_info.push(heap.put(words.flat_map(u16::to_le_bytes)) + 2);
        }
        let list = heap.words(&meta_info) | (meta_info.len() as u32) << 20;
        let id = heap.put(WANTED.to_le_bytes());
        let zero_info = if self.clear { len as u32 / 2 } else { 0 };
        let state = heap.words(&[0; 7]);

        heap.next_element();
        let fields = if pass == Pass::GradW {
            let q = heap.numbers(&operands.q, size);
            heap.next_element();
            let s = heap.numbers(&operands.s, size);
            vec![q, out.0, meta_info[0], s, id, zero_info, self.num_z as u32]
        } else {
            let r: Vec<_> = operands.r.iter().map(|r| heap.numbers(r, size)).collect();
            let [s, q] = match pass {
                Pass::Transpose => [out.0, heap.numbers(&operands.q, size)],
                _ => [heap.numbers(&operands.s, size), out.0],
            };
            vec![heap.words(&r), list, s, q, WANTED.into(), zero_info]
        };
        assert!(heap.free <= out.0, "the operands fit the tile");
        heap.machine.set_words(Address(state), &fields);
        Address(state)
    }

    /// Checks the vertex, and returns its cycles.
    pub fn run(&self) -> u64 {
        let what = format!("{:?} {} numZ {}", self.kernel, self.target, self.num_z);
        let mut tiles = TILES.iter();
        let (program, blank) = tiles.find(|t| t.1.tile.target() == self.target).unwrap();
        let operands = self.operands();
        let (before, after) = self.output(&operands);
        let memory = self.target.memory();
        let stack = memory.start + ELEMENT + SCRATCH_BYTES;
        let out = Address((memory.end.0 - 4 * before.len() as u32 - 32) & !15);

        let mut heap = Heap {
            machine: blank.clone(),
            free: stack.0,
        };
        let state = self.load(&mut heap, &operands, out, before.len());
        let vertex = ipu_kernels::vertex(&self.kernel.class()).unwrap();
        let mut start = heap.machine.supervisor(program.address(&vertex.entry));
        start.set_words(out, &Vec::from_iter(before.iter().map(|v| v.to_bits())));
        start.set_register(SUPERVISOR, "m0", state.0);
        start.tile.set_register(SUPERVISOR, Register::SP, stack.0);

        let mut stores = Stores::default();
        let mut watched = start.tile.clone();
        let stop = watched.run_observed(&mut stores, Cycles(1_000_000));
        assert_eq!(stop, Stop::Idle, "{what}");
        let run = start.run().finished();
        let words = run.machine.words(out, after.len());
        let got: Vec<_> = words.into_iter().map(f32::from_bits).collect();
        assert_eq!(got, after, "{what}");

        let scratch = stack.0 - SCRATCH_BYTES..stack.0;
        let output = out.0..out.0 + 4 * after.len() as u32;
        assert!(!stores.writers.is_empty());
        for word in stores.writers.keys() {
            assert!(scratch.contains(word) || output.contains(word), "{what}");
        }
        assert!(stores.shared.is_empty(), "{what}: two workers wrote a word");
        *run.issues(SUPERVISOR).last().unwrap()
    }
}

/// The words that were written, each with its last launch and writer.
#[derive(Default)]
struct Stores {
    launch: usize,
    writers: HashMap<u32, (usize, Context)>,
    shared: Vec<u32>,
}

impl Observer for Stores {
    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let mut instructions = issue.instructions();
        self.launch += usize::from(instructions.any(|i| i.form().mnemonic() == "runall"));
        let accesses = effects.accesses().iter();
        let stores = accesses.filter(|access| access.kind == AccessKind::Store);
        for word in stores.flat_map(|s| (s.address.0..s.address.0 + s.size).step_by(4)) {
            let last = self.writers.insert(word, (self.launch, issue.context));
            if last.is_some_and(|(launch, by)| launch == self.launch && by != issue.context) {
                self.shared.push(word);
            }
        }
        ControlFlow::Continue(())
    }
}

/// Lays data out one after another, with poison between them.
struct Heap {
    machine: Machine,
    free: u32,
}

impl Heap {
    fn put(&mut self, bytes: impl IntoIterator<Item = u8>) -> u32 {
        let (at, bytes) = (self.free, Vec::from_iter(bytes));
        self.machine.tile.write(Address(at), &bytes).unwrap();
        self.free = (at + bytes.len() as u32 + 8).next_multiple_of(8);
        at
    }

    fn words(&mut self, words: &[u32]) -> u32 {
        self.put(words.iter().flat_map(|word| word.to_le_bytes()))
    }

    fn numbers(&mut self, values: &[f32], size: usize) -> u32 {
        match size {
            4 => self.put(values.iter().flat_map(|value| value.to_le_bytes())),
            _ => self.put(values.iter().flat_map(|&v| f16::from_f32(v).to_le_bytes())),
        }
    }

    fn next_element(&mut self) {
        self.free = self.free.next_multiple_of(ELEMENT);
    }
}
