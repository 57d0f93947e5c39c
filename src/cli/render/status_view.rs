//! What `status` shows to people.

use super::style::{ALERT, BOLD, colour_of, safe};
use super::table::{Table, clip, or_dash, title};
use crate::model::text::counted;
use crate::model::{Attempt, Result, Size, State};
use crate::queue::{Queue, QueueState, Summary, Tracker};

const ATTEMPTS_SHOWN: usize = 10;
const LOG_LINES_SHOWN: usize = 10;
const LOG_BYTES_READ: u64 = 4096;

/// The whole queue. Its sections are separated by blank lines.
pub fn summary(queue: &Queue, summary: &Summary) -> String {
    let mut sections = vec![overview(queue, summary)];
    if summary.counts.values().any(|count| *count > 0) {
        sections.push(lanes(summary));
    }
    for (heading, trackers, state) in [
        ("RUNNING*", &summary.running, State::Running),
        ("NEXT*", &summary.next, State::Pending),
        ("RECENT FAILURES*", &summary.recent_failures, State::Failed),
    ] {
        if !trackers.is_empty() {
            sections.push(jobs(heading, trackers, summary.counts[&state]));
        }
    }
    sections.join("\n")
}

fn overview(queue: &Queue, summary: &Summary) -> String {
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
    for alert in alerts(summary) {
        lines.push(format!("{ALERT}{}{ALERT:#}", safe(&alert)));
    }
    lines.join("\n") + "\n"
}

/// What keeps jobs from starting, now or soon.
fn alerts(summary: &Summary) -> Vec<String> {
    let mut alerts = summary.pauses.clone();
    alerts.extend_from_slice(&summary.stalled_clocks);
    for window in summary.windows.iter().filter(|window| !window.active) {
        alerts.push(format!("upgrade window {} stops claims at {}", window.id, window.starts_at.local()));
    }
    if summary.needs_dispatcher {
        let nobody = if summary.dispatchers == 0 { "no dispatcher is live" } else { "no dispatcher claims it" };
        alerts.push(format!("work is due and {nobody}; run `padq drain`"));
    }
    alerts
}

fn lanes(summary: &Summary) -> String {
    let mut table = Table::new(&["LANE", "PENDING#", "RUNNING#", "FAILED#", "CAP#"]);
    for (name, lane) in &summary.lanes {
        if lane.counts.values().any(|count| *count > 0) {
            let count = |state| lane.counts[&state];
            table.row(&[
                name,
                &count(State::Pending),
                &count(State::Running),
                &count(State::Failed),
                &or_dash(lane.cap),
            ]);
        }
    }
    table.render()
}

fn dispatchers(summary: &Summary) -> String {
    let live = counted(summary.dispatchers as u64, "dispatcher");
    match summary.dispatchers.saturating_sub(summary.claiming_dispatchers) {
        0 => live,
        1 => format!("{live} (1 claims no more)"),
        count => format!("{live} ({count} claim no more)"),
    }
}

/// The first jobs of one state, of which there are `total`.
fn jobs(heading: &str, trackers: &[Tracker], total: u64) -> String {
    let has_sources = trackers.iter().any(|tracker| tracker.source.is_some());
    let mut table = if has_sources {
        Table::new(&["ID#", heading, "SOURCE*", "STATUS*"])
    } else {
        Table::new(&["ID#", heading, "STATUS*"])
    };
    let mut message_above = String::new();
    for tracker in trackers {
        let message = short_message(tracker);
        // One long reason for ten jobs would fill a narrow screen.
        let is_repeated = tracker.state == State::Pending && message == message_above;
        let status = if is_repeated { "likewise" } else { &message };
        if has_sources {
            table.row(&[&tracker.id, &title(tracker), &or_dash(tracker.source.as_ref()), &status]);
        } else {
            table.row(&[&tracker.id, &title(tracker), &status]);
        }
        message_above = message;
    }
    match total.saturating_sub(trackers.len() as u64) {
        0 => table.render(),
        more => format!("{}and {more} more: `padq list --state {}`\n", table.render(), trackers[0].state),
    }
}

