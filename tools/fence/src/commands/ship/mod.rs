//! `fence pack` and `fence bundle`. Both work from the project's folder, so what they write holds no other path.

mod archive;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use fence_pack::index;

use self::archive::Member;
use crate::assets::{Assets, BUNDLED_PACK, Project, absolute, counted, file_name, last_part};
use crate::build::{self, Destination};
use crate::cli::{Flags, conclude};
use crate::error::{Context, Error, Result, print, say};
use crate::native::{Draft, Toolchain, shared_files};
use crate::scratch;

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
            print(format!("ok   {}: {}\n", path.display(), counted(pack.entries().len())))?;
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

fn open(path: &Path) -> Result<fence_pack::Pack> {
    File::open(path).and_then(fence_pack::Pack::open).cannot("use", path)
}
