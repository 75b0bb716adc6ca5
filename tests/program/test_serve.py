"""`warptop serve`: its routes, its guards and its limits."""

import contextlib
import gzip
import http.client
import json
import os
import resource
import signal
import socket

import pytest
from harness import MIB, PATIENCE, children_of, h100, kinds, until, uses
from servers import Server, loopback

ROUTES = ["/metrics", "/api/snapshot", "/api/jobs", "/api/history"]


def connect(machine, server, request=b""):
    connection = machine.leftovers.enter_context(socket.create_connection(server.address, PATIENCE))
    connection.sendall(request)
    return connection


def rest_of(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := connection.recv(1 << 16):
            received += more
    return received


def open_stream(machine, server):
    connection = http.client.HTTPConnection(*server.address, timeout=PATIENCE)
    machine.leftovers.callback(connection.close)
    connection.request("GET", "/api/stream")
    return connection.getresponse()


def test_the_snapshot_is_that_of_status_and_the_stream_follows_the_scene(machine):
    worker = machine.process()
    machine.show(h100(util=40, processes=[uses(worker, 2000)]))
    server = Server(machine)
    snapshot = server.json()
    assert set(snapshot) == {*machine.status(), "interval_seconds"}
    assert snapshot["processes"][0]["gpu_memory_bytes"] == 2000 * MIB
    assert server.request("/healthz").body == b"ok\n"

    stream = open_stream(machine, server)
    assert stream.headers["Content-Type"] == "application/x-ndjson"
    assert json.loads(stream.readline())["gpus"][0]["util_percent"] == 40
    machine.show(h100(util=90))
    until(lambda: json.loads(stream.readline())["gpus"][0]["util_percent"] == 90)
    points = server.json("/api/history")["gpus"][0]["util_percent"]
    assert (points[0], points[-1], set(points)) == (None, 90, {None, 40, 90})


def test_clients_add_no_driver_calls(machine):
    server = Server(machine, "-d", 3600)
    server.json()
    before = machine.calls("nvmlDeviceGet")
    assert {server.request(route).status for route in ROUTES * 25} == {200}
    assert machine.calls("nvmlDeviceGet") == before


def test_a_hung_gpu_is_stale_data_and_never_a_hung_scrape(machine):
    machine.show(h100(util=10), h100(util=20))
    server = Server(machine)
    server.metrics()
    machine.show(h100(faults={"*": "hang"}), h100(util=30))
    metrics = server.metrics(lambda m: m.values("warptop_gpu_state", gpu=0, state="stale") == [1])
    assert metrics.values("warptop_gpu_util_ratio") == [0.3]
    assert metrics.values("warptop_finding", kind="driver_hung", gpu=0) == [1]
    assert metrics.values("warptop_sampler_stale_samples_total")[0] > 0
    assert server.request("/healthz").status == 503
    machine.show(h100(), h100())
    until(lambda: server.request("/healthz").status == 200)


def test_it_answers_while_the_driver_starts_and_outlives_its_sampler(machine):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    server = Server(machine)
    assert server.metrics(lambda _: True).values("warptop_up") == [0]
    assert [server.request(path).status for path in ("/", "/healthz", "/api/snapshot")] == [
        200,
        503,
        503,
    ]
    machine.show(h100())
    server.json()
    os.kill(children_of(server.process.pid)[0], signal.SIGKILL)
    assert kinds(server.json(when=lambda snapshot: snapshot["host"]["state"] == "stale")) == [
        "driver_hung"
    ]
    server.metrics(lambda metrics: metrics.values("warptop_up") == [1])


def test_arguments_are_withheld_and_environments_never_served(machine):
    env = {"CUDA_VISIBLE_DEVICES": "0,GPU-private", "HF_TOKEN": "hush"}
    worker = machine.process(
        "python", "confidential.py", "--api-key", "hunter2", "--lr", "3", env=env
    )
    machine.show(h100(processes=[uses(worker)]))
    plain, showing = Server(machine), Server(machine, "--show-commands")
    process = plain.json()["processes"][0]
    assert (process["name"], process["command"], process["unknown"]["command"]) == (
        "cat",
        None,
        "denied",
    )
    shown = "python confidential.py --api-key ******** --lr 3"
    assert showing.json()["processes"][0]["command"] == shown
    assert showing.metrics().labels("warptop_process_info")[0]["command"] == shown
    for route in ROUTES:
        assert b"confidential" not in plain.request(route).body
        for secret in (b"hunter2", b"hush", b"GPU-private"):
            assert secret not in plain.request(route).body + showing.request(route).body


def test_it_is_read_only_and_says_what_it_lacks(machine):
    server = Server(machine)
    server.json()
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        reply = server.request("/metrics", method)
        assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")
    assert {
        server.request(path).status for path in ("/nothing", "/../etc/passwd", "/metrics/")
    } == {404}
    head = rest_of(connect(machine, server, b"HEAD /api/snapshot HTTP/1.0\r\n\r\n"))
    assert head.startswith(b"HTTP/1.0 200")
    assert head.endswith(b"\r\n\r\n")


def test_gzip_is_sent_only_to_those_who_ask(machine):
    server = Server(machine, "-d", 3600)
    server.json()
    plain = server.request("/metrics").body
    assert gzip.decompress(server.request("/metrics", Accept_Encoding="br, gzip").body) == plain
    assert server.request("/metrics", Accept_Encoding="gzip;q=0").body == plain


def test_the_host_header_is_checked_on_loopback(machine):
    server = Server(machine, "--allow-host", "hub.example")
    for host in ("localhost:8000", "127.0.0.1", "[::1]:9101", "HUB.example:443"):
        assert server.request("/", Host=host).status == 200
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example", "localhost:1@x", ""):
        assert server.request("/metrics", Host=host).status == 421


def test_a_token_guards_every_reading(machine):
    (machine.folder / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    server = Server(machine, "--token-file", machine.folder / "token")
    until(lambda: server.request("/healthz").status == 200)
    assert server.request("/").status == 200
    for route in [*ROUTES, "/api/stream"]:
        for offer in ("", "Bearer ", "Bearer s3cre", "Bearer s3cret2", "Basic s3cret"):
            assert server.request(route, Authorization=offer).status == 401
    assert {server.request(route, Authorization="bearer s3cret").status for route in ROUTES} == {
        200
    }


def test_a_prefix_that_the_proxy_leaves_on(machine):
    server = Server(machine, "--prefix", "/services/gpu/")
    server.json("/services/gpu/api/snapshot")
    paths = ["/services/gpu", "/services/gpu/", "/healthz", "/services/gpux", "/services"]
    assert [server.request(path).status for path in paths] == [200, 200, 200, 404, 404]


def test_oversized_and_malformed_requests_are_refused(machine):
    server = Server(machine)
    server.json()
    requests = {
        b"GET /" + b"a" * 40_000: b"400",
        b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 10_000: b"400",
        b"POST / HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n": b"413",
        b"\x16\x03\x01 not http\r\n\r\n": b"400",
    }
    for request, status in requests.items():
        assert connect(machine, server, request).recv(12)[-3:] == status
    endless = connect(machine, server, b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
    with pytest.raises(ConnectionError):
        endless.sendall(b"0" * 50_000_000)
    assert server.request("/healthz").status == 200


def test_a_crowd_of_slow_clients_holds_up_nobody(machine):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    server = Server(machine)
    stream = open_stream(machine, server)
    server.json()
    crowd = [connect(machine, server, b"GET /metrics HT") for _ in range(700)]
    assert server.request("/metrics").status == 200
    assert len(os.listdir(f"/proc/{server.process.pid}/fd")) < 512 + 16
    assert rest_of(crowd[-1]) == b""  # its time ran out
    machine.show(h100(util=77))
    until(lambda: json.loads(stream.readline())["gpus"][0]["util_percent"] == 77)


def test_streams_are_limited_and_unread_ones_hold_up_nobody(machine):
    server = Server(machine, "-d", 0.01)
    server.json()
    streams = [connect(machine, server, b"GET /api/stream HTTP/1.1\r\n\r\n") for _ in range(128)]
    assert {stream.recv(12) for stream in streams} == {b"HTTP/1.1 200"}
    assert server.request("/api/stream").status == 503
    assert server.request("/metrics").status == 200
    for stream in streams:
        stream.close()
    until(lambda: open_stream(machine, server).status == 200)


@pytest.mark.parametrize(
    ("listen", "url"),
    [
        ("9200", "http://127.0.0.1:9200"),
        ("localhost", "http://127.0.0.1:9101"),
        ("127.0.0.2:80", "http://127.0.0.2:80"),
        ("0.0.0.0:9200", "http://0.0.0.0:9200"),
    ],
)
def test_addresses(machine, listen, url):
    server = Server(machine, listen=listen, prefix=loopback(machine))
    assert server.url == url
    if "0.0.0.0" in url:
        assert "--token-file" in server.process.stderr.readline()


def test_what_cannot_be_served_is_refused_clearly(machine):
    (machine.folder / "empty").write_text("\n")
    (machine.folder / "two").write_text("two words\n")
    for arguments, words in {
        ("--listen", "127.0.0.1:99999"): "--listen takes",
        ("--listen", "127.0.0.1:"): "--listen takes",
        ("--listen", "::1"): "--listen takes",
        ("--compat", "nvtop"): "dcgm or pgme",
        ("--token-file", "absent"): "cannot read absent",
        ("--token-file", "empty"): "one token",
        ("--token-file", "two"): "one token",
        ("--max-processes", "-1"): "from 0 up",
    }.items():
        assert words in machine.run("serve", *arguments, code=2).stderr
    first = Server(machine)
    first.json()
    taken = first.url.removeprefix("http://")
    assert "in use" in machine.run("serve", "--listen", taken, code=1).stderr
    machine.show(h100(), faults={"nvmlInit": 9})
    machine.run("serve", "--listen", "127.0.0.1:0", code=3)
