//! Text on its way in and on its way to a terminal.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Drops a byte-order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn decode(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Whether a terminal would act on this character, or reorder text for it, rather than show it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters, so that users' text stays one line of text.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unsafe(character) { safe.extend(character.escape_default()) } else { safe.push(character) }
    }
    safe.into()
}

/// `1 job`, `2 jobs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What the parsers of TOML and JSON say in Rust's words, and the same in the manual's.
const PLAIN_WORDS: [(&str, &str); 14] = [
    ("invalid type: sequence", "invalid type: list"),
    ("invalid type: map", "invalid type: table"),
    ("floating point", "fraction"),
    ("expected a nonzero u32", "expected a whole number from 1 to 4294967295"),
    ("expected u32", "expected a whole number from 0 to 4294967295"),
    ("expected i32", "expected a whole number"),
    ("expected i64", "expected a whole number"),
    ("expected u64", "expected a whole number, 0 or more"),
    ("expected a sequence", "expected a list"),
    ("expected a map", "expected a table"),
    ("expected path string", "expected a path"),
    ("unknown field", "unknown key"),
    ("missing field", "missing key"),
    ("unknown variant", "unknown value"),
];

pub fn without_type_names(message: &str) -> String {
    let mut message = message.trim().to_owned();
    if let Some((found, _)) = message.split_once("expected struct ") {
        message = format!("{found}expected a table");
    }
    for (rust, plain) in PLAIN_WORDS {
        message = message.replace(rust, plain);
    }
    message
}

/// Like [`without_type_names`], for a message of the TOML parser.
///
/// The parser quotes a number as it has read it, `1.2` for `1.20`, so a number of the wrong type is left out.
pub fn explain_toml_error(message: &str) -> String {
    let message = without_type_names(message);
    let Some((found, expected)) = message.split_once(", expected ") else { return message };
    let found = match found.split(" `").next() {
        Some("invalid type: integer") => "a number",
        Some("invalid type: fraction") => "a number with a fraction",
        Some("invalid type: boolean") => "true or false",
        _ => return message,
    };
    match expected {
        "a string" | "a path" => format!("expected {expected}, not {found}; put it in quotes"),
        _ => format!("found {found}, but expected {expected}"),
    }
}
