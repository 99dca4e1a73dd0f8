//! `package.ludic`: where it is, and what it asks of a compilation.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use fence_schema::ast::Span;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::options::{FenceMode, Options};

use crate::directive::{Directive, directives};
use crate::files::Disk;
use crate::inputs::{Inputs, unreadable};
use crate::package::Package;
use crate::paths;
use crate::sources::{App, RefLine};

pub const FILE_NAME: &str = "package.ludic";
pub const LOCK_FILE: &str = "package.lock.ludic";

/// How far above a program its manifest may be.
const FOLDERS_ABOVE: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Manifest {
    /// Its paths start from here.
    pub folder: PathBuf,
    pub entry: Option<(PathBuf, Location)>,
    /// What its `fence`, `arena`, `native` and `app name` lines ask for.
    pub options: Options,
    pub maps: Option<PathBuf>,
    pub app_id: Option<String>,
    pub app_version: Option<String>,
    /// The `.po` file of the source language.
    pub lang: Option<PathBuf>,
    pub ref_lines: Vec<RefLine>,
    pub package: Package,
    pub diagnostics: Vec<Diagnostic>,
}

impl Manifest {
    pub fn nearest(inputs: &mut Inputs, folder: &Path) -> Option<Self> {
        let folders = std::iter::successors(Some(folder.to_path_buf()), |folder| Some(folder.join("..")));
        folders.take(1 + FOLDERS_ABOVE).find_map(|folder| Self::in_folder(inputs, &folder))
    }

    pub fn in_folder(inputs: &mut Inputs, folder: &Path) -> Option<Self> {
        let path = inputs.find(&folder.join(FILE_NAME))?.path;
        Some(match inputs.read(&path) {
            Ok(bytes) => Self::parse(&path, &bytes),
            Err(error) => {
                let mut manifest = Self { folder: paths::tidy(folder), ..Self::default() };
                manifest.refuse(unreadable(&path, &error));
                manifest
            }
        })
    }

    pub fn on_disk_near_here() -> Option<Self> {
        Self::on_disk_near(Path::new(""))
    }

    pub fn on_disk_near(folder: &Path) -> Option<Self> {
        Self::nearest(&mut Inputs::new(Arc::new(Disk)), folder)
    }

    pub fn on_disk_in(folder: &Path) -> Option<Self> {
        Self::in_folder(&mut Inputs::new(Arc::new(Disk)), folder)
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Self {
        let mut manifest = Self { folder: path.parent().unwrap_or(path).into(), ..Self::default() };
        match directives(path, bytes) {
            Ok(lines) => lines.into_iter().for_each(|line| manifest.line(line)),
            Err(fault) => manifest.refuse(*fault),
        }
        manifest
    }

    fn refuse(&mut self, fault: Diagnostic) {
        self.package.faults.push((None, fault.clone()));
        self.diagnostics.push(fault);
    }

    fn line(&mut self, line: Directive) {
        self.package.line(&line);
        let Directive { at, words, fault, .. } = line;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        // Other lines are for Ludic's project tools, and may hold anything.
        if !matches!(
            words[..],
            ["entry" | "fence" | "arena" | "native" | "maps" | "lang" | "ref", ..]
                | ["app", "name", ..]
                | ["app", "id" | "version", _]
                | []
        ) {
            return;
        }
        if let Some(fault) = fault {
            return self.diagnostics.push(fault);
        }
        let options = &mut self.options;
        match words[..] {
            [] => {}
            ["entry", file] => self.entry = Some((self.folder.join(file), at)),
            ["fence", "warm", frames] if let Ok(frames) = frames.parse() => options.fence_warm = Some(frames),
            ["fence", "census", file] => options.fence_census = Some(file.into()),
            ["fence", mode] if let Ok(mode) = FenceMode::from_str(mode, false) => options.fence = Some(mode),
            ["arena", mode @ ("on" | "off" | "strict")] => {
                (options.arena, options.arena_strict) = (mode != "off", mode == "strict");
            }
            ["native", target, ref libraries @ ..] if !libraries.is_empty() => {
                let wanted = libraries.iter().filter(|_| target == native_target());
                options.link.extend(wanted.map(|library| paths::tidy(&self.folder.join(library))));
            }
            ["app", "name", ref title @ ..] if !title.is_empty() => options.title = Some(title.join(" ")),
            ["app", "id", id] => self.app_id = Some(id.into()),
            ["app", "version", version] => self.app_version = Some(version.into()),
            ["maps", folder] => self.maps = Some(self.folder.join(folder)),
            ["lang", folder, code] => {
                self.lang = Some(paths::tidy(&self.folder.join(folder).join(format!("{code}.po"))))
            }
            ["ref", field, registry] if let Some((owner, field)) = field.split_once('.') => {
                let [owner, field, registry] = [owner, field, registry].map(String::from);
                self.ref_lines.push(RefLine { at, owner, field, registry, field_at: Span::default() });
            }
            [directive, ..] => {
                let message = format!("this `{directive}` line is not understood, and is ignored");
                self.diagnostics.push(Diagnostic::warning(at, message).help(format!("write {}", usage(directive))));
            }
        }
    }

    pub fn app(&self) -> App {
        let first = |own: &Option<String>, otherwise: &Option<String>| own.clone().or_else(|| otherwise.clone());
        App {
            name: first(&self.options.title, &self.package.name).unwrap_or_default(),
            id: self.app_id.clone().unwrap_or_default(),
            version: first(&self.app_version, &self.package.version).unwrap_or_else(|| "0.1.0".into()),
        }
    }

    /// Adds what the manifest asks for to the command line's `options`, which win.
    pub fn settle(&self, options: &mut Options) {
        let own = &self.options;
        if options.fence.is_none() && options.fence_warm.is_none() && options.fence_census.is_none() {
            (options.fence, options.fence_warm) = (own.fence, own.fence_warm);
            options.fence_census.clone_from(&own.fence_census);
            options.arena |= own.arena;
            options.arena_strict |= own.arena_strict;
        }
        options.title = options.title.take().or_else(|| own.title.clone());
        options.link.extend(own.link.iter().cloned());
    }
}

fn usage(directive: &str) -> &'static str {
    match directive {
        "entry" => "`entry \"file\"`",
        "fence" => "`fence off`, `count`, `warn`, `fail` or `growth`, `fence warm N` or `fence census \"file\"`",
        "arena" => "`arena on` or `arena strict`",
        "native" => "`native \"linux-x64\" \"file\"`",
        "lang" => "`lang \"folder\" en`",
        "ref" => "`ref \"Record.field\" \"Registry\"`",
        "maps" => "`maps \"folder\"`",
        _ => "`app name \"title\"`",
    }
}

pub fn native_target() -> String {
    let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    std::env::var("LUDIC_NATIVE_TARGET").unwrap_or_else(|_| format!("{}-{machine}", std::env::consts::OS))
}
