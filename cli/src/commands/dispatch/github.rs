//! The few calls to GitHub's REST API that filing an issue takes.

use std::time::Duration;

use nav_engine::mask;
use nav_engine::value::prefix;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, LINK};
use reqwest::{Client, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use url::Url;

use super::destination::Destination;
use crate::error::{CommandError, Result};
use crate::host::provider::{RUNTIME, client};

const PATIENCE: Duration = Duration::from_secs(30);

/// Of a hundred issues each.
const MOST_PAGES: usize = 200;

#[derive(Serialize)]
pub struct NewIssue {
    pub title: String,
    pub body: String,
    pub labels: [String; 1],
}

#[derive(Clone, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    #[serde(deserialize_with = "web_address")]
    pub html_url: Url,
    #[serde(default)]
    pub state: String,
    /// Names, or objects with a name.
    #[serde(default)]
    labels: Vec<Value>,
    /// GitHub lists pull requests among the issues.
    pull_request: Option<Value>,
}

/// It is written into the task's file, so it must be nothing else.
fn web_address<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Url, D::Error> {
    let url = Url::parse(&String::deserialize(text)?).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| serde::de::Error::custom("html_url is not a web address"))
}

impl Issue {
    pub fn has_label(&self, wanted: &str) -> bool {
        let mut names = self.labels.iter().filter_map(|it| it.as_str().or(it["name"].as_str()));
        names.any(|name| name.eq_ignore_ascii_case(wanted))
    }
}

pub struct Failure {
    pub error: CommandError,
    status: Option<StatusCode>,
    /// The request certainly changed nothing.
    pub is_clean: bool,
}

impl From<Failure> for CommandError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub struct GitHub {
    runtime: &'static Runtime,
    client: Client,
    issues: Url,
    token: String,
    shown: String,
}

impl GitHub {
    pub fn connect(destination: &Destination) -> Result<Self> {
        let token = destination.token()?;
        if HeaderValue::from_str(&token).is_err() {
            return Err(CommandError::failed("the GitHub token holds a control character"));
        }
        let cannot = |error: &dyn std::error::Error| {
            CommandError::failed(format!("cannot start an HTTP client: {}", root_cause(error)))
        };
        let runtime = RUNTIME.as_ref().map_err(|error| cannot(error))?;
        let mut issues = destination.api.clone();
        let base = destination.api.path().trim_end_matches('/');
        issues.set_path(&format!("{base}/repos/{}/issues", destination.repository));
        let client = client(&issues).map_err(|error| cannot(&error))?;
        Ok(Self { runtime, client, issues, token, shown: destination.shown() })
    }

    pub fn create(&self, issue: &NewIssue) -> Result<Issue, Failure> {
        Ok(self.call(Method::POST, self.issues.clone(), Some(json!(issue)))?.0)
    }

    /// `None` if it has been deleted or moved.
    pub fn issue(&self, number: u64) -> Result<Option<Issue>, Failure> {
        match self.call(Method::GET, self.address_of(number), None) {
            Err(Failure { status: Some(status), .. })
                if matches!(status.as_u16(), 301 | 404 | 410) =>
            {
                Ok(None)
            }
            answer => Ok(Some(answer?.0)),
        }
    }

    /// Without its label, Pilot leaves it alone.
    pub fn withdraw(&self, number: u64) -> Result<(), Failure> {
        let change = json!({"state": "closed", "state_reason": "not_planned", "labels": []});
        self.call::<Value>(Method::PATCH, self.address_of(number), Some(change)).map(drop)
    }

    /// The last hundred, open or closed.
    pub fn newest(&self) -> Result<Vec<Issue>, Failure> {
        Ok(self.page(self.listing(None))?.0)
    }

