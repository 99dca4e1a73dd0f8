//! What `fence-frame` adds: the frame roots, what they reach, and the findings.

use crate::ast::FuncId;
use crate::table::{Table, tables};

pub type Frames = ArchivedFrameReport;

tables! {
    pub struct FrameReport {
        /// For each function, the caller that a leak report names after it; none for an entry point. Following it ends.
        pub callers: Table<FuncId, FuncId>,
    }
}
