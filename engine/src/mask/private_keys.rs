//! The bodies of PEM, OpenSSH and PGP private-key blocks.

use std::ops::Range;

use super::{is_escaped_space, run_end};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";

/// Inside a block, a run of base64 this long is key material wherever it stands.
const KEY_LINE: usize = 24;

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    // `memchr` would ask the processor for its features, which is slow in a virtual machine.
    let mut starts = text.match_indices(BEGIN).map(|(start, _)| start).peekable();
    while let Some(start) = starts.next() {
        let label = start + BEGIN.len();
        let body = run_end(text, label, |byte| {
            byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
        });
        let limit = starts.peek().copied().unwrap_or(text.len());
        if text[label..body].contains("PRIVATE KEY") && body <= limit {
            let end = text[body..limit].find(END).map_or(limit, |offset| body + offset);
            find_in_body(&text[..end], body, &mut secrets);
        }
    }
    secrets
}

/// Finds the lines of base64 from `at` on. Anything else between the markers stays visible.
fn find_in_body(text: &str, mut at: usize, secrets: &mut Vec<Range<usize>>) {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let first = secrets.len();
    let mut starts_line = false;
    let mut follows_secret = false;
    while let Some(&byte) = text.as_bytes().get(at) {
        if !is_base64(byte) {
            let is_break = matches!(byte, b'\n' | b'\r') || is_escaped_space(text, at);
            starts_line |= is_break;
            follows_secret &= is_break || byte == b' ';
            at += if is_escaped_space(text, at) { 2 } else { 1 };
            continue;
        }
        let run = at..run_end(text, at, is_base64);
        at = run.end;
        let rest = text[at..].trim_start_matches(' ');
        let ends_line = rest.is_empty() || rest.starts_with(['\n', '\r']) || rest.starts_with("\\");
        let is_secret = run.len() >= KEY_LINE || (ends_line && (starts_line || follows_secret));
        match secrets[first..].last_mut() {
            Some(last) if is_secret && follows_secret => last.end = run.end,
            _ if is_secret => secrets.push(run),
            _ => {}
        }
        (starts_line, follows_secret) = (false, is_secret);
    }
}
