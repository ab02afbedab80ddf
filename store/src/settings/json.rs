//! Edits a JSON object with comments in place. Places are JSON pointers, such as `/hooks/Stop/0`.
//!
//! The parser's own editing tree lays out again any one-line object that it adds to. Splicing at the
//! parser's offsets leaves every other byte alone, and lets a removal undo an addition exactly.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

const BOM: char = '\u{feff}';

/// No agent takes more than JSON and comments.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

type Span = Range<usize>;

/// An error says what is wrong with the text, or which place it lacks.
type Result<T = ()> = std::result::Result<T, String>;

#[derive(Debug)]
pub struct Document {
    text: String,
    value: Value,
    root: Outline,
    commas: Vec<usize>,
    comments: Vec<Span>,
}

/// Where a value is in the text.
#[derive(Debug)]
struct Outline {
    /// Its key or index.
    name: String,
    /// Where its key starts, if it has one.
    start: usize,
    span: Span,
    members: Vec<Outline>,
}

impl Outline {
    fn of(node: &Node<'_>, name: String, start: usize) -> Self {
        let members = match node {
            Node::Object(object) => (object.properties.iter())
                .map(|member| Self::of(&member.value, member.name.as_str().into(), member.start()))
                .collect(),
            Node::Array(array) => (array.elements.iter().enumerate())
                .map(|(index, member)| Self::of(member, index.to_string(), member.start()))
                .collect(),
            _ => Vec::new(),
        };
        Self { name, start, span: node.start()..node.end(), members }
    }

    /// Of two equal keys the last one counts, as in JavaScript.
    fn position(&self, name: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.name == name)
    }
}

