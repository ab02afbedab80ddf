//! Reads, writes and lists the files of a project, and never leaves the workspace to do so.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fs4::{FileExt, TryLockError};

use super::{FOLDER, Project};
use crate::error::IoContext;
use crate::files::{self, Links};
use crate::workspace::{DEFINITIONS, canonical};
use crate::{Damage, Error, Result};

pub(super) const LARGEST_DOCUMENT: u64 = 4 << 20;

/// Far more than a queue of writers needs. A hook must not wait for ever on one that hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// A Markdown file.
pub(super) struct Listed {
    pub path: String,
    pub metadata: Metadata,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Top,
    All,
}

impl Project {
    /// Where `path` really is. A repository can hold a link to anywhere, so one is followed only to
    /// a file of the same kind that is part of the workspace's own content.
    pub(super) fn confined(&self, path: &str) -> Result<PathBuf> {
        let named = self.root.join(path);
        let real = canonical(&named);
        let is_reserved = |part: &std::ffi::OsStr| {
            [".git", DEFINITIONS].iter().any(|name| part.eq_ignore_ascii_case(name))
        };
        match real.strip_prefix(&self.root) {
            Err(_) => Err(invalid(path, "a link leads out of the workspace, and is not followed")),
            Ok(inside)
                if inside.iter().any(|part| part == ".." || is_reserved(part))
                    || real.extension() != named.extension() =>
            {
                Err(invalid(path, "a link leads to another kind of file, and is not followed"))
            }
            Ok(_) => Ok(real),
        }
    }

    /// The same, but for a link in the last place, which is meant itself.
    fn entry(&self, path: &str) -> Result<PathBuf> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.confined(folder)?.join(name))
    }

    /// `None` if there is no such file.
    pub(super) fn bytes(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let real = self.confined(path)?;
        match files::read(&real, Links::Refuse, limit) {
            Err(error) if Damage::from_io(&real, &error).is_missing() => Ok(None),
            read => Ok(Some(read.doing("read", Path::new(path))?.0)),
        }
    }

    /// A document to show or search.
    pub(super) fn text(&self, path: &str) -> Result<Option<String>> {
        let text = |bytes: Vec<u8>| {
            let text = String::from_utf8_lossy_owned(nav_engine::set::normalise(&bytes));
            if text.contains('\r') { text.replace('\r', "\n") } else { text }
        };
        Ok(self.bytes(path, LARGEST_DOCUMENT)?.map(text))
    }

    /// A document exactly as it is, to write back.
    pub(super) fn exact_text(&self, path: &str) -> Result<String> {
        let bytes = self.bytes(path, LARGEST_DOCUMENT)?.ok_or_else(|| gone(path))?;
        String::from_utf8(bytes).map_err(|_| invalid(path, "it is not UTF-8 text"))
    }

    /// Changes a document. The caller holds the lock.
    pub(super) fn edit(&self, path: &str, change: impl FnOnce(&str) -> String) -> Result<()> {
        let old = self.exact_text(path)?;
        let new = change(&old);
        if new == old { Ok(()) } else { self.replace(path, &new) }
    }

    pub(super) fn replace(&self, path: &str, text: &str) -> Result<()> {
        let real = self.confined(path)?;
        let old = fs::metadata(&real);
        files::replace_shared(&real, text.as_bytes())?;
        if let Ok(old) = old {
            // Some file systems have no modes.
            let _ = fs::set_permissions(&real, old.permissions());
        }
        Ok(())
    }

    /// Writes a file of the folder unless something is there already, and says whether it did.
    pub(super) fn create(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        let entry = self.entry(path)?;
        let is_free = entry.symlink_metadata().is_err();
        if is_free { files::create_new(&entry, bytes).map(|()| true) } else { Ok(false) }
    }

    /// The first of `stem.md`, `stem-2.md` and so on that is free. The caller holds the lock.
    pub(super) fn free_name(&self, stem: &str, extension: &str) -> Result<String> {
        let (mut path, mut number) = (format!("{stem}.{extension}"), 1);
        while self.holds(&path)? {
            number += 1;
            path = format!("{stem}-{number}.{extension}");
        }
        Ok(path)
    }

    /// Whether anything is at `path`. It fails if a link leads the way there out of the workspace.
    pub fn holds(&self, path: &str) -> Result<bool> {
        Ok(self.entry(path)?.symlink_metadata().is_ok())
    }

    pub(super) fn remove(&self, path: &str) -> Result<()> {
        files::remove(&self.entry(path)?)
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (source, target) = (self.entry(from)?, self.entry(to)?);
        if source.is_symlink() {
            return Err(invalid(from, "it is a link, which would break if it were moved"));
        }
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder).doing("create", folder)?;
        fs::rename(&source, &target).doing("move", &source)
    }

    /// Held across every read-modify-write. It is on the folder itself, so it leaves no file in the
    /// repository and binds processes that have different homes.
    pub(super) fn lock(&self) -> Result<File> {
        let path = self.confined(FOLDER)?;
        if !path.is_dir() {
            return Err(invalid(
                FOLDER,
                "there is no such folder; `nav init --navigator` makes it",
            ));
        }
        let folder = File::open(&path).doing("open", &path)?;
        let started = Instant::now();
        loop {
            match FileExt::try_lock(&folder) {
                Ok(()) => return Ok(folder),
                Err(TryLockError::WouldBlock) if started.elapsed() < LONGEST_WAIT => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(invalid(FOLDER, "another nav process keeps it locked"));
                }
                Err(TryLockError::Error(error)) => return Err(error).doing("lock", &path),
            }
        }
    }

    /// The Markdown files in a folder, in no order. READMEs and hidden files are not content.
    pub(super) fn list(&self, folder: &str, depth: Depth) -> Vec<Listed> {
        self.list_telling(folder, depth, &mut |_| {})
    }

    /// `entering` is told of each folder before it is read.
    pub(super) fn list_telling(
        &self,
        folder: &str,
        depth: Depth,
        entering: &mut dyn FnMut(&str),
    ) -> Vec<Listed> {
        let (mut listed, mut pending, mut seen) =
            (Vec::new(), vec![folder.to_owned()], HashSet::new());
        while let Some(folder) = pending.pop() {
            entering(&folder);
            let Some(real) = self.tolerate(self.confined(&folder)) else { continue };
            let entries = match fs::read_dir(&real) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                // Links can form a ring.
                _ if !seen.insert(real) => continue,
                entries => self.tolerate(entries.doing("read", Path::new(&folder))),
            };
            for entry in entries.into_iter().flatten().flatten() {
                let name = entry.file_name();
                let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else {
                    continue;
                };
                let path = [&folder, "/", name].concat();
                let metadata = match entry.metadata() {
                    Ok(link) if link.is_symlink() => {
                        self.tolerate(self.confined(&path)).and_then(|real| real.metadata().ok())
                    }
                    metadata => metadata.ok(),
                };
                match metadata {
                    Some(it) if it.is_dir() && depth == Depth::All => pending.push(path),
                    Some(metadata) if metadata.is_file() && is_content(name) => {
                        listed.push(Listed { path, metadata });
                    }
                    _ => {}
                }
            }
        }
        listed
    }
}

pub(super) fn is_content(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        extension.eq_ignore_ascii_case("md")
            && !stem.eq_ignore_ascii_case("readme")
            && !name.starts_with('.')
    })
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(super) fn invalid(path: &str, message: impl Into<String>) -> Error {
    Error::Invalid { path: path.into(), message: message.into() }
}

pub(super) fn gone(path: &str) -> Error {
    invalid(path, "it is no longer there")
}
