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

-- The queue's identity: see `Tally::QueueId`.
INSERT INTO tallies (name, value) VALUES (10, random() & 0x7fffffffffffffff);
