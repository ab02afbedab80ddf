//! `nav flows …`

mod approve;
mod catalogue;
mod diff;
mod explain;
mod health;
mod log;
pub mod new;
pub mod reload;
mod reload_all;
mod replay;
mod revoke;
mod run;
mod runs;
mod schema;
mod show;
mod sign;
mod signers;
pub mod status;
mod test;
pub mod trust;
pub mod validate;
mod verify;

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
    Schema(schema::Args),
    Validate(validate::Args),
    Diff(diff::Args),
    Log(log::Args),
    Trust(trust::Args),
    Reload(reload::Args),
    Revoke(revoke::Args),
    Sign(sign::Args),
    Verify(verify::Args),
    Signers(signers::Args),
    Run(run::Args),
    Test(test::Args),
    Explain(explain::Args),
    Runs(runs::Args),
    Replay(replay::Args),
    Health(health::Args),
    Approve(approve::Args),
}

pub fn run(ui: &Ui, context: &Context, command: &Command) -> Result {
    match command {
        Command::Status(args) => status::run(ui, context, args),
        Command::Show(args) => show::run(ui, context, args),
        Command::New(args) => new::run(ui, context, args),
        Command::Catalogue(args) => catalogue::run(ui, context, args),
        Command::Schema(args) => schema::run(ui, context, args),
        Command::Validate(args) => validate::run(ui, context, args),
        Command::Diff(args) => diff::run(ui, context, args),
        Command::Log(args) => log::run(ui, context, args),
        Command::Trust(args) => trust::run(ui, context, args),
        Command::Reload(args) => reload::run(ui, context, args),
        Command::Revoke(args) => revoke::run(ui, context, args),
        Command::Sign(args) => sign::run(ui, context, args),
        Command::Verify(args) => verify::run(ui, context, args),
        Command::Signers(args) => signers::run(ui, context, args),
        Command::Explain(args) => explain::run(ui, context, args),
        Command::Test(args) => test::run(ui, context, args),
        Command::Run(args) => run::run(ui, context, args),
        Command::Runs(args) => runs::run(ui, context, args),
        Command::Replay(args) => replay::run(ui, context, args),
        Command::Health(args) => health::run(ui, context, args),
        Command::Approve(args) => approve::run(ui, context, args),
    }
}

fn no_such_flow(survey: &Survey<'_>, name: &str) -> CommandError {
    let names =
        survey.sets().into_iter().flat_map(|(_, set)| &set.members).map(|member| &*member.name);
    let workflows = survey.sets().into_iter().flat_map(|(_, set)| &set.workflows);
    let names = names.chain(workflows.map(|workflow| &*workflow.id));
    let hint = suggest::nearest(name.trim_end_matches(".toml"), names)
        .map_or("`nav flows status` lists them".to_owned(), |nearest| {
            format!("did you mean `{nearest}`?")
        });
    CommandError::failed(format!("there is no flow `{name}`")).advise(hint)
}
