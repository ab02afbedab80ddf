//! How a command fails.

pub type Result<T = (), E = CommandError> = std::result::Result<T, E>;

/// Every exit code but 0. The hook follows its agent's codes instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Failed = 1,
    Usage = 2,
    NotTrusted = 3,
}

#[derive(Debug)]
pub struct CommandError {
    pub exit: Exit,
    /// What failed, and where. Empty if the command's output has said it all.
    pub message: String,
    /// What to run next.
    pub hint: Option<String>,
}

impl CommandError {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), hint: None }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, message)
    }

    pub fn silent(exit: Exit) -> Self {
        Self::new(exit, "")
    }

    pub fn hint(self, hint: impl Into<Option<String>>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn advise(self, hint: impl Into<String>) -> Self {
        self.hint(hint.into())
    }
}

impl From<nav_store::Error> for CommandError {
    fn from(error: nav_store::Error) -> Self {
        let hint = match &error {
            nav_store::Error::Damaged(damage) => Some(cure(damage).to_owned()),
            nav_store::Error::Revision { .. } => {
                Some("check the name, or get it with `git fetch` (`--unshallow` if need be)".into())
            }
            nav_store::Error::MissingObject { .. } => Some(
                "in a partial clone, `git log -p -- .withnav` fetches it; else `git fsck`".into(),
            ),
            _ => None,
        };
        Self::failed(error.to_string()).hint(hint)
    }
}

impl From<nav_store::Damage> for CommandError {
    fn from(damage: nav_store::Damage) -> Self {
        nav_store::Error::from(damage).into()
    }
}

/// What the Captain can do about a state file that cannot be used.
pub fn cure(damage: &nav_store::Damage) -> &'static str {
    if damage.is_too_new() {
        "upgrade nav, or restart this process if nav was upgraded while it ran"
    } else {
        "run `nav flows trust` and then `nav flows reload`"
    }
}
