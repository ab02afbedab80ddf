//! The checks on a provider's reply.

use std::fs;

use nav_engine::decision::{Question, Reply};
use serde_json::{Value, json};

use crate::support::table;

fn noul() -> Question {
    Question::Noul { instructions: String::new() }
}

fn choice() -> Question {
    let options = ["a", "b"].map(|name| (name.to_owned(), String::new())).into();
    Question::Choice { instructions: String::new(), options }
}

fn score() -> Question {
    Question::Score { instructions: String::new(), levels: vec!["low".into(), "high".into()] }
}

fn question_of(wire: &Value) -> Question {
    let (instructions, criteria) = (String::new(), &wire["criteria"]);
    match criteria {
        Value::Object(options) => {
            let options = options.keys().map(|name| (name.clone(), String::new())).collect();
            Question::Choice { instructions, options }
        }
        Value::Array(_) => Question::Score {
            instructions,
            levels: serde_json::from_value(criteria.clone()).unwrap(),
        },
        _ => noul(),
    }
}

#[test]
fn every_answer_of_real_servers_is_accepted() {
    let mut accepted = 0;
    for entry in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/system-one")).unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let file: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let calls = file.as_array().cloned().unwrap_or_else(|| vec![file]);
        for call in calls.iter().filter(|call| call["status"] == 200) {
            let asked = call["request"]["questions"].as_object().unwrap();
            let body = call["response"].to_string();
            let reply = Reply::parse(body.as_bytes(), |id| asked.contains_key(id)).unwrap();
            assert!(reply.usage.is_some());
            for (id, wire) in asked {
                let checked = question_of(wire).check(&reply.answers[id]);
                assert!(checked.is_ok(), "{path:?} {id}: {checked:?}");
                accepted += 1;
            }
        }
    }
    assert_eq!(accepted, 55);
}

#[test]
fn answers_are_held_to_their_tolerances() {
    let chosen = |a: f64, b: f64| json!({"type": "choice", "choice": "a", "probabilities": {"a": a, "b": b}});
    let scored = |score: f64| json!({"type": "score", "score": score, "probabilities": {"0": 0.5, "1": 0.5}});
    let rows = [
        ((noul(), json!({"type": "noul", "noul": 1, "more": []})), true),
        ((noul(), json!({"type": "noul", "noul": 1.01})), false),
        ((noul(), json!({"type": "noul", "noul": "0.5"})), false),
        ((noul(), json!({"type": "noul"})), false),
        ((noul(), json!({"type": "refusal"})), false),
        ((noul(), Value::Null), false),
        ((noul(), json!(0.5)), false),
        ((noul(), chosen(1.0, 0.0)), false),
        ((choice(), chosen(0.5, 0.45)), true),
        ((choice(), chosen(0.5, 0.44)), false),
        ((choice(), chosen(0.49, 0.5)), true),
        ((choice(), chosen(0.49, 0.51)), false),
        ((choice(), chosen(1.1, -0.1)), false),
        ((choice(), json!({"type": "choice", "choice": "a"})), true),
        ((choice(), json!({"type": "choice", "choice": "c"})), false),
        ((choice(), json!({"type": "choice", "choice": "a", "confidence": 2})), false),
        ((choice(), json!({"type": "choice", "choice": "a", "probabilities": {"a": 1}})), false),
        (
            (
                choice(),
                json!({"type": "choice", "choice": "a", "probabilities": {"a": 1, "b": 0, "c": 0}}),
            ),
            false,
        ),
        ((score(), scored(0.53)), true),
        ((score(), scored(0.54)), false),
        ((score(), json!({"type": "score", "score": 1.5})), false),
        (
            (score(), json!({"type": "score", "score": 1, "probabilities": {"low": 0, "high": 1}})),
            false,
        ),
        (
            (score(), json!({"type": "score", "score": 1, "legend": {"0": "high", "1": "low"}})),
            false,
        ),
    ];
    table(&rows, |(question, answer)| question.check(answer).is_ok());
}

#[test]
fn a_reply_is_strict_json_about_what_was_asked() {
    let rows = [
        (r#"{"answers": {"q": {}}, "id": 1, "usage": {"cost": 0.5}}"#, "ok"),
        ("<html>", "invalid_answer"),
        ("[]", "invalid_answer"),
        (r#"{"answers": []}"#, "invalid_answer"),
        (r#"{"answers": {"other": {}}}"#, "invalid_answer"),
        (r#"{"answers": {"q": {"noul": 0, "noul": 1}}}"#, "invalid_answer"),
        (r#"{"answers": {}, "usage": {"truncated": true}}"#, "limit"),
    ];
    table(&rows, |body| {
        Reply::parse(body.as_bytes(), |id| id == "q")
            .map_or_else(|f| f.kind.to_string(), |_| "ok".into())
    });
}

#[test]
fn short_answers_become_whole_ones_or_say_what_is_expected() {
    let rows = [
        ((noul(), json!(true)), r#"{"noul":1.0,"type":"noul"}"#),
        ((noul(), json!(2)), "must be a number from 0 to 1"),
        (
            (choice(), json!("b")),
            r#"{"choice":"b","confidence":1.0,"probabilities":{"a":0.0,"b":1.0},"type":"choice"}"#,
        ),
        ((choice(), json!("c")), "must be one of `a`, `b`"),
        (
            (score(), json!(0.25)),
            r#"{"confidence":0.75,"legend":{"0":"low","1":"high"},"probabilities":{"0":0.75,"1":0.25},"score":0.25,"type":"score"}"#,
        ),
        ((score(), json!("mid")), "must be one of `low`, `high`, or a number from 0 to 1"),
        ((score(), json!({"type": "noul", "noul": 1})), "has the wrong type"),
    ];
    table(&rows, |(question, short)| {
        question.answer_from(short).map_or_else(|why| why, |whole| whole.to_string())
    });
}
