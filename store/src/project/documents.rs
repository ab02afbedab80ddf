//! Tasks, SOPs, system docs and markers as they are on disk now, without reading those that are
//! unchanged.

use std::borrow::Cow;
use std::collections::HashMap;

use nav_engine::mask;
use serde::{Deserialize, Serialize};

use super::cache::{self, Stamp};
use super::folder::{Depth, Listed, stem};
use super::tasks::{self, TaskStatus};
use super::{Project, markdown, markers, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Kind {
    Task,
    Sop,
    System,
    Marker,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Task, Self::Sop, Self::System, Self::Marker];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Task => tasks::TASKS,
            Self::Sop => ".agent/sops",
            Self::System => ".agent/system",
            Self::Marker => markers::MARKERS,
        }
    }

    /// Its key under the graph's `nodes`.
    pub fn bucket(self) -> &'static str {
        match self {
            Self::Task => "tasks",
            Self::Sop => "sops",
            Self::System => "system",
            Self::Marker => "markers",
        }
    }

    /// What the graph calls the document at `path`.
    pub fn id(self, path: &str) -> Cow<'_, str> {
        match self {
            Self::Task => tasks::id_of(path).into(),
            Self::Sop => format!("SOP-{}", stem(path).replace('-', "_")).into(),
            Self::System | Self::Marker => stem(path).into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Document<'a> {
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    pub stamp: Stamp,
    is_settled: bool,
    #[serde(borrow)]
    pub title: Cow<'a, str>,
    pub status: TaskStatus,
    /// The run of words in its title and file name.
    #[serde(borrow)]
    pub heading: Cow<'a, str>,
    /// Every word in it, once.
    #[serde(borrow)]
    pub words: Cow<'a, str>,
}

impl Project {
    /// The tasks that are not archived, without their words.
    pub(super) fn with_task_heads<T>(&self, use_them: impl FnOnce(&[Document]) -> T) -> T {
        let file = self.cache.read("task-heads");
        let listed = self.list(tasks::TASKS, Depth::Top);
        use_them(&self.refresh("task-heads", &file, listed, false))
    }

    pub(super) fn with_documents<T>(
        &self,
        kind: Kind,
        use_them: impl FnOnce(&[Document]) -> T,
    ) -> T {
        let listed = self.list(kind.folder(), Depth::All);
        let file = self.cache.read(kind.bucket());
        use_them(&self.refresh(kind.bucket(), &file, listed, true))
    }

    fn refresh<'a>(
        &self,
        name: &str,
        file: &'a [u8],
        listed: Vec<Listed>,
        with_words: bool,
    ) -> Vec<Document<'a>> {
        let cached: Vec<Document> = cache::decode(file).unwrap_or_default();
        let is_current = |document: &Document, listed: &Listed| {
            document.is_settled
                && document.stamp == Stamp::of(&listed.metadata)
                && document.path == listed.path
        };
        // A folder that has not changed lists its files in the same order.
        if cached.len() == listed.len() && cached.iter().zip(&listed).all(|(a, b)| is_current(a, b))
        {
            return cached;
        }
        let (known, mut has_news) = (cached.len(), false);
        let mut cached: HashMap<_, _> =
            cached.into_iter().map(|it| (it.path.clone(), it)).collect();
        let current = listed.into_iter().filter_map(|listed| {
            cached.remove(listed.path.as_str()).filter(|old| is_current(old, &listed)).or_else(
                || self.read_document(listed, with_words).inspect(|new| has_news |= new.is_settled),
            )
        });
        let documents: Vec<_> = current.collect();
        if has_news || documents.len() != known {
            self.cache.write(name, &cache::encode(&documents));
        }
        documents
    }

    fn read_document(&self, listed: Listed, with_words: bool) -> Option<Document<'static>> {
        let stamp = Stamp::of(&listed.metadata);
        let is_settled = stamp.is_settled();
        let text = self.tolerate(self.text(&listed.path))??;
        let name = stem(&listed.path);
        let title = mask::text(markdown::title(&text).unwrap_or(name)).into_owned();
        let (heading, words) = match with_words {
            true => (
                words::run(&format!("{title} {name}")),
                words::distinct(&format!("{name} {}", mask::text(&text))),
            ),
            false => Default::default(),
        };
        Some(Document {
            stamp,
            is_settled,
            title: title.into(),
            status: TaskStatus::of(&text),
            heading: heading.into(),
            words: words.into(),
            path: listed.path.into(),
        })
    }
}
