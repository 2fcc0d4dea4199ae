//! Reading and writing the tile's memory as bytes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use ipu_devtools::debug::{Edit, Session};
use ipu_isa::Address;
use serde_json::json;

use super::client::Reply;
use super::request::{MemoryPlace, ReadMemory, WriteMemory};

/// The number in a memory reference: hexadecimal after `0x`, or else decimal.
pub(super) fn parse_reference(text: &str) -> Result<u32, String> {
    let number = match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.trim().parse(),
    };
    number.map_err(|_| format!("`{text}` is not an address"))
}

pub(super) fn reference(address: Address) -> String {
    format!("{:#x}", address.0)
}

impl MemoryPlace {
    pub(super) fn address(&self) -> Result<Address, String> {
        let Self {
            memory_reference: base,
            offset,
        } = self;
        let address = parse_reference(base)?.checked_add_signed(*offset);
        (address.map(Address)).ok_or_else(|| format!("{base}{offset:+} is not an address"))
    }
}

pub(super) fn read(session: &Session, request: &ReadMemory) -> Reply {
    let (address, count) = (request.place.address()?, request.count);
    let memory = session.tile().target().memory();
    let up_to = |end: Address| count.min(end.0.saturating_sub(address.0).into());
    // The client goes on after the unreadable bytes, so those below memory end where it starts.
    let (bytes, unreadable) = match session.tile().read(address, up_to(memory.end) as usize) {
        _ if address < memory.start => (&[][..], up_to(memory.start)),
        Ok(bytes) => (bytes, count - bytes.len() as u64),
        Err(_) => (&[][..], count),
    };
    let data = BASE64.encode(bytes);
    Ok(json!({ "address": reference(address), "data": data, "unreadableBytes": unreadable }))
}

pub(super) fn write(session: &mut Session, request: &WriteMemory) -> Reply {
    let address = request.place.address()?;
    let mut bytes = BASE64
        .decode(&request.data)
        .map_err(|_| "`data` is not base 64")?;
    let memory = session.tile().target().memory();
    if request.allow_partial && memory.contains(&address) {
        bytes.truncate((memory.end.0 - address.0) as usize);
    }
    let written = bytes.len();
    if written > 0 {
        let edit = session.edit(Edit::Memory(address, bytes));
        edit.map_err(|error| error.to_string())?;
    }
    Ok(json!({ "bytesWritten": written }))
}
