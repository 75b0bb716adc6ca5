"""Servers for the tests: warptop's own, Prometheus and sshd, all on loopback."""

import http.client
import json
import os
import re
import subprocess
import urllib.parse
from pathlib import Path

import pytest
from harness import PATIENCE, ROOT, unshare, until

UNPACKED = ROOT / "build/servers/usr"
SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def tool(name):
    for folder in ("bin", "sbin"):
        if (UNPACKED / folder / name).exists():
            return str(UNPACKED / folder / name)
    return pytest.skip(f"{name} is missing; 'make deps' unpacks Debian's")


def loopback(machine):
    """Makes a network of nothing but loopback; returns what goes before a command to enter it."""
    script = "ip link set lo up && echo && exec sleep 600"
    env = {"PATH": os.environ["PATH"] + ":/usr/sbin"}
    holder = machine.start([*unshare("-n"), "sh", "-c", script], env, stdout=subprocess.PIPE)
    assert holder.stdout.readline()
    as_mapped = ["-U", "--preserve-credentials"] if os.geteuid() else []
    return ["nsenter", "-t", str(holder.pid), *as_mapped, "-n"]


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.splitlines():
            if not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups()
                pairs = {k: re.sub(r"\\(.)", r"\1", v) for k, v in LABEL.findall(labels or "")}
                self.samples.append((name, pairs, float(value)))
        series = [(name, tuple(sorted(labels.items()))) for name, labels, _ in self.samples]
        assert len(series) == len(set(series)), "a series stands twice"

    def check_with_promtool(self):
        done = subprocess.run(
            [tool("promtool"), "check", "metrics"], input=self.text, text=True, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, "")

    def _matching(self, wanted, labels):
        items = {key: str(value) for key, value in labels.items()}.items()
        return [
            sample for sample in self.samples if sample[0] == wanted and items <= sample[1].items()
        ]

    def values(self, name, /, **labels):
        return [value for _, _, value in self._matching(name, labels)]

    def labels(self, name, /, **labels):
        return [found for _, found, _ in self._matching(name, labels)]


class Server:
    """A running `warptop serve`."""

    def __init__(self, machine, *arguments, env=None, prefix=(), listen="127.0.0.1:0"):
        options = ["--listen", listen, "-d", "0.1", *map(str, arguments)]
        self.process = machine.start(
            [*prefix, machine.program, "serve", *options],
            machine.env | (env or {}),
            stderr=subprocess.PIPE,
            text=True,
        )
        greeting = self.process.stderr.readline()
        assert "serving" in greeting, greeting
        self.url = greeting.split()[-1]
        self.address = (urllib.parse.urlsplit(self.url).hostname, int(self.url.rpartition(":")[2]))
        machine.leftovers.callback(self.stop)

    def request(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE)
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        reply = connection.getresponse()
        reply.body = reply.read()
        connection.close()
        return reply

    def json(self, path="/api/snapshot", when=lambda answer: True):
        def attempt():
            reply = self.request(path)
            return reply.status == 200 and when(json.loads(reply.body)) and json.loads(reply.body)

        return until(attempt, lambda: self.request(path).body)

    def metrics(self, when=lambda metrics: metrics.values("warptop_gpu_info")):
        def attempt():
            metrics = Metrics(self.request("/metrics").body.decode())
            return when(metrics) and metrics

        return until(attempt, lambda: self.request("/metrics").body.decode())

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(PATIENCE) == 0


class Prometheus:
    """Scrapes one server, in the network that `prefix` enters."""

    def __init__(self, machine, prefix, target, token_file):
        self.prefix = prefix
        job = {
            "job_name": "warptop",
            "authorization": {"credentials_file": str(token_file)},
            "static_configs": [{"targets": [target]}],
        }
        settings = {
            "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
            "rule_files": [str(ROOT / "packaging/alerts.yml")],
            "scrape_configs": [job],
        }
        (machine.folder / "prometheus.yml").write_text(json.dumps(settings))
        flags = [
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            "--web.listen-address=127.0.0.1:9090",
        ]
        machine.start(
            [*prefix, tool("prometheus"), *flags], machine.env, cwd=machine.folder, stderr=-3
        )

    def query(self, expression):
        """Waits for a result that is not empty."""

        def attempt():
            url = "http://127.0.0.1:9090/api/v1/query?" + urllib.parse.urlencode(
                {"query": expression}
            )
            done = subprocess.run(
                [*self.prefix, "curl", "-s", "--noproxy", "*", url], capture_output=True
            )
            answer = json.loads(done.stdout) if done.stdout.startswith(b"{") else {}
            assert answer.get("status") != "error", answer
            return answer.get("data", {}).get("result")

        return until(attempt, lambda: f"nothing for {expression}")


class Sshd:
    """Debian's sshd for one throwaway account, which exists only in its own namespaces."""

    def __init__(self, machine, prefix):
        folder = machine.folder
        for key in ("host_key", "user_key", "other_key"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        (folder / "passwd").write_text(f"tester:*:4242:4242::{folder}:/bin/sh\n")
        (folder / "banner").write_text("Authorised use only.\n{ and a brace }\n")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:2222\nHostKey {folder}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user_key.pub\nStrictModes no\nAcceptEnv NODE\n"
            f"PasswordAuthentication yes\nBanner {folder}/banner\n"
        )
        key = " ".join((folder / "host_key.pub").read_text().split()[:2])
        (folder / "known_hosts").write_text(f"[127.0.0.1]:2222 {key}\n")
        self.config = Path(folder / "ssh_config")
        self.config.write_text(
            "".join(f"Host {name}\n SetEnv NODE={name}\n" for name in ("node1", "node2", "bare"))
            + f"Host locked\n IdentityFile {folder}/other_key\n"
            + f"Host !locked *\n IdentityFile {folder}/user_key\n"
            + "Host stranger\n UserKnownHostsFile /dev/null\nHost off\n Port 1\n"
            + "Host *\n HostName 127.0.0.1\n Port 2222\n User tester\n IdentitiesOnly yes\n"
            + " RemoteCommand tmux\n"
            + f" UserKnownHostsFile {folder}/known_hosts\n"
        )
        become = "unshare --map-user=4242 --map-group=4242"
        script = (
            f"mount --bind passwd /etc/passwd && exec {become} {tool('sshd')} -De -f sshd_config"
        )
        command = [*prefix, "unshare", "-m", "sh", "-c", script]
        process = machine.start(command, machine.env, cwd=folder, stderr=subprocess.PIPE, text=True)
        assert any("Server listening" in line for line in process.stderr)
