//! Evaluates C++ expressions on a tile, and makes arguments for them.

use ipu_asm::{Image, LinkOptions, MemoryFiles, link};
use ipu_compiler::{Options, Unit};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles, FpControl, Register, Target};

const RECORD: Address = Address(0x8_0000);
const STACK: u32 = 0x9_0000;
const RETURN: Address = Address(0x7_0000);

/// Compiled expressions of `x`, `y` and `z`.
pub struct Expressions {
    image: Image,
    tile: Tile,
}

impl Expressions {
    /// Each item is the type of the arguments, and an expression.
    pub fn new<'a>(items: impl Iterator<Item = (&'a str, String)>) -> Self {
        let functions = items.enumerate().map(|(index, (ty, expression))| {
            format!(
                "extern \"C\" void f{index}({ty} *in) {{
                   constexpr int STEP = 8 / sizeof *in;
                   [[maybe_unused]] {ty} x = in[0], y = in[STEP], z = in[2 * STEP], whole;
                   [[maybe_unused]] int power;
                   auto result = {expression};
                   *(decltype(result) *)(in + 3 * STEP) = result;
                 }}\n"
            )
        });
        let source = "#include <math.h>\n#include <string.h>\n".to_owned();
        let files = MemoryFiles::new().with("k.cpp", source + &String::from_iter(functions));
        let compiled = Unit::open("k.cpp", &files, &Options::new(Target::Ipu2))
            .and_then(|unit| unit.compile_all())
            .unwrap_or_else(|error| panic!("{error}"));
        let image = link(&[compiled.object], &LinkOptions::new()).unwrap();
        let mut tile = Tile::new(Target::Ipu2);
        for segment in image.segments() {
            tile.write(segment.range().start, &segment.bytes).unwrap();
        }
        tile.set_return_address(RETURN);
        Self { image, tile }
    }

    /// The bits of an expression's value, and the floating-point flags that it raised.
    pub fn evaluate(&mut self, index: usize, [x, y, z]: [u64; 3]) -> (u64, FpControl) {
        let (tile, worker) = (&mut self.tile, Context::WORKERS[0]);
        let record = [x, y, z, 0].map(u64::to_le_bytes);
        tile.write(RECORD, record.as_flattened()).unwrap();
        tile.set_register(worker, Register::m(0), RECORD.0);
        tile.set_register(worker, Register::SP, STACK);
        tile.set_register(worker, Register::LR, RETURN.0);
        let entry = self.image.symbol(&format!("f{index}")).unwrap();
        tile.start(worker, entry.address);
        let deadline = tile.now() + Cycles(10_000_000);
        assert_eq!(tile.run(Engine::Fast, deadline), Stop::Idle, "f{index}");
        let result = tile.read(RECORD + 24, 8).unwrap().try_into().unwrap();
        let flags = FpControl::from_bits_retain(tile.csr(worker, Csr::FpSts).unwrap());
        (u64::from_le_bytes(result), flags)
    }
}

/// A seeded source of arguments.
pub struct Samples(pub u64);

impl Samples {
    /// How many each function gets. `IPU_SAMPLES` changes it.
    pub fn count() -> usize {
        std::env::var("IPU_SAMPLES").map_or(400, |text| text.parse().unwrap())
    }

    pub fn bits(&mut self) -> u64 {
        let mut half = || {
            self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            self.0 >> 32
        };
        half() << 32 | half()
    }

    fn below(&mut self, limit: u64) -> f64 {
        (self.bits() % limit) as f64
    }

    /// An integer of any length and either sign.
    pub fn integer(&mut self) -> u64 {
        (self.bits() as i64 >> (self.bits() % 64)) as u64
    }

    /// A number from all ranges, and often a special one. A NaN is quiet.
    pub fn real(&mut self) -> f64 {
        use std::f64::consts::FRAC_PI_2;
        let (large, small) = (f64::from(f32::MAX), f64::from(f32::MIN_POSITIVE));
        let special = [
            0.0,
            1.0,
            f64::INFINITY,
            f64::NAN,
            f64::MAX,
            5e-324,
            large,
            small,
        ];
        let unit = (self.bits() >> 11) as f64 / 2f64.powi(53);
        let magnitude = match self.bits() % 10 {
            0 => f64::from_bits(self.bits() % f64::INFINITY.to_bits()),
            1 => libm::ldexp(unit, self.below(256) as i32 - 127),
            2 => special[self.below(8) as usize],
            3 => self.below(40) / 2.0,
            4 => self.below(5000) * FRAC_PI_2,
            5 => (self.below(3) + libm::ldexp(unit - 0.5, -self.below(40) as i32)).abs(),
            kind => unit * [1.0, 5.0, 110.0, 760.0][kind as usize - 6],
        };
        if self.bits() & 1 == 0 {
            magnitude
        } else {
            -magnitude
        }
    }
}
