//! Digests, keys, signatures and approvals, with no I/O
