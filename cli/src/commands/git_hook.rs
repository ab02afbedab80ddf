use nav_store::git::{Repository, Stored};
use nav_store::sources::Saved;

use super::flows::validate;
use crate::context::Context;
use crate::error::Result;
use crate::host::{self, Site};
use crate::survey;
use crate::ui::Ui;

pub const COMMAND: &str = "git-hook";

/// What `nav install git` has git run; a hook manager can call it too. It never trusts or reloads
#[derive(clap::Args)]
pub struct Args {
    hook: Hook,
    /// What git passed, which is not needed
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _given: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Hook {
    PreCommit,
    PostCheckout,
    PostMerge,
    PostRewrite,
}

impl Hook {
    pub const ALL: [Self; 4] =
        [Self::PreCommit, Self::PostCheckout, Self::PostMerge, Self::PostRewrite];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PostCheckout => "post-checkout",
            Self::PostMerge => "post-merge",
            Self::PostRewrite => "post-rewrite",
        }
    }
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let repository = match Repository::open(context.workspace()) {
        Ok(repository) => repository,
        // Shared hooks run in every repository, and must not stop work in one that nav cannot read.
        Err(error) => {
            if !Saved::workspace(&context.workspace().root).is_empty() {
                ui.warn(format!("nav checked nothing: {error}"));
            }
            return Ok(());
        }
    };
    match args.hook {
        Hook::PreCommit => before_commit(ui, context, &repository),
        // A rebase starts with a checkout, and has its own hook at the end.
        Hook::PostCheckout if repository.is_rebasing() => Ok(()),
        Hook::PostCheckout | Hook::PostMerge | Hook::PostRewrite => {
            let root = &context.workspace().root;
            if repository.is_news(Saved::workspace(root).digest())
                && let Some(notice) =
                    survey::waiting(&Site::find(host::find_state(), root, root), root)
            {
                ui.note(format!("nav: definitions changed. {notice}"));
            }
            Ok(())
        }
    }
}

/// A mistake that is already committed does not hold up work on something else.
fn before_commit(ui: &Ui, context: &Context, repository: &Repository) -> Result {
    let staged = repository.staged()?;
    let head = repository.head().ok().flatten().and_then(|head| repository.at(head).ok());
    let contents = |stored: &Stored<'_>| -> Result<_> {
        let Saved { files, refused, .. } = stored.saved()?;
        let manifest = stored.signatures()?.map(|bundle| bundle.manifest);
        Ok((stored.strays(&files)?, files, refused, manifest))
    };
    if head.as_ref().and_then(|head| contents(head).ok()) == Some(contents(&staged)?) {
        return Ok(());
    }
    validate::quietly(ui, context, &staged)
        .map_err(|error| error.advise("correct and stage the flows, or commit with --no-verify"))
}
