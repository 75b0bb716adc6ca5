"""The live page, in Chromium."""

import io
import sys

import pytest
from browser import Browser
from cluster import Cluster
from fake_drm import FakeDrm
from fake_proc import FakeProc
from harness import h100, uses
from PIL import Image
from servers import Server, loopback

# As jupyter-server-proxy does, it takes its prefix off and leaves the Host header as it is.
PROXY = """
import http.client, http.server
class Proxy(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/user/mira/proxy/9101"):
            return self.send_error(404)
        upstream = http.client.HTTPConnection("127.0.0.1", 9101)
        path = self.path.removeprefix("/user/mira/proxy/9101") or "/"
        upstream.request("GET", path, headers=self.headers)
        reply = upstream.getresponse()
        self.send_response(reply.status)
        for header in reply.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.read())
server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Proxy)
print(flush=True)
server.serve_forever()
"""


@pytest.fixture
def network(machine):
    return loopback(machine)


@pytest.fixture
def browser(machine, network):
    browser = Browser(machine.folder, network)
    yield browser
    browser.close()
    assert not browser.seen("Runtime.exceptionThrown")


def column(browser, title):
    position = browser.texts("#processes th").index(title) + 1
    return browser.texts(f"#processes td:nth-child({position})")


def test_it_shows_the_scene_and_follows_it(machine, network, browser):
    env = {"SLURM_JOB_ID": "77"}
    small = machine.process("python", "<img src=x onerror=alert(1)>.py", env=env, prefix=network)
    large = machine.process("python", "large.py")
    processes = [uses(small, 1024, 70), uses(large, 8192, 20)]
    machine.show(
        h100(name="<b>H100</b>", util=90, temperature=None, ecc_uncorrected=1, processes=processes)
    )
    server = Server(machine, "--show-commands", prefix=network)
    browser.open(server.url)
    browser.wait_for("large.py")
    (card,) = browser.texts(".gpus > *")
    assert all(text in card for text in ("<b>H100</b>", "90%", "9.0 GiB of 79.6 GiB", "n/a"))
    assert "uncorrected memory error" in browser.texts("#findings")[0]
    assert "slurm:77" in browser.texts("#jobs")[0]
    assert not browser.texts("main img, h3 b")

    assert column(browser, "GPU memory") == ["8.0 GiB", "1.0 GiB"]
    browser.click("[data-sort=sm_percent]")
    assert column(browser, "SM") == ["70%", "20%"]
    browser.click("[data-sort=sm_percent]")
    assert column(browser, "SM") == ["20%", "70%"]
    browser.type("#search", "SLURM:77")
    assert column(browser, "PID") == [str(small.pid)]

    machine.show(h100(util=25))
    browser.wait_for("25%")
    trace = browser.eval("document.querySelector('.busy .trace').getAttribute('d')")
    assert ",10.0" in trace
    assert trace.endswith(",75.0h0")
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert all(url.startswith((server.url, "data:")) for url in urls)


def test_it_says_when_it_is_disconnected_and_comes_back(machine, network, browser):
    server = Server(machine, prefix=network, listen="9101")
    browser.open(server.url)
    browser.wait_for("H100")
    server.stop()
    browser.wait_for("Disconnected")
    assert browser.texts("main.old")
    Server(machine, prefix=network, listen="9101")
    browser.until("document.getElementById('state').innerText === 'live'")
    assert "Disconnected" not in browser.texts("body")[0]


def test_it_asks_for_the_token_under_a_proxys_prefix(machine, network, browser):
    (machine.folder / "token").write_text("s3cret")
    Server(machine, "--token-file", machine.folder / "token", prefix=network, listen="9101")
    proxy = machine.start(
        [*network, sys.executable, "-c", PROXY], machine.env, stdout=-1, stderr=-3
    )
    assert proxy.stdout.readline()
    browser.open("http://localhost:8000/user/mira/proxy/9101")
    browser.wait_for("needs its token")
    for token, outcome in (("wrong", "was refused"), ("s3cret", "H100")):
        browser.type("#token", token)
        browser.click("#login button")
        browser.wait_for(outcome)
    browser.open("http://localhost:8000/user/mira/proxy/9101/")
    browser.wait_for("H100")


def test_it_fits_a_phone_in_light_and_dark(machine, network, browser):
    server = Server(machine, "--demo", "--show-commands", prefix=network)
    for theme, is_bright in (("light", True), ("dark", False)):
        browser.open(f"{server.url}/?{theme}", (360, 740), theme)
        browser.wait_for("DEMO")
        assert browser.eval("document.documentElement.scrollWidth") <= 360
        picture = Image.open(io.BytesIO(browser.picture())).convert("L")
        assert (picture.resize((1, 1)).getpixel((0, 0)) > 128) == is_bright


def test_a_cluster_has_a_row_per_host_that_opens(machine, network, browser):
    cluster = Cluster(machine)
    cluster.show(
        "node1",
        h100(util=40, processes=[uses(machine.process())]),
        h100(util=60, faults={"nvmlDeviceGetComputeRunning": 4}),
    )
    server = Server(machine, "--hosts", "node[1-2]", prefix=network)
    browser.open(server.url)
    browser.wait_for("50%")
    browser.wait_for("unavailable for GPU node1:1")
    assert "1 unknown" in browser.texts("header")[0]
    rows = browser.texts("#hosts tr")
    assert ("node1" in rows[1], "Could not resolve" in rows[2]) == (True, True)
    assert column(browser, "Host") == ["node1"]
    browser.click("#hosts a")
    browser.wait_for("All hosts")
    assert len(browser.texts(".gpus > *")) == 2


def test_other_vendors_gpus_are_shown_in_their_own_words(machine, network, browser):
    drm, proc = FakeDrm(machine), FakeProc(machine, container=True)
    split = drm.mi300x({"current_compute_partition": "DPX", "gpu_busy_percent": 40}, partitions=2)
    drm.computes(proc.add(100), split, partition=1)
    drm.xe(render_minor=140)
    browser.open(Server(machine, prefix=network).url)
    browser.wait_for("Partition 1 DPX.NPS1")
    browser.wait_for("The process list is partial for GPU 0, 1")
    browser.wait_for("Utilisation is the time awake for GPU 1")
    (text,) = browser.texts("body")
    assert not [word for word in ["CUDA", "MIG", "false", "undefined"] if word in text]
