//! Names for the numbers and columns in SQL.
//!
//! The numbers go into the text of a query, not into parameters. Only then can SQLite use a partial index.

use const_format::formatcp;

use crate::model::{Scope, Stage};

pub const READY: u8 = Stage::Ready as u8;
pub const RUNNING: u8 = Stage::Running as u8;
pub const FAILED: u8 = Stage::Failed as u8;
pub const SUCCEEDED: u8 = Stage::Succeeded as u8;
pub const CANCELLED: u8 = Stage::Cancelled as u8;

// These are spelled as the conditions of the schema's partial indexes are.
pub const IS_PENDING: &str = formatcp!("stage < {RUNNING}");
pub const IS_UNFINISHED: &str = formatcp!("stage <= {RUNNING}");
pub const IS_FINISHED: &str = formatcp!("stage > {RUNNING}");

pub const WINDOW_SCOPE: u8 = Scope::Window as u8;
pub const SOURCE_SCOPE: u8 = Scope::Source as u8;
pub const FAILURE_SCOPE: u8 = Scope::Failure as u8;
pub const JOB_SCOPE: u8 = Scope::Job as u8;

/// Defines `COLUMNS` for a `SELECT`, and `Column` with the position of each. Looking a column up by its name would
/// cost more than reading it.
macro_rules! columns {
    ($first:ident $(, $column:ident)* $(,)?) => {
        const COLUMNS: &str = concat!(stringify!($first) $(, ", ", stringify!($column))*);

        #[allow(non_camel_case_types)]
        enum Column { $first $(, $column)* }

        impl Column {
            fn of<T: rusqlite::types::FromSql>(self, row: &rusqlite::Row<'_>) -> rusqlite::Result<T> {
                row.get(self as usize)
            }
        }
    };
}

/// Runs an `INSERT` in which each column stands beside its value.
///
/// A column after `;` gets a constant, which spares binding it for each row.
///
/// With `OR FAIL` SQLite keeps no journal to undo one statement. An error undoes the whole transaction anyway.
macro_rules! insert {
    ($tx:expr, $table:ident { $first:ident: $first_value:expr $(, $column:ident: $value:expr)* $(; $($fixed:ident: $constant:literal),+)? $(,)? }) => {
        $tx.run(
            concat!(
                "INSERT OR FAIL INTO ", stringify!($table), " (", stringify!($first) $(, ", ", stringify!($column))*
                $($(, ", ", stringify!($fixed))+)?,
                ") VALUES (:", stringify!($first) $(, ", :", stringify!($column))* $($(, ", ", $constant)+)?, ")"
            ),
            rusqlite::params![$first_value $(, $value)*],
        )
    };
}

/// Runs an `UPDATE` of the row that the first column names.
macro_rules! update {
    ($tx:expr, $table:ident { $key:ident: $key_value:expr, $first:ident: $first_value:expr $(, $column:ident: $value:expr)* $(,)? }) => {
        $tx.run(
            concat!(
                "UPDATE OR FAIL ", stringify!($table), " SET ", stringify!($first), " = ?"
                $(, ", ", stringify!($column), " = ?")*, " WHERE ", stringify!($key), " = ?"
            ),
            rusqlite::params![$first_value $(, $value)*, $key_value],
        )
    };
}

pub(super) use {columns, insert, update};
