//! Checks what is not the graph: `[flow]`, `[constants]`, `[layout]` and the overall size.

use sha2::Digest;

use super::Compiler;
use crate::definition::is_flow_name;
use crate::diagnostic::{Code, Location};
use crate::suggest;

impl Compiler<'_> {
    pub(super) fn check_header(&mut self, file_stem: &str) {
        let header = &self.definition.flow;
        let at = Location::root("flow");
        if header.version != 1 {
            let message = format!("version {} is not supported, only 1", header.version);
            self.problems.add(Code::Schema, &at.key("version"), message);
        }
        if !is_flow_name(&header.name) {
            self.problems
                .add(Code::Schema, &at.key("name"), format!("`{}` cannot name a flow", header.name))
                .hint("use up to 64 lower-case letters, digits and `-`, a letter first".to_owned());
        } else if header.name != file_stem {
            let message = format!("the flow is `{}`, but its file is `{file_stem}`", header.name);
            self.problems
                .add(Code::Schema, &at.key("name"), message)
                .hint(format!("rename the file to `{}.toml`, or change `name`", header.name));
        }
        if self.trigger.is_none() {
            let triggers = self.catalogue.triggers.iter().map(|trigger| trigger.name.as_str());
            self.problems
                .add(
                    Code::UnknownTrigger,
                    &at.key("on"),
                    format!("unknown trigger `{}`", header.on),
                )
                .hint(suggest::hint(&header.on, triggers));
        }
        if header.start.is_empty() {
            self.problems.add(
                Code::Schema,
                &at.key("start"),
                "`start` must name at least one node",
            );
        }
        self.check_blocking(&at);
        self.check_constants();
        self.check_layout();

        let json = serde_json::to_vec(self.definition).unwrap_or_default();
        self.check_size(
            &at,
            "bytes in the definition",
            json.len(),
            self.catalogue.limits.flow_bytes,
        );
        self.digest.update(json);
    }

    fn check_blocking(&mut self, at: &Location) {
        let header = &self.definition.flow;
        let (budget_at, most) = (at.key("budget_ms"), self.catalogue.limits.blocking_budget_ms);
        if !header.blocking {
            if header.budget_ms.is_some() {
                self.problems
                    .add(Code::Schema, &budget_at, "only a blocking flow has a `budget_ms`")
                    .hint("remove it, or set `blocking = true`".to_owned());
            }
            return;
        }
        if self.trigger.is_some_and(|trigger| !trigger.can_block) {
            let message = format!("a flow on `{}` cannot block", header.on);
            self.problems.add(Code::Schema, &at.key("blocking"), message);
        }
        let budget = header.budget_ms.and_then(|budget| usize::try_from(budget).ok());
        if !budget.is_some_and(|budget| (1..=most).contains(&budget)) {
            let message = format!("a blocking flow needs a `budget_ms` from 1 to {most}");
            self.problems.add(Code::Limit, &budget_at, message);
        }
    }

    fn check_constants(&mut self) {
        let at = Location::root("constants");
        for (name, value) in &self.definition.constants {
            self.check_key(Code::Schema, "a constant", name, &at);
            if !value.is_finite() {
                self.problems.add(Code::Schema, &at.key(name), "a constant must be finite");
            }
        }
    }

    fn check_layout(&mut self) {
        let definition = self.definition;
        for (id, point) in &definition.layout {
            let at = Location::root("layout").key(id);
            if id != "trigger" && definition.node(id).is_none() {
                self.problems
                    .add(
                        Code::Schema,
                        &at,
                        format!("the layout places `{id}`, which is not a node"),
                    )
                    .on_key()
                    .hint(suggest::hint(id, definition.nodes.iter().map(|node| node.id.as_str())));
            }
            if !(point.x.is_finite() && point.y.is_finite()) {
                self.problems.add(Code::Schema, &at, "a position must be finite");
            }
        }
    }
}
