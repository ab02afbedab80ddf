//! The groups of built-in flows. Each is packed apart, so that one which is off is never opened.
//!
//! The build script includes this file too, so it uses nothing else from this crate.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Always,
    /// On where the running set holds `.nav-config.json`.
    Navigator,
    /// On if the Captain's `config.toml` says so.
    Editor,
}

impl Family {
    pub const ALL: [Self; 3] = [Self::Always, Self::Navigator, Self::Editor];

    /// How the names of its flows start.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Always => "",
            Self::Navigator => "nav-",
            Self::Editor => "navigator-default-",
        }
    }

    pub fn of(flow: &str) -> Self {
        let family = Self::ALL.into_iter().rfind(|family| flow.starts_with(family.prefix()));
        family.unwrap_or(Self::Always)
    }
}
