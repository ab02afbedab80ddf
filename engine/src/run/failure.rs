//! How a run fails, and the fallback that then replaces its proposals.

use std::fmt;
use std::task::Poll;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::Reading;
use super::{Host, Proposal, Run, Stage, Status, Supplied};
use crate::expression::EvalError;
use crate::flow::Action;
use crate::value::prefix;

/// Keeps a message short enough that any fallback can quote it.
const MESSAGE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Timeout,
    ProviderError,
    InvalidAnswer,
    Expression,
    Input,
    Limit,
    Cancelled,
}

impl FailureKind {
    /// The fallback that is tried before `on_failure`.
    fn own_key(self) -> Option<&'static str> {
        match self {
            Self::Timeout => Some("on_timeout"),
            Self::ProviderError => Some("on_provider_error"),
            Self::InvalidAnswer => Some("on_invalid_answer"),
            _ => None,
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: prefix(message.as_ref(), MESSAGE_BYTES).to_owned() }
    }

    pub(super) fn expression(what: &str, error: EvalError) -> Self {
        Self::new(FailureKind::Expression, format!("{what} failed: {error}"))
    }
}

/// Leaves what has not been collected uncollected.
pub(super) struct NoMoreInputs;

impl Host for NoMoreInputs {
    fn input(&mut self, _: &str) -> Poll<Result<Supplied, String>> {
        Poll::Pending
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}

impl<'a> Run<'a> {
    /// The first failure stops the run; later ones change nothing.
    pub(super) fn fail(&mut self, failure: Failure) {
        if matches!(self.stage, Stage::Gate | Stage::Graph) {
            self.fail_instead(failure);
        }
    }

    /// Fails the run, whatever it has come to.
    pub(super) fn fail_instead(&mut self, failure: Failure) {
        self.abandon_calls(&failure);
        self.proposals.clear();
        self.failure = Some(failure);
        self.stage = Stage::Fallback;
    }

    pub(super) fn timeout(&self) -> Failure {
        let message = if self.now >= self.deadline() {
            format!("no result within the budget of {} ms", self.flow.budget_ms)
        } else {
            format!("the provider did not answer within {} ms", self.flow.limits().call_deadline_ms)
        };
        Failure::new(FailureKind::Timeout, message)
    }

    /// The chain that the flow itself gives for `failure`.
    pub(super) fn own_fallback(&self, failure: &Failure) -> Option<&'a [Action]> {
        let chains = &self.flow.fallback.chains;
        let chain = |key: &str| chains.iter().find(|(own, _)| own == key);
        let own = failure.kind.own_key().and_then(chain).or_else(|| chain("on_failure"));
        own.map(|(_, chain)| chain.as_slice())
    }

    /// Ends the run, unless it `may_wait` for an input of the fallback.
    pub(super) fn fall_back(&mut self, host: &mut dyn Host, may_wait: bool) {
        let (fallback, Some(failure)) = (&self.flow.fallback, self.failure.clone()) else { return };
        let own = self.own_fallback(&failure);
        if own.is_some() && self.collect_leniently(&fallback.inputs, host).is_pending() && may_wait
        {
            return;
        }

        let described = [Value::from(failure.kind.to_string()), Value::from(failure.message)];
        let predefined = || described.iter().map(Reading::whole);
        let render = |chain: &[Action], values: &[Reading<'_>]| -> Option<Vec<Proposal>> {
            chain.iter().map(|action| action.propose(None, values).ok()).collect()
        };
        let own = own.and_then(|chain| {
            let mut values = self.read_all(&fallback.inputs).ok()?;
            values.extend(predefined());
            render(chain, &values)
        });
        // A fallback that cannot be rendered must not leave a guard silent.
        let default = || render(&fallback.default, &predefined().collect::<Vec<_>>());
        self.proposals = own.or_else(default).unwrap_or_default();
        self.stage = Stage::Ended(Status::Failure);
    }
}
