use std::collections::BTreeSet;

use clap::ArgGroup;
use nav_engine::definition::is_flow_name;
use nav_engine::shell::Pattern;
use nav_engine::{Files, suggest};
use nav_store::sources::{
    GLOBAL_FLOWS, GLOBAL_WORKFLOWS, Saved, WORKSPACE_FLOWS, WORKSPACE_WORKFLOWS,
};
use serde_json::json;
use toml_edit::{Array, Value};

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::catalogue::{ASK, DENY, TOOL_CALL};
use crate::ui::Ui;
use crate::workflows::starter;

/// Write a whole guard for a command, a flow to edit, or a starter workflow
#[derive(clap::Args)]
#[command(group = ArgGroup::new("kind").required(true).multiple(true))]
#[command(
    after_help = "Example:\n  nav flows new use-pnpm --deny 'npm install|i|ci' --note 'Use pnpm here.'"
)]
pub struct Args {
    /// Lower-case letters, digits and `-`
    name: String,
    /// The event that it listens to, such as message.received
    #[arg(long, value_name = "TRIGGER", group = "kind")]
    on: Option<String>,
    /// Refuse commands that match this shell pattern; may be repeated
    #[arg(long, value_name = "PATTERN", group = "kind", requires = "note")]
    deny: Vec<String>,
    /// Ask before commands that match this shell pattern; may be repeated
    #[arg(long, value_name = "PATTERN", group = "kind", requires = "note")]
    ask: Vec<String>,
    /// What the agent is told: why, and what to do instead
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Write a workflow: implement, verify, review
    #[arg(long, group = "kind", conflicts_with_all = ["on", "deny", "ask", "note"])]
    workflow: bool,
    /// What the workflow runs before review [default: what the project's files suggest]
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["on", "deny", "ask", "note"])]
    test: Option<String>,
    /// Put it in your global set, which applies in every directory
    #[arg(long)]
    global: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let kind = if args.workflow { "workflow" } else { "flow" };
    if !is_flow_name(&args.name) {
        return Err(CommandError::failed(format!("`{}` cannot name a {kind}", args.name))
            .advise("use up to 64 lower-case letters, digits and `-`, a letter first"));
    }
    let text = match (args.on.as_deref(), args.deny.is_empty() && args.ask.is_empty()) {
        _ if args.workflow => workflow(ui, context, args)?,
        (Some(trigger), true) => scaffold(context, &args.name, args.note.as_deref(), trigger)?,
        (None | Some(TOOL_CALL), _) => guard(args),
        (Some(_), false) => {
            let message = format!("--deny and --ask make a flow on `{TOOL_CALL}`; leave --on out");
            return Err(CommandError::new(Exit::Usage, message));
        }
    };
    let (base, flows, workflows) = match args.global {
        true => (&context.state()?.home().config, GLOBAL_FLOWS, GLOBAL_WORKFLOWS),
        false => (&context.workspace().root, WORKSPACE_FLOWS, WORKSPACE_WORKFLOWS),
    };
    let (folder, extension) = if args.workflow { (workflows, "yaml") } else { (flows, "toml") };
    let file = format!("{folder}/{}.{extension}", args.name);
    let (path, draft) = (base.join(&file), Files::from([(file, text.clone().into_bytes())]));
    let draft = Saved::draft(base, draft).load(&context.catalogue);
    if !draft.is_valid() {
        ui.mistakes(context, base, &draft);
        return Err(CommandError::failed(format!(
            "the {kind} would not be valid, so it was not written"
        )));
    }
    if path.symlink_metadata().is_ok() {
        return Err(CommandError::failed(format!("{} exists already", context.shown(&path)))
            .advise("edit it, or choose another name"));
    }
    nav_store::create_new(&path, text.as_bytes())?;
    if args.json {
        return ui.json(&json!({"name": args.name, "path": path.to_string_lossy()}));
    }
    ui.say(format!("Wrote {}", context.shown(&path)));
    ui.hint(match args.global {
        true => "it runs after `nav flows reload`",
        false => "it runs after `nav flows trust --reload`",
    });
    Ok(())
}

