//! Saves, creates, copies, renames and deletes flows. None of that reloads.

use std::collections::BTreeSet;

use nav_engine::Files;
use nav_engine::definition::is_flow_name;
use nav_engine::edit::{self, Edit};
use nav_engine::set::{MOST_FLOWS, flow_name, normalise, sibling, templates_named};
use nav_store::editing::keep_version;
use nav_store::sources::Saved;
use nav_trust::Standing;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

use super::api::{Answer, Call, Problem};
use super::draft::{Draft, FlowId, revision, text_of};
use crate::commands::flows::new::scaffold;
use crate::context::Context;
use crate::host::Location;
use crate::survey::{Survey, digest_of};
use crate::ui::Ui;

#[derive(Default, Serialize)]
pub struct Written {
    revision: Option<String>,
    /// Where the version that gave way can be found.
    kept: Option<String>,
}

/// Files of one flow folder by name, in the order of writing. `None` removes one.
#[derive(Default)]
struct Changes {
    files: Vec<(String, Option<Vec<u8>>)>,
    /// The user chose between their version and one that came from elsewhere.
    settles_conflict: bool,
}

/// Makes the changes that `plan` gives, under the state's lock. A trusted set stays trusted.
fn change(
    context: &Context,
    flow: &FlowId,
    plan: impl FnOnce(&Survey<'_>) -> Answer<Changes>,
) -> Answer<()> {
    let folder = flow.folder(context)?;
    let mut writer = context.writer(&Ui::default())?;
    let survey = Survey::take(context);
    let changes = plan(&survey)?;
    changes.files.iter().try_for_each(|(name, _)| folder.check_writable(name))?;
    // An empty set needs no trust, so it has none to hand on.
    let was_trusted = survey.standing() == Standing::Trusted
        && (!survey.saved.files.is_empty()
            || survey.last_approved() == Some(digest_of(&survey.saved)));

    // What gets approved is the trusted bytes with these changes, and never the disk read again. So
    // whatever else has changed there, or changes now, leaves the saved set untrusted.
    let mut files = survey.saved.files.clone();
    for (name, content) in &changes.files {
        match content {
            Some(bytes) => {
                folder.write(name, bytes)?;
                files.insert(folder.key(name), normalise(bytes));
            }
            None => {
                folder.remove(name)?;
                files.remove(&folder.key(name));
            }
        }
    }
    if flow.loc == Location::Workspace && was_trusted && !changes.settles_conflict {
        drop_unnamed_templates(&mut files, &folder.key(""));
        let set = Saved::draft(folder.base(), files).load(&context.catalogue);
        if set.is_valid() && set.files != survey.saved.files {
            writer.approve(context.workspace(), &set)?;
        }
    }
    Ok(())
}

/// A template belongs to a set only while a flow names it.
fn drop_unnamed_templates(files: &mut Files, folder: &str) {
    let flows = files.iter().filter(|(path, _)| flow_name(path).is_some());
    let named: BTreeSet<String> = flows
        .flat_map(|(path, flow)| templates_named(flow).into_iter().map(|name| sibling(path, &name)))
        .collect();
    files.retain(|path, _| {
        !path.starts_with(folder) || flow_name(path).is_some() || named.contains(path)
    });
}

/// One invalid file would hold back every reload of its set.
fn require_valid(context: &Context, flow: &FlowId, text: &str, templates: &Files) -> Answer<()> {
    match flow.load(context, text, templates).diagnostics.into_iter().next() {
        Some(first) => {
            let message =
                format!("`{}` is not valid, so it was not written: {}", flow.name, first.message);
            Err(Problem::refused(message).hint(first.hint))
        }
        None => Ok(()),
    }
}

fn require_free(context: &Context, flow: &FlowId) -> Answer<()> {
    if !is_flow_name(&flow.name) {
        let hint = "use up to 64 lower-case letters, digits and `-`, a letter first";
        return Err(
            Problem::refused(format!("`{}` cannot name a flow", flow.name)).hint(Some(hint.into()))
        );
    }
    match flow.read_beside(context, &flow.file())? {
        Some(_) => {
            Err(Problem::refused(format!("a {} flow `{}` exists already", flow.loc, flow.name)))
        }
        None => Ok(()),
    }
}

fn require_room(survey: &Survey<'_>, location: Location) -> Answer<()> {
    match survey.sets().iter().any(|(own, set)| *own == location && set.members.len() >= MOST_FLOWS)
    {
        true => Err(Problem::refused(format!("a set holds at most {MOST_FLOWS} flows"))),
        false => Ok(()),
    }
}

fn keep_bytes(context: &Context, flow: &FlowId, bytes: &[u8]) -> Answer<Option<String>> {
    Ok(Some(keep_version(context.state()?.home(), &flow.file(), bytes)?.display().to_string()))
}

/// `text` with the byte-order mark and the line ends that `stored` has.
fn as_stored(text: &str, stored: &[u8]) -> Vec<u8> {
    let stored = String::from_utf8_lossy(stored);
    let body = stored.trim_prefix('\u{feff}');
    let (raw, plain) = (lines(body), text_of(stored.as_bytes()));
    let (old, new) = (lines(&plain), lines(text));
    let mut written = stored[..stored.len() - body.len()].to_owned();
    let uses_crlf =
        raw.iter().filter(|line| line.ends_with("\r\n")).count() * 2 >= raw.len().max(2) - 1;
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        written += &match op.tag() {
            DiffTag::Equal => raw[op.old_range()].concat(),
            _ if uses_crlf => new[op.new_range()].concat().replace('\n', "\r\n"),
            _ => new[op.new_range()].concat(),
        };
    }
    written.into_bytes()
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

#[derive(Serialize)]
pub struct Conflict {
    /// Of the file as it is now. `None` if it was deleted.
    revision: Option<String>,
    /// Both versions whole, as stretches that are the same in both or differ.
    stretches: Vec<Stretch>,
}

#[derive(Serialize)]
struct Stretch {
    disk: String,
    draft: String,
}

impl Conflict {
    fn between(stored: Option<&[u8]>, draft: &str) -> Self {
        let disk = text_of(stored.unwrap_or_default());
        let diff = TextDiff::from_lines(disk.as_str(), draft);
        let stretch = |op: &similar::DiffOp| Stretch {
            disk: op.old_range().filter_map(|line| diff.old_slice(line)).collect(),
            draft: op.new_range().filter_map(|line| diff.new_slice(line)).collect(),
        };
        Self { revision: stored.map(revision), stretches: diff.ops().iter().map(stretch).collect() }
    }
}

#[derive(Deserialize)]
pub struct Save {
    draft: Draft,
    /// Of the file that the draft began from or, with `overwrite`, of the one shown in the conflict.
    revision: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

pub fn save(Call { context, .. }: &Call<'_>, request: Save) -> Answer<Written> {
    let (flow, text) = (&request.draft.flow, text_of(request.draft.text.as_bytes()));
    let mut written = Written { revision: Some(revision(text.as_bytes())), kept: None };
    change(context, flow, |_| {
        let stored = flow.read_beside(context, &flow.file())?;
        let found = stored.as_deref().map(revision);
        if found == written.revision {
            return Ok(Changes::default());
        }
        require_valid(context, flow, &text, &flow.templates(context, &text))?;
        if found != request.revision {
            let message = format!("{} changed on disk since it was opened", flow.file());
            return Err(Problem::stale(message, Some(Conflict::between(stored.as_deref(), &text))));
        }
        if let Some(stored) = stored.as_deref().filter(|_| request.overwrite) {
            written.kept = keep_bytes(context, flow, stored)?;
        }
        let bytes = as_stored(&text, &stored.unwrap_or_default());
        Ok(Changes { files: vec![(flow.file(), Some(bytes))], settles_conflict: request.overwrite })
    })?;
    Ok(written)
}

/// Keeps a draft that the user gives up for the version on disk.
pub fn keep(Call { context, .. }: &Call<'_>, draft: Draft) -> Answer<Written> {
    Ok(Written { revision: None, kept: keep_bytes(context, &draft.flow, draft.text.as_bytes())? })
}

#[derive(Deserialize)]
pub struct Create {
    flow: FlowId,
    on: String,
}

pub fn create(Call { context, .. }: &Call<'_>, Create { flow, on }: Create) -> Answer<Written> {
    change(context, &flow, |survey| {
        require_free(context, &flow)?;
        require_room(survey, flow.loc)?;
        let text = scaffold(context, &flow.name, None, &on)?;
        require_valid(context, &flow, &text, &Files::new())?;
        Ok(Changes { files: vec![(flow.file(), Some(text.into_bytes()))], ..Changes::default() })
    })?;
    Ok(Written::default())
}

/// A saved flow, as the user saw it.
#[derive(Deserialize)]
pub struct Seen {
    flow: FlowId,
    revision: String,
}

impl Seen {
    fn read(&self, context: &Context) -> Answer<Vec<u8>> {
        let stored = self.flow.read(context)?;
        if revision(&stored) != self.revision {
            let message = format!("{} changed on disk; look at it again first", self.flow.file());
            return Err(Problem::stale(message, None));
        }
        Ok(stored)
    }

    /// The file under the name of `to`, after the templates that `to`'s folder lacks.
    fn files_at(&self, context: &Context, to: &FlowId) -> Answer<Changes> {
        require_free(context, to)?;
        let stored = self.read(context)?;
        let rename =
            Edit::Set { path: vec!["flow".into(), "name".into()], value: to.name.as_str().into() };
        let text = edit::apply(&text_of(&stored), &[rename], &context.catalogue)?;
        let templates = self.flow.templates(context, &text);
        require_valid(context, to, &text, &templates)?;
        let mut changes = Changes::default();
        for (name, bytes) in templates {
            match to.read_beside(context, &name)? {
                None => changes.files.push((name, Some(bytes))),
                Some(other) if revision(&other) == revision(&bytes) => {}
                Some(_) => {
                    let message = format!("the {} flows have another template `{name}`", to.loc);
                    return Err(Problem::refused(message));
                }
            }
        }
        changes.files.push((to.file(), Some(as_stored(&text, &stored))));
        Ok(changes)
    }
}

#[derive(Deserialize)]
pub struct Duplicate {
    from: Seen,
    to: FlowId,
}

pub fn copy(Call { context, .. }: &Call<'_>, Duplicate { from, to }: Duplicate) -> Answer<Written> {
    change(context, &to, |survey| {
        let leaves = from.flow.loc == Location::Workspace && to.loc == Location::Global;
        if leaves && survey.standing() != Standing::Trusted {
            return Err(Problem::refused(
                "a global flow runs without trust, so trust this workspace's flows before you copy one",
            ));
        }
        require_room(survey, to.loc)?;
        from.files_at(context, &to)
    })?;
    Ok(Written::default())
}

#[derive(Deserialize)]
pub struct Rename {
    from: Seen,
    name: String,
}

pub fn rename(Call { context, .. }: &Call<'_>, Rename { from, name }: Rename) -> Answer<Written> {
    let to = FlowId { loc: from.flow.loc, name };
    change(context, &to, |_| {
        let mut changes = from.files_at(context, &to)?;
        changes.files.push((from.flow.file(), None));
        Ok(changes)
    })?;
    Ok(Written::default())
}

/// Templates stay, since another flow may name them.
pub fn delete(Call { context, .. }: &Call<'_>, seen: Seen) -> Answer<Written> {
    let mut written = Written::default();
    change(context, &seen.flow, |_| {
        written.kept = keep_bytes(context, &seen.flow, &seen.read(context)?)?;
        Ok(Changes { files: vec![(seen.flow.file(), None)], ..Changes::default() })
    })?;
    Ok(written)
}
