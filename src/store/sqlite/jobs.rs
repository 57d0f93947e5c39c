//! Whole jobs, in and out.

use rusqlite::{Row, params};

use super::tallies::Tally;
use super::transaction::Tx;
use super::values::{Needs, encode_needs};
use crate::model::{Job, JobId, Lane, Policy, Result, Stage, StoredPayload, Time, Token};

impl Tx<'_> {
    pub fn find_job(&self, id: JobId) -> Result<Option<Job>> {
        self.first("SELECT * FROM jobs WHERE id = ?", [id], read_job)
    }

    pub fn job(&self, id: JobId) -> Result<Job> {
        self.find_job(id)?.ok_or_else(|| id.unknown())
    }

    /// The first jobs, in any stage, whose ids lie strictly between these two.
    pub fn jobs_between(&self, after: JobId, before: JobId, limit: usize) -> Result<Vec<Job>> {
        self.first_rows("SELECT * FROM jobs WHERE id > ? AND id < ? ORDER BY id", (after, before), read_job, limit)
    }

    pub fn stage_of(&self, id: JobId) -> Result<Option<Stage>> {
        self.value("SELECT stage FROM jobs WHERE id = ?", [id])
    }

    pub fn next_job_id(&self) -> JobId {
        JobId(self.add_to(Tally::LastJob, 1))
    }

    /// What [`Self::next_job_id`] will give.
    pub fn upcoming_job_id(&self) -> JobId {
        JobId(self.tally(Tally::LastJob) + 1)
    }

    pub fn insert_job(&self, job: &Job) -> Result<()> {
        let (policy, payload) = (&job.policy, job.payload.as_ref());
        let payload_hash = payload.and_then(|payload| payload.hash).map(u64::cast_signed);
        #[rustfmt::skip]
        let values = params![
            job.id, job.stage, job.lane, job.turn, job.parked_on,
            job.not_before, job.expires_at, job.caller, job.key, job.fingerprint,
            job.environment, job.overrides, job.preview, job.has_cooled, job.priority,
            job.source, encode_needs(&job.needs), job.note, job.finished_at, job.enqueued_at,
            job.subject, job.label, payload.map(|payload| payload.size), payload.and_then(|payload| payload.file.as_ref()),
            job.lane_is_fixed, job.has_parents, job.enclosing_job, job.while_paused, policy.timeout, policy.retries,
            policy.retry_delay, policy.backoff, policy.hold_on_failure, job.details, job.command,
            payload_hash, job.nice,
        ];
        // With OR FAIL SQLite keeps no journal to undo one statement; an error undoes the whole transaction anyway.
        self.run(
            "INSERT OR FAIL INTO jobs (
               id, stage, lane, turn, parked_on,
               not_before, expires_at, caller, key, fingerprint,
               environment, overrides, preview, has_cooled, priority,
               source, needs, note, finished_at, enqueued_at,
               subject, label, payload_size, payload_file,
               lane_is_fixed, has_parents, enclosing_job, while_paused, timeout, retries,
               retry_delay, backoff, hold_on_failure, details, command,
               payload_hash, nice,
               attempts, failures, outages
             ) VALUES (?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?, ?,?,?,?, ?,?,?,?,?,?, ?,?,?,?,?, ?,?, 0,0,0)",
            values,
        )?;
        self.account(job, job.stage, job.lane, 1);
        Ok(())
    }

    /// Stores what scheduling changes. `was` is the stage and lane that are stored now.
    pub fn update_job(&self, job: &Job, was: (Stage, Lane)) -> Result<()> {
        #[rustfmt::skip]
        let values = params![
            job.id, job.stage, job.lane, job.turn, job.parked_on, job.not_before, job.expires_at, job.caller, job.key,
            job.fingerprint, job.environment, job.overrides, job.attempts, job.failures, job.outages, job.preview,
            job.has_cooled, job.priority, job.source, encode_needs(&job.needs), job.note, job.started_at, job.finished_at,
            job.has_parents, job.enclosing_job,
        ];
        self.run(
            "UPDATE OR FAIL jobs SET stage = ?2, lane = ?3, turn = ?4, parked_on = ?5, not_before = ?6, expires_at = ?7,
             caller = ?8, key = ?9, fingerprint = ?10, environment = ?11, overrides = ?12, attempts = ?13,
             failures = ?14, outages = ?15, preview = ?16, has_cooled = ?17, priority = ?18, source = ?19,
             needs = ?20, note = ?21, started_at = ?22, finished_at = ?23, has_parents = ?24, enclosing_job = ?25 WHERE id = ?1",
            values,
        )?;
        self.account(job, was.0, was.1, -1);
        self.account(job, job.stage, job.lane, 1);
        Ok(())
    }

    /// Turns a parked job into a ready one.
    pub fn wake_job(&self, id: JobId, lane: Lane) -> Result<()> {
        self.run("UPDATE OR FAIL jobs SET stage = 0 WHERE id = ?", [id])?;
        self.add_to_count(Stage::Parked, lane, -1);
        self.add_to_count(Stage::Ready, lane, 1);
        Ok(())
    }

    pub fn delete_job(&self, job: &Job) -> Result<()> {
        self.run("DELETE FROM jobs WHERE id = ?", [job.id])?;
        self.run("DELETE FROM attempts WHERE job = ?", [job.id])?;
        self.account(job, job.stage, job.lane, -1);
        Ok(())
    }

    fn account(&self, job: &Job, stage: Stage, lane: Lane, sign: i64) {
        self.add_to_count(stage, lane, sign);
        if !stage.is_finished() {
            self.add_to(Tally::PayloadBytes, sign * job.filed_bytes() as i64);
        }
    }

    /// These are unfinished, or can be replayed.
    pub fn jobs_with_key(&self, key: &str) -> Result<Vec<JobId>> {
        self.values("SELECT id FROM jobs INDEXED BY keyed WHERE key = ? ORDER BY id", [key])
    }

    /// The pending job that has this key and has not started.
    pub fn key_holder(&self, key: &str) -> Result<Option<JobId>> {
        self.value("SELECT id FROM jobs INDEXED BY keyed WHERE key = ? AND attempts = 0 AND finished_at IS NULL", [key])
    }

    /// Each process on which unstarted jobs depend, once.
    pub fn callers(&self) -> Result<Vec<Token>> {
        let mut callers = Vec::new();
        let sql = "SELECT caller FROM jobs INDEXED BY called WHERE caller > ? ORDER BY caller";
        while let Some(caller) = self.value(sql, [callers.last().unwrap_or(&Token(-1))])? {
            callers.push(caller);
        }
        Ok(callers)
    }

    pub fn jobs_of_caller(&self, caller: Token) -> Result<Vec<JobId>> {
        self.values("SELECT id FROM jobs INDEXED BY called WHERE caller = ?", [caller])
    }

    pub fn expired(&self, now: Time, limit: usize) -> Result<Vec<JobId>> {
        self.some("SELECT id FROM jobs INDEXED BY expiring WHERE stage < 9 AND expires_at <= ?", [now], limit)
    }

    pub fn next_expiry(&self) -> Result<Option<Time>> {
        self.value(
            "SELECT expires_at FROM jobs INDEXED BY expiring WHERE stage < 9 AND expires_at IS NOT NULL ORDER BY 1",
            [],
        )
    }
}

