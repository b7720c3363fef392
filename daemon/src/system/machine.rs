//! Errors that are the machine's and no module's. They fail a job as a whole.

use std::fs::File;
use std::io;

use rustix::io::Errno;

use crate::shown;

#[derive(Debug, thiserror::Error)]
#[error("the temporary folder {} cannot be used: {}; TMPDIR names another",  shown(&std::env::temp_dir()), self.0)]
struct TemporaryFolderError(io::Error);

/// Whether the error would meet any other file too.
pub(crate) fn is_of_machine(error: &io::Error) -> bool {
    const LACKS: [Errno; 7] =
        [Errno::NOSPC, Errno::DQUOT, Errno::FBIG, Errno::ROFS, Errno::MFILE, Errno::NFILE, Errno::AGAIN];
    error.get_ref().is_some_and(|inner| inner.is::<TemporaryFolderError>())
        || Errno::from_io_error(error).is_some_and(|number| LACKS.contains(&number))
}

/// Marks an error as that of a [`temporary_file`].
pub(crate) fn of_temporary_file(error: io::Error) -> io::Error {
    io::Error::other(TemporaryFolderError(error))
}

pub(crate) fn temporary_file() -> io::Result<File> {
    tempfile::tempfile().map_err(of_temporary_file)
}
