//! Compiles `match` nodes, refusing patterns and cases that could never fire.

use super::Compiler;
use super::references::Scope;
use crate::definition::{self, NO_CASE_PORTS, Node, Syntax};
use crate::diagnostic::{Code, Location, TextError};
use crate::matching::{Case, Glob, Matcher, Patterns, Regex};
use crate::shell;
use crate::value::ValueType;

const MOST_CASES: usize = 64;
const MOST_PATTERNS: usize = 1024;
const MOST_WRAPPERS: usize = 64;
const PATTERN_BYTES: usize = 4096;

impl Compiler<'_> {
    pub(super) fn matcher(
        &mut self,
        node: &Node,
        written: &definition::Match,
        at: &Location,
        scope: &Scope<'_>,
    ) -> Option<Matcher> {
        let input = self.matched_input(&written.input, &at.key("input"), scope);
        self.check_shell_keys(node, written, at);
        let (table, cases) = (at.key("cases"), &written.cases);
        if cases.is_empty() {
            self.problems.add(Code::Schema, &table, "a match node needs at least one case").hint(
                "add one to [node.cases], such as `force = { shell = [\"git push -f\"] }`"
                    .to_owned(),
            );
        }
        let patterns = cases.values().map(|case| case.patterns.len() + case.except.len()).sum();
        self.check_size(&table, "cases", cases.len(), MOST_CASES);
        self.check_size(&table, "patterns", patterns, MOST_PATTERNS);
        if cases.len() > MOST_CASES || patterns > MOST_PATTERNS {
            return None;
        }
        let mut compiled = Vec::new();
        for (index, (name, case)) in cases.iter().enumerate() {
            let at = table.key(name);
            self.check_key(Code::Schema, "a case", name, &table);
            if NO_CASE_PORTS.contains(&name.as_str()) {
                let message = format!("`{name}` is a port of every match node, so not a case");
                self.problems.add(Code::Schema, &at, message).on_key().hint("rename it".to_owned());
            }
            self.check_not_hidden(case, cases.iter().take(index), &at);
            compiled.push(self.case(case, &at));
        }
        Some(Matcher {
            input: input?,
            cases: compiled.into_iter().collect::<Option<_>>()?,
            wrappers: written.wrappers.clone(),
        })
    }

    fn matched_input(&mut self, alias: &str, at: &Location, scope: &Scope<'_>) -> Option<usize> {
        let Some(position) = scope.names.iter().position(|known| known.name == alias) else {
            let error = TextError::undeclared(0..alias.len(), alias);
            self.report_text_error(Code::Schema, at, alias, error, scope);
            return None;
        };
        let found = scope.names[position].value_type?;
        if found.is_scalar() && found != ValueType::String {
            self.problems
                .add(Code::Schema, at, format!("patterns match text, but `{alias}` is {found}"))
                .hint("compare it in an expression node".to_owned());
        }
        Some(position)
    }

    /// `wrappers` and the `unknown` port belong to `shell` cases.
    fn check_shell_keys(&mut self, node: &Node, written: &definition::Match, at: &Location) {
        let reads_shell = written.cases.values().any(|case| case.syntax == Syntax::Shell);
        if reads_shell && !node.next.contains_key("unknown") {
            let message = "say where a command goes that cannot be read before it runs";
            self.problems.add(Code::Schema, &at.key("next").key("unknown"), message).hint(
                "add `unknown = []` to [node.next] to let `$CMD x` and `curl … | sh` pass, or wire \
                 it to an action"
                    .to_owned(),
            );
        }
        let at = at.key("wrappers");
        self.check_size(&at, "wrappers", written.wrappers.len(), MOST_WRAPPERS);
        if !reads_shell && !written.wrappers.is_empty() {
            self.problems.add(Code::Schema, &at, "`wrappers` serves only `shell` cases").on_key();
        }
        for (item, wrapper) in written.wrappers.iter().enumerate() {
            let is_name = |word: &str| !word.starts_with('-') && !word.contains(['*', '|', '/']);
            if wrapper.trim().is_empty() || !wrapper.split_whitespace().all(is_name) {
                self.problems
                    .add(Code::Schema, &at.item(item), format!("`{wrapper}` cannot name a wrapper"))
                    .hint(
                        "write a program's base name and any subcommands: `rtk proxy`".to_owned(),
                    );
            }
        }
    }

    fn check_not_hidden<'c>(
        &mut self,
        case: &definition::Case,
        earlier: impl Iterator<Item = (&'c String, &'c definition::Case)> + Clone,
        at: &Location,
    ) {
        let taker = |pattern: &String| {
            let takes = |other: &definition::Case| {
                other.syntax == case.syntax
                    && other.except.iter().all(|except| case.except.contains(except))
                    && other.patterns.iter().any(|wide| case.syntax.covers(wide, pattern))
            };
            earlier.clone().find(|(_, other)| takes(other)).map(|(name, _)| name)
        };
        let takers: Option<Vec<_>> = case.patterns.iter().map(taker).collect();
        if let Some(name) = takers.iter().flatten().next() {
            let message = format!("this case can never be taken: `{name}` comes first and matches");
            self.problems.add(Code::Schema, at, message).on_key().hint(
                "the first case that matches is the port, so put the narrower one first".to_owned(),
            );
        }
    }

    fn case(&mut self, case: &definition::Case, at: &Location) -> Option<Case> {
        let list = at.key(case.syntax.key());
        if case.patterns.is_empty() {
            self.problems.add(Code::Schema, &list, "a case with no patterns can never match");
        }
        for (item, pattern) in case.patterns.iter().enumerate() {
            if let Some(except) = case.except.iter().find(|e| case.syntax.covers(e, pattern)) {
                let message =
                    format!("`except` has `{except}`, which excuses all that this matches");
                self.problems
                    .add(Code::Schema, &list.item(item), message)
                    .hint("make the exception narrower than the pattern".to_owned());
            }
        }
        Some(match case.syntax {
            Syntax::Shell => {
                let patterns = self.patterns(case, at, |text| {
                    let refused = |error: shell::PatternError| {
                        (Code::Schema, TextError::new(0..text.len(), error.to_string()))
                    };
                    shell::Pattern::parse(text).map_err(refused)
                })?;
                self.check_excepted_programs(&patterns, &at.key("except"));
                Case::Shell(patterns)
            }
            Syntax::Glob => Case::Glob(
                self.patterns(case, at, |text| Glob::parse(text).map_err(|e| (Code::Schema, e)))?,
            ),
            Syntax::Regex => Case::Regex(self.patterns(case, at, |text| {
                let regex = Regex::parse(text).map_err(|error| (Code::Schema, error))?;
                regex.check_size(text).map(|()| regex).map_err(|error| {
                    let error = TextError::new(0..text.len(), error.to_string());
                    (Code::Limit, error.hint("repeat less, or write `[A-Za-z0-9_]` for `\\w`"))
                })
            })?),
        })
    }

    fn patterns<P>(
        &mut self,
        case: &definition::Case,
        at: &Location,
        parse: impl Fn(&str) -> Result<P, (Code, TextError)>,
    ) -> Option<Patterns<P>> {
        let mut list = |key: &str, texts: &[String]| {
            let compile = |(item, text): (usize, &String)| {
                let at = at.key(key).item(item);
                self.check_size(&at, "bytes in the pattern", text.len(), PATTERN_BYTES);
                let parsed = (text.len() <= PATTERN_BYTES).then(|| parse(text))?;
                let report = |(code, error): (Code, TextError)| {
                    self.problems.add(code, &at, error.message).within(error.span).hint(error.hint);
                };
                Some((text.clone(), parsed.map_err(report).ok()?))
            };
            let compiled: Vec<_> = texts.iter().enumerate().map(compile).collect();
            compiled.into_iter().collect::<Option<Vec<_>>>()
        };
        let (any, except) = (list(case.syntax.key(), &case.patterns), list("except", &case.except));
        Some(Patterns { any: any?, except: except? })
    }

    /// An exception is tested on the very command that a pattern matched.
    fn check_excepted_programs(&mut self, patterns: &Patterns<shell::Pattern>, at: &Location) {
        let matched: Option<Vec<_>> = patterns.any.iter().map(|(_, any)| any.programs()).collect();
        let Some(matched) = matched.map(|all| all.concat()).filter(|all| !all.is_empty()) else {
            return;
        };
        for (item, (_, except)) in patterns.except.iter().enumerate() {
            if except.programs().is_some_and(|own| own.iter().all(|name| !matched.contains(name))) {
                let message = "this excuses nothing: no pattern of the case is for its program";
                self.problems.add(Code::Schema, &at.item(item), message).hint(
                    "an exception excuses only the simple command that it matches".to_owned(),
                );
            }
        }
    }
}
