//! The definitions of one place, loaded from a map of paths to bytes.
//!
//! The map may come from a folder, a commit, a snapshot or a draft.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::thread;

use crate::catalogue::Catalogue;
use crate::compile::compile;
use crate::definition::{self, Definition, Source};
use crate::diagnostic::{Code, Diagnostic};
use crate::flow::Flow;
use crate::workflow::{self, Workflow, is_workflow_file};

pub const MOST_FLOWS: usize = 64;

/// Paths, with `/` between folders, to content that has been through [`normalise`]. Each `.toml`
/// file is a flow, and each `.yaml` file in `workflows/` holds workflows.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Debug, Default)]
pub struct Set {
    pub files: Files,
    /// In order of path.
    pub members: Vec<Member>,
    /// Those that are valid, in order of path.
    pub workflows: Vec<Workflow>,
    pub diagnostics: Vec<Diagnostic>,
    /// What is valid, but will not work as it reads.
    pub warnings: Vec<Diagnostic>,
}

/// One flow file, valid or not.
#[derive(Clone, Debug)]
pub struct Member {
    pub path: String,
    /// The file's stem.
    pub name: String,
    /// `None` if the file does not parse.
    pub definition: Option<Definition>,
    /// `None` if the definition is not valid.
    pub flow: Option<Flow>,
}

impl Set {
    pub fn load(files: Files, catalogue: &Catalogue) -> Self {
        Self::load_flows(files, catalogue).with_workflows()
    }

    /// Leaves the flows unread.
    pub fn load_workflows(files: Files) -> Self {
        Self { files, ..Self::default() }.with_workflows()
    }

    /// Leaves the workflows unread, as events do.
    pub fn load_flows(files: Files, catalogue: &Catalogue) -> Self {
        Self::default().reusing_flows(files, catalogue)
    }

    /// As [`Self::load`], for another version of this set, whose unchanged flows are not read again.
    /// `catalogue` must be the one that this set was loaded with.
    pub fn load_version(&self, files: Files, catalogue: &Catalogue) -> Self {
        self.reusing_flows(files, catalogue).with_workflows()
    }

    fn reusing_flows(&self, files: Files, catalogue: &Catalogue) -> Self {
        let is_same = |path: &String| self.files.get(path) == files.get(path);
        let has_same_templates = self.template_paths().iter().all(is_same);
        let load = |&(path, name): &(&String, &str)| {
            let is_reusable = |known: &&Member| {
                has_same_templates && known.path == *path && known.flow.is_some() && is_same(path)
            };
            if let Some(known) = self.members.iter().find(is_reusable) {
                return (known.clone(), Vec::new());
            }
            let mut member =
                Member { path: path.clone(), name: name.to_owned(), definition: None, flow: None };
            let mut diagnostics = member.load(&files, catalogue).err().unwrap_or_default();
            diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
            (member, diagnostics)
        };
        let flows: Vec<_> =
            files.keys().filter_map(|path| Some((path, flow_name(path)?))).collect();
        let mut set = Self::default();
        for (member, diagnostics) in map_in_parallel(&flows, load) {
            set.members.push(member);
            set.diagnostics.extend(diagnostics);
        }
        if let Some(extra) = set.members.get(MOST_FLOWS) {
            let message = format!("{} flows; a set holds at most {MOST_FLOWS}", set.members.len());
            set.diagnostics.push(Diagnostic::in_file(&extra.path, Code::Limit, message));
        }
        Self { files, ..set }
    }

    fn with_workflows(mut self) -> Self {
        let (mut taken, templates) = (BTreeMap::new(), self.template_paths());
        let is_read = |path: &String| is_workflow_file(path) && !templates.contains(path);
        for (path, bytes) in self.files.iter().filter(|(path, _)| is_read(path)) {
            match text_of(path, bytes) {
                Ok(text) => {
                    let file = workflow::read_file(path, text, &mut taken);
                    self.workflows.extend(file.workflows);
                    self.diagnostics.extend(file.errors);
                    self.warnings.extend(file.warnings);
                }
                Err(diagnostics) => self.diagnostics.extend(diagnostics),
            }
        }
        self
    }

