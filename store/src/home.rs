//! The user's own folders.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    /// Holds the global set and `config.toml`.
    pub config: PathBuf,
    /// Holds what `nav` alone writes.
    pub state: PathBuf,
}

impl Home {
    /// `None` for a user without a home, which is normal in containers.
    pub fn find() -> Option<Self> {
        let base = directories::BaseDirs::new()?;
        Some(Self {
            dir: base.home_dir().to_owned(),
            config: base.config_dir().join("withnav"),
            state: base.data_dir().join("nav"),
        })
    }
}
