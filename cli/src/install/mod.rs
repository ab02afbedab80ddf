//! Puts `nav` where it will be called, takes it out again, and checks that it would be called.

mod command;
mod examine;
mod git;
mod hooks;
mod probe;
mod server;

use std::path::Path;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use nav_store::Home;
use nav_store::ledger::{Blanks, Ledger};
use nav_store::settings::UserFile;

pub use self::examine::{Health, examine, of_flows};
use self::hooks::HooksFile;
use self::server::ServersFile;
use crate::agents::setup::Finding;
use crate::agents::{self, Agent, program};
use crate::context::Context;
use crate::error::Result;

/// Something that can call `nav`.
#[derive(Clone, Copy)]
pub enum Target {
    Agent(&'static dyn Agent),
    /// The hooks of the repository that the command runs in.
    Git,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Install,
    Uninstall,
}

/// What it takes to bring one target to a [`Goal`]. Making it changes nothing.
pub struct Plan<'c> {
    pub edits: Vec<Edit>,
    /// What the edits will cost the user.
    pub warnings: Vec<Finding>,
    blanks: Option<(Ledger<'c>, Blanks)>,
}

pub struct Edit {
    pub file: UserFile,
    /// `None` deletes the file.
    pub text: Option<String>,
    save: Save,
}

type Save = fn(&UserFile, Option<&str>) -> nav_store::Result<()>;

impl Target {
    /// The agents that are on `PATH` or have a settings folder.
    pub fn found(context: &Context) -> Vec<Self> {
        let is_found = |agent: &&dyn Agent| {
            context.home().is_some_and(|home| agent.settings_dir(&home.dir).is_dir())
                || program::on_path(agent.name()).is_some()
        };
        agents::ALL.into_iter().filter(is_found).map(Self::Agent).collect()
    }

    pub fn agent(&self) -> Option<&'static dyn Agent> {
        if let Self::Agent(agent) = self { Some(*agent) } else { None }
    }

    /// As typed after `nav install`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent(agent) => agent.name(),
            Self::Git => "git",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Agent(agent) => agent.title(),
            Self::Git => "Git hooks",
        }
    }

    pub fn plan(self, context: &Context, goal: Goal) -> Result<Plan<'_>> {
        match self {
            Self::Agent(agent) => plan_agent(agent, context.state()?.home(), goal),
            Self::Git => git::plan(context, goal),
        }
    }

    /// What the user has yet to do, after an installation, before `nav` is called.
    pub fn next_steps(self, context: &Context) -> Vec<Finding> {
        match (self, context.home()) {
            (Self::Agent(agent), Some(home)) => examine::obstacles(agent, context, home),
            (Self::Git, _) | (_, None) => Vec::new(),
        }
    }
}

impl clap::ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Target>> = LazyLock::new(|| {
            agents::ALL.into_iter().map(Target::Agent).chain([Target::Git]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl Edit {
    pub fn is_needed(&self) -> bool {
        self.text != self.file.text
    }
}

impl Plan<'_> {
    pub fn is_needed(&self) -> bool {
        self.edits.iter().any(Edit::is_needed)
    }

    pub fn apply(&self) -> Result {
        for edit in self.edits.iter().filter(|edit| edit.is_needed()) {
            (edit.save)(&edit.file, edit.text.as_deref())?;
        }
        if let Some((ledger, blanks)) = self.blanks.as_ref().filter(|_| self.is_needed()) {
            // The hooks work without it.
            let _ = ledger.keep_blanks(blanks);
        }
        Ok(())
    }
}

fn plan_agent<'c>(agent: &'static dyn Agent, home: &'c Home, goal: Goal) -> Result<Plan<'c>> {
    let mut hooks = HooksFile::read(agent, &agent.hooks_file(&home.dir))?;
    let ledger = Ledger::new(home, agent.name());
    let (mut blanks, others, nav) = (ledger.blanks(), hooks.others(), command::own_path()?);
    let mut edits = Vec::new();
    let mut warnings = Vec::new();
    // One file may hold both, so what is added last is removed first.
    if goal == Goal::Install {
        hooks.check()?;
        let text = hooks.install(&nav, &mut blanks).map_err(|why| hooks.file.invalid(why))?;
        edits.push(Edit { file: hooks.file.clone(), text: Some(text), save: UserFile::save });
    }
    let servers = agent.servers_file(&home.dir);
    let edited = edit(&mut edits, &servers, UserFile::save_private, |file| {
        let mut servers = ServersFile::of(agent, file.clone())?;
        let text = match goal {
            Goal::Install => servers.register(&nav, &mut blanks).map(Some),
            Goal::Uninstall => servers.unregister(&blanks),
        };
        text.map_err(|why| file.invalid(why))
    });
    // The hooks are what guards, and they do not wait for this.
    if let Err(error) = edited {
        let message = format!("{}'s MCP servers were left alone: {error}", agent.title());
        warnings.push(Finding::warning(message, "correct that, and run this again".to_owned()));
    }
    if goal == Goal::Uninstall {
        edit(&mut edits, &agent.hooks_file(&home.dir), UserFile::save, |file| {
            hooks = HooksFile::of(agent, file.clone())?;
            hooks.uninstall(&blanks).map_err(|why| file.invalid(why))
        })?;
        blanks.clear();
    }
    if agent.trusts_by_position() && hooks.others() != others {
        warnings.push(Finding::warning(
            "hooks of yours shared a group with nav's and move up, so they are skipped for now",
            format!("start `{}` and review them again", agent.name()),
        ));
    }
    edits.sort_by_key(|edit| edit.file.path == servers);
    Ok(Plan { edits, warnings, blanks: Some((ledger, blanks)) })
}

/// Changes a file further, from where `edits` leave it.
fn edit(
    edits: &mut Vec<Edit>,
    path: &Path,
    save: Save,
    change: impl FnOnce(&UserFile) -> nav_store::Result<Option<String>>,
) -> nav_store::Result<()> {
    match edits.iter_mut().find(|edit| edit.file.path == path) {
        Some(edit) => edit.text = change(&UserFile { path: path.into(), text: edit.text.clone() })?,
        None => {
            let file = UserFile::read(path)?;
            edits.push(Edit { text: change(&file)?, file, save });
        }
    }
    Ok(())
}
