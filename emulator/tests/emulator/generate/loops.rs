//! Random tiles whose workers stream through memory in one long `rpt` loop, as kernels do. Most can
//! be fused. The rest come close: their streams overlap, share banks, or hold an odd value.

use super::Generator;
use ipu_emulator::{Context, Tile, pack_addresses};
use ipu_isa::{
    Address, AmpFlags, CO_ISSUE, Csr, Form, FpControl, Instruction, Lane, OperandKind, Register,
    RegisterFile, Suffix, Target,
};

// `$m0` to `$m2` are pointers, `$m4:5` holds three more, and these are the other roles.
const STRIDE: i64 = 3;
const PACKED: i64 = 4;
const STRIDES: i64 = 6;
const COUNT: i64 = 7;
const DATA: i64 = 8;
const ROWS: i64 = 9;
const WAIT: i64 = 10;
const ZERO: i64 = 15;

const ESR: u32 = FpControl::ESR.bits();

/// Bytes of data on each side of where a stream starts.
const REACH: u32 = 0x1800;

fn is_streaming(form: &Form) -> bool {
    let mut parts =
        "add sub mul max min mac aop acc axpy mix or and not setzi roll sort tof".split(' ');
    form.lane() == Lane::Aux && parts.any(|part| form.mnemonic().contains(part))
}

impl Generator {
    /// Loads go to `$a0:3`, and stores mostly take `$a4:5`.
    fn streaming_main(&mut self, stride: i64) {
        let (pair, pointer) = (self.pick(&[0, 2]), self.pick(&[0, 1]));
        let (stored, delta) = (self.pick(&[4, 4, 4, 0, 6]), self.pick(&[2, 2, 2, 1]));
        let selectors = self.pick(&[0, 0, 0, 0b01_0101, 0b11_1001]);
        let word = pair + self.pick(&[0, 1]);
        match self.below(16) {
            0..=2 => self.emit_as("ld64step", "ammc", &[pair, ZERO, pointer, stride]),
            3 => self.emit_as("ld64step", "ammm", &[pair, ZERO, pointer, STRIDE]),
            4 => self.emit_as("ld32step", "ammc", &[word, ZERO, pointer, 2 * stride - 1]),
            5 => self.emit_as("ld128step", "ammc", &[0, ZERO, pointer, stride]),
            6 => self.emit_as("ld64", "ammc", &[pair, pointer, ZERO, 1]),
            7 => self.emit("ld2x64pace", &[0, 2, PACKED, STRIDES, selectors & 15]),
            8 => self.emit(
                "ldst64pace",
                &[pair, stored, PACKED, STRIDES, selectors & 15],
            ),
            9 => self.emit("ld2xst64pace", &[0, stored, PACKED, STRIDES, selectors]),
            10 => self.emit("st64pace", &[stored, PACKED, STRIDES, selectors & 3]),
            11 | 12 => self.emit_as("st64step", "ammc", &[stored, ZERO, delta, stride]),
            13 => self.emit_as("st32step", "ammc", &[stored, ZERO, delta, stride]),
            14 => self.emit_as("add", "mmc", &[pointer, pointer, 8 * stride.abs()]),
            _ => match self.below(6) {
                3 => self.emit_as("ldb16step", "ammc", &[word, ZERO, pointer, 4 * stride - 1]),
                4 => self.emit_as("ldz8step", "mmmc", &[DATA, ZERO, pointer, 3]),
                5 => self.emit("ld64b16pace", &[0, 2, PACKED, STRIDES, selectors & 15]),
                0 => self.emit_as("ld32step", "mmmc", &[DATA, ZERO, pointer, 2]),
                1 => self.emit_as("st32", "mmmc", &[DATA, delta, ZERO, 0]),
                _ => self.plain_main(ipu_isa::Mode::Worker),
            },
        }
    }

    /// Emits the form whose operands are of these kinds: `$a` register, `$m` register or constant.
    fn emit_as(&mut self, mnemonic: &str, kinds: &str, values: &[i64]) {
        let letter = |kind: &OperandKind| match kind {
            OperandKind::Register {
                file: RegisterFile::Aux,
                ..
            } => 'a',
            OperandKind::Register { .. } => 'm',
            _ => 'c',
        };
        let form = self.form(|form| {
            form.mnemonic() == mnemonic && form.operands().iter().map(letter).eq(kinds.chars())
        });
        self.words
            .push(Instruction::new(form, values).unwrap().encode());
    }

    /// Results go to `$a4:5`, which is a source only if `derived`.
    fn streaming_aux(&mut self, form: &'static Form, derived: bool, flags: Option<u8>) {
        let mut values = Vec::new();
        for (index, &kind) in form.operands().iter().enumerate() {
            values.push(match kind {
                OperandKind::Register { count, suffix, .. } => {
                    let odd = i64::from(count == 1 || suffix != Suffix::None) & self.pick(&[0, 1]);
                    odd + match count {
                        _ if form.writes_operand(index) => 4,
                        4 => 0,
                        _ if derived || self.one_in(8) => self.pick(&[0, 2, 4, 4, 6]),
                        _ => self.pick(&[0, 0, 2, 2, 6]),
                    }
                }
                _ => flags.map_or_else(|| self.operand(form, index, kind), i64::from),
            });
        }
        let aux = Instruction::new(form, &values)
            .map_or_else(|_| self.word(form, None), |it| it.encode());
        *self.words.last_mut().unwrap() |= CO_ISSUE;
        self.words.push(aux | CO_ISSUE);
    }

