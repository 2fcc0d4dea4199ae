//! The wording of findings about undefined values.

use super::shadow::{Origin, Source};
use super::{Labels, Use};
use crate::finding::{Related, Site};
use crate::locals::SET_IT;
use crate::report::{Details, bytes};
use crate::scope::Scope;
use crate::vertex::{Call, Field};
use ipu_isa::Address;
use ipu_isa::abi::Access;

/// How far past a field a byte is still described by that field.
const NEARBY: u32 = 1024;

fn fields(scope: &Scope) -> impl Iterator<Item = &Field> {
    scope.vertices.iter().flat_map(|vertex| &vertex.fields)
}

fn outside(address: Address, scope: &Scope) -> String {
    let past = |field: &&Field| address.0.wrapping_sub(field.range.end.0);
    let before = |field: &&Field| field.range.start.0.wrapping_sub(address.0);
    let (earlier, later) = (
        fields(scope).min_by_key(past),
        fields(scope).min_by_key(before),
    );
    let earlier = earlier.filter(|field| past(field) < NEARBY);
    match (earlier, later.filter(|field| before(field) < NEARBY)) {
        (Some(field), _) if past(&field) == 0 => {
            format!("an over-read just past the end of {field}")
        }
        (Some(field), later)
            if past(&field) < field.over_read
                || later.is_none_or(|later| past(&field) <= before(&later)) =>
        {
            format!(
                "an over-read {} past the end of {field}",
                bytes(past(&field))
            )
        }
        (_, Some(field)) => format!("a read {} before {field}", bytes(before(&field))),
        _ => format!("a read of {address}, which is in no field"),
    }
}

fn unwritten(address: Address, scope: &Scope, labels: &Labels) -> String {
    let workspace = &scope.workspace;
    let mut stacks = workspace
        .worker_stacks
        .iter()
        .chain([&workspace.supervisor_stack]);
    if stacks.any(|stack| stack.contains(&address)) {
        return format!("the stack at {address}, which this vertex had not written");
    } else if workspace
        .worker_scratch
        .iter()
        .any(|scratch| scratch.contains(&address))
    {
        return format!("the scratch space at {address}, which this vertex had not written");
    }
    let Some(field) = fields(scope).find(|field| field.range.contains(&address)) else {
        return format!("{address}, which nothing had written");
    };
    let place = format!("byte {} of {field}", address.0 - field.range.start.0);
    match labels.at(address.0) {
        _ if field.access == Access::Output => format!("{place}, an output not yet written"),
        Some(label) => format!("{place}, which holds nothing defined ({label})"),
        None => format!("{place}, which nothing had written"),
    }
}

/// A finding that says `effect` of a value from `origin`.
pub(super) fn details(
    effect: &str,
    origin: Origin,
    site: Site,
    scope: &Scope,
    labels: &Labels,
) -> Details {
    let left = |name: String| format!("{name}, as earlier code left it");
    let (mut local, mut sender) = (None, None);
    let (source, help) = match origin.source() {
        Source::Register(register) => (left(register.to_string()), "set the register first"),
        Source::Csr(csr) => (left(format!("${}", csr.name())), "set the CSR first"),
        Source::Accumulator(index) => (
            left(format!("the accumulator $AACC[{index}]")),
            "clear the accumulators first, by writing ZAACC (8) to $FP_CLR",
        ),
        Source::Weight(index) => (
            left(format!("the weights $CWEI_{}_{}", index / 4, index % 4)),
            "load every weight in use, or clear them through $CR",
        ),
        Source::Unwritten(address) => (
            unwritten(address, scope, labels),
            "write it before reading it",
        ),
        Source::Outside(address) => (
            outside(address, scope),
            "discard or overwrite the lanes that were read from outside the field",
        ),
        Source::Local(description) => {
            local = (labels.variables.get(&description)).map(|it| it.declaration.clone());
            let name = local.as_ref().map_or("a local".into(), ToString::to_string);
            (format!("an unset part of {name}"), SET_IT)
        }
        Source::Sent(index) => {
            sender = labels.senders.get(index as usize).copied();
            let tile = sender.map_or("another tile".into(), |it| format!("tile {}", it.tile));
            (
                format!("a word that was undefined when {tile} sent it"),
                "write it on the sending tile first",
            )
        }
    };
    let is_fragment = (scope.vertices.iter()).any(|vertex| !matches!(vertex.call, Call::Vertex));
    let help = match origin.source() {
        Source::Csr(_) | Source::Accumulator(_) | Source::Weight(_) if is_fragment => {
            format!("{help}; if earlier code does that, give the value under `[state]` in the case")
        }
        _ => help.to_owned(),
    };
    let reader = origin.reader.site(site.cycle);
    Details {
        message: format!("{effect}; it comes from {source}"),
        related: sender.map(Related::from).or_else(|| {
            let reader = reader.filter(|&reader| reader != site)?;
            Some(Related::new(
                "the undefined value was first read here",
                Some(reader),
            ))
        }),
        help: Some(help),
        local,
        ..Details::default()
    }
}

pub(super) fn misuse(
    used: Use,
    origin: Origin,
    site: Site,
    scope: &Scope,
    labels: &Labels,
) -> Details {
    let effect = match used {
        Use::Branch => "an undefined value decides a branch",
        Use::Count => "an undefined value is a loop count",
        Use::Address => "an undefined value forms an address",
        Use::Trap => "an undefined value can raise an enabled floating-point trap",
    };
    details(effect, origin, site, scope, labels)
}
