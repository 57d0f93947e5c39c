//! Moves a file that cannot become a job out of the inbox.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// This leaves room for a number and for `.log` within the longest name that a file may have.
const LONGEST_NAME: usize = 230;

/// Moves the file into `Bad/unreadable` beside it, with the reason in a `.log`. Returns its new path.
pub fn move_aside(path: &Path, reason: &str) -> io::Result<PathBuf> {
    let parent = path.parent().unwrap_or(path);
    let inbox = parent.metadata()?;
    let mut folder = parent.to_owned();
    for part in ["Bad", "unreadable"] {
        folder.push(part);
        make_folder(&folder, &inbox)?;
    }
    let place = free_place(&folder, &path.file_name().unwrap_or_default().to_string_lossy());
    let mut log = File::options().write(true).create_new(true).mode(0o600).open(place.with_added_extension("log"))?;
    copy_access(&inbox, &log, 0o666)?;
    writeln!(log, "{reason}")?;
    fs::rename(path, &place)?;
    Ok(place)
}

fn make_folder(path: &Path, inbox: &Metadata) -> io::Result<()> {
    if fs::create_dir(path).is_ok() {
        let open = || File::options().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path);
        let folder = match open() {
            Ok(folder) => folder,
            Err(_) => {
                // The umask may have left it unreadable even to its owner.
                fs::set_permissions(path, inbox.permissions())?;
                open()?
            }
        };
        copy_access(inbox, &folder, 0o7777)?;
    }
    // Whoever may drop files here could plant a link, and have the dispatcher write elsewhere.
    if !path.symlink_metadata()?.is_dir() {
        return Err(io::Error::other(format!("{} is not a folder", path.display())));
    }
    Ok(())
}

/// Gives something new to whoever may use the inbox, whatever the dispatcher's user and umask are.
fn copy_access(inbox: &Metadata, new: &File, mode_mask: u32) -> io::Result<()> {
    // Only root may change the owner, and only a member may choose the group.
    if fchown(new, Some(inbox.uid()), Some(inbox.gid())).is_err() {
        let _ = fchown(new, None, Some(inbox.gid()));
    }
    new.set_permissions(Permissions::from_mode(inbox.mode() & mode_mask))
}

/// A path in the folder that is free, both by itself and with `.log`. A name that is taken gets a number in front.
fn free_place(folder: &Path, name: &str) -> PathBuf {
    let start = name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME));
    let name = &name[start..];
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    let mut place = folder.join(name);
    let mut number = 0;
    while is_taken(&place) || is_taken(&place.with_added_extension("log")) {
        number += 1;
        place = folder.join(format!("{number}-{name}"));
    }
    place
}
