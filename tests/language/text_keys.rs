//! Text keys in registries, and the checks against the source language.

use crate::actions::{BUILDS, programs};
use crate::common;

use common::listing::{diagnoses, project};
use serde_json::json;

#[test]
fn rows_get_their_keys_in_every_build() {
    for build in BUILDS {
        programs().shell(&format!("{build} keys.ludic")).succeeds().stdout_has("2 passed, 0 failed").lacks("warning");
    }
}

#[test]
fn keys_calls_and_rows_are_held_to_the_source_language() {
    diagnoses(
        r#"program P {
          property Item { @Text name: Key, @Text note: string = "", @Text tips: []string }
          registry GearKinds of Item from "gear.lres"
          @TextKey registry Bare of Item                      #~ takes one string
          property Odd { @TextKey("x") name: Key }            #~ goes on a registry
          function tr(key: Key) { }
          function trf(key: Key, a: string, b: string = "", c: string = "") { }
          function trn(key: Key, n: int, a: string = "") { }
          entry {
            tr(k"menu.quit")                                  #~ menu.quit is not in lang/en.po
            tr(k"menu.old")                                   #~ menu.old is not in lang/en.po
            trn(kn"menu.play", 2)                             #~ has no msgid_plural
            tr(kn"fish.count")                                #~ tr takes no plural key
            trf(kn"fish.count", "1", "2")                     #~ trf takes no plural key
            trn(k"fish.count", 1, "cod")                      #~ trn takes a plural key
            trf(k"hud.day", "1", "")                          #~ warning: 1 value(s), and its English has 2 hole(s)
            trf(k"hud.day", "1", "2", "3")                    #~ warning: 3 value(s)
            trn(kn"fish.count", 1)                            #~ warning: 1 value(s)
            trf(k"hud.day", "", "2", "")
            trn(kn"fish.count", 1, "cod")
          }
        }
        --- gear.lres
        axe { }
        saw { }                                               #~ gear_kinds.saw.name is not in lang/en.po
        awl { name: k"gear.awl" }                             #~ gear.awl is not in lang/en.po
        rod { name: null, note: "Long" }                      #~ English left
        net { name: null, tips: ["", "Cast it"] }             #~ gear_kinds.net.tips.1
        peg { name: null, note: "+1" }
        --- package.ludic
        lang "lang" en
        --- lang/en.po
        msgid "gear_kinds.axe.name"
        msgstr "Axe"

        #. The button.
        msgid "menu.play"
        msgstr "Play"

        #. Gone.
        #~| msgid "menu.older"
        msgid "theatre.play"                                  #~ warning: the same English as menu.play
        msgstr "Pl"
        "ay"

        msgid "hud.day"
        msgstr "Day {1} of {2}"

        msgid "fish.count"
        msgid_plural "fish.count"
        msgstr[0] "A {2}"
        msgstr[1] "{1} {2}"
        #~msgid "menu.old""#,
    );
}

#[test]
fn a_template_is_held_to_it_too() {
    let project = programs();
    project.write("main.ludic", "program P {\n  property UiClass { }\n  component Menu { }\n}");
    let lines = [
        ("<col class=\"wide dark\" on-click=\"go('Far away')\"><!-- Not shown -->", ""),
        ("<style>p > b { color: gold }</style><p>{t('menu.back')} &amp; {n < 3 ? '1' : 'icons/a.png'} 50%</p>", ""),
        ("<p title=\"{t('quest.left', max(n, 1), '')}\">{mood == 'Very glad' ? t(key) : t('menu.' + id)}</p>", ""),
        ("<p translate=\"no\">Fence <b title=\"Mark\">Works</b></p><img src=\"a b.png\"/>", ""),
        ("<p>{t('menu.gone')}</p>", "error: the text key menu.gone is not in"),
        ("<p>{t('quest.left')}</p>", "warning: t gives quest.left 0 value(s)"),
        ("<p>Day {day}</p>", "error: English left: \"Day\""),
        ("<p hint='close'/>", "error: English left: \"close\""),
        ("<p>{lit ? 'On' : ''}</p>", "error: English left: \"On\""),
        ("<Tip say=\"Press start\"/></col><p {", "error: English left: \"Press start\""),
    ];
    project.write("Menu.xml", lines.map(|(line, _)| line).join("\r\n"));
    let said = project.fence("check main.ludic").exits(1).stderr;
    let found: Vec<_> = said.lines().filter(|line| line.starts_with("Menu.xml")).collect();
    let wanted = (1..).zip(lines).filter(|(_, (_, message))| !message.is_empty());
    let wanted: Vec<_> = wanted.map(|(number, (_, message))| format!("Menu.xml:{number}: {message}")).collect();
    assert!(found.len() == wanted.len() && found.iter().zip(&wanted).all(|(a, b)| a.starts_with(b)), "{said}");
}

