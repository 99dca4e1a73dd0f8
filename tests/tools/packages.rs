//! Packages from local git repositories, and the manifest's scripts and hooks.

use crate::common::{Outcome, Project, have};
use serde_json::json;

/// `https://forge.test/NAME` is the folder `repos/NAME`, and git may use nothing but folders. `publish NAME VERSION`
/// tags what that folder holds, and `release NAME VERSION REQUIRES..` first writes a package that knows its version.
const SETTING: &str = r#"
set -e
export TOP=$PWD LUDIC_STORE=$PWD/store GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file
git config --global url."$TOP/repos/".insteadOf https://forge.test/
git config --global user.name Test; git config --global user.email test@forge.test
publish() { ( cd "$TOP/repos/$1"; git init -q; git add -A; git commit -q --allow-empty -m "$2"; git tag -fam "$2" "v$2" >/dev/null ); }
release() {
  local name=$1 version=$2 folder=$TOP/repos/$1; shift 2
  mkdir -p "$folder"; echo "provides \"N$name\"" > "$folder/package.ludic"; : > "$folder/index.ludic"
  for it; do
    echo "require \"forge.test/${it%@*}\" \"${it#*@}\"" >> "$folder/package.ludic"
    echo "import \"forge.test/${it%@*}\"" >> "$folder/index.ludic"
  done
  echo "function ${name}_version() -> string { return \"$version\" }" >> "$folder/index.ludic"
  publish "$name" "$version"
}
mkdir -p game; cd game
"#;

const GAME: &str = r#"program Game {
  import "forge.test/left"
  import "forge.test/right"
  entry { print(`{left_version()} {right_version()} {base_version()}`) }
}"#;

const LOCK: &str = "game/package.lock.ludic";

fn shell(project: &Project, lines: &str) -> Outcome {
    project.shell(&format!("{SETTING}{lines}"))
}

/// `left` and `right` need different versions of `base`, and only the lower of those needs `old`.
fn diamond() -> Project {
    let project = Project::with(&[("game/main.ludic", GAME)]);
    let releases = "release old 1.0.0; release base 1.2.0 old@1.0.0; release base 1.10.0; release base 1.11.0
        release base 2.0.0-rc1; release left 1.0.0 base@1.2.0; release right 0.3.0 base@1.10.0";
    shell(&project, releases).succeeds();
    project
}

#[test]
fn a_diamond_takes_the_highest_minimum_and_builds_with_the_repositories_gone() {
    if !have("git") {
        return;
    }
    let project = diamond();
    let all = "forge.test/base 1.10.0\nforge.test/left 1.0.0\nforge.test/right 0.3.0\n";
    shell(&project, "fence add forge.test/left https://forge.test/right.git@v0.3.0")
        .prints(&all.replace('\n', " (added)\n"));
    let lock = project.read(LOCK);

    let clone = "git init -q; git add -A; git commit -qm game; git clone -q . ../clone; cd ../clone; ls; fence check";
    shell(&project, clone)
        .exits(1)
        .stderr_has("run `fence get`, which fetches forge.test/left")
        .lacks("ludic_modules\n");
    shell(&project, "cd ../clone; LUDIC_STORE=$TOP/other fence get --locked; git status --porcelain").prints(all);

    shell(&project, "mv ../repos ../gone; rm -rf ludic_modules; mkdir below; cd below; fence get").prints(all);
    shell(&project, "fence run --debug").prints("1.0.0 0.3.0 1.10.0\n");
    shell(&project, "fence verify").prints(&all.replace("forge", "ok   forge"));
    let pulled =
        "mv ../gone ../repos; (cd ../clone; fence update forge.test/base); cp package* ..; cp ../clone/package* .";
    let stale = shell(&project, &format!("{pulled}; fence run --debug")).exits(1);
    stale.stderr_has("lock.ludic:3: error: `ludic_modules` has another version of forge.test/base than 1.11.0");
    shell(
        &project,
        "mv ../package* .; rm -rf ../repos; fence vendor; rm -rf ../store ludic_modules; fence verify; fence check",
    )
    .succeeds();
    shell(&project, "echo >> vendor/forge.test/left/index.ludic; fence verify")
        .exits(1)
        .stderr_has("is not forge.test/left");
    assert_eq!(project.read(LOCK), lock);
}

