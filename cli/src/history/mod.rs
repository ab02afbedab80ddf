//! The recorded events of a workspace, and their runs as the records that commands print.

mod definitions;
pub mod health;
mod quiet;

use nav_engine::record::{Identity, Record};
use nav_engine::value::text_of;
use nav_engine::{Event, Flow};
use nav_store::Damage;
use nav_store::records::{Entry, Found, Log};

use self::definitions::Definitions;
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::catalogue::TOOL_CALL;
use crate::host::provider::Provider;
use crate::host::{self, Location, Site, is_objection, short_id};
use crate::ui::{Ui, count};

/// Fewer characters would name whatever happened in the same minutes.
const SHORTEST_ID: usize = 8;

pub struct History<'c> {
    context: &'c Context,
    pub log: Log,
    pub found: Found,
    definitions: Definitions<'c>,
}

/// One flow's part in a recorded event.
pub struct PastRun {
    pub record: Record,
    /// The strongest that it proposed.
    pub verdict: Option<String>,
    /// The flow had `enforce = false`.
    pub trial: bool,
}

/// The log that an event in this directory would go to.
pub fn log_here(context: &Context) -> Result<Log> {
    let state = context.state()?;
    let site = Site::find(Some(state.clone()), &context.dir, &context.dir);
    Ok(Log::of(state.home(), site.log_root()))
}

impl<'c> History<'c> {
    pub fn here(context: &'c Context) -> Result<Self> {
        Self::read(context, log_here(context)?)
    }

    /// Unlike [`Self::here`], never that of an enclosing workspace whose set runs here.
    pub fn of_workspace(context: &'c Context) -> Result<Self> {
        Self::read(context, Log::of(context.state()?.home(), &context.workspace().root))
    }

    fn read(context: &'c Context, log: Log) -> Result<Self> {
        Ok(Self::of(context, log.read()?, log))
    }

    pub fn of(context: &'c Context, found: Found, log: Log) -> Self {
        Self { context, log, found, definitions: Definitions::new(context) }
    }

    /// The history that holds the event `id`, and its position there. `id` is that of the event or of
    /// one of its runs, or the start of it. The Captain's terminal may be anywhere, so the other
    /// workspaces are searched too.
    pub fn holding(context: &'c Context, id: &str) -> Result<(Self, usize)> {
        let wanted = id.trim().to_ascii_uppercase();
        if wanted.len() < SHORTEST_ID {
            let message =
                format!("`{id}` is no id; give at least its first {SHORTEST_ID} characters");
            return Err(CommandError::failed(message).advise("`nav flows runs` lists them"));
        }
        let here = log_here(context)?;
        let others = Log::all(context.state()?.home()).into_iter().filter(|log| *log != here);
        let mut too_new = None;
        for log in [here.clone()].into_iter().chain(others) {
            let history = match Self::read(context, log.clone()) {
                Err(_) if log != here => continue,
                read => read?,
            };
            let named = history.events().iter().enumerate();
            let named: Vec<_> =
                named.filter(|(_, event)| history.is_named(event, &wanted)).collect();
            match named[..] {
                [] => too_new = too_new.or(history.found.too_new),
                [(position, _)] => return Ok((history, position)),
                [(_, first), (_, second), ..] => {
                    let message = format!("{id} starts the ids of {} events", named.len());
                    let hint = format!("give more of it, such as {} or {}", first.id, second.id);
                    return Err(CommandError::failed(message).advise(hint));
                }
            }
        }
        refuse_newer(too_new)?;
        Err(CommandError::failed(format!("no recorded event has the id `{id}`"))
            .advise("`nav flows runs` lists those that are kept"))
    }

    fn is_named(&self, event: &Entry, id: &str) -> bool {
        let names_a_run = || {
            let quiet = self.definitions.quiet_runs(event).into_iter().map(|run| run.flow);
            let mut flows = quiet.chain(event.full.iter().map(|run| run.record.flow_name.clone()));
            flows.any(|flow| host::run_id(event.ulid(), &flow).starts_with(id))
        };
        event.id.starts_with(id) || (short_id(&event.id) == short_id(id) && names_a_run())
    }

    /// Oldest first.
    pub fn events(&self) -> &[Entry] {
        &self.found.events
    }

    /// The newest event that a flow objected to, even one on trial.
    pub fn last_verdict(&self) -> Option<&Entry> {
        let objects =
            |event: &&Entry| event.full.iter().any(|run| is_objection(run.verdict.as_deref()));
        self.events().iter().rfind(objects)
    }

