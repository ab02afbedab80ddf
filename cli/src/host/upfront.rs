//! Host inputs for a run that is driven on given answers, and so cannot wait for one.

use std::task::Poll;

use nav_engine::Flow;
use nav_engine::run::{GivenInputs, Host};
use nav_store::Home;
use serde_json::Value;

use super::Occasion;
use super::inputs::Inputs;

/// All that `flow` names. One that cannot be collected is absent.
pub fn inputs_upfront(flow: &Flow, occasion: &Occasion, home: Option<&Home>) -> GivenInputs {
    let mut inputs = Inputs::new(occasion, home);
    let collect = |name: &str| Some((name.to_owned(), wait_for(&mut inputs, name)?));
    GivenInputs(flow.host_inputs().filter_map(collect).collect())
}

/// One host input, for the host's own use.
pub fn input(occasion: &Occasion, home: Option<&Home>, name: &str) -> Option<Value> {
    wait_for(&mut Inputs::new(occasion, home), name)
}

fn wait_for(inputs: &mut Inputs<'_>, name: &str) -> Option<Value> {
    if inputs.input(name).is_pending() {
        let collected = inputs.slow_work()?();
        inputs.supply(collected);
    }
    let Poll::Ready(collected) = inputs.input(name) else { return None };
    collected.ok()?.value
}
