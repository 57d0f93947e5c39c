use serde::{Deserialize, Serialize};

use super::{Error, Result, Span};

/// How the wait grows from one retry to the next.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::FromRepr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[repr(u8)]
pub enum Backoff {
    /// The retry's number times the delay.
    #[default]
    Linear = 0,
    /// The delay doubles each time, up to an hour.
    Exponential = 1,
}

impl Backoff {
    /// The wait before retry number `retry`, which counts from 1.
    pub(crate) fn wait(self, delay: Span, retry: u32) -> Span {
        match self {
            Self::Linear => delay.times(retry.into()),
            Self::Exponential => delay.times(1 << (retry - 1).min(40)).min(Span::seconds(3600)),
        }
    }
}

/// What happens when an attempt runs long or fails. What is unset comes from the handler, then from the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// Stop an attempt that runs longer than this.
    pub timeout: Option<Span>,
    /// How many more attempts follow a failed first one.
    pub retries: Option<u32>,
    /// The wait before the first retry.
    pub retry_delay: Option<Span>,
    /// How that wait grows.
    pub backoff: Option<Backoff>,
    /// If the job fails for good, its source waits until it is replayed or cancelled.
    pub hold_on_failure: bool,
}

impl Policy {
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            timeout: self.timeout.or(other.timeout),
            retries: self.retries.or(other.retries),
            retry_delay: self.retry_delay.or(other.retry_delay),
            backoff: self.backoff.or(other.backoff),
            hold_on_failure: self.hold_on_failure || other.hold_on_failure,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.timeout == Some(Span::ZERO) {
            return Err(Error::Invalid(
                "a timeout of zero would stop the job at once; leave it out for no limit".into(),
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_grow_as_documented() {
        let waits = |backoff: Backoff| [1, 2, 3, 1000].map(|retry| backoff.wait(Span::millis(100), retry));
        assert_eq!(waits(Backoff::Linear), [100, 200, 300, 100_000].map(Span::millis));
        assert_eq!(waits(Backoff::Exponential), [100, 200, 400, 3_600_000].map(Span::millis));
    }
}
