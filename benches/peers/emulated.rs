//! Our side: a loop on all six workers of one tile, run as a case.

use crate::Failure;
use crate::expected::Share;
use ipu_asm::MemoryFiles;
use ipu_devtools::{Case, Program, Run};
use ipu_emulator::Engine;
use ipu_isa::{Address, AmpFlags, WORKERS};
use std::time::Instant;

/// The words that each worker has of each array.
const SHARE: usize = 512;
const WORDS: usize = WORKERS * SHARE;

/// The arrays x, y and z, each in its own pair of banks.
const ADDRESSES: [u32; 3] = [0x8_0000, 0x8_8000, 0x9_0000];

/// A program for the workers, and the judge of what each leaves in memory.
#[derive(Clone, Copy)]
pub struct Loop {
    pub source: &'static str,
    pub trips: u32,
    pub is_right: fn(&Share) -> bool,
}

/// A loop that is ready to load.
pub struct Emulated {
    code: Loop,
    rows: u32,
    /// x, y and z, one after another.
    data: Vec<u32>,
    case: Case,
    program: Program,
}

/// Words that are numbers of modest size, both as one f32 and as two f16.
fn numbers() -> impl Iterator<Item = u32> {
    let states = std::iter::successors(Some(1_u32), |state| {
        Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    states.map(|state| state.rotate_left(13) & 0x83ff_8fff | 0x3c00_3000)
}

impl Emulated {
    pub fn new(code: Loop, rows: u32) -> Result<Self, Failure> {
        let mut defines = vec![
            format!("TRIPS={}", code.trips),
            format!("ROWS={rows}"),
            format!("SHARE={}", 4 * SHARE),
        ];
        defines.extend((0..4).map(|phase| format!("P{phase}={}", AmpFlags::amp(4, phase).0)));
        let mut text = format!(
            "sources = ['launch.S']\nvertex = 'launch'\nkind = 'supervisor'\ndefines = {defines:?}\n"
        );
        let data = Vec::from_iter(numbers().take(3 * WORDS));
        for ((name, address), words) in "xyz".chars().zip(ADDRESSES).zip(data.chunks(WORDS)) {
            text += &format!(
                "[fields.{name}]\ntype = 'InOut<Vector<unsigned, ONE_PTR, 8>>'\n\
                 address = {address}\ndata = {words:?}\n"
            );
        }
        let files = MemoryFiles::new()
            .with("launch.S", include_str!("tile/launch.S"))
            .with("workload.S", code.source)
            .with("case.toml", text);
        let case = Case::read("case.toml", &files)?;
        Ok(Self {
            code,
            rows,
            data,
            program: Program::build(&case, &files)?,
            case,
        })
    }

    /// Millions of tile cycles a second.
    pub fn rate(&self, engine: Engine) -> Result<f64, Failure> {
        self.measure(Run::load(&self.case, &self.program)?, engine)
    }

    /// The same with all checkers on.
    pub fn checked_rate(&self) -> Result<f64, Failure> {
        let run = Run::load_checked(&self.case, &self.program)?;
        self.measure(run, Engine::Strict)
    }

    fn measure(&self, mut run: Run, engine: Engine) -> Result<f64, Failure> {
        let start = Instant::now();
        let outcome = run.finish(engine);
        let seconds = start.elapsed().as_secs_f64();
        if !outcome.passed() || !outcome.findings.is_empty() {
            return Err(format!("it failed: {:?} {:?}", outcome.halt, outcome.findings).into());
        }
        let mut after = Vec::new();
        for address in ADDRESSES {
            let bytes = run.tile().read(Address(address), 4 * WORDS)?;
            after.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        }
        for worker in 0..WORKERS {
            let part = |array: usize| array * WORDS + worker * SHARE..;
            let share = Share {
                worker: worker as u32,
                trips: self.code.trips as usize,
                rows: self.rows,
                weights: &self.data,
                x: &self.data[part(0)],
                y: &self.data[part(1)],
                new_y: &after[part(1)],
                new_z: &after[part(2)],
            };
            if !(self.code.is_right)(&share) {
                return Err(format!("worker {worker} has a wrong result").into());
            }
        }
        Ok(outcome.cycles.0 as f64 / seconds / 1e6)
    }
}
