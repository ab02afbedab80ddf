//! Sends one request, and once more if the provider says to try again and there is time.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use nav_engine::catalogue::Limits;
use nav_engine::decision::{Reply, WireQuestion};
use nav_engine::run::{Failure, FailureKind};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Client, Response, Url, redirect};
use serde::Serialize;
use tokio::runtime::{Builder, Runtime};

use super::sharing::Questions;
use super::{Progress, Provider, failure, refusal};
use crate::system;

pub static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    system::keep_lookups_in_process(c"hosts", c"files dns");
    #[expect(deprecated, reason = "the other provider runs set-up code at every process start")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Builder::new_multi_thread().worker_threads(1).enable_all().build()
});

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    state: &'a str,
    questions: &'a IndexMap<String, WireQuestion>,
}

/// A failure, and how long to wait if another try could succeed.
type Setback = (Failure, Option<Duration>);

impl Provider {
    /// Returns at once. At `deadline` the call is dropped with no report: the runs keep their own time.
    pub fn ask(
        &self,
        questions: Questions,
        deadline: Instant,
        report: impl Fn(Progress) + Send + Sync + 'static,
    ) {
        let runtime = match &*RUNTIME {
            Ok(runtime) => runtime,
            Err(error) => return report(Progress::Ended(Err(unreachable(error)))),
        };
        let provider = self.clone();
        let call = async move {
            let mut reply = provider.attempt(&questions).await;
            if let Err((after, Some(wait))) = &reply
                && let Some(at) = Instant::now().checked_add(*wait).filter(|at| *at < deadline)
            {
                report(Progress::Retrying { after: after.clone(), at });
                tokio::time::sleep_until(at.into()).await;
                reply = provider.attempt(&questions).await;
            }
            report(Progress::Ended(reply.map_err(|(failure, _)| failure)));
        };
        runtime.spawn(async move { tokio::time::timeout_at(deadline.into(), call).await });
    }

    async fn attempt(&self, questions: &Questions) -> Result<Reply, Setback> {
        let lost = |error: reqwest::Error| (unreachable(&error), None);
        let body =
            Body { model: &self.model, state: &questions.state, questions: &questions.by_id };
        let body = serde_json::to_vec(&body).map_err(|error| (unreachable(&error), None))?;
        let mut request = client(&self.endpoint).map_err(lost)?.post(self.endpoint.clone());
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = request.header(CONTENT_TYPE, "application/json").body(body);
        let mut response = request.send().await.map_err(lost)?;
        let body = read(&mut response).await;
        if !response.status().is_success() {
            let body = body.ok().flatten().unwrap_or_default();
            let key = self.authorization.as_ref().and_then(|header| header.to_str().ok());
            let key = key.and_then(|header| header.strip_prefix("Bearer "));
            let message = refusal::describe(response.status(), response.headers(), &body, key);
            return Err((
                failure(message),
                refusal::retry_after(response.status(), response.headers()),
            ));
        }
        let too_large =
            || (Failure::new(FailureKind::Limit, "the provider's reply is too large"), None);
        let body = body.map_err(lost)?.ok_or_else(too_large)?;
        Reply::parse(&body, |id| questions.by_id.contains_key(id))
            .map_err(|failure| (failure, None))
    }
}

/// The body, or `None` if it is over the limit.
async fn read(response: &mut Response) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > Limits::DEFAULT.response_bytes {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// One client is kept, so that a long-lived process reuses its connections.
pub fn client(endpoint: &Url) -> reqwest::Result<Client> {
    static KEPT: Mutex<Option<(Url, Client)>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, client)) = kept.as_ref().filter(|(url, _)| url == endpoint) {
        return Ok(client.clone());
    }
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("nav/", env!("CARGO_PKG_VERSION")));
    // Loading the system's certificates takes longer than a local server takes to answer.
    if endpoint.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    // What is meant for this machine must not leave it through a proxy.
    let host = endpoint.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()) {
        builder = builder.no_proxy();
    }
    Ok(kept.insert((endpoint.clone(), builder.build()?)).1.clone())
}

fn unreachable(error: &dyn std::error::Error) -> Failure {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    failure(format!("provider unreachable: {cause}"))
}
