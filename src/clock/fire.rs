//! Turning one quantum into jobs.

use std::ops::Range;

use super::track::{Clock, Track};
use crate::model::{Argv, ClockSettings, EventSpan, Firing, Job, Need, Result, Rule, Span, Time};
use crate::queue::Step;

/// A track that fires, and where in the quantum's order.
struct Shot {
    /// A scheduled time comes before a batch of the same instant, which it does not see.
    order: (Time, Option<i64>),
    track: usize,
    events: EventSpan,
}

impl Step<'_> {
    pub(super) fn fire(&mut self, clock: &Clock<'_>, tracks: &[Track<'_>], quantum: Range<Time>) -> Result<()> {
        let in_order = clock.settings.in_order;
        let mut shots = Vec::new();
        for (index, track) in tracks.iter().enumerate() {
            let Some(first) = clock.next(&self.tx, track, quantum.end)? else { continue };
            let mut shoot =
                |order, times, batch| shots.push(Shot { order, track: index, events: EventSpan { times, batch } });
            let times = clock.cursor(track).max(quantum.start)..quantum.end;
            match (&track.schedule, in_order) {
                (None, true) => self.tx.each_batch(clock.name, &times, |at, ids| {
                    shoot((at, Some(ids.start)), at..at + Span::millis(1), Some(ids));
                    Ok(true)
                })?,
                (Some(_), true) => shoot((first, None), quantum.start..first, None),
                (None, false) => shoot((quantum.start, None), times, None),
                (Some(_), false) => shoot((quantum.start, None), quantum.clone(), None),
            }
        }
        shots.sort_by_key(|shot| (shot.order, shot.track));

        // Order within a source holds only within a priority, and an urgent rule needs those before it done anyway.
        let rules = |shot: &Shot| tracks[shot.track].rules.iter().map(|(_, rule)| *rule);
        let priority = shots.iter().flat_map(rules).map(|rule| rule.priority.unwrap_or(0)).max().unwrap_or(0);
        for shot in &shots {
            for rule in rules(shot) {
                let firing = Firing {
                    clock: clock.name.into(),
                    quantum: quantum.clone(),
                    events: shot.events.clone(),
                    clean_env: rule.clean_env,
                };
                self.enqueue_firing(rule, priority, &firing)?;
            }
        }
        Ok(())
    }

    fn enqueue_firing(&self, rule: &Rule, priority: i32, firing: &Firing) -> Result<()> {
        let mut job = Job {
            command: Some(Argv::new(rule.command.words())?),
            label: rule.label.clone(),
            source: Some(ClockSettings::source(&firing.clock)),
            needs: Need::list(&rule.locks, &rule.shared_locks, rule.exclusive),
            priority,
            lane: rule.lane.unwrap_or_default(),
            lane_is_fixed: rule.lane.is_some(),
            policy: rule.policy(),
            not_before: rule.delay.map(|delay| self.now + delay),
            expires_at: rule.expire.map(|expire| self.now + expire),
            overrides: Some(self.tx.keep_environment(&rule.overrides().encode()?)?),
            ..Job::default()
        };
        job.choose_lane();
        self.christen(&mut job)?;
        self.tx.insert_firing(job.id, firing)?;
        self.insert(&mut job)
    }
}
