//! Games in a real browser: the folder that `--target wasm32` writes, and the server of `fence run`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs, thread};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::browser::Browser;
use crate::common::{Project, have, have_wasm, repository};
use crate::shipping::SAVING;

/// A display that refreshes only when it is told to, so that each key lands in a known frame.
const DISPLAY: &str = "
    let [now, waiting] = [0, []];
    requestAnimationFrame = (callback) => waiting.push(callback);
    performance.now = () => now;
    const settled = () => new Promise((done) => scheduler.postTask(done, { priority: 'background' }));
    async function refresh(times, hertz = 60) {
        for (let time = 0; time < times; time++) {
            while (waiting.length === 0 && !document.querySelector('button').checkVisibility()) await settled();
            now += 1000 / hertz;
            waiting.splice(0).forEach((callback) => callback(now));
            await settled();
        }
    }";
/// Sends the mix through a meter for each side.
const METERS: &str = "
    const meters = [];
    const connect = AudioNode.prototype.connect;
    AudioNode.prototype.connect = function (to, ...rest) {
        if (to instanceof AudioDestinationNode) {
            if (meters.length === 0) meters.push(...[0, 1].map(() => to.context.createAnalyser()));
            const sides = connect.call(this, to.context.createChannelSplitter(2));
            meters.forEach((meter, side) => connect.call(sides, meter, side));
        }
        return connect.call(this, to, ...rest);
    };
    const peaks = () => meters.map((meter) => {
        const samples = new Float32Array(meter.fftSize);
        meter.getFloatTimeDomainData(samples);
        return Math.round(10 * Math.max(...samples));
    }).join();";
const PICTURE: &str = "(() => {
    const canvas = document.querySelector('canvas');
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const bytes = copy.getImageData(0, 0, canvas.width, canvas.height).data.filter((_, at) => at % 4 < 3);
    return btoa(`P6\\n${canvas.width} ${canvas.height}\\n255\\n` + Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
})()";

/// A careless static server: all but HTML has the wrong type.
struct Site(Arc<Server>);

impl Site {
    fn of(folder: PathBuf) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let site = Self(server.clone());
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let path = request.url()[1..].split('?').next().unwrap().replace("%20", " ");
                let kind = if path.ends_with(".html") { "text/html" } else { "text/plain" };
                let response = fs::read(folder.join(path))
                    .map_or_else(|_| Response::from_data([]).with_status_code(404), Response::from_data);
                _ = request.respond(response.with_header(Header::from_bytes("Content-Type", kind).unwrap()));
            }
        });
        site
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.0.server_addr())
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

/// `fence run --target wasm32`, and where it listens.
struct Served {
    process: duct::ReaderHandle,
    url: String,
}

impl Served {
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let command = project.command("fence", ["run", "--target", "wasm32"].iter().chain(arguments));
        let process = command.env("FENCE_PORT", "0").stderr_to_stdout().unchecked().reader().unwrap();
        let mut said = String::new();
        let mut lines = BufReader::new(&process).lines().map(Result::unwrap).inspect(|line| said += line);
        let url = lines.find_map(|line| line.split(' ').find(|word| word.starts_with("http://")).map(String::from));
        Self { url: url.unwrap_or_else(|| panic!("it does not serve: {said}")), process }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.process.kill();
    }
}

impl Browser {
    fn prepare(&mut self, script: &str) {
        self.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }));
    }

    fn until(&mut self, condition: &str) {
        self.run(&format!("(async () => {{ while (!({condition})) await new Promise((go) => setTimeout(go, 5)) }})()"));
    }

    fn key(&mut self, kind: &str, code: &str, key: &str) {
        self.call("Input.dispatchKeyEvent", json!({ "type": kind, "code": code, "key": key }));
    }

    fn tap(&mut self, code: &str, key: &str) {
        self.key("keyDown", code, key);
        self.key("keyUp", code, key);
    }

    /// Holds each key for as many frames as a headless game would. A full stop is no key.
    fn play(&mut self, keys: &str) {
        for run in keys.as_bytes().chunk_by(|a, b| a == b) {
            let key = char::from(run[0]).to_string();
            let code = if key == " " { "Space".into() } else { format!("Key{}", key.to_uppercase()) };
            (key != ".").then(|| self.key("keyDown", &code, &key));
            self.run(&format!("refresh({})", run.len()));
            (key != ".").then(|| self.key("keyUp", &code, &key));
        }
    }

    fn picture(&mut self) -> Vec<u8> {
        STANDARD.decode(self.run(PICTURE).as_str().unwrap()).unwrap()
    }

    /// Waits for the notice over the game, and gives its text.
    fn ending(&mut self) -> String {
        self.until("document.querySelector('button').checkVisibility()");
        self.run("document.getElementById('notice').innerText").as_str().unwrap().into()
    }

    /// Waits until the game has printed this line.
    fn hears(&mut self, line: &str) {
        let has_line = |message: &Value| printed(message) == Some(line);
        let heard = self.wait_for(|message| has_line(message) || message["params"]["type"] == "warning");
        assert!(has_line(&heard), "wanted {line:?}, but got {}", heard["params"]["args"]);
    }

    fn keep_screenshot(&mut self, name: &str) {
        if let Some(folder) = env::var_os("FENCE_SCREENSHOTS") {
            let png = self.call("Page.captureScreenshot", json!({}));
            fs::write(PathBuf::from(folder).join(name), STANDARD.decode(png["data"].as_str().unwrap()).unwrap())
                .unwrap();
        }
    }

    /// Checks that there was no warning or error, and no request but for what is below `home`.
    #[track_caller]
    fn was_quiet(&self, home: &str) {
        let is_own = |url: &str| url.starts_with(home) || url.starts_with("data:");
        let mut rest = self.complaints();
        rest.retain(|event| {
            printed(event).is_none() && !event["params"]["request"]["url"].as_str().is_some_and(is_own)
        });
        assert!(rest.is_empty(), "{rest:#?}");
    }
}

