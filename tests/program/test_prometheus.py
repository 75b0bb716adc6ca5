"""/metrics, and what is shipped to go with it, against Debian's promtool and Prometheus."""

import json
import re
import subprocess

import yaml
from harness import MIB, ROOT, h100, uses
from servers import Prometheus, Server, loopback, tool

PACKAGING = ROOT / "packaging"


def rank(machine, number, prefix):
    env = {
        "SLURM_JOB_ID": "77",
        "SLURM_STEP_ID": "0",
        "SLURM_PROCID": str(number),
        "SLURM_NTASKS": "2",
    }
    return machine.process(env=env, prefix=prefix)


def busy_scene(machine, prefix=()):
    ranks = [rank(machine, number, prefix) for number in range(2)]
    instance = {
        "profile": "1g.10gb",
        "gpu_instance": 7,
        "memory_total_mib": 9984,
        "memory_used_mib": 100,
    }
    gpm = {"sm_activity": 60, "sm_occupancy": 30, "tensor": 45, "dram": 20}
    machine.show(
        h100(
            util=94,
            memory_bus=31,
            energy_joules=1500.5,
            gpm=gpm,
            processes=[uses(ranks[0], 4096, 93)],
        ),
        h100(util=80, ecc_uncorrected=2, temperature=None, processes=[uses(ranks[1], 2048, 79)]),
        h100(util=None, mig=[instance]),
    )
    return ranks


def test_the_scenes_values_in_base_units(machine):
    ranks = busy_scene(machine)
    metrics = Server(machine).metrics(lambda m: m.values("warptop_gpu_sm_activity_ratio"))
    metrics.check_with_promtool()
    assert metrics.values("warptop_gpu_util_ratio") == [0.94, 0.8]
    assert metrics.values("warptop_gpu_memory_used_bytes", gpu=0) == [4096 * MIB]
    assert metrics.values("warptop_gpu_energy_joules_total") == [1500.5]
    assert "# TYPE warptop_gpu_energy_joules_total counter" in metrics.text
    assert metrics.values("warptop_gpu_sm_clock_hertz", gpu=0) == [1.98e9]
    assert metrics.values("warptop_gpu_temperature_celsius", gpu=1) == []
    assert metrics.values("warptop_gpu_fan_ratio") == []
    assert metrics.values("warptop_mig_memory_used_bytes", gpu=2) == [100 * MIB]
    assert metrics.labels("warptop_mig_info")[0]["profile"] == "1g.10gb"

    (labels,) = metrics.labels("warptop_process_sm_ratio", pid=ranks[1].pid)
    assert set(labels) == {"gpu", "uuid", "pid", "user", "name", "job_id", "rank"}
    assert metrics.values("warptop_process_sm_ratio", job_id="slurm:77", rank=1) == [0.79]
    assert metrics.values("warptop_rank_gpu_memory_bytes") == [4096 * MIB, 2048 * MIB]
    assert metrics.values("warptop_job_sm_ratio", job_id="slurm:77") == [0.86]
    assert metrics.values("warptop_finding", kind="ecc", gpu=1) == [1]


def test_every_metric_of_the_demo_passes_and_says_that_it_is_one(machine):
    metrics = Server(machine, "--demo", "--pcie", "--show-commands").metrics()
    metrics.check_with_promtool()
    assert metrics.values("warptop_demo") == [1]


def test_names_stay_text(machine):
    name = 'a"b\\c\n} 1\nup'
    code = f"open('/proc/self/comm', 'w').write({name!r}); print(1)"
    process, _ = machine.python(code)
    machine.show(h100(name='x",y="z', processes=[uses(process)]))
    metrics = Server(machine).metrics()
    metrics.check_with_promtool()
    assert metrics.labels("warptop_process_info")[0]["name"] == name.replace("\n", " ")
    assert metrics.labels("warptop_gpu_info")[0]["name"] == 'x",y="z'


def test_processes_are_capped_by_memory_and_leave_when_they_end(machine):
    ranks = busy_scene(machine)
    capped, without = Server(machine, "--max-processes", 1), Server(machine, "--max-processes", 0)
    metrics = capped.metrics()
    assert [row["pid"] for row in metrics.labels("warptop_process_info")] == [str(ranks[0].pid)]
    assert metrics.values("warptop_processes_omitted") == [1]
    assert "pid=" not in without.metrics().text
    assert without.metrics().values("warptop_rank_sm_ratio") == [0.93, 0.79]
    machine.show(h100(), h100(), h100())
    assert "slurm:77" not in capped.metrics(lambda m: "pid=" not in m.text).text


