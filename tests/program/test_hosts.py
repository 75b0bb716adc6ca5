"""--hosts and --hostfile: naming hosts, reaching them, and what goes wrong on the way."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from cluster import Cluster
from harness import MIB, children_of, h100, is_running, kinds, until, uses
from servers import Server, Sshd, loopback


def states(snapshots):
    return {snapshot["host"]["name"]: snapshot["host"]["state"] for snapshot in snapshots}


def errors(snapshots):
    return {snapshot["host"]["name"]: snapshot["host"]["error"] for snapshot in snapshots}


@pytest.mark.parametrize(
    ("hosts", "names"),
    [
        ("node[08-10]", "node08 node09 node10"),
        ("b,n[9-10,3]x,a,b", "b n9x n10x n3x a"),
        ("r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"),
        ("a:4,b:4 me@c", "a b c"),
        ("a 4 b 4", "a b"),
        ("first.last@corp.example@a", "a"),
        ("me@a,you@a,ssh://b:2222,[::1],me@fe80::1", "me@a you@a b ::1 fe80::1"),
    ],
)
def test_lists_as_people_write_them(machine, cluster, hosts, names):
    assert list(states(machine.status("--hosts", hosts, code=4))) == names.split()


@pytest.mark.parametrize(
    "contents",
    [
        b"# Open MPI\nn1 slots=4 max_slots=8\n\n  n2\tslots = 4  # spare\n",
        b"n1:4:ifhn=n1-ib\nn2:4 binding=core\n",
        b"n1\nn1\nn2\nn2",
        b"n[1-2]\n",
        b'nodename=n[1-2] State=DOWN \\\n  Reason="bad power supply"\n',
        b"n1 np=4 gpus=2 bigmem\nn2 4 all.q@n2\n",
        b"n1*4,n2*4\n",
        b"n1 4 all.q@n1 UNDEFINED\nn2 4 all.q@n2 <NULL>\n",
        b"NodeName=DEFAULT CPUs=4\nNodeName=n[1-2] Gres=gpu:8 State=UNKNOWN\n",
        b"\xef\xbb\xbfn1\r\nn2\r\n",
        "n1\r\nn2\r\n".encode("utf-16"),
        "n1\r\nn2\r\n".encode("utf-16-be"),
        "n1\r\nn2\r\n".encode("utf-32"),
        b"n1\r\n" + "n2\r\n".encode("utf-16"),
        "n1\n".encode("utf-8-sig") + "n2\n".encode("utf-8-sig"),
    ],
)
def test_host_files_as_people_write_them(machine, cluster, contents):
    (machine.folder / "hostfile").write_bytes(contents)
    machine.status("--hostfile", "hostfile", code=4)
    assert sorted(cluster.logins()) == ["n1", "n2"]


def test_a_host_file_may_be_a_pipe_and_name_users(machine, cluster):
    machine.status("--hostfile", "/dev/stdin", "--hosts", "a", input="b user=me\n", code=4)
    assert sorted(cluster.logins()) == ["a", "me@b"]


@pytest.mark.parametrize(
    "name",
    [
        "-oProxyCommand=touch${IFS}pwned",
        "-v",
        "me@-v",
        "-l@host",
        "a;touch${IFS}pwned",
        "$(id)",
        "`id`",
        "a|b",
        "ssh://-v",
        "http://a/$(id)",
        "http://me:secret@a",
        "ftp://a",
        "n[3-1]",
        "n[1-",
        "n[]",
        "n[1-999999999]",
        "a:9101",
        "x" * 300,
    ],
)
def test_a_name_is_never_an_option_or_shell_text(machine, cluster, name):
    assert machine.run("status", f"--hosts=good,{name}", code=2).stderr.count("\n") == 1
    assert not cluster.logins()


@pytest.mark.parametrize(
    "line", ['NodeName=n[3-1] Reason="défaut"', "Include nœuds.conf", "^n1 site=Zürich"]
)
def test_an_accent_beside_a_fault_is_not_blamed_for_it(machine, cluster, line):
    (machine.folder / "hostfile").write_bytes(line.encode())
    message = machine.run("status", "--hostfile", "hostfile", code=2).stderr
    assert "hostfile, line 1: " in message
    assert "encodings" not in message


def test_other_wrong_usage(machine, cluster):
    (machine.folder / "bad").write_text("n1\r\n\r\nn2 ^n3\r\n")
    (machine.folder / "empty").write_text("# nothing\n")
    (machine.folder / "mixed").write_bytes("n1\r\n".encode("utf-16") + b"n2\n")
    (machine.folder / "ranks").write_text("rank 0=n1 slot=1\n")
    (machine.folder / "slurm.conf").write_text("Include nodes.conf\n")
    cluster.show("a")
    for arguments, words in {
        ("--hostfile", "ranks"): "rank file",
        ("--hostfile", "slurm.conf"): "name that file",
        ("--hostfile", "bad", "--hostfile", "empty"): "one --hostfile",
        ("--hostfile", "bad"): "bad, line 3: '^n3'",
        ("--hostfile", "mixed"): "mixes encodings",
        ("--hostfile", "empty"): "names no host",
        ("--hostfile", "absent"): "cannot read absent",
        ("--hosts", "a", "--demo"): "--demo",
        ("--hosts", "a", "--visible"): "--visible",
        ("--hosts", "a", "-g", "5"): "no GPU matches '5'",
        ("--remote-command", "x"): "need --hosts",
    }.items():
        assert words in machine.run("status", *arguments, code=2).stderr


def test_each_host_gives_what_it_would_say_itself(machine, cluster):
    worker = machine.process("python", 'é "quoted" \\ 漢字 🙂.py')
    instance = {"profile": "1g.10gb", "memory_total_mib": 9984}
    gpus = h100(util=61, throttle=0x44, fan=None, processes=[uses(worker)]), h100(mig=[instance])
    cluster.show("a", *gpus)
    (remote,) = machine.status("--hosts", "a")
    local = machine.status(env={"WARPTOP_SIM_SCENE": str(cluster.scene("a"))})
    assert remote["gpus"] == local["gpus"]
    for key in ("pid", "command", "start_time", "user", "gpu_memory_bytes", "unknown"):
        assert remote["processes"][0][key] == local["processes"][0][key]
    assert [(f["kind"], f["host"]) for f in remote["findings"]] == [("throttled", "a")]


def test_status_ps_and_filters_keep_each_hosts_own_numbers(machine, cluster):
    one, two = machine.process(), machine.process()
    cluster.show("a", h100(), h100(util=5, processes=[uses(one, 100)]))
    cluster.show("b", h100(util=7, processes=[uses(one, 300)]), h100(processes=[uses(two, 200)]))
    assert [
        [gpu["util_percent"] for gpu in s["gpus"]] for s in machine.status("--hosts", "b,a")
    ] == [[7, 0], [0, 5]]

    def rows(*arguments):
        found = machine.ps("--hosts", "a,b", *arguments)
        return [(row["host"], row["gpu"], row["gpu_memory_bytes"] // MIB) for row in found]

    assert rows() == [("a", 1, 100), ("b", 0, 300), ("b", 1, 200)]
    assert rows("--sort", "mem") == [("b", 0, 300), ("b", 1, 200), ("a", 1, 100)]
    assert rows("-g", 1) == [("a", 1, 100), ("b", 1, 200)]
    assert rows("-p", two.pid) == [("b", 1, 200)]
    assert len(rows("-p", os.getppid())) == 3
    assert machine.run("ps", "--hosts", "a,b", "--tree").stdout.split()[0] == "HOST"
    assert machine.ps("--hosts", "a", "--window", 0.3)[0]["cpu_percent"] == 0


def test_every_kind_of_trouble_has_its_reason_and_the_rest_answer(machine, cluster):
    line = machine.run("stream", "--count", 1).stdout
    cluster.show("fine")
    cluster.show("banner", before=r"printf 'Welcome!\n{not json}\nno newline> '")
    cluster.show("driverless", faults={"nvmlInit": 9})
    cluster.script("bare", 'PATH=/nowhere /bin/sh -c "$1"; echo logout')
    proxy = cluster.folder / "proxy.pid"
    cluster.script("slow", f"echo 'Loading modules'; sleep 600 & echo $! > {proxy}; wait")
    cluster.script("noisy", "exec cat /dev/urandom")
    cluster.script("endless", "exec cat /dev/zero")
    for name, text in {
        "cut": line[:300] + "\n",
        "future": line.replace('"schema":1', '"schema":2'),
    }.items():
        (cluster.folder / name).write_text(text)
        cluster.script(name, f"cat {cluster.folder / name}; exec sleep 600")
    expected = {
        "absent": "Could not resolve hostname",
        "driverless": "driver",
        "bare": "--remote-command",
        "slow": "no snapshot for 6 s (Loading modules)",
        "noisy": "garbage",
        "endless": "garbage",
        "cut": "garbage",
        "future": "too new",
    }
    snapshots = machine.status(
        "--hosts", ",".join(["fine", "banner", *expected]), "--timeout", 6, code=4
    )
    assert states(snapshots) == {"fine": "ok", "banner": "ok"} | dict.fromkeys(expected, "down")
    for snapshot in snapshots[2:]:
        assert expected[snapshot["host"]["name"]] in snapshot["host"]["error"]
        assert (kinds(snapshot), snapshot["gpus"]) == (["host_unreachable"], [])
    until(lambda: not is_running(int(proxy.read_text())))
    assert "absent: ssh: Could not" in machine.run("ps", "--hosts", "fine,absent", code=4).stderr
    assert "absent  down: ssh" in machine.run("status", "--hosts", "fine,absent", code=4).stdout


def test_a_host_that_stalls_is_stale_and_one_that_returns_is_live_again(machine, cluster):
    cluster.show("steady")
    cluster.show("moody", h100(util=50), before=f"echo $$ > {cluster.folder}/pid")
    server = Server(machine, "--hosts", "steady,moody")

    def wait_for(state):
        return server.json(when=lambda found: states(found) == {"steady": "ok", "moody": state})[1]

    wait_for("ok")
    remote = int((cluster.folder / "pid").read_text())
    os.kill(remote, signal.SIGSTOP)
    stale = wait_for("stale")
    assert (stale["gpus"][0]["util_percent"], kinds(stale)) == (None, ["host_unreachable"])
    assert server.metrics().values("warptop_up", host="moody") == [0]
    cluster.script("moody", "exit")
    os.kill(remote, signal.SIGKILL)
    wait_for("down")
    cluster.show("moody", h100(util=60))
    assert wait_for("ok")["gpus"][0]["util_percent"] == 60
    assert cluster.logins().count("steady") == 1

    children = children_of(server.process.pid)
    server.stop()
    until(lambda: not any(map(is_running, children)))


def test_retries_back_off_and_a_refused_login_is_not_repeated_soon(machine, cluster):
    cluster.script("locked", "echo 'me@locked: Permission denied (publickey,password).'")
    cluster.script("off", f"date +%s.%N >> {cluster.folder}/times")
    Server(machine, "--hosts", "locked,off")
    until(
        lambda: (
            cluster.logins().count("off") > 2
            and len((cluster.folder / "times").read_text().split()) > 2
        )
    )
    first, second, third = map(float, (cluster.folder / "times").read_text().split()[:3])
    assert (second - first >= 1, third - second >= 2) == (True, True)
    assert cluster.logins().count("locked") == 1


def test_a_machine_with_two_names_counts_once(machine, cluster):
    process = machine.process(env={"SLURM_JOB_ID": "4"})
    for name in ("n1", "n1-ib"):
        cluster.show(name, h100(uuid="GPU-one", processes=[uses(process, 1000)]))
    cluster.show("n2")
    snapshots = machine.status("--hosts", "n1,n1-ib,n2", code=4)
    assert [len(snapshot["gpus"]) for snapshot in snapshots] == [1, 0, 1]
    assert "the same machine as n1," in errors(snapshots)["n1-ib"]
    assert [len(snapshot["processes"]) for snapshot in snapshots] == [1, 0, 0]


def test_the_second_name_takes_over_from_the_first(machine, cluster):
    for name in ("a", "b"):
        cluster.show(name, h100(uuid="GPU-one"), before=f"echo $$ > {cluster.folder}/{name}.pid")
    server = Server(machine, "--hosts", "a,b")
    seen = states(server.json(when=lambda hosts: sorted(states(hosts).values()) == ["down", "ok"]))
    first, second = sorted(seen, key=seen.get, reverse=True)
    cluster.script(first, "exit 1")
    os.kill(int((cluster.folder / f"{first}.pid").read_text()), signal.SIGTERM)
    assert server.json(when=lambda hosts: states(hosts) == {first: "down", second: "ok"})


def test_servers_as_hosts(machine, cluster):
    machine.show(h100(util=33, processes=[uses(machine.process())]))
    (machine.folder / "token").write_text("s3cret\n")
    server = Server(machine, "--token-file", machine.folder / "token")
    several = Server(machine, "--hosts", "a")
    url = f"http://localhost:{server.address[1]}"
    (snapshot,) = machine.status("--hosts", f"{url}/metrics", "--token-file", "token")
    assert (snapshot["host"]["name"], snapshot["gpus"][0]["util_percent"]) == ("localhost", 33)

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [url, f"{url}/elsewhere", several.url, f"http://127.0.0.1:{closed.getsockname()[1]}"]
        reasons = errors(machine.status("--hosts", ",".join(urls), code=4)).values()
    for reason, words in zip(
        reasons, ["--token-file", "no 'warptop serve'", "several hosts", "refused"], strict=True
    ):
        assert words in reason


TLS_PROXY = """
import contextlib, socket, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
listener = context.wrap_socket(socket.create_server(("127.0.0.1", 8443)), server_side=True)
print(flush=True)
while True:
    with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", 9101)) as upstream:
        upstream.sendall(client.recv(65536))
        with contextlib.suppress(OSError):
            while reply := upstream.recv(65536):
                client.sendall(reply)
