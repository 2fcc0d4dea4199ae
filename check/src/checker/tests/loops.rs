//! Random kernels that stream through their fields. Many are right, and the rest have the usual
//! mistakes.

use ipu_emulator::{Context, Tile};
use ipu_isa::abi::{Access, VertexKind};
use ipu_isa::{Address, Csr, FpControl, Register};

use super::{Dice, STACKS, STATES, TARGET, bytes, load};
use crate::{Checker, Field, Vertex, Workspace};

/// The fields `x`, `y` and `z`, each in banks of its own.
const FIELDS: [u32; 3] = [0x81000, 0x89000, 0x91000];
/// The stacks, and the fields with their surroundings.
pub(super) const MEMORY: [(u32, u32); 4] = [
    (STACKS, 1024),
    (FIELDS[0] - 256, 0x4000),
    (FIELDS[1] - 256, 0x4000),
    (FIELDS[2] - 256, 0x4000),
];
const RETURN: Address = Address(0x4f000);

/// These leave alone the pointers `$m0` to `$m3`, the stride `$m4`, the counts `$m5` and `$m6`, and `$lr`.
const OTHER_LINES: &str = "add $m7, $m7, $m8 | shr $m8, $m7, N | mul $m9, $m8, N | atom $m7, A \
    | st32 $m7, $sp, $mzero, N | ld32 $m7, $sp, $mzero, N | st32 A, $sp, $mzero, N \
    | ld32 $m8, $mvertex_base, $mzero, N | ld32 A, $m0, $mzero, N | ld32 A, $m1, $mzero, N \
    | ldz16 $m9, $m1, $mzero, N | ld64 $azeros, $m2, $mzero, N | brz $m7, 1f; nop; 1: \
    | get $m8, $WSR; and $m8, $m8, 1; brz $m8, 1f; nop; nop; 1: | f32v2add P, P, P | zero P \
    | setzi $m7, 5; call $lr, 8f; add $m8, $m7, 1 | setzi $lr, 1f; bri 8f; 1: \
    | setzi $a0, 8; uput $FP_CLR, $a0 | f32div A, A, A";
/// These leave `$a0:3` to the loads.
const AUX: &str = "f32v2add $a6:7, P, P | f32v2mul $a4:5, P, P | f16v4add $a4:5, P, P \
    | f16v4mul $a6:7, P, P | f32v2add $a4:5, $a0:1, $a2:3 | f32v2add $a4:5, $a4:5, $a2:3 \
    | f32v2mac P, P | or64 $a4:5, P, P | f32v2axpy $a4:5, P, P | f32v2tof16 $a5, P | fnop | fnop";

/// How the six workers share out `rows * count` double words of each field.
struct Layout {
    rows: u32,
    count: u32,
    /// In double words: from one of a worker's to its next, and from one worker's first to the next's.
    stride: i32,
    spacing: u32,
}

impl Layout {
    fn new(dice: &mut Dice) -> Self {
        let (rows, count) = (1 + dice.below(3), 1 + dice.below(80));
        let share = rows * count;
        let (stride, spacing) = match dice.below(12) {
            0..4 => (6, 1),
            4..8 => (1, share),
            8 => (-1, share),
            9 => (-6, 1),
            10 => (1, share - dice.below(3).min(share)),
            _ => (dice.below(6).cast_signed(), 1),
        };
        Self {
            rows,
            count,
            stride,
            spacing,
        }
    }

    fn bytes(&self) -> u32 {
        48 * self.rows * self.count
    }

    /// Where worker 0 starts in a field.
    fn offset(&self) -> u32 {
        8 * (self.rows * self.count - 1) * self.stride.min(0).unsigned_abs()
    }
}

impl Dice {
    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn others(&mut self) -> String {
        let count = self.below(6).saturating_sub(2);
        (0..count).map(|_| self.line(OTHER_LINES)).collect()
    }

