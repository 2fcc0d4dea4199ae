//! Reading and writing control and status registers (manual 2.8.5).

use crate::random::Generator;
use crate::state::{Core, SUPERVISOR, Slot, lanes_of};
use crate::{Assumptions, Context};
use ipu_isa::{Csr, FpControl};

/// `$SSR.LC`: the AND of the workers' exit statuses.
pub(crate) const LOCAL_CONSENSUS: u32 = 1;
/// `$SSR.RAERR`: `runall` found a worker active.
pub(crate) const RUNALL_ERROR: u32 = 1 << 3;
/// `$FP_CLR.ZAACC`.
pub(crate) const ZERO_ACCUMULATORS: u32 = 1 << 3;
/// The flags of `$FP_STS`, and the trap enables of `$FP_CTL`.
pub(crate) const FLAGS: u32 = 7;
const ADDRESS: u32 = 0xf_ffff;

/// The worker whose `$WORKERn_BASE` this is.
pub(crate) fn base_owner(csr: Csr) -> Option<Context> {
    let number = (csr as usize).checked_sub(Csr::Worker0Base as usize)?;
    Context::WORKERS.get(number).copied()
}

fn generator_word(csr: Csr) -> usize {
    csr as usize - Csr::Prng0Low as usize
}

impl Core {
    fn exception_type(&self, lane: usize) -> u32 {
        let own = self
            .exception
            .filter(|(context, _)| context.index() == lane);
        own.map_or(0, |(_, kind)| kind as u32)
    }

    fn context_states(&self) -> u32 {
        // Active, stopped by a breakpoint, or faulted (manual, table 4.10).
        let state = |lane| match self.exception_type(lane) {
            0 => 1,
            2 | 3 => 2,
            _ => 3,
        };
        let shift = |lane| (lane + 1) % Context::ALL.len() * 2;
        lanes_of(self.active)
            .map(|lane| state(lane) << shift(lane))
            .sum()
    }

    /// The value of a CSR that this context has.
    pub(crate) fn read_csr(&self, lane: usize, csr: Csr) -> u32 {
        use Csr::*;
        if let Some(worker) = base_owner(csr) {
            return self.registers[Slot::WORKER_BASE][worker.index()];
        }
        match csr {
            Pc => self.pc[lane],
            Wsr => {
                let exception = self.exception_type(lane);
                let in_repeat = exception != 0 && self.repeat.count[lane] != 0;
                lane as u32 | exception << 4 | u32::from(in_repeat) << 9
            }
            Ssr => self.shared[Ssr as usize] | self.exception_type(SUPERVISOR) << 4,
            CtxtSts => self.context_states(),
            VertexBase => self.registers[Slot::VERTEX_BASE][lane],
            WorkerBase => self.registers[Slot::WORKER_BASE][lane],
            RepeatCount => self.repeat.count[lane],
            RepeatFirst => self.repeat.first[lane],
            RepeatEnd => self.repeat.end[lane],
            CountL | ScountL => self.now as u32,
            CountU | ScountU => (self.now >> 32) as u32,
            FpSts => self.floating.status[lane],
            FpCtl => self.floating.control[lane],
            Prng0Low | Prng0High | Prng1Low | Prng1High => {
                self.floating.generators[generator_word(csr)][lane]
            }
            Tas => self.floating.tas[lane],
            FpNfmt => self.floating.format[lane],
            FpScl => self.floating.scale[lane],
            _ => self.shared[csr as usize],
        }
    }

    /// A write by code. What is read-only or not stored is dropped without a fault.
    pub(crate) fn write_csr(&mut self, lane: usize, csr: Csr, value: u32) {
        use Csr::*;
        if let Some(worker) = base_owner(csr) {
            return self.force_csr(worker.index(), WorkerBase, value);
        }
        let floating = &mut self.floating;
        match csr {
            Pc | Wsr | VertexBase | WorkerBase | RepeatCount | RepeatFirst | RepeatEnd | CountL
            | CountU | FpSts | Ssr | TileId | ScountL | ScountU | CtxtSts | DbgBrkId => {}
            FpClr => {
                floating.status[lane] &= !value;
                if value & ZERO_ACCUMULATORS != 0 {
                    floating
                        .accumulators
                        .iter_mut()
                        .for_each(|row| row[lane] = 0);
                }
            }
            FpCtl => floating.control[lane] = value & FpControl::all().bits(),
            Prng0Low | Prng0High | Prng1Low | Prng1High => {
                floating.generators[generator_word(csr)][lane] = value;
            }
            PrngSeed => floating.set_generator(lane, Generator::seeded(value)),
            Tas => floating.tas[lane] = value,
            // The format of the weights comes from `$FP_INFMT` alone.
            FpNfmt => floating.format[lane] = floating.format[lane] & 1 | value & 2,
            FpScl => floating.scale[lane] = value & 0x3f,
            Cr => self.command(value),
            DbgData => self.shared[csr as usize] = value,
            FpIctl => self.shared[csr as usize] = value & FpControl::all().bits(),
            FpInfmt => self.shared[csr as usize] = value & 3,
            FpIscl => self.shared[csr as usize] = value & 0x3f,
            Cccsload => self.shared[csr as usize] = value & ADDRESS,
            _ => {
                self.assumed |= Assumptions::INERT_CSRS;
                self.shared[csr as usize] = value;
            }
        }
    }

    /// A write to `$CR`.
    fn command(&mut self, bits: u32) {
        let status = &mut self.shared[Csr::Ssr as usize];
        if bits & 1 != 0 {
            *status &= !LOCAL_CONSENSUS;
        }
        if bits & 2 != 0 {
            *status |= LOCAL_CONSENSUS;
        }
        if bits & 4 != 0 {
            self.weights = Default::default();
        }
    }

    /// A write by the host or by a launch, which also reaches some CSRs that code cannot write.
    pub(crate) fn force_csr(&mut self, lane: usize, csr: Csr, value: u32) {
        match csr {
            Csr::VertexBase => self.registers[Slot::VERTEX_BASE][lane] = value & ADDRESS & !3,
            Csr::WorkerBase => self.registers[Slot::WORKER_BASE][lane] = value & ADDRESS,
            Csr::FpSts => self.floating.status[lane] = value & FLAGS,
            Csr::FpNfmt => self.floating.format[lane] = value & 3,
            Csr::TileId => self.shared[csr as usize] = value & 0x7ff,
            Csr::Pc => {
                self.pc[lane] = value;
                self.repeat.count[lane] = 0;
            }
            _ => self.write_csr(lane, csr, value),
        }
    }
}
