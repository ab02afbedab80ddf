//! A flow's text, saved or not: opened, checked and edited.

use std::ops::Range;
use std::path::Path;

use axum::http::StatusCode;
use nav_engine::definition::Definition;
use nav_engine::edit::{self, Edit, Offer, Owner, TRIGGER};
use nav_engine::set::{normalise, sibling, templates_named};
use nav_engine::{Diagnostic, Files, Set};
use nav_store::editing::FlowFolder;
use nav_store::sources::Saved;
use nav_trust::Digest;
use serde::{Deserialize, Serialize};

use super::api::{Answer, Call, Problem};
use super::runs::occasion;
use crate::context::Context;
use crate::host::{Location, builtins};

#[derive(Clone, Deserialize)]
pub struct FlowId {
    pub loc: Location,
    pub name: String,
}

#[derive(Deserialize)]
pub struct Draft {
    pub flow: FlowId,
    pub text: String,
}

impl FlowId {
    pub fn file(&self) -> String {
        format!("{}.toml", self.name)
    }

    pub fn folder<'c>(&self, context: &'c Context) -> Answer<FlowFolder<'c>> {
        match self.loc {
            Location::Workspace => Ok(FlowFolder::workspace(&context.workspace().root)),
            Location::Global => Ok(FlowFolder::global(context.state()?.home())),
            Location::Builtin => Err(Problem::refused("a built-in flow is read-only")),
        }
    }

    /// The file `name` of this flow's folder, as it is stored.
    pub fn read_beside(&self, context: &Context, name: &str) -> Answer<Option<Vec<u8>>> {
        if self.loc != Location::Builtin {
            return Ok(self.folder(context)?.read(name)?);
        }
        let mut files = builtins::set(&context.catalogue).files.into_iter();
        Ok(files.find(|(path, _)| path.rsplit('/').next() == Some(name)).map(|(_, bytes)| bytes))
    }

    pub fn read(&self, context: &Context) -> Answer<Vec<u8>> {
        self.read_beside(context, &self.file())?.ok_or_else(|| {
            let message = format!("there is no {} flow `{}`", self.loc, self.name);
            Problem::new(StatusCode::NOT_FOUND, message)
        })
    }

    /// By name, those templates of `text` that can be read. Validation tells of the others.
    pub fn templates(&self, context: &Context, text: &str) -> Files {
        let read = |name: String| Some((name.clone(), self.read_beside(context, &name).ok()??));
        templates_named(text.as_bytes()).into_iter().filter_map(read).collect()
    }

    /// A set that holds only `text`, as this flow, and its templates.
    pub fn load(&self, context: &Context, text: &str, templates: &Files) -> Set {
        let folder = self.folder(context).ok();
        let path = folder.map_or_else(|| self.file(), |folder| folder.key(&self.file()));
        let mut files: Files = templates
            .iter()
            .map(|(name, bytes)| (sibling(&path, name), normalise(bytes)))
            .collect();
        files.retain(|path, _| nav_engine::set::flow_name(path).is_none());
        files.insert(path, text.as_bytes().to_vec());
        Saved::draft(folder.map_or(Path::new(""), |it| it.base()), files).load(&context.catalogue)
    }
}

impl Draft {
    pub fn load(&self, context: &Context) -> Set {
        self.flow.load(context, &self.text, &self.flow.templates(context, &self.text))
    }
}

/// Names a version of a file. Line ends do not count, as in a set's digest.
pub fn revision(stored: &[u8]) -> String {
    Digest::of(normalise(stored)).hex()
}

pub fn text_of(stored: &[u8]) -> String {
    String::from_utf8_lossy_owned(normalise(stored))
}

/// What the page draws. Offsets count UTF-16 units, as the page's strings do.
#[derive(Serialize)]
pub struct View {
    /// `None` while the text cannot be read as a flow.
    definition: Option<Definition>,
    /// In the order of the definition's nodes.
    nodes: Vec<Outline>,
    diagnostics: Vec<Placed>,
    spans: Vec<(String, Range<usize>)>,
}

#[derive(Serialize)]
struct Outline {
    kind: &'static str,
    ports: Vec<String>,
}

#[derive(Serialize)]
struct Placed {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    span: Option<Range<usize>>,
}

