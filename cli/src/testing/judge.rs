//! Runs one case, and compares what came of it with what it expects.

use nav_engine::record::{Identity, Mode, Provenance, Record};
use nav_engine::run::{GivenInputs, Proposal};
use nav_engine::verdict::Verdict;
use nav_engine::{Flow, Run};
use nav_store::sources::navigator::Config;

use super::case::{Case, Effect, NONE, verdict_named};
use crate::navigator;

pub struct Judged<'f> {
    /// Of the enforced flows. `none` if none objects.
    pub verdict: String,
    /// Why the case fails. Empty if it passes.
    pub failures: Vec<String>,
    /// What the reader should know even if it passes.
    pub remarks: Vec<String>,
    /// The flow, node and port of each step.
    pub ports: Vec<(&'f str, String, String)>,
    /// If it fails, the runs that bear on that.
    pub runs: Vec<Record>,
}

/// `flows` must be in order of name.
pub fn judge<'f>(case: &Case, flows: &[&'f Flow], config: &Config) -> Judged<'f> {
    let (event, mut inputs) = case.stage();
    let named = flows.iter().flat_map(|flow| flow.host_inputs());
    inputs.extend(navigator::staged(&event, config, named));
    inputs.extend(case.given_inputs().into_iter().map(|(name, value)| (name, value.clone())));
    let mut inputs = GivenInputs(inputs);
    let (mut runs, mut failures, mut ports) = (Vec::new(), Vec::new(), Vec::new());
    for flow in flows.iter().filter(|flow| flow.trigger == event.trigger()) {
        let (name, mut run) = (flow.name.as_str(), Run::new(flow, &event));
        let ended = run.finish(&mut inputs, |node, question| {
            let answer = case.answers.get(name).and_then(|answers| answers.get(node));
            let answer = answer.ok_or_else(|| {
                format!("a decision was reached that has no answer: give `answers.{name}.{node}`")
            })?;
            question.answer_from(answer).map_err(|why| format!("`answers.{name}.{node}` {why}"))
        });
        ports
            .extend(run.ports_taken().map(|(node, port)| (name, node.to_owned(), port.to_owned())));
        match ended {
            Ok(()) => runs.push(run),
            Err(why) => failures.push(why),
        }
    }

    let proposals: Vec<(&Flow, &Proposal)> =
        runs.iter().flat_map(|run| run.proposals().iter().map(|it| (run.flow(), it))).collect();
    let objection = |is_enforced: bool| {
        let own = proposals.iter().filter(|(flow, _)| flow.enforce == is_enforced);
        Verdict::combine(own.map(|(flow, proposal)| (flow.name.as_str(), *proposal)))
            .filter(|verdict| verdict_named(&verdict.action) != NONE)
    };
    let (verdict, trial) = (objection(true), objection(false));
    // Without an answer there is no outcome to compare.
    if failures.is_empty() {
        failures.extend(compare("verdict", &case.verdict, case.flow.as_deref(), &verdict));
        failures.extend(compare("trial verdict", &case.trial, None, &trial));
        failures.extend(compare_effects(case, &proposals));
    }

    let failed = runs.iter().filter_map(|run| {
        let failure = run.failure()?;
        Some(format!("{} failed ({}): {}", run.flow().name, failure.kind, failure.message))
    });
    let tried = trial.iter().map(|it| format!("{} is on trial, and not enforced", described(it)));
    let bears = |run: &&Run<'_>| {
        let is_named = case.flow.as_ref() == Some(&run.flow().name);
        !failures.is_empty() && (is_named || !run.proposals().is_empty())
    };
    Judged {
        verdict: verdict.map_or(NONE.to_owned(), |verdict| verdict.action),
        remarks: failed.chain(tried).collect(),
        runs: runs.iter().filter(bears).map(|run| run.record(provenance())).collect(),
        failures,
        ports,
    }
}

fn compare(
    what: &str,
    expected: &Option<String>,
    flow: Option<&str>,
    found: &Option<Verdict>,
) -> Option<String> {
    let expected = verdict_named(expected.as_ref()?);
    let holds = found.as_ref().map_or(expected == NONE, |found| {
        let gave_it = |flow| found.reasons.iter().any(|reason| reason.flow == flow);
        found.action == expected && flow.is_none_or(gave_it)
    });
    let from = flow.map(|flow| format!(" from {flow}")).unwrap_or_default();
    let found = found.as_ref().map_or(NONE.to_owned(), described);
    (!holds).then(|| format!("expected the {what} {expected}{from}, but got {found}"))
}

fn compare_effects(case: &Case, proposals: &[(&Flow, &Proposal)]) -> Option<String> {
    let expected = case.effects.as_ref()?;
    let found: Vec<_> = proposals.iter().filter(|(_, it)| it.priority.is_none()).collect();
    let holds = expected.len() == found.len()
        && expected.iter().zip(&found).all(|(effect, (flow, it))| effect.is(&flow.name, it));
    let found: Vec<_> = found.iter().map(|(flow, it)| Effect::of(&flow.name, it)).collect();
    let listed =
        |effects: &[Effect]| effects.iter().map(Effect::to_string).collect::<Vec<_>>().join(", ");
    (!holds).then(|| {
        format!("expected the effects [{}], but got [{}]", listed(expected), listed(&found))
    })
}

fn described(verdict: &Verdict) -> String {
    let flows: Vec<_> = verdict.reasons.iter().map(|reason| reason.flow.as_str()).collect();
    format!("{} from {}", verdict.action, flows.join(" and "))
}

fn provenance() -> Provenance {
    let (run_id, started_at) = Default::default();
    Provenance { run_id, mode: Mode::Sample, started_at, identity: Identity::default() }
}
