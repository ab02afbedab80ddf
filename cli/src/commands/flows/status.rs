use std::collections::BTreeSet;

use nav_engine::set::{flow_name, sibling, templates_named};
use nav_engine::workflow::is_workflow_file;
use nav_engine::{Files, Set};
use nav_store::git::Commit;
use nav_store::state::{Provenance, SetId};
use nav_trust::Standing;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result, cure};
use crate::host::Location;
use crate::host::builtins::Family;
use crate::host::gates::Gates;
use crate::survey::{Survey, digest_of};
use crate::ui::record::spoken;
use crate::ui::signing::Signing;
use crate::ui::{Text, Tone, Ui};

/// List every flow: where it is from, and whether it is saved, trusted and running
#[derive(clap::Args, Default)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Report {
    workspace: String,
    generation: u64,
    /// Of the saved workspace set.
    trust: Standing,
    digests: Digests,
    commits: Commits,
    /// Whether the saved set is from before the running one, as on an old branch.
    older: bool,
    signing: Option<Signing>,
    /// The workspace whose set runs here, if that is another.
    inherited_from: Option<String>,
    flows: Vec<Row>,
    workflows: Vec<Row>,
    last_reload_error: Option<String>,
    damage: Vec<String>,
    warnings: Vec<String>,
}

/// The three versions of the workspace set.
#[derive(Serialize)]
struct Digests {
    saved: String,
    trusted: Option<String>,
    running: Option<String>,
}

/// Where two of them came from. Null outside git.
#[derive(Serialize)]
struct Commits {
    saved: Option<Origin>,
    running: Option<Origin>,
}

#[derive(Clone, Copy, Serialize)]
struct Origin {
    /// Null before the first commit.
    commit: Option<Commit>,
    /// Whether the set has changes on top of that commit.
    uncommitted: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    location: Location,
    trigger: Option<String>,
    enabled: bool,
    saved: Saved,
    trusted: bool,
    running: Running,
    /// The layer whose flow of this name runs instead.
    shadowed_by: Option<Location>,
    /// Why a built-in flow does not run here.
    #[serde(skip_serializing_if = "Option::is_none")]
    off: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Saved {
    Valid,
    Invalid,
    Deleted,
}

/// Which version of a flow is published.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Running {
    Saved,
    Earlier,
    None,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let survey = Survey::take(context);
    let report = report(&survey);
    if args.json {
        ui.json(&report)?;
    } else {
        print(ui, &survey, &report);
    }
    if report.damage.is_empty() { Ok(()) } else { Err(CommandError::silent(Exit::Failed)) }
}

pub fn report(survey: &Survey<'_>) -> Report {
    let judgement = survey.judge();
    let (root, trust) = (survey.base(Location::Workspace), judgement.standing);
    let (mut flows, mut workflows): (Vec<Row>, Vec<Row>) = Default::default();
    let gates = Gates::new(&survey.running, survey.context.home());
    for (location, saved) in survey.sets() {
        let running = match location {
            Location::Builtin => saved.files.clone(),
            _ => survey.running_files(location).unwrap_or_default(),
        };
        let names: BTreeSet<&str> =
            saved.files.keys().chain(running.keys()).filter_map(|path| flow_name(path)).collect();
        for name in names {
            let mut winners =
                flows.iter().filter(|row| row.name == name && row.running != Running::None);
            let shadowed_by = winners.next().map(|winner| winner.location);
            let trusted = location != Location::Workspace || trust == Standing::Trusted;
            let off = (location == Location::Builtin).then(|| gates.why_off(name)).flatten();
            flows.push(Row { off, ..row(name, location, saved, &running, trusted, shadowed_by) });
        }
        let trusted = location != Location::Workspace || trust == Standing::Trusted;
        add_workflows(&mut workflows, location, saved, &Set::load_workflows(running), trusted);
    }
    let saved = digest_of(&survey.saved);
    let layer = survey.running.workspace.as_ref();
    let damaged = survey.running.layers().filter_map(|layer| layer.damage.as_ref());
    let damage = damaged
        .chain(survey.approvals.as_ref().err())
        .map(|damage| format!("{damage}; {}", cure(damage)));
    let reload_error = |id| survey.context.state().ok()?.reload_error(id);
    let mut warnings = survey.warnings();
    let provenance = survey.saved_provenance().unwrap_or_else(|error| {
        warnings.push(format!("whether the flows are committed is unknown: {}", error.message));
        None
    });
    Report {
        workspace: root.display().to_string(),
        generation: survey.running.generation,
        trust,
        digests: Digests {
            saved: saved.to_string(),
            trusted: (trust == Standing::Trusted)
                .then_some(saved)
                .or(survey.last_approved())
                .map(|digest| digest.to_string()),
            running: layer.and_then(|layer| layer.digest).map(|digest| digest.to_string()),
        },
        commits: commits(survey, provenance),
        older: survey.is_older(),
        signing: judgement.team.as_ref().map(Signing::of),
        inherited_from: layer
            .filter(|layer| layer.origin != root)
            .map(|layer| layer.origin.display().to_string()),
        flows,
        workflows,
        last_reload_error: reload_error(SetId::global()).or_else(|| reload_error(SetId::of(root))),
        damage: damage.collect::<BTreeSet<_>>().into_iter().collect(),
        warnings,
    }
}

