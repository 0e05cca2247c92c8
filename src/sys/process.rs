//! Runs a child to its end. Every child has a deadline and a cap on its output.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{log, reaper};

/// Variables that would point a child's git at the user's repository, wherever it runs.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "OLDPWD",
];

/// How often a quiet child is checked for having exited while something else holds its pipes.
const HEARTBEAT: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    TooMuchOutput,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::TooMuchOutput => f.write_str("printed more than the output limit"),
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        match status.code() {
            Some(code) => Self::Exited(code),
            None => Self::Signalled(status.signal().unwrap_or_default()),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into_owned()
    }
}

/// A command to run. Its stdin is closed unless [`Cmd::stdin`] gives it bytes.
pub struct Cmd {
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    max_output: usize,
    contained: bool,
    must_stop: Box<dyn FnMut() -> bool + Send>,
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>, timeout: Duration) -> Self {
        Self {
            command: Command::new(program),
            input: None,
            timeout,
            max_output: 16 << 20,
            contained: false,
            must_stop: Box::new(|| false),
        }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn cwd(mut self, dir: &Path) -> Self {
        self.command.current_dir(dir).env("PWD", dir);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs in `dir` with no inherited way back to the user's repository.
    pub fn away_from_repository(mut self, dir: &Path) -> Self {
        for name in REPOSITORY_VARIABLES {
            self.command.env_remove(name);
        }
        self.cwd(dir)
            .env("GIT_CEILING_DIRECTORIES", dir.parent().unwrap_or(dir))
    }

    /// For what the builder lacks: clearing the environment, a `pre_exec` step.
    pub fn with(mut self, adjust: impl FnOnce(&mut Command)) -> Self {
        adjust(&mut self.command);
        self
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The most bytes kept from stdout and stderr together; a child that prints more is ended.
    pub fn max_output(mut self, bytes: usize) -> Self {
        self.max_output = bytes;
        self
    }

    /// For programs we do not control: a new session with no terminal, and nothing the program
    /// starts outlives it or us.
    pub fn contained(mut self) -> Self {
        self.contained = true;
        self
    }

    /// Ends the child, as if it had timed out, once `check` returns true.
    pub fn stop_if(mut self, check: impl FnMut() -> bool + Send + 'static) -> Self {
        self.must_stop = Box::new(check);
        self
    }

    /// An error means the child never started; how it ended is in the result.
    pub fn run(mut self) -> io::Result<Finished> {
        let started = Instant::now();
        let stdin = match self.input {
            Some(_) => Stdio::piped(),
            None => Stdio::null(),
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        log::note("start", || command_line(&self.command));
        let mut tracked = reaper::spawn(&mut self.command, self.contained)?;
        let input = self.input.unwrap_or_default();
        let mut pipes = Pipes::new(&mut tracked.child, &input, self.max_output)?;
        let mut pause = Duration::from_micros(50);
        let ending = loop {
            if pipes.all_closed() {
                std::thread::sleep(pause);
                pause = HEARTBEAT.min(pause * 2);
            } else {
                pipes.wait()?;
                pipes.transfer();
            }
            let status = tracked.child.try_wait()?;
            if status.is_some() {
                pipes.transfer();
            }
            match status {
                _ if pipes.overflowed() => break Ending::TooMuchOutput,
                Some(status) => break status.into(),
                None if started.elapsed() >= self.timeout || (self.must_stop)() => {
                    break Ending::TimedOut;
                }
                None => {}
            }
        };
        drop(tracked);
        let program = self.command.get_program().display();
        log::note("end", || {
            format!("{program} {ending} after {:.0?}", started.elapsed())
        });
        let [stdout, stderr] = pipes.captured;
        Ok(Finished {
            ending,
            stdout,
            stderr,
            elapsed: started.elapsed(),
        })
    }
}

fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    Vec::from_iter(words.map(OsStr::to_string_lossy)).join(" ")
}

/// A child's three pipes, all non-blocking, so neither side can stall the other.
struct Pipes<'a> {
    stdin: Option<File>,
    unsent: &'a [u8],
    outputs: [Option<File>; 2],
    captured: [Vec<u8>; 2],
    limit: usize,
}

impl<'a> Pipes<'a> {
    fn new(child: &mut Child, input: &'a [u8], limit: usize) -> io::Result<Self> {
        fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
            let Some(fd) = pipe.map(Into::into) else {
                return Ok(None);
            };
            rustix::io::ioctl_fionbio(&fd, true)?;
            Ok(Some(File::from(fd)))
        }
        Ok(Self {
            stdin: non_blocking(child.stdin.take())?,
            unsent: input,
            outputs: [
                non_blocking(child.stdout.take())?,
                non_blocking(child.stderr.take())?,
            ],
            captured: Default::default(),
            limit,
        })
    }

    fn all_closed(&self) -> bool {
        self.stdin.is_none() && self.outputs.iter().all(Option::is_none)
    }

    fn size(&self) -> usize {
        self.captured.iter().map(Vec::len).sum()
    }

    fn overflowed(&self) -> bool {
        self.size() > self.limit
    }

    fn wait(&self) -> io::Result<()> {
        let readable = self.outputs.iter().flatten();
        let mut fds: Vec<_> = readable.map(|f| PollFd::new(f, PollFlags::IN)).collect();
        fds.extend(self.stdin.iter().map(|f| PollFd::new(f, PollFlags::OUT)));
        let heartbeat = Timespec::try_from(HEARTBEAT).map_err(io::Error::other)?;
        match poll(&mut fds, Some(&heartbeat)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn transfer(&mut self) {
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(self.unsent) {
                Ok(sent) => self.unsent = &self.unsent[sent..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // A child may answer without reading all of its input.
                Err(_) => self.unsent = &[],
            }
            if self.unsent.is_empty() {
                self.stdin = None;
            }
        }
        for index in 0..self.outputs.len() {
            let room = self.limit.saturating_add(1).saturating_sub(self.size());
            let Some(pipe) = &self.outputs[index] else {
                continue;
            };
            match pipe
                .take(room as u64)
                .read_to_end(&mut self.captured[index])
            {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                _ => self.outputs[index] = None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Cmd {
        Cmd::new("sh", Duration::from_secs(60)).args(["-c", script])
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = vec![b'x'; 3 << 20];
        let finished = shell("cat").stdin(input.clone()).run().unwrap();
        assert!(finished.succeeded());
        assert_eq!(finished.stdout, input);
    }

    #[test]
    fn a_grandchild_holding_stdout_does_not_hold_us() {
        let finished = shell("sleep 600 & echo done").contained().run().unwrap();
        assert_eq!(finished.ending, Ending::Exited(0));
        assert_eq!(finished.stdout_text(), "done\n");
    }

    #[test]
    fn a_child_that_ignores_term_still_ends_at_its_deadline() {
        let stubborn = shell("trap '' TERM; sleep 600").contained();
        let finished = stubborn.timeout(Duration::from_millis(50)).run().unwrap();
        assert_eq!(finished.ending, Ending::TimedOut);
    }

    #[test]
    fn endless_output_is_cut_off() {
        let finished = shell("yes").contained().max_output(1000).run().unwrap();
        assert_eq!(finished.ending, Ending::TooMuchOutput);
        assert!(finished.stdout.len() <= 1001);
    }
}
