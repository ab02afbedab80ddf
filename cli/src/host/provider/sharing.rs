//! Lets the flows on one event share a call when they ask about the same state.

use std::time::Instant;

use indexmap::IndexMap;
use nav_engine::decision::{Reply, Usage, WireQuestion};
use nav_engine::run::{Failure, Request};

use super::Progress;

/// The most that every known server accepts in one request.
const MOST_QUESTIONS: usize = 64;

/// What one request asks.
pub struct Questions {
    pub state: String,
    pub by_id: IndexMap<String, WireQuestion>,
}

/// The batches that still wait for one request.
#[derive(Default)]
pub struct SharedCall(Vec<Share>);

struct Share {
    run: usize,
    batch: usize,
    deadline: Instant,
    /// Each question's node, and its id on the wire.
    ids: Vec<(String, String)>,
}

impl SharedCall {
    /// Takes requests with the positions of their runs, all of which began at `started`.
    pub fn gather<'a>(
        requests: impl Iterator<Item = (usize, Request<'a>)>,
        started: Instant,
    ) -> Vec<(Self, Questions)> {
        let mut calls: Vec<(Self, Questions)> = Vec::new();
        for (run, Request { batch, state, questions, deadline }) in requests {
            let fits = |(_, asked): &(Self, Questions)| {
                asked.state == state && asked.by_id.len() + questions.len() <= MOST_QUESTIONS
            };
            let (call, asked) = match calls.iter().position(fits) {
                Some(position) => &mut calls[position],
                None => {
                    calls.push_mut((Self::default(), Questions { state, by_id: IndexMap::new() }))
                }
            };
            let mut ids = Vec::new();
            for (node, question) in questions {
                let mut id = node.to_owned();
                while asked.by_id.contains_key(&id) {
                    id = format!("{id}_{run}");
                }
                asked.by_id.insert(id.clone(), question.into());
                ids.push((node.to_owned(), id));
            }
            call.0.push(Share { run, batch, deadline: started + deadline, ids });
        }
        calls
    }

    /// When nobody needs the answer any more.
    pub fn deadline(&self) -> Instant {
        self.0.iter().map(|share| share.deadline).max().unwrap_or_else(Instant::now)
    }

    /// The run, batch and reply of each share that `progress` settles.
    pub fn share_out(&mut self, progress: Progress) -> Vec<(usize, usize, Result<Reply, Failure>)> {
        let (reply, retry) = match progress {
            Progress::Ended(reply) => (reply, None),
            Progress::Retrying { after, at } => (Err(after), Some(at)),
        };
        // A flow whose budget ends before the retry fails now, as it would have on its own.
        let settled = self.0.extract_if(.., |share| retry.is_none_or(|at| share.deadline <= at));
        let part = |(position, share): (usize, Share)| {
            let own = reply.as_ref().map(|reply| share.of(reply, position == 0));
            (share.run, share.batch, own.map_err(Failure::clone))
        };
        settled.enumerate().map(part).collect()
    }
}

impl Share {
    /// One share `pays`, so that the call's cost is counted once.
    fn of(&self, reply: &Reply, pays: bool) -> Reply {
        let answer =
            |(node, id): &(String, String)| Some((node.clone(), reply.answers.get(id)?.clone()));
        Reply {
            answers: self.ids.iter().filter_map(answer).collect(),
            usage: reply.usage.map(|usage| if pays { usage } else { Usage::default() }),
            cost_usd: reply.cost_usd.map(|cost| if pays { cost } else { 0.0 }),
        }
    }
}