    /// The runs of the `wanted` flows on `event`, in order of name.
    pub fn runs(&self, event: &Entry, wanted: impl Fn(&str) -> bool) -> Vec<PastRun> {
        let mut runs = self.full_runs(event, &wanted);
        let mut quiet = self.definitions.quiet_runs(event);
        quiet.retain(|run| wanted(&run.flow));
        let stored = (!quiet.is_empty()).then(|| self.stored_event(event));
        for (run, stored) in quiet.iter().zip(stored.iter().cycle()) {
            runs.extend(run.rebuild(&self.context.catalogue, event, stored).map(|record| {
                PastRun {
                    record: with_event(record, event),
                    verdict: None,
                    trial: run.flow(&self.context.catalogue).is_some_and(|flow| !flow.enforce),
                }
            }));
        }
        runs.sort_by(|a, b| a.record.flow_name.cmp(&b.record.flow_name));
        runs
    }

    /// As [`Self::runs`], but only those that proposed something, failed or asked the provider.
    pub fn full_runs(&self, event: &Entry, wanted: impl Fn(&str) -> bool) -> Vec<PastRun> {
        let full = event.full.iter().filter(|run| wanted(&run.record.flow_name));
        full.map(|run| PastRun {
            record: with_event(run.record.clone(), event),
            verdict: run.verdict.clone(),
            trial: run.trial,
        })
        .collect()
    }

    /// Whether `flow` ran on `event`, or would have but for the screen.
    pub fn involves(&self, event: &Entry, flow: &str) -> bool {
        event.full.iter().any(|run| run.record.flow_name == flow)
            || self.definitions.quiet_runs(event).iter().any(|run| run.flow == flow)
    }

    /// Whether this very definition ran on `event`.
    pub fn ran_unchanged(&self, event: &Entry, flow: &Flow) -> bool {
        let digest = flow.digest();
        let is_same = |was: &Flow| was.digest() == digest;
        event.full.iter().any(|run| run.record.definition_digest == digest)
            || (self.definitions.quiet_runs(event).iter()).any(|run| {
                run.flow == flow.name && run.flow(&self.context.catalogue).is_some_and(is_same)
            })
    }

    /// The set that `flow` came from at the time of `event`.
    pub fn location(&self, event: &Entry, flow: &str) -> Option<Location> {
        self.definitions.location(&event.sets, flow)
    }

    /// The event as it was stored, which may be masked or cut.
    pub fn stored_event(&self, event: &Entry) -> Event {
        let trigger = self.context.catalogue.trigger(&event.trigger);
        let fields = trigger.map_or([].as_slice(), |trigger| &trigger.payload_fields);
        Event::new(&event.trigger, fields, event.payload.clone())
            .with_setting(event.setting.clone())
    }

    /// Tells what could not be read. Entries of a newer `nav` fail the command.
    pub fn conclude(&self, ui: &Ui) -> Result {
        if self.found.damaged > 0 {
            ui.warn(format!("skipped {} of the log", count(self.found.damaged, "damaged line")));
        }
        self.warn_of_gaps(ui);
        refuse_newer(self.found.too_new.clone())
    }

    pub fn warn_of_gaps(&self, ui: &Ui) {
        self.definitions.warn_of_lost(ui);
        if let Some(path) = self.log.obstacle() {
            let path = path.display();
            ui.warn(format!("nothing is being recorded, since {path} is not a writable directory"));
        }
    }
}

/// The model that would be asked today. With none configured, a replay assumes the recorded one.
pub fn identity_today(context: &Context) -> Option<Identity> {
    Some(Provider::identity(context.home())).filter(|identity| !identity.model.is_empty())
}

pub fn refuse_newer(too_new: Option<Damage>) -> Result {
    too_new.map_or(Ok(()), |damage| Err(damage.into()))
}

fn with_event(mut record: Record, event: &Entry) -> Record {
    record.event.payload = event.payload.clone();
    record.redacted_event_paths = event.redacted.clone();
    record.setting = Some(event.setting.clone()).filter(|setting| *setting != Default::default());
    record
}

/// When it happened: RFC 3339, in UTC.
pub fn time_of(event: &Entry) -> String {
    host::timestamp(event.time().as_secs())
}

/// What an event was about, in one short line.
pub fn subject(event: &Entry) -> String {
    const SHOWN_CHARS: usize = 80;
    let payload = &event.payload;
    let first = |fields: &[&str]| {
        let mut texts = fields.iter().map(|field| match &payload[field] {
            serde_json::Value::Array(items) => {
                items.iter().map(text_of).collect::<Vec<_>>().join(" ")
            }
            serde_json::Value::Null => String::new(),
            other => text_of(other).into_owned(),
        });
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    };
    let text = match payload["tool"].as_str() {
        Some("bash") => first(&["command", "args"]),
        Some(tool) => format!("{tool} {}", first(&["url", "paths", "args"])),
        None if event.trigger == TOOL_CALL => "(a call that could not be read)".to_owned(),
        None => format!("{} {}", event.trigger, first(&["text", "uri"])),
    };
    match text.trim_end().char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.trim_end().to_owned(),
    }
}
