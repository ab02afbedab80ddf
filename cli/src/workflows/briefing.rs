//! Tells an agent whose context is new where its workflows stand.

use nav_store::instances::Instance;

use super::library::{check_trust, instances_at};
use super::{Start, unreadable};
use crate::host::Site;

/// One text for each unfinished instance that may go on, the most recently advanced first.
pub fn of(site: &Site) -> Vec<String> {
    let Some(store) = instances_at(site) else { return Vec::new() };
    let mut briefings = Vec::new();
    for id in store.unfinished_ids().unwrap_or_default() {
        match store.read(&id) {
            Ok(Some(instance))
                if instance.last.end.is_none() && check_trust(site, &instance).is_ok() =>
            {
                briefings.push((instance.last.at, of_instance(&instance)));
            }
            Ok(_) => {}
            Err(damage) => {
                briefings.push((0, format!("[nav workflow {id}] {}", unreadable(&damage).message)))
            }
        }
    }
    briefings.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    briefings.into_iter().map(|(_, text)| text).collect()
}

fn of_instance(instance: &Instance) -> String {
    let Instance { origin, last, .. } = instance;
    let mut lines = vec![format!(
        "[nav workflow {}] It is under way in this worktree, in the state `{}`. Its workflowId, \
         for the flowgate tools, is {}.",
        origin.definition, last.state, origin.id
    )];
    match Start::of(instance) {
        Ok(start) => {
            let at = start.position(instance);
            let [goal, guidance] = start.workflow.briefing(at);
            let names: Vec<_> = start.workflow.offered(at).map(|(name, _)| name).collect();
            lines.extend(goal.map(|goal| format!("Goal: {goal}")));
            lines.extend(guidance.map(|guidance| format!("Guidance: {guidance}")));
            lines.extend((!names.is_empty()).then(|| format!("Transitions: {}", names.join(", "))));
            lines.extend(start.workflow.stall(at).map(|stall| format!("Stalled: {stall}")));
        }
        Err(rejection) => lines.push(rejection.message),
    }
    lines.join("\n")
}
