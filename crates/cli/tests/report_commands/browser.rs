//! The HTML page in a real browser, driven over the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::build_support::Project;
use crate::formats::KERNEL;
use crate::{items, text, tool};

struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    last_id: u64,
    events: Vec<Value>,
}

impl Browser {
    fn open(chromium: &Command, project: &Project, page: &str) -> Self {
        // Chromium takes the protocol on descriptors 3 and 4, and as root it starts only without its sandbox.
        let script =
            r#"[ "$(id -u)" != 0 ] || set -- "$@" --no-sandbox; exec timeout 120 "$@" 3<&0 4>&1 0<&- 1>&2"#;
        let flags = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --window-size=1400,900";
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh"]).arg(chromium.get_program()).args(flags.split(' '));
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND");
        command.arg(format!("--user-data-dir={}", project.path("profile").display()));
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: Value::Null, last_id: 0, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            ["sessionId"]
            .take();
        for domain in ["Page", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.events.clear();
        browser.call("Page.navigate", json!({"url": format!("file://{}", project.path(page).display())}));
        while browser.evaluate("location.protocol + document.readyState") != "file:complete" {}
        browser
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0")
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "the browser ended during {method}");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.last_id {
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"].take()
    }

    /// A property of each element `e` that the selector finds.
    fn each(&mut self, selector: &str, property: &str) -> Value {
        self.evaluate(&format!("[...document.querySelectorAll({selector:?})].map(e => {property})"))
    }

    fn click(&mut self, selector: &str) {
        self.evaluate(&format!("document.querySelector({selector:?}).click()"));
    }

    /// The text of the rows that a pane shows as linked.
    fn marked(&mut self, pane: &str) -> String {
        let rows = self.each(
            &format!("{pane} div"),
            "getComputedStyle(e).backgroundColor == 'rgba(0, 0, 0, 0)' ? '' : e.innerText",
        );
        items(&rows).iter().map(text).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = Value::Null;
        let _ = self.send("Browser.close", json!({}));
        let _ = self.process.wait();
    }
}

#[test]
fn the_page_draws_byte_maps_and_links_source_and_ptx() {
    let Some(chromium) = tool("CHROMIUM", "chromium") else { return };
    let project = Project::new(&[("größe.rs", KERNEL)]);
    project.write("page.html", project.succeeds("report größe.rs --format html --no-ptxas").stdout);
    let mut browser = Browser::open(&chromium, &project, "page.html");

    let titles = browser.each("article h3", "e.innerText").to_string();
    assert!(titles.contains("größe.visits is in local memory") && titles.contains("<img src=x>"), "{titles}");
    assert!(
        text(&browser.each("#source", "e.innerText")[0])
            .contains("</pre><script>document.title = 1</script>")
    );
    assert_eq!(browser.each("script, img", "e.tagName"), json!([]));
    let broken = browser.each("a[href]", "document.getElementById(e.hash.slice(1)) ? '' : e.hash");
    assert_eq!(items(&broken).iter().map(text).collect::<String>(), "");

    // Of the 260 bytes, `visits` is in local memory and `depth` is not.
    let bars = "[e.innerText, Math.round(260 * e.getBoundingClientRect().width / e.parentNode.getBoundingClientRect().width)]";
    let partitions = browser.each("article:first-of-type .partitions a", bars);
    assert_eq!(partitions, json!([["local memory", 256], ["registers, or unused", 4]]));
    assert_eq!(browser.each("article:first-of-type .fields a", bars), json!([["visits", 256], ["depth", 4]]));

    assert_eq!(browser.marked("#ptx"), "");
    browser.click("article:first-of-type .slices .indexed");
    let (source, ptx) = (browser.marked("#source"), browser.marked("#ptx"));
    assert!(source.ends_with("größe.visits[größe.depth as usize % 64] += 1;"), "{source}");
    assert!(ptx.contains("ld.local") && ptx.contains("st.local"), "{ptx}");
    browser.click("article:first-of-type .lines a");
    assert!(text(&browser.each(":target", "e.innerText")[0]).contains("st.local"));
    assert!(browser.marked("#source").contains("let mut größe"));
    let accesses = browser.each("#ptx .access", "e.innerText");
    assert!(
        items(&accesses).iter().map(text).all(|line| line.contains("ld.") || line.contains("st.")),
        "{accesses}"
    );

    let number_of = |method: &str| browser.events.iter().filter(|event| event["method"] == method).count();
    assert_eq!(
        [number_of("Network.requestWillBeSent"), number_of("Log.entryAdded")],
        [1, 0],
        "{:#?}",
        browser.events
    );
}
