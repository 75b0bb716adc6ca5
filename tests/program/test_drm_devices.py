"""AMD's and Intel's GPUs themselves: captured cards, and trees built from the kernel's source."""

import json
import shutil
import struct
import subprocess
import urllib.request
from pathlib import Path

import pytest
from fake_drm import Openings, captured, gpu_metrics, link, opens, put, unpack
from fake_proc import FakeProc
from harness import GIB, MIB, ROOT, kinds, output_of, time_of, unshare, until

AMD_CARDS = (
    "hd7870 phoenix r7-240 r9-280 rx5500xt rx5700xt rx580 rx6600 rx6600xt rx6900xt rx7600s rx7700s "
    "rx7800xt rx7900xtx rx9070 rx9070xt strixpoint vangogh vega56"
)
INTEL_CARDS = "a380-i915 a380-xe b580 b580-6.16 cometlake tigerlake"
CARDS = [f"amd/{name}" for name in AMD_CARDS.split()] + [
    f"intel/{name}" for name in INTEL_CARDS.split()
]
HOTSPOT = 1 << 36


@pytest.fixture(autouse=True)
def proc(machine):
    return FakeProc(machine)


def gpu_of(machine, *arguments, **options):
    (gpu,) = machine.status(*arguments, **options)["gpus"]
    return gpu


def first_gpu(stream, condition=lambda gpu: True):
    return stream.until(lambda snapshot: condition(snapshot["gpus"][0]))["gpus"][0]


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


def test_names_come_from_the_card_then_libdrm_then_pci_ids_then_the_id(machine, drm):
    drm.mi300x()
    drm.amd({"revision": "0xc0"})
    drm.amd({"revision": "0xc3"})
    drm.amd({"revision": None})
    drm.amd(pci_id="1002:FFF0")
    names = [gpu["name"] for gpu in machine.status()["gpus"]]
    assert names[:3] == ["AMD Instinct MI300X OAM", "AMD Radeon RX 6900 XT", "AMD Radeon RX 6800"]
    assert "6800/6800 XT / 6900 XT" in names[3]
    assert names[4] == "AMD GPU 1002:fff0"


def test_a_uuid_is_rocms_or_else_made_from_the_bus_id(machine, drm):
    for unique_id in ["84cb1c0ffee1234", b"", "aaaaaaaaaaaaaaaa", "aaaaaaaaaaaaaaaa", "0" * 16]:
        drm.amd({"unique_id": unique_id})
    uuids = [gpu["uuid"] for gpu in machine.status()["gpus"]]
    assert uuids[0] == "GPU-084cb1c0ffee1234"
    assert [uuid[:16] for uuid in uuids[1:]] == [f"PCI-0000:1{n}:00.0" for n in range(1, 5)]


def test_connectors_partition_cards_and_other_drivers_are_no_gpus(machine, drm):
    card = drm.mi300x()
    drm.add("ast", "1A03:2000", {})
    link(drm.root / "class/drm/card0-DP-1", card.folder)
    put(drm.root / "class/drm/card7/device/uevent", "MODALIAS=platform:amdgpu_xcp_0")
    assert gpu_of(machine)["pci_bus_id"] == "00000000:10:00.0"


def test_power_is_the_average_or_else_the_input(machine, drm):
    """MangoHud#1620, nvtop#244"""
    drm.amd({"hwmon/power1_input": 50_000_000})
    drm.amd({"hwmon/power1_average": None, "hwmon/power1_input": 50_000_000})
    drm.amd({"hwmon/power1_average": 0})  # an MI250's second die
    assert [gpu["power_watts"] for gpu in machine.status()["gpus"]] == [30, 50, None]


def test_temperature_is_the_edge_or_else_the_junction(machine, drm):
    """nvtop#514"""
    drm.amd()
    drm.mi300x()
    readings = [
        (gpu["temperature_celsius"], gpu["slowdown_temperature_celsius"])
        for gpu in machine.status()["gpus"]
    ]
    assert readings == [(45, 100), (52, 110)]