    /// The main halves of a loop's bundles, with what must come before the loop and after it.
    fn streams(&mut self) -> (String, Vec<String>, &'static str) {
        if self.one_in(4) {
            let access = [
                "ld2xst64pace $a0:3, $a4:5, $m8:9+=, $m4, 21",
                "ld2x64pace $a0:1, $a2:3, $m8:9+=, $m4, 5",
            ];
            let body = vec![access[self.below(2) as usize].to_owned()];
            let after = "mul $m8, $m4, 8\nmul $m8, $m8, $m5\nadd $m0, $m0, $m8\n\
                         add $m1, $m1, $m8\nadd $m2, $m2, $m8\nzero $m9\n";
            return ("tapack $m8:9, $m0, $m1, $m2\n".to_owned(), body, after);
        }
        let (size, low) = [("64", ":1"), ("64", ":1"), ("32", "")][self.below(3) as usize];
        let stride = if low.is_empty() { "$m9" } else { "$m4" };
        let mut before = "add $m9, $m4, $m4\n".to_owned();
        let mut body = vec![format!("ld{size}step $a0{low}, $mzero, $m0+=, {stride}")];
        let read = "ld64step $a2:3, $mzero, $m1+=, $m4".to_owned();
        if self.one_in(2) {
            // The loop reads ahead.
            before += &format!("mov $m3, $m1\n{read}\n");
        } else {
            before += "mov $m3, $m1\n";
        }
        body.push(read);
        if !self.one_in(3) {
            body.push("st64step $a4:5, $mzero, $m3+=, $m4".to_owned());
        }
        body.push(match self.one_in(10) {
            true => "st32step $a4, $mzero, $m2+=, $m9".to_owned(),
            false => "st64step $a4:5, $mzero, $m2+=, $m4".to_owned(),
        });
        let after = "mul $m8, $m4, 8\nmul $m8, $m8, $m5\nadd $m1, $m7, $m8\nzero $m7\n";
        (before + "mov $m7, $m3\n", body, after)
    }

    fn worker(&mut self, layout: &Layout) -> String {
        let mut text = format!(
            "worker:\nget $m7, $WSR\nand $m7, $m7, 7\nmul $m8, $m7, {}\n\
             add $sp, $mworker_base, -32\nsetzi $m5, {}\nsetzi $m6, {}\nsub $m4, {}, $mzero\n",
            8 * layout.spacing,
            layout.count,
            layout.rows - 1,
            layout.stride,
        );
        for n in 0..3 {
            text += &format!("ld32 $m{n}, $mvertex_base, {n}\nadd $m{n}, $m{n}, $m8\n");
        }
        let is_careless = self.one_in(4);
        for n in 0..8 {
            if !(is_careless && self.one_in(4)) {
                text += &format!("setzi $a{n}, 0\nst32 $mzero, $sp, $mzero, {n}\n");
            }
        }
        if !(is_careless && self.one_in(2)) {
            text += "uput $TAS, $azero\nsetzi $a0, 8\nuput $FP_CLR, $a0\n";
        }
        text += match self.below(24) {
            0..6 => "mul $m4, $m4, 1\n",
            6 => "add $m4, $m4, 1024\nmul $m4, $m4, 1\n",
            7 => "or $m5, $m5, 0x100000\n",
            _ => "",
        };
        if self.one_in(3) {
            // A load of another worker's word, whose value may lie unused for long.
            text += &self.line("ld64 P, $m1, $mzero, N | ld32 $a7, $m2, $mzero, N");
        }
        if self.one_in(2) {
            let skew = [1, 1, 7, 40][self.below(4) as usize];
            text += &format!("mul $m7, $m7, {skew}\n1: brnzdec $m7, 1b\n");
        }
        let (before, halves, after) = self.streams();
        text += &format!("zero $m9\n2:\n{}{before}", self.others());
        let bundles = halves
            .iter()
            .map(|half| format!("{{ {half}\n{}}}\n", self.line(AUX)));
        let bundles: String = bundles.collect();
        text += &match self.one_in(4) {
            true => format!("add $lr, $m5, -1\n3:\n{bundles}brnzdec $lr, 3b\n"),
            false => {
                let last = halves.len() - 1;
                format!(".align 8\n{{ rpt $m5, {last}\nfnop }}\n{bundles}")
            }
        };
        text += &format!("{after}{}brnzdec $m6, 2b\nexitz $mzero\n", self.others());
        let callee = ["nop", "setzi $m7, 1", "add $sp, $sp, -8\nadd $sp, $sp, 8"];
        text + &format!("8:\n{}\nbr $lr\n", callee[self.below(3) as usize])
    }