#[test]
fn the_schema_tells_of_each_key_and_language() {
    let project = programs();
    let german = "#, c-format, fuzzy\nmsgid \"menu.back\"\nmsgstr \"Zurück\"\nmsgid \"menu.more\"\nmsgstr \"Mehr\"";
    project.write("lang/de.po", german);
    project.write("lang/en.po", project.read("lang/en.po") + "msgid \"menu.idle\"\nmsgstr \"Wait\"");
    let lang = project.fence("schema keys.ludic").succeeds().json()["lang"].take();
    let (back, german) = (&lang["keys"][0], &lang["languages"][0]);
    let facts =
        [&back["english"], &back["description"], &back["sites"][3], &lang["keys"][1]["plural"], &lang["unused"]];
    assert_eq!(
        json!(facts),
        json!(["Back", "The button that leaves a page.", "quests.lres:1:38", true, ["menu.idle"]])
    );
    let facts = [&german["code"], &german["fuzzy"], &german["extra"], &german["missing"][0]];
    assert_eq!(json!(facts), json!(["de", ["menu.back"], ["menu.more"], "menu.idle"]));
}

#[test]
fn without_a_source_language_nothing_is_checked() {
    let program = r#"program P {
          property Item { @Text name: Key, @Text note: string, @Text tips: []Key }
          registry Items of Item
          def Items axe { note: "Sharp" }
          entry { print(`{k"a.b" != k"a.c"} {Items[0].name == k"items.axe.name"} {len(Items[0].tips)}`) }
        }"#;
    project(program).fence("run --debug").prints("1 1 0\n").lacks("warning");
    let said = project(&format!("{program}\n--- package.ludic\nlang \"po\" de")).fence("check").succeeds().stderr;
    assert!(said.starts_with("main.ludic:5: warning: ") && said.matches("po/de.po is missing").count() == 1, "{said}");
}

#[test]
fn a_programs_own_key_type_wins() {
    let program = r#"program P {
          property Key { teeth: int = 3 }
          property Lock { @Text key: Key = new Key }
          registry Locks of Lock
          def Locks front { }
          entry { print(Locks[0].key.teeth) }
        }"#;
    project(program).fence("run --debug").prints("3\n");
}

#[test]
fn a_catalog_reads_alike_however_it_was_saved_or_its_fault_is_named() {
    let project = programs();
    let clean = project.read("lang/en.po");
    let latin1 = clean.chars().map(|letter| letter as u8).collect();
    let saved = [
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
        clean.replace("\n\n", "\n"),
        clean.replace(" \"", "\t\"").replace('\n', " \n  "),
        clean[clean.find("#.").unwrap()..].into(),
    ];
    for bytes in saved.map(String::into_bytes).into_iter().chain([latin1]) {
        project.write("lang/en.po", bytes);
        assert_eq!(project.fence("check keys.ludic").succeeds().stderr, "");
    }
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let faults = [
        (clean.replace("\"Back\"", "“Back”").into_bytes(), "en.po:10: error: `“` is a curly quote"),
        (clean.replace("\"Back\"", "\"Back").into_bytes(), "en.po:10: error: this string has no closing"),
        (clean.replace("msgstr \"Back", "msgtsr \"Back").into_bytes(), "en.po:10: error: expected `msgid`"),
        (utf16, "en.po:1: error: this file is UTF-16"),
    ];
    for (bytes, message) in faults {
        project.write("lang/en.po", bytes);
        project.fence("check keys.ludic").exits(1).stderr_has(message).lacks("is not in");
    }
}
