//! Claude Code ignores a settings file that has a mistake in it, hooks and all.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use nav_store::settings::Document;
use serde_json::Value;

use super::Claude;
use crate::agents::setup::{Finding, Layers, Scene, Setup, TIMEOUT, without_comments};
use crate::agents::{path_in, program};

/// An administrator's settings, which override all others.
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// These do what `--bare` and `--safe-mode` do.
const HOOKLESS_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

impl Setup for Claude {
    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn settings_dir(&self, home: &Path) -> PathBuf {
        path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
    }

    fn settings_files(&self) -> &'static [&'static str] {
        &["settings.json", "settings.local.json"]
    }

    fn servers_file(&self, home: &Path) -> PathBuf {
        path_in("CLAUDE_CONFIG_DIR").as_deref().unwrap_or(home).join(".claude.json")
    }

    fn server_settings(&self) -> Vec<(&'static str, Value)> {
        vec![("type", "stdio".into())]
    }

    fn accepts(&self, document: &Document) -> Result<(), String> {
        without_comments(document)
    }

    fn obstacles(&self, scene: &Scene<'_>) -> nav_store::Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for start in scene.starts() {
            let layers = Layers::json([
                self.hooks_file(scene.home),
                start.join(".claude/settings.json"),
                start.join(".claude/settings.local.json"),
                scene.root.join(".claude/settings.local.json"),
                MANAGED.into(),
            ]);
            let off = layers.setting("/disableAllHooks", true);
            findings.extend(off.map(|path| Finding::switched_off(path, "disableAllHooks: true")));
        }
        let managed = Layers::json([MANAGED.into()]);
        let off = managed.setting("/allowManagedHooksOnly", true);
        findings.extend(off.map(|path| Finding::switched_off(path, "allowManagedHooksOnly: true")));
        for variable in HOOKLESS_MODES {
            let value = env::var(variable).unwrap_or_default().trim().to_lowercase();
            if matches!(value.as_str(), "1" | "true" | "yes" | "on") {
                let message = format!("{variable} is set, which turns hooks off");
                findings.push(Finding::problem(message, "unset it"));
            }
        }
        Ok(findings)
    }

    /// Any setting of the wrong type voids the file, and only Claude Code knows all of their types.
    fn own_report(&self, scene: &Scene<'_>) -> Vec<Finding> {
        let Some(claude) = program::on_path("claude") else { return Vec::new() };
        let mut doctor = Command::new(claude);
        // With a key, it first waits for the organization's settings.
        doctor.env_remove("ANTHROPIC_API_KEY");
        // Outside any project, it starts none of a project's programs.
        doctor.arg("doctor").current_dir("/").env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        let file = self.hooks_file(scene.home).display().to_string();
        let report = match program::run_within(TIMEOUT, &mut doctor, "") {
            Ok(report) => report,
            Err(error) => {
                let message =
                    format!("could not ask Claude Code whether it accepts {file}: {error}");
                return vec![Finding::warning(message, "run `claude doctor`".to_owned())];
            }
        };
        let lead = format!("- {file} › ");
        let report = String::from_utf8_lossy(&report.stdout);
        let finding = |mistake: &str| {
            let cure = "correct that setting; `claude doctor` tells more";
            match voids_the_file(mistake) {
                true => {
                    Finding::problem(format!("Claude Code ignores all of {file}: {mistake}"), cure)
                }
                false => Finding::warning(format!("{file}: {mistake}"), cure.to_owned()),
            }
        };
        report.lines().filter_map(|line| line.strip_prefix(&lead)).map(finding).collect()
    }
}

/// Claude Code passes over some faulty entries by themselves, and says so.
fn voids_the_file(mistake: &str) -> bool {
    !["skipped", "ignored", "removed"].iter().any(|word| mistake.contains(word))
}
