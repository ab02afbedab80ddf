//! Gemini CLI calls no hook, not even the user's own, in a folder that it does not trust.

use std::env;
use std::path::{Path, PathBuf};

use nav_store::settings::{Document, UserFile};
use nav_store::workspace::canonical;
use serde_json::{Value, json};

use super::Gemini;
use crate::agents::setup::{
    Finding, Handler, Layers, Scene, Setup, TIMEOUT, TOOL_TIMEOUT, without_bom,
};
use crate::agents::{Moment, path_in};
use crate::host::provider::KEY_VARIABLE;

const TRUSTED_FOLDERS: &str = "trustedFolders.json";
const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

/// An administrator's settings, which override all others.
const SYSTEM: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};

impl Setup for Gemini {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn settings_dir(&self, home: &Path) -> PathBuf {
        path_in("GEMINI_CLI_HOME").as_deref().unwrap_or(home).join(".gemini")
    }

    fn settings_files(&self) -> &'static [&'static str] {
        &["settings.json", TRUSTED_FOLDERS]
    }

    fn servers_file(&self, home: &Path) -> PathBuf {
        self.hooks_file(home)
    }

    /// Gemini CLI keeps keys from a server that does not ask for them, and the flows that judge a
    /// workflow's commands may need the provider's.
    fn server_settings(&self) -> Vec<(&'static str, Value)> {
        let env = json!({KEY_VARIABLE: format!("${KEY_VARIABLE}")});
        vec![("env", env), ("timeout", (TOOL_TIMEOUT.as_secs() * 1000).into())]
    }

    /// Without a name, Gemini CLI shows the whole command while a hook runs.
    fn handler(&self, _moment: Moment, command: String) -> Handler {
        let timeout = TIMEOUT.as_secs() * 1000;
        Handler { name: Some("nav"), kind: "command", command, timeout, on_failure: None }
    }

    fn shell(&self) -> &'static str {
        "bash"
    }

    fn accepts(&self, document: &Document) -> Result<(), String> {
        without_bom(document)
    }

    fn obstacles(&self, scene: &Scene<'_>) -> nav_store::Result<Vec<Finding>> {
        let own = self.hooks_file(scene.home);
        let system = path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| SYSTEM.into());
        let names = scene
            .installed
            .iter()
            .map(|hook| hook.handler["name"].as_str().unwrap_or(hook.command()));
        let mut findings = Vec::new();
        for start in scene.starts() {
            let layers =
                Layers::json([own.clone(), start.join(".gemini/settings.json"), system.clone()]);
            let off = layers.setting("/hooksConfig/enabled", false);
            findings
                .extend(off.map(|path| Finding::switched_off(path, "hooksConfig.enabled: false")));
            for (path, settings) in &layers.0 {
                let mut disabled =
                    settings["hooksConfig"]["disabled"].as_array().into_iter().flatten();
                if disabled.any(|entry| names.clone().any(|name| entry == name)) {
                    let message = format!("{} lists nav in `hooksConfig.disabled`", path.display());
                    findings.push(Finding::problem(message, "take it off that list"));
                }
            }
        }
        let is_checked =
            Layers::json([own, system]).setting("/security/folderTrust/enabled", false).is_none();
        let is = |variable, value| env::var(variable).is_ok_and(|set| set == value);
        let distrust = [("GEMINI_RESTRICTED_MODE", "true"), (TRUST_VARIABLE, "false")];
        if let Some((variable, value)) =
            distrust.into_iter().find(|(name, value)| is(*name, *value))
        {
            let message = format!("{variable} is {value}, which turns hooks off");
            findings.push(Finding::problem(message, "unset it"));
        } else if is_checked && !is(TRUST_VARIABLE, "true") {
            findings.extend(self.folder_trust(scene)?);
        }
        Ok(findings)
    }
}

impl Gemini {
    fn folder_trust(&self, scene: &Scene<'_>) -> nav_store::Result<Option<Finding>> {
        let path = path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
            .unwrap_or_else(|| self.settings_dir(scene.home).join(TRUSTED_FOLDERS));
        let document = UserFile::read(&path)?.json()?;
        let rules = document.value().as_object().into_iter().flatten().filter(|(folder, level)| {
            let folder = Path::new(folder);
            let covered = if *level == "TRUST_PARENT" { folder.parent() } else { Some(folder) };
            covered.is_some_and(|covered| scene.dir.starts_with(canonical(covered)))
        });
        let dir = scene.dir.display();
        Ok(match rules.max_by_key(|(folder, _)| folder.len()) {
            Some((folder, level)) if level == "DO_NOT_TRUST" => Some(Finding::problem(
                format!("{} marks {folder} as untrusted, where no hook runs", path.display()),
                "start `gemini` here, and trust the folder under /permissions",
            )),
            Some(_) => None,
            None => Some(Finding::warning(
                format!("Gemini CLI does not trust {dir} yet, and runs no hook if you decline"),
                "start `gemini` here, and trust the folder when it asks".to_owned(),
            )),
        })
    }
}
