//! The five answers that need no model.

use nav_store::project::{GraphState, Project};
use nav_store::session::{Deed, Progress};
use nav_store::sources::navigator::{Config, Tier1Rules};

use crate::host::gates;
use crate::ui::escape_lines;

const WIDTH: usize = 60;
const INSIDE: usize = WIDTH - 4;
const MARKERS_SHOWN: usize = 10;

/// The major version of Navigator whose config `nav` reads.
const NAVIGATOR: &str = "7";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Card {
    Stats,
    Features,
    Markers,
    GraphHealth,
    Version,
}

/// What the cards are drawn from.
pub struct Sources<'a> {
    pub project: &'a Project,
    pub config: &'a Config,
    pub progress: &'a Progress,
    pub deeds: &'a [Deed],
}

impl Card {
    /// The card that `prompt` is the command for, unless its rule is off.
    pub fn named(prompt: &str, rules: &Tier1Rules) -> Option<Self> {
        let all = [
            (Self::Stats, rules.nav_stats),
            (Self::Features, rules.show_features),
            (Self::Markers, rules.list_markers),
            (Self::GraphHealth, rules.graph_health),
            (Self::Version, rules.nav_version),
        ];
        let is_meant = |card: Self| card.command().eq_ignore_ascii_case(prompt);
        all.into_iter().find_map(|(card, is_on)| (is_on && is_meant(card)).then_some(card))
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Stats => "nav stats",
            Self::Features => "show features",
            Self::Markers => "list markers",
            Self::GraphHealth => "graph health",
            Self::Version => "nav version",
        }
    }

    pub fn draw(self, sources: &Sources<'_>) -> String {
        let lines = match self {
            Self::Stats => stats(sources),
            Self::Features => gates::features(sources.config)
                .map(|(key, is_on)| format!("{} {key}", if is_on { "on " } else { "off" }))
                .collect(),
            Self::Markers => markers(sources.project),
            Self::GraphHealth => graph_health(sources.project),
            Self::Version => version(sources.config),
        };
        let footer = "0 tokens · reply \"ask claude\" to ask the model instead";
        let body = lines.iter().map(String::as_str).chain(["", footer]).flat_map(wrapped);
        let body: String = body.map(|line| format!("│ {line:<INSIDE$} │\n")).collect();
        let (title, inner) = (format!("─ {} ", self.command()), WIDTH - 2);
        format!("╭{title:─<inner$}╮\n{body}╰{:─<inner$}╯", "")
    }
}

fn row(label: &str, value: impl ToString) -> String {
    format!("{label:<22}{}", value.to_string())
}

fn wrapped(line: &str) -> Vec<String> {
    let characters: Vec<char> = escape_lines(line).replace(['\n', '\t'], " ").chars().collect();
    let mut lines: Vec<String> = characters.chunks(INSIDE).map(String::from_iter).collect();
    lines.resize(lines.len().max(1), String::new());
    lines
}

fn stats(Sources { project, progress, deeds, .. }: &Sources<'_>) -> Vec<String> {
    let graph = project.graph_health();
    let mut lines = vec![
        row("Nodes", graph.nodes),
        row("Edges", graph.edges),
        row("Memories", graph.memories),
        row("Markers", project.marker_names().len()),
        row("Open tasks", project.open_tasks().count()),
        row("Reads last turn", deeds.iter().filter(|deed| **deed == Deed::Read).count()),
        row("Zero-token answers", progress.answers + 1),
        row("Flow errors", progress.errors),
    ];
    if matches!(graph.state, GraphState::Damaged(_)) {
        lines.push("The graph is damaged; see \"graph health\".".to_owned());
    }
    lines
}

fn markers(project: &Project) -> Vec<String> {
    let names = project.marker_names();
    let last = names.iter().skip(names.len().saturating_sub(MARKERS_SHOWN)).cloned();
    [row("Markers", names.len())].into_iter().chain(last).collect()
}

fn graph_health(project: &Project) -> Vec<String> {
    let graph = project.graph_health();
    let known = |text: Option<String>| text.unwrap_or_else(|| "unknown".to_owned());
    match graph.state {
        GraphState::Missing => {
            vec!["There is no graph yet.".into(), "To create one, run `nav memory rebuild`.".into()]
        }
        GraphState::Damaged(why) => {
            vec![
                "The graph is damaged:".into(),
                why,
                "To mend it, run `nav memory rebuild`.".into(),
            ]
        }
        GraphState::Sound => vec![
            row("Version", known(graph.version)),
            row("Last update", known(graph.last_updated)),
            row("Nodes", graph.nodes),
            row("Edges", graph.edges),
            row("Memories", graph.memories),
            row("Tasks", graph.tasks),
            row("Indexed concepts", graph.concepts),
            row("Memories not indexed", graph.unindexed_memories),
        ],
    }
}

fn version(config: &Config) -> Vec<String> {
    let drift = match config.version.as_deref().and_then(|version| version.split('.').next()) {
        Some(major) if major != NAVIGATOR => format!("nav reads Navigator {NAVIGATOR}'s keys"),
        _ => "none".to_owned(),
    };
    vec![
        row("nav", env!("CARGO_PKG_VERSION")),
        row("Config", config.version.as_deref().unwrap_or("no version")),
        row("Drift", drift),
    ]
}
