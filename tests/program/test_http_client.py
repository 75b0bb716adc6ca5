"""Servers as hosts, when they are closed, odd or hostile."""

import contextlib
import socket
import threading

import pytest
from guest import LOOPBACK_ONLY
from harness import unshare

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
        ([b"SSH-2.0-OpenSSH\r\n"], "without sending a snapshot"),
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