def test_the_hotspot_bit_counts_only_near_the_limit(machine, drm):
    """rocm-systems#11781, LACT#307"""
    card = drm.amd({"gpu_metrics": gpu_metrics((1, 3), 120, Q112=HOTSPOT), "gpu_busy_percent": 99})
    snapshot = machine.status()
    assert (snapshot["gpus"][0]["throttle_reasons"], snapshot["findings"]) == ([], [])

    card.set({"hwmon/temp2_input": 109000, "hwmon/temp1_input": 88000})
    (finding,) = machine.status()["findings"]
    assert finding["message"] == "GPU 0 is slowed by heat to 500 of 2500 MHz, at 88°C"


@pytest.mark.parametrize("busy", ["65535", b"", b"\0" * 4096, "-1", "12x", None])
def test_a_busy_file_that_fails_is_unknown_and_never_zero(machine, drm, busy):
    """btop#1794"""
    drm.amd({"gpu_busy_percent": busy})
    assert gpu_of(machine)["util_percent"] is None


def test_without_a_busy_file_the_clients_sum_stands_in(machine, drm, proc):
    card = drm.amd({"gpu_busy_percent": None})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    gpu = gpu_of(machine, "--window", 0.3)
    assert (gpu["util_percent"], gpu["util_source"]) == (0, "fdinfo")


def test_each_missing_empty_or_junk_file_costs_only_its_own_values(machine, drm):
    """qmassa#37"""
    card = drm.mi300x({"gpu_busy_percent": 7})
    whole = gpu_of(machine)
    files = [path for path in card.device.rglob("*") if path.is_file() and path.name != "uevent"]
    assert len(files) > 20
    for path in files:
        original = path.read_bytes()
        for contents in [None, b"", b"\xff\0junk"]:
            put(path, contents)
            snapshot = machine.status()
            (gpu,) = snapshot["gpus"]
            changed = {key for key in whole if gpu[key] != whole[key]} - {"unknown", "name"}
            assert all(gpu[key] is None for key in changed), (path, changed)
            assert len(changed) <= 3, (path, changed)
            assert snapshot["findings"] == []
        put(path, original.ljust(4096, b"\0"))
        assert gpu_of(machine) == whole, path


def test_a_sensor_that_vanishes_is_unknown_and_a_card_that_does_is_lost(machine, drm):
    card = drm.amd()
    drm.amd()
    stream = machine.stream()
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"] == 45)
    card.set({"hwmon/temp1_input": None})
    assert first_gpu(stream, lambda gpu: gpu["temperature_celsius"] is None)["power_watts"] == 30

    shutil.copytree(card.device, machine.folder / "kept", symlinks=True)
    shutil.rmtree(card.device)
    snapshot = stream.until(lambda snapshot: kinds(snapshot) == ["gpu_lost"])
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["lost", "ok"]
    assert "amdgpu" in snapshot["findings"][0]["cure"]
    (machine.folder / "kept").replace(card.device)
    first_gpu(stream, lambda gpu: gpu["power_watts"] == 30)


@pytest.mark.threads
def test_a_read_that_hangs_holds_back_no_other_gpu(machine, drm):
    drm.amd().hang("gpu_busy_percent")
    drm.amd()
    drm.xe()
    snapshot = machine.status("--timeout", 1, code=4)
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["stale", "ok", "ok"]
    assert snapshot["gpus"][0]["name"] == "AMD Radeon RX 6900 XT"
    assert kinds(snapshot) == ["driver_hung"]
    assert "Xid" not in snapshot["findings"][0]["cure"]


def test_files_that_clear_or_sleep_are_never_opened(machine, drm):
    card = drm.mi300x({"xgmi_error": 0, "pcie_bw": "1 2 256"})
    openings = Openings(machine, card.device)
    machine.status("--window", 0.3)
    machine.run("stream", "-c", 2, "-d", 0.1, "--all")
    opened = openings.take()
    assert "gpu_busy_percent" in opened
    assert not opened & {"xgmi_error", "pcie_bw"}


