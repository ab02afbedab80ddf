//! The sets as a whole: what is saved, trusted and running, and the two steps between those.

use std::collections::BTreeMap;

use nav_engine::diff::{Change, Difference, Edit, Impact as Lean};
use nav_engine::{Catalogue, Diagnostic};
use serde::{Deserialize, Serialize};

use super::api::{Answer, Call, Nothing, Problem};
use crate::commands::flows::{reload, status, trust};
use crate::error::Result;
use crate::host::Location;
use crate::host::provider::Provider;
use crate::impact::Impact;
use crate::lsp::meaning;
use crate::survey::{Survey, digest_of};
use crate::ui::{Ui, changes, escape_lines};

#[derive(Serialize)]
pub struct Overview {
    status: status::Report,
    catalogue: Catalogue,
    /// What each action does, by name.
    meanings: BTreeMap<String, &'static str>,
    has_provider: bool,
}

pub fn overview(Call { context, .. }: &Call<'_>, _: Nothing) -> Answer<Overview> {
    let actions = context.catalogue.actions.iter();
    Ok(Overview {
        status: status::report(&Survey::take(context)),
        catalogue: context.catalogue.clone(),
        meanings: actions.map(|it| (it.name.clone(), meaning(&it.name))).collect(),
        has_provider: Provider::configured(context.home()).is_ok(),
    })
}

/// What `nav flows trust` shows before it asks. Characters that hide or reorder text are escaped.
#[derive(Serialize)]
pub struct Review {
    digest: String,
    /// With any, the set cannot be trusted.
    mistakes: Vec<Diagnostic>,
    differences: Vec<Difference>,
    lines: Vec<String>,
    impact_summary: String,
    impact: Option<Impact>,
}

pub fn review(Call { context, .. }: &Call<'_>, _: Nothing) -> Answer<Review> {
    let survey = Survey::take(context);
    let (before, saved) = (trust::last_approved(&survey), &survey.saved);
    let mut differences = survey.differences(Location::Workspace, &before, saved);
    if let Some(outer) = survey.enclosing() {
        let path = outer.origin.display().to_string();
        let text = "sessions that start here will no longer run that workspace's flows".to_owned();
        let changes = vec![Change { impact: Lean::Weakens, text }];
        differences
            .insert(0, Difference { name: path.clone(), path, edit: Edit::Removed, changes });
    }
    for Difference { name, changes, .. } in &mut differences {
        for text in changes.iter_mut().map(|change| &mut change.text).chain([name]) {
            *text = escape_lines(text).into_owned();
        }
    }
    let plain = |line| anstream::adapter::strip_str(&format!("{line}")).to_string();
    let mut impact = None;
    let trouble = Ui::capture(|ui| {
        impact = trust::recorded_impact(ui, &survey);
        Ok(())
    });
    let impact_summary = match &impact {
        None if !trouble.is_empty() => trouble,
        impact => impact.as_ref().unwrap_or(&Impact::default()).summary(),
    };
    Ok(Review {
        digest: digest_of(saved).to_string(),
        mistakes: saved.diagnostics.clone(),
        differences,
        lines: changes::by_line(&before.files, &saved.files).into_iter().map(plain).collect(),
        impact_summary,
        impact,
    })
}

#[derive(Deserialize)]
pub struct Approval {
    digest: String,
}

pub fn trust(Call { context, .. }: &Call<'_>, Approval { digest }: Approval) -> Answer<Outcome> {
    if digest_of(&context.saved()).to_string() != digest {
        return Err(Problem::stale("the flows changed while you were reading; look again", None));
    }
    // The command reads the files once more, and holds that copy to the digest too.
    let args = trust::Args { yes: true, expect: Some(digest), ..trust::Args::default() };
    Ok(Outcome::of(|ui| trust::run(ui, context, &args)))
}

pub fn reload(Call { context, .. }: &Call<'_>, _: Nothing) -> Answer<Outcome> {
    Ok(Outcome::of(|ui| reload::publish(ui, context, None)?.tell(ui)))
}

/// How a command ended, in its own words.
#[derive(Serialize)]
pub struct Outcome {
    succeeded: bool,
    said: String,
}

impl Outcome {
    fn of(command: impl FnOnce(&Ui) -> Result) -> Self {
        let mut succeeded = false;
        let said = Ui::capture(|ui| command(ui).inspect(|()| succeeded = true));
        Self { succeeded, said }
    }
}
