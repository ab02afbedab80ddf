//! `regex` patterns, which take linear time and are compiled as late and as rarely as possible.
//!
//! Compiling one can cost more than all the rest of a hook. So a pattern carries literals of which
//! any match holds one, and text that is all ASCII gets an automaton without Unicode's tables.

use std::sync::OnceLock;

use regex_automata::meta;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde::{Deserialize, Serialize};

use crate::diagnostic::TextError;

const MOST_COMPILED_BYTES: usize = 4 << 20;
const MOST_LITERALS: usize = 16;
const LITERAL_BYTES: usize = 12;

/// Past this, a compiled pattern is quicker than a search for literals in either case.
const LONGEST_FOLDED_SEARCH: usize = 16_384;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a regex compiles to more than {} MiB", MOST_COMPILED_BYTES >> 20)]
pub(crate) struct RegexError;

/// All of a pattern but its text, which its case holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Regex {
    /// Every match holds one of these. Empty if that cannot be said of any few.
    pub literals: Vec<Literal<Vec<u8>>>,
    /// It is sure to compile within the limit, so validation need not try.
    #[serde(skip)]
    is_small: bool,
    #[serde(skip)]
    for_ascii: OnceLock<Option<meta::Regex>>,
    #[serde(skip)]
    for_any_text: OnceLock<Option<meta::Regex>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Literal<B> {
    /// Never empty.
    bytes: B,
    ignores_case: bool,
}

impl Regex {
    pub fn parse(pattern: &str) -> Result<Self, TextError> {
        let whole = |message: &str| TextError::new(0..pattern.len(), message);
        if pattern.is_empty() {
            return Err(whole("the regex is empty").hint("write `^` to match any text"));
        }
        if pattern.contains('\u{8}') {
            return Err(whole("TOML read this `\\b` as a backspace")
                .hint("put the regex in single quotes, which keep backslashes"));
        }
        let hir = regex_syntax::parse(pattern).map_err(|error| {
            let (span, why) = match &error {
                regex_syntax::Error::Parse(error) => (error.span(), error.kind().to_string()),
                regex_syntax::Error::Translate(error) => (error.span(), error.kind().to_string()),
                _ => return whole("the regex is not valid"),
            };
            let span = span.start.offset..span.end.offset;
            let error = TextError::new(span, format!("the regex is not valid: {why}"));
            match why {
                _ if why.contains("look-around") => {
                    error.hint("list what must not match in `except`")
                }
                _ if pattern.starts_with('*') => error.hint("write `.*`, or use `glob`"),
                _ => error,
            }
        })?;
        if is_impossible(&hir) {
            return Err(whole("the regex can never match").hint(
                "`^` and `$` are the ends of the text; write `\\^` and `\\$` for the signs",
            ));
        }
        let (literals, is_small) =
            (required_literals(&hir), most_bytes(&hir) < MOST_COMPILED_BYTES / 4);
        Ok(Self { literals, is_small, for_ascii: OnceLock::new(), for_any_text: OnceLock::new() })
    }

    pub fn check_size(&self, pattern: &str) -> Result<(), RegexError> {
        (self.is_small || compile(pattern, true).is_some()).ok_or(RegexError)
    }

    /// The first match in `text`. `pattern` must be the one that was parsed.
    pub fn find<'t>(&self, pattern: &str, text: &'t str) -> Result<Option<&'t str>, RegexError> {
        let mut literals = self.literals.iter().map(Literal::borrowed);
        if !self.literals.is_empty() && !literals.any(|literal| literal.may_be_in(text)) {
            return Ok(None);
        }
        let for_ascii = || {
            // With case ignored, some letters beyond ASCII match letters in it.
            let is_plain = pattern.is_ascii()
                && !["\\x", "\\u", "\\U"].iter().any(|escape| pattern.contains(escape));
            is_plain.then(|| compile(pattern, false)).flatten()
        };
        let quick = text.is_ascii().then(|| self.for_ascii.get_or_init(for_ascii).as_ref());
        let full = || self.for_any_text.get_or_init(|| compile(pattern, true)).as_ref();
        let regex = quick.flatten().or_else(full).ok_or(RegexError)?;
        Ok(regex.find(text).map(|found| text.get(found.range()).unwrap_or_default()))
    }
}

