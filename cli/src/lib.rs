//! The commands of nav and its live host
