//! Other programs' settings files, which `nav` edits without disturbing what else is in them.

mod json;
mod tree;

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

pub use self::json::Document;
pub use self::tree::Tree;
use crate::error::IoContext;
use crate::files::{self, Links, UNFINISHED};
use crate::{Damage, Error, Result};

/// Claude Code keeps its caches in the file that lists its MCP servers.
const LARGEST: u64 = 64 << 20;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// One of the user's text files, as it was when it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
}

impl UserFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = Self { path: path.to_owned(), text: None };
        let bytes = match files::read(path, Links::Follow, LARGEST) {
            Err(error) if Damage::from_io(path, &error).is_missing() => return Ok(file),
            read => read.doing("read", path)?.0,
        };
        file.text =
            Some(String::from_utf8(bytes).map_err(|_| file.invalid("it is not UTF-8 text"))?);
        Ok(file)
    }

    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::Invalid { path: self.path.clone(), message: message.into() }
    }

    /// A file that is missing or blank is an empty object.
    pub fn json(&self) -> Result<Document> {
        Document::parse(self.text.as_deref().unwrap_or_default()).map_err(|why| self.invalid(why))
    }

    /// A file that is missing is an empty table.
    pub fn toml<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        let text = self.text.as_deref().unwrap_or_default();
        // The parser's own report quotes the line, which may hold a key.
        toml_edit::de::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            self.invalid(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })
    }

    pub fn is_link(&self) -> bool {
        self.path.is_symlink()
    }

    /// Writes `text`, or deletes the file if there is none. Links, mode and owner stay as they are.
    pub fn save(&self, text: Option<&str>) -> Result<()> {
        // The agents write these files too, and the user may have been slow to confirm.
        if Self::read(&self.path)? != *self {
            return Err(self.invalid("it was changed by another program meanwhile"));
        }
        let Some(text) = text else { return files::remove(&self.path) };
        let real = behind_links(&self.path);
        match fs::metadata(&real) {
            Ok(old) => rewrite(&real, &old, text).doing("write", &real),
            Err(_) => files::create_new(&real, text.as_bytes()),
        }
    }

    /// As [`Self::save`], for a file in which its program will keep secrets.
    pub fn save_private(&self, text: Option<&str>) -> Result<()> {
        self.save(text)?;
        if self.text.is_none() && text.is_some() {
            fs::set_permissions(&self.path, Permissions::from_mode(0o600))
                .doing("restrict", &self.path)?;
        }
        Ok(())
    }
}

/// The file that a write to `path` reaches, even if it does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MOST_LINKS + 1).last().unwrap_or_default()
}

fn rewrite(path: &Path, old: &Metadata, text: &str) -> io::Result<()> {
    let fill = |mut file: &File| file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    let in_place = || fill(&File::create(path)?);
    // A rename would part the file from its other names.
    if old.nlink() > 1 {
        return in_place();
    }
    let folder = path.parent().unwrap_or(path);
    let new = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder)?;
    // Only root can give a file away, and only root is likely to edit another's.
    let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
    new.as_file().set_permissions(old.permissions())?;
    fill(new.as_file())?;
    match new.persist(path) {
        // The file is a mount of its own, as in many containers.
        Err(failed) if failed.error.kind() == io::ErrorKind::ResourceBusy => in_place(),
        renamed => renamed.map_err(io::Error::from).and_then(|_| File::open(folder)?.sync_all()),
    }
}
