//! Scores how much a request leaves open, and how much work it is. Scores are kept in tenths, so that
//! a sum meets its threshold exactly.

use super::mood::TASK_VERBS;
use super::words::Words;

#[rustfmt::skip]
const VAGUE: &[&str] = &[
    "the app", "the system", "the api", "the codebase", "the platform", "the backend", "the frontend",
    "the ui", "the project", "the entire", "everything", "all of it", "the whole thing", "endpoints",
    "components", "tests", "files", "bugs", "issues", "features",
];

#[rustfmt::skip]
const LIMITS: &[&str] = &[
    "only", "just", "specifically", "excluding", "except", "up to", "no more than", "limit to", "solely",
];

#[rustfmt::skip]
const CRITERIA: &[&str] = &[
    "acceptance criteria", "when done", "done when", "success looks like", "verify with", "verify that",
    "definition of done",
];

const APPROACHES: &[&str] = &["using", "via", "by", "approach", "instead of"];

/// Each word of a row adds the row's tenths.
const EFFORT: [(i32, &[&str]); 3] = [
    (3, &["refactor", "implement", "migrate", "redesign", "rewrite", "integrate"]),
    (2, &["improve", "modify", "extend", "enhance", "optimize", "optimise"]),
    (1, &["add", "fix", "update", "change"]),
];

const BREADTH: &[&str] = &["across", "codebase"];

#[derive(Debug, Default)]
pub struct Ambiguity {
    /// From 0 to 1.
    pub score: f64,
    /// Of scope, limits, approach and verification.
    pub undefined: Vec<&'static str>,
    /// From 0 to 1.
    pub complexity: f64,
}

pub fn is_task(own: &Words) -> bool {
    // "Update: the tests pass" is news.
    let is_label = |at, end| at == 0 && own.word(at) == "update" && own.ends_clause(end);
    own.find(TASK_VERBS)
        .any(|(at, end)| own.is_order(at, end) && !is_label(at, end) && !own.opens_subject(end))
}

impl Ambiguity {
    /// A path or number narrows a request even in backticks, so those are sought in all of `prompt`.
    pub fn of(prompt: &str, own: &Words) -> Self {
        let tokens = || prompt.split_whitespace().map(bare);
        let (has_path, has_number) = (tokens().any(is_path), tokens().any(is_number));
        let (has_limit, has_criteria) = (own.has(LIMITS), own.has(CRITERIA));
        let rows = [
            (own.has(VAGUE), 2),
            (has_path, -4),
            (has_number, -2),
            (has_limit, -2),
            (has_criteria, -3),
        ];
        let dimensions = [
            ("scope", has_path),
            ("limits", has_limit || has_number),
            ("approach", own.has(APPROACHES)),
            ("verification", has_criteria),
        ];
        let efforts = EFFORT
            .iter()
            .flat_map(|(tenths, words)| words.iter().map(move |word| (own.has(&[word]), *tenths)));
        Self {
            score: total(5, rows),
            undefined: dimensions.iter().filter(|(_, is_set)| !is_set).map(|it| it.0).collect(),
            complexity: total(0, efforts.chain([(own.has(BREADTH), 2)])),
        }
    }
}

fn total(start: i32, rows: impl IntoIterator<Item = (bool, i32)>) -> f64 {
    let tenths: i32 = rows.into_iter().filter(|(holds, _)| *holds).map(|row| row.1).sum();
    f64::from((start + tenths).clamp(0, 10)) / 10.0
}

fn bare(token: &str) -> &str {
    let is_wrapping = |c: char| "`'\"“”‘’()[]<>,;:!?*".contains(c);
    token.trim_start_matches(is_wrapping).trim_end_matches(|c| is_wrapping(c) || c == '.')
}

fn is_path(token: &str) -> bool {
    if matches!(&*token.to_ascii_lowercase(), "and/or" | "e.g" | "i.e" | "i/o" | "w/" | "w/o") {
        return false;
    }
    let file = token.split(':').next().unwrap_or(token);
    let has_extension = file.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 10
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    has_extension
        || (token.contains('/') && token.contains(char::is_alphabetic))
        || matches!(token, "README" | "Makefile" | "Dockerfile")
}

/// `3`, `200ms` and the `42` of `TASK-42`, but not the digit in `oauth2`.
fn is_number(token: &str) -> bool {
    token
        .split(|c: char| !c.is_alphanumeric())
        .any(|part| part.starts_with(|c: char| c.is_ascii_digit()))
}
