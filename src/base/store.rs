//! How the core reaches files. A store only moves bytes; it knows nothing of pins or logs.
//!
//! Every method is synchronous, so that a record is on disk before a call goes on.

use crate::{Code, Error, Result};

/// Who may read a new file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only the user.
    Private,
    /// Whoever the user's umask allows, as for a file in a project.
    Shared,
}

/// Files that are read and replaced whole.
pub trait Store {
    /// A file's bytes, or `None` if it does not exist. A file of more than `limit` bytes is an error.
    fn read(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>>;

    /// A text that changes whenever the file does, if the store can tell that without reading it.
    fn stamp(&self, _path: &str) -> Option<String> {
        None
    }

    /// Replaces a file all at once or not at all.
    fn replace(&self, path: &str, bytes: &[u8], access: Access) -> Result<()>;

    /// The paths of the files in a folder. A folder that does not exist has none.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The path of `name` in `folder`.
    fn join(&self, folder: &str, name: &str) -> String;

    /// The absolute path that `path` leads to once links are followed. The file need not exist.
    fn real_path(&self, path: &str) -> Result<String>;

    /// Makes the folder of `path`, and runs `work` while no other process has its turn at that file.
    fn take_turn(&self, path: &str, access: Access, work: &mut dyn FnMut()) -> Result<()>;
}

/// Where a [`GrowingFile`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileEnd {
    /// Tells this file from another that later has its path, and stays the same when it is renamed: its inode.
    pub file_id: u64,
    /// In bytes.
    pub size: u64,
}

/// A file that several processes add to, and that is rotated: renamed, so that a new one can start at its path.
pub trait GrowingFile {
    /// For messages.
    fn path(&self) -> String;

    /// Runs `work` while no other process has its turn. All methods but the next are called only during a turn.
    fn take_turn(&self, work: &mut dyn FnMut()) -> Result<()>;

    /// Fails, after a short wait, if another process has its turn and does not give it up. It takes no turn itself.
    fn check_free(&self) -> Result<()> {
        Ok(())
    }

    /// Opens the file that is at the path now, or makes it.
    fn open(&self) -> Result<FileEnd>;

    /// The bytes from one offset up to another.
    fn read(&self, from: u64, to: u64) -> Result<Vec<u8>>;

    /// Makes the file end with `bytes` at `offset`. If that fails, it is cut back to `old_size`.
    fn write(&self, bytes: &[u8], offset: u64, old_size: u64) -> Result<()>;

    /// Returns once what was written is on the disk.
    fn sync(&self) -> Result<()>;

    /// Writes a file whose path is this one's and `suffix`. Returns its name.
    fn write_beside(&self, suffix: &str, bytes: &[u8]) -> Result<String>;

    /// Gives the file a name that sorts after those of all earlier ones.
    fn rotate(&self) -> Result<()>;

    /// As [`GrowingFile::read`], from the rotated file with this id. `None` if there is none.
    fn read_rotated(&self, file_id: u64, from: u64, to: u64) -> Result<Option<Vec<u8>>>;

    /// At most the last `length` bytes of the newest rotated file, or `None` if there is none.
    fn end_of_rotated(&self, length: u64) -> Result<Option<Vec<u8>>>;
}

/// Runs `work` through a store's `take_turn`, and hands back what it returned.
pub(crate) fn in_turn<T>(
    take_turn: impl FnOnce(&mut dyn FnMut()) -> Result<()>,
    mut work: impl FnMut() -> Result<T>,
) -> Result<T> {
    let mut outcome = None;
    take_turn(&mut || outcome = Some(work()))?;
    outcome.unwrap_or_else(|| Err(Error::new(Code::InternalError, "A store did not run what it was given")))
}
