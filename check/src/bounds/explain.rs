//! The words for what the bounds checker finds.

use std::ops::Range;

use ipu_isa::Address;
use ipu_isa::abi::Access;

use super::Attempt;
use crate::checker::Sender;
use crate::finding::{Kind, Site};
use crate::marks::Marks;
use crate::plan::Base;
use crate::report::{Details, Report, bytes};
use crate::vertex::{Field, NEAR_BYTES, Vertex};

/// The field that holds `address`, or else the closest one. An overrun is likelier than an underrun.
fn nearest(vertex: &Vertex, address: Address) -> Option<&Field> {
    let distance = |field: &Field| {
        let before = field.range.start.0.saturating_sub(address.0);
        (2 * before).max((address.0 + 1).saturating_sub(field.range.end.0))
    };
    vertex
        .fields
        .iter()
        .min_by_key(|field| distance(field))
        .filter(|field| distance(field) <= NEAR_BYTES)
}

/// Details whose message is `action` followed by the place of `address`.
fn located(vertex: Option<&Vertex>, action: &str, address: Address, help: &str) -> Details {
    let field = vertex.and_then(|vertex| nearest(vertex, address));
    let place = field.map_or("outside every field".to_owned(), |field| {
        let (start, end) = (field.range.start, field.range.end);
        let relation = match address {
            _ if address < start => format!("{} before", bytes(start.0 - address.0)),
            _ if address < end && field.access == Access::Input => "in the input".to_owned(),
            _ if address < end => "in".to_owned(),
            _ if address == end => "just past the end of".to_owned(),
            _ => format!("{} past the end of", bytes(address.0 - end.0)),
        };
        format!("{relation} {field} ({start}..{end})")
    });
    Details {
        message: format!("{action} {address}, {place}"),
        address: Some(address),
        field: field.map(|field| field.name.clone()),
        help: (!help.is_empty()).then(|| help.to_owned()),
        ..Details::default()
    }
}

pub(super) fn stray_store(attempt: &Attempt) -> Details {
    let (address, context) = (attempt.access.address, attempt.site.context);
    let action = format!("a store of {} at", bytes(attempt.access.size));
    let workspace = &attempt.scope.workspace;
    let own = workspace.worker_scratch.get(context.index());
    let (name, top) = own.map_or(("stack", workspace.supervisor_stack.end), |own| {
        ("scratch space", own.end)
    });
    if attempt.base == Base::Stack && (top..top + NEAR_BYTES).contains(&address) {
        let mut details = located(None, &action, address, "");
        details.message = format!("{action} {address}, past the end of its {name} at {top}");
        return details;
    }
    let help = match attempt.scope.field_at(context, address) {
        Some(field) if field.access == Access::Input => {
            "if the code is meant to change it, declare it `InOut`, or drop its `const`"
        }
        _ => "",
    };
    located(Some(attempt.vertex()), &action, address, help)
}

pub(super) fn stray_exchange(
    vertex: &Vertex,
    range: Range<Address>,
    stray: Address,
    sender: Option<Sender>,
) -> Details {
    let size = bytes(range.end.0 - range.start.0);
    let (action, help) = match sender {
        Some(sender) => (
            format!(
                "a transfer of {size} from tile {} writes the word at",
                sender.tile
            ),
            "words land at `$INCOMING_BASE` plus the pointer, and all of each must be in a writable field",
        ),
        None => (
            format!("a send of {size} reads"),
            "a send reads one item more than its first operand, from `$OUTGOING_BASE` plus its address",
        ),
    };
    Details {
        related: sender.map(Into::into),
        ..located(Some(vertex), &action, stray, help)
    }
}

pub(super) fn spill(vertex: Option<&Vertex>, address: Address) -> Details {
    let help =
        "load the bytes that share a store with the field's edge, and store them back unchanged";
    located(vertex, "a store does not keep the byte at", address, help)
}

pub(super) fn over_read(attempt: &Attempt) -> Details {
    let action = format!("a load of {} at", bytes(attempt.access.size));
    let help = "this faults if the field lies at the edge of memory; if there is always room, raise the field's `padding`";
    let mut details = located(
        Some(attempt.vertex()),
        &action,
        attempt.access.address,
        help,
    );
    details.help.take_if(|_| details.field.is_none());
    details
}

pub(super) fn past_state(attempt: &Attempt) -> Details {
    let (state, address) = (&attempt.vertex().state, attempt.access.address);
    Details {
        message: format!(
            "a load at offset {} of a vertex state that has {}",
            address.0 - state.start.0,
            bytes(state.end.0 - state.start.0)
        ),
        address: Some(address),
        help: Some("check that every field is declared, in order and with its layout".to_owned()),
        ..Details::default()
    }
}

pub(super) fn overflow(attempt: &Attempt) -> Details {
    let (stack, address) = (attempt.stack(), attempt.access.address);
    Details {
        message: format!(
            "an access at {address}, {} below a stack of {}",
            bytes(stack.start.0 - address.0),
            bytes(stack.end.0 - stack.start.0)
        ),
        address: Some(address),
        help: Some(format!(
            "the stack needs at least {}",
            bytes(stack.end.0 - address.0)
        )),
        ..Details::default()
    }
}

/// Reports each `Output` of a vertex that has words with no store. `site` is the vertex's last issue.
pub(crate) fn unwritten_outputs(vertex: &Vertex, marks: &Marks, site: Site, report: &mut Report) {
    for field in vertex
        .fields
        .iter()
        .filter(|field| field.access == Access::Output && !field.is_scratch)
    {
        let (start, end) = (field.range.start.0, field.range.end.0);
        let words = marks.unstored(start..end);
        let mut missing = words
            .map(|word| word.max(start)..end.min(word + 4))
            .filter(|part| !part.is_empty());
        let Some(first) = missing.next() else {
            continue;
        };
        let count = first.len() + missing.map(|part| part.len()).sum::<usize>();
        let details = Details {
            message: format!(
                "the vertex ends with {count} of the {} of {field} not written, the first at offset {}",
                bytes(end - start),
                first.start - start
            ),
            address: Some(Address(first.start)),
            field: Some(field.name.clone()),
            help: Some("if the old values are meant to stay, declare the field `InOut`".to_owned()),
            ..Details::default()
        };
        report.error_of_field(Kind::UnwrittenOutput, site, details);
    }
}
