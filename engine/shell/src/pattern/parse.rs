//! Compiles a pattern's text, refusing what could never match.

use super::{Flag, Glob, MAX_OPERANDS, Pattern, PatternError, Step};
use crate::glob;
use crate::options::{is_flag, listed, split_value};
use crate::word::is_name;

const OUTSIDE: &str = "<outside>";
const SKIP: &str = "...";
const KEYWORDS: &str =
    "if then elif else fi for select while until do done case esac function coproc ! { } [[ ]]";

type Compiled<T> = Result<T, PatternError>;

pub(super) fn parse(text: &str) -> Compiled<Pattern> {
    let words: Vec<&str> = split(text, |letter| letter.is_ascii_whitespace())
        .filter(|word| !word.is_empty())
        .collect();
    words.iter().try_for_each(|word| refuse_shell_syntax(word))?;
    let mut words = words.into_iter();
    let mut assignments = Vec::new();
    let programs = loop {
        let word = words.next().ok_or(PatternError::NoProgram)?;
        match word.split_once('=') {
            Some((name, _)) if is_name(name) => assignments.push(assignment(name, word)?),
            _ => break alternatives(word)?.into_iter().map(program).collect::<Compiled<_>>()?,
        }
    };
    let mut pattern = Pattern {
        assignments,
        programs,
        flags: Vec::new(),
        needs_separator: false,
        operands: Vec::new(),
    };
    for word in words {
        match word {
            "--" if !pattern.needs_separator => pattern.needs_separator = true,
            SKIP if pattern.operands.last() == Some(&Step::Skip) => {}
            SKIP => pattern.operands.push(Step::Skip),
            _ if is_flag(word) && !word.starts_with("-|") && !pattern.needs_separator => {
                pattern.flags.push(flags(word, !pattern.operands.is_empty())?);
            }
            _ => pattern.operands.push(operand(word, pattern.needs_separator)?),
        }
    }
    if pattern.operands.len() > MAX_OPERANDS { Err(PatternError::TooLong) } else { Ok(pattern) }
}

/// The characters that no backslash protects, with their offsets.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    text.char_indices().filter(move |(_, letter)| {
        let was_escaped = escaped;
        escaped = !escaped && *letter == '\\';
        !was_escaped
    })
}

