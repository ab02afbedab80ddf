//! A list that is read in place, one item at a time, with nothing allocated.

use serde::{Deserialize, Serialize};

pub(super) fn encode<T: Serialize>(
    items: impl IntoIterator<Item = T>,
) -> postcard::Result<Vec<u8>> {
    items.into_iter().try_fold(Vec::new(), |bytes, item| postcard::to_extend(&item, bytes))
}

/// Ends after the first error.
pub(super) fn decode<'a, T: Deserialize<'a>>(
    mut bytes: &'a [u8],
) -> impl Iterator<Item = postcard::Result<T>> {
    std::iter::from_fn(move || {
        let whole = Some(std::mem::take(&mut bytes)).filter(|bytes| !bytes.is_empty())?;
        Some(postcard::take_from_bytes(whole).map(|(item, rest)| {
            bytes = rest;
            item
        }))
    })
}