    /// A body that goes straight through memory, and treats both words of its pairs alike.
    fn straight_body(&mut self) {
        let (prefix, stored) = (
            self.pick(&["f32v2", "f32v2", "f16v4"]),
            self.pick(&[4, 4, 4, 0, 2]),
        );
        let kinds: &[&[u8]] = &[
            &[0, 1, 2],
            &[1, 0, 2],
            &[2, 0, 1],
            &[0, 2],
            &[3],
            &[3, 4],
            &[5],
            &[6],
        ];
        for (bundle, kind) in self.pick(kinds).iter().enumerate() {
            match kind {
                0 => self.emit_as("ld64step", "ammc", &[0, ZERO, 0, 1]),
                1 => self.emit_as("ld64step", "ammc", &[2, ZERO, 1, 1]),
                2 => self.emit_as("st64step", "ammc", &[stored, ZERO, 2, 1]),
                3 => self.emit("ld2x64pace", &[0, 2, PACKED, STRIDES, 0]),
                4 => self.emit("st64pace", &[stored, PACKED, STRIDES, 0]),
                5 => self.emit("ldst64pace", &[0, stored, PACKED, STRIDES, 0]),
                _ => self.emit("ld2xst64pace", &[0, stored, PACKED, STRIDES, 0]),
            }
            let form = self.form(|form| {
                let name = form.mnemonic();
                is_streaming(form) && (name.starts_with(prefix) || name.ends_with("64"))
            });
            self.streaming_aux(form, bundle > 0, None);
        }
    }

    fn streaming_body(&mut self, stride: i64) {
        let is_amp = |form: &Form| {
            ["amp", "slic"]
                .iter()
                .any(|it| form.mnemonic().ends_with(it))
        };
        if self.one_in(3) {
            let form = self.form(is_amp);
            let (engines, single) = (self.pick(&[4, 4, 3, 1]), form.mnemonic().starts_with("f32"));
            for phase in 0..self.pick(&[if single { 8 } else { 4 }, 4, 2, 1]) {
                self.streaming_main(stride);
                let flags = AmpFlags::amp(engines, phase).0;
                let flags = (!self.one_in(12)).then_some(flags);
                self.streaming_aux(form, false, flags);
            }
            return;
        }
        if self.one_in(3) {
            let form = self.form(|form| form.lane() == Lane::Aux);
            self.streaming_main(stride);
            return self.streaming_aux(form, false, None);
        }
        let prefix = self.pick(&["f32", "f16"]);
        for bundle in 0..=self.below(4) {
            self.streaming_main(stride);
            let form = self.form(|form| {
                let name = form.mnemonic();
                is_streaming(form) && (name.starts_with(prefix) || !name.starts_with('f'))
            });
            self.streaming_aux(form, bundle > 0, None);
        }
    }

    /// A word like all others with this `top` half, but for one in `odds`.
    fn even_value(&mut self, top: u32, odds: u32) -> u32 {
        if self.one_in(odds) {
            let tameness = std::mem::replace(&mut self.tameness, 1);
            let value = self.value();
            self.tameness = tameness;
            return value;
        }
        self.below(u32::MAX) & (0x037f_0f7f | self.signs) | top << 16 | 0x3000
    }

    /// A tile that is about to run such a loop twice.
    pub fn looping_tile(&mut self) -> Tile {
        self.tile_that_loops(None)
    }

    /// The same for a loop around one instruction. Its values may be all positive, as some need.
    pub fn tile_that_loops_on(&mut self, form: &'static Form) -> Tile {
        self.target = Target::Ipu21;
        self.signs = self.pick(&[0, self.signs]);
        self.tile_that_loops(Some(form))
    }

