//! Navigator's host inputs, by name.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Once;

use nav_engine::Event;
use nav_engine::flow::ACTION_TEXT_BYTES;
use nav_store::project::{MemoryType, Query};
use nav_store::session::{Brief, Session, Speaker};
use nav_store::sources::navigator::Config;
use serde_json::Value;

use super::cards::Sources;
use super::context::{self, Section, memory_lines};
use super::prompt::{Awaited, Kind, Prompt};
use super::{Facts, completion, listed};
use crate::hook::fit;
use crate::host::catalogue::{CONTEXT_BYTES, MESSAGE};

/// Of the room for context, this is left for a flow's own words around an input.
const FRAME_BYTES: usize = 1200;

/// The room where the host names none.
const USUAL_BYTES: usize = 9500;

const RECALLED: usize = 5;
const RESOLUTIONS: usize = 3;
const MOST_FILES: usize = 30;

/// The input needs `workspace.dirty_files`, which has not been collected.
pub struct Unready;

pub fn is_input(name: &str) -> bool {
    let groups = ["completion.", "intent.", "loop.", "navigator.", "project.", "prompt."];
    groups.iter().any(|group| name.starts_with(group))
        || matches!(name, "session.has_context" | "session.summary")
}

/// The inputs of a flow test that follow from its event and `config`, in a session with no past.
pub fn staged<'n>(
    event: &Event,
    config: &Config,
    names: impl Iterator<Item = &'n str>,
) -> BTreeMap<String, Value> {
    let text = |field| event.field(field).and_then(Value::as_str).unwrap_or_default();
    let is_prompt = event.trigger() == MESSAGE && text("author") == "captain";
    let prompt = is_prompt.then(|| Prompt::read(text("text"), config, Awaited::default()));
    let value = |name: &str| match name {
        "intent.waiting" | "session.has_context" | "session.headless" => Some(false.into()),
        "completion.signalled" => Some(completion::has_exit_signal(text("text")).into()),
        _ => setting(config, name).or_else(|| prompt.as_ref()?.input(name)),
    };
    names.filter_map(|name| Some((name.to_owned(), value(name)?))).collect()
}

fn setting(config: &Config, name: &str) -> Option<Value> {
    let Config { brief_hook, compact_hook, loop_mode, .. } = config;
    Some(match name.strip_prefix("navigator.")? {
        "ambiguity_threshold" => brief_hook.ambiguity_threshold.0.into(),
        "append_post_compact_summary" => compact_hook.append_post_compact_summary.into(),
        "contradiction_field" => brief_hook.contradiction_field.into(),
        "exit_requires_explicit_signal" => loop_mode.exit_requires_explicit_signal.into(),
        "never_pause_on_stagnation" => loop_mode.never_pause_on_stagnation.into(),
        "show_status_block" => loop_mode.show_status_block.into(),
        "stagnation_threshold" => loop_mode.stagnation_threshold.get().into(),
        _ => return None,
    })
}

