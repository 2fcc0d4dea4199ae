//! Random programs, each run with different garbage in everything that is undefined. Whatever the
//! checker calls defined must come out the same every time.

#[path = "../../../src/checker/tests/dice.rs"]
mod dice;

use super::*;
use dice::Dice;
use ipu_isa::{CO_ISSUE, Class, Form, Instruction, Lane, MainOp, Mode, Op, OperandKind, forms};

const WORK: u32 = CODE + 0x800;
/// The bytes of the field at [`X`]. Some are undefined, and programs also read on both sides of it.
const DATA: u32 = 126;
/// A second such field, in another bank.
const OTHER: u32 = X + 0x8000;
/// The registers, CSRs and accumulators that a program dumps at [`Y`].
const DUMPED: u32 = 54;
/// Where it then splits each dumped word into 8, so that every bit has a byte to itself.
const PLANES: u32 = Y + 4 * DUMPED;

/// Transfers and CSR accesses. Capitals stand for random registers: `M` and `A` for one, `P` and
/// `R` for a pair, and `Q` for a quad. `$m8` and `$m9` point to the fields, and `$m10` is small.
const PATTERNS: &str = "ldz8 M, $m8, $m10, 1 | lds8 M, $m8, $m10, 3 | ldb8 A, $m8, $m10, 2 \
    | ldz16 M, $m8, $m10, 1 | lds16 M, $m8, $m10, 0 | ldb16 A, $m8, $m10, 1 | ld32 M, $m8, $m10, 1 \
    | ld32 A, $m8, $m10, 0 | ld64 P, $m8, $m10, 1 | ld128 Q, $m8, $m10, 0 \
    | ldz8step M, $m10, $m8+=, M | lds8step M, $m10, $m8+=, M | ldb8step A, $m10, $m8+=, M \
    | ldz16step M, $m10, $m8+=, M | lds16step M, $m10, $m8+=, M | ldb16step A, $m10, $m8+=, M \
    | ld32step M, $m10, $m8+=, M | ld64step P, $m10, $m8+=, M | ld128step Q, $m10, $m8+=, M \
    | st32 M, $m8, $m10, 0 | st32 A, $m8, $m10, 1 | st64 P, $m8, $m10, 0 | stm32 M, $m8, $mzero \
    | st32step A, $m10, $m8+=, M | st64step P, $m10, $m8+=, M | stm32step M, $m8+=, M \
    | tapack $m8:9, $m8, $m9, M; ld2x64pace $a0:1, $a4:5, $m8:9+=, M, 6 \
    | tapack $m8:9, $m8, $m9, M; ld64a32pace $a2:3, $a4, $m8:9+=, M, 11 \
    | tapack $m8:9, $m8, $m9, M; ld64b16pace $a6:7, $a1, $m8:9+=, M, 13 \
    | tapack $m8:9, $m8, M, $m9; ldst64pace P, R, $m8:9+=, M, 9 \
    | add $m10, $m8, 8; tapack $m8:9, $m8, $m10, $m9; ld2xst64pace Q, P, $m8:9+=, M, 39 \
    | tapack $m8:9, M, M, $m9; st64pace P, $m8:9+=, M, 3 \
    | ldd16a32 A, $m9++, $m8, $m10@ | ldd16a64 P, $m9++, $m8, $m10@ | ldd16b16 A, $m9++, $m8, $m10@ \
    | ldd16v2a32 A, $m9++, $m8, $m10@ | ld64a32 Q, $m9++, $m8, $m10 \
    | add $m10, $m10, 8; ldb16b16 P, $m8, $m10++, M>> \
    | uput $TAS, A | uput $FP_CLR, A | uput $FP_CTL, A | uput $FP_NFMT, A | uput $FP_SCL, A \
    | uput $PRNG_SEED, A | uput $PRNG_1_0, A | uget A, $PRNG_0_1 | uget A, $FP_CTL | uget A, $FP_STS \
    | put $DBG_DATA, M; get M, $DBG_DATA";

