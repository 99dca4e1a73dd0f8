//! The libraries of the prebuilt packages that a project requires, which are linked though nothing imports them.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::files::Disk;
use crate::inputs::Inputs;
use crate::manifest::{Manifest, native_target};
use crate::search::Search;

/// In the order that the packages are required, directly or through one another.
pub fn libraries(inputs: &mut Inputs, search: &Search) -> Vec<PathBuf> {
    let mut names = IndexSet::<String>::from_iter(search.requires.iter().map(|line| line.name.clone()));
    let mut found = Vec::new();
    for next in 0.. {
        let Some(name) = names.get_index(next) else { break };
        let mut roots = search.package_roots.iter();
        let Some(Manifest { folder, package, .. }) =
            roots.find_map(|root| Manifest::in_folder(inputs, &root.join(name)))
        else {
            continue;
        };
        if package.is_prebuilt {
            let files = inputs.list(&folder.join("lib").join(native_target())).unwrap_or_default();
            found.extend(files.into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "so")));
        }
        names.extend(package.requires.into_iter().map(|line| line.name));
    }
    found
}

pub fn prebuilt_libraries_on_disk(project: &Manifest) -> Vec<PathBuf> {
    libraries(&mut Inputs::new(Arc::new(Disk)), &Search::new(project.folder.clone(), project.package.requires.clone()))
}
