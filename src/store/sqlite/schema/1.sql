-- Format 1. Times and spans are microseconds. A `turn` is a place in the start order: see `Turn`.
-- Every process parses the schema as it starts, so comments stand between the statements, which are not stored.

-- id           rises and is never reused
-- stage        see `Stage`: up to 8 is pending, 9 running, 10 failed, 11 succeeded, 12 cancelled
-- bench        the line whose wake-ups it waits for or passes on
-- not_before   when its delay, retry wait, cool-down or outage back-off ends; cleared then
-- expires_at, caller, key, fingerprint   matter until it first starts, and are cleared then
-- caller       the process without which it is cancelled
-- environment, overrides   cleared when it can no longer run or be replayed
-- failures     retries used since it was enqueued or replayed; outages: outages in a row
-- preview      failures of its preview so far, or -1 when that is done and it waits for earlier ones
-- needs        its padlocks and the instance mutex: NUL, line, NUL, a digit for the mode and origin
-- note         why it was cancelled, or failed without an attempt
-- command      its arguments, each closed by a NUL
-- has_parents  it may have rows in `dependencies`; on a cancelled job, that a replay can bring it back
-- host         the job inside which this `run` was called
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, lane INTEGER NOT NULL, turn INTEGER NOT NULL, bench TEXT,
  not_before INTEGER, expires_at INTEGER, caller INTEGER, key TEXT, fingerprint INTEGER,
  environment INTEGER, overrides INTEGER, attempts INTEGER NOT NULL, failures INTEGER NOT NULL,
  outages INTEGER NOT NULL, preview INTEGER, has_cooled INTEGER NOT NULL, priority INTEGER NOT NULL,
  source TEXT, needs BLOB, note TEXT, started_at INTEGER, finished_at INTEGER, enqueued_at INTEGER NOT NULL,
  subject TEXT, label TEXT, payload_size INTEGER, payload_file TEXT, lane_is_fixed INTEGER NOT NULL,
  has_parents INTEGER NOT NULL, host INTEGER, while_paused INTEGER NOT NULL, timeout INTEGER, retries INTEGER,
  retry_delay INTEGER, backoff INTEGER, hold_on_failure INTEGER NOT NULL, details TEXT, command BLOB,
  CONSTRAINT finished_jobs_say_when CHECK ((stage > 9) = (finished_at IS NOT NULL)),
  CONSTRAINT parked_jobs_have_a_bench CHECK (stage != 1 OR bench IS NOT NULL),
  CONSTRAINT timed_jobs_have_a_time CHECK (stage = 12 OR (stage BETWEEN 5 AND 8) = (not_before IS NOT NULL))
);

-- Stage 0 of this is the ready index, from which claims take. The rest gives positions and the head of the backlog.
CREATE INDEX pending ON jobs (stage, lane, turn) WHERE stage < 9;
CREATE INDEX benched ON jobs (bench, lane, turn) WHERE bench IS NOT NULL;
CREATE INDEX sourced ON jobs (source, turn) WHERE source IS NOT NULL AND stage <= 9;
CREATE INDEX timed ON jobs (stage, not_before) WHERE not_before IS NOT NULL;
CREATE INDEX expiring ON jobs (expires_at) WHERE expires_at IS NOT NULL AND stage < 9;
CREATE INDEX called ON jobs (caller) WHERE caller IS NOT NULL;
CREATE INDEX keyed ON jobs (key) WHERE key IS NOT NULL;
CREATE INDEX finished ON jobs (stage, finished_at) WHERE stage > 9;
CREATE INDEX filed ON jobs (payload_file) WHERE payload_file IS NOT NULL;

-- Counts and totals, kept so that nobody has to scan for them. `tallies.rs` names the rows.
CREATE TABLE tallies (name INTEGER PRIMARY KEY, value INTEGER NOT NULL CONSTRAINT never_negative CHECK (value >= 0));

-- Holders and waiters of padlocks, sources and the instance mutex. Holders have turns before all waiters.
CREATE TABLE lines (line TEXT, mode INTEGER, turn INTEGER, PRIMARY KEY (line, mode, turn)) WITHOUT ROWID;

