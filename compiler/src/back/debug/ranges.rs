//! Turns what is seen at each issue into ranges of code, and puts labels at their ends.

use std::fmt::Write;
use std::ops::Range;

use ipu_asm::Piece;

use super::scopes::Scopes;
use super::story::Story;
use super::track::{Sight, Sights};

/// The line before each issue.
pub(in crate::back) const MARK: &str = "\0issue";
/// The line before an alignment, which may become a `nop`.
pub(in crate::back) const PADDING: &str = "\0padding";

/// A function whose code is written. Its ranges count in `addresses`.
pub(in crate::back) struct DescribedFunction {
    pub(super) scopes: Scopes,
    /// Expressions for the assembler.
    pub(super) addresses: Vec<String>,
    pub(super) prologue_end: usize,
    pub(super) scope_ranges: Vec<Vec<Range<usize>>>,
    pub(super) variable_ranges: Vec<Vec<(Range<usize>, Vec<Piece>)>>,
}

/// What is seen from `offset` bytes after the mark at `line` on.
struct Point {
    line: usize,
    offset: u32,
    sight: Sight,
}

fn points(lines: &[&str], sights: Vec<Sights>) -> Vec<Point> {
    let (mut points, mut sights) = (Vec::<Point>::new(), sights.into_iter().peekable());
    for (line, &text) in lines.iter().enumerate() {
        let point = |offset, sight| Point {
            line,
            offset,
            sight,
        };
        if text == MARK
            && let Some((main, aux)) = sights.next()
        {
            points.push(point(0, main));
            points.extend(aux.map(|aux| point(4, aux)));
        } else if text == PADDING {
            // The issue before it has run, so only what both neighbours agree on is left.
            let mut sight = points.last().map(|it| it.sight.clone()).unwrap_or_default();
            let next = sights.peek().map_or(&[][..], |it| &it.0.variables);
            sight.variables.retain(|it| next.contains(it));
            sight.is_in_prologue = true;
            points.push(point(0, sight));
        }
    }
    points
}

/// Replaces the marks of `text` by the labels that are needed, which `number` makes its own.
pub(in crate::back) fn describe(
    text: &str,
    story: &Story,
    sights: Vec<Sights>,
    number: usize,
) -> (String, Option<DescribedFunction>) {
    let lines = Vec::from_iter(text.lines());
    let points = match sights.is_empty() {
        true => Vec::new(),
        false => points(&lines, sights),
    };
    let label = |line: usize| format!(".Lat{number}_{line}");
    let mut is_labelled = vec![false; lines.len() + 1];
    let described = (!points.is_empty()).then(|| {
        let ends = points.iter().map(|it| (it.line, it.offset));
        let ends = Vec::from_iter(ends.chain([(lines.len(), 0)]));
        let address = |&(line, offset): &(usize, u32)| match offset {
            0 => label(line),
            _ => format!("{}+{offset}", label(line)),
        };
        let described = ranges(story, &points, ends.iter().map(address).collect());
        let of_variables = described.variable_ranges.iter().flatten().map(|it| &it.0);
        let all = described.scope_ranges.iter().flatten().chain(of_variables);
        for point in all
            .flat_map(|it| [it.start, it.end])
            .chain([described.prologue_end])
        {
            is_labelled[ends[point].0] = true;
        }
        described
    });
    let mut labelled = String::with_capacity(text.len());
    for (line, is_labelled) in is_labelled.into_iter().enumerate() {
        if is_labelled {
            _ = writeln!(labelled, "{}:", label(line));
        } else if let Some(text) = lines.get(line).filter(|it| ![MARK, PADDING].contains(it)) {
            _ = writeln!(labelled, "{text}");
        }
    }
    (labelled, described)
}

fn ranges(story: &Story, points: &[Point], addresses: Vec<String>) -> DescribedFunction {
    let scopes = &story.scopes;
    let mut scope_ranges = vec![Vec::<Range<usize>>::new(); scopes.list.len()];
    let mut variable_ranges =
        vec![Vec::<(Range<usize>, Vec<Piece>)>::new(); scopes.variables.len()];
    for (at, Point { sight, .. }) in points.iter().enumerate() {
        for scope in scopes.around(sight.scope) {
            match scope_ranges[scope].last_mut() {
                Some(last) if last.end == at => last.end += 1,
                _ => scope_ranges[scope].push(at..at + 1),
            }
        }
        for (variable, pieces) in &sight.variables {
            match variable_ranges[*variable].last_mut() {
                Some((last, same)) if last.end == at && same == pieces => last.end += 1,
                _ => variable_ranges[*variable].push((at..at + 1, pieces.clone())),
            }
        }
    }
    let is_in_body = |it: &Point| it.offset == 0 && !it.sight.is_in_prologue;
    DescribedFunction {
        scopes: scopes.clone(),
        addresses,
        prologue_end: points.iter().position(is_in_body).unwrap_or(0),
        scope_ranges,
        variable_ranges,
    }
}
