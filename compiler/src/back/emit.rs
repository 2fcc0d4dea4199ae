//! Writes a function as assembly: its blocks in order, their branches, and the source lines.

use std::fmt::Write;

use ipu_isa::{Register, RegisterFile};

use super::code::{Flow, Function, Op, Repeat, Test, Unit};
use super::debug::{self, DescribedFunction, Issue, MARK, PADDING, Story};
use super::line::{Line, Lines, name};
use super::program::Program;
use super::schedule::{Slot, keep_lines_in_order, overlap, schedule};

/// The most bundles that `rpt` can repeat.
const LONGEST_REPEAT: usize = 256;

/// Why a function cannot be written.
pub(super) enum TooLarge {
    Repeat,
    Frame,
}

struct Emitter<'a, 'b> {
    f: &'a Function,
    program: &'a Program<'b>,
    lines: Lines<'a>,
    bodies: Vec<Vec<Line>>,
    prefix: String,
    text: String,
    place: Option<usize>,
    /// One for each [`MARK`] in the text.
    issues: Vec<Issue>,
    /// The block that new issues belong to, if they follow from its start.
    within: Option<usize>,
    /// The bodies of the `rpt` loops whose passes overlap.
    overlapped: Vec<usize>,
}

/// `number` makes the function's labels its own.
pub(super) fn emit(
    f: &Function,
    story: &Story,
    program: &Program,
    number: usize,
) -> Result<(String, Option<DescribedFunction>), TooLarge> {
    let flow = Flow::new(f);
    let lines = Lines::new(f, &flow).ok_or(TooLarge::Frame)?;
    let mut bodies = vec![Vec::new(); f.blocks.len()];
    for &index in &flow.order {
        let (block, body) = (&f.blocks[index], &mut bodies[index]);
        if index == 0 {
            body.extend(lines.prologue(block.all().next().map_or(0, |it| it.place)));
        }
        body.extend(lines.of(&block.body));
        if let Op::Return = block.end.op {
            body.extend(lines.epilogue(block.end.place));
        }
    }
    let mut emitter = Emitter {
        f,
        program,
        lines,
        bodies,
        prefix: format!(".L{number}_"),
        text: String::new(),
        place: None,
        issues: Vec::new(),
        within: None,
        overlapped: Vec::new(),
    };
    // The body of an `rpt` loop is written with the block before it.
    let is_written = |&block: &usize| {
        block == 0
            || (emitter.resolve(block) == block && !matches!(f.blocks[block].end.op, Op::EndRepeat))
    };
    let order: Vec<_> = flow.order.iter().copied().filter(is_written).collect();
    let mut texts = Vec::new();
    for (position, &block) in order.iter().enumerate() {
        emitter.block(block, order.get(position + 1).copied())?;
        texts.push(std::mem::take(&mut emitter.text));
    }
    let targets: foldhash::HashSet<_> = texts
        .iter()
        .flat_map(|it| it.split([' ', '\n']))
        .filter(|it| it.starts_with(&emitter.prefix))
        .collect();
    let mut whole = String::new();
    for (&block, text) in order.iter().zip(&texts) {
        let label = format!("{}{block}", emitter.prefix);
        if targets.contains(label.as_str()) {
            whole += &format!("{label}:\n");
        }
        whole += text;
    }
    let text = align_targets(&whole, &emitter.prefix);
    let points = debug::track(f, &flow, story, &emitter.issues, &emitter.overlapped);
    Ok(debug::describe(&text, story, points, number))
}

