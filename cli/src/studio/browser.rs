//! Opens the Studio in the user's browser.

use std::env;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use nav_store::editing::private_page;

use super::Studio;
use crate::context::Context;
use crate::error::{CommandError, Result};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Every user can read a process's arguments, so the opener is given a private file that redirects.
pub fn open(context: &Context, studio: &mut Studio) -> Result {
    let url = studio.url();
    let html = format!(
        "<!doctype html><title>nav Studio</title>\
         <meta http-equiv=\"refresh\" content=\"0;url={url}\"><a href=\"{url}\">Open the Studio</a>\n"
    );
    let name = format!("open-{}.html", studio.address.port());
    let page = private_page(context.state()?.home(), &name, &html)?;
    let program = env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(OPENER.into());
    let mut command = Command::new(&program);
    command.arg(&page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    studio.doorstep = Mutex::new(Some(page));
    let mut child = command.spawn().map_err(|error| {
        CommandError::failed(format!("cannot run {}: {error}", program.display()))
    })?;
    std::thread::spawn(move || child.wait());
    Ok(())
}
