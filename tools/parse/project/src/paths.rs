//! Paths as messages show them.

use std::path::{Component, Path, PathBuf};

/// The folders that count as beside a file: for a symbolic link, that of the real file and then the link's own.
pub fn folders_of(file: &Path) -> Vec<PathBuf> {
    let real = file.is_symlink().then(|| file.canonicalize().ok()).flatten().map(|real| {
        let here = std::env::current_dir().unwrap_or_default();
        real.strip_prefix(here).map(PathBuf::from).unwrap_or(real)
    });
    real.as_deref().into_iter().chain([file]).map(|file| file.parent().unwrap_or(file).into()).collect()
}

/// Folds `.` and `..`, but for a `..` after a symbolic link, which leads somewhere else.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() && !tidy.is_symlink() => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

/// The working folder is the empty path, which the system does not take.
pub fn or_dot(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}
