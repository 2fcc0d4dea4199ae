//! The sizes of the records in a bucket's meta-information, in 16-bit words.

/// The worker contexts of a tile, on every target.
pub(super) const WORKERS: usize = 6;

pub(super) const ELEMENT_HEADER: usize = 9;
pub(super) const BLOCK_HEADER: usize = 7;
pub(super) const WORKER: usize = 5;
pub(super) const GRAD_W_WORKER: usize = 4;
/// A row's index and its number of entries.
pub(super) const ROW: usize = 2;
/// The id 0 that ends a bucket.
pub(super) const END: usize = 1;
/// The distances in X, Y and Z that open the tensor.
pub(super) const TRIPLET: usize = 3;
/// PopLibs uses only the two lowest bits of each word of flags.
pub(super) const FLAGS_PER_WORD: usize = 2;

/// The words of a sub-group before its first row.
pub(super) fn header(blocks: bool, workers: usize, grad_w_workers: usize) -> usize {
    let grad_w = GRAD_W_WORKER * grad_w_workers;
    if blocks {
        BLOCK_HEADER + grad_w
    } else {
        ELEMENT_HEADER + WORKER * workers + usize::from(grad_w_workers > 0) + grad_w
    }
}
