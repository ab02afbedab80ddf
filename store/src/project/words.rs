//! Turns text into the words that a search compares.
//!
//! A run of words is kept as one string with a space around each, such as `" stag login fail "`, so
//! that looking for a word or a phrase is one substring search.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

/// Longer ones are hashes and encoded data.
const LONGEST: usize = 40;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about all also an and any anything are as at be been but by can could did do does \
     everything for from gotten had has have how i if in into is it its just me my no not of on \
     or our please s should so some t than that the their them then there these they this those \
     to up us vs was we were what when where which while who why will with would you your"
        .split(' ')
        .collect()
});

/// Scripts that put no space between words. Each character counts as one.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Takes the usual English endings off, so that `logins` finds `login` and `caching` finds `cache`.
fn stem(mut word: String) -> String {
    if let Ok(number) = word.parse::<u64>() {
        return number.to_string();
    }
    let cut = |word: &mut String, ending: &str, kept: usize| {
        let fits = word.ends_with(ending) && word.len() >= ending.len() + kept;
        word.truncate(word.len() - if fits { ending.len() } else { 0 });
        fits
    };
    if !word.ends_with("ss") && !word.ends_with("us") {
        cut(&mut word, "s", 3);
    }
    if cut(&mut word, "ing", 3) || (!word.ends_with("eed") && cut(&mut word, "ed", 3)) {
        if let [_, _, .., one, other] = *word.as_bytes()
            && one == other
            && b"bgmnprt".contains(&one)
        {
            word.pop();
        }
    } else {
        cut(&mut word, "ment", 5);
    }
    cut(&mut word, "e", 3);
    if cut(&mut word, "y", 3) {
        word.push('i');
    }
    word
}

pub(super) fn of(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let words = runs.flat_map(|run| run.split_inclusive(stands_alone)).flat_map(|word| {
        let last = word.char_indices().next_back().filter(|(_, c)| stands_alone(*c));
        <[&str; 2]>::from(word.split_at(last.map_or(0, |(at, _)| at)))
    });
    (words.filter(|word| !word.is_empty() && word.len() <= LONGEST).map(str::to_lowercase))
        .filter(|word| !STOP_WORDS.contains(word.as_str()))
        .map(stem)
}

pub(super) fn join<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    words.into_iter().fold(" ".to_owned(), |run, word| run + word.as_ref() + " ")
}

/// The words in their order.
pub(super) fn run(text: &str) -> String {
    join(of(text))
}

/// Each word once, sorted.
pub(super) fn distinct(text: &str) -> String {
    let spellings: HashSet<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    join(spellings.into_iter().flat_map(of).collect::<BTreeSet<_>>())
}

/// Whether the result of [`distinct`] holds `phrase`, which starts with a space. It is a binary
/// search, as every document is asked about every alias.
pub(super) fn is_among(phrase: &[u8], distinct: &str) -> bool {
    let run = distinct.as_bytes();
    let from_word_at = |at: usize| &run[run[..=at].iter().rposition(|b| *b == b' ').unwrap_or(0)..];
    // The last space starts no word.
    let (mut low, mut high) = (0, run.len().saturating_sub(1));
    while low < high {
        let middle = low.midpoint(high);
        if from_word_at(middle).iter().lt(phrase) { low = middle + 1 } else { high = middle }
    }
    run[low..].starts_with(phrase)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_binary_search_agrees_with_a_scan(text in "[bcé1 ]{0,40}", phrase in " [bcé1]{1,3} ?") {
            let run = distinct(&text);
            proptest::prop_assert_eq!(is_among(phrase.as_bytes(), &run), run.contains(&phrase));
        }
    }

    #[test]
    fn forms_of_a_word_meet() {
        let pairs = [
            ("Logins", "login"),
            ("caching", "caches"),
            ("retries", "retry"),
            ("deployments", "deployed"),
            ("logging", "logs"),
            ("added", "add"),
            ("TASK-007", "task 7"),
            ("classes", "class"),
        ];
        pairs.iter().for_each(|(one, other)| assert_eq!(run(one), run(other)));
        assert_ne!(run("author"), run("auth"));
        assert_eq!(run("the jwt認証"), " jwt 認 証 ");
    }
}
