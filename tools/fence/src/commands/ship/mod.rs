//! `fence pack` and `fence bundle`. Both work from the project's folder, so what they write holds no other path.

mod archive;
mod gather;
mod ignore;

use std::env;
use std::fs::File;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use fence_pack::index;
use fence_project::Manifest;

use self::archive::Member;
use self::gather::Assets;
use crate::build::{self, BUILD_FOLDER, Destination};
use crate::cli::{Flags, conclude};
use crate::error::{Context, Error, Result, print, say};
use crate::native::{Draft, Toolchain, shared_files};
use crate::scratch;

const BUNDLED_PACK: &str = "game.lpak";

/// Put the game's assets in one file
#[derive(Args)]
#[command(
    after_help = "Examples:\n  fence pack\n  fence pack levels/night -o night.lpak\n  fence pack --verify night.lpak"
)]
pub struct Pack {
    /// Files and folders to pack (default: the `pack` lines of package.ludic, or assets)
    roots: Vec<PathBuf>,
    /// The file to write (default: build/NAME.lpak)
    #[arg(short, long, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Pack what .packignore files leave out, too
    #[arg(long)]
    no_ignore: bool,
    /// Print the size and name of each file in a pack
    #[arg(long, value_name = "PACK", exclusive = true)]
    list: Option<PathBuf>,
    /// Check each file in a pack against its hash
    #[arg(long, value_name = "PACK", exclusive = true)]
    verify: Option<PathBuf>,
}