fn workflow(ui: &Ui, context: &Context, args: &Args) -> Result<String> {
    let root = &context.workspace().root;
    let set = match args.global {
        true => context.saved_global(),
        false => Saved::workspace(root).load(&context.catalogue),
    };
    if let Some(other) = set.workflow(&args.name) {
        let message = format!("the workflow `{}` exists already, in {}", args.name, other.path);
        return Err(CommandError::failed(message).advise("edit it, or choose another name"));
    }
    let test = match args.test.as_deref().map(str::trim) {
        Some("") => return Err(CommandError::new(Exit::Usage, "--test names no command")),
        Some(given) => given,
        None => starter::test_command(root).unwrap_or_else(|| {
            let usual = starter::USUAL_TEST;
            ui.warn(format!("nothing here shows how the tests are run, so it runs `{usual}`"));
            ui.hint("edit its `executor`, or give the command with --test");
            usual
        }),
    };
    Ok(starter::text(&args.name, test))
}

/// A flow that only logs.
pub fn scaffold(
    context: &Context,
    name: &str,
    note: Option<&str>,
    trigger: &str,
) -> Result<String> {
    if context.catalogue.trigger(trigger).is_none() {
        let triggers = context.catalogue.triggers.iter().map(|trigger| &*trigger.name);
        let error = CommandError::failed(format!("unknown trigger `{trigger}`"));
        return Err(error.hint(suggest::hint(trigger, triggers)));
    }
    let text = literal(note.unwrap_or(&format!("{name} ran")));
    Ok(format!(
        r#"[flow]
version = 1
name = "{name}"
on = "{trigger}"
enabled = true
blocking = false
start = ["log"]

[[node]]
id = "log"
type = "action"
action = "log"
[node.params]
text = {text}
"#
    ))
}

fn guard(args: &Args) -> String {
    let (name, note) = (&args.name, literal(args.note.as_deref().unwrap_or_default()));
    let action = |id, action, note: &Value| {
        format!(
            "\n[[node]]\nid = \"{id}\"\ntype = \"action\"\naction = \"{action}\"\n[node.params]\nnote = {note}\n"
        )
    };
    let (mut cases, mut wires, mut actions) = (String::new(), String::new(), String::new());
    for (id, verdict, patterns) in [("deny", DENY, &args.deny), ("ask", ASK, &args.ask)] {
        if !patterns.is_empty() {
            cases += &format!("{id} = {{ shell = {} }}\n", Array::from_iter(patterns));
            wires += &format!("{id} = [\"{id}\"]\n");
            actions += &action(id, verdict, &note);
        }
    }
    actions +=
        &action("unsure", ASK, &literal("What this command runs is only known at run time."));
    let mention = Value::from(hidden_mention(args.deny.iter().chain(&args.ask)));
    format!(
        r#"[flow]
version = 1
name = "{name}"
on = "{TOOL_CALL}"
blocking = true
budget_ms = 1000
start = ["command"]

[[node]]
id = "command"
type = "match"
input = "command"
[node.inputs]
command = "event.command"
[node.cases]
{cases}[node.next]
{wires}unknown = ["hidden"]

# A command such as `$CMD x` cannot be read. It is asked about if it may stand for the program.
[[node]]
id = "hidden"
type = "match"
input = "command"
inputs = {{ command = "event.command" }}
cases = {{ named = {{ regex = [{mention}] }} }}
next = {{ named = ["unsure"] }}
{actions}"#
    )
}

/// A regex for one of the patterns' programs as a variable's name or value, in a substitution or in
/// quoted text. If a glob gives the program, any text may name it.
fn hidden_mention<'a>(patterns: impl Iterator<Item = &'a String>) -> String {
    let programs = patterns.map(|pattern| Pattern::parse(pattern).ok()?.programs());
    let Some(programs) = programs.collect::<Option<Vec<_>>>() else { return ".".to_owned() };
    let spellings = programs.iter().flatten().flat_map(|name| [name.clone(), name.to_uppercase()]);
    let names: BTreeSet<_> = spellings.map(|name| regex_syntax::escape(&name)).collect();
    format!(r#"[$`="'][^;&|\n]*\b({})\b"#, Vec::from_iter(names).join("|"))
}

/// Action text in which a brace is only a brace.
fn literal(text: &str) -> Value {
    text.replace('{', "{{").replace('}', "}}").into()
}
