"""Real AMD and Intel cards' files, against their published values and other programs."""

import json
import subprocess
import urllib.request

import pytest
from fake_drm import captured, gpu_of, link, unpack
from fake_proc import FakeProc
from harness import ROOT, unshare, until

AMD_CARDS = (
    "hd7870 phoenix r7-240 r9-280 rx5500xt rx5700xt rx580 rx6600 rx6600xt rx6900xt rx7600s rx7700s "
    "rx7800xt rx7900xtx rx9070 rx9070xt strixpoint vangogh vega56"
)
INTEL_CARDS = "a380-i915 a380-xe b580 b580-6.16 cometlake tigerlake"
CARDS = [f"amd/{name}" for name in AMD_CARDS.split()] + [
    f"intel/{name}" for name in INTEL_CARDS.split()
]


@pytest.fixture(autouse=True)
def proc(machine):
    return FakeProc(machine)


def expected_of(card):
    """LACT's values by our keys, where it reads the same files."""
    stats = card["stats"]
    power, temps, fan = stats.get("power", {}), stats.get("temps", {}), stats.get("fan", {})
    chip = temps.get("edge") or temps.get("pkg") or next(iter(temps.values()), {})
    return {
        "driver": card["driver"],
        "util_percent": stats.get("busy_percent"),
        "temperature_celsius": chip.get("current"),
        "memory_temperature_celsius": (temps.get("mem") or temps.get("vram") or {}).get("current"),
        "slowdown_temperature_celsius": chip.get("crit"),
        "power_watts": power.get("average") or power.get("current"),
        "power_limit_watts": power.get("cap_current"),
        "fan_percent": fan.get("pwm_current") and fan["pwm_current"] / 2.55,
        "sm_clock_mhz": stats.get("clockspeed", {}).get("gpu_clockspeed"),
        "memory_used_bytes": stats.get("vram", {}).get("used"),
        "memory_total_bytes": stats.get("vram", {}).get("total"),
    }


@pytest.mark.parametrize("name", CARDS)
def test_captured_card_has_its_expected_values_and_no_finding(machine, drm, name):
    card = drm.capture(name)
    wanted = expected_of(json.loads(captured("lact/expected.json").read_text())[name])
    snapshot = machine.status("--window", 0.3)
    (gpu,) = snapshot["gpus"]
    assert gpu["vendor"] == name.split("/")[0]
    assert gpu["state"] == gpu["health"] == "ok"
    assert snapshot["findings"] == []
    assert gpu["unified_memory"] == any(
        word in name for word in ["phoenix", "strix", "vangogh", "lake"]
    )
    if gpu["unified_memory"]:  # LACT gives only the part that the firmware sets aside
        del wanted["memory_used_bytes"], wanted["memory_total_bytes"]
    if card.path("gpu_metrics").exists() or gpu["vendor"] == "intel":  # and other clocks
        del wanted["sm_clock_mhz"]
    wanted = {key: value for key, value in wanted.items() if value or key == "util_percent"}
    if wanted["util_percent"] is None:
        del wanted["util_percent"]
    assert {key: gpu[key] for key in wanted} == pytest.approx(wanted, abs=0.51)


def test_the_vega_of_prometheus_procfs(machine, drm):
    card = drm.add("amdgpu", "1002:687F", {})
    uevent = card.path("uevent").read_text()
    unpack("prometheus-procfs/card0.tar.gz", "card0/device", card.device)
    card.set({"uevent": uevent})
    gpu = gpu_of(machine)
    assert (gpu["uuid"], gpu["health"]) == ("GPU-0123456789abcdef", "ok")
    assert machine.status()["findings"] == []
    assert (gpu["util_percent"], gpu["memory_used_bytes"]) == (4, 1490378752)
    assert gpu["memory_total_bytes"] == 8573157376


@pytest.mark.parametrize(
    ("file", "reasons"), [("gpu_metrics", []), ("gpu_metrics_apu", ["power_cap"])]
)
def test_the_tables_of_mangohud(machine, drm, file, reasons):
    drm.amd({"gpu_metrics": captured(f"mangohud/{file}").read_bytes()})
    assert gpu_of(machine)["throttle_reasons"] == reasons


def test_a_navi_without_its_bridges_goes_by_its_levels(machine, drm):
    drm.capture("amd/rx6600")
    gpu = gpu_of(machine)
    assert (gpu["pcie_generation"], gpu["pcie_width"]) == (3, 8)


