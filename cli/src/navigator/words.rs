//! Tells the Captain's own words in a prompt from what they pasted or quoted.

/// Stands where something was left out, so that no phrase is found across the gap.
const GAP: &str = " _ ";

const FENCES: [&str; 2] = ["```", "~~~"];
const QUOTES: [(char, char); 6] =
    [('`', '`'), ('"', '"'), ('“', '”'), ('«', '»'), ('\'', '\''), ('‘', '’')];

/// A quotation mark that is not closed within this many bytes is taken for something else.
const LONGEST_QUOTE: usize = 2000;

/// What parts a word from the one before, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    Space,
    Line,
    Comma,
    Stop,
    Question,
}

/// Words in lower case. A position is that of a word, or of the end.
pub struct Words {
    words: Vec<(Break, String)>,
    last_break: Break,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let (mut words, mut word, mut pending) = (Vec::new(), String::new(), Break::Stop);
        let mut characters = text.chars().chain([' ']).peekable();
        while let Some(character) = characters.next() {
            let is_within = characters.peek().is_some_and(|next| next.is_alphanumeric());
            match character {
                '\'' | '’' if !word.is_empty() => word.push('\''),
                '-' if is_within || !word.is_empty() => word.push('-'),
                '_' => word.push('_'),
                _ if character.is_alphanumeric() => word.extend(character.to_lowercase()),
                _ => {
                    if !word.is_empty() {
                        words.push((pending, std::mem::take(&mut word)));
                        pending = Break::Space;
                    }
                    pending = pending.max(match character {
                        '?' => Break::Question,
                        // The dot of a file's name ends nothing.
                        '.' if is_within => Break::Space,
                        '.' | ';' | ':' | '!' | '…' => Break::Stop,
                        ',' | '-' | '—' | '–' | '(' | ')' => Break::Comma,
                        '\n' | '\r' => Break::Line,
                        _ => Break::Space,
                    });
                }
            }
        }
        Self { words, last_break: pending.max(Break::Stop) }
    }

    /// Without fenced, indented and inline code, block quotes and quotations.
    pub fn own(prompt: &str) -> Self {
        Self::of(&without_quotations(&without_blocks(prompt)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|(_, word)| word.as_str())
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |(_, word)| word)
    }

    pub fn break_before(&self, at: usize) -> Break {
        self.words.get(at).map_or(self.last_break, |(before, _)| *before)
    }

    /// Where the first of `phrases` that starts at `at` ends. No phrase spans punctuation.
    pub fn past(&self, at: usize, phrases: &[&str]) -> Option<usize> {
        let first = self.word(at);
        phrases.iter().filter(|phrase| phrase.starts_with(first)).find_map(|phrase| {
            phrase.split(' ').try_fold(at, |next, word| {
                let is_joined = next == at || self.break_before(next) <= Break::Line;
                (is_joined && self.word(next) == word).then_some(next + 1)
            })
        })
    }

    /// Where the first of `phrases` that leads up to `end`, with no punctuation between, starts.
    pub fn before(&self, end: usize, phrases: &[&str]) -> Option<usize> {
        let starts = |phrase: &&str| {
            let at = end.checked_sub(phrase.split(' ').count())?;
            self.past(at, &[phrase]).map(|_| at)
        };
        phrases.iter().find_map(starts).filter(|_| self.break_before(end) <= Break::Line)
    }

    /// The start and end of each place where one of `phrases` is.
    pub fn find(&self, phrases: &[&str]) -> impl Iterator<Item = (usize, usize)> {
        (0..self.words.len()).filter_map(move |at| Some((at, self.past(at, phrases)?)))
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        self.find(phrases).next().is_some()
    }

    pub fn opens_with(&self, phrases: &[&str]) -> bool {
        self.past(0, phrases).is_some()
    }

    pub fn is_one_of(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.iter().eq(phrase.split(' ')))
    }
}

fn without_blocks(prompt: &str) -> String {
    let (mut own, mut closing) = (String::new(), None::<&str>);
    for line in prompt.trim_start().lines() {
        let bare = line.trim();
        let fence = FENCES.into_iter().find(|fence| bare.starts_with(fence));
        let is_own = match (closing, fence) {
            (Some(open), _) => {
                closing = closing.filter(|_| !(bare.starts_with(open) || bare.ends_with(open)));
                false
            }
            // Code that is fenced within one line is left to the quotation marks.
            (None, Some(fence)) if bare.matches(fence).count() == 1 => {
                closing = Some(&bare[..bare.len() - bare.trim_start_matches(['`', '~']).len()]);
                false
            }
            (None, None) if bare.ends_with(FENCES[0]) && bare.matches(FENCES[0]).count() == 1 => {
                closing = Some(FENCES[0]);
                true
            }
            _ => !(bare.starts_with('>') || line.starts_with("    ") || line.starts_with('\t')),
        };
        own.extend([if is_own { line } else { GAP }, "\n"]);
    }
    own
}

fn without_quotations(text: &str) -> String {
    let (mut own, mut rest) = (String::new(), text);
    while let Some(character) = rest.chars().next() {
        // An apostrophe or an inch mark follows a letter or digit.
        let may_open = character == '`' || !own.ends_with(char::is_alphanumeric);
        let marks = rest.len() - rest.trim_start_matches('`').len();
        let after = &rest[marks.max(character.len_utf8())..];
        let close = QUOTES.iter().find(|(open, _)| *open == character).filter(|_| may_open);
        match close.and_then(|(_, close)| past_close(after, *close)) {
            Some(after) => {
                own.push_str(GAP);
                rest = after.trim_start_matches('`');
            }
            None => {
                own.push(character);
                rest = after;
            }
        }
    }
    own
}

fn past_close(text: &str, close: char) -> Option<&str> {
    let near = nav_engine::value::prefix(text, LONGEST_QUOTE);
    let mut afters = near.match_indices(close).map(|(at, mark)| &text[at + mark.len()..]);
    afters.find(|after| !matches!(close, '\'' | '’') || !after.starts_with(char::is_alphanumeric))
}