fn read_job(row: &Row<'_>) -> rusqlite::Result<Job> {
    let file = row.get(27)?;
    let hash = row.get::<_, Option<i64>>(39)?.map(i64::cast_unsigned);
    Ok(Job {
        id: row.get(0)?,
        stage: row.get(1)?,
        lane: row.get(2)?,
        turn: row.get(3)?,
        parked_on: row.get(4)?,
        not_before: row.get(5)?,
        expires_at: row.get(6)?,
        caller: row.get(7)?,
        key: row.get(8)?,
        fingerprint: row.get(9)?,
        environment: row.get(10)?,
        overrides: row.get(11)?,
        attempts: row.get(12)?,
        failures: row.get(13)?,
        outages: row.get(14)?,
        preview: row.get(15)?,
        has_cooled: row.get(16)?,
        priority: row.get(17)?,
        source: row.get(18)?,
        needs: row.get::<_, Needs>(19)?.0,
        note: row.get(20)?,
        started_at: row.get(21)?,
        finished_at: row.get(22)?,
        enqueued_at: row.get(23)?,
        subject: row.get(24)?,
        label: row.get(25)?,
        payload: row.get::<_, Option<u64>>(26)?.map(|size| StoredPayload { size, hash, file }),
        lane_is_fixed: row.get(28)?,
        has_parents: row.get(29)?,
        enclosing_job: row.get(30)?,
        while_paused: row.get(31)?,
        policy: Policy {
            timeout: row.get(32)?,
            retries: row.get(33)?,
            retry_delay: row.get(34)?,
            backoff: row.get(35)?,
            hold_on_failure: row.get(36)?,
        },
        details: row.get(37)?,
        command: row.get(38)?,
        nice: row.get(40)?,
    })
}
