//! Parses a user's JSON, and says in plain words what is wrong with it.
//!
//! The parser's own messages name Rust's types, and quote values that may be secrets. Its errors can be told apart only
//! by their text, so the tests here notice if that changes.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Error;

/// Parses a JSON object. The error names the key that is at fault.
pub fn parse_object<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    if json.trim().is_empty() {
        return Err("it is empty".into());
    }
    // serde would fill a struct from an array too, by position.
    if !json.trim_start().starts_with('{') {
        return Err("it is not a JSON object".into());
    }
    // Keeping track of keys takes time, so that is done only in a second pass, once the first has failed.
    serde_json::from_str(json).map_err(|_| fault_in::<T>(json))
}

fn fault_in<'a, T: Deserialize<'a>>(json: &'a str) -> String {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(json) {
        return format!("this is not valid JSON: {}", describe(&error));
    }
    let Err(error) = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)) else {
        return "it cannot be read".into();
    };
    let key = error.path().to_string();
    let message = without_position(error.inner());
    let expected = match message.rsplit_once(", expected ") {
        Some((_, expected)) => expected.replace('`', ""),
        None => String::new(),
    };
    let is_wrong_kind =
        ["invalid type: ", "invalid value: ", "invalid length "].iter().any(|start| message.starts_with(start));

    if let Some(missing) = message.strip_prefix("missing field ") {
        let inside = if key == "." { String::new() } else { format!(" from '{key:.60}'") };
        format!("the key {} is missing{inside}", missing.replace('`', "'"))
    } else if let Some(repeated) = message.strip_prefix("duplicate field ") {
        format!("the key {} is given twice", repeated.replace('`', "'"))
    } else if message.starts_with("unknown field ") {
        format!("there is no key '{key:.60}'; use {expected}")
    } else if message.starts_with("unknown variant ") {
        format!("'{key:.60}' must be {expected}")
    } else if is_wrong_kind {
        format!("'{key:.60}' must be {}", kind_of_value(&expected))
    } else if error.inner().is_data() {
        format!("'{key:.60}': {message}")
    } else {
        format!("'{key:.60}' has a value that it cannot take")
    }
}

fn kind_of_value(rust_type: &str) -> &'static str {
    match rust_type {
        "a string" | "path string" => "text in double quotes",
        "a boolean" => "true or false",
        "i32" | "i64" => "a whole number",
        "u32" | "u64" => "a whole number, 0 or more",
        "a sequence" => "an array",
        duration if duration.starts_with("a duration") => "text in double quotes, with a unit such as \"90s\"",
        _ => "an object",
    }
}

/// Rewords an error in JSON's syntax. One that padq itself has raised keeps its text. The caller adds the position.
pub fn describe(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it is empty or cut short".into();
    }
    let message = without_position(error);
    let plain = match message.as_str() {
        "expected value" | "expected ident" => "a value is missing, or text lacks its double quotes",
        "key must be a string" => "there is a trailing comma, or a key lacks its double quotes",
        "trailing characters" => "more follows its end",
        "invalid escape" => "a backslash in text must be doubled",
        "invalid unicode code point" => "some text in it is not UTF-8",
        other if other.starts_with("control character") => "a tab or line break in text must be written \\t or \\n",
        other if other.starts_with("invalid type: ") => "it does not start with {",
        other => other,
    };
    plain.into()
}

/// The parser's error as padq's. It has no position, since the parser counts lines within one value and not in the file.
pub fn invalid(error: &serde_json::Error) -> Error {
    Error::Invalid(format!("this is not valid JSON: {}", describe(error)))
}

fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&position).unwrap_or(&message).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Backoff;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only its errors are looked at")]
    struct Sample {
        name: String,
        ids: Option<Vec<u64>>,
        backoff: Option<Backoff>,
    }

    #[test]
    fn errors_name_the_key_in_plain_words() {
        for (json, message) in [
            ("\n", "it is empty"),
            ("[]", "it is not a JSON object"),
            ("{}", "the key 'name' is missing"),
            (r#"{"name": 5}"#, "'name' must be text in double quotes"),
            (r#"{"name": "a", "name": "b"}"#, "the key 'name' is given twice"),
            (r#"{"nmae": "a"}"#, "there is no key 'nmae'; use one of name, ids, backoff"),
            (r#"{"ids": "secret"}"#, "'ids' must be an array"),
            (r#"{"ids": [1, -1]}"#, "'ids[1]' must be a whole number, 0 or more"),
            (r#"{"backoff": "x"}"#, "'backoff' must be linear or exponential"),
            (r#"{"backoff": 5}"#, "'backoff' has a value that it cannot take"),
            (r#"{"name": "a"#, "this is not valid JSON: it is empty or cut short"),
            (r#"{"name": nobody}"#, "this is not valid JSON: a value is missing, or text lacks its double quotes"),
            (r#"{name: "a"}"#, "this is not valid JSON: there is a trailing comma, or a key lacks its double quotes"),
            (r#"{"name": "C:\dir"}"#, "this is not valid JSON: a backslash in text must be doubled"),
        ] {
            assert_eq!(parse_object::<Sample>(json).unwrap_err(), message);
        }
    }
}
