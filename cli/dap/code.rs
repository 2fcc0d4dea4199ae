//! Views of the code: a context's frames, the disassembly, and the text of a source.

use ipu_devtools::debug::inspect::CodeRow;
use ipu_devtools::debug::{FrameKind, StackFrame};
use ipu_emulator::Status;
use serde_json::{Value, json};

use super::client::Reply;
use super::debuggee::Debuggee;
use super::ids::FrameId;
use super::request::{Disassemble, Source, SourceText, StackTrace};
use super::{ids, memory};

/// The most rows that a view gives at once.
const MAX_ROWS: u32 = 1 << 16;

/// The list starts at the frame that the stop shows, since editors open the first.
pub(super) fn stack_trace(debuggee: &Debuggee, request: &StackTrace) -> Reply {
    let context = ids::context_of_thread(request.thread_id)?;
    let (session, state) = (&debuggee.session, debuggee.view(context).state());
    let has_started = state.status != Status::Idle || state.issues != 0;
    let frames = session.frames(context).enumerate();
    let frames = frames.skip(session.home_frame(context));
    let frames = frames.take(if has_started { usize::MAX } else { 1 });
    let mut frames = Vec::from_iter(frames.map(|(index, mut frame)| {
        frame.line = frame.line.filter(|_| has_started);
        stack_frame(debuggee, FrameId { context, index }, &frame)
    }));
    if matches!(state.status, Status::Idle | Status::Syncing) {
        frames[0]["name"] = json!(format!("({})", state.doing));
    }
    let levels = match request.levels {
        0 => usize::MAX,
        levels => levels,
    };
    let page = Vec::from_iter(frames.iter().skip(request.start_frame).take(levels));
    Ok(json!({ "stackFrames": page, "totalFrames": frames.len() }))
}

fn stack_frame(debuggee: &Debuggee, id: FrameId, frame: &StackFrame) -> Value {
    let (sources, line) = (&debuggee.sources, frame.line.as_ref());
    json!({
        "id": id.number(),
        "name": match frame.kind {
            FrameKind::Inlined => format!("{} (inlined)", frame.name),
            _ => frame.name.clone(),
        },
        "source": line.map(|line| sources.describe(&line.file)),
        "line": line.map_or(0, |line| sources.dialect.line_to_client(line.line)),
        "column": line.map_or(0, |_| sources.dialect.first_column),
        "instructionPointerReference": memory::reference(frame.scope.pc),
        "presentationHint": (!frame.is_users()).then_some("subtle"),
    })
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
