//! Changes a TOML value in place, keeping the spacing and comments of what stays.

use std::cmp::Reverse;

use toml_edit::{Array, Decor, Item, RawString, TableLike, Value};

use super::Literal;

pub(super) fn text(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

pub(super) fn written(literal: &Literal) -> Value {
    match literal {
        Literal::Boolean(flag) => (*flag).into(),
        Literal::Integer(number) => (*number).into(),
        Literal::Float(number) => (*number).into(),
        Literal::String(text) => text.into(),
        Literal::List(items) => items.iter().map(written).collect(),
        Literal::Table(entries) => entries.iter().map(|(key, of)| (key, written(of))).collect(),
    }
}

fn holds(value: &Value, literal: &Literal) -> bool {
    match literal {
        Literal::Boolean(flag) => value.as_bool() == Some(*flag),
        Literal::Integer(number) => value.as_integer() == Some(*number),
        Literal::Float(number) => value.as_float() == Some(*number),
        Literal::String(text) => value.as_str() == Some(text),
        Literal::List(_) | Literal::Table(_) => false,
    }
}

pub(super) fn update(item: &mut Item, literal: &Literal) {
    if let (Literal::Table(entries), true) = (literal, item.is_table_like()) {
        return with_table(item, |table| {
            let keys = table.iter().map(|(key, _)| key.to_owned());
            let gone: Vec<_> = keys.filter(|key| !entries.contains_key(key)).collect();
            gone.iter().for_each(|key| drop(table.remove(key)));
            for (key, literal) in entries {
                match table.get_mut(key) {
                    Some(item) => update(item, literal),
                    None => drop(table.insert(key, Item::Value(written(literal)))),
                }
            }
        });
    }
    match item {
        Item::Value(value) => update_value(value, literal),
        _ => *item = Item::Value(written(literal)),
    }
}

/// Adds to a table or removes from it.
pub(super) fn with_table(item: &mut Item, change: impl FnOnce(&mut dyn TableLike)) {
    // The space before an inline table's closing brace belongs to whichever value is last.
    fn last(item: &mut Item) -> Option<&mut Decor> {
        Some(item.as_inline_table_mut()?.iter_mut().last()?.1.decor_mut())
    }
    let padding = last(item).map(|decor| {
        let padding = decor.suffix().cloned();
        decor.set_suffix("");
        padding.unwrap_or_else(|| " ".into())
    });
    if let Some(table) = item.as_table_like_mut() {
        change(table);
    }
    if let Some((decor, padding)) = last(item).zip(padding) {
        decor.set_suffix(padding);
    }
    // A table that was only implied by its entries would vanish with the last of them.
    match item {
        Item::Table(table) if table.is_empty() => {
            table.set_implicit(false);
            table.set_dotted(false);
        }
        Item::Value(Value::InlineTable(table)) if table.is_empty() => table.set_dotted(false),
        _ => {}
    }
}

fn update_value(value: &mut Value, literal: &Literal) {
    if let (Value::Array(array), Literal::List(items)) = (&mut *value, literal) {
        update_array(array, items);
    } else if !holds(value, literal) {
        let decor = value.decor().clone();
        *value = written(literal);
        *value.decor_mut() = decor;
    }
}

fn update_array(array: &mut Array, items: &[Literal]) {
    let origins = origins(&array.iter().collect::<Vec<_>>(), items);
    let (kept, gone): (Vec<_>, Vec<_>) =
        (0..array.len()).partition(|old| origins.contains(&Some(*old)));
    gone.into_iter().rev().for_each(|old| remove_item(array, old));
    // The old items that follow those which are in place.
    let mut waiting = kept;
    for (index, (literal, origin)) in items.iter().zip(origins).enumerate() {
        let Some(offset) = waiting.iter().position(|old| Some(*old) == origin) else {
            insert_item(array, index, written(literal));
            continue;
        };
        waiting.remove(offset);
        if offset > 0 {
            move_item(array, index + offset, index);
        }
        array.get_mut(index).into_iter().for_each(|value| update_value(value, literal));
    }
}

/// For each new item, the old one whose comments it has: its equal, wherever that was, or else the
/// most alike of those that vanished from its place.
fn origins(old: &[&Value], new: &[Literal]) -> Vec<Option<usize>> {
    let mut origins = vec![None; new.len()];
    // The ends come first, so that of two equal items the one that stayed is found.
    let is_same = |&(from, to): &(usize, usize)| holds(old[from], &new[to]);
    let head = (0..old.len()).zip(0..new.len()).take_while(is_same);
    let tail = (0..old.len()).rev().zip((0..new.len()).rev()).take_while(is_same);
    let all = || (0..old.len()).flat_map(|from| (0..new.len()).map(move |to| (from, to)));
    pair(&mut origins, head.chain(tail).chain(all().filter(is_same)));

    let is_kept: Vec<_> = (0..old.len()).map(|from| origins.contains(&Some(from))).collect();
    let follow_the_same = |from: usize, to: usize| {
        is_kept[..from].iter().rposition(|kept| *kept)
            == origins[..to].iter().rev().find_map(|origin| *origin)
    };
    let mut rewritten: Vec<_> = all()
        .filter(|&(from, to)| !is_kept[from] && origins[to].is_none() && follow_the_same(from, to))
        .collect();
    rewritten.sort_by_cached_key(|&(from, to)| Reverse(likeness(old[from], &new[to])));
    pair(&mut origins, rewritten);
    origins
}

/// Takes each pair of an old and a new index, unless an earlier pair has one of the two.
fn pair(origins: &mut [Option<usize>], pairs: impl IntoIterator<Item = (usize, usize)>) {
    for (from, to) in pairs {
        if origins[to].is_none() && !origins.contains(&Some(from)) {
            origins[to] = Some(from);
        }
    }
}

/// The bytes that two strings share at their starts and ends.
fn likeness(value: &Value, literal: &Literal) -> usize {
    let (Some(old), Literal::String(new)) = (value.as_str(), literal) else { return 0 };
    let is_same = |(a, b): &(u8, u8)| a == b;
    old.bytes().zip(new.bytes()).take_while(is_same).count()
        + old.bytes().rev().zip(new.bytes().rev()).take_while(is_same).count()
}

/// What lies before the item at `index`, or before the closing bracket. Its first line ends the line
/// of the item before, and so holds that item's comment.
fn gap(array: &mut Array, index: usize) -> String {
    if let Some(value) = array.get(index) {
        return text(value.decor().prefix());
    }
    let has_comma = array.trailing_comma();
    let last = array.iter_mut().last().filter(|_| !has_comma).map(|last| {
        let suffix = text(last.decor().suffix());
        last.decor_mut().set_suffix("");
        suffix
    });
    let gap = last.unwrap_or_default() + &text(Some(array.trailing()));
    array.set_trailing(&gap);
    gap
}

fn set_gap(array: &mut Array, index: usize, gap: &str) {
    match array.get_mut(index) {
        Some(value) => value.decor_mut().set_prefix(gap),
        None => array.set_trailing(gap),
    }
}

fn split_gap(gap: &str) -> Option<(&str, &str)> {
    gap.find('\n').map(|end| gap.split_at(end))
}

pub(super) fn remove_item(array: &mut Array, index: usize) {
    let (own, next) = (gap(array, index), gap(array, index + 1));
    array.remove(index);
    let joined = match (split_gap(&own), split_gap(&next)) {
        (Some((comment, _)), Some((_, rest))) => format!("{comment}{rest}"),
        (Some(_), None) => own,
        (None, None) if index < array.len() => own,
        _ => next,
    };
    set_gap(array, index, &joined);
}

pub(super) fn insert_item(array: &mut Array, index: usize, mut value: Value) {
    let next = gap(array, index);
    let neighbour = array.get(index.saturating_sub(1)).map(|of| text(of.decor().prefix()));
    // An item that joined the line before would come between that line's item and its comment.
    let commented = Some(next.as_str()).filter(|gap| gap.contains('#'));
    let mut gaps = neighbour.as_deref().into_iter().chain(commented);
    let indent = gaps.find_map(|gap| Some(gap[gap.rfind('\n')?..].to_owned()));
    let (own, next) = match (indent, split_gap(&next)) {
        (Some(indent), Some((comment, rest))) => (format!("{comment}{indent}"), rest.to_owned()),
        _ if index == 0 && !array.is_empty() => (next, " ".to_owned()),
        _ => (if index == 0 { "" } else { " " }.to_owned(), next),
    };
    *value.decor_mut() = Decor::new(own, "");
    array.insert_formatted(index, value);
    set_gap(array, index + 1, &next);
}

/// The comments above the item and beside it go with it.
fn move_item(array: &mut Array, from: usize, to: usize) {
    let (own, next) = (gap(array, from), gap(array, from + 1));
    let Some(value) = array.get(from).cloned() else { return };
    remove_item(array, from);
    insert_item(array, to, value);
    // On a shared line, the comment stays with the line.
    let Some((_, above)) = split_gap(&own) else { return };
    let before = gap(array, to);
    set_gap(array, to, &format!("{}{above}", split_gap(&before).map_or("", |(end, _)| end)));
    if let Some((beside, _)) = split_gap(&next) {
        let after = gap(array, to + 1);
        let rest = split_gap(&after).map_or("\n", |(_, rest)| rest);
        set_gap(array, to + 1, &format!("{beside}{rest}"));
    }
}
