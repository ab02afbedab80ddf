//! Answers that real servers gave or publish, through the whole client.

use serde_json::{Value, json};

use crate::common::{Dir, Provider, Reply, files_under};
use crate::sample;

/// A flow that asks, in one call, questions to which these would be the answers.
fn asking_for(answers: &Value) -> String {
    let answers = answers.as_object().unwrap();
    let start = json!(answers.keys().collect::<Vec<_>>());
    let mut flow =
        format!("[flow]\nversion = 1\nname = \"asks\"\non = \"turn.end\"\nstart = {start}\n");
    for (id, answer) in answers {
        let keys = match answer["type"].as_str().unwrap() {
            "noul" => "threshold = 0.5".to_owned(),
            "score" => {
                let levels: Vec<_> = answer["legend"].as_object().unwrap().values().collect();
                format!("levels = {}\nat_least = {}", json!(levels), levels[1])
            }
            _ => answer["probabilities"]
                .as_object()
                .unwrap()
                .keys()
                .map(|option| format!("criteria.{option} = \"x\"\n"))
                .collect(),
        };
        flow += &format!(
            "[[node]]\nid = \"{id}\"\ntype = {}\ninstructions = \"?\"\ninputs.text = \"event.text\"\n{keys}\n",
            answer["type"]
        );
    }
    flow
}

#[test]
fn every_sample_answer_is_accepted_and_every_error_explained() {
    let (project, mut count) = (Dir::project(), 0);
    let files = files_under(&sample("system-one"));
    for file in files.iter().filter(|file| file.extension().unwrap() == "json") {
        let content: Value = serde_json::from_str(&project.read(file)).unwrap();
        // No flow can ask a choice of one.
        for entry in content
            .as_array()
            .cloned()
            .unwrap_or(vec![content])
            .iter()
            .filter(|entry| entry["case"] != "one_option")
        {
            let (status, body) = (
                entry["status"].as_u64().unwrap_or(200) as u16,
                entry.get("response").unwrap_or(entry).clone(),
            );
            project.global_flow(
                "asks",
                &asking_for(body.get("answers").unwrap_or(&json!({"q": {"type": "noul"}}))),
            );
            let served = body.clone();
            let _provider = Provider::start(&project, move |_| Reply::status(status, &served));
            let record = project.nav(&["flows", "run", "asks", "--json"]).succeeds().json();
            if status == 200 {
                assert_eq!(record["status"], "success", "{file:?}: {}", record["failure"]);
                assert!(record["nodes"].as_array().unwrap().iter().all(|node| node["answer"] == body["answers"][node["id"].as_str().unwrap()]));
                assert_eq!(record["cost_usd"], body["usage"]["cost"]);
            } else {
                let message = record["failure"]["message"].as_str().unwrap();
                assert!(
                    message
                        .starts_with(&format!("provider rejected the request (HTTP {status}): ")),
                    "{message}"
                );
            }
            count += 1;
        }
    }
    assert_eq!(count, 57);
}
