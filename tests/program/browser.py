"""Drives Chromium, which is given no network but a loopback of its own."""

import base64
import fcntl
import json
import os
import select
import subprocess

from harness import PATIENCE, unshare, until

HOVER = """[...document.querySelectorAll("svg")].map(chart => {
  const box = chart.getBoundingClientRect();
  const clientX = box.left + box.width * .8;
  chart.dispatchEvent(new PointerEvent("pointermove", {bubbles: true, clientX}));
  return document.getElementById("tip").textContent;
})"""


class Browser:
    """Speaks the DevTools protocol over a pair of pipes. `prefix` enters a network namespace."""

    def __init__(self, folder, prefix):
        theirs_in, self.commands = os.pipe()
        self.replies, theirs_out = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (theirs_in, theirs_out)]
        flags = "--headless --no-sandbox --disable-gpu --remote-debugging-pipe"
        flags += f" --user-data-dir={folder}/chromium"
        command = [*prefix, "bash", "-c", f"exec chromium {flags} 3<&{ends[0]} 4>&{ends[1]}"]
        self.process = subprocess.Popen(command, pass_fds=ends, stdin=-3, stdout=-3, stderr=-3)
        for end in (theirs_in, theirs_out, *ends):
            os.close(end)
        self.pending, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self.pending:
                assert select.select([self.replies], [], [], 3 * PATIENCE)[0], method
                more = os.read(self.replies, 1 << 20)
                assert more, "Chromium ended"
                self.pending += more
            line, _, self.pending = self.pending.partition(b"\0")
            reply = json.loads(line)
            if reply.get("id") == self.count:
                return reply["result"]
            self.events.append(reply)

    def open(self, url, size=(1280, 900), theme="light"):
        width, height = size
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        feature = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[feature])
        self.call("Page.navigate", url=url)
        self.until("document.readyState === 'complete' && location.href !== 'about:blank'")

    def eval(self, code):
        result = self.call("Runtime.evaluate", expression=code, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.eval(f"[...document.querySelectorAll({selector!r})].map(e => e.innerText)")

    def until(self, code):
        return until(lambda: self.eval(code), lambda: self.texts("body"))

    def wait_for(self, text):
        self.until(f"document.body.innerText.includes({json.dumps(text)})")

    def click(self, selector):
        x, y = self.eval(f"""(() => {{
            const element = document.querySelector({selector!r});
            element.scrollIntoView();
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        self.click(selector)
        self.call("Input.insertText", text=text)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def picture(self):
        shot = self.call("Page.captureScreenshot", captureBeyondViewport=True)
        return base64.b64decode(shot["data"])

    def close(self):
        os.close(self.commands)  # at which it quits
        self.process.wait(PATIENCE)
        os.close(self.replies)


def hover_texts(page):
    """What a report's tip says four fifths of the way along each chart."""
    browser = Browser(page.parent, unshare("-n"))
    try:
        browser.open(page.as_uri())
        return browser.eval(HOVER)
    finally:
        browser.close()
