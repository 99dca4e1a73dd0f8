//! `fence pack` and `fence bundle`, and packs in a running program.

use crate::common::{Project, have, repository};

fn names_in(project: &Project, pack: &str) -> Vec<String> {
    let listed = project.fence(&format!("pack --list {pack}")).succeeds();
    listed.stdout.lines().map(|line| line[12..].into()).collect()
}

/// The keys `k` and `l` save and load.
pub const SAVING: &str = r#"handler Keep(run: Run) phase Input {
    if Input.key() == 'k' { save(); print(`saved {run.score}`) }
    if Input.key() == 'l' { load(); print(`loaded {run.score}`) }
  }
  handler Leave"#;

#[test]
fn a_bundle_plays_and_saves_from_a_read_only_folder_with_the_project_gone() {
    let (project, player) = (Project::copy_of("examples/starfall"), Project::empty());
    project.edit("src/main.ludic", "handler Leave", SAVING);
    let keys = format!("{} {}k", ".".repeat(20), "aaaaaaaaaadddddddddd".repeat(30));
    let played = project.shell(&format!("mkdir build; printf '{keys}' | fence run --headless")).succeeds();
    let score = played.stdout.lines().next().unwrap().strip_prefix("saved ").unwrap();
    assert_ne!(score, "0");
    let picture = project.bytes("build/out.ppm");
    project.fence("bundle --headless").succeeds().stderr_has("with 8 files");
    player.write("game.tar.gz", project.bytes("build/Starfall.tar.gz"));

    let elsewhere =
        "umask 077; cp -r . '../a copy'; cd '../a copy/src'; fence bundle --headless -o ../../project/again.tgz";
    project.shell(elsewhere).succeeds();
    assert!(project.bytes("again.tgz") == player.bytes("game.tar.gz"), "the same sources gave other bytes");
    drop(project);

    let unpack = "chmod 755 .. .; mkdir 'my games'; tar -C 'my games' -xf game.tar.gz; chmod -R a-w 'my games'
        mkdir -p home/.local/share/Starfall/build; chmod -R 777 home; ln -s 'my games/Starfall/Starfall' link";
    player.shell(unpack).succeeds();
    let play = |keys: &str| {
        let demote = "as=; ((EUID)) || as='setpriv --reuid=65534 --regid=65534 --clear-groups'";
        let line = format!("{demote}; top=$PWD; cd /; printf '{keys}' | HOME=$top/home XDG_DATA_HOME= $as $top/link");
        player.shell(&line).lacks("warning")
    };
    play(&keys).prints(&played.stdout);
    assert!(player.bytes("home/.local/share/Starfall/build/out.ppm") == picture, "the picture differs");
    assert!(player.path("home/.local/share/Starfall/ludic.sav").exists());
    play("..........l").succeeds().stdout_has(&format!("loaded {score}\n"));

    player.shell("chmod -R u+w 'my games'; truncate -s -1 'my games/Starfall/game.lpak'").succeeds();
    play("").exits(1).stderr_has("game.lpak: it is damaged: it ends too soon");
}

#[test]
fn a_bundle_carries_its_shared_libraries() {
    let source = "program P {\nextern function one() -> int = \"one\"\nextern function two() -> int = \"two\"\nentry { print(one() + two()) } }";
    let project = Project::with(&[("game/main.ludic", source), ("game/package.ludic", "app name \"A/B c\"")]);
    let line = "set -e; cd game
        echo 'int one(void) { return 1; }' | cc -shared -fPIC -x c - -o libone.so
        echo 'int two(void) { return 2; }' | cc -shared -fPIC -x c - -Wl,-soname,libtwo.so.2 -o libtwo.so.2
        ln -s libtwo.so.2 libtwo.so; cd ..
        fence bundle game/main.ludic --debug --unsafe --link game/libone.so --link game/libtwo.so -o out.tgz
        rm -r game; tar xf out.tgz; 'A-B c/A-B c'";
    project.shell(line).prints("3\n");
}

