//! The header of an Altiris event. The body is never parsed: real ones hold characters that XML forbids.

use std::io::Read;

use quick_xml::Reader;
use quick_xml::errors::IllFormedError;
use quick_xml::events::{BytesStart, Event};

use crate::model::{limits, text};

#[derive(Debug, Default, PartialEq)]
pub struct Header {
    pub source: Option<String>,
    pub priority: Option<i32>,
}

/// Why an event cannot be read.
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
    if let Some(start) = head.get(..USUAL)
        && let Ok(header) = parse_all(start)
    {
        return Ok(header);
    }
    parse_all(head)
}

fn parse_all(head: &[u8]) -> Result<Header, Flaw> {
    let mut bytes = Vec::with_capacity(head.len());
    text::decode(head).read_to_end(&mut bytes).map_err(|error| Flaw::Bad(error.to_string()))?;
    let xml = String::from_utf8_lossy(&bytes);
    match xml.trim_start().chars().next() {
        None => Err(Flaw::CutShort),
        Some('<') => parse_xml(&xml),
        Some(_) => Err(Flaw::Bad("it is neither XML nor gzip; the vendor's own compression is not supported".into())),
    }
}

fn parse_xml(xml: &str) -> Result<Header, Flaw> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut header = Header::default();
    // The names of the open elements, from the root inwards.
    let mut open: Vec<String> = Vec::new();
    loop {
        let element = match reader.read_event().map_err(flaw)? {
            Event::Start(element) => element,
            Event::End(_) if open.len() == 1 => return Err(Flaw::Bad("its <message> has no <body>".into())),
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof => return Err(Flaw::CutShort),
            _ => continue,
        };
        open.push(element.local_name().as_ref().to_ascii_lowercase());
        match open.as_slice() {
            [root] if root != "message" => return Err(Flaw::Bad(format!("it is a <{root}>, not a <message>"))),
            [_, name] if name == "body" => return Ok(header),
            [_, name] if name == "priority" => {
                // This reads the end tag too.
                let text = reader.read_text(element.name()).map_err(flaw)?;
                open.pop();
                header.priority = priority(text.trim())?;
            }
            [_, parent, name] if parent == "from" && name == "resource" && header.source.is_none() => {
                header.source = guid(&element);
            }
            _ => {}
        }
    }
}

fn flaw(error: quick_xml::Error) -> Flaw {
    match error {
        quick_xml::Error::Syntax(_) | quick_xml::Error::IllFormed(IllFormedError::MissingEndTag(_)) => Flaw::CutShort,
        error => Flaw::Bad(format!("its header is not XML: {error}")),
    }
}

/// The `guid` attribute in lower case, without its braces.
fn guid(element: &BytesStart<'_>) -> Option<String> {
    let attribute = element.attributes().flatten().find(|attribute| attribute.key.0.eq_ignore_ascii_case("guid"))?;
    let guid = attribute.value.trim().trim_matches(['{', '}']);
    if guid.is_empty() { None } else { Some(guid.to_ascii_lowercase()) }
}

fn priority(text: &str) -> Result<Option<i32>, Flaw> {
    if text.is_empty() {
        return Ok(None);
    }
    match text.parse() {
        Ok(number) if limits::check_priority(number).is_ok() => Ok(Some(number)),
        _ => Err(Flaw::Bad(format!("its <priority> is '{text:.40}', not a whole number within ±{}", limits::PRIORITY))),
    }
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