#[test]
fn update_and_remove_change_only_their_lines() {
    if !have("git") {
        return;
    }
    let project = diamond();
    let manifest = "\u{feff}require  forge.test/left  1.0.0 # 1.0.0\r\nrequire \"forge.test/right\" \"0.3.0\"";
    project.write("game/package.ludic", manifest);
    shell(&project, "fence get --locked").exits(1).stderr_has("the lock is out of date");
    shell(&project, "fence get; release left 1.1.0 base@1.2.0; fence get").succeeds().lacks("1.1.0");
    shell(&project, "fence update").stdout_has("left 1.1.0 (was 1.0.0)").stdout_has("base 1.10.0\n");
    shell(&project, "fence update forge.test/base").stdout_has("base 1.11.0 (was 1.10.0)");
    let updated = manifest.replacen("1.0.0", "1.1.0", 1) + "\r\nrequire \"forge.test/base\" \"1.11.0\"\r\n";
    assert_eq!(project.read("game/package.ludic"), updated);

    let removed =
        shell(&project, "mv ../repos ../away; fence remove forge.test/right forge.test/base; ls ludic_modules/*");
    let staying = "forge.test/base 1.11.0\nforge.test/left 1.1.0\nforge.test/right 0.3.0 (removed)\nbase\nleft\n";
    removed.prints(staying).stderr_has("main.ludic:3: warning: this still imports forge.test/right");
    assert_eq!(project.read("game/package.ludic"), "\u{feff}require  forge.test/left  1.1.0 # 1.0.0\r\n");
    shell(&project, "fence remove forge.test/base").exits(1).stderr_has("does not require forge.test/base");

    let settled = shell(&project, "fence get --json").succeeds().json();
    let seen = ["/changed/0/from", "/changed/0/to", "/added/0/provides/0", "/unchanged"].map(|it| settled.pointer(it));
    assert_eq!(json!(seen), json!(["1.11.0", "1.2.0", "Nold", 1]));
    shell(&project, "fence remove forge.test/left >&2; ls ludic_modules; grep -c ^module package.lock.ludic || true")
        .prints("0\n");
}

#[test]
fn a_lock_that_ludic_wrote_is_honoured_by_version_and_left_intact() {
    if !have("git") {
        return;
    }
    let project = diamond();
    let line = |name, version| {
        let hash = "5".repeat(64);
        format!(
            "module \"forge.test/{name}\"   version \"{version}\" hash \"sha256:{hash}\" kind \"source\" provides \"\"\r\n"
        )
    };
    let lock = format!("# by `ludic get`\r\nlock 1\r\n{}{}", line("left", "1.0.0"), line("base", "1.11.0"));
    project.write(LOCK, &lock);
    project.write("game/package.ludic", "require \"forge.test/left\" \"1.0.0\"\n");
    shell(&project, "fence get --locked; fence verify").succeeds().stdout_has("the hash in the lock is Ludic's");
    assert_eq!(project.read(LOCK), lock);
    shell(&project, "fence add forge.test/right >&2; fence run --debug").prints("1.0.0 0.3.0 1.11.0\n");
    assert!(project.read(LOCK).strip_prefix(&lock).unwrap().starts_with("module \"forge.test/right\""));
}

#[test]
fn a_changed_store_is_mended_and_a_moved_tag_is_refused() {
    if !have("git") {
        return;
    }
    let project = diamond();
    shell(&project, "fence add forge.test/old").succeeds();
    // The manual's definition of the hash, which locks depend on.
    let by_hand = r#"cd ludic_modules/forge.test/old; for file in *; do printf 'f %.64s %s\0' "$(sha256sum $file)" $file; done | sha256sum"#;
    assert!(project.read(LOCK).contains(&format!("sha256:{}", &shell(&project, by_hand).succeeds().stdout[..64])));

    let change = "file=ludic_modules/forge.test/old/index.ludic; chmod u+w $file; echo >> $file; fence verify";
    shell(&project, change).exits(1).stderr_has("forge.test/old 1.0.0 has been changed in the store");
    shell(&project, "fence get; fence verify; rm ludic_modules/forge.test/old; fence verify")
        .exits(1)
        .stderr_has("does not lead to");
    let moved = "touch ../repos/old/new; publish old 1.0.0; rm -rf ../store; fence get";
    shell(&project, moved).exits(1).stderr_has("is not what the lock says");
    shell(&project, "sed -i /^module/d package.lock.ludic; fence verify")
        .exits(1)
        .stderr_has("the lock lacks forge.test/old");
    shell(&project, "fence update forge.test/old; fence verify; ls ludic_modules/forge.test/old/new").succeeds();
}

