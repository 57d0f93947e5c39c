//! What `status` shows to people.

use super::output::{ALERT, BOLD, colour_of, safe};
use super::table::{Table, clip, or_dash, title};
use crate::model::text::counted;
use crate::model::{Result, Size, State};
use crate::queue::{Queue, QueueState, Summary, Tracker};

const ATTEMPTS_SHOWN: usize = 10;
const LOG_LINES_SHOWN: usize = 10;

pub fn summary(queue: &Queue, summary: &Summary) -> String {
    let count = |state| summary.counts[&state];
    let style = if summary.state == QueueState::Running { BOLD } else { ALERT.bold() };
    let counts: Vec<String> = summary.counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    let mut lines = vec![
        format!("Queue {}", safe(&queue.path().display())),
        format!(
            "{style}{}{style:#}, {}, parallel {}, {} in payload files",
            summary.state,
            dispatchers(summary),
            summary.parallel,
            Size(summary.payload_bytes)
        ),
        counts.join(", "),
    ];
    let coming = summary.windows.iter().filter(|window| !window.active);
    let coming =
        coming.map(|window| format!("upgrade window {} stops claims at {}", window.id, window.starts_at.local()));
    let nobody = if summary.dispatchers == 0 { "no dispatcher is live" } else { "no dispatcher claims it" };
    let idle = summary.needs_dispatcher.then(|| format!("work is due and {nobody}; run `padq drain`"));
    lines.extend(
        summary
            .pauses
            .iter()
            .chain(&summary.stalled_clocks)
            .cloned()
            .chain(coming)
            .chain(idle)
            .map(|alert| format!("{ALERT}{}{ALERT:#}", safe(&alert))),
    );
    let mut view = lines.join("\n") + "\n";

    let mut lanes = Table::new(&["LANE", "PENDING#", "RUNNING#", "FAILED#", "CAP#"]);
    for (name, lane) in summary.lanes.iter().filter(|(_, lane)| lane.counts.values().any(|count| *count > 0)) {
        let [pending, running, failed] =
            [State::Pending, State::Running, State::Failed].map(|state| lane.counts[&state]);
        lanes.row(&[name, &pending, &running, &failed, &or_dash(lane.cap)]);
    }
    if summary.counts.values().any(|count| *count > 0) {
        view = view + "\n" + &lanes.render();
    }
    for (heading, trackers, state) in [
        ("RUNNING*", &summary.running, State::Running),
        ("NEXT*", &summary.next, State::Pending),
        ("RECENT FAILURES*", &summary.recent_failures, State::Failed),
    ] {
        if !trackers.is_empty() {
            view = view + "\n" + &jobs(heading, trackers, count(state));
        }
    }
    view
}

fn dispatchers(summary: &Summary) -> String {
    let live = counted(summary.dispatchers as u64, "dispatcher");
    match summary.dispatchers.saturating_sub(summary.claiming_dispatchers) {
        0 => live,
        1 => format!("{live} (1 claims no more)"),
        resting => format!("{live} ({resting} claim no more)"),
    }
}

fn jobs(heading: &str, trackers: &[Tracker], total: u64) -> String {
    let has_sources = trackers.iter().any(|tracker| tracker.source.is_some());
    let mut table =
        Table::new(&[&["ID#", heading][..], if has_sources { &["SOURCE*"] } else { &[] }, &["STATUS*"]].concat());
    let mut above = String::new();
    for tracker in trackers {
        // The rows are in order already, and the heading says the state.
        let message =
            tracker.message.rsplit_once("; position ").map_or(tracker.message.as_str(), |(message, _)| message);
        let message = with_percent(tracker, message.trim_start_matches("failed: "));
        // One long reason for ten jobs would fill a narrow screen.
        let is_repeated = std::mem::replace(&mut above, message.clone()) == message && tracker.state == State::Pending;
        let message = if is_repeated { "likewise" } else { &message };
        match has_sources {
            true => table.row(&[&tracker.id, &title(tracker), &or_dash(tracker.source.as_ref()), &message]),
            false => table.row(&[&tracker.id, &title(tracker), &message]),
        }
    }
    match total.saturating_sub(trackers.len() as u64) {
        0 => table.render(),
        more => format!("{}and {more} more: `padq list --state {}`\n", table.render(), trackers[0].state),
    }
}

fn with_percent(tracker: &Tracker, message: &str) -> String {
    if tracker.state == State::Running && tracker.percent > 0 {
        format!("{}% {message}", tracker.percent)
    } else {
        message.into()
    }
}

pub fn job(queue: &Queue, tracker: &Tracker) -> Result<String> {
    let (id, state, colour) = (tracker.id, tracker.state, colour_of(tracker.state).bold());
    let message = with_percent(tracker, &tracker.message);
    let message = message.strip_prefix(&state.to_string()).map_or_else(|| format!(": {message}"), String::from);
    let mut view = format!("job {id} {colour}{state}{colour:#}{}\n", safe(&message));

    let padlock =
        |name: &String| if tracker.shared_locks.contains(name) { format!("{name} (shared)") } else { name.clone() };
    let padlocks: Vec<String> =
        tracker.locks.iter().map(padlock).chain(tracker.exclusive.then(|| "(exclusive)".into())).collect();
    let facts = [
        (if tracker.subject.is_some() { "message" } else { "command" }, Some(clip(tracker.work(), 2000))),
        ("label", tracker.label.clone()),
        ("source", tracker.source.clone()),
        ("padlocks", (!padlocks.is_empty()).then(|| padlocks.join(", "))),
        ("lane", Some(format!("{}, priority {}", tracker.lane, tracker.priority))),
        ("payload", tracker.payload_bytes.map(|bytes| Size(bytes).to_string())),
        ("enqueued", Some(tracker.enqueued_at.local())),
        ("started", tracker.started_at.map(|time| time.local())),
        ("finished", tracker.finished_at.map(|time| time.local())),
    ];
    view.extend(facts.iter().filter_map(|(name, value)| Some(format!("  {name:<9} {}\n", safe(value.as_ref()?)))));

    let attempts = queue.attempts(id, ATTEMPTS_SHOWN)?;
    let mut table = Table::new(&["ATTEMPT#", "STARTED", "TOOK#", "OUTCOME", "DETAIL*"]);
    for attempt in &attempts {
        let took = (attempt.finished_at - attempt.started_at).brief();
        table.row(&[
            &attempt.number,
            &attempt.started_at.local(),
            &took,
            &attempt.outcome,
            &or_dash(attempt.error.as_ref()),
        ]);
    }
    if !attempts.is_empty() {
        view = view + "\n" + &table.render();
    }

    let tail = queue.files().log_tail(id, tracker.attempts, 4096);
    let tail = String::from_utf8_lossy(&tail);
    let lines: Vec<&str> = tail.lines().collect();
    if !lines.is_empty() {
        view += &format!("\n{BOLD}END OF LOG{BOLD:#} (`padq logs {id}` has all of it)\n");
        let last = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
        view.extend(last.iter().map(|line| format!("  {}\n", clip(safe(&line.replace('\t', "    ")), 300))));
    }
    Ok(view)
}
