//! Writes a recorded event as a test case that expects what happened then.

use nav_engine::shell::Place;
use nav_store::records::Entry;
use serde_json::{Map, Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table};

use super::case::{Case, IDS, NONE, verdict_named};
use crate::host::catalogue::{ASK, DENY};
use crate::host::stage::{HOME, WORKSPACE};

/// The fields that the host works out from a call's arguments.
const NAMED_FILES: [&str; 2] = ["paths", "writes"];

/// A `[[case]]` to append to a test file. The paths of the workspace and the home directory become
/// those of the machine that tests run on.
pub fn case_of(entry: &Entry) -> String {
    let place = &entry.setting.place;
    let case = event_of(entry);
    let (_, usual_inputs) = case.stage();
    let inputs = entry.inputs.iter().filter_map(|(name, capture)| {
        let value = moved(capture.value.as_ref()?, place);
        (usual_inputs.get(name) != Some(&value)).then(|| (name.clone(), value))
    });
    let answers = entry.full.iter().filter_map(|run| {
        let nodes = run.record.nodes.iter();
        let answers: Map<_, _> = nodes
            .filter_map(|node| Some((node.id.clone(), short(node.answer.as_ref()?))))
            .collect();
        (!answers.is_empty()).then(|| (run.record.flow_name.clone(), answers.into()))
    });
    let tried = || entry.full.iter().filter(|run| run.trial).map(|run| run.verdict.as_deref());
    let trial = [DENY, ASK].into_iter().find(|verdict| tried().any(|own| own == Some(verdict)));
    let proposed = entry.full.iter().flat_map(|run| run.proposals()).map(|it| it.action.as_str());
    let effects: Vec<_> =
        proposed.filter(|it| ![DENY, ASK, NONE].contains(&verdict_named(it))).collect();

    let mut table = Table::new();
    for (key, value) in [
        ("name", json!(format!("run {}", entry.id))),
        ("command", json!(case.command)),
        ("trigger", json!(case.trigger)),
        ("payload", json!(case.payload)),
        ("dir", json!(case.dir)),
        ("inputs", Value::Object(inputs.collect())),
        ("answers", Value::Object(answers.collect())),
        ("verdict", json!(entry.verdict.as_deref().map_or(NONE, verdict_named))),
        ("trial", json!(trial)),
        ("effects", json!(effects)),
    ] {
        let is_blank = [json!(""), json!([]), json!({})].contains(&value);
        table.extend(to_toml(&value).filter(|_| !is_blank).map(|value| (key, value)));
    }
    let mut document = DocumentMut::new();
    document.insert("case", Item::ArrayOfTables(ArrayOfTables::from_iter([table])));
    let caution = match entry.redacted.is_empty() {
        true if case.dir.starts_with('/') => {
            "# This call was made outside the workspace, so check what its paths mean in a test.\n"
        }
        true => "",
        false => "# Part of this event was masked or cut when it was recorded.\n",
    };
    format!("{caution}{document}")
}

/// The shortest case that has the entry's event.
fn event_of(entry: &Entry) -> Case {
    let place = &entry.setting.place;
    let recorded = moved(&entry.payload, place);
    let dir = moved_text(&place.cwd, place);
    let dir = dir.strip_prefix(WORKSPACE).map_or(&*dir, |below| below.trim_start_matches('/'));
    let mut payload = recorded.as_object().cloned().unwrap_or_default();
    payload.retain(|field, _| !IDS.contains(&&**field) && !NAMED_FILES.contains(&&**field));
    let whole = |payload| Case {
        trigger: Some(entry.trigger.clone()),
        payload: Some(payload),
        dir: dir.to_owned(),
        ..Case::default()
    };

    // Globs and links were resolved on a disk that a test does not have.
    let (event, _) = whole(payload.clone()).stage();
    if NAMED_FILES.iter().any(|field| event.payload()[field] != recorded[field]) {
        let root = Place { cwd: WORKSPACE.to_owned(), ..Place::default() };
        for field in NAMED_FILES {
            let paths = recorded[field].as_array().into_iter().flatten().filter_map(Value::as_str);
            payload.insert(field.to_owned(), paths.map(|path| root.resolve(path)).collect());
        }
        return whole(payload);
    }
    let only_describes = |key: &String| matches!(&**key, "command" | "description");
    let is_plain = recorded["tool"] == "bash"
        && recorded["args"].as_object().is_some_and(|args| args.keys().all(only_describes));
    match recorded["command"].as_str().filter(|text| is_plain && !text.trim().is_empty()) {
        Some(text) => {
            Case { command: Some(text.to_owned()), dir: dir.to_owned(), ..Case::default() }
        }
        None => whole(payload),
    }
}

fn moved(value: &Value, place: &Place) -> Value {
    match value {
        Value::String(text) => moved_text(text, place).into(),
        Value::Array(items) => items.iter().map(|item| moved(item, place)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, it)| (key.clone(), moved(it, place))).collect())
        }
        other => other.clone(),
    }
}

/// Replaces whole paths only, the longest first: the workspace may lie in the home directory.
fn moved_text(text: &str, place: &Place) -> String {
    let roots = place.roots.iter().map(|root| (root, WORKSPACE));
    let moves: Vec<_> = roots.chain(place.home.iter().map(|home| (home, HOME))).collect();
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut result, mut rest) = (String::new(), text);
    while let Some(slash) = rest.find('/') {
        let (before, path) = rest.split_at(slash);
        result += before;
        let fits = |(from, _): &&(&String, &str)| {
            let after = path.strip_prefix(from.as_str()).filter(|_| from.len() > 1);
            !result.ends_with(is_in_name) && after.is_some_and(|it| !it.starts_with(is_in_name))
        };
        let found = moves.iter().filter(fits).max_by_key(|(from, _)| from.len());
        let (length, to) = found.map_or((1, "/"), |(from, to)| (from.len(), *to));
        result += to;
        rest = &path[length..];
    }
    result + rest
}

/// A noul's probability, a choice's option or a score.
fn short(answer: &Value) -> Value {
    answer["type"].as_str().and_then(|kind| answer.get(kind)).unwrap_or(answer).clone()
}

/// TOML has no null, which flows take as absent anyway.
fn to_toml(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(to_toml).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().filter_map(|(key, value)| Some((key, to_toml(value)?)));
            fields.collect::<InlineTable>().into()
        }
    })
}
