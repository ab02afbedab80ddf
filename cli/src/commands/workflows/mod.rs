//! `nav workflows …`, for people. Only here can a `human` transition be taken.

mod cancel;
mod get;
mod history;
mod list;
mod search;
mod start;
mod submit;

use nav_engine::workflow::{Actor, Reason, Rejection};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::ui::{Text, Tone, Ui};
use crate::workflows::{Desk, refusal, unreadable};

const JSON_BYTES: u64 = 4 << 20;
/// `wf_` and eight digits.
const SHORT_ID_BYTES: usize = 11;

#[derive(clap::Subcommand)]
pub enum Command {
    List(list::Args),
    Search(search::Args),
    Start(start::Args),
    Get(get::Args),
    Submit(submit::Args),
    Cancel(cancel::Args),
    History(history::Args),
}

pub fn run(ui: &Ui, context: &Context, command: &Command) -> Result {
    let desk = Desk::new(&context.dir, Actor::Human);
    let (result, as_json) = match command {
        Command::List(args) => (list::run(ui, &desk, args), args.json),
        Command::Search(args) => (search::run(ui, &desk, args), args.json),
        Command::Start(args) => (start::run(ui, &desk, args), args.json),
        Command::Get(args) => (get::run(ui, &desk, args), args.json),
        Command::Submit(args) => (submit::run(ui, &desk, args), args.json),
        Command::Cancel(args) => (cancel::run(ui, &desk, args), args.json),
        Command::History(args) => (history::run(ui, &desk, args), args.json),
    };
    match result {
        Ok(()) => Ok(()),
        Err(Failure::Other(error)) => Err(error),
        Err(Failure::Refused(rejection)) => {
            if as_json {
                ui.json(&refusal(&rejection))?;
            }
            Err(rejection.into())
        }
    }
}

enum Failure {
    /// Nothing has been printed yet.
    Refused(Rejection),
    Other(CommandError),
}

type Done = Result<(), Failure>;

impl From<Rejection> for Failure {
    fn from(rejection: Rejection) -> Self {
        Self::Refused(rejection)
    }
}

impl From<CommandError> for Failure {
    fn from(error: CommandError) -> Self {
        Self::Other(error)
    }
}

impl From<Rejection> for CommandError {
    fn from(rejection: Rejection) -> Self {
        let exit = match rejection.code {
            Reason::InvalidArguments => Exit::Usage,
            _ => Exit::Failed,
        };
        Self::new(exit, rejection.message).hint(rejection.hint)
    }
}

#[derive(clap::Args)]
struct Which {
    /// Its id, the start of its id, or its workflow's name: the one under way, else the last to finish
    #[arg(value_name = "INSTANCE")]
    name: String,
}

impl Which {
    fn id(&self, desk: &Desk) -> Result<String, Rejection> {
        let (library, name) = (desk.library(), &self.name);
        let store = library.instances()?;
        let open = store.unfinished_ids().map_err(|damage| unreadable(&damage))?;
        let done = store.finished_ids().map_err(|damage| unreadable(&damage))?;
        let named = |id: &str| store.read(id).ok()?.filter(|it| it.origin.definition == *name);
        let starts = |id: &&String| {
            !name.is_empty() && (id.starts_with(name) || id["wf_".len()..].starts_with(name))
        };
        // One that cannot be read may be the one meant, and no older one may stand in for it.
        let damage = || open.iter().find_map(|id| store.read(id).err());
        let mut found: Vec<_> = open.iter().filter(|id| named(id).is_some()).collect();
        if found.is_empty() && damage().is_none() {
            let ended = |id| Some((named(id)?.path().metadata().ok()?.modified().ok()?, id));
            let last = done.iter().map(String::as_str).filter_map(ended).max();
            if let Some((_, id)) = last {
                return Ok(id.to_owned());
            }
        }
        if found.is_empty() {
            found = open.iter().chain(&done).filter(starts).collect();
        }
        let (code, message) = match found[..] {
            [only] => return Ok(only.clone()),
            [] => match damage() {
                Some(damage) => return Err(unreadable(&damage)),
                None => (
                    Reason::UnknownWorkflow,
                    format!("no instance in this worktree goes by `{name}`"),
                ),
            },
            _ => (
                Reason::AmbiguousIntent,
                format!("`{name}` could mean any of {} instances", found.len()),
            ),
        };
        Err(Rejection::new(code, message).advise("`nav workflows list --all` gives their ids"))
    }
}

