//! Digests, sealed files and approvals.

#![cfg(test)]

use std::collections::BTreeMap;
use std::path::Path;

use nav_trust::format::{Format, FormatError};
use nav_trust::{Approvals, Digest, LocalKey, Manifest, PublicKey, Standing};

const NOTE: Format = Format { kind: "note", version: 2 };

fn digest_of(files: &[(&str, &str)]) -> Digest {
    let file = |(path, text): &(&str, &str)| (path.to_string(), text.as_bytes().to_vec());
    Manifest::of(&files.iter().map(file).collect::<BTreeMap<_, _>>()).digest()
}

/// `file` with one bit flipped, for each byte, and cut short at each length.
fn damaged(file: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..file.len() - 1).flat_map(|at| {
        let mut flipped = file.to_vec();
        flipped[at] ^= 1;
        [flipped, file[..at].to_vec()]
    })
}

#[test]
fn a_sets_digest_is_that_of_what_sha256sum_prints() {
    // printf 1 > a; printf 2 > b; sha256sum --zero a b | sha256sum
    let expected = "a0b65d3da0472ddada501b2b0c9ba5f13e48a5238814ee386e78960f4f9cf0f6";
    assert_eq!(digest_of(&[("b", "2"), ("a", "1")]).hex(), expected);
    for other in [&[("a", "2"), ("b", "1")][..], &[("a", "1"), ("c", "2")], &[("a", "1")]] {
        assert_ne!(digest_of(other).hex(), expected);
    }
}

#[test]
fn a_digest_is_named_by_twelve_digits_or_more() {
    let digest = Digest::of("a");
    assert!(
        digest.is_named_by(&digest.to_string())
            && digest.is_named_by(&digest.short().to_uppercase())
    );
    assert!(
        !digest.is_named_by(&digest.hex()[..11]) && !digest.is_named_by(&Digest::of("b").short())
    );
}

#[test]
fn a_sealed_file_opens_only_intact_and_with_its_key() {
    let key = LocalKey::from_seed([1; 32]);
    let file = NOTE.seal(&"two\nlines", &key).unwrap();
    assert_eq!(NOTE.open(&file, &key.public()), Ok("two\nlines".to_owned()));
    let stranger = LocalKey::from_seed([2; 32]).public();
    assert_eq!(NOTE.open::<String>(&file, &stranger), Err(FormatError::BadSignature));
    assert_eq!(
        Format { kind: "other", ..NOTE }.open::<String>(&file, &key.public()),
        Err(FormatError::Malformed)
    );
    for file in damaged(&file) {
        assert!(NOTE.open::<String>(&file, &key.public()).is_err(), "{}", file.escape_ascii());
    }
}

#[test]
fn a_newer_format_is_not_taken_for_damage() {
    let key = LocalKey::from_seed([1; 32]).public();
    assert_eq!(NOTE.open::<String>(b"nav note 3\n\xff", &key), Err(FormatError::TooNew(3)));
}

#[test]
fn readers_and_writers_both_refuse_a_damaged_key() {
    let file = LocalKey::from_seed([1; 32]).encode().unwrap();
    let sealed = NOTE.seal(&1, &LocalKey::decode(&file).unwrap()).unwrap();
    assert_eq!(NOTE.open(&sealed, &PublicKey::decode(&file).unwrap()), Ok(1));
    for file in damaged(&file) {
        assert!(LocalKey::decode(&file).is_err() && PublicKey::decode(&file).is_err());
    }
}

#[test]
fn an_approval_holds_in_its_clone_until_superseded_or_revoked() {
    let [main, linked, clone, elsewhere] = ["/a", "/a-linked", "/a/.git", "/b"].map(Path::new);
    let (old, new) = (Digest::of("old"), Digest::of("new"));
    let mut approvals = Approvals::default();
    approvals.approve(main, clone, old);
    assert_eq!(approvals.standing(linked, clone, old), Standing::Trusted);
    assert_eq!(approvals.standing(main, clone, new), Standing::Untrusted);
    assert_eq!(approvals.standing(elsewhere, elsewhere, old), Standing::Untrusted);

    approvals.approve(linked, clone, old);
    approvals.approve(main, clone, new);
    approvals.approve(elsewhere, elsewhere, old);
    assert_eq!(approvals.standing(main, clone, old), Standing::Untrusted);
    assert_eq!(approvals.standing(linked, clone, old), Standing::Trusted);
    assert_eq!(approvals.last(main, clone), Some(new));

    approvals.revoke(linked, clone);
    assert_eq!(approvals.standing(main, clone, new), Standing::Revoked);
    assert_eq!(approvals.standing(elsewhere, elsewhere, old), Standing::Trusted);
    approvals.approve(main, clone, old);
    assert_eq!(
        [old, new].map(|digest| approvals.standing(main, clone, digest)),
        [Standing::Trusted, Standing::Untrusted]
    );
}
