//! The parts of a URL, as far as a glob needs them.

use std::borrow::Cow;

/// The four parts, with `//` after the first, are the whole text.
pub(super) struct Url<'a> {
    /// With its colon.
    pub scheme: &'a str,
    authority: &'a str,
    pub path: &'a str,
    query_and_fragment: &'a str,
}

impl<'a> Url<'a> {
    pub fn split(text: &'a str) -> Option<Self> {
        let is_in_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        let rest = text.trim_start_matches(is_in_scheme).strip_prefix("://")?;
        let scheme = &text[..text.len() - rest.len() - 2];
        let before = |text: &'a str, ends| text.split_at(text.find(ends).unwrap_or(text.len()));
        let (rest, query_and_fragment) = before(rest, ['?', '#']);
        // Clients read a backslash as a slash, so it ends the host.
        let (authority, path) = before(rest, ['/', '\\']);
        Some(Self { scheme, authority, path, query_and_fragment })
    }

    /// The host with and without its port, as written and in lower case.
    pub fn hosts(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let address = self.authority.rsplit('@').next().unwrap_or_default();
        let host = address.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
        [Some(address), host].into_iter().flatten().flat_map(|host| {
            let has_capitals = host.bytes().any(|byte| byte.is_ascii_uppercase());
            let lowered = has_capitals.then(|| host.to_ascii_lowercase().into());
            std::iter::once(host.into()).chain(lowered)
        })
    }

    pub fn with_path(&self, path: &str) -> String {
        [self.scheme, "//", self.authority, path, self.query_and_fragment].concat()
    }
}
