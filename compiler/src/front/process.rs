//! Runs a program within limits of time, memory and output.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// The memory that one run of clang may take, in GiB.
pub const MEMORY_GIB: u64 = 4;

/// The shortest and longest waits between two looks at a run, which are a share of its time so far.
const POLL: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(10)];

/// The variables by which clang would read more than the cache knows of.
const HIDDEN_VARIABLES: [&str; 4] = [
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "CCC_OVERRIDE_OPTIONS",
];

/// How a run ended.
pub enum Outcome {
    Ended {
        status: ExitStatus,
        output: String,
        messages: String,
    },
    OutOfTime,
    TooMuchOutput,
}

/// Runs `words`, a program and its arguments, on `input`.
pub fn run(
    words: &[OsString],
    input: &str,
    time_limit: Duration,
    most_bytes: u64,
) -> io::Result<Outcome> {
    let (mut source, output, messages) = (
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    );
    source.write_all(input.as_bytes())?;
    source.rewind()?;
    let mut command = limited(words, time_limit);
    for name in HIDDEN_VARIABLES {
        command.env_remove(name);
    }
    let mut child = (command
        .stdin(source)
        .stdout(output.try_clone()?)
        .stderr(messages.try_clone()?))
    .spawn()?;
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        let stop = if output.metadata()?.len() + messages.metadata()?.len() > most_bytes {
            Outcome::TooMuchOutput
        } else if let Some(status) = status {
            return Ok(Outcome::Ended {
                status,
                output: text(output)?,
                messages: text(messages)?,
            });
        } else if start.elapsed() > time_limit {
            Outcome::OutOfTime
        } else {
            std::thread::sleep((start.elapsed() / 32).clamp(POLL[0], POLL[1]));
            continue;
        };
        child.kill().ok();
        child.wait()?;
        return Ok(stop);
    }
}

/// The limit on processor time also ends a clang that outlives us, or that a wrapper started.
fn limited(words: &[OsString], time_limit: Duration) -> Command {
    let (kib, seconds) = (MEMORY_GIB << 20, time_limit.as_secs().saturating_add(2));
    let script = format!(
        "{{ ulimit -d {kib}; ulimit -t {seconds}; ulimit -c 0; }} 2>/dev/null; exec \"$@\""
    );
    let shell = ["/bin/sh", "-c", &script, "sh"].map(OsString::from);
    let all = [if cfg!(unix) { &shell[..] } else { &[] }, words].concat();
    let mut command = Command::new(&all[0]);
    command.args(&all[1..]);
    command
}

fn text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}
