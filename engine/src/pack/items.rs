//! A list that is read in place, one item at a time, with nothing allocated.

use serde::{Deserialize, Serialize};

use super::{DecodeError, EncodeError};

pub(super) fn encode<T: Serialize>(
    items: impl IntoIterator<Item = T>,
) -> Result<Vec<u8>, EncodeError> {
    let mut bytes = Vec::new();
    items.into_iter().try_for_each(|item| postcard::to_extend(&item, &mut bytes))?;
    Ok(bytes)
}

/// Ends after the first error.
pub(super) fn decode<'a, T: Deserialize<'a>>(
    mut bytes: &'a [u8],
) -> impl Iterator<Item = Result<T, DecodeError>> {
    std::iter::from_fn(move || {
        let whole = Some(std::mem::take(&mut bytes)).filter(|bytes| !bytes.is_empty())?;
        Some(postcard::take_from_bytes(whole).map(|(item, rest)| {
            bytes = rest;
            item
        }))
    })
}
