//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::Limit;
use crate::limits::{Budget, MAX_BRACE_WORDS};

/// Where a character of a word came from, which decides what it can still mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Unquoted,
    Quoted,
    /// Not a character: it keeps `""` a word.
    EmptyQuotes,
    RunTime,
    Process,
    Extglob,
}

pub(super) type Letter = (char, Origin);
type Words = Vec<Vec<Letter>>;

enum Mark {
    Open,
    Comma,
    Close,
    Range { range: Range, end: usize },
}

/// The words that `letters` give, or `None` if no brace in them expands.
pub(super) fn expand(letters: &[Letter], budget: &mut Budget) -> Result<Option<Words>, Limit> {
    let marks = marks(letters);
    if marks.is_empty() {
        return Ok(None);
    }
    // For each open brace: the words before it, and its alternatives so far.
    let mut open: Vec<(Words, Words)> = Vec::new();
    let mut words: Words = vec![Vec::new()];
    let mut done = 0;
    for (index, mark) in marks {
        append(&mut words, &letters[done..index], budget)?;
        done = index + 1;
        let current = std::mem::replace(&mut words, vec![Vec::new()]);
        match mark {
            Mark::Open => open.push((current, Vec::new())),
            Mark::Comma => {
                if let Some((_, alternatives)) = open.last_mut() {
                    alternatives.extend(current);
                    check_count(alternatives.len())?;
                }
            }
            Mark::Close => {
                let (before, mut alternatives) = open.pop().unwrap_or_default();
                alternatives.extend(current);
                words = product(&before, &alternatives, budget)?;
            }
            Mark::Range { range, end } => {
                words = product(&current, &range.words(budget)?, budget)?;
                done = end + 1;
            }
        }
    }
    append(&mut words, &letters[done..], budget)?;
    Ok(Some(words))
}

/// The braces and commas that take part in an expansion, in order.
fn marks(letters: &[Letter]) -> Vec<(usize, Mark)> {
    let mut marks = Vec::new();
    let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
    for (index, letter) in letters.iter().enumerate() {
        match letter {
            ('{', Origin::Unquoted) => open.push((index, Vec::new())),
            (',', Origin::Unquoted) => open.last_mut().into_iter().for_each(|o| o.1.push(index)),
            ('}', Origin::Unquoted) => match open.pop() {
                Some((start, commas)) if commas.is_empty() => {
                    let range = Range::parse(&letters[start + 1..index]);
                    marks.extend(range.map(|range| (start, Mark::Range { range, end: index })));
                }
                Some((start, commas)) => {
                    marks.extend([(start, Mark::Open), (index, Mark::Close)]);
                    marks.extend(commas.into_iter().map(|comma| (comma, Mark::Comma)));
                }
                None => {}
            },
            _ => {}
        }
    }
    marks.sort_unstable_by_key(|(index, _)| *index);
    marks
}

/// What a word costs beyond its letters.
const WORD_COST: usize = 8;

fn check_count(words: usize) -> Result<(), Limit> {
    if words > MAX_BRACE_WORDS { Err(Limit::Braces) } else { Ok(()) }
}

fn append(words: &mut Words, letters: &[Letter], budget: &mut Budget) -> Result<(), Limit> {
    budget.spend(words.len().saturating_mul(letters.len() + 1))?;
    words.iter_mut().for_each(|word| word.extend(letters));
    Ok(())
}

fn product(starts: &Words, ends: &Words, budget: &mut Budget) -> Result<Words, Limit> {
    // Charged before the count is checked, so that a refused word was paid for too.
    budget.spend(starts.len() + ends.len())?;
    check_count(starts.len().saturating_mul(ends.len()))?;
    let mut words = Vec::new();
    for (start, end) in starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end))) {
        budget.spend(start.len() + end.len() + WORD_COST)?;
        words.push([start.as_slice(), end].concat());
    }
    Ok(words)
}

struct Range {
    first: i64,
    last: i64,
    step: u64,
    /// The width to pad numbers to, or `None` for a range of letters.
    width: Option<usize>,
}

impl Range {
    fn parse(letters: &[Letter]) -> Option<Self> {
        const LONGEST: usize = 64;
        if letters.len() > LONGEST || letters.iter().any(|letter| letter.1 != Origin::Unquoted) {
            return None;
        }
        let text: String = letters.iter().map(|letter| letter.0).collect();
        let (first, rest) = text.split_once("..")?;
        let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
        let step = step.parse::<i64>().ok()?.unsigned_abs().max(1);
        match (first.as_bytes(), last.as_bytes()) {
            (&[first], &[last]) if first.is_ascii_alphabetic() && last.is_ascii_alphabetic() => {
                Some(Self { first: first.into(), last: last.into(), step, width: None })
            }
            _ => {
                let pads =
                    |end: &str| end.len() > 1 && end.trim_start_matches('-').starts_with('0');
                let padded = pads(first) || pads(last);
                let width = Some(if padded { first.len().max(last.len()) } else { 0 });
                Some(Self { first: first.parse().ok()?, last: last.parse().ok()?, step, width })
            }
        }
    }

    fn words(&self, budget: &mut Budget) -> Result<Words, Limit> {
        let steps =
            usize::try_from(self.first.abs_diff(self.last) / self.step).unwrap_or(usize::MAX);
        check_count(steps.saturating_add(1))?;
        budget.spend(steps * WORD_COST)?;
        let step = i128::from(self.step) * if self.last < self.first { -1 } else { 1 };
        let values =
            std::iter::successors(Some(i128::from(self.first)), |value| Some(value + step));
        let word = |value: i128| {
            let text = match self.width {
                Some(width) => format!("{value:0width$}"),
                None => char::from(value as u8).into(),
            };
            text.chars().map(|letter| (letter, Origin::Quoted)).collect()
        };
        Ok(values.take(steps + 1).map(word).collect())
    }
}
