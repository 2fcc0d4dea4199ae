//! Selects loads and stores, with as much of each address as they can compute themselves.

use ipu_isa::RegisterFile::{self, Aux, Main};

use super::super::code::{Access, Base, Constant, Int, Memory, Word};
use super::Operand::{self, Def, Number, Suffix, Tied, Use};
use super::Selector;

/// The plain and the stepping mnemonic.
const fn mnemonics(access: Access, is_store: bool, file: RegisterFile) -> [&'static str; 2] {
    match (access.bytes, is_store, file) {
        (1, ..) => ["ldz8", "ldz8step"],
        (2, _, Main) => ["ldz16", "ldz16step"],
        (2, _, Aux) => ["ldb16", "ldb16step"],
        (8, false, Aux) => ["ld64", "ld64step"],
        (8, true, Aux) => ["st64", "st64step"],
        (_, false, _) => ["ld32", "ld32step"],
        (_, true, _) => ["st32", "st32step"],
    }
}

/// A number of elements, in a register or in the instruction.
enum Offset {
    Index(Word),
    Fixed(i64),
}

/// One instruction's worth of an access.
struct Transfer<'a> {
    access: Access,
    is_store: bool,
    file: RegisterFile,
    data: &'a [Word],
}

impl Selector<'_> {
    pub(super) fn load(&mut self, access: Access, defs: &[Word], uses: &[Word]) {
        let (data, file) = (&defs[..access.words()], self.f[defs[0]].file);
        let step = access.steps.then(|| (defs[data.len()], uses[1]));
        if access.repeats && file == Main {
            let half = self.f.word();
            self.access(
                &Transfer {
                    access,
                    is_store: false,
                    file,
                    data: &[half],
                },
                uses[0],
                step,
            );
            return self.binary("sort4x16lo", data[0], half, half);
        }
        self.access(
            &Transfer {
                access,
                is_store: false,
                file,
                data,
            },
            uses[0],
            step,
        );
    }

    pub(super) fn store(&mut self, access: Access, defs: &[Word], uses: &[Word]) {
        let data = &uses[1..=access.words()];
        let is_in = |file| {
            data.iter()
                .any(|&word| self.f[word].constant.is_none() && self.f[word].file == file)
        };
        let is_wide = data.len() == 2 && self.f.mode == ipu_isa::Mode::Worker;
        let file = if is_in(Aux) || (is_wide && !is_in(Main)) {
            Aux
        } else {
            Main
        };
        let step = access.steps.then(|| (defs[0], uses[1 + data.len()]));
        self.access(
            &Transfer {
                access,
                is_store: true,
                file,
                data,
            },
            uses[0],
            step,
        );
    }

    /// `step` is the pointer after the access, and the elements by which it has moved.
    fn access(&mut self, transfer: &Transfer, address: Word, step: Option<(Word, Word)>) {
        let Transfer {
            access,
            is_store,
            file,
            data,
        } = *transfer;
        let is_split = data.len() == 2 && file == Main;
        // A store from the main file has no stepping form that takes a register.
        let number = step
            .and_then(|step| self.f.as_number(step.1))
            .filter(|&it| i8::try_from(it as i32).is_ok());
        if let Some((next, elements)) =
            step.filter(|_| !is_split && (number.is_some() || !is_store || file == Aux))
        {
            let offset = number.map_or(Offset::Index(elements), |it| {
                Offset::Fixed((it as i32).into())
            });
            let zero = self.f.number(0);
            let zero = [self.single(zero, Main)];
            return self.transfer(
                transfer,
                true,
                vec![Use(&zero), Tied(next, address), Suffix("+=")],
                offset,
            );
        }
        for (index, data) in data.chunks(if is_split { 1 } else { 2 }).enumerate() {
            let access = if is_split {
                Access { bytes: 4, ..access }
            } else {
                access
            };
            let may_index = !is_split && (!is_store || file == Aux);
            let (parts, offset) = self.parts(address, 4 * index as u32, access.bytes, may_index);
            let parts = parts.map(|word| [self.single(word, Main)]);
            self.transfer(
                &Transfer {
                    access,
                    data,
                    ..*transfer
                },
                false,
                vec![Use(&parts[0]), Use(&parts[1])],
                offset,
            );
        }
        if let Some((next, elements)) = step {
            let bytes = match self.f.as_number(elements) {
                Some(number) => self.f.number(number.wrapping_mul(access.bytes)),
                None => {
                    let (bytes, shift) = (self.f.word(), self.f.number(access.bytes.ilog2()));
                    self.integer(Int::Shl, bytes, elements, shift);
                    bytes
                }
            };
            self.integer(Int::Add, next, address, bytes);
        }
    }

    /// An address, `extra` bytes on, as two registers and an offset.
    fn parts(
        &mut self,
        address: Word,
        extra: u32,
        bytes: u32,
        may_index: bool,
    ) -> ([Word; 2], Offset) {
        let fits = |offset: u32| offset.is_multiple_of(bytes) && offset / bytes < 4095;
        let zero = self.f.number(0);
        if let Some(Constant {
            base: base @ Base::Register(_),
            offset,
        }) = self.constant(address)
            && fits(offset)
        {
            return (
                [self.f.constant(base, 0), zero],
                Offset::Fixed(((offset + extra) / bytes).into()),
            );
        }
        let (rest, offset) = self
            .f
            .made_with(address, Int::Add)
            .filter(|it| fits(it.1))
            .unwrap_or((address, 0));
        let fixed = Offset::Fixed(((offset + extra) / bytes).into());
        // A sum from another block stays, or both its terms would need registers until here.
        let is_here = self.homes.get(rest.index()) == Some(&Some(self.f.cursor));
        let Some((Int::Add, x, y)) = self.f[rest].made_by.filter(|_| is_here) else {
            return ([rest, zero], fixed);
        };
        for (base, scaled) in [(x, y), (y, x)] {
            match self.f.made_with(scaled, Int::Shl) {
                Some((index, shift)) if may_index && offset == 0 && shift == bytes.ilog2() => {
                    return ([base, zero], Offset::Index(index));
                }
                _ => {}
            }
        }
        ([x, y], fixed)
    }

    fn transfer(
        &mut self,
        transfer: &Transfer,
        steps: bool,
        address: Vec<Operand>,
        offset: Offset,
    ) {
        let Transfer {
            access,
            is_store,
            file,
            data,
        } = *transfer;
        let stored = if is_store {
            self.group(data, file)
        } else {
            Vec::new()
        };
        let index;
        let last = match offset {
            Offset::Fixed(number) => Number(number),
            Offset::Index(word) => {
                index = [self.single(word, Main)];
                Use(&index)
            }
        };
        let first = if is_store { Use(&stored) } else { Def(data) };
        let operands: Vec<_> = [first].into_iter().chain(address).chain([last]).collect();
        let machine = self.emit(
            mnemonics(access, is_store, file)[usize::from(steps)],
            Main,
            &operands,
        );
        machine.has_effects = is_store || access.is_volatile;
        machine.memory = match (access.is_volatile, is_store) {
            (true, _) => Memory::Volatile,
            (false, true) => Memory::Store,
            (false, false) => Memory::Load,
        };
    }
}
