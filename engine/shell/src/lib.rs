//! What a shell command would run and which files it names.