#[test]
fn every_reader_looks_in_packs_first() {
    let project = Project::with(&[
        ("assets/a.txt", "base"),
        ("assets/empty", ""),
        ("assets/deep/b.json", "[1]"),
        ("mod/assets/a.txt", "modded"),
    ]);
    project.write("main.ludic", std::fs::read(repository("tests/fixtures/packs/reader.ludic")).unwrap());
    let prepare = "set -e; mkdir app; fence build --debug --unsafe -o app/reader
        (cd mod; fence pack -o ../mod.lpak); cp mod.lpak assets/inner.lpak; fence pack -o app/base.lpak
        rm -r assets/*; printf loose | tee assets/a.txt assets/c.txt";
    project.shell(prepare).succeeds();
    let reader = |steps: &str| project.shell(&format!("XDG_DATA_HOME=$PWD/data app/reader {steps}"));
    let gives = |steps: &[(&str, &str)]| {
        let (asked, answers): (Vec<_>, Vec<_>) = steps.iter().copied().unzip();
        reader(&asked.join(" ")).prints(&(answers.join("\n") + "\n"))
    };
    gives(&[
        ("read:assets/a.txt", "loose"),
        ("mount:absent.lpak", "0"),
        ("mount:main.ludic", "0"),
        ("mount:app/base.lpak", "1"),
        ("read:./assets//deep/../a.txt", "base"),
        ("read:assets/c.txt", "loose"),
        ("list:assets/", "a.txt,c.txt,deep,empty,inner.lpak"),
        ("about:assets/deep about:assets/deep/b.json about:assets/dee", "0 1\n1 0\n0 0"),
        ("json:assets/deep/b.json", "[1]"),
        ("stream:assets/empty", "0  0"),
        ("mount:mod.lpak stream:assets/a.txt", "1\n6 odded 0"),
        ("mount:assets/inner.lpak read:assets/a.txt", "1\nmodded"),
        ("unmount:./assets/inner.lpak unmount:assets/inner.lpak read:assets/a.txt", "0\n1\nbase"),
        (&"mount:mod.lpak ".repeat(8), "1\n1\n1\n1\n1\n1\n1\n0"),
    ])
    .stderr_has("cannot mount main.ludic: it is damaged, or is not a pack")
    .stderr_has("eight packs")
    .lacks("absent");

    project.write("app/my mod.lpak", project.bytes("mod.lpak"));
    project.write("app/packs.index", "\u{feff}pack base.lpak\r\nsplash x.png\r\npack my mod.lpak\r\nhome My Game\r\n");
    gives(&[("read:assets/a.txt read:assets/c.txt copy:assets/a.txt", "modded\nnone\n1")]);
    assert_eq!(project.read("data/My Game/assets/deep/copy"), "modded");

    let mut damaged = project.bytes("mod.lpak");
    *damaged.last_mut().unwrap() ^= 1;
    let fault = "my mod.lpak: it is damaged: `assets/a.txt` does not match its hash";
    project.write("app/my mod.lpak", damaged);
    reader("read:assets/deep/b.json read:assets/a.txt").exits(1).stdout_has("[1]").stderr_has(fault);
    reader("\"mount:$PWD/app/my mod.lpak\"").prints("0\n").stderr_has(fault);
    project.shell("fence pack --verify app/my*").exits(1).stderr_has(fault);
    project.fence("pack --verify app/base.lpak").prints("ok   app/base.lpak: 4 files\n");
    project.write("app/packs.index", "pack absent.lpak");
    reader("read:x").exits(1).stderr_has("absent.lpak: No such file");
}

#[test]
fn packignore_leaves_out_what_git_would() {
    if !have("git") {
        return;
    }
    let names = "a.blend a.png #x.png !y scratch kit/scratch kit/b.blend kit/c.frag kit/preview preview/p.png \
        preview/keep.png deep/er/tmp/t tex/a_mid.png tex/keep_mid.png tex/sub/b_mid.png n1.wav nx.wav a/b a/x/y/b {z}";
    let project = Project::empty();
    names.split(' ').for_each(|name| project.write(format!("assets/{name}"), name));
    let rules = "\u{feff}preview/\r\n!preview/keep.png\r\n# a.png\r\n*.blend  \r\n/scratch\r\n**/tmp\r\ntex/*_mid.png\r\n\
        !tex/keep_mid.png\r\n\\#x.png\r\n\\!y\r\nn[!a-z].wav\r\na/**/b\r\n{z}\r\n";
    for (folder, rules) in [("assets", rules), ("assets/kit", "!*.blend\n"), (".", "*.frag\n")] {
        [".packignore", ".gitignore"].iter().for_each(|file| project.write(format!("{folder}/{file}"), rules));
    }
    let by_git = project.shell(
        "git init -q; git ls-files -o --exclude-per-directory=.gitignore assets; find . -name .gitignore -delete",
    );
    let by_git: Vec<_> = by_git.stdout.lines().filter(|name| !name.ends_with("ignore")).collect();
    project.fence("pack -o some.lpak").prints("packed 7 files, 1 KiB, 13 skipped by .packignore -> some.lpak\n");
    assert_eq!(names_in(&project, "some.lpak"), by_git);
    project.fence("pack --no-ignore -o all.lpak").succeeds().stdout_has("packed 20 files");
}

#[test]
fn roots_come_from_the_manifest_and_a_bad_one_is_named() {
    let manifest = "package \"forge.test/me/pine\"\npack \"./art/\"\npack \"art/a.png\" \"notes.txt\"\n";
    let project =
        Project::with(&[("package.ludic", manifest), ("art/a.png", ""), ("notes.txt", ""), ("assets/b.png", "")]);
    project.shell("cd art; ln -s ../assets linked; fence pack").succeeds();
    assert_eq!(names_in(&project, "build/pine.lpak"), ["art/a.png", "art/linked/b.png", "notes.txt"]);
    project.shell("fence pack . -o self.lpak && cp self.lpak build/first && fence pack . -o self.lpak && cmp self.lpak build/first").succeeds();

    for command in ["pack", "bundle"] {
        project.fence(&format!("{command} -o art/a.png")).exits(2).stderr_has("art/a.png is an asset");
    }
    project.shell("ln -s nowhere art/broken; fence pack").exits(1).stderr_has("cannot pack art/broken");
    project
        .shell("echo 'broken   # a comment' > .packignore; ln -s . art/loop; fence pack")
        .exits(1)
        .stderr_has("cannot pack art/loop");
    project.shell("rm art/loop; mkfifo art/pipe; fence pack").exits(1).stderr_has("art/pipe: it is not a plain file");
    project.shell("rm art/pipe; truncate -s 4G art/huge; fence pack").exits(1).stderr_has("less than 4 GiB");
    assert_eq!(names_in(&project, "build/pine.lpak").len(), 3);
    project.write("package.ludic", "\npack \"sounds\"");
    project.fence("pack").exits(1).stderr_has("package.ludic:2: error: cannot pack `sounds`");
    project.shell("rm -r package.ludic assets; fence pack").exits(1).stderr_has("there is nothing to pack");
}
