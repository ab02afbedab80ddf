//! Collects the values that a run reads, once each, and cuts those that are too large.

use std::borrow::Cow;
use std::task::Poll;

use serde_json::Value;

use super::{Failure, FailureKind, Host, Run};
use crate::expression::Operand;
use crate::flow::{Binding, Origin, Source, Target};
use crate::mask;
use crate::value::{Fit, fit};

/// A collected source.
#[derive(Default)]
pub(super) struct Input<'a> {
    whole: Option<Cow<'a, Value>>,
    /// The start of its text, if it is over the limit.
    pub shortened: Option<Value>,
    pub cut_by_host: bool,
    /// It has been held to the limits. What only match nodes read never is.
    is_measured: bool,
}

/// How a reader takes its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Cut to the limit, and counted against the run's budget.
    Measured,
    /// As they are, at any size.
    Whole,
}

impl Input<'_> {
    fn is_cut(&self) -> bool {
        self.cut_by_host || self.shortened.is_some()
    }

    /// Cuts the value to `limit` and gives its size, or 0 if that has been done.
    fn measure(&mut self, limit: usize) -> usize {
        let is_new = !std::mem::replace(&mut self.is_measured, true);
        match self.whole.as_deref().filter(|_| is_new).map(|whole| fit(whole, limit)) {
            None => 0,
            Some(Fit::Whole { size }) => size,
            Some(Fit::Cut(start)) => {
                let size = start.len();
                self.shortened = Some(start.into());
                size
            }
        }
    }

    pub fn reading(&self) -> Reading<'_> {
        Reading {
            value: self.shortened.as_ref().or(self.whole.as_deref()).map(Cow::Borrowed),
            cut: self.is_cut(),
            uncut: self.shortened.as_ref().and(self.whole.as_deref()),
        }
    }
}

/// What an alias holds.
#[derive(Default)]
pub(super) struct Reading<'r> {
    pub value: Option<Cow<'r, Value>>,
    pub cut: bool,
    /// What the run cut `value` from.
    uncut: Option<&'r Value>,
}

impl<'r> Reading<'r> {
    pub fn whole(value: &'r Value) -> Self {
        Self { value: Some(Cow::Borrowed(value)), ..Self::default() }
    }

    pub fn computed(value: Option<Value>) -> Self {
        Self { value: value.map(Cow::Owned), ..Self::default() }
    }

    /// The value before the run cut it.
    pub fn uncut(&self) -> Option<&Value> {
        self.uncut.or(self.value.as_deref())
    }

    pub fn operand(&self) -> Operand<'_> {
        self.value.as_deref().into()
    }

    /// The value with its secrets masked, if it has any. A long value is masked before it is cut,
    /// since half of a secret may no longer look like one.
    pub fn masked(&self, input_bytes: usize) -> Option<Value> {
        let Some(uncut) = self.uncut else {
            return mask::value(self.value.as_deref()?);
        };
        let masked = mask::value(uncut)?;
        Some(match fit(&masked, input_bytes) {
            Fit::Cut(start) => start.into(),
            Fit::Whole { .. } => masked,
        })
    }
}

impl<'a> Run<'a> {
    /// Collects every source of `bindings`. All are asked for before any is awaited.
    pub(super) fn collect(
        &mut self,
        bindings: &[Binding],
        need: Need,
        host: &mut dyn Host,
    ) -> Result<Poll<()>, Failure> {
        let (limits, mut progress) = (self.flow.limits(), Poll::Ready(()));
        for index in sources_of(bindings) {
            let source = &self.flow.sources[index];
            if self.inputs[index].is_none()
                && let Poll::Ready(input) = self.fetch(source, host)
            {
                self.inputs[index] = Some(input?);
            }
            let Some(input) = &mut self.inputs[index] else {
                progress = Poll::Pending;
                continue;
            };
            if need == Need::Measured {
                self.input_bytes += input.measure(limits.input_bytes);
            }
            let (reference, limit) = (&source.reference, limits.input_bytes);
            let message = if need == Need::Whole && input.cut_by_host {
                format!("the host cut `{reference}`, and a match node needs it whole")
            } else if need == Need::Measured && input.is_cut() && source.must_be_whole {
                format!(
                    "`{reference}` is over {limit} bytes or was cut, and an expression needs it whole"
                )
            } else if self.input_bytes > limits.run_input_bytes {
                format!("the run's inputs are over {} bytes in all", limits.run_input_bytes)
            } else {
                continue;
            };
            return Err(Failure::new(FailureKind::Limit, message));
        }
        Ok(progress)
    }

    /// Collects for a fallback, which has nothing to fall back on: what fails is absent.
    pub(super) fn collect_leniently(
        &mut self,
        bindings: &[Binding],
        host: &mut dyn Host,
    ) -> Poll<()> {
        let mut progress = Poll::Ready(());
        for index in sources_of(bindings) {
            if self.inputs[index].is_none()
                && let Poll::Ready(input) = self.fetch(&self.flow.sources[index], host)
            {
                self.inputs[index] = Some(input.unwrap_or_default());
            }
            match &mut self.inputs[index] {
                Some(input) => drop(input.measure(self.flow.limits().input_bytes)),
                None => progress = Poll::Pending,
            }
        }
        progress
    }

    fn fetch(&self, source: &Source, host: &mut dyn Host) -> Poll<Result<Input<'a>, Failure>> {
        let failed =
            |why: &str| Failure::new(FailureKind::Input, format!("`{}` {why}", source.reference));
        let (whole, cut_by_host) = match &source.origin {
            Origin::Event => (self.event.select(source.event_field()).map(Cow::Borrowed), false),
            Origin::Constant(value) => (Some(Cow::Owned(value.to_json())), false),
            Origin::Host => {
                let supplied = std::task::ready!(host.input(&source.reference))
                    .map_err(|why| failed(&format!("could not be read: {why}")))?;
                (supplied.value.filter(|value| !value.is_null()).map(Cow::Owned), supplied.cut)
            }
        };
        let Some(whole) = whole else { return Poll::Ready(Ok(Input::default())) };
        // Whatever is cut becomes a string, so a host may have done the same.
        let fits = source.value_type.admits(&whole) || (cut_by_host && whole.is_string());
        if matches!(source.origin, Origin::Host) && !fits {
            return Poll::Ready(Err(failed(&format!("is not {}", source.value_type))));
        }
        Poll::Ready(Ok(Input { whole: Some(whole), cut_by_host, ..Input::default() }))
    }

    pub(super) fn read(&self, binding: &Binding) -> Result<Reading<'_>, Failure> {
        match &binding.target {
            Target::Source(index) => {
                Ok(self.inputs[*index].as_ref().map(Input::reading).unwrap_or_default())
            }
            Target::Output(node, output) => self.output(*node, output),
        }
    }

    pub(super) fn read_all(&self, bindings: &[Binding]) -> Result<Vec<Reading<'_>>, Failure> {
        bindings.iter().map(|binding| self.read(binding)).collect()
    }
}

pub(super) fn sources_of(bindings: &[Binding]) -> impl Iterator<Item = usize> {
    bindings.iter().filter_map(|binding| match binding.target {
        Target::Source(index) => Some(index),
        Target::Output(..) => None,
    })
}
