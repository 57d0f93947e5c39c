//! padq as a library: enqueue a small pipeline, drain it, and read the results.

use padq::{Drain, DrainOptions, Event, JobSpec, Queue};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut queue = Queue::open(folder.path().join("queue.db"))?;

    // Both jobs are stored, or neither.
    let mut batch = queue.batch()?;
    let build = batch.push(JobSpec::command(["echo", "built"]))?;
    let mut deploy = JobSpec::command(["echo", "deployed"]);
    deploy.after.push(build);
    deploy.locks.push("production".into());
    deploy.policy.timeout = Some("10m".parse()?);
    batch.push(deploy)?;
    let ids = batch.commit()?;
    println!("job {}: {}", ids[1], queue.tracker(ids[1])?.message);

    let report = Drain::new(&mut queue, DrainOptions::default()).run(|events, _progress| {
        for event in events {
            if let Event::Job(job) = event {
                println!("job {} {}", job.id, job.change);
            }
        }
    })?;
    for id in ids {
        print!("job {id} printed: {}", std::io::read_to_string(queue.read_log(id, 1, None))?);
    }
    println!("{} succeeded, {} failed", report.succeeded, report.failed);
    Ok(())
}
