//! The per-user folder of build products. Entries appear by renaming, so builds can share it without locks.

use crate::{Error, Options};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};
use tempfile::TempDir;

/// Entries that have not been made or changed for this long are removed.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct Cache {
    /// An absolute path.
    root: PathBuf,
    /// Where no cache can be written, a private folder serves for one build.
    _temporary: Option<TempDir>,
}

impl Cache {
    pub(super) fn open(options: &Options) -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let per_user = || {
            let home = || Some(variable("HOME")?.join(".cache"));
            Some(
                variable("XDG_CACHE_HOME")
                    .or_else(home)
                    .or_else(|| variable("LOCALAPPDATA"))?
                    .join("warpsmith"),
            )
        };
        let root = options.cache_folder.clone().or_else(|| variable("WARPSMITH_CACHE")).or_else(per_user);
        let is_writable =
            |root: &PathBuf| fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root)).is_ok();
        if let Some(root) = root.and_then(|root| std::path::absolute(root).ok()).filter(is_writable) {
            return Ok(Self { root, _temporary: None });
        }
        let temporary = TempDir::new().map_err(Error::writing(&env::temp_dir()))?;
        Ok(Self { root: temporary.path().to_owned(), _temporary: Some(temporary) })
    }

    /// The path of the entry for `key`, which may not exist yet.
    pub(super) fn entry(&self, kind: &str, key: impl Hash) -> PathBuf {
        self.root.join(format!("{kind}-{:016x}", fingerprint((env!("CARGO_PKG_VERSION"), key))))
    }

    /// An empty folder in which to prepare an entry.
    pub(super) fn scratch(&self) -> Result<TempDir, Error> {
        TempDir::with_prefix_in("scratch-", &self.root).map_err(Error::writing(&self.root))
    }

    /// Removes old entries of the kinds that pile up. Only names that we make are touched.
    pub(super) fn prune(&self, in_use: &Path) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let is_ours = match name.to_str().and_then(|name| name.split_once('-')) {
                Some(("file" | "crate", hash)) => hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok(),
                Some(("scratch", random)) => random.len() == 6,
                _ => false,
            };
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if is_ours && age().is_some_and(|age| age > MAX_AGE) && entry.path() != in_use {
                // What cannot be removed only takes up room.
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

pub(super) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
