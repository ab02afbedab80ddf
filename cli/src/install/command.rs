//! The shell command that an agent runs for an event.
//!
//! Its text must not change between versions, or Codex would skip it until it is reviewed again. It
//! starts no process but `nav`, and names no variable, since Gemini CLI fills those in beforehand.

use std::env;
use std::path::{self, Component, Path, PathBuf};

use nav_store::workspace::canonical;

use crate::agents::{Agent, Moment, program};
use crate::error::{CommandError, Result};

const START: &str = "set -- ";
const FALLBACK: &str = r#"; [ -x "$@" ] || set -- nav; "$@""#;

/// `file` is where the command will be installed.
pub fn text(nav: &str, agent: &dyn Agent, moment: Moment, file: &Path) -> String {
    let (name, event) = (agent.name(), agent.event_name(moment));
    let on_failure = match moment {
        Moment::BeforeTool => {
            let message = format!(
                "nav is missing or crashed, so this call is blocked. The user must reinstall nav, \
                 or delete its {event} entry from {}",
                file.display()
            );
            format!("|| {{ printf %s {} >&2; exit 2; }}", quoted(&message))
        }
        // Gemini CLI takes a failure for a refusal, and all three take exit code 2 for one.
        _ => "2>/dev/null || true".to_owned(),
    };
    format!("{START}{}{FALLBACK} hook {name} --event {event} {on_failure}", quoted(nav))
}

/// Whether `command` is one that [`text`] gave, or a plain `nav hook AGENT` written by hand. One that
/// does more than run `nav` is the user's own.
pub fn runs_nav(command: &str, agent: &dyn Agent) -> bool {
    let Some((before, after)) = command.split_once(&format!(" hook {}", agent.name())) else {
        return false;
    };
    if before.starts_with(START) && before.ends_with(FALLBACK) {
        return true;
    }
    let before = before.trim();
    let unquoted =
        |quote| before.strip_circumfix(quote, quote).filter(|inside| !inside.contains(quote));
    let program = unquoted('\'').or(unquoted('"')).or((!before.contains(' ')).then_some(before));
    let arguments = after.split("||").next().unwrap_or_default().split_whitespace();
    program.is_some_and(|program| Path::new(program).ends_with("nav"))
        && matches!(arguments.collect::<Vec<_>>()[..], [] | ["--event", _])
}

/// One word for a POSIX shell. The quotes close after each `$`, so that no agent sees a variable.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('$', "$''"))
}

/// The path by which this program was started. A package manager's link outlives an upgrade, and the
/// file that it leads to does not.
pub fn own_path() -> Result<String> {
    let real = env::current_exe()
        .map_err(|error| CommandError::failed(format!("cannot find nav's own path: {error}")))?;
    let typed = env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let found = if typed.components().count() > 1 { Some(typed) } else { program::on_path(typed) };
    let named = found.and_then(|path| path::absolute(path).ok()).map(|path| without_dots(&path));
    let path = named.filter(|path| canonical(path) == canonical(&real)).unwrap_or(real);
    path.to_str().map(str::to_owned).ok_or_else(|| {
        CommandError::failed(format!("{} is not UTF-8, which settings must be", path.display()))
            .advise("move nav to another folder")
    })
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
