//! Renames something wherever it is named, as edits for the editor to make.

use std::collections::HashMap;
use std::path::Path;

use lsp_types::TextEdit;
use nav_engine::edit::{self, Edit};
use nav_engine::set::flow_name;
use nav_engine::{Diagnostic, Set};
use nav_store::sources::WORKSPACE_FLOWS;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use url::Url;

use super::name::Declaration;
use super::outline::{Tree, Word};
use super::{Authoring, Kind, names_in, reliance, toml, workflow, yaml};
use crate::lsp::text::Text;
use crate::testing::TESTS;

type Changes = HashMap<Url, Vec<TextEdit>>;

pub fn is_renamable(declared: &Declaration) -> bool {
    let path: Vec<_> = declared.path.iter().map(String::as_str).collect();
    matches!(
        path[..],
        ["node" | "constants", ..] | [_, "inputs", _] | ["workflows", _, "states", _]
    )
}

impl Authoring<'_> {
    /// `text` is that of `file`, which holds the declaration.
    pub(super) fn rename(
        self,
        file: &Path,
        text: &Text,
        declared: &Declaration,
        to: &str,
    ) -> Result<Changes, String> {
        let path: Vec<_> = declared.path.iter().map(String::as_str).collect();
        let mut changes = Changes::new();
        let edits = match path[..] {
            ["workflows", id, "states", state] => self.rename_state(file, text, (id, state), to),
            ["node", index, ref rest @ ..] => {
                let root = toml::outline(text.as_str(), None).root;
                let id = root.at(&["node", index, "id"]).text().ok_or("the node has no id")?;
                let rest = rest.trim_prefix(&["id"]);
                changes = self.rename_in_tests(file, id, rest, to);
                self.rename_in_flow(file, text, &[&["node", id], rest].concat(), to)
            }
            _ => self.rename_in_flow(file, text, &path, to),
        };
        let edits = edits.map_err(|why| format!("cannot rename: {why}"))?;
        changes.extend(self.uri(file).zip(Some(edits)));
        Ok(changes)
    }

    fn rename_in_flow(
        self,
        file: &Path,
        text: &Text,
        path: &[&str],
        to: &str,
    ) -> Result<Vec<TextEdit>, String> {
        let keys = path.iter().map(|key| (*key).to_owned()).collect();
        let edit = Edit::Rename { path: keys, to: to.to_owned() };
        let renamed = edit::apply(text.as_str(), &[edit], &self.context.catalogue);
        let renamed = renamed.map_err(|why| why.to_string())?;
        let (before, _) = self.validate(Kind::Flow, file, text, &renamed)?;
        if let ["node", id, "cases" | "criteria", from] = *path
            && from != to
        {
            let mut flows = before.members.iter().filter_map(|it| it.definition.as_ref());
            flows.find_map(|flow| reliance::on_answer(flow, id, from)).map_or(Ok(()), Err)?;
        }
        Ok(differences(text, &renamed))
    }

    /// The workspace's tests answer the flow's decisions by id, and a choice with an option. `within`
    /// is the path below the node `id` of what is renamed.
    fn rename_in_tests(self, flow: &Path, id: &str, within: &[&str], to: &str) -> Changes {
        let root = flow.ancestors().nth(3).filter(|it| flow.starts_with(it.join(WORKSPACE_FLOWS)));
        let Some((root, name)) = root.zip(flow.to_str().and_then(flow_name)) else {
            return Changes::new();
        };
        let edits_in = |file: String| {
            let path = root.join(TESTS).join(file);
            let text = self.read(&path)?;
            let cases = toml::outline(text.as_str(), None).root;
            let answers = cases.get("case").entries().map(|(_, it)| it.at(&["answers", name, id]));
            let words = answers.flat_map(|answer| mentions(answer, within));
            let edits: Vec<_> = words.map(|word| text.edit(word.span.clone(), to)).collect();
            self.uri(&path).zip(Some(edits).filter(|edits| !edits.is_empty()))
        };
        names_in(&root.join(TESTS), ".toml").into_iter().filter_map(edits_in).collect()
    }

    fn rename_state(
        self,
        file: &Path,
        text: &Text,
        (id, state): (&str, &str),
        to: &str,
    ) -> Result<Vec<TextEdit>, String> {
        if to == state {
            return Ok(Vec::new());
        }
        if !to.starts_with(char::is_alphabetic)
            || to.contains(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        {
            return Err(format!(
                "`{to}` cannot be a name: use letters, digits, `_` and `-`, a letter first"
            ));
        }
        let root = yaml::outline(text.as_str(), None).root;
        let mut words = workflow::mentions(root.at(&["workflows", id]), state);
        words.sort_by_key(|word| word.span.start);
        let mut renamed = text.as_str().to_owned();
        words.iter().rev().for_each(|word| renamed.replace_range(word.span.clone(), to));
        // The name may be taken, or be used through an anchor, where the outline does not look.
        let (before, after) = self.validate(Kind::Workflow, file, text, &renamed)?;
        if before.workflow(id).is_none() || before.workflows.len() != after.workflows.len() {
            return Err("the workflow has errors, so its phases are not known".to_owned());
        }
        let relies = self.on_phases(file, &before.workflows, &after.workflows);
        match relies.or_else(|| reliance::on_state(&root, id, state, to)) {
            Some(why) => Err(why),
            None => Ok(words.iter().map(|word| text.edit(word.span.clone(), to)).collect()),
        }
    }

    /// The file's set before and after, or a mistake that only `renamed` has.
    fn validate(
        self,
        kind: Kind,
        file: &Path,
        text: &Text,
        renamed: &str,
    ) -> Result<(Set, Set), String> {
        let sets = self.load(kind, file, text).zip(self.load(kind, file, &Text::new(renamed)));
        let (before, after) = sets.ok_or("the file cannot be validated")?;
        // The message of a known mistake may hold the name, but a rename keeps each line in its place.
        let alike = |set: &Set, to: &Diagnostic| {
            let is_alike =
                |it: &&Diagnostic| (&it.file, it.code, it.line) == (&to.file, to.code, to.line);
            set.diagnostics.iter().filter(is_alike).count()
        };
        match after.diagnostics.iter().find(|it| alike(&after, it) > alike(&before, it)) {
            Some(new) => Err(format!("it would be an error in {}: {}", new.file, new.message)),
            None => Ok((before, after)),
        }
    }
}

/// Where a test's `answer` names its node, or the option at `within`.
fn mentions<'t>(answer: &'t Tree, within: &[&str]) -> Vec<&'t Word> {
    match *within {
        [] => answer.key.iter().collect(),
        ["criteria", option] => {
            let odds = &answer.at(&["probabilities", option]).key;
            let words = [&answer.value, &answer.get("choice").value, odds].into_iter().flatten();
            words.filter(|word| word.text == option).collect()
        }
        _ => Vec::new(),
    }
}

/// Edits that touch only the words which differ, so that marks and the cursor stay where they are.
fn differences(old: &Text, new: &str) -> Vec<TextEdit> {
    fn words(text: &str) -> Vec<&str> {
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect()
    }
    let (before, after) = (words(old.as_str()), words(new));
    let (mut edits, mut offset) = (Vec::new(), 0);
    for op in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, replaced, put) = op.as_tag_tuple();
        let end = offset + before[replaced].iter().map(|word| word.len()).sum::<usize>();
        if tag != DiffTag::Equal {
            edits.push(old.edit(offset..end, &after[put].concat()));
        }
        offset = end;
    }
    edits
}
