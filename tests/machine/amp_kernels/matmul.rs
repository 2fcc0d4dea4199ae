//! The matmuls: results, bounds, peak rates and cost formulas.

use ipu_isa::{Address, Csr, Target};
use ipu_kernels::MatMul;

use super::{Array, Format, Launch, at_the_end, cells, element, small, supervisor_cycles};
use crate::harness::SUPERVISOR;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Assign,
    Add,
    Subtract,
}

#[derive(Clone, Copy, Debug)]
struct Product {
    matmul: MatMul,
    target: Target,
    mode: Mode,
    height: usize,
    depth: usize,
    width: usize,
    /// Bytes between the rows of a, the panels of b and the rows of c.
    gaps: [usize; 3],
    /// Which of a, b and c ends where memory does.
    last: usize,
    /// The formats of a and b, and the scale, if they are FP8.
    fp8: (Format, Format, i32),
}

impl Product {
    /// With the depth and width in blocks.
    fn new(matmul: MatMul, target: Target, mode: Mode, [height, depth, width]: [usize; 3]) -> Self {
        Self {
            matmul,
            target,
            mode,
            height,
            depth: depth * matmul.block_depth(),
            width: width * matmul.block_width(target),
            gaps: [0; 3],
            last: 2,
            fp8: (Format::F143, Format::F143, 0),
        }
    }

    fn formats(self) -> [Format; 3] {
        match self.matmul {
            MatMul::F32 => [Format::F32; 3],
            MatMul::F16F32 => [Format::F16, Format::F16, Format::F32],
            MatMul::F16 => [Format::F16; 3],
            _ => [self.fp8.0, self.fp8.1, Format::F16],
        }
    }

    /// Each of a, b and c, with its stride in elements.
    fn place(self) -> [(Array, usize); 3] {
        let panel = self.matmul.block_width(self.target);
        let shapes = [
            (self.height, self.depth),
            (self.width / panel, self.depth * panel),
            (self.height, self.width),
        ];
        std::array::from_fn(|i| {
            let ((rows, length), format) = (shapes[i], self.formats()[i]);
            let stride = length + self.gaps[i] / format.bytes;
            let start = if i == self.last {
                at_the_end(
                    self.target,
                    ((rows.max(1) - 1) * stride + length) * format.bytes,
                )
            } else {
                // Each has its least alignment.
                let starts = [
                    self.target.memory().start + 0x8008,
                    element(self.target, 0) + 16,
                    element(self.target, 1) + 8,
                ];
                starts[i]
            };
            (Array(start, format), stride)
        })
    }

    fn expected(self, row: usize, column: usize) -> f32 {
        let sum: f32 = (0..self.depth)
            .map(|k| small(1, row, k) * small(2, k, column))
            .sum();
        let product = sum * 2f32.powi(self.fp8.2);
        match self.mode {
            Mode::Assign => product,
            Mode::Add => small(3, row, column) + product,
            Mode::Subtract => small(3, row, column) - product,
        }
    }

    /// The most cycles that the headers allow.
    fn stated_cost(self) -> usize {
        let round = if self.matmul == MatMul::F32 { 48 } else { 24 };
        let width = self.matmul.block_width(self.target);
        let (panels, deep) = (self.width / width, self.depth / self.matmul.block_depth());
        let rows = self.height.div_ceil(6);
        let block = round * (rows + 1 + usize::from(rows < 3)) + 2 * width + 75;
        let extra = match (self.mode, self.matmul) {
            (Mode::Subtract, _) => 80 + panels * (6 * width * rows + 108),
            (_, MatMul::F8) => 10,
            _ => 0,
        };
        430 + panels * (round + 24 + deep * block) + extra
    }

    /// Checks the result and the cost formula, and gives the cycles.
    #[track_caller]
    fn run(self) -> usize {
        let [(a, a_stride), (b, b_stride), (c, c_stride)] = self.place();
        let address = |Array(Address(at), _)| at as usize;
        let fields = [
            ("a", address(a)),
            ("b", address(b)),
            ("c", address(c)),
            ("aStride", a_stride),
            ("bStride", b_stride),
            ("cStride", c_stride),
            ("height", self.height),
            ("depth", self.depth),
            ("width", self.width),
            ("mode", self.mode as usize),
            ("aFormat", usize::from(a.1 == Format::F143)),
            ("bFormat", usize::from(b.1 == Format::F143)),
            ("scale", self.fp8.2 as usize),
        ];
        let mut launch = Launch::new(self.target, self.matmul.vertex(), &fields);
        let machine = &mut launch.machine;
        for (y, x) in cells(self.height, self.depth) {
            a.set(machine, y * a_stride + x, small(1, y, x));
        }
        for (y, x) in cells(self.depth, self.width) {
            b.set(
                machine,
                self.matmul.packed_index(self.target, b_stride, y, x),
                small(2, y, x),
            );
        }
        for (y, x) in cells(self.height, self.width).filter(|_| self.mode != Mode::Assign) {
            c.set(machine, y * c_stride + x, small(3, y, x));
        }
        let callers = [(Csr::FpInfmt, 1), (Csr::FpIscl, 5)];
        let callers = callers.iter().filter(|_| self.target == Target::Ipu21);
        for &(csr, value) in callers.clone() {
            machine.tile.set_csr(SUPERVISOR, csr, value);
        }
        let run = launch.check(&format!("{self:?}"), self.height as u64 % 6, |machine| {
            for (y, x) in cells(self.height, self.width) {
                c.set(machine, y * c_stride + x, self.expected(y, x));
            }
        });
        for &(csr, value) in callers {
            assert_eq!(run.machine.tile.csr(SUPERVISOR, csr), Some(value));
        }
        let (cycles, stated) = (supervisor_cycles(&run), self.stated_cost());
        assert!(cycles <= stated, "{cycles} cycles, not {stated}: {self:?}");
        cycles
    }
}