    /// Every one, open or closed, that passes a filter such as `labels` or `since`.
    pub fn all(&self, filter: &str, value: &str) -> Result<Vec<Issue>> {
        let (mut all, mut url) = (Vec::new(), self.listing(Some((filter, value))));
        for _ in 0..MOST_PAGES {
            let (issues, next) = self.page(url)?;
            all.extend(issues);
            match next {
                None => return Ok(all),
                Some(next) if next.origin() == self.issues.origin() => url = next,
                Some(_) => {
                    return Err(CommandError::failed("GitHub's next page is on another server"));
                }
            }
        }
        Err(CommandError::failed(format!("{} has too many issues to look through", self.shown)))
    }

    fn address_of(&self, number: u64) -> Url {
        let mut url = self.issues.clone();
        url.set_path(&format!("{}/{number}", self.issues.path()));
        url
    }

    /// The search API would be shorter, but it lags behind by minutes.
    fn listing(&self, filter: Option<(&str, &str)>) -> Url {
        let mut url = self.issues.clone();
        url.query_pairs_mut()
            .extend_pairs([("state", "all"), ("per_page", "100")])
            .extend_pairs(filter);
        url
    }

    fn page(&self, url: Url) -> Result<(Vec<Issue>, Option<Url>), Failure> {
        let (mut issues, headers): (Vec<Issue>, _) = self.call(Method::GET, url, None)?;
        issues.retain(|issue| issue.pull_request.is_none());
        let links = headers.get(LINK).and_then(|links| links.to_str().ok()).unwrap_or_default();
        let mut links = links.split('<').filter_map(|link| link.split_once('>'));
        let next = links.find(|(_, relation)| relation.contains("rel=\"next\""));
        Ok((issues, next.and_then(|(url, _)| self.issues.join(url).ok())))
    }

    fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: Option<Value>,
    ) -> Result<(T, HeaderMap), Failure> {
        let mut request =
            (self.client.request(method, url).timeout(PATIENCE).bearer_auth(&self.token))
                .header(ACCEPT, "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28");
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let exchange = async {
            let response = request.send().await?;
            Ok((response.status(), response.headers().clone(), response.bytes().await?))
        };
        let failure = |message: String, status, is_clean| Failure {
            error: CommandError::failed(mask::text(&message.replace(&self.token, mask::MASK))),
            status,
            is_clean,
        };
        let shown = &self.shown;
        let (status, headers, body) =
            self.runtime.block_on(exchange).map_err(|error: reqwest::Error| {
                failure(
                    format!("no answer from {shown}: {}", root_cause(&error)),
                    None,
                    error.is_connect(),
                )
            })?;
        if !status.is_success() {
            let message = format!("{shown} answered HTTP {}{}", status.as_u16(), complaint(&body));
            let mut refusal = failure(message, Some(status), !status.is_server_error());
            refusal.error.hint = cure(status, &headers).map(str::to_owned);
            return Err(refusal);
        }
        serde_json::from_slice(&body).map(|value| (value, headers)).map_err(|error| {
            failure(format!("{shown} did not answer as GitHub does: {error}"), None, false)
        })
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// What the body of a refusal says, each part after a colon.
fn complaint(body: &[u8]) -> String {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let parts = ["/message", "/errors/0/field", "/errors/0/code", "/errors/0/message"];
    let parts = parts.iter().filter_map(|at| body.pointer(at)?.as_str());
    parts.map(|part| format!(": {}", prefix(part, 300))).collect()
}

fn cure(status: StatusCode, headers: &HeaderMap) -> Option<&'static str> {
    let is_throttled = headers.contains_key("retry-after")
        || headers.get("x-ratelimit-remaining").is_some_and(|left| left == "0");
    Some(match status.as_u16() {
        300..=399 => "the repository has moved; update origin or `pilot.repo`",
        401 => "the token is wrong or has expired",
        403 | 429 if is_throttled => "the rate limit is used up; try again later",
        403 | 404 => "check the repository's name, and that the token may write its issues",
        410 => "turn issues on in the repository's settings",
        _ => return None,
    })
}
