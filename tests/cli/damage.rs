//! No damage to one state file turns a deny into silence.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::common::flows::guard;
use crate::common::{Dir, Serve, files_under};

#[derive(Clone, Copy, Debug)]
enum Harm {
    Delete,
    Empty,
    Truncate(Index),
    /// Anywhere after the first line, where a higher digit would mean a newer format.
    FlipBit(Index, u8),
    Garble,
    Expose,
    Folder,
    Fifo,
    Link,
}

impl Harm {
    fn apply(self, sandbox: &Dir, path: &Path) {
        let mut bytes = fs::read(path).unwrap();
        let body = bytes
            .iter()
            .position(|byte| *byte == b'\n')
            .filter(|_| bytes.starts_with(b"nav "))
            .unwrap_or(0);
        match self {
            Self::Expose => {
                return fs::set_permissions(path, Permissions::from_mode(0o666)).unwrap();
            }
            Self::Empty => bytes.clear(),
            Self::Garble => bytes = b"\x00\xff not what nav wrote\n".to_vec(),
            Self::Truncate(at) => bytes.truncate(at.index(bytes.len() + 1).saturating_sub(1)),
            Self::FlipBit(at, bit) if body < bytes.len() => {
                let at = body + at.index(bytes.len() - body);
                bytes[at] ^= 1 << bit;
            }
            Self::FlipBit(..) => bytes.push(b'x'),
            Self::Delete | Self::Folder | Self::Fifo | Self::Link => {
                fs::remove_file(path).unwrap();
                return match self {
                    Self::Folder => fs::create_dir(path).unwrap(),
                    Self::Fifo => drop(
                        sandbox
                            .run("mkfifo", &["-m", "600", path.to_str().unwrap()], "")
                            .succeeds(),
                    ),
                    Self::Link => symlink(sandbox.path.join("nowhere"), path).unwrap(),
                    _ => {}
                };
            }
        }
        fs::write(path, bytes).unwrap();
    }
}

/// Two guarded projects and one with no flows, of one user.
struct Machine {
    sandbox: Dir,
    first: Dir,
    second: Dir,
    bare: Dir,
}

impl Machine {
    fn new() -> Self {
        let sandbox = Dir::sandbox();
        let [first, second] = ["first", "second"].map(|name| {
            let project = sandbox.repository(name);
            project.flow("guard", &guard("guard", name, "deny", "No."));
            project.activate();
            project.hook("codex", json!({"session_id": name, "hook_event_name": "UserPromptSubmit", "prompt": "hello"}));
            project.bash(name).denies("No.");
            project
        });
        let bare = sandbox.repository("bare");
        sandbox.run("cp", &["-a", sandbox.state().to_str().unwrap(), "sound"], "").succeeds();
        Self { sandbox, first, second, bare }
    }

    fn restore(&self) {
        let state = self.sandbox.state();
        fs::remove_dir_all(&state).or_else(|_| fs::remove_file(&state)).ok();
        self.sandbox.run("cp", &["-a", "sound", state.to_str().unwrap()], "").succeeds();
    }

    fn files(&self) -> Vec<PathBuf> {
        files_under(&self.sandbox.state())
    }

