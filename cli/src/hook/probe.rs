//! How `nav doctor` tests an installed command. A probe's tool call is judged like any other, but it
//! does not count as a call. It names no session, so none is remembered.

pub const VARIABLE: &str = "NAV_PROBE";

/// Added to the answer, since a command that fails to reach `nav` is as silent as one that passes.
pub const RECEIPT: &str = "nav received the probe";

pub fn is_set() -> bool {
    std::env::var_os(VARIABLE).is_some_and(|value| value == "1")
}
