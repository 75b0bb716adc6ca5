"""Opens a report in Chromium, which is given no network."""

import html
import json
import re
import subprocess

from harness import PATIENCE, unshare

HOVER = """<script>
const texts = [...document.querySelectorAll("svg")].map(chart => {
  const box = chart.getBoundingClientRect();
  const clientX = box.left + box.width * .8;
  chart.dispatchEvent(new PointerEvent("pointermove", {bubbles: true, clientX}));
  return document.getElementById("tip").textContent;
});
document.body.append(`RESULT${JSON.stringify(texts)}END`);
</script>"""


def hover_texts(page):
    """What the tip says four fifths of the way along each chart."""
    probed = page.with_name("probed.html")
    probed.write_text(page.read_text() + HOVER)
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={page.parent}/chromium",
        "--dump-dom",
    ]
    command = [*unshare("-n"), "chromium", *flags, probed.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE).stdout
    return json.loads(html.unescape(re.findall(r"RESULT(\[.*?\])END", dom)[-1]))
