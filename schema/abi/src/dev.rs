//! How `fence dev` and the program that it runs talk: through the files of one folder.

/// The environment variable that names the folder. The patches there are `1.so`, `2.so` and so on.
pub const PATCHES: &str = "FENCE_DEV_PATCHES";
/// The extension of the file beside a patch that names, one to a line, the functions to call once it is loaded.
pub const RELOADS: &str = "reloads";
/// The extension of the file beside a patch that is a sealed build of the running code, and so no news.
pub const SEALED: &str = "sealed";
/// The file that the program leaves if a run-time error ends it.
pub const STOPPED: &str = "stopped";
