//! The provider that answers decisions, over the System One protocol.

mod client;
mod refusal;
mod sharing;

use std::time::Instant;

use nav_engine::decision::Reply;
use nav_engine::record::Identity;
use nav_engine::run::{Failure, FailureKind};
use nav_store::Home;
use nav_store::config::Config;
use reqwest::Url;
use reqwest::header::HeaderValue;

pub use self::client::{RUNTIME, client};
pub use self::sharing::SharedCall;

pub const KEY_VARIABLE: &str = "INSTINCT_API_KEY";

#[derive(Clone)]
pub struct Provider {
    endpoint: Url,
    model: String,
    authorization: Option<HeaderValue>,
}

/// How a call is going.
pub enum Progress {
    Retrying { after: Failure, at: Instant },
    Ended(Result<Reply, Failure>),
}

impl Provider {
    /// The provider in the user's own `config.toml`, which no workspace can set.
    pub fn configured(home: Option<&Home>) -> Result<Self, Failure> {
        let home =
            home.ok_or_else(|| failure("no provider is configured: there is no home directory"))?;
        let path = Config::path(home);
        let instinct = Config::read(home).map_err(|error| failure(error.to_string()))?.instinct;
        let instinct = instinct.ok_or_else(|| {
            failure(format!(
                "no provider is configured: set `endpoint` and `model` under [instinct] in {}",
                path.display()
            ))
        })?;
        Self::new(&instinct.endpoint, &instinct.model)
    }

    pub fn new(endpoint: &str, model: &str) -> Result<Self, Failure> {
        let is_plain = |url: &Url| {
            let has_credentials = !url.username().is_empty() || url.password().is_some();
            matches!(url.scheme(), "http" | "https")
                && !(has_credentials || url.query().is_some() || url.fragment().is_some())
        };
        let endpoint = Url::parse(endpoint).ok().filter(is_plain).ok_or_else(|| {
            failure("the provider's `endpoint` must be an http(s) URL with no credentials, query or fragment")
        })?;
        let key = std::env::var(KEY_VARIABLE).ok().filter(|key| !key.trim().is_empty());
        let header = key.map(|key| HeaderValue::from_str(&format!("Bearer {}", key.trim())));
        let mut authorization = header
            .transpose()
            .map_err(|_| failure(format!("{KEY_VARIABLE} holds characters that no key has")))?;
        authorization.iter_mut().for_each(|header| header.set_sensitive(true));
        Ok(Self { endpoint, model: model.to_owned(), authorization })
    }

    /// How records name the provider. With none configured, the model is empty.
    pub fn identity(home: Option<&Home>) -> Identity {
        let model = Self::configured(home).map(|provider| provider.model).unwrap_or_default();
        Identity { model, variant: None }
    }
}

fn failure(message: impl AsRef<str>) -> Failure {
    Failure::new(FailureKind::ProviderError, message)
}
