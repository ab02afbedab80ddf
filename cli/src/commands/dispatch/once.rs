//! Creates an issue at most once, though GitHub has no way to ask for that.
//!
//! This user's processes take turns under the filing's lock, and note each request before they send
//! it. Other people's are seen only in the repository, so it is searched before and after.

use jiff::Timestamp;
use nav_store::project::{Attempt, Filing, Task, TaskStatus};

use super::github::{GitHub, Issue, NewIssue};
use crate::error::{CommandError, Result};
use crate::ui::Ui;

/// After this long, a request that got no answer has either made its issue or never will.
const SETTLING_SECONDS: i64 = 60;

/// This machine's clock and the server's may differ.
const CLOCK_SLACK_SECONDS: i64 = 24 * 60 * 60;

/// The task's issue, and whether this call made it.
pub fn file(
    ui: &Ui,
    github: &GitHub,
    filing: &Filing,
    task: &Task,
    new: &NewIssue,
) -> Result<(Issue, bool)> {
    let mut attempt = Attempt { title: new.title.clone(), sent: Timestamp::now(), issue: None };
    let (issue, is_new) = match existing(github, filing.last_attempt()?, task, new)? {
        Some(issue) => (issue, false),
        None => {
            attempt.sent = Timestamp::now();
            filing.note(&attempt)?;
            match github.create(new) {
                Ok(ours) => settle_race(ui, github, ours),
                Err(failure) if failure.is_clean => {
                    filing.forget()?;
                    return Err(failure.into());
                }
                Err(failure) => {
                    let hint = "the issue may exist; run this again, which looks for it first";
                    return Err(failure.error.advise(hint));
                }
            }
        }
    };
    // If this fails the earlier note stays, which is only more cautious.
    let _ = filing.note(&Attempt { issue: Some(issue.number), ..attempt });
    Ok((issue, is_new))
}

/// `None` only if it is safe to create one.
fn existing(
    github: &GitHub,
    last: Option<Attempt>,
    task: &Task,
    new: &NewIssue,
) -> Result<Option<Issue>> {
    let [label] = &new.labels;
    let mut issues = github.all("labels", label)?;
    if let Some(number) = last.as_ref().and_then(|last| last.issue) {
        issues.extend(github.issue(number)?);
    }
    let namesake = issues.iter().find(|issue| task.is_named_by(&issue.title)).cloned();
    // Pilot may have taken the label off, or GitHub may have dropped it.
    issues.extend(github.newest()?);
    let unanswered = last.filter(|last| last.issue.is_none());
    if let Some(attempt) = &unanswered {
        let since = Timestamp::from_second(attempt.sent.as_second() - CLOCK_SLACK_SECONDS);
        issues.extend(github.all("since", &since.unwrap_or_default().to_string())?);
    }
    let is_ours = |issue: &Issue| {
        issue.title == new.title || unanswered.as_ref().is_some_and(|it| it.title == issue.title)
    };
    if let Some(first) = issues.into_iter().filter(is_ours).min_by_key(|issue| issue.number) {
        return Ok(Some(first));
    }

    let note_it =
        |url: &str| format!("add `- Pilot issue: {url}` under `## Refs` in {}", task.path);
    if let Some(Issue { title, html_url, .. }) = namesake {
        return Err(CommandError::failed(format!("{html_url} is already called \"{title}\""))
            .advise(format!(
                "if that is this task, {}; if not, give one of them another id",
                note_it(html_url.as_str())
            )));
    }
    if task.status == TaskStatus::Dispatched {
        let message = format!("{} says that it is dispatched, but no issue has its title", task.id);
        return Err(CommandError::failed(message)
            .advise(format!("{}, or change its status to file it", note_it("URL"))));
    }
    let age = unanswered.map(|it| (Timestamp::now().as_second() - it.sent.as_second()).abs());
    match age.filter(|age| *age < SETTLING_SECONDS) {
        Some(age) => Err(CommandError::failed(format!(
            "an earlier request to file {} got no answer, and may still go through",
            task.id
        ))
        .advise(format!("run this again in {} seconds", SETTLING_SECONDS - age))),
        None => Ok(None),
    }
}

/// Of two issues that were filed at once, both filers keep the one with the lower number.
fn settle_race(ui: &Ui, github: &GitHub, ours: Issue) -> (Issue, bool) {
    let twins = github.newest().unwrap_or_default().into_iter();
    let earlier = twins.filter(|it| it.title == ours.title && it.number < ours.number);
    let Some(first) = earlier.min_by_key(|issue| issue.number) else { return (ours, true) };
    let outcome = match github.withdraw(ours.number) {
        Ok(()) => "was closed".to_owned(),
        Err(failure) => format!("must be closed by hand ({})", failure.error.message),
    };
    ui.warn(format!("somebody else filed it at the same moment, so {} {outcome}", ours.html_url));
    (first, false)
}
