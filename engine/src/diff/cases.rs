//! Compares the cases of two versions of a match node.
//!
//! An edit moves some inputs from one port to another, and weakens if the second leads to less.

use super::Impact;
use super::strength::{Strength, Strengths};
use crate::definition::{Case, Kind, Match, Node, Syntax};

pub(super) struct Cases<'v, 'a> {
    node: &'a Node,
    written: &'a Match,
    strengths: &'v Strengths<'a>,
}

impl<'v, 'a> Cases<'v, 'a> {
    pub fn of(node: &'a Node, strengths: &'v Strengths<'a>) -> Option<Self> {
        let Kind::Match(written) = &node.kind else { return None };
        Some(Self { node, written, strengths })
    }

    fn strength(&self, port: &str) -> Strength<'a> {
        self.strengths.of_all(self.node.targets(port))
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.written.cases.keys().map(String::as_str)
    }

    /// The strength of each case after `name`.
    fn later(&self, name: &str) -> impl Iterator<Item = Strength<'a>> {
        self.names().skip_while(move |own| *own != name).skip(1).map(|own| self.strength(own))
    }

    /// The first case that lists `pattern`.
    fn holder(&self, syntax: Syntax, pattern: &String) -> Option<(&'a String, &'a Case)> {
        let holds = |case: &Case| case.syntax == syntax && case.patterns.contains(pattern);
        self.written.cases.iter().find(|(_, case)| holds(case))
    }

    /// The impact of inputs leaving the case `name`, for `none` of `new` or a later case.
    fn losing(&self, name: &str, new: &Self) -> Impact {
        let own = self.strength(name);
        judge(
            new.strength("none").is_weaker_than(&own),
            self.later(name).any(|later| later.is_weaker_than(&own)),
        )
    }

    /// The impact of the case `name` taking inputs from the ports that come after it.
    fn gaining(&self, name: &str, old: &Self) -> Impact {
        let own = self.strength(name);
        // One match decides for a whole script, so a case that lets pass hides what follows it.
        let hides = |other: Strength<'_>| own.is_weaker_than(&other);
        let hides_later = self.later(name).any(hides);
        judge(
            hides(old.strength("none")) || (hides_later && !own.objects()),
            hides_later || (hides(self.strength("unknown")) && !own.objects()),
        )
    }
}

fn judge(weakens: bool, may_weaken: bool) -> Impact {
    match (weakens, may_weaken) {
        (true, _) => Impact::Weakens,
        (false, true) => Impact::MayWeaken,
        (false, false) => Impact::Behaviour,
    }
}

pub(super) fn changes(old: &Cases<'_, '_>, new: &Cases<'_, '_>) -> Vec<(Impact, String)> {
    let mut changes = Vec::new();
    let id = &new.node.id;
    for (name, case) in &old.written.cases {
        let mut moved_to = Vec::new();
        for pattern in &case.patterns {
            let same = new.written.cases.get_key_value(name);
            let same =
                same.filter(|(_, c)| c.syntax == case.syntax && c.patterns.contains(pattern));
            let Some((holder, now)) = same.or_else(|| new.holder(case.syntax, pattern)) else {
                let text = format!("case `{name}` of `{id}` no longer matches `{pattern}`");
                changes.push((old.losing(name, new), text));
                continue;
            };
            if holder != name {
                let weakens = new.strength(holder).is_weaker_than(&old.strength(name));
                let text = format!("`{pattern}` moves from case `{name}` of `{id}` to `{holder}`");
                changes.push((judge(weakens, false), text));
            }
            if !moved_to.contains(&holder) {
                moved_to.push(holder);
                for added in missing_from(&case.except, &now.except) {
                    let text = format!("case `{holder}` of `{id}` now excuses `{added}`");
                    changes.push((old.losing(name, new), text));
                }
                for removed in missing_from(&now.except, &case.except) {
                    let text = format!("case `{holder}` of `{id}` no longer excuses `{removed}`");
                    changes.push((new.gaining(holder, old), text));
                }
            }
        }
        if !new.written.cases.contains_key(name) {
            let impact =
                if moved_to.is_empty() { old.losing(name, new) } else { Impact::Behaviour };
            changes.push((impact, format!("case `{name}` of `{id}` is removed")));
        }
    }
    for (name, case) in &new.written.cases {
        let before = old.written.cases.get(name).filter(|before| before.syntax == case.syntax);
        for pattern in missing_from(before.map_or(&[], |before| &before.patterns), &case.patterns) {
            let was_moved_here = old.holder(case.syntax, pattern).is_some_and(|(from, _)| {
                new.written.cases.get(from).is_none_or(|from| !from.patterns.contains(pattern))
            });
            if !was_moved_here {
                let what = if before.is_some() { "case" } else { "new case" };
                let text = format!("{what} `{name}` of `{id}` now matches `{pattern}`");
                changes.push((new.gaining(name, old), text));
            }
        }
    }
    changes.extend(order(old, new));
    changes.extend(wrappers(old, new));
    changes
}

fn missing_from<'t>(known: &[String], all: &'t [String]) -> impl Iterator<Item = &'t String> {
    all.iter().filter(|text| !known.contains(text))
}

fn order(old: &Cases<'_, '_>, new: &Cases<'_, '_>) -> Option<(Impact, String)> {
    // A renamed case is known by its first pattern.
    let place = |(name, case): (&String, &Case)| {
        let renamed = || Some(old.holder(case.syntax, case.patterns.first()?)?.0);
        let index = |name: &String| old.written.cases.get_index_of(name);
        Some((index(name).or_else(|| index(renamed()?))?, new.strength(name)))
    };
    let kept: Vec<_> = new.written.cases.iter().filter_map(place).collect();
    let overtakes_stronger = kept.iter().enumerate().any(|(now, (was, own))| {
        kept[now..].iter().any(|(other_was, other)| other_was < was && own.is_weaker_than(other))
    });
    let text = format!("the cases of `{}` are in another order", new.node.id);
    (!kept.is_sorted_by_key(|(was, _)| was)).then(|| (judge(false, overtakes_stronger), text))
}

fn wrappers(old: &Cases<'_, '_>, new: &Cases<'_, '_>) -> Vec<(Impact, String)> {
    let (before, after, id) = (&old.written.wrappers, &new.written.wrappers, &new.node.id);
    let shell_cases = |cases: &Match| -> Vec<String> {
        let shell = cases.cases.iter().filter(|(_, case)| case.syntax == Syntax::Shell);
        shell.map(|(name, _)| name.clone()).collect()
    };
    let ports = shell_cases(old.written).into_iter().chain(["unknown".to_owned()]);
    let losing = ports.map(|name| old.losing(&name, new)).min();
    let gaining = shell_cases(new.written).iter().map(|name| new.gaining(name, old)).min();
    let change = |impact: Option<Impact>, text| (impact.unwrap_or(Impact::Behaviour), text);
    let removed = missing_from(after, before)
        .map(|name| change(losing, format!("`{id}` no longer looks behind `{name}`")));
    let added = missing_from(before, after)
        .map(|name| change(gaining, format!("`{id}` now looks behind `{name}`")));
    removed.chain(added).collect()
}
