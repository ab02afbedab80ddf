//! Checks one answer against its question.
//!
//! Providers round to as few as two decimals, so sums and expectations get a tolerance that grows
//! with the number of options.

use serde_json::Value;

use super::Question;

/// Added to every bound, for the error of binary floats.
const SLACK: f64 = 1e-9;

/// An answer that passed its checks.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The provider's object, unchanged.
    pub raw: Value,
    /// The probability of yes, the option's position or the fractional level.
    pub(crate) number: f64,
}

impl Question {
    /// The error completes the sentence "the answer …".
    pub fn check(&self, raw: &Value) -> Result<Answer, &'static str> {
        let number = match (self, raw["type"].as_str()) {
            (Self::Noul { .. }, Some("noul")) => {
                within(&raw["noul"], 1.0).ok_or("has no `noul` from 0 to 1")?
            }
            (Self::Choice { options, .. }, Some("choice")) => check_choice(options, raw)?,
            (Self::Score { levels, .. }, Some("score")) => check_score(levels, raw)?,
            (_, Some("refusal")) => return Err("is a refusal"),
            _ if raw.is_null() => return Err("is missing"),
            _ => return Err("has the wrong type"),
        };
        if !raw["confidence"].is_null() && within(&raw["confidence"], 1.0).is_none() {
            return Err("has a `confidence` outside 0 to 1");
        }
        Ok(Answer { raw: raw.clone(), number })
    }
}

fn within(value: &Value, most: f64) -> Option<f64> {
    let number = value.as_f64()?;
    (-SLACK..=most + SLACK).contains(&number).then_some(number.clamp(0.0, most))
}

fn check_choice(options: &[(String, String)], raw: &Value) -> Result<f64, &'static str> {
    let keys: Vec<String> = options.iter().map(|(option, _)| option.clone()).collect();
    let chosen = keys.iter().position(|option| raw["choice"] == **option);
    let chosen = chosen.ok_or("chooses none of the options")?;
    if let Some(probabilities) = probabilities(raw, &keys)?
        && probabilities.iter().any(|other| other - probabilities[chosen] > 0.01 + SLACK)
    {
        return Err("chooses an option that is not the most probable");
    }
    Ok(chosen as f64)
}

fn check_score(levels: &[String], raw: &Value) -> Result<f64, &'static str> {
    let count = levels.len() as f64;
    let score = within(&raw["score"], count - 1.0).ok_or("has no `score` within the levels")?;
    let keys: Vec<String> = (0..levels.len()).map(|index| index.to_string()).collect();
    let legend = &raw["legend"];
    let legend_fits = legend.as_object().is_some_and(|legend| legend.len() == levels.len())
        && keys.iter().zip(levels).all(|(key, level)| legend[key] == **level);
    if !legend.is_null() && !legend_fits {
        return Err("has a `legend` that is not the levels");
    }
    if let Some(probabilities) = probabilities(raw, &keys)? {
        let expected: f64 = probabilities.iter().enumerate().map(|(i, p)| i as f64 * p).sum();
        let tolerance = 0.02 + 0.005 * (1.0 + count * (count - 1.0) / 2.0);
        if (score - expected).abs() > tolerance + SLACK {
            return Err("has a `score` that disagrees with its probabilities");
        }
    }
    Ok(score)
}

/// The probabilities in the order of `keys`. Some providers send none.
fn probabilities(raw: &Value, keys: &[String]) -> Result<Option<Vec<f64>>, &'static str> {
    let given = &raw["probabilities"];
    if given.is_null() {
        return Ok(None);
    }
    let found: Option<Vec<f64>> = keys.iter().map(|key| within(&given[key], 1.0)).collect();
    let found = found
        .filter(|_| given.as_object().is_some_and(|given| given.len() == keys.len()))
        .ok_or("does not give one probability from 0 to 1 for each option")?;
    let tolerance = (0.005 * keys.len() as f64).clamp(0.05, 0.2);
    if (found.iter().sum::<f64>() - 1.0).abs() > tolerance + SLACK {
        return Err("has probabilities that do not sum to 1");
    }
    Ok(Some(found))
}
