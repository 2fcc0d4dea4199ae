//! The `dataId` of a data breakpoint: a thread and an expression, as in `1:y[4]`.

use ipu_devtools::debug::Place;
use ipu_devtools::debug::inspect::Expr;
use ipu_emulator::Context;
use ipu_isa::Address;
use serde_json::json;

use super::client::Reply;
use super::debuggee::Debuggee;
use super::request::DataBreakpointInfo;
use super::{ids, memory};

pub(super) fn places(debuggee: &Debuggee, data_id: &str) -> Result<Vec<Place>, String> {
    let parts = data_id.split_once(':');
    let parts = parts.and_then(|(thread, text)| Some((thread.parse().ok()?, text)));
    let (thread, text) = parts.ok_or_else(|| format!("`{data_id}` is not a `dataId`"))?;
    places_of(debuggee, ids::context_of_thread(thread)?, text)
}

fn places_of(debuggee: &Debuggee, context: Context, text: &str) -> Result<Vec<Place>, String> {
    let places = (text.parse::<Expr>()).and_then(|expr| debuggee.view(context).places(&expr));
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
    let (context, mut text) = match request.variables_reference {
        Some(reference @ 1..) => {
            let (context, expr) = debuggee.handles.child(reference, &request.name)?;
            (context, expr.to_string())
        }
        _ => (debuggee.context(request.frame_id)?, request.name.clone()),
    };
    let view = debuggee.view(context);
    if request.as_address {
        let address = Address(memory::parse_reference(&text)?);
        text = bytes_at(address, request.bytes.unwrap_or(4));
    } else if let Some(count) = request.bytes
        && let [Place::Memory(range)] = &places_of(debuggee, context, &text)?[..]
    {
        text = bytes_at(range.start, count);
    }
    let places = places_of(debuggee, context, &text)?;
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
        let is_same = |it: &String| places_of(debuggee, context, it).as_ref() == Ok(&places);
        text = fixed.into_iter().find(is_same).unwrap_or(text);
    }
    Ok((format!("{}:{text}", ids::thread(context)), description))
}

fn bytes_at(address: Address, count: u32) -> String {
    format!("*(char*){}@{count}", memory::reference(address))
}
