//! A team with real SSH keys, and a repository that its members pull from.

use super::flows::guard;
use super::{Dir, Output};

pub const MANIFEST: &str = ".withnav/manifest.toml";
pub const SIGNATURES: &str = ".withnav/signatures";

/// An ed25519 key outside every repository.
pub struct Key {
    pub name: String,
    pub private: String,
    pub public: String,
}

pub struct Team {
    /// Where the flows are written and signed.
    pub theirs: Dir,
    /// A clone of it, with another home.
    pub mine: Dir,
    pub ada: Key,
    pub bo: Key,
}

impl Key {
    pub fn new(dir: &Dir, name: &str) -> Self {
        Self::generate(dir, name, &["-t", "ed25519", "-N", ""])
    }

    pub fn generate(dir: &Dir, name: &str, options: &[&str]) -> Self {
        let private = dir.home.join(name).display().to_string();
        let name = format!("{name}@example.com");
        let args = [&["-q", "-C", &name, "-f", &private], options].concat();
        dir.run("ssh-keygen", &args, "").succeeds();
        Self { name, public: format!("{private}.pub"), private }
    }

    /// Its line in an `allowed_signers` file.
    pub fn allowed(&self, options: &str) -> String {
        format!("{} {options} {}", self.name, std::fs::read_to_string(&self.public).unwrap())
    }

    #[track_caller]
    pub fn sign(&self, dir: &Dir) -> Output {
        dir.nav(&["flows", "sign", "--key", &self.private]).succeeds()
    }

    /// `ssh-keygen`'s own signature over the manifest.
    pub fn openssh_signature(&self, dir: &Dir, namespace: &str) -> String {
        let args = ["-Y", "sign", "-n", namespace, "-f", &self.private];
        dir.run("ssh-keygen", &args, dir.read(MANIFEST)).succeeds().stdout
    }

    pub fn pin(&self, dir: &Dir) {
        dir.nav(&["flows", "signers", "add", &self.public]).succeeds();
    }
}

impl Team {
    /// Ada has signed a set that refuses `first`. I have pinned her, and that set runs for me.
    pub fn new() -> Self {
        let sandbox = Dir::sandbox();
        let theirs = sandbox.repository("theirs").as_user("teammate");
        let (ada, bo) = (Key::new(&theirs, "ada"), Key::new(&theirs, "bo"));
        refuse(&theirs, "first");
        ada.sign(&theirs);
        theirs.commit("Refuse first");
        sandbox.git(&["clone", "--quiet", "theirs", "mine"]);
        let team = Self { theirs, mine: sandbox.cd("mine"), ada, bo };
        team.ada.pin(&team.mine);
        team.reload().succeeds();
        refuses_only(&team.mine, "first");
        team
    }

    /// Ada signs a set that refuses `program`, and I pull it.
    pub fn release(&self, program: &str) {
        refuse(&self.theirs, program);
        self.ada.sign(&self.theirs);
        self.pull();
    }

    /// Commits what they have saved, and pulls it.
    pub fn pull(&self) {
        self.theirs.commit("Change the flows");
        self.mine.git(&["pull", "--quiet"]);
    }

    pub fn reload(&self) -> Output {
        self.mine.nav(&["flows", "reload"])
    }

    /// Checks that `reload` and `status` give `cause`, and that `running` is still what is refused.
    #[track_caller]
    pub fn is_held_back(&self, cause: &str, running: &str) {
        self.reload().exits(3).tells(cause);
        let status = self.mine.nav(&["flows", "status"]);
        assert!(status.stdout.contains(cause) || status.stderr.contains(cause), "{status:#?}");
        refuses_only(&self.mine, running);
    }
}

/// Saves the flow `guard`, which refuses `program`.
pub fn refuse(dir: &Dir, program: &str) {
    dir.flow("guard", &guard("guard", program, "deny", "No."));
}

/// Of the programs that these tests name.
#[track_caller]
pub fn refuses_only(dir: &Dir, refused: &str) {
    for program in ["first", "second", "third"] {
        let wanted = if program == refused { "deny" } else { "none" };
        assert_eq!(dir.bash(program).decision(), wanted, "{program}");
    }
}

/// The workspace's signature files, as paths from its root.
pub fn signature_files(dir: &Dir) -> Vec<String> {
    let files = super::files_under(&dir.path.join(SIGNATURES));
    files.iter().map(|path| path.strip_prefix(&dir.path).unwrap().display().to_string()).collect()
}

pub fn write_program(dir: &Dir, path: &str, text: &str) {
    dir.write(path, text);
    dir.run("chmod", &["+x", path], "").succeeds();
}
