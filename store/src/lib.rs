//! Everything nav keeps on disk or reads from git
