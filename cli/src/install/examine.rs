//! Looks for reasons why a guard would not fire.

use jiff::Timestamp;
use nav_engine::workflow::Rejection;
use nav_store::Home;
use nav_store::ledger::Ledger;
use nav_store::settings::UserFile;
use nav_store::workspace::canonical;
use serde::Serialize;
use serde_json::{Value, json};

use super::hooks::HooksFile;
use super::server::ServersFile;
use super::{command, probe};
use crate::agents::Agent;
use crate::agents::setup::{Finding, Installed, Level, Scene, TIMEOUT};
use crate::context::Context;
use crate::hook::DEADLINE;
use crate::host::{self, Location, Site};
use crate::survey::{self, Survey, digest_of};
use crate::workflows;

#[derive(Serialize)]
pub struct Health {
    pub name: &'static str,
    pub file: String,
    pub installed: bool,
    /// Whether every installed command answered its probe as it should.
    pub probe_passed: bool,
    pub last_call: Option<Timestamp>,
    /// Whether `nav mcp` is registered, and answered when it was started.
    pub mcp_answered: bool,
    pub findings: Vec<Finding>,
}

/// What is wrong with the flows that should run here, whichever agent calls.
pub fn of_flows(survey: &Survey<'_>) -> Vec<Finding> {
    let context = survey.context;
    let site = Site::find(host::find_state(), &context.dir, &context.dir);
    if let Some(damage) = site.damage() {
        return vec![Finding { level: Level::Problem, message: damage, cure: None }];
    }
    let mut findings = Vec::new();
    if !survey.saved.files.is_empty() && survey.layer(Location::Workspace).is_none() {
        let root = survey.base(Location::Workspace).display();
        findings.push(Finding::problem(
            format!("{root} has flows, and none of them runs"),
            "run `nav flows trust`, then `nav flows reload`",
        ));
    } else {
        findings
            .extend(survey::waiting(&site, &context.dir).map(|why| Finding::warning(why, None)));
    }
    let reload = || "run `nav flows reload`".to_owned();
    match survey.layer(Location::Global) {
        None if !survey.global.files.is_empty() => {
            findings
                .push(Finding::problem("there are global flows, and none of them runs", reload()));
        }
        Some(layer) if layer.digest != Some(digest_of(&survey.global)) => {
            findings
                .push(Finding::warning("an earlier version of the global flows runs", reload()));
        }
        _ => {}
    }
    if findings.is_empty() && !site.has_set() {
        let cure = "run `nav init` for starter flows".to_owned();
        findings.push(Finding::warning("only the built-in flows run here", cure));
    }
    findings.extend(unreadable_instances(&site));
    findings.extend(survey.warnings().into_iter().map(|why| Finding::warning(why, None)));
    findings
}

fn unreadable_instances(site: &Site) -> Vec<Finding> {
    let Some(store) = workflows::instances_at(site) else { return Vec::new() };
    let damages = match store.unfinished_ids() {
        Ok(ids) => ids.iter().filter_map(|id| store.read(id).err()).collect(),
        Err(damage) => vec![damage],
    };
    let finding = |why: Rejection| Finding {
        level: Level::Problem,
        message: format!("every flow that reads `workflow.phases` fails: {}", why.message),
        cure: why.hint,
    };
    damages.iter().map(workflows::unreadable).map(finding).collect()
}

pub fn examine(agent: &'static dyn Agent, context: &Context, home: &Home) -> Health {
    let path = agent.hooks_file(&home.dir);
    let last_call = Ledger::new(home, agent.name()).last_call();
    let mut health = Health {
        name: agent.name(),
        file: path.display().to_string(),
        installed: false,
        probe_passed: false,
        last_call: last_call.and_then(|time| Timestamp::try_from(time).ok()),
        mcp_answered: false,
        findings: Vec::new(),
    };
    match HooksFile::read(agent, &path) {
        Ok(hooks) => examine_hooks(agent, &hooks, context, home, &mut health),
        Err(error) => health.findings.push(malformed(error)),
    }
    if health.installed {
        let file = UserFile::read(&agent.servers_file(&home.dir));
        let fault = match file.and_then(|file| ServersFile::of(agent, file)) {
            Ok(servers) => servers.examine(&context.dir),
            Err(error) => Some(Finding { level: Level::Warning, ..malformed(error) }),
        };
        health.mcp_answered = fault.is_none();
        let is_news =
            |fault: &Finding| health.findings.iter().all(|it| it.message != fault.message);
        health.findings.extend(fault.filter(is_news));
    }
    health
}

