//! Host inputs for a run that is driven on given answers, and so cannot wait for one.

use std::task::Poll;

use nav_engine::Flow;
use nav_engine::run::{GivenInputs, Host};
use nav_store::Home;

use super::Occasion;
use super::inputs::Inputs;

/// All that `flow` names. One that cannot be collected is absent.
pub fn inputs_upfront(flow: &Flow, occasion: &Occasion, home: Option<&Home>) -> GivenInputs {
    let mut inputs = Inputs::new(occasion, home);
    let collect = |name: &str| {
        let collected = match inputs.input(name) {
            Poll::Ready(collected) => collected,
            Poll::Pending => inputs.slow_work()?(),
        };
        Some((name.to_owned(), collected.ok()?.value?))
    };
    GivenInputs(flow.host_inputs().filter_map(collect).collect())
}
