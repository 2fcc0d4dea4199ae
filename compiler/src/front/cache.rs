//! Results on disk, by a hash of all that they depend on. Any failure is a miss.

use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Error;

/// The size at which the oldest results are removed.
const MAX_BYTES: u64 = 1 << 30;
/// One write in this many checks the size.
const WRITES_PER_TRIM: u128 = 64;

/// A hash of some inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u128);

impl Key {
    pub fn of(inputs: impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        inputs.hash(&mut hasher);
        Self(hasher.digest128())
    }
}

/// A directory with one file for each result: a checksum, and then the text.
#[derive(Clone, Debug)]
pub struct Cache(Option<PathBuf>);

impl Cache {
    /// The cache under `root`, or else `IPU_CACHE`, or else the user's cache directory.
    pub fn new(root: Option<&Path>) -> Self {
        let variable = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let in_home = match cfg!(target_os = "macos") {
            true => "Library/Caches",
            false => ".cache",
        };
        let users = (variable("XDG_CACHE_HOME").or(variable("LOCALAPPDATA")))
            .or(variable("HOME").map(|home| home.join(in_home)));
        let root = (root.map(PathBuf::from).or(variable("IPU_CACHE")))
            .or(users.map(|directory| directory.join("ipu")));
        Self(root.map(|root| root.join("cpp")))
    }

    /// The text that is stored under `key`, or else what `make` gives.
    pub fn text(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<String, Error>,
    ) -> Result<String, Error> {
        if let Some(text) = self.read(key) {
            return Ok(text);
        }
        let text = make()?;
        self.write(key, &text).ok();
        Ok(text)
    }

    /// The same for a value that this compiler works out, which no other build of it is served.
    pub fn value<T: Serialize + DeserializeOwned>(
        &self,
        inputs: impl Hash,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let key = Key::of((env!("IPU_COMPILER"), env!("IPU_HEADERS"), inputs));
        if let Some(value) = self
            .read(key)
            .and_then(|text| serde_json::from_str(&text).ok())
        {
            return Ok(value);
        }
        let value = make()?;
        if let Ok(text) = serde_json::to_string(&value) {
            self.write(key, &text).ok();
        }
        Ok(value)
    }

    fn read(&self, key: Key) -> Option<String> {
        let stored = fs::read_to_string(self.0.as_ref()?.join(file_name(key))).ok()?;
        let (sum, text) = stored.split_once('\n')?;
        (sum == checksum(text)).then(|| text.into())
    }

    /// The file appears whole or not at all, so processes need no lock.
    fn write(&self, key: Key, text: &str) -> io::Result<()> {
        let directory = self.0.as_ref().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        write!(file, "{}\n{text}", checksum(text))?;
        file.persist(directory.join(file_name(key)))?;
        match key.0 % WRITES_PER_TRIM {
            0 => trim(directory, MAX_BYTES),
            _ => Ok(()),
        }
    }
}

const SUFFIX: &str = ".cached";

fn file_name(key: Key) -> String {
    format!("{:032x}{SUFFIX}", key.0)
}

fn checksum(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

/// Keeps the newest results that fit in `room` bytes.
fn trim(directory: &Path, mut room: u64) -> io::Result<()> {
    let ours = (fs::read_dir(directory)?.flatten())
        .filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
    let mut results = Vec::from_iter(ours.filter_map(|entry| {
        let about = entry.metadata().ok()?;
        Some((about.modified().ok()?, about.len(), entry.path()))
    }));
    results.sort();
    for (_, size, path) in results.into_iter().rev() {
        if size > room {
            fs::remove_file(path).ok();
        }
        room = room.saturating_sub(size);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    fn ask(cache: &Cache, key: u32, fresh: &str) -> String {
        cache.text(Key::of(key), || Ok(fresh.into())).unwrap()
    }

    #[test]
    fn a_result_is_kept_until_it_is_damaged() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(root.path()));
        assert_eq!(ask(&cache, 1, "first"), "first");
        assert_eq!(ask(&cache, 1, "second"), "first");
        assert_eq!(ask(&cache, 2, "other"), "other");
        let path = root.path().join("cpp").join(file_name(Key::of(1_u32)));
        let stored = fs::read(&path).unwrap();
        fs::write(&path, &stored[..stored.len() - 1]).unwrap();
        assert_eq!(ask(&cache, 1, "third"), "third");
    }

    #[test]
    fn an_unwritable_cache_only_misses() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::new(Some(file.path()));
        assert_eq!(ask(&cache, 1, "first"), "first");
        assert_eq!(ask(&cache, 1, "second"), "second");
    }

    #[test]
    fn trimming_removes_our_oldest_files() {
        let root = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "b.cached", "a.cached", "c.cached"];
        for (age, name) in (1..).zip(names) {
            let mut file = fs::File::create(root.path().join(name)).unwrap();
            file.write_all(&[0; 10]).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(age))
                .unwrap();
        }
        trim(root.path(), 25).unwrap();
        assert_eq!(
            names.map(|name| root.path().join(name).exists()),
            [true, false, true, true]
        );
    }
}