WAKING = {"gpu_busy_percent", "gpu_metrics", "pp_dpm_sclk", "current_link_speed", "temp1_input"}
WAKING |= {"power1_average", "energy1_input", "temp2_input", "idle_residency_ms", "act_freq", "5"}


@pytest.mark.parametrize("kind", ["amd", "xe"])
def test_a_sleeping_gpu_is_left_untouched(machine, drm, proc, kind):
    """glances#3590"""
    card = getattr(drm, kind)({"power/runtime_status": "suspended", "power/control": "auto"})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    folders = [path for path in card.device.rglob("*") if path.is_dir() and not path.is_symlink()]
    openings = Openings(machine, card.device, proc.root / "100/fdinfo", *folders)
    snapshot = machine.status("--window", 0.3)
    assert (snapshot["gpus"][0]["state"], snapshot["findings"]) == ("asleep", [])
    pick = ("pick", "--vendor", snapshot["gpus"][0]["vendor"])
    assert "is asleep, and may be open" in machine.run(*pick, code=3).stderr
    (proc.root / "100/fd/5").unlink()
    assert machine.run(*pick).stdout == "0\n"
    machine.run("doctor", code=None)
    assert not openings.take() & WAKING

    stream = machine.stream()
    first_gpu(stream, lambda gpu: gpu["state"] == "asleep")
    card.set({"power/runtime_status": "active"})
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"])


@pytest.mark.parametrize("kind", ["amd", "xe"])
def test_an_idle_gpu_is_left_alone_for_longer_than_its_timer(machine, drm, proc, kind):
    """amdgpu_top#90"""
    card = getattr(drm, kind)({"power/control": "auto", "power/autosuspend_delay_ms": 30000})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    openings = Openings(machine, card.device, card.path("hwmon/."), proc.root / "100/fdinfo")
    stream = machine.stream(interval=0.1)
    stream.next()
    assert openings.take() & WAKING
    card.set({"tile0/gt0/gtidle/idle_residency_ms": 500_000})

    def opened_for(count):
        assert {stream.next()["gpus"][0]["state"] for _ in range(count)} == {"ok"}
        return openings.take() & WAKING

    harmless = {"5"} if kind == "amd" else set()  # its fdinfo
    until(lambda: opened_for(5) == harmless)
    assert opened_for(10) == harmless


def test_a_busy_client_ends_the_pause(machine, drm, proc):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    stream = machine.stream()
    stream.next()
    card.set({"gpu_busy_percent": 80})
    opens(proc, 100, card, 1, memory_vram="100 MiB", engine_gfx="100000000 ns")
    first_gpu(stream, lambda gpu: gpu["util_percent"] == 80)


def test_an_allocation_ends_the_pause(machine, drm):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    stream = machine.stream()
    stream.next()
    card.set({"gpu_busy_percent": 80, "mem_info_vram_used": 12 * GIB})
    assert first_gpu(stream, lambda gpu: gpu["memory_used_bytes"] == 12 * GIB)["util_percent"] == 80


def test_a_gpu_that_drives_a_display_is_read_without_pause(machine, drm):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    card.set({"card/card0-DP-1/enabled": "enabled", "card/card0-DP-1/dpms": "On"})
    stream = machine.stream()
    stream.next()
    card.set({"hwmon/temp1_input": 61000})
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"] == 61)


