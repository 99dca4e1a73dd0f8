//! What an entity holds and costs, in a game with few components and in one with many.

use crate::common::Project;

/// So many components that hold a string, each with a model and one entity.
fn others(count: usize) -> (String, String) {
    let declared =
        (0..count).map(|n| format!("property Part{n} {{ text: string = \"\" }}\nmodel Thing{n} {{ Part{n} }}\n"));
    (declared.collect(), (0..count).map(|n| format!("spawn Thing{n} {{ }}\n")).collect())
}

#[test]
fn a_despawn_ends_every_component_that_the_entity_has_used() {
    for count in [0, 5, 40] {
        let (declared, spawned) = others(count);
        let project = Project::of(&format!(
            r#"{declared}
property Hp {{ n: int = 1 }}
property Ill {{ n: int = 0 }}
property Name {{ text: string = "" }}
property Bag {{ items: []int = null }}
property Note {{ text: string = "" }}
model Orc {{ Hp, Name }}
function scribble(note: Note, e: int) {{ note.text = `note {{e}}` }}
function show(e: int) {{
  print(`{{Hp.has(e)}}{{Ill.has(e)}}{{Name.has(e)}}{{Bag.has(e)}} {{Name.of(e).text != null}}{{Bag.of(e).items != null}}{{Note.of(e).text != null}}`)
}}
program Ends {{ entry {{
  {spawned}
  for i in 0 .. 1500 {{ spawn Orc {{ Name {{ text: `orc {{i}}` }} }} }}
  let e = {count} + 1400
  for round in 0 .. 2 {{
    enable Ill on e
    attach Bag on e {{ items: [e] }}
    detach Bag on e
    scribble(Note.of(e), e - {count})
    if round == 1 {{ save(); despawn e; load() }}
    Mem.collect()
    print(`{{Bag.of(e).items[0] == e}} {{Note.of(e).text}}`)
    show(e)
    despawn e
    show(e)
    Mem.frame()
    show(e)
    print(spawn Orc {{ Name {{ text: `again {{round}}` }} }} == e)
    show(e)
  }}
}} }}"#
        ));
        let round = "1 note 1400\n1110 111\n0000 111\n0000 000\n1\n1010 100\n";
        for command in ["fence run main.ludic --headless --debug", "FENCE_GC_STRESS=1 fence run main.ludic --headless"]
        {
            project.shell(command).succeeds().prints(&round.repeat(2));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn components_that_entities_lack_take_no_memory() {
    let megabytes = |count: usize| {
        let (declared, spawned) = others(count);
        let project = Project::of(&format!(
            r#"{declared}
property Life {{ left: int = 0 }}
model Spark {{ Life }}
program Sparks {{ entry {{
  {spawned}
  for i in 0 .. 200000 {{ spawn Spark {{ }} }}
  Life.despawn_all()
  Mem.collect()
  run("grep VmRSS /proc/$PPID/status")
}} }}"#
        ));
        let shown = project.fence("run main.ludic --headless").succeeds().stdout;
        shown.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() >> 10
    };
    // Their rows would take 160 MB.
    assert!(megabytes(40) < megabytes(0) + 30);
}
