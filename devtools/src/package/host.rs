//! The host's side of a package: one buffer of pages, and calls that move data through it.

use std::collections::HashMap;
use std::ops::Range;

use super::PackageError;
use super::wire::Struct;

/// Each page starts at a multiple of this in the host's buffer.
const PAGE_ALIGNMENT: u64 = 4096;

/// The limit of the host's buffer, and of what all calls move. It is more than a chip holds.
const MAX_BYTES: u64 = 1 << 31;

/// How the host serves a package.
#[derive(Clone, Debug)]
pub(super) struct Protocol {
    /// The size of the buffer.
    pub buffer: usize,
    /// Where in the buffer the host puts the number of the current call.
    pub command: usize,
    pub calls: Vec<Call>,
}

/// One use of the chip by the host: data goes in, and then data comes out.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub name: String,
    pub command: u32,
    pub input: Stream,
    pub output: Stream,
}

/// The data that a call moves in one direction.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub len: usize,
    /// Each batch passes through the buffer between two host barriers.
    pub batches: Vec<Vec<Slice>>,
}

/// A part of a stream, and its place in the buffer.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    pub buffer: Range<usize>,
    pub data: Range<usize>,
}

impl Protocol {
    /// Reads a `HostExchange`.
    pub fn read(exchange: Struct) -> Result<Self, PackageError> {
        let mut reader = Reader::default();
        exchange.each(0, |page| reader.page(page.u32(0), page.u64(8)))?;
        let calls = exchange.each(2, |call| reader.call(call))?;
        let command = if calls.is_empty() {
            0
        } else {
            reader.place(exchange.u32(4), exchange.u64(8), 4)?.start
        };
        Ok(Self {
            buffer: reader.buffer as usize,
            command,
            calls,
        })
    }
}

#[derive(Default)]
struct Reader {
    pages: HashMap<u32, Range<u64>>,
    buffer: u64,
    /// The bytes of all slices so far, and of the gaps between them.
    moved: u64,
}

fn within_limit(bytes: u64, what: &str) -> Result<u64, PackageError> {
    if bytes > MAX_BYTES {
        let problem = format!("its {what} come to {bytes} bytes, and the limit is {MAX_BYTES}");
        return Err(PackageError::Unsupported(problem));
    }
    Ok(bytes)
}

impl Reader {
    fn page(&mut self, index: u32, size: u64) -> Result<(), PackageError> {
        let start = self.buffer.next_multiple_of(PAGE_ALIGNMENT);
        self.buffer = within_limit(start.saturating_add(size), "host pages")?;
        if self.pages.insert(index, start..self.buffer).is_some() {
            let problem = format!("it has two host pages with the index {index}");
            return Err(PackageError::Damaged(problem));
        }
        Ok(())
    }

    /// Where in the buffer a part of a page is.
    fn place(&self, index: u32, offset: u64, size: u64) -> Result<Range<usize>, PackageError> {
        let found = self.pages.get(&index).and_then(|page| {
            let start = page.start.checked_add(offset)?;
            let end = start.checked_add(size)?;
            (end <= page.end).then_some(start as usize..end as usize)
        });
        found.ok_or_else(|| {
            PackageError::Damaged(format!(
                "it has no host page {index} with {size} bytes at offset {offset}"
            ))
        })
    }

    fn call(&mut self, call: Struct) -> Result<Call, PackageError> {
        let name = call.text(0)?;
        // A number is stored XOR its default, which here is 1.
        let invocations = call.u32(8) ^ 1;
        if invocations != 1 {
            let problem = format!("its call `{name}` is made {invocations} times, not once");
            return Err(PackageError::Unsupported(problem));
        }
        Ok(Call {
            input: self.stream(call, 1, call.numbers(3)?)?,
            output: self.stream(call, 2, call.numbers(4)?)?,
            command: call.u32(0),
            name,
        })
    }

    /// Reads a list of slices and cuts it at `ends`. With none, each slice is a batch.
    fn stream(
        &mut self,
        call: Struct,
        list: usize,
        ends: Vec<u32>,
    ) -> Result<Stream, PackageError> {
        let (mut len, mut moved) = (0, 0);
        let slices = call.each(list, |slice| {
            let (start, size) = (slice.u64(16), slice.u64(24));
            let buffer = self.place(slice.u32(0), slice.u64(8), size)?;
            (len, moved) = (start.saturating_add(size).max(len), moved + size);
            within_limit(self.moved.saturating_add(len.max(moved)), "calls")?;
            let data = start as usize..(start + size) as usize;
            Ok(Slice { buffer, data })
        })?;
        self.moved += len.max(moved);

        let mut bounds = vec![0];
        if ends.is_empty() {
            bounds.extend(1..=slices.len());
        }
        bounds.extend(ends.iter().map(|&end| end as usize));
        if !bounds.is_sorted() || bounds.last() != Some(&slices.len()) {
            let problem = "the batches of a call do not divide its slices";
            return Err(PackageError::Damaged(problem.to_owned()));
        }
        let batches = bounds.windows(2).map(|it| slices[it[0]..it[1]].to_vec());
        Ok(Stream {
            len: len as usize,
            batches: batches.collect(),
        })
    }
}