fn compile(pattern: &str, is_unicode: bool) -> Option<meta::Regex> {
    let config = meta::Config::new()
        .nfa_size_limit(Some(MOST_COMPILED_BYTES))
        .which_captures(WhichCaptures::Implicit)
        .dfa(false)
        .onepass(false);
    let syntax = syntax::Config::new().unicode(is_unicode).utf8(is_unicode);
    meta::Builder::new().configure(config).syntax(syntax).build(pattern).ok()
}

/// A generous bound on the size of its automaton.
fn most_bytes(hir: &Hir) -> usize {
    let own = match hir.kind() {
        HirKind::Literal(literal) => 64 * literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => 2048 + 400 * class.ranges().len(),
        _ => 2048,
    };
    let copies = match hir.kind() {
        HirKind::Repetition(repeated) => repeated.max.unwrap_or(repeated.min) as usize + 1,
        _ => 1,
    };
    let parts = hir.kind().subs().iter().map(most_bytes).fold(0, usize::saturating_add);
    parts.saturating_mul(copies).saturating_add(own)
}

/// Whether it needs a character of an empty class, or text beyond an end of the text.
fn is_impossible(hir: &Hir) -> bool {
    let takes_text = |part: &Hir| part.properties().minimum_len() != Some(0);
    match hir.kind() {
        HirKind::Concat(parts) => parts.iter().enumerate().any(|(index, part)| {
            let (before, after) = (&parts[..index], &parts[index + 1..]);
            let properties = part.properties();
            is_impossible(part)
                || (properties.look_set_prefix().contains(Look::Start)
                    && before.iter().any(takes_text))
                || (properties.look_set_suffix().contains(Look::End)
                    && after.iter().any(takes_text))
        }),
        HirKind::Alternation(choices) => choices.iter().all(is_impossible),
        HirKind::Capture(group) => is_impossible(&group.sub),
        HirKind::Repetition(repeated) => repeated.min > 0 && is_impossible(&repeated.sub),
        HirKind::Class(class) => class.is_empty(),
        _ => false,
    }
}

/// How every match starts or how every match ends, whichever says more.
fn required_literals(hir: &Hir) -> Vec<Literal<Vec<u8>>> {
    let at = |end: ExtractKind| {
        let found = Extractor::new().kind(end).limit_literal_len(LITERAL_BYTES).extract(hir);
        let distinct = |ignores_case: bool| {
            let literal = |bytes: &[u8]| {
                let bytes = if ignores_case { bytes.to_ascii_lowercase() } else { bytes.to_vec() };
                Literal { bytes, ignores_case }
            };
            let mut all: Vec<_> = found.literals()?.iter().map(|l| literal(l.as_bytes())).collect();
            all.sort();
            all.dedup();
            Some(all)
        };
        let (exact, folded) = (distinct(false)?, distinct(true)?);
        let literals = if folded.len() < exact.len() { folded } else { exact };
        let shortest = literals.iter().map(|literal| literal.bytes.len()).min()?;
        (shortest > 0 && literals.len() <= MOST_LITERALS).then_some((shortest, literals))
    };
    let best = [ExtractKind::Suffix, ExtractKind::Prefix].into_iter().filter_map(at);
    best.max_by_key(|(shortest, _)| *shortest).map(|(_, literals)| literals).unwrap_or_default()
}

impl Literal<Vec<u8>> {
    pub fn borrowed(&self) -> Literal<&[u8]> {
        Literal { bytes: &self.bytes, ignores_case: self.ignores_case }
    }
}

impl Literal<&[u8]> {
    /// False only if `text` surely lacks it.
    pub fn may_be_in(&self, text: &str) -> bool {
        let text = text.as_bytes();
        if !self.ignores_case {
            return memchr::memmem::find(text, self.bytes).is_some();
        }
        let Some(&first) = self.bytes.first() else { return true };
        let is_at = |start: usize| {
            let found = text.get(start..start + self.bytes.len());
            found.is_some_and(|found| found.eq_ignore_ascii_case(self.bytes))
        };
        text.len() > LONGEST_FOLDED_SEARCH
            || memchr::memchr2_iter(first, first.to_ascii_uppercase(), text).any(is_at)
    }
}
