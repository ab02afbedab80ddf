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
    shortened: Option<Value>,
    cut_by_host: bool,
    size: usize,
}

impl Input<'_> {
    fn is_cut(&self) -> bool {
        self.cut_by_host || self.shortened.is_some()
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
        host: &mut dyn Host,
    ) -> Result<Poll<()>, Failure> {
        let (limits, mut progress) = (&self.flow.limits, Poll::Ready(()));
        for index in self.uncollected(bindings) {
            let source = &self.flow.sources[index];
            let Poll::Ready(input) = self.fetch(source, host) else {
                progress = Poll::Pending;
                continue;
            };
            let input = self.inputs[index].insert(input?);
            self.input_bytes += input.size;
            let message = if input.is_cut() && source.must_be_whole {
                let (reference, limit) = (&source.reference, limits.input_bytes);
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
        for index in self.uncollected(bindings) {
            match self.fetch(&self.flow.sources[index], host) {
                Poll::Ready(input) => self.inputs[index] = Some(input.unwrap_or_default()),
                Poll::Pending => progress = Poll::Pending,
            }
        }
        progress
    }

    fn uncollected(&self, bindings: &[Binding]) -> Vec<usize> {
        let mut sources = Vec::new();
        for binding in bindings {
            if let Target::Source(index) = binding.target
                && self.inputs[index].is_none()
                && !sources.contains(&index)
            {
                sources.push(index);
            }
        }
        sources
    }

    fn fetch(&self, source: &Source, host: &mut dyn Host) -> Poll<Result<Input<'a>, Failure>> {
        let failed =
            |why: &str| Failure::new(FailureKind::Input, format!("`{}` {why}", source.reference));
        let (whole, cut_by_host) = match &source.origin {
            Origin::Event => (self.event.field(source.event_field()).map(Cow::Borrowed), false),
            Origin::Constant(value) => (Some(Cow::Owned(value.to_json())), false),
            Origin::Host => {
                let supplied = std::task::ready!(host.input(&source.reference))
                    .map_err(|why| failed(&format!("could not be read: {why}")))?;
                (supplied.value.filter(|value| !value.is_null()).map(Cow::Owned), supplied.cut)
            }
        };
        let Some(whole) = whole else { return Poll::Ready(Ok(Input::default())) };
        // Whatever is cut becomes a string, so a host may have done the same.
        if !(source.value_type.admits(&whole) || (cut_by_host && whole.is_string())) {
            return Poll::Ready(Err(failed(&format!("is not {}", source.value_type))));
        }
        let (size, shortened) = match fit(&whole, self.flow.limits.input_bytes) {
            Fit::Whole { size } => (size, None),
            Fit::Cut(start) => (start.len(), Some(start.into())),
        };
        Poll::Ready(Ok(Input { whole: Some(whole), shortened, cut_by_host, size }))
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
