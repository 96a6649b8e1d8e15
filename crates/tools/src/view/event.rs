//! Messages for the terminal. The page shows them too.

use std::sync::Arc;

pub enum Event<'a> {
    Remark(&'a str),
    Problem(&'a str),
}

pub type Notify = Arc<dyn Fn(Event<'_>) + Send + Sync>;
