//! Seeded changes to sample inputs.

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use fastrand::Rng;

const LARGEST_INPUT: usize = 16 << 10;
const TOKENS: &str = "\0 \n \r \\ \" ' ''' { } {{ [ ] ( ) $( ` * ** ? ! | && . .. / ~ - -- = : , # < > é 😀 \
    \u{202e} \u{feff} -1 0 1e999 18446744073709551616 nan null true &a *a";

/// Gives `check` `rounds` changed samples or, if `NAV_FUZZ_SECONDS` is set, new ones for that long.
pub fn fuzz(samples: &[Vec<u8>], rounds: usize, check: impl Fn(&[u8])) {
    let seconds = std::env::var("NAV_FUZZ_SECONDS").ok().map(|seconds| seconds.parse().unwrap());
    let mut rng = if seconds.is_some() { Rng::new() } else { Rng::with_seed(7) };
    let started = Instant::now();
    let goes_on = |round: &usize| match seconds {
        Some(seconds) => started.elapsed() < Duration::from_secs(seconds),
        None => *round < rounds,
    };
    for _ in (0..).take_while(goes_on) {
        let mut input = rng.choice(samples).unwrap().clone();
        (0..rng.usize(1..=3)).for_each(|_| change(&mut input, samples, &mut rng));
        input.truncate(LARGEST_INPUT);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| check(&input)));
        assert!(outcome.is_ok(), "on b\"{}\"", input.escape_ascii());
    }
}

fn change(input: &mut Vec<u8>, samples: &[Vec<u8>], rng: &mut Rng) {
    let span = |rng: &mut Rng, length: usize| {
        let (start, longest) = (rng.usize(..=length), 1 << rng.usize(..7));
        start..length.min(start + rng.usize(..=longest))
    };
    let replaced = span(rng, input.len());
    let new = match rng.usize(..6) {
        0 => Vec::new(),
        1 => vec![rng.u8(..)],
        2 => input[replaced.clone()].repeat(1 << rng.usize(1..10)),
        3 => {
            let donor = rng.choice(samples).unwrap();
            donor[span(rng, donor.len())].to_vec()
        }
        _ => rng.choice(TOKENS.split(' ').collect::<Vec<_>>()).unwrap().into(),
    };
    input.splice(replaced, new);
}
