//! Paths as `file:` URIs.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// The path of a file on this machine.
pub(super) fn to_path(uri: &Uri) -> Option<PathBuf> {
    let host = uri.authority().map_or("", |it| it.as_str());
    let is_local = uri.scheme()?.eq_lowercase("file") && matches!(host, "" | "localhost");
    let text = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    // There, a slash stands before the drive.
    let path = Path::new(if cfg!(windows) { text.get(1..)? } else { &text });
    (is_local && path.is_absolute()).then(|| ipu_asm::normalize(path))
}

pub(super) fn from_path(path: &Path) -> Option<Uri> {
    let text = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let text = utf8_percent_encode(text.trim_start_matches('/'), ESCAPED);
    format!("file:///{text}").parse().ok()
}
