//! Drives a headless Chromium over its DevTools pipe, with real key events and no network.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<String>,
    last_id: u64,
    /// Scripts' exceptions, and what the page's security policy refused.
    pub complaints: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let profile = tempfile::tempdir().unwrap();
        // The pipe is descriptors 3 and 4. Chromium's sandbox cannot start as root, as in a CI container.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--remote-debugging-pipe",
                "--window-size=1280,1000",
            ])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Browser {
            process,
            replies,
            session: None,
            last_id: 0,
            complaints: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached =
            browser.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) {
        self.send("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        self.wait_for(|message| message["method"] == "Page.loadEventFired");
    }

    /// The value of a JavaScript expression, once the page's pending work is done.
    pub fn value(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(done => setTimeout(done)).then(() => {expression})");
        let reply = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert!(reply.get("exceptionDetails").is_none(), "{reply}");
        reply["result"]["value"].clone()
    }

    /// Each key is one character, or a name such as `Tab`.
    pub fn press<'a>(&mut self, keys: impl IntoIterator<Item = &'a str>) {
        for key in keys {
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "Backspace" => (8, ""),
                "ArrowRight" => (39, ""),
                "ArrowDown" => (40, ""),
                " " => (32, key),
                _ => (0, key),
            };
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code}),
            );
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// Presses Tab until the focus is on an element that matches `selector`.
    pub fn tab_to(&mut self, selector: &str) {
        let reached = (0..20).any(|_| {
            self.press(["Tab"]);
            self.value(&format!("document.activeElement.matches({})", json!(selector))) == true
        });
        assert!(reached, "Tab does not reach {selector}");
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.wait_for(|message| message["id"] == id);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].clone()
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = json!(session);
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        self.last_id
    }

    fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["method"] == "Runtime.exceptionThrown" || message["method"] == "Log.entryAdded" {
                self.complaints.push(message);
            } else if wanted(&message) {
                return message;
            }
        }
    }
}

impl Drop for Browser {
    /// Waiting closes the pipe, at which Chromium ends itself and its helpers.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
