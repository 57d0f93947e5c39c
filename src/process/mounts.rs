//! Telling a local file system from one that other machines may use too.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use procfs::process::MountInfo;

/// What statfs(2) reports for every FUSE mount, whichever program serves it.
const FUSE: u32 = 0x6573_5546;

/// FUSE programs that keep their files on a disk or in a folder of this machine.
///
/// The list is of local ones because a missing entry then costs a refusal, not a damaged queue.
const LOCAL_FUSE_SUBTYPES: &[&str] = &[
    "bindfs",
    "cryfs",
    "encfs",
    "ext4",
    "fuse-overlayfs",
    "gocryptfs",
    "mergerfs",
    "securefs",
    "unionfs",
    "unionfs-fuse",
];

/// A file system whose memory and locks this machine may not have to itself.
#[derive(Debug, PartialEq)]
pub enum Remote {
    Network(&'static str),
    /// A FUSE mount that is not known to be local, with its type as `mount` shows it.
    Fuse(String),
}

/// `None` if the path is on a local file system. Unless that is FUSE, this takes one system call.
pub fn remote_file_system(path: &Path) -> io::Result<Option<Remote>> {
    let magic = rustix::fs::statfs(path)?.f_type as u32;
    if magic != FUSE {
        return Ok(network_name(magic).map(Remote::Network));
    }
    let device = fs::metadata(path)?.dev();
    // Without /proc the type stays unknown, and so is not known to be local.
    let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let mount_type = mount_type(&mounts, device).unwrap_or_else(|| "of unknown type".into());
    Ok(if is_local_fuse(&mount_type) { None } else { Some(Remote::Fuse(mount_type)) })
}

/// Whether this file can be opened only through this kernel and this mount's file system.
///
/// The files of even a local FUSE mount can be written behind it, in the folder that it serves.
pub fn is_on_plain_local_disk(file: &File) -> bool {
    let Ok(found) = rustix::fs::fstatfs(file) else { return false };
    let magic = found.f_type as u32;
    magic != FUSE && network_name(magic).is_none()
}

/// Names a network file system by the magic number that statfs(2) reports for it.
fn network_name(magic: u32) -> Option<&'static str> {
    Some(match magic {
        0x6969 => "NFS",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x0102_1997 => "9P",
        0x00c3_6400 => "Ceph",
        0x5346_414f | 0x6b41_4653 => "AFS",
        0x7375_7245 => "Coda",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x0116_1970 => "GFS2",
        0x7461_636f => "OCFS2",
        _ => return None,
    })
}

/// The mount is found by its device number, since mount points can be stacked on one another.
fn mount_type(mountinfo: &[u8], device: u64) -> Option<String> {
    let number = format!("{}:{}", rustix::fs::major(device), rustix::fs::minor(device));
    // Each line is parsed by itself, so that another mount with an odd name does not hide this one.
    let text = String::from_utf8_lossy(mountinfo);
    let mut mounts = text.lines().filter_map(|line| MountInfo::from_line(line).ok());
    mounts.find(|mount| mount.majmin == number).map(|mount| mount.fs_type)
}

/// A type reads `fuse.SUBTYPE`, or `fuseblk` if the mount is of a block device.
fn is_local_fuse(mount_type: &str) -> bool {
    let (kind, subtype) = mount_type.split_once('.').unwrap_or((mount_type, ""));
    kind == "fuseblk" || LOCAL_FUSE_SUBTYPES.contains(&subtype)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_are_told_from_local_ones() {
        assert_eq!(network_name(libc::NFS_SUPER_MAGIC as u32), Some("NFS"));
        assert_eq!(network_name(libc::SMB_SUPER_MAGIC as u32), Some("SMB"));
        for local in [libc::EXT4_SUPER_MAGIC, libc::TMPFS_MAGIC, libc::BTRFS_SUPER_MAGIC, libc::OVERLAYFS_SUPER_MAGIC] {
            assert_eq!(network_name(local as u32), None);
        }
    }

    #[test]
    fn only_well_known_fuse_types_are_local() {
        for local in ["fuseblk", "fuseblk.ntfs-3g", "fuse.fuse-overlayfs", "fuse.gocryptfs"] {
            assert!(is_local_fuse(local), "{local}");
        }
        for other in ["fuse.sshfs", "fuse.rclone", "fuse.glusterfs", "virtiofs", "fuse"] {
            assert!(!is_local_fuse(other), "{other}");
        }
    }

    #[test]
    fn a_mount_is_found_by_its_device_among_stacked_and_oddly_named_ones() {
        let mountinfo = b"30 1 8:1 / /caf\xe9 rw - ext4 /dev/sda1 rw\n\
            31 1 0:51 / /mnt/a\\040b rw shared:7 - fuse.bindfs /srv rw,user_id=0\n\
            32 31 0:300 / /mnt/a\\040b rw - fuse.sshfs host:/ rw,user_id=0\n";
        let type_of = |minor| mount_type(mountinfo, rustix::fs::makedev(0, minor));
        assert_eq!([51, 300, 52].map(type_of), [Some("fuse.bindfs".into()), Some("fuse.sshfs".into()), None]);
    }
}
