//! Selects integer and floating-point instructions.

use ipu_isa::RegisterFile::{self, Aux, Main};
use ipu_isa::{OperandKind, Suffix, spellings};

use super::super::code::{Int, Word, float_form, register_count};
use super::Operand::{self, Def, Number, Tied, Use};
use super::Selector;

const fn mnemonic(op: Int) -> &'static str {
    match op {
        Int::Add => "add",
        Int::Sub => "sub",
        Int::Mul => "mul",
        Int::And => "and",
        Int::Andc => "andc",
        Int::Or => "or",
        Int::Xor => "xor",
        Int::Shl => "shl",
        Int::Shr => "shr",
        Int::Sar => "shrs",
        Int::Min => "min",
        Int::Max => "max",
        Int::Eq => "cmpeq",
        Int::Ne => "cmpne",
        Int::Slt => "cmpslt",
        Int::Ult => "cmpult",
        Int::Clz => "clz",
        Int::Popc => "popc",
        Int::Lows => "sort4x16lo",
        Int::Highs => "sort4x16hi",
    }
}

/// Whether the table has a form in this file whose operand at `position` can be `number`.
fn takes(name: &str, file: RegisterFile, position: usize, number: u32) -> bool {
    spellings(name).iter().any(|it| {
        let is_register = |kind: &OperandKind| matches!(kind, OperandKind::Register { .. });
        let is_in_file =
            matches!(it.operands()[0], OperandKind::Register { file: own, .. } if own == file);
        let kind = it
            .operands()
            .get(position)
            .filter(|kind| !is_register(kind));
        is_in_file && kind.is_some_and(|kind| kind.fits((number as i32).into()))
    })
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, op: Int, result: Word, x: Word, y: Word) {
        let (file, name, def) = (self.f[result].file, mnemonic(op), [result]);
        let [left, right] = [x, y].map(|word| self.f.as_number(word));
        let mut with = |name, word, number: u32, is_first| {
            let word = [self.single(word, file)];
            let (word, number) = (Use(&word), Number((number as i32).into()));
            let [a, b] = if is_first {
                [number, word]
            } else {
                [word, number]
            };
            self.emit(name, file, &[Def(&def), a, b]);
        };
        match (op, left, right) {
            (_, _, Some(y)) if takes(name, file, 2, y) => with(name, x, y, false),
            (Int::And, _, Some(y)) if takes("andc", file, 2, !y) => with("andc", x, !y, false),
            (Int::Sub, Some(x), _) if takes(name, file, 1, x) => with(name, y, x, true),
            (Int::And, _, Some(0xffff)) => {
                let zero = self.f.number(0);
                self.binary(mnemonic(Int::Lows), result, x, zero);
            }
            (Int::Andc, Some(u32::MAX), _) if file == Aux => self.unary("not", result, y),
            (Int::Xor, _, Some(u32::MAX)) => with("sub", x, u32::MAX, true),
            (Int::Clz | Int::Popc, ..) => self.unary(name, result, x),
            _ => self.binary(name, result, x, y),
        }
    }

    fn unary(&mut self, name: &'static str, result: Word, x: Word) {
        let file = self.f[result].file;
        let x = self.single(x, file);
        self.emit(name, file, &[Def(&[result]), Use(&[x])]);
    }

    pub(super) fn binary(&mut self, name: &'static str, result: Word, x: Word, y: Word) {
        let (file, is_same) = (self.f[result].file, x == y);
        let x = self.single(x, file);
        let y = if is_same { x } else { self.single(y, file) };
        self.emit(name, file, &[Def(&[result]), Use(&[x]), Use(&[y])]);
    }

    pub(super) fn choose(&mut self, result: Word, test: Word, yes: Word, no: Word) {
        if self.f[result].file == Aux {
            let (zero, mask) = (self.f.number(0), self.f.word());
            self.binary("sub", mask, zero, test);
            let [mask, kept, other] = [
                self.single(mask, Aux),
                self.f.word_in(Aux),
                self.f.word_in(Aux),
            ];
            self.binary("and", kept, yes, mask);
            self.binary("andc", other, no, mask);
            return self.binary("or", result, kept, other);
        }
        let (test, yes, no) = match self.f.made_with(test, Int::Eq) {
            Some((word, 0)) => (word, no, yes),
            _ => (self.truth(test), yes, no),
        };
        let [test, yes] = [test, yes].map(|word| self.single(word, Main));
        self.emit(
            "movnz",
            Main,
            &[Tied(result, no), Use(&[test]), Use(&[yes])],
        );
    }

    /// The word and the suffix with which an instruction can repeat one lane to give these words.
    fn broadcast(&self, name: &str, words: &[Word]) -> Option<(Word, Suffix)> {
        let word = Some(words[0]).filter(|&first| words.iter().all(|&it| it == first))?;
        let found = match (self.f[word].made_by, self.f.as_number(word)) {
            (_, Some(0)) => return None,
            _ if name.starts_with("f32") => (word, Suffix::Broadcast),
            (Some((Int::Lows, x, y)), _) if x == y => (x, Suffix::BroadcastLow),
            (Some((Int::Highs, x, y)), _) if x == y => (x, Suffix::BroadcastHigh),
            (_, Some(bits)) if words.len() > 1 && bits >> 16 == bits & 0xffff => {
                (word, Suffix::BroadcastLow)
            }
            _ => return None,
        };
        float_form(name, found.1).map(|_| found)
    }

    pub(super) fn float(
        &mut self,
        name: &'static str,
        immediate: u8,
        defs: &[Word],
        mut uses: &[Word],
    ) {
        let kinds = &float_form(name, Suffix::None)
            .expect("it came from the table")
            .operands()[1..];
        let take = |&kind: &OperandKind| uses.split_off(..register_count(kind)).unwrap_or_default();
        let mut sources: Vec<_> = kinds.iter().map(take).collect();
        let commutes = ["add", "mul", "cmpeq", "cmpne"]
            .iter()
            .any(|it| name.ends_with(it));
        if commutes
            && self.broadcast(name, sources[0]).is_none()
            && self.broadcast(name, sources[1]).is_some()
        {
            sources.swap(0, 1);
        }
        let broadcast = self.broadcast(name, sources[0]);
        let group = |(index, words): (usize, &&[Word])| match broadcast {
            _ if words.is_empty() => Vec::new(),
            Some((word, _)) if index == 0 => self.group(&[word], Aux),
            _ => self.group(words, Aux),
        };
        let groups: Vec<_> = sources.iter().enumerate().map(group).collect();
        let mut operands = vec![Def(defs)];
        operands.extend(groups.iter().map(|it| {
            if it.is_empty() {
                Number(immediate.into())
            } else {
                Use(it)
            }
        }));
        if let Some((_, suffix)) = broadcast {
            operands.insert(2, Operand::Suffix(suffix.text()));
        }
        self.emit(name, Aux, &operands);
    }
}
