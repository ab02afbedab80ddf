//! nav's lines in a repository's git hooks.
//!
//! They go at the top of a shell script, before any `exit` or `exec`, and the script keeps its name
//! and its input. A hook of any other kind is renamed, and run by a script that takes its place.

use std::path::Path;

use nav_store::git::{Repository, hook_files};
use nav_store::settings::UserFile;

use super::command::{own_path, quoted};
use super::{Edit, Goal, Plan};
use crate::agents::setup::Finding;
use crate::commands::git_hook::{COMMAND, Hook};
use crate::context::Context;
use crate::error::{CommandError, Result};

const START: &str = "# >>> nav: `nav uninstall git` removes these lines\n";
const END: &str = "# <<< nav\n";
const CREATED: &str = "#!/bin/sh\n# Created by `nav install git`.\n";
const SHELLS: [&str; 6] = ["sh", "ash", "bash", "dash", "ksh", "zsh"];

/// Signs that a script picks its job by its own file name, which renaming it would change.
const READS_OWN_NAME: [&str; 3] = ["basename", "${0##", "argv[0]"];

pub fn plan<'c>(context: &Context, goal: Goal) -> Result<Plan<'c>> {
    let workspace = context.workspace();
    let folder = Repository::open(workspace)?.hooks_folder()?;
    let mut plan = Plan { edits: Vec::new(), warnings: Vec::new(), blanks: None };
    if goal == Goal::Install && folder.exists() && !folder.is_dir() {
        let message = format!("git runs no hooks: core.hooksPath is {}", folder.display());
        return Err(CommandError::failed(message));
    }
    for hook in Hook::ALL {
        let path = folder.join(hook.name());
        plan.edits.push(match goal {
            Goal::Install => install(hook, &path, &mut plan.warnings)?,
            Goal::Uninstall => uninstall(&path),
        });
    }
    if goal == Goal::Install && plan.is_needed() && !folder.starts_with(&workspace.clone) {
        let message = format!(
            "core.hooksPath is {}, which others may share; nav's lines do nothing without nav",
            folder.display()
        );
        plan.warnings.push(Finding::warning(message, None));
    }
    Ok(plan)
}

fn install(hook: Hook, path: &Path, warnings: &mut Vec<Finding>) -> Result<Edit> {
    let lines = lines(hook, &own_path()?);
    let absent = UserFile { path: path.to_owned(), text: None };
    if path.symlink_metadata().is_err() {
        let text = Some(format!("{CREATED}{lines}"));
        return Ok(Edit { file: absent, text, save: hook_files::create });
    }
    let file = UserFile::read(path).unwrap_or(absent.clone());
    let text = file.text.as_deref().unwrap_or_default();
    let (before, after) = around_lines(text).or_else(|| after_shebang(text)).unzip();
    // Lines in a hook that is switched off would not run, and a link's target is somebody else's.
    if let Some((before, after)) = before.zip(after).filter(|_| hook_files::is_plain_program(path))
    {
        let text = Some(format!("{before}{lines}{after}"));
        return Ok(Edit { file, text, save: UserFile::save });
    }
    let kept = hook_files::kept_path(path);
    let obstacle = if kept.symlink_metadata().is_ok() {
        Some(format!("{} is in the way", kept.display()))
    } else {
        let reads_own_name = READS_OWN_NAME.iter().any(|sign| text.contains(sign));
        (reads_own_name && hook_files::is_program(path)).then(|| "it reads its own name".to_owned())
    };
    if let Some(obstacle) = obstacle {
        return Err(CommandError::failed(format!(
            "{} is not a plain shell script, and cannot be renamed because {obstacle}; have it run \
             `nav {COMMAND} {}` instead",
            path.display(),
            hook.name()
        )));
    }
    let message = format!("your {} hook is kept as {}", hook.name(), kept.display());
    warnings.push(Finding::warning(message, None));
    let text = Some(format!("{CREATED}{lines}{}", hand_over()));
    Ok(Edit { file: absent, text, save: hook_files::displace })
}

fn uninstall(path: &Path) -> Edit {
    let file = UserFile::read(path).unwrap_or(UserFile { path: path.to_owned(), text: None });
    let rest =
        file.text.as_deref().and_then(around_lines).map(|(before, after)| [before, after].concat());
    match rest {
        None => Edit { text: file.text.clone(), file, save: UserFile::save },
        Some(rest) if rest == CREATED => Edit { file, text: None, save: UserFile::save },
        Some(rest) if rest == format!("{CREATED}{}", hand_over()) => {
            Edit { file, text: None, save: hook_files::restore }
        }
        rest => Edit { file, text: rest, save: UserFile::save },
    }
}

/// Graphical clients run hooks with a bare `PATH`, and teammates may share the file without having
/// nav. So the path comes first, then `PATH`, and without either nothing happens.
fn lines(hook: Hook, nav: &str) -> String {
    let (nav, name) = (quoted(nav), hook.name());
    let on_failure = if hook == Hook::PreCommit { "exit" } else { "true" };
    format!(
        "{START}(set -- {nav}; [ -x \"$1\" ] || set -- nav; command -v \"$1\" >/dev/null || exit 0\n  \
         exec \"$1\" {COMMAND} {name} </dev/null) || {on_failure}\n{END}"
    )
}

fn hand_over() -> String {
    let kept = format!("\"$0{}\"", hook_files::KEPT);
    format!("[ ! -x {kept} ] || exec {kept} \"$@\"\n")
}

fn around_lines(text: &str) -> Option<(&str, &str)> {
    let (before, rest) = text.split_once(START)?;
    Some((before, rest.split_once(END)?.1))
}

/// The first line and the rest, if that line names a shell.
fn after_shebang(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.split_at(text.find('\n')? + 1);
    let words = first.strip_prefix("#!")?.split([' ', '\t', '\n']);
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    let program =
        names.find(|name| !(name.is_empty() || *name == "env" || name.starts_with('-')))?;
    SHELLS.contains(&program).then_some((first, rest))
}
