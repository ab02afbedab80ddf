//! The Studio's server: the page, which is built from `cli/studio`, and the API behind it.
//!
//! The page holds only a draft's text. Each call reads the disk and the state afresh, as a command
//! would.

mod admission;
mod api;
mod assets;
pub mod browser;
mod draft;
mod overview;
mod runs;
mod saving;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use nav_store::editing::random_token;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::context::Context;

/// A flow at its limit and a sample payload, with room for JSON's escapes.
const REQUEST_BYTES: usize = 4 << 20;

const ESCAPED_IN_ROUTE: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub struct Studio {
    root: PathBuf,
    address: SocketAddr,
    token: String,
    /// The file that led the browser here. It holds the token, and goes once that has been used.
    doorstep: Mutex<Option<PathBuf>>,
    /// Newest first. They are no part of the log, and end with this process.
    samples: Mutex<VecDeque<runs::Shown>>,
}

impl Studio {
    pub fn new(context: &Context, address: SocketAddr) -> io::Result<Self> {
        Ok(Self {
            root: context.workspace().root.clone(),
            address,
            token: random_token()?,
            doorstep: Mutex::default(),
            samples: Mutex::default(),
        })
    }

    /// The token is in the query, so that the route after `#` can be replaced.
    pub fn url(&self) -> String {
        let root = self.root.to_string_lossy();
        let root = utf8_percent_encode(&root, ESCAPED_IN_ROUTE);
        format!("http://{}/?token={}#/studio?ws={root}", self.address, self.token)
    }

    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        let studio = Arc::new(self);
        let api = api::routes()
            .layer(DefaultBodyLimit::max(REQUEST_BYTES))
            .layer(middleware::from_fn_with_state(studio.clone(), admission::require_token));
        let router = Router::new()
            .nest("/api", api)
            .merge(assets::routes())
            .layer(middleware::from_fn_with_state(studio.clone(), admission::admit))
            .with_state(studio);
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        })
    }
}