/// Every matmul on every chip that has it, in every mode that it has.
fn variants() -> impl Iterator<Item = (MatMul, Target, Mode)> {
    let matmuls = [MatMul::F32, MatMul::F16F32, MatMul::F16, MatMul::F8];
    let on_chips = matmuls.into_iter().flat_map(|matmul| {
        let chips = Target::ALL
            .iter()
            .filter(move |&&target| target >= matmul.vertex().since);
        chips.map(move |&target| (matmul, target))
    });
    on_chips
        .flat_map(|(matmul, target)| {
            [Mode::Assign, Mode::Add, Mode::Subtract].map(|mode| (matmul, target, mode))
        })
        .filter(|&(matmul, _, mode)| mode != Mode::Subtract || matmul == MatMul::F32)
}

#[test]
fn whole_numbers_multiply_exactly() {
    // Workers get from 0 to 7 rows.
    let shapes = [
        [0, 1, 1],
        [1, 1, 1],
        [1, 3, 2],
        [7, 2, 1],
        [15, 1, 3],
        [23, 2, 2],
        [37, 3, 2],
    ];
    for (matmul, target, mode) in variants() {
        for shape in shapes {
            Product::new(matmul, target, mode, shape).run();
        }
    }
}

#[test]
fn blocks_of_larger_matrices_multiply_and_nothing_past_their_ends_is_read() {
    for (matmul, target, mode) in variants() {
        for (last, height) in [0, 1, 2]
            .into_iter()
            .flat_map(|last| [5, 12, 24].map(|height| (last, height)))
        {
            let product = Product::new(matmul, target, mode, [height, 2, 2]);
            Product {
                gaps: [24, 48, 16],
                last,
                ..product
            }
            .run();
        }
    }
}

#[test]
fn the_greatest_strides_work() {
    for (matmul, target, mode) in variants().filter(|variant| variant.1 != Target::Ipu1) {
        let product = Product::new(matmul, target, mode, [25, 1, 1]);
        let [a, _, c] = product.formats();
        let gap = |bytes| MatMul::MAX_STRIDE_BYTES - bytes;
        let gaps = [
            gap(product.depth * a.bytes),
            0,
            gap(product.width * c.bytes),
        ];
        Product {
            gaps,
            last: 1,
            ..product
        }
        .run();
    }
}

#[test]
fn fp8_takes_either_format_for_each_input_and_a_scale() {
    let product = Product::new(MatMul::F8, Target::Ipu21, Mode::Add, [9, 2, 1]);
    let (narrow, wide) = (Format::F143, Format::F152);
    for fp8 in [(narrow, wide, 1), (wide, narrow, -2), (wide, wide, 0)] {
        Product { fp8, ..product }.run();
    }
}

#[test]
fn more_rows_are_multiplied_at_the_peak_rate() {
    for (matmul, target, mode) in variants().filter(|variant| variant.2 != Mode::Subtract) {
        let peak = match (matmul, target) {
            (MatMul::F32, Target::Ipu1) => 8,
            (MatMul::F32, _) => 16,
            (MatMul::F16F32, _) | (_, Target::Ipu1) => 32,
            (MatMul::F16, _) => 64,
            _ => 128,
        };
        let [few, many] = [24, 84].map(|height| Product::new(matmul, target, mode, [height, 2, 2]));
        let products = (many.height - few.height) * many.depth * many.width;
        assert_eq!((many.run() - few.run()) * peak, products, "{many:?}");
    }
}

#[test]
fn the_documented_updates_take_their_cycles() {
    let update = |mode| Product::new(MatMul::F32, Target::Ipu2, mode, [48, 6, 3]).run();
    assert_eq!([Mode::Add, Mode::Subtract].map(update), [10_313, 13_015]);
}

#[test]
fn the_documented_large_products_take_their_cycles() {
    let cycles = |matmul, shape| Product::new(matmul, Target::Ipu2, Mode::Assign, shape).run();
    let measured = [
        cycles(MatMul::F32, [128, 8, 8]),
        cycles(MatMul::F16F32, [128, 4, 16]),
        cycles(MatMul::F16, [128, 4, 8]),
    ];
    assert_eq!(measured, [77_233, 40_998, 21_211]);
}
