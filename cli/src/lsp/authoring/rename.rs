//! Renames something wherever it is named, as edits for the editor to make.

use std::collections::HashMap;
use std::path::Path;

use lsp_types::TextEdit;
use nav_engine::edit::{self, Edit};
use nav_engine::set::flow_name;
use nav_store::sources::{GLOBAL_FLOWS, WORKSPACE_FLOWS};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use url::Url;

use super::name::Declaration;
use super::{Authoring, Kind, names_in, toml, workflow, yaml};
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
            ["workflows", id, "states", state] => self.rename_state(file, text, (id, state), to)?,
            ["node", index, ref rest @ ..] => {
                let root = toml::outline(text.as_str(), None).root;
                let id = root.at(&["node", index, "id"]).text().ok_or("the node has no id")?;
                if rest == ["id"] {
                    changes.extend(self.rename_answers(file, id, to));
                }
                let rest = rest.strip_prefix(&["id"]).unwrap_or(rest);
                self.rename_in_flow(text, &[&["node", id], rest].concat(), to)?
            }
            _ => self.rename_in_flow(text, &path, to)?,
        };
        changes.extend(self.uri(file).zip(Some(edits)));
        Ok(changes)
    }

    fn rename_in_flow(self, text: &Text, path: &[&str], to: &str) -> Result<Vec<TextEdit>, String> {
        let path = path.iter().map(|key| (*key).to_owned()).collect();
        let edit = Edit::Rename { path, to: to.to_owned() };
        let renamed = edit::apply(text.as_str(), &[edit], &self.context.catalogue);
        Ok(differences(text, &renamed.map_err(|why| format!("cannot rename: {why}"))?))
    }

    /// The workspace's tests give their answers under the ids of the flow's nodes.
    fn rename_answers(self, flow: &Path, id: &str, to: &str) -> Changes {
        let root = flow.ancestors().nth(3).filter(|it| flow.starts_with(it.join(WORKSPACE_FLOWS)));
        let Some((root, name)) = root.zip(flow.to_str().and_then(flow_name)) else {
            return Changes::new();
        };
        let edits_in = |file: String| {
            let path = root.join(TESTS).join(file);
            let text = self.read(&path)?;
            let cases = toml::outline(text.as_str(), None).root;
            let keys = cases
                .get("case")
                .entries()
                .filter_map(|(_, it)| it.at(&["answers", name, id]).key.as_ref());
            let edits: Vec<_> = keys.map(|key| text.edit(key.span.clone(), to)).collect();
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
        // A flow that guards this phase would go quiet, and its patterns are not ours to rewrite.
        let (flows, phase) =
            (file.with_file_name("").with_file_name(GLOBAL_FLOWS), format!("{id}/{state}"));
        let names_it = |name: &String| {
            self.read(&flows.join(name)).is_some_and(|it| it.as_str().contains(&phase))
        };
        if let Some(flow) = names_in(&flows, ".toml").into_iter().find(names_it) {
            return Err(format!(
                "cannot rename: {flow} names the phase `{phase}`; change that first"
            ));
        }
        if !to.starts_with(char::is_alphabetic)
            || to.contains(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        {
            return Err(format!(
                "cannot rename to `{to}`: use letters, digits, `_` and `-`, a letter first"
            ));
        }
        let root = yaml::outline(text.as_str(), None).root;
        let mut words = workflow::mentions(root.at(&["workflows", id]), state);
        words.sort_by_key(|word| word.span.start);
        let mut renamed = text.as_str().to_owned();
        words.iter().rev().for_each(|word| renamed.replace_range(word.span.clone(), to));
        // The name may be taken, or be used through an anchor, where the outline does not look.
        let mistakes = |text: &Text| {
            self.load(Kind::Workflow, file, text).map(|set| set.diagnostics).unwrap_or_default()
        };
        let known = mistakes(text);
        let is_new =
            |found: &nav_engine::Diagnostic| known.iter().all(|it| it.message != found.message);
        match mistakes(&Text::new(&renamed)).into_iter().find(is_new) {
            Some(mistake) => Err(format!("cannot rename: {}", mistake.message)),
            None => Ok(words.iter().map(|word| text.edit(word.span.clone(), to)).collect()),
        }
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
