//! Tells whether a call is one that the Captain has approved.

use nav_store::records::Log;
use nav_trust::Digest;
use serde_json::{Value, json};

use super::{Occasion, patch};

/// In these tools `description` is a caption that the model words anew each time. In any other it
/// may be content, such as the text of a ticket.
const CAPTIONED: [&str; 3] = ["bash", "Agent", "Task"];

/// A tool call, as far as approvals go.
pub struct Call {
    pub digest: Digest,
    is_shell: bool,
    id: String,
    /// For a patch: the session, and the files that it touches.
    patch: Option<Value>,
}

impl Call {
    pub fn of(occasion: &Occasion) -> Self {
        let payload = occasion.event.payload();
        let (tool, args) = (payload["tool"].as_str().unwrap_or_default(), &payload["args"]);
        let mut essence = payload.clone();
        if let Some(fields) = essence.as_object_mut() {
            fields.remove("call_id");
            // What nav worked out from the disk may differ at the next try.
            if !occasion.names_its_paths {
                fields.retain(|name, _| !matches!(name.as_str(), "paths" | "writes"));
            }
            // A fetch of several addresses is judged once for each, but is one call.
            let texts = args["prompt"].as_str().zip(payload["url"].as_str());
            if texts.is_some_and(|(prompt, url)| prompt.split_whitespace().any(|word| word == url))
            {
                fields.remove("url");
            }
            if let Some(Value::Object(args)) = fields.get_mut("args")
                && CAPTIONED.contains(&tool)
            {
                args.remove("description");
            }
        }
        essence.sort_all_objects();
        let text = args["command"].as_str().filter(|_| matches!(tool, "bash" | "edit"));
        let files: Vec<_> = text.into_iter().flat_map(patch::files).collect();
        let caller = &occasion.caller;
        Self {
            digest: Digest::of(format!("{}\0{essence}", occasion.event.setting().place.cwd)),
            is_shell: tool == "bash",
            id: payload["call_id"].as_str().unwrap_or_default().to_owned(),
            patch: (!files.is_empty()).then(|| json!([caller.host, caller.session, files])),
        }
    }

    /// Uses up its approval, and gives the id of the refusal that was approved.
    ///
    /// Codex raises a patch that is sent through the shell a second time, as an edit whose `parent` is
    /// the shell call. So such a call hands its approval on, to that edit alone.
    pub fn take_approval(&self, log: &Log, parent: Option<&str>) -> Option<String> {
        let edit_by = |shell: &str| Some(Digest::of(format!("{}\0{shell}", self.patch.as_ref()?)));
        let handed_on = || log.take_approval(edit_by(parent.filter(|_| !self.is_shell)?)?);
        let refusal = handed_on().or_else(|| log.take_approval(self.digest))?;
        if let Some(edit) = edit_by(&self.id).filter(|_| self.is_shell) {
            // If this fails, the edit is refused, and can be approved in its turn.
            let _ = log.approve(edit, &refusal);
        }
        Some(refusal)
    }
}