def test_an_apus_memory_is_vram_and_gtt_within_the_ram(machine, drm, proc):
    """gpustack#4848, ROCm#6004"""
    proc.write("meminfo", f"MemTotal: {124 * MIB} kB\nMemAvailable: {100 * MIB} kB\n")
    files = {"hwmon/in1_label": "vddnb", "mem_info_vram_total": 512 * MIB}
    card = drm.amd(files | {"mem_info_gtt_total": 62 * GIB, "mem_info_gtt_used": 30 * GIB})
    opens(proc, proc.add(100), card, 1, memory_vram="10 MiB", memory_gtt="29000 MiB")
    snapshot = machine.status()
    (gpu,) = snapshot["gpus"]
    assert (gpu["unified_memory"], gpu["memory_unattributed_bytes"]) == (True, None)
    assert gpu["memory_total_bytes"] == 62 * GIB + 512 * MIB
    assert gpu["memory_used_bytes"] == 30 * GIB + 20 * MIB
    assert snapshot["processes"][0]["gpu_memory_bytes"] == 29010 * MIB
    card.set({"mem_info_gtt_total": 128 * GIB})
    assert gpu_of(machine)["memory_total_bytes"] == 124 * GIB + 512 * MIB


def test_the_link_is_that_of_the_cards_own_upstream_port(machine, drm):
    """nvtop#344, LACT#334"""
    inside = {"current_link_speed": "2.5 GT/s PCIe", "current_link_width": 1}
    drm.amd({"current_link_speed": "16.0 GT/s PCIe", "current_link_width": 16}, switch=("8.0", 4))
    drm.amd({"current_link_speed": "8.0 GT/s PCIe", "current_link_width": 16})
    drm.xe(inside, switch=("16.0", 8))
    drm.xe(inside)
    links = [(gpu["pcie_generation"], gpu["pcie_width"]) for gpu in machine.status()["gpus"]]
    assert links == [(3, 4), (3, 16), (4, 8), (None, None)]


def test_a_navi_without_its_bridges_goes_by_its_levels(machine, drm):
    drm.capture("amd/rx6600")
    gpu = gpu_of(machine)
    assert (gpu["pcie_generation"], gpu["pcie_width"]) == (3, 8)


def test_intels_power_is_the_growth_of_a_counter_that_moves(machine, drm):
    """MangoHud#1793"""
    card = drm.capture("intel/b580-6.16").set({"power/control": "on"})
    stream = machine.stream()
    before = stream.next()["gpus"][0]
    assert (before["power_watts"], before["energy_joules"]) == (None, 29523.753)
    card.set({"hwmon/energy2_input": 29523753173 + 25_000_000})
    after = first_gpu(stream, lambda gpu: gpu["power_watts"])
    seconds = time_of(stream.seen[-1]) - time_of(stream.seen[-2])
    assert after["power_watts"] == pytest.approx(25 / seconds, rel=0.5)
    card.set({"hwmon/energy2_input": 10**14})
    assert first_gpu(stream, lambda gpu: gpu["energy_joules"] == 10**8)["power_watts"] is None


def test_intels_reasons_for_throttling(machine, drm):
    reasons = {"status": 1, "reason_pl1": 1, "reason_thermal": 1, "reason_prochot": 0}
    drm.xe({f"tile0/gt0/freq0/throttle/{name}": value for name, value in reasons.items()})
    drm.add("i915", "8086:56A5", {"card/gt/gt0/throttle_reason_status": 1}).set(
        {"card/gt/gt0/throttle_reason_vr_tdc": 1}
    )
    found = [gpu["throttle_reasons"] for gpu in machine.status()["gpus"]]
    assert found == [["power_cap", "sw_thermal"], ["board_limit"]]


