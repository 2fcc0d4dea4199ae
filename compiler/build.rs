//! Lists the headers to embed, and fingerprints what the cache depends on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut headers = String::new();
    for path in files(Path::new("include"))? {
        let name = Vec::from_iter(path.iter().skip(1).map(|step| step.to_string_lossy())).join("/");
        headers += &format!("({name:?}, include_str!({:?})),\n", path.canonicalize()?);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("headers.rs"), format!("&[{headers}]"))?;
    fingerprint("IPU_HEADERS", &["include"])?;
    // The generated code also depends on the instruction table and the assembler.
    fingerprint(
        "IPU_COMPILER",
        &["src", "runtime", "../isa/src", "../asm/src"],
    )
}

/// Sets a variable to a hash of the version and of those directories that exist.
fn fingerprint(variable: &str, directories: &[&str]) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for directory in directories.iter().map(Path::new).filter(|it| it.is_dir()) {
        println!("cargo::rerun-if-changed={}", directory.display());
        for path in files(directory)? {
            (&path, fs::read(&path)?).hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env={variable}={:016x}", hasher.finish());
    Ok(())
}

/// The files at or below `path`, in order, without hidden ones.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(path.is_file().then(|| path.into())));
    }
    let mut all = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            all.extend(files(&entry.path())?);
        }
    }
    all.sort();
    Ok(all)
}