/// Aligns the bundles that a branch or a return reaches. What the others cost is only assumed.
fn align_targets(text: &str, prefix: &str) -> String {
    let (lines, mut aligned) = (Vec::from_iter(text.lines()), String::new());
    for (index, line) in lines.iter().enumerate() {
        let is_target =
            line.starts_with(prefix) || (index > 0 && lines[index - 1].starts_with("  call "));
        let mut code = lines[index..]
            .iter()
            .filter(|it| !it.starts_with("  .loc") && **it != MARK && !it.starts_with(prefix));
        if is_target
            && code
                .next()
                .is_some_and(|it| it.starts_with("  {") && !it.starts_with("  { rpt"))
        {
            _ = writeln!(aligned, "{PADDING}\n  .balign 8");
        }
        _ = writeln!(aligned, "{line}");
    }
    aligned
}

impl Emitter<'_, '_> {
    /// The first block with any instruction that a jump to `block` reaches.
    fn resolve(&self, block: usize) -> usize {
        let mut at = block;
        for _ in 0..self.f.blocks.len() {
            if !self.bodies[at].is_empty() || !matches!(self.f.blocks[at].end.op, Op::Jump) {
                return at;
            }
            at = self.f.blocks[at].successors[0];
        }
        block
    }

    fn label(&self, block: usize) -> String {
        format!("{}{block}", self.prefix)
    }

    fn locate(&mut self, place: usize) {
        let last = self.place.replace(place);
        if last.is_none_or(|last| !self.program.is_same_place(last, place)) {
            _ = writeln!(self.text, "  {}", self.program.loc(place));
        }
    }

    fn slot(&mut self, Slot { main, aux }: Slot, is_bundle: bool) {
        let place = main
            .or(aux)
            .map_or(self.place.unwrap_or(0), |line| line.place);
        self.locate(place);
        _ = writeln!(self.text, "{MARK}");
        let apart = aux.filter(|it| !self.program.is_same_line(place, it.place));
        let lines = || main.into_iter().chain(aux);
        self.issues.push(Issue {
            block: self.within,
            place,
            aux_place: apart.map(|it| it.place),
            writes: lines().flat_map(|it| it.writes.iter()).collect(),
            effects: lines().flat_map(|it| it.effects.clone()).collect(),
        });
        let (first, second) = (
            main.map_or("nop", |it| &it.text),
            aux.map_or("fnop", |it| &it.text),
        );
        match (main, aux) {
            (Some(line), None) | (None, Some(line)) if !is_bundle => {
                _ = writeln!(self.text, "  {}", line.text)
            }
            (_, Some(line)) if apart.is_some() => {
                _ = writeln!(self.text, "  {{ {first}");
                self.locate(line.place);
                _ = writeln!(self.text, "    {second} }}");
            }
            _ => _ = writeln!(self.text, "  {{ {first} ; {second} }}"),
        }
    }