"""


def test_a_server_behind_tls(machine):
    network = loopback(machine)
    (machine.folder / "token").write_text("s3cret\n")
    Server(machine, "--token-file", machine.folder / "token", prefix=network, listen="9101")
    request = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(
        ["openssl", *request.split()], cwd=machine.folder, capture_output=True, check=True
    )
    proxy = machine.start(
        [*network, sys.executable, "-c", TLS_PROXY],
        machine.env,
        cwd=machine.folder,
        stdout=-1,
        stderr=-3,
    )
    assert proxy.stdout.readline()
    arguments = ["--hosts", "https://localhost:8443", "--token-file", "token"]
    assert states(
        machine.status(*arguments, prefix=network, env={"CURL_CA_BUNDLE": "cert.pem"})
    ) == {"localhost": "ok"}

    refused = machine.status(
        *arguments[:2], prefix=network, env={"CURL_CA_BUNDLE": "cert.pem"}, code=4
    )
    assert "give --token-file (curl: " in errors(refused)["localhost"]


def test_through_a_real_sshd(machine):
    cluster = Cluster(machine)
    machine.env["PATH"] = os.environ["PATH"]  # the real ssh
    network = loopback(machine)
    sshd = Sshd(machine, network)
    cluster.show("node1", h100(util=11))
    cluster.show("node2", h100(util=22), before="echo Message of the day")
    cluster.script("bare", 'PATH=/nowhere exec /bin/sh -c "$1"')
    remote = f"""sh -c 'exec {cluster.folder}/$NODE.sh "warptop $*"' sh"""
    arguments = ["--ssh-command", f"ssh -F {sshd.config}", "--remote-command", remote]
    hosts = "node[1-2],locked,stranger,bare,off"
    snapshots = machine.status("--hosts", hosts, *arguments, prefix=network, code=4)
    assert [s["gpus"][0]["util_percent"] for s in snapshots[:2] if s["gpus"]] == [11, 22], (
        json.dumps(errors(snapshots))
    )
    reasons = list(errors(snapshots).values())[2:]
    for reason, words in zip(
        reasons, ["wants a password", "host key", "not found there", "refused"], strict=True
    ):
        assert words in reason
