//! An event: a trigger and its payload, checked once for every flow that listens.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::catalogue::Field;
use crate::shell::{Place, Script};

/// The field that holds a tool call's shell text.
pub(crate) const COMMAND: &str = "command";

/// The one field whose own keys can be read, by a match node.
pub(crate) const ARGS: &str = "args";

/// What patterns need to know of the machine that an event happened on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub place: Place,
    /// The file system ignores case, so `glob` patterns do too.
    pub ignores_case: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    trigger: String,
    payload: Value,
    fault: Option<String>,
    #[serde(default)]
    setting: Setting,
    #[serde(skip)]
    scripts: Scripts,
}

/// The command, parsed once for each list of extra wrappers. As a chain it can grow while the
/// scripts already in it are borrowed.
#[derive(Clone, Debug, Default)]
struct Scripts(OnceLock<Box<(Vec<String>, Script, Scripts)>>);

impl Scripts {
    fn get_or_parse(&self, wrappers: &[String], parse: impl Fn() -> Script) -> &Script {
        let mut link = self;
        loop {
            let first = || Box::new((wrappers.to_vec(), parse(), Self::default()));
            let (parsed_with, script, next) = &**link.0.get_or_init(first);
            if parsed_with == wrappers {
                return script;
            }
            link = next;
        }
    }
}

impl Event {
    /// A payload that does not fit `fields` still makes an event, on which each run fails.
    pub fn new(trigger: &str, fields: &[Field], payload: Value) -> Self {
        Self {
            trigger: trigger.to_owned(),
            fault: find_fault(fields, &payload),
            payload,
            setting: Setting::default(),
            scripts: Scripts::default(),
        }
    }

    pub fn with_setting(self, setting: Setting) -> Self {
        Self { setting, ..self }
    }

    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Spares a second parse. `script` must be the `command` field, parsed in the setting's place
    /// with no extra wrappers.
    pub fn with_script(self, script: Script) -> Self {
        let scripts = Scripts(Box::new((Vec::new(), script, Scripts::default())).into());
        Self { scripts, ..self }
    }

    /// The `command` field, parsed. `None` if the event has none.
    pub fn script(&self) -> Option<&Script> {
        let parse = |text| Script::parse(text, &self.setting.place, &[]);
        self.command().map(|text| self.scripts.get_or_parse(&[], || parse(text)))
    }

    fn command(&self) -> Option<&str> {
        self.field(COMMAND)?.as_str()
    }

    /// Any `text`, parsed in this event's place. The event's own command is parsed again only for
    /// a new list of `wrappers`, and only if it runs one of them.
    pub(crate) fn script_of(&self, text: &str, wrappers: &[String]) -> Cow<'_, Script> {
        let parse = || Script::parse(text, &self.setting.place, wrappers);
        let is_own = self.command().is_some_and(|own| std::ptr::eq(own, text) || own == text);
        let Some(plain) = is_own.then(|| self.script()).flatten() else {
            return Cow::Owned(parse());
        };
        let runs = |program| plain.commands().iter().any(|command| command.program() == program);
        let is_wrapped = wrappers.iter().map(|wrapper| program_of(wrapper)).any(runs);
        Cow::Borrowed(if is_wrapped { self.scripts.get_or_parse(wrappers, parse) } else { plain })
    }

    pub fn trigger(&self) -> &str {
        &self.trigger
    }

    pub fn payload(&self) -> &Value {
        &self.payload
    }

    /// How the payload breaks its trigger's declaration, if it does.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// A top-level field. One that is null is absent.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.payload.get(name).filter(|value| !value.is_null())
    }

    /// What a reference names, given without `event.`: a field, or `args.KEY`.
    pub(crate) fn select(&self, path: &str) -> Option<&Value> {
        match argument_key(path) {
            Some(key) => self.field(ARGS)?.get(key).filter(|value| !value.is_null()),
            None => self.field(path),
        }
    }
}

/// The `KEY` of `args.KEY`.
pub(crate) fn argument_key(path: &str) -> Option<&str> {
    path.strip_prefix(ARGS)?.strip_prefix('.')
}

/// The `rtk` of the wrapper `rtk proxy`.
pub(crate) fn program_of(wrapper: &str) -> &str {
    wrapper.split_whitespace().next().unwrap_or_default()
}

fn find_fault(fields: &[Field], payload: &Value) -> Option<String> {
    let Some(payload) = payload.as_object() else {
        return Some("the payload must be a JSON object".to_owned());
    };
    if let Some(key) = payload.keys().find(|key| fields.iter().all(|field| field.name != **key)) {
        return Some(format!(
            "the payload has the unknown field `{}`",
            crate::value::prefix(key, 64)
        ));
    }
    fields.iter().find_map(|Field { name, value_type, required }| match payload.get(name) {
        None | Some(Value::Null) => required.then(|| format!("the payload lacks `{name}`")),
        Some(value) if value_type.admits(value) => None,
        Some(_) => Some(format!("the payload's `{name}` must be {value_type}")),
    })
}
