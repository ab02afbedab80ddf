//! Flows in a repository's history, and the team that signs them.

mod formats;
mod history;
mod hooks;
mod layouts;
mod older;
mod signers;
mod signing;