fn commits(survey: &Survey<'_>, saved: Option<Provenance>) -> Commits {
    let runs = survey.layer(Location::Workspace).and_then(|layer| layer.digest);
    let reloaded = survey.running_provenance();
    // A set is often reloaded first and committed afterwards.
    let since_committed = saved.filter(|saved| saved.is_committed && Some(saved.digest) == runs);
    let running = reloaded.filter(|it| it.is_committed).or(since_committed).or(reloaded);
    let origin = |it: Provenance| Origin { commit: it.commit, uncommitted: !it.is_committed };
    Commits { saved: saved.map(origin), running: running.map(origin) }
}

fn row(
    name: &str,
    location: Location,
    saved: &Set,
    running: &Files,
    trusted: bool,
    shadowed_by: Option<Location>,
) -> Row {
    let member = saved.member(name);
    let header =
        member.and_then(|member| member.definition.as_ref()).map(|definition| &definition.flow);
    let is_same = |path: &String| running.get(path) == saved.files.get(path);
    let running = match member {
        Some(member) if !running.contains_key(&member.path) => Running::None,
        Some(member) => {
            let templates = templates_named(&saved.files[&member.path]);
            let mut templates = templates.iter().map(|template| sibling(&member.path, template));
            if is_same(&member.path) && templates.all(|path| is_same(&path)) {
                Running::Saved
            } else {
                Running::Earlier
            }
        }
        None => Running::Earlier,
    };
    let is_faulted =
        |path: &String| saved.diagnostics.iter().any(|diagnostic| diagnostic.file == *path);
    Row {
        name: name.to_owned(),
        location,
        trigger: header.map(|header| header.on.clone()),
        enabled: header.is_none_or(|header| header.enabled),
        saved: member.map_or(Saved::Deleted, |member| {
            if is_faulted(&member.path) { Saved::Invalid } else { Saved::Valid }
        }),
        trusted,
        running,
        shadowed_by,
        off: None,
    }
}

/// A file in which no workflow is valid stands for them.
fn add_workflows(
    rows: &mut Vec<Row>,
    location: Location,
    saved: &Set,
    running: &Set,
    trusted: bool,
) {
    let is_faulted = |path: &str| saved.diagnostics.iter().any(|fault| fault.file == path);
    let all = || saved.workflows.iter().chain(&running.workflows);
    let broken = saved.files.keys().filter(|path| is_workflow_file(path) && is_faulted(path));
    let broken = broken.filter(|path| all().all(|workflow| workflow.path != **path));
    for name in all().map(|workflow| &workflow.id).chain(broken).collect::<BTreeSet<_>>() {
        let (is, runs) = (saved.workflow(name), running.workflow(name));
        let winner = rows.iter().find(|row| row.name == *name && row.running != Running::None);
        rows.push(Row {
            name: name.clone(),
            location,
            trigger: None,
            enabled: true,
            saved: match is.or(runs) {
                Some(it) if !is_faulted(&it.path) => is.map_or(Saved::Deleted, |_| Saved::Valid),
                _ => Saved::Invalid,
            },
            trusted,
            running: match (is, runs) {
                (_, None) => Running::None,
                (Some(is), Some(runs)) if is.definition() == runs.definition() => Running::Saved,
                _ => Running::Earlier,
            },
            shadowed_by: winner.map(|winner| winner.location),
            off: None,
        });
    }
}