/// An object given as JSON, or in the file that `@FILE` names.
fn json_object(option: &str, given: Option<&str>) -> Result<Value, Rejection> {
    let Some(given) = given else { return Ok(json!({})) };
    let invalid = |message| Rejection::new(Reason::InvalidArguments, message);
    let bytes = match given.strip_prefix('@') {
        Some(file) => nav_store::read_named(file.as_ref(), JSON_BYTES)
            .map_err(|error| invalid(error.to_string()))?,
        None => given.into(),
    };
    let parsed = serde_json::from_slice(&bytes).map(Value::Object);
    parsed.map_err(|error| invalid(format!("{option} is not a JSON object: {error}")))
}

fn heading(titles: &[&str]) -> Vec<Text> {
    titles.iter().map(|title| Tone::Heading.paint(title)).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Prints an instance, and fails if the answer holds an error.
fn show(ui: &Ui, answer: &Value, as_json: bool) -> Done {
    if as_json {
        ui.json(answer)?;
    } else {
        print_instance(ui, answer);
    }
    let Some(error) = answer.get("error") else { return Ok(()) };
    let is_revoked = [&error["code"], &error["cause"]].contains(&&json!(Reason::TrustRevoked));
    let exit = if is_revoked { Exit::NotTrusted } else { Exit::Failed };
    let mut lines = text(&error["message"]).lines();
    let first = lines.next().unwrap_or_default();
    ui.note(Tone::Bad.paint("error") + format!(": {first} ({})", text(&error["code"])));
    lines.for_each(|line| ui.note(format!("  {line}")));
    Err(CommandError::silent(exit).hint(error["hint"].as_str().map(str::to_owned)).into())
}

fn print_instance(ui: &Ui, answer: &Value) {
    let mut rows = Vec::new();
    let mut add = |label: &str, lines: Vec<String>| {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        rows.extend(
            labels.zip(lines).map(|(label, line)| vec![Tone::Heading.paint(label), line.into()]),
        );
    };
    let lines = |value: &Value| text(value).lines().map(str::to_owned).collect();
    let status = match text(&answer["result"]["status"]) {
        status @ ("completed" | "cancelled" | "stopped") => format!(", {status}"),
        _ => String::new(),
    };
    add("Instance", lines(&answer["workflowId"]));
    add("Ran", items(&answer["chain"]).map(|step| text(&step["transition"]).to_owned()).collect());
    let phase = format!("{}/{}", text(&answer["definitionId"]), text(&answer["state"]));
    add("Phase", vec![format!("{phase}, version {}{status}", answer["version"])]);
    add("Goal", lines(&answer["guidance"]["goal"]));
    add("Guidance", lines(&answer["guidance"]["instructions"]));
    let context = answer["context"].as_object().into_iter().flatten();
    add("Context", context.map(|(name, value)| format!("{name} = {value}")).collect());
    add("Notes", items(&answer["notes"]).flat_map(lines).collect());
    let link = |link: &Value| {
        let who = if link["actor"] == Actor::Human.name() { " (a person only)" } else { "" };
        format!("{}: {}{who}", text(&link["transition"]), text(&link["title"]))
    };
    add("Next", items(&answer["links"]).map(link).collect());
    if answer["error"].is_null() {
        add("Stalled", lines(&answer["hint"]));
    }
    ui.table(&rows);
}