pub fn check(call: &Call<'_>, draft: Draft) -> Answer<View> {
    Ok(view(call.context, &draft))
}

fn view(context: &Context, draft: &Draft) -> View {
    let Set { mut members, diagnostics, .. } = draft.load(context);
    let units = |span| in_utf16(&draft.text, span);
    let definition = members.pop().and_then(|member| member.definition);
    let nodes = definition.iter().flat_map(|definition| &definition.nodes).map(|node| Outline {
        kind: node.type_name(),
        ports: node.ports().into_iter().map(str::to_owned).collect(),
    });
    let placed = |diagnostic: Diagnostic| {
        let is_own = diagnostic.file.ends_with(&draft.flow.file());
        Placed { span: diagnostic.span.clone().filter(|_| is_own).map(units), diagnostic }
    };
    View {
        nodes: nodes.collect(),
        definition,
        diagnostics: diagnostics.into_iter().map(placed).collect(),
        spans: edit::owner_spans(&draft.text).into_iter().map(|(id, at)| (id, units(at))).collect(),
    }
}

fn in_utf16(text: &str, span: Range<usize>) -> Range<usize> {
    let units = |end: usize| match &text[..text.floor_char_boundary(end)] {
        before if before.is_ascii() => before.len(),
        before => before.encode_utf16().count(),
    };
    units(span.start)..units(span.end)
}

#[derive(Serialize)]
pub struct Opened {
    text: String,
    revision: String,
    path: Option<String>,
    /// Why it cannot be saved.
    read_only: Option<Problem>,
    view: View,
}

pub fn open(Call { context, .. }: &Call<'_>, flow: FlowId) -> Answer<Opened> {
    let (stored, file) = (flow.read(context)?, flow.file());
    let writable = flow.folder(context).and_then(|folder| {
        folder.check_writable(&file)?;
        let not_text = |_| Problem::refused("the file is not UTF-8 text; save it as UTF-8 first");
        str::from_utf8(&stored).map_err(not_text)
    });
    let path = flow.folder(context).ok().map(|folder| context.shown(&folder.path(&file)));
    let draft = Draft { flow, text: text_of(&stored) };
    let (view, read_only) = (view(context, &draft), writable.err());
    Ok(Opened { text: draft.text, revision: revision(&stored), path, read_only, view })
}

#[derive(Deserialize)]
pub struct Edits {
    draft: Draft,
    edits: Vec<Edit>,
}

#[derive(Serialize)]
pub struct Edited {
    text: String,
    view: View,
}

pub fn edit(Call { context, .. }: &Call<'_>, Edits { mut draft, edits }: Edits) -> Answer<Edited> {
    draft.text = edit::apply(&draft.text, &edits, &context.catalogue)?;
    Ok(Edited { view: view(context, &draft), text: draft.text })
}

#[derive(Deserialize)]
pub struct Inspect {
    draft: Draft,
    /// A node's id or `trigger`; none for the fallback.
    owner: Option<String>,
    payload: String,
}

#[derive(Default, Serialize)]
pub struct Inspection {
    offers: Vec<Offer>,
    /// For a decision: what it would send, or why that cannot be told.
    state: Option<Result<String, String>>,
}

pub fn inspect(Call { context, .. }: &Call<'_>, request: Inspect) -> Answer<Inspection> {
    let set = request.draft.load(context);
    let Some((path, definition)) =
        set.members.first().and_then(|member| Some((&member.path, member.definition.as_ref()?)))
    else {
        return Ok(Inspection::default());
    };
    let owner = match request.owner.as_deref() {
        None => Owner::Fallback,
        Some(TRIGGER) => Owner::Flow,
        Some(id) => Owner::Node(id),
    };
    let decision = definition.decisions().find(|(node, _)| owner == Owner::Node(&node.id));
    let state = decision.map(|(node, decision)| {
        let event = occasion(context, &definition.flow.on, &request.payload)?.event;
        let template =
            decision.state_template.as_ref().and_then(|it| set.files.get(&sibling(path, it)));
        let template = template.map(Vec::as_slice);
        edit::state_preview(definition, &node.id, template, &event, &context.catalogue)
    });
    Ok(Inspection { offers: edit::in_scope(definition, &context.catalogue, owner), state })
}
