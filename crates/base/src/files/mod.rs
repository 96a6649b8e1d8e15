//! Safe use of the file system: whole writes, folder locks and checks on paths.

mod lock;
mod paths;
mod write;

pub use lock::{Access, FolderLock};
pub use paths::{
    ensure_no_links, ensure_not_input, first_bytes, folder_of, has_extension, lies_within,
    relative_name, starts_with, visible_entries,
};
pub use write::{Temporary, remove, remove_temporaries_and, write, write_through_link, write_with};
