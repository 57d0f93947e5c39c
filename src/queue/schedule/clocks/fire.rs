//! Turning one quantum into jobs.

use std::ops::Range;

use super::track::{Clock, Track};
use crate::model::{Argv, ClockSettings, EventSpan, Firing, Job, Need, Result, Rule, Span, Time};
use crate::queue::transaction::Transaction;

/// A track that fires, and the events that its rules get.
struct Delivery<'a> {
    track: &'a Track<'a>,
    events: EventSpan,
}

impl Transaction<'_> {
    pub(super) fn fire(&mut self, clock: &mut Clock<'_>, tracks: &[Track<'_>], quantum: Range<Time>) -> Result<()> {
        let mut deliveries = self.event_deliveries(clock, tracks, &quantum)?;
        for track in tracks {
            if track.is_scheduled() && clock.next(&self.store, track)? == Some(quantum.end) {
                let times = clock.unseen_since(track)..quantum.end;
                deliveries.push(Delivery { track, events: EventSpan { times, batch: None } });
                clock.state.unseen_since.insert(track.key.clone(), quantum.end);
                // The next quantum starts at this very time, which must not fall due again.
                clock.state.ahead.insert(track.key.clone(), quantum.end + Span::millis(1));
            }
        }

        // Order within a source holds only within a priority, and an urgent rule needs those before it done anyway.
        let rules = deliveries.iter().flat_map(|delivery| &delivery.track.rules);
        let priority = rules.map(|named| named.rule.priority.unwrap_or(0)).max().unwrap_or(0);
        for delivery in &deliveries {
            for named in &delivery.track.rules {
                let firing = Firing {
                    clock: clock.name.into(),
                    quantum: quantum.clone(),
                    events: delivery.events.clone(),
                    clean_env: named.rule.clean_env,
                    rule: Some(named.name.clone()),
                };
                self.enqueue_firing(named.rule, priority, &firing)?;
            }
        }
        Ok(())
    }

    /// What the event rules get in this quantum, in the order in which they fire.
    fn event_deliveries<'a>(
        &self,
        clock: &Clock<'_>,
        tracks: &'a [Track<'a>],
        quantum: &Range<Time>,
    ) -> Result<Vec<Delivery<'a>>> {
        let mut deliveries = Vec::new();
        for track in tracks.iter().filter(|track| !track.is_scheduled()) {
            let times = clock.cursor(track).max(quantum.start)..quantum.end;
            if clock.settings.in_order {
                self.store.each_batch(clock.name, &times, |at, ids| {
                    let events = EventSpan { times: at..at + Span::millis(1), batch: Some(ids) };
                    deliveries.push(Delivery { track, events });
                    Ok(true)
                })?;
            } else if self.store.first_batch(clock.name, &times)?.is_some() {
                deliveries.push(Delivery { track, events: EventSpan { times, batch: None } });
            }
        }
        // The sort is stable, so the chronicle stays first for each batch.
        deliveries.sort_by_key(|delivery| delivery.events.batch.as_ref().map(|ids| ids.start));
        Ok(deliveries)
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
            overrides: Some(self.store.keep_environment(&rule.overrides().encode()?)?),
            ..Job::default()
        };
        job.choose_lane();
        self.assign_id(&mut job)?;
        self.store.insert_firing(job.id, firing)?;
        self.insert(&mut job)
    }
}
