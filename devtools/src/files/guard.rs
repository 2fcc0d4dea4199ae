//! The check that every output passes before the work that makes it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::{OutputError, batch, unwritable};

/// How much of a file is read to tell its kind.
const HEAD_BYTES: u64 = 1 << 16;

/// What an output holds. It replaces only an empty file, or one of its own kind.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// An ELF object.
    Object,
    /// A linked image.
    Image,
    /// Assembly with its macros expanded.
    Expansion,
    /// Assembly that our compiler wrote.
    Listing,
    /// A line for each issue.
    Trace,
    /// The HTML page of a profile.
    Page,
    /// A trace for Perfetto.
    Perfetto,
    /// A JUnit report.
    Junit,
    /// A NumPy array.
    Npy,
    /// So many bytes that a package returns.
    Raw(u64),
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Object => "an IPU object",
            Self::Image => "a linked IPU image",
            Self::Expansion => "expanded assembly in a .s or .i file",
            Self::Listing => "assembly that `ipu cc` wrote",
            Self::Trace => "a trace of issues",
            Self::Page => "the page of a profile",
            Self::Perfetto => "a Perfetto trace",
            Self::Junit => "a JUnit report",
            Self::Npy => "a .npy array",
            Self::Raw(_) => "an output of this package's size",
        }
    }

    /// Whether a missing directory is made for it.
    fn makes_directories(self) -> bool {
        matches!(self, Self::Page | Self::Perfetto | Self::Junit | Self::Npy)
    }

    /// Whether the file at `path`, which starts with `head`, is of this kind.
    fn describes(self, path: &Path, head: &[u8]) -> bool {
        let text = String::from_utf8_lossy(head);
        // `e_type` and `e_machine`.
        let is_elf =
            |ty| head.starts_with(b"\x7fELF") && head.get(16..20) == Some(&[ty, 0, 248, 0]);
        match self {
            Self::Object => is_elf(1),
            Self::Image => is_elf(2),
            Self::Expansion => is_expansion(path, &text),
            Self::Listing => ipu_compiler::is_our_assembly(&text),
            Self::Trace => is_trace(&text),
            Self::Page => crate::profile::is_page(&text),
            Self::Perfetto => text.starts_with("{\"traceEvents\""),
            Self::Junit => text.starts_with('<') && text.contains("<testsuite"),
            Self::Npy => head.starts_with(b"\x93NUMPY"),
            Self::Raw(len) => path.metadata().is_ok_and(|it| it.len() == len),
        }
    }
}

/// A preprocessor's output has one of two endings, and none of what a preprocessor removes.
fn is_expansion(path: &Path, text: &str) -> bool {
    let is_source = |line: &str| {
        let code = line.split('"').next().unwrap_or_default().trim_start();
        let starts = ["#define", "#include", "#if", ".macro"];
        starts.iter().any(|it| code.starts_with(it)) || code.contains("//") || code.contains("/*")
    };
    path.extension().is_some_and(|it| it == "s" || it == "i")
        && !text.contains('\0')
        && !text.lines().any(is_source)
}

/// A trace starts with a cycle, and a context or a tile.
fn is_trace(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next().is_some_and(|it| it.parse::<u64>().is_ok())
        && matches!(words.next(), Some("worker" | "supervisor" | "tile"))
}

/// Refuses an output that cannot be written, or would replace an input or a file of another kind.
pub fn check_output(
    path: &Path,
    kind: Kind,
    inputs: &[impl AsRef<Path>],
) -> Result<(), OutputError> {
    let refuse = |reason: &str| {
        let path = path.display();
        Err(OutputError::Refused(format!(
            "{path} {reason}; choose another output file"
        )))
    };
    if let Ok(real) = path.canonicalize()
        && (inputs.iter()).any(|input| input.as_ref().canonicalize().is_ok_and(|it| it == real))
    {
        return refuse("is an input");
    }
    if path.is_file() {
        let head = head(path).map_err(unwritable(path))?;
        if !head.is_empty() && !kind.describes(path, &head) {
            return refuse(&format!("exists and is not {}", kind.name()));
        }
    }
    try_place(path, kind).map_err(unwritable(path))
}

/// Refuses an output that is also among `others`, or is a directory of one, or lies below one.
pub fn check_distinct(path: &Path, others: &[PathBuf]) -> Result<(), OutputError> {
    let real = |path: &Path| {
        let found = path.ancestors().find_map(|known| {
            let real = Path::new(".").join(known).canonicalize().ok()?;
            Some(real.join(path.strip_prefix(known).ok()?))
        });
        found.unwrap_or_else(|| path.into())
    };
    let (own, mut others) = (real(path), others.iter().map(|other| real(other)));
    if others.any(|other| other.starts_with(&own) || own.starts_with(other)) {
        let message = format!("{} is named for two outputs", path.display());
        return Err(OutputError::Refused(message));
    }
    Ok(())
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// Makes and removes a file where the output, or the first of its new directories, will be.
fn try_place(path: &Path, kind: Kind) -> io::Result<()> {
    let first_new = match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(()),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(_) => path,
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.kind().into()),
        Err(_) if kind.makes_directories() => {
            let is_new = |it: &&Path| it.file_name().is_some() && it.symlink_metadata().is_err();
            path.ancestors().take_while(is_new).last().unwrap_or(path)
        }
        Err(_) => path,
    };
    batch::beside(&batch::behind_links(first_new), |path| {
        File::create_new(path)
    })
    .map(drop)
}