impl Document {
    /// Text that holds no value gains an empty object.
    pub fn parse(text: &str) -> Result<Self> {
        let collect =
            CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(text, &collect, &DIALECT).map_err(|error| {
            format!("line {}: {}", error.line_display(), error.kind().to_string().to_lowercase())
        })?;
        let node = match parsed.value {
            Some(node @ Node::Object(_)) => node,
            Some(_) => return Err("it is not a JSON object".to_owned()),
            None if text.trim_start_matches(BOM).trim().is_empty() => return Self::parse("{}\n"),
            None => return Self::parse(&format!("{text}\n{{}}\n")),
        };
        let (mut commas, mut comments) = (Vec::new(), Vec::new());
        for token in parsed.tokens.unwrap_or_default() {
            match token.token {
                Token::Comma => commas.push(token.start()),
                Token::CommentLine(_) | Token::CommentBlock(_) => {
                    comments.push(token.start()..token.end());
                }
                _ => {}
            }
        }
        let root = Outline::of(&node, String::new(), node.start());
        Ok(Self { text: text.to_owned(), value: node.into(), root, commas, comments })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn has_bom(&self) -> bool {
        self.text.starts_with(BOM)
    }

    pub fn first_comment_line(&self) -> Option<usize> {
        Some(self.text[..self.comments.first()?.start].matches('\n').count() + 1)
    }

    /// The text of an object or array that holds nothing, not even a comment.
    pub fn blank(&self, place: &str) -> Option<&str> {
        let text = &self.text[self.find(place).ok()?.span.clone()];
        let inside = text.strip_circumfix(['{', '['], ['}', ']'])?;
        inside.trim().is_empty().then_some(text)
    }

    /// Adds a last element to an array or, with a `key`, a last member to an object.
    pub fn append(&mut self, place: &str, key: Option<&str>, value: &impl Serialize) -> Result {
        let container = self.find(place)?;
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let (open, close) = (container.span.start, container.span.end - 1);
        let end = self.text[..close].trim_end().len();
        let last = container.members.last();
        let indent = match last {
            Some(last) if self.starts_line(last.start) => self.indent_at(last.start).to_owned(),
            Some(last) => {
                let member = format!(", {key}{}", self.render(value, None)?);
                return self.splice([(last.span.end..last.span.end, member)]);
            }
            None => format!("{}{}", self.indent_at(open), self.indent_unit()),
        };
        let newline = self.newline();
        let mut member = format!("{newline}{indent}{key}{}", self.render(value, Some(&indent))?);
        if last.is_none() && !self.text[end..close].contains('\n') {
            member.extend([newline, self.indent_at(open)]);
        }
        // A comment after the last member stays beside it.
        let comma = last.map(|last| (last.span.end..last.span.end, ",".to_owned()));
        self.splice(comma.into_iter().chain([(end..end, member)]))
    }

    pub fn replace(&mut self, place: &str, value: &impl Serialize) -> Result {
        let start = self.find(place)?.start;
        let text = self.render(value, self.starts_line(start).then(|| self.indent_at(start)))?;
        self.replace_text(place, &text)
    }

    pub fn replace_text(&mut self, place: &str, text: &str) -> Result {
        self.splice([(self.find(place)?.span.clone(), text.to_owned())])
    }

    /// Removes a member with the space before it and one comma. Comments around it stay.
    pub fn remove(&mut self, place: &str) -> Result {
        let (parent, name) = place.rsplit_once('/').ok_or_else(|| absent(place))?;
        let parent = self.find(parent)?;
        let index = parent.position(name).ok_or_else(|| absent(place))?;
        let member = &parent.members[index];
        let comma_after =
            |member: &Outline| self.commas.iter().copied().find(|comma| *comma >= member.span.end);
        let comma = match index + 1 < parent.members.len() {
            true => comma_after(member),
            false => parent.members[..index].last().and_then(comma_after),
        };
        let mut start = self.text[..member.start].trim_end().len();
        // What follows on the member's line must not end up inside a line comment.
        let rest = self.text[member.span.end..].lines().next().unwrap_or_default();
        let before = self.comments.iter().find(|comment| comment.contains(&(start - 1)));
        if before.is_some_and(|comment| self.text[comment.clone()].starts_with("//"))
            && !matches!(rest.trim(), "" | ",")
        {
            start = member.start;
        }
        let mut cuts = Vec::from_iter(comma.map(|comma| comma..comma + 1));
        cuts.push(start..member.span.end);
        cuts.sort_by_key(|cut| cut.start);
        self.splice(cuts.into_iter().map(|cut| (cut, String::new())))
    }

    fn find(&self, place: &str) -> Result<&Outline> {
        let mut names = place.split('/').skip(1);
        (names.try_fold(&self.root, |parent, name| parent.members.get(parent.position(name)?)))
            .ok_or_else(|| absent(place))
    }

    /// `edits` are in the order of the text. Parsing the result proves it sound.
    fn splice(&mut self, edits: impl IntoIterator<Item = (Span, String)>) -> Result {
        let (mut text, mut done) = (String::new(), 0);
        for (span, new) in edits {
            text.extend([&self.text[done..span.start], &new]);
            done = span.end;
        }
        *self = Self::parse(&(text + &self.text[done..]))?;
        Ok(())
    }

    /// On one line, or else laid out to continue a line that has `indent`.
    fn render(&self, value: &impl Serialize, indent: Option<&str>) -> Result<String> {
        let Some(indent) = indent else {
            return serde_json::to_string(value).map_err(|error| error.to_string());
        };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        (value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)))
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{indent}", self.newline())))
    }

    fn line_before(&self, at: usize) -> &str {
        self.text[..at].rsplit('\n').next().unwrap_or_default()
    }

    fn starts_line(&self, at: usize) -> bool {
        self.line_before(at) == self.indent_at(at)
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = self.line_before(at);
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn indent_unit(&self) -> &str {
        let first = self.root.members.first().map(|member| self.indent_at(member.start));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

fn absent(place: &str) -> String {
    format!("it has nothing at {place}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// An object of `count` members, with any mix of space and comments between its tokens.
    fn object(count: usize) -> impl Strategy<Value = String> {
        let gaps = ["", " ", "\n", "\r\n", "\n\t", "\n  ", " // a, } \n", "/* é, */", " //\r\n "];
        prop::collection::vec(prop::sample::select(gaps.to_vec()), count * 2 + 3).prop_map(
            move |gaps| {
                let member = |n| format!("{}\"k{n}\": [1, \",\"]{}", gaps[n * 2], gaps[n * 2 + 1]);
                let members: Vec<_> = (0..count).map(member).collect();
                let ends = &gaps[count * 2..];
                format!("{}{{{}{}}}{}", ends[0], members.join(","), ends[1], ends[2])
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_removal_undoes_an_addition(text in (1..4_usize).prop_flat_map(object), bom: bool) {
            let text = if bom { format!("{BOM}{text}") } else { text };
            let mut document = Document::parse(&text).unwrap();
            let mut expected = document.value().clone();
            expected["new"] = json!({"a": ["x\ny"]});
            document.append("", Some("new"), &expected["new"]).unwrap();
            prop_assert_eq!(document.value(), &expected);
            document.remove("/new").unwrap();
            prop_assert_eq!(document.text(), text);
        }

        #[test]
        fn a_removal_keeps_other_members_and_comments(text in object(3), index in 0..3) {
            let mut document = Document::parse(&text).unwrap();
            let (mut expected, comments) = (document.value().clone(), document.comments.len());
            expected.as_object_mut().unwrap().remove(&format!("k{index}"));
            document.remove(&format!("/k{index}")).unwrap();
            prop_assert_eq!((document.value(), document.comments.len()), (&expected, comments));
        }
    }

    #[test]
    fn an_addition_follows_the_layout_around_it() {
        let mut document = Document::parse("{\r\n\t\"a\": [] // mine\r\n}").unwrap();
        document.append("", Some("b"), &[1]).unwrap();
        document.append("/a", None, &2).unwrap();
        let expected = "{\n\t\"a\": [\n\t\t2\n\t], // mine\n\t\"b\": [\n\t\t1\n\t]\n}";
        assert_eq!(document.text(), expected.replace('\n', "\r\n"));
    }
}
