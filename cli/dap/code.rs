//! Views of the code: a context's frames, the disassembly, and the text of a source.

use ipu_devtools::debug::inspect::CodeRow;
use ipu_emulator::Status;
use serde_json::{Value, json};

use super::client::Reply;
use super::debuggee::Debuggee;
use super::request::{Disassemble, Source, SourceText, StackTrace};
use super::{ids, memory};

/// The most rows that a view gives at once.
const MAX_ROWS: u32 = 1 << 16;

/// The frames are the macro calls and includes that led to the context's instruction.
pub(super) fn stack_trace(debuggee: &Debuggee, request: &StackTrace) -> Reply {
    let context = ids::context_of_thread(request.thread_id)?;
    let (view, sources) = (debuggee.view(context), &debuggee.sources);
    let (pc, state) = (view.pc(), view.state());
    let chain = match state.status {
        Status::Idle if state.issues == 0 => Vec::new(),
        _ => view.frames(pc),
    };
    let frames = chain.iter().map(|frame| {
        json!({
            "name": frame.name,
            "source": sources.describe(&frame.file),
            "line": sources.dialect.line_to_client(frame.line),
            "column": sources.dialect.first_column,
        })
    });
    let mut frames: Vec<_> = frames.collect();
    if frames.is_empty() {
        let place = view.describe_address(pc).unwrap_or_else(|| pc.to_string());
        frames.push(json!({ "name": place, "line": 0, "column": 0 }));
    }
    if matches!(state.status, Status::Idle | Status::Syncing) {
        frames[0]["name"] = json!(format!("({})", state.doing));
    }
    for (depth, frame) in frames.iter_mut().enumerate() {
        frame["id"] = json!(ids::frame(context, depth));
        frame["instructionPointerReference"] = json!(memory::reference(pc));
    }
    let levels = match request.levels {
        0 => usize::MAX,
        levels => levels,
    };
    let page: Vec<_> = frames
        .iter()
        .skip(request.start_frame)
        .take(levels)
        .collect();
    Ok(json!({ "stackFrames": page, "totalFrames": frames.len() }))
}

/// A bundle counts as one instruction.
pub(super) fn disassemble(debuggee: &Debuggee, request: &Disassemble) -> Reply {
    let count = request.instruction_count;
    if count > MAX_ROWS {
        return Err(format!(
            "`instructionCount` is {count}, and the most is {MAX_ROWS}"
        ));
    }
    let (address, offset) = (request.place.address()?, request.instruction_offset.into());
    let view = debuggee.view(debuggee.session.selected());
    let rows = view.disassemble(address, offset, count as usize);
    let rows: Value = rows.iter().map(|row| instruction(debuggee, row)).collect();
    Ok(json!({ "instructions": rows }))
}

fn instruction(debuggee: &Debuggee, row: &CodeRow) -> Value {
    let (sources, line) = (&debuggee.sources, row.source.as_ref());
    let words: Vec<_> = row.words.iter().map(|word| format!("{word:08x}")).collect();
    json!({
        "address": memory::reference(row.address),
        "instruction": row.text,
        "instructionBytes": words.join(" "),
        "symbol": row.symbol.as_ref().filter(|name| !name.contains('+')),
        "location": line.map(|line| sources.describe(&line.file)),
        "line": line.map(|line| sources.dialect.line_to_client(line.line)),
        "presentationHint": words.is_empty().then_some("invalid"),
    })
}

pub(super) fn source(debuggee: &Debuggee, request: SourceText) -> Reply {
    let (path, reference) =
        (request.source).map_or((None, None), |it| (it.path, it.source_reference));
    let source = Source {
        path,
        source_reference: reference.or(request.source_reference),
    };
    let name = debuggee.sources.name(&source)?;
    let view = debuggee.view(debuggee.session.selected());
    let lines = view.listing(name, 1..u32::MAX);
    let lines = lines.ok_or_else(|| format!("cannot read {name}"))?;
    let content: String = lines.into_iter().map(|line| line.text + "\n").collect();
    Ok(json!({ "content": content }))
}
