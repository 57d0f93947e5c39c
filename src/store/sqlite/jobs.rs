//! Whole jobs, in and out.

use const_format::formatcp;
use rusqlite::Row;

use super::sql::{IS_PENDING, READY};
use super::sql::{columns, insert, update};
use super::tally::Tally;
use super::transaction::Tx;
use super::values::{Needs, encode_needs};
use crate::model::{Job, JobId, Lane, Policy, Result, Stage, StoredPayload, Time, Token, Turn};
use crate::store::working_set::Change;

#[rustfmt::skip]
columns!(
    id, stage, lane, turn, parked_on, not_before, expires_at, caller, key, fingerprint, environment, overrides,
    attempts, failures, outages, preview, has_cooled, priority, source, needs, note, started_at, finished_at,
    enqueued_at, subject, label, payload_size, payload_file, payload_hash, lane_is_fixed, has_parents, enclosing_job,
    while_paused, timeout, retries, retry_delay, backoff, hold_on_failure, details, command, nice,
);

impl Tx<'_> {
    pub fn find_job(&self, id: JobId) -> Result<Option<Job>> {
        if let Some(job) = self.loaded(|set| set.job(id).cloned()) {
            return Ok(Some(job));
        }
        self.first(formatcp!("SELECT {COLUMNS} FROM jobs WHERE id = ?"), [id], read_job)
    }

    pub fn job(&self, id: JobId) -> Result<Job> {
        self.find_job(id)?.ok_or_else(|| id.unknown())
    }

    /// The first jobs, in any stage, whose ids lie strictly between these two.
    pub fn jobs_between(&self, after: JobId, before: JobId, limit: usize) -> Result<Vec<Job>> {
        self.first_rows(
            formatcp!("SELECT {COLUMNS} FROM jobs WHERE id > ? AND id < ? ORDER BY id"),
            (after, before),
            read_job,
            limit,
        )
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
        let payload = job.payload.as_ref();
        insert!(
            self,
            jobs {
                id: job.id,
                stage: job.stage,
                lane: job.lane,
                turn: job.turn,
                parked_on: job.parked_on,
                not_before: job.not_before,
                expires_at: job.expires_at,
                caller: job.caller,
                key: job.key,
                fingerprint: job.fingerprint,
                environment: job.environment,
                overrides: job.overrides,
                preview: job.preview,
                has_cooled: job.has_cooled,
                priority: job.priority,
                source: job.source,
                needs: encode_needs(&job.needs),
                note: job.note,
                finished_at: job.finished_at,
                has_parents: job.has_parents,
                enclosing_job: job.enclosing_job,
                enqueued_at: job.enqueued_at,
                subject: job.subject,
                label: job.label,
                lane_is_fixed: job.lane_is_fixed,
                while_paused: job.while_paused,
                details: job.details,
                command: job.command,
                nice: job.nice,
                payload_size: payload.map(|payload| payload.size),
                payload_file: payload.and_then(|payload| payload.file.as_ref()),
                payload_hash: payload.and_then(|payload| payload.hash).map(u64::cast_signed),
                timeout: job.policy.timeout,
                retries: job.policy.retries,
                retry_delay: job.policy.retry_delay,
                backoff: job.policy.backoff,
                hold_on_failure: job.policy.hold_on_failure;
                attempts: 0, failures: 0, outages: 0,
            }
        )?;
        self.account(job, job.stage, job.lane, 1);
        Ok(())
    }

    /// Stores what scheduling changes. `was` is the stage and lane that are stored now.
    pub fn update_job(&self, job: &Job, was: (Stage, Lane)) -> Result<()> {
        // Only `release_payload` changes the payload.
        let replace = |loaded: &mut Job| *loaded = Job { payload: loaded.payload.take(), ..job.clone() };
        if !self.edit_loaded_job(job.id, replace) {
            self.write_job(job)?;
        }
        self.account(job, was.0, was.1, -1);
        self.account(job, job.stage, job.lane, 1);
        Ok(())
    }

    pub(super) fn write_job(&self, job: &Job) -> Result<()> {
        update!(
            self,
            jobs {
                id: job.id,
                stage: job.stage,
                lane: job.lane,
                turn: job.turn,
                parked_on: job.parked_on,
                not_before: job.not_before,
                expires_at: job.expires_at,
                caller: job.caller,
                key: job.key,
                fingerprint: job.fingerprint,
                environment: job.environment,
                overrides: job.overrides,
                attempts: job.attempts,
                failures: job.failures,
                outages: job.outages,
                preview: job.preview,
                has_cooled: job.has_cooled,
                priority: job.priority,
                source: job.source,
                needs: encode_needs(&job.needs),
                note: job.note,
                started_at: job.started_at,
                finished_at: job.finished_at,
                has_parents: job.has_parents,
                enclosing_job: job.enclosing_job,
            }
        )?;
        Ok(())
    }

    /// Turns a parked job into a ready one.
    pub fn wake_job(&self, turn: Turn, lane: Lane) -> Result<()> {
        if !self.edit_loaded_job(turn.job(), |job| job.stage = Stage::Ready) {
            self.change(Change::WakeJob(turn, lane))?;
        }
        self.add_to_count(Stage::Parked, lane, -1);
        self.add_to_count(Stage::Ready, lane, 1);
        Ok(())
    }

    pub(super) fn write_ready_stage(&self, id: JobId) -> Result<()> {
        self.run(formatcp!("UPDATE OR FAIL jobs SET stage = {READY} WHERE id = ?"), [id]).map(drop)
    }

    /// Says whether the job is in the working set.
    fn edit_loaded_job(&self, id: JobId, edit: impl FnOnce(&mut Job)) -> bool {
        self.working_set.borrow_mut().as_mut().is_some_and(|set| set.edit_job(id, edit))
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
        self.some(
            formatcp!("SELECT id FROM jobs INDEXED BY expiring WHERE {IS_PENDING} AND expires_at <= ?"),
            [now],
            limit,
        )
    }

    pub fn next_expiry(&self) -> Result<Option<Time>> {
        self.value(
            formatcp!("SELECT expires_at FROM jobs INDEXED BY expiring WHERE {IS_PENDING} AND expires_at IS NOT NULL ORDER BY 1"),
            [],
        )
    }
}

