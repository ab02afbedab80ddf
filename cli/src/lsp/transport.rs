//! Messages to and from the editor.
//!
//! `lsp_server`'s own reader ends at the first malformed message and allocates whatever length a
//! header names. This one looks for the next header instead.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification};
use lsp_types::{
    Code, Diagnostic, DiagnosticSeverity, LogMessageNotification, LogMessageParams, MessageType,
    Range, ShowMessageNotification, ShowMessageParams,
};
use serde_json::{Value, json};

use super::SOURCE;
use crate::ui::escape_lines;

const MESSAGE_BYTES: u64 = 64 << 20;
const LENGTH_HEADER: &str = "content-length:";

/// Enough of the end of a line to hold a header.
const HEADER_BYTES: usize = 256;

/// What was sent in the place of a message.
pub struct Malformed {
    /// Null unless it could be read.
    id: Value,
    code: ErrorCode,
    why: String,
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let malformed = |id, code, why| Malformed { id, code, why };
    let length = next_length(input)?;
    if length > MESSAGE_BYTES {
        let why = format!("a message is over the limit of {} MiB", MESSAGE_BYTES >> 20);
        return Some(Err(malformed(Value::Null, ErrorCode::InvalidRequest, why)));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    // Editors send the bytes of a binary file as they are.
    let body = String::from_utf8_lossy(&body);
    Some(serde_json::from_str(&body).map_err(|_| match serde_json::from_str::<Value>(&body) {
        Ok(json) => {
            let why = "not a request, a response or a notification".to_owned();
            malformed(json["id"].clone(), ErrorCode::InvalidRequest, why)
        }
        Err(error) => malformed(Value::Null, ErrorCode::ParseError, format!("not JSON: {error}")),
    }))
}

/// Reads past the next block of headers that names a length. Whatever comes before it is dropped.
fn next_length(input: &mut impl BufRead) -> Option<u64> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        while !line.ends_with(b"\n") {
            line.drain(..line.len().saturating_sub(HEADER_BYTES));
            input.take(1 << 16).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match line.rsplit_once(LENGTH_HEADER) {
            Some((_, number)) => length = number.trim().parse().ok(),
            None if line.trim().is_empty() && length.is_some() => return length,
            None => {}
        }
    }
}

/// A failed write means that the editor has gone, which the end of the input will show.
pub fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify<N: lsp_types::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.as_str().to_owned(), params));
}

/// Puts `message` before the Captain.
pub fn show(kind: MessageType, message: &str) {
    let message = escape_lines(message).into_owned();
    notify::<ShowMessageNotification>(ShowMessageParams { kind, message });
}

/// Adds `message` to the editor's log.
pub fn log(message: &str) {
    let message = escape_lines(message).into_owned();
    notify::<LogMessageNotification>(LogMessageParams { kind: MessageType::Warning, message });
}

pub fn diagnostic(
    range: Range,
    severity: DiagnosticSeverity,
    code: &str,
    message: &str,
) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        code: Some(Code::String(code.to_owned())),
        source: Some(SOURCE.to_owned()),
        message: lsp_types::Message::String(escape_lines(message).into_owned()),
        ..Diagnostic::default()
    }
}

impl Malformed {
    /// The library's responses cannot have the null id that this one may need.
    pub fn answer(self) {
        let error = json!({"code": self.code as i32, "message": self.why});
        let body = json!({"jsonrpc": "2.0", "id": self.id, "error": error}).to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut output = io::stdout().lock();
        let _ = output.write_all(frame.as_bytes()).and_then(|()| output.flush());
    }
}
