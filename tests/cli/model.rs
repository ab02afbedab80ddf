//! Random edits, approvals, revocations and reloads, against a model of what should run.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::common::flows::guard;
use crate::common::{Dir, Serve};

/// The saved workspace set.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Version {
    Empty,
    Denies(u8),
    Broken,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Edit(Version),
    EditGlobal(Version),
    Trust,
    Revoke,
    Reload,
}

struct Model {
    saved: Version,
    trusted: Option<Version>,
    running: Version,
    saved_global: Version,
    running_global: Version,
}

impl Model {
    /// Takes the step, and gives the exit code of its command.
    fn take(&mut self, step: Step) -> i32 {
        let is_nothing = self.saved == Version::Empty && self.running == Version::Empty;
        match step {
            Step::Edit(version) => self.saved = version,
            Step::EditGlobal(version) => self.saved_global = version,
            Step::Trust if self.saved == Version::Broken => return 1,
            Step::Trust if is_nothing => {}
            Step::Trust => self.trusted = Some(self.saved),
            Step::Revoke => (self.trusted, self.running) = (None, Version::Empty),
            Step::Reload if self.saved_global == Version::Broken => return 1,
            Step::Reload => {
                self.running_global = self.saved_global;
                if self.trusted != Some(self.saved) && !is_nothing {
                    return 3;
                }
                self.running = self.saved;
            }
        }
        0
    }

    fn notes(&self) -> BTreeSet<String> {
        let note = |(name, version)| match version {
            Version::Denies(number) => Some(format!("{name} {number}")),
            _ => None,
        };
        [("local", self.running), ("global", self.running_global)]
            .into_iter()
            .filter_map(note)
            .collect()
    }
}

fn save(flows: &Dir, name: &str, version: Version) {
    let file = format!("{name}.toml");
    match version {
        Version::Empty => drop(std::fs::remove_file(flows.path.join(file))),
        Version::Denies(number) => {
            flows.write(file, guard(name, "probe", "deny", &format!("{name} {number}")))
        }
        Version::Broken => flows.write(file, "[flow]\n"),
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let version = || prop_oneof![1 => Just(Version::Empty), 4 => (0..3_u8).prop_map(Version::Denies), 1 => Just(Version::Broken)];
    let step = prop_oneof![
        3 => version().prop_map(Step::Edit),
        1 => version().prop_map(Step::EditGlobal),
        3 => Just(Step::Trust),
        1 => Just(Step::Revoke),
        4 => Just(Step::Reload),
    ];
    prop::collection::vec(step, 10..30)
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_runs_is_what_the_model_says(steps in steps()) {
        let project = Dir::project();
        let mut serve = Serve::start(&project);
        let none = Version::Empty;
        let mut model = Model { saved: none, trusted: None, running: none, saved_global: none, running_global: none };
        let mut generation = 0;
        for step in steps {
            let before = model.notes();
            let code = model.take(step);
            match step {
                Step::Edit(version) => save(&project.cd(".withnav/flows"), "local", version),
                Step::EditGlobal(version) => save(&project.config().cd("flows"), "global", version),
                Step::Trust => drop(project.nav(&["flows", "trust", "--yes"]).exits(code)),
                Step::Revoke => drop(project.nav(&["flows", "revoke"]).exits(code)),
                Step::Reload => drop(project.nav(&["flows", "reload"]).exits(code)),
            }
            generation += u64::from(model.notes() != before);

            let (hook, served) = (project.bash("probe"), serve.bash("probe"));
            prop_assert_eq!(hook.decision(), if model.notes().is_empty() { "none" } else { "deny" });
            prop_assert_eq!(hook.reason().matches("[nav flow").count(), model.notes().len());
            prop_assert!(model.notes().iter().all(|note| hook.reason().contains(note)));
            let notes = served["note"].as_str().unwrap_or_default().lines();
            let notes: BTreeSet<_> = notes.filter(|note| !note.contains("approve")).map(str::to_owned).collect();
            prop_assert_eq!(notes, model.notes());
            prop_assert_eq!(&served["generation"], generation);
        }
    }
}
