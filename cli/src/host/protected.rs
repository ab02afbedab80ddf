//! The files that decide whether guards fire, which is the host input `call.protected`.

use std::fs;
use std::path::{Path, PathBuf};

use nav_store::Home;
use nav_store::workspace::canonical;

use super::call::Reach;
use crate::agents;

/// Settings for the whole machine, which outrank the user's.
const MANAGED: [&str; 5] = [
    "/etc/claude-code",
    "/etc/codex",
    "/etc/gemini-cli",
    "/Library/Application Support/ClaudeCode",
    "/Library/Application Support/GeminiCli",
];

/// How the shell reader names whatever `find` finds in a folder.
const FOUND: &str = "{}";

/// What a call would change of nav itself, its state, the global set, or an agent's hook settings.
pub fn touched(reach: &Reach, home: Option<&Home>) -> Vec<String> {
    let own = home.map(own_paths).unwrap_or_default();
    // A hook whose program is gone blocks calls, so only replacing it needs a guard.
    let program = std::env::current_exe().ok();
    let written = reach.written.iter().map(|file| file.absolute.as_path());
    let changed = written.clone().filter(|path| {
        let mut guarded = own.iter().map(PathBuf::as_path).chain(MANAGED.map(Path::new));
        is_project_setting(path)
            || program.as_deref() == Some(path)
            || guarded.any(|own| starts_with(path, own))
    });
    let emptied = written.filter(|path| path.ends_with(FOUND)).filter_map(Path::parent);
    let uprooted = (reach.uprooted.iter().map(PathBuf::as_path).chain(emptied))
        .filter(|dir| own.iter().any(|own| starts_with(own, dir)));
    let mut touched: Vec<_> =
        changed.chain(uprooted).map(|path| path.display().to_string()).collect();
    touched.sort();
    touched.dedup();
    touched
}

/// Each under its real name too: dotfile managers link a folder, or each file in it. Every write
/// comes here, so a file costs one system call unless it is a link.
fn own_paths(home: &Home) -> Vec<PathBuf> {
    let mut own = vec![home.state.clone(), canonical(&home.state)];
    own.extend([home.config.clone(), canonical(&home.config)]);
    add_linked(&home.config, 2, &mut own);
    for agent in agents::ALL {
        let folder = agent.settings_dir(&home.dir);
        let real = folder.canonicalize().ok();
        for name in agent.settings_files() {
            own.push(folder.join(name));
            let file = real.as_ref().map(|real| real.join(name));
            own.extend(file.map(|file| if file.is_symlink() { canonical(&file) } else { file }));
        }
    }
    own
}

/// Adds where the links in `folder` lead, down to `depth` levels.
fn add_linked(folder: &Path, depth: usize, own: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_symlink() {
            own.push(canonical(&entry.path()));
        }
        if depth > 1 && !kind.is_file() {
            add_linked(&entry.path(), depth - 1, own);
        }
    }
}

/// A project's settings can turn the user's hooks off.
fn is_project_setting(path: &Path) -> bool {
    let mut names = path.iter().rev();
    let (Some(file), Some(folder)) = (names.next(), names.next()) else { return false };
    agents::ALL.iter().any(|agent| {
        folder.eq_ignore_ascii_case(format!(".{}", agent.name()))
            && agent.settings_files().iter().any(|name| file.eq_ignore_ascii_case(name))
    })
}

/// Ignores case, as some file systems do.
fn starts_with(path: &Path, base: &Path) -> bool {
    let mut names = path.iter();
    base.iter().all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}
