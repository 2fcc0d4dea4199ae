//! Random vertices. Each comes with a native copy that prints its variables around every line.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// The elements of each field.
pub const LENGTH: u32 = 12;

const TYPES: &str = "struct Base { unsigned a; }; \
    struct Record : Base { unsigned short b; unsigned c : 5; int d : 7; }; \
    struct Pair { unsigned a; float b; }; enum Colour { RED, GREEN, BLUE, GREY }; \
    union Cell { unsigned whole; unsigned short part[2]; }; unsigned total = 1;";

const NATIVE: &str = r#"extern "C" int printf(const char *, ...);
typedef _Float16 half; typedef float float2 __attribute__((vector_size(8)));
template <class T> void show(const char *name, T value) { printf(" %s=%lld", name, (long long)value); }
void show(const char *name, float value) { printf(" %s=%.9g", name, value); }
void show(const char *name, half value) { show(name, (float)value); }
"#;

/// A type, the parts of it that hold numbers, and how to make one from a number `@`.
#[rustfmt::skip]
const KINDS: [(&str, &[&str], &str); 15] = [
    ("unsigned #", &[""], "@"),
    ("unsigned #", &[""], "@"),
    ("int #", &[""], "(int)@"),
    ("short #", &[""], "(short)@"),
    ("unsigned char #", &[""], "(unsigned char)@"),
    ("bool #", &[""], "(@ & 4) != 0"),
    ("long long #", &[""], "(long long)@ * -70001"),
    ("float #", &[""], "(float)(int)(@ & 1023) * 0.25f"),
    ("half #", &[""], "(half)(float)(int)(@ & 255)"),
    ("Colour #", &[""], "(Colour)(@ & 3)"),
    ("float2 #", &["[0]", "[1]"], "float2{(float)(int)(@ & 63), (float)(int)(@ & 511)}"),
    ("Pair #", &[".a", ".b"], "Pair{@, (float)(int)(@ & 127)}"),
    ("Record #", &[".a", ".b", ".c", ".d"], "Record{{@}, (unsigned short)@, @ & 31, (int)(@ & 63) - 32}"),
    ("Cell #", &[".whole", ".part[1]"], "Cell{@}"),
    ("unsigned #[3]", &["[0]", "[1]", "[2]"], "{@, @, @}"),
];
const ARRAY: usize = KINDS.len() - 1;

#[derive(Clone)]
struct Variable {
    name: String,
    kind: usize,
    is_counter: bool,
}

pub struct Generator {
    random: TestRng,
    pub source: Vec<String>,
    pub native: String,
    variables: Vec<Variable>,
    /// The kinds of the two last parameters of each function so far.
    functions: Vec<[usize; 2]>,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut this = Self {
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
            source: vec![
                "#include <poplar/Vertex.hpp>".into(),
                "#include <ipudef.h>".into(),
            ],
            native: NATIVE.into(),
            variables: Vec::new(),
            functions: Vec::new(),
            names: 0,
        };
        this.plain(TYPES);
        (0..3).for_each(|_| this.function());
        this.source.push(
            "struct K : poplar::Vertex { poplar::InOut<poplar::Vector<unsigned>> words; \
             poplar::InOut<poplar::Vector<float>> reals;"
                .into(),
        );
        this.native += &format!("struct K {{ unsigned words[{LENGTH}]; float reals[{LENGTH}];\n");
        this.plain("bool compute() {");
        this.plain("unsigned *u = &words[0]; float *f = &reals[0];");
        this.body(12);
        this.plain("return true; } };");
        this.native += &format!(
            "int main() {{ K k; for (int i = 0; i < {LENGTH}; ++i) \
             k.words[i] = 1000003u * (i + 1), k.reals[i] = i; k.compute(); }}\n"
        );
        this
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn plain(&mut self, text: &str) {
        self.source.push(text.into());
        self.native += &format!("{text}\n");
    }

    /// An expression that prints `mark`, the number of the next line, and the variables in scope.
    fn trace(&self, mark: char) -> String {
        let mut text = format!("(printf(\"\\n{mark} {}\")", self.source.len() + 1);
        for Variable { name, kind, .. } in &self.variables {
            for part in KINDS[*kind].1 {
                text += &format!(", show(\"{name}{part}\", {name}{part})");
            }
        }
        text + ")"
    }

    fn traced(&mut self, text: &str) {
        self.native += &format!("{}; {text} {};\n", self.trace('<'), self.trace('>'));
        self.source.push(text.into());
    }

