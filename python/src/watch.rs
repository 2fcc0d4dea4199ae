//! Long work without the GIL, which shows its progress and stops on Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ipu_emulator::Interrupt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Between two looks at Python's signals.
const PAUSE: Duration = Duration::from_millis(50);

/// A function of what is done and of the total, which may be `None`.
pub type Callback = Option<Py<PyAny>>;

fn tick(progress: &Callback, done: u64, total: Option<u64>) -> PyResult<()> {
    Python::attach(|py| {
        py.check_signals()?;
        progress
            .iter()
            .try_for_each(|it| it.call1(py, (done, total)).map(drop))
    })
}

/// Runs one tile on this thread, whose caches then serve the next run. Progress is in cycles.
pub fn on_tile<T: Send>(
    py: Python,
    progress: Callback,
    work: impl FnOnce(Interrupt) -> T + Send,
) -> PyResult<T> {
    let state = Arc::new(Mutex::new((Instant::now(), Ok(()))));
    let shared = state.clone();
    let interrupt = Interrupt::polling(move |now| {
        let (last, verdict) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        if last.elapsed() >= PAUSE {
            (*verdict, *last) = (tick(&progress, now.0, None), Instant::now());
        }
        match verdict {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    });
    let result = py.detach(|| work(interrupt));
    let (_, verdict) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::replace(verdict, Ok(())).map(|()| result)
}

/// What work in the pool shares with the thread that waits for it.
#[derive(Default)]
pub struct Watch {
    pub interrupt: Interrupt,
    pub done: AtomicU64,
    /// 0 while it is unknown.
    pub total: AtomicU64,
}

impl Watch {
    pub fn note(&self, progress: ipu_host::Progress) {
        self.done.store(progress.work, Relaxed);
        self.total.store(progress.expected_work, Relaxed);
    }
}

/// The threads of a pool do not survive a fork, so each process has its own.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut kept, process) = (
        POOL.lock().unwrap_or_else(PoisonError::into_inner),
        std::process::id(),
    );
    if let Some((_, pool)) = kept.filter(|it| it.0 == process) {
        return Ok(pool);
    }
    // As much stack as the command's main thread has.
    let pool = ThreadPoolBuilder::new().stack_size(8 << 20).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(kept.insert((process, Box::leak(Box::new(pool)))).1)
}

/// Runs work on all cores. If Python raises an exception meanwhile, so does `interrupt`.
pub fn in_pool<T: Send>(
    py: Python,
    progress: Callback,
    interrupt: Interrupt,
    work: impl FnOnce(&Watch) -> T + Send,
) -> PyResult<T> {
    let (pool, watch) = (
        pool()?,
        &Watch {
            interrupt,
            ..Watch::default()
        },
    );
    let show = || {
        tick(
            &progress,
            watch.done.load(Relaxed),
            Some(watch.total.load(Relaxed)).filter(|&it| it != 0),
        )
    };
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(watch))));
            loop {
                match receiver.recv_timeout(PAUSE) {
                    Ok(result) => return show().map(|()| result),
                    Err(RecvTimeoutError::Timeout) => {
                        show().inspect_err(|_| watch.interrupt.raise())?
                    }
                    Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                }
            }
        })
    })
}
