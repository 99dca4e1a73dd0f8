//! What is known of one function before its references are followed.

use fence_schema::analysis::{Liveness, Nesting};
use fence_schema::ast::{Body, Op};

pub struct Outline {
    pub nesting: Nesting,
    pub lives: Liveness,
}

impl Outline {
    pub fn new(body: &Body, ends_frame: impl Fn(Op) -> bool) -> Self {
        let nesting = Nesting::new(&body.code.rows);
        Self { lives: Liveness::new(body, &nesting, ends_frame), nesting }
    }
}
