//! The phases, `workflow/state`, that a flow can match.

use super::Workflow;
use crate::definition::Syntax;
use crate::matching::{Glob, Regex};
use crate::{Setting, suggest};

#[derive(Default)]
pub struct Phases {
    open: Vec<String>,
    /// An instance in a terminal state has finished, and so is in no phase.
    terminal: Vec<String>,
}

impl Phases {
    pub fn of<'w>(workflows: impl IntoIterator<Item = &'w Workflow>) -> Self {
        let mut phases = Self::default();
        for workflow in workflows {
            for (name, state) in &workflow.states {
                let list = if state.terminal { &mut phases.terminal } else { &mut phases.open };
                list.push(format!("{}/{name}", workflow.id));
            }
        }
        phases
    }

    /// If a valid `pattern` matches none of them, why that may be.
    pub fn miss(&self, syntax: Syntax, pattern: &str) -> Option<String> {
        let matches: Box<dyn Fn(&String) -> bool> = match syntax {
            Syntax::Glob => {
                let (glob, setting) = (Glob::parse(pattern).ok()?, Setting::default());
                Box::new(move |phase| glob.borrowed().matches(phase, &setting, true))
            }
            Syntax::Regex => {
                let regex = Regex::parse(pattern).ok()?;
                Box::new(move |phase| !matches!(regex.find(pattern, phase), Ok(None)))
            }
            Syntax::Shell => return None,
        };
        if self.open.iter().any(&matches) {
            return None;
        }
        if let Some(end) = self.terminal.iter().find(|phase| matches(phase)) {
            return Some(format!("`{end}` is terminal, and a finished instance has no phase"));
        }
        let shorter =
            self.open.iter().filter_map(|phase| phase.split_once('/')).flat_map(|(id, state)| {
                [format!("*/{state}"), format!("{id}/*"), state.to_owned()]
            });
        let shorter: Vec<_> = shorter.collect();
        let whole = || self.open.iter().map(String::as_str);
        let nearest = suggest::nearest(pattern, whole().chain(shorter.iter().map(String::as_str)));
        Some(match nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if self.open.is_empty() => "no workflow here has a phase".to_owned(),
            None => suggest::hint(pattern, whole())
                .unwrap_or_else(|| "a phase is `WORKFLOW/STATE`".to_owned()),
        })
    }
}
