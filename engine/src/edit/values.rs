//! Changes a TOML value in place, keeping the spacing and comments of what stays.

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
    let same = |(value, literal): &(&Value, &Literal)| holds(value, literal);
    let old: Vec<_> = array.iter().collect();
    let head = old.iter().copied().zip(items).take_while(same).count();
    let ends = old[head..].iter().rev().copied().zip(items[head..].iter().rev());
    let tail = ends.take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, items.len() - tail);
    for (value, literal) in array.iter_mut().zip(items).take(old_end.min(new_end)).skip(head) {
        update_value(value, literal);
    }
    (new_end..old_end).rev().for_each(|index| remove_item(array, index));
    (old_end..new_end).for_each(|index| insert_item(array, index, written(&items[index])));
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
    let indent = neighbour.as_deref().and_then(|gap| Some(&gap[gap.rfind('\n')?..]));
    let (own, next) = match (indent, split_gap(&next)) {
        (Some(indent), Some((comment, rest))) => (format!("{comment}{indent}"), rest.to_owned()),
        _ if index == 0 && !array.is_empty() => (next, " ".to_owned()),
        _ => (if index == 0 { "" } else { " " }.to_owned(), next),
    };
    *value.decor_mut() = Decor::new(own, "");
    array.insert_formatted(index, value);
    set_gap(array, index + 1, &next);
}
