//! Navigator.
