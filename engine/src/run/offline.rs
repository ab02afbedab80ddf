//! Drives a run to its end on inputs and answers that were given beforehand, as a test gives them.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use serde_json::Value;

use super::graph::Phase;
use super::{Host, Run, Supplied};
use crate::decision::{Question, Reply};

/// A host at which no time passes. It has these inputs, by reference; all others are absent.
#[derive(Clone, Debug, Default)]
pub struct GivenInputs(pub BTreeMap<String, Value>);

impl Host for GivenInputs {
    fn input(&mut self, name: &str) -> Poll<Result<Supplied, String>> {
        Poll::Ready(Ok(self.0.get(name).cloned().into()))
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}

impl<'a> Run<'a> {
    /// Ends the run, unless `answer` fails. That is given the node id and question of each decision
    /// reached, and returns a provider's answer, such as one from [`Question::answer_from`].
    pub fn finish<E>(
        &mut self,
        inputs: &mut GivenInputs,
        mut answer: impl FnMut(&'a str, &'a Question) -> Result<Value, E>,
    ) -> Result<(), E> {
        while self.status().is_none() {
            for request in self.advance(inputs) {
                let answers = (request.questions.into_iter())
                    .map(|(id, question)| Ok((id.to_owned(), answer(id, question)?)));
                let reply = answers.collect::<Result<_, E>>().inspect_err(|_| self.cancel())?;
                let reply = Reply { answers: reply, ..Reply::default() };
                self.answer(request.batch, Ok(reply), Duration::ZERO);
            }
        }
        Ok(())
    }

    /// The node id and port of each node that has completed, in topological order.
    pub fn ports_taken(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let flow = self.flow;
        flow.order.iter().filter_map(move |&index| {
            let node = &flow.nodes[index];
            let Phase::Done { port } = self.nodes[index].phase else { return None };
            Some((node.id.as_str(), node.ports[port].name.as_str()))
        })
    }
}
