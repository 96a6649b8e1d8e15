//! Safe use of the file system: text files, whole writes, folder locks and checks on paths.

mod lock;
mod paths;
mod read;
mod write;

pub use lock::{Access, FolderLock};
pub use paths::{
    ensure_no_links, ensure_not_input, first_bytes, folder_of, has_extension, lies_within,
    relative_name, starts_with, strip_ending, visible_entries,
};
pub use read::{decode_text, line_at, read_text};
pub use write::{Temporary, remove, remove_temporaries_and, write, write_through_link, write_with};
