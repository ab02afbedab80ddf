//! The System One protocol as data: questions, replies, and the checks an answer must pass.

mod answer;
mod short_form;
mod strict_json;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::answer::Answer;
use crate::run::{Failure, FailureKind};

/// Options and levels keep the author's order, since models favour what comes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Noul { instructions: String },
    Choice { instructions: String, options: Vec<(String, String)> },
    Score { instructions: String, levels: Vec<String> },
}

/// A question as requests and records spell it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum WireQuestion {
    Noul { instructions: String },
    Choice { instructions: String, criteria: IndexMap<String, String> },
    Score { instructions: String, criteria: Vec<String> },
}

impl From<&Question> for WireQuestion {
    fn from(question: &Question) -> Self {
        match question.clone() {
            Question::Noul { instructions } => Self::Noul { instructions },
            Question::Choice { instructions, options } => {
                Self::Choice { instructions, criteria: options.into_iter().collect() }
            }
            Question::Score { instructions, levels } => {
                Self::Score { instructions, criteria: levels }
            }
        }
    }
}

impl From<WireQuestion> for Question {
    fn from(question: WireQuestion) -> Self {
        match question {
            WireQuestion::Noul { instructions } => Self::Noul { instructions },
            WireQuestion::Choice { instructions, criteria } => {
                Self::Choice { instructions, options: criteria.into_iter().collect() }
            }
            WireQuestion::Score { instructions, criteria } => {
                Self::Score { instructions, levels: criteria }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A provider's reply. Its answers are checked one by one, by the runs that asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub answers: Map<String, Value>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

impl Reply {
    /// Reads a response body. `was_asked` tells the ids of the request.
    pub fn parse(body: &[u8], was_asked: impl Fn(&str) -> bool) -> Result<Self, Failure> {
        let invalid = |why: &str| {
            Failure::new(FailureKind::InvalidAnswer, format!("the provider's reply {why}"))
        };
        let mut body = strict_json::parse(body)
            .map_err(|error| invalid(&format!("is not valid JSON: {error}")))?;
        let Some(Value::Object(answers)) = body.get_mut("answers").map(Value::take) else {
            return Err(invalid("has no `answers`"));
        };
        if !answers.keys().all(|id| was_asked(id)) {
            return Err(invalid("answers a question that was not asked"));
        }
        let usage = &body["usage"];
        // Some servers drop the end of a long state and still answer with a 200.
        if usage["truncated"] == true {
            return Err(Failure::new(
                FailureKind::Limit,
                "the provider read only part of the state",
            ));
        }
        Ok(Self {
            answers,
            usage: Usage::deserialize(usage).ok(),
            cost_usd: usage["cost"].as_f64(),
        })
    }
}
