//! The user's `config.toml`. Nothing in a workspace can set these.

use std::io;
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::IoContext;
use crate::files::{self, Links};
use crate::{Error, Home, Result};

/// Other tables are left to the other programs that read this file.
#[derive(Debug, Default, Deserialize)]
pub struct Config {
    pub instinct: Option<Instinct>,
    #[serde(default)]
    pub editor: Editor,
}

/// What `nav lsp` does as the Captain types.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Editor {
    /// The built-in editor flows send code to the provider, so they are off until this is set.
    pub builtin_flows: bool,
    /// The pause in typing that raises `idle`.
    pub idle_ms: Option<u32>,
}

/// The provider that answers decisions.
#[derive(Clone, Debug, Deserialize)]
pub struct Instinct {
    pub endpoint: String,
    pub model: String,
}

impl Config {
    pub fn path(home: &Home) -> PathBuf {
        home.config.join("config.toml")
    }

    pub fn read(home: &Home) -> Result<Self> {
        let path = Self::path(home);
        let bytes = match files::read(&path, Links::Follow, 1 << 20) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.doing("read", &path)?.0,
        };
        let invalid = |message| Error::Invalid { path: path.clone(), message };
        let text =
            str::from_utf8(&bytes).map_err(|_| invalid("it is not UTF-8 text".to_owned()))?;
        // The parser's own report quotes the line, which may hold a key.
        toml_edit::de::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            invalid(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })
    }
}
