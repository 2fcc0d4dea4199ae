//! The text of the kernels that are built in.

use std::io;
use std::ops::Deref;
use std::path::Path;

use ipu_asm::{Files, MemoryFiles};

/// The sources of our own kernels, and then the user's.
pub(crate) struct WithKernels<F>(MemoryFiles, F);

impl<F> WithKernels<F> {
    pub(crate) fn new(users: F) -> Self {
        let vertices = ipu_kernels::vertices().iter().map(|vertex| vertex.source);
        let headers = ipu_kernels::headers().iter().copied();
        let sources = vertices.chain(headers).chain([ipu_kernels::runtime()]);
        let ours = sources.fold(MemoryFiles::new(), |ours, it| ours.with(it.path, it.text));
        Self(ours, users)
    }
}

impl<F: Deref<Target: Files>> Files for WithKernels<F> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path).or_else(|_| self.1.read(path))
    }
}