impl Facts<'_> {
    pub fn input(&self, name: &str) -> Result<Option<Value>, Unready> {
        Ok(match name.split_once('.').unwrap_or_default() {
            ("completion", key) => self.of_completion(key)?,
            ("loop", key) => self.of_loop(key)?,
            ("intent", "waiting") => Some(self.brief_waits().into()),
            ("intent", _) => self.progress().brief.as_ref().map(|brief| record(brief).into()),
            ("navigator", _) => setting(self.config(), name),
            ("project", key) => self.of_project(key).map(Value::from),
            ("prompt", _) => self.prompt().and_then(|prompt| prompt.input(name)),
            (_, "has_context") => Some(self.progress().has_context.into()),
            _ => Some(self.summary()?.into()),
        })
    }

    fn of_completion(&self, key: &str) -> Result<Option<Value>, Unready> {
        let seen = || self.seen();
        Ok(match key {
            "signalled" => Some(completion::has_exit_signal(self.field("text")).into()),
            // Git is asked only if the calls themselves leave it open.
            "mutated" if !seen().written.is_empty() || seen().has_committed => Some(true.into()),
            "mutated" => Some((seen().has_run && !self.completion()?.changed.is_empty()).into()),
            "tests_passing" => Some(seen().tests_pass().into()),
            "count" => Some(self.completion()?.indicators(true).len().into()),
            "unmet" => Some(listed(&self.completion()?.indicators(false)).into()),
            "tasks" => {
                let paths = self.completed_tasks().into_iter().map(|task| task.path);
                paths.reduce(|all, path| all + "\n" + &path).map(Value::from)
            }
            "titles" => {
                let titles = self.completed_tasks().into_iter().map(|task| task.title);
                titles.reduce(|all, title| all + "; " + &title).map(Value::from)
            }
            _ => self.completion()?.indicator(key).map(Value::from),
        })
    }

    fn of_loop(&self, key: &str) -> Result<Option<Value>, Unready> {
        let Some(run) = self.running_loop() else { return Ok(None) };
        Ok(Some(match key {
            "goal" => run.goal.as_str().into(),
            "iteration" => (run.done + 1).into(),
            "max_iterations" => run.most.into(),
            "phase" => self.completion()?.phase.into(),
            "stagnation" => self.standing()?.1.into(),
            _ => {
                let found = self.completion()?;
                let own = completion::own_progress(self.field("text"));
                let own = own.map(|own| format!("{own}; ")).unwrap_or_default();
                let (met, unmet) = (found.indicators(true), found.indicators(false));
                let lines = [
                    "NAVIGATOR_STATUS".to_owned(),
                    format!("Phase: {} (INIT → RESEARCH → IMPL → VERIFY → COMPLETE)", found.phase),
                    format!("Iteration: {}/{}", run.done + 1, run.most),
                    format!("Progress: {own}{}", found.summary),
                    format!("Indicators: {} (unmet: {})", listed(&met), listed(&unmet)),
                    format!(
                        "Stagnation: {}/{}",
                        self.standing()?.1,
                        self.config().loop_mode.stagnation_threshold
                    ),
                ];
                lines.join("\n").into()
            }
        }))
    }

    fn of_project(&self, key: &str) -> Option<String> {
        let (project, config) = (self.project()?, self.config());
        // Only the hook gives this, and only its short life makes small pages costly.
        if self.occasion.given(CONTEXT_BYTES).is_some() {
            static ROOM_FOR_THE_GRAPH: Once = Once::new();
            ROOM_FOR_THE_GRAPH.call_once(crate::system::expect_megabytes);
        }
        let kind = || self.prompt().map(|prompt| &prompt.kind);
        let recalled = |recall: &dyn Fn(&str) -> Vec<_>| {
            let found = config.knowledge_graph.enabled.then(|| recall(self.field("text")))?;
            let lines =
                memory_lines(&found, config.brief_hook.memory_budget_chars.min(self.room() / 3));
            Some(lines).filter(|lines| !lines.is_empty())
        };
        match (key, kind()) {
            ("context", _) => {
                let budget = config.session_start_hook.char_budget.saturating_sub(FRAME_BYTES);
                let is_resumed = matches!(self.field("source"), "resume" | "compact");
                Some(context::of_project(
                    project,
                    config,
                    self.marker(),
                    is_resumed,
                    budget.min(self.room()),
                ))
            }
            ("card", Some(Kind::Card(card))) => {
                let deeds: Vec<_> = self.session.iter().flat_map(Session::deeds).collect();
                Some(card.draw(&Sources {
                    project,
                    config,
                    progress: self.progress(),
                    deeds: &deeds,
                }))
            }
            ("knowledge", Some(Kind::Query { topic, only_pitfalls })) => {
                let only = only_pitfalls.then_some(MemoryType::Pitfall);
                let found = project.search(&Query { only, ..Query::new(topic) });
                Some(fit(found.to_string(), self.room()))
            }
            ("memories", Some(_)) => recalled(&|text| project.recall(text, RECALLED)),
            ("resolutions", Some(_)) => recalled(&|text| project.resolutions(text, RESOLUTIONS)),
            _ => None,
        }
    }

    /// How much of one input can reach the model whole.
    fn room(&self) -> usize {
        let given = self.occasion.given(CONTEXT_BYTES).and_then(Value::as_u64);
        let room = given.map_or(USUAL_BYTES, |bytes| bytes as usize).min(ACTION_TEXT_BYTES);
        room.saturating_sub(FRAME_BYTES).max(FRAME_BYTES / 2)
    }

    /// Where the session stands, for a marker.
    fn summary(&self) -> Result<String, Unready> {
        let (settings, progress) = (&self.config().compact_hook, self.progress());
        let mut sections = Vec::new();
        let mut add = |heading, text: &str, share| {
            sections.push(Section::new(heading, text, "the agent's transcript", share));
        };
        if let Some(task) = self.project().and_then(|project| project.task_in_progress()) {
            add("Task in progress", &format!("{} ({})", task.title, task.path), 5);
        }
        add("Loop goal", self.running_loop().map_or("", |run| &run.goal), 10);
        add("Intent", &progress.brief.as_ref().map(record).unwrap_or_default(), 20);
        add("Files changed in the last turn", &bullets(self.seen().written.iter()), 10);
        if settings.include_git_state {
            add("Not committed", &bullets(self.dirty()?.into_iter().flatten()), 10);
        }
        let conversation = self.session.as_ref().and_then(|session| session.conversation().ok());
        if let Some(conversation) = conversation.filter(|_| settings.include_transcript_summary) {
            let mut text = String::new();
            for turn in conversation.turns.iter().rev() {
                let author = if turn.author == Speaker::Captain { "Captain" } else { "Agent" };
                let _ = write!(text, "**{author}**: {}\n\n", turn.text);
            }
            add("Last exchanges, newest first", &text, 45);
        }
        Ok(context::fitted(sections, settings.char_budget.min(ACTION_TEXT_BYTES - FRAME_BYTES)))
    }
}

fn record(Brief { request, text, answer }: &Brief) -> String {
    let mut record = format!("Request: {request}");
    record.extend(text.iter().map(|text| format!("\n\nBrief:\n{text}")));
    record.extend(answer.iter().map(|answer| format!("\n\nThe Captain's answer: {answer}")));
    record
}

fn bullets<'p>(mut paths: impl Iterator<Item = &'p String>) -> String {
    let mut lines: String =
        paths.by_ref().take(MOST_FILES).map(|path| format!("- {path}\n")).collect();
    lines.extend(Some(paths.count()).filter(|more| *more > 0).map(|more| format!("- {more} more")));
    lines
}
