//! The numbers by which the client knows contexts and their frames.

use ipu_emulator::Context;

const CONTEXTS: usize = Context::ALL.len();

/// Workers 0 to 5 are threads 1 to 6, as some clients take 0 for none. The supervisor is 7.
pub(super) fn thread(context: Context) -> usize {
    context.index() + 1
}

pub(super) fn context_of_thread(id: i64) -> Result<Context, String> {
    let mut contexts = Context::ALL.into_iter();
    let found = contexts.find(|&context| thread(context) as i64 == id);
    found.ok_or_else(|| format!("there is no thread {id}; they are 1 to {CONTEXTS}"))
}

pub(super) fn frame(context: Context, depth: usize) -> usize {
    depth * CONTEXTS + thread(context)
}

pub(super) fn context_of_frame(id: i64) -> Result<Context, String> {
    match id {
        1.. => context_of_thread((id - 1) % CONTEXTS as i64 + 1),
        _ => Err(format!("there is no frame {id}")),
    }
}
