//! A consistent copy of a live queue.

use std::path::Path;

use crate::model::{Result, limits};
use crate::presence::Activity;
use crate::queue::Queue;

impl Queue {
    /// Writes an owner-only copy of the queue to `target` and `target.d`, which must not exist.
    ///
    /// The copy is the queue as of one instant, with its payloads and logs, and can be drained on its own. Work goes on meanwhile.
    pub fn backup(&self, target: impl AsRef<Path>) -> Result<()> {
        limits::check_file_name(target.as_ref())?;
        // From here on, payload files and inbox files are left in place, since the copy may still need them.
        self.presence.share(Activity::BackingUp)?;
        self.raise_flag();
        let copied = self.store.copy_to(target.as_ref());
        self.presence.give_up(Activity::BackingUp);
        copied.and(self.sweep())
    }
}