    pub(crate) fn template_paths(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for member in &self.members {
            let decisions = member.definition.iter().flat_map(|definition| definition.decisions());
            let names = decisions.filter_map(|(_, decision)| decision.state_template.as_ref());
            paths.extend(names.map(|name| sibling(&member.path, name)));
        }
        paths
    }

    pub fn workflow(&self, id: &str) -> Option<&Workflow> {
        self.workflows.iter().find(|workflow| workflow.id == id)
    }

    pub fn is_valid(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    /// The flows that are valid.
    pub fn flows(&self) -> impl Iterator<Item = &Flow> {
        self.members.iter().filter_map(|member| member.flow.as_ref())
    }
}

impl Member {
    fn load(&mut self, files: &Files, catalogue: &Catalogue) -> Result<(), Vec<Diagnostic>> {
        let (path, bytes) = (self.path.as_str(), &files[&self.path]);
        let limit = catalogue.limits.flow_bytes;
        if bytes.len() > limit {
            let message = format!("the file is over the limit of {limit} bytes");
            return Err(vec![Diagnostic::in_file(path, Code::Limit, message)]);
        }
        let text = text_of(path, bytes)?;
        let source = Source::parse(path, text).map_err(|diagnostic| vec![*diagnostic])?;
        let definition =
            definition::read(&source).map_err(|problem| vec![source.place(*problem)])?;
        let definition = self.definition.insert(definition);
        let siblings = |name: &str| files.get(&sibling(path, name)).map(Vec::as_slice);
        let flow = compile(definition, &self.name, &siblings, catalogue).map_err(|problems| {
            problems.into_iter().map(|p| source.place(p)).collect::<Vec<_>>()
        })?;
        self.flow = Some(flow);
        Ok(())
    }
}

/// A share for which no thread can be had is done by the caller's.
fn map_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const MOST_THREADS: usize = 4;
    const WORTH_A_THREAD: usize = 10;
    let mut shares = items.chunks(items.len().div_ceil(MOST_THREADS).max(WORTH_A_THREAD));
    let all = &|share: &[T]| share.iter().map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let start = |share| (share, thread::Builder::new().spawn_scoped(scope, move || all(share)));
        let started: Vec<_> = shares.map(start).collect();
        let mut results = all(own);
        for (share, thread) in started {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => all(share),
            });
        }
        results
    })
}

fn text_of<'b>(path: &str, bytes: &'b [u8]) -> Result<&'b str, Vec<Diagnostic>> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        let diagnostic = Diagnostic::in_file(path, Code::Parse, "the file is not UTF-8 text");
        vec![diagnostic.with_hint("save it as UTF-8")]
    })
}

/// The stem of `path`, if it is a flow's.
pub fn flow_name(path: &str) -> Option<&str> {
    path.rsplit('/').next()?.strip_suffix(".toml")
}

/// The path of the file `name` in the same folder as `path`.
pub fn sibling(path: &str, name: &str) -> String {
    format!("{}{name}", &path[..path.rfind('/').map_or(0, |slash| slash + 1)])
}

/// The names of the templates that a flow file needs beside it.
pub fn templates_named(flow: &[u8]) -> Vec<String> {
    let text = str::from_utf8(flow).ok().filter(|text| text.contains("state_template"));
    let source = text.and_then(|text| Source::parse("", text).ok());
    source.map(|source| definition::templates_named(&source)).unwrap_or_default()
}

/// Drops one leading byte-order mark and turns CRLF into LF, so that every checkout of a file has
/// the same digest. Apply it once, as the file is read.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.trim_prefix("\u{feff}".as_bytes());
    let (mut normal, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for at in memchr::memmem::find_iter(bytes, b"\r\n") {
        normal.extend_from_slice(&bytes[done..at]);
        done = at + 1;
    }
    normal.extend_from_slice(&bytes[done..]);
    normal
}
