//! Help with writing flows, workflows and flow tests. It reads files and runs nothing, so it needs
//! no trust.

mod cases;
mod diagnostics;
mod flow;
pub(super) mod glossary;
mod name;
mod outline;
mod reliance;
mod rename;
mod shape;
mod sketch;
mod spot;
mod toml;
mod workflow;
mod yaml;

use std::path::Path;

use lsp_types::Position;
use nav_store::sources::{
    GLOBAL_FLOWS, GLOBAL_WORKFLOWS, Saved, WORKSPACE_FLOWS, WORKSPACE_WORKFLOWS,
};
use nav_store::workspace::canonical;
use url::Url;

use self::cases::Flows;
pub use self::cases::schema as test_schema;
use self::outline::Outline;
pub use self::spot::Spot;
use super::documents::Documents;
use super::text::Text;
use crate::context::Context;
use crate::host::builtins;
use crate::testing::TESTS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flow,
    Workflow,
    Test,
}

impl Kind {
    /// Where a file lies says what it is, as it does for every command.
    pub fn of(path: &Path, context: &Context) -> Option<Self> {
        let folder = path.parent()?;
        let is_global =
            |name| context.home().is_some_and(|it| canonical(&it.config.join(name)) == folder);
        match path.extension()?.to_str()? {
            "toml" if folder.ends_with(WORKSPACE_FLOWS) || is_global(GLOBAL_FLOWS) => {
                Some(Self::Flow)
            }
            "toml" if folder.ends_with(TESTS) => Some(Self::Test),
            "yaml" if folder.ends_with(WORKSPACE_WORKFLOWS) || is_global(GLOBAL_WORKFLOWS) => {
                Some(Self::Workflow)
            }
            _ => None,
        }
    }

    fn outline(self, text: &str, cursor: Option<usize>) -> Outline {
        match self {
            Self::Workflow => yaml::outline(text, cursor),
            Self::Flow | Self::Test => toml::outline(text, cursor),
        }
    }
}

/// The files as the editor has them: open ones from its buffers, and the rest from disk.
#[derive(Clone, Copy)]
pub struct Authoring<'a> {
    pub context: &'a Context,
    pub documents: &'a Documents,
}

impl<'a> Authoring<'a> {
    /// `None` outside the files that are helped with.
    pub fn spot(self, uri: &Url, position: Position) -> Option<Spot<'a>> {
        let document = self.documents.0.get(uri)?;
        let (path, text) = (document.path.as_deref()?, document.text()?);
        let kind = Kind::of(path, self.context)?;
        Some(Spot { authoring: self, kind, path, text, offset: text.offset(position) })
    }

    /// Puts in the buffer of each open file that is in `saved`, or that `belongs` there.
    fn with_buffers(self, mut saved: Saved, belongs: impl Fn(&Path) -> bool) -> Saved {
        for document in self.documents.0.values() {
            let Some((path, text)) = document.path.as_deref().zip(document.text()) else {
                continue;
            };
            let name = path.strip_prefix(&saved.base).ok().and_then(Path::to_str);
            if let Some(name) = name.filter(|name| saved.files.contains_key(*name) || belongs(path))
            {
                saved.files.insert(name.to_owned(), text.as_str().into());
            }
        }
        saved
    }

    fn read(self, path: &Path) -> Option<Text> {
        if let Some(document) = self.documents.at(path) {
            return document.text().cloned();
        }
        Text::on_disk(path)
    }

    fn uri(self, path: &Path) -> Option<Url> {
        let open = self.documents.at(path).map(|document| document.uri.clone());
        open.or_else(|| Url::from_file_path(path).ok())
    }

    /// What the cases in the test file at `path` run.
    fn flows_under_test<'p>(self, path: &'p Path) -> Option<Flows<'p>> {
        let (root, catalogue) = (path.ancestors().nth(3)?, &self.context.catalogue);
        let is_flow = |path: &Path| Kind::of(path, self.context) == Some(Kind::Flow);
        let files = self.with_buffers(Saved::workspace(root), is_flow).files;
        let saved = nav_engine::Set::load_flows(files, catalogue);
        Some(Flows { root, saved, builtins: builtins::set(catalogue) })
    }
}

/// The names in `folder` that end in `suffix`, hidden ones apart.
fn names_in(folder: &Path, suffix: &str) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.ends_with(suffix) && !name.starts_with('.')).collect()
}