/// The problems that remain in an agent whose hooks are as `nav install` leaves them.
pub(super) fn obstacles(agent: &'static dyn Agent, context: &Context, home: &Home) -> Vec<Finding> {
    let hooks = HooksFile::read(agent, &agent.hooks_file(&home.dir));
    let installed = hooks.map(|hooks| hooks.installed()).unwrap_or_default();
    let findings = obstacles_in(agent, &scene(context, home, &installed));
    findings.into_iter().filter(Finding::is_problem).collect()
}

fn examine_hooks(
    agent: &'static dyn Agent,
    hooks: &HooksFile,
    context: &Context,
    home: &Home,
    health: &mut Health,
) {
    let (installed, findings) = (hooks.installed(), &mut health.findings);
    let (scene, file) = (scene(context, home, &installed), &health.file);
    let reinstall = format!("run `nav install {}`", agent.name());
    findings.extend(hooks.check().err().map(malformed));
    findings.extend(in_project(agent, &scene));
    health.installed = !installed.is_empty();
    if !health.installed {
        return findings.push(Finding::problem(format!("{file} has no hook for nav"), reinstall));
    }
    let own_path = command::own_path().unwrap_or_default();
    let mut unusual = Vec::new();
    for moment in agent.moments() {
        let (event, wanted) = (agent.event_name(moment), hooks.wanted(&own_path, moment));
        let found: Vec<_> = installed.iter().filter(|hook| hook.moment == moment).collect();
        let fault = match found[..] {
            [] => Some("is missing".to_owned()),
            _ => found.iter().find_map(|hook| weakness(hook, wanted.timeout)),
        };
        match fault {
            Some(fault) => findings
                .push(Finding::problem(format!("the {event} hook in {file} {fault}"), &reinstall)),
            None if found.len() > 1 || found[0].handler != json!(wanted) => unusual.push(event),
            None => {}
        }
    }
    if !unusual.is_empty() {
        let events = unusual.join(", ");
        let message = format!("hooks were edited, or name another path than {own_path} ({events})");
        findings.push(Finding::warning(message, reinstall));
    }
    findings.extend(obstacles_in(agent, &scene));
    findings.extend(agent.own_report(&scene));

    let probed = probe::send(agent, &installed, context);
    health.probe_passed = !probed.iter().any(Finding::is_problem);
    findings.extend(probed);
}

fn scene<'a>(context: &'a Context, home: &'a Home, installed: &'a [Installed]) -> Scene<'a> {
    Scene { home: &home.dir, dir: &context.dir, root: &context.workspace().root, installed }
}

fn obstacles_in(agent: &dyn Agent, scene: &Scene<'_>) -> Vec<Finding> {
    let mut distinct = Vec::new();
    for finding in agent.obstacles(scene).unwrap_or_else(|error| vec![malformed(error)]) {
        if !distinct.contains(&finding) {
            distinct.push(finding);
        }
    }
    distinct
}

fn malformed(error: nav_store::Error) -> Finding {
    Finding::problem(error.to_string(), "correct that file")
}

/// What would make the agent pass over a handler or its answer. `timeout` is [`TIMEOUT`] in its unit.
fn weakness(hook: &Installed, timeout: u64) -> Option<String> {
    let handler = &hook.handler;
    let deadline = timeout as f64 * DEADLINE.div_duration_f64(TIMEOUT);
    let is_patient = |given: &Value| given.as_f64().is_some_and(|given| given > deadline);
    if !(hook.matcher.is_null() || matches!(hook.matcher.as_str(), Some("" | "*" | ".*"))) {
        Some(format!("is limited by the matcher {}", hook.matcher))
    } else if handler["type"] != "command" {
        Some("does not have the type \"command\"".to_owned())
    } else if !handler.get("timeout").is_none_or(is_patient) {
        Some(format!("has the timeout {}, where it needs {timeout}", handler["timeout"]))
    } else {
        let is_set = |key: &&str| handler.get(key).is_some_and(|value| *value != false);
        ["async", "asyncRewake", "if"].into_iter().find(is_set).map(|key| format!("sets `{key}`"))
    }
}

/// A project's hook is no stand-in for the user's, and beside it raises every event twice.
fn in_project(agent: &'static dyn Agent, scene: &Scene<'_>) -> Option<Finding> {
    let path = scene.root.join(format!(".{}", agent.name())).join(agent.settings_files()[0]);
    let is_own = canonical(&agent.hooks_file(scene.home)) == canonical(&path);
    let hooks = HooksFile::read(agent, &path).ok().filter(|_| !is_own)?;
    let message =
        format!("{} runs nav too, but agents often skip a project's hooks", path.display());
    let cure = format!("delete those entries, and rely on `nav install {}`", agent.name());
    (!hooks.installed().is_empty()).then(|| Finding::warning(message, cure))
}
