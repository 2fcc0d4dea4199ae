//! Behaviour that no public source settles. A tile records which of it a run has relied on.

macro_rules! assumptions {
    ($($flag:ident = ($bit:literal, $name:literal, $text:literal),)*) => {
        bitflags::bitflags! {
            /// A set of assumptions. `docs/accuracy.md` says where each lives in the code.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Assumptions: u32 {
                $(#[doc = $text] const $flag = 1 << $bit;)*
            }
        }

        const TEXTS: &[(Assumptions, &str, &str)] = &[$((Assumptions::$flag, $name, $text)),*];
    };
}

assumptions! {
    AMP_FLAGS = (0, "amp-flags", "The bit positions in the flag operand of AMP and SLIC."),
    GINA_SET = (1, "gina-set", "Bit 1 of a gina operand selects the second accumulator set."),
    DOT_PRODUCT = (2, "dot-product", "An f16 or FP8 dot product is the exact sum, rounded once."),
    TRANSCENDENTALS = (3, "transcendentals", "Inexact functions give the correctly rounded value."),
    QUIET_NAN = (4, "quiet-nan", "The f32 quiet NaN is 0x7fd9c07e."),
    CLASS_CODES = (5, "class-codes", "The class codes of infinities, +0 and non-zero numbers."),
    AMP_ROUNDING = (6, "amp-rounding", "The f16 results of AMP and SLIC round stochastically."),
    FLOAT_LATENCY = (7, "float-latency", "Slow float operations take 1 slot on special operands, else their worst case."),
    BRANCH_LATENCY = (8, "branch-latency", "A branch to a bundle at 4 modulo 8 takes 2 slots."),
    RUN = (9, "run", "`run` starts the lowest idle worker, and costs what `runall` does."),
    IPU1_TIMING = (10, "ipu1-timing", "ipu1 has the timing of ipu2."),
    INERT_CSRS = (11, "inert-csrs", "Debug CSRs, and exchange CSRs that are unknown or on a lone tile, keep their values and do nothing."),
    RUNTIME_ROUTINES = (12, "runtime-routines", "The code links stand-ins for Graphcore's runtime routines, whose cycles are not the chip's."),
    EXCHANGE = (13, "exchange", "Exchange and sync have the timing that is known for ipu21."),
}

impl Assumptions {
    /// The short name and the statement of each member.
    pub fn describe(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let members = TEXTS.iter().filter(move |row| self.contains(row.0));
        members.map(|&(_, name, text)| (name, text))
    }
}