impl Dice {
    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len() as u32) as usize]
    }

    /// Often an edge case: as an integer, as an f32, or as two f16.
    fn value(&mut self) -> u32 {
        const HALVES: [u32; 12] = [
            0, 0, 1, 8, 0xffff, 0x8000, 0x3c00, 0x3f80, 0x7bff, 0x7c01, 0x7f7f, 0x7f80,
        ];
        match self.below(3) {
            0 => self.word(),
            _ => self.pick(&HALVES) << 16 | self.pick(&HALVES),
        }
    }

    fn instruction(&mut self, form: &'static Form) -> u32 {
        let mut value = |kind: &OperandKind| {
            let (least, most) = match *kind {
                OperandKind::Register { .. } => (0, 7),
                _ => kind.range().into_inner(),
            };
            let value = least + i64::from(self.word()) % (most - least + 1);
            value & !(kind.granule() - 1)
        };
        let values: Vec<_> = form.operands().iter().map(&mut value).collect();
        Instruction::new(form, &values).unwrap().encode()
    }

    fn pattern(&mut self, pattern: &str) -> Vec<u32> {
        let mut taken = self.below(8);
        let filled = pattern.split_inclusive([' ', ',', '>', ';']).map(|part| {
            taken = (taken + 3) % 8;
            let group = |count: u32| format!("$a{}:{}", taken & !count, taken | count);
            let (name, rest) = part.split_at(part.trim_end_matches([' ', ',', '>', ';']).len());
            let name = match name {
                "M" => format!("$m{taken}"),
                "A" => format!("$a{taken}"),
                "P" | "R" => group(1),
                "Q" => group(3),
                _ => name.to_owned(),
            };
            name + rest
        });
        let filled: String = filled.collect();
        let [first, second] = [X, OTHER].map(|field| field + 16 * self.below(7));
        let small = 16 * self.below(3);
        words(&format!(
            "setzi $m8, {first}; setzi $m9, {second}; setzi $m10, {small}; {filled}"
        ))
    }
}

/// The pieces that programs are made of.
struct Pieces {
    arithmetic: Vec<&'static Form>,
    accumulating: Vec<&'static Form>,
    patterns: Vec<Vec<u32>>,
    /// Each sets one register, some accumulators or `$TAS`.
    setups: Vec<Vec<u32>>,
    supervisors: Vec<Vec<u32>>,
    dump: Vec<u32>,
}

impl Pieces {
    fn new() -> Self {
        let mut dice = Dice::new(0);
        let is_arithmetic = |form: &&Form| {
            let is_transfer =
                form.mnemonic().starts_with("ld") || form.mnemonic().starts_with("st");
            form.class() == Class::Plain && form.runs_in(Mode::Worker) && !is_transfer
        };
        let accumulates = |form: &&Form| {
            let ends = ["acc", "mac", "gina", "amp", "slic", "mix", "axpy", "aop"];
            ends.iter().any(|end| form.mnemonic().ends_with(end))
        };
        let patterns = PATTERNS.split(" | ").flat_map(|pattern| [pattern; 3]);
        let patterns = patterns.map(|pattern| dice.pattern(pattern)).collect();
        let load = |index: usize| {
            format!(
                "setzi $m8, X; ld32 ${}{}, $m8, $mzero, {index}",
                ["a", "m"][index / 8],
                index % 8
            )
        };
        let states = [
            "setzi $a0, 8; uput $FP_CLR, $a0".to_owned(),
            "uput $TAS, $a0".to_owned(),
        ];
        // These leave each chain of accumulators as patchy as the data.
        let chains = (0..4).map(|chain| {
            let feed = |step| {
                format!(
                    "ld64 $a0:1, $m8, $mzero, {}; f32v2gina $a2:3, $a0:1, {chain}; ",
                    (4 * chain + step) % 15
                )
            };
            format!(
                "setzi $m8, {OTHER}; {}",
                (0..4).map(feed).collect::<String>()
            )
        });
        let setups = states.into_iter().chain(chains).chain((0..16).map(load));
        let base = Y - TARGET.memory().start.0;
        let launch = format!(
            "setzi $m1, {WORK}; setzi $m2, {base}; run $m1, $m2, 0; sync TEXCH_SYNCZONE_LOCAL; br $lr"
        );
        let supervisor = |number| {
            let mut text = format!(
                ".supervisor; setzi $m1, {}; put $CR, $m1; ",
                4 * u32::from(number != 0)
            );
            for first in (0..7 * number + 1).step_by(4).filter(|_| number != 0) {
                let (third, fourth, from) = (first + 2, first + 3, X + 16 * dice.below(6));
                text += &format!(
                    "setzi $m1, {from}; put $CCCSLOAD, $m1; \
                    ld128putcs {first}; ld64putcs {fourth}; ld64putcs {third}; "
                );
            }
            words(&(text + &launch))
        };
        Self {
            arithmetic: forms().filter(is_arithmetic).collect(),
            accumulating: forms().filter(accumulates).collect(),
            patterns,
            setups: setups.map(|text| words(&text)).collect(),
            supervisors: (0..10).map(supervisor).collect(),
            dump: words(&dump()),
        }
    }

