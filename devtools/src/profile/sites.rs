//! The instructions that ran, and the cycles of each.

use foldhash::HashMap;
use ipu_emulator::Issue;
use ipu_isa::{Address, Instruction, Mode, Op, Register, Work};

use super::{Tally, Use};
use crate::analysis::is_nop;

/// The same address is another instruction to the supervisor than to a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) pc: Address,
    pub(super) is_worker: bool,
    /// The call that an instruction of the compiler's runtime is charged to.
    pub(super) caller: Option<Address>,
}

impl Key {
    pub(super) fn mode(self) -> Mode {
        match self.is_worker {
            true => Mode::Worker,
            false => Mode::Supervisor,
        }
    }
}

/// One instruction or bundle.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) key: Key,
    /// The first issue, whose words stand for all.
    first: Issue,
    pub(super) uses: [u64; Use::ALL.len()],
    /// What the supervisor waits for after it.
    pub(super) stall: Use,
    /// A register that the supervisor read too early here.
    pub(super) early: Option<Register>,
    /// Whether a worker has started here.
    pub(super) is_launched: bool,
}

impl Site {
    pub(super) fn issues(&self) -> u64 {
        self.uses[Use::WorkerIssue as usize] + self.uses[Use::SupervisorIssue as usize]
    }

    pub(super) fn tally(&self) -> Tally {
        let fills = |main: bool| {
            self.first.instructions().any(|instruction| {
                matches!(instruction.form().op(), Op::Main(_)) == main && !is_nop(instruction)
            })
        };
        let issues = self.uses[Use::WorkerIssue as usize];
        let work = (self.first.instructions()).fold(Work::default(), |sum, it| sum + it.work());
        Tally {
            work: work * self.issues(),
            uses: self.uses,
            empty_main: if fills(true) { 0 } else { issues },
            empty_aux: if fills(false) { 0 } else { issues },
        }
    }

    pub(super) fn disassembly(&self) -> String {
        let text = |&word: &u32| match Instruction::decode_as_hardware(word) {
            Some(instruction) => instruction.to_string(),
            None => format!(".word {word:#010x}"),
        };
        match self.first.words() {
            [main, aux] => format!("{{ {} ; {} }}", text(main), text(aux)),
            words => words.iter().map(text).collect(),
        }
    }
}

fn stall_after(issue: &Issue) -> Use {
    use ipu_isa::MainOp::{Delay, Exchange, Get, Put, Run, Runall, Sync};
    match issue.instructions().next().map(|first| first.form().op()) {
        Some(Op::Main(Get | Put)) => Use::Csr,
        Some(Op::Main(Run | Runall)) => Use::Launch,
        Some(Op::Main(Sync)) => Use::Sync,
        Some(Op::Main(Delay | Exchange)) => Use::Delay,
        _ => Use::Branch,
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sites {
    pub(super) all: Vec<Site>,
    places: HashMap<Key, usize>,
    /// Workers in lock step ask for one site six times over.
    latest: usize,
}

impl Sites {
    /// The index of an issue's site.
    pub(super) fn of(&mut self, issue: &Issue, caller: Option<Address>) -> usize {
        let key = Key {
            pc: issue.pc,
            is_worker: issue.context.mode() == Mode::Worker,
            caller,
        };
        if self.all.get(self.latest).is_none_or(|site| site.key != key) {
            self.latest = self.place(key, || Site {
                key,
                first: *issue,
                uses: Default::default(),
                stall: if key.is_worker {
                    Use::Latency
                } else {
                    stall_after(issue)
                },
                early: None,
                is_launched: false,
            });
        }
        self.latest
    }

    fn place(&mut self, key: Key, new: impl FnOnce() -> Site) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.all.push(new());
            self.all.len() - 1
        })
    }

    /// Adds the cycles of another run of the same image.
    pub(super) fn add(&mut self, other: &Self) {
        for site in &other.all {
            let index = self.place(site.key, || Site {
                uses: Default::default(),
                ..*site
            });
            let sum = &mut self.all[index];
            sum.is_launched |= site.is_launched;
            let early = sum.early.into_iter().chain(site.early);
            sum.early = early.min_by_key(|register| register.number());
            for (sum, cycles) in sum.uses.iter_mut().zip(site.uses) {
                *sum += cycles;
            }
        }
    }
}
