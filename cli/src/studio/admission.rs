//! Who may ask. Other users of this machine and other pages in the browser can reach the port too.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use nav_store::editing::random_token;
use subtle::ConstantTimeEq;

use super::Studio;
use super::api::Problem;

/// Lets in the style element that the code editor makes, and nothing else that is inline.
#[derive(Clone)]
pub struct Nonce(pub String);

pub async fn admit(
    State(studio): State<Arc<Studio>>,
    mut request: Request,
    next: Next,
) -> Response {
    let Ok(nonce) = random_token() else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; \
         img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'; require-trusted-types-for 'script'"
    );
    request.extensions_mut().insert(Nonce(nonce));
    let mut response = match is_own(&studio, &request) {
        true => next.run(request).await,
        false => Problem::new(StatusCode::FORBIDDEN, "the Studio answers only its own page")
            .into_response(),
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, policy.as_str()),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    for (name, value) in headers {
        response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
    }
    response
}

/// A page whose name was rebound to this address still sends that name as the host.
fn is_own(studio: &Studio, request: &Request) -> bool {
    let hosts: Vec<_> = request.headers().get_all(HOST).iter().collect();
    let [host] = hosts[..] else { return false };
    let Ok(host) = host.to_str() else { return false };
    let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
    let origin = format!("http://{host}");
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
        && port == studio.address.port().to_string()
        && request.uri().authority().is_none_or(|authority| authority == host)
        && request.headers().get_all(ORIGIN).iter().all(|sent| *sent == origin)
}

/// A header, not a cookie: a browser would send a cookie to every port of this host.
pub async fn require_token(
    State(studio): State<Arc<Studio>>,
    request: Request,
    next: Next,
) -> Response {
    let sent = request.headers().get(AUTHORIZATION);
    let token = sent.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if !token.is_some_and(|token| token.ct_eq(studio.token.as_bytes()).into()) {
        let message = "open the address that `nav studio` printed; it holds this launch's token";
        return Problem::new(StatusCode::UNAUTHORIZED, message).into_response();
    }
    if let Some(page) = studio.doorstep.lock().ok().and_then(|mut page| page.take()) {
        let _ = std::fs::remove_file(page);
    }
    next.run(request).await
}