/// The message without its position and state, since the rows are in order and their heading says the state.
fn short_message(tracker: &Tracker) -> String {
    let message = match tracker.message.rsplit_once("; position ") {
        Some((message, _)) => message,
        None => &tracker.message,
    };
    with_percent(tracker, message.trim_start_matches("failed: "))
}

fn with_percent(tracker: &Tracker, message: &str) -> String {
    if tracker.state == State::Running && tracker.percent > 0 {
        format!("{}% {message}", tracker.percent)
    } else {
        message.into()
    }
}

/// One job, with its attempts and the end of its log.
pub fn job(queue: &Queue, tracker: &Tracker) -> Result<String> {
    let mut sections = vec![headline(tracker) + &facts(tracker)];
    let attempts = queue.attempts(tracker.id, ATTEMPTS_SHOWN)?;
    if !attempts.is_empty() {
        sections.push(attempts_table(&attempts));
    }
    let tail = queue.files().log_tail(tracker.id, tracker.attempts, LOG_BYTES_READ);
    if !tail.is_empty() {
        sections.push(end_of_log(tracker, &String::from_utf8_lossy(&tail)));
    }
    Ok(sections.join("\n"))
}

fn headline(tracker: &Tracker) -> String {
    let Tracker { id, state, .. } = *tracker;
    let colour = colour_of(state).bold();
    let message = with_percent(tracker, &tracker.message);
    let after_state = match message.strip_prefix(&state.to_string()) {
        Some(rest) => rest.to_owned(),
        None => format!(": {message}"),
    };
    format!("job {id} {colour}{state}{colour:#}{}\n", safe(&after_state))
}

fn facts(tracker: &Tracker) -> String {
    let kind = if tracker.subject.is_some() { "message" } else { "command" };
    let facts = [
        (kind, Some(clip(tracker.work(), 2000))),
        ("label", tracker.label.clone()),
        ("source", tracker.source.clone()),
        ("padlocks", padlocks(tracker)),
        ("lane", Some(format!("{}, priority {}", tracker.lane, tracker.priority))),
        ("payload", tracker.payload_bytes.map(|bytes| Size(bytes).to_string())),
        ("enqueued", Some(tracker.enqueued_at.local())),
        ("started", tracker.started_at.map(|time| time.local())),
        ("finished", tracker.finished_at.map(|time| time.local())),
    ];
    let mut text = String::new();
    for (name, value) in facts {
        if let Some(value) = value {
            text += &format!("  {name:<9} {}\n", safe(&value));
        }
    }
    text
}

fn padlocks(tracker: &Tracker) -> Option<String> {
    let mut names = Vec::new();
    for name in &tracker.locks {
        let mode = if tracker.shared_locks.contains(name) { " (shared)" } else { "" };
        names.push(format!("{name}{mode}"));
    }
    if tracker.exclusive {
        names.push("(exclusive)".into());
    }
    if names.is_empty() { None } else { Some(names.join(", ")) }
}

fn attempts_table(attempts: &[Attempt]) -> String {
    let mut table = Table::new(&["ATTEMPT#", "STARTED", "TOOK#", "OUTCOME", "DETAIL*"]);
    for attempt in attempts {
        let took = (attempt.finished_at - attempt.started_at).brief();
        let detail = or_dash(attempt.error.as_ref());
        table.row(&[&attempt.number, &attempt.started_at.local(), &took, &attempt.outcome, &detail]);
    }
    table.render()
}

fn end_of_log(tracker: &Tracker, tail: &str) -> String {
    let mut text = format!("{BOLD}END OF LOG{BOLD:#} (`padq logs {}` has all of it)\n", tracker.id);
    let hidden = tail.lines().count().saturating_sub(LOG_LINES_SHOWN);
    for line in tail.lines().skip(hidden) {
        let line = safe(&line.replace('\t', "    "));
        text += &format!("  {}\n", clip(line, 300));
    }
    text
}
