//! Where an `import` or a `from` leads.

use std::env;
use std::path::{Path, PathBuf};

use crate::inputs::{Found, Inputs};
use crate::package::Require;
use crate::{manifest, paths};

pub const MODULES_FOLDER: &str = "ludic_modules";
pub const VENDOR_FOLDER: &str = "vendor";

pub struct Search {
    /// The folder of the manifest, or else of the entry file. It stands in for the working folder when that has nothing,
    /// so that a project builds from anywhere.
    project: PathBuf,
    /// `$LUDIC_HOME`, where a path that starts with `runtime/` is looked for last.
    home: Option<PathBuf>,
    pub package_roots: Vec<PathBuf>,
    pub requires: Vec<Require>,
}

/// A package that an import starts.
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
}

pub struct NotFound {
    pub message: String,
    pub help: String,
}

/// The files that an import reads, and the package that it starts.
pub type Imported = Result<(Vec<Found>, Option<Package>), NotFound>;

impl Search {
    pub fn new(project: PathBuf, requires: Vec<Require>) -> Self {
        let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let mut package_roots = match folder("LUDIC_MODULES") {
            Some(given) => vec![given],
            None => vec![MODULES_FOLDER.into(), project.join(MODULES_FOLDER)],
        };
        package_roots.dedup();
        package_roots.extend(folder("LUDIC_HOME").map(|home| home.join("packages")));
        package_roots.extend((!requires.is_empty()).then(|| project.join(VENDOR_FOLDER)));
        Self { project, package_roots, home: folder("LUDIC_HOME"), requires }
    }

    /// The files that `import "path"` reads, from a file in the folders `beside`.
    pub fn import(&self, inputs: &mut Inputs, beside: &[PathBuf], path: &str) -> Imported {
        if let Some(folder) = path.strip_suffix("*.ludic").filter(|folder| folder.is_empty() || folder.ends_with('/')) {
            return glob(inputs, beside, folder).map(|files| (files, None));
        }
        let is_barrel = !path.ends_with(".ludic");
        let file = if is_barrel { Path::new(path).join("index.ludic") } else { path.into() };
        if let Some(found) = beside.iter().find_map(|folder| inputs.find(&folder.join(&file))) {
            return Ok((vec![found], None));
        }
        for root in self.package_roots.iter().chain(self.home.iter().filter(|_| file.starts_with("runtime"))) {
            if let Some(found) = inputs.find(&root.join(&file)) {
                let first = path.split('/').find(|part| !matches!(*part, "" | ".")).unwrap_or(path);
                // A fetched package is some folders down, at its address.
                let folders: Vec<_> = file.ancestors().skip(1).map(|folder| root.join(folder)).collect();
                let mut folders = folders.into_iter().rev().skip(1);
                let own = folders.find(|folder| inputs.find(&folder.join(manifest::FILE_NAME)).is_some());
                let folder = paths::tidy(&own.unwrap_or_else(|| root.join(first)));
                let package = Package { name: first.replace(['.', '-'], "_"), folder };
                return Ok((vec![found], Some(package)));
            }
        }
        let places = || beside.iter().chain(&self.package_roots);
        let exists = |path: &str| places().any(|folder| inputs.files.about(&folder.join(path)).is_some());
        let (mut message, mut help) = (format!("cannot find the import `{path}`"), looked_for(places(), &file));
        if is_barrel && exists(&format!("{path}.ludic")) {
            help = format!("write `import \"{path}.ludic\"`");
        } else if is_barrel && places().any(|folder| inputs.is_folder(&folder.join(path))) {
            message = format!("the folder `{path}` has no `index.ludic`");
            help = format!("add one, or write `import \"{}/*.ludic\"`", path.trim_end_matches('/'));
        } else if path.contains('*') {
            help = "the only pattern is `folder/*.ludic`".into();
        } else if let Some(line) = self.requires.iter().find(|line| file.starts_with(&line.name) && !exists(&line.name))
        {
            help = format!("run `fence get`, which fetches {}", line.name);
        }
        Err(NotFound { message, help })
    }

    pub fn resource(&self, inputs: &mut Inputs, beside: &[PathBuf], path: &str) -> Result<Found, NotFound> {
        let working = PathBuf::new();
        let places = || [&working].into_iter().chain(beside).chain([&self.project]);
        places().find_map(|folder| inputs.find(&folder.join(path))).ok_or_else(|| NotFound {
            message: format!("cannot find the resource file `{path}`"),
            help: looked_for(places(), Path::new(path)),
        })
    }
}

fn glob(inputs: &mut Inputs, beside: &[PathBuf], folder: &str) -> Result<Vec<Found>, NotFound> {
    let mut folders = beside.iter().map(|beside| beside.join(folder));
    let found = folders.find(|folder| inputs.is_folder(folder)).unwrap_or_else(|| beside[0].join(folder));
    let mut files = inputs.sources_in(&found).map_err(|error| NotFound {
        message: format!("cannot read the folder `{}`: {}", paths::tidy(&found).display(), error.kind()),
        help: "a `*.ludic` import looks only beside the file that it is in".into(),
    })?;
    files.retain(|found| !found.path.ends_with(manifest::FILE_NAME));
    Ok(files)
}

fn looked_for<'a>(folders: impl Iterator<Item = &'a PathBuf>, file: &Path) -> String {
    let paths = folders.map(|folder| format!("`{}`", paths::tidy(&folder.join(file)).display()));
    let paths: indexmap::IndexSet<_> = paths.collect();
    format!("looked for {}", Vec::from_iter(paths).join(", "))
}