fn printed(message: &Value) -> Option<&str> {
    let is_log = message["method"] == "Runtime.consoleAPICalled" && message["params"]["type"] == "log";
    message["params"]["args"][0]["value"].as_str().filter(|_| is_log)
}

#[test]
fn starfall_plays_as_it_does_natively_and_its_save_survives_a_reload() {
    if !have("chromium") || !have_wasm() {
        return;
    }
    let project = Project::copy_of("examples/starfall");
    project.fence("build --target wasm32 -o plain").succeeds();
    let mut module = GzEncoder::new(Vec::new(), Compression::default());
    module.write_all(&project.bytes("plain/game.wasm")).unwrap();
    let size = module.finish().unwrap().len();
    assert!(size <= 300_000, "the module has {size} bytes when compressed");
    project.edit("src/main.ludic", "handler Leave", SAVING);
    project
        .shell("mkdir build; fence build --headless -o native && fence build --target wasm32 -o 'my site'")
        .succeeds();

    let (site, mut browser) = (Site::of(project.root()), Browser::start(&project));
    browser.prepare(DISPLAY);
    let first = format!("{} {}k", ".".repeat(20), "aaaaaaaaaadddddddddd".repeat(30));
    for (keys, name) in [(&*first, "played.png"), ("..........l.....", "loaded.png")] {
        let native = project.shell(&format!("printf '{keys}' | ./native")).succeeds();
        let line = native.stdout.lines().next().unwrap();
        assert!(!line.ends_with(" 0"), "{native}");
        browser.visit(&site.url("my%20site/index.html"));
        // Headless, one more frame runs at the end of the input.
        browser.play(&format!("{keys}."));
        browser.hears(line);
        browser.keep_screenshot(name);
        assert!(browser.picture() == project.bytes("build/out.ppm"), "the pictures differ for {name}");
    }
    assert_eq!(browser.run("document.title"), "Starfall");
    browser.tap("Escape", "Escape");
    browser.run("refresh(2)");
    assert!(browser.ending().starts_with("Starfall has ended"));
    browser.was_quiet(&site.url(""));

    project.shell("printf X | dd of='my site/game.lpak' bs=1 seek=9000 conv=notrunc").succeeds();
    browser.visit(&site.url("my%20site/index.html"));
    assert!(browser.ending().contains("game.lpak is damaged"));
    fs::remove_file(project.path("my site/game.wasm")).unwrap();
    browser.visit(&site.url("my%20site/index.html"));
    assert!(browser.ending().contains("Cannot load game.wasm (404)"));
    browser.open(&project, "my%20site/index.html");
    assert!(browser.ending().contains("web server"));
}

fn probe() -> Project {
    let project = Project::copy_of("tests/programs/page");
    for sound in ["tone.ogg", "tone.mp3", "tone.flac"] {
        project.write(
            format!("assets/{sound}"),
            fs::read(repository("tests/programs/library/sounds").join(sound)).unwrap(),
        );
    }
    project
}

