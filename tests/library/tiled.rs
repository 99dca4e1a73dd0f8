//! Tiled's maps in every form that the editor saves, damaged ones, and the example that is built on one.

use std::io::Write;

use base64::prelude::*;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::common::Project;

const WIDTH: usize = 40;
const HEIGHT: usize = 30;

/// Prints the map's layer count, and a hash of its picture.
fn viewer() -> Project {
    let project = Project::copy_of("examples/lantern/assets");
    project.write(
        "main.ludic",
        "program P { entry {
          let map = Tiled.load(arg(1))
          Tiled.draw(map, 100, 37)
          var hash = 0
          for i in 0 .. 320 * 240 { hash = hash * 31 + Screen.pixel(i % 320, i / 320) }
          print(`{Tiled.layer_count(map)} {hash}`)
        } }",
    );
    project.fence("build main.ludic --headless --debug -o view").succeeds();
    project
}

fn packed(compression: &str, bytes: &[u8]) -> String {
    let mut out = Vec::new();
    match compression {
        "zlib" => ZlibEncoder::new(&mut out, Compression::fast()).write_all(bytes).unwrap(),
        "gzip" => GzEncoder::new(&mut out, Compression::fast()).write_all(bytes).unwrap(),
        "zstd" => out = compress_to_vec(bytes, CompressionLevel::Fastest),
        _ => out = bytes.into(),
    }
    BASE64_STANDARD.encode(out)
}

fn xml(attributes: &str, data: &str) -> String {
    format!(
        r#"<?xml version="1.0"?>
<map orientation="orthogonal" width="{WIDTH}" height="{HEIGHT}" tilewidth="16" tileheight="16">
 <tileset firstgid="1" source="tiles.tsx"/>
 <layer name="ground"><data {attributes}>
{data}
</data></layer>
</map>
"#
    )
}

fn json(keys: &str) -> String {
    format!(
        r#"{{"orientation": "orthogonal", "width": {WIDTH}, "height": {HEIGHT}, "tilewidth": 16, "tileheight": 16,
"tilesets": [{{"firstgid": 1, "image": "tiles.png", "tilewidth": 16, "tileheight": 16, "columns": 5}}],
"layers": [{{"type": "tilelayer", "name": "ground", "width": {WIDTH}, "height": {HEIGHT}, {keys}}}]}}"#
    )
}

