//! The `dataId` of a data breakpoint: a frame and an expression, as in `1:y[4]`.

use ipu_devtools::debug::Place;
use ipu_devtools::debug::inspect::{Expr, ExprError, FrameScope};
use ipu_isa::Address;
use serde_json::json;

use super::client::Reply;
use super::debuggee::Debuggee;
use super::ids::FrameId;
use super::memory;
use super::request::DataBreakpointInfo;

/// The expression of an id, and the frame that gives it its meaning.
pub(super) fn subject(debuggee: &Debuggee, data_id: &str) -> Result<(Expr, FrameScope), String> {
    let parts = data_id.split_once(':');
    let parts = parts.and_then(|(id, text)| Some((id.parse().ok()?, text)));
    let (id, text) = parts.ok_or_else(|| format!("`{data_id}` is not a `dataId`"))?;
    let expr = text.parse().map_err(|error: ExprError| error.to_string())?;
    Ok((expr, debuggee.view(debuggee.frame(Some(id))?).scope()))
}

fn places_of(debuggee: &Debuggee, frame: FrameId, text: &str) -> Result<Vec<Place>, String> {
    let places = (text.parse::<Expr>()).and_then(|expr| debuggee.view(frame).places(&expr));
    places.map_err(|error| error.to_string())
}

pub(super) fn info(debuggee: &Debuggee, request: &DataBreakpointInfo) -> Reply {
    Ok(match identify(debuggee, request) {
        Ok((id, description)) => json!({
            "dataId": id,
            "description": description,
            "accessTypes": ["write", "read", "readWrite"],
        }),
        Err(reason) => json!({ "dataId": null, "description": reason }),
    })
}

fn identify(debuggee: &Debuggee, request: &DataBreakpointInfo) -> Result<(String, String), String> {
    let (frame, mut text) = match request.variables_reference {
        Some(reference @ 1..) => {
            let (frame, expr) = debuggee.handles.child(reference, &request.name)?;
            (frame, expr.to_string())
        }
        _ => (debuggee.frame(request.frame_id)?, request.name.clone()),
    };
    let view = debuggee.view(frame);
    if text.parse().is_ok_and(|expr| view.is_local(&expr)) {
        return Ok((format!("{}:{text}", frame.number()), text));
    }
    if request.as_address {
        let address = Address(memory::parse_reference(&text)?);
        text = bytes_at(address, request.bytes.unwrap_or(4));
    } else if let Some(count) = request.bytes
        && let [Place::Memory(range)] = &places_of(debuggee, frame, &text)?[..]
    {
        text = bytes_at(range.start, count);
    }
    let places = places_of(debuggee, frame, &text)?;
    let description = match &places[..] {
        [place] => view.describe_place(place),
        _ => text.clone(),
    };
    // A pointer moves on, and a new build may move a field, so a field's name is the best id.
    if let [Place::Memory(range)] = &places[..] {
        let fixed = [
            description.clone(),
            bytes_at(range.start, range.end.0 - range.start.0),
        ];
        let is_same = |it: &String| places_of(debuggee, frame, it).as_ref() == Ok(&places);
        text = fixed.into_iter().find(is_same).unwrap_or(text);
    }
    Ok((format!("{}:{text}", frame.number()), description))
}

fn bytes_at(address: Address, count: u32) -> String {
    format!("*(char*){}@{count}", memory::reference(address))
}