#[test]
fn what_cannot_be_added_is_named_and_changes_nothing() {
    if !have("git") {
        return;
    }
    let project = diamond();
    let odd = "mkdir ../repos/{twin,built}; echo 'provides Nold' > ../repos/twin/package.ludic; publish twin 1.0.0
        printf 'kind prebuilt\ntargets wasm32\n' > ../repos/built/package.ludic; publish built 1.0.0
        mkdir ../repos/old/inner; publish old/inner 1.0.0
        fence add forge.test/old; mkdir ludic_modules/forge.test/left; echo mine > ludic_modules/forge.test/left/notes";
    shell(&project, odd).succeeds();
    let state = || shell(&project, "cat package*; find ludic_modules | sort").stdout;
    let before = state();
    for (name, fault) in [
        ("base@1.3.0", "no tag `v1.3.0`\n  help: it has 2.0.0-rc1, 1.11.0, 1.10.0, 1.2.0"),
        ("absent", "cannot list the versions of forge.test/absent: git says"),
        ("twin", "both provide the namespace `Nold`"),
        ("built", "is prebuilt, and not for"),
        ("old/inner", "one inside the other"),
        ("left", "in the way of forge.test/left"),
    ] {
        shell(&project, &format!("fence add forge.test/{name}")).exits(1).stderr_has(fault);
    }
    assert_eq!(state(), before);
    shell(&project, "echo '<<<<<<< HEAD' >> package.lock.ludic; fence get").exits(1).stderr_has("lock.ludic:4: error");
}

#[test]
fn fetching_runs_nothing_of_a_package() {
    if !have("git") {
        return;
    }
    let project = Project::empty();
    let script = r#"
        release sub 1.0.0; release kit 0.1.0
        git config --global filter.marker.smudge "touch $TOP/ran; cat"
        ( cd ../repos/kit
          echo '* filter=marker eol=crlf export-ignore' > .gitattributes
          printf 'hook after get "touch %s"\nhook after add "touch %s"\n' "$TOP/ran" "$TOP/ran" > package.ludic
          git submodule --quiet add "$TOP/repos/sub" sub
          mkdir deep; ln -s ../index.ludic deep/link; printf 'version https://git-lfs.test/v1' > big.png )
        publish kit 1.0.0 2>/dev/null
        mkdir ../hooks; for hook in post-checkout reference-transaction; do
          printf '#!/bin/sh\ntouch %s\n' "$TOP/ran" > ../hooks/$hook; chmod +x ../hooks/$hook
        done
        git config --global core.hooksPath "$TOP/hooks"
        fence add forge.test/kit; fence get
        cmp ludic_modules/forge.test/kit/deep/link ../repos/kit/index.ludic; test ! -e ../ran"#;
    shell(&project, script)
        .succeeds()
        .stderr_has("`sub`, which is a submodule")
        .stderr_has("`big.png`, which is in Git LFS");
}