@pytest.mark.parametrize("driver", ["i915", "xe"])
@pytest.mark.parametrize("used", [3 * GIB, 0])
def test_intels_memory_is_asked_of_the_render_node(machine, drm, driver, used):
    drm.add(driver, "8086:56A0", {})
    shim = machine.folder / "query.so"
    output_of("cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("intel_query.c"))
    setup = "mount -t tmpfs none /dev && mkdir /dev/dri && touch /dev/dri/renderD128 /dev/null"
    prefix = [*unshare("-m"), "sh", "-c", f'{setup} && LD_PRELOAD={shim} exec "$@"', "sh"]
    sanitizer = machine.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    gpu = gpu_of(machine, prefix=prefix, env={"USED": str(used), "ASAN_OPTIONS": sanitizer})
    assert (gpu["memory_total_bytes"], gpu["memory_used_bytes"]) == (12 * GIB, used or None)
    assert gpu["unknown"].get("memory_used_bytes") == (None if used else "denied")


def tagged(*entries):
    body = b"".join(
        struct.pack(f"<Q{len(values)}{code}", len(values) | key << 10 | kind << 20, *values)
        for key, code, kind, values in entries
    )
    return struct.pack("<HBBi", 8 + len(body), 1, 9, len(entries)) + body


@pytest.mark.parametrize(
    ("table", "joules"),
    [
        (gpu_metrics((1, 4), 288, Q24=7 << 16), 7),
        (gpu_metrics((1, 5), 360, Q24=1, Q88=7 << 16), 7),
        (gpu_metrics((1, 6), 1664, Q16=7 << 16), 7),
        (gpu_metrics((1, 7), 2208, Q24=7 << 16), 7),
        (gpu_metrics((1, 8), 3872, Q24=7 << 16), 7),
        (tagged((0, "H", 2, [50, 51, 52]), (7, "Q", 6, [7 << 16])), 7),
        (gpu_metrics((1, 5), 360), None),
        (gpu_metrics((1, 5), 368, Q88=7 << 16), None),
        (gpu_metrics((1, 5), 360, Q88=7 << 16)[:200], None),
        (gpu_metrics((1, 10), 360, Q88=7 << 16), None),
    ],
    ids=range(10),
)
def test_energy_needs_an_exact_version_and_size(machine, drm, table, joules):
    drm.mi300x({"gpu_metrics": table})
    assert gpu_of(machine)["energy_joules"] == joules


def test_mi300s_throttling_is_a_share_of_its_ticks(machine, drm):
    def table(ticks, power, heat):
        return gpu_metrics((1, 7), 2208, I40=ticks, I44=0, I48=power, I52=heat, I56=0, I60=0)

    card = drm.mi300x({"gpu_metrics": table(1000, 900, 900), "gpu_busy_percent": 100})
    stream = machine.stream()
    assert stream.next()["gpus"][0]["throttle_reasons"] is None
    card.set({"gpu_metrics": table(2000, 1800, 910)})
    assert first_gpu(stream, lambda gpu: gpu["throttle_reasons"])["throttle_reasons"] == [
        "power_cap"
    ]
    assert stream.seen[-1]["findings"] == []
    card.set({"gpu_metrics": table(3000, 1800, 1700)})
    assert "heat" in stream.until(kinds)["findings"][0]["message"]


def test_a_lowered_power_limit_is_cured_in_amds_words(machine, drm):
    files = {"gpu_metrics": gpu_metrics((1, 3), 120, Q112=1), "hwmon/power1_cap": 120_000_000}
    drm.amd(files | {"gpu_busy_percent": 99})
    (finding,) = machine.status()["findings"]
    assert "the limit is 120 W, and the default 289 W" in finding["message"]
    assert "amd-smi" in finding["cure"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"umc_err_count": "ue: 0\nce: 12"}, None),
        ({"umc_err_count": "Query currently inaccessible"}, None),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R"}, None),
        ({"umc_err_count": "ue: 1\nce: 0\nde: 2"}, "has had 3 uncorrected memory errors"),
        ({"gfx_err_count": "ue: 1\nce: 0"}, "has had 1 uncorrected error outside its memory"),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : P"}, "a bad memory page waits"),
    ],
)
def test_ras_errors(machine, drm, files, message):
    drm.mi300x({f"ras/{name}": text for name, text in files.items()})
    snapshot = machine.status()
    assert [message in each["message"] for each in snapshot["findings"]] == [True] * bool(message)
    assert "nvidia" not in json.dumps(snapshot["findings"]).lower()
    if "inaccessible" in str(files):
        assert snapshot["gpus"][0]["ecc_uncorrected_count"] is None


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