    /// It launches the workers twice, and may use `y` before they have ended.
    fn supervisor(&mut self) -> String {
        let mut text = ".supervisor\nsetzi $m1, worker\nld32 $m2, $m0, 1\n".to_owned();
        for _ in 0..2 {
            let access = ["st32 $mzero, $m2, 3\n", "ld32 $m3, $m2, 40\n"][self.below(2) as usize];
            let (early, late) = match self.one_in(6) {
                true => (access, ""),
                false => ("", access),
            };
            text += &format!("runall $m1, $m0, 0\n{early}sync 2\n{late}");
        }
        text + "br $lr\n.worker\n"
    }

    /// Numbers that are mostly ordinary, as floats and as halves.
    fn data(&mut self, bytes: u32) -> Vec<u8> {
        let rarity = [u32::MAX, u32::MAX, u32::MAX, 2000, 100][self.below(5) as usize];
        let words = (0..bytes / 4).map(|_| match self.one_in(rarity) {
            true => [0x7f80_0000, 0x7f80_7c01, 1, 0x7f00_7800][self.below(4) as usize],
            false => 0x3800_3800 + 0x0010_0010 * self.below(16),
        });
        words.flat_map(u32::to_le_bytes).collect()
    }
}

/// A tile on which such a vertex has been launched, and its checker.
pub(super) fn start(seed: u64) -> (Tile, Checker) {
    let mut dice = Dice::new(seed);
    let layout = Layout::new(&mut dice);
    let (kind, opening) = match dice.one_in(3) {
        true => (VertexKind::Supervisor, dice.supervisor()),
        false => (VertexKind::Multi, String::new()),
    };
    let (mut tile, entry) = load(opening + &dice.worker(&layout));
    let mut workspace = Workspace::default();
    for (number, worker) in (0..).zip(Context::WORKERS) {
        let stack = bytes(STACKS + 128 * number, 64);
        tile.set_csr(worker, Csr::WorkerBase, stack.end.0);
        tile.set_csr(worker, Csr::VertexBase, STATES);
        workspace.worker_stacks[worker.index()] = stack;
    }
    let mut checker = Checker::new(TARGET, workspace);
    let state = bytes(STATES, if dice.one_in(8) { 12 } else { 32 });
    let mut vertex = Vertex::new("V", kind, entry, state);
    let usual = [Access::Input, Access::InOut, Access::Output];
    for (index, name) in ["x", "y", "z"].into_iter().enumerate() {
        let (start, mut len) = (FIELDS[index], layout.bytes());
        tile.write(Address(start), &dice.data(len)).unwrap();
        let pointer = if dice.one_in(30) { FIELDS[2] } else { start } + layout.offset();
        (tile.write(
            vertex.state.start + 4 * index as u32,
            &pointer.to_le_bytes(),
        ))
        .unwrap();
        checker.define(bytes(start, len));
        if dice.one_in(10) {
            checker.undefine(bytes(start + dice.below(len), 1 + dice.below(8)), "a hole");
        }
        if dice.one_in(12) {
            len -= 2 * dice.below(24);
        }
        let access = usual[if dice.one_in(12) {
            dice.below(3) as usize
        } else {
            index
        }];
        let field = Field::new(name, access, bytes(start, len));
        if dice.one_in(16) {
            vertex.intended_races.push(field.range.clone());
        }
        vertex.fields.push(field);
    }
    checker.begin(&tile, vec![vertex]);

    let traps = FpControl::INV | FpControl::OFLO | FpControl::DIV0;
    let modes = [
        FpControl::empty(),
        FpControl::ESR,
        traps,
        traps | FpControl::ESR,
    ];
    let supervisor = Context::SUPERVISOR;
    tile.set_csr(
        supervisor,
        Csr::FpIctl,
        modes[dice.below(4) as usize].bits(),
    );
    if kind == VertexKind::Supervisor {
        tile.set_register(supervisor, Register::m(0), STATES);
        tile.set_register(supervisor, Register::LR, RETURN.0);
        tile.set_return_address(RETURN);
        tile.start(supervisor, entry);
    } else {
        for worker in Context::WORKERS {
            tile.start(worker, entry);
        }
    }
    (tile, checker)
}
