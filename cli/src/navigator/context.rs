//! What a new session is told of its project, cut by priority to fit.

use nav_engine::value::prefix;
use nav_store::project::{GraphState, Marker, Memory, Project, Task};
use nav_store::sources::navigator::Config;

use crate::host::gates;

const MOST_TASKS: usize = 20;
const MEMORY_BYTES: usize = 400;
const TITLE_BYTES: usize = 120;

/// Less of a section than this is not worth its heading.
const LEAST_BYTES: usize = 120;

pub struct Section {
    heading: String,
    text: String,
    /// Where the rest can be read, if it has to be cut.
    rest: String,
    /// What it is sure of before any later section gets anything, in hundredths of the room.
    share: usize,
}

impl Section {
    pub fn new(heading: impl Into<String>, text: &str, rest: &str, share: usize) -> Self {
        let (text, rest) = (text.trim().to_owned(), rest.to_owned());
        Self { heading: heading.into(), text, rest, share }
    }

    fn whole(&self) -> String {
        format!("## {}\n{}\n\n", self.heading, self.text)
    }

    fn within(&self, room: usize) -> String {
        let whole = self.whole();
        if whole.len() <= room {
            return whole;
        }
        let mark = format!("\n[cut; the rest is in {}]\n\n", self.rest);
        let Some(room) = room.checked_sub(mark.len()).filter(|room| *room >= LEAST_BYTES) else {
            return String::new();
        };
        let kept = prefix(&whole, room);
        let at_line = kept.rfind('\n').filter(|end| *end > room * 3 / 4);
        format!("{}{mark}", &kept[..at_line.unwrap_or(kept.len())])
    }
}

/// Each of `sections` gets its share first, so that no long one crowds out the rest. What is left
/// goes to them in order.
pub fn fitted(mut sections: Vec<Section>, room: usize) -> String {
    sections.retain(|section| !section.text.is_empty());
    let (mut given, mut left) = (vec![0; sections.len()], room);
    for is_first_round in [true, false] {
        for (section, given) in sections.iter().zip(&mut given) {
            let most = if is_first_round { room * section.share / 100 } else { room };
            let more = section.whole().len().min(most).saturating_sub(*given).min(left);
            (*given, left) = (*given + more, left - more);
        }
    }
    let texts = sections.iter().zip(given).map(|(section, given)| section.within(given));
    texts.collect::<String>().trim_end().to_owned()
}

/// With `is_resumed`, the marker matters most.
pub fn of_project(
    project: &Project,
    config: &Config,
    marker: Option<&Marker>,
    is_resumed: bool,
    room: usize,
) -> String {
    let mut sections = Vec::new();
    if includes(config, "config") {
        sections.push(Section::new("Config", &settings(config), ".agent/.nav-config.json", 6));
    }
    if includes(config, "tasks") {
        sections.push(Section::new("Open tasks", &open_tasks(project), ".agent/tasks/", 20));
    }
    if includes(config, "graph") && config.knowledge_graph.enabled {
        sections.push(Section::new(
            "Knowledge",
            &knowledge(project, config),
            "`nav memory list`",
            20,
        ));
    }
    if let Some(task) = project.task_in_progress().filter(|_| includes(config, "tasks")) {
        let text = project.task_text(task).unwrap_or_default();
        sections.push(Section::new(
            format!("Task in progress: {}", task.path),
            &text,
            &task.path,
            22,
        ));
    }
    if let Some(Marker { path, text, .. }) = marker {
        let section = Section::new(format!("Active marker: {path}"), text, path, 18);
        sections.insert(if is_resumed { 0 } else { sections.len() }, section);
    }
    if let Some(index) = project.index().filter(|_| includes(config, "navigator")) {
        let path = ".agent/DEVELOPMENT-README.md";
        sections.push(Section::new(format!("Index: {path}"), &index, path, 10));
    }
    if let Some(profile) = project.profile().filter(|_| includes(config, "profile")) {
        sections.push(Section::new(
            "The Captain's profile",
            &profile,
            ".agent/.user-profile.json",
            4,
        ));
    }
    fitted(sections, room)
}

pub fn includes(config: &Config, section: &str) -> bool {
    config.session_start_hook.include_sections.iter().any(|name| name.eq_ignore_ascii_case(section))
}

fn settings(config: &Config) -> String {
    let on: Vec<_> = gates::features(config).filter(|(_, is_on)| *is_on).map(|it| it.0).collect();
    let on: Vec<_> = on.iter().map(|key| key.trim_end_matches(".enabled")).collect();
    let Config { task_prefix, project_management, .. } = config;
    format!(
        "Task prefix {task_prefix}; project management: {project_management}. On: {}.",
        on.join(", ")
    )
}

fn open_tasks(project: &Project) -> String {
    let line = |task: &Task| {
        let file = task.path.rsplit('/').next().unwrap_or_default();
        format!("- {} [{}] {file}\n", prefix(&task.title, TITLE_BYTES), task.status)
    };
    let mut lines: String = project.open_tasks().take(MOST_TASKS).map(line).collect();
    match project.open_tasks().count() {
        0 => lines.push_str("None."),
        count @ ..=MOST_TASKS => lines.push_str(&format!("({count} in .agent/tasks/)")),
        count => lines.push_str(&format!("({} more in .agent/tasks/)", count - MOST_TASKS)),
    }
    lines
}

fn knowledge(project: &Project, config: &Config) -> String {
    let graph = project.graph_health();
    let mut text = match graph.state {
        GraphState::Sound => {
            format!(
                "Graph: {} nodes, {} edges, {} memories.\n",
                graph.nodes, graph.edges, graph.memories
            )
        }
        GraphState::Missing | GraphState::Damaged(_) => String::new(),
    };
    if config.knowledge_graph.auto_surface_relevant {
        let found = project.session_memories(config.knowledge_graph.max_session_memories);
        for (title, memories) in [("Relevant", found.relevant), ("Recent", found.recent)] {
            if !memories.is_empty() {
                text += &format!("{title} memories:\n{}\n", memory_lines(&memories, usize::MAX));
            }
        }
    }
    text
}

/// One a line, as many as fit in `room`.
pub fn memory_lines(memories: &[Memory], mut room: usize) -> String {
    let line = |memory: &Memory| {
        let mut line =
            format!("- {} [{}]", crate::hook::fit(memory.to_string(), MEMORY_BYTES), memory.id);
        let parts = [
            ("contradiction", &memory.contradiction),
            ("separation", &memory.separation),
            ("principle", &memory.principle),
        ];
        for (label, text) in parts {
            line.extend(
                text.iter().map(|text| format!("; {label}: {}", prefix(text, TITLE_BYTES))),
            );
        }
        line
    };
    let fits = |line: &String| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
    memories.iter().map(line).filter(fits).collect::<Vec<_>>().join("\n")
}
