//! Reads and writes the files of a flow folder for an editor.
//!
//! Each folder on the way is opened without following a symlink, and every later step is relative to
//! that handle, so nothing that is swapped in meanwhile can lead a write elsewhere.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nav_engine::definition::is_template_name;
use rustix::fs::{self as at, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use crate::error::IoContext;
use crate::files::{self, Durability, Links, UNFINISHED};
use crate::sources::source::{Disk, Source, join};
use crate::sources::{GLOBAL_FLOWS, WORKSPACE_FLOWS};
use crate::{Damage, Error, Home, Result};

/// Four times what a flow may have, so that one over the limit can be opened and cut down.
const LARGEST_FILE: u64 = 1 << 20;
const KEPT_VERSIONS: usize = 200;

#[derive(Clone, Copy)]
pub struct FlowFolder<'a> {
    base: &'a Path,
    folder: &'static str,
    /// For reading. A write follows none.
    links: Links,
}

impl<'a> FlowFolder<'a> {
    pub fn workspace(root: &'a Path) -> Self {
        Self { base: root, folder: WORKSPACE_FLOWS, links: Links::Refuse }
    }

    pub fn global(home: &'a Home) -> Self {
        Self { base: &home.config, folder: GLOBAL_FLOWS, links: Links::Follow }
    }

    pub fn base(&self) -> &'a Path {
        self.base
    }

    /// The path that the file `name` has in its set.
    pub fn key(&self, name: &str) -> String {
        join(self.folder, name)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.base.join(self.key(name))
    }

    /// The bytes as they are on disk. `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.check(name, self.links)?;
        let path = self.path(name);
        match files::read(&path, self.links, LARGEST_FILE) {
            Err(error) if Damage::from_io(&path, &error).is_missing() => Ok(None),
            read => read.map(|(bytes, _)| Some(bytes)).doing("read", &path),
        }
    }

    /// Fails, saying why, for a file that [`Self::write`] would refuse.
    pub fn check_writable(&self, name: &str) -> Result<()> {
        self.check(name, Links::Refuse)
    }

    fn check(&self, name: &str, links: Links) -> Result<()> {
        let invalid = |path, message: String| Err(Error::Invalid { path, message });
        if !is_template_name(name) {
            return invalid(self.base.join(self.folder), format!("{name:?} is not a file's name"));
        }
        match (Disk { base: self.base, links }).detour(&self.key(name)) {
            Some((step, kind)) => invalid(
                self.base.join(step),
                format!("it is a {kind}, which the Studio does not follow; use a text editor"),
            ),
            None => Ok(()),
        }
    }

    /// Readers see all of the old content or all of the new. The file keeps its mode.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.check_writable(name)?;
        let write = || -> io::Result<()> {
            let folder = self.open()?;
            let mode = match at::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => None,
                Ok(old) if FileType::from_raw_mode(old.st_mode) != FileType::RegularFile => {
                    return Err(files::not_regular());
                }
                old => Some(Mode::from_raw_mode(old?.st_mode)),
            };
            let staged = format!("{UNFINISHED}{}", random_token()?);
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let mut file = File::from(at::openat(&folder, &staged, flags, Mode::from(0o666))?);
            let mut finish = || -> io::Result<()> {
                mode.map_or(Ok(()), |mode| at::fchmod(&file, mode))?;
                file.write_all(bytes)?;
                file.sync_all()?;
                Ok(at::renameat(&folder, &staged, &folder, name)?)
            };
            finish().inspect_err(|_| {
                let _ = at::unlinkat(&folder, &staged, AtFlags::empty());
            })?;
            Ok(at::fsync(&folder)?)
        };
        write().doing("write", &self.path(name))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.check_writable(name)?;
        let remove = || -> io::Result<()> {
            let folder = self.open()?;
            at::unlinkat(&folder, name, AtFlags::empty())?;
            Ok(at::fsync(&folder)?)
        };
        remove().doing("remove", &self.path(name))
    }

    fn open(&self) -> io::Result<OwnedFd> {
        fs::create_dir_all(self.base)?;
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let base = at::open(self.base, flags, Mode::empty())?;
        self.folder.split('/').try_fold(base, |parent, name| {
            match at::mkdirat(&parent, name, Mode::from(0o777)) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(error) => return Err(error.into()),
            }
            Ok(at::openat(&parent, name, flags | OFlags::NOFOLLOW, Mode::empty())?)
        })
    }
}

/// 128 bits from the operating system, in hexadecimal.
pub fn random_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Keeps a version of the file `name` that is about to be deleted, replaced or given up.
pub fn keep_version(home: &Home, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    let folder = home.state.join("studio/kept");
    let path = write_private(&folder, &format!("{now}-{}", name.replace('/', "-")), bytes)?;
    let names = files::names_in(&folder).doing("list", &folder)?;
    names.iter().rev().skip(KEPT_VERSIONS).try_for_each(|old| files::remove(&folder.join(old)))?;
    Ok(path)
}

/// A page that only this user can read, for a browser to open.
pub fn private_page(home: &Home, name: &str, html: &str) -> Result<PathBuf> {
    write_private(&home.state.join("studio"), name, html.as_bytes())
}

fn write_private(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    files::create_private_dir(folder)?;
    let path = folder.join(name);
    files::replace(&path, bytes, Durability::Synced).map(|()| path)
}
