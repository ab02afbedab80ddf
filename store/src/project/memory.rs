//! One memory, as a node of the graph and as a file.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::stem;
use super::graph::{KNOWLEDGE, strings, text_in};
use super::markdown::{self, one_line, shortened};

pub(super) const MEMORIES: &str = ".agent/knowledge/memories";

pub(super) const USUAL_CONFIDENCE: f64 = 0.9;

pub(super) const SUMMARY_KEYS: &[&str] = &["summary", "label", "title"];

const TITLE_BYTES: usize = 80;

/// Opens the footer of a memory's file.
const RULE: &str = "\n---\n";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MemoryType {
    Pattern,
    Pitfall,
    Decision,
    #[default]
    Learning,
}

impl MemoryType {
    pub const ALL: [Self; 4] = [Self::Pattern, Self::Pitfall, Self::Decision, Self::Learning];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pattern => "pattern",
            Self::Pitfall => "pitfall",
            Self::Decision => "decision",
            Self::Learning => "learning",
        }
    }
}

impl fmt::Display for MemoryType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for MemoryType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let singular = name.trim().trim_end_matches(['s', 'S']);
        (Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(singular)))
            .ok_or_else(|| "a memory is a pattern, pitfall, decision or learning".to_owned())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: MemoryType,
    pub summary: String,
    /// Its file, if it has one.
    pub path: Option<String>,
    pub confidence: f64,
    pub concepts: Vec<String>,
    pub created: Option<String>,
    pub contradiction: Option<String>,
    pub separation: Option<String>,
    pub principle: Option<String>,
    pub resolved: bool,
    pub superseded_by: Option<String>,
}

#[derive(Serialize)]
struct Node<'a> {
    #[serde(rename = "type")]
    kind: MemoryType,
    summary: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    confidence: f64,
    concepts: &'a [String],
    #[serde(flatten)]
    rest: indexmap::IndexMap<&'static str, Value>,
}

pub(super) fn id_for(number: u64) -> String {
    format!("mem-{number:03}")
}

/// The 12 of `mem-012` and of `mem-012-slug`.
pub(super) fn number_of(id: &str) -> Option<u64> {
    let number: u32 = id.strip_prefix("mem-")?.split('-').next()?.parse().ok()?;
    Some(number.into())
}

/// A memory's path as its node gives it.
pub(super) fn node_path(path: &str) -> &str {
    path.strip_prefix(KNOWLEDGE).map_or(path, |rest| rest.trim_start_matches('/'))
}

impl Memory {
    /// Whether it is still to be recalled.
    pub fn is_live(&self) -> bool {
        !self.resolved && self.superseded_by.is_none()
    }

    pub(super) fn usual_path(&self) -> String {
        format!("{MEMORIES}/{}s/{}.md", self.kind, self.id)
    }

    /// Its `path` is left for the caller, who knows which files there are.
    pub(super) fn from_node(id: &str, node: &Value) -> Self {
        let text = |keys: &[&str]| text_in(node, keys).map(one_line);
        let confidence = node["confidence"].as_f64().unwrap_or(USUAL_CONFIDENCE);
        Self {
            id: id.to_owned(),
            kind: text(&["type"]).and_then(|name| name.parse().ok()).unwrap_or_default(),
            summary: text(SUMMARY_KEYS).unwrap_or_default(),
            path: None,
            confidence: (if confidence > 1.0 { confidence / 100.0 } else { confidence })
                .clamp(0.0, 1.0),
            concepts: strings(&node["concepts"]),
            created: text(&["created"]),
            contradiction: text(&["contradiction"]),
            separation: text(&["separation"]),
            principle: text(&["principle"]),
            resolved: node["resolved"] == true || text(&["resolved"]).is_some(),
            superseded_by: text(&["superseded_by"]),
        }
    }

