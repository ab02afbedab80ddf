use std::path::PathBuf;

use nav_engine::set::flow_name;

use super::{CatalogueArg, load, tell_of_flow};
use crate::error::{CommandError, Exit, Result};
use crate::ui::Ui;

/// Check each .toml file in a directory, and the templates beside it; calls no model
#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
    #[command(flatten)]
    catalogue: CatalogueArg,
}

pub fn run(ui: &Ui, args: &Args) -> Result {
    let catalogue = args.catalogue.read(ui)?;
    let names = args.dir.read_dir().and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>()
    });
    let mut names = names.map_err(|error| {
        CommandError::failed(format!("cannot list {}: {error}", args.dir.display()))
    })?;
    names.retain(|name| flow_name(&name.to_string_lossy()).is_some());
    names.sort();
    let mut result = Ok(());
    for path in names.iter().map(|name| args.dir.join(name)) {
        let set = load(&path, &catalogue);
        if set.is_valid() {
            ui.say(format!("{}: valid", path.display()));
        } else {
            tell_of_flow(ui, &path, &set);
            result = Err(CommandError::silent(Exit::Failed));
        }
    }
    result
}