    fn tile_that_loops(&mut self, form: Option<&'static Form>) -> Tile {
        self.tameness = u32::MAX;
        let (spacing, stride) = self.pick(&[
            (1024, 1),
            (1024, 1),
            (768, -1),
            (768, 2),
            (8, 6),
            (16, 12),
            (8, 1),
            (192, 1),
        ]);
        let entry = self.here();
        if let Some(form) = form {
            let is_amp = form.mnemonic().ends_with("amp");
            for bundle in 0..if is_amp { 8 } else { 2 } {
                match bundle % 2 {
                    0 => self.emit_as("ld64step", "ammc", &[0, ZERO, 0, stride]),
                    _ => self.emit_as("st64step", "ammc", &[4, ZERO, 2, stride]),
                }
                self.streaming_aux(form, false, is_amp.then(|| AmpFlags::amp(4, bundle).0));
            }
        } else if stride == 1 && !self.one_in(3) {
            self.straight_body();
        } else {
            self.streaming_body(stride);
        }
        let mut code = std::mem::take(&mut self.words);
        self.emit("brnzdec", &[WAIT, i64::from(entry / 4)]);
        self.emit_as("setzi", "mc", &[DATA, 0]);
        self.emit_as("setzi", "mc", &[WAIT, 0]);
        self.emit_as("rpt", "mc", &[COUNT, code.len() as i64 / 2 - 1]);
        self.words.append(&mut code);
        self.emit("brnzdec", &[ROWS, i64::from(entry / 4)]);
        self.emit("exitz", &[ZERO]);
        // A supervisor that waits for a position, and then uses a word of the workers' on its way to a `sync`.
        let supervisor = self.here();
        let access = self.pick(&["ld32", "ld32", "st32"]);
        self.emit_as(access, "mmmc", &[1, 0, ZERO, 0]);
        self.emit("sync", &[2]);

        let mut tile = Tile::new(self.target);
        self.fill_memory(&mut tile);
        // Mostly near 1. Otherwise sums or products are close to being denormal or infinite.
        let extreme = self.pick(&[0x80, 0x1c00, 0x2000, 0x2400, 0x2800, 0x5c00, 0x7800]);
        let top = self.pick(&[0x3c00, extreme]);
        let odds = self.pick(&[u32::MAX, u32::MAX, 3000, 300, 80]);
        let areas = [
            self.area(1) - 0x4000,
            self.area(2) - 0x4000,
            self.area(3) - 0x4000,
        ];
        for area in areas {
            let words = (0..REACH / 2).map(|_| self.even_value(top, odds));
            let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            tile.write(Address(area - REACH), &bytes).unwrap();
        }
        for weight in tile.weights_mut() {
            *weight =
                u64::from(self.even_value(top, odds)) << 32 | u64::from(self.even_value(top, odds));
        }
        let near =
            areas[self.pick(&[0, 1])].wrapping_add_signed(self.pick(&[0, 0, 8, -8, 16, -16, 400]));
        let edge = self.target.memory().end.0 - 5 * spacing - 200;
        let stored = self.pick(&[areas[2], areas[2], areas[2], near, near, near, edge]);
        let (passes, uneven) = (
            self.pick(&[4, 12, 13, 16, 17, 31, 32, 70, 140]),
            self.one_in(4),
        );
        let modes = self.pick(&[0, 0, 0, 7, ESR, ESR, 7 | ESR, FpControl::NANOO.bits()]);
        tile.set_csr(Context::SUPERVISOR, Csr::FpIctl, modes);
        tile.set_csr(Context::SUPERVISOR, Csr::FpInfmt, self.below(4));
        tile.set_csr(Context::SUPERVISOR, Csr::FpIscl, self.below(64));
        tile.idle_until(ipu_isa::Cycles(self.below(6).into()));
        let (few, waits) = (self.one_in(4), self.pick(&[1, 1, 3, 9, 90]));
        let preloads = self.one_in(2);
        for worker in Context::WORKERS {
            let pointers =
                [areas[0], areas[1], stored].map(|it| it + spacing * worker.index() as u32);
            let [low, high] = pack_addresses(pointers.map(Address));
            let strides = stride as u32 & 0x3ff | 2 << 10 | 0x3ff << 20;
            let count = passes + u32::from(uneven) * self.below(2);
            let roles = [
                stride as u32,
                low,
                high,
                strides,
                count,
                0,
                1,
                self.below(waits),
            ];
            for (number, value) in (0..).zip(pointers.into_iter().chain(roles)) {
                tile.set_register(worker, Register::m(number), value);
            }
            for number in 0..8 {
                tile.set_register(worker, Register::a(number), self.even_value(top, odds / 8));
            }
            for number in 0..4 * u8::from(preloads) {
                let before = pointers[usize::from(number / 2)] - 8 + 4 * u32::from(number % 2);
                let word = tile.read(Address(before), 4).unwrap().try_into().unwrap();
                tile.set_register(worker, Register::a(number), u32::from_le_bytes(word));
            }
            tile.set_csr(worker, Csr::PrngSeed, self.below(u32::MAX));
            tile.set_accumulators(worker, [(); 32].map(|()| self.even_value(top, odds)));
            tile.set_csr(worker, Csr::Tas, self.even_value(top, odds / 8));
            if !few || self.one_in(2) {
                tile.start(worker, Address(entry));
            }
            if self.one_in(40) {
                tile.set_csr(worker, Csr::FpCtl, modes ^ ESR);
                tile.set_csr(worker, Csr::FpScl, self.below(64));
            }
        }
        if self.one_in(3) {
            let used = self.pick(&[areas[0], stored]) + 8 * self.below(40);
            tile.set_register(Context::SUPERVISOR, Register::m(0), used);
            tile.set_return_address(Address(self.here()));
            tile.start(Context::SUPERVISOR, Address(supervisor));
        }
        tile
    }
}
