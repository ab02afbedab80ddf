//! Reads how the last objection came about. Nothing runs again, so later edits change nothing.

use super::{Recorded, Report, Row, State};
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::history::{History, PastRun, subject, time_of};
use crate::ui::Ui;

pub(super) fn explain(ui: &Ui, context: &Context) -> Result<Report> {
    let history = History::here(context)?;
    history.conclude(ui)?;
    let event = history.last_verdict().ok_or_else(|| {
        CommandError::failed("no flow has objected to a call here in the records that are kept")
            .advise("name a command, as in `nav flows explain 'git push -f'`")
    })?;
    let row = |PastRun { record, verdict, trial }| {
        let location = history.location(event, &record.flow_name);
        Row::new(&record.flow_name, location, State::Fired).with_run(record, verdict, trial)
    };
    let approved = event.approval.is_some();
    Ok(Report {
        subject: subject(event),
        recorded: Some(Recorded { id: event.id.clone(), time: time_of(event), approved }),
        verdict: event.verdict.clone(),
        flows: history.runs(event, |_| true).into_iter().map(row).collect(),
        faults: Vec::new(),
    })
}