fn print(ui: &Ui, survey: &Survey<'_>, report: &Report) {
    let layer = survey.running.workspace.as_ref();
    let short = |digest: Option<nav_trust::Digest>| {
        digest.map_or("nothing".to_owned(), |digest| digest.short())
    };
    let trust = match report.trust {
        Standing::Trusted => Tone::Good.paint("trusted"),
        other => Tone::Caution.paint(spoken(other)),
    };
    let inherited =
        report.inherited_from.as_ref().map(|origin| format!(", from {origin}")).unwrap_or_default();
    let age = match report.commits.saved {
        _ if report.older => ", older than what runs",
        Some(Origin { uncommitted: true, .. }) => ", uncommitted",
        _ => "",
    };
    let saved = match survey.saved.files.is_empty() && layer.is_none() {
        true => "nothing".into(),
        false => Text::from(digest_of(&survey.saved).short() + ", ") + trust + age,
    };
    let commit = match report.commits.running.map(|it| (it.commit, it.uncommitted)) {
        Some((Some(commit), false)) => format!(", commit {}", commit.short()),
        Some((Some(commit), true)) => format!(", commit {} with local changes", commit.short()),
        _ => String::new(),
    };
    let running = short(layer.and_then(|layer| layer.digest)) + &commit + &inherited;
    let mut summary = vec![
        vec!["Workspace".into(), report.workspace.as_str().into()],
        vec!["Saved".into(), saved],
    ];
    summary.extend(
        report.signing.iter().map(|signing| vec!["Signed".into(), signing.summary().into()]),
    );
    summary.push(vec!["Running".into(), running.into()]);
    summary.push(vec!["Generation".into(), report.generation.to_string().into()]);
    summary.extend(
        report
            .last_reload_error
            .iter()
            .map(|error| vec!["Last reload".into(), Tone::Bad.paint("failed: ") + error]),
    );
    ui.table(&summary);
    ui.say("");
    let mut rows =
        vec![["FLOW", "FROM", "TRIGGER", "STATE"].map(|title| Tone::Heading.paint(title)).to_vec()];
    // Built-ins that are all off for one reason would only crowd out the flows that run.
    let is_alike = |one: &Row, next: &Row| {
        one.off.is_some() && one.off == next.off && Family::of(&one.name) == Family::of(&next.name)
    };
    for alike in report.flows.chunk_by(is_alike) {
        let Some(row) = alike.first() else { continue };
        let family = Family::of(&row.name);
        let of_family =
            |row: &&Row| row.location == Location::Builtin && Family::of(&row.name) == family;
        let line = |name: &str, trigger: Option<&str>, row: &Row| {
            let trigger = trigger.unwrap_or("-");
            vec![name.into(), row.location.name().into(), trigger.into(), state(row, report.older)]
        };
        if alike.len() > 1 && alike.len() == report.flows.iter().filter(of_family).count() {
            rows.push(line(&format!("{}*", family.prefix()), None, row));
        } else {
            rows.extend(alike.iter().map(|row| line(&row.name, row.trigger.as_deref(), row)));
        }
    }
    ui.table(&rows);
    if !report.workflows.is_empty() {
        let mut rows =
            vec![["WORKFLOW", "FROM", "STATE"].map(|it| Tone::Heading.paint(it)).to_vec()];
        rows.extend(report.workflows.iter().map(|row| {
            vec![row.name.as_str().into(), row.location.name().into(), state(row, report.older)]
        }));
        ui.say("");
        ui.table(&rows);
    }
    let all = || report.flows.iter().chain(&report.workflows);

    report.warnings.iter().for_each(|warning| ui.warn(warning));
    report.signing.iter().for_each(|signing| signing.warn(ui));
    report.damage.iter().for_each(|damage| ui.note(Tone::Bad.paint("error") + ": " + damage));
    let is_empty = all().all(|row| row.location == Location::Builtin) && layer.is_none();
    let awaits_reload = |row: &Row| {
        let is_older = report.older && row.location == Location::Workspace;
        row.trusted && row.running != Running::Saved && !is_older
    };
    if !(survey.saved.is_valid() && survey.global.is_valid()) {
        ui.hint("some definitions are not valid; run `nav flows validate`");
    } else if report.trust == Standing::Untrusted && !report.older {
        let review = "run `nav flows trust` to review the saved flows, then `nav flows reload`";
        let cure = report.signing.as_ref().and_then(Signing::cure);
        ui.hint(cure.map_or(review.to_owned(), |cure| format!("{cure}; or {review}")));
    } else if all().any(awaits_reload) {
        ui.hint("run `nav flows reload`");
    } else if is_empty {
        ui.hint("run `nav init` for starter flows, or `nav flows new`");
    }
}

fn state(row: &Row, is_older: bool) -> Text {
    if is_older && row.location == Location::Workspace && row.running != Running::Saved {
        return Tone::Faint.paint(match row.running {
            Running::None => "older · no longer runs",
            _ => "older · a later version runs",
        });
    }
    let waiting = match (row.saved, row.trusted) {
        (Saved::Invalid, _) => Tone::Bad.paint("invalid"),
        (Saved::Deleted, _) => Tone::Caution.paint("deleted"),
        (Saved::Valid, false) => Tone::Caution.paint("saved · not trusted"),
        (Saved::Valid, true) => Tone::Caution.paint("saved · not reloaded"),
    };
    match (row.running, row.shadowed_by) {
        (Running::None, _) => waiting,
        (Running::Saved, Some(winner)) => {
            let kind = if row.trigger.is_some() { "flow" } else { "workflow" };
            Tone::Faint.paint(format!("shadowed by the {winner} {kind}"))
        }
        (Running::Earlier, Some(_)) => waiting + " · shadowed",
        (Running::Earlier, None) => waiting + " · an earlier version runs",
        (Running::Saved, None) => match &row.off {
            Some(why) => Tone::Faint.paint(format!("off · {why}")),
            None if row.enabled => Tone::Good.paint("running"),
            None => Tone::Faint.paint("disabled"),
        },
    }
}
