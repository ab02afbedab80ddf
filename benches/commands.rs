//! Each command that reports, in a project of the usual size and in one of ten times that.

use crate::common::team::Key;
use crate::common::{Dir, NAV, Serve};
use crate::harness::{Entrant, race, report};

const SHIP: &str = include_str!("../fixtures/workflows/ship.yaml");

const COMMANDS: &[&str] = &[
    "doctor --json",
    "flows catalogue",
    "flows diff --impact",
    "flows explain tool3",
    "flows health",
    "flows log",
    "flows replay",
    "flows run tool3",
    "flows runs",
    "flows show tool3",
    "flows sign --key ../home/lead",
    "flows test",
    "flows verify --signers ../home/lead.pub",
    "install claude --dry-run",
    "memory list",
    "memory search port3",
    "workflows list",
    "workflows search ship",
];

/// Six flows, each with a commit, a test, a workflow and a memory, and 100 events, all `scale` times.
fn project(scale: usize) -> Dir {
    let project = Dir::project();
    project.write(".agent/.nav-config.json", "{}");
    for number in 0..6 * scale {
        let name = format!("tool{number}");
        project.nav(&["flows", "new", &name, "--deny", &name, "--note", "No."]).succeeds();
        let case = format!("[[case]]\nname = 'refused'\ncommand = '{name}'\nverdict = 'deny'\n");
        project.write(format!(".withnav/tests/{name}.toml"), case);
        let workflow = SHIP.replace("  ship:", &format!("  ship-{number}:"));
        project.write(format!(".withnav/workflows/{number}.yaml"), workflow);
        project.nav(&["memory", "add", &format!("Service {number} is on port{number}")]).succeeds();
        project.commit(&name);
    }
    project.activate();
    Key::new(&project, "lead").sign(&project);
    project.nav(&["install", "claude", "--yes"]).succeeds();
    let request = |number: usize| {
        let command = if number.is_multiple_of(20) { "tool3" } else { "git status" };
        format!("{}\n", Serve::bash_request(number as u32, &format!("{command} # {number}")))
    };
    project.run(NAV, &["serve"], (0..100 * scale).map(request).collect::<String>()).succeeds();
    project
}

pub fn at_two_sizes() {
    let projects = [project(1), project(10)];
    for command in COMMANDS {
        let args: Vec<_> = command.split(' ').collect();
        let [usual, large] = projects.each_ref().map(|project| Entrant::nav(project, &args));
        usual.output().succeeds();
        large.output().succeeds();
        let [usual, large] = race(20, [&mut || usual.time(), &mut || large.time()]);
        let name = args.iter().take_while(|word| !word.contains(['.', '3'])).copied();
        let work = format!("`{}`, ten times the size", Vec::from_iter(name).join(" "));
        report(&work, large, "the usual size", usual, None);
    }
}
