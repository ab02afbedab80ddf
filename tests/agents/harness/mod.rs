//! Drives a real agent against a scripted model.
//!
//! ```ignore
//! let user = Client::Codex.user();
//! user.init();
//! let run = user.run("Tidy up", &[Step::shell("touch marker")]);
//! assert!(user.has("marker") && run.requests.len() == 2);
//! ```

#![allow(dead_code, unused_imports, reason = "no one test uses all of this")]

mod client;
mod codex;
mod model;
mod step;

pub use self::client::{Client, Run, User};
pub use self::step::Step;

/// Makes a test for each client out of a function that takes one.
macro_rules! in_every_agent {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::harness::Client;

            #[test]
            fn claude() {
                super::$test(Client::Claude);
            }

            #[test]
            fn codex() {
                super::$test(Client::Codex);
            }

            #[test]
            fn gemini() {
                super::$test(Client::Gemini);
            }
        }
    )+};
}

pub(crate) use in_every_agent;