fn split(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let ends = unescaped(text).filter(move |(_, letter)| separates(*letter)).map(|(at, _)| at);
    let mut start = 0;
    ends.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn refuse_shell_syntax(word: &str) -> Compiled<()> {
    let owned = || word.to_owned();
    match word {
        "|" | "|&" => return Err(PatternError::Pipe),
        "||" => return Err(PatternError::Operator(owned())),
        _ if word.starts_with('#') => return Err(PatternError::Operator(owned())),
        _ => {}
    }
    for choice in split(word, |letter| letter == '|').filter(|choice| *choice != OUTSIDE) {
        let has = |wanted: &[char]| unescaped(choice).any(|(_, letter)| wanted.contains(&letter));
        if choice.to_ascii_lowercase().contains("<out") || (has(&['<']) && choice.ends_with('>')) {
            return Err(PatternError::Placeholder(choice.into()));
        }
        if has(&['<', '>']) {
            return Err(PatternError::Redirection(owned()));
        }
    }
    for (at, found) in unescaped(word) {
        let lookalike = |instead| PatternError::Lookalike { word: owned(), found, instead };
        return Err(match found {
            '\'' | '"' | '‘' | '’' | '“' | '”' => PatternError::Quote(owned()),
            ';' | '&' | '`' => PatternError::Operator(owned()),
            '$' if word[at..].starts_with("$(") => PatternError::Operator(owned()),
            '$' if word[at..].starts_with("${") => lookalike("a variable as `$NAME`"),
            '$' if at > 0 && at + 1 == word.len() => PatternError::Regex(owned()),
            '(' | ')' => PatternError::Grouping(owned()),
            '{' if word[at..].contains([',', '|']) => PatternError::Grouping(owned()),
            '\\' if word[at + 1..].starts_with(|next: char| next.is_ascii_alphanumeric()) => {
                PatternError::Regex(owned())
            }
            '…' => lookalike("three dots, `...`"),
            '–' | '—' | '−' if at == 0 => lookalike("`-` or `--`"),
            '\u{200b}' | '\u{feff}' => lookalike("the word without it"),
            _ if found.is_whitespace() || found.is_control() => lookalike("a plain space"),
            _ => continue,
        });
    }
    Ok(())
}

fn alternatives(word: &str) -> Compiled<Vec<&str>> {
    let choices: Vec<&str> = split(word, |letter| letter == '|').collect();
    if choices.contains(&"") {
        return Err(PatternError::EmptyAlternative(word.into()));
    }
    match choices.iter().find(|choice| choices.len() > 1 && matches!(**choice, SKIP | "--")) {
        Some(choice) => Err(PatternError::NotAnAlternative((*choice).into())),
        None => Ok(choices),
    }
}

fn checked(glob: &str) -> Compiled<String> {
    match glob::flaw(glob) {
        Some(flaw) => Err(PatternError::Glob { glob: glob.into(), flaw }),
        None => Ok(glob.into()),
    }
}

fn program(name: &str) -> Compiled<String> {
    match name {
        "[" => Ok("\\[".into()),
        _ if listed(KEYWORDS, name) => Err(PatternError::Keyword(name.into())),
        _ if name.starts_with('^') || name.starts_with(".*") => {
            Err(PatternError::Regex(name.into()))
        }
        _ if name.starts_with(['-', '$', '!']) || name.contains('=') || name.ends_with(":*") => {
            Err(PatternError::NotAProgram(name.into()))
        }
        SKIP | OUTSIDE => Err(PatternError::NotAProgram(name.into())),
        _ => match name.rsplit_once('/') {
            Some((_, "")) => Err(PatternError::NotAProgram(name.into())),
            Some((_, base)) => {
                Err(PatternError::ProgramPath { path: name.into(), name: base.into() })
            }
            None => checked(name),
        },
    }
}

fn value(text: &str) -> Compiled<Glob> {
    if text == OUTSIDE {
        return Err(PatternError::Placeholder(text.into()));
    }
    let in_home = ["~", "$HOME"].into_iter().find_map(|home| crate::place::below(text, home));
    let rest = in_home.unwrap_or(text);
    let names_variable = |name: &str| {
        let goes_on = |after: &str| after.bytes().next().is_some_and(crate::word::is_name_byte);
        let mut starts = unescaped(rest).filter_map(|(at, _)| rest[at..].strip_prefix(name));
        starts.any(|after| !goes_on(after))
    };
    match ["$HOME", "$TMPDIR", "$PWD"].into_iter().find(|name| names_variable(name)) {
        Some(name) => Err(PatternError::Expanded(name.into())),
        None if in_home.is_some() => checked(rest).map(Glob::InHome),
        None if rest.starts_with("~*") => Err(PatternError::Expanded("~".into())),
        None => checked(rest).map(Glob::Plain),
    }
}

/// `NAME=a|b`, or `NAME=a|NAME=b`.
fn assignment(name: &str, word: &str) -> Compiled<(String, Vec<Glob>)> {
    let choice = |choice: &str| match choice.split_once('=') {
        Some((same, text)) if same == name => value(text),
        Some((other, _)) if is_name(other) => Err(PatternError::NotAnAlternative(choice.into())),
        _ => value(choice),
    };
    Ok((name.into(), alternatives(word)?.into_iter().map(choice).collect::<Compiled<_>>()?))
}

/// `-f|--force`, or `--context=prod|live`, where `live` is another value.
fn flags(word: &str, follows_operand: bool) -> Compiled<Vec<Flag>> {
    let mut flags: Vec<Flag> = Vec::new();
    for choice in alternatives(word)? {
        if is_flag(choice) {
            let (name, text) = split_value(choice);
            if name.trim_start_matches('-').is_empty() || name.starts_with("---") {
                return Err(PatternError::Flag(choice.into()));
            }
            let values = text.into_iter().map(value).collect::<Compiled<_>>()?;
            flags.push(Flag { name: checked(name)?, values, follows_operand });
        } else {
            let flag = flags.last_mut().filter(|flag| !flag.values.is_empty());
            flag.ok_or_else(|| PatternError::MixedAlternatives(word.into()))?
                .values
                .push(value(choice)?);
        }
    }
    Ok(flags)
}

fn operand(word: &str, past_separator: bool) -> Compiled<Step> {
    let choices = alternatives(word)?;
    if !past_separator && choices.iter().any(|choice| is_flag(choice)) {
        return Err(PatternError::MixedAlternatives(word.into()));
    }
    let globs = choices.iter().filter(|choice| **choice != OUTSIDE).map(|choice| value(choice));
    Ok(Step::Operand {
        globs: globs.collect::<Compiled<_>>()?,
        outside: choices.contains(&OUTSIDE),
    })
}