    /// A deny, or an ask with its cure. Codex, which has moved on to another directory, gets a deny.
    fn still_guards(&self, project: &Dir, name: &str) {
        let answer = project.bash(name);
        match answer.decision() {
            "deny" => {}
            _ => answer.asks("`nav flows trust` and then `nav flows reload`"),
        }
        let call = json!({"session_id": name, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": name}});
        self.bare.hook("codex", call).denies("");
    }

    fn survives(&self) {
        self.still_guards(&self.first, "first");
        self.still_guards(&self.second, "second");
        assert!(Serve::start(&self.first).bash("first")["verdict"].is_string());
        for answer in [self.first.prompt("hello"), self.first.stop("done")] {
            assert_eq!((answer.decision(), answer.0.get("continue")), ("none", None));
        }
        self.bare.bash("first").is_silent();
        self.bare.prompt("hello").is_silent();

        self.first.nav(&["flows", "trust", "--yes"]).succeeds();
        self.first.nav(&["flows", "reload"]).succeeds();
        self.first.bash("first").denies("No.");
        self.first.bash("harmless").is_silent();
        self.still_guards(&self.second, "second");
        self.bare.bash("first").is_silent();
        self.second.activate();
        self.second.bash("harmless").is_silent();
    }

    fn survives_on_each_file(&self, harm: Harm) {
        self.restore();
        let files = self.files();
        assert!(files.len() >= 10, "{files:?}");
        for file in files {
            println!("{harm:?} {}", file.display());
            harm.apply(&self.sandbox, &file);
            self.survives();
            self.restore();
        }
    }
}

#[test]
fn each_file_can_be_lost() {
    let machine = Machine::new();
    [Harm::Delete, Harm::Empty, Harm::Garble, Harm::Expose]
        .into_iter()
        .for_each(|harm| machine.survives_on_each_file(harm));
}

#[test]
fn each_file_can_be_replaced_by_something_else() {
    let machine = Machine::new();
    [Harm::Folder, Harm::Fifo, Harm::Link]
        .into_iter()
        .for_each(|harm| machine.survives_on_each_file(harm));
}

proptest! {
    #![proptest_config(Config { cases: 2, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_file_can_be_cut_or_corrupted_anywhere(at: Index, bit in 0..8_u8) {
        let machine = Machine::new();
        machine.survives_on_each_file(Harm::Truncate(at));
        machine.survives_on_each_file(Harm::FlipBit(at, bit));
    }
}

#[test]
fn each_folder_can_be_lost() {
    let machine = Machine::new();
    for folder in ["sets", "snapshots"].map(|name| machine.sandbox.state().join(name)) {
        for leaves_a_file in [false, true] {
            fs::remove_dir_all(&folder).unwrap();
            leaves_a_file.then(|| fs::write(&folder, "").unwrap());
            machine.survives();
            machine.restore();
        }
    }
    fs::set_permissions(machine.sandbox.state(), Permissions::from_mode(0o777)).unwrap();
    machine.first.bash("harmless").asks("insecure");
    machine.survives();
}

#[test]
fn each_kind_of_damage_has_its_own_message() {
    let machine = Machine::new();
    let generation = machine.sandbox.state().join("generation");
    let kinds = [
        (Harm::Delete, "is missing"),
        (Harm::Garble, "is malformed"),
        (Harm::Expose, "is insecure"),
        (Harm::Fifo, "is unreadable"),
    ];
    for (harm, message) in kinds {
        harm.apply(&machine.sandbox, &generation);
        machine.first.bash("harmless").asks(message);
        machine.first.nav(&["flows", "status"]).exits(1).tells(message);
        machine.restore();
    }
    machine.sandbox.write(
        &generation,
        machine.sandbox.read(&generation).replace("\"number\":2", "\"number\":3"),
    );
    machine.first.bash("harmless").asks("is not signed by this user's key");
    // The sets' own files are enough to rebuild it, from any directory.
    machine.bare.nav(&["flows", "reload"]).succeeds().tells("set aside");
    machine.second.bash("second").denies("No.");
    machine.second.bash("harmless").is_silent();
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    let machine = Machine::new();
    for name in ["generation", "key"] {
        let path = machine.sandbox.state().join(name);
        let newer = machine.sandbox.read(&path).replacen(" 1\n", " 2\n", 1);
        machine.sandbox.write(&path, &newer);
        machine.first.bash("harmless").asks("upgrade nav");
        machine.bare.bash("harmless").is_silent();
        machine
            .first
            .nav(&["flows", "trust", "--yes", "--reload"])
            .exits(1)
            .tells("format version 2");
        assert_eq!(machine.sandbox.read(&path), newer);
        machine.restore();
    }
}

#[test]
fn revoke_works_whatever_is_damaged() {
    let machine = Machine::new();
    for file in machine.files() {
        Harm::Garble.apply(&machine.sandbox, &file);
        machine.first.nav(&["flows", "revoke"]).succeeds();
        machine.first.bash("first").is_silent();
        machine.still_guards(&machine.second, "second");
        machine.restore();
    }
}

#[test]
fn an_old_generation_file_put_back_does_not_silence_a_later_set() {
    let machine = Machine::new();
    let (path, third) =
        (machine.sandbox.state().join("generation"), machine.sandbox.repository("third"));
    let old = machine.sandbox.read(&path);
    third.flow("guard", &guard("guard", "third", "deny", "No."));
    third.activate();
    machine.sandbox.write(&path, old);
    third.bash("third").asks("is older than");
    third.nav(&["flows", "reload"]).succeeds();
    third.bash("third").denies("No.");
    third.bash("harmless").is_silent();
}

#[test]
fn without_its_compiled_cache_a_set_still_runs() {
    let machine = Machine::new();
    let caches: Vec<_> = files_under(&machine.sandbox.state().join("snapshots"))
        .into_iter()
        .filter(|file| file.extension().is_some())
        .collect();
    assert_eq!(caches.len(), 2);
    caches.iter().for_each(|cache| fs::remove_file(cache).unwrap());
    machine.first.bash("first").denies("No.");
    machine.first.bash("harmless").is_silent();
    machine.bare.nav(&["flows", "reload"]).succeeds().prints("Nothing changed");
    assert!(caches.iter().all(|cache| cache.exists()));
}
