//! How the model's types are stored.

use std::fmt::Debug;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::{
    Argv, Backoff, BootId, EnvironmentId, JobId, Lane, Line, Mode, Need, Origin, Outcome, Preview, Scope, SignalsId,
    Span, Stage, Time, Token, Turn,
};

macro_rules! stored_as_inner {
    ($($type:ident),*) => {$(
        impl ToSql for $type {
            fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(assign)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map($type)
            }
        }
    )*};
}

macro_rules! stored_as_number {
    ($($type:ident),*) => {$(
        impl ToSql for $type {
            fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                (*self as u8).to_sql(assign)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let number = u8::column_result(value)?;
                Self::from_repr(number).ok_or(FromSqlError::OutOfRange(number.into()))
            }
        }
    )*};
}

stored_as_inner!(Argv, BootId, EnvironmentId, JobId, Line, Origin, SignalsId, Span, Time, Token, Turn);
stored_as_number!(Backoff, Lane, Mode, Outcome, Scope, Stage);

impl ToSql for Preview {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        assign.assign_int(if let Self::Wanted { failures } = *self { failures.into() } else { -1 })
    }
}

impl FromSql for Preview {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(u32::try_from(value.as_i64()?).map_or(Self::Done, |failures| Self::Wanted { failures }))
    }
}

/// A line as it appears in the `needs` column, where a filter can find it with `instr`.
pub fn framed(line: &Line) -> Vec<u8> {
    [b"\0", line.0.as_bytes(), b"\0"].concat()
}

pub fn encode_needs(needs: &[Need]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for need in needs {
        bytes.extend(framed(&need.line));
        bytes.push(b'0' + need.mode as u8 + 2 * u8::from(need.derived));
    }
    if needs.is_empty() { None } else { Some(bytes) }
}

pub struct Needs(pub Vec<Need>);

impl FromSql for Needs {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = str::from_utf8(value.as_blob_or_null()?.unwrap_or_default()).map_err(FromSqlError::other)?;
        let mut parts = text.split('\0').skip(1);
        let mut needs = Vec::new();
        while let (Some(line), Some(digit)) = (parts.next(), parts.next()) {
            let mode = if matches!(digit, "1" | "3") { Mode::Shared } else { Mode::Exclusive };
            needs.push(Need { line: Line(line.into()), mode, derived: matches!(digit, "2" | "3") });
        }
        Ok(Self(needs))
    }
}

/// A value that is stored as JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize + Debug> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .to_sql(assign)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
