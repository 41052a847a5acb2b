//! A disk that fails the runtime's own writes is no fault of the step that needed them.

use std::io::{self, ErrorKind};
use std::sync::OnceLock;

use rustix::io::Errno;

#[derive(Default)]
pub struct Disk {
    fault: OnceLock<String>,
}

impl Disk {
    /// Passes the error on, and remembers it if it is the disk's.
    pub fn note(&self, error: io::Error) -> io::Error {
        use ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let failed = io::Error::from(Errno::IO).kind();
        if [StorageFull, QuotaExceeded, ReadOnlyFilesystem, PermissionDenied, failed]
            .contains(&error.kind())
        {
            self.fault.get_or_init(|| error.to_string());
        }
        error
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }
}