fn read_job(row: &Row<'_>) -> rusqlite::Result<Job> {
    let file = Column::payload_file.of(row)?;
    let hash = Column::payload_hash.of::<Option<i64>>(row)?.map(i64::cast_unsigned);
    Ok(Job {
        id: Column::id.of(row)?,
        stage: Column::stage.of(row)?,
        lane: Column::lane.of(row)?,
        turn: Column::turn.of(row)?,
        parked_on: Column::parked_on.of(row)?,
        not_before: Column::not_before.of(row)?,
        expires_at: Column::expires_at.of(row)?,
        caller: Column::caller.of(row)?,
        key: Column::key.of(row)?,
        fingerprint: Column::fingerprint.of(row)?,
        environment: Column::environment.of(row)?,
        overrides: Column::overrides.of(row)?,
        attempts: Column::attempts.of(row)?,
        failures: Column::failures.of(row)?,
        outages: Column::outages.of(row)?,
        preview: Column::preview.of(row)?,
        has_cooled: Column::has_cooled.of(row)?,
        priority: Column::priority.of(row)?,
        source: Column::source.of(row)?,
        needs: Column::needs.of::<Needs>(row)?.0,
        note: Column::note.of(row)?,
        started_at: Column::started_at.of(row)?,
        finished_at: Column::finished_at.of(row)?,
        enqueued_at: Column::enqueued_at.of(row)?,
        subject: Column::subject.of(row)?,
        label: Column::label.of(row)?,
        payload: Column::payload_size.of::<Option<u64>>(row)?.map(|size| StoredPayload { size, hash, file }),
        lane_is_fixed: Column::lane_is_fixed.of(row)?,
        has_parents: Column::has_parents.of(row)?,
        enclosing_job: Column::enclosing_job.of(row)?,
        while_paused: Column::while_paused.of(row)?,
        policy: Policy {
            timeout: Column::timeout.of(row)?,
            retries: Column::retries.of(row)?,
            retry_delay: Column::retry_delay.of(row)?,
            backoff: Column::backoff.of(row)?,
            hold_on_failure: Column::hold_on_failure.of(row)?,
        },
        details: Column::details.of(row)?,
        command: Column::command.of(row)?,
        nice: Column::nice.of(row)?,
    })
}
