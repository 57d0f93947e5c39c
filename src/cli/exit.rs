//! How a subcommand ends.

use std::io;

use crate::model::Error;

/// An error that ends a subcommand. It wraps [`Error`] so that `?` also takes a failed write to stdout.
pub struct Failure(pub Error);

/// A subcommand's exit code.
pub type Exit = Result<u8, Failure>;
/// The result of writing to stdout.
pub type Printed = Result<(), Failure>;

/// Trying again later may work, and nothing was lost.
pub const TRY_LATER: u8 = 75;
/// `--max-wait` ran out.
pub const TIMED_OUT: u8 = 124;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(Error::Unusable(format!("cannot write the output: {error}")))
    }
}
