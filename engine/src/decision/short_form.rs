//! Builds a provider's answer from the little that a person would write down.

use serde_json::{Map, Value, json};

use super::Question;

impl Question {
    /// An answer that passes [`Question::check`], from a noul's probability (or `true` or `false`),
    /// a choice's option, or a score's level or fractional index. A whole answer is kept as it is.
    ///
    /// The error completes the sentence "the answer …".
    pub fn answer_from(&self, short: &Value) -> Result<Value, String> {
        let answer = match self {
            _ if short.is_object() => short.clone(),
            Self::Noul { .. } => {
                let probability = short.as_f64().or(short.as_bool().map(f64::from));
                let probability = probability.filter(|p| (0.0..=1.0).contains(p));
                json!({"type": "noul", "noul": probability.ok_or("must be a number from 0 to 1")?})
            }
            Self::Choice { options, .. } => {
                let names = || options.iter().map(|(name, _)| name.as_str());
                if !names().any(|name| short == name) {
                    return Err(format!("must be one of {}", listed(names())));
                }
                let probability = |name: &str| (name.to_owned(), f64::from(short == name).into());
                let probabilities: Map<_, _> = names().map(probability).collect();
                json!({"type": "choice", "choice": short, "probabilities": probabilities, "confidence": 1.0})
            }
            Self::Score { levels, .. } => score(levels, short)?,
        };
        Ok(self.check(&answer)?.raw)
    }
}

fn score(levels: &[String], short: &Value) -> Result<Value, String> {
    let last = levels.len().saturating_sub(1) as f64;
    let named = levels.iter().position(|level| short == level).map(|index| index as f64);
    let Some(score) = named.or(short.as_f64()).filter(|score| (0.0..=last).contains(score)) else {
        let names = listed(levels.iter().map(String::as_str));
        return Err(format!("must be one of {names}, or a number from 0 to {last}"));
    };
    // A fraction is shared between the two levels beside it.
    let share = |index: usize| (1.0 - (index as f64 - score).abs()).max(0.0);
    let by_index = |value: &dyn Fn(usize) -> Value| -> Map<_, _> {
        (0..levels.len()).map(|index| (index.to_string(), value(index))).collect()
    };
    Ok(json!({
        "type": "score",
        "score": score,
        "legend": by_index(&|index| levels[index].as_str().into()),
        "probabilities": by_index(&|index| share(index).into()),
        "confidence": share(score.round() as usize),
    }))
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!("`{}`", names.collect::<Vec<_>>().join("`, `"))
}