    pub(super) fn to_node(&self) -> impl Serialize {
        let texts = [
            ("created", &self.created),
            ("last_validated", &self.created),
            ("contradiction", &self.contradiction),
            ("separation", &self.separation),
            ("principle", &self.principle),
            ("superseded_by", &self.superseded_by),
        ];
        let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.clone()?.into())));
        Node {
            kind: self.kind,
            summary: &self.summary,
            path: self.path.as_deref().map(node_path),
            confidence: self.confidence,
            concepts: &self.concepts,
            rest: texts.chain(self.resolved.then_some(("resolved", true.into()))).collect(),
        }
    }

    /// `None` for a file that is neither named nor headed like a memory.
    pub(super) fn from_file(path: &str, text: &str) -> Option<Self> {
        let heading = markdown::title(text).unwrap_or_default();
        let typed =
            heading.split_once(':').and_then(|(kind, title)| Some((kind.parse().ok()?, title)));
        let number = number_of(stem(path));
        if typed.is_none() && number.is_none() {
            return None;
        }
        let mut folders = path.split('/');
        let (kind, title) = typed.unwrap_or_else(|| {
            (folders.clone().find_map(|name| name.parse().ok()).unwrap_or_default(), heading)
        });
        let field = |name: &str| footer_field(text, name);
        let percent =
            field("Confidence").and_then(|it| it.trim_end_matches('%').parse::<f64>().ok());
        let concepts = field("Concepts").unwrap_or_default();
        let concepts = concepts.split(',').map(str::trim).filter(|name| !name.is_empty());
        Some(Self {
            id: number.map_or_else(|| stem(path).to_owned(), id_for),
            kind,
            summary: summary_in(text).or(Some(one_line(title))).filter(|it| !it.is_empty())?,
            path: Some(path.to_owned()),
            confidence: (percent.filter(|it| (0.0..=100.0).contains(it)))
                .map_or(USUAL_CONFIDENCE, |percent| percent / 100.0),
            concepts: concepts.map(str::to_owned).collect(),
            created: field("Captured"),
            contradiction: field("Contradiction"),
            separation: field("Separation"),
            principle: field("Principle"),
            resolved: field("Resolved").is_some()
                || folders.any(|name| matches!(name, "archive" | "archived" | "resolved")),
            superseded_by: field("Superseded by"),
        })
    }

    /// All that its node holds is in the file too, so the graph can be rebuilt.
    pub(super) fn to_file(&self, details: Option<&str>) -> String {
        let (initial, rest) = self.kind.name().split_at(1);
        let (title, summary) = (shortened(&self.summary, TITLE_BYTES), &self.summary);
        let mut text =
            format!("# {}{rest}: {title}\n\n## Summary\n{summary}\n", initial.to_uppercase());
        text.extend(details.map(|details| format!("\n## Details\n{details}\n")));
        text.push_str(RULE);
        let fields = [
            ("Captured", self.created.clone()),
            ("Confidence", Some(format!("{:.0}%", self.confidence * 100.0))),
            ("Concepts", Some(self.concepts.join(", ")).filter(|it| !it.is_empty())),
            ("Contradiction", self.contradiction.clone()),
            ("Separation", self.separation.clone()),
            ("Principle", self.principle.clone()),
            ("Resolved", self.resolved.then(|| "yes".to_owned())),
            ("Superseded by", self.superseded_by.clone()),
        ];
        for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            let _ = writeln!(text, "**{name}**: {value}");
        }
        text
    }
}

pub(super) fn footer_field(text: &str, name: &str) -> Option<String> {
    let footer = text.rsplit_once(RULE).map_or(text, |(_, footer)| footer);
    let value = footer.lines().rev().find_map(|line| markdown::field(line, name));
    value.map(one_line).filter(|value| !value.is_empty())
}

/// A memory's file with more details, above its footer.
pub(super) fn with_details(text: &str, details: &str) -> String {
    let newline = markdown::newline(text);
    let (body, footer) =
        text.split_at(text.rfind(&RULE.replace('\n', newline)).unwrap_or(text.len()));
    let section = markdown::prose(body).filter(|(_, line)| line.starts_with("## ")).last();
    let heading = if section.is_some_and(|it| it.1 == "## Details") { "" } else { "## Details\n" };
    markdown::appended(body, &format!("{heading}{details}")) + footer
}

/// The first paragraph under `## Summary`.
pub(super) fn summary_in(text: &str) -> Option<String> {
    let lines =
        text.lines().map(str::trim).skip_while(|line| !line.eq_ignore_ascii_case("## summary"));
    let lines = lines.skip(1).skip_while(|line| line.is_empty());
    let paragraph = lines.take_while(|line| !line.is_empty() && !line.starts_with("## "));
    Some(one_line(&paragraph.collect::<Vec<_>>().join(" "))).filter(|summary| !summary.is_empty())
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.name().to_uppercase();
        write!(f, "{kind}: \"{}\" ({:.0}%)", self.summary, self.confidence * 100.0)
    }
}
