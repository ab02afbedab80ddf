//! Every command in these tests is text to be matched, and every secret is made up.

#![cfg(test)]

mod answers;
mod diff;
mod edit;
mod expressions;
mod failures;
mod globs;
mod masking;
mod matching;
mod packs;
mod records;
mod replay;
mod runs;
mod support;
mod validation;
mod workflows;
