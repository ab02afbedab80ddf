//! Reads YAML into a tree that knows where each value was written.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;
use saphyr_parser::{Event, Parser, ScalarStyle, Span, Tag};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::diagnostic::Code;
use crate::value::text_of;

const DEEPEST: usize = 64;
/// What anchors and aliases may copy in one file, in bytes of memory, roughly.
const MOST_COPIED: usize = 8 << 20;
const MERGE_KEY: &str = "<<";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Node {
    pub content: Content,
    /// How a number or truth value was written, if it prints otherwise: `3.10`, `0x10`, `True`.
    #[serde(skip)]
    pub spelling: Option<Box<str>>,
    #[serde(skip)]
    pub span: Range<usize>,
    /// Of the key that it is the value of, or else its own.
    #[serde(skip)]
    pub key_span: Range<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Content {
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
    Scalar(Value),
}

pub(super) struct Fault {
    pub code: Code,
    pub message: String,
    pub span: Range<usize>,
}

impl Node {
    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(map) => map.iter().map(|(key, it)| (key.clone(), it.to_json())).collect(),
            Content::Scalar(value) => value.clone(),
        }
    }

    /// A copy in which each of `texts`, which are nodes of this tree, is the text that it spells.
    pub fn with_texts(&self, texts: &HashSet<*const Self>) -> Self {
        let content = match (&self.content, &self.spelling) {
            (_, Some(spelling)) if texts.contains(&std::ptr::from_ref(self)) => {
                Content::Scalar((**spelling).into())
            }
            (Content::List(items), _) => {
                Content::List(items.iter().map(|it| it.with_texts(texts)).collect())
            }
            (Content::Map(map), _) => Content::Map(
                map.iter().map(|(key, it)| (key.clone(), it.with_texts(texts))).collect(),
            ),
            (scalar, _) => scalar.clone(),
        };
        Self { content, spelling: None, span: self.span.clone(), key_span: self.key_span.clone() }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(Value::Null))
    }

    /// Its size in memory, roughly, and its depth.
    fn measure(&self) -> (usize, usize) {
        let add = |(size, depth): (usize, usize), (key, child): (usize, &Self)| {
            let (its_size, its_depth) = child.measure();
            (size + key + its_size, depth.max(its_depth + 1))
        };
        let own = (size_of::<Self>(), 0);
        match &self.content {
            Content::List(items) => items.iter().map(|item| (0, item)).fold(own, add),
            Content::Map(map) => map.iter().map(|(key, it)| (key.len(), it)).fold(own, add),
            Content::Scalar(value) => {
                (own.0 + value.as_str().or(self.spelling.as_deref()).map_or(0, str::len), 0)
            }
        }
    }
}

/// `None` for a file with no document in it.
pub(super) fn parse(text: &str) -> Result<Option<Node>, Fault> {
    let offsets = (!text.is_ascii()).then(|| text.char_indices().map(|(at, _)| at).collect());
    let events = Parser::new_from_str(text);
    let mut loader = Loader { text, offsets, events, anchors: HashMap::new(), copied: 0 };
    let mut document = None;
    loop {
        match loader.next()? {
            (Event::StreamEnd, _) => return Ok(document),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => {
                let node = loader.node(event, span.clone(), 0)?;
                if !node.is_null() && document.replace(node).is_some() {
                    return Err(fault(span, "a second YAML document; give it a file of its own"));
                }
            }
        }
    }
}

