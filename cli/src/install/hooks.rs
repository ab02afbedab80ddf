//! `nav`'s entries in an agent's hooks file: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.

use std::mem::discriminant;
use std::path::Path;

use nav_store::ledger::Blanks;
use nav_store::settings::{Document, UserFile};
use serde::Serialize;
use serde_json::{Value, json};

use super::command;
use crate::agents::setup::{Handler, Installed};
use crate::agents::{Agent, Moment};

/// An error says what is wrong with the file.
type Result<T = ()> = std::result::Result<T, String>;

const HOOKS: &str = "/hooks";

/// The place of the whole file, among [`Blanks`].
const FILE: &str = "";

#[derive(Serialize)]
struct Group<'h> {
    hooks: [&'h Handler; 1],
}

pub struct HooksFile {
    agent: &'static dyn Agent,
    pub file: UserFile,
    document: Document,
}

impl HooksFile {
    pub fn read(agent: &'static dyn Agent, path: &Path) -> nav_store::Result<Self> {
        Self::of(agent, UserFile::read(path)?)
    }

    pub fn of(agent: &'static dyn Agent, file: UserFile) -> nav_store::Result<Self> {
        Ok(Self { agent, document: file.json()?, file })
    }

    /// Fails if the agent would not load the file, so that hooks in it would guard nothing.
    pub fn check(&self) -> nav_store::Result<()> {
        self.agent.accepts(&self.document).map_err(|why| {
            self.file.invalid(format!("{} cannot use this file: {why}", self.agent.title()))
        })
    }

    pub fn installed(&self) -> Vec<Installed> {
        self.agent.moments().flat_map(|moment| self.installed_at(moment)).collect()
    }

    /// What `nav install` writes for a binary at `nav`.
    pub fn wanted(&self, nav: &str, moment: Moment) -> Handler {
        self.agent.handler(moment, command::text(nav, self.agent, moment, &self.file.path))
    }

    /// Gives the new text, and adds to `blanks` the empty places that it fills.
    pub fn install(&mut self, nav: &str, blanks: &mut Blanks) -> Result<String> {
        if self.installed().is_empty() {
            let stale = self.containers();
            blanks.retain(|place, _| place != FILE && !stale.contains(place));
        }
        if self.is_blank() {
            blanks.extend(self.file.text.clone().map(|text| (FILE.to_owned(), text)));
        }
        for place in self.containers() {
            blanks.extend(self.document.blank(&place).map(|text| (place.clone(), text.to_owned())));
        }
        self.ensure("", "hooks", json!({}))?;
        for moment in self.agent.moments() {
            let (event, wanted) = (self.agent.event_name(moment), self.wanted(nav, moment));
            self.ensure(HOOKS, event, json!([]))?;
            // A handler is renewed where it stands, so that no other has to move.
            let mut found = self.installed_at(moment);
            let kept =
                found.iter().position(|hook| hook.matcher.is_null()).map(|at| found.remove(at));
            match kept {
                Some(hook) if hook.handler == json!(wanted) => {}
                Some(hook) => self.document.replace(&handler_place(&hook), &wanted)?,
                None => {
                    self.document.append(&event_place(event), None, &Group { hooks: [&wanted] })?
                }
            }
            found.iter().rev().try_for_each(|hook| self.remove(hook))?;
        }
        Ok(self.document.text().to_owned())
    }

    /// Gives the new text, or `None` if the file held nothing else.
    pub fn uninstall(&mut self, blanks: &Blanks) -> Result<Option<String>> {
        let installed = self.installed();
        if installed.is_empty() {
            return Ok(self.file.text.clone());
        }
        installed.iter().rev().try_for_each(|hook| self.remove(hook))?;
        let touched = installed.iter().map(|hook| event_place(hook.event));
        for place in touched.chain([HOOKS.to_owned()]) {
            match (self.document.blank(&place), blanks.get(&place)) {
                (Some(_), Some(text)) => self.document.replace_text(&place, text)?,
                (Some(_), None) => self.document.remove(&place)?,
                (None, _) => {}
            }
        }
        Ok(match blanks.get(FILE) {
            Some(text) if self.is_blank() => Some(text.clone()),
            None if self.is_blank() && !self.file.is_link() => None,
            _ => Some(self.document.text().to_owned()),
        })
    }

    /// The event and position of each handler that is not `nav`'s.
    pub fn others(&self) -> Vec<(&'static str, (usize, usize))> {
        let all = self.agent.moments().flat_map(|moment| self.handlers_at(moment));
        (all.filter(|hook| !command::runs_nav(hook.command(), self.agent)))
            .map(|hook| (hook.event, hook.position))
            .collect()
    }

    fn installed_at(&self, moment: Moment) -> Vec<Installed> {
        let all = self.handlers_at(moment).into_iter();
        all.filter(|hook| command::runs_nav(hook.command(), self.agent)).collect()
    }

    fn handlers_at(&self, moment: Moment) -> Vec<Installed> {
        let event = self.agent.event_name(moment);
        let mut found = Vec::new();
        for (outer, group) in self.groups(event).iter().enumerate() {
            for (inner, handler) in items(&group["hooks"]).iter().cloned().enumerate() {
                let matcher = group["matcher"].clone();
                found.push(Installed { moment, event, position: (outer, inner), matcher, handler });
            }
        }
        found
    }

    fn groups(&self, event: &str) -> &[Value] {
        items(&self.document.value()["hooks"][event])
    }

    fn containers(&self) -> Vec<String> {
        let events = self.agent.moments().map(|moment| event_place(self.agent.event_name(moment)));
        events.chain([HOOKS.to_owned()]).collect()
    }

    fn is_blank(&self) -> bool {
        self.document.blank(FILE).is_some() && self.document.first_comment_line().is_none()
    }

    /// Adds `empty` under `key`, unless a value of its type is there.
    fn ensure(&mut self, parent: &str, key: &str, empty: Value) -> Result {
        let kind = if empty.is_array() { "an array" } else { "an object" };
        match self.document.value().pointer(&format!("{parent}/{key}")) {
            None => self.document.append(parent, Some(key), &empty),
            Some(value) if discriminant(value) == discriminant(&empty) => Ok(()),
            Some(_) => Err(format!("`{key}` is not {kind}")),
        }
    }

    fn remove(&mut self, hook: &Installed) -> Result {
        let (index, groups) = (hook.position.0, self.groups(hook.event));
        let group = format!("{}/{index}", event_place(hook.event));
        if items(&groups[index]["hooks"]).len() > 1 {
            self.document.remove(&handler_place(hook))
        } else if self.agent.trusts_by_position() && index + 1 < groups.len() {
            // An empty group keeps the user's later hooks in their places, and so keeps them running.
            self.document.replace_text(&group, r#"{"hooks": []}"#)
        } else {
            self.document.remove(&group)
        }
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn event_place(event: &str) -> String {
    format!("{HOOKS}/{event}")
}

fn handler_place(hook: &Installed) -> String {
    let (group, handler) = hook.position;
    format!("{}/{group}/hooks/{handler}", event_place(hook.event))
}
