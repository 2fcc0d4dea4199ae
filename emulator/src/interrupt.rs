//! Ending long runs from outside.

use ipu_isa::Cycles;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Poll = dyn Fn(Cycles) -> ControlFlow<()> + Send + Sync;

/// Once it is raised, every run of a tile that [has it](crate::Tile::set_interrupt) soon ends with
/// [`Stop::Interrupted`](crate::Stop). Clones are raised together.
#[derive(Clone, Default)]
pub struct Interrupt {
    raised: Arc<AtomicBool>,
    poll: Option<Arc<Poll>>,
}

impl Interrupt {
    /// A tile looks at its interrupt whenever its clock reaches a multiple of this.
    pub(crate) const PERIOD: u64 = 1 << 18;

    /// One that a running tile also raises itself, if `poll` breaks. That is called now and then, on
    /// the thread of the run, with the tile's clock.
    pub fn polling(poll: impl Fn(Cycles) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self {
            raised: Arc::default(),
            poll: Some(Arc::new(poll)),
        }
    }

    /// Ends the runs, on any thread.
    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    /// Whether that has happened.
    pub fn is_raised(&self) -> bool {
        self.raised.load(Relaxed)
    }

    pub(crate) fn poll(&self, now: Cycles) {
        if self.poll.as_ref().is_some_and(|poll| poll(now).is_break()) {
            self.raise();
        }
    }
}

impl fmt::Debug for Interrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Interrupt").field(&self.raised).finish()
    }
}
