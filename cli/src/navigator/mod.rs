//! Navigator's scoring and parsing.
