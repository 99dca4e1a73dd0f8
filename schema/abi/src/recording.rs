//! The file that a run writes when `FENCE_RECORD` names one: JSON, one object to a line.
//!
//! Each line is written whole as its frame ends, so after a crash only the last can be cut short. A reader stops at the
//! first line that does not parse, and ignores keys that it does not know.
//!
//! ```text
//! {"format":"fence-recording","version":1,"title":"Purse","mode":"warn"}
//! {"frame":0,"start_us":0,"time_us":310,"arena":0,"heap":4096,"held":96,"judged":false,"pauses":[]}
//! {"frame":1,"start_us":322,"time_us":85,"arena":640,"heap":4160,"held":160,"judged":true,
//!  "pauses":[{"kind":"full","start_us":380,"time_us":21}],"spans":[["phase","Update",2,40],["handler","Collect",3,38]],
//!  "bad":{"kept":64,"sites":[{"bytes":64,"function":"add_coin","file":"purse.ludic","line":9,"kind":"new Coin",
//!                             "holder":"Purse.coins[]","callers":["Collect"]}]}}
//! {"exit":0}
//! ```
//!
//! | key | meaning |
//! | --- | --- |
//! | `mode` | `off`, `count`, `warn`, `fail` or `growth` |
//! | `start_us`, `time_us` | microseconds since the run began, and the length; a frame's includes its pauses |
//! | `displaced_us` | how much of the frame other programs had the processor for; 0 if that is not known |
//! | `arena` | bytes of `frame` objects that the frame made, spilled ones included |
//! | `heap` | bytes of heap blocks not yet freed, garbage and declared ones included |
//! | `held` | the fence's bound on held bytes, exact in a frame with a `full` pause; `null` while it is not tracking |
//! | `entities` | how many are live; 0 if the key is missing |
//! | `pauses[].kind` | `young`, `slice` (of the old generation's marking) or `full` |
//! | `spans[]` | a kind (`phase`, `handler`, `wait` or `fence`), a name, the start within the frame and the length, in µs |
//! | `bad` | only in a bad frame: the bytes that it kept, and the sites that grew, largest first |
//! | `exit` | the status; the line is missing if the run crashed |
//! | `growth` | beside `exit`, unless the fence is off: the growth judge's `too_short`, and the `holders` that were rising |
//! | `holders[]` | `holder`, `leaks`, `unit`, `since`, `per_hour`, `bytes_per_hour`, `samples` as `[frame, amount]`, and `sites` |

/// The environment variable that names the file.
pub const VARIABLE: &str = "FENCE_RECORD";
/// The first line's `format`.
pub const FORMAT: &str = "fence-recording";
/// The first line's `version`. It changes when a key changes its meaning or goes away.
pub const VERSION: u32 = 1;
