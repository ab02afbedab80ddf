//! The calls that the page makes. Each is a POST of JSON, answered in JSON.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Studio, draft, overview, runs, saving};
use crate::context::Context;
use crate::error::{CommandError, Exit};

pub fn routes() -> Router<Arc<Studio>> {
    Router::new()
        .route("/overview", call(overview::overview))
        .route("/review", call(overview::review))
        .route("/trust", call(overview::trust))
        .route("/reload", call(overview::reload))
        .route("/open", call(draft::open))
        .route("/check", call(draft::check))
        .route("/edit", call(draft::edit))
        .route("/inspect", call(draft::inspect))
        .route("/save", call(saving::save))
        .route("/keep", call(saving::keep))
        .route("/create", call(saving::create))
        .route("/copy", call(saving::copy))
        .route("/rename", call(saving::rename))
        .route("/delete", call(saving::delete))
        .route("/sample", call(runs::sample))
        .route("/runs", call(runs::list))
        .route("/run", call(runs::view))
        .route("/replay", call(runs::replay))
        .route("/health", call(runs::health))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such call"))
}

/// What a call runs in.
pub struct Call<'a> {
    pub studio: &'a Studio,
    pub context: &'a Context,
}

/// The request of a call that needs none.
#[derive(Deserialize)]
pub struct Nothing {}

pub type Answer<T> = Result<T, Problem>;

/// The work blocks on files, locks and the provider, so it gets a thread.
fn call<Q, A>(work: fn(&Call<'_>, Q) -> Answer<A>) -> MethodRouter<Arc<Studio>>
where
    Q: DeserializeOwned + 'static,
    A: Serialize + 'static,
{
    post(move |State(studio): State<Arc<Studio>>, body: Bytes| async move {
        let answer = move || -> Answer<Response> {
            let request = serde_json::from_slice(&body).map_err(|error| {
                Problem::new(StatusCode::BAD_REQUEST, format!("the request is malformed: {error}"))
            })?;
            let call = Call { studio: &studio, context: &Context::at(&studio.root) };
            Ok(json(StatusCode::OK, &work(&call, request)?))
        };
        tokio::task::spawn_blocking(answer).await.unwrap_or_else(|error| {
            Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, format!("nav failed: {error}")))
        })
    })
}

fn json(status: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => (status, [(CONTENT_TYPE, "application/json")], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

/// Why a call did nothing.
#[derive(Serialize)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    message: String,
    hint: Option<String>,
    /// For a save over a file that has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    conflict: Option<Box<saving::Conflict>>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), hint: None, conflict: None }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn stale(message: impl Into<String>, conflict: Option<saving::Conflict>) -> Self {
        Self { conflict: conflict.map(Box::new), ..Self::new(StatusCode::CONFLICT, message) }
    }

    pub fn hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }
}

impl From<CommandError> for Problem {
    fn from(error: CommandError) -> Self {
        let status = match error.exit {
            Exit::NotTrusted => StatusCode::FORBIDDEN,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self::new(status, error.message).hint(error.hint)
    }
}

impl From<nav_store::Error> for Problem {
    fn from(error: nav_store::Error) -> Self {
        CommandError::from(error).into()
    }
}

impl From<nav_engine::edit::Refusal> for Problem {
    fn from(refusal: nav_engine::edit::Refusal) -> Self {
        Self::refused(refusal.0)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        json(self.status, &self)
    }
}
