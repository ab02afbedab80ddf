//! A JSON object or array that prints back as the very bytes it was read from, bar what was changed.
//!
//! A member stays text until it is opened, and an edit parses nothing again, so thousands of edits
//! to a graph of megabytes stay cheap. Members that share a key are all kept.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserializer as _, Serialize};
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

pub(super) struct Container {
    is_object: bool,
    members: Vec<Member>,
    /// The space before the closing bracket.
    tail: String,
    /// The line break and indent before it. Empty if it is within a line.
    line: String,
    /// One level of indent.
    unit: String,
}

struct Member {
    /// All between the comma or bracket before it and its value.
    lead: String,
    key: String,
    content: Content,
    /// The space between its value and the comma after it.
    trail: String,
}

enum Content {
    Text(String),
    Open(Container),
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let values = std::iter::from_fn(|| items.next_element().transpose());
        values.map(|value| Ok((String::new(), value?))).collect()
    }
}

/// The line break and indent that `lead` ends its space with.
fn line_of(lead: &str) -> &str {
    let space = &lead[..lead.len() - lead.trim_start().len()];
    let start = space.rfind('\n').map(|at| at - usize::from(space[..at].ends_with('\r')));
    start.map_or("", |start| &space[start..])
}

impl Container {
    /// `text` has no space around it.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let mut root = Self::within(text, "", "  ")?;
        let first = root.members.first().map_or("\n  ", |member| line_of(&member.lead));
        let (line, unit) = first.split_at(first.find('\n').map_or(0, |at| at + 1));
        (root.line, root.unit) = (line.to_owned(), unit.to_owned());
        Ok(root)
    }

    fn within(text: &str, line: &str, unit: &str) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let values = parser.deserialize_any(Members)?;
        parser.end()?;
        let (mut members, mut done) = (Vec::<Member>::with_capacity(values.len()), 1);
        for (key, value) in values {
            let start = value.get().as_ptr().addr() - text.as_ptr().addr();
            let mut lead = &text[done..start];
            if let (Some(last), Some((trail, rest))) = (members.last_mut(), lead.split_once(',')) {
                (last.trail, lead) = (trail.to_owned(), rest);
            }
            let content = Content::Text(value.get().to_owned());
            members.push(Member { lead: lead.to_owned(), key, content, trail: String::new() });
            done = start + value.get().len();
        }
        Ok(Self {
            is_object: text.starts_with('{'),
            members,
            tail: text[done..text.len() - 1].to_owned(),
            line: line.to_owned(),
            unit: unit.to_owned(),
        })
    }

    pub fn is_object(&self) -> bool {
        self.is_object
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| member.key.as_str())
    }

    /// Of two equal keys the last one counts, as in other readers.
    pub fn position(&self, key: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.key == key)
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        Some(self.members[self.position(key)?].value())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Value)> {
        self.members.iter().map(|member| (member.key.as_str(), member.value()))
    }

    /// Each member as it was written.
    pub fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        self.members.iter().map(|member| (member.key.as_str(), member.content.to_string()))
    }

    /// `None` unless that member is an object or array.
    pub fn open_at(&mut self, position: usize) -> Option<&mut Self> {
        let member = self.members.get_mut(position)?;
        if let Content::Text(text) = &member.content {
            member.content =
                Content::Open(Self::within(text, line_of(&member.lead), &self.unit).ok()?);
        }
        match &mut member.content {
            Content::Open(container) => Some(container),
            Content::Text(_) => None,
        }
    }

    pub fn object(&mut self, key: &str) -> Option<&mut Self> {
        self.open_at(self.position(key)?).filter(|it| it.is_object)
    }

    pub fn array(&mut self, key: &str) -> Option<&mut Self> {
        self.open_at(self.position(key)?).filter(|it| !it.is_object)
    }

    /// Makes one in the place of anything else.
    pub fn ensure_object(&mut self, key: &str) -> Option<&mut Self> {
        if self.object(key).is_none() {
            self.set(key, &serde_json::Map::new());
        }
        self.object(key)
    }

    pub fn ensure_array(&mut self, key: &str) -> Option<&mut Self> {
        if self.array(key).is_none() {
            self.set(key, &[(); 0]);
        }
        self.array(key)
    }

    /// An equal value stays as it was written.
    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        let Some(position) = self.position(key) else { return self.push(key, value) };
        let member = &self.members[position];
        if serde_json::to_value(value).ok() != Some(member.value()) {
            let text = self.render(value, line_of(&member.lead));
            self.members[position].content = Content::Text(text);
        }
    }

    /// Adds a last member, laid out like the one before. An array ignores `key`.
    pub fn push(&mut self, key: &str, value: &impl Serialize) {
        self.push_text(key, self.render(value, &self.next_line()));
    }

    /// The same for a value that is JSON already.
    pub fn push_text(&mut self, key: &str, text: String) {
        let mut lead = self.next_line();
        if self.members.is_empty() {
            self.tail = self.line.clone();
        } else if lead.is_empty() {
            lead.push(' ');
        }
        if self.is_object {
            lead += &format!("{}: ", Value::from(key));
        }
        let (key, content) = (key.to_owned(), Content::Text(text));
        self.members.push(Member { lead, key, content, trail: String::new() });
    }

    pub fn rename(&mut self, position: usize, key: &str) {
        if let Some(member) = self.members.get_mut(position) {
            member.lead = format!("{}{}: ", line_of(&member.lead), Value::from(key));
            member.key = key.to_owned();
        }
    }

    pub fn remove(&mut self, position: usize) {
        self.members.remove(position);
    }

    fn next_line(&self) -> String {
        match self.members.last() {
            Some(last) => line_of(&last.lead).to_owned(),
            None if self.line.is_empty() => String::new(),
            None => format!("{}{}", self.line, self.unit),
        }
    }

    fn render(&self, value: &impl Serialize, line: &str) -> String {
        if line.is_empty() {
            return serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned());
        }
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.unit.as_bytes());
        match value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)) {
            Ok(()) => String::from_utf8_lossy(&bytes).replace('\n', line),
            Err(_) => "null".to_owned(),
        }
    }
}