    fn slots(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.slot(slot, false));
    }

    fn alone(&mut self, text: String, writes: &[Register], place: usize) {
        self.slots(&[Slot::alone(&Line {
            text,
            writes: writes.iter().copied().collect(),
            place,
            ..Line::default()
        })]);
    }

    fn block(&mut self, index: usize, following: Option<usize>) -> Result<(), TooLarge> {
        let (block, mut body) = (&self.f.blocks[index], self.bodies[index].clone());
        let (operand, place) = (self.lines.registers(&block.end.uses), block.end.place);
        let register = operand.first().map(|&it| name(&[it])).unwrap_or_default();
        let mut next: Vec<_> = block
            .successors
            .iter()
            .map(|&it| self.resolve(it))
            .collect();
        let mut last = Vec::new();
        self.within = Some(index);
        match block.end.op {
            Op::Branch(test) => {
                let is_turned = test != Test::NotMinusOne && Some(next[0]) == following;
                let verb = match (test, is_turned) {
                    (Test::NonZero, false) => "brnz",
                    (Test::NonZero, true) => "brz",
                    (Test::Negative, false) => "brneg",
                    (Test::Negative, true) => "brpos",
                    (Test::NotMinusOne, _) => "brnzdec",
                };
                if test == Test::NotMinusOne {
                    let own = operand.iter().copied().collect();
                    let touching = body
                        .iter()
                        .rposition(|it| it.writes.overlaps(own) || it.reads.overlaps(own));
                    match touching
                        .filter(|&at| body[at].text == format!("add {register}, {register}, -1"))
                    {
                        Some(at) => _ = body.remove(at),
                        None => body.push(Line::new(
                            format!("add {register}, {register}, 1"),
                            RegisterFile::Main,
                            &operand,
                            &operand,
                            place,
                        )),
                    }
                }
                last.push(format!(
                    "{verb} {register}, {}",
                    self.label(next.remove(usize::from(is_turned)))
                ));
            }
            Op::Return => last.push("br $lr".into()),
            Op::Trap => last.push("trap 0".into()),
            Op::Exit if operand.is_empty() => last.push("exitz $mzero".into()),
            Op::Exit => last.push(format!("exitnz {register}")),
            Op::Repeat(repeat) => {
                self.slots(&schedule(&std::mem::take(&mut body)));
                next = vec![self.resolve(self.f.blocks[block.successors[0]].successors[1])];
                self.repeat(index, repeat)?;
                self.within = None;
            }
            _ => {}
        }
        last.extend(
            next.first()
                .filter(|&&it| Some(it) != following)
                .map(|&it| format!("bri {}", self.label(it))),
        );
        let last: Vec<_> = last
            .into_iter()
            .map(|text| Line {
                writes: (operand.iter().copied())
                    .filter(|_| text.starts_with("brnzdec"))
                    .collect(),
                text,
                place,
                ..Line::default()
            })
            .collect();
        if !self.program.request.optimize {
            keep_lines_in_order(&mut body);
        }
        let mut slots = schedule(&body);
        for (position, line) in last.iter().enumerate() {
            match slots.last_mut() {
                Some(slot @ Slot { main: None, .. })
                    if position == 0 && line.text.starts_with("br") =>
                {
                    slot.main = Some(line)
                }
                _ => slots.push(Slot::alone(line)),
            }
        }
        self.slots(&slots);
        Ok(())
    }

    fn repeat(&mut self, before: usize, repeat: Repeat) -> Result<(), TooLarge> {
        let (end, index) = (
            &self.f.blocks[before].end,
            self.f.blocks[before].successors[0],
        );
        let (body, register, place) = (
            self.bodies[index].clone(),
            self.lines.registers(&end.uses),
            end.place,
        );
        if body.iter().any(|line| line.unit == Unit::Barrier) {
            return Err(TooLarge::Repeat);
        } else if body.is_empty() || repeat.count == Some(0) {
            return Ok(());
        }
        let overlapped = overlap(
            &body,
            repeat.is_independent,
            register.iter().copied().collect(),
        );
        let count = repeat.count.map_or_else(
            || name(&register),
            |it| (it - u32::from(overlapped.is_some())).to_string(),
        );
        let skips = overlapped.is_some() && repeat.may_skip && repeat.count.is_none();
        if skips {
            self.alone(format!("brz {count}, {}", self.label(index)), &[], place);
        }
        if let Some(parts) = &overlapped {
            if repeat.count.is_none() {
                self.alone(format!("add {count}, {count}, -1"), &register, place);
            }
            self.overlapped.push(index);
            self.within = Some(index);
            self.slots(&parts.head);
        }
        let kernel = overlapped
            .as_ref()
            .map_or_else(|| schedule(&body), |it| it.kernel.clone());
        if kernel.len() > LONGEST_REPEAT {
            return Err(TooLarge::Repeat);
        }
        // The assembler drops the `fnop` if that aligns the body.
        self.alone(
            format!("{{ rpt {count}, {} ; fnop }}", kernel.len() - 1),
            &[],
            place,
        );
        self.within = Some(index);
        kernel.iter().for_each(|&slot| self.slot(slot, true));
        overlapped.iter().for_each(|parts| self.slots(&parts.tail));
        if skips {
            _ = writeln!(self.text, "{}:", self.label(index));
        }
        Ok(())
    }
}
