"""Servers as hosts, when they are closed, odd or hostile."""

import contextlib
import socket
import threading

import pytest
from guest import LOOPBACK_ONLY
from harness import output_of, unshare
from servers import Server

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def ask(machine):
    """Runs a server that sends these parts. Gives its host, and the request that it got."""

    def run(parts, code):
        requests = []

        def answer():
            with contextlib.suppress(OSError), listener.accept()[0] as client:
                requests.append(client.recv(65536))
                for part in parts:
                    client.sendall(part)

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=answer, daemon=True).start()
            url = f"http://localhost:{listener.getsockname()[1]}/gpu"
            return machine.status("--hosts", url, code=code)[0]["host"], requests[0]

    return run


@pytest.mark.parametrize("port", [4010, 4040, 4210])
def test_a_port_is_not_taken_for_a_status(machine, port):
    alone = [*unshare("-n"), *LOOPBACK_ONLY]
    (snapshot,) = machine.status("--hosts", f"http://127.0.0.1:{port}", code=4, prefix=alone)
    assert snapshot["host"]["error"] == f"cannot connect to port {port}: Connection refused"


def test_a_reply_in_chunks(machine, ask):
    line = machine.run("stream", "--count", 1).stdout.encode()
    chunks = [b"%x\r\n%s\r\n" % (len(part), part) for part in (line[:99], line[99:])]

    def parts():
        yield CHUNKED
        while True:
            yield from chunks

    host, request = ask(parts(), code=0)
    assert host["state"] == "ok"
    assert request.startswith(b"GET /gpu/api/stream HTTP/1.0\r\nHost: localhost:")


def endless(start, part):
    yield start
    while True:
        yield part


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            [b"HTTP/1.1 500 Error 401\r\n\r\n"],
            "a snapshot (HTTP/1.1 500 Error 401)",
        ),
        ([b"HTTP/1.1 421 \x1b[2J\r\n\r\n"], "--allow-host (HTTP/1.1 421 \ufffd[2J)"),
        (
            [b"HTTP/1.0 200 OK\r\n\r\nssh: error 404\n"],
            "a snapshot (ssh: error 404)",
        ),
        ([b"SSH-2.0-OpenSSH\r\n"], "(its reply is not HTTP)"),
        ([], "without sending a snapshot"),
        (endless(b"HTTP/1.0 200 OK\r\n", b"A: b\r\n" * 999), "without sending a snapshot"),
        (endless(b"HTTP/1.0 200 OK\r\n\r\n", b"x" * 65536), "garbage"),
        (
            endless(CHUNKED + b"fffffff\r\n", b"x" * 65536),
            "garbage",
        ),
    ],
)
def test_a_server_that_is_not_ours(ask, parts, words):
    assert words in ask(parts, code=4)[0]["error"]


def test_a_proxy_that_says_keep_alive(machine, ask):
    line = machine.run("stream", "--count", 1).stdout.encode()
    start = b"HTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\n"
    assert ask(endless(start, line), code=0)[0]["state"] == "ok"


@pytest.mark.parametrize(
    ("url", "reason"),
    [("http://127.0.0.1:9", "Network is unreachable"), ("http://127.0.0.1:0", "unreachable")],
)
def test_a_connection_that_fails_at_once(machine, url, reason):
    result = machine.run("status", "--hosts", url, code=4, prefix=unshare("-n"))
    assert (reason in result.stdout, result.stderr) == (True, "")


def test_an_address_that_stays_silent_gives_way_to_the_next(machine):
    server = Server(machine, "--allow-host", "both")
    port = server.address[1]
    (machine.folder / "names").write_text("127.0.0.2 both\n127.0.0.1 both\n")
    (machine.folder / "order").write_text("precedence ::ffff:127.0.0.2/128 100\n")
    setup = 'mount --bind names /etc/hosts && mount --bind order /etc/gai.conf && exec "$@"'
    prefix = [*unshare("-m"), "sh", "-c", setup, "sh"]

    order = output_of(*prefix, "getent", "ahostsv4", "both", cwd=machine.folder)
    assert order.startswith("127.0.0.2")

    # With its backlog full, the first address drops every further attempt.
    with (
        socket.create_server(("127.0.0.2", port), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        urls = f"http://both:{port},http://127.0.0.2:{port}"
        both, silent = machine.status("--hosts", urls, prefix=prefix, code=4)
    assert both["host"]["state"] == "ok"
    assert silent["host"]["error"] == f"cannot connect to port {port}: Connection timed out"