impl Member {
    fn value(&self) -> Value {
        let value = match &self.content {
            Content::Text(text) => serde_json::from_str(text),
            Content::Open(container) => serde_json::from_str(&container.to_string()),
        };
        value.unwrap_or_default()
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Open(container) => container.fmt(f),
        }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.is_object { ('{', '}') } else { ('[', ']') };
        write!(f, "{open}")?;
        for (position, Member { lead, content, trail, .. }) in self.members.iter().enumerate() {
            write!(f, "{}{lead}{content}{trail}", if position == 0 { "" } else { "," })?;
        }
        write!(f, "{}{close}", self.tail)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn opening_changes_no_byte() {
        let text = "{ \"a,\\u2192\" :[1.50 ,\r\n\t{} ] , \"b\":{ },\"b\": 1e400\n}";
        let mut root = Container::parse(text).unwrap();
        root.open_at(0).unwrap().open_at(1).unwrap();
        root.open_at(1).unwrap();
        assert_eq!(root.to_string(), text);
    }

    #[test]
    fn additions_follow_the_layout() {
        let mut root = Container::parse("{\r\n\t\"a\": {},\r\n\t\"b\": [1]\r\n}").unwrap();
        root.object("a").unwrap().set("x", &json!([2]));
        root.array("b").unwrap().push("", &2);
        let expected = "{\n\t\"a\": {\n\t\t\"x\": [\n\t\t\t2\n\t\t]\n\t},\n\t\"b\": [1, 2]\n}";
        assert_eq!(root.to_string(), expected.replace('\n', "\r\n"));
    }
}
