//! Tells the Captain's own words in a prompt from what they pasted or quoted.

/// Stands where something was left out, so that no phrase is found across the gap.
const GAP: &str = " _ ";

const FENCES: [&str; 2] = ["```", "~~~"];
const QUOTES: [(char, char); 6] =
    [('`', '`'), ('"', '"'), ('“', '”'), ('«', '»'), ('\'', '\''), ('‘', '’')];

/// A quotation mark that is not closed within this many bytes is taken for something else.
const LONGEST_QUOTE: usize = 2000;

/// Words in lower case. Punctuation that ends a clause is a word too.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut spaced = String::with_capacity(text.len() + 2);
        spaced.push(' ');
        for character in text.chars().chain([' ']) {
            match character {
                '\'' | '’' if !spaced.ends_with(' ') => spaced.push('\''),
                '-' | '_' => spaced.push(character),
                _ if character.is_alphanumeric() => spaced.extend(character.to_lowercase()),
                _ => {
                    spaced.extend((!spaced.ends_with(' ')).then_some(' '));
                    spaced.extend(".,;:!?".contains(character).then_some(". "));
                }
            }
        }
        Self(spaced)
    }

    /// Without fenced, indented and inline code, block quotes and quotations.
    pub fn own(prompt: &str) -> Self {
        Self::of(&without_quotations(&without_blocks(prompt)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace().filter(|word| *word != ".")
    }

    /// Whether any of `phrases` is there as whole words.
    pub fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    pub fn opens_with(&self, phrases: &[&str]) -> bool {
        let rest = |phrase: &&str| self.0.trim_start().strip_prefix(*phrase);
        phrases.iter().filter_map(rest).any(|rest| rest.starts_with(' '))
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
