use super::{Error, Fields, Result};

/// Text from a handler's configuration with `{field}` placeholders in it.
///
/// `{a|b}` takes the first field that is present, and `{a?}` drops the whole text if none is. `{{` is a brace.
/// `${VAR}`, and braces around anything but field names, are plain text.
#[derive(Debug)]
pub struct Template<'a> {
    parts: Vec<Part<'a>>,
}

#[derive(Debug)]
enum Part<'a> {
    Text(&'a str),
    Field { names: &'a str, optional: bool },
}

impl<'a> Template<'a> {
    pub fn parse(mut rest: &'a str) -> Self {
        let mut parts = Vec::new();
        let mut doubled = 0;
        while let Some(first) = rest.chars().next() {
            let (part, length) = if rest.starts_with("{{") {
                doubled += 1;
                (Part::Text("{"), 2)
            } else if rest.starts_with("}}") && doubled > 0 {
                doubled -= 1;
                (Part::Text("}"), 2)
            } else if rest.starts_with("${") && !rest.starts_with("${{") {
                (Part::Text("${"), 2)
            } else {
                Self::placeholder(rest).unwrap_or((Part::Text(&rest[..first.len_utf8()]), first.len_utf8()))
            };
            parts.push(part);
            rest = &rest[length..];
        }
        Self { parts }
    }

    /// The placeholder with which this text starts, and its length with the braces.
    fn placeholder(text: &'a str) -> Option<(Part<'a>, usize)> {
        let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
        let names = inside.strip_suffix('?').unwrap_or(inside);
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        };
        if !names.split('|').all(is_name) {
            return None;
        }
        let part = Part::Field { names, optional: inside.ends_with('?') };
        Some((part, inside.len() + 2))
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a str> {
        let names = |part| if let Part::Field { names, .. } = part { Some(names.split('|')) } else { None };
        self.parts.into_iter().filter_map(names).flatten()
    }

    /// The text with its fields put in, or `None` if an optional placeholder found none.
    pub fn fill(&self, fields: &Fields) -> Result<Option<String>> {
        let mut text = String::new();
        for part in &self.parts {
            match *part {
                Part::Text(literal) => text.push_str(literal),
                Part::Field { names, optional } => {
                    match names.split('|').find_map(|name| fields.text(name).transpose()).transpose()? {
                        Some(value) => text.push_str(&value),
                        None if optional => return Ok(None),
                        None => return Err(missing(names)),
                    }
                }
            }
        }
        Ok(Some(text))
    }
}

pub fn missing(names: &str) -> Error {
    Error::Invalid(format!("the payload has no field '{}', which its handler needs", names.replace('|', "' or '")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(template: &str) -> Result<Option<String>> {
        let fields = Fields::read(&br#"{"a":"x y","n":7,"none":null}"#[..], &["a", "n", "none"]).unwrap();
        Template::parse(template).fill(&fields)
    }

    #[test]
    fn fills_fields_and_leaves_other_braces_alone() {
        for (template, text) in [
            ("scope:{none|b|a}", "scope:x y"),
            ("{{a}} {{{n}}}", "{a} {7}"),
            ("${a} {print $1} {} {1}", "${a} {print $1} {} {1}"),
            (r#"{"k":{"n":{n}}}"#, r#"{"k":{"n":7}}"#),
        ] {
            assert_eq!(fill(template).unwrap().as_deref(), Some(text));
        }
        assert_eq!(fill("scope:{b?}").unwrap(), None);
        assert!(fill("{b|c}").unwrap_err().to_string().contains("'b' or 'c'"));
    }
}
