-- Format 2.

-- payload_hash  XXH3 of the payload; NULL for one that format 1 stored
-- nice          the nice value of a command's enqueuer
ALTER TABLE jobs ADD COLUMN payload_hash INTEGER;
ALTER TABLE jobs ADD COLUMN nice INTEGER;

-- boot             the boot of the machine in which it was claimed, if its owner could tell
-- signals          the signals file in which its process is noted; NULL in format 1 and in a backup
-- terminated_at    when it was sent TERM as an orphan, so that any process can send the KILL
-- handler_changed  its message gets its padlocks anew before a retry
ALTER TABLE running ADD COLUMN boot INTEGER;
ALTER TABLE running ADD COLUMN signals INTEGER;
ALTER TABLE running ADD COLUMN terminated_at INTEGER;
ALTER TABLE running ADD COLUMN handler_changed INTEGER NOT NULL DEFAULT 0;

-- delivery  tells an inbox file from a later one with the same name, time and bytes; NULL if that cannot be told
ALTER TABLE imports ADD COLUMN delivery INTEGER;

-- Failures that nobody has reported yet, as JSON: see `JobEvent`. A row may outlive its job.
-- reporter  the drain that is about to; since: when it became that drain's
CREATE TABLE unreported (job INTEGER PRIMARY KEY, reporter INTEGER, since INTEGER NOT NULL, event TEXT NOT NULL);

-- Dependents that follow a newer job, because that has replaced their parent. Only these can be part of a cycle.
CREATE INDEX followers ON dependencies (parent) WHERE child < parent;

-- A job keeps its `key` for as long as it could run again, so that it can be replaced. Many failed jobs may have one
-- key, and `attempts` finds the job that has not started without passing them.
DROP INDEX keyed;
CREATE INDEX keyed ON jobs (key, attempts) WHERE key IS NOT NULL;

-- The path under which the queue was last opened, in one row at most: see `last_commit`.
CREATE TABLE home (id INTEGER PRIMARY KEY CHECK (id = 1), path BLOB NOT NULL);

-- The queue's identity: see `Tally::QueueId`.
INSERT INTO tallies (name, value) VALUES (10, random() & 0x7fffffffffffffff);

-- How far down its line the units of a counted padlock reach: see `Cutoff`. One that nobody takes has no row.
CREATE TABLE cutoffs (line TEXT PRIMARY KEY, units INTEGER NOT NULL, last_turn INTEGER NOT NULL) WITHOUT ROWID;

-- The units go to the first jobs in each line that do not share it, which is mode 0.
INSERT INTO cutoffs (line, units, last_turn)
WITH counted (line, capacity) AS (
  SELECT 'p' || locks.key, locks.value FROM settings, json_each(settings.content, '$.locks') AS locks
  WHERE locks.value > 1
), takers (line, capacity, turn, place) AS (
  SELECT line, capacity, turn, row_number() OVER (PARTITION BY line ORDER BY turn)
  FROM counted CROSS JOIN lines USING (line) WHERE mode = 0
)
SELECT line, count(*), max(turn) FROM takers WHERE place <= capacity GROUP BY line;

-- The job that waits on behalf of a `Group` in one lane. The others are parked on `wait_list`.
-- Jobs from format 1 are in no group, which is sound: each joins one when it is next parked.
CREATE TABLE leaders (turn INTEGER PRIMARY KEY, wait_list TEXT NOT NULL, lane INTEGER NOT NULL, UNIQUE (wait_list, lane));

-- units  the numbers that it holds of its padlocks, as JSON: see `Unit`. NULL if it has none.
ALTER TABLE running ADD COLUMN units TEXT;

-- The columns have the names that the code and the manual use.
ALTER TABLE jobs RENAME COLUMN bench TO parked_on;
ALTER TABLE jobs RENAME COLUMN host TO enclosing_job;
ALTER TABLE running RENAME COLUMN seat TO record;
ALTER TABLE clocks RENAME COLUMN hands TO state;
DROP INDEX benched;
CREATE INDEX parked ON jobs (parked_on, lane, turn) WHERE parked_on IS NOT NULL;
