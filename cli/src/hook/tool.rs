//! Judges a tool call before it runs, and takes note of it afterwards.

use serde_json::{Map, Value};

use super::{Hook, notes};
use crate::agents::{Agent, Answer, Ending, Moment, Order};
use crate::host::catalogue::{ASK, DENY, STOPPING, TOOL_CALL, TOOL_RESULT};
use crate::host::{Outcome, gates, new_id};
use crate::navigator::observe;

/// Gemini CLI refuses to fetch more in one call.
const MOST_URLS: usize = 20;

/// How much of the end of a tool's output flows are given.
const OUTPUT_BYTES: usize = 16 << 10;

/// Without one of these arguments, no rule about the tool could fire.
const NEEDED: [(&str, &[&str]); 3] = [
    ("bash", &["command"]),
    ("write", &["file_path"]),
    ("edit", &["file_path", "notebook_path", "command"]),
];

impl Hook {
    pub(super) fn before_tool(&mut self) -> Answer {
        let mut call = match self.read_call() {
            Ok(call) => call,
            Err(why) => return self.unreadable_call(&why),
        };
        // A call that fetches several addresses is judged once for each.
        let mut urls = urls_in_prompt(&call);
        let last = urls.pop();
        let mut outcome = Outcome::default();
        for url in urls {
            call.insert("url".to_owned(), url.into());
            outcome.absorb(self.judge(call.clone()));
        }
        call.extend(last.map(|url| ("url".to_owned(), url.into())));
        outcome.absorb(self.judge(call));
        let parent = self.payload.text("parent_tool_use_id");
        self.journal.get_mut().settle(self.site.home(), &mut outcome, parent);
        let answer = Answer { order: order(self.agent, &outcome), ..Answer::default() };
        self.with_notes(answer, &outcome.effects)
    }

    fn judge(&self, call: Map<String, Value>) -> Outcome {
        let occasion = self.occasion(TOOL_CALL, call.into());
        if self.site.has_navigator()
            && let Some((root, session)) = self.site.root.as_ref().zip(self.session.as_ref())
        {
            observe::before_call(&occasion.event, root, session);
        }
        self.raise(&occasion, |_, _, _| {})
    }

    /// The call is read only where a flow could ask about it.
    pub(super) fn after_tool(&mut self) -> Answer {
        let is_wanted = self.site.has_navigator() || self.site.listens_to(&[STOPPING, TOOL_RESULT]);
        let Some(mut call) = is_wanted.then(|| self.read_call().ok()).flatten() else {
            return self.with_notes(Answer::default(), &[]);
        };
        let Ending { has_failed, output } = self.agent.ending(&self.payload);
        let status = match has_failed {
            _ if self.moment == Moment::AfterFailure => "failed",
            Some(true) => "failed",
            Some(false) => "succeeded",
            None => "unknown",
        };
        let end = &output[output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES))..];
        call.extend([("status".to_owned(), status.into()), ("output".to_owned(), end.into())]);
        let occasion = self.occasion(TOOL_RESULT, call.into());
        if let Some(session) = self.session.as_ref().filter(|_| self.site.follows_turns()) {
            observe::after_call(&occasion.event, session);
        }
        let outcome =
            self.site.listens_to(&[TOOL_RESULT]).then(|| self.raise(&occasion, |_, _, _| {}));
        self.with_notes(Answer::default(), &outcome.unwrap_or_default().effects)
    }

    /// Where the Captain has set up no flows, a broken event is none of nav's business.
    pub(super) fn unreadable_call(&self, why: &str) -> Answer {
        let fault = format!(
            "The flows cannot judge this call, because its event {why}. To cure it, make a smaller \
             call, or run `nav doctor` and upgrade nav if the agent is newer."
        );
        let asked =
            || order(self.agent, &self.journal.borrow_mut().add_fault(&self.caller, &fault));
        Answer { order: self.site.has_set().then(asked).flatten(), ..Answer::default() }
    }

    /// The payload of `tool.pre_call`.
    fn read_call(&mut self) -> Result<Map<String, Value>, String> {
        let own = self.payload.text("tool_name").ok_or("names no tool")?;
        let tool = self.agent.tool_name(own.to_owned(), &self.payload);
        let args = self.payload.take("tool_input").unwrap_or_else(|| Map::new().into());
        if let Some((_, keys)) = NEEDED.iter().find(|(name, _)| *name == tool)
            && !keys.iter().any(|key| args[key].is_string())
        {
            return Err(format!("has no text in `tool_input.{}`", keys[0]));
        }
        // A tool may take free text, which flows then read as `event.args.input`.
        let args = if args.is_object() {
            args
        } else {
            Map::from_iter([("input".to_owned(), args)]).into()
        };
        let id =
            self.payload.text("tool_use_id").map_or_else(|| new_id().to_string(), str::to_owned);
        let searched = self.agent.searched(&tool, &args).map(|paths| ("paths", paths.into()));
        let fields = [("tool", tool.into()), ("args", args), ("call_id", id.into())];
        let fields = fields.into_iter().chain(searched);
        let call: Map<_, _> = fields.map(|(name, value)| (name.to_owned(), value)).collect();
        match urls_in_prompt(&call).len() {
            ..=MOST_URLS => Ok(call),
            _ => Err(format!("names more than {MOST_URLS} addresses")),
        }
    }
}

/// The addresses of a fetch that gives them within its prompt, as Gemini CLI's does.
fn urls_in_prompt(call: &Map<String, Value>) -> Vec<String> {
    let args = &call["args"];
    let prompt =
        args["prompt"].as_str().filter(|_| call["tool"] == "fetch" && args["url"].is_null());
    let words = prompt.unwrap_or_default().split_whitespace();
    words.filter(|word| word.contains("://")).map(str::to_owned).collect()
}

pub(super) fn order(agent: &dyn Agent, outcome: &Outcome) -> Option<Order> {
    let reasons = || notes::fit(outcome.reasons(), agent.text_bytes() / 2);
    let way_out = outcome.approve_command().map(|command| {
        format!("\nOnly the Captain can let this call through, by running `{command}` in their own terminal.")
    });
    let way_out = way_out.unwrap_or_default();
    match outcome.action()? {
        DENY => Some(Order::Deny(reasons() + &way_out)),
        ASK if agent.can_ask() && !gates::is_executor() => Some(Order::Ask(reasons())),
        ASK => Some(Order::Deny(format!(
            "{}\nThe Captain must decide on this call, and cannot be asked from here. Stop and ask \
             them; do not look for another way to do it.{way_out}",
            reasons()
        ))),
        _ => None,
    }
}
