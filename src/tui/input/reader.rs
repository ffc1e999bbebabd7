//! Reads input from the terminal device.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use super::TerminalInput;
use super::decoder::InputDecoder;

pub struct InputReader {
    device: File,
    decoder: InputDecoder,
}

impl InputReader {
    /// Opens the device that crossterm puts in raw mode: stdin, or `/dev/tty` if stdin is redirected.
    pub fn open() -> io::Result<Self> {
        let device = if io::stdin().is_terminal() {
            io::stdin().as_fd().try_clone_to_owned()?.into()
        } else {
            File::open("/dev/tty")?
        };
        Ok(Self {
            device,
            decoder: InputDecoder::default(),
        })
    }

    /// Blocks until bytes arrive, which may complete no input. Returns `None` after a hangup.
    pub fn read(&mut self) -> io::Result<Option<Vec<TerminalInput>>> {
        match self.read_once() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(Some(Vec::new())),
            result => result,
        }
    }

    fn read_once(&mut self) -> io::Result<Option<Vec<TerminalInput>>> {
        // Waiting in `read` instead would stop the process with SIGTTIN as soon as it is in the background.
        if !self.poll(self.decoder.timeout())? {
            return Ok(Some(self.decoder.flush().into_iter().collect()));
        }
        let mut buffer = [0; 4096];
        let length = self.device.read(&mut buffer)?;
        Ok((length > 0).then(|| self.decoder.decode(&buffer[..length])))
    }

    /// Returns `false` if `timeout` passed with nothing to read.
    fn poll(&self, timeout: Option<Duration>) -> io::Result<bool> {
        let mut descriptor = libc::pollfd {
            fd: self.device.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        let milliseconds = timeout.map_or(-1, |timeout| timeout.as_millis() as libc::c_int);
        // SAFETY: the pointer is to one initialised `pollfd`, and the count is 1.
        match unsafe { libc::poll(&mut descriptor, 1, milliseconds) } {
            -1 => Err(io::Error::last_os_error()),
            ready_count => Ok(ready_count > 0),
        }
    }
}