    fn declare(&mut self, name: &str, kind: usize, is_counter: bool) {
        self.variables.push(Variable {
            name: name.into(),
            kind,
            is_counter,
        });
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// An expression of type `unsigned`.
    fn number(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 6 } else { 14 }) {
            0 => format!("{}u", self.below(100_000)),
            1 => format!("u[{}]", self.below(LENGTH as usize)),
            2..6 if self.variables.is_empty() => "u[1]".into(),
            2..6 => {
                let index = self.below(self.variables.len());
                let Variable { name, kind, .. } = self.variables[index].clone();
                let part = KINDS[kind].1[self.below(KINDS[kind].1.len())];
                format!("(unsigned)(int){name}{part}")
            }
            choice => {
                let operator = ["+", "-", "*", "^", "+", "|", "*", "^"][choice - 6];
                let (left, right) = (self.number(depth - 1), self.number(depth - 1));
                format!("({left} {operator} {right})")
            }
        }
    }

    fn value(&mut self, kind: usize) -> String {
        let mut parts = KINDS[kind].2.split('@');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.number(1) + part)
    }

    fn function(&mut self) {
        let kinds = [self.below(ARRAY), self.below(ARRAY)];
        let [p, q] = [(0, "p"), (1, "q")].map(|(at, name)| KINDS[kinds[at]].0.replace('#', name));
        let how = ["static inline", "__attribute__((noinline))"][self.below(2)];
        let number = self.functions.len();
        self.plain(&format!(
            "{how} unsigned g{number}(unsigned *u, float *f, {p}, {q}) {{"
        ));
        self.declare("p", kinds[0], false);
        self.declare("q", kinds[1], false);
        self.body(4);
        let result = self.number(2);
        self.native += &format!("{};", self.trace('<'));
        self.plain(&format!("return {result};"));
        self.plain("}");
        self.variables.clear();
        self.functions.push(kinds);
    }

    fn body(&mut self, statements: usize) {
        (0..statements).for_each(|_| self.statement(0));
        self.store();
    }

    fn store(&mut self) {
        let (index, value) = (self.below(LENGTH as usize), self.number(3));
        self.traced(&format!("u[{index}] += {value};"));
    }

    fn statement(&mut self, depth: u32) {
        match self.below(if depth < 2 { 13 } else { 9 }) {
            0..3 => {
                let (name, kind) = (self.name(), self.below(KINDS.len()));
                self.define(&name, kind);
            }
            3..6 => self.assign(),
            6 if !self.functions.is_empty() => {
                let number = self.below(self.functions.len());
                let [p, q] = self.functions[number].map(|kind| self.value(kind));
                let name = self.name();
                self.traced(&format!("unsigned {name} = g{number}(u, f, {p}, {q});"));
                self.declare(&name, 0, false);
            }
            6..8 => self.store(),
            8 => {
                let value = self.number(1);
                self.traced(&format!("total += {value};"));
            }
            9..11 => {
                let test = self.number(1);
                self.native += &format!("{};", self.trace('<'));
                self.plain(&format!("if ({test} & 2) {{"));
                self.block(depth);
                self.plain("} else {");
                self.block(depth);
                self.plain("}");
            }
            11 => self.repeat("3", |this, _| this.block(depth)),
            _ => self.repeat("(u[0] & 7) + 4", Self::stream),
        }
    }

    fn define(&mut self, name: &str, kind: usize) {
        let value = self.value(kind);
        self.traced(&format!("{} = {value};", KINDS[kind].0.replace('#', name)));
        self.declare(name, kind, false);
    }

    fn assign(&mut self) {
        let index = self.below(self.variables.len() + 1);
        let Some(Variable {
            name,
            kind,
            is_counter: false,
        }) = self.variables.get(index).cloned()
        else {
            return self.store();
        };
        let (first, second) = (self.number(1), self.number(1));
        let text = match kind {
            ARRAY => format!("{name}[{first} % 3] = {second};"),
            0..2 => format!("{name} = {name} * 3 + {first};"),
            _ => format!("{name} = {};", self.value(kind)),
        };
        self.traced(&text);
    }

    /// It may hide a variable of the scope around it.
    fn block(&mut self, depth: u32) {
        let outer = self.variables.clone();
        if !outer.is_empty() && self.below(3) == 0 {
            let index = self.below(outer.len());
            let hidden = self.variables.remove(index);
            self.define(&hidden.name, 0);
        }
        (0..1 + self.below(3)).for_each(|_| self.statement(depth + 1));
        self.variables = outer;
    }

    fn repeat(&mut self, count: &str, body: impl FnOnce(&mut Self, &str)) {
        let (outer, [i, n]) = (self.variables.clone(), [self.name(), self.name()]);
        self.traced(&format!("unsigned {n} = {count};"));
        self.declare(&n, 0, true);
        let header = |trace: &str| format!("for (unsigned {i} = 0; {trace}{i} < {n}; ++{i}) {{");
        self.native += &header(&format!("{}, ", self.trace('<')));
        self.source.push(header(""));
        self.declare(&i, 0, true);
        self.plain("{");
        body(self, &i);
        self.plain("} }");
        self.variables.truncate(outer.len() + 1);
    }

    /// The body of a loop that may be given to `rpt`, vectorised or overlapped.
    fn stream(&mut self, i: &str) {
        let (name, real) = (self.name(), 7);
        self.traced(&format!("float {name} = f[{i}] * 0.5f;"));
        self.declare(&name, real, false);
        if self.below(2) == 0 {
            self.assign();
        }
        self.traced(&format!("{name} = {name} + 3.0f;"));
        self.traced(&format!("f[{i}] = {name} * 1.25f;"));
    }
}
