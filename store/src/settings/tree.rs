//! Sets and removes keys of a settings file, whether it is JSON or TOML.

use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table};

use super::{Document, UserFile};

const BOM: char = '\u{feff}';

/// An error says what is wrong with the file.
type Result<T = ()> = std::result::Result<T, String>;

/// Places are lists of keys, none of which holds a `/`.
pub enum Tree {
    Json(Document),
    /// The editor drops a byte-order mark and carriage returns, so `original` says what to put back.
    Toml {
        document: DocumentMut,
        original: String,
    },
}

impl Tree {
    /// The file's name tells which language it is in.
    pub fn of(file: &UserFile) -> crate::Result<Self> {
        if file.path.extension().is_none_or(|extension| extension != "toml") {
            return file.json().map(Self::Json);
        }
        // This reports a mistake without quoting it.
        file.toml::<Value>()?;
        let original = file.text.clone().unwrap_or_default();
        let document = original.parse().map_err(|_| file.invalid("it is not TOML"))?;
        Ok(Self::Toml { document, original })
    }

    pub fn get(&self, place: &[&str]) -> Option<Value> {
        match self {
            Self::Json(document) => document.value().pointer(&pointer(place)).cloned(),
            Self::Toml { document, .. } => {
                let all: Value = toml_edit::de::from_str(&document.to_string()).ok()?;
                all.pointer(&pointer(place)).cloned()
            }
        }
    }

    /// Sets `key` in the map at `parents`, and makes any of those maps that is missing.
    pub fn set(&mut self, parents: &[&str], key: &str, value: &Value) -> Result {
        for depth in 0..parents.len() {
            match self.get(&parents[..=depth]) {
                Some(found) if found.is_object() => {}
                Some(_) => return Err(format!("`{}` is not a map", parents[depth])),
                None => self.put(&parents[..depth], parents[depth], &json!({}))?,
            }
        }
        self.put(parents, key, value)
    }

    fn put(&mut self, parents: &[&str], key: &str, value: &Value) -> Result {
        match self {
            Self::Json(document) => {
                let parent = pointer(parents);
                match document.value().pointer(&format!("{parent}/{key}")) {
                    Some(_) => document.replace(&format!("{parent}/{key}"), value),
                    None => document.append(&parent, Some(key), value),
                }
            }
            Self::Toml { document, .. } => {
                let parent = item_at(document, parents)?;
                parent[key] = if *value == json!({}) && parent.is_table() {
                    let mut table = Table::new();
                    // It gets a header only once it has keys of its own.
                    table.set_implicit(true);
                    table.into()
                } else {
                    value.serialize(ValueSerializer::new()).map_err(|why| why.to_string())?.into()
                };
                Ok(())
            }
        }
    }

    pub fn remove(&mut self, parents: &[&str], key: &str) -> Result {
        match self {
            Self::Json(document) => document.remove(&format!("{}/{key}", pointer(parents))),
            Self::Toml { document, .. } => {
                item_at(document, parents)?.as_table_like_mut().and_then(|table| table.remove(key));
                Ok(())
            }
        }
    }

    /// The text of a JSON map that holds nothing. An empty TOML table that nobody wrote has no text.
    pub fn blank(&self, place: &[&str]) -> Option<&str> {
        if let Self::Json(document) = self { document.blank(&pointer(place)) } else { None }
    }

    /// Puts back the text that a map had when it was [`Self::blank`].
    pub fn restore_blank(&mut self, place: &[&str], text: &str) -> Result {
        match self {
            Self::Json(document) => document.replace_text(&pointer(place), text),
            Self::Toml { .. } => Ok(()),
        }
    }

    /// Whether it holds nothing, not even a comment.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Json(it) => it.blank("").is_some() && it.first_comment_line().is_none(),
            Self::Toml { document, .. } => document.to_string().trim().is_empty(),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Json(document) => document.text().to_owned(),
            Self::Toml { document, original } => in_style_of(original, document.to_string()),
        }
    }
}

fn pointer(place: &[&str]) -> String {
    place.iter().flat_map(|key| ["/", key]).collect()
}

fn item_at<'d>(document: &'d mut DocumentMut, place: &[&str]) -> Result<&'d mut Item> {
    (place.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key)))
        .ok_or_else(|| format!("it has nothing at {}", place.join(".")))
}

fn in_style_of(original: &str, mut text: String) -> String {
    if !original.is_empty() && !original.ends_with('\n') && text.ends_with('\n') {
        text.pop();
    }
    if original.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if original.starts_with(BOM) && !text.starts_with(BOM) {
        text.insert(0, BOM);
    }
    text
}
