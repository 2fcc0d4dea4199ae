//! Element-wise operations against plain Rust, bit for bit, with every floating-point trap on
//! unless the data itself raises a flag.

mod costs;
mod errors;
mod layouts;
mod programs;
mod values;

use crate::support::{KNUTH, poisoned, random_words, run_clean, spread};
use ipu_host::{Device, Element, Graph, Program, Report, Result, Target, Tensor, f16};
use ipu_isa::FpControl;
use std::fmt::Debug;

type Unary = fn(&mut Graph, &mut Program, &Tensor) -> Result<Tensor>;
type Binary = fn(&mut Graph, &mut Program, &Tensor, &Tensor) -> Result<Tensor>;
type InPlace = fn(&mut Graph, &mut Program, &Tensor, &Tensor) -> Result<()>;

const TARGETS: [Target; 3] = [Target::Ipu1, Target::Ipu2, Target::Ipu21];

trait Value: Element + Debug + PartialOrd + 'static {
    /// Its bits, with all NaNs alike.
    fn bits(self) -> u32;
    /// A value that is not zero if it is a float, and is small enough for products not to overflow.
    fn sample(random: u32) -> Self;
}

macro_rules! values {
    ($($type:ty: |$value:ident| $bits:expr, |$random:ident| $sample:expr;)*) => {$(
        impl Value for $type {
            fn bits(self) -> u32 {
                let $value = self;
                $bits
            }
            fn sample($random: u32) -> Self {
                $sample
            }
        }
    )*};
}

values! {
    f32: |x| if x.is_nan() { u32::MAX } else { x.to_bits() }, |r| f32::from_bits(r & 0x81ff_ffff | 0x3e00_0000) * 32.0;
    f16: |x| x.to_f32().bits(), |r| f16::from_f32(f32::sample(r));
    u32: |x| x, |r| r;
    i32: |x| x as u32, |r| r as i32;
    u16: |x| x.into(), |r| r as u16;
    bool: |x| x.into(), |r| r >> 31 == 1;
}

fn samples<T: Value>(seed: u64, len: usize) -> Vec<T> {
    let state = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut next = random_words(state, KNUTH);
    (0..len).map(|_| T::sample((next() >> 32) as u32)).collect()
}

type Action = Box<dyn FnOnce(&mut Device)>;

/// A graph with its inputs, and what must be true after it has run.
struct Bench {
    graph: Graph,
    program: Program,
    traps: bool,
    writes: Vec<Action>,
    checks: Vec<Action>,
}

impl Bench {
    fn new(target: Target, tiles: u32) -> Self {
        Self {
            graph: Graph::new(target, tiles).unwrap(),
            program: Program::new(),
            traps: true,
            writes: Vec::new(),
            checks: Vec::new(),
        }
    }

    fn input<T: Value>(&mut self, shape: &[usize], values: &[T]) -> Tensor {
        let tensor = spread(&mut self.graph, "input", T::SCALAR, shape);
        self.graph.expose(&tensor).unwrap();
        let (written, values) = (tensor.clone(), values.to_vec());
        self.writes.push(Box::new(move |device| {
            device.write(&written, &values).unwrap()
        }));
        tensor
    }

    fn vector<T: Value>(&mut self, values: &[T]) -> Tensor {
        self.input(&[values.len()], values)
    }

    fn unary(&mut self, operation: Unary, a: &Tensor) -> Tensor {
        operation(&mut self.graph, &mut self.program, a).unwrap()
    }

    fn binary(&mut self, operation: Binary, a: &Tensor, b: &Tensor) -> Tensor {
        operation(&mut self.graph, &mut self.program, a, b).unwrap()
    }

    #[track_caller]
    fn expect<T: Value>(&mut self, tensor: &Tensor, expected: impl IntoIterator<Item = T>) {
        self.graph.expose(tensor).unwrap();
        let (tensor, expected) = (tensor.clone(), Vec::from_iter(expected));
        let place = (
            std::panic::Location::caller().to_string(),
            self.graph.target(),
            self.checks.len(),
        );
        self.checks.push(Box::new(move |device| {
            let found: Vec<T> = device.read(&tensor).unwrap();
            assert_eq!(found.len(), expected.len(), "{place:?}");
            for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
                assert_eq!(
                    found.bits(),
                    expected.bits(),
                    "{place:?}: element {index} of {tensor:?} is {found:?}, not {expected:?}"
                );
            }
        }));
    }

    fn run(self) -> Report {
        let mut options = poisoned();
        if self.traps {
            options.floating_point = FpControl::from_bits_truncate(0b111);
        }
        let mut device =
            Device::new(&self.graph.compile(&[self.program]).unwrap(), options).unwrap();
        self.writes.into_iter().for_each(|write| write(&mut device));
        let report = run_clean(&mut device);
        self.checks.into_iter().for_each(|check| check(&mut device));
        report
    }
}
