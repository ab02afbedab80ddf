//! What a process printed, and assertions about it.

use serde_json::Value;

#[derive(Debug)]
pub struct Output {
    pub args: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn new(args: &[&str], output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { args: args.join(" "), code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "`{}`\n{}\n{}", self.args, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// On stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// On stderr.
    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}\nstdout: {}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// On neither.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// A hook always exits with 0, leaves stderr empty, and prints nothing or one JSON object.
    #[track_caller]
    pub fn answer(self) -> Answer {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""), "{}", self.stdout);
        Answer(if self.stdout.is_empty() { Value::Null } else { self.json() })
    }
}

/// A hook's answer, in any agent's dialect. Null if it printed nothing.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    /// `deny`, `ask`, `block` or `none`.
    pub fn decision(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecision"].as_str();
        specific.or(self.0["decision"].as_str()).unwrap_or("none")
    }

    pub fn reason(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        specific.or(self.0["reason"].as_str()).unwrap_or_default()
    }

    /// What the model is given.
    pub fn context(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    /// What the Captain is shown.
    pub fn notice(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn denies(&self, reason: &str) {
        assert!(
            self.decision() == "deny" && self.reason().contains(reason),
            "not a denial with {reason:?}: {}",
            self.0
        );
    }

    #[track_caller]
    pub fn asks(&self, reason: &str) {
        assert!(
            self.decision() == "ask" && self.reason().contains(reason),
            "not an ask with {reason:?}: {}",
            self.0
        );
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!(self.0, Value::Null);
    }
}
