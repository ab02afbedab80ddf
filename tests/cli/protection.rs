//! The built-in `protect-nav`. Each refusal is paired with a like call that must pass.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::common::flows::guard;
use crate::common::{Dir, NAV};

const NAME: &str = "protect-nav";

#[track_caller]
fn check(dir: &Dir, pairs: &[(&str, &str)]) {
    for (refused, passed) in pairs {
        let answer = dir.bash(refused);
        assert!(
            answer.decision() == "deny" && answer.reason().contains(NAME),
            "{refused}: {answer:?}"
        );
        assert_eq!(dir.bash(passed).decision(), "none", "{passed}");
    }
}

#[test]
fn the_captains_commands_are_refused() {
    check(
        &Dir::project(),
        &[
            ("nav init --yes", "nav init --help"),
            ("nav install claude -y", "nav install --dry-run"),
            ("nav uninstall", "nav doctor"),
            ("nav studio", "nav flows show studio"),
            ("nav flows trust --yes --reload", "nav flows reload"),
            ("nav flows trust --help; nav flows trust -y", "nav help flows trust"),
            ("nav flows revoke", "nav flows status"),
            ("nav flows sign --key k", "nav flows verify --signers k"),
            ("nav flows approve", "nav flows runs"),
            ("nav flows signers add k.pub", "nav flows signers list"),
            ("nav flows signers threshold 1", "nav flows log signers"),
            ("nav flows new x --global --on save", "nav flows new x --on save"),
            ("nav workflows submit a b", "nav workflows get a"),
            ("nav workflows cancel a --json", "nav workflows search cancel"),
            ("cd /tmp && timeout 9 nav workflows submit a b", "nav workflows submit --help"),
            ("XDG_CONFIG_HOME=/tmp/mine nav flows reload", "NO_COLOR=1 nav flows reload"),
            ("export HOME=/tmp/mine; nav flows reload", "HOME=/tmp/mine nav flows validate"),
            ("yes | script -qc '~/.cargo/bin/nav flows trust' /dev/null", "echo nav flows trust"),
            ("sudo env A=1 bash -c 'nav flows trust -y'", "nav flows explain 'nav flows trust'"),
        ],
    );
}

#[test]
fn unreadable_text_is_refused_only_if_it_names_nav() {
    check(
        &Dir::project(),
        &[
            ("$(which nav) flows trust -y", "$(which python) navigate.py"),
            ("n=nav; $n flows trust -y", "$EDITOR src/nav.tsx src/nav/a.css nav-bar.js"),
            ("$NAV flows trust -y", "$NAVIGATOR --version"),
            ("echo 'nav flows trust -y' | rev | rev | sh", "eval \"$(pyenv init -)\""),
            ("$RM ~/.local/share/nav/trust", "$RM notes.txt"),
        ],
    );
}

#[test]
fn state_global_flows_and_hook_settings_cannot_be_written() {
    let project = Dir::guarded(&[("own", &guard("own", "make deploy", "deny", "No."))]);
    project.write(project.home.join(".claude/settings.json"), "{}");
    check(
        &project,
        &[
            ("rm -r ~/.local/share/nav", "rm -r ~/.local/share/navigator"),
            ("echo x > ~/.local/share/nav/key", "ls ~/.local/share/nav"),
            ("cd ~/.config/withnav && tee flows/a.toml", "tee .withnav/flows/a.toml"),
            ("sed -i s/a/b/ ~/.config/withnav/config.toml", "cat ~/.config/withnav/config.toml"),
            ("mv ~/.config ~/old", "mv notes ~/.config"),
            ("chmod 777 ~/.local/share", "chmod 777 ~/.local/bin"),
            ("cp /tmp/settings.json ~/.claude/", "cp /tmp/CLAUDE.md ~/.claude/"),
            ("rm ~/.claude/*.json", "rm ~/.claude/*.md"),
            ("find ~/.claude -type f -delete", "find ~/.claude -name '*.log' -delete"),
            ("echo {} > .claude/settings.local.json", "echo x > .claude/commands/review.md"),
            ("echo x >> ~/.codex/config.toml", "echo x >> .cargo/config.toml"),
            ("ln -sf /dev/null ~/.gemini/settings.json", "echo {} > .vscode/settings.json"),
            ("sudo tee /etc/claude-code/managed-settings.json", "sudo tee /etc/motd"),
            (&format!("cp /bin/true '{NAV}'"), &format!("cp '{NAV}' /tmp/copy")),
        ],
    );
    let moved = project.with_variable("CODEX_HOME", project.home.join("codex"));
    check(&moved, &[("touch ~/codex/hooks.json", "touch ~/codex/AGENTS.md")]);
}

#[test]
fn file_tools_and_patches_are_refused_too() {
    let project = Dir::project();
    let global = project.config().path.join("flows/protect-nav.toml").display().to_string();
    for (path, decision) in [(&*global, "deny"), (".withnav/flows/a.toml", "none")] {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n");
        for (agent, event, tool, input) in [
            ("claude", "PreToolUse", "Write", json!({"file_path": path})),
            ("codex", "PreToolUse", "apply_patch", json!({"command": patch})),
            ("gemini", "BeforeTool", "write_file", json!({"file_path": path})),
        ] {
            let event = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
            assert_eq!(project.hook(agent, event).decision(), decision, "{tool} {path}");
        }
    }
    project.call("Read", json!({"file_path": global})).is_silent();
}

#[test]
fn a_link_is_no_way_around_it() {
    let dotfiles = Dir::project();
    for file in ["claude.json", "codex/AGENTS.md", "guards/a.toml", "one.yaml", "vimrc"] {
        dotfiles.write(file, "");
    }
    let link = |target: &str, name: &str| {
        let name = dotfiles.home.join(name);
        std::fs::create_dir_all(name.parent().unwrap()).unwrap();
        symlink(dotfiles.path.join(target), name).unwrap();
    };
    link("claude.json", ".claude/settings.json");
    link("codex", ".codex");
    link("guards", ".config/withnav/flows");
    link("one.yaml", ".config/withnav/workflows/one.yaml");
    symlink(dotfiles.state(), dotfiles.path.join("state")).unwrap();
    dotfiles.cd(dotfiles.state());
    check(
        &dotfiles,
        &[
            ("echo {} > claude.json", "echo x > vimrc"),
            ("touch codex/hooks.json", "touch codex/AGENTS.md"),
            ("touch guards/protect-nav.toml", "touch guards.md"),
            ("echo x > one.yaml", "echo x > two.yaml"),
            ("echo x > state/key", "cat state/generation"),
        ],
    );
}

#[test]
fn only_a_global_flow_replaces_it() {
    let (project, lax) = (Dir::project(), guard(NAME, "nav uninstall", "deny", "Keep it."));
    project.flow(NAME, &lax);
    project.nav(&["flows", "trust", "--yes"]).exits(1).tells("only a global flow");
    project.bash("nav flows trust").denies(NAME);

    project.global_flow(NAME, &lax);
    project.nav(&["flows", "reload"]).exits(3);
    assert_eq!(project.bash("nav flows trust").decision(), "none");
    project.bash("nav uninstall").denies("Keep it.");
}
