//! `nav flows …`

mod catalogue;
mod diff;
mod new;
pub mod reload;
mod revoke;
mod run;
mod show;
pub mod status;
pub mod trust;
mod validate;

use clap::Subcommand;
use nav_engine::suggest;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::survey::Survey;
use crate::ui::Ui;

#[derive(Subcommand)]
pub enum Command {
    #[command(visible_alias = "list")]
    Status(status::Args),
    Show(show::Args),
    New(new::Args),
    Catalogue(catalogue::Args),
    Validate(validate::Args),
    Diff(diff::Args),
    Trust(trust::Args),
    Reload(reload::Args),
    Revoke(revoke::Args),
    Run(run::Args),
}

pub fn run(ui: &Ui, context: &Context, command: &Command) -> Result {
    match command {
        Command::Status(args) => status::run(ui, context, args),
        Command::Show(args) => show::run(ui, context, args),
        Command::New(args) => new::run(ui, context, args),
        Command::Catalogue(args) => catalogue::run(ui, context, args),
        Command::Validate(args) => validate::run(ui, context, args),
        Command::Diff(args) => diff::run(ui, context, args),
        Command::Trust(args) => trust::run(ui, context, args),
        Command::Reload(args) => reload::run(ui, context, args),
        Command::Revoke(args) => revoke::run(ui, context, args),
        Command::Run(args) => run::run(ui, context, args),
    }
}

fn no_such_flow(survey: &Survey<'_>, name: &str) -> CommandError {
    let names =
        survey.sets().into_iter().flat_map(|(_, set)| &set.members).map(|member| &*member.name);
    let hint = suggest::nearest(name.trim_end_matches(".toml"), names)
        .map_or("`nav flows status` lists them".to_owned(), |nearest| {
            format!("did you mean `{nearest}`?")
        });
    CommandError::failed(format!("there is no flow `{name}`")).advise(hint)
}
