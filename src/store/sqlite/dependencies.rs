//! Dependencies that are not met yet.

use const_format::formatcp;

use super::sql::IS_FINISHED;
use super::transaction::Tx;
use crate::model::{JobId, Result};
use crate::store::working_set::Change;

impl Tx<'_> {
    pub fn add_dependency(&self, child: JobId, parent: JobId) -> Result<()> {
        self.run("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (child, parent)).map(drop)
    }

    pub fn unmet_parents(&self, child: JobId, limit: usize) -> Result<Vec<JobId>> {
        if let Some(ids) = self.loaded(|set| Some(set.parents.get(&child)?.first(JobId::ALL, limit)?.into())) {
            return Ok(ids);
        }
        self.some("SELECT parent FROM dependencies WHERE child = ? ORDER BY parent", [child], limit)
    }

    /// A parent of this job that has failed or was cancelled.
    pub fn fallen_parent(&self, child: JobId) -> Result<Option<JobId>> {
        // Latest first: a replay brings parents back in id order, so the last is the likeliest to be still down.
        let sql = formatcp!(
            "SELECT parent FROM dependencies CROSS JOIN jobs ON id = parent WHERE child = ? AND {IS_FINISHED} ORDER BY parent DESC"
        );
        self.value(sql, [child])
    }

    /// The parents of this job that have a source, and have failed or were cancelled.
    pub fn fallen_parents_with_source(&self, child: JobId) -> Result<Vec<JobId>> {
        let sql = formatcp!(
            "SELECT parent FROM dependencies CROSS JOIN jobs ON id = parent
                   WHERE child = ? AND {IS_FINISHED} AND source IS NOT NULL"
        );
        self.values(sql, [child])
    }

    pub fn dependents(&self, parent: JobId, limit: usize) -> Result<Vec<JobId>> {
        if let Some(ids) = self.loaded(|set| Some(set.dependents.get(&parent)?.first(JobId::ALL, limit)?.into())) {
            return Ok(ids);
        }
        self.some(
            "SELECT child FROM dependencies INDEXED BY dependents WHERE parent = ? ORDER BY child",
            [parent],
            limit,
        )
    }

    pub fn parents_of_older_jobs(&self) -> Result<Vec<JobId>> {
        self.values("SELECT DISTINCT parent FROM dependencies INDEXED BY followers WHERE child < parent", [])
    }

    pub fn forget_dependents(&self, parent: JobId) -> Result<()> {
        self.change(Change::ForgetDependents(parent))
    }

    pub(super) fn delete_dependencies_on(&self, parent: JobId) -> Result<()> {
        self.run("DELETE FROM dependencies INDEXED BY dependents WHERE parent = ?", [parent]).map(drop)
    }

    pub fn forget_parents(&self, child: JobId) -> Result<()> {
        self.run("DELETE FROM dependencies WHERE child = ?", [child]).map(drop)
    }
}
