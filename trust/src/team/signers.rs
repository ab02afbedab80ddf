//! Who may sign, read from OpenSSH's `allowed_signers` format or from a public key file.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use ssh_key::PublicKey;

use super::{NAMESPACE, SignerKey};

const SUPPORTED: &str = "ssh-ed25519";

/// One line of a signers file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signer {
    /// The line's principals. They only label the key: signatures carry no name.
    pub name: String,
    pub key: SignerKey,
    pub namespaces: Option<String>,
    pub valid_after: Option<Timestamp>,
    pub valid_before: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignersError {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("this is a private key; give its public half, the .pub file")]
    PrivateKey,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("it names no signer")]
    Empty,
}

impl Signer {
    /// Why a signature by this key does not count at `now`, completing "NAME …".
    pub fn restriction(&self, now: Timestamp) -> Option<String> {
        match self {
            Self { namespaces: Some(list), .. } if !allows(list, NAMESPACE) => {
                Some(format!("may sign only for the namespaces `{list}`, not `{NAMESPACE}`"))
            }
            Self { valid_after: Some(start), .. } if now < *start => {
                Some(format!("is not valid until {start}"))
            }
            Self { valid_before: Some(end), .. } if now > *end => Some(format!("expired at {end}")),
            _ => None,
        }
    }
}

/// A date without `Z` is in `zone`, as it is for `ssh-keygen`.
pub fn parse_signers(file: &[u8], zone: &TimeZone) -> Result<Vec<Signer>, SignersError> {
    let text = str::from_utf8(file).map_err(|_| SignersError::NotText)?;
    if text.contains("PRIVATE KEY-----") {
        return Err(SignersError::PrivateKey);
    }
    let signers = (text.lines().map(str::trim).zip(1..))
        .filter(|(line, _)| !line.is_empty() && (!line.starts_with('#') || line.contains('\r')))
        .map(|(line, number)| parse_line(line, zone).map_err(|why| SignersError::Line(number, why)))
        .collect::<Result<Vec<_>, _>>()?;
    if signers.is_empty() { Err(SignersError::Empty) } else { Ok(signers) }
}

/// `[PRINCIPALS [OPTIONS]] TYPE KEY [COMMENT]`
fn parse_line(line: &str, zone: &TimeZone) -> Result<Signer, String> {
    if line.contains('\r') {
        return Err("the lines end in CR alone; save the file with LF or CRLF".to_owned());
    }
    let fields: Vec<&str> =
        split_unquoted(line, char::is_whitespace).filter(|field| !field.is_empty()).collect();
    // Every key starts with the length of its type's name, which is this in base64.
    let at = (fields.windows(2).take(3).position(|pair| pair[1].starts_with("AAAA")))
        .ok_or("expected `PRINCIPALS [OPTIONS] ssh-ed25519 KEY`, or a public key")?;
    let (kind, encoded, comment) = (fields[at], fields[at + 1], fields[at + 2..].join(" "));
    if kind != SUPPORTED {
        return Err(format!("the key type `{kind}` is not supported, only `{SUPPORTED}`"));
    }
    let key = PublicKey::from_openssh(&format!("{kind} {encoded}")).ok();
    let key = key.and_then(|key| SignerKey::of(key.key_data())).ok_or("the key is malformed")?;
    let name = match at {
        0 if comment.is_empty() => key.to_string(),
        0 => comment,
        // Taking options for a name would drop the limits that they set.
        1 if fields[0].contains("=\"") || fields[0].eq_ignore_ascii_case("cert-authority") => {
            return Err(format!("principals must come before the options `{}`", fields[0]));
        }
        _ => fields[0].trim_matches('"').to_owned(),
    };
    let mut signer = Signer { name, key, namespaces: None, valid_after: None, valid_before: None };
    if at == 2 {
        split_unquoted(fields[1], |c| c == ',')
            .try_for_each(|option| apply(&mut signer, option, zone))?;
    }
    match (signer.valid_after, signer.valid_before) {
        (Some(start), Some(end)) if end <= start => {
            Err("`valid-before` is not later than `valid-after`".to_owned())
        }
        _ => Ok(signer),
    }
}

fn apply(signer: &mut Signer, option: &str, zone: &TimeZone) -> Result<(), String> {
    let (name, quoted) = option.split_once('=').unwrap_or((option, ""));
    let value = || {
        let inner = quoted.strip_circumfix('"', '"');
        inner.ok_or_else(|| format!("`{name}` needs a value in double quotes"))
    };
    let time = || {
        parse_time(value()?, zone)
            .ok_or_else(|| format!("`{name}` is not YYYYMMDD[Z] or YYYYMMDDHHMM[SS][Z]"))
    };
    let is_repeated = match name.to_ascii_lowercase().as_str() {
        "namespaces" => signer.namespaces.replace(value()?.to_owned()).is_some(),
        "valid-after" => signer.valid_after.replace(time()?).is_some(),
        "valid-before" => signer.valid_before.replace(time()?).is_some(),
        _ => return Err(format!("the option `{name}` is not supported")),
    };
    if is_repeated { Err(format!("`{name}` is given twice")) } else { Ok(()) }
}

fn parse_time(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let text = text.to_ascii_uppercase();
    let in_utc = text.strip_suffix('Z').or(text.strip_suffix("UTC"));
    let (digits, zone) = in_utc.map_or((&*text, zone.clone()), |digits| (digits, TimeZone::UTC));
    if !matches!(digits.len(), 8 | 12 | 14) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    zone.to_timestamp(DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok()?).ok()
}

fn split_unquoted(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    })
}

/// OpenSSH's pattern lists: one pattern must match, and none that starts with `!`.
fn allows(list: &str, word: &str) -> bool {
    let is_excluded = |pattern: &str| pattern.strip_prefix('!').is_some_and(|p| matches(p, word));
    list.split(',').any(|pattern| matches(pattern, word)) && !list.split(',').any(is_excluded)
}

/// `*` and `?` are the only wildcards. Bit `n` of the state says that `n` bytes may have matched.
fn matches(pattern: &str, word: &str) -> bool {
    let step = |state: u64, wanted: u8| match wanted {
        b'*' => state | state.wrapping_neg(),
        _ => (word.bytes().enumerate())
            .filter(|(at, byte)| state >> at & 1 == 1 && (wanted == b'?' || wanted == *byte))
            .fold(0, |next, (at, _)| next | 2 << at),
    };
    pattern.bytes().fold(1, step) >> word.len() & 1 == 1
}
