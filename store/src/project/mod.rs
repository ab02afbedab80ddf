//! A project's `.agent/` folder.
