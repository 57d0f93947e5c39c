use std::io::Read;
use std::sync::Barrier;
use std::thread;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Log;
use super::reader::LogReader;
use super::writer::LogWriter;
use crate::model::{JobId, Size, Stream};
use crate::store::files::Files;

fn write_all(writer: &mut LogWriter, stream: Stream, mut bytes: &[u8]) {
    while !bytes.is_empty() {
        bytes = &bytes[writer.write(stream, bytes, || true).unwrap()..];
    }
}

fn read_all(reader: &mut LogReader) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

/// What a reader should return of this output, by the manual.
fn expected(output: &[(Stream, u8)], limit: usize, only: Option<Stream>) -> Vec<u8> {
    let bytes_of = |run: &[(Stream, u8)]| -> Vec<u8> {
        run.iter().filter(|(stream, _)| only.is_none_or(|only| only == *stream)).map(|(_, byte)| *byte).collect()
    };
    if limit == 0 || output.len() <= limit {
        return bytes_of(output);
    }
    let mark = format!("\n[padq: {} bytes cut here, to keep this log within max_log_size]\n", output.len() - limit);
    [bytes_of(&output[..limit / 2]), mark.into(), bytes_of(&output[output.len() - limit / 2..])].concat()
}

fn new_log() -> (tempfile::TempDir, Log) {
    let folder = tempfile::tempdir().unwrap();
    let log = Files::private(&folder.path().join("q.db")).log(JobId(1), 1);
    std::fs::create_dir(log.files.root()).unwrap();
    (folder, log)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_log_keeps_its_head_and_tail_by_stream_and_a_follower_misses_nothing(
        limit in prop::sample::select(&[0, 1000, 100_000, 700_000]),
        writes in vec((any::<bool>(), prop_oneof![1..20usize, 1..200_000usize], 0..8u8), 1..16),
    ) {
        let (_folder, log) = new_log();
        let mut writer = log.writer(Size(limit as u64));
        let mut follower = log.reader(Some(Stream::Stderr)).keeping_unread();
        let (mut output, mut followed) = (Vec::new(), Vec::new());
        for (is_stderr, length, dice) in writes {
            let stream = Stream::BOTH[usize::from(is_stderr)];
            let bytes: Vec<u8> = (output.len()..output.len() + length).map(|at| (at % 251) as u8).collect();
            write_all(&mut writer, stream, &bytes[..1]);
            if dice < 2 || !follower.has_begun() {
                follower.copy_available(&mut followed).unwrap();
            }
            if dice == 7 {
                // Another process takes over.
                writer = log.writer(Size(limit as u64));
            }
            write_all(&mut writer, stream, &bytes[1..]);
            output.extend(bytes.into_iter().map(|byte| (stream, byte)));
        }
        writer.finish(|| true);
        followed.extend(read_all(&mut follower));
        prop_assert!(followed == expected(&output, 0, Some(Stream::Stderr)));

        drop(follower);
        log.cut(Size(limit as u64));
        for only in [None, Some(Stream::Stdout), Some(Stream::Stderr)] {
            prop_assert!(read_all(&mut log.reader(only)) == expected(&output, limit, only));
        }
    }
}

#[test]
fn jobs_that_start_together_all_get_their_logs_in_a_new_folder() {
    for _ in 0..200 {
        let (_folder, log) = new_log();
        let (files, start) = (&log.files, &Barrier::new(4));
        thread::scope(|scope| {
            for job in 1..=4 {
                scope.spawn(move || {
                    start.wait();
                    write_all(&mut files.log(JobId(job), 1).writer(Size(0)), Stream::Stdout, b"x");
                });
            }
        });
    }
}
