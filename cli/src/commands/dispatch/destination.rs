//! Where an issue goes, and the token that may take it there.

use std::env;
use std::net::IpAddr;
use std::process::Command;
use std::time::Duration;

use nav_store::project::Remote;
use nav_store::sources::navigator::{CONFIG, Config, Pilot};
use url::Url;

use crate::agents::program;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::ui::Ui;

const API_VARIABLE: &str = "GITHUB_API_URL";
const TOKEN_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const GITHUB: &str = "github.com";

pub struct Destination {
    pub api: Url,
    /// `OWNER/NAME`.
    pub repository: String,
    pub label: String,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The settings that run. Saved ones that nobody approved must not choose where a document goes.
fn settings(ui: &Ui, context: &Context) -> Result<Pilot> {
    const CURE: &str = "review it with `nav flows trust --reload`";
    let saved = Config::of_files(&context.saved().files).unwrap_or_default().pilot;
    match context.running().workspace.and_then(|layer| Some((layer.navigator()?, layer.digest))) {
        Some((running, digest)) => {
            let files = digest.and_then(|digest| context.state().ok()?.source(digest).ok());
            if files.and_then(|files| Config::of_files(&files)).is_some_and(|it| it.pilot != saved)
            {
                ui.warn(format!("`pilot` has changed in {CONFIG}; the running settings are used"));
                ui.hint(CURE);
            }
            Ok(running.pilot)
        }
        None if saved == Pilot::default() => Ok(saved),
        None => {
            let message = format!("{CONFIG} sets `pilot`, and is not running");
            Err(CommandError::new(Exit::NotTrusted, message).advise(CURE))
        }
    }
}

fn api() -> Result<Url> {
    let given = variable(API_VARIABLE).unwrap_or_else(|| format!("https://api.{GITHUB}"));
    let url = Url::parse(&given)
        .map_err(|error| CommandError::failed(format!("{API_VARIABLE} is not a URL: {error}")))?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_local => Ok(url),
        _ => Err(CommandError::failed(format!(
            "{API_VARIABLE} must start with https://, or the token would travel in the clear"
        ))),
    }
}

fn is_repository(name: &str) -> bool {
    let is_part = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn origin(context: &Context) -> Result<String> {
    let cure = format!("set `pilot.repo` to OWNER/NAME in {CONFIG}, then trust and reload it");
    let Some(Remote { host, path }) = Remote::origin(context.workspace()) else {
        return Err(
            CommandError::failed("no remote called origin names a hosted repository").advise(cure)
        );
    };
    // A repository of the same name on github.com could be anybody's.
    if variable(API_VARIABLE).is_none() && host != GITHUB && !host.ends_with(".github.com") {
        return Err(CommandError::failed(format!("origin is on {host}, not on {GITHUB}"))
            .advise(format!("set {API_VARIABLE} to that server's API, or {cure}")));
    }
    Ok(path)
}

impl Destination {
    pub fn find(ui: &Ui, context: &Context) -> Result<Self> {
        let Pilot { enabled, label, repo } = settings(ui, context)?;
        if !enabled {
            return Err(CommandError::failed(format!("`pilot.enabled` is false in {CONFIG}")));
        }
        if label.trim().is_empty() {
            return Err(CommandError::failed(format!("`pilot.label` is empty in {CONFIG}")));
        }
        let repository =
            repo.filter(|repo| !repo.is_empty()).map_or_else(|| origin(context), Ok)?;
        if !is_repository(&repository) {
            return Err(CommandError::failed(format!(
                "`{repository}` is not of the form OWNER/NAME"
            ))
            .advise(format!("set `pilot.repo` in {CONFIG}, then trust and reload it")));
        }
        Ok(Self { api: api()?, repository, label })
    }

    /// The server as `gh` knows it.
    fn host(&self) -> String {
        let host = self.api.host_str().unwrap_or_default();
        let is_cloud = host.ends_with(".github.com") || host.ends_with(".ghe.com");
        let host = host.strip_prefix("api.").filter(|_| is_cloud).unwrap_or(host);
        self.api.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
    }

    pub fn shown(&self) -> String {
        format!("{}/{}", self.host(), self.repository)
    }

    pub fn token(&self) -> Result<String> {
        let from_gh = || {
            let mut gh = Command::new(program::on_path("gh")?);
            gh.args(["auth", "token", "--hostname", &self.host()]);
            let output = program::run_within(Duration::from_secs(30), &mut gh, "").ok()?;
            let token = String::from_utf8(output.stdout).ok()?.trim().to_owned();
            (output.status.success() && !token.is_empty()).then_some(token)
        };
        TOKEN_VARIABLES.into_iter().find_map(variable).or_else(from_gh).ok_or_else(|| {
            CommandError::failed(format!("there is no token for {}", self.host()))
                .advise("set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`")
        })
    }
}
