//! What an import is told.

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    Altiris,
    Pueue,
    Nq,
}

pub struct MigrateOptions {
    pub format: Format,
    /// The subject that Altiris events get.
    pub subject: String,
    pub dry_run: bool,
    /// Whether to delete each original once its job is on disk.
    pub remove: bool,
}