    fn program(&self, dice: &mut Dice) -> Vec<u32> {
        let mut program = Vec::new();
        let odds = *dice.pick(&[2, 5, 20]);
        for setup in self.setups.iter().filter(|_| dice.below(odds) != 0) {
            program.extend(setup);
        }
        // Most programs dwell on a few forms, so that values get through the pipelines.
        let favourites = [&self.arithmetic, &self.accumulating].map(|forms| *dice.pick(forms));
        for _ in 0..*dice.pick(&[1, 3, 8, 20]) {
            let form = match dice.below(3) {
                0 => *dice.pick(&self.arithmetic),
                _ => *dice.pick(&favourites),
            };
            let mut word = dice.instruction(form);
            if dice.below(4) == 0 {
                program.extend(dice.pick(&self.patterns));
                let last = program.last_mut().unwrap();
                let [main, aux] = [*last, word].map(|word| Instruction::decode(word).unwrap());
                if [main, aux].map(|half| half.form().lane()) == [Lane::Main, Lane::Aux]
                    && main.clash(aux).is_none()
                {
                    (*last, word) = (*last | CO_ISSUE, word | CO_ISSUE);
                }
            }
            program.push(word);
        }
        program.extend(&self.dump);
        program
    }
}

fn dump() -> String {
    let store =
        |register: &str, index| format!("st32 ${register}, $mvertex_base, $mzero, {index}; ");
    let mut text = String::new();
    for index in 0..12 {
        text += &store(&format!("m{index}"), index);
    }
    for index in 0..8 {
        text += &store(&format!("a{index}"), 12 + index);
    }
    text += &format!(
        "uget $a0, $TAS; {}uget $a0, $FP_STS; {}",
        store("a0", 20),
        store("a0", 21)
    );
    text += "uput $FP_CTL, $azero; ";
    for index in 0..16 {
        text += &format!(
            "f32v2gina $a0:1, $azeros, {}; st64 $a0:1, $mvertex_base, $mzero, {}; ",
            index / 4,
            11 + index
        );
    }
    text +=
        &format!("setzi $m0, Y; setzi $m1, {PLANES}; setzi $m2, 0x101; sort4x16lo $m2, $m2, $m2; ");
    for _ in 0..22 {
        text += "ld32step $m3, $mzero, $m0+=, 1; ";
        text += &"and $m4, $m3, $m2; st32step $m4, $mzero, $m1+=, 1; shr $m3, $m3, 1; ".repeat(8);
    }
    text + "exitz $mzero"
}

fn fields() -> [Range<Address>; 3] {
    [
        bytes(X, DATA),
        bytes(OTHER, DATA),
        bytes(Y, 4 * DUMPED + 32 * 22),
    ]
}

/// How a run ended, and each byte of its fields with whether the checker calls it defined.
struct Outcome {
    stop: Stop,
    is_reported: bool,
    bytes: Vec<(u8, bool)>,
}

fn scramble(tile: &mut Tile, garbage: &mut Dice) {
    for context in Context::ALL {
        for register in (0..12).flat_map(|number| [Register::m(number), Register::a(number)]) {
            tile.set_register(context, register, garbage.value());
        }
        tile.set_accumulators(context, [(); 32].map(|()| garbage.value()));
        tile.set_csr(context, Csr::Tas, garbage.value());
    }
    for weight in tile.weights_mut() {
        *weight = u64::from(garbage.value()) << 32 | u64::from(garbage.value());
    }
    for field in [X, OTHER] {
        write(tile, field, &[(); 48].map(|()| garbage.value()));
    }
}

