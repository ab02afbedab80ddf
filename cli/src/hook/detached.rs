//! Finishes non-blocking runs in a process of their own, so that the agent never waits for them.

use std::error::Error;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nav_engine::{Flow, Pack};
use nav_store::Home;

use super::actions::Actor;
use crate::host::{Dispatch, Effect, Journal, Occasion, Outcome};

/// The hidden command that calls [`finish`].
pub const COMMAND: &str = "finish-detached";

/// The compiled flows, so that a reload cannot change them meanwhile, and as JSON the occasion and
/// where to record it.
type Handover<'a> = (&'a [u8], &'a str);

/// These flows give no verdict, so failing to start them must not disturb the event.
pub fn hand_over(flows: &[&Flow], occasion: &Occasion, journal: &Journal) {
    if !flows.is_empty() {
        let _ = spawn(flows, occasion, journal);
    }
}

fn spawn(flows: &[&Flow], occasion: &Occasion, journal: &Journal) -> Result<(), Box<dyn Error>> {
    let pack = Pack::encode(flows.iter().copied())?;
    let handover: Handover<'_> = (&pack, &serde_json::to_string(&(occasion, journal))?);
    // An agent waits for every holder of the hook's pipes, and may kill the hook's process group.
    let mut child = Command::new(std::env::current_exe()?)
        .arg(COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    Ok(child.stdin.take().ok_or("no pipe")?.write_all(&postcard::to_vec(&handover)?)?)
}

pub fn finish() -> Result<(), Box<dyn Error>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let (pack, json): Handover<'_> = postcard::from_bytes(&bytes)?;
    let pack = Pack::open(pack.to_vec())?;
    let (occasion, mut journal): (Occasion, Journal) = serde_json::from_str(json)?;
    let flows = pack.entries().map(|entry| entry.flow()).collect::<Result<Vec<_>, _>>()?;
    let home = Home::find();
    let session = occasion.caller.session(home.as_ref());
    let mut dispatch = Dispatch::start(&flows, &occasion, home.as_ref());
    while let Some(runs) = dispatch.finish_next() {
        let outcome = Outcome::of(&runs, &[], &occasion, session.as_ref());
        journal.add(&dispatch, None, &runs, &outcome);
        Actor::new(dispatch.facts()).apply_all(&outcome.effects, true, &mut journal);
        for note in outcome.effects.iter().filter_map(Effect::note) {
            journal.post(session.as_ref(), &note);
        }
        journal.write(home.as_ref());
    }
    Ok(())
}
