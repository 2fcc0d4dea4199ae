//! Random tiles, ready to run. Programs draw from every form, and mostly keep their pointers valid
//! so that they get far. Workers race on shared data, and part at branches and `rpt` counts.

mod loops;

use ipu_emulator::{Context, Tile};
use ipu_isa::{
    Address, CO_ISSUE, Class, Csr, Form, Instruction, Lane, MainOp, Mode, Op, OperandKind,
    Register, RegisterFile, Suffix, Target, forms,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

// The roles of the `$m` registers. Those from 8 on hold anything.
const POINTERS: [i64; 2] = [0, 1];
const DELTA_LIST: i64 = 2;
const SMALL: i64 = 3;
const PACKED: i64 = 4;
const DELTA: i64 = 6;
const CODE: i64 = 7;
const ZERO: i64 = 15;

/// Bytes of data on each side of a pointer.
const REACH: u32 = 512;

pub struct Generator {
    rng: TestRng,
    target: Target,
    words: Vec<u32>,
    /// One in this many choices is wild: an odd value, or an operand that breaks its role.
    tameness: u32,
    /// Whether workers start with different integers, and so part at branches.
    diverging: bool,
    /// The sign bits that the values of a loop may have, in any format.
    signs: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let seed = [seed.to_le_bytes(); 4];
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened());
        let mut generator = Self {
            rng,
            target: Target::Ipu21,
            words: Vec::new(),
            tameness: 1,
            diverging: false,
            signs: 0x8080_8080,
        };
        generator.target =
            generator.pick(&[Target::Ipu1, Target::Ipu2, Target::Ipu21, Target::Ipu21]);
        generator.tameness = generator.pick(&[8, 60, 500, u32::MAX, u32::MAX]);
        generator.diverging = generator.one_in(2);
        generator
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.rng.next_u32() % limit
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    fn wild(&mut self) -> bool {
        self.one_in(self.tameness)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// A word that is mostly a modest number both as an f32 and as two f16.
    fn value(&mut self) -> u32 {
        const HALVES: [u32; 12] = [
            0, 1, 0x7f, 0x80, 0x3ff, 0x1fff, 0x7bff, 0x7c00, 0x7d00, 0x7f7f, 0x7f80, 0x7fc0,
        ];
        let bits = self.rng.next_u32();
        if self.wild() {
            bits & 0x8000_8000 | self.pick(&HALVES) << 16 | self.pick(&HALVES)
        } else if self.one_in(10) {
            bits & 0x8000_0000
        } else {
            bits & 0x83ff_bfff | 0x3c00_0000
        }
    }

    /// Four places for data in different banks: one in plain memory, and three interleaved.
    fn area(&self, index: u32) -> u32 {
        self.target.interleaved().start.0 + index * 0x8000 - 0x2000
    }

    fn here(&self) -> u32 {
        self.target.executable().start.0 + 4 * self.words.len() as u32
    }

    fn main_register(&mut self, form: &Form, index: usize, kind: OperandKind) -> i64 {
        let OperandKind::Register { count, suffix, .. } = kind else {
            unreachable!()
        };
        let addresses = form.mnemonic().starts_with("ld") || form.mnemonic().starts_with("st");
        let has = |wanted| {
            let matches = |kind: &OperandKind| matches!(kind, OperandKind::Register { suffix, .. } if *suffix == wanted);
            form.operands().iter().any(matches)
        };
        match suffix {
            _ if count == 2 => {
                if addresses {
                    PACKED
                } else {
                    8
                }
            }
            Suffix::Step => self.pick(&POINTERS),
            Suffix::Increment if has(Suffix::Shift) => DELTA,
            Suffix::Increment => DELTA_LIST,
            Suffix::At => DELTA,
            _ if form.op() == Op::Main(MainOp::Br) => CODE,
            _ if form.op() == Op::Main(MainOp::Rpt) => SMALL,
            _ if form.writes_operand(index) || !addresses || index == 0 => {
                if form.writes_operand(index) || self.one_in(2) {
                    8 + i64::from(self.below(4))
                } else {
                    self.below(16).into()
                }
            }
            _ if has(Suffix::Increment) => {
                if index == 3 {
                    DELTA
                } else {
                    POINTERS[1]
                }
            }
            _ if index == 1 && !has(Suffix::Step) => self.pick(&POINTERS),
            _ if index + 1 == form.operands().len() || form.mnemonic().ends_with("pace") => SMALL,
            _ => ZERO,
        }
    }

    fn operand(&mut self, form: &Form, index: usize, kind: OperandKind) -> i64 {
        let range = kind.range();
        let any =
            range.start() + (self.rng.next_u64() % (range.end() - range.start() + 1) as u64) as i64;
        let any = any & -kind.granule();
        match (kind, form.mnemonic()) {
            _ if self.wild() && self.one_in(4) => any,
            (
                OperandKind::Register {
                    file: RegisterFile::Aux,
                    ..
                },
                _,
            ) => {
                if self.one_in(12) {
                    any
                } else {
                    any % 8
                }
            }
            (OperandKind::Register { .. }, _) => self.main_register(form, index, kind),
            (_, "get" | "put") => self.pick(&[0, 1, 1, 1, 2, 3, 0x60, 0x70]),
            (_, "uget" | "uput") => self.pick(&[0, 1, 1, 2, 3, 6, 7, 8, 8]),
            (_, "sync") => 2,
            (_, "delay" | "ld64putcs" | "ld128putcs") => any % 16 * 2,
            (_, name) if name.starts_with("ld") || name.starts_with("st") => {
                if name.ends_with("pace") { any } else { any % 4 }
            }
            _ => any,
        }
    }

    fn word(&mut self, form: &'static Form, last: Option<i64>) -> u32 {
        let kinds = form.operands().iter().enumerate();
        let mut values: Vec<i64> = kinds
            .map(|(index, &kind)| self.operand(form, index, kind))
            .collect();
        if let (Some(value), Some(last)) = (values.last_mut(), last) {
            *value = last;
        }
        Instruction::new(form, &values).unwrap().encode()
    }

    fn form(&mut self, wanted: impl Fn(&Form) -> bool) -> &'static Form {
        let target = if self.wild() {
            Target::Ipu21
        } else {
            self.target
        };
        let choices: Vec<_> = forms()
            .filter(|form| form.first_target() <= target && wanted(form))
            .collect();
        self.pick(&choices)
    }

    fn emit(&mut self, mnemonic: &str, values: &[i64]) {
        let fits = |form: &'static Form| Instruction::new(form, values).ok();
        let instruction = forms()
            .filter(|form| form.mnemonic() == mnemonic)
            .find_map(fits);
        self.words.push(instruction.unwrap().encode());
    }

    /// Adds an aux half to the last word. A clash is kept only now and then.
    fn bundle(&mut self, plain: bool) {
        let main = self.words.pop().unwrap();
        loop {
            // Most forms are element-wise; the accumulators deserve more than their share.
            let stateful = self.one_in(3);
            let form = self.form(|form| {
                let name = form.mnemonic();
                let uses = ["amp", "slic", "ac", "gina", "mix", "axpy", "aop"]
                    .iter()
                    .any(|part| name.contains(part));
                form.lane() == Lane::Aux
                    && (!plain || form.class() == Class::Plain)
                    && (uses || !stateful)
            });
            let aux = self.word(form, None);
            let [first, second] =
                [main, aux].map(|word| Instruction::decode_as_hardware(word).unwrap());
            if first.clash(second).is_none() || self.wild() {
                return self.words.extend([main | CO_ISSUE, aux | CO_ISSUE]);
            }
        }
    }

    fn plain_main(&mut self, mode: Mode) {
        let form = self.form(|form| {
            form.lane() == Lane::Main && form.class() == Class::Plain && form.runs_in(mode)
        });
        let word = self.word(form, None);
        self.words.push(word);
    }

    fn repeat(&mut self) {
        let (bundled, bundles) = (self.one_in(2), 1 + self.below(4));
        if self.here().is_multiple_of(8) != bundled {
            self.plain_main(Mode::Worker);
        }
        let form = self.form(|form| form.op() == Op::Main(MainOp::Rpt));
        let count = if form.operands()[0] == OperandKind::Unsigned(12) {
            self.below(12).into()
        } else {
            SMALL
        };
        self.words.push(
            Instruction::new(form, &[count, i64::from(bundles - 1)])
                .unwrap()
                .encode(),
        );
        if bundled {
            self.bundle(false);
        }
        for _ in 0..bundles {
            self.plain_main(Mode::Worker);
            self.bundle(true);
        }
    }

    /// A branch over the next few statements.
    fn branch(&mut self, mode: Mode) {
        let form = self.form(|form| matches!(form.operands().last(), Some(OperandKind::Branch(_))));
        let at = self.words.len();
        self.words.push(0);
        (0..self.below(3)).for_each(|_| self.statement(mode));
        self.words[at] = self.word(form, Some((self.here() / 4).into()));
    }

    fn statement(&mut self, mode: Mode) {
        match (self.below(24), mode) {
            (0, _) => self.branch(mode),
            (1, _) => {
                let fatal = self.wild();
                let form = self.form(|form| {
                    let harmless =
                        matches!(form.mnemonic(), "get" | "put" | "uget" | "uput" | "delay");
                    form.runs_in(mode) && (harmless || fatal && form.class() != Class::Plain)
                });
                let word = self.word(form, None);
                self.words.push(word);
            }
            (2, _) if self.wild() => self.words.push(self.rng.next_u32()),
            (2, _) => {
                self.emit("setzi", &[CODE, i64::from(self.here() + 8)]);
                self.emit("br", &[CODE]);
            }
            (_, Mode::Supervisor) => self.plain_main(mode),
            (3..=6, _) => self.repeat(),
            (7..=10, _) => self.plain_main(mode),
            (11..=13, _) => {
                let form = self.form(|form| form.lane() == Lane::Aux);
                let word = self.word(form, None);
                self.words.push(word);
            }
            _ => {
                self.plain_main(mode);
                self.bundle(false);
            }
        }
    }

    fn supervisor_code(&mut self, entry: u32) {
        for _ in 0..=self.below(2) {
            (0..self.below(8)).for_each(|_| self.statement(Mode::Supervisor));
            self.emit("setzi", &[CODE, entry.into()]);
            if self.one_in(4) {
                (0..=self.below(7)).for_each(|_| self.emit("run", &[CODE, ZERO, 4]));
            } else {
                self.emit("runall", &[CODE, POINTERS[0], 2]);
            }
            (0..self.below(4)).for_each(|_| self.statement(Mode::Supervisor));
            self.emit("sync", &[2]);
        }
    }

    fn fill_registers(&mut self, tile: &mut Tile) {
        let (spacing, small) = (self.pick(&[0, 16, 16, 64]), self.below(5));
        let integers = [(); 4].map(|()| self.value() >> self.pick(&[0, 31, 31]));
        let stored = self.pick(&[1, 3, 3]);
        for context in Context::ALL {
            let shift = spacing * context.index() as u32;
            // The store may chase the first load, in the other bank of its pair.
            let [p0, p1, p2] =
                [self.area(1), self.area(2), self.area(stored) + 8].map(|area| area + shift);
            let small = if self.diverging && self.one_in(4) {
                self.below(5)
            } else {
                small
            };
            let roles = [
                p0,
                p1,
                self.area(0),
                small,
                p0 | p2 << 21,
                p1 | p2 >> 11 << 21,
                0x8_0010,
                0,
            ];
            for (number, value) in (0..).zip(roles.into_iter().chain(integers)) {
                let value = if number >= 8 && self.diverging {
                    self.value()
                } else {
                    value
                };
                tile.set_register(context, Register::m(number), value);
            }
            for number in 0..8 {
                tile.set_register(context, Register::a(number), self.value());
            }
            tile.set_accumulators(context, [(); 32].map(|()| self.value()));
            tile.set_csr(context, Csr::Tas, self.value());
            tile.set_csr(context, Csr::PrngSeed, self.rng.next_u32());
        }
    }

    fn fill_memory(&mut self, tile: &mut Tile) {
        for area in 0..4 {
            let words = (0..REACH / 2).map(|_| {
                if area == 0 {
                    self.below(32) * 0x8_0008
                } else {
                    self.value()
                }
            });
            let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            tile.write(Address(self.area(area) - REACH), &bytes)
                .unwrap();
        }
        for weight in tile.weights_mut() {
            *weight = u64::from(self.value()) << 32 | u64::from(self.value());
        }
        let code: Vec<u8> = self
            .words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        tile.write(self.target.executable().start, &code).unwrap();
    }

    pub fn tile(&mut self) -> Tile {
        let entry = self.here();
        (0..5 + self.below(40)).for_each(|_| self.statement(Mode::Worker));
        let exit = self
            .form(|form| form.mnemonic().starts_with("exit"))
            .mnemonic();
        self.emit(exit, &[8]);
        let supervisor = self.here();
        self.supervisor_code(entry);

        let mut tile = Tile::new(self.target);
        self.fill_memory(&mut tile);
        self.fill_registers(&mut tile);
        let modes = self.pick(&[0, 0, 0, 7, 1 << 19, 1 << 20, 0x18_0007]);
        let settings = [
            (Csr::FpIctl, modes),
            (Csr::FpInfmt, self.below(4)),
            (Csr::FpIscl, self.below(64)),
        ];
        for (csr, value) in settings.into_iter().chain([(Csr::Cccsload, self.area(1))]) {
            tile.set_csr(Context::SUPERVISOR, csr, value);
        }
        tile.idle_until(ipu_isa::Cycles(self.below(6).into()));
        tile.set_return_address(Address(self.here()));
        if self.one_in(4) {
            let workers: Vec<_> = Context::WORKERS
                .into_iter()
                .filter(|_| !self.one_in(3))
                .collect();
            workers
                .into_iter()
                .for_each(|worker| tile.start(worker, Address(entry)));
        } else {
            tile.start(Context::SUPERVISOR, Address(supervisor));
        }
        tile
    }
}