#[test]
fn no_name_or_link_leads_outside_a_package() {
    if !have("git") {
        return;
    }
    let project = Project::empty();
    for name in [
        "ext::true",
        "--upload-pack=true",
        "forge.test/../up",
        "/root",
        "file:///x",
        "forge.test/-x",
        "a b",
        "git@forge.test:x",
    ] {
        shell(&project, &format!("fence add -- '{name}'")).exits(2).stderr_has("is not a package's name");
    }
    let indirect = "release outer 1.0.0 ../../up@1.0.0; fence add forge.test/outer";
    shell(&project, indirect)
        .exits(1)
        .stderr_has("package.ludic:2: error: `forge.test/../../up` is not a package's name");

    // `git mktree` makes trees that `git add` would refuse.
    let tools = r#"mkdir -p ../repos/odd; cd ../repos/odd; git init -q
        blob() { printf '%s blob %s\t%s\n' $1 $(printf %s "$3" | git hash-object -w --stdin) "$2"; }
        folder() { printf '040000 tree %s\t%s\n' $(git mktree) "$1"; }"#;
    for (tree, fault) in [
        ("blob 100644 escaped x | folder .. | folder ..", "is not a name"),
        ("blob 100644 config x | folder .GIT", "is not a name"),
        ("blob 120000 link $TOP", "may lead out"),
        ("blob 120000 link ../.. | folder inner", "may lead out"),
        ("blob 120000 here .; blob 120000 link here/..", "may lead out"),
        ("blob 120000 both .; blob 100644 escaped x | folder both", "cannot be written"),
    ] {
        let tag = format!("git tag -f v1.0.0 $(git commit-tree -m odd $({{ {tree}; }} | git mktree))");
        shell(&project, &format!("{tools}\n{tag}; cd $TOP/game; fence add forge.test/odd")).exits(1).stderr_has(fault);
    }
    shell(&project, "ls; find .. -name escaped").prints("");
}

#[test]
fn a_fetched_package_links_its_native_code() {
    if !have("git") {
        return;
    }
    let project = Project::with(&[
        ("repos/sum/package.ludic", "native \"here\" \"lib/sum.c\""),
        ("repos/sum/lib/sum.c", "int sum(int a, int b) { return a + b; }"),
        (
            "repos/sum/index.ludic",
            "extern function sum(a: int, b: int) -> int = \"sum\"\nfunction five() -> int { return sum(2, 3) }",
        ),
        ("game/main.ludic", "program Game {\nimport \"forge.test/sum\"\nentry { print(five()) } }"),
    ]);
    let lines = "publish sum 1.0.0; fence add forge.test/sum >&2; LUDIC_NATIVE_TARGET=here fence run --debug";
    shell(&project, lines).prints("5\n");
}

#[test]
fn scripts_take_arguments_and_hooks_surround_events() {
    let manifest = r#"
        script "show" "printf '[%s]' $LUDIC_EVENT $LUDIC_PHASE $(basename \"$PWD\")"
        script "check" "echo own; exit 3"
        script "again" "fence again"
        hook before show "echo first $LUDIC_PHASE"
        hook before show "test \"$LUDIC_PACKAGE_ROOT\" = \"$(pwd -P)\" && echo second"
        hook after show "echo done"
        hook before check "echo checking; fence check"
        hook after check "echo checked"
        hook after run "echo ran"
        hook before build "exit 7"
    "#;
    let project = Project::with(&[("package.ludic", manifest), ("src/main.ludic", "program P { entry { print(1) } }")]);
    let shown = "first before\nsecond\n[show][run][project][a b][$HOME;][--help]done\n";
    project.shell("cd src; fence show 'a b' '$HOME;' --help").prints(shown);
    project.fence("check").prints("checking\nchecked\n");
    project.fence("check --diagnostics=json").prints("[]\n").stderr_has("checked");
    project.fence("script check").exits(3).stdout_has("checking\nown\n").lacks("checked");
    project.fence("run --debug").prints("1\nran\n");
    project.fence("run absent.ludic").exits(1).lacks("ran\n");
    project.fence("build").exits(7).stderr_has("package.ludic:11: error: this hook failed");
    assert!(!project.path("build").exists());
    project.fence("again").exits(1).stderr_has("runs itself");
    project.fence("scripts").succeeds().stdout_has("again  fence again\n");
    project.fence("script absent").exits(1).stderr_has("there is no script `absent`");
    project.fence("absent").exits(2);
    project.write("package.ludic", "hook during check \"true\"\nrequire \"x\n");
    project.fence("check").succeeds().stderr_has("package.ludic:1: warning: this `hook` line").lacks("closing");
    project.fence("get").exits(1).stderr_has("package.ludic:2: error: this string has no closing");
}