CREATE TABLE running (
  job INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, lane INTEGER NOT NULL, owner INTEGER NOT NULL,
  seat INTEGER NOT NULL, started_at INTEGER NOT NULL, deadline INTEGER,
  stop_requested INTEGER NOT NULL, percent INTEGER NOT NULL, progress TEXT
);

CREATE TABLE attempts (
  job INTEGER, number INTEGER, outcome INTEGER NOT NULL, exit_code INTEGER, error TEXT, percent INTEGER NOT NULL,
  started_at INTEGER NOT NULL, finished_at INTEGER NOT NULL, PRIMARY KEY (job, number)
) WITHOUT ROWID;

-- Only those not met yet: a row goes when its parent succeeds, or when its child can never run.
CREATE TABLE dependencies (child INTEGER, parent INTEGER, PRIMARY KEY (child, parent)) WITHOUT ROWID;
CREATE INDEX dependents ON dependencies (parent);

-- The last job to succeed in each source and priority. It outlives pruning, so a replay knows it was overtaken.
CREATE TABLE successes (source TEXT, priority INTEGER, job INTEGER NOT NULL, PRIMARY KEY (source, priority)) WITHOUT ROWID;

-- `source` is never itself an alias, so a look-up is one step.
CREATE TABLE aliases (alias TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX aliased ON aliases (source);

-- Pauses, upgrade windows and holds: see `Pause`.
CREATE TABLE pauses (
  scope INTEGER, target TEXT, job INTEGER, reason TEXT, starts_at INTEGER NOT NULL, ends_at INTEGER,
  upgrade_at INTEGER, PRIMARY KEY (scope, target, job)
) WITHOUT ROWID;
CREATE INDEX ending ON pauses (ends_at) WHERE ends_at IS NOT NULL;

-- Secrets are written once and never moved: the count that changes lives apart from them.
CREATE TABLE environments (id INTEGER PRIMARY KEY, padding BLOB NOT NULL, content BLOB NOT NULL);
CREATE TABLE environment_users (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL, users INTEGER NOT NULL);
CREATE INDEX hashed ON environment_users (hash);

-- Payloads under `inline_limit`.
CREATE TABLE payloads (job INTEGER PRIMARY KEY, content BLOB NOT NULL);

-- Payloads still to be written to `copy_dir` or `failure_dir`. A job keeps its payload while it has a row here.
CREATE TABLE copies (job INTEGER, is_failure INTEGER, PRIMARY KEY (job, is_failure)) WITHOUT ROWID;

-- The configuration, as JSON. Without a row the defaults hold.
CREATE TABLE settings (id INTEGER PRIMARY KEY, content TEXT NOT NULL);

-- What has been imported, by a hash of where it came from. A row outlives its job, so nothing is imported twice.
CREATE TABLE imports (origin BLOB PRIMARY KEY, job INTEGER NOT NULL) WITHOUT ROWID;

-- How far each clock has come, as JSON: see `Hands`.
CREATE TABLE clocks (name TEXT PRIMARY KEY, hands TEXT NOT NULL) WITHOUT ROWID;

-- Within one clock, ids and times of batches rise together. A batch's events have consecutive ids.
CREATE TABLE batches (
  clock TEXT, at INTEGER, first_event INTEGER, last_event INTEGER NOT NULL, PRIMARY KEY (clock, at, first_event)
) WITHOUT ROWID;
CREATE TABLE events (id INTEGER PRIMARY KEY, payload TEXT NOT NULL);

-- The firings that can still run or be replayed, as JSON: see `Firing`. Their events are not pruned.
CREATE TABLE firings (job INTEGER PRIMARY KEY, clock TEXT NOT NULL, since INTEGER NOT NULL, firing TEXT NOT NULL);

-- What clocks did not fire, as JSON: see `Skip`.
CREATE TABLE skips (id INTEGER PRIMARY KEY, clock TEXT NOT NULL, at INTEGER NOT NULL, skip TEXT NOT NULL);
