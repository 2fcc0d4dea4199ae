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

/// A frame of a context, counted from the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FrameId {
    pub(super) context: Context,
    pub(super) index: usize,
}

impl From<Context> for FrameId {
    fn from(context: Context) -> Self {
        Self { context, index: 0 }
    }
}

impl FrameId {
    /// That of an innermost frame is the number of its thread.
    pub(super) fn number(self) -> usize {
        self.index * CONTEXTS + thread(self.context)
    }

    pub(super) fn from_number(id: i64) -> Result<Self, String> {
        match id {
            1.. => Ok(Self {
                context: context_of_thread((id - 1) % CONTEXTS as i64 + 1)?,
                index: (id - 1) as usize / CONTEXTS,
            }),
            _ => Err(format!("there is no frame {id}")),
        }
    }
}
