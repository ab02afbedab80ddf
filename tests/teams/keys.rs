//! Signing through a real ssh-agent, and with a passphrase typed on a real terminal.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use crate::common::team::{Key, MANIFEST, refuse, signature_files};
use crate::common::{Dir, NAV, eventually};

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn project() -> Dir {
    let project = Dir::project();
    refuse(&project, "first");
    project
}

fn openssh_verifies(project: &Dir, key: &Key) {
    project.write("../allowed", key.allowed(""));
    let signature = &signature_files(project)[0];
    let args =
        ["-Y", "verify", "-n", "nav-flows", "-f", "../allowed", "-I", &key.name, "-s", signature];
    project.run("ssh-keygen", &args, project.read(MANIFEST)).succeeds();
}

#[test]
fn the_agent_signs_for_a_public_key_and_for_an_encrypted_one() {
    let project = project();
    let socket = project.home.join("agent");
    let project = project.with_variable("SSH_AUTH_SOCK", &socket);
    let (ada, bo) = (Key::new(&project, "ada"), Key::new(&project, "bo"));
    let rsa = Key::generate(&project, "rsa", &["-t", "rsa", "-b", "2048", "-N", ""]);
    let sign = |key: &str| project.nav(&["flows", "sign", "--key", key]);
    sign(&ada.public).exits(1).tells("the ssh-agent at");

    let mut command = project.command("ssh-agent");
    let _agent =
        Agent(command.args(["-D", "-a"]).arg(&socket).stdout(Stdio::null()).spawn().unwrap());
    let add = || project.run("ssh-add", &[&rsa.private, &bo.private], "");
    eventually("the agent listens", || (add().code == Some(0)).then_some(()));
    sign(&ada.public).exits(1).tells("does not hold it");
    assert!(!project.path.join(MANIFEST).exists());

    project.run("ssh-add", &[&ada.private], "").succeeds();
    project.run("ssh-keygen", &["-p", "-N", "secret", "-f", &ada.private], "").succeeds();
    for (program, key) in [("second", &ada.public), ("third", &ada.private)] {
        refuse(&project, program);
        sign(key).succeeds();
        openssh_verifies(&project, &ada);
    }
}

#[test]
fn an_encrypted_key_is_opened_with_its_passphrase() {
    let project = project();
    let ada = Key::generate(&project, "ada", &["-t", "ed25519", "-a", "2", "-N", "open sesamé"]);
    let sign = |passphrase: &str| {
        let mut command =
            project.with_variable("NAV", NAV).with_variable("KEY", &ada.private).command("script");
        command.args([
            "--quiet",
            "--return",
            "--command",
            r#""$NAV" flows sign --key "$KEY""#,
            "/dev/null",
        ]);
        let mut terminal = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keys, mut screen) =
            (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
        let mut shown = Vec::new();
        while !shown.ends_with(b"/ada: ") {
            shown.push(0);
            let last = shown.len() - 1;
            screen.read_exact(&mut shown[last..]).expect("no prompt");
        }
        writeln!(keys, "{passphrase}").unwrap();
        screen.read_to_end(&mut shown).unwrap();
        (terminal.wait().unwrap().code(), String::from_utf8(shown).unwrap())
    };
    let (code, shown) = sign("wrong");
    assert!(code == Some(1) && shown.contains("does not open"), "{shown}");
    assert!(!project.path.join(MANIFEST).exists());
    let (code, shown) = sign("open sesamé");
    assert_eq!(code, Some(0), "{shown}");
    openssh_verifies(&project, &ada);
}
