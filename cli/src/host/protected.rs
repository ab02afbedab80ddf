//! The files that decide whether guards fire, which is the host input `call.protected`.

use std::path::{Path, PathBuf};

use nav_store::Home;
use nav_store::workspace::canonical;

use super::call::Reach;
use crate::agents;

/// What a call would change of nav's state, the global set, or an agent's hook settings.
pub fn touched(reach: &Reach, home: Option<&Home>) -> Vec<String> {
    let mut own: Vec<PathBuf> = Vec::new();
    if let Some(home) = home {
        own.extend([home.state.clone(), home.config.clone()]);
        for agent in agents::ALL {
            let folder = agent.settings_dir(&home.dir);
            own.extend(agent.settings_files().iter().map(|name| folder.join(name)));
        }
    }
    // Dotfile managers keep the real files elsewhere.
    own.extend(own.iter().map(|path| canonical(path)).collect::<Vec<_>>());
    let written =
        reach.written.iter().map(|file| &file.absolute).filter(|path| {
            is_project_setting(path) || own.iter().any(|own| starts_with(path, own))
        });
    let uprooted = reach.uprooted.iter().filter(|dir| own.iter().any(|own| starts_with(own, dir)));
    let mut touched: Vec<_> =
        written.chain(uprooted).map(|path| path.display().to_string()).collect();
    touched.sort();
    touched.dedup();
    touched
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
