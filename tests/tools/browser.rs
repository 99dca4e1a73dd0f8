//! A headless Chromium, driven by the DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, PipeWriter, Write, pipe};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::common::{PATIENCE, Project};

/// Chromium wants its commands on descriptor 3, and answers on 4. No name resolves, so nothing can leave the machine.
const LAUNCH: &str = "exec chromium --headless --remote-debugging-pipe --no-sandbox --disable-gpu --no-first-run \
    --disable-background-networking --disable-component-update --no-proxy-server \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir=profile --window-size=1280,800 \
    3<&0 4>&1 < /dev/null &> chromium.log";

pub struct Browser {
    process: duct::Handle,
    commands: PipeWriter,
    messages: Receiver<Value>,
    session: Option<Value>,
    events: Vec<Value>,
}

impl Browser {
    pub fn start(project: &Project) -> Self {
        let ((input, commands), (answers, output)) = (pipe().unwrap(), pipe().unwrap());
        let launch = project.command("bash", ["-c", LAUNCH]).env("HOME", project.root());
        let process = launch.stdin_file(input).stdout_file(output).unchecked().start().unwrap();
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut messages = BufReader::new(answers).split(0).map_while(Result::ok);
            messages.try_for_each(|message| sender.send(serde_json::from_slice(&message).unwrap()))
        });
        let mut browser = Self { process, commands, messages, session: None, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.commands, "{command}\0").unwrap();
        let answer = self.wait_for(|message| message["id"] == 1);
        assert!(answer["error"].is_null(), "{command} gave {answer}");
        answer["result"].clone()
    }

    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.events.iter().position(&wanted) {
                return self.events.remove(index);
            }
            let message = self.messages.recv_timeout(PATIENCE);
            self.events.push(message.unwrap_or_else(|_| panic!("Chromium fell silent after {:#?}", self.complaints())));
        }
    }

    pub fn open(&mut self, project: &Project, page: &str) {
        self.visit(&format!("file://{}", project.path(page).display()));
    }

    pub fn visit(&mut self, url: &str) {
        self.events.retain(|event| event["method"] != "Page.loadEventFired");
        self.call("Page.navigate", json!({ "url": url }));
        self.wait_for(|message| message["params"]["request"]["url"] == url);
        self.wait_for(|message| message["method"] == "Page.loadEventFired");
    }

    /// The value of a script, once the page has been drawn.
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.run(&format!("new Promise(requestAnimationFrame).then(() => {script})"))
    }

    /// The value of a script, or of the promise that it gives.
    pub fn run(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        let outcome = self.call("Runtime.evaluate", params);
        assert!(outcome["exceptionDetails"].is_null(), "{script} gave {outcome}");
        outcome["result"]["value"].clone()
    }

    pub fn count(&mut self, selector: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
    }

    /// Checks that the first element that the selector finds is visible, and shows this text.
    #[track_caller]
    pub fn shows(&mut self, selector: &str, text: &str) {
        let shown = self
            .evaluate(&format!("[document.querySelector({selector:?})].find((e) => e.checkVisibility()).innerText"));
        assert!(shown.as_str().unwrap().contains(text), "{selector} shows {shown}, and not {text:?}");
    }

    /// Clicks with the mouse in the middle of an element.
    pub fn click(&mut self, selector: &str) {
        let element = format!("document.querySelector({selector:?})");
        let area =
            self.evaluate(&format!("({element}.scrollIntoViewIfNeeded(), {element}.getBoundingClientRect().toJSON())"));
        let middle = |from: &str, to: &str| (area[from].as_f64().unwrap() + area[to].as_f64().unwrap()) / 2.0;
        self.click_at(middle("left", "right"), middle("top", "bottom"));
    }

    pub fn click_at(&mut self, x: f64, y: f64) {
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            _ => (0, if key.len() == 1 { key } else { "" }),
        };
        self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code }),
        );
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key, "windowsVirtualKeyCode": code }));
    }

    pub fn forget(&mut self) {
        self.events.clear();
    }

    /// What the pages have logged, thrown or asked the network for.
    pub fn complaints(&self) -> Vec<&Value> {
        let kinds =
            ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Network.requestWillBeSent"];
        self.events.iter().filter(|event| kinds.iter().any(|kind| event["method"] == *kind)).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = write!(self.commands, "{}\0", json!({ "id": 1, "method": "Browser.close" }));
        if !matches!(self.process.wait_timeout(PATIENCE), Ok(Some(_))) {
            let _ = self.process.kill();
        }
    }
}