def add_cards_of(drm, archive_folder):
    """Cards for a captured topology, and their buses in the order of its nodes."""
    nodes = drm.open_kfd() / "topology/nodes"
    unpack("rocm-k8s-device-plugin/kfd-topologies.tar.gz", archive_folder, nodes)
    slots = {}
    for node in sorted(nodes.iterdir(), key=lambda node: int(node.name)):
        facts = dict(line.split() for line in (node / "properties").read_text().splitlines())
        if int(facts["simd_count"]):
            slots[f"{int(facts['domain']):04x}:{int(facts['location_id']) >> 8:02x}:00.0"] = None
    for slot in sorted(slots):
        drm.mi300x({"unique_id": None}, slot=slot, partitions=0)
    return [f"0000{slot}".upper() for slot in slots]


@pytest.mark.parametrize(
    ("topology", "partitions"),
    [
        ("topo-mi210-xgmi-pcie/nodes", 0),
        ("topo-mi300-cpx/topology/nodes", 63),
        ("topology-parsing-mi308/topology/nodes", 32),
    ],
)
def test_captured_topologies_give_rocms_order_and_the_partitions(
    machine, drm, topology, partitions
):
    """pytorch#160468"""
    order = add_cards_of(drm, topology)
    snapshot = machine.status()
    assert [gpu["pci_bus_id"] for gpu in snapshot["gpus"]] == order
    parts = [part for gpu in snapshot["gpus"] for part in gpu["mig"]]
    assert sorted(part["rocm_index"] for part in parts) == list(range(partitions))
    assert len({part["uuid"] for part in parts}) == partitions
    assert snapshot["findings"] == []
    if not partitions:
        assert [bus[9:11] for bus in order[:4]] == ["63", "43", "03", "26"]
        chosen = gpu_of(machine, "--visible", env={"ROCR_VISIBLE_DEVICES": "2"})
        assert chosen["pci_bus_id"] == "00000000:03:00.0"


def test_rocm_smi_reads_the_same_from_the_same_tree(machine, drm):
    drm.add_node(drm.capture("amd/rx6900xt"))
    drm.prepare_for_rocm_smi()
    options = "--showuse --showtemp --showpower --showmaxpower --showmeminfo vram --json"
    script = f"mount --bind {drm.root} /sys && exec rocm-smi {options}"
    result = subprocess.run([*unshare("-m"), "sh", "-c", script], capture_output=True)
    theirs = json.loads(result.stdout)["card0"]  # it fails too, for want of HBM sensors
    gpu = gpu_of(machine)
    pairs = {
        "util_percent": "GPU use (%)",
        "temperature_celsius": "Temperature (Sensor edge) (C)",
        "memory_temperature_celsius": "Temperature (Sensor memory) (C)",
        "power_watts": "Average Graphics Package Power (W)",
        "power_limit_watts": "Max Graphics Package Power (W)",
        "memory_used_bytes": "VRAM Total Used Memory (B)",
        "memory_total_bytes": "VRAM Total Memory (B)",
    }
    assert {key: gpu[key] for key in pairs} == {
        key: float(theirs[name]) for key, name in pairs.items()
    }


@pytest.mark.parametrize("name", ["amd/rx580", "amd/vega56"])
def test_node_exporter_reads_the_same_from_the_same_tree(machine, drm, name):
    card = drm.capture(name)
    link(drm.root / "class/hwmon/hwmon0", card.path("hwmon/."))
    program = ROOT / "build/servers/usr/bin/prometheus-node-exporter"
    if not program.exists():
        pytest.skip("node_exporter is not unpacked; 'make deps' does that")
    options = [f"--path.sysfs={drm.root}", "--collector.disable-defaults", "--collector.drm"]
    options += ["--collector.hwmon", "--web.listen-address=127.0.0.1:0"]
    log = machine.folder / "exporter.log"
    machine.start([program, *options], stderr=log.open("w"))
    address = until(
        lambda: log.read_text().partition('"Listening on" address=')[2].partition("\n")[0]
    )
    with urllib.request.urlopen(f"http://{address.strip()}/metrics") as reply:
        lines = reply.read().decode().splitlines()

    def theirs(metric, label=""):
        return next(
            float(line.split()[-1]) for line in lines if line.startswith(metric) and label in line
        )

    gpu = gpu_of(machine)
    assert gpu["util_percent"] == theirs("node_drm_gpu_busy_percent")
    assert gpu["memory_used_bytes"] == theirs("node_drm_memory_vram_used_bytes")
    assert gpu["memory_total_bytes"] == theirs("node_drm_memory_vram_size_bytes")
    assert gpu["temperature_celsius"] == theirs("node_hwmon_temp_celsius", "temp1")
    assert gpu["power_limit_watts"] == theirs("node_hwmon_power_cap_watt")
