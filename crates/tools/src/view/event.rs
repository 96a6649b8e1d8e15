//! Messages for the terminal. The page shows them too.

use std::sync::Arc;

pub enum ViewerEvent<'a> {
    Remark(&'a str),
    Problem(&'a str),
}

pub type Notify = Arc<dyn Fn(ViewerEvent<'_>) + Send + Sync>;
