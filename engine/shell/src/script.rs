//! Everything that one shell text would do.

use crate::{Command, File, Place, Unknown, files, walk};

/// The commands that a shell text would run and the files that it names.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub(crate) commands: Vec<Command>,
    pub(crate) files: Vec<File>,
    /// Where `cp a b` and the like put `a`, should `b` turn out to be a directory.
    pub(crate) files_if_in_directory: Vec<File>,
    /// The `a` of `git checkout a`, should it turn out to be a file.
    pub(crate) files_if_present: Vec<File>,
    pub(crate) unknown: Option<Unknown>,
}

impl Script {
    /// Reads `text` as bash would, starting in `place`.
    ///
    /// Each of `extra_wrappers` is a program that runs its operands as a command, optionally with
    /// subcommands: `rtk` or `rtk proxy`.
    pub fn parse(text: &str, place: &Place, extra_wrappers: &[String]) -> Self {
        let mut script = walk::walk(text, place, extra_wrappers);
        files::merge(&mut script.files);
        files::merge(&mut script.files_if_in_directory);
        script
    }

    /// Every simple command that was seen, whether or not its branch would be taken.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// The first reason why [`Self::commands`] may be incomplete.
    pub fn unknown(&self) -> Option<&Unknown> {
        self.unknown.as_ref()
    }

    /// The files that the text names, each once, sorted by path.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// [`Self::files`] with what only the disk can tell: each glob's matches beside the glob
    /// itself, `b/a` for `cp a b` where `b` is a directory, and `a` for `git checkout a` where it
    /// exists.
    ///
    /// `list` gives the names in a directory, or `None` if it is not one. It is asked at most once
    /// about each path, and never if the text has no glob, copy, move or checkout.
    pub fn files_on_disk(&self, list: impl FnMut(&str) -> Option<Vec<String>>) -> Vec<File> {
        files::on_disk(self, list)
    }
}