#[test]
fn a_page_keeps_time_and_has_every_device() {
    if !have("chromium") || !have_wasm() {
        return;
    }
    let project = probe();
    let (served, mut browser) = (Served::start(&project, &["devices.ludic"]), Browser::start(&project));
    browser.prepare(&format!("{DISPLAY}\n{METERS}\nlet pads = []; navigator.getGamepads = () => pads;"));
    let metrics = json!({ "width": 1000, "height": 500, "deviceScaleFactor": 1, "mobile": false });
    browser.call("Emulation.setDeviceMetricsOverride", metrics);
    browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
    browser.visit(&served.url);
    let frame = |browser: &mut Browser| browser.run("Number(document.title.split(' - ')[1] ?? 0)").as_i64().unwrap();
    for hertz in [60, 144, 30, 75, 50] {
        let before = frame(&mut browser);
        browser.run(&format!("refresh({}, {hertz})", 2 * hertz));
        assert!((119..=121).contains(&(frame(&mut browser) - before)), "at {hertz} Hz");
    }
    let then = |browser: &mut Browser, line: &str| {
        browser.run("refresh(6)");
        browser.hears(line);
    };

    // 1000 by 500 holds 400 by 200 twice over, with margins of 100 and 50.
    browser.click_at(301.0, 251.0);
    then(&mut browser, "mouse 100 100");
    let wheel = json!({ "type": "mouseWheel", "x": 301, "y": 251, "deltaX": 0, "deltaY": -100 });
    browser.call("Input.dispatchMouseEvent", wheel);
    then(&mut browser, "wheel 1");
    let fingers = json!([{ "x": 120, "y": 70, "id": 1 }, { "x": 990, "y": 250, "id": 2 }]);
    browser.call("Input.dispatchTouchEvent", json!({ "type": "touchStart", "touchPoints": fingers }));
    then(&mut browser, "touches 2 10 10 399 100");
    browser.call("Input.dispatchTouchEvent", json!({ "type": "touchEnd", "touchPoints": [] }));
    browser.run("pads = [null, { connected: true, axes: [-1, 0.01, 0.5, 0], buttons: { 9: { pressed: true } } }]");
    then(&mut browser, "pad 1 -2 0 1");
    // A French keyboard: the place is W's, and the letter is another.
    browser.tap("KeyW", "é");
    then(&mut browser, "typed é, held 1");

    for (key, peaks) in [("1", "5,0"), ("2", "2,0"), ("3", "0,0"), ("4", "5,0"), ("5", "0,0")] {
        browser.tap(&format!("Digit{key}"), key);
        browser.until(&format!("(await refresh(1), peaks() === '{peaks}')"));
    }
    browser.tap("Digit6", "6");
    browser.run("refresh(30)");
    browser.hears("the effect has ended");

    browser.tap("KeyF", "f");
    browser.until("(await refresh(1), document.fullscreenElement)");
    then(&mut browser, "fullscreen");
    browser.tap("KeyL", "l");
    browser.until("(await refresh(1), document.pointerLockElement)");
    browser.keep_screenshot("devices.png");
    browser.was_quiet(&served.url);

    browser.tap("KeyX", "x");
    browser.run("refresh(2)");
    let ending = browser.ending();
    browser.keep_screenshot("error.png");
    assert!(ending.contains("stopped with status 1") && ending.contains("devices.ludic:"), "{ending}");
    assert!(ending.contains("<img src=x>"), "{ending}");
}

#[test]
fn an_entry_has_files_and_frames_of_its_own_and_the_fence_is_heard() {
    if !have("chromium") || !have_wasm() {
        return;
    }
    const MARKUP: &str = "</script><img src=x><!--&amp;";
    let project = probe();
    project.write("package.ludic", format!("app name \"{MARKUP}\"\nfence fail\n"));
    let served = Served::start(&project, &["keeper.ludic", "--windowed", "--", MARKUP]);
    let mut browser = Browser::start(&project);
    for visit in 1..=2 {
        browser.visit(&served.url);
        browser.hears(&format!("visit {visit}: {MARKUP}"));
        browser.hears("notes.txt,tone.flac,tone.mp3,tone.ogg packed 0 0 0 1");
        browser.hears("a full store loses nothing: 0 old");
        assert_eq!(browser.run("document.title"), MARKUP);
    }
    browser.tap("KeyK", "k");
    let ending = browser.ending();
    browser.keep_screenshot("fence.png");
    assert!(ending.contains("status 86") && ending.contains("Hoard.lines"), "{ending}");
    assert_eq!(browser.run("document.images.length"), 0);
    browser.forget();

    let mut stream = TcpStream::connect(served.url.trim_start_matches("http://").trim_end_matches('/')).unwrap();
    let mut answer = [0; 12];
    stream.write_all(b"GET /../../package.ludic HTTP/1.0\r\n\r\n").unwrap();
    stream.read_exact(&mut answer).unwrap();
    assert!(served.url.starts_with("http://127.0.0.1:") && answer.ends_with(b" 404"), "{answer:?}");

    project.fence("build devices.ludic --target wasm32 -o inner").succeeds();
    project.write(
        "outer.html",
        "<body style='height: 3000px'><iframe src=inner/index.html width=700 height=500></iframe>",
    );
    let site = Site::of(project.root());
    browser.visit(&site.url("outer.html"));
    browser.until("frames[0].document.title.includes(' - ')");
    browser.click_at(100.0, 100.0);
    browser.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "code": "Space", "key": " ", "text": " " }));
    browser.hears("typed  , held 0");
    assert_eq!(browser.evaluate("scrollY"), 0);

    project.write("hello.ludic", "program Hello { entry { print(6 * 7); Input.poll() } }");
    project.shell("fence build hello.ludic --target wasm32 -o hello && hello/game.mjs").prints("42\n");
    browser.visit(&site.url("hello/index.html"));
    assert!(browser.ending().contains("42"));

    project.write("mine/index.html", "mine");
    project.fence("build keeper.ludic --target wasm32 -o mine").exits(2).stderr_has("Fence did not write");
    assert_eq!(project.read("mine/index.html"), "mine");
}
