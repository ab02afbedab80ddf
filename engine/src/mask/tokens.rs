//! Keys and tokens that are known by how they start.

use std::ops::Range;

use super::{is_word_byte, run_end};

/// Anything shorter is an ordinary word that happens to start like a token.
const SHORTEST: usize = 20;

#[derive(Clone, Copy)]
enum Shape {
    Word,
    /// Several words joined by dots, as in a JWT.
    Dotted,
    /// Letters and digits only, for prefixes that identifiers such as `npm_config_…` share.
    Plain,
}

const PREFIXES: &[(&str, Shape)] = &[
    ("AIza", Shape::Word),
    ("AKIA", Shape::Word),
    ("ASIA", Shape::Plain),
    ("SG.", Shape::Dotted),
    ("dop_v1_", Shape::Word),
    ("eyJ", Shape::Dotted),
    ("gho_", Shape::Word),
    ("ghp_", Shape::Word),
    ("ghr_", Shape::Word),
    ("ghs_", Shape::Word),
    ("ghu_", Shape::Word),
    ("github_pat_", Shape::Word),
    ("glpat-", Shape::Dotted),
    ("hf_", Shape::Plain),
    ("hvs.", Shape::Dotted),
    ("npm_", Shape::Plain),
    ("pypi-AgE", Shape::Word),
    ("rk_live_", Shape::Word),
    ("rk_test_", Shape::Word),
    ("shpat_", Shape::Word),
    ("sk-", Shape::Word),
    ("sk_live_", Shape::Word),
    ("sk_test_", Shape::Word),
    ("whsec_", Shape::Word),
    ("xapp-", Shape::Word),
    ("xoxa-", Shape::Word),
    ("xoxb-", Shape::Word),
    ("xoxp-", Shape::Word),
    ("xoxr-", Shape::Word),
    ("xoxs-", Shape::Word),
    ("ya29.", Shape::Dotted),
];

/// The token that starts with `word`, if one does.
pub(super) fn find(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    if word.len() < SHORTEST && text.as_bytes().get(word.end) != Some(&b'.') {
        return None;
    }
    // As in `${TOKEN:-ghp_…}`, or a removed line of a diff.
    let start = run_end(text, word.start, |byte| byte == b'-');
    let (prefix, shape) = PREFIXES.iter().find(|(prefix, _)| text[start..].starts_with(prefix))?;
    let end = match shape {
        Shape::Word => word.end,
        Shape::Plain => run_end(text, start + prefix.len(), |byte| byte.is_ascii_alphanumeric()),
        Shape::Dotted => {
            let end = run_end(text, start, |byte| is_word_byte(byte) || byte == b'.');
            let end = start + text[start..end].trim_end_matches('.').len();
            end.max(word.end)
        }
    };
    (end - start >= SHORTEST && end >= word.end).then_some(start..end)
}
