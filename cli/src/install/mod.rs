//! Puts `nav` where it will be called, takes it out again, and checks that it would be called.

mod command;
mod examine;
mod git;
mod hooks;
mod probe;

use std::sync::LazyLock;

use clap::builder::PossibleValue;
use nav_store::Home;
use nav_store::ledger::{Blanks, Ledger};
use nav_store::settings::UserFile;

pub use self::examine::{Health, examine, of_flows};
use self::hooks::HooksFile;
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
    save: fn(&UserFile, Option<&str>) -> nav_store::Result<()>,
}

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
            Self::Agent(agent) => plan_hooks(agent, context.state()?.home(), goal),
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

fn plan_hooks<'c>(agent: &'static dyn Agent, home: &'c Home, goal: Goal) -> Result<Plan<'c>> {
    let mut hooks = HooksFile::read(agent, &agent.hooks_file(&home.dir))?;
    let ledger = Ledger::new(home, agent.name());
    let (mut blanks, others) = (Blanks::new(), hooks.others());
    let text = match goal {
        Goal::Install => {
            hooks.check()?;
            if !hooks.installed().is_empty() {
                blanks = ledger.blanks();
            }
            hooks.install(&command::own_path()?, &mut blanks).map(Some)
        }
        Goal::Uninstall => hooks.uninstall(&ledger.blanks()),
    };
    let text = text.map_err(|why| hooks.file.invalid(why))?;
    let mut warnings = Vec::new();
    if agent.trusts_by_position() && hooks.others() != others {
        warnings.push(Finding::warning(
            "hooks of yours shared a group with nav's and move up, so they are skipped for now",
            format!("start `{}` and review them again", agent.name()),
        ));
    }
    let edits = vec![Edit { file: hooks.file, text, save: UserFile::save }];
    Ok(Plan { edits, warnings, blanks: Some((ledger, blanks)) })
}
