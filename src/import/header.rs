//! The header of an Altiris event. The body is never parsed: real ones hold characters that XML forbids.

use std::io::Read;

use quick_xml::Reader;
use quick_xml::events::Event;

use crate::model::{limits, text};

#[derive(Debug, Default, PartialEq)]
pub struct Header {
    pub source: Option<String>,
    pub priority: Option<i32>,
}

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// It is fine as far as it goes.
    CutShort,
    Bad(String),
}

/// Reads the start of an event, up to its `<body>`.
pub fn parse(head: &[u8]) -> Result<Header, Flaw> {
    // Nearly every header is short, and decoding the body after it would take longer than parsing it.
    const USUAL: usize = 1024;
    head.get(..USUAL).and_then(|start| parse_all(start).ok()).map_or_else(|| parse_all(head), Ok)
}

fn parse_all(head: &[u8]) -> Result<Header, Flaw> {
    let mut bytes = Vec::with_capacity(head.len());
    text::decode(head).read_to_end(&mut bytes).map_err(|error| Flaw::Bad(error.to_string()))?;
    let xml = String::from_utf8_lossy(&bytes);
    match xml.trim_start().chars().next() {
        None => return Err(Flaw::CutShort),
        Some('<') => {}
        Some(_) => {
            return Err(Flaw::Bad("it is neither XML nor gzip; the vendor's own compression is not supported".into()));
        }
    }

    let mut reader = Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut header, mut path) = (Header::default(), Vec::new());
    let flaw = |error| match error {
        quick_xml::Error::Syntax(_)
        | quick_xml::Error::IllFormed(quick_xml::errors::IllFormedError::MissingEndTag(_)) => Flaw::CutShort,
        error => Flaw::Bad(format!("its header is not XML: {error}")),
    };
    loop {
        let element = match reader.read_event().map_err(flaw)? {
            Event::Start(element) => element,
            Event::End(_) if path.len() == 1 => return Err(Flaw::Bad("its <message> has no <body>".into())),
            Event::Eof => return Err(Flaw::CutShort),
            other => {
                path.truncate(path.len() - usize::from(matches!(other, Event::End(_))));
                continue;
            }
        };
        path.push(element.local_name().as_ref().to_ascii_lowercase());
        match path.iter().take(4).map(String::as_str).collect::<Vec<_>>()[..] {
            [root] if root != "message" => return Err(Flaw::Bad(format!("it is a <{root}>, not a <message>"))),
            [_, "body"] => return Ok(header),
            [_, "from", "resource"] => {
                let guid =
                    element.attributes().flatten().find(|attribute| attribute.key.0.eq_ignore_ascii_case("guid"));
                let guid = guid.map(|guid| guid.value.trim().trim_matches(['{', '}']).to_ascii_lowercase());
                header.source = header.source.or(guid.filter(|guid| !guid.is_empty()));
            }
            [_, "priority"] => {
                header.priority = priority(reader.read_text(element.name()).map_err(flaw)?.trim())?;
                path.pop();
            }
            _ => {}
        }
    }
}

fn priority(text: &str) -> Result<Option<i32>, Flaw> {
    let number = text.parse().ok().filter(|&number| limits::check_priority(number).is_ok());
    let unfit =
        || Flaw::Bad(format!("its <priority> is '{:.40}', not a whole number within ±{}", text, limits::PRIORITY));
    if text.is_empty() { Ok(None) } else { number.map(Some).ok_or_else(unfit) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: &str = "<?xml version='1.0'?>\n<message><to>a & \x03</to><priority> 2 </priority>\
                         <from><resource name='x' GUID='{AB-cd}'/></from><body>";

    #[test]
    fn every_prefix_of_a_good_header_is_cut_short_and_not_bad() {
        assert_eq!(parse(EVENT.as_bytes()), Ok(Header { source: Some("ab-cd".into()), priority: Some(2) }));
        for length in 0..EVENT.len() {
            assert_eq!(parse(&EVENT.as_bytes()[..length]), Err(Flaw::CutShort), "{length}");
        }
    }
}