/// Make one archive of the game and its assets, to give to players
#[derive(Args)]
#[command(after_help = "Example:\n  fence bundle -o pong.tar.gz")]
pub struct Bundle {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// The file to write (default: build/NAME.tar.gz)
    #[arg(short, long, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Pack {
    pub fn run(self) -> Result<ExitCode> {
        if let Some(path) = &self.list {
            let pack = open(path)?;
            let line = |entry: &fence_pack::Entry| {
                [format!("{:>10}  ", entry.bytes).as_bytes(), pack.name(entry), b"\n"].concat()
            };
            print(pack.entries().iter().flat_map(line).collect::<Vec<_>>())?;
        } else if let Some(path) = &self.verify {
            let pack = open(path)?;
            let faults = pack.entries().iter().filter_map(|entry| pack.verify(entry).cannot("use", path).err());
            if faults.inspect(Error::show).count() > 0 {
                return Ok(ExitCode::FAILURE);
            }
            print(format!("ok   {}: {}\n", path.display(), gather::counted(pack.entries().len())))?;
        } else {
            self.write()?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn write(self) -> Result<()> {
        let roots = self.roots.iter().map(|root| absolute(root)).collect::<Result<Vec<_>>>()?;
        let out = self.out.as_deref().map(absolute).transpose()?;
        let project = Project::enter()?;
        let name = project.manifest.package.name.as_deref().and_then(last_part);
        let out = project.output(out, format!("{}.lpak", file_name(name.unwrap_or(&project.folder_name()))));
        let roots: Vec<_> = roots.iter().map(|root| project.relative(root)).collect();
        let assets = Assets::gather(&project.manifest, &roots, &out, !self.no_ignore)?;
        if assets.files.is_empty() {
            let help = "put assets in `assets`, or write `pack \"folder\"` in package.ludic";
            return Err(Error::Failed(format!("there is nothing to pack: {assets}\n  help: {help}")));
        }
        build::prepare(&out, [].iter())?;
        let draft = Draft::new(&out)?;
        assets.write(&draft.path()).cannot("write", &out)?;
        draft.publish()?;
        print(format!("packed {assets} -> {}\n", out.display()))
    }
}

impl Bundle {
    pub fn run(mut self, tools: crate::Bundle) -> Result<ExitCode> {
        let out = self.out.as_deref().map(absolute).transpose()?;
        let file = self.file.as_deref().map(|file| file.canonicalize().cannot("find", file)).transpose()?;
        let linked = self.flags.options.link.iter().map(|file| absolute(file)).collect::<Result<Vec<_>>>()?;
        let project = Project::enter_that_of(file.as_deref())?;
        self.flags.options.link = linked.iter().map(|file| project.relative(file)).collect();
        let mut pipeline = self.flags.pipeline(Some(file.map_or(".".into(), |file| project.relative(&file))));
        let name = project.app_name(self.file.as_deref());
        let out = project.output(out, format!("{name}.tar.gz"));
        let assets = Assets::gather(&project.manifest, &[], &out, true)?;
        let built =
            Toolchain::find(tools).and_then(|tools| build::executable(&tools, &mut pipeline, &Destination::Bundle));
        let executable = conclude(&mut pipeline, built)?;

        let scratch = scratch::folder()?;
        let (pack, list) = (scratch.path().join(BUNDLED_PACK), scratch.path().join(index::FILE_NAME));
        assets.write(&pack).cannot("write", BUNDLED_PACK)?;
        build::save(
            &list,
            &index::write([index::Line::Pack(BUNDLED_PACK.as_bytes()), index::Line::Home(name.as_bytes())]),
        )?;
        let mut members = vec![Member::program(name.as_ref(), executable), Member::data(pack), Member::data(list)];
        for library in &pipeline.summary.options.link {
            members.extend(shared_files(library).cannot("read the folder of", library)?.into_iter().map(Member::data));
        }
        build::prepare(&out, pipeline.summary.inputs.iter())?;
        archive::write(&out, name.as_ref(), members)?;
        say(format_args!("bundled {name} with {assets} -> {}", out.display()));
        Ok(ExitCode::SUCCESS)
    }
}

/// The project, whose folder is now the working one.
struct Project {
    folder: PathBuf,
    manifest: Manifest,
}

impl Project {
    fn enter() -> Result<Self> {
        let folder = Manifest::on_disk_near_here().unwrap_or_default().folder.join(".");
        env::set_current_dir(&folder).cannot("enter", &folder)?;
        let manifest = Manifest::on_disk_in(Path::new("")).unwrap_or_default();
        manifest.package.sound_in(&["pack"]).map_err(Error::Program)?;
        Ok(Self { folder: env::current_dir().cannot("find", "the working folder")?, manifest })
    }

    /// A program with no manifest finds its assets where `fence run` would, in the working folder.
    fn enter_that_of(file: Option<&Path>) -> Result<Self> {
        let folder = file.and_then(|file| if file.is_dir() { Some(file) } else { file.parent() });
        if let Some(manifest) = folder.and_then(Manifest::on_disk_near) {
            env::set_current_dir(&manifest.folder).cannot("enter", &manifest.folder)?;
        }
        Self::enter()
    }

    fn relative(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(&self.folder).unwrap_or(path);
        if inside == "" { ".".into() } else { inside.into() }
    }

    fn output(&self, named: Option<PathBuf>, default: String) -> PathBuf {
        named.map_or_else(|| Path::new(BUILD_FOLDER).join(default), |named| self.relative(&named))
    }

    fn folder_name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// It names the player's data folder, so no flag changes it.
    fn app_name(&self, file: Option<&Path>) -> String {
        let Manifest { options, package, .. } = &self.manifest;
        let source = file.filter(|file| file.extension().is_some_and(|end| end == "ludic"));
        let stem = source.and_then(|file| file.file_stem()?.to_str()).filter(|stem| *stem != "main");
        let given = options.title.as_deref().or(package.name.as_deref().and_then(last_part)).or(stem);
        file_name(given.unwrap_or(&self.folder_name()))
    }
}

fn last_part(package: &str) -> Option<&str> {
    package.rsplit('/').find(|part| !part.is_empty())
}

fn file_name(name: &str) -> String {
    let plain = name.replace(|letter: char| letter == '/' || letter.is_control(), "-");
    if plain.trim().trim_matches('.').is_empty() { "game".into() } else { plain.trim().into() }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).cannot("find", path)
}

fn open(path: &Path) -> Result<fence_pack::Pack> {
    File::open(path).and_then(fence_pack::Pack::open).cannot("use", path)
}
