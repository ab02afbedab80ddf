//! Reads a provider's error response.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use nav_engine::mask;
use nav_engine::value::prefix;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

const USUAL_WAIT: Duration = Duration::from_millis(500);
const DETAIL_BYTES: usize = 300;

/// Where the known servers put their message.
const MESSAGE_AT: [&str; 6] =
    ["/error", "/error/message", "/message", "/detail", "/detail/message", "/detail/0/msg"];

/// `key` is removed from the result, since some servers quote it.
pub fn describe(status: StatusCode, headers: &HeaderMap, body: &[u8], key: Option<&str>) -> String {
    let code = status.as_u16();
    let mut message = match status.is_client_error() {
        true => format!("provider rejected the request (HTTP {code})"),
        false => format!("provider error (HTTP {code})"),
    };
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let is_page = body.trim_ascii_start().starts_with(b"<");
    let detail =
        MESSAGE_AT.iter().find_map(|at| json.pointer(at)?.as_str()).or((code == 403 && is_page)
            .then_some("a firewall refused the content; the key is not at fault"));
    if let Some(detail) = detail {
        let detail = key.map_or_else(|| detail.to_owned(), |key| detail.replace(key, mask::MASK));
        message = format!("{message}: {}", prefix(&mask::text(&detail), DETAIL_BYTES));
    }
    match header(headers, "x-typesafe-request-id") {
        Some(id) => format!("{message} (request {})", prefix(id, 64)),
        None => message,
    }
}

/// How long to wait before another try. `None` if it would fail again.
pub fn retry_after(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    let is_transient = matches!(status.as_u16(), 408 | 429 | 500 | 502..=599);
    let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds.max(0.0)).ok();
    let in_millis =
        header(headers, "retry-after-ms").and_then(|ms| seconds(ms.parse::<f64>().ok()? / 1e3));
    let in_seconds_or_at = || {
        let text = header(headers, "retry-after")?;
        let until = |at: Timestamp| at.duration_since(Timestamp::now()).as_secs_f64();
        seconds(text.parse().ok().or(DateTimeParser::new().parse_timestamp(text).ok().map(until))?)
    };
    is_transient.then(|| in_millis.or_else(in_seconds_or_at).unwrap_or(USUAL_WAIT))
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}
