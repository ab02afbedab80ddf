//! Drives all of an event's runs side by side, each on its own budget.
//!
//! Starting does the local work only. No thread, runtime or connection exists until somebody waits,
//! so the caller can still hand the unfinished flows to another thread or process.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use nav_engine::decision::Reply;
use nav_engine::run::{Failure, Host, Request};
use nav_engine::{Flow, Run};
use nav_store::Home;

use super::Occasion;
use super::inputs::{Collected, Inputs};
use super::provider::{Progress, Provider, SharedCall};
use crate::navigator::Facts;

/// How often a wait that can be withdrawn looks whether it was.
const GLANCE: Duration = Duration::from_millis(25);

pub struct Dispatch<'a> {
    /// `None` once taken.
    runs: Vec<Option<Run<'a>>>,
    handed_over: Vec<&'a Flow>,
    inputs: Inputs<'a>,
    home: Option<&'a Home>,
    /// Each with the position of its run.
    unsent: Vec<(usize, Request<'a>)>,
    calls: Vec<SharedCall>,
    news: Option<(Sender<News>, Receiver<News>)>,
}

enum News {
    Input(Collected),
    Call(usize, Progress),
}

impl<'a> Dispatch<'a> {
    pub fn start(flows: &[&'a Flow], occasion: &'a Occasion, home: Option<&'a Home>) -> Self {
        let mut dispatch = Self {
            runs: flows.iter().map(|flow| Some(Run::new(flow, &occasion.event))).collect(),
            handed_over: Vec::new(),
            inputs: Inputs::new(occasion, home),
            home,
            unsent: Vec::new(),
            calls: Vec::new(),
            news: None,
        };
        dispatch.advance();
        dispatch
    }

    /// The flows whose runs have to wait for something.
    pub fn unfinished(&self) -> impl Iterator<Item = &'a Flow> {
        self.runs.iter().flatten().filter(|run| run.status().is_none()).map(Run::flow)
    }

    /// The flows whose runs will end later, here or in another process.
    pub(super) fn pending(&self) -> impl Iterator<Item = &'a Flow> {
        self.handed_over.iter().copied().chain(self.runs.iter().flatten().map(Run::flow))
    }

    pub(super) fn inputs(&self) -> &Inputs<'a> {
        &self.inputs
    }

    pub fn facts(&self) -> &Facts<'a> {
        self.inputs.facts()
    }

    pub(super) fn home(&self) -> Option<&'a Home> {
        self.home
    }

    /// Gives up the unfinished runs that do not block, before anything is sent for them.
    pub fn hand_over(&mut self) -> &[&'a Flow] {
        let lingers = |run: &mut Run<'_>| run.status().is_none() && !run.flow().blocking;
        let flows =
            self.runs.iter_mut().filter_map(|run| run.take_if(lingers)).map(|run| run.flow());
        self.handed_over = flows.collect();
        self.unsent.retain(|(run, _)| self.runs[*run].is_some());
        &self.handed_over
    }

    /// Waits for the blocking runs, then takes every run that has ended.
    pub fn finish_blocking(&mut self) -> Vec<Run<'a>> {
        while self.unfinished().any(|flow| flow.blocking) {
            self.wait(Duration::MAX);
        }
        self.take_ended()
    }

    /// Waits for at least one more run and takes it. `None` when all have been taken.
    pub fn finish_next(&mut self) -> Option<Vec<Run<'a>>> {
        self.finish_next_with(|dispatch| dispatch.wait(Duration::MAX))
    }

    /// The same, but every run is cancelled soon after `withdrawn` turns true.
    pub fn finish_next_unless(&mut self, withdrawn: &dyn Fn() -> bool) -> Option<Vec<Run<'a>>> {
        self.finish_next_with(|it| if withdrawn() { it.cancel() } else { it.wait(GLANCE) })
    }

    /// Ends the unfinished runs. Nothing more is sent for them.
    pub fn cancel(&mut self) {
        self.unsent.clear();
        let unfinished = self.runs.iter_mut().flatten().filter(|run| run.status().is_none());
        unfinished.for_each(Run::cancel);
        self.advance();
    }

    fn finish_next_with(&mut self, wait: impl Fn(&mut Self)) -> Option<Vec<Run<'a>>> {
        loop {
            let ended = self.take_ended();
            if !ended.is_empty() {
                return Some(ended);
            }
            self.unfinished().next()?;
            wait(self);
        }
    }

    /// Takes the runs that have ended, without waiting for any other.
    pub fn take_ended(&mut self) -> Vec<Run<'a>> {
        self.runs.iter_mut().filter_map(|run| run.take_if(|run| run.status().is_some())).collect()
    }

    fn advance(&mut self) {
        for (position, run) in self.runs.iter_mut().enumerate() {
            let requests = run.iter_mut().flat_map(|run| run.advance(&mut self.inputs));
            self.unsent.extend(requests.map(|request| (position, request)));
        }
    }

    /// Starts what the runs asked for, and advances them on the first news or the first deadline.
    fn wait(&mut self, longest: Duration) {
        let (sender, receiver) = self.news.take().unwrap_or_else(mpsc::channel);
        if let Some(work) = self.inputs.slow_work() {
            let sender = sender.clone();
            thread::spawn(move || sender.send(News::Input(work())).is_ok());
        }
        self.send(&sender);
        let deadline = self.runs.iter().flatten().filter_map(Run::waits_until).min();
        let patience = deadline.unwrap_or_default().saturating_sub(self.inputs.elapsed());
        match receiver.recv_timeout(patience.min(longest)) {
            Ok(News::Input(collected)) => self.inputs.supply(collected),
            Ok(News::Call(call, progress)) => {
                let replies = self.calls[call].share_out(progress);
                replies.into_iter().for_each(|(run, batch, reply)| self.answer(run, batch, reply));
            }
            Err(_) => {}
        }
        self.news = Some((sender, receiver));
        self.advance();
    }

    fn send(&mut self, sender: &Sender<News>) {
        if self.unsent.is_empty() {
            return;
        }
        let provider = Provider::configured(self.home);
        for (call, questions) in SharedCall::gather(self.unsent.drain(..), self.inputs.started()) {
            let (sender, number) = (sender.clone(), self.calls.len());
            let report = move |progress| drop(sender.send(News::Call(number, progress)));
            match &provider {
                Ok(provider) => provider.ask(questions, call.deadline(), report),
                Err(failure) => report(Progress::Ended(Err(failure.clone()))),
            }
            self.calls.push(call);
        }
    }

    fn answer(&mut self, run: usize, batch: usize, reply: Result<Reply, Failure>) {
        if let Some(run) = &mut self.runs[run] {
            run.answer(batch, reply, self.inputs.elapsed());
        }
    }
}
