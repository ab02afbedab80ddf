use clap::ArgGroup;
use nav_engine::definition::is_flow_name;
use nav_engine::{Files, suggest};
use nav_store::sources::{GLOBAL_FLOWS, Saved, WORKSPACE_FLOWS};
use serde_json::json;
use toml_edit::{Array, Value};

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::catalogue::{ASK, DENY, TOOL_CALL};
use crate::ui::Ui;

/// Write a new flow: a whole guard for a command, or a start to edit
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
    /// Put it in your global set, which applies in every directory
    #[arg(long)]
    global: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    if !is_flow_name(&args.name) {
        return Err(CommandError::failed(format!("`{}` cannot name a flow", args.name))
            .advise("use up to 64 lower-case letters, digits and `-`, a letter first"));
    }
    let text = match (args.on.as_deref(), args.deny.is_empty() && args.ask.is_empty()) {
        (Some(trigger), true) => scaffold(context, args, trigger)?,
        (None | Some(TOOL_CALL), _) => guard(args),
        (Some(_), false) => {
            let message = format!("--deny and --ask make a flow on `{TOOL_CALL}`; leave --on out");
            return Err(CommandError::new(Exit::Usage, message));
        }
    };
    let (base, folder) = match args.global {
        true => (&context.state()?.home().config, GLOBAL_FLOWS),
        false => (&context.workspace().root, WORKSPACE_FLOWS),
    };
    let file = format!("{folder}/{}.toml", args.name);
    let (path, draft) = (base.join(&file), Files::from([(file, text.clone().into_bytes())]));
    let draft = Saved::draft(base, draft).load(&context.catalogue);
    if !draft.is_valid() {
        ui.mistakes(context, base, &draft);
        return Err(CommandError::failed("the flow would not be valid, so it was not written"));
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

fn scaffold(context: &Context, args: &Args, trigger: &str) -> Result<String> {
    if context.catalogue.trigger(trigger).is_none() {
        let triggers = context.catalogue.triggers.iter().map(|trigger| &*trigger.name);
        let error = CommandError::failed(format!("unknown trigger `{trigger}`"));
        return Err(error.hint(suggest::hint(trigger, triggers)));
    }
    let name = &args.name;
    let text = literal(args.note.as_deref().unwrap_or(&format!("{name} ran")));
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
{wires}# Such as `$CMD x` or `curl … | sh`. Write [] and delete the node to let those pass.
unknown = ["unsure"]
{actions}"#
    )
}

/// Action text in which a brace is only a brace.
fn literal(text: &str) -> Value {
    text.replace('{', "{{").replace('}', "}}").into()
}
