//! Rebuilds the record of a run of which only the outcome was stored.

use std::collections::BTreeMap;
use std::rc::Rc;

use nav_engine::definition::{Definition, Kind, NO_CASE_PORTS, Node, Syntax};
use nav_engine::record::{Identity, Mode, NodeStatus, Record};
use nav_engine::replay::{Captures, rerun};
use nav_engine::run::Status;
use nav_engine::{Catalogue, Event, Flow, Run};
use nav_store::records::{Entry, QuietRun};

use super::definitions::PastSet;
use crate::host::provenance;

pub struct Quiet {
    pub flow: String,
    pub(super) set: Rc<PastSet>,
    pub(super) status: Status,
    /// `None` if the screen ruled it out.
    pub(super) ran: Option<QuietRun>,
}

/// Node ids to ports.
type Path<'a> = BTreeMap<&'a str, &'a str>;

impl Quiet {
    /// `None` if this build no longer accepts the definition.
    pub(super) fn flow(&self, catalogue: &Catalogue) -> Option<&Flow> {
        self.set.member(&self.flow, catalogue)?.flow.as_ref()
    }

    /// Running the flow again fills in what each node read. That is believed only if it read nothing
    /// masked or cut, and went the way that was stored. Otherwise the record has just that way.
    pub(super) fn rebuild(
        &self,
        catalogue: &Catalogue,
        entry: &Entry,
        event: &Event,
    ) -> Option<Record> {
        let member = self.set.member(&self.flow, catalogue)?;
        let (flow, definition) = member.flow.as_ref().zip(member.definition.as_ref())?;
        let path: Path<'_> = match &self.ran {
            Some(ran) => ran.path.iter().map(|(node, port)| (&**node, &**port)).collect(),
            None if self.status == Status::Skipped => Path::new(),
            None => unmatched_path(definition, entry),
        };
        let known = provenance(entry.ulid(), &self.flow, Mode::Live, Identity::default());
        let captures =
            Captures { redacted_event_paths: &entry.redacted, inputs: &entry.inputs, run: None };
        let again = rerun(flow, event, captures, &known.identity).run.filter(|run| {
            run.status() == Some(self.status) && run.ports_taken().collect::<Path<'_>>() == path
        });
        let mut record = match again {
            Some(run) => run.record_without_event(known),
            None => {
                let mut record = Run::new(flow, event).record_without_event(known);
                record.status = self.status;
                outline(&mut record, definition, &path, entry);
                record
            }
        };
        record.duration_ms = self.ran.as_ref().map_or(0, |ran| ran.micros / 1000);
        Some(record)
    }
}

/// The way of a run in which no case matches.
fn unmatched_path<'d>(definition: &'d Definition, entry: &Entry) -> Path<'d> {
    let [none, unknown] = NO_CASE_PORTS;
    let (mut path, mut waiting) = (Path::new(), Vec::from_iter(&definition.flow.start));
    while let Some(id) = waiting.pop() {
        let Some(node) = definition.node(id) else { continue };
        let port = if entry.has_unknown && parses_the_command(node) { unknown } else { none };
        if path.insert(id, port).is_none() {
            waiting.extend(node.targets(port));
        }
    }
    path
}

fn parses_the_command(node: &Node) -> bool {
    let Kind::Match(matcher) = &node.kind else { return false };
    matcher.cases.values().any(|case| case.syntax == Syntax::Shell)
        && node.inputs.get(&matcher.input).is_some_and(|reference| reference == "event.command")
}

/// Marks the nodes on `path` as completed, and adds the host inputs that they and `when` read.
fn outline(record: &mut Record, definition: &Definition, path: &Path<'_>, entry: &Entry) {
    let mut read = Vec::from_iter(definition.flow.inputs.values());
    for (recorded, node) in record.nodes.iter_mut().zip(&definition.nodes) {
        let Some(port) = path.get(&*node.id) else { continue };
        (recorded.status, recorded.port) = (NodeStatus::Completed, Some((*port).to_owned()));
        if matches!(node.kind, Kind::Expression { .. }) {
            recorded.result = Some(node.ports().first() == Some(port));
        }
        read.extend(node.inputs.values());
    }
    record.inputs = entry.inputs.clone();
    record.inputs.retain(|reference, _| read.contains(&reference));
}
