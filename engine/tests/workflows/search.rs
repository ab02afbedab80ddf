//! Search, held against its definition.

use std::collections::BTreeSet;

use nav_engine::workflow::search::Index;
use proptest::prelude::*;
use serde_json::json;

use super::{file, load, workflow};
use crate::support::seeded;

#[test]
fn each_field_has_its_weight() {
    let found = workflow(&file(
        "title: Alpha, tags: [bravo], aliases: [charlie], description: Delta, states: {a: {goal: Echo, \
         guidance: Foxtrot, transitions: {golf: {target: a, title: Hotel}}}}",
    ));
    let index = Index::of([&found]);
    let scores = [
        ("ALPHA", 6.0),
        ("w", 5.0),
        ("bravo", 3.0),
        ("charlie", 3.0),
        ("delta", 2.0),
        ("echo,foxtrot golf-hotel", 4.0),
        ("alphas", 6.0 * 0.5 * 0.75),
        (" ? ", 1.0),
    ];
    for (query, score) in scores {
        assert_eq!(index.search(query, 1), [(0, score)], "{query}");
    }
    assert_eq!(index.search("zulu", 1), []);
}

/// What one field earns of its weight, worked out with no index.
fn share(field: &str, term: &str) -> f64 {
    let trigrams = |word: &str| word.as_bytes().windows(3).map(Vec::from).collect::<BTreeSet<_>>();
    let similarity = |word: &str| {
        let (a, b) = (trigrams(word), trigrams(term));
        a.intersection(&b).count() as f64 / a.union(&b).count() as f64
    };
    match field.split(' ').map(similarity).fold(0.0, f64::max) {
        _ if field.contains(term) => 1.0,
        best if term.len() >= 4 && best > 0.3 => best / 2.0,
        _ => 0.0,
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_index_scores_as_a_plain_scan_does(
        texts in prop::collection::vec(["[abc]{1,7} [abc]{1,7}", "[abc]{1,9}"], 1..6),
        term in "[abc]{1,6}",
        limit in 0..7_usize,
    ) {
        let definition = |[title, goal]: &[String; 2]| {
            json!({"title": title, "initialState": "s", "states": {"s": {"goal": goal}}})
        };
        let all: serde_json::Value =
            texts.iter().enumerate().map(|(n, it)| (format!("w{n}"), definition(it))).collect();
        let set = load(&json!({"workflows": all}).to_string());
        let scores = texts.iter().map(|[title, goal]| 6.0 * share(title, &term) + share(goal, &term));
        let mut expected: Vec<_> = scores.enumerate().filter(|it| it.1 > 0.0).collect();
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        expected.truncate(limit);
        prop_assert_eq!(Index::of(&set.workflows).search(&term, limit), expected);
    }
}
