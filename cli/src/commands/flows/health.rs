use crate::context::Context;
use crate::error::Result;
use crate::history::health::{FlowHealth, Health};
use crate::history::{History, refuse_newer};
use crate::host::catalogue::{ASK, DENY};
use crate::ui::{Text, Tone, Ui, count};

const BARS: [char; 7] = ['▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Show how each flow did over the last 24 hours
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let history = History::here(context)?;
    let (health, too_new) = Health::of(context, &history)?;
    match args.json {
        true => ui.json(&health)?,
        false => tell(ui, &health),
    }
    history.warn_of_gaps(ui);
    refuse_newer(too_new)
}

fn tell(ui: &Ui, health: &Health) {
    let counted = |number: u64, noun| count(number as usize, noun);
    let approved = match health.approved_calls {
        0 => String::new(),
        calls => format!(", with {} approved", counted(calls, "refused call")),
    };
    ui.say(format!("{} since {}{approved}.", counted(health.events, "event"), health.window_start));
    let ran = health.flows.iter().filter(|flow| flow.runs > 0);
    let mut rows: Vec<_> = ran.map(row).collect();
    if !rows.is_empty() {
        let titles = [
            "flow",
            "runs",
            "fired",
            "deny",
            "ask",
            "failed",
            "fallbacks",
            "p50",
            "p95",
            "cost",
            "fired by hour",
        ];
        rows.insert(0, titles.map(|title| Tone::Heading.paint(title)).into());
        ui.say("");
        ui.table(&rows);
    }

    let mut remarks = Vec::new();
    for flow in health.flows.iter().filter(|flow| !flow.trial_verdicts.is_empty()) {
        let verdicts =
            flow.trial_verdicts.iter().map(|(action, times)| format!("{times} {action}"));
        let verdicts = verdicts.collect::<Vec<_>>().join(", ");
        remarks.push(format!("Recorded but not enforced, from {}: {verdicts}.", flow.name).into());
    }
    if !health.never_fired.is_empty() {
        remarks.push(format!("Never fired: {}.", health.never_fired.join(", ")).into());
    }
    let troubles = [
        (health.damaged_entries, "Damaged entries, which were skipped"),
        (health.unfinished_runs, "Runs that never reported how they ended"),
        (
            health.capture_drops,
            "Events whose flows are lost, so that their quiet runs are not counted",
        ),
    ];
    let troubles = troubles.into_iter().filter(|(number, _)| *number > 0);
    remarks
        .extend(troubles.map(|(number, what)| Tone::Caution.paint(format!("{what}: {number}."))));
    if !remarks.is_empty() {
        ui.say("");
    }
    remarks.into_iter().for_each(|line: Text| ui.say(line));
}

fn row(flow: &FlowHealth) -> Vec<Text> {
    let number = |number: u64, tone: Tone| {
        if number == 0 { Tone::Faint } else { tone }.paint(number.to_string())
    };
    let verdicts = |action| flow.verdicts.get(action).copied().unwrap_or(0);
    let time = |millis: Option<f64>| match millis.unwrap_or_default() {
        ..0.1 => "<0.1 ms".into(),
        millis => Text::from(format!("{millis:.*} ms", usize::from(millis < 10.0))),
    };
    let cost = match (flow.cost_usd, flow.cost_unknown_runs) {
        (None, _) => "unknown".to_owned(),
        (Some(0.0), 0) => "$0".to_owned(),
        (Some(cost), 0) => format!("${cost:.4}"),
        (Some(cost), _) => format!("≥${cost:.4}"),
    };
    let trial = if flow.enforce == Some(false) { " (trial)" } else { "" };
    vec![
        Text::from(&flow.name) + Tone::Caution.paint(trial),
        number(flow.runs, Tone::Plain),
        number(flow.fired, Tone::Plain),
        number(verdicts(DENY), Tone::Plain),
        number(verdicts(ASK), Tone::Plain),
        number(flow.failures, Tone::Bad),
        number(flow.fallbacks_applied, Tone::Bad),
        time(flow.p50_ms),
        time(flow.p95_ms),
        cost.into(),
        sparkline(flow).into(),
    ]
}

/// A dot is an hour with no runs, and the lowest bar one in which none fired.
fn sparkline(flow: &FlowHealth) -> String {
    let most = flow.hourly_fired.iter().copied().max().unwrap_or(0);
    let bar = |(runs, fired): (&u64, &u64)| match (runs, fired) {
        (0, _) => '·',
        (_, 0) => '▁',
        _ => BARS[(fired * BARS.len() as u64).div_ceil(most) as usize - 1],
    };
    flow.hourly_runs.iter().zip(&flow.hourly_fired).map(bar).collect()
}
