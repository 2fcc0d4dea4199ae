//! Random programs that mix data, symbols, conditionals, repeats and both kinds of macro.

const PRELUDE: &str = r"
#define ID(x) x
#define SUM(a, b) ((a) + (b))
#define GLUE(a, b) a ## b
#define REST(first, ...) first __VA_OPT__(+ SUM(__VA_ARGS__))
#define K 3
.macro pair a=5, b=6
.quad \a, \b, \@
.endm
.macro each values:vararg
.irp value, \values
.quad \value + 1
.endr
.endm
.data
.set s0, 1
.set s1, -2
.set s2, 300
";

const COMMON: [&str; 16] = [
    "+", "-", "*", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||",
];

pub(super) fn program(seed: u64) -> String {
    let mut random = Random(seed);
    let body: String = (0..25).map(|_| random.statement(2)).collect();
    format!("{PRELUDE}{body}.set late, 7\n.set late, late + {seed}\n")
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn atom(&mut self, is_c: bool) -> String {
        match self.below(5) {
            0 => format!("{:#x}U", self.below(1 << 30)),
            1 => self
                .pick(&["017", "0b101", "'a'", r"'\n'", "K", "GLUE(1, 2)"])
                .into(),
            2 if is_c => self
                .pick(&["unknown", "0xffffffffffffffff", r"'\xff'"])
                .into(),
            2 => self
                .pick(&["s0", "s1", "s2", "0xffffffffffffffff", r"'\0'"])
                .into(),
            _ => self.below(70).to_string(),
        }
    }

    /// Most operators go without parentheses, so that precedence counts.
    fn expression(&mut self, depth: usize, is_c: bool) -> String {
        if depth == 0 {
            return self.atom(is_c);
        }
        let [a, b] = [(); 2].map(|()| self.expression(depth - 1, is_c));
        match self.below(10) {
            0 => format!("{}({a})", self.pick(&["-", "~", "!", "+"])),
            1 => format!("{a} {} {}", self.pick(&["/", "%"]), 1 + self.below(9)),
            2 => format!("{}({a}, {b})", self.pick(&["SUM", "ID(SUM)"])),
            3 => format!("REST({a}{})", self.pick(&["", ",", ", 1, K"])),
            4 if is_c => format!("({a} ? {b} : -1)"),
            4 => format!("{a} ! {b}"),
            _ => match self.pick(&COMMON) {
                // C leaves other counts undefined.
                shift @ ("<<" | ">>") if is_c => format!("(({a}) {shift} {})", self.below(64)),
                operator => format!("{a} {operator} {b}"),
            },
        }
    }

    fn arguments(&mut self, most: usize) -> String {
        let arguments: Vec<_> = (0..self.below(most + 1))
            .map(|_| match self.below(4) {
                0 => String::new(),
                1 => format!("\"{} + 2\"", self.below(9)),
                2 => format!("({})", self.expression(1, false)),
                _ => self.atom(false),
            })
            .collect();
        arguments.join(self.pick(&[",", " , ", "  "]))
    }

    fn statement(&mut self, depth: usize) -> String {
        let (value, small) = (self.expression(3, false), self.below(4));
        let mut inner = || self.statement(depth.saturating_sub(1));
        let [one, other] = if depth > 0 {
            [inner(), inner()]
        } else {
            Default::default()
        };
        match self.below(if depth > 0 { 16 } else { 11 }) {
            0 => format!(".quad {value}\n"),
            1 => format!(".set s{}, {value}\n", small % 3),
            2 => format!(".short late * {small}, s{} & 255\n", small % 3),
            3 => format!("{} {value}\n", self.pick(&[".uleb128", ".sleb128"])),
            4 => format!(".fill {small}, {}, ({value}) & 0xffffff\n", self.below(9)),
            5 => format!(".p2align {small}, 9{}\n", self.pick(&["", ", 2"])),
            6 => format!("pair {}\n", self.arguments(2)),
            7 => format!("each {}\n", self.arguments(4)),
            8 => format!(".subsection {small}\n"),
            9 => format!("1: .uleb128 2f - 1b\n.space {}, 1\n2:\n", 125 + small),
            10 => format!(
                "{} 0x{:x}.{:x}{}p-{}, {}.{}e-{small}\n",
                self.pick(&[".float", ".double"]),
                self.below(99),
                self.below(1 << 24),
                self.pick(&["", "8", "00000008", "800000000000000000000000001"]),
                self.below(170),
                self.below(1 << 30),
                self.below(1 << 30),
            ),
            11 => {
                let test = self.pick(&[".if", ".ifeq", ".iflt", ".ifle", ".ifgt", ".ifge"]);
                format!("{test} {value}\n{one}.elseif s0 & 1\n{other}.endif\n")
            }
            12 => format!(
                "#if {}\n{one}#else\n{other}#endif\n",
                self.expression(3, true)
            ),
            13 => format!(".rept {small}\n{one}.byte \\+\n.endr\n"),
            14 => format!(".irp v, {}\n.quad \\v + 0\n{one}.endr\n", self.arguments(3)),
            _ => format!("#undef K\n#define K ({small} - 1)\n{one}"),
        }
    }
}
