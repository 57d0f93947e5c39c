use std::fmt;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// A number of bytes. In configuration it reads `3000`, `"500MB"` or `"512000KiB"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Size(pub u64);

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a size in whole bytes or with its unit, such as 3000, \"500MB\" or \"512000KiB\""
)]
enum Written {
    Bytes(u64),
    Text(String),
}

impl TryFrom<Written> for Size {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Bytes(bytes) => Ok(Self(bytes)),
            Written::Text(text) => match text.parse::<ByteSize>() {
                Ok(size) if i64::try_from(size.as_u64()).is_ok() => Ok(Self(size.as_u64())),
                _ => Err(format!("'{text}' is not a size; write one such as 500MB or 512000KiB")),
            },
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ByteSize(self.0).fmt(f)
    }
}
