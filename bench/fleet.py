"""What a server costs beside nvitop-exporter, and what the live view of a large cluster costs.

It runs in a network namespace of its own, with nothing but loopback.
"""

import contextlib
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator

from rig import (
    GPUS,
    PEERS,
    WARPTOP,
    Command,
    Env,
    family,
    isolate_network,
    measure_live,
    print_header,
    print_rows,
    pss_mib,
    simulated,
    sleepers,
    write_scene,
)

HOSTS = 128
FIRST_PORT = 20000
SCRAPE_SECONDS = 10


@contextlib.contextmanager
def server(command: Command, env: Env, port: int) -> Iterator[int]:
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            yield process.pid
        finally:
            process.terminate()


def warptop_server(env: Env, port: int) -> contextlib.AbstractContextManager[int]:
    return server([WARPTOP, "serve", "--listen", str(port)], env, port)


def compare_exporters(env: Env) -> None:
    peer = [str(PEERS / "nvitop-exporter"), "--hostname=bench", "--interval=1", "--port=9102"]
    servers = {
        "warptop": (warptop_server(env, 9101), 9101),
        "nvitop-exporter": (server(peer, env, 9102), 9102),
    }
    rates, sizes, series = {}, {}, {}
    for name, (starting, port) in servers.items():
        with starting as pid:
            time.sleep(5)
            url = f"http://127.0.0.1:{port}/metrics"
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                series[name] = float(sum(not line.startswith(b"#") for line in reply))
            load = ["wrk", "-t1", "-c4", f"-d{SCRAPE_SECONDS}", url]
            report = subprocess.run(load, capture_output=True, text=True, check=True).stdout
            if "Non-2xx" in report:
                raise RuntimeError(report)
            rates[name] = float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])
            sizes[name] = pss_mib(family(pid))
    print_rows("Scrapes", "/s", rates, "nvitop-exporter")
    print_rows("Exporter, PSS", "MiB", sizes, "nvitop-exporter")
    print_rows("Exporter, series", "", series, "nvitop-exporter")


def watch_cluster(env: Env, folder: str) -> None:
    """Each host has 32 processes, which are ranks of four jobs that span all the hosts."""
    with sleepers(HOSTS * 32, job_size=HOSTS * GPUS) as pids, contextlib.ExitStack() as servers:
        for host in range(HOSTS):
            own = env | {"WARPTOP_SIM_SCENE": f"{folder}/host{host}.json"}
            write_scene(own, [pid for i, pid in enumerate(pids) if i // GPUS % HOSTS == host], host)
            servers.enter_context(warptop_server(own, FIRST_PORT + host))
        view = [WARPTOP, "--hosts", f"http://127.0.0.1:[{FIRST_PORT}-{FIRST_PORT + HOSTS - 1}]"]
        subprocess.run([*view, "status"], env=env, stdout=subprocess.DEVNULL, check=True)
        cost = measure_live({"view": (view, env)})["view"]
    print_rows(f"{HOSTS} hosts, CPU", "ms/s", {"warptop": cost.cpu_ms, "a core": 1000}, "a core")
    print(f"| {HOSTS} hosts, PSS | warptop | {cost.pss_mib:.2f} MiB | |")


def main() -> None:
    isolate_network()
    with tempfile.TemporaryDirectory() as folder:
        env = simulated(folder)
        print_header()
        with sleepers(32) as pids:
            write_scene(env, pids)
            compare_exporters(env)
        watch_cluster(env, folder)


if __name__ == "__main__":
    main()
