//! The text of a file, and the editor's positions in it.

use std::ops::Range;
use std::path::Path;

use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{Position, TextEdit};

/// Nothing is checked, completed or raised in a larger file.
pub const READ_BYTES: usize = 1 << 20;

const BOM: &str = "\u{feff}";
const ENCODING: WideEncoding = WideEncoding::Utf16;

/// Offsets are those of the text as the validator reads it, with no BOM and LF for CRLF.
#[derive(Clone)]
pub struct Text {
    /// With LF for CRLF, which moves no position.
    whole: String,
    lines: LineIndex,
    has_crlf: bool,
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self::indexed(text.replace("\r\n", "\n"), text.contains("\r\n"))
    }

    /// `None` for what is not a regular file of UTF-8 text within the limit.
    pub fn on_disk(path: &Path) -> Option<Self> {
        let bytes = path.is_file().then(|| nav_store::read_named(path, READ_BYTES as u64))?.ok()?;
        Some(Self::new(str::from_utf8(&bytes).ok()?))
    }

    fn indexed(whole: String, has_crlf: bool) -> Self {
        // A CR ends lines only where nothing else does. Among LFs, editors show it as a character.
        let lines = match whole.contains('\n') {
            true => LineIndex::new(&whole),
            false => LineIndex::new(&whole.replace('\r', "\n")),
        };
        Self { whole, lines, has_crlf }
    }

    pub fn as_str(&self) -> &str {
        &self.whole[self.bom_bytes()..]
    }

    fn bom_bytes(&self) -> usize {
        if self.whole.starts_with(BOM) { BOM.len() } else { 0 }
    }

    pub fn edited(&self, range: lsp_types::Range, new: &str) -> Self {
        let (start, end) = (self.index(range.start), self.index(range.end));
        let parts =
            [&self.whole[..start], &new.replace("\r\n", "\n"), &self.whole[end.max(start)..]];
        Self::indexed(parts.concat(), self.has_crlf || new.contains("\r\n"))
    }

    /// A position beyond its line, or beyond the text, is at that one's end.
    pub fn offset(&self, position: Position) -> usize {
        self.index(position).saturating_sub(self.bom_bytes())
    }

    fn index(&self, Position { line, character }: Position) -> usize {
        let Some(bytes) = self.lines.line(line).map(Range::<usize>::from) else {
            return self.whole.len();
        };
        let length = self.whole[bytes.clone()].trim_end_matches('\n').len();
        let column = self.lines.to_utf8(ENCODING, WideLineCol { line, col: character });
        let column = column.map_or(length, |found| length.min(found.col as usize));
        self.whole.floor_char_boundary(bytes.start + column)
    }

    pub fn position(&self, offset: usize) -> Position {
        let index = self.whole.floor_char_boundary(offset + self.bom_bytes());
        let found = TextSize::try_from(index).ok().and_then(|index| self.lines.try_line_col(index));
        let wide = found.and_then(|found: LineCol| self.lines.to_wide(ENCODING, found));
        wide.map(|wide| Position { line: wide.line, character: wide.col }).unwrap_or_default()
    }

    pub fn range(&self, span: Range<usize>) -> lsp_types::Range {
        lsp_types::Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// The bytes of `lines`, counted from 0, without the last one's end.
    pub fn span_of_lines(&self, lines: Range<usize>) -> Range<usize> {
        let at = |line: usize, character| self.offset(Position { line: line as u32, character });
        at(lines.start, 0)..at(lines.end.saturating_sub(1).max(lines.start), u32::MAX)
    }

    pub fn edit(&self, span: Range<usize>, new: &str) -> TextEdit {
        let new_text = if self.has_crlf { new.replace('\n', "\r\n") } else { new.to_owned() };
        TextEdit { range: self.range(span), new_text }
    }
}
