//! Every read and write of a file goes through here.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

use crate::error::{Damage, DamageKind, IoContext, Result};

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_DIR: u32 = 0o700;

/// Starts the name of a file that is still being written.
pub(crate) const UNFINISHED: &str = ".tmp-";

/// More than the largest snapshot that the limits on a set allow.
const LARGEST_STATE_FILE: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    Refuse,
}

/// Reads a regular file of at most `limit` bytes. A FIFO or device is refused without waiting.
pub(crate) fn read(path: &Path, links: Links, limit: u64) -> io::Result<(Vec<u8>, Metadata)> {
    let no_follow = if links == Links::Refuse { OFlags::NOFOLLOW } else { OFlags::empty() };
    let flags = (OFlags::NONBLOCK | no_follow).bits().cast_signed();
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(not_regular());
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok((bytes, metadata))
}

pub(crate) fn not_regular() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")
}

pub(crate) fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {limit} bytes"))
}

/// Reads a state file, which must be this user's alone.
pub(crate) fn read_private(path: &Path) -> Result<Vec<u8>, Damage> {
    let (bytes, metadata) = read(path, Links::Refuse, LARGEST_STATE_FILE)
        .map_err(|error| Damage::from_io(path, &error))?;
    check_private(path, &metadata).map(|()| bytes)
}

pub(crate) fn check_private(path: &Path, metadata: &Metadata) -> Result<(), Damage> {
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(Damage::new(path, DamageKind::Foreign));
    }
    match metadata.mode() & 0o777 {
        mode if mode & 0o077 != 0 => Err(Damage::new(path, DamageKind::Exposed(mode))),
        _ => Ok(()),
    }
}

/// Creates a folder and its missing parents with mode 0700, whatever the umask.
pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_private_dir)?;
    DirBuilder::new().recursive(true).mode(PRIVATE_DIR).create(path).doing("create", path)?;
    make_dir_private(path)
}

pub(crate) fn make_dir_private(path: &Path) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(PRIVATE_DIR)).doing("set the mode of", path)
}

/// Opens a state file with mode 0600, whatever the umask.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.mode(PRIVATE_FILE).open(path)?;
    file.set_permissions(Permissions::from_mode(PRIVATE_FILE))?;
    Ok(file)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// On the disk before the call returns.
    Synced,
    /// For the hook's path, which never waits for the disk.
    Cached,
}

/// Replaces a state file, so that readers see all of the old content or all of the new.
pub(crate) fn replace(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder)?;
        file.as_file().set_permissions(Permissions::from_mode(PRIVATE_FILE))?;
        file.write_all(bytes)?;
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if durability == Durability::Synced { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().doing("write", path)
}

/// Removes a state file for good. It need not exist.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed
            .and_then(|()| File::open(path.parent().unwrap_or(path))?.sync_all())
            .doing("remove", path),
    }
}

/// Writes one of the user's own files, with the usual mode. It never replaces one.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<()> {
    stage_shared(path, bytes)?.persist_noclobber(path).map_err(Into::into).doing("create", path)
}

/// Writes a file of the user's repository, in place of whatever is there. A symlink is not followed.
pub(crate) fn replace_shared(path: &Path, bytes: &[u8]) -> Result<()> {
    stage_shared(path, bytes)?.persist(path).map_err(Into::into).doing("write", path)
}

fn stage_shared(path: &Path, bytes: &[u8]) -> Result<tempfile::TempPath> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).doing("create", folder)?;
    let write = || {
        let mode = Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(UNFINISHED).permissions(mode).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path())
    };
    write().doing("create", path)
}

/// Reads a file that the user named, such as a payload, as definitions are read. It may be a pipe.
pub fn read_named(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.doing("read", path)? as u64 > limit {
        let message = format!("it is over the limit of {limit} bytes");
        return Err(crate::Error::Invalid { path: path.to_owned(), message });
    }
    Ok(nav_engine::set::normalise(&bytes))
}

/// The names in a folder, sorted. A folder that is not there has none.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if Damage::from_io(folder, &error).is_missing() => return Ok(Vec::new()),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