struct Loader<'t> {
    text: &'t str,
    /// The parser counts characters. This gives each one's byte, where the two differ.
    offsets: Option<Vec<usize>>,
    events: Parser<'t, saphyr_parser::StrInput<'t>>,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'t> Loader<'t> {
    fn next(&mut self) -> Result<(Event<'t>, Range<usize>), Fault> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, self.bytes(span))),
            Some(Err(error)) => Err(fault(self.bytes(Span::empty(*error.marker())), error.info())),
            None => Ok((Event::StreamEnd, 0..0)),
        }
    }

    fn bytes(&self, span: Span) -> Range<usize> {
        let byte = |index: usize| match &self.offsets {
            Some(offsets) => offsets.get(index).copied().unwrap_or(self.text.len()),
            None => index.min(self.text.len()),
        };
        let start = byte(span.start.index());
        start..start + self.text[start..byte(span.end.index()).max(start)].trim_end().len()
    }

    fn node(&mut self, event: Event<'t>, span: Range<usize>, depth: usize) -> Result<Node, Fault> {
        within_depth(depth, &span)?;
        let mut spelling = None;
        let (content, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                check_tag(tag.as_deref(), &span)?;
                let is_text =
                    style != ScalarStyle::Plain || tag.is_some_and(|it| it.suffix == "str");
                let value = if is_text { (*text).into() } else { plain(&text) };
                spelling = (!value.is_null() && text_of(&value) != text).then(|| text.into());
                (Content::Scalar(value), anchor)
            }
            Event::SequenceStart(anchor, tag) => {
                check_tag(tag.as_deref(), &span)?;
                (self.list(depth)?, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                check_tag(tag.as_deref(), &span)?;
                (self.map(depth)?, anchor)
            }
            Event::Alias(anchor) => {
                let inside = || fault(span.clone(), "an alias inside its own anchor");
                let (size, below) = self.anchors.get(&anchor).ok_or_else(inside)?.measure();
                within_depth(depth + below, &span)?;
                self.spend(size, &span)?;
                spelling.clone_from(&self.anchors[&anchor].spelling);
                (self.anchors[&anchor].content.clone(), 0)
            }
            _ => return Err(fault(span, "expected a value")),
        };
        let node = Node { content, spelling, key_span: span.clone(), span };
        if anchor != 0 {
            self.spend(node.measure().0, &node.span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn spend(&mut self, size: usize, span: &Range<usize>) -> Result<(), Fault> {
        self.copied += size;
        if self.copied > MOST_COPIED {
            let message = format!("aliases expand to over the limit of {} MiB", MOST_COPIED >> 20);
            return Err(Fault { code: Code::Limit, message, span: span.clone() });
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Content::List(items)),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, Fault> {
        let (mut map, mut merged) = (IndexMap::new(), Vec::new());
        loop {
            let (key, key_span, is_merge) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, style, ..), span) => {
                    let is_merge = style == ScalarStyle::Plain && key == MERGE_KEY;
                    (key.into_owned(), span, is_merge)
                }
                (_, span) => {
                    return Err(fault(
                        span,
                        "a key must be text; quote a value that starts with `{{`",
                    ));
                }
            };
            let (event, span) = self.next()?;
            let value = Node { key_span: key_span.clone(), ..self.node(event, span, depth + 1)? };
            match value.content {
                Content::List(maps) if is_merge => merged.extend(maps),
                _ if is_merge => merged.push(value),
                _ if map.contains_key(&key) => {
                    return Err(fault(key_span, format!("the key `{key}` is given twice")));
                }
                _ => drop(map.insert(key, value)),
            }
        }
        for source in merged {
            let Content::Map(entries) = source.content else {
                return Err(fault(source.span, "only maps can be merged with `<<`"));
            };
            for (key, value) in entries {
                map.entry(key).or_insert(value);
            }
        }
        Ok(Content::Map(map))
    }
}

fn fault(span: Range<usize>, message: impl Into<String>) -> Fault {
    Fault { code: Code::Parse, message: message.into(), span }
}

fn within_depth(depth: usize, span: &Range<usize>) -> Result<(), Fault> {
    if depth > DEEPEST {
        let message = format!("values nest over the limit of {DEEPEST} levels");
        return Err(Fault { code: Code::Limit, message, span: span.clone() });
    }
    Ok(())
}

fn check_tag(tag: Option<&Tag>, span: &Range<usize>) -> Result<(), Fault> {
    match tag.filter(|tag| !tag.is_yaml_core_schema()) {
        Some(tag) => Err(fault(span.clone(), format!("the tag `{tag}` is not supported"))),
        None => Ok(()),
    }
}

/// YAML 1.2's core schema, in which `no` and `on` are text. So are numbers that JSON cannot hold.
fn plain(text: &str) -> Value {
    let radix = |prefix, radix| i64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => (text.parse().ok().or_else(|| radix("0x", 16)).or_else(|| radix("0o", 8)))
            .map(Number::from)
            .or_else(|| Number::from_f64(text.parse().ok()?))
            .map_or_else(|| text.into(), Value::Number),
    }
}
