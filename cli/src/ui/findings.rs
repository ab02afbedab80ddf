//! Mistakes and warnings for CI systems: GitHub's annotations, and SARIF.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nav_engine::Diagnostic;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::text::escape;
use crate::warnings::Warning;

const SARIF_SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Finding {
    level: &'static str,
    code: String,
    message: String,
    /// Relative to the workspace, where inside it: that is how a forge knows the file.
    path: PathBuf,
    /// Lines and characters, counted from 1.
    start: Option<(usize, usize)>,
    end: Option<(usize, usize)>,
}

impl Finding {
    /// For a mistake in `source`, which is the file at `path`.
    pub fn error(root: &Path, path: &Path, source: &[u8], diagnostic: &Diagnostic) -> Self {
        let hint = diagnostic.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
        let end = diagnostic.span.as_ref().and_then(|span| {
            let before = str::from_utf8(source.get(..span.end)?).ok()?;
            Some((
                before.matches('\n').count() + 1,
                before.rsplit('\n').next()?.chars().count() + 1,
            ))
        });
        Self {
            level: "error",
            code: diagnostic.code.to_string(),
            message: format!("{}{hint}", diagnostic.message),
            path: path.strip_prefix(root).unwrap_or(path).to_owned(),
            start: diagnostic.line.zip(diagnostic.column),
            end,
        }
    }

    pub fn warning(root: &Path, warning: &Warning) -> Self {
        let path = warning.path.strip_prefix(root).unwrap_or(&warning.path).to_owned();
        let Warning { code, start, predicate, .. } = warning;
        let message = if start.is_some() {
            predicate.clone()
        } else {
            format!("{} {predicate}", path.display())
        };
        Self { level: "warning", code: code.clone(), message, path, start: *start, end: None }
    }

    /// One workflow command. No text in it can end the line or a property.
    pub fn annotation(&self) -> String {
        let data =
            |text: &str| escape(text, |c| c == '\n').replace('%', "%25").replace('\n', "%0A");
        let file = data(&self.path.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        let place = match (self.start, self.end) {
            (Some((line, column)), Some((last, end))) if last == line && end > column => {
                format!(",line={line},col={column},endColumn={}", end - 1)
            }
            (Some((line, _)), Some((last, _))) if last > line => {
                format!(",line={line},endLine={last}")
            }
            (Some((line, column)), _) => format!(",line={line},col={column}"),
            (None, _) => String::new(),
        };
        format!(
            "::{} file={file}{place},title=nav {}::{}",
            self.level,
            self.code,
            data(&self.message)
        )
    }

    fn result(&self) -> Value {
        let uri = percent_encode(self.path.as_os_str().as_bytes(), NOT_IN_PATHS);
        let artifact = match self.path.is_absolute() {
            true => json!({"uri": format!("file://{uri}")}),
            false => json!({"uri": uri.to_string(), "uriBaseId": "%SRCROOT%"}),
        };
        let (line, column) = self.start.unwrap_or((1, 1));
        let mut region = json!({"startLine": line, "startColumn": column});
        if let Some((line, column)) = self.end {
            (region["endLine"], region["endColumn"]) = (line.into(), column.into());
        }
        // In a message, braces are placeholders and `[text](target)` is a link.
        let mut text = escape(&self.message, |_| false).replace('{', "{{").replace('}', "}}");
        if text.contains("](") {
            text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        }
        json!({
            "ruleId": self.code,
            "level": self.level,
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        })
    }
}

/// A SARIF 2.1.0 log.
pub fn sarif(findings: &[Finding]) -> Value {
    let codes: BTreeSet<_> = findings.iter().map(|finding| &finding.code).collect();
    let rule = |code: &String| json!({"id": code, "shortDescription": {"text": format!("nav: {}", code.replace('_', " "))}});
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    json!({
        "$schema": SARIF_SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "nav", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(Finding::result).collect::<Vec<_>>(),
        }],
    })
}
