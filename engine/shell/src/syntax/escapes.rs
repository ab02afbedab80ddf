//! The backslash escapes of `$'…'`.

use std::iter::Peekable;
use std::str::Bytes;

pub(crate) fn decode(text: &str) -> String {
    let mut decoded = Vec::with_capacity(text.len());
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        if byte == b'\\' {
            decode_escape(&mut bytes, &mut decoded);
        } else {
            decoded.push(byte);
        }
    }
    // Bash keeps the result as a C string.
    let kept = decoded.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(kept).into_owned()
}

fn decode_escape(bytes: &mut Peekable<Bytes>, decoded: &mut Vec<u8>) {
    if let Some(octal) = number(bytes, 8, 3) {
        return decoded.push(octal as u8);
    }
    let Some(letter) = bytes.next() else { return decoded.push(b'\\') };
    let byte = match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'e' | b'E' => Some(0x1b),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        b'\\' | b'\'' | b'"' | b'?' => Some(letter),
        b'c' => bytes.next().map(|control| control & 0x1f),
        b'x' if bytes.next_if_eq(&b'{').is_some() => {
            let value = number(bytes, 16, usize::MAX).unwrap_or(0);
            bytes.next_if_eq(&b'}');
            Some(value as u8)
        }
        b'x' => number(bytes, 16, 2).map(|value| value as u8),
        b'u' | b'U' => match number(bytes, 16, if letter == b'u' { 4 } else { 8 }) {
            Some(code) => {
                let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                return decoded.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            None => None,
        },
        _ => None,
    };
    match byte {
        Some(byte) => decoded.push(byte),
        None => decoded.extend([b'\\', letter]),
    }
}

fn number(bytes: &mut Peekable<Bytes>, radix: u32, most_digits: usize) -> Option<u32> {
    let digit = || {
        let digit = char::from(*bytes.peek()?).to_digit(radix)?;
        bytes.next();
        Some(digit)
    };
    let digits = std::iter::from_fn(digit).take(most_digits);
    digits.reduce(|value, digit| value.wrapping_mul(radix).wrapping_add(digit))
}
