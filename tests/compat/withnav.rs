//! WithNav.
