//! Works a page in Chrome or Chromium with a real mouse and keyboard, through the DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Sandbox, expect_exit, fixture};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<String>,
    calls: u64,
}

impl Browser {
    /// Opens `page` of the sandbox in a window of this size.
    pub fn open(sandbox: &Sandbox, page: &str, [width, height]: [u32; 2]) -> Self {
        let found = expect_exit(&mut Command::new(fixture("../scripts/browser")), 0);
        let mut command = Command::new("sh");
        // The protocol's pipes are descriptors 3 and 4.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh", found.text().trim_end()]);
        command.args(["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--no-first-run"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        command.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, calls: 0 };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        browser.call("Runtime.enable", json!({}));
        let window = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", window);
        browser.leave(&format!("file://{}", sandbox.path(page).display()));
        browser
    }

    /// An exception in the page fails the test.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        self.session.iter().for_each(|session| request["sessionId"] = session.as_str().into());
        self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        for message in (&mut self.replies).split(0) {
            let mut message: Value = serde_json::from_slice(&message.unwrap()).unwrap();
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.calls {
                return message["result"].take();
            }
        }
        panic!("the browser ended during {method}");
    }

    /// The value of a JavaScript expression, or null if it throws.
    pub fn value(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    /// Waits for an expression to have this value.
    #[track_caller]
    pub fn expect(&mut self, expression: &str, wanted: impl Into<Value>) {
        let (wanted, start) = (wanted.into(), Instant::now());
        while self.value(expression) != wanted && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!(self.value(expression), wanted, "{expression}");
    }

    /// Waits for the visible elements that match to show these texts.
    #[track_caller]
    pub fn expect_texts(&mut self, selector: &str, wanted: &[&str]) {
        self.expect(&format!("{}.map((node) => node.innerText)", visible(selector)), wanted);
    }

    /// Loads another page, or with an empty address the same one again.
    pub fn leave(&mut self, url: &str) {
        self.value("window.isOld = true");
        self.call(if url.is_empty() { "Page.reload" } else { "Page.navigate" }, json!({ "url": url }));
        self.expect("!window.isOld && document.readyState", "complete");
    }

    pub fn reload(&mut self) {
        self.leave("");
    }

    /// The centre of the first visible element that matches, which is scrolled to if it must be.
    #[track_caller]
    pub fn centre(&mut self, selector: &str) -> [f64; 2] {
        let node = format!("{}[0]", visible(selector));
        self.expect(&format!("({node}.scrollIntoView({{ block: 'nearest' }}), true)"), true);
        let centre = "(({ x, y, width, height }) => [x + width / 2, y + height / 2])";
        serde_json::from_value(self.value(&format!("{centre}({node}.getBoundingClientRect())"))).unwrap()
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        for (kind, [x, y], buttons) in [("mousePressed", from, 1), ("mouseMoved", to, 1), ("mouseReleased", to, 0)] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let centre = self.centre(selector);
        self.drag(centre, centre);
    }

    /// Presses each of the keys that spaces separate.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let code = if key == "Escape" { 27 } else { 0 };
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": "keyDown", "key": key, "windowsVirtualKeyCode": code }),
            );
        }
    }

    /// Replaces the text of an input.
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.value("document.activeElement.select()");
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// What the clipboard holds, as pasting shows it.
    pub fn pasted(&mut self) -> String {
        self.value("document.body.appendChild(document.createElement('textarea')).focus()");
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "Paste", "commands": ["paste"] }));
        self.expect("document.activeElement.value !== ''", true);
        let text = self.value("document.activeElement.value").as_str().unwrap().to_owned();
        self.value("document.activeElement.remove()");
        text
    }
}

/// An expression for the visible elements that match.
pub fn visible(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].filter((node) => node.checkVisibility())", json!(selector))
}

impl Drop for Browser {
    /// It quits when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