fn attempt(pieces: &Pieces, seed: u64, garbage: u64) -> Outcome {
    let (mut dice, mut tile, mut checker) = (Dice::new(seed), Tile::new(TARGET), checker());
    scramble(&mut tile, &mut Dice::new(seed | garbage << 32));
    let rarity = *dice.pick(&[4, 12, 60]);
    for word in [X, OTHER]
        .into_iter()
        .flat_map(|field| (field..field + DATA).step_by(4))
    {
        for (address, byte) in (word..).zip(dice.value().to_le_bytes()) {
            if dice.below(rarity) != 0 {
                tile.write(Address(address), &[byte]).unwrap();
                checker.define(bytes(address, 1));
            }
        }
    }
    let modes = [0, 0, 0, 1, 2, 4, 1 << 19, 1 << 20, 1 << 20 | 1];
    tile.set_csr(Context::SUPERVISOR, Csr::FpIctl, *dice.pick(&modes));
    for worker in Context::WORKERS {
        tile.set_csr(worker, Csr::PrngSeed, 1);
    }
    write(&mut tile, CODE, dice.pick(&pieces.supervisors).as_slice());
    write(&mut tile, WORK, &pieces.program(&mut Dice::new(!seed)));
    let mut vertex = Vertex::new("K", VertexKind::Supervisor, Address(CODE), bytes(STATE, 4));
    vertex.fields = fields()
        .map(|range| Field::new("f", Access::InOut, range))
        .into();
    let stop = run(&mut tile, &mut checker, vertex);
    let mut bytes = Vec::new();
    for range in fields() {
        let held = tile.read(range.start, (range.end.0 - range.start.0) as usize);
        let mut held: Vec<_> = held.unwrap().iter().map(|&byte| (byte, true)).collect();
        for offset in checker.definedness(range).undefined().flatten() {
            held[offset as usize].1 = false;
        }
        bytes.extend(held);
    }
    let mut findings = checker.findings().iter();
    Outcome {
        stop,
        is_reported: findings.any(|found| found.kind == Kind::Uninitialized),
        bytes,
    }
}

fn listing(pieces: &Pieces, program: &[u32]) -> String {
    let own = &program[..program.len() - pieces.dump.len()];
    own.iter()
        .map(|&word| format!("{}\n", Instruction::decode(word).unwrap()))
        .collect()
}

#[test]
fn what_is_called_defined_does_not_depend_on_garbage() {
    const PROGRAMS: u64 = 2000;
    let pieces = Pieces::new();
    let (mut finished, mut undefined, mut differing) = (0, 0, 0);
    for seed in 0..PROGRAMS {
        let runs = [1, 2, 3].map(|garbage| attempt(&pieces, seed, garbage));
        if runs[0].is_reported {
            continue;
        }
        let story = || {
            format!(
                "seed {seed}:\n{}",
                listing(&pieces, &pieces.program(&mut Dice::new(!seed)))
            )
        };
        let faults = runs.each_ref().map(|run| match &run.stop {
            Stop::Fault(fault) => Some(fault.pc),
            _ => None,
        });
        assert_eq!(faults, [faults[0]; 3], "{}", story());
        if runs[0].stop != Stop::Idle {
            continue;
        }
        finished += 1;
        for (index, &(byte, is_defined)) in runs[0].bytes.iter().enumerate() {
            let differs = runs.iter().any(|run| run.bytes[index].0 != byte);
            assert!(!(is_defined && differs), "byte {index} of {}", story());
            undefined += u64::from(!is_defined);
            differing += u64::from(differs);
        }
    }
    // A checker that called everything undefined would pass the rest.
    assert!(finished > PROGRAMS / 2, "{finished} programs finished");
    assert!(
        differing > undefined / 2,
        "{differing} of {undefined} differ"
    );
}

#[test]
fn the_patterns_have_every_transfer() {
    let patterns = Pieces::new().patterns.concat();
    let used: Vec<_> = patterns
        .iter()
        .map(|&word| Instruction::decode(word).unwrap().form().op())
        .collect();
    for form in forms().filter(|form| {
        ["ld", "st"]
            .iter()
            .any(|start| form.mnemonic().starts_with(start))
    }) {
        let loads_weights = matches!(form.op(), Op::Main(MainOp::Ld64Putcs | MainOp::Ld128Putcs));
        assert!(
            loads_weights || used.contains(&form.op()),
            "{}",
            form.mnemonic()
        );
    }
}