def test_other_exporters_names_are_opt_in(machine):
    busy_scene(machine)
    assert "DCGM" not in Server(machine).metrics().text
    server = Server(machine, "--compat", "dcgm", "--compat", "pgme")
    metrics = server.metrics(lambda m: m.values("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE"))
    assert metrics.values("DCGM_FI_DEV_GPU_UTIL") == [94, 80]
    assert metrics.values("DCGM_FI_DEV_FB_USED") == [4096, 2048, 100]
    assert metrics.values("DCGM_FI_DEV_FB_USED", GPU_I_ID=7, GPU_I_PROFILE="1g.10gb") == [100]
    assert metrics.values("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION") == [1500500]
    assert metrics.values("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE") == [0.45]
    labels = metrics.labels("DCGM_FI_DEV_SM_CLOCK", gpu=1)[0]
    assert (labels["device"], labels["modelName"]) == ("nvidia1", "NVIDIA H100 80GB HBM3")
    assert {"UUID", "pci_bus_id", "Hostname", "hostname", "DCGM_FI_DRIVER_VERSION"} < set(labels)
    assert 'utilization_memory{gpu="NVIDIA H100 80GB HBM3[0]"} 31\n' in metrics.text
    assert metrics.values("memory_total") == [81559] * 3


def test_the_alert_rules(machine):
    done = subprocess.run(
        [tool("promtool"), "test", "rules", "alerts_test.yml"],
        cwd=PACKAGING,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rules = yaml.safe_load((PACKAGING / "alerts.yml").read_text())["groups"][0]["rules"]
    tests = yaml.safe_load((PACKAGING / "alerts_test.yml").read_text())["tests"]
    firing = {
        case["alertname"]
        for test in tests
        for case in test["alert_rule_test"]
        if "exp_alerts" in case
    }
    assert firing == {rule["alert"] for rule in rules}


def test_a_real_prometheus_answers_every_query_of_the_dashboard(machine):
    network = loopback(machine)
    busy_scene(machine, network)
    token = machine.folder / "token"
    token.write_text("s3cret\n")
    Server(machine, "--token-file", token, prefix=network, listen="9101")
    prometheus = Prometheus(machine, network, "127.0.0.1:9101", token)
    prometheus.query('ALERTS{alertname="GpuUncorrectedMemoryErrors", gpu="1"}')

    dashboard = json.loads((PACKAGING / "grafana-dashboard.json").read_text())
    answers = {}
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            expression = target["expr"].replace("$instance", ".*").replace("$host", ".*")
            answers[panel["title"]] = sorted(
                float(row["value"][1]) for row in prometheus.query(expression)
            )
    assert answers["GPUs in use"] == [2]
    assert answers["Utilisation"] == [0.8, 0.94]
    assert answers["GPU memory by user"] == [6144 * MIB]
    assert answers["SM use by rank"] == [0.79, 0.93]


def test_the_service_and_the_daemonset_start_a_server(machine):
    unit = machine.folder / "warptop.service"
    text = (PACKAGING / unit.name).read_text()
    unit.write_text(re.sub(r"(?m)^(Exec\w+=[-+]*)warptop", rf"\1{machine.program}", text))
    done = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "\nSupplementaryGroups=video\n" in text
    as_root = re.search(r"(?m)^ExecStartPre=-\+warptop (.*)", text)[1]
    assert machine.run(*as_root.split()).stdout.startswith("GPU 0: ")  # so it has opened them all

    pod = yaml.safe_load((PACKAGING / "daemonset.yaml").read_text())["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert {"name": "NVIDIA_MIG_MONITOR_DEVICES", "value": "all"} in container["env"]
    assert "SYS_ADMIN" in container["securityContext"]["capabilities"]["add"]
    network = loopback(machine)
    server = machine.start(
        [*network, machine.program, *container["args"]], machine.env, stderr=subprocess.PIPE
    )
    assert b"serving" in server.stderr.readline()
    url = f"http://127.0.0.1:{container['ports'][0]['containerPort']}{container['livenessProbe']['httpGet']['path']}"
    probe = [*network, "curl", "-sf", "--noproxy", "*", "-H", "Host: 10.1.2.3:9101", url]
    assert subprocess.run(probe, capture_output=True).returncode == 0
