//! Cycle counts published for a C600 by osmarks/ipu-stack, read here by the same sequence of
//! instructions from the emulated cycle counter.

use crate::harness::{Program, Run, SUPERVISOR, worker};

const ALL_WORKERS: u32 = 0b11_1111;

/// What the supervisor does around the workers of a kernel.
#[derive(Clone, Copy, Debug)]
struct Wrapper {
    arguments: u32,
    constants: u32,
}

impl Wrapper {
    const fn plain(arguments: u32) -> Self {
        Self {
            arguments,
            constants: 0,
        }
    }

    const fn with_constants(arguments: u32) -> Self {
        Self {
            arguments,
            constants: 2,
        }
    }

    /// Returns the difference of the two samples, and the run.
    fn measure(self, slots: u32, longest: u32) -> (u32, Run) {
        let Self {
            arguments,
            constants,
        } = self;
        let program = Program::new(&format!(
            "#define ARGUMENTS {arguments}\n#define CONSTANTS {constants}\n\
                 #define SLOTS {slots}\n#define LONGEST {longest}\n{}",
            include_str!("c600.S")
        ));
        let run = program
            .machine()
            .supervisor(program.address("measure"))
            .run()
            .finished();
        let samples = run.machine.words(program.address("samples"), 2);
        (samples[1] - samples[0], run)
    }

    /// Checks pairs of the longest worker's slots and the published cycles.
    #[track_caller]
    fn reads(self, longest: u32, published: &[(u32, u32)]) {
        for &(slots, cycles) in published {
            assert_eq!(
                self.measure(slots, longest).0,
                cycles,
                "{self:?}, {slots} slots"
            );
        }
    }
}

#[test]
fn five_arguments_and_473_slots_read_2982_cycles() {
    let (cycles, run) = Wrapper::plain(5).measure(473, ALL_WORKERS);
    assert_eq!(cycles, 2982);

    let supervisor = run.issues(SUPERVISOR);
    assert_eq!(
        supervisor[..6],
        [0, 1, 7, 14, 15, 22],
        "up to the sampler's runall"
    );
    assert_eq!(
        supervisor[7..14],
        [86, 92, 93, 94, 95, 96, 97],
        "up to the kernel's call"
    );
    assert_eq!(
        supervisor[14..22],
        [103, 110, 111, 112, 113, 114, 115, 122],
        "up to its runall"
    );
    assert_eq!(
        supervisor[22..26],
        [2966, 2973, 2974, 2980],
        "from its sync"
    );
    assert_eq!(supervisor[30], 3002, "the second sampler's runall");
    assert_eq!(run.issues(worker(0))[..7], [30, 42, 48, 54, 66, 72, 78]);
}

#[test]
fn reductions() {
    let first = [(473, 2982), (860, 5304), (1325, 8094)];
    let second = [
        (36, 360),
        (49, 438),
        (426, 2700),
        (805, 4974),
        (3013, 18222),
    ];
    Wrapper::plain(5).reads(1, &first);
    Wrapper::plain(5).reads(1, &second);
}

#[test]
fn gelu() {
    Wrapper::plain(3).reads(1, &[(45, 408), (88, 666), (942, 5790), (2166, 13134)]);
}

#[test]
fn gelu_that_builds_its_constants() {
    Wrapper::with_constants(3).reads(1, &[(49, 462), (104, 792), (169, 1182), (1798, 10956)]);
}

#[test]
fn gelu_with_bias() {
    Wrapper::with_constants(5).reads(1, &[(61, 540), (166, 1170), (1396, 8550), (4262, 25746)]);
}

/// The slow tail of 14 elements falls to worker 0, and that of 94 elements to worker 5.
#[test]
fn it_matters_which_worker_is_the_longest() {
    Wrapper::plain(3).reads(1 << 0, &[(141, 984)]);
    Wrapper::plain(3).reads(1 << 5, &[(141, 978)]);
    Wrapper::with_constants(3).reads(1 << 5, &[(169, 1182)]);
    Wrapper::with_constants(5).reads(1 << 5, &[(629, 3942)]);
}

#[test]
fn the_barrel_hides_the_fourth_and_sixth_arguments() {
    for (arguments, overhead) in [(3, 138), (4, 138), (5, 144), (6, 144)] {
        for longest in [1, ALL_WORKERS] {
            Wrapper::plain(arguments).reads(longest, &[(100, 600 + overhead)]);
        }
    }
}