#[test]
fn every_form_of_a_map_gives_the_same_picture() {
    let ids: Vec<u32> = (0..(WIDTH * HEIGHT) as u32).map(|at| (at * at / 7 % 6) | ((at % 8) << 29)).collect();
    let listed = |ids: &[u32]| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let bytes = |ids: &[u32]| ids.iter().flat_map(|id| id.to_le_bytes()).collect::<Vec<_>>();
    let tiles: String = ids.iter().map(|id| format!(r#"<tile gid="{id}"/>"#)).collect();
    let mut forms =
        vec![xml(r#"encoding="csv""#, &listed(&ids)), xml("", &tiles), json(&format!(r#""data": [{}]"#, listed(&ids)))];
    for compression in ["", "zlib", "gzip", "zstd"] {
        let attributes = format!(r#"encoding="base64" compression="{compression}""#);
        let keys = format!(r#""encoding": "base64", "compression": "{compression}""#);
        let whole = packed(compression, &bytes(&ids));
        let halves = || ids.chunks(ids.len() / 2).map(|half| packed(compression, &bytes(half))).zip([0, HEIGHT / 2]);
        let in_xml = |(data, y)| format!(r#"<chunk x="0" y="{y}" width="{WIDTH}" height="15">{data}</chunk>"#);
        let in_json = |(data, y)| format!(r#"{{"x": 0, "y": {y}, "width": {WIDTH}, "height": 15, "data": "{data}"}}"#);
        forms.extend([
            xml(&attributes, &whole),
            xml(&attributes, &halves().map(in_xml).collect::<String>()),
            json(&format!(r#"{keys}, "data": "{}""#, whole.replace('/', "\\/"))),
            json(&format!(r#"{keys}, "chunks": [{}]"#, halves().map(in_json).collect::<Vec<_>>().join(","))),
        ]);
    }
    let project = viewer();
    let view = |form: &str| {
        project.write("map", form);
        project.shell("./view map").succeeds().lacks("warning").stdout
    };
    let first = view(&forms[0]);
    assert_ne!(first, view(&forms[0].replace(",536870912,", ",2,").replace(",1073741826,", ",1073741827,")));
    for form in &forms {
        assert_eq!(view(form), first, "{form}");
        assert_eq!(view(&format!("\u{FEFF}{}", form.replace('\n', "\r\n"))), first, "{form}");
    }
}

#[test]
fn a_damaged_or_oversized_map_is_empty_and_its_cause_is_named() {
    let base64 =
        |compression: &str, data: &str| xml(&format!(r#"encoding="base64" compression="{compression}""#), data);
    let (good, bomb) = (packed("zlib", &[1; WIDTH * HEIGHT * 4]), packed("gzip", &vec![0; 4 << 20]));
    let far_apart = r#""chunks": [{"x": -2000000000, "y": 0, "width": 1, "height": 1}, {"x": 2000000000, "y": 9, "width": 1, "height": 1}]"#;
    let cases = [
        (String::new(), "it is empty"),
        ("level one".into(), "it is neither XML nor JSON"),
        ("<html><p>Gone</p></html>".into(), "<html> is not one of Tiled's elements"),
        (base64("zlib", &good).replace("</map>", ""), "it is cut short"),
        (base64("zlib", &good[..good.len() / 2]), "the layer \"ground\" is damaged"),
        (base64("zstd", &good), "the layer \"ground\" is damaged"),
        (base64("lzma", &good), "the compression `lzma` is not supported"),
        (base64("gzip", &bomb), "it holds more tiles than its size allows"),
        (xml(r#"encoding="csv""#, "1,2,3"), "it holds 3 tiles, and its size needs 1200"),
        (base64("zlib", &good).replace("\"40\"", "\"2000000000\""), "more than 4194304 cells"),
        (json(far_apart), "more than 4194304 cells"),
        (format!("<map>{}{}</map>", "<group>".repeat(5000), "</group>".repeat(5000)), "nest more than 64 deep"),
    ];
    let project = viewer();
    for (map, cause) in cases {
        project.write("map", map);
        let shown = project.shell("./view map").prints("0 0\n").stderr_has(cause);
        shown.stderr_has("main.ludic:2: warning: cannot load the Tiled file \"map\"");
    }
    project.shell("./view absent").prints("0 0\n").stderr_has("it cannot be read");
    project.shell("truncate -s 65M huge && ./view huge").prints("0 0\n").stderr_has("larger than 64 MiB");
}

#[test]
fn the_fence_sees_maps_that_pile_up_and_not_one_that_is_replaced() {
    let project = Project::copy_of("examples/lantern/assets");
    project.write(
        "main.ludic",
        "program P { state S { maps: []Tmap = [new Tmap] }
          entry (s: mut S) { for frame in 0 .. 30 { Mem.frame()
            let map = Tiled.load(\"cave.tmx\")
            if arg(1) == \"pile\" { push(s.maps, map) } else { s.maps[0] = map } } } }",
    );
    project.fence("build main.ludic --headless --debug --fence=fail -o load").succeeds();
    project.shell("R3D_ALLOC_WARM=5 ./load replace").succeeds();
    project.shell("R3D_ALLOC_WARM=5 ./load pile").exits(86).stderr_has("main.ludic:3");
}

/// Space starts the game, and the miner then runs from wall to wall, jumping.
#[test]
fn the_platformer_plays_inside_the_fence() {
    let project = Project::copy_of("examples/lantern");
    let run = |key: &str| format!("{} ", key.repeat(30)).repeat(7);
    project.write("keys", format!(" {}", (run("d") + &run("a")).repeat(8)));
    let played = project.shell("fence run --headless --fence=fail < keys").succeeds().lacks("warning").lacks("judged");
    let score: u32 = played.stdout.trim().strip_prefix("score ").unwrap().parse().unwrap();
    assert!(score >= 20, "{played}");
}
