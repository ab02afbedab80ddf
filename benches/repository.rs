//! Commands that read git, in a repository of 50,000 files and 10,000 commits.

use std::fmt::Write;

use crate::common::Dir;
use crate::common::flows::guard;
use crate::harness::{Entrant, race, report};

const FLOWS: usize = 8;

#[derive(Clone, Copy)]
struct Size {
    files: usize,
    commits: usize,
    /// One commit in so many changes a flow.
    stride: usize,
}

const LARGE: Size = Size { files: 50_000, commits: 10_000, stride: 47 };
const TINY: Size = Size { files: 1, commits: 3, stride: 1 };

/// Of every ten commits, two are on a side branch and one merges it. `old` is the first commit.
fn repository(Size { files, commits, stride }: Size) -> Dir {
    let modify =
        |path: &str, text: &str| format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
    let source = |file: usize, version: usize| {
        let path = format!("part{}/module{}/file{file}.rs", file % 50, file / 50 % 10);
        modify(&path, &format!("// file {file}, version {version}\n"))
    };
    let flow = |version: usize| {
        let name = format!("guard{}", version % FLOWS);
        let text = guard(&name, &format!("tool{version} --force"), "deny", "No.");
        modify(&format!(".withnav/flows/{name}.toml"), &text)
    };
    let (mut stream, mut main, mut side) = (String::new(), 0, String::new());
    for number in 1..=commits {
        let mut changes = match number {
            1 => (0..files).map(|file| source(file, 0)).chain((0..FLOWS).map(flow)).collect(),
            _ if number % stride == 0 => flow(FLOWS + number / stride),
            _ => source(number * 7919 % files, number),
        };
        let (branch, parents) = match number % 10 {
            _ if number == 1 => ("main", String::new()),
            6 => ("side", format!("from :{main}\n")),
            7 => ("side", format!("from :{}\n", number - 1)),
            9 => ("main", format!("from :{main}\nmerge :{}\n", number - 2)),
            _ => ("main", format!("from :{main}\n")),
        };
        match (branch, number % 10) {
            ("side", _) => side += &changes,
            (_, 9) => changes = std::mem::take(&mut side),
            _ => {}
        }
        main = if branch == "main" { number } else { main };
        let time = 1_600_000_000 + number * 600;
        let header = format!(
            "commit refs/heads/{branch}\nmark :{number}\ncommitter T <t@example.com> {time} +0000"
        );
        writeln!(stream, "{header}\ndata 6\nChange\n{parents}{changes}").unwrap();
    }
    let project = Dir::project();
    project
        .run("git", &["fast-import", "--quiet"], stream + "reset refs/heads/old\nfrom :1\n")
        .succeeds();
    project.git(&["reset", "--quiet", "--hard"]);
    assert_eq!(project.git(&["rev-list", "--count", "main"]), commits.to_string());
    project.activate();
    project
}

pub fn against_tiny_and_git() {
    let projects = [repository(LARGE), repository(TINY)];
    let switch =
        |branch| projects.iter().for_each(|it| drop(it.git(&["switch", "--quiet", branch])));
    let compare = |case: &str, command: &[&str], says: &str| {
        let [large, tiny] =
            projects.each_ref().map(|it| Entrant::nav(it, &[&["flows"], command].concat()));
        for output in [large.output(), tiny.output()] {
            assert!(output.stdout.contains(says) || output.stderr.contains(says), "{output:#?}");
        }
        let [large, tiny] = race(200, [&mut || large.time(), &mut || tiny.time()]);
        let work = format!("`{}` in a large repository{case}", command.join(" "));
        report(&work, large, "a tiny one", tiny, Some(1.5));
    };
    compare("", &["status"], "commit");
    compare("", &["diff"], "the ones that run");
    compare("", &["diff", "HEAD"], "No flow differs");
    compare("", &["reload"], "Nothing changed");
    switch("old");
    compare(", on a branch at its first commit", &["status"], "older");
    compare(", on a branch at its first commit", &["reload"], "older");
    projects.iter().for_each(Dir::activate);
    switch("main");
    compare(", after pulling all its history", &["status"], "not trusted");
    compare(", after pulling all its history", &["reload"], "not trusted");

    let [large, _] = &projects;
    let address = format!("file://{}", large.path.display());
    large.git(&["clone", "--quiet", "--no-checkout", "--depth=2000", &address, "../shallow"]);
    log("10,000 commits", large);
    log("a shallow clone", &large.cd("../shallow"));
    large.git(&["repack", "--quiet", "-adf"]);
    large.git(&["commit-graph", "write", "--reachable"]);
    log("10,000 commits, repacked, with a commit-graph", large);
}

fn log(case: &str, project: &Dir) {
    let ours = Entrant::nav(project, &["flows", "log"]);
    let git = Entrant::new(project, "git", &["log", "-p", "--", ".withnav"]);
    let listed = [ours.output(), git.output()]
        .map(|it| it.succeeds().stdout.matches("t@example.com").count());
    assert!(listed[0] > 0 && listed[0] == listed[1], "{listed:?}");
    let [ours, git] = race(20, [&mut || ours.time(), &mut || git.time()]);
    report(&format!("`log` of {case}"), ours, "`git log -p -- .withnav`", git, Some(1.0));
}
