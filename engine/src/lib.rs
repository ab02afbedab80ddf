//! Flow definitions, their validation and their runs, with no I/O
